"""A sparse regression of one number on the columns before it.

Trees need many splits to follow a smooth or exact relation, and memorise rows on the way. A few
terms follow it with a few numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sdv_nogan2.nogan2 import tuning
from sdv_nogan2.nogan2.counts.binning import N_CURVES, SPACES
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.units import MIN_GROUP

_NONE = (-1, -1)
_Term = Sequence[int]  # a row of `Regression.terms`


@dataclass(frozen=True, eq=False)
class Regression:
    column: int
    space: int  # the curve of `column` that is predicted
    terms: np.ndarray  # (terms, 4) column and curve of one factor, then of another or -1, -1
    coefficients: np.ndarray  # (1 + terms,) the intercept first

    @property
    def key(self) -> tuple[int, bytes]:
        return self.column, self.coefficients.tobytes()

    @property
    def inputs(self) -> list[int]:
        return sorted(set(self.terms[:, ::2].ravel().tolist()) - {-1})

    def contribution(self, sheet: Sheet, terms: np.ndarray) -> np.ndarray:
        """The sum of the terms that `terms` picks."""
        total = np.zeros(sheet.n_rows)
        for term, coefficient in zip(self.terms[terms].tolist(), self.coefficients[1:][terms], strict=True):
            total += coefficient * _evaluate(sheet, term)
        return total

    def predict(self, sheet: Sheet) -> np.ndarray:
        return sheet.derive(
            ("prediction", self.key),
            lambda: self.coefficients[0] + self.contribution(sheet, np.arange(len(self.terms))),
        )

    def residuals(self, sheet: Sheet) -> np.ndarray:
        return sheet.curve(self.column, self.space) - self.predict(sheet)


def _evaluate(sheet: Sheet, term: _Term) -> np.ndarray:
    first = sheet.curve(term[0], term[1])
    return first if term[2] < 0 else first * sheet.curve(term[2], term[3])


class Trend(NamedTuple):
    centre: Regression
    spread: Regression  # predicts the logarithm of the scale


class Design:
    """The candidate terms for one column, on the rows where it holds an ordinary number."""

    def __init__(self, sheet: Sheet, column: int, parents: list[int], rows: np.ndarray) -> None:
        self.sheet, self.column, self.rows = sheet, column, rows
        self.units = sheet.units.take(rows)
        self.terms = [(parent, curve, *_NONE) for parent in parents for curve in self._curves(parent)]
        self.matrix = self._stack(self.terms)
        self.targets = np.array([sheet.curve(column, space)[rows] for space in SPACES])
        self.covariance = _covariance(np.vstack([self.matrix, self.targets]))

    def _curves(self, parent: int) -> list[int]:
        binning = self.sheet.binnings[parent]
        sizes = self.units.count(self.sheet.bins(parent)[self.rows], binning.n_bins)
        is_indicated = binning.apart & (sizes >= MIN_GROUP) & (sizes.sum() - sizes >= MIN_GROUP)
        indicators = (N_CURVES + np.flatnonzero(is_indicated)[: tuning.MAX_INDICATORS]).tolist()
        return [*range(N_CURVES), *indicators] if binning.marginal.ordered else indicators

    def _stack(self, terms: Sequence[_Term]) -> np.ndarray:
        matrix = np.empty((len(terms), len(self.rows)))
        for place, term in enumerate(terms):
            matrix[place] = _evaluate(self.sheet, term)[self.rows]
        return matrix

    def _n_independent(self, terms: Sequence[_Term]) -> np.ndarray:
        """What the rows are worth as evidence of each term."""
        if not self.units.repeat:
            return np.full(len(terms), len(self.rows))
        persistences = np.array([self.sheet.persistence(term[0]) for term in terms])
        return len(self.rows) / self.units.design_effect(persistences * self.sheet.persistence(self.column))

    def select(self, space: int, regularisation: float) -> list[int]:
        """The terms that earn their place in predicting the column in `space`."""
        keep = np.r_[np.arange(len(self.terms)), len(self.terms) + space]
        return _select(self.covariance[np.ix_(keep, keep)], self._n_independent(self.terms), regularisation)

    def fit(
        self, space: int, chosen: list[int], regularisation: float | None = None
    ) -> tuple[Regression, np.ndarray]:
        """The regression on the `chosen` terms, and its residuals. `regularisation` lets products join."""
        terms, matrix, target = [self.terms[i] for i in chosen], self.matrix[chosen], self.targets[space]
        if regularisation is not None and terms:
            factors = [term[:2] for term in terms[: tuning.PRODUCT_FACTORS]]
            pairs = [a + b for a, b in combinations(factors, 2) if a[0] != b[0]]
            products = self._stack(pairs)
            # A product that is zero in all but a few units would be a fact about those units.
            is_shared = np.array([self.units.count(one != 0, 2)[1] for one in products]) >= 2 * MIN_GROUP
            terms += [pair for pair, shared in zip(pairs, is_shared, strict=True) if shared]
            matrix = np.vstack([matrix, products[is_shared]])
            covariance = _covariance(np.vstack([matrix, target]))
            chosen = _select(covariance, self._n_independent(terms), regularisation, len(chosen))
            terms, matrix = [terms[i] for i in chosen], matrix[chosen]
        passes = tuning.TRIAL_PASSES if regularisation is None else tuning.PASSES
        coefficients, residuals = _solve_robustly(matrix, target, passes)
        return self._regression(space, terms, coefficients), residuals

    def _regression(self, space: int, terms: Sequence[_Term], coefficients: np.ndarray) -> Regression:
        return Regression(self.column, space, np.array(terms, np.int64).reshape(-1, 4), coefficients)

    def fit_spread(self, space: int, residuals: np.ndarray, regularisation: float) -> Regression:
        """A regression for the logarithm of the residuals' typical size: a gamma GLM, by Fisher scoring."""
        sizes = np.abs(residuals) + 1e-12
        target = np.log(sizes + tuning.SPREAD_FLOOR * sizes.mean())
        target -= target.mean()
        covariance = self.covariance[: len(self.terms) + 1, : len(self.terms) + 1].copy()
        covariance[-1] = covariance[:, -1] = np.r_[self.matrix @ target, target @ target] / len(target)
        chosen = _select(covariance, self._n_independent(self.terms), tuning.SPREAD_CAUTION * regularisation)
        matrix = np.vstack([np.ones(len(target)), self.matrix[chosen]])
        solver = np.linalg.pinv(matrix @ matrix.T, 1e-10)
        coefficients = solver @ (matrix @ (target + np.log(sizes.mean())))
        for _ in range(tuning.PASSES):
            ratios = np.minimum(sizes / np.exp(coefficients @ matrix), tuning.MAX_SIZE)
            coefficients += solver @ (matrix @ (ratios - 1))
        return self._regression(space, [self.terms[i] for i in chosen], coefficients)


