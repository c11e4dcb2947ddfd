"""Judge an expression by whether its remainder piles up, on units that had no say in proposing it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import xlogy

from sdv_nogan2.nogan2.units import MIN_GROUP, Units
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


class Piles(NamedTuple):
    remainders: list[float]
    gain: float  # nats for each row, over drawing the column by itself
    is_whole: bool = False  # the remainders outside the piles are worth modelling too
    share: float = 0.0  # of the rows, in the piles

    @property
    def is_exact(self) -> bool:
        return len(self.remainders) == 1 and self.share == 1


def densities(values: np.ndarray, steps: np.ndarray | float) -> np.ndarray:
    """The chance of falling within a step of each value, by its nearest neighbours on either side."""
    ordered = np.sort(values)
    low, high = (
        np.searchsorted(ordered, values - steps / 2),
        np.searchsorted(ordered, values + steps / 2, "right"),
    )
    first, last = np.maximum(low - _NEIGHBOURS, 0), np.minimum(high - 1 + _NEIGHBOURS, len(values) - 1)
    smooth = (last - first) * steps / (ordered[last] - ordered[first] + steps)
    return np.maximum(np.maximum(high - low - 1, smooth), 1e-12) / len(values)


def remainder_chances(amounts: np.ndarray, base: np.ndarray, is_factor: bool, step: float) -> np.ndarray:
    """Of each amount, if the remainder had a distribution of its own. NaN where there is no remainder."""
    with np.errstate(all="ignore"):
        remainders, steps = (
            (amounts / base, step / np.abs(base)) if is_factor else (amounts - base, np.full(len(base), step))
        )
    chances, rows = np.full(len(base), np.nan), np.isfinite(remainders)
    if rows.sum() > 1:
        chances[rows] = densities(remainders[rows], steps[rows])
    return chances


def judge(proposal: Proposal, base: np.ndarray, inputs: dict[int, np.ndarray], target: Target) -> Piles:
    """A remainder with no exact pile still counts if it gathers in narrow peaks, as payments do near whole months."""
    piles, is_factor = _find_piles(proposal, base, inputs, target), proposal.is_factor
    if np.nanmedian(np.abs(np.r_[target.amounts, 0])) < _FEWEST_STEPS * target.step:
        steps = base[np.isfinite(base)] / target.step
        is_rounded = np.median(np.r_[np.abs(steps - np.rint(steps)), 0]) > _OFF_GRID
        if (is_factor and piles.share < _ALL) or (is_rounded and piles.share < _NEARLY_ALL):
            return Piles([], 0.0)
    least = _ALL if len(inputs) > 2 else _NEARLY_ALL
    if proposal.is_fitted and (len(piles.remainders) != 1 or piles.share < least):
        return Piles([], 0.0)
    if len(piles.remainders) > 1 and pd.Series(target.amounts).nunique() < _FEWEST_VALUES * len(
        piles.remainders
    ):
        return Piles([], 0.0)  # so many constants would fit any codes
    if piles.is_exact:
        return piles
    # Rows that repeat each other, as a unit's often do, would make peaks of any remainder.
    base = np.where(pd.Series(target.amounts + 1j * base).duplicated(), np.nan, base)
    fine = remainder_chances(target.amounts, base, is_factor, target.step)
    rows = ~np.isnan(fine)
    if rows.sum() < 8 * _NEIGHBOURS:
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
        peaks, own = _peakedness(target, base, is_factor, rows), _peakedness(target, 0 * base, False, rows)
        if not peaks - own > _PEAKED + 2 / np.sqrt(rows.sum()):
            return piles
    return piles._replace(gain=max(piles.gain, float(gains[rows].sum() / len(rows))), is_whole=True)


def matches(
    base: np.ndarray, remainders: np.ndarray, is_factor: bool, amounts: np.ndarray, tolerance: np.ndarray
) -> np.ndarray:
    """(remainders, rows): where each gives the amount."""
    remainders = np.asarray(remainders, float)[:, None]
    return np.abs((base * remainders if is_factor else base + remainders) - amounts) <= tolerance


def _peakedness(target: Target, base: np.ndarray, is_factor: bool, rows: np.ndarray) -> float:
    """The nats for each row that are lost when the remainder's narrow peaks are blurred out."""
    amounts, base = target.amounts[rows], base[rows]
    remainders = amounts / base if is_factor else amounts - base
    blur = _BLUR * np.ptp(np.quantile(remainders, [0.25, 0.75]))
    blurred = remainders + np.random.default_rng(0).normal(0, blur, len(remainders))
    smooth = np.rint((blurred * base if is_factor else blurred + base) / target.step) * target.step
    real, made = (remainder_chances(one, base, is_factor, target.step) for one in (amounts, smooth))
    return float(np.log(real / made).mean())


