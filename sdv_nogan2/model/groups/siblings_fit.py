"""Learn `Siblings`: what ties a row to the one before it, and then a drawer for first rows and one for later ones."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.people.protection import UNIT
from sdv_nogan2.engine.sizes import places_in
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.model.encoding import Protected, learning_rows
from sdv_nogan2.model.groups.aggregates import Aggregate, Pick
from sdv_nogan2.model.groups.clock import Clock
from sdv_nogan2.model.groups.context import Past, RowContext, target_of
from sdv_nogan2.model.groups.copies import FEWEST_CASES, find_carried, find_counters, find_running_totals
from sdv_nogan2.model.groups.drawer import Drawer
from sdv_nogan2.model.groups.drawer_fit import fit_drawer, joined_training_table
from sdv_nogan2.model.groups.history import History, last_of
from sdv_nogan2.model.groups.orders import find_spells
from sdv_nogan2.model.groups.process import Process, add_open_labels
from sdv_nogan2.model.groups.process_search import find_process
from sdv_nogan2.model.groups.repeats import add_repeat
from sdv_nogan2.model.groups.shared_time_fit import (
    TimeEffects,
    add_time_effects,
    find_time_effects,
    net_of_time,
)
from sdv_nogan2.model.groups.siblings import Siblings
from sdv_nogan2.model.groups.steps import add_step
from sdv_nogan2.model.groups.values import Given, Values
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.declared import Ascending
from sdv_nogan2.rules.orders import add_order
from sdv_nogan2.rules.training_table import TrainingTable

_MOST_INHERITED = 48


class RealFamilies(NamedTuple):
    """Rows to learn from. A family's come together, in order."""

    table: Protected
    codecs: dict[str, Codec]  # of the columns to draw
    values: Values
    inherited: dict[str, Given]
    sizes: np.ndarray
    units: Units
    time: str | None = None
    orders: Sequence[Ascending] = ()  # between a column to draw and an inherited one
    aggregates: Mapping[str, Aggregate] = {}  # by the inherited column that states each
    longest: int = 1  # the most rows that a family is drawn with, unless more are asked for

    @property
    def joined(self) -> Values:
        return {name: given.values for name, given in self.inherited.items()} | self.values


def fit_siblings(real: RealFamilies, settings: Settings) -> Siblings:
    places = places_in(real.sizes)
    later = np.flatnonzero(places > 0)
    has_history = len(real.units.take(later)) >= min(MIN_GROUP, len(real.units))
    first = np.flatnonzero(places == 0)
    if not has_history or len(real.sizes) < FEWEST_CASES:
        # A few first rows could only be given back as they are, so all rows stand in for them.
        first = np.arange(len(places))

    context = RowContext(list(real.orders), dict(real.aggregates))
    running: list[str] = []
    effects: TimeEffects = {}
    if has_history:
        context, running = _with_history(context, real, later)
    if context.time:
        settled = [context.time, *context.carried, *context.counters]
        free = {name: codec for name, codec in real.codecs.items() if name not in settled}
        effects = find_time_effects(free, real.values, real.codecs[context.time], real.sizes, real.units)
        history = net_of_time(context.history, effects, real.values, context.time, real.sizes)
        context = replace(context, history=history)

    rng = np.random.default_rng(settings.seed)
    drawers = [_first_drawer(real, context, _learning_rows(real, first, rng), settings)]
    if has_history:
        drawers.append(
            _later_drawer(real, context, running, effects, _learning_rows(real, later, rng), settings)
        )
    return Siblings(real.codecs, context, drawers)


def _with_history(context: RowContext, real: RealFamilies, later: np.ndarray) -> tuple[RowContext, list[str]]:
    """The context with all that ties a row to the one before it, and the columns that are running totals."""
    shown = [name for name in real.codecs if name in real.table.columns]
    own = {name: Given.like(real.codecs[name], real.values[name]) for name in shown}
    carried = find_carried(own, later)
    # Where a spell starts when the last stopped, it is the stop that moves time on.
    time = carried.get(real.time or "", real.time)

    free = {name: given for name, given in own.items() if name not in carried}
    counters = find_counters(_unbounded(free, context.orders, time), real.codecs, later)

    drawn = {name: given for name, given in free.items() if name not in counters}
    spells = find_spells(drawn, later)
    running = find_running_totals(own, later)
    running = [name for name in running if name in drawn and name not in (time, *carried.values())]

    processes = _processes(real, drawn)

    needed = {*carried.values(), *processes, *spells, *running, *filter(None, [time])}
    settled = {*carried, *counters} - needed
    remembered = {name: values for name, values in real.values.items() if name not in settled}
    history = History.fit(remembered, real.codecs, later, needed, time)
    orders = [*spells.values(), *context.orders]
    clock = _clock(real, time, later)
    return RowContext(orders, context.aggregates, history, clock, carried, counters, processes), running


def _processes(real: RealFamilies, names: Collection[str]) -> dict[str, Process]:
    """The one with the most labels comes first."""
    processes = []
    for name in names:
        codec = real.codecs[name]
        if isinstance(codec, CategoryCodec):
            processes.append(find_process(codec, real.values[name], real.sizes, real.units))
    found = sorted(filter(None, processes), key=lambda process: -len(process.may_end))
    return {process.codec.name: process for process in found}


def _unbounded(columns: Mapping[str, Given], orders: Sequence[Ascending], time: str | None) -> Values:
    """Those that may count up freely. Only time is told in its first row how much room the later ones need."""
    bounded = {name for order in orders for name in order.names if name != time}
    return {name: given.values for name, given in columns.items() if name not in bounded}


