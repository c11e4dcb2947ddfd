"""Judge an expression by whether its remainder piles up, on units that had no say in proposing it."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from sdv_nogan2.columns.order_statistics import inner_range, quantile
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.rules.formulas import evaluate
from sdv_nogan2.rules.proposals import Proposal

_MOST_TRIED = 24
_EVIDENCE, _STANDS_OUT = 9.0, 2.5
"""The nats, and the ratio, by which a pile must exceed what chance would give."""

_BLUR = 0.15  # of the remainders' interquartile range
_NEARLY_ALL, _ALL = 0.9, 0.995
"""Of the rows, for a formula with fitted coefficients. Enough of those would match a share of any column."""

_NEIGHBOURS = 6
_TELLING_SHARE = 0.15
_FEWEST_STEPS = 50
"""Between smaller numbers, rounding lets many rates match, and gathers a smooth remainder into a pile."""

_OFF_GRID = 0.05  # of a step

_WHOLE_GAIN, _PEAKED = 0.8, 0.35
"""Nats for each row: over drawing the column by itself, and over a smooth distribution of the remainder."""

_FEWEST_VALUES = 3
"""Two columns that are often both 40 follow no formula."""


class Target(NamedTuple):
    """A column in the held-out rows."""

    amounts: np.ndarray  # NaN in rows that can show no rule: nulls, zeros, and the column's own common value
    tolerance: np.ndarray
    step: float  # to which the column is rounded
    grid: float  # the usual distance between neighbouring values
    chances: np.ndarray  # of each row's value, with no rule
    units: Units
    size: float  # of a typical amount
    n_values: int


class Piles(NamedTuple):
    remainders: list[float]
    gain: float  # nats for each row, over drawing the column by itself
    is_whole: bool = False  # the remainders outside the piles are worth modelling too
    share: float = 0.0  # of the rows, in the piles

    @property
    def is_exact(self) -> bool:
        return len(self.remainders) == 1 and self.share == 1


def densities(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The chance of falling within a step of each value, by its nearest neighbours on either side."""
    order, chances = values.argsort(), np.empty(len(values))
    ordered, steps = values[order], steps[order]
    low = ordered.searchsorted(ordered - steps / 2)
    high = ordered.searchsorted(ordered + steps / 2, "right") - 1
    first, last = np.maximum(low - _NEIGHBOURS, 0), np.minimum(high + _NEIGHBOURS, len(values) - 1)
    smooth = (last - first) * steps / (ordered[last] - ordered[first] + steps)
    chances[order] = np.maximum(np.maximum(high - low, smooth), 1e-12) / len(values)
    return chances


def remainder_chances(amounts: np.ndarray, base: np.ndarray, is_factor: bool, step: float) -> np.ndarray:
    """Of each amount, if the remainder had a distribution of its own. NaN where there is no remainder."""
    with np.errstate(all="ignore"):
        remainders, steps = (
            (amounts / base, step / np.abs(base)) if is_factor else (amounts - base, np.full(len(base), step))
        )
    chances, rows = np.full(len(base), np.nan), np.isfinite(remainders)
    if np.count_nonzero(rows) > 1:
        chances[rows] = densities(remainders[rows], steps[rows])
    return chances


