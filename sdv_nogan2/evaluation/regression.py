"""Linear and logistic regression, with standard errors by unit (Liang and Zeger, 1986)."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from sdv_nogan2.engine.units import Units

# A weak prior, which keeps coefficients finite where a term is constant or separates the outcomes.
_RIDGE = 0.01
_MAX_STEPS = 30


class Fit(NamedTuple):
    """An entry for each term. The intercept is left out."""

    coefficients: np.ndarray
    errors: np.ndarray


def regress(terms: np.ndarray, outcome: np.ndarray, units: Units, is_logistic: bool) -> Fit:
    """By Newton's method. `terms` is (rows, terms), on scales of about 1."""
    design = np.column_stack([np.ones(len(terms)), terms])
    coefficients = np.zeros(design.shape[1])
    for _ in range(_MAX_STEPS):
        fitted = expit(design @ coefficients) if is_logistic else design @ coefficients
        weights = fitted * (1 - fitted) if is_logistic else 1
        inverse = np.linalg.inv(design.T * weights @ design + _RIDGE * np.eye(len(coefficients)))
        step = inverse @ (design.T @ (outcome - fitted) - _RIDGE * coefficients)
        coefficients += step
        if np.abs(step).max() < 1e-8:
            break
    scores = np.array([np.bincount(units.of_rows, term * (outcome - fitted)) for term in design.T])
    variances = np.square(inverse @ scores).sum(axis=1) * len(units) / max(len(units) - 1, 1)
    return Fit(coefficients[1:], np.sqrt(variances[1:]))
