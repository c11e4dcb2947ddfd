"""The totals, in terms of the levels of the controlled columns."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.linear import LinearTotals


@dataclass(frozen=True, eq=False)
class CellMargin:
    """One margin, or the mean or sum of one column by any groups."""

    name: str
    entry_names: list[str]
    axes: list[int]  # which of the controlled columns
    labels: list[np.ndarray]  # for each of those, each level's label, or -1
    targets: np.ndarray  # of the entries; NaN for one that is free
    grid: np.ndarray | None = None
    """Each combination of labels' entry, or -1. By default, its place in `targets`."""
    amounts: np.ndarray | None = None
    """For a mean or a sum, the amount of each level of the first axis."""
    intervals: np.ndarray | None = None
    """(2, entries): the low and the high end of each target. By default they are exact."""
    total: float | None = None
    """The number of rows that counts and sums are of. By default, the sum of the counts."""
    groups: np.ndarray | None = None  # of conditional shares
    is_partial: bool = False  # whether a row may be in none of the entries of counts
    is_sum: bool = False

    @property
    def entry_grid(self) -> np.ndarray:
        if self.grid is None:
            return np.arange(self.targets.size).reshape(self.targets.shape)
        return self.grid

    @property
    def holds_every_row(self) -> bool:
        return self.amounts is None and not self.is_partial

    @property
    def wanted(self) -> Figures:
        if self.intervals is None:
            return Figures.exact(self.targets.ravel())
        return Figures(self.targets.ravel(), *self.intervals)

    @property
    def n_rows(self) -> float:
        return self.total or float(self.targets.sum())

    @property
    def unit(self) -> float:
        """What one of its figures is, in the terms of `linear`: shares of the rows, and of the amounts' range."""
        spread = 1.0 if self.amounts is None else float(np.ptp(self.amounts)) or 1.0
        return spread if self._bases is not None else spread * self.n_rows

    @property
    def _bases(self) -> np.ndarray | None:
        """For ratios, each entry's group. A mean's is its own entry."""
        if self.amounts is None or self.is_sum:
            return self.groups
        return np.arange(self.targets.size)

    def entries(self, cells: np.ndarray) -> np.ndarray:
        """Each of (columns, cells) levels' place in `targets.ravel()`, or -1."""
        codes = np.array([labels[cells[axis]] for axis, labels in zip(self.axes, self.labels, strict=True)])
        return np.where((codes >= 0).all(0), self.entry_grid[tuple(codes)], -1)

    def linear(self, cells: np.ndarray) -> LinearTotals:
        """As constraints on the shares of these cells."""
        amounts = None
        if self.amounts is not None:
            amounts = self.amounts[cells[self.axes[0]]] / (np.ptp(self.amounts) or 1)
        return LinearTotals.of_entries(
            self.entries(cells), self.wanted * (1 / self.unit), amounts, self._bases
        )

    def figures(self, cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """What cells of these weights give, on the targets' scale."""
        return self.linear(cells).results(weights / weights.sum()) * self.unit


def linear_totals(controls: list[CellMargin], cells: np.ndarray) -> LinearTotals:
    return LinearTotals.stacked([one.linear(cells) for one in controls])


def control_matrix(controls: list[CellMargin], cells: np.ndarray) -> sparse.csc_array:
    """(entries of all the controls, cells): a 1 where a cell counts, or its difference from a ratio."""
    return linear_totals(controls, cells).matrix
