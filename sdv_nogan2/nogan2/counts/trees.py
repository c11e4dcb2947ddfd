"""Honest trees (Athey and Imbens, 2016): every split is confirmed by units that had no say in choosing it.

Each tree is grown on a random half of the units, and cut back by reduced-error pruning (Quinlan, 1987) to
what the other half repeats. A quirk of a few units cannot pass, which keeps the model from memorising them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sdv_nogan2.nogan2 import tuning
from sdv_nogan2.nogan2.counts import tree_kernels
from sdv_nogan2.nogan2.counts.lanes import WIDTH, padded
from sdv_nogan2.nogan2.counts.tree_kernels import COUNT, MAX_LEAVES, Growth, Inputs
from sdv_nogan2.nogan2.tuning import DEFAULT_REGULARISATION
from sdv_nogan2.nogan2.units import MIN_GROUP, Units


class Scrutiny(NamedTuple):
    """What a pattern in one column has to pass."""

    regularisation: float
    units: Units
    design_effects: np.ndarray  # (features,) rows that are worth one, as evidence of a feature's effect

    @property
    def strictness(self) -> float:
        return self.regularisation / DEFAULT_REGULARISATION


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees and tables that add up to one vector for a row; `tree_kernels.sum_leaves` reads them."""

    reach: np.ndarray  # (codes of all features, trees in whole vectors) uint32
    first_leaves: np.ndarray  # (trees,) each tree's first row in `values`
    tables: np.ndarray  # (tables, 2) a feature, and its first row in `values`
    values: np.ndarray  # (1 + leaves + table rows, whole vectors) float32

    def predict(self, inputs: Inputs) -> np.ndarray:
        out = np.empty((len(inputs.codes), self.values.shape[1]), np.float32)
        tree_kernels.sum_leaves(inputs, self.reach, self.first_leaves, self.values, self.tables, out)
        return out


class Tree(NamedTuple):
    reach: np.ndarray
    leaves: np.ndarray  # each row's leaf
    n_leaves: int
    halves: np.ndarray  # 0 for a row that chose the splits, 1 for a row that checked them
    credit: np.ndarray  # the confirmed gain of each feature's splits


class Grower:
    """Grows the trees of one forest, and knows when further ones have stopped finding anything."""

    def __init__(self, inputs: Inputs, scrutiny: Scrutiny, rng: np.random.Generator) -> None:
        self.inputs, self.scrutiny, self.rng = inputs, scrutiny, rng
        self.n_rows = len(inputs.codes)
        self.gradients = np.zeros((self.n_rows, WIDTH), np.float32)
        self.gradients[:, COUNT] = 1
        self._size = min(MAX_LEAVES, max(4, self.n_rows // tuning.ROWS_FOR_A_LEAF))
        self._scratch = np.empty((MAX_LEAVES, inputs.starts[-1], WIDTH), np.float32)
        self._failures = 0
        self._reaches: list[np.ndarray] = []
        self._values: list[np.ndarray] = []

    @property
    def is_spent(self) -> bool:
        return self._failures >= tuning.PATIENCE

    def grow(self, noise: float) -> Tree | None:
        """A pruned tree for `self.gradients`, whose directions have a variance of about `noise` or less."""
        _, starts, ordered = self.inputs
        regularisation, units, design_effects = self.scrutiny
        halves = units.halves(self.rng)
        growth = Growth.root(halves)
        tolls = np.where(ordered, tuning.ORDERED_TOLL, tuning.CATEGORY_TOLL) * noise * design_effects
        if len(tolls) > 3:
            tolls[self.rng.random(len(tolls)) < tuning.SKIPPED_FEATURES] = -1
        n_splits = tree_kernels.grow(self.inputs, tolls, self.gradients, growth, self._scratch[: self._size])
        splits = growth.splits[:n_splits]
        gains = _confirmed_gains(growth.sums[:n_splits], regularisation) / design_effects[splits[:, 1]]
        gains -= tuning.SPLIT_PRICE * noise
        if units.repeat:
            gains[smaller_sides(units, growth.rows, growth.spans, splits) < MIN_GROUP] = -1e30
        reach = np.full(starts[-1], 0xFFFFFFFF, np.uint32)
        leaves = np.empty(self.n_rows, np.intp)
        n_leaves = tree_kernels.prune(starts, growth, gains, reach, leaves)
        self._size = min(MAX_LEAVES, max(tuning.MIN_LEAVES, (self._size + 3 * n_leaves) // 2))
        gain = gains.sum()
        if gain < max(tuning.GAIN_TO_GO_ON * noise, tuning.MIN_TREE_GAIN * len(units)):
            self._failures += 1
            if gain < tuning.GAIN_TO_KEEP * noise or n_leaves == 1:
                return None
        else:
            self._failures = max(self._failures - 1, 0)
        credit = np.bincount(splits[:, 1], np.maximum(gains, 0), len(ordered))
        return Tree(reach, leaves, n_leaves, halves, credit)

    def keep(self, tree: Tree, values: np.ndarray) -> None:
        self._reaches.append(tree.reach)
        self._values.append(values)

    def forest(self, intercept: np.ndarray, tables: dict[int, np.ndarray]) -> Forest:
        """The trees kept, with a vector for all rows and, for some features, a vector for each code."""
        blocks = [intercept[None], *self._values, *tables.values()]
        firsts = np.cumsum([len(block) for block in blocks])
        values = np.zeros((firsts[-1], padded(len(intercept))), np.float32)
        values[:, : len(intercept)] = np.concatenate(blocks)
        n_trees = len(self._reaches)
        reach = np.zeros((self.inputs.starts[-1], padded(n_trees)), np.uint32)
        for tree, words in enumerate(self._reaches):
            reach[:, tree] = words
        table_rows = np.column_stack([list(tables), firsts[n_trees:-1]])
        return Forest(reach, firsts[:n_trees], table_rows.astype(np.int64), values)


def smaller_sides(units: Units, rows: np.ndarray, spans: np.ndarray, splits: np.ndarray) -> np.ndarray:
    """The number of units on the side of each split that has fewer. The arrays are those of a `Growth`."""
    below = 1 << np.arange(len(splits) + 1)
    marks = np.empty(len(rows), np.int64)
    for mark, halves in zip(below, spans, strict=False):
        for start, stop in halves:
            marks[rows[start:stop]] = mark
    visited = np.bitwise_or.reduceat(marks[units.by_unit], units.starts)
    visited, counts = np.unique(visited, return_counts=True)
    smaller = np.empty(len(splits), np.int64)
    for split, leaf in reversed(list(enumerate(splits[:, 0]))):
        smaller[split] = min(counts[visited & below[side] > 0].sum() for side in (leaf, split + 1))
        below[leaf] |= below[split + 1]
    return smaller


def _confirmed_gains(sums: np.ndarray, regularisation: float) -> np.ndarray:
    """Each split's gain on the checking half: positive if over `regularisation` of its effect repeats."""
    counts = sums[..., COUNT].astype(float)
    means = sums[..., :COUNT] / np.maximum(counts, 1)[..., None]
    differences = means[:, :, 1] - means[:, :, 0]
    claimed, repeated = differences[:, 0], differences[:, 1]
    n_left, n_right = counts[:, 1].T
    weights = n_left * n_right / np.maximum(n_left + n_right, 1)
    gains = weights * (claimed * (repeated - regularisation * claimed)).sum(1)
    return np.where(np.minimum(n_left, n_right) >= tuning.MIN_CHECKERS, gains, -1e30)
