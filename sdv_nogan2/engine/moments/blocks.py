"""A block holds the correlations between the features of two or three views.

Between two plain numbers it is one cell, the paper's rho. All blocks share one flat array.
"""

from collections.abc import Sequence

import numpy as np

from sdv_nogan2.engine.moments.kernels import Blocks, tally
from sdv_nogan2.engine.moments.views import ColumnView, Features

NO_VIEW = -1


def lay_out(block_views: np.ndarray, views: Sequence[ColumnView]) -> Blocks:
    """Give each block its cells."""
    # NO_VIEW picks the last entry of each list.
    widths = np.array([view.width for view in views] + [1])[block_views]
    columns = np.array([view.column for view in views] + [NO_VIEW])[block_views]
    ranks = np.array([view.rank for view in views] + [np.inf])[block_views].min(axis=1)
    strides = np.column_stack([widths[:, 1] * widths[:, 2], widths[:, 2], block_views[:, 2] != NO_VIEW])
    return Blocks(block_views, columns, strides, np.append(0, np.cumsum(widths.prod(axis=1))), ranks)


def measure(features: Features, blocks: Blocks) -> np.ndarray:
    """Every cell: the mean product of its features, less what independent columns would give."""
    cells = np.zeros(blocks.starts[-1])
    rows_at_once = max(1, 2**25 // max(1, len(blocks.views)))
    for start in range(0, len(features.lit), rows_at_once):
        rows = slice(start, start + rows_at_once)
        tally(features.lit[rows], features.value[rows], blocks, cells)
    block = np.repeat(np.arange(len(blocks.views)), np.diff(blocks.starts))
    rest = np.arange(len(cells)) - blocks.starts[block]
    means = np.vstack([features.means, np.ones(features.means.shape[1])])
    independent = np.ones(len(cells))
    for axis in range(3):
        feature, rest = np.divmod(rest, np.maximum(blocks.strides[block, axis], 1))
        independent *= means[blocks.views[block, axis], feature]
    return cells / len(features.lit) - independent


def sums_of_squares(cells: np.ndarray, blocks: Blocks) -> np.ndarray:
    """For each block, the sum of its squared cells."""
    return np.add.reduceat(cells**2, blocks.starts[:-1])


def sizes(cells: np.ndarray, blocks: Blocks) -> np.ndarray:
    """One number a block: |rho|, the correlation ratio or Cramér's V, as the views' kinds have it."""
    return np.sqrt(sums_of_squares(cells, blocks) / blocks.ranks)
