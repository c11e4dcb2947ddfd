"""One label for each combination of codes."""

import numpy as np
import pandas as pd


def label_columns(matrix: np.ndarray) -> np.ndarray:
    """Number the distinct columns of a matrix of integers from -1 up, starting at 0."""
    labels = np.zeros(matrix.shape[1], np.int64)
    for row in matrix:
        labels = pd.factorize(labels * (int(row.max()) + 2) + row + 1, sort=True)[0]
    return labels
