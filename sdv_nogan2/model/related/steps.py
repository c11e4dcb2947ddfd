"""Rules between a row and the one before it. The model draws the change, and the value follows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.counts.limits import Limits
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import LimitsOf, Rule, Solved
from sdv_nogan2.model.related.values import SECONDS_IN_A_DAY
from sdv_nogan2.rules.training_table import TrainingTable

_UNEVEN = 0.5
_FEW_LABELS = 100


@dataclass(frozen=True, eq=False)
class Step(Rule):
    """column = last + step, in the column's own ticks, so that a month is one step whatever its length.

    With a `clock`, the step is in whole days and the time of day is drawn apart, so that nights stay quiet.
    """

    column: int
    last: int
    step: int
    clock: int | None
    rulers: dict[int, QuantityCodec]
    keeps_range: bool

    @property
    def _helpers(self) -> list[int]:
        return [self.step] if self.clock is None else [self.step, self.clock]

    @property
    def columns(self) -> Sequence[int]:
        return self.column, self.last, *self._helpers

    @property
    def results(self) -> Sequence[int]:
        return (self.column,)

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.column]} moves by steps from the row before"

    def precursors(self, column: int, placed: Collection[int]) -> Sequence[int]:
        return self._helpers if column == self.column else [self.step] * (column == self.clock)

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return column == self.column and all(helper in placed for helper in self._helpers)

    def _amounts(self, encoded: EncodedTable, column: int) -> np.ndarray:
        return encoded.amounts(column, self.rulers[column])

    def _ticks(self, amounts: np.ndarray) -> np.ndarray:
        if self.clock is not None:
            return np.floor(amounts + 1e-9)
        return np.where(
            np.isnan(amounts), np.nan, self.rulers[self.column].form.ticks(np.nan_to_num(amounts))
        )

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        needed = self._helpers if column == self.column else [self.column]
        if column == self.last or not all(map(encoded.may_be_settled, needed)):
            return None
        last, form = self._ticks(self._amounts(encoded, self.last)), self.rulers[self.column].form
        if column != self.column:
            amounts = self._amounts(encoded, self.column)
            ticks = self._ticks(amounts)
            amounts = ticks - last if column == self.step else (amounts - ticks) * SECONDS_IN_A_DAY
        elif self.clock is not None:
            amounts = (
                last
                + self._amounts(encoded, self.step)
                + self._amounts(encoded, self.clock) / SECONDS_IN_A_DAY
            )
        else:
            ticks = last + self._amounts(encoded, self.step)
            whole = np.nan_to_num(ticks).astype(self.rulers[self.column].low.dtype)
            amounts = np.where(np.isnan(ticks), np.nan, form.amounts(whole))
        return Solved(self.rulers[column].locate(amounts), amounts)

    def limits(self, column: int, encoded: EncodedTable, limits_of: LimitsOf) -> Limits | None:
        if column not in self._helpers:
            return None
        extent = self.rulers[self.column].extent if self.keeps_range else (np.nan, np.nan)
        low, high = (np.full(encoded.n_rows, end) for end in extent)
        if (limits := limits_of(self.column)) is not None:
            low, high = np.fmax(low, limits.low), np.fmin(high, limits.high)
        last = self._ticks(self._amounts(encoded, self.last))
        if column == self.clock:
            day = last + self._amounts(encoded, self.step)
            return Limits(
                (low - day) * SECONDS_IN_A_DAY, (high - day) * SECONDS_IN_A_DAY, self.rulers[column]
            )
        least, most = self._ticks(low), self._ticks(high)
        if self.clock is None:
            # A strict limit lies a hair inside a tick, which is then out of bounds itself.
            ruler = self.rulers[self.column]
            if ruler.low.dtype.kind == "i":
                least = least + (ruler.form.amounts(np.nan_to_num(least).astype(np.int64)) < low)
                most = most - (ruler.form.amounts(np.nan_to_num(most).astype(np.int64)) > high)
        return Limits(least - last, most - last, self.rulers[column])


def _add_number(training: TrainingTable, name: str, amounts: np.ndarray, decimals: int | None) -> int | None:
    """A helper, unless too few units have a value for it to keep any."""
    values, form = pd.Series(amounts, name=name), NumberForm(np.dtype(float), decimals, False)
    codec = QuantityCodec.fit(values, form, training.units, training.formatting._replace(within_range=True))
    return training.add(values, codec) if len(codec.low) else None


def add_step(training: TrainingTable, column: int, last: int, is_time: bool) -> None:
    """Time may run past its range, for a sequence that is asked to be longer than any real one."""
    form, now, before = training.rulers[column].form, training.amounts(column), training.amounts(last)
    gaps, name, clock = now - before, training.names[column], None
    is_uneven = np.mean(np.isclose(gaps, np.median(gaps))) < _UNEVEN
    if is_time and isinstance(form, DateForm) and form.tick == "s" and is_uneven and np.mean(gaps) > 0.5:
        days = np.floor(now + 1e-9)
        clock = _add_number(training, f"time of day of {name}", np.rint((now - days) * SECONDS_IN_A_DAY), 0)
        steps = days - np.floor(before + 1e-9)
    else:
        steps = form.ticks(now) - form.ticks(before)
    is_whole = training.rulers[column].low.dtype.kind == "i"
    step = _add_number(training, f"step of {name}", steps.astype(float), 0 if is_whole else None)
    if step is not None:
        rulers = {one: training.rulers[one] for one in (column, last, step, clock) if one is not None}
        training.rules.append(Step(column, last, step, clock, rulers, not is_time))


@dataclass(frozen=True, eq=False)
class Repeat(Rule):
    """Where `flag` is set, a column keeps its last value. Trees could not learn that of a thousand labels."""

    column: int
    last: int
    flag: int
    segments: np.ndarray | None  # of a label: for each segment of `last`, the column's own, or NaN
    rulers: dict[int, QuantityCodec]

    @property
    def columns(self) -> Sequence[int]:
        return self.column, self.last, self.flag

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.column]} often stays as in the row before"

    def precursors(self, column: int, placed: Collection[int]) -> Sequence[int]:
        return [self.flag] * (column == self.column)

    def domains(self, column: int, encoded: EncodedTable) -> Domains | None:
        """Among few labels the model would often draw the last one again, where the flag says that it changes."""
        n_labels = len(encoded.binnings[column].marginal)
        if (
            column != self.column
            or self.segments is None
            or n_labels > _FEW_LABELS
            or self.flag not in encoded.positions
        ):
            return None
        lasts = np.where(encoded.segments(self.flag) == 1, np.nan, encoded.positions[self.last])
        moves = np.array(np.nonzero(np.arange(n_labels)[:, None] != self.segments))
        return Domains.matching(moves, lasts[None], n_labels)

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        if column != self.column or self.flag not in encoded.positions:
            return None
        stays = encoded.segments(self.flag) == 1
        if self.segments is not None:
            return Solved(np.where(stays, self.segments[encoded.segments(self.last)] + 0.5, np.nan))
        amounts = np.where(stays, encoded.amounts(self.last, self.rulers[self.last]), np.nan)
        return Solved(self.rulers[column].locate(amounts), amounts)


def add_repeat(
    training: TrainingTable, column: int, last: int, stays: np.ndarray, codes: np.ndarray | None
) -> None:
    """`codes` are the values that a label's segments stand for, which are the labels of `last`."""
    flags = pd.Series(stays, name=f"{training.names[column]} stays")
    codec = CategoryCodec.fit(pd.Series([*stays, False, True], name=flags.name))
    flag, earlier = training.add(flags, codec), training.codecs[last]
    if isinstance(earlier, CategoryCodec):
        found = pd.Index(codes).get_indexer(pd.Index(earlier.labels).astype(float))
        training.rules.append(Repeat(column, last, flag, np.where(found < 0, np.nan, found), {}))
    elif {column, last} <= training.rulers.keys():
        training.rules.append(
            Repeat(column, last, flag, None, {one: training.rulers[one] for one in (column, last)})
        )
