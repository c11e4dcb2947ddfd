"""The column that puts a family's rows in order, and the time that is left to each row."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.related.drawer import Given
from sdv_nogan2.related.ties import moved
from sdv_nogan2.related.values import QUANTITIES

_FEWEST_STEPS = 20
_LATE_ENTRIES = 0.01
_EVEN = 0.6


def find_time(own: Mapping[str, Given], families: np.ndarray) -> str | None:
    """A column that came sorted within families, or else a date, or else a number that counts up in even steps."""
    order, found = np.argsort(families, kind="stable"), []
    are_siblings = np.diff(families[order]) == 0
    for place, (name, column) in enumerate(own.items()):
        if column.sdtype not in QUANTITIES or np.isnan(column.values).any():
            continue
        steps, is_date = np.diff(column.values[order])[are_siblings], column.sdtype == "datetime"
        if np.count_nonzero(steps) < (1 if is_date else _FEWEST_STEPS):
            continue
        is_sorted = np.sum(steps < 0) <= _LATE_ENTRIES * np.sum(steps > 0)
        if not is_sorted and not is_date:
            steps = np.diff(column.values[np.lexsort((column.values, families))])[are_siblings]
            if not steps.all() or np.mean(steps == np.median(steps)) < _EVEN:
                continue
        found.append((is_sorted and is_date, is_sorted, is_date, -place, name))
    return max(found)[-1] if found else None


class Clock(NamedTuple):
    codec: QuantityCodec
    least_gap: float  # in ticks; 0 if siblings may share a time
    mean_gap: float
    longest: int  # about the most rows that a real family has

    @classmethod
    def fit(cls, codec: QuantityCodec, times: np.ndarray, later: np.ndarray, longest: int) -> "Clock":
        gaps = codec.form.ticks(times[later]) - codec.form.ticks(times[later - 1])
        # The least gap of uneven times would be one person's, so only that of even ones is kept.
        is_even = np.mean(gaps == gaps.min()) > 0.1
        least = gaps.min() if is_even or not gaps.min() else codec.step * (codec.low.dtype.kind == "i")
        return cls(codec, float(least), float(np.minimum(gaps, np.quantile(gaps, 0.99)).mean()), longest)

    def window(self, low: np.ndarray, high: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The times open to each family: those within its bounds and, if it fits there, within the column's range."""
        first, last = self.codec.extent
        start = np.fmax(low, np.fmin(first, high))
        gaps = np.where(sizes > self.longest, 2 * self.mean_gap, 0)
        needed = np.where(
            sizes > self.longest, moved(self.codec, np.full(len(sizes), last), sizes * gaps), start
        )
        return start, np.fmin(high, np.fmax(last, needed))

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
