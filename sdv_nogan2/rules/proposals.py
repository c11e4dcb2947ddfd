"""Guess, from a few hundred rows, the expressions that a number may follow. `arithmetic.py` judges them."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.order_statistics import count_ties, quantile
from sdv_nogan2.compiled import kernel
from sdv_nogan2.rules.formulas import evaluate

_MOST_RELATED, _MOST_FACTORS = 16, 8
_MOST_TERMS = 12
_FUNCTIONS = ("log({})", "log(1 + {})", "log({}) / log(10)", "sqrt({})")
_SYMBOLS = "+-*/"
_PILE = 0.03
"""The share of rows by which a remainder must pile up more than it does against another row's inputs."""

_LIFT = 1.4
"""And the factor by which it must. It is well under what the judge will ask."""

_KEPT_ROWS = 0.8
"""A regression is fitted to the share of rows that suits it best, so that exceptions do not bend it."""

_CLOSE = 0.02
"""A regression is worth rounding into a formula once its typical error is this share of the column's spread."""

_HOPELESS = 0.3
"""The same share, if it is left once the worst rows are out, that no further trimming makes good."""


class Proposal(NamedTuple):
    expression: str
    is_factor: bool = False  # the remainder multiplies it, in place of being added
    is_fitted: bool = False  # its coefficients come from a regression


class Terms(NamedTuple):
    """Candidate inputs: their expressions, and (terms, rows) amounts."""

    texts: list[str]
    values: np.ndarray

    def take(self, places: np.ndarray | list[int]) -> "Terms":
        return Terms([self.texts[place] for place in places], self.values[places])


def most_related(terms: Terms, correlations: np.ndarray) -> Terms:
    return terms.take(np.argsort(-np.abs(correlations), kind="stable")[:_MOST_RELATED])


def from_functions(target: np.ndarray, terms: Terms, tolerance: float) -> Iterator[Proposal]:
    """Logarithms and roots. Each keeps its input's order, so only the most related terms are tried."""
    values = np.array([evaluate(template.format("c0"), {0: terms.values[:3]}) for template in _FUNCTIONS])
    for term, function in np.argwhere(
        0.3 * len(target) < (np.abs(values - target) <= 4 * tolerance).sum(2).T
    ):
        yield Proposal(_FUNCTIONS[function].format(terms.texts[term]))


def from_piles(target: np.ndarray, terms: Terms, tolerance: float) -> Iterator[Proposal]:
    """Differences, ratios, sums and products that come out the same in many rows."""
    texts, parts = terms.texts, np.where(terms.values == 0, np.nan, terms.values)
    first, second = _pairs(min(len(texts), _MOST_FACTORS))
    targets = np.array([target, np.roll(target, -1)])
    logs = 100 * np.log(np.abs(parts))
    ratios = 100 * np.log(np.abs(targets[:, None])) - np.concatenate([logs, logs[first] + logs[second]])
    with np.errstate(over="ignore"):
        differences = (targets[:, None] - parts) / (2 * tolerance)
    for remainders, is_factor in ((differences, False), (ratios, True)):
        excess = _excess(*_piled(remainders))
        for place in (place for place in np.argsort(-excess)[:2] if excess[place] > _PILE):
            factors = [place] if (pair := place - len(texts)) < 0 else [first[pair], second[pair]]
            yield Proposal(" * ".join(texts[factor] for factor in factors), is_factor)
    own, by_chance = (count_results(parts, one, tolerance) for one in targets)
    for symbol, excess in zip(_SYMBOLS, _excess(own, by_chance) / len(target), strict=True):
        a, b = divmod(excess.argmax(), len(texts))
        if excess[a, b] > _PILE:
            yield Proposal(f"{texts[a]} {symbol} {texts[b]}")


