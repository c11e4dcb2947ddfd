"""Guess, from a few hundred rows, at the short expressions that a number may follow."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.order_statistics import count_ties
from sdv_nogan2.common.expressions import Expression, Variable, call
from sdv_nogan2.compiled import kernel

MOST_FACTORS = 8
"""The terms that are multiplied in pairs."""

_SYMBOLS = "+-*/"
ARGUMENT = Variable(0)
FUNCTIONS = (
    call("log", ARGUMENT),
    call("log", call("+", 1, ARGUMENT)),
    call("log", ARGUMENT) / call("log", 10),
    call("sqrt", ARGUMENT),
)

_SHORT_SCALE = 100  # half steps

_PILE = 0.03
"""The share of rows by which a remainder must pile up more than it does against another row's inputs."""

_LIFT = 1.4
"""And the factor by which it must. It is well under what the judge will ask."""


class Proposal(NamedTuple):
    expression: Expression
    is_factor: bool = False  # the remainder multiplies it, in place of being added
    is_fitted: bool = False  # its coefficients come from a regression

    def with_remainder(self, remainder: Expression | float) -> Expression:
        if self.is_factor:
            return call("*", remainder, self.expression)
        return self.expression + remainder


class Terms(NamedTuple):
    """What a formula may be made of: columns, gaps between dates, or their products."""

    expressions: list[Expression]
    values: np.ndarray  # (terms, rows)

    def take(self, places: Iterable[int]) -> "Terms":
        places = list(places)
        return Terms([self.expressions[place] for place in places], self.values[places])

    def first(self, n_terms: int) -> "Terms":
        return Terms(self.expressions[:n_terms], self.values[:n_terms])


def from_functions(target: np.ndarray, terms: Terms, tolerance: float) -> Iterator[Proposal]:
    """Logarithms and roots. Each keeps its input's order, so only the first, most related, terms are tried."""
    with np.errstate(all="ignore"):
        values = np.array([function.evaluate({ARGUMENT.key: terms.values[:3]}) for function in FUNCTIONS])
    # An input may have been rounded since. But on a short scale, nearly anything is within a few steps.
    is_short_scale = np.fmax.reduce(np.abs(target)) < _SHORT_SCALE * tolerance
    reach = tolerance if is_short_scale else 4 * tolerance
    n_matching = (np.abs(values - target) <= reach).sum(2)
    for term, function in np.argwhere(0.3 * len(target) < n_matching.T):
        yield Proposal(FUNCTIONS[function].replaced({ARGUMENT: terms.expressions[term]}))


def from_piles(target: np.ndarray, terms: Terms, tolerance: float) -> Iterator[Proposal]:
    """Differences, ratios, sums and products that come out the same in many rows."""
    if not terms.expressions:
        return
    terms = terms._replace(values=np.where(terms.values == 0, np.nan, terms.values))
    # Beside its own row's inputs, and then beside another's.
    targets = np.array([target, np.roll(target, -1)])
    yield from _with_an_offset(targets, terms, tolerance)
    yield from _with_a_rate(targets, terms)
    yield from _of_two_terms(targets, terms, tolerance)


def _with_an_offset(targets: np.ndarray, terms: Terms, tolerance: float) -> Iterator[Proposal]:
    with np.errstate(over="ignore"):
        differences = (targets[:, None] - terms.values) / (2 * tolerance)
    for place in _most_piled(differences):
        yield Proposal(terms.expressions[place])


def _with_a_rate(targets: np.ndarray, terms: Terms) -> Iterator[Proposal]:
    """Of one term, or of the product of two. Rates within about 1% of each other are taken for the same."""
    n_terms = len(terms.expressions)
    first, second = pairs_among(min(n_terms, MOST_FACTORS))
    logs = 100 * np.log(np.abs(terms.values))
    logs = np.concatenate([logs, logs[first] + logs[second]])
    for place in _most_piled(100 * np.log(np.abs(targets[:, None])) - logs):
        if place < n_terms:
            expression = terms.expressions[place]
        else:
            expression = (
                terms.expressions[first[place - n_terms]] * terms.expressions[second[place - n_terms]]
            )
        yield Proposal(expression, is_factor=True)


def _of_two_terms(targets: np.ndarray, terms: Terms, tolerance: float) -> Iterator[Proposal]:
    own, by_chance = (count_results(terms.values, target, tolerance) for target in targets)
    for symbol, excess in zip(_SYMBOLS, _excess(own, by_chance) / targets.shape[1], strict=True):
        left, right = divmod(excess.argmax(), len(terms.expressions))
        if excess[left, right] > _PILE:
            yield Proposal(call(symbol, terms.expressions[left], terms.expressions[right]))


def with_another_term(
    proposal: Proposal, remainders: np.ndarray, terms: Terms, tolerance: float
) -> Proposal | None:
    """With the term that, added or taken away, makes its `remainders` pile up most; if any helps."""
    changes = np.vstack([np.zeros(len(remainders)), terms.values, -terms.values])
    piled = _piled((remainders - changes) / (2 * tolerance))
    if piled.max() <= piled[0] + _PILE / 3:
        return None
    sign, place = divmod(int(piled.argmax()) - 1, len(terms.expressions))
    return proposal._replace(expression=call("+-"[sign], proposal.expression, terms.expressions[place]))


def _most_piled(remainders: np.ndarray) -> list[int]:
    """The best two terms. `remainders` is (own and by chance, terms, rows), in units of a pile's width."""
    excess = _excess(*_piled(remainders))
    return [place for place in np.argsort(-excess)[:2] if excess[place] > _PILE]


def _piled(remainders: np.ndarray) -> np.ndarray:
    """About the share of rows in the largest pile: the root of the chance that two rows round alike."""
    return np.sqrt(2 * count_ties(np.rint(remainders))) / remainders.shape[-1]


def _excess(own: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    return (own - by_chance) * (own > _LIFT * by_chance)


@cache
def pairs_among(n_terms: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(n_terms, 1)


@kernel
def count_results(parts: np.ndarray, target: np.ndarray, tolerance: float) -> np.ndarray:
    """(`_SYMBOLS`, parts, parts): the rows in which two different parts give the target. No part is zero."""
    counts = np.zeros((4, len(parts), len(parts)), np.int64)
    for first in range(len(parts)):
        for second in range(len(parts)):
            if first == second:
                continue
            sums = differences = products = ratios = 0
            for row in range(len(target)):
                left = parts[first, row]
                right = parts[second, row]
                result = target[row]
                sums += abs(left + right - result) <= tolerance
                differences += abs(left - right - result) <= tolerance
                products += abs(left * right - result) <= tolerance
                ratios += abs(left - result * right) <= tolerance * abs(right)
            counts[0, first, second] = sums
            counts[1, first, second] = differences
            counts[2, first, second] = products
            counts[3, first, second] = ratios
    return counts
