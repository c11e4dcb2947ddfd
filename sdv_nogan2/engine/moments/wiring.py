"""Arrange a run's blocks by column, in the form that the swap kernel reads."""

from collections.abc import Sequence

import numpy as np

from sdv_nogan2.engine.moments.blocks import NO_VIEW, Blocks
from sdv_nogan2.engine.moments.kernels import Wiring
from sdv_nogan2.engine.moments.views import ColumnView

_AXES_AS_SEEN = np.array([[0, 1, 2], [1, 0, 2], [2, 0, 1]])
"""A block's axes as each of its columns sees them: its own comes first, and a pair's missing axis stays last."""


def group_blocks(blocks: Blocks) -> np.ndarray:
    """Number the blocks so that those on the same set of columns share a number."""
    return np.unique(blocks.columns, axis=0, return_inverse=True)[1].ravel()


def wire(blocks: Blocks, is_counted: np.ndarray, views: Sequence[ColumnView], n_columns: int) -> Wiring:
    """Link each counted block to each of its columns."""
    block, axis = np.nonzero(is_counted[:, None] & (blocks.views != NO_VIEW))
    column = blocks.columns[block, axis]
    group = group_blocks(blocks)[block]
    by_column = np.lexsort((group, column))
    block, axis, column, group = (part[by_column] for part in (block, axis, column, group))

    fields = [block, blocks.starts[block]]
    for taken in _AXES_AS_SEEN[axis].T:
        fields.append(np.maximum(blocks.views[block, taken], 0))
        fields.append(blocks.strides[block, taken])
    ends_group = (np.diff(group, append=-1) != 0) | (np.diff(column, append=-1) != 0)
    fields.append(ends_group)

    columns = np.arange(n_columns + 1)
    return Wiring(
        links=np.column_stack(fields).astype(np.uint32),
        link_starts=np.searchsorted(column, columns).astype(np.uint32),
        view_starts=np.searchsorted([view.column for view in views], columns).astype(np.uint32),
    )
