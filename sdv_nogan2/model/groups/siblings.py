"""A table's rows, family by family: each row is drawn given its ancestors and its elder siblings.

All families take their first row together, then their second, and so on. So the cost in calls is that of the
longest family, and one that is very long is cut into stretches that are drawn side by side.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.engine.sizes import first_rows, places_in
from sdv_nogan2.model.groups.context import Past, RowContext
from sdv_nogan2.model.groups.drawer import Drawer
from sdv_nogan2.model.groups.families import Ancestor, gather, take_rows
from sdv_nogan2.model.groups.family_retries import FamilyRetries
from sdv_nogan2.model.groups.orders import keep_orders
from sdv_nogan2.model.groups.stretches import Stretches
from sdv_nogan2.model.groups.values import Values, moved


@dataclass(frozen=True, eq=False)
class Siblings:
    codecs: dict[str, Codec]  # of the columns that it draws
    context: RowContext
    drawers: list[Drawer]  # of a family's first row, and of its later ones if enough families have any

    def sizes_that_fit(self, ancestors: Sequence[Ancestor], sizes: np.ndarray) -> np.ndarray:
        """The `sizes` of these parents' families, cut to what their time has room for."""
        clock = self.context.clock
        if clock is None:
            return sizes
        inherited = gather(ancestors, self.context.required, np.arange(len(sizes)))
        room = clock.room(*self.context.window(clock, inherited, sizes))
        return np.minimum(sizes, room).astype(np.int64)

    def draw(
        self, ancestors: Sequence[Ancestor], sizes: np.ndarray, rng: np.random.Generator, pinned: Values
    ) -> Values:
        """Rows for families of these sizes, none of them empty. A root's `pinned` columns are settled already."""
        values = self._draw_families(ancestors, sizes, rng, pinned, is_whole=True)
        if self.context.aggregates and len(sizes):
            self._meet_aggregates(ancestors, sizes, values, rng)
        return values

    def redraw(
        self,
        ancestors: Sequence[Ancestor],
        sizes: np.ndarray,
        values: Values,
        rows: np.ndarray,
        names: Collection[str],
        rng: np.random.Generator,
    ) -> Values:
        """Some `rows` of these `values`, with the columns in `names` drawn again. A row may be asked for twice."""
        redrawn = take_rows(values, rows)
        pinned = {name: redrawn[name] for name in self.codecs if name not in names}
        is_later = (places_in(sizes)[rows] > 0) & self._has_history
        parts = [(~is_later, Past.of_first_rows(np.repeat(sizes, sizes)[rows[~is_later]]))]
        if is_later.any():
            joined = self._joined(ancestors, values)
            parts.append((is_later, self.context.recall(joined, sizes, rows[is_later])))
        for part, past in parts:
            counted = {name: redrawn[name][part] for name in self.context.counters if past.traces}
            drawn = self._draw_rows(ancestors, rows[part], past, take_rows(pinned, part) | counted, rng)
            for name in names:
                redrawn[name][part] = drawn[name]
        return redrawn

    @property
    def _has_history(self) -> bool:
        return len(self.drawers) > 1

    @cached_property
    def _inherits(self) -> set[str]:
        return self.context.required.union(*(drawer.given for drawer in self.drawers))

    def _joined(self, ancestors: Sequence[Ancestor], values: Values) -> Values:
        n_rows = len(next(iter(values.values())))
        return gather(ancestors, self._inherits, np.arange(n_rows)) | values

    def _draw_rows(
        self,
        ancestors: Sequence[Ancestor],
        rows: np.ndarray,
        past: Past,
        settled: Values,
        rng: np.random.Generator,
        is_whole: bool = False,
    ) -> Values:
        """Rows that are all first in their families or all later, joined to everything that they were given."""
        joined = gather(ancestors, self._inherits, rows)
        joined |= {name: feature.values for name, feature in self.context.features(joined, past).items()}
        if past.traces:
            joined |= {name: past.traces[source].last for name, source in self.context.carried.items()}
        joined |= settled

        drawer = self.drawers[bool(past.traces)]
        joined |= drawer.draw(joined, len(rows), rng, is_whole) | settled
        self._keep_orders(drawer, joined, settled)
        return joined

    def _keep_orders(self, drawer: Drawer, joined: Values, settled: Collection[str] = ()) -> None:
        """The engine keeps them, unless they contradict each other or a value that a formula gave."""
        movable = {name: codec for name, codec in drawer.drawn_in_turn.items() if name not in settled}
        keep_orders([*drawer.orders, *self.context.all_orders], joined, movable)

    def _draw_families(
        self,
        ancestors: Sequence[Ancestor],
        sizes: np.ndarray,
        rng: np.random.Generator,
        pinned: Values,
        is_whole: bool,
    ) -> Values:
        rows = first_rows(sizes) if self._has_history else np.arange(sizes.sum())
        past = Past.of_first_rows(np.repeat(sizes, sizes)[rows])
        first = self._draw_rows(ancestors, rows, past, take_rows(pinned, rows), rng, is_whole)
        if not self._has_history:
            return {name: first[name] for name in self.codecs}

        values = {name: np.repeat(first[name], sizes) for name in self.codecs}
        for name, step in self.context.counters.items():
            values[name] = moved(self.codecs[name], values[name], places_in(sizes) * step)
        if sizes.max(initial=0) > 1 and len(self.codecs) > len(self.context.counters):
            self._draw_later_rows(ancestors, sizes, values, rng)
        return values

    def _draw_later_rows(
        self, ancestors: Sequence[Ancestor], sizes: np.ndarray, values: Values, rng: np.random.Generator
    ) -> None:
        """Fill in every row but each family's first, in place."""
        stretches = Stretches.of(sizes)
        origins = gather(ancestors, self._inherits, stretches.heads) | stretches.origins(self.context, values)
        past = stretches.past_of_heads(self.context, origins)
        for rows in stretches.steps():
            past = past.head(len(rows))
            counted = {name: values[name][rows] for name in self.context.counters}
            drawn = self._draw_rows(ancestors, rows, past, counted, rng)
            past = self.context.advance(past, drawn)
            for name in self.codecs:
                values[name][rows] = drawn[name]
        if stretches.have_seams:
            stretches.join(self.context, values, origins)
            self._mend_after_joining(ancestors, sizes, values)

    def _mend_after_joining(self, ancestors: Sequence[Ancestor], sizes: np.ndarray, values: Values) -> None:
        places = places_in(sizes)
        own = {name: column for name, column in values.items() if name not in self.context.carried}
        joined = self._joined(ancestors, own)
        features = self.context.features(joined, Past(places, np.repeat(sizes, sizes)))
        joined |= {name: feature.values for name, feature in features.items()}
        self._keep_orders(self.drawers[-1], joined)
        values.update({name: joined[name] for name in own})
        for name, source in self.context.carried.items():
            values[name] = np.where(places > 0, np.roll(values[source], 1), values[name])

    def _meet_aggregates(
        self, ancestors: Sequence[Ancestor], sizes: np.ndarray, values: Values, rng: np.random.Generator
    ) -> None:
        retries = FamilyRetries(self._agreements(ancestors, sizes, values), sizes)
        for rows, their_sizes in retries:
            theirs = [Ancestor(one.values, one.rows[rows]) for one in ancestors]
            drawn = self._draw_families(theirs, their_sizes, rng, {}, is_whole=False)
            kept = retries.keep(self._agreements(theirs, their_sizes, drawn), their_sizes)
            for name in self.codecs:
                values[name][rows[kept]] = drawn[name][kept]

    def _agreements(
        self, ancestors: Sequence[Ancestor], sizes: np.ndarray, values: Values
    ) -> list[np.ndarray]:
        joined = self._joined(ancestors, values)
        return [one.is_met(joined, joined[name], sizes) for name, one in self.context.aggregates.items()]
