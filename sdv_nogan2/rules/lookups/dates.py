"""Lookups on a part of a date: the columns that spell out its year, month or weekday."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.engine.dependence import is_shared
from sdv_nogan2.rules.date_parts import parts_of, parts_of_segments
from sdv_nogan2.rules.helpers import add_marker
from sdv_nogan2.rules.lookups.followers import find_followers
from sdv_nogan2.rules.lookups.keys import NO_ENTRY, LabelKey
from sdv_nogan2.rules.lookups.rule import OPEN, Lookup
from sdv_nogan2.rules.lookups.tabulation import covers_enough, tabulate
from sdv_nogan2.rules.training_table import TrainingTable

_SEARCH_ROWS = 3000

_AGREEMENT = 0.99
"""Real calendar columns have slips, such as 31 June."""


class CalendarColumn(NamedTuple):
    part: str
    agreement: float


def find_calendar_columns(training: TrainingTable, days: np.ndarray) -> dict[int, CalendarColumn]:
    """The table's own columns that one part of these days fixes."""
    rows = np.flatnonzero(~np.isnan(days))[:_SEARCH_ROWS]
    codes = training.codes[: training.n_own].take(rows, 1)
    units = training.units.take(rows)
    dates = training.dates
    wanted = [
        column for column in np.flatnonzero(codes.max(1, initial=0) > 1).tolist() if column not in dates
    ]
    found: dict[int, CalendarColumn] = {}
    for name, part in parts_of(days[rows]).items():
        # A finer part has fewer slips by chance, so the coarsest is kept. But the two kinds of year are rivals.
        columns = [column for column in wanted if column not in found or name == "year of the week"]
        followers = find_followers(part - part.min(initial=0), codes, columns, units, _AGREEMENT)
        for column, (agreement, _) in followers.items():
            if column not in found or agreement > found[column].agreement:
                found[column] = CalendarColumn(name, agreement)
    return found


def add_calendar_lookup(training: TrainingTable, date: int, dependent: int, part: str) -> None:
    """The date's codec must have a segment for each day."""
    days = training.dates[date]
    values = training.codes[dependent]
    has_date = ~np.isnan(training.amounts(date))
    real = parts_of(training.amounts(date)[has_date])[part]
    own = parts_of_segments(days)[part]
    lowest = min(real.min(), own.min())
    keys = np.full(len(values), NO_ENTRY)
    keys[has_date] = real - lowest
    # A part whose few rows are all null says nothing, so those are holes.
    keys[values == 0] = NO_ENTRY
    table = tabulate(keys, max(real.max(), own.max()) - lowest + 1, values, training.units)
    if table.is_missed[keys != NO_ENTRY].mean() > 1 - _AGREEMENT or not covers_enough(has_date, values):
        return

    spelt = training.values[dependent].iloc[table.with_neighbours().examples[own - lowest]]
    codec = training.codecs[dependent]
    if isinstance(codec, QuantityCodec) and isinstance(codec.form, NumberForm):
        shift = _shift(training.amounts(dependent), keys)
        if shift is not None and not codec.form.clock:
            # The column is the part itself, so a part that no row had needs no neighbour.
            spelt = pd.Series(own - lowest + shift, name=codec.name)
        elif not is_shared(values, training.units)[table.examples[table.is_seen]].all():
            return
        codec = codec_of_days(spelt, codec.form, days, codec.n_nulls)
        training.recode(dependent, codec)

    is_open = values[~has_date].any()
    segments = codec.encode(spelt).astype(np.intp)
    if days.has_null:
        segments = np.r_[OPEN if is_open else 0, segments]
    marker = add_marker(training, dependent, table.is_hole & (has_date | is_open))
    training.rules.append(Lookup(LabelKey(date), dependent, segments, marker=marker))


def _shift(amounts: np.ndarray, keys: np.ndarray) -> float | None:
    """The number that is added to the key to give the amount, if one does in nearly all rows."""
    shifts = (amounts - keys)[keys != NO_ENTRY]
    usual = np.median(shifts)
    if np.mean(shifts == usual) < _AGREEMENT:
        return None
    return float(usual)


def codec_of_days(values: pd.Series, form: NumberForm, days: QuantityCodec, n_nulls: int) -> QuantityCodec:
    """For a number that has these values on each of the days."""
    codec = replace(QuantityCodec.exact(values, form), n_nulls=n_nulls)
    counts = np.bincount(codec.encode(values).astype(np.intp) - codec.has_null, days.counts)
    return replace(codec, counts=counts * (1 + (days.n_nulls - n_nulls) / counts.sum()))
