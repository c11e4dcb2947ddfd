"""Judge an expression by whether its remainder piles up, on units that had no say in proposing it.

A *pile* is a value of the remainder that far more rows have than chance would give.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from sdv_nogan2.columns.order_statistics import inner_range, quantile, tally
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.rules.formulas.algebra import Amounts, evaluate
from sdv_nogan2.rules.formulas.proposals import Proposal
from sdv_nogan2.rules.formulas.remainders import NEIGHBOURS, Baseline

FEWEST_VALUES = 3
"""Of a result, in each pile. Two columns that are often both 40 follow no formula."""

_MOST_TRIED = 24
_SIDES = np.array([[0], [-1], [1]])

_EVIDENCE = 9.0
"""The nats by which a pile must exceed what chance would give."""

_STANDS_OUT = 2.5
"""And the ratio by which it must."""

_NEARLY_ALL = 0.9
"""Of the rows, for a formula with fitted coefficients. Enough of those would match a share of any column."""

_ALL = 0.995

_FEWEST_STEPS = 50
"""Between smaller numbers, rounding lets many rates match, and gathers a smooth remainder into a pile."""

_OFF_GRID = 0.05  # of a step

_WHOLE_GAIN = 0.8
"""Nats for each row outside the piles, over drawing the column by itself, for which its remainder is modelled."""

_TELLING_SHARE = 0.15
"""Of the rows. Smaller piles do not show that the remainder is the natural thing to model."""

_PEAKED = 0.35
"""Nats for each row that a remainder's peaks are worth, over a smooth distribution."""

_BLUR = 0.15  # of the remainders' interquartile range


class Target(NamedTuple):
    """A column in the held-out rows."""

    amounts: np.ndarray  # NaN in rows that can show no rule: nulls and zeros
    tolerance: np.ndarray
    step: float  # to which the column is rounded
    grid: float  # the usual distance between neighbouring values
    chances: np.ndarray  # of each row's value, with no rule
    units: Units
    size: float  # of a typical amount


class Piles(NamedTuple):
    remainders: list[float]
    gain: float  # nats for each row, over drawing the column by itself
    is_whole: bool = False  # the remainders outside the piles are worth modelling too
    share: float = 0.0  # of the rows, in the piles


def judge(proposal: Proposal, baseline: Baseline, inputs: Amounts, target: Target) -> Piles:
    """`baseline` is the proposal's value for these `inputs`. A proposal that fails has no gain."""
    least_share = _least_share(proposal, baseline, target)
    piles = _find_piles(proposal, baseline, inputs, target, least_share)
    n_piles = len(piles.remainders)
    if piles.share < least_share or (proposal.is_fitted and n_piles != 1):
        return Piles([], 0.0)
    if n_piles == 1 and piles.share == 1:
        return piles
    gain = _gain_of_every_remainder(piles, _without_repeats(baseline, target), target)
    if gain is None:
        return piles
    return piles._replace(gain=max(piles.gain, gain), is_whole=True)


def _least_share(proposal: Proposal, baseline: Baseline, target: Target) -> float:
    """Of the rows, that must lie in piles."""
    is_small = target.size < _FEWEST_STEPS * target.step
    if is_small and proposal.is_factor:
        return _ALL
    leans_on_rounding = is_small and _is_off_grid(baseline, target.step)
    if proposal.is_fitted:
        return _ALL if leans_on_rounding or len(proposal.expression.variables) > 2 else _NEARLY_ALL
    return _NEARLY_ALL if leans_on_rounding else 0.0


def _is_off_grid(baseline: Baseline, step: float) -> bool:
    steps = baseline.values[np.isfinite(baseline.values)] / step
    return bool(quantile(np.append(np.abs(steps - np.rint(steps)), 0), 0.5) > _OFF_GRID)


