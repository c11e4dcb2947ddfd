"""Synthetic rows, swapped towards noisy tables of counts.

A swap keeps every marginal. One that raises the loss is still taken now and then, as in the Metropolis algorithm,
so the rows keep no pattern but those that the tables ask for.
"""

from collections.abc import Sequence

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.model.private.views import Table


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
    n_rows, steps = cells.shape[1], np.zeros(len(tables), np.int32)
    for a in range(n_rows):
        b = a + shift if a + shift < n_rows else a + shift - n_rows
        rise = 0.0
        for t in range(len(tables)):
            step = 0
            for k in range(len(moved)):
                step += strides[t, k, cells[moved[k], b]] - strides[t, k, cells[moved[k], a]]
            i, j, steps[t] = places[tables[t], a], places[tables[t], b], step
            if step != 0 and i + step != j:
                rise += weights[tables[t]] * (excess[i + step] + excess[j - step] - excess[i] - excess[j] + 2)
        if rise < allowances[a]:
            for t in range(len(tables)):
                for row, step in ((a, steps[t] + 0), (b, 0 - steps[t])):
                    excess[places[tables[t], row]] -= 1
                    places[tables[t], row] += step
                    excess[places[tables[t], row]] += 1
            for field in moved:
                cells[field, a], cells[field, b] = cells[field, b], cells[field, a]


@kernel
def tabulate(groups: np.ndarray, views: np.ndarray, sizes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The counts of many tables, end to end. `groups` is (views, rows); `views` and `sizes` are (tables, 3)."""
    counts = np.zeros(starts[-1], np.int32)
    for t in range(len(views)):
        first, second, third = groups[views[t, 0]], groups[views[t, 1]], groups[views[t, 2]]
        own, middle, last = counts[starts[t] : starts[t + 1]], np.uint32(sizes[t, 1]), np.uint32(sizes[t, 2])
        for row in range(len(first)):
            own[(first[row] * middle + second[row]) * last + third[row]] += 1
    return counts


class Rows:
    """`cells` is (fields, rows). Targets and weights are in these rows, not in real ones."""

    def __init__(self, shares: Sequence[np.ndarray], n_rows: int, rng: np.random.Generator) -> None:
        self.cells, self.rng = np.zeros((len(shares), n_rows), np.uint16), rng
        self.tables: list[Table] = []
        self._targets: list[np.ndarray] = []
        self._weights: list[float] = []
        self._most_cells = max(map(len, shares))
        self.deal(shares)

    def deal(self, shares: Sequence[np.ndarray]) -> None:
        """Meet these marginals, changing as few cells as that takes."""
        n_rows = self.cells.shape[1]
        for cells, own in zip(self.cells, shares, strict=True):
            wanted = np.diff(np.rint(np.r_[0, np.cumsum(own)] * n_rows)).astype(int)
            counts, order = np.bincount(cells, minlength=len(own)), self.rng.permutation(n_rows)
            order = order[np.argsort(cells[order], kind="stable")]
            turns = np.arange(n_rows) - np.repeat(np.cumsum(counts) - counts, counts)
            lacking = np.repeat(np.arange(len(own)), np.maximum(wanted - counts, 0))
            cells[order[turns >= wanted[cells[order]]]] = self.rng.permutation(lacking)

    def aim_at(self, table: Table, target: np.ndarray, weight: float) -> None:
        self.tables.append(table)
        self._targets.append(target)
        self._weights.append(weight)

    def count(self, tables: Sequence[Table]) -> list[np.ndarray]:
        numbers = {view: j for j, view in enumerate(dict.fromkeys(one for table in tables for one in table))}
        groups = np.zeros((len(numbers) + 1, self.cells.shape[1]), np.uint8)  # the last pads short tables
        for view, number in numbers.items():
            groups[number] = view.groups.astype(np.uint8)[self.cells[view.field]]
        views = np.array([([numbers[view] for view in table] + [len(numbers)] * 2)[:3] for table in tables])
        sizes = np.array([*(view.size for view in numbers), 1])[views]
        starts = np.r_[0, np.cumsum(sizes.prod(axis=1))]
        return np.split(tabulate(groups, views, sizes, starts), starts[1:-1])

    def swap(self, moves: Sequence[tuple[int, ...]], n_sweeps: int) -> None:
        """In each sweep, every row is offered a swap of each set of fields in `moves`."""
        n_rows, weights = self.cells.shape[1], np.array(self._weights)
        strides = np.zeros((len(self.tables), len(self.cells), self._most_cells), np.int32)
        places = np.zeros((len(self.tables), n_rows), np.int32)
        start = 0
        for number, table in enumerate(self.tables):
            stride = 1
            for view in reversed(table):
                strides[number, view.field, : len(view.groups)] = view.groups * stride
                places[number] += strides[number, view.field].take(self.cells[view.field])
                stride *= view.size
            places[number] += start
            start += stride
        excess = np.bincount(places.ravel(), minlength=start) - np.concatenate(self._targets)
        plans = []
        for moved in map(np.array, moves):
            tables = np.flatnonzero(strides[:, moved].any(axis=(1, 2)))
            plans.append((moved, tables, np.ascontiguousarray(strides[np.ix_(tables, moved)])))
        for plan in plans * n_sweeps:
            shift, allowances = self.rng.integers(1, n_rows), self.rng.standard_exponential(n_rows)
            swap_rows(self.cells, *plan, places, excess, weights, shift, allowances)