def _clock(real: RealFamilies, time: str | None, later: np.ndarray) -> Clock | None:
    codec = real.codecs.get(time or "")
    if isinstance(codec, QuantityCodec) and len(codec.low):
        return Clock.fit(codec, real.values[codec.name], later, real.longest)
    return None


def _learning_rows(real: RealFamilies, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if not real.codecs or real.sizes.max() == 1:
        return rows
    # Each column brings about two features of its history.
    n_columns = 3 * len(real.codecs) + min(len(real.inherited), _MOST_INHERITED)
    return np.sort(rows[learning_rows(real.units.take(rows), n_columns, rng)])


def _first_drawer(real: RealFamilies, context: RowContext, rows: np.ndarray, settings: Settings) -> Drawer:
    if not real.codecs:
        return Drawer.of_nothing()
    past = Past.of_first_rows(np.repeat(real.sizes, real.sizes)[rows])
    given = _given(real, context, rows, past)
    training = joined_training_table(_own_table(real, real.codecs, rows), given, settings)
    leading = _tie_to_parent(training, real, context, given, rows)
    return fit_drawer(training, real.codecs, given, leading, False, settings)


def _later_drawer(
    real: RealFamilies,
    context: RowContext,
    running: list[str],
    effects: TimeEffects,
    rows: np.ndarray,
    settings: Settings,
) -> Drawer:
    settled = [*context.carried, *context.counters]
    drawn = {name: codec for name, codec in real.codecs.items() if name not in settled}
    if not drawn:
        return Drawer.of_nothing()
    given = _given(real, context, rows, context.recall(real.joined, real.sizes, rows))
    given |= {name: Given.like(real.codecs[name], real.values[name][rows]) for name in settled}
    # With its last value in the search for rules, a running total is a formula like any other.
    given |= {last_of(name): given[last_of(name)]._replace(is_only_predictor=False) for name in running}

    table = _own_table(real, drawn, rows)
    if context.time in drawn:
        # Time moves by steps, whatever other rule would fit it.
        description = replace(table.columns[context.time], is_computed=True)
        table = table._replace(columns={**table.columns, context.time: description})
    training = joined_training_table(table, given, settings)
    leading = _tie_to_parent(training, real, context, given, rows)
    leading += _next_event(training, context)
    usual = add_time_effects(training, effects, context.time) if context.time else []
    leading += _tie_to_last_row(training, real, context, given, rows, usual)
    return fit_drawer(training, drawn, given, leading, True, settings)


def _next_event(training: TrainingTable, context: RowContext) -> list[int]:
    """What happens next is drawn before when it does, or a wait that suits no event would decide which comes."""
    if context.time is None or context.time in context.counters:
        return []
    names = [name for name in context.processes if not context.history.memories[name].is_repeated]
    return [column for column in map(training.names.index, names) if not training.is_computed(column)][:1]


def _own_table(real: RealFamilies, names: Collection[str], rows: np.ndarray) -> Protected:
    frame = real.table.frame[list(names)].iloc[rows]
    if real.units.repeat:
        frame = frame.assign(**{UNIT: real.units.of_rows[rows]})
    return real.table._replace(frame=frame)


def _given(real: RealFamilies, context: RowContext, rows: np.ndarray, past: Past) -> dict[str, Given]:
    """What these rows will know: the nearest of their inherited columns, and the features of their context."""
    inherited = {name: given.take(rows) for name, given in real.inherited.items()}
    telling = [name for name, given in inherited.items() if given.varies][:_MOST_INHERITED]
    kept = {*telling, *context.required, *real.table.columns}
    found = {name: given for name, given in inherited.items() if name in kept}
    features = context.features({name: given.values for name, given in inherited.items()}, past)
    for name, feature in features.items():
        if name in context.required or feature.varies:
            found[name] = feature._replace(is_only_predictor=True)
    return found


def _tie_to_parent(
    training: TrainingTable,
    real: RealFamilies,
    context: RowContext,
    given: Mapping[str, Given],
    rows: np.ndarray,
) -> list[int]:
    """Add orders and processes, and let a column take the value that its parent picked. Returns what to draw first."""
    columns = {name: column for column, name in enumerate(training.names)}
    for order in context.all_orders:
        low, high = order.names
        if low in columns and high in columns and not (low in given and high in given):
            add_order(training, columns[low], columns[high], order.is_strict)

    for process in context.processes.values():
        add_open_labels(training, process)

    leading = []
    for name, aggregate in context.aggregates.items():
        if isinstance(aggregate, Pick) and aggregate.source.name not in given:
            source = aggregate.source
            is_picked = real.values[source.name][rows] == given[target_of(name)].values
            leading += add_repeat(training, source, target_of(name), is_picked)
    return leading


def _tie_to_last_row(
    training: TrainingTable,
    real: RealFamilies,
    context: RowContext,
    given: Mapping[str, Given],
    rows: np.ndarray,
    usual: list[int],
) -> list[int]:
    """Add steps and repeats. Returns what to draw first: time, what is `usual` then, and each step with its result."""
    leading = list(usual) if context.time in given else []
    for name, memory in context.history.memories.items():
        if name in given:
            continue
        if memory.is_stepped:
            placed = {*given, *(training.names[column] for column in leading)}
            origin = memory.anchor if memory.anchor and memory.anchor in placed else last_of(name)
            leading += add_step(training, name, origin, is_time=name == context.time)
            if name == context.time:
                leading += [training.names.index(name), *usual] if usual else []
        elif memory.is_repeated:
            stays = real.values[name][rows] == given[last_of(name)].values
            add_repeat(training, memory.codec, last_of(name), stays)
    return leading
