"""Learn what the rows of a unit in one table share, beyond its constant columns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.constants import are_constant
from sdv_nogan2.columns.description import Description
from sdv_nogan2.engine.rule import rules_by_column
from sdv_nogan2.engine.sizes import places_in
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.encoding import EngineInput
from sdv_nogan2.model.groups.aggregate_search import ValueTable, find_aggregates
from sdv_nogan2.model.groups.aggregates import Aggregate
from sdv_nogan2.model.groups.copies import NEARLY_ALL
from sdv_nogan2.model.groups.history import go_one_way
from sdv_nogan2.model.groups.levels import find_levels
from sdv_nogan2.model.groups.panel import Panel
from sdv_nogan2.model.groups.panel_times import PanelTimes, RealTimes
from sdv_nogan2.model.groups.time_column import time_columns
from sdv_nogan2.model.groups.usual_fit import add_usual_columns
from sdv_nogan2.model.groups.values import scores, sdtype_of_codec, to_values
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.training_table import Column, TrainingTable

_MOST_TIMES = 5
_EVIDENCE = 4.0
"""Standard errors by which a column must go with the rows' places."""


class PanelFit:
    """It adds each unit's levels to the training table. Once the table's rules are found, `finish` gives the panel."""

    def __init__(
        self, training: TrainingTable, n_shown: int, inner_keys: pd.Series | None, settings: Settings
    ) -> None:
        """`inner_keys` number the groups within units."""
        self._training = training
        self._settings = settings
        constant = [column for column in range(n_shown) if training.is_constant(column)]
        varying = [column for column in range(n_shown) if column not in constant]
        of_rows = _table(training, varying)

        candidates = _time_columns(training, of_rows, settings.time)
        self._times = _times(training, of_rows, candidates)
        self._inner = _inner_columns(training, varying, inner_keys)
        self._inner_key = str(inner_keys.name) if inner_keys is not None and self._inner else None
        self._aggregates = _find_aggregates(training, _table(training, constant), of_rows)

        timed = [times.column for times in self._times]
        self._time = next(iter(timed + candidates), None)
        free = [column for column in varying if column not in timed + self._inner]
        self._free = free
        self._of_units = constant + _add_levels(training, of_rows, free, settings)

        units = training.all_units
        self.sizes = units.sizes
        self.order = units.by_unit
        """Of the rows: unit by unit, each in order of time, or else as they came."""
        if self._times:
            self.order = np.lexsort((self._times[0].amounts, units.of_rows))
        elif self._time is not None:
            self.order = np.lexsort((of_rows.values[training.names[self._time]], units.of_rows))
        self._place = None if self._times or self._inner else _add_place(training, of_rows, self.order)

    def finish(self) -> Panel:
        if self._times and not self._inner:
            add_usual_columns(
                self._training, self._times[0].column, self._free, self._training.all_units.of_rows
            )
        times = self._fit_times()
        return Panel(self._time, times, self._inner_key, self._inner, self._aggregates, self._place)

    def adapt(self, engine_input: EngineInput) -> EngineInput:
        return engine_input

    def _fit_times(self) -> PanelTimes | None:
        training = self._training
        if not self._times:
            return None
        known = {column for column in range(len(training.codecs)) if training.is_constant(column)}
        rules_of = rules_by_column(training.rules)
        drawn: list[RealTimes] = []
        for times in self._times:
            # An age that is the year less the year of birth is left to that rule.
            if not drawn or not any(rule.fixes(times.column, known) for rule in rules_of[times.column]):
                drawn.append(times)
            known.add(times.column)
        table = _table(training, self._of_units)
        of_units = {
            training.names.index(name): (codec, table.values[name]) for name, codec in table.codecs.items()
        }
        return PanelTimes.fit(drawn, of_units, training.all_units, self._settings)


def _table(training: TrainingTable, columns: list[int]) -> ValueTable:
    """Every row of these columns."""
    codecs: dict[str, Codec] = {}
    values = {}
    for column in columns:
        codec = training.codecs[column]
        codecs[codec.name] = codec
        values[codec.name] = to_values(codec, training.columns[column].values)
    return ValueTable(codecs, values)


