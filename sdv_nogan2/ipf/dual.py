"""Damped Newton steps on the dual of the beta divergence.

The steps run in stages of an augmented Lagrangian, each stiffer than the last. Targets that can be met
are met within a stage or two. Targets that cannot leave the weights at the nearest fit in weighted least
squares, where plain Newton steps would run away and cyclic projection would favour the last margin.
Targets with intervals move within them as `leeway` says.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from sdv_nogan2.ipf.divergence import BetaDivergence
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.leeway import Leeway
from sdv_nogan2.ipf.newton_system import newton_step

_SOFTNESS_BY_STAGE = (1e-3, 1e-5, 1e-7, 1e-9, 1e-11, 1e-13, 1e-15)
_MAX_TRIAL_LENGTHS = 60
_MAX_RELEASES = 12


class Problem(NamedTuple):
    """A fit, in units of a typical seed weight. Every array but the seed has an entry for each constraint."""

    seed: np.ndarray
    matrix: sparse.csc_array
    figures: Figures
    scales: np.ndarray
    """The largest coefficient."""
    allowed: np.ndarray
    """The largest residual that counts as met."""
    slack: np.ndarray
    """What a squared residual is divided by: the target, as in chi-square."""
    importance: np.ndarray
    nested: bool


class DualNewton:
    """The state of the iteration.

    It keeps the cells' levels and not the multipliers: above β = 2 a small weight has a level far below
    the rounding error of a sum of multipliers.
    """

    def __init__(self, problem: Problem, divergence: BetaDivergence) -> None:
        self.problem = problem
        self.divergence = divergence
        self.matrix = problem.matrix
        self.transposed = problem.matrix.T
        # A constraint with no cell can be neither helped nor harmed.
        has_cells = np.bincount(self.matrix.indices, minlength=len(problem.figures)) > 0
        self.figures = problem.figures * has_cells
        self.weights = problem.seed
        self.levels = divergence.levels(problem.seed)
        self.sums = self.matrix @ problem.seed
        self.iterations = 0
        self.leeway = None
        if (self.figures.low < self.figures.high).any():
            pliancy = problem.scales / problem.importance
            self.leeway = Leeway(self.figures, self.sums, problem.slack, pliancy, problem.seed.sum())

    @property
    def shortfall(self) -> np.ndarray:
        if self.leeway is None:
            return self.figures.targets - self.sums
        return self.leeway.targets() - self.sums

    def fit(self, max_iterations: int) -> bool:
        """Run the stages. Returns whether the fit is as near as any can be."""
        give = self.problem.slack / self.problem.importance
        previous = np.inf
        for softness in _SOFTNESS_BY_STAGE:
            if not self._run_stage(softness * give, max_iterations):
                return False
            outside = np.sum(self.figures.excess(self.sums) ** 2 / give)
            is_met = (np.abs(self.shortfall) <= self.problem.allowed / 2).all()
            has_stalled = softness < 1e-6 and outside > 0.99 * previous
            if is_met or has_stalled:
                return True
            previous = np.sum(self.shortfall**2 / give)
        return False

    def _run_stage(self, ridge: np.ndarray, max_iterations: int) -> bool:
        """Minimise the dual plus a ridge on the multipliers' change. Returns False if out of iterations."""
        slack = self.problem.slack
        allowed = self.problem.allowed
        excused = np.zeros(len(ridge))  # the part of each shortfall that the ridge lets stand
        damping = 1e-2
        if self.leeway:
            self.leeway.restart()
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
            step = self._step(slopes, damped, gradient)
            length = self._advance(step, np.sum(gradient * step), np.sum(ridge * step**2))
            if length == 0:
                return False
            damping = damping / 10 if length >= 1 else min(damping * 4, 1.0)
            excused += length * ridge * step
            self.sums = self.matrix @ self.weights
            if self.leeway:
                self.leeway.advance(length * step)

    def _step(self, slopes: np.ndarray, ridge: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """Newton's step. A target that it would take off an end of its interval is released, and it is made again."""
        leeway = self.leeway
        if leeway is None:
            return newton_step(self.matrix, slopes, ridge, gradient, self.problem.nested)
        sides = leeway.sides()
        is_inside = sides == 0
        cautious = np.zeros(len(gradient))
        for attempt in range(_MAX_RELEASES):
            start = leeway.way_back() * is_inside
            left = gradient - ridge * start
            if start.any():
                left -= self.matrix @ (slopes * (self.transposed @ start))
            diagonal = ridge + leeway.rates * is_inside
            step = start + newton_step(self.matrix, slopes, diagonal, left, self.problem.nested)
            is_leaving = ~is_inside & (leeway.sides(step) != sides)
            if not is_leaving.any():
                if attempt == 0 or gradient @ step > gradient @ cautious:
                    return step
                break
            if attempt == 0:
                # As far as the first release, the first step is sure to lead downhill.
                cautious = step * np.min(leeway.way_back()[is_leaving] / step[is_leaving]) * (1 + 1e-14)
            is_inside |= is_leaving
        return cautious

    def _advance(self, step: np.ndarray, descent: float, curvature: float) -> float:
        """Go along `step` to where the dual is nearly flat, and return how far that was.

        The search reads the dual's derivative, which stays accurate long after differences in its value
        have drowned in rounding.
        """
        direction = self.transposed @ step
        short = 0.0  # the longest length that is known not to overshoot
        long = np.inf  # the shortest that is known to
        length = 1.0
        reached = self.levels, self.weights
        for _ in range(_MAX_TRIAL_LENGTHS):
            levels = self.levels + length * direction
            weights = self.divergence.weights(levels)
            derivative = np.einsum("i,i", direction, weights - self.weights) + length * curvature - descent
            if self.leeway:
                derivative += step @ (self.leeway.targets() - self.leeway.targets(length * step))
            if derivative <= 0.25 * descent:
                short = length
                reached = levels, weights
                if derivative >= -0.5 * descent or length >= 1:
                    break
            else:
                long = length
            length = (short + long) / 2 if short else long / 3
        self.levels, self.weights = reached
        return short
