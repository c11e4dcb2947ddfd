"""Synthetic rows, swapped towards noisy tables of counts.

A swap keeps every marginal. One that raises the loss is still taken now and then, as in the Metropolis algorithm,
so the rows keep no pattern but those that the tables ask for.
"""

from collections.abc import Sequence

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.model.private.schemes import CrossTable


@kernel
def swap_rows(
    cells: np.ndarray,
    moved: np.ndarray,
    tables: np.ndarray,
    strides: np.ndarray,
    places: np.ndarray,
    excess: np.ndarray,
    weights: np.ndarray,
    shift: int,
    allowances: np.ndarray,
) -> None:
    """Offer each row a swap of its `moved` fields with the row `shift` further on.

    `cells` is (fields, rows), and `places` (tables, rows) holds each row's place in `excess`, the counts less
    their targets. All three change. `strides[table, k, cell]` is what a cell of `moved[k]` adds to a place.
    The loss is half the weighted sum of squared excesses, and a swap may raise it by the row's allowance.
    """
    n_rows = cells.shape[1]
    steps = np.zeros(len(tables), np.int32)
    for a in range(n_rows):
        b = a + shift
        if b >= n_rows:
            b -= n_rows
        rise = 0.0
        for t in range(len(tables)):
            step = 0
            for k in range(len(moved)):
                step += strides[t, k, cells[moved[k], b]] - strides[t, k, cells[moved[k], a]]
            steps[t] = step
            i = places[tables[t], a]
            j = places[tables[t], b]
            if step != 0 and i + step != j:
                rise += weights[tables[t]] * (excess[i + step] + excess[j - step] - excess[i] - excess[j] + 2)
        if rise < allowances[a]:
            for t in range(len(tables)):
                table = tables[t]
                excess[places[table, a]] -= 1
                places[table, a] += steps[t]
                excess[places[table, a]] += 1
                excess[places[table, b]] -= 1
                places[table, b] -= steps[t]
                excess[places[table, b]] += 1
            for field in moved:
                cells[field, a], cells[field, b] = cells[field, b], cells[field, a]


@kernel
def tabulate(groups: np.ndarray, axes: np.ndarray, sizes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The counts of many tables, end to end. `groups` is (axes, rows); `axes` and `sizes` are (tables, 3)."""
    counts = np.zeros(starts[-1], np.int32)
    for t in range(len(axes)):
        first = groups[axes[t, 0]]
        second = groups[axes[t, 1]]
        third = groups[axes[t, 2]]
        n_second = np.uint32(sizes[t, 1])
        n_third = np.uint32(sizes[t, 2])
        own = counts[starts[t] : starts[t + 1]]
        for row in range(len(first)):
            own[(first[row] * n_second + second[row]) * n_third + third[row]] += 1
    return counts


class SyntheticRows:
    """`cells` is (fields, rows). Targets and weights are in these rows, not in real ones."""

    def __init__(self, shares: Sequence[np.ndarray], n_rows: int, rng: np.random.Generator) -> None:
        self.cells = np.zeros((len(shares), n_rows), np.uint16)
        self.rng = rng
        self.tables: list[CrossTable] = []
        self._targets: list[np.ndarray] = []
        self._weights: list[float] = []
        self._most_cells = max(map(len, shares))
        self.deal(shares)

    def deal(self, shares: Sequence[np.ndarray]) -> None:
        """Meet these marginals, changing as few cells as that takes."""
        n_rows = self.cells.shape[1]
        for cells, own in zip(self.cells, shares, strict=True):
            wanted = np.diff(np.rint(np.r_[0, np.cumsum(own)] * n_rows)).astype(int)
            counts = np.bincount(cells, minlength=len(own))
            # The rows of each cell take turns at random, and those beyond the wanted number are surplus.
            order = self.rng.permutation(n_rows)
            order = order[np.argsort(cells[order], kind="stable")]
            turns = np.arange(n_rows) - np.repeat(np.cumsum(counts) - counts, counts)
            surplus = order[turns >= wanted[cells[order]]]
            lacking = np.repeat(np.arange(len(own)), np.maximum(wanted - counts, 0))
            cells[surplus] = self.rng.permutation(lacking)

    def aim_at(self, table: CrossTable, target: np.ndarray, weight: float) -> None:
        """Add a table to the loss."""
        self.tables.append(table)
        self._targets.append(target)
        self._weights.append(weight)

    def count(self, tables: Sequence[CrossTable]) -> list[np.ndarray]:
        """The flat counts of each table."""
        axes = list(dict.fromkeys(axis for table in tables for axis in table))
        numbers = {axis: number for number, axis in enumerate(axes)}
        padding = len(axes)  # a further axis, of one group, makes each table one of three
        groups = np.zeros((padding + 1, self.cells.shape[1]), np.uint8)
        for number, axis in enumerate(axes):
            groups[number] = axis.groups.astype(np.uint8)[self.cells[axis.field]]
        padded = np.array(
            [[numbers[axis] for axis in table] + [padding] * (3 - len(table)) for table in tables]
        )
        sizes = np.array([*(axis.size for axis in axes), 1])[padded]
        starts = np.r_[0, np.cumsum(sizes.prod(axis=1))]
        return np.split(tabulate(groups, padded, sizes, starts), starts[1:-1])

    def swap(self, moves: Sequence[tuple[int, ...]], n_sweeps: int) -> None:
        """In each sweep, every row is offered a swap of each set of fields in `moves`."""
        n_rows = self.cells.shape[1]
        weights = np.array(self._weights)
        targets = np.concatenate(self._targets)
        strides, places = self._places()
        excess = np.bincount(places.ravel(), minlength=len(targets)) - targets
        plans = []
        for moved in map(np.array, moves):
            tables = np.flatnonzero(strides[:, moved].any(axis=(1, 2)))
            plans.append((moved, tables, np.ascontiguousarray(strides[np.ix_(tables, moved)])))
        for plan in plans * n_sweeps:
            shift = self.rng.integers(1, n_rows)
            allowances = self.rng.standard_exponential(n_rows)
            swap_rows(self.cells, *plan, places, excess, weights, shift, allowances)

    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        """With the tables end to end: what a cell adds to a place, (tables, fields, cells), and each row's place."""
        strides = np.zeros((len(self.tables), len(self.cells), self._most_cells), np.int32)
        places = np.zeros((len(self.tables), self.cells.shape[1]), np.int32)
        start = 0
        for number, table in enumerate(self.tables):
            stride = 1
            for axis in reversed(table):
                strides[number, axis.field, : len(axis.groups)] = axis.groups * stride
                places[number] += strides[number, axis.field].take(self.cells[axis.field])
                stride *= axis.size
            places[number] += start
            start += stride
        return strides, places