def _time_columns(training: TrainingTable, of_rows: ValueTable, chosen: str | None) -> list[int]:
    """The likeliest, and then any labels that could stand in for it as waves."""
    names = time_columns(of_rows.values, of_rows.codecs, training.all_units.of_rows)
    if chosen is not None and isinstance(of_rows.codecs.get(chosen), QuantityCodec):
        names.insert(0, chosen)
    waves = [name for name in names[1:] if isinstance(of_rows.codecs[name], CategoryCodec)]
    return [training.names.index(name) for name in names[:1] + waves]


def _times(training: TrainingTable, of_rows: ValueTable, candidates: list[int]) -> list[RealTimes]:
    """If a unit has one row at a time, all the columns that go one way from row to row. The clock comes first.

    That is a date, or else the column with the fewest values, since it has the least room to spare.
    """
    units = training.all_units

    def read(name: str) -> RealTimes:
        return RealTimes.of(training.names.index(name), of_rows.codecs[name], of_rows.values[name], units)

    usable = (
        times for column in candidates if (times := read(training.names[column])).come_one_at_a_time(units)
    )
    time = next(usable, None)
    if time is None:
        return []
    rows = time.rows_in_order(units)
    are_siblings = np.diff(units.of_rows[rows]) == 0
    rising = [time]
    one_way = []
    for name, values in of_rows.values.items():
        if name == time.codec.name or np.isnan(values).any():
            continue
        steps = np.diff(values[rows])[are_siblings]
        if np.mean(steps > 0) >= NEARLY_ALL:
            rising.append(read(name))
        elif isinstance(of_rows.codecs[name], QuantityCodec) and go_one_way(steps):
            reached = pd.Series(values[rows][1:][are_siblings][steps != 0])
            # Steps would miss the value to which a column switches, as a dose does to 0.
            if reached.value_counts(normalize=True).max() < 0.5:
                one_way.append(read(name))
    rising.sort(key=lambda one: (sdtype_of_codec(one.codec) != "datetime", len(pd.unique(one.amounts))))
    return (rising + one_way)[:_MOST_TIMES]


def _add_place(training: TrainingTable, of_rows: ValueTable, order: np.ndarray) -> int | None:
    """A helper with each row's place in its unit, if some column goes with that."""
    sizes = training.all_units.sizes
    places = np.empty(len(order), np.int64)
    places[order] = places_in(sizes)
    middles = training.all_units.spread(sizes - 1) / 2
    passed = (places - middles) / np.maximum(middles, 0.5)
    for name, codec in of_rows.codecs.items():
        products = scores(codec, of_rows.values[name]) * passed[:, None]
        if (np.abs(products.sum(0)) > _EVIDENCE * np.linalg.norm(products, axis=0)).any():
            values = pd.Series(places, name="place in the unit")
            return training.add_whole(Column(values, Description("numerical", is_computed=True)))
    return None


def _inner_columns(training: TrainingTable, varying: list[int], inner_keys: pd.Series | None) -> list[int]:
    if inner_keys is None:
        return []
    groups = Units.labelled(inner_keys.to_numpy()[training.rows])
    return [column for column in varying if are_constant(training.codes[column], groups)]


def _find_aggregates(training: TrainingTable, of_units: ValueTable, of_rows: ValueTable) -> list[Aggregate]:
    """No other rule is then to compute their columns."""
    units = training.all_units
    aggregates = []
    for aggregate in find_aggregates(
        of_units.take(units.first_rows), of_rows, units.of_rows, are_siblings=False
    ):
        column = training.names.index(aggregate.column)
        values, description = training.columns[column]
        # The unit's size is a model column, so the rules within a row keep a plain count.
        if aggregate.sources and not description.is_declared:
            training.columns[column] = Column(values, replace(description, is_computed=True))
            aggregates.append(aggregate)
    return aggregates


def _add_levels(
    training: TrainingTable, of_rows: ValueTable, columns: list[int], settings: Settings
) -> list[int]:
    units = training.all_units
    codecs = {training.names[column]: training.codecs[column] for column in columns}
    levels = find_levels(of_rows.values, codecs, units, training.rows, np.random.default_rng(settings.seed))
    added = []
    for name, level in levels.items():
        values = pd.Series(units.spread(level.values), name=f"level of {name} in the unit")
        added.append(training.add_whole(Column(values, Description(level.sdtype, is_computed=True))))
    return added
