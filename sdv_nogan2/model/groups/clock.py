"""The time that is open to a family, and to each of its rows."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.model.groups.values import moved

_COMMON = 0.1


class Clock(NamedTuple):
    codec: QuantityCodec
    least_gap: float  # in ticks; 0 if siblings may share a time
    mean_gap: float
    longest: int  # a family that is asked to have more rows may run past the range

    @classmethod
    def fit(cls, codec: QuantityCodec, times: np.ndarray, later: np.ndarray, longest: int) -> "Clock":
        gaps = codec.form.ticks(times[later]) - codec.form.ticks(times[later - 1])
        least = gaps.min()
        if least and np.mean(gaps == least) <= _COMMON:
            # The least gap of uneven times would be one person's.
            least = codec.step if codec.low.dtype.kind == "i" else 0
        mean = np.minimum(gaps, np.quantile(gaps, 0.99)).mean()
        return cls(codec, float(least), float(mean), longest)

    def window(self, low: np.ndarray, high: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The times open to each family: those from `low` to `high` and, if it fits there, in the column's range."""
        first, last = self.codec.extent
        start = np.fmax(low, np.fmin(first, high))
        at_least = moved(self.codec, np.full(len(sizes), first), (sizes - 1) * self.least_gap)
        well_beyond = moved(self.codec, np.full(len(sizes), last), sizes * 2 * self.mean_gap)
        needed = np.where(sizes > self.longest, well_beyond, at_least)
        return start, np.fmin(high, np.fmax(last, np.fmax(needed, start)))

    def room(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """How many rows fit in each window, but one at least."""
        if not self.least_gap:
            return np.full(len(start), np.inf)
        ticks = self.codec.form.ticks
        return np.maximum((ticks(end) - ticks(start)) // self.least_gap + 1, 1)

    def earliest(self, last: np.ndarray) -> np.ndarray:
        return moved(self.codec, last, self.least_gap)

    def latest(self, end: np.ndarray, n_after: np.ndarray) -> np.ndarray:
        """What leaves room for the rows that follow."""
        return moved(self.codec, end, -n_after * self.least_gap)

    @property
    def pace(self) -> float:
        """The mean gap, on the column's grid."""
        return self.mean_gap // self.codec.step * self.codec.step
