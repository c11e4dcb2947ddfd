"""Constraint matrices: a row for each control total, a column for each cell of the support."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from sdv_nogan2.errors import InputError


def indicator_matrix(codes: Sequence[np.ndarray], sizes: Sequence[int]) -> sparse.csc_array:
    """Build the matrix that sums cells into margins, for `solve` and `integerise`.

    Args:
        codes: An array of integers for each margin. `codes[k][j]` is the entry of margin `k` that cell `j` counts
            towards. A negative code counts towards none.
        sizes: The number of entries in each margin.

    Returns:
        A sparse matrix with a row for each entry, one margin below the other, and a column for each cell.

    Example:
        >>> import numpy as np
        >>> from sdv_nogan2.ipf import indicator_matrix
        >>> indicator_matrix([np.array([0, 1, 1])], [2]).toarray().tolist()
        [[1.0, 0.0, 0.0], [0.0, 1.0, 1.0]]
    """
    by_cell = np.stack(codes, axis=1, dtype=np.int32, casting="same_kind")
    counted = by_cell >= 0
    by_cell += np.cumsum([0, *sizes[:-1]], dtype=np.int32)
    rows = by_cell[counted]
    starts = np.concatenate([[0], np.cumsum(counted.sum(axis=1))]).astype(np.int32)
    return sparse.csc_array((np.ones(len(rows)), rows, starts), shape=(sum(sizes), len(by_cell)))


def by_columns(matrix: Any, n_cells: int) -> sparse.csc_array:
    """`matrix` in the one layout that the kernels are compiled for. The original is left alone."""
    matrix = sparse.csc_array(matrix, dtype=np.float64)
    if matrix.shape[1] != n_cells:
        raise InputError(f"The matrix has {matrix.shape[1]} columns for {n_cells} cells. Give one for each.")
    if not np.isfinite(matrix.data).all():
        raise InputError("The matrix holds NaN or infinity. Give finite coefficients.")
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    matrix.indices = matrix.indices.astype(np.int32, copy=False)
    matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    return matrix


def outside_zero_targets(matrix: sparse.csc_array, targets: np.ndarray) -> np.ndarray:
    """Marks the cells that no target of zero forces to be empty.

    A constraint with a negative coefficient forces nothing, since its cells can cancel.
    """
    is_empty = targets == 0
    is_empty[matrix.indices[matrix.data < 0]] = False
    return matrix.T @ is_empty.astype(np.float64) == 0


def relative_importance(importance: np.ndarray | None, n_constraints: int) -> np.ndarray:
    """Each constraint's importance as a multiple of the least. By default all are equal."""
    if importance is None:
        return np.ones(n_constraints)
    return importance / np.min(importance)


def as_amounts(values: Any, name: str) -> np.ndarray:
    """`values` as floats, checked to be finite and not negative."""
    try:
        amounts = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if amounts.size and not (amounts.min() >= 0 and amounts.max() < np.inf):
        position = tuple(np.argwhere(~(np.isfinite(amounts) & (amounts >= 0)))[0].tolist())
        raise InputError(
            f"{name} holds {amounts[position]} at {list(position)}. Give finite numbers from 0 up."
        )
    return amounts
