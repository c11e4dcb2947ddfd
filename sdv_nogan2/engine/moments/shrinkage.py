"""Take the training rows' own noise out of the correlations, since matching it would show who was among them.

Each block's singular values are shrunk by the rule of Gavish and Donoho (2017), "Optimal Shrinkage of
Singular Values": those that noise alone could give become zero, and large ones hardly change.
"""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.moments.blocks import Blocks


class Shrinkage(NamedTuple):
    """How much noise to take out."""

    privacy: float  # 0 leaves every correlation as it is
    design_effects: np.ndarray  # (columns, columns)

    def apply(self, cells: np.ndarray, blocks: Blocks, n_rows: int) -> np.ndarray:
        """`cells`, measured on `n_rows` rows, after shrinking."""
        cells = cells.copy()
        sizes = np.diff(blocks.starts)
        widths = blocks.strides[:, 0]
        strengths = np.where(sizes > tuning.PLAIN_CELLS, 2 * self.privacy, max(2 * self.privacy - 1, 0))
        design_effects = self.design_effects[blocks.columns[:, 0], blocks.columns[:, 1]]
        noises = strengths * np.sqrt(design_effects / n_rows)
        for size, width in np.unique(np.c_[sizes, widths][noises > 0], axis=0):
            alike = np.flatnonzero((sizes == size) & (widths == width) & (noises > 0))
            places = blocks.starts[alike, None] + np.arange(size)
            matrices = cells[places].reshape(len(alike), -1, width)
            cells[places] = _shrink(matrices, noises[alike]).reshape(len(alike), -1)
        return cells


def _shrink(matrices: np.ndarray, noises: np.ndarray) -> np.ndarray:
    """A stack of matrices of one shape, each without the part that noise of its own level could explain."""
    left, values, right = np.linalg.svd(matrices, full_matrices=False)
    root_freedoms = np.sqrt(np.maximum(np.array(matrices.shape[1:]) - 1, 1))
    # The closer a relation, the less room it leaves for chance.
    noise = noises[:, None] * np.sqrt(np.maximum(1 - values[:, :1] ** 2, tuning.LEAST_NOISE))
    # Noise alone gives singular values between these two.
    upper_edge = noise * root_freedoms.sum()
    lower_edge = noise * np.ptp(root_freedoms)
    values = np.maximum(values, upper_edge)
    values = np.sqrt((values**2 - upper_edge**2) * (values**2 - lower_edge**2)) / values
    return (left * values[:, None]) @ right
