"""Linear and logistic regression, with standard errors by unit (Liang and Zeger, 1986)."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from sdv_nogan2.engine.units import Units

# A weak prior, which keeps coefficients finite where a term is constant or separates the outcomes.
_RIDGE = 0.01
_MAX_STEPS = 30
_TOLERANCE = 1e-8


class Estimates(NamedTuple):
    """Each term's coefficient and standard error. The intercept is left out."""

    coefficients: np.ndarray
    errors: np.ndarray


def regress(terms: np.ndarray, outcome: np.ndarray, units: Units, is_logistic: bool) -> Estimates:
    """Fit by Newton's method. `terms` is (rows, terms), on scales of about 1."""
    design = np.column_stack([np.ones(len(terms)), terms])
    coefficients = np.zeros(design.shape[1])
    prior = _RIDGE * np.eye(len(coefficients))
    for _ in range(_MAX_STEPS):
        fitted = design @ coefficients
        weights = 1
        if is_logistic:
            fitted = expit(fitted)
            weights = fitted * (1 - fitted)
        residuals = outcome - fitted
        inverse_hessian = np.linalg.inv((design.T * weights) @ design + prior)
        step = inverse_hessian @ (design.T @ residuals - _RIDGE * coefficients)
        coefficients += step
        if np.abs(step).max() < _TOLERANCE:
            break

    gradients_by_unit = np.array([np.bincount(units.of_rows, term * residuals) for term in design.T])
    squared_influences = np.square(inverse_hessian @ gradients_by_unit).sum(axis=1)
    variances = squared_influences * len(units) / max(len(units) - 1, 1)
    return Estimates(coefficients[1:], np.sqrt(variances[1:]))
