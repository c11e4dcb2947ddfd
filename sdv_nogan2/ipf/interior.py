"""A primal-dual interior-point method, for β above 2.

There a weight rises from zero with infinite slope, and Newton steps on the dual shrink to nothing once many
cells sit near zero. A barrier rounds that corner off.
"""

import numpy as np

from sdv_nogan2.ipf.divergence import BetaDivergence
from sdv_nogan2.ipf.dual import Problem
from sdv_nogan2.ipf.newton_system import newton_step


def fit_from_inside(
    problem: Problem, divergence: BetaDivergence, feasible: np.ndarray, max_iterations: int
) -> tuple[np.ndarray, int]:
    """The weights nearest to the seed that have the same margins as `feasible`, and the steps taken."""
    matrix = problem.matrix
    transposed = matrix.T
    allowed = problem.allowed
    beta = divergence.beta
    scale = divergence.scale
    targets = matrix @ feasible
    ridge = 1e-14 * np.abs(targets) + 1e-6 * allowed

    levels = divergence.levels(problem.seed)
    weights = problem.seed + feasible.mean()
    pressures = 1 / weights  # the multipliers that keep the weights above zero
    length = 1.0
    steps = 0
    while steps < max_iterations:
        steps += 1
        barrier = np.mean(weights * pressures) * (0.1 if length > 0.9 else 0.5)
        curvature = (weights / scale) ** (beta - 2) / scale
        slopes = 1 / (curvature + pressures / weights)
        imbalance = levels - curvature * weights / (beta - 1) + barrier / weights
        gradient = targets - matrix @ (weights + slopes * imbalance)
        level_change = transposed @ newton_step(matrix, slopes, ridge, gradient, problem.nested)
        change = slopes * (level_change + imbalance)
        if not np.isfinite(change).all():
            break
        pressure_change = (barrier - pressures * change) / weights - pressures
        # A weight may at most double, since its level grows as a high power of it.
        length = _longest_step(np.maximum(-change / weights, change / (weights + 1)))
        weights = weights + length * change
        levels = levels + length * level_change
        pressures = pressures + _longest_step(-pressure_change / pressures) * pressure_change
        is_still = np.abs(change).max() <= allowed.min()
        if is_still and (np.abs(targets - matrix @ weights) <= allowed / 4).all():
            break
    return weights, steps


def _longest_step(shares_of_room: np.ndarray) -> float:
    """The share of a step, at most all of it, that uses no more than 99% of any value's room."""
    return 0.99 / max(shares_of_room.max(), 0.99)
