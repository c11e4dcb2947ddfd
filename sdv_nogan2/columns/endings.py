"""Round amounts and price endings: how much likelier each last few digits make a number.

A smooth marginal gives every tick near a value the same chance. Here each tick is stretched by the weight of its
ending, so that evenly spread positions fall on 500 or on .99 as often as real values do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import xlogy

from sdv_nogan2.columns.order_statistics import inner_range
from sdv_nogan2.columns.segments import Segments
from sdv_nogan2.engine.units import MIN_GROUP

_BAND_UNITS, _MOST_BANDS = 300, 4
"""Large amounts are rounder than small ones, so a decade with enough units has weights of its own."""

_DECADES = [0, *(10**power for power in range(2, 15))]

_DEVIANCE = 1.5
"""For each degree of freedom, beyond `_LEAST_DEVIANCE`, that makes a digit uneven."""

_LEAST_DEVIANCE = 8
_MAX_PERIOD = 100_000
_FLOOR = 5e-5
"""A share of all values that any digit is expected to have, so that no ratio is infinite."""


@dataclass(frozen=True, eq=False)
class Endings:
    borders: np.ndarray  # (bands - 1,) the tick at which each band but the first begins
    weights: np.ndarray  # (bands, period), with a mean of 1

    @cached_property
    def _below(self) -> np.ndarray:
        sums = np.cumsum(self.weights, 1, dtype=float)
        return np.hstack([np.zeros((len(sums), 1)), sums / sums[:, -1:] * self.weights.shape[1]])

    def _within(self, ticks: np.ndarray, bands: np.ndarray) -> np.ndarray:
        period = self.weights.shape[1]
        turns = ticks // period * period  # NumPy divides by one number far faster than it takes a remainder
        return turns + self._below.take(ticks - turns + bands * (period + 1))

    @cached_property
    def _shifts(self) -> np.ndarray:
        bands = np.arange(len(self.borders))
        return np.append(
            0, np.cumsum(self._within(self.borders, bands) - self._within(self.borders, bands + 1))
        )

    def stretch(self, ticks: np.ndarray) -> np.ndarray:
        """Where each tick begins on the stretched line."""
        bands = np.searchsorted(self.borders, ticks, "right")
        return self._within(ticks, bands) + self._shifts[bands]

    def shrink(self, places: np.ndarray) -> np.ndarray:
        """The tick in which each place lies."""
        bands, period = np.searchsorted(self.stretch(self.borders), places, "right"), self.weights.shape[1]
        turns, rest = np.divmod(places - self._shifts[bands], period)
        laid_out = (self._below[:, 1:] + period * np.arange(len(self.weights))[:, None]).ravel()
        endings = np.searchsorted(laid_out, rest + period * bands, "right") - period * bands
        return turns.astype(np.int64) * period + np.minimum(endings, period - 1)

    def shares(self, segments: Segments, period: int) -> np.ndarray:
        """(bands, period): the share of the segments' rows that has each ending, for a multiple of its own period."""
        ends = np.array([segments.low, segments.high + 1])
        starts, stops = self.stretch(ends)
        densities = segments.counts / np.where(stops - starts > 1e-9, stops - starts, np.inf)
        covered = np.empty((len(self.weights), period))
        for band, limits in enumerate(pairwise([ends[0, 0], *self.borders, ends[1, -1]])):
            # A segment covers every ending once in each whole turn, and those from its start to its stop once more.
            turns, (first, last) = np.divmod(ends.clip(*limits), period)
            changes = np.bincount(first, densities, period) - np.bincount(last, densities, period)
            covered[band] = densities @ (turns[1] - turns[0]) + changes.cumsum()
        covered[covered < 1e-12 * densities.max()] = 0
        scales = self.weights[:, None] / segments.counts.sum()
        return (covered.reshape(len(scales), -1, scales.shape[2]) * scales).reshape(covered.shape)


