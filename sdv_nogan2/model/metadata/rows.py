"""Check a table's rows against its metadata, a whole column at a time."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.columns.made_up.regexes import regex_alphabets
from sdv_nogan2.common.datetimes import guess_pattern, parse
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import MismatchError

_N_EXAMPLES = 3
_FLOAT_DIGITS = 15
"""The decimal digits that a float is sure to hold."""

_USUAL_YEARS = 1678, 2261
"""Those that nanoseconds can hold. A date outside them, such as 9999-12-31, is a placeholder and has no range."""


def check_rows(frame: pd.DataFrame, table: Mapping[str, Any]) -> None:
    """Raise with every fault of `frame`, whose labels are text. Warn of what is only doubtful."""
    columns = table["columns"]
    faults = list(_name_faults(list(frame.columns), list(columns)))
    if faults:
        raise MismatchError(*faults)
    faults += _key_faults(frame, table)
    uncovered = []
    for name, column in columns.items():
        check = _ColumnCheck(frame[name], column)
        faults += check.faults
        if not check.covers_range:
            uncovered.append(name)
    if faults:
        raise MismatchError(*faults)

    if list(frame.columns) != list(columns):
        warn_user(
            "The metadata lists the columns in a different order than the data. Samples have its order."
        )
    if uncovered:
        warn_user(
            f"The training data does not cover the full range that the metadata gives {uncovered}. "
            "Samples follow the data."
        )
    unformatted = [name for name, column in columns.items() if _needs_format(frame[name], column)]
    if unformatted:
        warn_user(f"No 'datetime_format' is present in the metadata for {unformatted}, so it is guessed.")


def _name_faults(in_data: list[str], in_metadata: list[str]) -> Iterator[str]:
    undescribed = sorted(set(in_data) - set(in_metadata))
    if undescribed:
        yield f"The columns {undescribed} are not present in the metadata. Describe them, or drop them."
    absent = sorted(set(in_metadata) - set(in_data))
    if absent:
        yield f"The metadata columns {absent} are not present in the data. Take them out of the metadata."


def _key_faults(frame: pd.DataFrame, table: Mapping[str, Any]) -> Iterator[str]:
    primary_key = table.get("primary_key")
    unique_keys = [name for name in (primary_key, *table.get("alternate_keys", [])) if name]
    for name in filter(None, [*unique_keys, table.get("sequence_key")]):
        if frame[name].hasnans:
            yield f"Key column {name!r} contains missing values. Give those rows a key, or drop them."
    for name in unique_keys:
        keys = frame[name]
        if not keys.is_unique:
            repeats = _examples(keys[keys.duplicated()])
            yield f"Key column {name!r} contains repeating values: {repeats}. Give each row its own."
    if primary_key and frame[primary_key].dtype.kind in "iu":
        alphabets = regex_alphabets(table["columns"][primary_key].get("regex_format") or "")
        if alphabets and "0" in alphabets[0]:
            yield (
                f"Primary key column {primary_key!r} is stored as an int, but its regex_format allows it to "
                "start with 0. Change the regex, or store the keys as text."
            )


def _needs_format(values: pd.Series, column: ColumnMetadata) -> bool:
    if column["sdtype"] != "datetime" or column.get("datetime_format") or values.dtype.kind == "M":
        return False
    first = values.first_valid_index()
    return first is not None and isinstance(values[first], str)


def _examples(values: pd.Series) -> str:
    distinct = values[~values.astype(str).duplicated()]
    shown = str(distinct.head(_N_EXAMPLES).tolist())
    if len(distinct) > _N_EXAMPLES:
        return f"{shown} and {len(distinct) - _N_EXAMPLES:,} more"
    return shown


class _ColumnCheck:
    """One column beside its metadata: its `faults`, and whether it reaches both ends of its declared range."""

    def __init__(self, values: pd.Series, column: ColumnMetadata) -> None:
        self.faults: list[str] = []
        self.covers_range = True
        self._column = column
        self._subject = f"{column['sdtype']} column {values.name!r}"
        if "range_is_nullable" in column:
            self._check_nulls(values)
        match column["sdtype"]:
            case "boolean":
                self._check_booleans(values)
            case "numerical":
                self._check_numbers(values)
            case "datetime":
                self._check_dates(values)
            case "categorical" | "ordinal":
                self._check_labels(values)

    def _report_invalid(self, values: pd.Series) -> None:
        if len(values):
            self.faults.append(
                f"Invalid values found for {self._subject}: {_examples(values)}. Correct them, or the metadata."
            )

    def _report_outside(self, values: pd.Series) -> None:
        if len(values):
            self.faults.append(
                f"Out of range values found for {self._subject}: {_examples(values)}. Correct them, or the range."
            )

    def _check_nulls(self, values: pd.Series) -> None:
        if self._column["range_is_nullable"]:
            self.covers_range = values.hasnans
        elif values.hasnans:
            self.faults.append(f"Null values found for {self._subject}, whose range_is_nullable is false.")

    def _check_booleans(self, values: pd.Series) -> None:
        if values.dtype.kind != "b":
            cells = values.dropna().astype(object)
            self._report_invalid(cells[~cells.map(type).isin([bool, np.bool_])])

    def _check_labels(self, values: pd.Series) -> None:
        if self._column.get("range_values") is None:
            return
        declared = set(self._column["range_values"])
        found = values.dropna().drop_duplicates()
        labels = found.tolist()
        self._report_outside(found[np.array([label not in declared for label in labels], bool)])
        self.covers_range &= declared <= set(labels)

    def _check_numbers(self, values: pd.Series) -> None:
        if values.dtype.kind == "m":
            values = values.dt.total_seconds()
        elif values.dtype.kind not in "iuf":
            cells = values.dropna().astype(object)
            types = cells.map(type)
            others = [one for one in types.unique() if one is bool or not issubclass(one, Real | Decimal)]
            if others:
                self._report_invalid(cells[types.isin(others)])
                return
            values = cells.astype(float)
        self._check_range(values, self._column.get("range_min"), self._column.get("range_max"))
        places = self._column.get("decimal_places")
        if places is not None and values.dtype.kind == "f" and _has_more_places(values, places):
            self.faults.append(
                f"Values found for {self._subject} have more than its {places} decimal_places. Round them."
            )

    def _check_dates(self, values: pd.Series) -> None:
        pattern = self._column.get("datetime_format")
        stamps = values
        if values.dtype.kind != "M":
            distinct = values.dropna().drop_duplicates()
            if distinct.empty:
                return
            stamps = parse(distinct, pattern or _guessed_pattern(distinct), keep_zone=True)
            self._report_invalid(distinct[stamps.isna()])
        ends = [self._column.get("range_min"), self._column.get("range_max")]
        if ends != [None, None]:
            stamps = stamps.dropna()
            stamps = stamps[stamps.dt.year.between(*_USUAL_YEARS)]
            low, high = (_clock_time(end, pattern, stamps.dt.tz) for end in ends)
            self._check_range(stamps.dt.tz_localize(None), low, high)

    def _check_range(self, values: pd.Series, low: Any, high: Any) -> None:
        if low is not None:
            self._report_outside(values[values < low])
            self.covers_range &= bool((values <= low).any())
        if high is not None:
            self._report_outside(values[values > high])
            self.covers_range &= bool((values >= high).any())


def _guessed_pattern(distinct: pd.Series) -> str | None:
    """For dates that are held as text or as digits."""
    if isinstance(distinct.iloc[0], str | Real):
        return guess_pattern(distinct)
    return None


def _clock_time(end: Any, pattern: str | None, zone: Any) -> pd.Timestamp | None:
    """An end of a declared range, by the clock of the column's `zone`."""
    if end is None:
        return None
    stamp = parse(pd.Series([end]), pattern, keep_zone=True).iloc[0]
    if stamp.tz is not None and zone is not None:
        stamp = stamp.tz_convert(zone)
    return stamp.tz_localize(None)


def _has_more_places(values: pd.Series, places: int) -> bool:
    """Numbers that were never rounded use every digit of a float, and pass for any number of places."""
    numbers = values.dropna().to_numpy(getattr(values.dtype, "numpy_dtype", values.dtype))
    numbers = numbers[np.isfinite(numbers)]

    def are_rounded_to(n_places: int) -> bool:
        return bool((numbers.round(n_places) == numbers).all())

    if any(are_rounded_to(n_places) for n_places in range(places, -1, -1)):
        return False
    n_whole_digits = len(str(int(np.abs(numbers).max())).lstrip("0"))
    return are_rounded_to(max(_FLOAT_DIGITS - n_whole_digits, 0))
