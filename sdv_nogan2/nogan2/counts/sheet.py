"""A table of positions, with everything that the model derives from its columns."""

from collections.abc import Callable, Hashable

import numpy as np

from sdv_nogan2.nogan2.counts.binning import N_CURVES, Binning
from sdv_nogan2.nogan2.units import Units


class Sheet:
    """Columns are placed one at a time. Each derived array is computed once, on first use."""

    def __init__(
        self,
        binnings: list[Binning],
        n_rows: int,
        positions: dict[int, np.ndarray],
        units: Units | None = None,
    ) -> None:
        self.binnings = binnings
        self.n_rows = n_rows
        self.positions = positions
        self.units = Units.single(n_rows) if units is None else units
        self._derived: dict[Hashable, np.ndarray] = {}

    def take(self, rows: np.ndarray) -> "Sheet":
        positions = {j: column[rows] for j, column in self.positions.items()}
        return Sheet(
            self.binnings, len(rows), positions, self.units.take(rows) if self.units.repeat else None
        )

    def derive(self, key: Hashable, compute: Callable[[], np.ndarray]) -> np.ndarray:
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    def segments(self, column: int) -> np.ndarray:
        return self.derive(("segments", column), lambda: self.positions[column].astype(np.intp))

    def bins(self, column: int) -> np.ndarray:
        return self.derive(("bins", column), lambda: self.binnings[column].bins[self.segments(column)])

    def codes(self, column: int) -> np.ndarray:
        return self.derive(("codes", column), lambda: self.binnings[column].codes[self.segments(column)])

    def contexts(self, column: int) -> np.ndarray:
        return self.derive(
            ("contexts", column), lambda: self.binnings[column].contexts[self.segments(column)]
        )

    def persistence(self, column: int) -> np.ndarray:
        ordered = self.binnings[column].marginal.ordered
        return self.derive(
            ("persistence", column), lambda: np.array(self.units.persistence(self.codes(column), ordered))
        )

    def curve(self, column: int, index: int) -> np.ndarray:
        """One of the column's curves, as `binning.N_CURVES` numbers them."""
        if index >= N_CURVES:
            return self.bins(column) == index - N_CURVES

        def compute() -> np.ndarray:
            start, end = self.binnings[column].curves[index]
            segments = self.segments(column)
            return start[segments] + (self.positions[column] - segments) * (end - start)[segments]

        return self.derive(("curve", column, index), compute)
