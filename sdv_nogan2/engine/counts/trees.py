"""Honest trees (Athey and Imbens, 2016): every split is confirmed by units that had no say in choosing it.

Each tree is grown on a random half of the units, and cut back by reduced-error pruning (Quinlan, 1987) to
what the other half repeats. A quirk of a few units cannot pass, which keeps the model from memorising them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts import tree_kernels
from sdv_nogan2.engine.counts.lanes import WIDTH, empty, padded, zeros
from sdv_nogan2.engine.counts.tree_kernels import COUNT, MAX_LEAVES, Growth, Inputs, Standards
from sdv_nogan2.engine.tuning import DEFAULT_REGULARISATION
from sdv_nogan2.engine.units import Units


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
        """(rows, whole vectors): each row's sum."""
        out = empty(inputs.codes.shape[1], self.values.shape[1])
        tree_kernels.sum_leaves(inputs, self.reach, self.first_leaves, self.values, self.tables, out)
        return out


class Tree(NamedTuple):
    """One pruned tree, before its leaves have values."""

    reach: np.ndarray  # for each code of each feature, a bit for each leaf that it does not rule out
    leaves: np.ndarray  # each row's leaf
    n_leaves: int
    halves: np.ndarray  # 0 for a row that chose the splits, 1 for a row that checked them
    credit: np.ndarray  # the confirmed gain of each feature's splits


class Grower:
    """Grows the trees of one forest, and knows when further ones have stopped finding anything."""

    def __init__(self, inputs: Inputs, scrutiny: Scrutiny, rng: np.random.Generator) -> None:
        self.inputs = inputs
        self.scrutiny = scrutiny
        self.rng = rng
        self.n_rows = inputs.codes.shape[1]
        self.gradients = zeros(self.n_rows, WIDTH)
        self.gradients[:, COUNT] = 1
        self._size = min(MAX_LEAVES, max(4, self.n_rows // tuning.ROWS_FOR_A_LEAF))
        self._growth = Growth.room_for(inputs)
        self._failures = 0
        self._turn = 0
        self._n_windows = max(round(self.n_rows / tuning.GROWING_ROWS), 1)
        self._reaches: list[np.ndarray] = []
        self._values: list[np.ndarray] = []

    @property
    def is_spent(self) -> bool:
        return self._failures >= tuning.PATIENCE

    @property
    def window(self) -> slice:
        """The rows for the next tree. The parts of a large table take turns, and widen as trees fail."""
        n_windows = self._n_windows
        place = self._turn % n_windows
        return slice(self.n_rows * place // n_windows, self.n_rows * (place + 1) // n_windows)

    def grow(self, noise: float) -> Tree | None:
        """A pruned tree for the `window` of `self.gradients`, whose directions have a variance up to `noise`."""
        regularisation, units, design_effects = self.scrutiny
        window = self.window
        self._turn += 1
        halves = units.halves(self.rng)
        standards = Standards(noise, regularisation, design_effects, units.of_rows)
        n_splits = tree_kernels.grow(
            self.inputs, standards, self.gradients, halves[window], window.start, self._size, self._growth
        )
        starts = self.inputs.starts
        credit = np.zeros(len(design_effects))
        reach = np.empty(starts[-1], np.uint32)
        n_leaves, gain = tree_kernels.prune(starts, self._growth, n_splits, reach, credit)
        self._size = min(MAX_LEAVES, max(tuning.MIN_LEAVES, (self._size + 3 * n_leaves) // 2))
        n_units = min(len(units), window.stop - window.start)
        is_noise = gain < tuning.GAIN_TO_KEEP * noise or n_leaves == 1
        if is_noise or gain < tuning.MIN_TREE_GAIN * n_units:
            self._failures += 1
            self._n_windows = max(self._n_windows // 2, 1)
        else:
            self._failures = max(self._failures - 1, 0)
        if is_noise:
            return None
        leaves = np.empty(self.n_rows, np.uint8)
        tree_kernels.find_leaves(self.inputs, reach, leaves)
        return Tree(reach, leaves, n_leaves, halves, credit)

    def keep(self, tree: Tree, values: np.ndarray) -> None:
        """Add a tree to the forest, with a vector of `values` for each leaf."""
        self._reaches.append(tree.reach)
        self._values.append(values)

    def forest(self, intercept: np.ndarray, tables: dict[int, np.ndarray]) -> Forest:
        """The trees kept, with a vector for all rows and, for some features, a vector for each code."""
        blocks = [intercept[None], *self._values, *tables.values()]
        firsts = np.cumsum([len(block) for block in blocks])
        values = zeros(firsts[-1], padded(len(intercept)))
        values[:, : len(intercept)] = np.concatenate(blocks)
        n_trees = len(self._reaches)
        reach = zeros(self.inputs.starts[-1], padded(n_trees)).view(np.uint32)
        for tree, words in enumerate(self._reaches):
            reach[:, tree] = words
        table_rows = np.column_stack([list(tables), firsts[n_trees:-1]])
        return Forest(reach, firsts[:n_trees], table_rows.astype(np.int64), values)
