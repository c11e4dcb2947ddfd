"""Audit `DPNoGAN2Synthesizer` with planted records: python benchmarks/dp_audit.py [--fits N]

Each case fits many times to a table, and as many to that table plus one unit that stands out as far as it can. Two
attackers who know every other row score each fit. One sees what the fit gives out, and so could find a leak that
goes round the noise. The other sees the noisy counts, for which the likelihood ratio is the strongest test. Half of
the fits choose an attacker's threshold, and the others give a lower bound on epsilon that holds with 95% confidence.
A second build, with a twentieth of the noise, shows that each case can fail.
"""

import argparse
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from scipy.stats import beta
from sdv.metadata import Metadata

from sdv_nogan2 import DPNoGAN2Synthesizer
from sdv_nogan2.model.private import budget, private_fit
from sdv_nogan2.model.private.curator import Curator
from sdv_nogan2.sdv_versions import unwrap

EPSILON, DELTA = 1.0, 1e-9
N_ROWS, TURNED_DOWN = 1500, 20
SDTYPES = {"person": "id", "ward": "categorical", "drug": "categorical", "days": "numerical"}
DOMAIN = {"ward": ["a", "b", "planted"], "drug": ["a", "b", "planted"], "days": (1, 4)}
CASES = {
    "a row alone in its cells": (1, {"domain": DOMAIN, "unit": False}),
    "a person with 200 such rows": (200, {"domain": DOMAIN, "unit": "person", "max_rows_per_unit": 4}),
    "an outlier with its own labels, and no domain": (1, {"unit": False}),
}


class NoNoise:
    def noisy(self, what, counts, *_):
        return counts


class Eavesdropper:
    """Stands before a curator, and weighs each noisy count against the exact ones of the two `tables`."""

    def __init__(self, tables: tuple[pd.DataFrame, pd.DataFrame]) -> None:
        self.tables, self.log_ratio = tables, 0.0

    def listen(self, frame, fields, unit, spending):
        self.curator, self.ledger = Curator(frame, fields, unit, spending), spending.ledger
        self.twins = [Curator(table, fields, unit, NoNoise()) for table in self.tables]
        return self

    def keep_at_most(self, bound):
        for curator in (self.curator, *self.twins):
            curator.keep_at_most(bound)

    def count(self, *question):
        noisy = self.curator.count(*question)
        without, planted = (np.sum((noisy - twin.count(*question)) ** 2) for twin in self.twins)
        self.log_ratio += (without - planted) / (2 * self.ledger[-1].scale ** 2)
        return noisy

    def __getattr__(self, name):
        return getattr(self.curator, name)


def score(
    frame: pd.DataFrame, tables: tuple[pd.DataFrame, pd.DataFrame], options: dict
) -> tuple[float, float]:
    """By the outputs, and by the noisy counts.

    The first is the rows that the fit seems to have had in the planted cells and, with less weight, in all.
    """
    columns = {name: {"sdtype": sdtype} for name, sdtype in SDTYPES.items()}
    metadata = Metadata.load_from_dict({"tables": {"table": {"columns": columns}}})
    synthesizer = DPNoGAN2Synthesizer(metadata, EPSILON, DELTA, **options)
    eavesdropper = Eavesdropper(tables)
    with mock.patch.object(private_fit, "Curator", eavesdropper.listen):
        synthesizer.fit(frame)
    rows, n_rows = unwrap(synthesizer.sample(10_000)), synthesizer.get_privacy_ledger().attrs["rows"]
    shares = [
        (rows["ward"] == "planted").mean(),
        (rows["drug"] == "planted").mean(),
        (rows["days"] > 3).mean(),
    ]
    return n_rows * (0.1 + sum(shares)), eavesdropper.log_ratio


def lower_bound(without: np.ndarray, planted: np.ndarray) -> float:
    """From Clopper-Pearson bounds on how often each table scores above a threshold, or below one."""

    def bound(hits: np.ndarray, false_alarms: np.ndarray) -> float:
        n_hits, n_false, n_fits = hits.sum(), false_alarms.sum(), len(hits)
        least = beta.ppf(0.025, n_hits, n_fits - n_hits + 1) if n_hits else 0
        most = beta.ppf(0.975, n_false + 1, n_fits - n_false) if n_false < n_fits else 1
        return float(np.log(max(least - DELTA, 1e-300) / most))

    def attack(threshold: float, is_above: bool, half: slice) -> float:
        if is_above:
            return bound(planted[half] > threshold, without[half] > threshold)
        return bound(without[half] <= threshold, planted[half] <= threshold)

    first, second = slice(0, None, 2), slice(1, None, 2)
    attacks = [(one, is_above) for one in np.r_[without[first], planted[first]] for is_above in (True, False)]
    return max(attack(*max(attacks, key=lambda one: attack(*one, first)), second), 0.0)


def audit(n_planted: int, options: dict, n_fits: int) -> list[float]:
    labels = np.resize(["a", "b"], N_ROWS)
    table = pd.DataFrame(
        {"person": range(N_ROWS), "ward": labels, "drug": labels, "days": 1 + (labels == "b")}
    )
    planted = pd.DataFrame({"person": [-1] * n_planted, "ward": "planted", "drug": "planted", "days": 10**12})
    tables = table, pd.concat([table, planted], ignore_index=True)
    scores = (np.array([score(one, tables, options) for _ in range(n_fits)]).T for one in tables)
    return list(map(lower_bound, *scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=300, help="for each table of each case")
    n_fits, rho_for, rows = parser.parse_args().fits, budget.rho_for, []
    warnings.simplefilter("ignore")
    for case, (n_planted, options) in CASES.items():
        honest = audit(n_planted, options, n_fits)
        with mock.patch.object(budget, "rho_for", lambda *given: TURNED_DOWN**2 * rho_for(*given)):
            broken = audit(n_planted, options, n_fits)
        for seen, found, turned_down in zip(("outputs", "noisy counts"), honest, broken, strict=True):
            rows.append((case, seen, n_fits, EPSILON, found, turned_down))
            print(*rows[-1], sep=", ", flush=True)
    results = pd.DataFrame(rows, columns=["case", "seen", "fits", "claimed", "found", "turned_down"]).round(2)
    results.to_csv(Path(__file__).parent / "results" / "dp_audit.csv", index=False)
    if results["found"].max() > EPSILON or results.groupby("case")["turned_down"].max().min() <= EPSILON:
        raise SystemExit("The audit failed.")


if __name__ == "__main__":
    main()
