"""A timestamp is a day and a time of day. A later date is an earlier one and a gap."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import Description
from sdv_nogan2.common.expressions import Variable
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Solved
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.formulas.rule import SECONDS_IN_A_DAY, Formula
from sdv_nogan2.rules.gaps import add_gap, narrowness
from sdv_nogan2.rules.lookups.dates import find_calendar_columns
from sdv_nogan2.rules.training_table import Column, TrainingTable

_LEAST_DAYS = 2
"""That timestamps must span to be split."""

_SLOTS = 96
"""Quarters of an hour."""


@dataclass(frozen=True, eq=False)
class Timestamp(Formula):
    """Its two inputs, the day and the seconds since that day's midnight, both follow from it."""

    day_starts: float = 0.0  # the part of a day after midnight

    @property
    def kind(self) -> str:
        return "time"

    @property
    def named(self) -> Sequence[int]:
        return self.results

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.result]} is a day and a time of day"

    def holds(self, encoded: EncodedTable) -> None:
        return None

    def _needs(self, column: int) -> list[int]:
        if column == self.result:
            return super()._needs(column)
        return [self.result]

    def fixes(self, column: int, placed: Collection[int]) -> bool:
        return self.solves(column, placed)

    def nulls(self, column: int, encoded: EncodedTable) -> np.ndarray | None:
        """The two parts are null together."""
        if column == self.result:
            return None
        for other in self._inputs:
            if other != column and other in encoded.positions and self.codecs[other].has_null:
                return (encoded.positions[other] < 1).astype(float)
        return None

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        if column == self.result or not encoded.may_be_settled(self.result):
            return super().solve(column, encoded)
        parts = _split(encoded.amounts(self.result, self.codecs[self.result]), self.day_starts)
        values = parts[self._inputs.index(column)]
        return Solved(self.codecs[column].locate(values), values)


def _split(days: np.ndarray, day_starts: float) -> tuple[np.ndarray, np.ndarray]:
    """Whole days, and seconds."""
    whole = np.floor(days - day_starts + 1e-10)
    return whole, np.round((days - whole) * SECONDS_IN_A_DAY, 6)


class TimestampParts(NamedTuple):
    """The helpers of a timestamp."""

    day: int
    clock: int
    day_starts: float


class Times(NamedTuple):
    """What `split_times` decided. The rules come later, once lookups have settled every codec."""

    stamps: dict[int, TimestampParts]
    gaps: dict[int, int]  # for a later date: the earlier one

    def add_to(self, training: TrainingTable) -> None:
        for column, (day, clock, day_starts) in self.stamps.items():
            if not training.is_computed(column):
                codecs = {one: training.codecs[one] for one in (column, day, clock)}
                expression = Variable(day) + Variable(clock) / SECONDS_IN_A_DAY
                training.rules.append(Timestamp(column, expression, codecs, day_starts=day_starts))
        for later, earlier in self.gaps.items():
            add_gap(training, earlier, later)

    @property
    def clocks(self) -> list[int]:
        return [parts.clock for parts in self.stamps.values()]

    @property
    def wholes(self) -> dict[int, int]:
        """For each day and each time of day, its timestamp."""
        return {part: column for column, parts in self.stamps.items() for part in (parts.day, parts.clock)}

    def day_of(self, column: int) -> int:
        """A timestamp's day. Any other date is its own."""
        if column in self.stamps:
            return self.stamps[column].day
        return column


