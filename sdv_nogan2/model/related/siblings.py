"""A table's rows, family by family: each row is drawn given its parents and its elder siblings.

All families take their first row together, then their second, and so on. So the cost in calls is that of the
longest family, and one that is very long is cut into stretches that are drawn side by side.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.people.protection import UNIT
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.model.encoding import Protected, learning_rows
from sdv_nogan2.model.related.clock import Clock
from sdv_nogan2.model.related.drawer import Additions, Drawer, add_given, codes_of
from sdv_nogan2.model.related.history import LEFT, PLACE, History, Trace, last_of
from sdv_nogan2.model.related.kinship import HIDDEN
from sdv_nogan2.model.related.steps import add_repeat, add_step
from sdv_nogan2.model.related.ties import Bound, ends, find_carried, find_running, moved
from sdv_nogan2.model.related.values import Given, Kin, Values, gather, places_in
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.formulas import Formula
from sdv_nogan2.rules.orders import Order
from sdv_nogan2.rules.training_table import TrainingTable

EARLIEST, LATEST, PACE = "(earliest time)", "(latest time)", "(time left for each row)"
STRETCH = 400
_MOST_INHERITED = 48


class Families(NamedTuple):
    """Rows to learn from. A family's come together, in order."""

    table: Protected
    codecs: dict[str, Codec]  # of the columns to draw
    values: Values
    inherited: dict[str, Given]
    sizes: np.ndarray
    units: Units
    time: str | None = None
    bounds: Sequence[Bound] = ()
    totals: Mapping[str, str] = {}  # for a column that is summed, the inherited one that holds the sum
    longest: int = 1  # the most rows that a family is drawn with, unless more are asked for


