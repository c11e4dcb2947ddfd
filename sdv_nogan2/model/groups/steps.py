"""A number or date that is drawn as a change: from its last value, or from a column that it keeps near."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.engine.counts.limits import Limits
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import LimitsOf, Rule, Solved
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.model.groups.repeats import add_flag
from sdv_nogan2.model.groups.values import SECONDS_IN_A_DAY
from sdv_nogan2.rules.training_table import TrainingTable

_NEIGHBOURS = 21
_TOWERING = 5


@dataclass(frozen=True, eq=False)
class Step(Rule):
    """column = origin + step, in the column's own ticks, so that a month is one step whatever its length.

    With a `clock`, the step is in whole days and the time of day is drawn apart, so that nights stay quiet. Where
    `flag` is set, the column goes on to the nearest of its `landings`, such as the days on which a batch is run.
    """

    column: int
    origin: int
    step: int
    clock: int | None
    rulers: dict[int, QuantityCodec]
    keeps_range: bool
    flag: int | None = None
    landings: np.ndarray | None = None  # sorted ticks

    @property
    def parts(self) -> list[int]:
        """The columns that are drawn in its place, in their order."""
        return [self.step] if self.clock is None else [self.step, self.clock]

    @property
    def columns(self) -> Sequence[int]:
        flags = [] if self.flag is None else [self.flag]
        return self.column, self.origin, *flags, *self.parts

    @property
    def results(self) -> Sequence[int]:
        return (self.column,)

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.column]} is a step from {names[self.origin]}"

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return column == self.column and all(part in placed for part in self.parts)

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        if column == self.column and all(map(encoded.may_be_settled, self.parts)):
            amounts = self._result(encoded)
        elif column in self.parts and encoded.may_be_settled(self.column):
            amounts = self._part(column, encoded)
        else:
            return None
        return Solved(self.rulers[column].locate(amounts), amounts)

    def _result(self, encoded: EncodedTable) -> np.ndarray:
        steps = self._amounts(encoded, self.step)
        ticks = self._origin_ticks(encoded) + steps
        if self.flag is not None and self.landings is not None:
            nearest = self.landings[np.searchsorted((self.landings[1:] + self.landings[:-1]) / 2, ticks)]
            lands = (encoded.settled(self.flag) >= 1) & (np.abs(nearest - ticks) <= np.abs(steps) / 2)
            ticks = np.where(lands, nearest, ticks)
        if self.clock is not None:
            return ticks + self._amounts(encoded, self.clock) / SECONDS_IN_A_DAY
        return self._from_ticks(ticks)

    def _part(self, part: int, encoded: EncodedTable) -> np.ndarray:
        amounts = self._amounts(encoded, self.column)
        ticks = self._to_ticks(amounts)
        if part == self.step:
            return ticks - self._origin_ticks(encoded)
        return (amounts - ticks) * SECONDS_IN_A_DAY

    def limits(self, column: int, encoded: EncodedTable, limits_of: LimitsOf) -> Limits | None:
        if column not in self.parts:
            return None
        low, high = self._range_of_result(encoded, limits_of)
        origin = self._origin_ticks(encoded)
        if column == self.clock:
            day = origin + self._amounts(encoded, self.step)
            return Limits(
                (low - day) * SECONDS_IN_A_DAY, (high - day) * SECONDS_IN_A_DAY, self.rulers[column]
            )
        least = self._to_ticks(low)
        most = self._to_ticks(high)
        if self.clock is None and self.rulers[self.column].low.dtype.kind == "i":
            # A strict limit lies a hair inside a tick, which is then out of bounds itself.
            least = least + (self._from_ticks(least) < low)
            most = most - (self._from_ticks(most) > high)
        return Limits(least - origin, most - origin, self.rulers[column])

    def _range_of_result(self, encoded: EncodedTable, limits_of: LimitsOf) -> tuple[np.ndarray, np.ndarray]:
        least, most = self.rulers[self.column].extent if self.keeps_range else (np.nan, np.nan)
        low = np.full(encoded.n_rows, least)
        high = np.full(encoded.n_rows, most)
        limits = limits_of(self.column)
        if limits is None:
            return low, high
        return np.fmax(low, limits.low), np.fmin(high, limits.high)

    def _amounts(self, encoded: EncodedTable, column: int) -> np.ndarray:
        return encoded.amounts(column, self.rulers[column])

    def _origin_ticks(self, encoded: EncodedTable) -> np.ndarray:
        return self._to_ticks(self._amounts(encoded, self.origin))

    def _to_ticks(self, amounts: np.ndarray) -> np.ndarray:
        if self.clock is not None:
            return _whole_days(amounts)
        ticks = self.rulers[self.column].form.ticks(np.nan_to_num(amounts))
        return np.where(np.isnan(amounts), np.nan, ticks)

    def _from_ticks(self, ticks: np.ndarray) -> np.ndarray:
        ruler = self.rulers[self.column]
        amounts = ruler.form.amounts(np.nan_to_num(ticks).astype(ruler.low.dtype))
        return np.where(np.isnan(ticks), np.nan, amounts)


def add_step(training: TrainingTable, name: str, origin_name: str, is_time: bool) -> list[int]:
    """Returns the columns that it adds and then its result, which must be drawn in that order, with none between.

    Time may run past its range, for a sequence that is asked to be longer than any real one.
    """
    column = training.names.index(name)
    origin = training.names.index(origin_name)
    if training.is_computed(column) or not {column, origin} <= training.rulers.keys():
        return []
    ruler = training.rulers[column]
    now = training.amounts(column)
    before = training.amounts(origin)
    clock = None
    if is_time and _keeps_hours(ruler, now - before):
        seconds = np.rint((now - _whole_days(now)) * SECONDS_IN_A_DAY)
        clock = _add_number(training, f"time of day of {name}", seconds, 0)
        ticks = _whole_days(now)
        steps = ticks - _whole_days(before)
    else:
        ticks = ruler.form.ticks(now)
        steps = ticks - ruler.form.ticks(before)
    decimals = 0 if ruler.low.dtype.kind == "i" else None
    step = _add_number(training, f"step of {name}", steps.astype(float), decimals)
    if step is None:
        return []

    # A rule that gives the column without regard to the row before would cut its track.
    training.rules[:] = [
        rule for rule in training.rules if not (rule.is_drawn_afresh and column in rule.columns)
    ]
    rulers = {one: training.rulers[one] for one in (column, origin, step, clock) if one is not None}
    rule = Step(column, origin, step, clock, rulers, keeps_range=not is_time)
    landings = _landings(ticks[steps != 0], training.units.take(steps != 0))
    flags = []
    if len(landings):
        flags = [add_flag(training, f"{name} lands", np.isin(ticks, landings) & (steps != 0))]
        rule = replace(rule, flag=flags[0], landings=landings.astype(float))
    training.rules.append(rule)
    return [*flags, *rule.parts, column]


def _landings(ticks: np.ndarray, units: Units) -> np.ndarray:
    """The values to which far more units move than to their neighbours."""
    values, codes = np.unique(ticks, return_inverse=True)
    if len(values) < _NEIGHBOURS:
        return values[:0]
    holders = units.count(codes)
    usual = median_filter(holders, _NEIGHBOURS, mode="mirror")
    return values[holders >= _TOWERING * usual + 2 * MIN_GROUP]


def _keeps_hours(ruler: QuantityCodec, gaps: np.ndarray) -> bool:
    """Whether the times have a time of day, and mostly come unevenly and over half a day apart."""
    has_clock = isinstance(ruler.form, DateForm) and ruler.form.tick == "s"
    is_uneven = np.mean(np.isclose(gaps, np.median(gaps))) < 0.5
    return bool(has_clock and is_uneven and np.mean(gaps) > 0.5)


def _whole_days(amounts: np.ndarray) -> np.ndarray:
    return np.floor(amounts + 1e-9)


def _add_number(training: TrainingTable, name: str, amounts: np.ndarray, decimals: int | None) -> int | None:
    """A helper, unless too few units have a value for it to keep any."""
    values = pd.Series(amounts, name=name)
    form = NumberForm(np.dtype(float), decimals, False)
    codec = QuantityCodec.fit(values, form, training.units, training.formatting._replace(within_range=True))
    return training.add(values, codec) if len(codec.low) else None