def split_times(training: TrainingTable) -> Times:
    """Add the parts of each timestamp, and choose the earlier date that each later one follows."""
    times = Times({}, {})
    dates = [column for column in training.dates if not training.columns[column].description.is_computed]
    n_known = {column: np.count_nonzero(~np.isnan(training.amounts(column))) for column in dates}
    # The date of a rare event follows one that most rows have, whichever of the two is earlier.
    rare = {column for column in dates if 2 * n_known[column] < max(n_known.values())}
    dates.sort(key=lambda column: (column in rare, np.nanmedian(training.amounts(column))))
    for place, column in enumerate(dates):
        amounts = training.amounts(column)
        source = _closest(training, dates[:place], column)
        is_whole = not np.nan_to_num(amounts % 1).any()
        has_clock = not is_whole and np.nanmax(amounts) - np.nanmin(amounts) >= _LEAST_DAYS
        if source is not None and is_whole:
            times.gaps[column] = times.day_of(source)
        elif source is not None and (
            not has_clock or _follows_the_clock_of(training.amounts(source), amounts)
        ):
            times.gaps[column] = source
        elif has_clock and _may_be_split(training, column):
            times.stamps[column] = _add_parts(training, column)
            if source is not None and (source in times.stamps or _is_of_days(training, source)):
                times.gaps[times.day_of(column)] = times.day_of(source)
    return times


def _may_be_split(training: TrainingTable, column: int) -> bool:
    n_known = int(np.count_nonzero(~np.isnan(training.amounts(column))))
    return n_known >= 2 * MIN_GROUP and not training.is_struck_out([column])


def _closest(training: TrainingTable, earlier: list[int], column: int) -> int | None:
    spreads = {other: narrowness(training, other, column) for other in earlier}
    narrow = [
        other for other in earlier if spreads[other] < np.inf and not training.is_struck_out([other, column])
    ]
    return min(narrow, key=spreads.__getitem__, default=None)


def _is_of_days(training: TrainingTable, column: int) -> bool:
    return training.dates[column].form.tick in ("D", "weekday")


def _follows_the_clock_of(earlier: np.ndarray, later: np.ndarray) -> bool:
    """A ride ends some minutes after it starts, but a hotel stay ends at the hour of checking out."""
    return _entropy(later - earlier) <= _entropy(later) + 0.1


def _entropy(days: np.ndarray) -> float:
    """Of the time of day."""
    days = days[~np.isnan(days)]
    shares = np.bincount((days % 1 * _SLOTS + 1e-6).astype(np.intp)) / len(days)
    return float(-shares @ np.log(shares + 1e-12))


def _start_of_days(training: TrainingTable, amounts: np.ndarray) -> float:
    """Midnight, unless the table's own calendar columns show that the timestamps are in another zone's time."""
    hours = np.bincount((amounts[~np.isnan(amounts)] % 1 * 24 + 1e-6).astype(np.intp) % 24, minlength=24)
    quietest = float(np.argmin(hours + np.roll(hours, 1) + np.roll(hours, -1)) / 24)
    if not quietest:
        return 0.0

    def agreement(start: float) -> float:
        found = find_calendar_columns(training, _split(amounts, start)[0])
        return sum(column.agreement for column in found.values())

    return max((0.0, quietest, quietest - 1), key=agreement)


def _add_parts(training: TrainingTable, column: int) -> TimestampParts:
    ruler = training.dates[column]
    values, description = training.columns[column]
    day_starts = _start_of_days(training, training.amounts(column))
    days, seconds = _split(ruler.amounts(values), day_starts)
    shared = Description(is_public=description.is_public, is_declared=description.is_declared)

    dates = np.nan_to_num(days).astype(np.int64).view("M8[D]")
    dates[np.isnan(days)] = np.datetime64("NaT", "D")
    day = Column(
        pd.Series(dates.astype("M8[s]"), name=f"day of {ruler.name}"), replace(shared, sdtype="datetime")
    )
    decimals = {"ms": 3, "us": 6, "ns": 6}.get(ruler.form.tick, 0)
    clock = Column(
        pd.Series(seconds.round(decimals), name=f"time of day of {ruler.name}"),
        replace(shared, sdtype="numerical", is_rounded=True, is_time_of_day=True),
    )
    return TimestampParts(training.add_whole(day), training.add_whole(clock), day_starts)