def judge(proposal: Proposal, base: np.ndarray, inputs: dict[int, np.ndarray], target: Target) -> Piles:
    """A remainder with no exact pile still counts if it gathers in narrow peaks, as payments do near whole months."""
    least, is_factor = _least_share(proposal, base, len(inputs), target), proposal.is_factor
    piles = _find_piles(proposal, base, inputs, target, least)
    if piles.share < least or proposal.is_fitted and len(piles.remainders) != 1:
        return Piles([], 0.0)
    if len(piles.remainders) > 1 and target.n_values < _FEWEST_VALUES * len(piles.remainders):
        return Piles([], 0.0)  # so many constants would fit any codes
    if piles.is_exact:
        return piles
    # Rows that repeat each other, as a unit's often do, would make peaks of any remainder.
    pairs = target.amounts + np.pi * base  # an irrational weight keeps different pairs apart
    order, base = pairs.argsort(), base.copy()
    base[order[1:][np.diff(pairs[order]) == 0]] = np.nan
    fine = remainder_chances(target.amounts, base, is_factor, target.step)
    rows = ~np.isnan(fine)
    if (n_rows := np.count_nonzero(rows)) < 8 * _NEIGHBOURS:
        return piles
    gains = np.log(fine / target.chances)
    is_rest = rows & ~matches(
        base, np.array(piles.remainders), is_factor, target.amounts, target.tolerance
    ).any(0)
    # A row that its own value explains better will be an exception, and loses nothing.
    if not is_rest.any() or np.maximum(gains[is_rest], 0).mean() < _WHOLE_GAIN:
        return piles
    if piles.share < _TELLING_SHARE:
        # A regression follows a smooth remainder just as well, and keeps the peaks of the column itself.
        peaks = _peakedness(target, base, is_factor, fine)
        if not peaks > _PEAKED:
            return piles
        none = np.where(rows, 0.0, np.nan)
        own = _peakedness(target, none, False, remainder_chances(target.amounts, none, False, target.step))
        if not peaks - own > _PEAKED + 2 / np.sqrt(n_rows):
            return piles
    return piles._replace(gain=max(piles.gain, float(gains[rows].sum() / len(rows))), is_whole=True)


def _least_share(proposal: Proposal, base: np.ndarray, n_inputs: int, target: Target) -> float:
    """Of the rows, that must lie in piles."""
    is_small = target.size < _FEWEST_STEPS * target.step
    if is_small and proposal.is_factor or proposal.is_fitted and n_inputs > 2:
        return _ALL
    steps = base[np.isfinite(base)] / target.step
    is_rounded = is_small and quantile(np.append(np.abs(steps - np.rint(steps)), 0), 0.5) > _OFF_GRID
    return _NEARLY_ALL if proposal.is_fitted or is_rounded else 0.0


def matches(
    base: np.ndarray, remainders: np.ndarray, is_factor: bool, amounts: np.ndarray, tolerance: np.ndarray
) -> np.ndarray:
    """(remainders, rows): where each gives the amount."""
    remainders = np.asarray(remainders, float)[:, None]
    return np.abs((base * remainders if is_factor else base + remainders) - amounts) <= tolerance


def _peakedness(target: Target, base: np.ndarray, is_factor: bool, chances: np.ndarray) -> float:
    """The nats for each row that are lost when the remainder's narrow peaks are blurred out."""
    rows = ~np.isnan(chances)
    amounts, base = target.amounts[rows], base[rows]
    remainders = amounts / base if is_factor else amounts - base
    blur = _BLUR * inner_range(remainders, 0.25)
    blurred = remainders + np.random.default_rng(0).normal(0, blur, len(remainders))
    smooth = np.rint((blurred * base if is_factor else blurred + base) / target.step) * target.step
    return float(np.log(chances[rows] / remainder_chances(smooth, base, is_factor, target.step)).mean())


