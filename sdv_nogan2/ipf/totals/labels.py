"""Which of a sample's values each label of a control total stands for."""

import datetime
import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.datetimes import clock_times
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.ranges import Span, read_span, settle

_NULL_WORDS = {"", "na", "n/a", "nan", "nat", "<na>", "none", "null", "missing", "(missing)", "(blank)"}
_SUM_WORDS = {"all", "total", "totals", "grand total", "sum", "total population", "all ages", "all persons"}
_TRUTH_WORDS = {"true": 1, "false": 0}
_NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal"}
_DATE_KINDS = {"datetime64", "datetime", "date"}


@dataclass(frozen=True)
class MarginLabels:
    """The labels of one column in one margin. No value falls under two of them."""

    column: Hashable
    names: tuple[Any, ...]
    """As the user wrote them."""
    values: tuple[Any, ...]
    """What each stands for: a value as the sample spells it, a `pd.Interval`, or None for null."""
    ranged: bool = False
    """Whether the column is cut into ranges. If so, every value but None is an interval."""
    rest: int = -1
    """The position of the label that takes every known value which no other does. Its value means nothing."""

    def __len__(self) -> int:
        return len(self.names)

    def index_of(self, values: pd.Series) -> np.ndarray:
        """For each of `values`, the position of its label, or -1 where it has none."""
        codes, distinct = pd.factorize(values)
        if self.ranged:
            found = self._range_of(pd.Series(distinct, dtype=distinct.dtype))
        else:
            positions = {value: position for position, value in enumerate(self.values)}
            found = np.array([positions.get(value, -1) for value in distinct], dtype=np.int64)
        found = np.where(found < 0, self.rest, found)
        # The code of a null is -1, which picks the last entry.
        return np.append(found, self.null)[codes]

    @property
    def null(self) -> int:
        """The position of the label for a null, or -1."""
        return next((position for position, value in enumerate(self.values) if value is None), -1)

    def _range_of(self, values: pd.Series) -> np.ndarray:
        found = np.full(len(values), -1)
        ranges = {
            position: value for position, value in enumerate(self.values) if isinstance(value, pd.Interval)
        }
        dates = any(isinstance(interval.left, pd.Timestamp) for interval in ranges.values())
        points = _as_points(values, dates)
        for position, interval in ranges.items():
            inside = points.between(interval.left, interval.right, inclusive=interval.closed)
            found[inside.to_numpy()] = position
        return found


def match_labels(names: Sequence[Any], sample: pd.Series) -> MarginLabels:
    """Find what each of `names` stands for in the column `sample`.

    A label matches an equal value, or else the one value that differs only in type, case or spacing. On
    numbers and dates it may be a range. A label that matches nothing is kept as a category of its own.
    """
    distinct = pd.Series(pd.factorize(sample)[1])
    if isinstance(distinct.dtype, pd.CategoricalDtype):
        distinct = distinct.astype(object)
    kind = pd.api.types.infer_dtype(distinct)
    if kind in _NUMBER_KINDS | _DATE_KINDS:
        ranges = _match_ranges(names, sample.name, kind in _DATE_KINDS)
        return ranges or _match_values(names, sample.name, distinct, kind)
    labels = _match_values(names, sample.name, distinct, kind)
    if len(distinct) and (labels.index_of(distinct) < 0).all():
        return _match_ranges_of_text(names, sample.name, distinct) or labels
    return labels


def _match_ranges_of_text(names: Sequence[Any], column: Hashable, distinct: pd.Series) -> MarginLabels | None:
    """Numbers and dates that are stored as text can still be cut into ranges."""
    for dates in (False, True):
        if _as_points(distinct, dates).notna().all():
            ranges = _match_ranges(names, column, dates)
            if ranges:
                return ranges
    return None


