"""Weights to whole counts, with an exact total and margins that stay put.

The cube method rounds all but a few cells without moving any margin, and systematic sampling rounds the
rest; both keep every cell's expected count at its weight. Single units then move between cells until each
constraint's count is its target rounded down or up. Those moves are few, and are proposed in proportion to
the weights, so that expectations shift little.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.constraints import as_amounts, by_columns, relative_importance
from sdv_nogan2.ipf.kernels import settle_fractions, try_moves

_MAX_CUBE_WORK = 5e7
_MAX_LOOSE_WORK = 7e6
"""The matrix entries that random moves may visit for the sake of loose constraints."""

_FIRM_IMPORTANCE = 100
"""How many times more a miss costs in a firm constraint than in a loose one."""

_POOL_SIZE = 50_000
"""The random moves of one round, unless there are more units than that."""

_SHORTLIST = 100
"""The sources, and the destinations, of one round's aimed moves. It doubles after each idle round."""

_PATIENCE = 4
"""The search stops after so many idle rounds in a row."""

_WHOLE = 1e-6
"""A number that is so near a whole one counts as whole."""


class _Windows(NamedTuple):
    """For each constraint, the counts that meet it, and the cost of a squared miss."""

    low: np.ndarray
    high: np.ndarray
    importance: np.ndarray


def integerise(
    weights: np.ndarray,
    matrix: Any,
    total: int,
    rng: np.random.Generator,
    *,
    targets: np.ndarray | None = None,
    importance: np.ndarray | None = None,
    loose: np.ndarray | None = None,
) -> np.ndarray:
    """Whole counts near `weights` that sum to `total`. A cell of weight zero gets none.

    Args:
        weights: One for each cell, on any scale.
        matrix: Constraints by cells, as from `indicator_matrix`. The search aims at each target rounded
            down or up, and failing that at within 1 of it.
        total: The sum of the counts.
        rng: The source of randomness.
        targets: What `matrix @ counts` should be. By default, what the weights scaled to `total` give.
        importance: For each constraint, the cost of a squared miss where not all can be met.
        loose: Marks the constraints that give way to the others, and get only a fixed amount of work. Dozens
            of overlapping margins would take a thousand times that to gain another row.

    Returns:
        An integer for each cell.

    Example:
        >>> import numpy as np
        >>> from sdv_nogan2.ipf import integerise
        >>> matrix = np.array([[1, 1, 0, 0], [0, 0, 1, 1]])
        >>> counts = integerise([1.5, 1.5, 3.5, 3.5], matrix, 10, np.random.default_rng(0))
        >>> (matrix @ counts).tolist()
        [3, 7]
    """
    weights = as_amounts(weights, "The weights")
    matrix = by_columns(matrix, len(weights))
    if total < 0 or total != int(total):
        raise InputError(f"The total is {total}. Give a whole number from 0 up.")
    counts = np.zeros(len(weights), dtype=np.int64)
    if total == 0:
        return counts
    support = np.flatnonzero(weights)
    if not len(support):
        raise InputError(f"Every weight is zero, so {total} rows cannot be placed. Give a positive weight.")
    if len(support) < len(weights):
        matrix = by_columns(matrix[:, support], len(support))
    expected = weights[support] / weights.sum() * total
    if targets is None:
        targets = matrix @ expected
    is_firm = np.ones(len(targets), bool) if loose is None else ~loose

    search = _RoundingSearch(matrix, expected, int(total), rng)
    _meet_targets(search, targets, relative_importance(importance, len(targets)), is_firm)
    counts[support] = search.cell_counts()
    return counts


def _meet_targets(
    search: "_RoundingSearch", targets: np.ndarray, importance: np.ndarray, is_firm: np.ndarray
) -> None:
    """Aim at each target rounded down or up. Failing that, free more units, and then allow a miss of 1."""
    rounded = _Windows(np.floor(targets + _WHOLE), np.ceil(targets - _WHOLE), importance)
    if not is_firm.all():
        # Holding the firm constraints from the start would block most moves that help the others.
        search.reach(rounded, np.zeros(len(targets), bool))
        importance = importance * np.where(is_firm, _FIRM_IMPORTANCE, 1)
        rounded = rounded._replace(importance=importance)
    if search.reach(rounded, is_firm):
        return
    search.loosen()
    if search.reach(rounded, is_firm):
        return
    if np.ptp(importance) == 0:
        within_one = _Windows(np.ceil(targets - 1 - _WHOLE), np.floor(targets + 1 + _WHOLE), importance)
        search.reach(within_one, is_firm)


