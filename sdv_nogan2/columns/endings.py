"""Round amounts and price endings: how much likelier each last few digits make a number.

A smooth marginal gives every tick near a value the same chance. Here each tick is stretched by the weight of its
ending, so that evenly spread positions fall on 500 or on .99 as often as real values do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from sdv_nogan2.nogan2.units import MIN_GROUP

_BAND_UNITS, _MOST_BANDS = 300, 4
"""Large amounts are rounder than small ones, so a decade with enough units has weights of its own."""

_DEVIANCE = 1.5
"""For each degree of freedom, beyond `_LEAST_DEVIANCE`, that makes a digit uneven."""

_LEAST_DEVIANCE = 8
_MAX_PERIOD = 100_000


@dataclass(frozen=True, eq=False)
class Endings:
    borders: np.ndarray  # (bands - 1,) the tick at which each band but the first begins
    weights: np.ndarray  # (bands, period), with a mean of 1

    @cached_property
    def _below(self) -> np.ndarray:
        sums = np.cumsum(self.weights, 1, dtype=float)
        return np.c_[np.zeros(len(sums)), sums / sums[:, -1:] * self.weights.shape[1]]

    def _within(self, ticks: np.ndarray, bands: np.ndarray) -> np.ndarray:
        endings = ticks % self.weights.shape[1]
        return ticks - endings + self._below[bands, endings]

    @cached_property
    def _shifts(self) -> np.ndarray:
        bands = np.arange(len(self.borders))
        return np.r_[0, np.cumsum(self._within(self.borders, bands) - self._within(self.borders, bands + 1))]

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


def find_endings(
    ticks: np.ndarray,
    periods: Sequence[int],
    simulate: Callable[[Endings | None], np.ndarray],
    strictness: float,
) -> Endings | None:
    """Fit one digit at a time, from the last, until one is even.

    `ticks` has one entry for each unit and value. `simulate` draws many more under the weights so far, which takes
    the marginal's own slope, and the ticks that point masses have taken, out of the comparison.
    """
    borders, found, below = _band_borders(ticks), None, 1
    weights, (distinct, repeats) = np.ones((len(borders) + 1, 1)), np.unique(ticks, return_counts=True)
    # A value that repeats is one piece of evidence, not several.
    caution = strictness**0.5 * (repeats @ repeats) / len(ticks)
    for period in (
        period
        for period in periods
        if period <= min(_MAX_PERIOD, np.ptp(np.quantile(ticks, [0.05, 0.95])) / 3)
    ):
        counts = (
            np.bincount(
                np.searchsorted(borders, one, "right") * period + one % period,
                minlength=len(weights) * period,
            )
            for one in (ticks, simulate(found), distinct)
        )
        tables = zip(*(one.reshape(len(weights), -1, below) for one in counts), strict=True)
        factors = np.array([_digit_factors(np.array(band), caution).ravel() for band in tables])
        if (factors == 1).all():
            break
        weights, below = np.tile(weights, period // below) * factors, period
        found = Endings(borders, (weights / weights.mean(1, keepdims=True)).astype(np.float32))
    return found


def _band_borders(ticks: np.ndarray) -> np.ndarray:
    ordered, n_below = np.sort(ticks), 0
    borders: list[int] = []
    least = max(_BAND_UNITS, len(ticks) // (2 * _MOST_BANDS))
    for border in (0, *(10**power for power in range(2, 15))):
        rank = int(np.searchsorted(ordered, border))
        if min(rank - n_below, len(ticks) - rank) >= least:
            borders, n_below = [*borders, border], rank
    return np.array(borders[: _MOST_BANDS - 1], np.int64)


def _digit_factors(counts: np.ndarray, caution: float) -> np.ndarray:
    """(digits, endings below them). An ending with enough evidence has factors of its own, and the rest share.

    `counts` are of that shape too: observed, expected, and distinct values.
    """
    factors, is_shared = np.ones(counts.shape[1:]), np.ones(counts.shape[2], bool)
    for ending in np.flatnonzero(counts[2].sum(0) >= 2 * MIN_GROUP):
        if (own := _ratios(counts[:, :, ending], caution)) is not None:
            factors[:, ending], is_shared[ending] = own, False
    if (shared := _ratios(counts[:, :, is_shared].sum(2), caution)) is not None:
        factors[:, is_shared] = shared[:, None]
    return factors


def _ratios(counts: np.ndarray, caution: float) -> np.ndarray | None:
    """Observed over expected for the digits that stand out, and one ratio for all the others. None if even."""
    observed, expected, distinct = counts
    if not observed.any() or not expected.any():
        return None
    expected = (expected + 0.5) * (observed.sum() / (expected + 0.5).sum())
    deviances = 2 * (xlogy(observed, observed / expected) - observed + expected)
    if deviances.sum() < (_LEAST_DEVIANCE + _DEVIANCE * (len(observed) - 1)) * caution:
        return None
    is_rest = np.ones(len(observed), bool)
    for digit in np.argsort(-observed / expected)[:-1]:
        usual = expected[digit] * observed[is_rest].sum() / expected[is_rest].sum()
        if distinct[digit] >= MIN_GROUP and observed[digit] >= usual + 2 * np.sqrt(usual * caution):
            is_rest[digit] = False
    if is_rest.all():
        return None
    return np.where(is_rest, observed[is_rest].sum() / expected[is_rest].sum(), observed / expected)
