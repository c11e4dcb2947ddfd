"""What the time does to a column in all series alike: a trend, cycles, and the effects of single dates."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Rule, Solved
from sdv_nogan2.model.groups.values import from_encoded
from sdv_nogan2.rules.training_table import TrainingTable


class Period(NamedTuple):
    """A cycle of a fixed length, whose effect is interpolated between evenly spaced phases."""

    length: float
    n_cells: int
    origin: float

    def locate(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each time's round of the cycle, and its cell in that round."""
        steps = np.rint((times - self.origin) / self.length * self.n_cells).astype(np.int64)
        return steps // self.n_cells, steps % self.n_cells

    def read(self, effects: np.ndarray, times: np.ndarray) -> np.ndarray:
        phases = np.arange(self.n_cells) * self.length / self.n_cells
        return np.interp(times - self.origin, phases, effects, period=self.length)


class CalendarPart(NamedTuple):
    """A cycle of the calendar, for times in days since 1970."""

    name: str
    n_cells: int

    def locate(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        days = np.floor(times + 1e-9).astype(np.int64)
        if self == WEEKDAY:
            return days // 7, days % 7
        months = days.astype("datetime64[D]").astype("datetime64[M]")
        days_passed = days - months.astype("datetime64[D]").astype(np.int64)
        years, months_passed = np.divmod(months.astype(np.int64), 12)
        if self == DAY_OF_MONTH:
            return months.astype(np.int64), days_passed
        if self == MONTH:
            return years, months_passed
        return years, months_passed * 31 + days_passed

    def read(self, effects: np.ndarray, times: np.ndarray) -> np.ndarray:
        return effects[self.locate(times)[1]]


WEEKDAY = CalendarPart("weekday", 7)
DAY_OF_MONTH = CalendarPart("day of the month", 31)
MONTH = CalendarPart("month", 12)
DAY_OF_YEAR = CalendarPart("day of the year", 12 * 31)

Cycle = Period | CalendarPart


class TimeEffect(NamedTuple):
    knots: np.ndarray
    trend: np.ndarray  # at the knots; it stays level beyond them
    cycles: Sequence[tuple[Cycle, np.ndarray]]  # each with the effects of its cells
    dates: np.ndarray  # sorted; those that several series share
    date_effects: np.ndarray

    @property
    def is_only_trend(self) -> bool:
        return not self.cycles and not len(self.dates)

    def at(self, times: np.ndarray) -> np.ndarray:
        """NaN for NaN."""
        known = np.nan_to_num(times)
        total = np.interp(times, self.knots, self.trend)
        for cycle, effects in self.cycles:
            total += cycle.read(effects, known)
        if len(self.dates):
            rounded = known.round(TIME_DECIMALS)
            found = np.searchsorted(self.dates, rounded).clip(max=len(self.dates) - 1)
            total += np.where(self.dates[found] == rounded, self.date_effects[found], 0)
        return total


TIME_DECIMALS = 7
"""A float of days is good to so many."""


class Expectation(NamedTuple):
    """What is usual for a column, from the columns that say when and where a row is."""

    effect: TimeEffect
    time: int
    since: int | None = None  # an earlier time. If there is one, it is the change from then that is expected
    levels: Mapping[int, np.ndarray] = {}  # for a column that names public series, the level of each segment

    @property
    def inputs(self) -> list[int]:
        times = [self.time] if self.since is None else [self.time, self.since]
        return [*times, *self.levels]

    def of(self, encoded: EncodedTable, codecs: Mapping[int, Codec]) -> np.ndarray:
        """NaN where an input is not settled."""
        total = self.effect.at(from_encoded(encoded, self.time, codecs[self.time]))
        if self.since is not None:
            total -= self.effect.at(from_encoded(encoded, self.since, codecs[self.since]))
        for column, levels in self.levels.items():
            positions = encoded.settled(column)
            total += np.where(np.isnan(positions), np.nan, levels[np.nan_to_num(positions).astype(np.intp)])
        return total


@dataclass(frozen=True, eq=False)
class Usual(Rule):
    """A helper that holds an `Expectation`. One term of a regression then follows what trees could not."""

    column: int
    expectation: Expectation
    codecs: dict[int, Codec]

    @property
    def columns(self) -> Sequence[int]:
        return self.column, *self.expectation.inputs

    @property
    def results(self) -> Sequence[int]:
        return (self.column,)

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.column]} follows {names[self.expectation.time]}"

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return column == self.column and all(one in placed for one in self.expectation.inputs)

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        if column != self.column or not all(map(encoded.may_be_settled, self.expectation.inputs)):
            return None
        return Solved(self.codecs[column].locate(self.expectation.of(encoded, self.codecs)))


def add_usual(training: TrainingTable, name: str, expectation: Expectation) -> list[int]:
    """Returns the helper, unless it would have too few values to tell anything."""
    codecs = {column: training.codecs[column] for column in expectation.inputs}
    real = EncodedTable([], len(training.rows), {column: training.positions[column] for column in codecs})
    real.exact = training.amounts_of(codecs.keys() & training.rulers.keys())
    values = pd.Series(expectation.of(real, codecs), name=name).round(3)
    form = NumberForm(np.dtype(float), 3, False)
    codec = QuantityCodec.fit(values, form, training.units, training.formatting._replace(within_range=True))
    if not len(codec.low) or codec.low[0] == codec.high[-1]:
        return []
    helper = training.add(values, codec)
    training.rules.append(Usual(helper, expectation, codecs | {helper: codec}))
    return [helper]