def _find_piles(
    proposal: Proposal, base: np.ndarray, inputs: dict[int, np.ndarray], target: Target, least: float
) -> Piles:
    """`base` is the expression's value. A pile must stand out from its neighbours, and need each of the inputs."""
    is_factor, amounts = proposal.is_factor, target.amounts
    lows, highs = _ends(base, is_factor, target)
    tried = _common_remainders(base, is_factor, target)
    tried = np.append(tried, _precise_rate(lows[0], highs[0])) if is_factor else tried
    counts, below, above = (
        low.searchsorted(tried, "right") - high.searchsorted(tried)
        for low, high in zip(lows, highs, strict=True)
    )
    nearby = np.maximum((below + above) / 2, 0.5)
    stands_out = (counts >= np.maximum(_STANDS_OUT * nearby, MIN_GROUP)) & (
        _nats(counts, nearby) >= _EVIDENCE
    )
    if counts[stands_out].sum() < max(least * lows.shape[1], 1):
        return Piles([], 0.0)
    places = np.flatnonzero(stands_out)[np.argsort(-counts[stands_out], kind="stable")]
    # Rows that match just as well with another row's input say nothing of that input.
    shuffled = [evaluate(proposal.expression, inputs | {j: np.roll(inputs[j], 7)}) for j in inputs]
    bases = np.array([base, *shuffled])
    is_open, gain = ~np.isnan(amounts), 0.0
    found: list[float] = []
    n_rows = int(is_open.sum())
    for remainder, place in dict(zip(tried[places], places, strict=True)).items():
        hits = matches(bases, np.array([remainder]), is_factor, amounts, target.tolerance) & is_open
        rows, (count, *chances) = hits[0], map(np.count_nonzero, hits)
        chance = max(min(chances), nearby[place])
        if count < max(_STANDS_OUT * chance, MIN_GROUP) or not found and count - max(chances) < MIN_GROUP:
            continue
        n_units = np.count_nonzero(np.bincount(target.units.of_rows[rows]))
        if (
            n_units >= MIN_GROUP
            and _nats(count, chance) * n_units / count >= _EVIDENCE
            and len(np.unique(amounts[rows])) >= _FEWEST_VALUES
        ):
            found.append(float(f"{remainder:.9g}") + 0.0)
            gain += np.log(count / n_rows / target.chances[rows]).sum()
            is_open &= ~rows
    gain += xlogy(n_open := np.count_nonzero(is_open), n_open / n_rows)
    return Piles(found, float(gain / len(amounts)) if found else 0.0, share=1 - n_open / n_rows)


def _nats(count: Any, chance: Any) -> Any:
    return xlogy(count, count / chance) - count + chance


def _ends(base: np.ndarray, is_factor: bool, target: Target) -> tuple[np.ndarray, np.ndarray]:
    """(3, rows), each sorted: the least and greatest remainders that give an amount, or its neighbour on each side."""
    rows = ~np.isnan(base + target.amounts) & ((base != 0) | (not is_factor))
    base, reach = base[rows], target.tolerance[rows]
    amounts = target.amounts[rows] + np.array([[0], [-target.grid], [target.grid]])
    middles, reach = (amounts / base, reach / np.abs(base)) if is_factor else (amounts - base, reach)
    return np.sort(middles - reach), np.sort(middles + reach)


def _common_remainders(base: np.ndarray, is_factor: bool, target: Target) -> np.ndarray:
    """The shortest rates come first, and so win a tie."""
    with np.errstate(all="ignore"):
        exact = target.amounts / base if is_factor else target.amounts - base
    exact = exact[np.isfinite(exact) & ((exact != 0) | (not is_factor))]
    if not len(exact):
        return exact
    units = 10 ** np.floor(np.log10(np.abs(exact))) if is_factor else target.step
    common = []
    for scale in (10, 100, 1000) if is_factor else (1,):
        values, counts = np.unique(np.rint(exact / units * scale) * units / scale, return_counts=True)
        values, counts = values[counts >= MIN_GROUP], counts[counts >= MIN_GROUP]
        common.append(values[np.argsort(-counts, kind="stable")[:_MOST_TRIED]])
    return np.concatenate(common)


def _precise_rate(lows: np.ndarray, highs: np.ndarray) -> list[float]:
    """The middle of the rates that suit nearly all rows, as a conversion between units needs more than four digits."""
    if not len(lows) or lows[len(lows) // 2] > highs[len(lows) // 4]:
        return []
    n_closed = highs.searchsorted(lows)
    best = int(np.argmax(np.arange(len(lows)) - n_closed))
    return (
        [(lows[best] + highs[n_closed[best]]) / 2] if best - n_closed[best] >= _NEARLY_ALL * len(lows) else []
    )
