"""The column that puts a unit's rows in order of time."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.units import Units
from sdv_nogan2.rules.training_table import Column, TrainingTable

_FEWEST_STEPS = 20
_SLIPS = 0.01
_EVEN, _EVEN_UNORDERED = 0.6, 0.9
"""Of the steps. Labels that have no order are laid out well only where units skip few of them."""


def _counts_up(values: np.ndarray, units: np.ndarray, even_share: float = _EVEN) -> bool:
    """Whether next to no unit has a value twice, and so many of the steps between its values are the same."""
    order = np.lexsort((values, units))
    steps = np.diff(values[order])[np.diff(units[order]) == 0]
    return bool(
        len(steps) >= _FEWEST_STEPS
        and np.mean(steps == 0) <= _SLIPS
        and np.mean(steps == np.median(steps)) >= even_share
    )


def find_time(amounts: Mapping[str, np.ndarray], dates: Collection[str], units: np.ndarray) -> str | None:
    """A column that came sorted within units, or else a date, or else a number that counts up in even steps."""
    order, found = np.argsort(units, kind="stable"), []
    are_siblings = np.diff(units[order]) == 0
    for place, (name, values) in enumerate(amounts.items()):
        steps, is_date = np.diff(values[order])[are_siblings], name in dates
        if np.isnan(values).any() or np.count_nonzero(steps) < (1 if is_date else _FEWEST_STEPS):
            continue
        is_sorted = np.sum(steps < 0) <= _SLIPS * np.sum(steps > 0)
        if is_sorted or is_date or _counts_up(values, units):
            # A number that merely never falls, as a legal age limit, often stays the same.
            always_moves = np.mean(steps == 0) <= _SLIPS
            found.append((is_sorted and is_date, is_sorted, is_date, always_moves, -place, name))
    return max(found)[-1] if found else None


def find_waves(training: TrainingTable, columns: Sequence[int]) -> int | None:
    """A column of labels that a unit has once each, as a panel's few years or a survey's waves."""
    for column in columns:
        codec = training.codecs[column]
        if isinstance(codec, CategoryCodec) and not codec.has_null:
            pairs = training.units.of_rows * len(codec.labels) + training.positions[column].astype(np.intp)
            even_share = _EVEN if codec.ordered or codec.is_number else _EVEN_UNORDERED
            if pd.Index(pairs).duplicated().mean() <= _SLIPS and _counts_up(
                _times(training, column), training.all_units.of_rows, even_share
            ):
                return column
    return None


def _is_a_schedule(codec: Codec) -> bool:
    """Whether the times are set ones at uneven intervals, as the days on which a trial measures everyone."""
    if isinstance(codec, CategoryCodec) or codec.has_null:
        return False
    return bool((codec.low == codec.high).all() and len(set(np.diff(codec.low))) > 1)


def _times(training: TrainingTable, column: int, is_schedule: bool = False) -> np.ndarray:
    """Of every row. Labels and the times of a schedule count as their ranks."""
    codec, values = training.codecs[column], training.columns[column].values
    if isinstance(codec, CategoryCodec) or is_schedule:
        return np.floor(codec.encode(values))
    return codec.amounts(values)


def _ruler(codec: Codec, is_schedule: bool) -> QuantityCodec:
    """For `_times`, with the codec's own segments."""
    if isinstance(codec, QuantityCodec) and not is_schedule:
        return codec
    ranks = pd.Series(np.arange(len(codec.marginal)), name=codec.name)
    return QuantityCodec.exact(ranks, NumberForm(ranks.dtype, 0, True))


class Timeline(NamedTuple):
    """For a unit that has one row at a time, as in a panel. Its first and last times are columns of the unit."""

    column: int
    first: int
    last: int
    gaps: QuantityCodec  # in the column's ticks
    is_schedule: bool = False

    @classmethod
    def add_to(cls, training: TrainingTable, column: int) -> "Timeline | None":
        """None where siblings share times, or where times are so fine and uneven that drawn ones will not."""
        is_schedule = _is_a_schedule(training.codecs[column])
        ruler = _ruler(training.codecs[column], is_schedule)
        amounts = _times(training, column, is_schedule)
        units = training.all_units
        order = np.lexsort((amounts, units.of_rows))
        are_siblings = np.diff(units.of_rows[order]) == 0
        gaps = np.diff(ruler.form.ticks(amounts[order]))[are_siblings]
        is_fine = gaps.dtype.kind == "f" or getattr(ruler.form, "tick", "D") not in ("M", "D", "weekday")
        if (
            not len(gaps)
            or np.mean(gaps == 0) > _SLIPS
            or (is_fine and np.mean(gaps == np.median(gaps)) < _EVEN)
        ):
            return None
        holders = Units.labelled(units.of_rows[order][1:][are_siblings][gaps > 0])
        form = NumberForm(gaps.dtype, 0 if gaps.dtype.kind == "i" else None, gaps.dtype.kind == "i")
        codec = QuantityCodec.fit(
            pd.Series(gaps[gaps > 0]), form, holders, training.formatting._replace(within_range=True)
        )
        if not len(codec.low):
            return None
        values, description = training.columns[column]
        if ruler is not training.codecs[column]:
            values, description = (
                pd.Series(amounts.astype(np.int64), values.index),
                Description("categorical"),
            )
        ends = []
        for word, rows in (("first", units.starts), ("last", units.starts + units.sizes - 1)):
            spread = values.iloc[units.spread(order[rows])].set_axis(values.index)
            ends.append(
                training.add_whole(Column(spread.rename(f"{word} {ruler.name} of the unit"), description))
            )
        return cls(column, ends[0], ends[1], codec, is_schedule)

    def lay_out(
        self, encoded: EncodedTable, codecs: Sequence[Any], sizes: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Make each row's time known: the least gap, and a share of what time the unit has to spare."""
        ruler = _ruler(codecs[self.column], self.is_schedule)
        starts = np.cumsum(sizes) - sizes
        least = self.gaps.extent[0]
        first, last = (
            ruler.form.ticks(encoded.amounts(j, codecs[j])[starts]) for j in (self.first, self.last)
        )
        spare = np.maximum(last - first - (sizes - 1) * least, 0)
        extras = self.gaps.measure(self.gaps.marginal.quantiles(rng.random(encoded.n_rows))) - least
        extras[starts] = 0
        running = np.cumsum(extras)
        running -= np.repeat(running[starts], sizes)
        running *= np.repeat(spare / np.maximum(np.add.reduceat(extras, starts), 1e-300), sizes)
        places = np.arange(encoded.n_rows) - np.repeat(starts, sizes)
        earliest, latest = ruler.form.ticks(np.array(ruler.extent))
        first = np.maximum(np.minimum(first, latest - (sizes - 1) * least), earliest)
        if earliest.dtype.kind == "i":
            running = np.floor(running / ruler.step + 1e-9) * ruler.step
        amounts = ruler.form.amounts(
            (np.repeat(first, sizes) + places * least + running).astype(earliest.dtype)
        )
        encoded.know(self.column, ruler.locate(amounts), amounts if ruler is codecs[self.column] else None)
