"""Find columns that another column determines, such as a code and its name."""

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.nogan2.units import MIN_GROUP, Units

_EVIDENCE = 25.0
"""Nats by which the common values must speak for a rule before it is extended to the rare ones."""

_MIN_COMMON_SHARE = 0.1


@kernel
def find_functions(keys: np.ndarray, values: np.ndarray, seen: np.ndarray, out: np.ndarray) -> None:
    """Clear `out[k, v]` unless row v of `values` is a function of row k of `keys`. `seen` is scratch, all -1."""
    for key in range(len(keys)):
        for value in range(len(values)):
            row = 0
            while out[key, value] and row < keys.shape[1]:
                earlier = seen[keys[key, row]]
                out[key, value] = earlier < 0 or earlier == values[value, row]
                seen[keys[key, row]] = values[value, row]
                row += 1
            for visited in range(row):
                seen[keys[key, visited]] = -1


def find_determinants(
    keys: np.ndarray, values: np.ndarray, preference: list[int], units: Units
) -> list[tuple[int, int]]:
    """Pairs (determinant, dependent), from (columns, rows) codes of segments and of exact values.

    No determinant is itself a dependent. Of two columns that determine each other, the earlier in
    `preference` is the determinant.
    """
    sizes = [np.bincount(codes) for codes in keys]
    is_common = [units.count(codes) >= MIN_GROUP for codes in keys]
    can_rule = [
        common.sum() > 1 and size[common].sum() >= _MIN_COMMON_SHARE * size.sum()
        for size, common in zip(sizes, is_common, strict=True)
    ]
    holds = np.outer(can_rule, values.min(1) < values.max(1)) & ~np.eye(len(keys), dtype=bool)
    find_functions(keys, values, np.full(keys.max() + 1, -1), holds)
    for key, value in np.argwhere(holds):
        holds[key, value] = _evidence(keys[key], values[value], is_common[key], units) >= _EVIDENCE
    is_dependent = np.zeros(len(keys), bool)
    pairs: list[tuple[int, int]] = []
    for key in sorted(preference, key=lambda column: -holds[column].sum()):
        if not is_dependent[key]:
            dependents = [
                value for value in np.flatnonzero(holds[key]).tolist() if all(value != a for a, _ in pairs)
            ]
            is_dependent[dependents] = True
            pairs += [(key, value) for value in dependents]
    return pairs


def _evidence(keys: np.ndarray, values: np.ndarray, is_common: np.ndarray, units: Units) -> float:
    """Minus the log-probability that, among common keys, every repeat agrees with the first by chance."""
    rows = units.one_row_each(keys) if units.repeat else np.arange(len(keys))
    rows = rows[is_common[keys[rows]]]
    keys, values = keys[rows], values[rows]
    surprises = -np.log(np.bincount(values)[values] / len(values))
    return float(surprises @ (1 - 1 / np.bincount(keys)[keys]))
