"""How well one column of codes, the *keys*, fixes another, the *values*: the test behind every lookup.

Codes are small whole numbers, one for each row. A row with a negative key or value is left out. Units are counted,
and not rows, since a unit that agrees with itself shows nothing.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine.units import MIN_GROUP, Units

EVIDENCE = 25.0
"""The nats that a dependence needs. Chance gives as many once in 70 billion tries."""

NO_ROW = -1


class Dependence(NamedTuple):
    agreement: float
    """How often two units with one key have one value: 0 if only by chance, and 1 if always (Cohen's kappa)."""

    evidence: float
    """The log-likelihood ratio of that agreement against independence, in nats."""

    def holds(self, least_agreement: float = 1.0) -> bool:
        return self.agreement >= least_agreement and self.evidence >= EVIDENCE


def measure_dependence(keys: np.ndarray, values: np.ndarray, units: Units) -> Dependence:
    """Compare each unit with the one before it that has the same key. The rows should be in random order.

    The model is that a unit repeats that value with the chance `agreement`, and otherwise draws one at random.
    Only a unit's first row with a key is read, so `find_functions` is the test of whether no row at all differs.
    """
    rows = np.flatnonzero((keys >= 0) & (values >= 0))
    if units.repeat and len(rows):
        rows = np.sort(rows[units.take(rows).one_row_each(keys[rows])])
    later, earlier = neighbouring_rows(keys[rows])
    if not len(later):
        return Dependence(0.0, 0.0)

    values = values[rows]
    shares = np.bincount(values) / len(values)
    agrees = values[later] == values[earlier]
    n_differing = int(np.count_nonzero(~agrees))
    n_differing_by_chance = len(later) * (1 - shares @ shares)
    if n_differing >= n_differing_by_chance:
        return Dependence(0.0, 0.0)

    agreement = 1 - n_differing / n_differing_by_chance
    ratios = 1 - agreement + agreement * agrees / shares[values[later]]
    return Dependence(float(agreement), float(np.log(ratios).sum()))


def neighbouring_rows(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row that has the key of an earlier one, and the last such row before it."""
    if len(keys) and np.ptp(keys) < 2**16:
        # NumPy sorts short integers by radix.
        order = np.argsort(keys.astype(np.uint16), kind="stable")
    else:
        order = np.argsort(keys, kind="stable")
    places = np.flatnonzero(np.diff(keys[order]) == 0)
    return order[places + 1], order[places]


def is_shared(codes: np.ndarray, units: Units, least: int = MIN_GROUP) -> np.ndarray:
    """Whether at `least` so many units hold each row's code, which is not negative. If not, it describes them."""
    return (units.count(codes) >= least)[codes]


def usual_rows(keys: np.ndarray, n_keys: int, values: np.ndarray, units: Units) -> np.ndarray:
    """For each key, a row with the value that most of its units have. `NO_ROW` for a key without a value."""
    usual = np.full(n_keys, NO_ROW)
    rows = np.flatnonzero((keys >= 0) & (values >= 0))
    if not len(rows):
        return usual
    pairs, distinct = pd.factorize(keys[rows].astype(np.int64) * (int(values.max()) + 1) + values[rows])
    examples = np.empty(len(distinct), np.intp)
    examples[pairs] = rows
    # The units of the rows that are left out all fall in one further group.
    groups = np.full(len(keys), len(distinct))
    groups[rows] = pairs
    votes = units.count(groups)[: len(distinct)]

    ranked = examples[np.argsort(-votes, kind="stable")]
    seen, firsts = np.unique(keys[ranked], return_index=True)
    usual[seen] = ranked[firsts]
    return usual


def find_functions(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Of the `wanted` (key columns, value columns) pairs, those in which no key has two values.

    `keys` and `values` are (columns, rows). Most pairs fail within a few rows, so all can be tried.
    """
    holds = wanted.copy()
    if holds.any():
        _clear_non_functions(keys, values, np.full(max(keys.max(), 0) + 1, -1), holds)
    return holds


@kernel
def _clear_non_functions(keys: np.ndarray, values: np.ndarray, seen: np.ndarray, holds: np.ndarray) -> None:
    """`seen` is scratch with a place for each key, all -1. `holds` is changed in place."""
    for key in range(len(keys)):
        for value in range(len(values)):
            row = 0
            while holds[key, value] and row < keys.shape[1]:
                if keys[key, row] >= 0 and values[value, row] >= 0:
                    earlier = seen[keys[key, row]]
                    holds[key, value] = earlier < 0 or earlier == values[value, row]
                    seen[keys[key, row]] = values[value, row]
                row += 1
            for visited in range(row):
                seen[keys[key, visited]] = -1