@dataclass(frozen=True, eq=False)
class Siblings:
    codecs: dict[str, Codec]
    history: History
    clock: Clock | None
    bounds: list[Bound]
    totals: dict[str, str]
    carried: dict[str, str]  # for a column that repeats another's last value, that other
    drawers: list[Drawer]  # of a family's first row, and of its later ones if enough families have any

    @classmethod
    def fit(cls, real: Families, settings: Settings) -> "Siblings":
        places, rng = places_in(real.sizes), np.random.default_rng(settings.seed)
        parts = [np.flatnonzero(places == 0), np.flatnonzero(places > 0)]
        if len(real.units.take(parts[1])) < min(MIN_GROUP, len(real.units)):
            parts = [np.arange(len(places))]
        if len(real.sizes) < 2 * MIN_GROUP:
            # So few first rows could only be given back as they are.
            parts[0] = np.arange(len(places))
        history, clock, carried, running = History({}), None, {}, []
        if len(parts) > 1:
            shown = [name for name in real.codecs if name in real.table.columns]
            own = {name: Given.like(real.codecs[name], real.values[name]) for name in shown}
            carried = find_carried(own, parts[1])
            # Where a spell starts when the last stopped, it is the stop that moves time on.
            time = carried.get(real.time or "", real.time)
            settled = {time, *carried, *carried.values()}
            running = [name for name in find_running(own, parts[1]) if name not in settled]
            needed = [*real.totals, *carried.values(), *running, *filter(None, [time])]
            free = {name: one for name, one in real.values.items() if name in needed or name not in carried}
            history = History.fit(free, real.codecs, parts[1], needed, time)
            if isinstance(codec := real.codecs.get(time or ""), QuantityCodec) and len(codec.low):
                clock = Clock.fit(codec, real.values[codec.name], parts[1], real.longest)
        siblings = cls(real.codecs, history, clock, list(real.bounds), dict(real.totals), carried, [])
        n_columns = len(real.codecs) * 3 + min(len(real.inherited), _MOST_INHERITED)
        if len(real.codecs) and real.sizes.max() > 1:
            parts = [np.sort(rows[learning_rows(real.units.take(rows), n_columns, rng)]) for rows in parts]
        drawers = [
            siblings._fit_drawer(real, rows, bool(n), running, settings) for n, rows in enumerate(parts)
        ]
        return replace(siblings, drawers=drawers)

    @property
    def time(self) -> str | None:
        return self.clock.codec.name if self.clock else None

    @property
    def _has_history(self) -> bool:
        return len(self.drawers) > 1 and bool(self.history.memories)

    def _fit_drawer(
        self, real: Families, rows: np.ndarray, is_later: bool, running: list[str], settings: Settings
    ) -> Drawer:
        places, sizes = places_in(real.sizes)[rows] * is_later, np.repeat(real.sizes, real.sizes)[rows]
        inherited = {name: one.values[rows] for name, one in real.inherited.items()}
        traces = self.history.recall(real.values, real.sizes, rows) if is_later else {}
        own = self._features(inherited, traces, places, sizes)
        own = {name: one for name, one in own.items() if _varies(one.values) or name in self._needed}
        telling = [name for name, values in inherited.items() if _varies(values)][:_MOST_INHERITED]
        given: dict[str, Given] = {}
        for name, one in real.inherited.items():
            if name in telling or name in self._needed or name in real.table.columns:
                # A mean of scores is in no rule, so it is kept out of the search for them.
                (own if one.codec else given)[name] = one.take(rows)
        if is_later:
            given |= {name: Given.like(self.codecs[name], real.values[name][rows]) for name in self.carried}
            # With its last value in the search for rules, a running total is a formula like any other.
            given |= {last_of(name): own[last_of(name)] for name in running}
        codecs = {name: codec for name, codec in self.codecs.items() if name not in given}
        frame = real.table.frame[list(codecs)].iloc[rows]
        frame = frame.assign(**{UNIT: real.units.of_rows[rows]}) if real.units.repeat else frame
        time = self.time
        stepped = [f"step of {name}" for name, one in self.history.memories.items() if one.is_stepped]
        additions = Additions(
            partial(
                self._add_history, own, {name: real.values[name][rows] for name in traces if name in codecs}
            ),
            list(own),
            [time] if time and is_later else [],
            [f"step of {time}", f"time of day of {time}", *stepped] if is_later else [],
            is_later,
        )
        return Drawer.fit(real.table._replace(frame=frame), codecs, given, additions, settings)

    @cached_property
    def _needed(self) -> set[str]:
        lasts = map(last_of, self.history.memories)
        return {*(bound.source for bound in self.bounds), *self.totals.values(), *lasts, EARLIEST, LATEST}

    def _features(
        self, inherited: Values, traces: Mapping[str, Trace], places: np.ndarray, sizes: np.ndarray
    ) -> dict[str, Given]:
        """All that a row knows besides what it inherits. A first row has no `traces`."""
        n_after, found = sizes - places - 1.0, self.history.features(traces)
        found |= {PLACE: Given(places * 1.0, "numerical"), LEFT: Given(n_after, "numerical")}
        for name, total in self.totals.items():
            left = inherited[total] - (traces[name].sums[:, -1] if traces else 0)
            found[f"(left for each row) {name}"] = Given(left / (n_after + 1), "numerical")
        if clock := self.clock:
            start, end = clock.window(*ends(self.bounds, clock.codec, inherited, len(sizes)), sizes)
            if traces:
                start = np.fmax(clock.earliest(traces[clock.codec.name].last), start)
            latest = np.fmax(clock.latest(end, n_after), np.fmin(start, end))
            found |= {EARLIEST: Given.like(clock.codec, start), LATEST: Given.like(clock.codec, latest)}
            found[PACE] = Given(np.fmax(end - start, 0) / (n_after + 1), "numerical")
        return found

    def _add_history(self, own: Mapping[str, Given], values: Values, training: TrainingTable) -> None:
        for name, given in own.items():
            if name not in training.names:
                add_given(training, name, given)
        columns, rulers = {name: column for column, name in enumerate(training.names)}, training.rulers
        time = self.time or ""
        timely = [Bound(time, EARLIEST, False, False), Bound(time, LATEST, True, False)] * bool(time)
        known = {tuple(rule.columns) for rule in training.rules if isinstance(rule, Order)}
        for bound in (*self.bounds, *timely):
            low, high = (
                columns[name] for name in (bound.source, bound.column)[:: -1 if bound.is_upper else 1]
            )
            if {low, high} <= rulers.keys() and (low, high) not in known:
                ties = (
                    0 if bound.is_strict else np.mean(training.amounts(low) == training.amounts(high)) + 1e-12
                )
                training.rules.append(Order(low, high, float(ties), rulers[low], rulers[high]))
        for name, now in values.items():
            column, last, memory = columns[name], columns[last_of(name)], self.history.memories[name]
            if training.is_computed(column):
                continue
            if memory.is_stepped and {column, last} <= rulers.keys():
                # A place on the map is drawn afresh, which would cut a track.
                training.rules[:] = [
                    rule for rule in training.rules if not (rule.is_drawn_afresh and column in rule.columns)
                ]
                add_step(training, column, last, is_time=name == time)
            elif memory.is_repeated:
                codec, stays = training.codecs[column], (now == own[last_of(name)].values)[training.rows]
                codes = codes_of(codec, self.codecs[name]) if isinstance(codec, CategoryCodec) else None
                add_repeat(training, column, last, stays, codes)

    @cached_property
    def _inherits(self) -> set[str]:
        return self._needed.union(*(drawer.given for drawer in self.drawers))

    def fitting(self, parents: Sequence[Kin], sizes: np.ndarray) -> np.ndarray:
        """The `sizes` of these parents' families, cut to what their time has room for."""
        if self.clock is None:
            return sizes
        inherited = gather(parents, self._needed, np.arange(len(sizes)))
        bounds = [bound for bound in self.bounds if bound.source in inherited]
        window = self.clock.window(*ends(bounds, self.clock.codec, inherited, len(sizes)), sizes)
        return np.minimum(sizes, self.clock.room(*window)).astype(np.int64)

    def _draw(
        self,
        kin: Sequence[Kin],
        rows: np.ndarray,
        traces: Mapping[str, Trace],
        standing: tuple[np.ndarray, np.ndarray],
        rng: np.random.Generator,
        pinned: Values,
        is_whole: bool = False,
    ) -> Values:
        """`standing` is each row's place and its family's size."""
        known = gather(kin, self._inherits, rows)
        known |= {name: one.values for name, one in self._features(known, traces, *standing).items()}
        pinned = {name: values[rows] for name, values in pinned.items()}
        carried = {name: traces[source].last for name, source in self.carried.items() if traces}
        drawn = carried | self.drawers[bool(traces)].draw(known | carried | pinned, len(rows), rng, is_whole)
        if self.clock:
            time = self.clock.codec.name
            drawn[time] = np.fmin(np.fmax(drawn[time], known[EARLIEST]), known[LATEST])
        return self._within_bounds(drawn, known) | pinned

    def _within_bounds(self, drawn: Values, inherited: Values) -> Values:
        """A marginal may not reach as far as a bound asks."""
        for name in {bound.column for bound in self.bounds}:
            codec = self.codecs[name]
            assert isinstance(codec, QuantityCodec)
            low, high = ends(self.bounds, codec, inherited, len(drawn[name]))
            drawn[name] = np.where(np.isnan(drawn[name]), np.nan, np.fmin(np.fmax(drawn[name], low), high))
        return drawn

    def draw(self, kin: Sequence[Kin], sizes: np.ndarray, rng: np.random.Generator, pinned: Values) -> Values:
        """Rows for families of these sizes, none of them empty. A root's `pinned` columns are settled already."""
        all_sizes = np.repeat(sizes, sizes)
        firsts = np.cumsum(sizes) - sizes if self._has_history else np.arange(len(all_sizes))
        first = self._draw(kin, firsts, {}, (0 * firsts, all_sizes[firsts]), rng, pinned, is_whole=True)
        if not self._has_history:
            return first
        values = {name: np.repeat(column, sizes) for name, column in first.items()}
        if sizes.max(initial=0) > 1:
            self._draw_on(kin, sizes, values, rng)
        return values

    def _draw_on(
        self, kin: Sequence[Kin], sizes: np.ndarray, values: Values, rng: np.random.Generator
    ) -> None:
        """Fill in every row but each family's first."""
        places, all_sizes = places_in(sizes), np.repeat(sizes, sizes)
        # Stretches, the longest first, each of which sets out from its family's first row.
        heads = np.flatnonzero(places % STRETCH == 1)
        lengths = np.minimum(all_sizes[heads] - places[heads], STRETCH)
        heads, lengths = heads[np.argsort(-lengths, kind="stable")], -np.sort(-lengths)
        origins = {name: column[heads - places[heads]] for name, column in values.items()}
        if clock := self.clock:
            time, pace = clock.codec.name, clock.mean_gap // clock.codec.step * clock.codec.step
            origins[time] = moved(clock.codec, origins[time], (places[heads] - 1) * pace)
        traces = self.history.advance(self.history.start(len(heads)), origins)
        for step in range(lengths[0]):
            rows = heads[: np.searchsorted(-lengths, -step)] + step
            traces = {name: trace.take(slice(len(rows))) for name, trace in traces.items()}
            drawn = self._draw(kin, rows, traces, (places[rows], all_sizes[rows]), rng, {})
            traces = self.history.advance(traces, drawn)
            for name, column in drawn.items():
                values[name][rows] = column
        if (seams := np.flatnonzero(places[heads] > 1)).size:
            seams = seams[np.argsort(heads[seams])]
            self._join(
                values, heads[seams], lengths[seams], {name: one[seams] for name, one in origins.items()}
            )
            inherited = gather(kin, self._needed, np.arange(len(places)))
            if clock:
                values[time] = np.fmin(
                    values[time], self._features(inherited, {}, places, all_sizes)[LATEST].values
                )
            self._within_bounds(values, inherited)
            for name, source in self.carried.items():
                values[name] = np.where(places > 0, np.roll(values[source], 1), values[name])

    def _join(self, values: Values, heads: np.ndarray, lengths: np.ndarray, origins: Values) -> None:
        """Move each stretch to begin where the one before it ended. The shift fades as the column forgets."""
        for name, memory in self.history.memories.items():
            if not memory.is_stepped or not isinstance(codec := self.codecs[name], QuantityCodec):
                continue
            column, ticks = values[name], codec.form.ticks
            for head, length, origin in zip(heads, lengths, ticks(origins[name]), strict=True):
                shifts = (ticks(column[head - 1 : head]) - origin) * memory.persistence ** np.arange(
                    1, length + 1
                )
                shifted = codec.snap(moved(codec, column[head : head + length], shifts))
                column[head : head + length] = shifted if name == self.time else _reflected(codec, shifted)

    def computed_from(self, name: str) -> list[str]:
        """The columns that must change with this one, for the formulas to hold."""

        def onward(rule: Rule, names: list[str]) -> Sequence[int]:
            if not isinstance(rule, Formula):
                return ()
            return rule.columns if names[rule.result] == name else rule.results

        return self._reached(name, onward)

    def tied_to(self, name: str) -> list[str]:
        """The columns of the user's that a formula or an order ties to this one."""
        return self._reached(name, lambda rule, _: rule.columns if isinstance(rule, Formula | Order) else ())

    def _reached(self, name: str, onward: Callable[[Rule, list[str]], Sequence[int]]) -> list[str]:
        reached = [name]
        for one in reached:
            for model in (drawer.model for drawer in self.drawers):
                rules = [rule for rule in model.engine.rules if one in (model.names[j] for j in rule.columns)]
                reached += sorted(
                    {model.names[j] for rule in rules for j in onward(rule, model.names)}.difference(reached)
                )
        return [
            one
            for one in reached[1:]
            if one in self.codecs and one != self.time and not one.startswith(HIDDEN)
        ]

    def redraw(
        self,
        kin: Sequence[Kin],
        sizes: np.ndarray,
        values: Values,
        rows: np.ndarray,
        names: Sequence[str],
        rng: np.random.Generator,
    ) -> None:
        """Draw these columns of some rows again, in place."""
        places, all_sizes = places_in(sizes), np.repeat(sizes, sizes)
        pinned = {
            name: column for name, column in values.items() if name in self.codecs and name not in names
        }
        is_later = (places[rows] > 0) & self._has_history
        for part, has_traces in ((rows[~is_later], False), (rows[is_later], True)):
            traces = self.history.recall(values, sizes, part) if has_traces else {}
            drawn = self._draw(kin, part, traces, (places[part] * has_traces, all_sizes[part]), rng, pinned)
            for name in names:
                values[name][part] = drawn[name]


def _reflected(codec: QuantityCodec, amounts: np.ndarray) -> np.ndarray:
    """Folded back into the column's range, which keeps the size of each step."""
    low, high = codec.extent
    return codec.snap(high - np.abs((amounts - low) % (2 * (high - low) or 1) - (high - low))).clip(low, high)


def _varies(values: np.ndarray) -> bool:
    return bool(len(values)) and not np.array_equal(values, np.full(len(values), values[0]), equal_nan=True)
