"""Guess at longer expressions by regression, and round its coefficients as a person would have written them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sdv_nogan2.common.expressions import Constant, Expression, call, joined
from sdv_nogan2.rules.formulas.algebra import sum_of, tidied
from sdv_nogan2.rules.formulas.least_squares import Fit, fit_closely
from sdv_nogan2.rules.formulas.proposals import MOST_FACTORS, Proposal, Terms

_SLACK = 4
"""The standard errors by which a coefficient may be rounded."""

_QUOTIENT_ROWS = 16
_STEADY = 0.01
"""The part by which a quotient's rate may differ between two rows."""


class _Fraction(NamedTuple):
    above: float
    below: float = 1.0

    @property
    def value(self) -> float:
        return self.above / self.below


def from_sums(target: np.ndarray, terms: Terms, related: Terms, tolerance: float) -> Iterator[Proposal]:
    """Weighted sums of any `terms`, and of products of the most `related` ones."""
    fit = fit_closely(target, terms, related.first(MOST_FACTORS), tolerance)
    if fit is None or not np.isfinite(fit.coefficients).all():
        return
    yield from _rounded_sums(fit, tolerance)


def from_logarithms(target: np.ndarray, terms: Terms) -> Iterator[Proposal]:
    """Products of powers, which are sums of logarithms; and shares, whose odds are such products."""
    if np.isnan(target).all():
        return
    with np.errstate(divide="ignore"):
        logs = terms._replace(values=np.log(np.abs(terms.values)))
    above, below = _as_a_ratio(np.abs(target), logs)
    if above or below:
        product = joined("*", above or [Constant(1.0)])
        yield Proposal(joined("/", [product, *below]), is_factor=True)

    greatest = np.nanmax(target)
    if greatest > 100:
        return
    whole = 1 if greatest <= 1 else 100
    with np.errstate(divide="ignore"):
        above, below = _as_a_ratio(target / (whole - target), logs)
    if len(above) == len(below) == 1:
        yield Proposal(tidied(call("*", whole, above[0])) / (above[0] + below[0]))


def from_quotients(target: np.ndarray, terms: Terms, related: Terms) -> Iterator[Proposal]:
    """A rate times a related term over any other. A percentage need not be related to its whole at all."""
    # Rounding blurs the greatest values least.
    rows = np.argsort(-np.abs(target))[:_QUOTIENT_ROWS]
    parts = related.first(MOST_FACTORS)
    if np.count_nonzero(~np.isnan(target)) < _QUOTIENT_ROWS or not parts.expressions:
        return
    with np.errstate(all="ignore"):
        rates = (target[rows] / parts.values[:, rows])[:, None] * terms.values[:, rows]
        n_steady = np.count_nonzero(np.abs(rates[..., 1:] / rates[..., :-1] - 1) < _STEADY, axis=2)
    part, whole = divmod(int(n_steady.argmax()), len(terms.expressions))
    if n_steady[part, whole] > 0.75 * _QUOTIENT_ROWS and parts.expressions[part] != terms.expressions[whole]:
        yield Proposal(parts.expressions[part] / terms.expressions[whole], is_factor=True)


def _as_a_ratio(values: np.ndarray, logs: Terms) -> tuple[list[Expression], list[Expression]]:
    """The factors above and below the line. None at all, unless a few small whole powers give the values."""
    above: list[Expression] = []
    below: list[Expression] = []
    with np.errstate(all="ignore"):
        fit = fit_closely(np.log(values), logs, logs.first(0), 1e-9)
    if fit is None or len(fit.terms.expressions) > 4:
        return above, below
    powers = fit.coefficients[1:]
    if np.abs(powers - powers.round()).max() < 0.05 and np.abs(powers).max() < 3.5:
        for term, power in zip(fit.terms.expressions, powers.round().astype(int).tolist(), strict=True):
            above += [term] * power
            below += [term] * -power
    return above, below


def _rounded_sums(fit: Fit, tolerance: float) -> Iterator[Proposal]:
    """With the shortest coefficients that the fit allows: with its intercept, and without."""
    slopes = fit.coefficients[1:]
    errors = _SLACK * fit.standard_errors
    sizes = [_shortest(slope, error) for slope, error in zip(slopes, errors[1:], strict=True)]
    total = _weighted_sum(fit.terms.expressions, sizes)
    if total is None:
        return
    offset = fit.coefficients[0] + (slopes - [size.value for size in sizes]) @ fit.terms.values.mean(1)
    if abs(offset) > tolerance / 2:
        constant = _shortest(offset, max(errors[0], tolerance / 10), may_divide=False)
        yield Proposal(tidied(total + constant.value), is_fitted=True)
    yield Proposal(total, is_fitted=any(abs(size.value) not in (0, 1) for size in sizes))


def _shortest(value: float, error: float, may_divide: bool = True) -> _Fraction:
    """In the fewest digits, as a decimal or as one over a decimal."""
    if abs(value) <= error:
        return _Fraction(0.0)
    for digits in range(12):
        decimal = _Fraction(float(f"{value:.{digits}e}"))
        if abs(decimal.value - value) <= error:
            return decimal
        reciprocal = _Fraction(float(np.sign(value)), float(f"{1 / abs(value):.{digits}e}"))
        if may_divide and abs(reciprocal.value - value) <= error:
            return reciprocal
    return _Fraction(float(value))


def _weighted_sum(terms: Sequence[Expression], sizes: Sequence[_Fraction]) -> Expression | None:
    added = []
    subtracted = []
    for term, size in zip(terms, sizes, strict=True):
        if abs(size.above) != 1:
            term = call("*", abs(size.above), term)
        if size.below != 1:
            term /= size.below
        if size.value > 0:
            added.append(term)
        elif size.value < 0:
            subtracted.append(term)
    if not added and not subtracted:
        return None
    return sum_of(added, subtracted)
