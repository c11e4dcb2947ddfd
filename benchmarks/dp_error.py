"""Error of `DPNoGAN2Synthesizer` against epsilon: python benchmarks/dp_error.py FOLDER [TABLE ...]

Error is the mean total variation distance from the real rows over all two-way tables, with numbers and dates in 32
bins of equal width. "public" gives each column's true range or labels as its domain, as the papers do; "learnt"
gives none. `shuffled` is the error of the real columns put in random orders, which is not private.

With --scale in place of FOLDER, it times a million rows by 20 columns.
"""

import argparse
import time
import warnings
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from tables import Table, load_tables

from sdv_nogan2 import DPNoGAN2Synthesizer, detect_metadata
from sdv_nogan2.sdv_versions import unwrap

EPSILONS, BINS = (0.1, 0.3, 1, 3, 10), 32
RESULTS = Path(__file__).parent / "results"


def true_domain(table: Table) -> dict:
    (description,) = table.metadata.tables.values()
    domain = {}
    for name, column in description.columns.items():
        values = table.data[name].dropna()
        values = pd.to_datetime(values) if column["sdtype"] == "datetime" else values
        is_range = column["sdtype"] in ("numerical", "datetime")
        domain[name] = (values.min(), values.max()) if is_range else values.unique().tolist()
    return domain


def binned(frame: pd.DataFrame, domain: dict) -> list[np.ndarray]:
    """0 for a null, and a code of its own for a label that is not the domain's."""
    columns = []
    for name, known in domain.items():
        values = pd.to_datetime(frame[name]) if isinstance(known[0], pd.Timestamp) else frame[name]
        if isinstance(known, tuple):
            codes = (
                np.floor((values - known[0]) / (known[1] - known[0]) * BINS).clip(0, BINS - 1).astype(float)
            )
        else:
            codes = pd.Index(known).get_indexer(values) % (len(known) + 1)
        columns.append(np.where(values.isna(), 0, np.nan_to_num(codes) + 1).astype(int))
    return columns


def error(real: list[np.ndarray], made: list[np.ndarray]) -> float:
    sizes, errors = [max(a.max(), b.max()) + 1 for a, b in zip(real, made, strict=True)], []
    for i, j in combinations(range(len(real)), 2):
        a, b = (np.bincount(x[i] * sizes[j] + x[j], minlength=sizes[i] * sizes[j]) for x in (real, made))
        errors.append(np.abs(a - b).sum() / 2 / len(real[0]))
    return float(np.mean(errors))


def run(
    data: pd.DataFrame, metadata: object, epsilon: float, domain: dict | None
) -> tuple[pd.DataFrame, float]:
    """A sample as long as the table, and the CPU seconds of the fit."""
    start = time.process_time()
    synthesizer = DPNoGAN2Synthesizer(metadata, epsilon, domain=domain, unit=False, n_jobs=1)
    synthesizer.fit(data)
    seconds = time.process_time() - start
    return unwrap(synthesizer.sample(len(data))), seconds


def curves(table: Table, n_fits: int) -> list[dict]:
    domain, rng, rows = true_domain(table), np.random.default_rng(0), []
    real = binned(table.data, domain)
    shuffled = error(real, [rng.permutation(column) for column in real])
    for kind, given in (("public", domain), ("learnt", None)):
        row = {"table": table.name, "rows": len(table.data), "columns": len(real), "domain": kind}
        for epsilon in EPSILONS:
            samples = (run(table.data, table.metadata, epsilon, given)[0] for _ in range(n_fits))
            row[f"epsilon {epsilon}"] = np.mean([error(real, binned(one, domain)) for one in samples])
        rows.append(row | {"shuffled": shuffled})
        print(rows[-1], flush=True)
    return rows


def scale(n_rows: int = 1_000_000) -> dict:
    """Ten numbers, eight columns of text and two dates, which share one factor. No domain is given."""
    rng = np.random.default_rng(0)
    factor, words = rng.normal(size=n_rows), np.array([f"kind {k}" for k in range(12)], object)

    def related() -> np.ndarray:
        return factor + rng.normal(size=n_rows)

    columns = {f"amount_{j}": np.exp(3 + related() / 2).round(2) for j in range(10)}
    columns |= {f"kind_{j}": words[(6 + 2 * related()).astype(int).clip(0, 11)] for j in range(8)}
    columns |= {f"day_{j}": np.datetime64("2020-01-01") + (200 * related()).astype(int) for j in range(2)}
    data = pd.DataFrame(columns)
    return {
        "rows": n_rows,
        "columns": 20,
        "fit_cpu_seconds": run(data, detect_metadata(data[:5000]), 1, None)[1],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--fits", type=int, default=1, help="to average over")
    parser.add_argument("--scale", action="store_true")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    if given.scale:
        pd.DataFrame([scale()]).round(1).to_csv(RESULTS / "dp_scale.csv", index=False)
    else:
        rows = [row for table in load_tables(given.folder, given.names) for row in curves(table, given.fits)]
        pd.DataFrame(rows).round(3).to_csv(RESULTS / "dp_error.csv", index=False)


if __name__ == "__main__":
    main()
