"""Compiled loops for one round of boosting a centre and a scale.

Residuals count only up to a few scales, as in Huber's loss, so that no single row moves a leaf far.
"""

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine.tuning import LOCATION_PRIOR_ROWS, LOCATION_STEP, MAX_PULL, MAX_SIZE, MIN_STRETCH

MIN_SCALE = 1e-7


@kernel
def write_gradients(residuals: np.ndarray, scales: np.ndarray, gradients: np.ndarray) -> None:
    """Lane 0 gets each row's pull on the centre and lane 1 its size, both with a variance of 1."""
    pulls = sizes = pull_squares = size_squares = 0.0
    for row in range(len(residuals)):
        pull = min(max(residuals[row] / scales[row], -MAX_PULL), MAX_PULL)
        size = min(abs(residuals[row] / scales[row]), MAX_SIZE)
        gradients[row, 0] = pull
        gradients[row, 1] = size
        pulls += pull
        pull_squares += pull * pull
        sizes += size
        size_squares += size * size
    n_rows = len(residuals)
    pull_unit = (max(pull_squares / n_rows - (pulls / n_rows) ** 2, 0) + 1e-12) ** -0.5
    size_unit = (max(size_squares / n_rows - (sizes / n_rows) ** 2, 0) + 1e-12) ** -0.5
    for row in range(n_rows):
        gradients[row, 0] *= pull_unit
        gradients[row, 1] = (gradients[row, 1] - sizes / n_rows) * size_unit


@kernel
def step_leaves(leaves: np.ndarray, residuals: np.ndarray, scales: np.ndarray, steps: np.ndarray) -> None:
    """Move each leaf's centre, then its scale. `steps` gets each leaf's shift and stretch."""
    sums = np.zeros((len(steps), 4))  # rows, pulls, precisions, sizes
    trust = np.empty(len(steps))
    for row in range(len(leaves)):
        precision = 1 / scales[row]
        sums[leaves[row], 0] += 1
        sums[leaves[row], 1] += min(max(residuals[row] * precision, -MAX_PULL), MAX_PULL) * precision
        sums[leaves[row], 2] += precision * precision
    for leaf in range(len(steps)):
        trust[leaf] = LOCATION_STEP * sums[leaf, 0] / (sums[leaf, 0] + LOCATION_PRIOR_ROWS)
        steps[leaf, 0] = trust[leaf] * sums[leaf, 1] / sums[leaf, 2]
    for row in range(len(leaves)):
        residuals[row] -= steps[leaves[row], 0]
        sums[leaves[row], 3] += min(abs(residuals[row]) / scales[row], MAX_SIZE)
    for leaf in range(len(steps)):
        steps[leaf, 1] = max(sums[leaf, 3] / sums[leaf, 0], MIN_STRETCH) ** trust[leaf]
    for row in range(len(leaves)):
        scales[row] = max(scales[row] * steps[leaves[row], 1], MIN_SCALE)
