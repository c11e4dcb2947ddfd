"""Made-up ids that are whole numbers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.columns.made_up.numbering import MOST_CROWDED, UNLIMITED, Numbering, beyond


@dataclass(frozen=True, eq=False)
class Serials:
    numbering: Numbering

    @classmethod
    def learn(cls, real: pd.Index, dtype: np.dtype) -> "Serials":
        """Scattered over the real numbers' range or, where they crowd it, going on from its end."""
        capacity = int(np.iinfo(dtype).max) + 1 if dtype.kind in "iu" else 2 << np.finfo(dtype).nmant
        capacity = min(capacity, UNLIMITED)
        numbers = real.to_numpy(float).clip(0, UNLIMITED // 4).astype(np.int64)
        stop, size = beyond(numbers)
        if len(real) > MOST_CROWDED * size or len(real) < 5:
            return cls(Numbering.of_range(stop, min(size, capacity), capacity))
        unit = 10 ** (len(str(size - 1)) - 1)
        start = int(numbers.min()) // unit * unit
        stop = min((int(numbers.max()) // unit + 1) * unit, capacity)
        return cls(Numbering.avoiding(real, start, stop - start, lambda numbers: numbers, capacity))

    @property
    def capacity(self) -> int:
        return self.numbering.capacity

    def make(self, counters: np.ndarray, seed: int) -> np.ndarray:
        return self.numbering.at(counters, seed)
