"""One solver for every support: the cells of a table, candidate rows, or households."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.constraints import as_amounts, by_columns, outside_zero_targets, relative_importance
from sdv_nogan2.ipf.divergence import BetaDivergence, Bounds
from sdv_nogan2.ipf.dual import DualNewton, Problem
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.interior import fit_from_inside

MAX_MATRIX_ENTRIES = 200_000_000
"""The most that callers should build. Solving takes about 30 bytes for each."""

_CLEAR_MISS = 1e-4
"""As a share of a target. Of two compromises, the one with fewer such misses is kept."""

_STEEP_DUAL_STEPS = 20
"""Above β = 2, the Newton steps that are tried before the interior-point method takes over."""


@dataclass(frozen=True)
class Solution:
    """What `solve` returns.

    Attributes:
        weights: One for each cell, on the targets' scale.
        residuals: Fitted minus target, for each constraint. With no target, minus the nearest point of its interval.
        converged: Whether every sum is at its target, or in its interval, to within the tolerance.
        infeasible: Whether the fit stopped because no weights come nearer, and not for lack of iterations.
        iterations: The number of steps taken.

    Example:
        >>> from sdv_nogan2.ipf import solve
        >>> solution = solve([1, 1], [[1, 1], [1, 1]], [10, 20], total=10)  # one sum cannot be both
        >>> solution.converged, solution.infeasible
        (False, True)
    """

    weights: np.ndarray
    residuals: np.ndarray
    converged: bool
    infeasible: bool
    iterations: int


def solve(
    seed: np.ndarray,
    matrix: Any,
    targets: np.ndarray,
    beta: float = 1.0,
    *,
    total: float,
    intervals: tuple[np.ndarray, np.ndarray] | None = None,
    importance: np.ndarray | None = None,
    tolerance: float = 1e-10,
    max_iterations: int = 300,
    nested: bool = False,
    relative: bool = False,
    bounds: Bounds | None = None,
) -> Solution:
    """The weights nearest to `seed`, in beta divergence, with `matrix @ weights == targets`.

    Args:
        seed: A weight for each cell. A zero stays zero unless `beta` is above 1. Leave structural zeros
            out of the support.
        matrix: Constraints by cells, sparse or dense.
        targets: One for each constraint.
        beta: 1 is classical IPF, and 2 least squares.
        total: What the weights should sum to. The seed is scaled to it, since for any `beta` but 1 the
            answer depends on that scale. It is not itself a constraint.
        intervals: The least and the greatest value of each sum. Where the targets cannot all be met, they move
            within these. A sum whose target is NaN is free within its own.
        importance: For each constraint, how hard to hold it where not all can be met.
        tolerance: The largest residual that counts as met, as a share of `total` times the constraint's
            largest coefficient.
        max_iterations: The most Newton steps to take.
        nested: Says that the constraints come as small independent blocks followed by a few that tie
            them, as with zones in a tract. It changes only the speed.
        relative: Takes the seed for design weights, as survey calibration does. Cells that count alike
            then keep their ratio, a zero stays zero, and a `beta` of 2 is linear calibration.
        bounds: Limits on each weight's ratio to its scaled seed. They imply `relative`. A cell under a
            target of zero is still empty.

    Returns:
        A `Solution`. Where the targets cannot all be met, it holds a compromise and says so.

    Example:
        >>> from sdv_nogan2.ipf import solve
        >>> solve([1, 1, 3], [[1, 0, 0], [0, 1, 1]], [60, 40], total=100).weights.round(3).tolist()
        [60.0, 10.0, 30.0]
    """
    divergence = BetaDivergence(beta)
    seed = as_amounts(seed, "The seed")
    matrix = by_columns(matrix, seed.size)
    figures = _read_figures(targets, intervals)
    if seed.ndim != 1 or figures.targets.shape != matrix.shape[:1]:
        raise InputError(f"Give a 1-D seed, and a finite target for each of {matrix.shape[0]} constraints.")
    as_amounts([total], "The total")

    row_scales = _largest_coefficients(matrix)
    allowed = tolerance * total * row_scales
    relative = relative or bounds is not None
    can_hold_weight = (seed > 0) | (beta > 1 and not relative)

    def fit(wanted: Figures) -> Solution:
        live = can_hold_weight
        is_zero = (wanted.low == 0) & (wanted.high == 0)
        if is_zero.any():
            # Dropping the cells under a zero target saves chasing a limit.
            live = live & outside_zero_targets(matrix, ~is_zero)
        weights = np.zeros(len(seed))
        iterations = 0
        settled = True
        if total > 0 and live.any():
            start, unit = _in_typical_units(seed, total)
            sizes = wanted.targets
            if wanted.is_free.any():
                sizes = np.where(
                    wanted.is_free, np.clip(matrix @ start * unit, wanted.low, wanted.high), sizes
                )
            problem = Problem(
                seed=start[live],
                matrix=matrix if live.all() else matrix[:, live],
                figures=wanted * (1 / unit),
                scales=row_scales,
                allowed=allowed / unit,
                slack=_slack(sizes, row_scales, total) / unit,
                importance=relative_importance(importance, len(wanted)),
                nested=nested,
            )
            measure = BetaDivergence(beta, problem.seed, bounds) if relative else divergence
            with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
                fitted, settled, iterations = _minimise(problem, measure, max_iterations)
            weights[live] = fitted * unit
        sums = matrix @ weights
        converged = bool((np.abs(wanted.excess(sums)) <= allowed).all())
        return Solution(weights, figures.residuals(sums), converged, settled and not converged, iterations)

    def n_missed(solution: Solution) -> int:
        excess = np.abs(figures.excess(matrix @ solution.weights))
        return int(np.sum(excess > allowed + _CLEAR_MISS * np.abs(np.nan_to_num(figures.targets))))

    best = fit(figures.held())
    for wider in _loosened(figures, matrix):
        if best.converged:
            break
        solution = fit(wider)
        if solution.converged or n_missed(solution) < n_missed(best):
            best = solution
    return best


def _read_figures(targets: Any, intervals: tuple[np.ndarray, np.ndarray] | None) -> Figures:
    figures = Figures.exact(targets)
    if intervals is not None:
        low, high = (np.asarray(ends, dtype=np.float64) for ends in intervals)
        if not low.shape == high.shape == figures.targets.shape or not (low <= high).all():
            raise InputError(
                "Give the intervals as (low, high), with an end for each target, and low <= high."
            )
        figures = Figures(figures.targets, low, high).aimed_at(np.where(low == high, low, figures.targets))
    if np.isinf(figures.targets).any() or np.isnan(figures.low).any():
        raise InputError("Give a finite target, or an interval, for each of the constraints.")
    return figures


def _loosened(figures: Figures, matrix: sparse.csc_array) -> Iterator[Figures]:
    """What to try if the targets cannot be met. Counts of zero move last, since that puts their cells back in."""
    can_move = ~figures.is_free & (figures.low < figures.high)
    if not can_move.any():
        return
    is_zero = figures.targets == 0
    is_zero[matrix.indices[matrix.data < 0]] = False
    if (can_move & ~is_zero).any():
        yield figures.where(~is_zero, figures.held())
    if (can_move & is_zero).any():
        yield figures


def conflicting(n_margins: int, is_infeasible: Callable[[list[int]], bool]) -> tuple[int, ...]:
    """Margins that cannot all be met, though without any one the rest can. Each is dropped if the rest conflict."""
    kept = list(range(n_margins))
    for position in reversed(range(n_margins)):
        rest = [other for other in kept if other != position]
        if rest and is_infeasible(rest):
            kept = rest
    return tuple(kept)


def _largest_coefficients(matrix: sparse.csc_array) -> np.ndarray:
    """For each constraint, in absolute value. 1 for a constraint that has none."""
    largest = np.zeros(matrix.shape[0])
    np.maximum.at(largest, matrix.indices, np.abs(matrix.data))
    largest[largest == 0] = 1
    return largest


def _in_typical_units(seed: np.ndarray, total: float) -> tuple[np.ndarray, float]:
    """The seed scaled to `total`, in units of a typical weight, and that unit.

    Levels and slopes are then near 1 whatever beta is.
    """
    if not seed.any():
        even_shares = np.full(len(seed), 1 / len(seed))
        return seed, total * np.square(even_shares).sum()
    shares = seed / seed.sum()
    unit = total * np.square(shares).sum()
    return shares * (total / unit), unit


def _slack(targets: np.ndarray, row_scales: np.ndarray, total: float) -> np.ndarray:
    """What each squared residual is divided by: its target, with a floor so that a zero is not infinitely firm."""
    sizes = np.abs(targets) / row_scales
    floor = 0.01 * np.median(sizes[sizes > 0]) if sizes.any() else total
    return row_scales**2 * np.maximum(sizes, floor)


def _minimise(
    problem: Problem, divergence: BetaDivergence, max_iterations: int
) -> tuple[np.ndarray, bool, int]:
    """The weights, whether no others come nearer to the targets, and the steps taken."""
    steep = divergence.beta > 2 and not divergence.bounds
    dual = DualNewton(problem, divergence)
    settled = dual.fit(min(max_iterations, _STEEP_DUAL_STEPS) if steep else max_iterations)
    if settled or not steep or dual.iterations == max_iterations:
        return dual.weights, settled, dual.iterations
    # Least squares has the same support, and quickly finds the nearest targets that can be met.
    nearest = DualNewton(problem, replace(divergence, beta=2))
    settled = nearest.fit(max_iterations - dual.iterations)
    spent = dual.iterations + nearest.iterations
    weights, steps = fit_from_inside(problem, divergence, nearest.weights, max_iterations - spent)
    unmet = np.abs(problem.figures.excess(problem.matrix @ nearest.weights)) > problem.allowed
    return weights, settled and bool(unmet.any()), spent + steps
