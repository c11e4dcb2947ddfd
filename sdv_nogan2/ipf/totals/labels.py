"""Which of a sample's values each label of a control total stands for."""

import datetime
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.datetimes import clock_times
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.checks import some
from sdv_nogan2.ipf.totals.joining import bands_within, listed_values, read_bands
from sdv_nogan2.ipf.totals.ranges import Span, read_span, settle, share_a_value
from sdv_nogan2.ipf.totals.words import means_null, means_unstated, spelling_key, without_footnotes

_NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal"}
_DATE_KINDS = {"datetime64", "datetime", "date"}
_AN_M = r"(?<=\d) ?[mM]\b"
_FAR_BELOW_A_MILLION = 10_000


class Several(tuple[Any, ...]):
    """The values that one label joins."""


def members_of(meaning: Any) -> tuple[Any, ...]:
    """The values that one of `MarginLabels.values` stands for."""
    return meaning if isinstance(meaning, Several) else (meaning,)


@dataclass(frozen=True)
class MarginLabels:
    """The labels of one column in one margin. No value falls under two of them."""

    column: Hashable
    names: tuple[Any, ...]
    """As the user wrote them."""
    values: tuple[Any, ...]
    """What each stands for: a value as the sample spells it, `Several`, a `pd.Interval`, or None for null."""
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
            positions = {value: place for place, one in enumerate(self.values) for value in members_of(one)}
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
    numbers and dates it may be a range, and on text it may join values. A label that matches nothing is kept
    as a category of its own.
    """
    distinct, kind = _distinct(sample)
    if kind in _NUMBER_KINDS | _DATE_KINDS:
        spellings = names
        if kind in _NUMBER_KINDS:
            spellings = _with_none_as_zero(_as_the_sample_tells(distinct, names), distinct)
        labels = _match_ranges(spellings, sample.name, kind in _DATE_KINDS)
        return replace(labels or _match_values(spellings, sample.name, distinct, kind), names=tuple(names))
    labels = _match_values(names, sample.name, distinct, kind)
    if len(distinct) and (labels.index_of(distinct) < 0).all():
        return _match_ranges_of_text(names, sample.name, distinct) or labels
    return labels


def _distinct(sample: pd.Series) -> tuple[pd.Series, str]:
    """The known values, and what pandas infers them to be."""
    distinct = pd.Series(pd.factorize(sample)[1])
    if isinstance(distinct.dtype, pd.CategoricalDtype):
        distinct = distinct.astype(object)
    return distinct, pd.api.types.infer_dtype(distinct)


def _as_the_sample_tells(distinct: pd.Series, names: Sequence[Any]) -> Sequence[Any]:
    """The labels of numbers, in words that need no sample to be read."""
    names = _on_the_scale_of(distinct, names)
    return [_opened_below(name, names, distinct) if isinstance(name, str) else name for name in names]


def _opened_below(name: str, names: Sequence[Any], distinct: pd.Series) -> str:
    """With no low end, for "-24" before "25-34" if no value is negative, and for "$1 to $99 or loss" if one is."""
    if found := re.fullmatch(r"[-–] ?(\d+)", name.strip()):
        is_followed = any(re.match(rf"{int(found[1]) + 1} ?[-–+]", str(other)) for other in names)
        return f"up to {found[1]}" if is_followed and distinct.min() >= 0 else name
    found = re.fullmatch(r".*\d ?(?:to|-|–) ?(.+) or loss", name.strip(), re.IGNORECASE)
    if not found or distinct.min() >= 0:
        return name
    spans = [read_span(other, False) or _single_point(other, False) for other in names if other != name]
    if (distinct == 0).any() or any(span and span.low <= 0 for span in spans):
        raise InputError(
            f"The label {name!r} takes in values on both sides of zero, but not zero. Join it with the total for "
            f"zero, as '{found[1]} or less'."
        )
    return f"{found[1]} or less"


def _on_the_scale_of(distinct: pd.Series, names: Sequence[Any]) -> Sequence[Any]:
    """The sample tells whether "10.000" is ten or ten thousand, and whether the "m" of "15m" is a million."""
    text = " ; ".join(name for name in names if isinstance(name, str))
    dotted = re.findall(r"\d*\.[\d.]*\d", text)
    marks = []
    may_be_grouped = all(re.fullmatch(r"[1-9]\d{0,2}(?:\.\d{3})+", number) for number in dotted)
    if dotted and may_be_grouped and distinct.astype(float).abs().median() >= 1000:
        marks.append(r"(?<=\d)\.(?=\d)")
    if re.search(_AN_M, text) and distinct.astype(float).abs().max() < _FAR_BELOW_A_MILLION:
        marks.append(_AN_M)
    if not marks:
        return names
    return [re.sub("|".join(marks), "", name) if isinstance(name, str) else name for name in names]


def _with_none_as_zero(names: Sequence[Any], distinct: pd.Series) -> Sequence[Any]:
    """Among counts, "None" is a zero that no other label takes, and otherwise a null."""
    is_none = [isinstance(name, str) and spelling_key(name) == "none" for name in names]
    if not any(is_none) or not (distinct == 0).any():
        return names
    zero = Span(0.0, 0.0, True, True)
    if any(isinstance(span, Span) and share_a_value(span, zero) for span in read_each(names, distinct)):
        return names
    return [0 if marked else name for name, marked in zip(names, is_none, strict=True)]


def _match_ranges_of_text(names: Sequence[Any], column: Hashable, distinct: pd.Series) -> MarginLabels | None:
    """Numbers and dates that are stored as text can still be cut into ranges."""
    for dates in (False, True):
        if _as_points(distinct, dates).notna().all():
            ranges = _match_ranges(names, column, dates)
            if ranges:
                return ranges
    return None


def _match_values(names: Sequence[Any], column: Hashable, distinct: pd.Series, kind: str) -> MarginLabels:
    """Read each label as one value, or several. `kind` is what pandas infers the `distinct` values to be."""
    meanings = _meanings(names, column, distinct, kind)
    named: dict[Any, Any] = {}
    for name, meaning in zip(names, meanings, strict=True):
        for value in members_of(meaning):
            if value in named:
                raise InputError(
                    f"The labels {named[value]!r} and {name!r} of column {column!r} mean the same. Give it once."
                )
            named[value] = name
    return MarginLabels(column, tuple(names), tuple(meanings))


def _meanings(names: Sequence[Any], column: Hashable, distinct: pd.Series, kind: str) -> list[Any]:
    """What each label stands for, whatever the others do."""
    exact = {value: value for value in distinct}
    alike: dict[Hashable, list[Any]] = {}
    bands = {}
    if any(name not in exact for name in names):
        for value in exact:
            alike.setdefault(spelling_key(value), []).append(value)
        bands = read_bands(list(exact)) if kind not in _NUMBER_KINDS | _DATE_KINDS else {}
    strays = {}
    keys = set(map(spelling_key, names)) if alike else set()

    def meaning(name: Any) -> Any:
        if pd.isna(name) is True:
            return None
        if name in exact:
            return exact[name]
        matches = alike.get(spelling_key(name), [])
        if not matches and isinstance(name, str):
            matches = next(
                (alike[key] for key in _plainer_keys(name) if key in alike and key not in keys), []
            )
        if len(matches) > 1:
            raise InputError(
                f"The label {name!r} could mean any of {matches} in column {column!r}. Spell it as one."
            )
        if matches:
            return matches[0]
        if means_null(name) or (means_unstated(name) and not listed_values(name, alike)[0]):
            return None
        members = bands_within(name, bands, column)
        if not members and isinstance(name, str):
            members, parts = listed_values(name, alike)
            if members and parts:
                strays[name] = parts[0]
        if len(members) > 1:
            return Several(members)
        return members[0] if members else _unseen_value(name, column, distinct, kind)

    meanings = list(map(meaning, names))
    for name, part in strays.items():
        # "Bachelor or higher" may mean some of the values that no label has taken.
        place = list(names).index(name)
        others = {value for one in meanings[:place] + meanings[place + 1 :] for value in members_of(one)}
        left = [value for value in exact if value not in others and value not in members_of(meanings[place])]
        if others.intersection(members_of(meanings[place])):
            meanings[place] = _unseen_value(name, column, distinct, kind)
        elif left:
            raise InputError(
                f"In the label {name!r} of column {column!r}, {part!r} is no value of the sample, and "
                f"{some(left)} have no label. List the values that it joins."
            )
    return meanings


def _plainer_keys(name: str) -> list[Hashable]:
    """Those of the label without its footnotes, and then in the singular."""
    plain = without_footnotes(name).strip()
    return [spelling_key(plain), spelling_key(re.sub(r"(?<=[^\W\d]{3})[sS]:?$", "", plain))]


def read_each(names: Sequence[Any], sample: pd.Series) -> list[Span | set[Any] | None]:
    """For labels that may overlap: each one's range or values, or None if it is a null or cannot be read."""
    distinct, kind = _distinct(sample)
    if kind not in _NUMBER_KINDS | _DATE_KINDS:
        meanings = _meanings(names, sample.name, distinct, kind)
        return [None if one is None else set(members_of(one)) for one in meanings]
    dates = kind in _DATE_KINDS
    if not dates:
        names = _as_the_sample_tells(distinct, names)
    return [
        None if _is_null(name) else read_span(name, dates) or _single_point(name, dates) for name in names
    ]


