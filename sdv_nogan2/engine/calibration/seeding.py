"""The cells that may hold rows, and how much the sample and the model each put in them."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine.calibration.cell_margins import CellMargin, linear_totals
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.ipf import Solution
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.linear import TotalsSolver

MAX_DENSE_CELLS = 1_000_000  # the most combinations that are ever listed in full

_FEWEST_CANDIDATES = 3  # an entry of the totals with fewer rows in the pool has more forced in:
_FORCED_CANDIDATES = 30  # so many,
_MOST_FORCED = 200_000  # within this many for a whole margin,
_FEW_LACKING = 100  # and ten times as many if fewer entries than this lack rows
_FORCED_WEIGHT = 0.02  # of such a row, against an ordinary one

_RAKING_BOUNDS = (0.0, 50.0)  # on the factor by which raking changes a weight
_RAKING_STEPS = 25
_EVERYONE = Figures.exact([1.0])

Prohibition = Callable[[np.ndarray], np.ndarray]
"""Marks those of (columns, cells) levels that must stay empty."""


class LevelRows(NamedTuple):
    """Weighted rows, of the sample or of a model, as the levels of their controlled columns."""

    levels: np.ndarray  # (controlled columns, rows)
    weights: np.ndarray
    units: Units | None = None  # of real rows

    @property
    def holders(self) -> Units:
        return Units.single(len(self.weights)) if self.units is None else self.units

    def take(self, rows: np.ndarray) -> "LevelRows":
        return LevelRows(self.levels[:, rows], self.weights[rows], self.holders.take(rows))


class CellSpace(NamedTuple):
    """All combinations of the controlled columns' levels, and what is asked of them."""

    sizes: list[int]  # each controlled column's number of levels
    controls: list[CellMargin]
    forbidden: list[Prohibition]

    @property
    def is_dense(self) -> bool:
        return math.prod(self.sizes) <= MAX_DENSE_CELLS

    @property
    def pools_levels(self) -> bool:
        """Whether an entry holds several levels of its own columns, as the rest does."""
        codes = [part[part >= 0] for one in self.controls for part in (*one.labels, one.entry_grid)]
        return any(len(np.unique(part)) < len(part) for part in codes)

    def figures_of(self, cells: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """What these shares give for every entry of the controls, for `rake` to aim at."""
        return np.nan_to_num(linear_totals(self.controls, cells).results(shares))

    def rake(self, cells: np.ndarray, seed: np.ndarray, targets: np.ndarray | None = None) -> np.ndarray:
        """Shares for (columns, rows) levels, as near to the totals as raking comes. A level of -1 gets none."""
        rows = np.flatnonzero((cells >= 0).all(0))
        rows = rows[self.allows(cells[:, rows])]
        totals = linear_totals(self.controls, cells[:, rows])
        figures = totals.figures.held() if targets is None else Figures.exact(targets)
        solver = TotalsSolver(replace(totals, figures=figures), _EVERYONE)
        weights = np.zeros(len(seed))
        weights[rows] = solver.solve(
            seed[rows], 1.0, tolerance=1e-5, max_iterations=_RAKING_STEPS, bounds=_RAKING_BOUNDS
        ).weights
        if not weights.any():
            weights = seed
        return weights / weights.sum()

    def allows(self, cells: np.ndarray) -> np.ndarray:
        """Which of (columns, cells) levels fall in an entry of every margin, and are not forbidden."""
        allowed = np.all([one.entries(cells) >= 0 for one in self.controls if one.holds_every_row], 0)
        for forbids in self.forbidden:
            allowed &= ~forbids(cells)
        return allowed


class Support:
    """The cells of the sample and of a `pool` of model rows. With no pool, every cell, as in the paper."""

    def __init__(
        self, space: CellSpace, sample: LevelRows, pool: LevelRows | None, rng: np.random.Generator
    ) -> None:
        self.space = space
        if pool is None:
            everything = np.indices(space.sizes).reshape(len(space.sizes), -1)
            pool = LevelRows(everything, np.zeros(everything.shape[1]))
        else:
            pool = _with_targets_forced_in(space, pool, rng)
        levels = np.hstack([sample.levels, pool.levels])
        labels = label_columns(levels)
        cells = np.empty((len(levels), labels.max() + 1), np.int32)
        cells[:, labels] = levels
        allowed = space.allows(cells)
        in_sample, in_pool = np.split(labels, [len(sample.weights)])
        self.cells = cells[:, allowed]
        self.n_seen = sample.holders.count(in_sample, len(allowed))[allowed]
        self.seen = np.bincount(in_sample, sample.weights / sample.weights.sum(), len(allowed))[allowed]
        self.modelled = np.bincount(in_pool, pool.weights / (pool.weights.sum() or 1), len(allowed))[allowed]
        self.totals = linear_totals(space.controls, self.cells)
        self._solver = TotalsSolver(self.totals, _EVERYONE)

    def seed(self, smoothing: float) -> np.ndarray:
        """`smoothing` is the model's weight."""
        if smoothing == 0:
            return self.seen
        # A cell of few units is left to the model. Otherwise it would be a record's copy.
        shown = self.seen * (self.n_seen >= MIN_GROUP)
        rest = self.modelled * (self.n_seen < MIN_GROUP)
        shown = shown + rest * (self.seen.sum() - shown.sum()) / (rest.sum() or 1)
        return (1 - smoothing) * shown + smoothing * self.modelled

    def fit(self, beta: float, smoothing: float, tolerance: float = 1e-10) -> Solution:
        """Shares for `cells`."""
        seed = self.seed(smoothing)
        # A cell that only a record or two put on the list must not be filled for that reason.
        usable = (seed > 0) | (smoothing == 0)
        return self._solver.solve(seed, beta, usable, tolerance=tolerance)

    def find(self, levels: np.ndarray) -> np.ndarray:
        """Each row's cell, or -1."""
        labels = label_columns(np.hstack([self.cells, levels]))
        places = np.full(labels.max() + 1, -1)
        places[labels[: self.cells.shape[1]]] = np.arange(self.cells.shape[1])
        return places[labels[self.cells.shape[1] :]]


def _with_targets_forced_in(space: CellSpace, pool: LevelRows, rng: np.random.Generator) -> LevelRows:
    """Add light copies of pool rows, altered to fall in each entry that has a target and next to no candidates."""
    is_allowed = space.allows(pool.levels)
    for control in space.controls:
        if control.amounts is not None:
            continue
        entries = control.entries(pool.levels)[is_allowed]
        n_candidates = np.bincount(entries + 1, minlength=control.targets.size + 1)[1:]
        may_have_rows = (control.targets.ravel() != 0) & (control.wanted.high > 0)
        lacking = np.flatnonzero(may_have_rows & (n_candidates < _FEWEST_CANDIDATES))
        if not len(lacking):
            continue
        n_copies = max(min(_FORCED_CANDIDATES, _MOST_FORCED // len(lacking)), 1)
        if len(lacking) < _FEW_LACKING:
            n_copies *= 10
        lacking = np.repeat(lacking, n_copies)
        copies = pool.levels[:, rng.integers(pool.levels.shape[1], size=len(lacking))]
        grid = control.entry_grid
        combinations = np.unravel_index(_any_place(grid.ravel(), lacking, rng), grid.shape)
        for axis, labels, wanted in zip(control.axes, control.labels, combinations, strict=True):
            copies[axis] = _any_place(labels, wanted, rng)
        is_allowed = np.r_[is_allowed, space.allows(copies)]
        weights = np.full(len(lacking), _FORCED_WEIGHT * pool.weights.mean())
        pool = LevelRows(np.hstack([pool.levels, copies]), np.r_[pool.weights, weights])
    return pool


def _any_place(values: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each of `wanted`, a random place in `values` that holds it, if any does."""
    order = np.argsort(values)
    first = np.searchsorted(values[order], wanted, "left")
    stop = np.searchsorted(values[order], wanted, "right")
    places = rng.integers(first, np.maximum(stop, first + 1))
    return order[np.minimum(places, len(order) - 1)]
