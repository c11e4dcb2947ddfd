"""A sparse regression of one number on the columns before it.

Trees need many splits to follow a smooth or exact relation, and memorise rows on the way. A few
terms follow it with a few numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgesv

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import N_CURVES, SPACES
from sdv_nogan2.engine.counts.selection import FREE, leading, select_forward
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.units import MIN_GROUP

_NONE = (-1, -1)
_Term = Sequence[int]  # a row of `Regression.terms`


@dataclass(frozen=True, eq=False)
class Regression:
    """A sum of terms, each a curve of an earlier column or the product of two."""

    column: int
    space: int  # the curve of `column` that is predicted
    terms: np.ndarray  # (terms, 4) column and curve of one factor, then of another or -1, -1
    coefficients: np.ndarray  # (1 + terms,) the intercept first

    @property
    def key(self) -> tuple[int, bytes]:
        """Tells this regression from others, so that its predictions are computed once."""
        return self.column, self.coefficients.tobytes()

    @cached_property
    def inputs(self) -> list[int]:
        return sorted(set(self.terms[:, ::2].ravel().tolist()) - {-1})

    def predict(self, encoded: EncodedTable) -> np.ndarray:
        def compute() -> np.ndarray:
            total = np.full(encoded.n_rows, self.coefficients[0])
            for term, coefficient in zip(self.terms.tolist(), self.coefficients[1:].tolist(), strict=True):
                total += coefficient * _evaluate(encoded, term)
            return total

        return encoded.derive(("prediction", self.key), compute)

    def variances(self, encoded: EncodedTable, rows: np.ndarray) -> np.ndarray:
        """For each of the `inputs`, the variance over `rows` of the sum of the terms that hold it."""
        holds = (self.terms[:, ::2, None] == self.inputs).any(1)
        return ((holds.T * self.coefficients[1:]) @ _stack(encoded, self.terms.tolist(), rows)).var(1)

    def residuals(self, encoded: EncodedTable) -> np.ndarray:
        return encoded.curve(self.column, self.space) - self.predict(encoded)


def _evaluate(encoded: EncodedTable, term: _Term) -> np.ndarray:
    first = encoded.curve(term[0], term[1])
    if term[2] < 0:
        return first
    return first * encoded.curve(term[2], term[3])


def _stack(encoded: EncodedTable, terms: Sequence[_Term], rows: np.ndarray) -> np.ndarray:
    """(terms, rows): their values in these rows, which are in order."""
    matrix = np.empty((len(terms), len(rows)))
    is_head = rows[-1] == len(rows) - 1  # then a slice serves, which is quicker
    for place, term in enumerate(terms):
        values = _evaluate(encoded, term)
        matrix[place] = values[: len(rows)] if is_head else values.take(rows)
    return matrix


class Trend(NamedTuple):
    """Where a number is expected, and how widely, before any tree."""

    centre: Regression
    spread: Regression  # predicts the logarithm of the scale


class Design:
    """The candidate terms for one column, on some of the rows where it holds an ordinary number, in order."""

    def __init__(self, encoded: EncodedTable, column: int, parents: list[int], rows: np.ndarray) -> None:
        self.encoded = encoded
        self.column = column
        self.rows = rows
        self.units = encoded.units.take(rows)
        self.terms = [(parent, curve, *_NONE) for parent in parents for curve in self._curves(parent)]
        both = _stack(encoded, [*self.terms, *((column, space, *_NONE) for space in SPACES)], rows)
        self.matrix = both[: len(self.terms)]
        self.targets = both[len(self.terms) :]
        self.covariance = _covariance(both)
        self.n_independent = self._n_independent(self.terms)

    def _curves(self, parent: int) -> list[int]:
        """Those of a parent that are candidates: a number's own, and a mark for each common bin that stands apart."""
        binning = self.encoded.binnings[parent]
        curves = list(range(N_CURVES)) if binning.marginal.ordered else []
        if binning.apart.any():
            sizes = self.units.count(self.encoded.bins(parent).take(self.rows), binning.n_bins)
            is_indicated = binning.apart & (np.minimum(sizes, sizes.sum() - sizes) >= MIN_GROUP)
            curves += (N_CURVES + is_indicated.nonzero()[0][: tuning.MAX_INDICATORS]).tolist()
        return curves

    def _n_independent(self, terms: Sequence[_Term]) -> np.ndarray:
        """What the rows are worth as evidence of each term."""
        if not self.units.repeat:
            return np.full(len(terms), len(self.rows))
        persistences = np.array([self.encoded.persistence(term[0]) for term in terms])
        return len(self.rows) / self.units.design_effect(persistences * self.encoded.persistence(self.column))

    def select(self, space: int, regularisation: float) -> np.ndarray:
        """The terms that earn their place in predicting the column in `space`."""
        return _select(self.covariance, len(self.terms) + space, self.n_independent, regularisation)

    def try_out(self, space: int, chosen: np.ndarray, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        """The predictions and residuals of a rough fit to so many leading rows."""
        target = self.targets[space, :n_rows]
        _, residuals = _solve_robustly(self.matrix[chosen, :n_rows], target, tuning.TRIAL_PASSES)
        return target - residuals, residuals

    def fit(self, space: int, chosen: np.ndarray, regularisation: float) -> tuple[Regression, np.ndarray]:
        """The regression on the `chosen` terms and whichever of their products earn a place, and its residuals."""
        terms = [self.terms[i] for i in chosen]
        matrix = self.matrix[chosen]
        target = self.targets[space]
        pairs = combinations(range(min(len(terms), tuning.PRODUCT_FACTORS)), 2)
        pairs_of_columns = [(a, b) for a, b in pairs if terms[a][0] != terms[b][0]]
        if pairs_of_columns:
            firsts, seconds = np.array(pairs_of_columns).T
            products = matrix[firsts] * matrix[seconds]
            # A product that is zero in all but a few units would be a fact about those units.
            shared = np.flatnonzero([self.units.count_marked(one != 0) >= 2 * MIN_GROUP for one in products])
            terms += [terms[firsts[i]][:2] + terms[seconds[i]][:2] for i in shared]
            matrix = np.concatenate([matrix, products[shared], target[None]])
            chosen = _select(_covariance(matrix), -1, self._n_independent(terms), regularisation, len(chosen))
            terms = [terms[i] for i in chosen]
            matrix = matrix[chosen]
        coefficients, residuals = _solve_robustly(matrix, target, tuning.PASSES)
        return self._regression(space, terms, coefficients), residuals

    def _regression(self, space: int, terms: Sequence[_Term], coefficients: np.ndarray) -> Regression:
        return Regression(self.column, space, np.array(terms, np.int64).reshape(-1, 4), coefficients)

    def fit_spread(self, space: int, residuals: np.ndarray, regularisation: float) -> Regression:
        """A regression for the logarithm of the residuals' typical size: a gamma GLM, by Fisher scoring."""
        sizes = np.abs(residuals) + 1e-12
        typical = sizes.mean()
        target = np.log(sizes + tuning.SPREAD_FLOOR * typical)
        target -= target.mean()
        covariance = self.covariance[: len(self.terms) + 1, : len(self.terms) + 1].copy()
        covariance[-1] = np.append(self.matrix @ target, target @ target) / len(target)
        chosen = _select(covariance, -1, self.n_independent, regularisation)
        matrix = _with_intercept(self.matrix[chosen])
        gram = matrix @ matrix.T
        coefficients = _solve(gram, matrix @ (target + np.log(typical)), 1e-10)
        for _ in range(tuning.PASSES):
            ratios = np.minimum(sizes / np.exp(coefficients @ matrix), tuning.MAX_SIZE)
            coefficients += _solve(gram, matrix @ (ratios - 1), 1e-10)
        return self._regression(space, [self.terms[i] for i in chosen], coefficients)


def _covariance(matrix: np.ndarray) -> np.ndarray:
    means = matrix @ np.full(matrix.shape[1], 1 / matrix.shape[1])
    return matrix @ matrix.T / matrix.shape[1] - means[:, None] * means


def _select(
    covariance: np.ndarray, target: int, n_rows: np.ndarray, regularisation: float, n_forced: int = 0
) -> np.ndarray:
    """Forward selection by a stricter BIC (Schwarz, 1978), among the terms that lead `covariance`.

    `n_rows` is the number of independent rows behind each term. The first `n_forced` need not earn their place.
    """
    n_terms = len(n_rows)
    variance = covariance[target, target]
    penalty = tuning.TERM_PENALTY + tuning.TERM_PENALTY_SLOPE * regularisation
    thresholds = penalty * np.log(n_rows + 1) / n_rows
    thresholds[:n_forced] = FREE
    most = min(max(int(n_rows.max(initial=0)) // tuning.ROWS_FOR_A_TERM, n_forced), tuning.MAX_TERMS)
    floors = 1e-9 * covariance.diagonal()[:n_terms] + 1e-13
    terms, gains = select_forward(covariance, covariance[target, :n_terms], floors, thresholds, most)
    unexplained = variance - gains.cumsum() + gains
    return terms[: leading(gains > thresholds[terms] * unexplained + 1e-12 * variance)]


def _with_intercept(matrix: np.ndarray) -> np.ndarray:
    return np.concatenate([np.ones((1, matrix.shape[1])), matrix])


def _solve(gram: np.ndarray, products: np.ndarray, ridge: float = 1e-12) -> np.ndarray:
    """The ridge gives a term that these rows do not tell from the others a coefficient near zero."""
    gram = gram.copy()
    gram.flat[:: len(gram) + 1] += ridge * gram[0, 0]
    return dgesv(gram, products)[2]


def _solve_robustly(matrix: np.ndarray, target: np.ndarray, passes: int) -> tuple[np.ndarray, np.ndarray]:
    """Iteratively reweighted least squares, with Cauchy weights: odd rows neither bend it nor show in it."""
    matrix = _with_intercept(matrix)
    coefficients = _solve(matrix @ matrix.T, matrix @ target)
    residuals = target - coefficients @ matrix
    for _ in range(passes - 1):
        width = tuning.CAUCHY_WIDTH * np.abs(residuals).sum() / len(target) + 1e-12
        weighted = matrix * (width**2 / (width**2 + residuals * residuals))
        coefficients = _solve(weighted @ matrix.T, weighted @ target)
        residuals = target - coefficients @ matrix
    return coefficients, residuals
