"""Find the columns that follow one key, by comparing the rows that share it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine.dependence import Dependence, measure_dependence, neighbouring_rows
from sdv_nogan2.engine.units import Units

_GLANCE = 128
"""The pairs of rows that rule out most columns before any is measured."""


class RowPairs(NamedTuple):
    """Rows of different units that have the same key."""

    later: np.ndarray
    earlier: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, units: Units) -> "RowPairs":
        """A row with a negative key is in none."""
        later, earlier = neighbouring_rows(keys)
        is_kept = (keys[later] >= 0) & (units.of_rows[later] != units.of_rows[earlier])
        return cls(later[is_kept], earlier[is_kept])

    def thinned(self, n_pairs: int) -> "RowPairs":
        stride = max(len(self.later) // n_pairs, 1)
        return RowPairs(self.later[::stride], self.earlier[::stride])

    def compare(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(columns, pairs): where both rows have a value, and where they have the same one. A null's code is 0."""
        later = codes[:, self.later]
        earlier = codes[:, self.earlier]
        are_present = np.minimum(later, earlier) > 0
        return are_present, are_present & (later == earlier)


def find_followers(
    keys: np.ndarray, codes: np.ndarray, columns: Iterable[int], units: Units, least_agreement: float
) -> dict[int, Dependence]:
    """Those of the `columns` that follow the keys wherever they are present. `codes` is (all columns, rows)."""
    are_present, agree = RowPairs.of(keys, units).thinned(_GLANCE).compare(codes)
    n_pairs = are_present.sum(1)
    n_expected = (1 - least_agreement) * n_pairs
    may_follow = n_pairs - agree.sum(1) <= n_expected + 3 * np.sqrt(n_expected)
    measured = {j: measure_dependence(keys, codes[j] - 1, units) for j in columns if may_follow[j]}
    return {column: one for column, one in measured.items() if one.holds(least_agreement)}
