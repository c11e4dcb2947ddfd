"""Check `beta_ipf` against small problems whose optimality conditions were solved to 60 digits.

    python benchmarks/ipf_reference.py FOLDER

FOLDER holds reference_cases.json. The exit status is 1 if any share is off by more than 1e-8.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2 import beta_ipf


def check(case: dict[str, Any]) -> dict[str, Any]:
    margins = [(margin["axes"], margin["counts"]) for margin in case["margins"]]
    fit = beta_ipf(case["seed_counts"], margins, case["beta"], structural_zeros=case["structural_zeros"])
    error = np.abs(fit.table / fit.given_totals[0] - case["optimal_probabilities"]).max()
    return {"case": case["name"], "converged": fit.converged, "iterations": fit.iterations, "error": error}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    cases = json.loads((parser.parse_args().folder / "reference_cases.json").read_text())["cases"]
    table = pd.DataFrame(map(check, cases))
    table.to_csv(Path(__file__).parent / "results" / "ipf_reference.csv", index=False, float_format="%.2g")
    print(table.to_string(index=False))
    sys.exit(0 if (table["converged"] & (table["error"] <= 1e-8)).all() else 1)
