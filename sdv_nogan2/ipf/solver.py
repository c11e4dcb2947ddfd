"""One solver for every support: damped Newton steps on the dual of the beta divergence.

The steps run in stages of an augmented Lagrangian, each stiffer than the last. Targets that can be met
are met within a stage or two. Targets that cannot leave the weights at the nearest fit in weighted least
squares, where plain Newton steps would run away and cyclic projection would favour the last margin.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.constraints import as_amounts, by_columns
from sdv_nogan2.ipf.divergence import BetaDivergence
from sdv_nogan2.ipf.newton_system import newton_step

_SOFTNESS_BY_STAGE = (1e-3, 1e-5, 1e-7, 1e-9, 1e-11, 1e-13, 1e-15)


@dataclass(frozen=True)
class Solution:
    """What `solve` found."""

    weights: np.ndarray
    """One for each cell, on the targets' scale."""
    residuals: np.ndarray
    """Fitted minus target, for each constraint."""
    converged: bool
    """Whether every residual is within the tolerance."""
    infeasible: bool
    """Whether the fit stopped because no weights come nearer, and not for lack of iterations."""
    iterations: int


def solve(
    seed: np.ndarray,
    matrix: Any,
    targets: np.ndarray,
    beta: float = 1.0,
    *,
    total: float,
    importance: np.ndarray | None = None,
    tolerance: float = 1e-10,
    max_iterations: int = 300,
    nested: bool = False,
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
        importance: For each constraint, how hard to hold it where not all can be met.
        tolerance: The largest residual that counts as met, as a share of `total` times the constraint's
            largest coefficient.
        max_iterations: The most Newton steps to take.
        nested: Says that the constraints come as small independent blocks followed by a few that tie
            them, as with zones in a tract. It changes only the speed.
    """
    divergence = BetaDivergence(beta)
    seed = as_amounts(seed, "The seed")
    matrix = by_columns(matrix, seed.size)
    targets = np.asarray(targets, dtype=np.float64)
    if seed.ndim != 1 or targets.shape != matrix.shape[:1] or not np.isfinite(targets).all():
        raise InputError(f"Give a 1-D seed, and a finite target for each of {matrix.shape[0]} constraints.")
    as_amounts([total], "The total")

    row_scales = np.zeros(len(targets))
    np.maximum.at(row_scales, matrix.indices, np.abs(matrix.data))
    row_scales[row_scales == 0] = 1
    allowed = tolerance * total * row_scales
    weights = np.zeros(len(seed))
    iterations, infeasible = 0, True
    free = _free_cells(seed, matrix, targets, beta)
    if total > 0 and free.any():
        shares = seed / seed.sum() if seed.any() else np.full(len(seed), 1 / len(seed))
        # In units of a typical seed weight, levels and slopes are near 1 whatever beta is.
        unit = total * np.square(shares).sum()
        slack = row_scales * np.maximum(np.abs(targets), 1e-6 * total * row_scales) / unit
        start = shares[free] * (total / unit) * seed.any()
        dual = _Dual(divergence, matrix if free.all() else matrix[:, free], targets / unit, start, nested)
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            infeasible = dual.fit(slack, importance, allowed / unit, max_iterations)
        weights[free] = dual.weights * unit
        iterations = dual.iterations
    residuals = matrix @ weights - targets
    converged = bool((np.abs(residuals) <= allowed).all())
    return Solution(weights, residuals, converged, infeasible and not converged, iterations)


def _free_cells(seed: np.ndarray, matrix: sparse.csc_array, targets: np.ndarray, beta: float) -> np.ndarray:
    """The cells that can hold weight. Dropping those under a zero target saves chasing a limit."""
    free = seed > 0 if beta <= 1 else np.ones(len(seed), dtype=bool)
    empty = targets == 0
    if empty.any():
        empty[matrix.indices[matrix.data < 0]] = False
        free &= matrix.T @ empty.astype(np.float64) == 0
    return free


class _Dual:
    """The state of the iteration.

    It keeps the cells' levels and not the multipliers: above β = 2 a small weight has a level far below
    the rounding error of a sum of multipliers.
    """

    def __init__(
        self,
        divergence: BetaDivergence,
        matrix: sparse.csc_array,
        targets: np.ndarray,
        seed: np.ndarray,
        nested: bool,
    ) -> None:
        self.divergence, self.matrix, self.nested = divergence, matrix, nested
        self.transposed = matrix.T
        # A constraint with no cell can be neither helped nor harmed.
        self.reachable = np.bincount(matrix.indices, minlength=len(targets)) > 0
        self.targets = targets * self.reachable
        self.weights = seed
        self.levels = divergence.levels(seed)
        self.shortfall = self.targets - matrix @ seed
        self.iterations = 0

    def fit(
        self, slack: np.ndarray, importance: np.ndarray | None, allowed: np.ndarray, max_iterations: int
    ) -> bool:
        """Run the stages. Returns whether the fit is as near as any can be."""
        give = slack if importance is None else slack * (np.min(importance) / importance)
        previous = np.inf
        for softness in _SOFTNESS_BY_STAGE:
            if not self._run_stage(softness * give, slack, allowed, max_iterations):
                return False
            distance = np.sum(self.shortfall**2 / give)
            if (np.abs(self.shortfall) <= allowed / 2).all() or (
                softness < 1e-6 and distance > 0.99 * previous
            ):
                return True
            previous = distance
        return False

    def _run_stage(
        self, ridge: np.ndarray, slack: np.ndarray, allowed: np.ndarray, max_iterations: int
    ) -> bool:
        """Minimise the dual plus a ridge on the multipliers' change. Returns False if out of iterations."""
        excused = np.zeros(len(ridge))
        damping = 1e-2
        while True:
            gradient = self.shortfall - excused
            unsettled = np.sum(gradient**2 / slack)
            if (np.abs(gradient) <= allowed / 4).all() or unsettled <= 1e-4 * np.sum(excused**2 / slack):
                return True
            if self.iterations >= max_iterations:
                return False
            self.iterations += 1
            slopes = self.divergence.slopes(self.weights, self.levels)
            # Damping that fades with the gradient bounds the step of a constraint whose cells are all empty.
            damped = ridge + damping * slack * min(1.0, np.sqrt(unsettled / slack.sum()))
            step = newton_step(self.matrix, slopes, damped, gradient, self.nested)
            length = self._advance(step, np.sum(gradient * step), np.sum(ridge * step**2))
            if length == 0:
                return False
            damping = damping / 10 if length >= 1 else min(damping * 4, 1.0)
            excused += length * ridge * step
            self.shortfall = self.targets - self.matrix @ self.weights

    def _advance(self, step: np.ndarray, descent: float, curvature: float) -> float:
        """Go along `step` to where the dual is nearly flat, and return how far that was.

        The search reads the dual's derivative, which stays accurate long after differences in its value
        have drowned in rounding.
        """
        direction = self.transposed @ step
        short, long, length = 0.0, np.inf, 1.0
        reached = self.levels, self.weights
        for _ in range(60):
            levels = self.levels + length * direction
            weights = self.divergence.weights(levels)
            derivative = np.einsum("i,i", direction, weights - self.weights) + length * curvature - descent
            if derivative <= 0.25 * descent:
                short, reached = length, (levels, weights)
                if derivative >= -0.5 * descent or length >= 1:
                    break
            else:
                long = length
            length = (short + long) / 2 if short else long / 3
        self.levels, self.weights = reached
        return short
