"""The later rows of families, cut into stretches that are drawn side by side and then joined up."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.engine.sizes import places_in
from sdv_nogan2.model.groups.context import Past, RowContext
from sdv_nogan2.model.groups.families import take_rows
from sdv_nogan2.model.groups.values import Values, moved

LONGEST = 400


class Stretches(NamedTuple):
    """The longest come first, so those that are still going on are always the first few."""

    heads: np.ndarray  # each one's first row
    lengths: np.ndarray
    places: np.ndarray  # of each head in its family
    sizes: np.ndarray  # of that family

    @classmethod
    def of(cls, sizes: np.ndarray) -> "Stretches":
        places = places_in(sizes)
        heads = np.flatnonzero(places % LONGEST == 1)
        head_sizes = np.repeat(sizes, sizes)[heads]
        lengths = np.minimum(head_sizes - places[heads], LONGEST)
        turns = np.argsort(-lengths, kind="stable")
        return cls(heads[turns], lengths[turns], places[heads][turns], head_sizes[turns])

    @property
    def have_seams(self) -> bool:
        return bool((self.places > 1).any())

    def steps(self) -> Iterator[np.ndarray]:
        """The first row of each, then the second of those that have one, and so on."""
        for step in range(self.lengths[0]):
            yield self.heads[: np.searchsorted(-self.lengths, -step)] + step

    def origins(self, context: RowContext, values: Values) -> Values:
        """What each takes for the row before its head: its family's first row, at about the right time."""
        origins = take_rows(values, self.heads - self.places)
        if clock := context.clock:
            time = clock.codec.name
            origins[time] = moved(clock.codec, origins[time], (self.places - 1) * clock.pace)
        return origins | {name: values[name][self.heads - 1] for name in context.counters}

    def past_of_heads(self, context: RowContext, origins: Values) -> Past:
        """The rows that a head skips are taken to have done their share towards each aggregate."""
        past = context.advance(Past.of_first_rows(self.sizes), origins)
        skipped = (self.places - 1) / self.sizes
        reached = {
            name: past.reached[name] + skipped * np.nan_to_num(aggregate.goal(origins[name]))
            for name, aggregate in context.aggregates.items()
        }
        return past._replace(places=self.places, reached=reached)

    def join(self, context: RowContext, values: Values, origins: Values) -> None:
        """Move each stretch to begin where the one before it ended. The shift fades as the column forgets."""
        shifts: Values = {}
        for name, memory in context.history.memories.items():
            codec = memory.codec
            if not memory.is_stepped or name in context.counters or not isinstance(codec, QuantityCodec):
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
        seams = np.flatnonzero(self.places > 1)
        seams = seams[np.argsort(self.heads[seams])]
        starts = codec.form.ticks(origins[seams])
        column = drawn.copy()
        for head, length, start in zip(self.heads[seams], self.lengths[seams], starts, strict=True):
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