def _find_piles(proposal: Proposal, base: np.ndarray, inputs: dict[int, np.ndarray], target: Target) -> Piles:
    """`base` is the expression's value. A pile must stand out from its neighbours, and need each of the inputs."""
    is_factor, amounts = proposal.is_factor, target.amounts
    tried = _common_remainders(base, is_factor, target)

    def hits_of(bases: np.ndarray, remainders: np.ndarray, shift: float = 0) -> np.ndarray:
        return matches(bases, remainders, is_factor, amounts + shift, target.tolerance)

    hits, nearby = (
        hits_of(base, tried),
        np.mean([hits_of(base, tried, sign * target.grid).sum(1) for sign in (-1, 1)], axis=0),
    )
    places = np.flatnonzero(hits.sum(1) >= np.maximum(_STANDS_OUT * nearby, MIN_GROUP))
    if not len(places):
        return Piles([], 0.0)
    # Rows that match just as well with another row's input say nothing of that input.
    shuffled = [evaluate(proposal.expression, inputs | {j: np.roll(inputs[j], 7)}) for j in inputs]
    by_chance = np.array([hits_of(one, tried[places]) for one in shuffled])
    is_open, gain = ~np.isnan(amounts), 0.0
    found: list[float] = []
    n_rows = int(is_open.sum())
    for turn in np.argsort(-hits[places].sum(1), kind="stable"):
        rows = hits[places[turn]] & is_open
        count, chances = rows.sum(), (by_chance[:, turn] & is_open).sum(1)
        chance = max(chances.min(), nearby[places[turn]], 0.5)
        if count < max(_STANDS_OUT * chance, MIN_GROUP) or not found and count - chances.max() < MIN_GROUP:
            continue
        n_units, nats = (
            len(set(target.units.of_rows[rows].tolist())),
            count * np.log(count / chance) - count + chance,
        )
        if (
            n_units >= MIN_GROUP
            and nats * n_units / count >= _EVIDENCE
            and len(set(amounts[rows].tolist())) >= _FEWEST_VALUES
        ):
            found.append(float(f"{tried[places[turn]]:.9g}") + 0.0)
            gain += np.log(count / n_rows / target.chances[rows]).sum()
            is_open &= ~rows
    gain += xlogy(is_open.sum(), is_open.sum() / n_rows)
    return Piles(found, float(gain / len(amounts)) if found else 0.0, share=1 - is_open.sum() / n_rows)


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
        common.append(
            values[np.argsort(-counts, kind="stable")[: min(_MOST_TRIED, np.sum(counts >= MIN_GROUP))]]
        )
    return pd.unique(np.concatenate([*common, [_precise_rate(base, target)] if is_factor else []]))


def _precise_rate(base: np.ndarray, target: Target) -> float:
    """The middle of the rates that suit the most rows, as a conversion between units needs more than four digits."""
    with np.errstate(all="ignore"):
        ends = np.sort([(target.amounts + sign * target.tolerance) / base for sign in (-1, 1)], axis=0)
    lows, highs = np.sort(ends[:, np.isfinite(ends).all(0)])
    n_closed = np.asarray(np.searchsorted(highs, lows))
    best = int(np.argmax(np.arange(len(lows)) - n_closed))
    return (
        (lows[best] + highs[n_closed[best]]) / 2
        if best - n_closed[best] >= _NEARLY_ALL * len(lows)
        else np.nan
    )