def _is_null(name: Any) -> bool:
    return means_null(name) or means_unstated(name)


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
    spans = {index: read_span(name, dates) for index, name in enumerate(names) if not _is_null(name)}
    if not dates and not any(spans.values()):
        return None
    if len(names) - len(spans) > 1:
        raise InputError(f"Column {column!r} has several labels for a missing value. Give one.")
    _require_one_unit([span for span in spans.values() if span], column)
    complete = []
    for index, span in spans.items():
        read = span or _single_point(names[index], dates)
        if read is None:
            raise _unreadable(
                names[index], column, "dates, to be written as 2024-12-31" if dates else "numbers"
            )
        complete.append(read)
    intervals = dict(zip(spans, settle(complete, [names[index] for index in spans], column), strict=True))
    return MarginLabels(column, tuple(names), tuple(map(intervals.get, range(len(names)))), ranged=True)


def _require_one_unit(spans: list[Span], column: Hashable) -> None:
    units = {span.unit for span in spans if span.unit}
    if len(units) > 1:
        raise InputError(
            f"The labels of column {column!r} mix the units {sorted(units)}. Give them all in one."
        )


def _single_point(name: Any, dates: bool) -> Span | None:
    """A label that is one number or one time, among others that are ranges."""
    readable = (str, datetime.date, np.datetime64) if dates else (str, Number)
    if isinstance(name, readable):
        point = _as_points(pd.Series([name]), dates)[0]
        if not pd.isna(point):
            return Span(point, point, True, True)
    return None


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
