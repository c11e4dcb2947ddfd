"""The columns that tell one person from another, and the units that a synthetic table's rows form."""

from functools import cached_property

import numpy as np
import pandas as pd

from sdv_nogan2.common.fingerprints import fingerprints
from sdv_nogan2.engine.units import Units
from sdv_nogan2.evaluation.rows import EncodedRows

# Of the agreement between a unit's rows that chance leaves open. Real records hold a few typos and moves.
_CONSTANT = 0.9
# Of the units, which must differ in their constant columns for those to stand in for an id.
_DISTINCT = 0.9


class Identity:
    """Learned from the `real` rows. `unit_columns` name their units, and need not be among the encoded."""

    def __init__(self, real: EncodedRows, unit_columns: list[str]) -> None:
        self._real, self._unit_columns = real, unit_columns

    @cached_property
    def constant(self) -> list[int]:
        """The columns that stay the same within a unit. None do where no unit repeats."""
        units, values = self._real.units, self._real.values
        return [
            column
            for column in range(values.shape[1] if units.repeat else 0)
            if units.persistence(_codes(values[:, column]), ordered=False) >= _CONSTANT
        ]

    def units_of(self, frame: pd.DataFrame, values: np.ndarray) -> Units:
        """The units of a synthetic table, given also as `values`: by its ids, or by its constant columns.

        Whichever joins more rows counts, since a copier may give each row of a person a fresh id.
        """
        groupings = []
        if self._unit_columns and set(self._unit_columns) <= set(frame.columns):
            groupings.append(unit_labels(frame[self._unit_columns]))
        if self._constants_tell_units:
            groupings.append(pd.factorize(fingerprints(values[:, self.constant]))[0])
        return min([Units.single(len(frame)), *map(self._without_crowds, groupings)], key=len)

    @cached_property
    def _constants_tell_units(self) -> bool:
        if not self.constant:
            return False
        facts = self._real.values[self._real.units.first_rows][:, self.constant]
        return len(pd.unique(fingerprints(facts))) >= _DISTINCT * len(facts)

    def _without_crowds(self, labels: np.ndarray) -> Units:
        """A group far larger than any real unit is a placeholder, such as "guest", and not a person."""
        units = Units.labelled(labels)
        is_crowd = units.sizes > max(3 * self._real.units.sizes.max(), len(labels) // 20)
        return Units.labelled(np.where(is_crowd[units.of_rows], -1, labels))


def unit_labels(ids: pd.DataFrame) -> np.ndarray:
    """A number for each combination of ids, for `Units.labelled`. A row with no id is about nobody else."""
    labels = np.full(len(ids), -1)
    if len(ids.columns):
        is_named = ids.notna().any(axis=1).to_numpy()
        labels[is_named] = pd.factorize(pd.util.hash_pandas_object(ids[is_named], index=False))[0]
    return labels


def finest(values: np.ndarray, columns: list[int], limit: int) -> list[int]:
    """The `limit` of `columns` on which two rows agree least often, in the table's order."""
    agreement = [np.square(np.bincount(_codes(values[:, column]))).sum() for column in columns]
    return sorted(columns[place] for place in np.argsort(agreement, kind="stable")[:limit])


def _codes(values: np.ndarray) -> np.ndarray:
    return pd.factorize(values)[0] + 1
