"""A timestamp is a day and a time of day. A later date is an earlier one and a gap."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import Description
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Solved
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.calendar import count_calendar_columns
from sdv_nogan2.rules.formulas import Formula
from sdv_nogan2.rules.gaps import SECONDS, add_gap, narrowness
from sdv_nogan2.rules.training_table import Column, TrainingTable

_LEAST_DAYS = 2
_SLOTS = 96


@dataclass(frozen=True, eq=False)
class Timestamp(Formula):
    """Its two inputs, the day and the seconds since that day's midnight, both follow from it."""

    day_starts: float = 0.0  # the part of a day after midnight

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.result]} is a day and a time of day"

    def holds(self, encoded: EncodedTable) -> None:
        return None

    def _needs(self, column: int) -> list[int]:
        return super()._needs(column) if column == self.result else [self.result]

    def fixes(self, column: int, placed: Collection[int]) -> bool:
        return self.solves(column, placed)

    def nulls(self, column: int, encoded: EncodedTable) -> np.ndarray | None:
        others = [
            j for j in self._inputs if j != column and j in encoded.positions and self.codecs[j].has_null
        ]
        return (encoded.positions[others[0]] < 1).astype(float) if others and column != self.result else None

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        if column == self.result or not encoded.may_be_settled(self.result):
            return super().solve(column, encoded)
        amounts = _split(encoded.amounts(self.result, self.codecs[self.result]), self.day_starts)
        values = amounts[self._inputs.index(column)]
        return Solved(self.codecs[column].locate(values), values)


def _split(days: np.ndarray, day_starts: float) -> tuple[np.ndarray, np.ndarray]:
    whole = np.floor(days - day_starts + 1e-10)
    return whole, np.round((days - whole) * SECONDS, 6)


class Times(NamedTuple):
    """What `split_times` decided. The rules come later, once lookups have settled every codec."""

    stamps: dict[
        int, tuple[int, int, float]
    ]  # for a timestamp: its day, its time of day, and when days start
    gaps: dict[int, int]  # for a later date: the earlier one

    def add_to(self, training: TrainingTable) -> None:
        for column, (day, clock, day_starts) in self.stamps.items():
            if not training.is_computed(column):
                codecs = {j: training.codecs[j] for j in (column, day, clock)}
                expression = f"c{day} + c{clock} / {SECONDS}"
                training.rules.append(Timestamp(column, expression, codecs, day_starts=day_starts))
        for later, earlier in self.gaps.items():
            add_gap(training, earlier, later)

    def days(self, training: TrainingTable) -> list[int]:
        """The columns of whole days."""
        return [j for j, one in training.dates.items() if one.form.tick in ("D", "weekday", "M")]


def split_times(training: TrainingTable) -> Times:
    times, dates = Times({}, {}), training.dates
    dates = {j: one for j, one in dates.items() if not training.columns[j].description.is_computed}
    in_order = sorted(dates, key=lambda column: np.nanmedian(training.amounts(column)))
    for place, column in enumerate(in_order):
        amounts = training.amounts(column)
        spreads = {earlier: narrowness(training, earlier, column) for earlier in in_order[:place]}
        source = min((j for j in spreads if spreads[j] < np.inf), key=spreads.__getitem__, default=None)
        has_clock = (
            np.nan_to_num(amounts % 1).any() and np.nanmax(amounts) - np.nanmin(amounts) >= _LEAST_DAYS
        )
        # A ride ends some minutes after it starts, but a hotel stay ends at the hour of checking out.
        if source is not None and (
            not has_clock or _entropy(amounts - training.amounts(source)) <= _entropy(amounts) + 0.1
        ):
            is_whole = not np.nan_to_num(amounts % 1).any() and source in times.stamps
            times.gaps[column] = times.stamps[source][0] if is_whole else source
        elif has_clock and np.count_nonzero(~np.isnan(amounts)) >= 2 * MIN_GROUP:
            times.stamps[column] = _add_parts(training, column)
            if source is not None and (source in times.stamps or dates[source].form.tick in ("D", "weekday")):
                times.gaps[times.stamps[column][0]] = (
                    times.stamps[source][0] if source in times.stamps else source
                )
    return times


def _entropy(days: np.ndarray) -> float:
    """Of the time of day, in quarters of an hour."""
    shares = np.bincount((days[~np.isnan(days)] % 1 * _SLOTS + 1e-6).astype(np.intp)) / np.sum(
        ~np.isnan(days)
    )
    return float(-shares @ np.log(shares + 1e-12))


def _add_parts(training: TrainingTable, column: int) -> tuple[int, int, float]:
    """Days start at midnight, unless the table's own dates show that the timestamp is in another zone's time."""
    ruler, head = training.dates[column], training.amounts(column)
    hours = np.bincount((head[~np.isnan(head)] % 1 * 24 + 1e-6).astype(np.intp) % 24, minlength=24)
    quietest = float(np.argmin(hours + np.roll(hours, 1) + np.roll(hours, -1)) / 24)
    starts = [0.0, quietest, quietest - 1] if quietest else [0.0]
    day_starts = max(starts, key=lambda start: count_calendar_columns(training, _split(head, start)[0]))
    days, seconds = _split(ruler.amounts(training.columns[column].values), day_starts)
    stamps = np.where(
        np.isnan(days), np.datetime64("NaT"), np.nan_to_num(days).astype(np.int64).view("M8[D]")
    )
    decimals = {"ms": 3, "us": 6, "ns": 6}.get(ruler.form.tick, 0)
    whole = training.columns[column].description
    shared = Description(is_public=whole.is_public, is_declared=whole.is_declared)
    day = pd.Series(stamps.astype("M8[s]"), name=f"day of {ruler.name}")
    clock = pd.Series(seconds.round(decimals), name=f"time of day of {ruler.name}")
    return (
        training.add_whole(Column(day, replace(shared, sdtype="datetime"))),
        training.add_whole(
            Column(clock, replace(shared, sdtype="numerical", is_rounded=True, is_time_of_day=True))
        ),
        day_starts,
    )