def _covariance(matrix: np.ndarray) -> np.ndarray:
    means = matrix.mean(1)
    return matrix @ matrix.T / matrix.shape[1] - np.outer(means, means)


def _select(
    covariance: np.ndarray, n_rows: np.ndarray, regularisation: float, n_forced: int = 0
) -> list[int]:
    """Forward selection by a stricter BIC (Schwarz, 1978). The target is the last row of `covariance`.

    `n_rows` is the number of independent rows behind each term.
    """
    covariance = covariance.copy()
    floors = 1e-9 * covariance.diagonal()[:-1] + 1e-13
    exact = 1e-12 * covariance[-1, -1]
    penalty = tuning.TERM_PENALTY + tuning.TERM_PENALTY_SLOPE * regularisation
    thresholds = np.maximum(penalty * np.log(n_rows + 1) / n_rows, tuning.MIN_TERM_GAIN)
    affordable = max(n_rows.max(initial=0) // tuning.ROWS_FOR_A_TERM, n_forced)
    chosen: list[int] = []
    while len(chosen) < min(len(floors), tuning.MAX_TERMS, affordable):
        variances = covariance.diagonal()[:-1]
        gains = np.where(variances > floors, covariance[-1, :-1] ** 2 / np.maximum(variances, floors), 0)
        gains[gains <= thresholds * covariance[-1, -1] + exact] = 0
        is_forced = len(chosen) < n_forced
        best = len(chosen) if is_forced else int(gains.argmax())
        if not is_forced and gains[best] == 0:
            break
        chosen.append(best)
        covariance -= np.outer(covariance[best], covariance[best] / covariance[best, best])
    return chosen


def _solve_robustly(matrix: np.ndarray, target: np.ndarray, passes: int) -> tuple[np.ndarray, np.ndarray]:
    """Iteratively reweighted least squares, with Cauchy weights: odd rows neither bend it nor show in it."""
    matrix = np.vstack([np.ones(len(target)), matrix])
    weighted = matrix
    for left in range(passes - 1, -1, -1):
        gram = weighted @ matrix.T
        gram[np.diag_indices_from(gram)] *= 1 + 1e-12
        coefficients = np.linalg.lstsq(gram, weighted @ target, rcond=1e-14)[0]
        residuals = target - coefficients @ matrix
        if left:
            width = tuning.CAUCHY_WIDTH * np.abs(residuals).mean() + 1e-12
            weighted = matrix * (1 / (1 + (residuals / width) ** 2))
    return coefficients, residuals
