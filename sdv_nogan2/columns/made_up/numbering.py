"""The order in which made-up values are issued.

Scrambling a counter one-to-one gives values that never repeat, with no memory of those already given.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

_RARELY = 0.003
"""A share of made-up values that may equal some real one by chance."""

MOST_CROWDED = 0.1
"""The largest part of a range that is set aside. Knowing that a value is not in it then says next to nothing."""

_FEWEST_SET_ASIDE = 20_000
_MOST_SET_ASIDE = 2_000_000
UNLIMITED = 2**62


@dataclass(frozen=True, eq=False)
class Numbering:
    """Whole numbers: those set aside, then the rest of a range, then ever longer ranges above it."""

    start: int
    size: int
    set_aside: np.ndarray  # ascending offsets from `start` that stand for no real value
    capacity: int = UNLIMITED  # numbers from here on wrap round to 0

    @classmethod
    def of_range(cls, start: int, size: int, capacity: int = UNLIMITED) -> "Numbering":
        return cls(start, size, np.empty(0, np.int64), capacity)

    @classmethod
    def avoiding(
        cls,
        real: pd.Index,
        start: int,
        size: int,
        write: Callable[[np.ndarray], np.ndarray],
        capacity: int = UNLIMITED,
    ) -> "Numbering":
        """Where chance would often hit a `real` value, begin with numbers that `write` does not turn into one."""
        if len(real) <= _RARELY * size:
            return cls.of_range(start, size, capacity)
        wanted = min(np.clip(3 * len(real), _FEWEST_SET_ASIDE, _MOST_SET_ASIDE), int(MOST_CROWDED * size))
        offsets = secret_generator(real).choice(size, min(size, wanted + wanted // 4), replace=False)
        return cls(
            start, size, np.sort(offsets[~pd.Index(write(start + offsets)).isin(real)][:wanted]), capacity
        )

    def at(self, counters: np.ndarray, seed: int) -> np.ndarray:
        """A different number for each counter below `capacity`."""
        numbers = np.empty(len(counters), np.int64)
        n_aside = len(self.set_aside)
        low = 0
        high = n_aside
        while low <= counters.max(initial=-1) and low < self.capacity:
            inside = np.flatnonzero((counters >= low) & (counters < high))
            places = scramble(counters[inside] - low, high - low, seed)
            if high <= n_aside:
                numbers[inside] = self.set_aside[places]
            elif high <= self.size:
                numbers[inside] = places + np.searchsorted(
                    self.set_aside - np.arange(n_aside), places, "right"
                )
            else:
                numbers[inside] = low + places
            low = high
            high = min(max(self.size, 2 * high if high >= self.size else 0), self.capacity)
        return (self.start + numbers) % self.capacity


def secret_generator(real: pd.Index) -> np.random.Generator:
    """Seeded by the real values. Whoever could repeat the draws would see which were dropped for being real."""
    return np.random.default_rng(int(pd.util.hash_array(real[:1000].astype(str).to_numpy(object)).sum()))


def scramble(counters: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Permute the numbers below `size`, by mixing their bits until they fall below it again (cycle walking)."""
    n_bits = max(int(size - 1).bit_length(), 2)
    mask = np.uint64((1 << n_bits) - 1)
    key = np.uint64(seed ^ 0x2545F4914F6CDD1D)
    numbers = counters.astype(np.uint64)
    pending = np.arange(len(counters))
    while len(pending):
        mixed = numbers[pending]
        # Adding, multiplying by an odd number and folding can each be undone.
        for turn, multiplier in enumerate((0x9E3779B97F4A7C15, 0xD1342543DE82EF95, 0xBF58476D1CE4E5B9)):
            mixed = ((mixed + (key >> np.uint64(8 * turn))) * np.uint64(multiplier)) & mask
            mixed ^= mixed >> np.uint64(n_bits // 2)
        numbers[pending] = mixed
        pending = pending[mixed >= size]
    return numbers.astype(np.int64)


def beyond(sample: np.ndarray) -> tuple[int, int]:
    """A round number above the serial numbers that `sample` is drawn from, and a round length for their range."""
    low = int(sample.min())
    high = int(sample.max())
    span = high - low + 1
    unit = 10 ** (len(str(span)) - 1)
    return ((high + 5 * span // len(sample)) // unit + 1) * unit, -(-span // unit) * unit
