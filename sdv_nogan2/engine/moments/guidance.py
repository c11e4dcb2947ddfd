"""How often a guided run proposes each row. A swap that needs two particular rows is seldom met by chance."""

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.moments.blocks import Blocks
from sdv_nogan2.engine.moments.kernels import State, blame, largest


def row_weights(state: State, rows: slice, blocks: Blocks, scales: np.ndarray, progress: float) -> np.ndarray:
    """Whole numbers from 1: high for a rare or extreme row and, late in a batch, for a wrong one."""
    index = state.feature_index[rows]
    value = state.feature_value[rows]
    weights = largest(value)
    if progress >= tuning.WORST_FIRST_FROM:
        errors = state.errors * np.repeat(scales, np.diff(blocks.starts))
        blames = blame(index, value, blocks, errors)
        excess = np.maximum(blames - np.median(blames), 0) ** 2
        if excess.any():
            weights += excess / excess.sum() * weights.sum()
    return np.ceil(weights).astype(int).clip(1)
