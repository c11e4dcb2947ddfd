"""The only code that learns from the real rows.

Three rules make it private, and a reviewer can check each below:

1. A cell is read by a fixed function of that cell alone. What cannot be read is a null, so no value raises.
2. A unit keeps at most `bound` rows, chosen by looking at that unit alone.
3. Every public method returns what `Budget` returns, and nothing else.
"""

import math
import re
import warnings
from collections.abc import Callable, Sequence
from datetime import date, datetime, timezone
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sdv_nogan2.common.datetimes import for_reading
from sdv_nogan2.model.private.budget import Budget
from sdv_nogan2.model.private.fields import LAST_SECOND, Field, Label, LabelField, QuantityField, zone_of
from sdv_nogan2.model.private.keys import NULL, id_key_of, key_of, presence_key_of, text_of, truth_key_of
from sdv_nogan2.model.private.schemes import Axis, CrossTable


class Curator:
    """`unit` names the columns that tell whom a row is about. Without any, each row is a unit."""

    def __init__(self, frame: pd.DataFrame, fields: Sequence[Field], unit: Sequence[str], budget: Budget):
        self._frame = frame
        self._fields = fields
        self._budget = budget
        self._units = number_units(frame, unit)
        self.keep_at_most(1)

    def keep_at_most(self, bound: int) -> None:
        """A unit with more rows keeps evenly spaced ones, so that a table sorted by time keeps its span."""
        sizes = np.bincount(self._units)[self._units]
        turns = pd.Series(self._units).groupby(self._units).cumcount().to_numpy()
        # Each row advances its unit by `bound`, and is kept if that passes a multiple of the unit's size.
        passed = turns * bound + sizes // 2
        self._rows = np.flatnonzero((passed + bound) // sizes > passed // sizes)
        self._bound = bound
        self._read: dict[int, tuple[Any, Any]] = {}
        self._groups: dict[Axis, np.ndarray] = {}
        self._counts: dict[CrossTable, np.ndarray] = {}

    # Measurements

    def count_units(self, sizes: np.ndarray, rho: float) -> np.ndarray:
        """Units by the first of `sizes` that holds all their rows. A unit is in one count."""
        places = np.searchsorted(sizes[:-1], np.bincount(self._units))
        return self._budget.noisy("rows of each unit", np.bincount(places, minlength=len(sizes)), 1, rho)

    def count(self, what: str, table: CrossTable, rho: float) -> np.ndarray:
        """A row is in one count. A table of no axes counts the rows."""
        return self._budget.noisy(what, self._tabulate(table), self._bound, rho)

    def count_grids(self, field: int, steps: Sequence[float], rho: float) -> np.ndarray:
        """Amounts by the first of `steps` that divides them, or else the last. A row is in one count at most."""
        amounts = self._values(field)[1]
        places = np.full(len(amounts), len(steps) - 1)
        with np.errstate(all="ignore"):
            for place in reversed(range(len(steps) - 1)):
                ticks = amounts / steps[place]
                slack = np.minimum(1e-7 * np.abs(ticks), 1e-6 if steps[place] > 1 else 0.01)
                places[np.abs(ticks - np.rint(ticks)) <= slack] = place
        counts = np.bincount(places[np.abs(amounts) > 0], minlength=len(steps))
        return self._budget.noisy(f"precision of {self._fields[field].name}", counts, self._bound, rho)

    def common_labels(self, field: int, discount: int, rho: float, delta: float) -> list[Label]:
        """Labels that many units hold. A unit adds 1 to the count of each of its labels.

        Taking `discount` from every count first spares drawing noise for a million labels that cannot pass.
        """
        codes, labels = self._values(field)
        pairs = np.unique(self._units[self._rows] * len(labels) + codes)
        holders = np.bincount(pairs % max(len(labels), 1), minlength=len(labels)) - discount
        counts = {labels[code]: int(holders[code]) for code in np.flatnonzero(holders > 0)}
        what = f"labels of {self._fields[field].name}"
        return self._budget.above_threshold(what, counts, self._bound, rho, delta)

    def worst_fitted(
        self, tables: Sequence[CrossTable], guesses: Sequence[np.ndarray], handicaps: np.ndarray, rho: float
    ) -> int:
        """The table furthest from its guess, less its handicap. A row moves each distance by 1."""
        distances = [
            np.abs(self._tabulate(table) - guess.astype(np.int64)).sum()
            for table, guess in zip(tables, guesses, strict=True)
        ]
        scores = np.array(distances) - handicaps.astype(np.int64)
        return self._budget.noisy_max("choice of a table", scores, self._bound, rho)

    # Exact answers, which stay here

    def _values(self, place: int) -> tuple[Any, Any]:
        """Codes and values, such that `values[codes]` are the labels or the amounts of the kept rows."""
        if place not in self._read:
            field = self._fields[place]
            if isinstance(field, QuantityField):
                amounts = _read_amounts(self._frame[field.name].iloc[self._rows], field)
                self._read[place] = slice(None), amounts
            else:
                codes, labels = _read_labels(self._frame, field.names, _reader_of(field))
                self._read[place] = codes[self._rows], labels
        return self._read[place]

    def _tabulate(self, table: CrossTable) -> np.ndarray:
        if table not in self._counts:
            cells = np.zeros(len(self._rows), np.int32)
            for axis in table:
                cells = cells * axis.size + self._groups_on(axis)
            self._counts[table] = np.bincount(cells, minlength=math.prod(axis.size for axis in table))
        return self._counts[table]

    def _groups_on(self, axis: Axis) -> np.ndarray:
        """The group of each kept row."""
        if axis not in self._groups:
            codes, values = self._values(axis.field)
            groups = axis.groups.astype(np.min_scalar_type(axis.size))
            self._groups[axis] = groups[axis.scheme.cells(values)][codes]
        return self._groups[axis]


def number_units(frame: pd.DataFrame, unit: Sequence[str]) -> np.ndarray:
    """Each row's unit, from 0 with none unused. A row that is null in all of `unit` is a unit of its own."""
    codes, labels = _read_labels(frame, unit, id_key_of)
    is_nobody = np.array([all(key == NULL for key in label) for label in labels], bool)
    own_codes = len(labels) + np.arange(len(frame))
    return pd.factorize(np.where(is_nobody[codes], own_codes, codes))[0]


def _reader_of(field: LabelField) -> Callable[[Any], str]:
    if field.is_presence:
        return presence_key_of
    if field.is_truth:
        return truth_key_of
    return key_of


def _each(column: pd.Series, read: Callable[[Any], Any]) -> tuple[np.ndarray, list[Any]]:
    """Codes, and what `read` makes of the value of each. pandas would take 1, 1.0 and True for one object."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        values = column.cat.categories
    elif column.dtype.kind in "mM":
        codes, values = pd.factorize(_read_times(column))
    elif column.dtype == "float16":
        codes, values = pd.factorize(column.astype("float32"))
    elif column.dtype.kind in "iufb":
        codes, values = pd.factorize(column)
    else:
        return _numbered(list(map(read, column.to_numpy(object))))
    # A null's code is -1, so it takes the last result.
    merged, results = _numbered([*map(read, values.array), read(None)])
    return merged[codes], results


def _numbered(values: list[Any]) -> tuple[np.ndarray, list[Any]]:
    places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    return np.fromiter(map(places.__getitem__, values), np.int64, len(values)), list(places)


def _read_labels(
    frame: pd.DataFrame, names: Sequence[str], read: Callable[[Any], str]
) -> tuple[np.ndarray, list[Label]]:
    """Codes from 0 with none unused, and their labels."""
    codes = np.zeros(len(frame), np.int64)
    labels: list[Label] = [()]
    for name in names:
        own, keys = _each(frame[name], read)
        codes, pairs = pd.factorize(codes * len(keys) + own)
        labels = [(*labels[pair // len(keys)], keys[pair % len(keys)]) for pair in pairs.tolist()]
    return codes, labels


def _read_times(column: pd.Series) -> pd.Series:
    """Dates or durations, less those so far off that pandas would fail on them."""
    if isinstance(column.dtype, pd.ArrowDtype):
        times = pa.array(column).to_numpy(zero_copy_only=False)
    else:
        times = column.values
    unit, _ = np.datetime_data(times.dtype)
    seconds_in_a_tick = np.ones((), f"m8[{unit}]") / np.timedelta64(1, "s")
    near = pd.Series(times).where(np.abs(times.view(np.int64) * seconds_in_a_tick) < LAST_SECOND)
    if zone := zone_of(column.dtype):
        return near.dt.tz_localize("UTC").dt.tz_convert(zone)
    return near


def _read_amounts(column: pd.Series, field: QuantityField) -> np.ndarray:
    """Floats, NaN for a null. Dates are seconds since 1970, by the clock of their own zone."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = pd.Series(column.cat.categories, dtype=column.cat.categories.dtype)
        return np.r_[_read_amounts(values, field), np.nan][column.cat.codes]
    if column.dtype.kind in "mM":
        times = _read_times(column)
        if column.dtype.kind == "M":
            times = times.dt.tz_localize(None) - pd.Timestamp(0)
        return times.dt.total_seconds().to_numpy()
    if column.dtype.kind in "iufb" and not field.is_date:
        return column.to_numpy(float, na_value=np.nan)
    read = _date_reader(field.pattern) if field.is_date else float
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        codes, amounts = _each(column, partial(_or_null, read))
    return np.array(amounts, float)[codes]


def _or_null(read: Callable[[Any], float | None], cell: Any) -> float | None:
    try:
        return read(cell)
    except Exception:  # whatever is wrong with one cell, an error would tell that the cell is there
        return None


def _date_reader(pattern: str | None) -> Callable[[Any], float | None]:
    """A function from one cell, a date or its text, to seconds since 1970. It may raise."""

    @cache
    def parse(text: str) -> float | None:
        if pattern:
            stamp = datetime.strptime(text, for_reading(pattern))
        elif re.match(r"\s*\d{4}", text):
            stamp = pd.Timestamp(text).to_pydatetime()
        else:
            return None  # pandas would read 03/04 with the month first, and 13/04 with the day first
        return stamp.replace(tzinfo=timezone.utc).timestamp()

    def read(cell: Any) -> float | None:
        if isinstance(cell, date | np.datetime64):
            return pd.Timestamp(cell).tz_localize(None).timestamp()
        return parse(text_of(cell))

    return read
