"""Guess, from a few hundred rows, the expressions that a number may follow. `arithmetic.py` judges them."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sdv_nogan2.rules.formulas import evaluate

_MOST_RELATED, _MOST_FACTORS = 16, 8
_MOST_TERMS = 12
_FUNCTIONS = ("log({})", "log(1 + {})", "log({}) / log(10)", "sqrt({})")
_PILE = 0.03
"""The share of rows by which a remainder must pile up more than it does against another row's inputs."""

_KEPT_ROWS = 0.8
"""A regression is fitted to the share of rows that suits it best, so that exceptions do not bend it."""

_CLOSE = 0.02
"""A regression is worth rounding into a formula once its typical error is this share of the column's spread."""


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
    for text, values in zip(terms.texts[:3], terms.values, strict=False):
        for template in _FUNCTIONS:
            if np.mean(np.abs(evaluate(template.format("c0"), {0: values}) - target) <= 4 * tolerance) > 0.3:
                yield Proposal(template.format(text))


def from_piles(target: np.ndarray, terms: Terms, tolerance: float) -> Iterator[Proposal]:
    """Differences, ratios, sums and products that come out the same in many rows."""
    texts, values = terms
    first, second = np.triu_indices(min(len(texts), _MOST_FACTORS), 1)
    bases = np.vstack([values, values[first] * values[second]])
    names = [*texts, *(f"{texts[a]} * {texts[b]}" for a, b in zip(first, second, strict=True))]
    bases = np.where(bases == 0, np.nan, bases)
    with np.errstate(all="ignore"):
        both = np.array([bases, np.roll(bases, 1, 1)])
        ratios = np.rint(100 * np.log(np.abs(target / both)))
        differences = np.rint((target - both[:, : len(texts)]) / (2 * tolerance))
    for remainders, is_factor in ((differences, False), (ratios, True)):
        excess = np.subtract(*_piled(remainders))
        yield from (
            Proposal(names[place], is_factor) for place in np.argsort(-excess)[:2] if excess[place] > _PILE
        )
    parts = bases[: len(texts)]
    for symbol, operation in (("+", np.add), ("-", np.subtract), ("*", np.multiply), ("/", np.divide)):
        sums = operation(parts[:, None], parts)
        excess = np.subtract(
            *(np.mean(np.abs(sums - one) <= tolerance, 2) for one in (target, np.roll(target, 1)))
        )
        np.fill_diagonal(excess, 0)
        a, b = np.unravel_index(excess.argmax(), excess.shape)
        if excess[a, b] > _PILE:
            yield Proposal(f"{texts[a]} {symbol} {texts[b]}")


def _piled(remainders: np.ndarray) -> np.ndarray:
    """About the share of rows in the largest pile: the root of the chance that two rows agree."""
    ordered, places = np.sort(remainders), np.arange(remainders.shape[-1])
    starts = np.maximum.accumulate(np.where(ordered != np.roll(ordered, 1, -1), places, 0), -1)
    return np.sqrt(2 * (places - starts).sum(-1)) / len(places)


def extended(base: np.ndarray, target: np.ndarray, terms: Terms, tolerance: float) -> str | None:
    """The term that, added or taken away, makes the remainder pile up most; if any helps."""
    changes = np.vstack([np.zeros(len(base)), terms.values, -terms.values])
    piled = _piled(np.rint((target - base - changes) / (2 * tolerance)))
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
        whole = 1 if np.nanmax(target) <= 1 else 100
        for values, is_share in ((np.abs(target), False), (target / (whole - target), True)):
            if (not is_share or np.nanmax(target) <= whole) and (
                fit := _pursue(np.log(values), logs, None, 1e-9)
            ):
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
    texts, values = terms.take(np.flatnonzero(2 * np.isfinite(terms.values[:, rows]).sum(1) > rows.sum()))
    target, values = target[rows], values[:, rows]
    if (
        len(target) < 2 * _MOST_TERMS
        or not texts
        or not (spread := np.abs(target - np.median(target)).mean())
    ):
        return None
    if factors is not None:
        pairs = list(combinations(range(len(factors.texts)), 2))
        parts = factors.values[:, rows]
        texts = texts + [f"{factors.texts[a]} * {factors.texts[b]}" for a, b in pairs]
        values = np.vstack([values, *(parts[a] * parts[b] for a, b in pairs)])
    values = np.where(np.isfinite(values), values, 0)
    kept = np.ones(len(target), bool)
    for turn in range(3):
        chosen = _select(target[kept], values[:, kept], tolerance)
        design = np.vstack([np.ones(len(target)), values[chosen]])
        for _ in range(3):
            scales = np.abs(design[:, kept]).max(1) + 1e-300
            inverse = np.linalg.pinv(design[:, kept].T / scales) / scales[:, None]
            errors = np.abs(target - (coefficients := inverse @ target[kept]) @ design)
            kept = errors <= max(np.quantile(errors, _KEPT_ROWS), 2 * tolerance)
        if not chosen or errors[kept].mean() > _CLOSE * spread * 3 ** (2 - turn):
            return None
        if errors[kept].mean() <= tolerance:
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
            values = np.vstack([values, *(values[term] * np.nan_to_num(parts[j]) for term, j in grown)])
    noise = max(np.sqrt(np.mean(errors[kept] ** 2)), tolerance / 2)
    return (
        Terms([texts[term] for term in chosen], design[1:]),
        coefficients,
        noise * np.sqrt((inverse**2).sum(1)),
    )


def _select(target: np.ndarray, values: np.ndarray, tolerance: float) -> list[int]:
    """Add the best term while that helps much, then drop those that later ones made needless."""
    centred, target = values - values.mean(1, keepdims=True), target - target.mean()
    centred /= np.sqrt((centred**2).sum(1, keepdims=True)) + 1e-300
    rest, left, enough = centred.copy(), target.copy(), len(target) * tolerance**2 / 2
    chosen: list[int] = []
    while len(chosen) < _MOST_TERMS and left @ left > enough:
        norms = (rest**2).sum(1)
        gains = np.where(norms > 1e-12, (rest @ left) ** 2 / np.maximum(norms, 1e-12), 0)
        # Of terms that do equally well, the first is the simplest.
        best = int(np.argmax(gains >= gains.max() * (1 - 1e-9)))
        if gains[best] < 0.06 * (left @ left):
            break
        chosen.append(best)
        direction = rest[best] / np.sqrt(norms[best])
        left -= direction * (direction @ left)
        rest -= np.outer(rest @ direction, direction)
    while len(chosen) > 1:
        inverse = np.linalg.pinv(centred[chosen] @ centred[chosen].T, 1e-14)
        coefficients = inverse @ centred[chosen] @ target
        losses = coefficients**2 / np.diag(inverse)
        if losses.min() > 0.1 * max(np.sum((target - coefficients @ centred[chosen]) ** 2), enough):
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
