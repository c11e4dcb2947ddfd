"""Which rows of a synthetic table are about the same person."""

from functools import cached_property

import numpy as np
import pandas as pd

from sdv_nogan2.checks.handover.units import units_by_ids, without_placeholders
from sdv_nogan2.common.fingerprints import fingerprints
from sdv_nogan2.engine.units import Units
from sdv_nogan2.evaluation.inputs.rows import EncodedRows

# Of the agreement between a unit's rows that chance leaves open. Real records hold a few typos and moves.
_CONSTANT = 0.9
# Of the units, which must differ in their constant columns for those to stand in for an id.
_DISTINCT = 0.9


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
            groupings.append(without_placeholders(by_ids, self._real.units))
        if self._constants_tell_units:
            labels, _ = pd.factorize(fingerprints(values[:, self.constant]))
            groupings.append(without_placeholders(Units.labelled(labels), self._real.units))
        return min(groupings, key=len)

    @cached_property
    def _constants_tell_units(self) -> bool:
        if not self.constant:
            return False
        facts = self._real.values[self._real.units.first_rows][:, self.constant]
        return len(pd.unique(fingerprints(facts))) >= _DISTINCT * len(facts)


def value_codes(values: np.ndarray) -> np.ndarray:
    """A code from 1 for each distinct value, and 0 for a null."""
    return pd.factorize(values)[0] + 1
