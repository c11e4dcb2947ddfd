"""Take the training rows' own noise out of the correlations, since matching it would show who was among them.

Each block's singular values are shrunk by the rule of Gavish and Donoho (2017), "Optimal Shrinkage of
Singular Values": those that noise alone could give become zero, and large ones hardly change.
"""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.moments.blocks import Blocks


class Shrinkage(NamedTuple):
    privacy: float  # 0 leaves every correlation as it is
    design_effects: np.ndarray  # (columns, columns)

    def apply(self, cells: np.ndarray, blocks: Blocks, n_rows: int) -> np.ndarray:
        """`cells`, measured on `n_rows` rows, after shrinking."""
        cells = cells.copy()
        sizes, widths = np.diff(blocks.starts), blocks.strides[:, 0]
        levels = np.where(sizes > tuning.PLAIN_CELLS, 2 * self.privacy, max(2 * self.privacy - 1, 0))
        noises = levels * np.sqrt(self.design_effects[blocks.columns[:, 0], blocks.columns[:, 1]] / n_rows)
        for size, width in np.unique(np.c_[sizes, widths][noises > 0], axis=0):
            alike = np.flatnonzero((sizes == size) & (widths == width) & (noises > 0))
            places = blocks.starts[alike, None] + np.arange(size)
            matrices = cells[places].reshape(len(alike), -1, width)
            left, values, right = np.linalg.svd(matrices, full_matrices=False)
            sides = np.sqrt(np.maximum([size // width - 1, width - 1], 1))
            # The closer a relation, the less room it leaves for chance.
            noise = noises[alike, None] * np.sqrt(np.maximum(1 - values[:, :1] ** 2, tuning.LEAST_NOISE))
            edge, inner = (noise * reach for reach in (sides.sum(), np.ptp(sides)))
            values = np.maximum(values, edge)
            values = np.sqrt((values**2 - edge**2) * (values**2 - inner**2)) / values
            cells[places] = ((left * values[:, None]) @ right).reshape(len(alike), -1)
        return cells