def _find_piles(
    proposal: Proposal, baseline: Baseline, inputs: Amounts, target: Target, least_share: float
) -> Piles:
    """A pile must stand out from its neighbours, and need each of the inputs."""
    peaks = _peaks(baseline, target, least_share)
    if not peaks:
        return Piles([], 0.0)
    # Rows that match just as well with another row's input say nothing of that input.
    others = np.arange(len(target.amounts)) - 7 % len(target.amounts)
    shuffled = [evaluate(proposal.expression, {**inputs, key: inputs[key][others]}) for key in inputs]
    baselines = Baseline(np.array([baseline.values, *shuffled]), baseline.is_factor)
    is_open = ~np.isnan(target.amounts)
    n_rows = np.count_nonzero(is_open)
    found: list[float] = []
    gain = 0.0
    for remainder, nearby in peaks.items():
        hits = (np.abs(baselines.amounts(remainder) - target.amounts) <= target.tolerance) & is_open
        count, *by_chance = (int(np.count_nonzero(one)) for one in hits)
        needs_every_input = count - max(by_chance) >= MIN_GROUP
        if (found or needs_every_input) and _is_a_pile(hits[0], max(min(by_chance), nearby), target):
            found.append(float(f"{remainder:.9g}") + 0.0)
            gain += np.log(count / n_rows / target.chances[hits[0]]).sum()
            is_open &= ~hits[0]
    if not found:
        return Piles([], 0.0)
    n_open = np.count_nonzero(is_open)
    gain += xlogy(n_open, n_open / n_rows)
    return Piles(found, float(gain / len(is_open)), share=float(1 - n_open / n_rows))


def _is_a_pile(is_member: np.ndarray, by_chance: float, target: Target) -> bool:
    """Several units must share it, so that what one person always pays is no rule."""
    count = np.count_nonzero(is_member)
    if count < _STANDS_OUT * by_chance:
        return False
    if len(set(target.amounts[is_member].tolist())) < FEWEST_VALUES:
        return False
    n_units = target.units.count_marked(is_member)
    return n_units >= MIN_GROUP and _nats(count, by_chance) * n_units / count >= _EVIDENCE


def _nats(count: Any, expected: Any) -> Any:
    """The log-likelihood ratio of a Poisson count."""
    return xlogy(count, count / expected) - count + expected


def _peaks(baseline: Baseline, target: Target, least_share: float) -> dict[float, float]:
    """The remainders that stand out, the commonest first, each with the number of rows that its neighbours have."""
    tried = _common_remainders(baseline, target)
    if not len(tried) and not baseline.is_factor:
        return {}
    lows, highs = _ends(baseline, target)
    if baseline.is_factor:
        tried = np.append(tried, _precise_rate(lows[0], highs[0]))
    counts, below, above = (
        low.searchsorted(tried, "right") - high.searchsorted(tried)
        for low, high in zip(lows, highs, strict=True)
    )
    nearby = np.maximum((below + above) / 2, 0.5)
    stands_out = counts >= np.maximum(_STANDS_OUT * nearby, MIN_GROUP)
    if not stands_out.any():
        return {}
    stands_out &= _nats(counts, nearby) >= _EVIDENCE
    if counts @ stands_out < max(least_share * lows.shape[1], 1):
        return {}
    places = np.flatnonzero(stands_out)
    # On a coarse grid several constants round to the same amounts, and the true one needs no rounding.
    n_exact = baseline.matches(tried[places], target.amounts, 1e-9 * np.abs(target.amounts)).sum(1)
    is_exact = n_exact >= _NEARLY_ALL * counts[places]
    places = places[np.lexsort((~is_exact, -counts[places]))]
    return dict(zip(tried[places], nearby[places], strict=True))


def _ends(baseline: Baseline, target: Target) -> tuple[np.ndarray, np.ndarray]:
    """(3, rows), each sorted: the least and greatest remainders that give an amount, or its neighbour on each side."""
    slopes = baseline.slopes
    rows = (~np.isnan(baseline.values + target.amounts) & (slopes > 0)).nonzero()[0]
    middles = baseline.take(rows).remainders(target.amounts[rows] + target.grid * _SIDES)
    reach = target.tolerance[rows] / slopes[rows]
    ends = np.array([middles - reach, middles + reach])
    ends.sort()
    return ends[0], ends[1]


