"""The linear system of one Newton step: (A diag(slopes) Aᵀ + diag(ridge)) step = gradient."""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg, splu

from sdv_nogan2.ipf.kernels import add_lower_gram

MAX_DENSE_CONSTRAINTS = 1500
_MAX_DENSE_NESTED_CONSTRAINTS = 700
# Margins repeat each other's sums, so the matrix is singular but for the ridge. This share of the
# diagonal keeps the ridge above rounding error.
_JITTER = 1e-13


def newton_step(
    matrix: sparse.csc_array, slopes: np.ndarray, ridge: np.ndarray, gradient: np.ndarray, nested: bool
) -> np.ndarray:
    """Solve by whichever of three methods suits the number and the structure of the constraints."""
    if len(ridge) <= (_MAX_DENSE_NESTED_CONSTRAINTS if nested else MAX_DENSE_CONSTRAINTS):
        return _by_cholesky(matrix, slopes, ridge, gradient)
    if nested:
        return _by_sparse_elimination(matrix, slopes, ridge, gradient)
    return _by_conjugate_gradients(matrix, slopes, ridge, gradient)


def _by_cholesky(
    matrix: sparse.csc_array, slopes: np.ndarray, ridge: np.ndarray, gradient: np.ndarray
) -> np.ndarray:
    """For few constraints. Where the factorisation fails, the diagonal is raised and it is tried again."""
    gram = np.diag(ridge)
    add_lower_gram(matrix.indptr, matrix.indices, matrix.data, slopes, gram)
    diagonal = gram.diagonal().copy()
    for jitter in (_JITTER, 1e-10, 1e-6):
        np.fill_diagonal(gram, diagonal * (1 + jitter))
        _, step, failed = linalg.lapack.dposv(gram.T, gradient)
        if not failed:
            return step
    return gradient / diagonal


def _by_sparse_elimination(
    matrix: sparse.csc_array, slopes: np.ndarray, ridge: np.ndarray, gradient: np.ndarray
) -> np.ndarray:
    """Small blocks first and the rows that tie them last: eliminating in that order fills nothing in."""
    scaled = matrix.data * np.repeat(slopes, np.diff(matrix.indptr))
    gram = sparse.csc_array((scaled, matrix.indices, matrix.indptr), matrix.shape) @ matrix.T
    gram = sparse.csc_array(gram + sparse.diags(ridge + _JITTER * gram.diagonal()))
    return splu(gram, permc_spec="NATURAL", diag_pivot_thresh=0).solve(gradient)


def _by_conjugate_gradients(
    matrix: sparse.csc_array, slopes: np.ndarray, ridge: np.ndarray, gradient: np.ndarray
) -> np.ndarray:
    """For many constraints with no structure. The system's matrix is never formed."""
    transposed = matrix.T
    gram = LinearOperator(
        (len(ridge), len(ridge)),
        lambda step: matrix @ (slopes * (transposed @ step)) + ridge * step,
        dtype=float,
    )
    diagonal = matrix.power(2) @ slopes + ridge
    # A rough answer still points downhill, and the next step corrects it.
    step, _ = cg(gram, gradient, atol=1e-3 * linalg.norm(gradient), maxiter=200, M=sparse.diags(1 / diagonal))
    return step
