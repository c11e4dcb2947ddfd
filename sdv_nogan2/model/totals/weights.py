"""Sample weights."""

import numpy as np

_WEIGHT_CLASSES = 12


def weight_classes(weights: np.ndarray) -> np.ndarray:
    """Classes of similar weight. The model learns how they go with the other columns, like any column."""
    distinct, codes = np.unique(weights, return_inverse=True)
    if len(distinct) <= _WEIGHT_CLASSES:
        return codes
    # Halfway between equal numbers of rows and equal sums of weight, so that heavy rows get fine classes.
    sizes = np.bincount(codes, 1 / len(weights) + weights / weights.sum()) / 2
    return ((np.cumsum(sizes) - sizes / 2) * _WEIGHT_CLASSES).astype(np.int64)[codes]
