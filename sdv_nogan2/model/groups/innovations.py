"""Units whose rows each count as evidence."""

import numpy as np

from sdv_nogan2.engine.units import Units


class Innovations(Units):
    """Given its history, what is new in a row is independent of its siblings', so each row is evidence of its own.

    A pattern must still hold in several units, and in units other than those in which it was found.
    """

    @classmethod
    def of(cls, units: Units) -> "Innovations":
        return cls(units.of_rows, len(units))

    def take(self, rows: np.ndarray) -> Units:
        return Innovations.of(super().take(rows))

    def design_effect(self, persistence: np.ndarray | float) -> np.ndarray:
        return np.ones_like(persistence, float)