class _RoundingSearch:
    """Counts as a fixed part for each cell, plus units that can move, each in a slot of its own."""

    def __init__(
        self, matrix: sparse.csc_array, expected: np.ndarray, total: int, rng: np.random.Generator
    ) -> None:
        self.matrix = matrix
        self.expected = expected
        self.rng = rng
        self.fixed = np.floor(expected + _WHOLE / len(expected)).astype(np.int64)
        fractions = np.maximum(expected - self.fixed, 0)
        self.pull = fractions  # how often each cell is proposed as a destination
        self.stay = fractions  # the chance that a unit declines to leave each cell
        n_moving = total - int(self.fixed.sum())
        self.holders = _systematic_sample(_settled(fractions, matrix, rng), n_moving, rng)  # each slot's cell
        self.room = (fractions > 0) - np.bincount(self.holders, minlength=len(expected))  # for further units
        self.counts = matrix @ self.cell_counts().astype(np.float64)  # of each constraint
        self.work = 0.0

    def cell_counts(self) -> np.ndarray:
        return self.fixed + np.bincount(self.holders, minlength=len(self.fixed))

    def loosen(self) -> None:
        """Let cells go beyond their weight rounded down or up, which three or more margins can require."""
        freed = np.minimum(self.fixed, 2)
        self.fixed -= freed
        self.holders = np.concatenate([self.holders, np.repeat(np.arange(len(freed)), freed)])
        self.room += 2 + self.fixed // 100
        self.pull = np.minimum(self.expected, 1)
        self.stay = np.zeros(len(freed))

    def reach(self, windows: _Windows, firm: np.ndarray) -> bool:
        """Move units until every count is in its window, or progress stops. Returns whether all are.

        After much work, it is enough that the `firm` ones are.
        """
        low, high, importance = windows
        columns = self.matrix.indptr, self.matrix.indices, self.matrix.data
        state = self.holders, self.room, self.counts
        loss = float(np.sum(importance * (self.counts - np.clip(self.counts, low, high)) ** 2))
        idle_rounds = 0
        while loss > 0 and idle_rounds < _PATIENCE and len(self.holders):
            is_tired = self.work > _MAX_LOOSE_WORK and not firm.all()
            if is_tired and ((low <= self.counts) & (self.counts <= high))[firm].all():
                return True
            before = loss
            pool = self._draw_pool()
            if not is_tired or idle_rounds:
                self.work += len(pool) * self.matrix.nnz / len(self.pull)
                loss = try_moves(columns, windows, self._random_moves(pool), state, loss, 1e-12)
            if loss > before / 2 and firm.any():
                # Measured from the middle of each window, so that a count on an edge is not pushed over it.
                excess = importance * (self.counts - (low + high) / 2)
                moves = self._aimed_moves(self._candidates(pool), excess, idle_rounds)
                # These moves ignore the weights, so they must gain something.
                loss = try_moves(columns, windows, moves, state, loss, -1e-9)
            needed_ratio = 0.98 if is_tired else 0.999
            if loss > before * needed_ratio:
                idle_rounds += 1
            else:
                idle_rounds = 0
        return loss == 0

    def _draw_pool(self) -> np.ndarray:
        """Destinations, drawn in proportion to their pull."""
        size = min(max(_POOL_SIZE, len(self.holders)), 1000 + 50 * len(self.holders))
        return self.rng.permutation(_systematic_points(self.pull, size, self.rng))

    def _candidates(self, pool: np.ndarray) -> np.ndarray:
        """The cells that aimed moves may go to: all that have pull or, if the cells are many, those of `pool`."""
        if len(self.pull) > _POOL_SIZE:
            return np.flatnonzero(np.bincount(pool))
        return np.flatnonzero(self.pull)

    def _random_moves(self, pool: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Leaving in proportion to 1 - fraction and arriving in proportion to it keeps a cell's odds."""
        slots = self.rng.integers(len(self.holders), size=len(pool))
        leaves = self.rng.random(len(pool)) >= self.stay[self.holders[slots]]
        return slots[leaves], pool[leaves]

    def _aimed_moves(
        self, pool: np.ndarray, excess: np.ndarray, idle_rounds: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every move from the cells that add most to the excess to those that add least, likeliest first."""
        blame = self.matrix.T @ excess
        length = _SHORTLIST * 2**idle_rounds
        pool = pool[self.room[pool] > 0]
        pool = pool[np.argsort(-np.log(self.pull[pool]) - self.rng.gumbel(size=len(pool)))]
        destinations = pool[np.sort(np.argsort(blame[pool], kind="stable")[:length])]
        slots = self.rng.permutation(len(self.holders))
        slots = slots[np.argsort(-blame[self.holders[slots]], kind="stable")[:length]]
        return np.tile(slots, len(destinations)), np.repeat(destinations, len(slots))


def _systematic_points(sizes: np.ndarray, n_points: int, rng: np.random.Generator) -> np.ndarray:
    """The cells under evenly spaced points, with cells laid end to end."""
    ends = np.cumsum(sizes)
    points = (np.arange(n_points) + rng.random()) * (ends[-1] / max(n_points, 1))
    return np.searchsorted(ends[:-1], points, side="right")


def _systematic_sample(fractions: np.ndarray, n_units: int, rng: np.random.Generator) -> np.ndarray:
    """The cell of each of `n_units` units, so that a cell's expected number is its fraction."""
    # In table order, the spacing could fall in step with an axis and miss whole categories.
    order = rng.permutation(len(fractions))
    return order[_systematic_points(fractions[order], n_units, rng)]


def _settled(fractions: np.ndarray, matrix: sparse.csc_array, rng: np.random.Generator) -> np.ndarray:
    """`fractions` after the cube method. On large problems it is slow, and the moves distort little."""
    size = matrix.shape[0] + 1
    work = size * (matrix.nnz + len(fractions) + size * (size + fractions.sum()))
    if work > _MAX_CUBE_WORK:
        return fractions
    fractions = fractions.copy()
    order = rng.permutation(np.flatnonzero(fractions))
    columns = matrix.indptr, matrix.indices, matrix.data
    tableau = np.eye(size), np.full(size, -1), np.empty(size)
    settle_fractions(columns, order, rng.random(len(order)), fractions, tableau)
    return np.where(fractions < 1e-9, 0, np.minimum(fractions, 1))
