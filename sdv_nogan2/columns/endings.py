"""Round amounts and price endings: how much likelier each last few digits make a number.

A smooth marginal gives every tick near a value the same chance. Here each tick is stretched by the weight of its
ending, so that evenly spread positions fall on 500 or on .99 as often as real values do.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from sdv_nogan2.columns.segments import Segments


@dataclass(frozen=True, eq=False)
class Endings:
    """Large amounts are rounder than small ones, so each *band* of sizes has weights of its own."""

    borders: np.ndarray  # (bands - 1,) the tick at which each band but the first begins
    weights: np.ndarray  # (bands, period), with a mean of 1

    @property
    def period(self) -> int:
        """The ticks after which the endings come round."""
        return self.weights.shape[1]

    @cached_property
    def _below(self) -> np.ndarray:
        """(bands, period + 1): the weight of all earlier endings."""
        sums = np.cumsum(self.weights, 1, dtype=float)
        return np.hstack([np.zeros((len(sums), 1)), sums / sums[:, -1:] * self.period])

    def _within(self, ticks: np.ndarray, bands: np.ndarray) -> np.ndarray:
        """Where each tick would begin if its band's weights held along the whole line."""
        # NumPy divides by one number far faster than it takes a remainder.
        turns = ticks // self.period * self.period
        return turns + self._below.take(ticks - turns + bands * (self.period + 1))

    @cached_property
    def _shifts(self) -> np.ndarray:
        """What joins each band to the one before it without a gap."""
        bands = np.arange(len(self.borders))
        gaps = self._within(self.borders, bands) - self._within(self.borders, bands + 1)
        return np.append(0, np.cumsum(gaps))

    def stretch(self, ticks: np.ndarray) -> np.ndarray:
        """Where each tick begins on the stretched line."""
        bands = self.borders.searchsorted(ticks, "right")
        return self._within(ticks, bands) + self._shifts[bands]

    @cached_property
    def _stretched_borders(self) -> np.ndarray:
        return self.stretch(self.borders)

    @cached_property
    def _end_to_end(self) -> np.ndarray:
        """Where each ending stops, with the bands in a row so that one search serves them all."""
        return (self._below[:, 1:] + self.period * np.arange(len(self.weights))[:, None]).ravel()

    def shrink(self, places: np.ndarray) -> np.ndarray:
        """The tick in which each place of the stretched line lies."""
        period = self.period
        bands = self._stretched_borders.searchsorted(places, "right")
        turns, rest = np.divmod(places - self._shifts[bands], period)
        endings = self._end_to_end.searchsorted(rest + period * bands, "right") - period * bands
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
        by_own_ending = covered.reshape(len(self.weights), -1, self.period)
        scales = self.weights[:, None] / segments.counts.sum()
        return (by_own_ending * scales).reshape(covered.shape)
