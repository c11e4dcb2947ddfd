"""A table's rows, family by family: each row is drawn given its ancestors and its elder siblings.

All families take their first row together, then their second, and so on. So the cost in calls is that of the
longest family, and one that is very long is cut into stretches that are drawn side by side.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.engine.sizes import family_numbers, first_rows, places_in
from sdv_nogan2.model.groups.context import OPEN_UNTIL, Past, RowContext
from sdv_nogan2.model.groups.drawer import Drawer
from sdv_nogan2.model.groups.families import Ancestor, gather, take_rows
from sdv_nogan2.model.groups.family_retries import FamilyRetries
from sdv_nogan2.model.groups.orders import keep_orders
from sdv_nogan2.model.groups.stretches import Stretches
from sdv_nogan2.model.groups.time_effects import Usual
from sdv_nogan2.model.groups.values import Values, moved

_SLACK = 2
"""Times the mean gap, for each row of a family that runs on."""


class Beginnings(NamedTuple):
    """The first rows of each family, one at least, which are settled already."""

    values: Values
    sizes: np.ndarray

    def last(self, name: str) -> np.ndarray:
        return self.values[name][np.cumsum(self.sizes) - 1]


@dataclass(frozen=True, eq=False)
class Siblings:
    codecs: dict[str, Codec]  # of the columns that it draws
    context: RowContext
    drawers: list[Drawer]  # of a family's first row, and of its later ones if enough families have any

    def sizes_that_fit(
        self, ancestors: Sequence[Ancestor], sizes: np.ndarray, begun: Beginnings | None = None
    ) -> np.ndarray:
        """The `sizes` of these parents' families, cut to what their time has room for."""
        clock = self.context.clock
        if clock is None:
            return sizes
        inherited = gather(ancestors, self.context.required, np.arange(len(sizes)))
        if begun is None:
            room = clock.room(*self.context.window(clock, inherited, sizes))
        else:
            _, end = self.context.window(clock, inherited | self._open_end(sizes, begun), sizes)
            room = begun.sizes - 1 + clock.room(begun.last(clock.codec.name), end)
        return np.minimum(sizes, room).astype(np.int64)

    def _open_end(self, sizes: np.ndarray, begun: Beginnings) -> Values:
        """A family that has begun may run on past the real times."""
        clock = self.context.clock
        if clock is None:
            return {}
        n_ticks = (sizes - begun.sizes) * clock.mean_gap * _SLACK
        return {OPEN_UNTIL: moved(clock.codec, begun.last(clock.codec.name), n_ticks)}

    def draw(
        self, ancestors: Sequence[Ancestor], sizes: np.ndarray, rng: np.random.Generator, pinned: Values
    ) -> Values:
        """Rows for families of these sizes, none of them empty. A root's `pinned` columns are settled already."""
        values = self._draw_families(ancestors, sizes, rng, pinned, is_whole=True)
        if self.context.aggregates and len(sizes):
            self._meet_aggregates(ancestors, sizes, values, rng)
        return values

    def carry_on(
        self, ancestors: Sequence[Ancestor], sizes: np.ndarray, rng: np.random.Generator, begun: Beginnings
    ) -> Values:
        """As `draw`, for families that have `begun`."""
        if not self._has_history:
            return self.draw(ancestors, sizes, rng, {})
        ancestors = [*ancestors, Ancestor(self._open_end(sizes, begun), family_numbers(sizes))]
        return self._draw_later_rows(ancestors, sizes, begun, rng)

    def can_end(self, begun: Beginnings, n_more: np.ndarray) -> np.ndarray:
        """Whether each family's processes can end in each of (any, families) numbers of further rows."""
        lasts = np.cumsum(begun.sizes) - 1
        can_end = n_more >= 0
        for name, process in self.context.processes.items():
            values = begun.values[name]
            stages = process.advance(process.recall(values, lasts, begun.sizes - 1), values[lasts])
            can_end &= process.can_end(stages, values[lasts], n_more.clip(0))
        return can_end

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

        return self._draw_later_rows(ancestors, sizes, Beginnings(first, np.ones_like(sizes)), rng)

    def _draw_later_rows(
        self, ancestors: Sequence[Ancestor], sizes: np.ndarray, begun: Beginnings, rng: np.random.Generator
    ) -> Values:
        values = self._guessed(sizes, begun)
        counters = list(self.context.counters)
        stretches = Stretches.of(sizes, begun.sizes)
        if len(self.codecs) == len(counters) or not len(stretches.heads):
            return values
        self._draw_stretches(ancestors, sizes, stretches, values, counters, rng)
        time = self.context.time
        follows_time = any(isinstance(rule, Usual) for rule in self.drawers[-1].engine.rules)
        if stretches.at_seams.any() and time and time not in counters and follows_time:
            # Joining has moved the times from under what was drawn to suit them.
            self._draw_stretches(ancestors, sizes, stretches, values, [*counters, time], rng)
        return values

    def _guessed(self, sizes: np.ndarray, begun: Beginnings) -> Values:
        """Whole families, in which each row to come repeats the last one known, at about the right time."""
        n_steps = (places_in(sizes) + 1 - np.repeat(begun.sizes, sizes)).clip(0)
        sources = np.repeat(first_rows(begun.sizes), sizes) + places_in(sizes) - n_steps
        values = {name: begun.values[name][sources] for name in self.codecs}
        paces = dict(self.context.counters)
        if clock := self.context.clock:
            paces.setdefault(clock.codec.name, clock.pace)
        for name, pace in paces.items():
            values[name] = np.where(
                n_steps > 0, moved(self.codecs[name], values[name], n_steps * pace), values[name]
            )
        return values

    def _draw_stretches(
        self,
        ancestors: Sequence[Ancestor],
        sizes: np.ndarray,
        stretches: Stretches,
        values: Values,
        settled: Collection[str],
        rng: np.random.Generator,
    ) -> None:
        """Draw their rows in place, but for the `settled` columns."""
        joined = gather(ancestors, self.context.required, np.arange(sizes.sum())) | values
        depths = np.where(stretches.at_seams, 1, places_in(sizes)[stretches.heads])
        past = self.context.recall(joined, sizes, stretches.heads, depths)
        origins: Values = {}
        for n_drawn, rows in enumerate(stretches.steps()):
            if n_drawn == stretches.run_up:
                origins = take_rows(values, stretches.seams - 1)
            past = past.head(len(rows))
            drawn = self._draw_rows(
                ancestors, rows, past, {name: values[name][rows] for name in settled}, rng
            )
            past = self.context.advance(past, drawn)
            for name in self.codecs:
                values[name][rows] = drawn[name]
        if stretches.at_seams.any():
            stretches.join(self.context, values, origins, settled)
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
