"""Weighted least squares, and logistic regression by Newton's method."""

import numpy as np
from scipy.special import expit, log_expit

_REDUNDANT = 1e-8
"""A column with less than this part of its length outside the span of those before it adds nothing."""

_MOST_STEPS = 50
_SETTLED = 1e-12
_LEAST_CURVATURE = 1e-12

_CERTAIN = 14
"""Log odds of a million to one."""


def independent_columns(matrix: np.ndarray) -> list[int]:
    """Those that are no combination of earlier ones."""
    if not matrix.size:
        return []
    triangle = np.asarray(np.linalg.qr(matrix / _lengths(matrix), mode="r"))
    kept: list[int] = []
    basis = np.empty((len(triangle), 0))
    for place, column in enumerate(triangle.T):
        # Twice, since once leaves rounding error behind.
        for _ in range(2):
            column = column - basis @ (basis.T @ column)
        length = np.linalg.norm(column)
        if length > _REDUNDANT:
            kept.append(place)
            basis = np.column_stack([basis, column / length])
    return kept


def least_squares(regressors: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Coefficients, of shape (regressors, outcomes)."""
    roots = np.sqrt(weights)[:, None]
    lengths = _lengths(regressors)
    return np.linalg.lstsq(regressors * roots / lengths, outcomes * roots, rcond=None)[0] / lengths[:, None]


def logistic(regressors: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """As `least_squares`, for one outcome of 0 or 1. A term that predicts it perfectly comes out very large."""

    def loss(coefficients: np.ndarray) -> float:
        return -float(weights @ log_expit((2 * outcomes - 1) * (regressors @ coefficients))[:, 0])

    coefficients = np.zeros((regressors.shape[1], 1))
    for _ in range(_MOST_STEPS):
        chances = expit(regressors @ coefficients)
        curvature = curvatures(chances, outcomes)
        step = least_squares(regressors, (outcomes - chances) / curvature[:, None], weights * curvature)
        before = loss(coefficients)
        while loss(coefficients + step) > before * (1 + _SETTLED):
            step /= 2
        coefficients += step
        if before - loss(coefficients) < _SETTLED * weights.sum():
            break
    return coefficients


def separated_columns(regressors: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Marks on the logistic coefficients that grow without end, since the rows still in doubt do not fix them."""
    in_doubt = regressors[np.abs(regressors @ coefficients) < _CERTAIN]
    triangle = np.linalg.qr(in_doubt / _lengths(in_doubt), mode="r")
    is_fixed = np.isclose(np.diag(np.linalg.pinv(triangle, _REDUNDANT) @ triangle), 1)
    return ~is_fixed & (len(in_doubt) < len(regressors))


def curvatures(chances: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Of each row's logistic loss. It has a floor where a row is predicted wrongly, which keeps steps finite."""
    floor = _LEAST_CURVATURE * (np.abs(outcomes - chances) + _LEAST_CURVATURE)
    return np.maximum(chances * (1 - chances), floor)[:, 0]


def inverse_gram(regressors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The inverse of X'WX. It is never formed, which would square the condition number."""
    lengths = _lengths(regressors)
    triangle = np.linalg.qr(regressors * np.sqrt(weights)[:, None] / lengths, mode="r")
    inverse = np.linalg.pinv(triangle) / lengths[:, None]
    return inverse @ inverse.T


def _lengths(matrix: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(matrix, axis=0)
    return np.where(lengths > 0, lengths, 1)
