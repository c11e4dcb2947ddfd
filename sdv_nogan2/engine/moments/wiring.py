"""Arrange a run's blocks by column, in the form that the swap kernel reads."""

from collections.abc import Sequence

import numpy as np

from sdv_nogan2.engine.moments.blocks import NO_VIEW, Blocks
from sdv_nogan2.engine.moments.kernels import Wiring
from sdv_nogan2.engine.moments.views import View


def group_blocks(blocks: Blocks) -> np.ndarray:
    """Number the blocks so that those on the same set of columns share a number."""
    return np.unique(blocks.columns, axis=0, return_inverse=True)[1].ravel()


def wire(blocks: Blocks, is_counted: np.ndarray, views: Sequence[View], n_columns: int) -> Wiring:
    """Link each counted block to each of its columns."""
    block, axis = np.nonzero(is_counted[:, None] & (blocks.views != NO_VIEW))
    column, group = blocks.columns[block, axis], group_blocks(blocks)[block]
    by_column = np.lexsort((group, column))
    block, axis, column, group = block[by_column], axis[by_column], column[by_column], group[by_column]
    fields = [block, blocks.starts[block]]
    # The column's own axis comes first, and a pair's missing axis stays last.
    for taken in np.array([[0, 1, 2], [1, 0, 2], [2, 0, 1]])[axis].T:
        fields += [np.maximum(blocks.views[block, taken], 0), blocks.strides[block, taken]]
    fields.append((np.diff(group, append=-1) != 0) | (np.diff(column, append=-1) != 0))
    columns = np.arange(n_columns + 1)
    return Wiring(
        np.column_stack(fields).astype(np.uint32),
        np.searchsorted(column, columns).astype(np.uint32),
        np.searchsorted([view.column for view in views], columns).astype(np.uint32),
    )