def _common_remainders(baseline: Baseline, target: Target) -> np.ndarray:
    """The shortest rates come first, and so win a tie."""
    exact = baseline.remainders(target.amounts)
    exact = exact[np.isfinite(exact)]
    if not baseline.is_factor:
        return _commonest(np.rint(exact / target.step) * target.step)
    rates = exact[exact != 0]
    sizes = 10 ** np.floor(np.log10(np.abs(rates)))
    return np.concatenate(
        [_commonest(np.rint(rates / sizes * scale) * sizes / scale) for scale in (10, 100, 1000)]
    )


def _commonest(values: np.ndarray) -> np.ndarray:
    distinct, counts = tally(values)
    is_common = counts >= MIN_GROUP
    return distinct[is_common][(-counts[is_common]).argsort(kind="stable")[:_MOST_TRIED]]


def _precise_rate(lows: np.ndarray, highs: np.ndarray) -> list[float]:
    """The middle of the rates that suit nearly all rows, as a conversion between units needs more than four digits."""
    n_rows = len(lows)
    if not n_rows or lows[n_rows // 2] > highs[n_rows // 4]:
        return []
    n_closed = highs.searchsorted(lows)
    best = int(np.argmax(np.arange(n_rows) - n_closed))
    if best - n_closed[best] < _NEARLY_ALL * n_rows:
        return []
    return [(lows[best] + highs[n_closed[best]]) / 2]


def _without_repeats(baseline: Baseline, target: Target) -> Baseline:
    """Rows that repeat each other, as a unit's often do, would make peaks of any remainder."""
    pairs = target.amounts + np.pi * baseline.values  # an irrational weight keeps different pairs apart
    order = pairs.argsort()
    values = baseline.values.copy()
    values[order[1:][np.diff(pairs[order]) == 0]] = np.nan
    return baseline._replace(values=values)


def _gain_of_every_remainder(piles: Piles, baseline: Baseline, target: Target) -> float | None:
    """Nats for each row, if the rows outside the piles are worth a remainder too."""
    chances = baseline.chances(target.amounts, target.step)
    rows = ~np.isnan(chances)
    if np.count_nonzero(rows) < 8 * NEIGHBOURS:
        return None
    gains = np.log(chances / target.chances)
    is_rest = rows & ~baseline.matches(np.array(piles.remainders), target.amounts, target.tolerance).any(0)
    # A row that its own value explains better will be an exception, and loses nothing.
    if not is_rest.any() or np.maximum(gains[is_rest], 0).mean() < _WHOLE_GAIN:
        return None
    if piles.share < _TELLING_SHARE and not _has_peaks(
        baseline.take(rows), target.amounts[rows], target.step
    ):
        return None
    return float(gains[rows].sum() / len(rows))


def _has_peaks(baseline: Baseline, amounts: np.ndarray, step: float) -> bool:
    """Whether the remainder gathers in narrow peaks, as payments do near whole months, and more than the column does.

    A regression follows a smooth remainder just as well, and keeps the peaks of the column itself.
    """
    peaks = _peakedness(baseline, amounts, step)
    if not peaks > _PEAKED:
        return False
    own = _peakedness(Baseline(np.zeros(len(amounts))), amounts, step)
    return bool(peaks - own > _PEAKED + 2 / np.sqrt(len(amounts)))


def _peakedness(baseline: Baseline, amounts: np.ndarray, step: float) -> float:
    """The nats for each row that are lost when the remainder's narrow peaks are blurred out."""
    remainders = baseline.remainders(amounts)
    blur = _BLUR * inner_range(remainders, 0.25)
    blurred = remainders + np.random.default_rng(0).normal(0, blur, len(remainders))
    smooth = np.rint(baseline.amounts(blurred) / step) * step
    return float(np.log(baseline.chances(amounts, step) / baseline.chances(smooth, step)).mean())
