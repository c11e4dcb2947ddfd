"""From each row's key and value to the table of a lookup, and the rows that it does not account for."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine.dependence import NO_ROW, usual_rows
from sdv_nogan2.engine.units import Units
from sdv_nogan2.rules.lookups.keys import NO_ENTRY
from sdv_nogan2.rules.lookups.rule import OPEN

_LEAST_COVERED = 0.5
"""Of a dependent's values, the share that must have a key beside them."""


class Tabulation(NamedTuple):
    examples: np.ndarray  # for each key, a row that has its value; or NO_ROW
    is_seen: np.ndarray  # for each key, whether any row has it
    is_hole: np.ndarray  # for each row: it is null, and its key's value is not
    is_missed: np.ndarray  # for each row with a key: it has a value, which is not its key's

    def with_neighbours(self) -> "Tabulation":
        """A smoothed key can take a value that no row has. It follows the next one that a row does have."""
        seen = np.flatnonzero(self.is_seen)
        nearest = np.searchsorted(seen, np.arange(len(self.examples))).clip(max=len(seen) - 1)
        return self._replace(examples=self.examples[seen[nearest]])

    def segments(self, positions: np.ndarray) -> np.ndarray:
        """Each key's, from the dependent's positions."""
        return np.where(self.examples == NO_ROW, OPEN, positions[self.examples]).astype(np.intp)


def tabulate(
    keys: np.ndarray, n_keys: int, values: np.ndarray, units: Units, is_passed: np.ndarray | bool = True
) -> Tabulation:
    """Each key gets the value that most of its units have, of those in the rows that `is_passed` marks.

    A row's key may be `NO_ENTRY`. A value of 0 is a null, which a key gets only if none of its rows has another.
    """
    has_key = keys != NO_ENTRY
    has_value = values > 0
    examples = usual_rows(keys, n_keys, np.where(has_value & is_passed, values, -1), units)
    n_values = np.bincount(keys[has_key & has_value], minlength=n_keys)
    always_null = np.flatnonzero(has_key & (n_values[keys] == 0))
    examples[keys[always_null]] = always_null

    is_kept = has_key & (examples[keys] != NO_ROW) & (values[examples[keys]] == values)
    is_seen = np.bincount(keys[has_key], minlength=n_keys) > 0
    return Tabulation(examples, is_seen, ~is_kept & ~has_value, ~is_kept & has_value & has_key)


def is_one_value(values: np.ndarray) -> bool:
    """If the rows whose key is null have one, that null is a key like any other. If not, they are left open."""
    return bool((values == values[:1]).all())


def covers_enough(has_key: np.ndarray, values: np.ndarray) -> bool:
    return bool(np.count_nonzero(values[has_key]) >= _LEAST_COVERED * np.count_nonzero(values))
