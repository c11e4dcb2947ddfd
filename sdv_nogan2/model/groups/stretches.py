"""The later rows of families, cut into stretches that are drawn side by side and then joined up."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.engine.sizes import places_in
from sdv_nogan2.model.groups.context import RowContext
from sdv_nogan2.model.groups.values import Values, moved

LONGEST = 400


class Stretches(NamedTuple):
    """The longest come first, so those that are still going on are always the first few.

    One that starts at a seam takes a run-up over the rows before it, to forget the guess that it started from.
    """

    heads: np.ndarray  # each one's first row, that of its run-up if it has one
    lengths: np.ndarray
    at_seams: np.ndarray
    run_up: int

    @classmethod
    def of(cls, sizes: np.ndarray, n_known: np.ndarray) -> "Stretches":
        """For the rows after each family's `n_known` first."""
        places = places_in(sizes)
        passed = places - np.repeat(n_known, sizes)
        heads = np.flatnonzero((passed >= 0) & (passed % LONGEST == 0))
        at_seams = passed[heads] > 0
        run_up = LONGEST // 8
        lengths = np.minimum(np.repeat(sizes, sizes)[heads] - places[heads], LONGEST) + run_up * at_seams
        turns = np.argsort(-lengths, kind="stable")
        return cls((heads - run_up * at_seams)[turns], lengths[turns], at_seams[turns], run_up)

    def steps(self) -> Iterator[np.ndarray]:
        """The first row of each, then the second of those that have one, and so on."""
        for step in range(self.lengths.max(initial=0)):
            yield self.heads[: np.searchsorted(-self.lengths, -step)] + step

    @property
    def seams(self) -> np.ndarray:
        """In order, the first row after each."""
        return np.sort(self.heads[self.at_seams]) + self.run_up

    def join(self, context: RowContext, values: Values, origins: Values, settled: Collection[str]) -> None:
        """Move each stretch to begin where the one before it ended. The shift fades as the column forgets.

        `origins` are the rows before the `seams`, as the run-ups had them.
        """
        shifts: Values = {}
        for name, memory in context.history.memories.items():
            codec = memory.codec
            if not memory.is_stepped or name in settled or not isinstance(codec, QuantityCodec):
                continue
            before = values[name]
            if memory.anchor:
                values[name] = codec.snap(before + shifts.get(memory.anchor, 0))
            else:
                values[name] = self._joined(
                    codec, before, origins[name], memory.persistence, name == context.time
                )
            shifts[name] = values[name] - before

    def _joined(
        self, codec: QuantityCodec, drawn: np.ndarray, origins: np.ndarray, persistence: float, is_time: bool
    ) -> np.ndarray:
        lengths = self.lengths[self.at_seams][np.argsort(self.heads[self.at_seams])] - self.run_up
        column = drawn.copy()
        for head, length, start in zip(self.seams, lengths, codec.form.ticks(origins), strict=True):
            rows = slice(head, head + length)
            shift = codec.form.ticks(column[head - 1 : head]) - start
            fading = persistence ** np.arange(1, length + 1)
            shifted = codec.snap(moved(codec, column[rows], shift * fading))
            column[rows] = shifted if is_time else _reflected(codec, shifted)
        return column


def _reflected(codec: QuantityCodec, amounts: np.ndarray) -> np.ndarray:
    """Folded back into the column's range, which keeps the size of each step."""
    low, high = codec.extent
    span = high - low
    passed = (amounts - low) % (2 * span or 1)
    return codec.snap(high - np.abs(passed - span)).clip(low, high)
