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
        self.binnings, self.n_rows, self.positions = binnings, n_rows, positions or {}
        self.units = Units.single(n_rows) if units is None else units
        self.bounds: dict[int, np.ndarray] = {}
        """(2, rows) lowest and highest positions: equal for a known cell, NaN for an open one."""
        self.exact: dict[int, np.ndarray] = {}
        """Amounts that were given or computed, and so may lie between positions; NaN elsewhere."""
        self.novel: dict[int, np.ndarray] = {}
        """For a cell whose value only the totals know of, its place in `Engine.novelties`; -1 elsewhere."""
        self.history: list[Any] = []
        self.correlations: dict[str, list[Any]] = {}
        self._derived: dict[Hashable, np.ndarray] = {}
        self._inherited: tuple[dict[Hashable, np.ndarray], Any] = {}, None

    def take(self, rows: np.ndarray) -> "EncodedTable":
        part = EncodedTable(
            self.binnings, len(rows), None, self.units.take(rows) if self.units.repeat else None
        )
        part.positions, part.bounds, part.exact, part.novel = (
            {column: values.take(rows, axis=-1) for column, values in columns.items()}
            for columns in (self.positions, self.bounds, self.exact, self.novel)
        )
        part.history, part.correlations = list(self.history), self.correlations
        return part

    def copy(self) -> "EncodedTable":
        """It shares the arrays, which placing a column replaces and never changes."""
        twin = EncodedTable(self.binnings, self.n_rows, dict(self.positions), self.units)
        twin.bounds, twin.exact, twin.novel = dict(self.bounds), dict(self.exact), dict(self.novel)
        return twin

    def descend(self, rows: np.ndarray) -> "EncodedTable":
        """`take`, for rows whose placed cells will not change. What was derived for them is not computed again."""
        part = self.take(rows)
        part._inherited = self._derived, rows
        return part

    @staticmethod
    def joined(parts: Sequence["EncodedTable"]) -> "EncodedTable":
        """The rows of encoded tables that have placed the same columns, one after another."""
        whole = EncodedTable(parts[0].binnings, sum(part.n_rows for part in parts))
        for name in ("positions", "bounds", "exact", "novel"):
            for column in dict.fromkeys(column for part in parts for column in getattr(part, name)):
                shape = (2,) * (name == "bounds")
                pieces = [
                    getattr(one, name).get(column, np.full((*shape, one.n_rows), np.nan)) for one in parts
                ]
                getattr(whole, name)[column] = np.concatenate(pieces, axis=-1)
        return whole

    def put(self, rows: np.ndarray, other: "EncodedTable", columns: Sequence[int]) -> None:
        """Replace these rows' placed cells by all of another encoded table's."""
        self._derived.clear()
        for own, given in ((self.positions, other.positions), (self.exact, other.exact)):
            for column in (one for one in columns if one in own or one in given):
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

    def may_be_settled(self, column: int) -> bool:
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
            exact = self.exact.get(column)
            return amounts if exact is None else np.where(np.isnan(exact), amounts, exact)

        return self.derive(("amounts", column), compute) if column in self.positions else compute()

    def derive(self, key: Hashable, compute: Callable[[], np.ndarray]) -> np.ndarray:
        if key not in self._derived:
            earlier, rows = self._inherited
            self._derived[key] = earlier[key].take(rows) if key in earlier else compute()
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
