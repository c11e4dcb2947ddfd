"""All that a row is drawn given, besides its ancestors' columns: its place, its elder siblings, and what is left."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine.sizes import places_in
from sdv_nogan2.model.groups.aggregates import Aggregate, Pick
from sdv_nogan2.model.groups.clock import Clock
from sdv_nogan2.model.groups.families import sums_before, take_rows
from sdv_nogan2.model.groups.history import History, Trace, last_of
from sdv_nogan2.model.groups.orders import open_range
from sdv_nogan2.model.groups.process import Process, open_to
from sdv_nogan2.model.groups.values import Given, Values
from sdv_nogan2.rules.declared import Ascending

PLACE = "(rows before)"
LEFT = "(rows after)"
EARLIEST = "(earliest time)"
LATEST = "(latest time)"
PACE = "(time left for each row)"
OPEN_UNTIL = "(time is open until)"
"""An inherited column that lets a family run on past the real times."""


def owed_to(name: str) -> str:
    """The feature that tells a row its share of what an aggregate still lacks."""
    return f"(left for each row) {name}"


def target_of(name: str) -> str:
    return f"(target) {name}"


class Past(NamedTuple):
    """Where some rows stand in their families. It is empty for first rows."""

    places: np.ndarray
    sizes: np.ndarray  # of each row's family
    traces: Mapping[str, Trace] = {}
    reached: Mapping[str, np.ndarray] = {}  # towards each aggregate's goal
    stages: Mapping[str, np.ndarray] = {}  # of each process

    @classmethod
    def of_first_rows(cls, sizes: np.ndarray) -> "Past":
        return cls(np.zeros(len(sizes), np.intp), sizes)

    def head(self, n_rows: int) -> "Past":
        rows = slice(n_rows)
        traces = {name: trace.take(rows) for name, trace in self.traces.items()}
        return Past(
            self.places[rows],
            self.sizes[rows],
            traces,
            take_rows(self.reached, rows),
            take_rows(self.stages, rows),
        )


@dataclass(frozen=True, eq=False)
class RowContext:
    orders: list[Ascending]  # between a child's column and an inherited one, or one of the row before
    aggregates: dict[str, Aggregate]  # by the inherited column that states each
    history: History = History({})
    clock: Clock | None = None
    carried: dict[str, str] = field(
        default_factory=dict
    )  # for a column that repeats another's last value, that other
    counters: dict[str, float] = field(
        default_factory=dict
    )  # for a column that rises evenly, its step in ticks
    processes: dict[str, Process] = field(default_factory=dict)

    @property
    def time(self) -> str | None:
        return self.clock.codec.name if self.clock else None

    @cached_property
    def all_orders(self) -> list[Ascending]:
        """With those that keep each row within its window of time. Declared ones come last."""
        if self.time is None:
            return self.orders
        return [Ascending((EARLIEST, self.time)), Ascending((self.time, LATEST)), *self.orders]

    @cached_property
    def required(self) -> set[str]:
        """The columns and features that its rules read, which are kept even where they tell nothing."""
        names = {name for order in self.all_orders for name in order.names}
        names.update(map(last_of, self.history.memories))
        names.update([OPEN_UNTIL, *map(open_to, self.processes)])
        for name, aggregate in self.aggregates.items():
            names.update([name, target_of(name), *aggregate.sources])
        return names

    def advance(self, past: Past, rows: Values) -> Past:
        """For the rows that follow these, which are joined to their inherited columns."""
        traces = self.history.advance(past.traces or self.history.start(len(past.places)), rows)
        reached = {
            name: past.reached.get(name, 0) + aggregate.terms(rows, rows[name])
            for name, aggregate in self.aggregates.items()
        }
        stages = {
            name: one.advance(self._stages(past, name), rows[name]) for name, one in self.processes.items()
        }
        return Past(past.places + 1, past.sizes, traces, reached, stages)

    def recall(
        self, joined: Values, sizes: np.ndarray, rows: np.ndarray, depths: np.ndarray | None = None
    ) -> Past:
        """What `advance` would have come to at some later `rows` of whole families.

        `depths` say how many rows before each to read, if not all. The rest are taken to have done their share
        towards each aggregate.
        """
        places = places_in(sizes)[rows]
        own_sizes = np.repeat(sizes, sizes)[rows]
        depths = places if depths is None else depths
        reached = {}
        for name, aggregate in self.aggregates.items():
            unread = np.nan_to_num(aggregate.goal(joined[name][rows])) * (places - depths) / own_sizes
            reached[name] = sums_before(aggregate.terms(joined, joined[name]), rows, depths) + unread
        stages = {name: one.recall(joined[name], rows, depths) for name, one in self.processes.items()}
        return Past(places, own_sizes, self.history.recall(joined, rows, depths), reached, stages)

    def _stages(self, past: Past, name: str) -> np.ndarray:
        return past.stages.get(name, np.zeros(len(past.places), np.int64))

    def features(self, inherited: Values, past: Past) -> dict[str, Given]:
        n_after = past.sizes - past.places - 1.0
        found = self.history.features(past.traces)
        found[PLACE] = Given(past.places * 1.0, "numerical")
        found[LEFT] = Given(n_after, "numerical")
        for name, aggregate in self.aggregates.items():
            lacking = aggregate.goal(inherited[name]) - past.reached.get(name, 0)
            found[owed_to(name)] = Given(lacking / (n_after + 1), "numerical")
            if isinstance(aggregate, Pick):
                found[target_of(name)] = Given.like(aggregate.source, aggregate.target(inherited[name]))
        for name, process in self.processes.items():
            stages = self._stages(past, name)
            last = past.traces[name].last if past.traces else None
            found[open_to(name)] = Given(process.open_labels(stages, last, n_after), "numerical")
            found[f"(stage) {name}"] = Given(stages * 1.0, "categorical")
        if self.clock:
            found |= self._time_left(self.clock, inherited, past, n_after)
        return found

    def _time_left(
        self, clock: Clock, inherited: Values, past: Past, n_after: np.ndarray
    ) -> dict[str, Given]:
        lasts = {last_of(name): trace.last for name, trace in past.traces.items()}
        start, end = self.window(clock, inherited | lasts, past.sizes)
        if past.traces:
            start = np.fmax(clock.earliest(past.traces[clock.codec.name].last), start)
        latest = np.fmax(clock.latest(end, n_after), np.fmin(start, end))
        return {
            EARLIEST: Given.like(clock.codec, start),
            LATEST: Given.like(clock.codec, latest),
            PACE: Given(np.fmax(end - start, 0) / (n_after + 1), "numerical"),
        }

    def window(self, clock: Clock, known: Values, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low, high = open_range(self.orders, clock.codec, known, len(sizes))
        start, end = clock.window(low, high, sizes)
        return start, np.fmin(high, np.fmax(end, known.get(OPEN_UNTIL, end)))

    def describe(self, own: Collection[str]) -> list[str]:
        """Its rules for the child's `own` columns, but for the aggregates, which are their parent's."""
        rules = [f"{name} = {source} of the row before" for name, source in self.carried.items()]
        for order in self.orders:
            low, high = order.names
            equals = "" if order.is_strict else "="
            if low in own:
                rules.append(f"{low} <{equals} {high}")
            else:
                rules.append(f"{high} >{equals} {self._in_words(low)}")
        if self.time:
            rules.append(f"siblings are in order of {self.time}")
        for name, process in self.processes.items():
            rules += process.describe() if name in own else []
        return rules + [f"{name} counts up" for name in self.counters if name != self.time]

    def _in_words(self, name: str) -> str:
        lasts = {last_of(one): f"{one} of the row before" for one in self.history.memories}
        return lasts.get(name, name)