def find_endings(
    values: np.ndarray,
    holders: np.ndarray,
    periods: Sequence[int],
    marginal_under: Callable[[Endings | None], Segments],
    strictness: float,
) -> Endings | None:
    """Fit one digit at a time, from the last, until one is even.

    `values` are distinct ticks in order, each held by so many units. They are compared with the marginal under the
    weights so far, which takes its own slope, and the ticks that point masses have taken, out of the comparison.
    """
    ticks = np.repeat(values, holders)
    borders, longest, found = _band_borders(ticks), min(_MAX_PERIOD, inner_range(ticks, 0.05) / 3), None
    bands, weights = borders.searchsorted(values, "right"), np.ones((len(borders) + 1, 1))
    # A value that repeats is one piece of evidence, not several.
    caution = strictness**0.5 * (holders @ holders) / len(ticks)
    for period in (period for period in periods if period <= longest):
        cells, size, below = bands * period + values % period, len(weights) * period, weights.shape[1]
        expected = (found or Endings(borders, weights)).shares(marginal_under(found), period)
        counts = np.bincount(cells, holders, size), expected, np.bincount(cells, minlength=size)
        tables = zip(*(one.reshape(len(weights), -1, below) for one in counts), strict=True)
        factors = np.array([_digit_factors(table, caution).ravel() for table in tables])
        if (factors == 1).all():
            break
        factors = _lent(factors, counts[0].reshape(expected.shape), expected, caution)
        weights = np.tile(weights, period // below) * factors
        found = Endings(borders, (weights / weights.mean(1, keepdims=True)).astype(np.float32))
    return found


def _band_borders(ordered: np.ndarray) -> np.ndarray:
    least, n_below = max(_BAND_UNITS, len(ordered) // (2 * _MOST_BANDS)), 0
    borders: list[int] = []
    for border, rank in zip(_DECADES, ordered.searchsorted(_DECADES).tolist(), strict=True):
        if min(rank - n_below, len(ordered) - rank) >= least:
            borders, n_below = [*borders, border], rank
    return np.array(borders[: _MOST_BANDS - 1], np.int64)


def _lent(factors: np.ndarray, observed: np.ndarray, expected: np.ndarray, caution: float) -> np.ndarray:
    """(bands, period). A band with too little evidence for factors of its own takes another's, if they suit it."""
    lent = factors.copy()
    for band in np.flatnonzero((factors == 1).all(1) & expected.any(1)):
        seen = np.flatnonzero(observed[band])
        means = np.maximum(factors @ expected[band] / expected[band].sum(), 1e-9)
        nats = xlogy(observed[band, seen], factors[:, seen] / means[:, None]).sum(1)
        lent[band] = factors[nats.argmax() if nats.max() > caution else band]
    return lent


def _digit_factors(counts: Sequence[np.ndarray], caution: float) -> np.ndarray:
    """(digits, endings below them). An ending with enough evidence has factors of its own, and the rest share.

    `counts` are of that shape too: observed, expected shares, and distinct values.
    """
    common = np.flatnonzero(counts[2].sum(0) >= 2 * MIN_GROUP)
    own = _ratios([one[:, common] for one in counts], caution)
    if counts[0].shape[1] == len(common) == 1:
        return own
    has_own, is_shared = (own != 1).any(0), np.ones((counts[0].shape[1], 1))
    is_shared[common[has_own]] = 0
    factors = np.repeat(_ratios([one @ is_shared for one in counts], caution), len(is_shared), 1)
    factors[:, common[has_own]] = own[:, has_own]
    return factors


def _ratios(counts: Sequence[np.ndarray], caution: float) -> np.ndarray:
    """For each ending, observed over expected for the digits that stand out, and one ratio for all the others."""
    observed, shares, distinct = counts
    expected = (shares + _FLOOR) * (np.maximum(observed.sum(0), 1) / (shares + _FLOOR).sum(0))
    ratios, factors = observed / expected, np.ones(observed.shape)
    least = (_LEAST_DEVIANCE + _DEVIANCE * (len(observed) - 1)) * caution
    for ending in np.flatnonzero((2 * xlogy(observed, ratios).sum(0) >= least) & shares.any(0)):
        seen, due, n_values = (one[:, ending].tolist() for one in (observed, expected, distinct))
        rest_seen, rest_due, standing_out = sum(seen), sum(due), []
        for digit in np.argsort(-ratios[:, ending])[:-1].tolist():
            usual = due[digit] * rest_seen / rest_due
            if n_values[digit] >= MIN_GROUP and seen[digit] >= usual + 2 * (usual * caution) ** 0.5:
                rest_seen, rest_due = rest_seen - seen[digit], rest_due - due[digit]
                standing_out.append(digit)
        if standing_out:
            factors[:, ending] = rest_seen / rest_due
            factors[standing_out, ending] = ratios[standing_out, ending]
    return factors