def _excess(own: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    return (own - by_chance) * (own > _LIFT * by_chance)


@cache
def _pairs(n_terms: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(n_terms, 1)


@kernel
def count_results(parts: np.ndarray, target: np.ndarray, tolerance: float) -> np.ndarray:
    """(`_SYMBOLS`, parts, parts): the rows in which two different parts give the target. No part is zero."""
    counts = np.zeros((4, len(parts), len(parts)), np.int64)
    for a in range(len(parts)):
        for b in range(len(parts)):
            sums = differences = products = ratios = 0
            for row in range(len(target) if a != b else 0):
                left, right, result = parts[a, row], parts[b, row], target[row]
                sums += abs(left + right - result) <= tolerance
                differences += abs(left - right - result) <= tolerance
                products += abs(left * right - result) <= tolerance
                ratios += abs(left - result * right) <= tolerance * abs(right)
            counts[0, a, b], counts[1, a, b] = sums, differences
            counts[2, a, b], counts[3, a, b] = products, ratios
    return counts


def _piled(remainders: np.ndarray) -> np.ndarray:
    """About the share of rows in the largest pile: the root of the chance that two rows round alike."""
    return np.sqrt(2 * count_ties(np.rint(remainders))) / remainders.shape[-1]


def extended(base: np.ndarray, target: np.ndarray, terms: Terms, tolerance: float) -> str | None:
    """The term that, added or taken away, makes the remainder pile up most; if any helps."""
    changes = np.vstack([np.zeros(len(base)), terms.values, -terms.values])
    piled = _piled((target - base - changes) / (2 * tolerance))
    best = int(piled.argmax()) - 1
    return (
        f" {'+-'[best // len(terms.texts)]} {terms.texts[best % len(terms.texts)]}"
        if piled.max() > piled[0] + _PILE / 3
        else None
    )


def from_regressions(
    target: np.ndarray, terms: Terms, factors: Terms, tolerance: float
) -> Iterator[Proposal]:
    """Sums of any terms and of their products with `factors`, then plain products and shares, by way of logarithms."""
    if np.isnan(target).all():
        return
    if fit := _pursue(
        target, terms, factors.take(list(range(min(len(factors.texts), _MOST_FACTORS)))), tolerance
    ):
        for slack in (4, 0.3):
            yield from _sums(fit[0], fit[1], slack * fit[2], tolerance)
    with np.errstate(all="ignore"):
        logs = Terms(factors.texts, np.log(np.abs(factors.values)))
        whole = 1 if (most := np.nanmax(target)) <= 1 else 100
        for values, is_share in ((np.abs(target), False), (target / (whole - target), True)):
            if (not is_share or most <= whole) and (fit := _pursue(np.log(values), logs, None, 1e-9)):
                chosen, powers = fit[0].texts, fit[1][1:]
                if (
                    np.abs(powers - powers.round()).max() < 0.05
                    and np.abs(powers).max() < 3.5
                    and len(chosen) <= 4
                ):
                    yield from _products(chosen, powers.round().astype(int), whole if is_share else None)


def _products(texts: list[str], powers: np.ndarray, whole: int | None) -> Iterator[Proposal]:
    above, below = (
        [text for text, power in zip(texts, sign * powers, strict=True) for _ in range(power)]
        for sign in (1, -1)
    )
    if whole is None and (above or below):
        yield Proposal(" / ".join([" * ".join(above) or "1", *below]), is_factor=True)
    elif len(above) == len(below) == 1:
        yield Proposal(f"{whole} * {above[0]} / ({above[0]} + {below[0]})")


def _pursue(
    target: np.ndarray, terms: Terms, factors: Terms | None, tolerance: float
) -> tuple[Terms, np.ndarray, np.ndarray] | None:
    """Orthogonal least squares (Chen et al., 1989) on trimmed rows: the terms, coefficients and standard errors.

    None unless the fit is close. The intercept comes first.
    """
    rows = np.isfinite(target)
    target, values = target[rows], terms.values[:, rows]
    texts, values = Terms(terms.texts, values).take(
        np.flatnonzero(2 * np.isfinite(values).sum(1) > len(target))
    )
    if (
        len(target) < 2 * _MOST_TERMS
        or not texts
        or not (spread := np.abs(target - quantile(target, 0.5)).mean())
    ):
        return None
    if factors is not None:
        parts, (first, second) = factors.values[:, rows], _pairs(len(factors.texts))
        texts += [f"{factors.texts[a]} * {factors.texts[b]}" for a, b in zip(first, second, strict=True)]
        values = np.concatenate([values, parts[first] * parts[second]])
    values = np.where(np.isfinite(values), values, 0)
    kept = np.ones(len(target), bool)
    for turn in range(3):
        if not (chosen := _select(target[kept], values[:, kept], tolerance)):
            return None
        design = np.concatenate([np.ones((1, len(target))), values[chosen]])
        for trim in range(3):
            inverse = _inverse(design * kept)
            coefficients = inverse @ target
            # A second step wins back the digits that the normal equations lose.
            coefficients += inverse @ (target - coefficients @ design)
            errors = np.abs(target - coefficients @ design)
            kept = errors <= max(quantile(errors, _KEPT_ROWS), 2 * tolerance)
            error = errors @ kept / np.count_nonzero(kept)
            if trim and error > _HOPELESS * spread:
                return None
        if error > _CLOSE * spread * 3 ** (2 - turn):
            return None
        if error <= tolerance:
            break
        if factors is not None and turn == 0:
            # A price times its units may yet be multiplied by a discount.
            grown = [
                (term, j)
                for term in chosen
                for j, text in enumerate(factors.texts)
                if text not in texts[term].split(" * ")
            ]
            texts = texts + [f"{texts[term]} * {factors.texts[j]}" for term, j in grown]
            old, new = np.array(grown, np.intp).reshape(-1, 2).T
            values = np.concatenate([values, values[old] * np.nan_to_num(parts)[new]])
    noise = max(np.sqrt(np.mean(errors[kept] ** 2)), tolerance / 2)
    return (
        Terms([texts[term] for term in chosen], design[1:]),
        coefficients,
        noise * np.sqrt((inverse**2).sum(1)),
    )


def _inverse(design: np.ndarray) -> np.ndarray:
    """(terms, rows): what turns a target into its least-squares coefficients."""
    scales = np.abs(design).max(1, keepdims=True) + 1e-300
    return _inverse_gram(scaled := design / scales) @ scaled / scales


def _inverse_gram(values: np.ndarray) -> np.ndarray:
    gram = values @ values.T
    gram.flat[:: len(gram) + 1] += 1e-14 * gram.max()  # terms may repeat each other
    return np.linalg.inv(gram)


def _select(target: np.ndarray, values: np.ndarray, tolerance: float) -> list[int]:
    """Add the best term while that helps much, then drop those that later ones made needless."""
    centred, target = values - values.mean(1, keepdims=True), target - target.mean()
    centred /= np.sqrt(np.vecdot(centred, centred))[:, None] + 1e-300
    # The squared norm of what each term has left, apart from the `directions` of the chosen ones.
    norms, directions = np.vecdot(centred, centred), np.zeros((_MOST_TERMS, len(target)))
    left, enough = target.copy(), len(target) * tolerance**2 / 2
    chosen: list[int] = []
    while len(chosen) < _MOST_TERMS and (unexplained := left @ left) > enough:
        gains = (centred @ left) ** 2 / np.where(norms > 1e-12, norms, np.inf)
        # Of terms that do equally well, the first is the simplest.
        best = int((gains >= gains.max() * (1 - 1e-9)).argmax())
        if gains[best] < 0.06 * unexplained:
            break
        direction = centred[best] - directions @ centred[best] @ directions
        direction -= directions @ direction @ directions
        directions[len(chosen)] = direction = direction / np.sqrt(direction @ direction)
        chosen.append(best)
        left -= direction * (direction @ left)
        norms -= (centred @ direction) ** 2
    while len(chosen) > 1:
        inverse = _inverse_gram(own := centred[chosen])
        coefficients = inverse @ (own @ target)
        losses = coefficients**2 / inverse.diagonal()
        if losses.min() > 0.1 * max(np.sum((target - coefficients @ own) ** 2), enough):
            break
        chosen.pop(int(losses.argmin()))
    return chosen


def _sums(terms: Terms, coefficients: np.ndarray, errors: np.ndarray, tolerance: float) -> Iterator[Proposal]:
    """With the shortest coefficients that the fit allows, rounded each way; then of whole terms only."""
    if np.isfinite(coefficients).all():
        sizes = [_shortest(one, error) for one, error in zip(coefficients[1:], errors[1:], strict=True)]
        # A term that moves the result by less than its rounding only hides in it.
        is_small = np.abs(coefficients[1:]) * terms.values.std(1) < 2 * tolerance
        sizes = [
            "0" if small and size.lstrip("-") != "1" else size
            for size, small in zip(sizes, is_small, strict=True)
        ]
        exact = _sum(terms.texts, sizes)
        offset = coefficients[0] + (coefficients[1:] - [_value(size) for size in sizes]) @ terms.values.mean(
            1
        )
        step = 2 * tolerance / 1.0002
        if exact and abs(abs(offset / step) - 0.5) < 0.3:
            function = "floor" if offset < 0 else "ceil"
            rounded = (
                f"{function}({exact})"
                if round(step, 6) == 1
                else f"{function}(({exact}) / {step:.6g}) * {step:.6g}"
            )
            yield Proposal(rounded, is_fitted=True)
        constant = _shortest(offset, max(errors[0], tolerance / 10))
        yield from (
            [Proposal(f"{exact} + {constant}".replace("+ -", "- "), is_fitted=True)]
            if exact and abs(offset) > tolerance / 2
            else []
        )
        whole = _sum(
            terms.texts, [f"{one:.0f}" if abs(abs(one) - 1) < 0.15 else "0" for one in coefficients[1:]]
        )
        yield from (Proposal(one, is_fitted=one != whole) for one in dict.fromkeys([whole, exact]) if one)


def _shortest(value: float, error: float) -> str:
    """In the fewest digits, as a decimal or as a whole number's part."""
    for digits in range(12):
        if abs(value) <= error:
            return "0"
        options = [
            f"{value:.{digits}e}",
            f"1 / {1 / value:.{digits}e}",
            *[f"{value * 9:.0f} / 9"] * (digits == 2),
        ]
        for option in options:
            if abs(_value(option) - value) <= error:
                return " / ".join(f"{float(part):.12g}" for part in option.split(" / "))
    return repr(float(value))


def _value(text: str) -> float:
    above, _, below = text.partition(" / ")
    return float(above) / float(below or 1)


def _sum(texts: list[str], sizes: list[str]) -> str:
    """Added terms first."""
    parts = []
    for text, size in sorted(zip(texts, sizes, strict=True), key=lambda pair: _value(pair[1]) < 0):
        above, slash, below = size.replace("-", "", size.count("-") - size.count("e-")).partition(" / ")
        product = (text if above == "1" else f"{above} * {text}") + slash + below
        parts += [f"{'-' if _value(size) < 0 else '+'} {product}"] * (_value(size) != 0)
    return " ".join(parts).removeprefix("+ ")
