"""Which rows of a synthetic table are about the same person."""

from functools import cached_property

import numpy as np
import pandas as pd

from sdv_nogan2.common.fingerprints import fingerprints
from sdv_nogan2.engine.units import Units
from sdv_nogan2.evaluation.inputs.rows import EncodedRows

# Of the agreement between a unit's rows that chance leaves open. Real records hold a few typos and moves.
_CONSTANT = 0.9
# Of the units, which must differ in their constant columns for those to stand in for an id.
_DISTINCT = 0.9
# A group is a placeholder if it is this many times the largest real unit, and over one row in so many.
_PLACEHOLDER_TIMES_LARGEST = 3
_PLACEHOLDER_ONE_ROW_IN = 20


class Identity:
    """What tells one unit from another in the `real` rows. `unit_columns` need not be among the encoded."""

    def __init__(self, real: EncodedRows, unit_columns: list[str]) -> None:
        self._real = real
        self._unit_columns = unit_columns

    @cached_property
    def constant(self) -> list[int]:
        """The columns that stay the same within a unit. None do where no unit repeats."""
        units = self._real.units
        if not units.repeat:
            return []
        return [
            column
            for column, values in enumerate(self._real.values.T)
            if units.persistence(value_codes(values), ordered=False) >= _CONSTANT
        ]

    def units_of(self, frame: pd.DataFrame, values: np.ndarray) -> Units:
        """The units of a synthetic table, given also as `values`: by its ids, or by its constant columns.

        Whichever joins more rows counts, since a copier may give each row of a person a fresh id.
        """
        groupings = [Units.single(len(frame))]
        if self._unit_columns and set(self._unit_columns) <= set(frame.columns):
            by_ids = units_by_ids(frame[self._unit_columns])
            groupings.append(self._without_placeholders(by_ids))
        if self._constants_tell_units:
            labels, _ = pd.factorize(fingerprints(values[:, self.constant]))
            groupings.append(self._without_placeholders(Units.labelled(labels)))
        return min(groupings, key=len)

    @cached_property
    def _constants_tell_units(self) -> bool:
        if not self.constant:
            return False
        facts = self._real.values[self._real.units.first_rows][:, self.constant]
        return len(pd.unique(fingerprints(facts))) >= _DISTINCT * len(facts)

    def _without_placeholders(self, units: Units) -> Units:
        """Break up each group that is far larger than any real unit, such as the rows of a "guest"."""
        largest_person = max(
            _PLACEHOLDER_TIMES_LARGEST * self._real.units.sizes.max(),
            len(units.of_rows) // _PLACEHOLDER_ONE_ROW_IN,
        )
        is_placeholder = units.sizes > largest_person
        return Units.labelled(np.where(is_placeholder[units.of_rows], -1, units.of_rows))


def units_by_ids(ids: pd.DataFrame) -> Units:
    """A unit for each combination of ids. A row with no id is a unit of its own."""
    labels = np.full(len(ids), -1)
    if len(ids.columns):
        is_named = ids.notna().any(axis=1).to_numpy()
        hashes = pd.util.hash_pandas_object(ids[is_named], index=False)
        labels[is_named] = pd.factorize(hashes)[0]
    return Units.labelled(labels)


def value_codes(values: np.ndarray) -> np.ndarray:
    """A code from 1 for each distinct value, and 0 for a null."""
    return pd.factorize(values)[0] + 1
