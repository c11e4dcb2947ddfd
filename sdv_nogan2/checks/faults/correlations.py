"""Correlations over the rows where both values are known, and the test of a change in one."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.checks.faults.contrast import Contrast

FEWEST_ROWS = 30
"""With fewer, a correlation's own error is too uncertain to test by."""

_NEARLY_ONE = 0.999
_FLAT = 1e-9
"""A variance under this is rounding error."""


class Paired(NamedTuple):
    """Two variables of one table, in the rows where both are known."""

    first: np.ndarray
    second: np.ndarray
    weights: np.ndarray
    units: np.ndarray

    @classmethod
    def known(cls, first: np.ndarray, second: np.ndarray, weights: np.ndarray, units: np.ndarray) -> "Paired":
        is_known = ~np.isnan(first + second)
        if is_known.all():
            return cls(first, second, weights, units)
        return cls(first[is_known], second[is_known], weights[is_known], units[is_known])

    def correlation(self) -> tuple[float, np.ndarray] | None:
        """Pearson's, and each row's influence on it. None if there is no correlation to speak of."""
        if len(self.weights) < FEWEST_ROWS:
            return None
        shares = self.weights / self.weights.sum()
        first = self.first - shares @ self.first
        second = self.second - shares @ self.second
        first_squares = first * first
        second_squares = second * second
        first_variance = shares @ first_squares
        second_variance = shares @ second_squares
        if min(first_variance, second_variance) <= _FLAT:
            return None
        products = first * second / (first_variance * second_variance) ** 0.5
        correlation = float(shares @ products)
        products -= correlation / 2 / first_variance * first_squares
        products -= correlation / 2 / second_variance * second_squares
        return correlation, shares * products


class Change(NamedTuple):
    real: float
    made: float
    size: float


def weigh_change(contrast: Contrast, real: Paired, made: Paired, gross: float, n_tests: int) -> Change:
    """How a correlation moved. It must do so by `gross` to matter."""
    of_real = real.correlation()
    of_made = made.correlation()
    if of_real is None or of_made is None:
        return Change(0.0, 0.0, 0.0)
    real_correlation, real_terms = of_real
    made_correlation, made_terms = of_made
    real_influence = np.bincount(real.units, real_terms)
    made_influence = np.bincount(made.units, made_terms)
    if not contrast.made.units.repeat:
        # A sample whose units are not known may have them all the same.
        made_influence *= max(1, np.linalg.norm(real_influence) / (np.linalg.norm(real_terms) + _FLAT))

    gap = abs(real_correlation - made_correlation)
    plain = gap / contrast.error(real_influence, made_influence)
    if plain <= contrast.least_size * contrast.critical(n_tests):
        return Change(real_correlation, made_correlation, 0.0)  # what follows could only lessen it
    # Fisher's transformation suits small tables, but not rare labels, so the more cautious of the two counts.
    both = np.clip([real_correlation, made_correlation], -_NEARLY_ONE, _NEARLY_ONE)
    slopes = 1 / (1 - both**2)
    transformed = np.ptp(np.arctanh(both)) / contrast.error(
        real_influence * slopes[0], made_influence * slopes[1]
    )
    # Satterthwaite's degrees of freedom: an error that rests on a few units is itself uncertain.
    squares = np.concatenate([real_influence, made_influence]) ** 2
    freedom = 2 * squares.sum() ** 2 / max(squares @ squares, 1e-300)
    size = min(gap / gross, float(min(plain, transformed)) / contrast.critical(n_tests, freedom))
    return Change(real_correlation, made_correlation, size)


def correlate_all(variables: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The correlation of each pair of the (variables, rows) matrix. NaN if a pair has few rows, or one is constant."""
    is_known = ~np.isnan(variables)
    values = np.where(is_known, variables, 0)
    weighted = values * weights
    if is_known.all():
        masses = np.full((len(values), len(values)), weights.sum())
        sums = weighted.sum(axis=1, keepdims=True)
        squares = np.einsum("ij,ij->i", weighted, values)[:, None]
    else:
        known = is_known.astype(float)
        masses = (known * weights) @ known.T
        sums = weighted @ known.T
        squares = (weighted * values) @ known.T
    masses[masses * len(weights) <= (FEWEST_ROWS - 1) * weights.sum()] = np.nan
    means = sums / masses
    variances = squares / masses - means**2
    variances[variances < _FLAT] = np.nan
    return (weighted @ values.T / masses - means * means.T) / np.sqrt(variances * variances.T)
