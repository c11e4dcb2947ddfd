"""Orthogonal least squares (Chen, Billings and Luo, 1989), on the rows that suit it best."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.order_statistics import quantile
from sdv_nogan2.common.expressions import Operation
from sdv_nogan2.rules.formulas.algebra import parts_joined_by
from sdv_nogan2.rules.formulas.proposals import Terms, pairs_among

_MOST_TERMS = 12

_KEPT_ROWS = 0.8
"""A regression is fitted to the share of rows that suits it best, so that exceptions do not bend it."""

_CLOSE = 0.02
"""A regression is worth rounding into a formula once its typical error is this share of the column's spread."""

_HOPELESS = 0.3
"""The same share, if it is left once the worst rows are out, that no further trimming makes good."""


class Fit(NamedTuple):
    terms: Terms
    coefficients: np.ndarray  # the intercept comes first
    standard_errors: np.ndarray


class _Trimmed(NamedTuple):
    coefficients: np.ndarray
    standard_errors: np.ndarray
    is_kept: np.ndarray  # for each row
    error: float  # the mean, in the rows that are kept


def fit_closely(target: np.ndarray, terms: Terms, factors: Terms, tolerance: float) -> Fit | None:
    """On a few of the `terms`, and of the products of `factors`. None unless the fit is close."""
    rows = np.isfinite(target)
    target = target[rows]
    if len(target) < 2 * _MOST_TERMS:
        return None
    terms = Terms(terms.expressions, terms.values[:, rows])
    terms = terms.take((2 * np.isfinite(terms.values).sum(1) > len(target)).nonzero()[0].tolist())
    if not terms.expressions:
        return None
    spread = np.abs(target - quantile(target, 0.5)).mean()
    if not spread:
        return None

    factors = _without_nulls(Terms(factors.expressions, factors.values[:, rows]))
    terms = _with_products(_without_nulls(terms), factors, factors, *pairs_among(len(factors.expressions)))
    is_kept = np.ones(len(target), bool)
    for turn, slack in enumerate((9, 3, 1)):
        places = _select(target[is_kept], terms.values[:, is_kept], tolerance)
        chosen = terms.take(places)
        fit = _fit_and_trim(target, chosen.values, is_kept, tolerance, _HOPELESS * spread) if places else None
        if fit is None or fit.error > slack * _CLOSE * spread:
            return None
        if fit.error <= tolerance:
            break
        is_kept = fit.is_kept
        if turn == 0:
            # A price times its units may yet be multiplied by a discount.
            terms = _with_products(terms, chosen, factors, *_new_pairs(chosen, factors))
    assert fit is not None
    return Fit(chosen, fit.coefficients, fit.standard_errors)


def _without_nulls(terms: Terms) -> Terms:
    return terms._replace(values=np.where(np.isfinite(terms.values), terms.values, 0))


def _with_products(terms: Terms, left: Terms, right: Terms, lefts: np.ndarray, rights: np.ndarray) -> Terms:
    pairs = zip(lefts.tolist(), rights.tolist(), strict=True)
    products = [Operation("*", (left.expressions[i], right.expressions[j])) for i, j in pairs]
    values = left.values[lefts] * right.values[rights]
    return Terms([*terms.expressions, *products], np.concatenate([terms.values, values]))


def _new_pairs(terms: Terms, factors: Terms) -> np.ndarray:
    """(2, pairs): each term, with each factor that it does not have yet."""
    pairs = []
    for place, term in enumerate(terms.expressions):
        own = parts_joined_by("*", term)
        pairs += [(place, other) for other, factor in enumerate(factors.expressions) if factor not in own]
    return np.array(pairs, np.intp).reshape(-1, 2).T


def _fit_and_trim(
    target: np.ndarray, values: np.ndarray, is_kept: np.ndarray, tolerance: float, hopeless: float
) -> _Trimmed | None:
    """Fit three times, each time without the rows that the last fit missed by most."""
    design = np.concatenate([np.ones((1, len(target))), values])
    for turn in range(3):
        inverse = _pseudoinverse(design * is_kept)
        coefficients = inverse @ target
        # A second step wins back the digits that the normal equations lose.
        coefficients += inverse @ (target - coefficients @ design)
        errors = np.abs(target - coefficients @ design)
        is_kept = errors <= max(quantile(errors, _KEPT_ROWS), 2 * tolerance)
        error = errors @ is_kept / np.count_nonzero(is_kept)
        if turn and error > hopeless:
            return None
    noise = max(np.sqrt(np.mean(errors[is_kept] ** 2)), tolerance / 2)
    return _Trimmed(coefficients, noise * np.sqrt((inverse**2).sum(1)), is_kept, error)


def _pseudoinverse(design: np.ndarray) -> np.ndarray:
    """(terms, rows): what turns a target into its least-squares coefficients."""
    scales = np.abs(design).max(1, keepdims=True) + 1e-300
    scaled = design / scales
    return _inverse_gram(scaled) @ scaled / scales


def _inverse_gram(values: np.ndarray) -> np.ndarray:
    gram = values @ values.T
    gram.flat[:: len(gram) + 1] += 1e-14 * gram.max()  # terms may repeat each other
    return np.linalg.inv(gram)


def _select(target: np.ndarray, values: np.ndarray, tolerance: float) -> list[int]:
    """The places of the few terms that explain the target."""
    target = target - target.mean()
    centred = values - values.mean(1, keepdims=True)
    centred /= np.sqrt(np.vecdot(centred, centred))[:, None] + 1e-300
    rounding = len(target) * tolerance**2 / 2
    return _drop_needless(target, centred, _add_best(target, centred, rounding), rounding)


def _add_best(target: np.ndarray, centred: np.ndarray, rounding: float) -> list[int]:
    """One term after another, while that helps much and more than the squared error of `rounding` is left."""
    chosen: list[int] = []
    directions = np.zeros((_MOST_TERMS, len(target)))
    # The squared norm of what each term has left, apart from the directions of the chosen ones.
    norms = np.vecdot(centred, centred)
    left = target.copy()
    while len(chosen) < _MOST_TERMS and left @ left > rounding:
        gains = (centred @ left) ** 2 / np.where(norms > 1e-12, norms, np.inf)
        # Of terms that do equally well, the first is the simplest.
        best = int((gains >= gains.max() * (1 - 1e-9)).argmax())
        if gains[best] < 0.06 * (left @ left):
            break
        direction = centred[best] - directions @ centred[best] @ directions
        direction -= directions @ direction @ directions
        direction /= np.sqrt(direction @ direction)
        directions[len(chosen)] = direction
        chosen.append(best)
        left -= direction * (direction @ left)
        norms -= (centred @ direction) ** 2
    return chosen


def _drop_needless(target: np.ndarray, centred: np.ndarray, chosen: list[int], rounding: float) -> list[int]:
    """Without the terms that later ones made needless."""
    chosen = list(chosen)
    while len(chosen) > 1:
        own = centred[chosen]
        inverse = _inverse_gram(own)
        coefficients = inverse @ (own @ target)
        losses = coefficients**2 / inverse.diagonal()
        unexplained = np.sum((target - coefficients @ own) ** 2)
        if losses.min() > 0.1 * max(unexplained, rounding):
            break
        chosen.pop(int(losses.argmin()))
    return chosen
