"""A table of positions, with everything that the model derives from its columns."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from sdv_nogan2.engine.counts.binning import N_CURVES, Binning
from sdv_nogan2.engine.marginal import Positions, Ruler
from sdv_nogan2.engine.units import Units


class EncodedTable:
    """Columns are placed one at a time. Each derived array is computed once, on first use.

    A cell that is not placed yet may be *known*, or held to a range. A placed or known cell is *settled*.
    """

    def __init__(
        self,
        binnings: list[Binning],
        n_rows: int,
        positions: Positions | None = None,
        units: Units | None = None,
    ) -> None:
        self.binnings = binnings
        self.n_rows = n_rows
        self.positions = positions or {}
        self.units = Units.single(n_rows) if units is None else units
        self.bounds: dict[int, np.ndarray] = {}
        """(2, rows) lowest and highest positions: equal for a known cell, NaN for an open one."""
        self.exact: dict[int, np.ndarray] = {}
        """Amounts that were given or computed, and so may lie between positions; NaN elsewhere."""
        self.novel: dict[int, np.ndarray] = {}
        """For a cell whose value only the totals know of, its place in `Engine.novelties`; -1 elsewhere."""
        self.noise: dict[int, np.ndarray] = {}
        """For a column that has a track, what `Track.draw` gave."""
        self.history: list[Any] = []
        """How the swaps lowered their loss."""
        self.correlations: dict[str, list[Any]] = {}
        """Under `loss="moments"`, the table of those that were asked for and reached."""
        self._derived: dict[Hashable, np.ndarray] = {}
        self._inherited: dict[Hashable, np.ndarray] = {}  # what the table that it descends from derived
        self._inherited_rows = np.empty(0, np.intp)

    def take(self, rows: np.ndarray) -> "EncodedTable":
        """A table of these rows, which may repeat."""
        units = self.units.take(rows) if self.units.repeat else None
        part = EncodedTable(self.binnings, len(rows), _take(self.positions, rows), units)
        part.bounds = _take(self.bounds, rows)
        part.exact = _take(self.exact, rows)
        part.novel = _take(self.novel, rows)
        part.noise = _take(self.noise, rows)
        part.history = list(self.history)
        part.correlations = self.correlations
        return part

    def copy(self) -> "EncodedTable":
        """It shares the arrays, which placing a column replaces and never changes."""
        twin = EncodedTable(self.binnings, self.n_rows, dict(self.positions), self.units)
        twin.bounds = dict(self.bounds)
        twin.exact = dict(self.exact)
        twin.novel = dict(self.novel)
        twin.noise = dict(self.noise)
        return twin

    def descend(self, rows: np.ndarray) -> "EncodedTable":
        """`take`, for rows whose placed cells will not change. What was derived for them is not computed again."""
        part = self.take(rows)
        part._inherited = self._derived
        part._inherited_rows = rows
        return part

    @staticmethod
    def joined(parts: Sequence["EncodedTable"]) -> "EncodedTable":
        """The rows of encoded tables that have placed the same columns, one after another."""
        sizes = [part.n_rows for part in parts]
        whole = EncodedTable(parts[0].binnings, sum(sizes))
        whole.positions = _join([part.positions for part in parts], sizes)
        whole.bounds = _join([part.bounds for part in parts], sizes)
        whole.exact = _join([part.exact for part in parts], sizes)
        whole.novel = _join([part.novel for part in parts], sizes)
        whole.noise = _join([part.noise for part in parts], sizes)
        return whole

    def put(self, rows: np.ndarray, other: "EncodedTable", columns: Sequence[int]) -> None:
        """Replace these rows' placed cells by all of another encoded table's."""
        self._derived.clear()
        for own, given in ((self.positions, other.positions), (self.exact, other.exact)):
            for column in columns:
                if column in own or column in given:
                    own[column] = own.get(column, np.full(self.n_rows, np.nan)).copy()
                    own[column][rows] = given.get(column, np.nan)

    def know(self, column: int, positions: np.ndarray, amounts: np.ndarray | None = None) -> None:
        """Make these cells known, but for NaNs, those that already are, and a null where a value is asked for."""
        is_new = np.isnan(self.settled(column)) & ~np.isnan(positions)
        is_new &= (positions >= 1) | ~self.needs_value(column)
        self.bounds[column] = np.where(is_new, positions, self.bounds.get(column, np.full((2, 1), np.nan)))
        if amounts is not None:
            self.exact[column] = np.where(is_new, amounts, self.exact.get(column, np.nan))

    def needs_value(self, column: int) -> np.ndarray:
        """Whether each cell is held to a range that leaves out the column's null."""
        low, high = self.bounds.get(column, np.zeros((2, self.n_rows)))
        is_ranged = (low >= 1) & (low < high)
        return is_ranged & (is_ranged.any() and self.binnings[column].marginal.has_null)

    def takes_any_value(self, column: int) -> np.ndarray:
        """Whether each cell is open, and held to no range that leaves out a value of the column."""
        marginal = self.binnings[column].marginal
        low, high = self.bounds.get(column, np.full((2, self.n_rows), np.nan))
        return ~((low > marginal.has_null) | (high < len(marginal)))

    def may_be_settled(self, column: int) -> bool:
        """Whether any of the column's cells could be. If not, a rule need not look at them."""
        return column in self.positions or column in self.bounds

    def settled(self, column: int) -> np.ndarray:
        """Positions, NaN where there is none yet."""
        if column in self.positions:
            return self.positions[column]
        low, high = self.bounds.get(column, (np.full(self.n_rows, np.nan), np.nan))
        return np.where(low == high, low, np.nan)

    def amounts(self, column: int, ruler: Ruler) -> np.ndarray:
        """NaN for a null, and for a cell that is not settled."""

        def compute() -> np.ndarray:
            positions = self.settled(column)
            amounts = np.where(np.isnan(positions), np.nan, ruler.measure(np.nan_to_num(positions)))
            if column in self.exact:
                return np.where(np.isnan(self.exact[column]), amounts, self.exact[column])
            return amounts

        if column in self.positions:
            return self.derive(("amounts", column), compute)
        return compute()  # more cells may yet become known

    def derive(self, key: Hashable, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """The result of `compute`, which is called only the first time that `key` is asked for."""
        if key not in self._derived:
            if key in self._inherited:
                self._derived[key] = self._inherited[key].take(self._inherited_rows)
            else:
                self._derived[key] = compute()
        return self._derived[key]

    def segments(self, column: int) -> np.ndarray:
        return self.derive(("segments", column), lambda: self.positions[column].astype(np.intp))

    def bins(self, column: int) -> np.ndarray:
        return self.derive(("bins", column), lambda: self.binnings[column].bins.take(self.segments(column)))

    def codes(self, column: int) -> np.ndarray:
        return self.derive(("codes", column), lambda: self.binnings[column].codes.take(self.segments(column)))

    def contexts(self, column: int) -> np.ndarray:
        return self.derive(
            ("contexts", column), lambda: self.binnings[column].contexts.take(self.segments(column))
        )

    def persistence(self, column: int) -> np.ndarray:
        """How alike a unit's rows are in this column, from 0 to 1."""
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
            fractions = self.derive(("fractions", column), lambda: self.positions[column] - segments)
            return start.take(segments) + fractions * (end - start).take(segments)

        return self.derive(("curve", column, index), compute)


def _take(columns: dict[int, np.ndarray], rows: np.ndarray) -> dict[int, np.ndarray]:
    return {column: values.take(rows, axis=-1) for column, values in columns.items()}


def _join(parts: list[dict[int, np.ndarray]], sizes: list[int]) -> dict[int, np.ndarray]:
    """Each column's rows from all the `parts`, with NaN for those of a part that lacks the column."""
    examples = {column: values for part in parts for column, values in part.items()}
    joined = {}
    for column, example in examples.items():
        pieces = [
            part.get(column, np.full((*example.shape[:-1], size), np.nan))
            for part, size in zip(parts, sizes, strict=True)
        ]
        joined[column] = np.concatenate(pieces, axis=-1)
    return joined