def spelling_key(value: Any) -> Hashable:
    """Equal for values that differ only in type, case or spacing, such as 1, 1.0 and " 01"."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    if "_" in text:
        # Python would read "18_24" as 1824.
        return text
    try:
        number = Decimal(text)
    except InvalidOperation:
        return _TRUTH_WORDS.get(text, text)
    return number if number.is_finite() else text


def _means_null(name: Any) -> bool:
    if isinstance(name, str):
        return name.strip().casefold() in _NULL_WORDS
    return pd.isna(name) is True


def _match_values(names: Sequence[Any], column: Hashable, distinct: pd.Series, kind: str) -> MarginLabels:
    """Read each label as one value. `kind` is what pandas infers the column's `distinct` values to be."""
    exact = {value: value for value in distinct}
    alike: dict[Hashable, list[Any]] = {}
    if any(name not in exact for name in names):
        for value in exact:
            alike.setdefault(spelling_key(value), []).append(value)

    def meaning(name: Any) -> Any:
        if pd.isna(name) is True:
            return None
        if name in exact:
            return exact[name]
        key = spelling_key(name)
        matches = alike.get(key, [])
        if len(matches) > 1:
            raise InputError(
                f"The label {name!r} could mean any of {matches} in column {column!r}. Spell it as one."
            )
        if matches:
            return matches[0]
        if _means_null(name):
            return None
        return _unseen_value(name, column, distinct, kind)

    named: dict[Any, Any] = {}
    for name in names:
        value = meaning(name)
        if value in named:
            raise InputError(
                f"The labels {named[value]!r} and {name!r} of column {column!r} mean the same. Give it once."
            )
        named[value] = name
    return MarginLabels(column, tuple(names), tuple(named))


def _unseen_value(name: Any, column: Hashable, distinct: pd.Series, kind: str) -> Any:
    """A label that the sample lacks, in the type of the sample's values."""
    key = spelling_key(name)
    if kind in _NUMBER_KINDS and isinstance(key, Decimal):
        return int(key) if kind == "integer" and key == int(key) else float(key)
    if kind == "boolean" and key in (0, 1):
        return bool(key)
    if kind in _NUMBER_KINDS | _DATE_KINDS | {"boolean"}:
        raise _unreadable(name, column, f"values such as {distinct.head(3).tolist()}")
    return str(name) if kind == "string" else name


def _match_ranges(names: Sequence[Any], column: Hashable, dates: bool) -> MarginLabels | None:
    """Read the labels as ranges of numbers or of dates. None for numbers of which none is a range."""
    spans = {index: read_span(name, dates) for index, name in enumerate(names) if not _means_null(name)}
    if not dates and not any(spans.values()):
        return None
    if len(names) - len(spans) > 1:
        raise InputError(f"Column {column!r} has several labels for a missing value. Give one.")
    _require_one_unit([span for span in spans.values() if span], column)
    complete = [span or _single_point(names[index], column, dates) for index, span in spans.items()]
    intervals = dict(zip(spans, settle(complete, [names[index] for index in spans], column), strict=True))
    return MarginLabels(column, tuple(names), tuple(map(intervals.get, range(len(names)))), ranged=True)


def _require_one_unit(spans: list[Span], column: Hashable) -> None:
    units = {span.unit for span in spans if span.unit}
    if len(units) > 1:
        raise InputError(
            f"The labels of column {column!r} mix the units {sorted(units)}. Give them all in one."
        )


def _single_point(name: Any, column: Hashable, dates: bool) -> Span:
    """A label that is one number or one time, among others that are ranges."""
    readable = (str, datetime.date, np.datetime64) if dates else (str, Number)
    if isinstance(name, readable):
        point = _as_points(pd.Series([name]), dates)[0]
        if not pd.isna(point):
            return Span(point, point, True, True)
    raise _unreadable(name, column, "dates, to be written as 2024-12-31" if dates else "numbers")


def _unreadable(name: Any, column: Hashable, contents: str) -> InputError:
    return InputError(
        f"The label {name!r} does not suit column {column!r}, which holds {contents}. Give such a value, "
        "or a range such as '18-24', '65+', '<18' or (18, 24)."
    )


def _as_points(values: pd.Series, dates: bool) -> pd.Series:
    """Floats, or times as the clock shows them. Null where a value is neither."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    if dates:
        return clock_times(values)
    return pd.to_numeric(values, errors="coerce").astype("float64")


def positions_in(ids: pd.Series | pd.Index, values: pd.Series | pd.Index) -> np.ndarray:
    """The position of each of `values` among the distinct `ids`, or -1. Spellings may differ."""
    positions = pd.Index(ids).get_indexer(values)
    is_lost = positions < 0
    if is_lost.any():
        keys = pd.Index([spelling_key(value) for value in ids], dtype=object)
        is_unambiguous = ~keys.duplicated(keep=False)
        by_key = dict(zip(keys[is_unambiguous], np.flatnonzero(is_unambiguous), strict=True))
        positions[is_lost] = [by_key.get(spelling_key(value), -1) for value in pd.Index(values)[is_lost]]
    return positions


def is_sum_word(label: Any) -> bool:
    """Whether a label is such as "Total" or "All", which published tables give to the sum of the other rows."""
    return isinstance(label, str) and spelling_key(label) in _SUM_WORDS
