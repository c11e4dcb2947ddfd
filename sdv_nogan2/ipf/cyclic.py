"""Classical IPF on a dense table (Deming and Stephan, 1940): the fast way at β = 1.

The cost is in passes over the table, so margins that together span few cells share one pass: the table is
summed onto their axes, that small table is scaled to each in turn, and the change is applied once.

Every target here has the table's number of axes, with length 1 where it is summed over.
"""

import math
from itertools import groupby

import numpy as np

TableShape = tuple[int, ...]

_GROUP_SHRINKAGE = 50
"""Margins share a pass if the table that they span is so many times smaller than the whole."""

_SHORTEST_INNER_LOOP = 500
_SWEEPS_TO_HALVE = 10
"""If so many sweeps do not halve the error, Newton's method will be quicker."""


def sum_onto(table: np.ndarray, shape: TableShape) -> np.ndarray:
    """Sum over the axes where `shape` has length 1. A product with ones is far faster than `sum`."""
    before = 1
    for kept, run in groupby(zip(table.shape, shape, strict=True), key=lambda pair: pair[0] == pair[1]):
        length = math.prod(size for size, _ in run)
        if kept:
            before *= length
        elif table.size == before * length:
            table = table.reshape(before, length) @ np.ones(length)
        else:
            table = np.ones(length) @ table.reshape(before, length, -1)
    return table.reshape(shape)


def fit_cyclically(
    seed: np.ndarray, targets: list[np.ndarray], allowed: float, max_sweeps: int
) -> tuple[np.ndarray, list[np.ndarray], int] | None:
    """The table, its residuals and the sweeps taken, or None if progress is too slow to be worth it."""
    split = _split(seed.shape, targets)
    state = _ScaledTable(seed, targets) if split is None else _ScaledMatrix(seed, targets, split)

    def residuals(group: int) -> dict[int, np.ndarray]:
        return {k: sum_onto(state.sums(group), targets[k].shape) - targets[k] for k in state.members[group]}

    errors = []
    for sweep in range(1, max_sweeps + 1):
        for group, members in enumerate(state.members):
            state.scale(group, _scaling_factors(state.sums(group), [targets[k] for k in members]))
        # The next sweep needs the first group's sums anyway, so only they are checked every time.
        found = residuals(0)
        if _largest(found) <= allowed:
            for group in range(1, len(state.members)):
                found |= residuals(group)
        errors.append(_largest(found))
        if errors[-1] <= allowed:
            return state.table(), [found[k] for k in range(len(targets))], sweep
        if sweep > _SWEEPS_TO_HALVE and not errors[-1] < errors[-1 - _SWEEPS_TO_HALVE] / 2:
            break
    return None


def _scaling_factors(table: np.ndarray, targets: list[np.ndarray]) -> np.ndarray:
    """What each cell of a small table is multiplied by when it is scaled to each of `targets` in turn."""
    factors = np.ones(table.shape)
    for target in targets:
        sums = sum_onto(table * factors, target.shape)
        factors *= np.divide(target, sums, out=np.zeros(sums.shape), where=sums > 0)
    return factors


def _largest(residuals: dict[int, np.ndarray]) -> float:
    return np.max([np.abs(residual).max() for residual in residuals.values()], initial=0)


class _ScaledTable:
    """A table that is rewritten for each group of margins. Sums are kept until they go stale."""

    def __init__(self, seed: np.ndarray, targets: list[np.ndarray]) -> None:
        self.shapes, self.members = zip(*_group(targets, seed.size // _GROUP_SHRINKAGE), strict=True)
        self.cells = seed
        self.output = np.empty(seed.shape)
        self.known: dict[int, np.ndarray] = {}

    def sums(self, group: int) -> np.ndarray:
        if group not in self.known:
            self.known[group] = sum_onto(self.cells, self.shapes[group])
        return self.known[group]

    def scale(self, group: int, factors: np.ndarray) -> None:
        self.known = {group: self.known[group] * factors}
        self.cells = np.multiply(self.cells, _widened(factors, self.cells.shape), out=self.output)

    def table(self) -> np.ndarray:
        return self.cells


class _ScaledMatrix:
    """A table whose margins each lie wholly before or wholly after one axis, as one-way margins do.

    It is then the seed, as a matrix, times a factor for each row and each column, and is written only once.
    """

    def __init__(self, seed: np.ndarray, targets: list[np.ndarray], split: int) -> None:
        leading = seed.shape[:split]
        trailing = seed.shape[split:]
        self.shape = seed.shape
        self.matrix = seed.reshape(math.prod(leading), -1)
        self.factors = [np.ones(leading + (1,) * len(trailing)), np.ones((1,) * len(leading) + trailing)]
        sides = [int(math.prod(target.shape[split:]) > 1) for target in targets]
        self.members = [[k for k, side in enumerate(sides) if side == group] for group in (0, 1)]
        self.products: dict[int, np.ndarray] = {}

    def sums(self, group: int) -> np.ndarray:
        if group not in self.products:
            product = (self.matrix.T if group else self.matrix) @ self.factors[1 - group].ravel()
            self.products[group] = product.reshape(self.factors[group].shape)
        return self.products[group] * self.factors[group]

    def scale(self, group: int, factors: np.ndarray) -> None:
        self.factors[group] *= factors
        self.products.pop(1 - group, None)

    def table(self) -> np.ndarray:
        cells = self.matrix * self.factors[1].ravel()
        cells *= self.factors[0].reshape(-1, 1)
        return cells.reshape(self.shape)


def _split(shape: TableShape, targets: list[np.ndarray]) -> int | None:
    """The axis that no margin straddles and that makes the squarest matrix, if there is one."""
    splits = [
        split
        for split in range(1, len(shape))
        if all(
            target.size in (math.prod(target.shape[:split]), math.prod(target.shape[split:]))
            for target in targets
        )
    ]
    return min(splits, key=lambda split: math.prod(shape[:split]) + math.prod(shape[split:]), default=None)


def _group(targets: list[np.ndarray], max_cells: int) -> list[tuple[TableShape, list[int]]]:
    """Margins in groups, each with the shape that its members span."""
    groups: list[tuple[TableShape, list[int]]] = []
    for member, target in enumerate(targets):
        for position, (shape, members) in enumerate(groups):
            joint = np.broadcast_shapes(shape, target.shape)
            if math.prod(joint) <= max(max_cells, math.prod(shape)):
                groups[position] = joint, [*members, member]
                break
        else:
            groups.append((target.shape, [member]))
    return groups


def _widened(factors: np.ndarray, shape: TableShape) -> np.ndarray:
    """`factors` repeated along the last axes, because NumPy broadcasts slowly over short inner loops."""
    split = len(shape)
    while split and math.prod(shape[split:]) < _SHORTEST_INNER_LOOP:
        split -= 1
    widened = factors.shape[:split] + shape[split:]
    if math.prod(widened) * 10 > math.prod(shape) or math.prod(factors.shape[split:]) == 1:
        return factors
    return np.ascontiguousarray(np.broadcast_to(factors, widened))
