"""Reading dates and times, in whatever form a column holds them."""

import re
import warnings
from collections.abc import Iterable
from datetime import date, datetime, tzinfo
from itertools import product

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from sdv_nogan2.common.periods import YEARS, are_year_spans, period_starts

ISO = "ISO8601"
"""A pattern for every spelling of ISO 8601."""

OFFSET_REGEX = r"Z|UTC|[-+]\d\d(?::?\d\d)?"
TIME_REGEX = rf"([ T,:]+\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])? ?({OFFSET_REGEX})?)?"
DAY_REGEX = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ](\d\d)?\d\d|[A-Za-z]{3,9} \d\d?,? \d{4}|\d\d?[A-Za-z]{3}\d{4}"
)
# Digits alone, a month's name or a range of numbers would parse too, and are more often something else.
_UNMISTAKABLE = re.compile(rf"{DAY_REGEX}|\d:\d\d|\d.* (19|20)\d\d\b")

_YEARS = ("%Y", "%y")
_DAY_PATTERNS = [
    *(
        mark.join((*order, year))
        for mark, year, order in product("/.-", _YEARS, (("%m", "%d"), ("%d", "%m")))
        # Nobody who writes dots puts the month first.
        if (mark, order[0]) != (".", "%m")
    ),
    *(mark.join((year, "%m", "%d")) for mark, year in product("/.-", _YEARS)),
    *(mark.join(("%d", month, year)) for mark, month, year in product(" -", ("%b", "%B"), _YEARS)),
    "%d%b%Y",
    *(f"{month} %d{comma} %Y" for month, comma in product(("%b", "%B"), (",", ""))),
]
_MONTH_PATTERNS = [
    *map("".join, product(("%b", "%B"), (" ", "-", "/", ", ", ". ", "", "_"), ("%Y",))),
    *map("".join, product(("%Y",), (" ", "-", "/", "", "_"), ("%b", "%B"))),
    *("%m/%Y", "%m-%Y", "%m.%Y", "%Y/%m", "%Y-%m", "%YM%m", "%Y M%m"),
]
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p")
_TIME_PATTERNS = ["", *map("".join, product((" ", "T", ", ", ":"), _CLOCKS, ("", "%z", " %z", " %Z")))]
_COMPACT_PATTERNS = {6: "%Y%m", 8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_N_PROBED = 20
"""A pattern is tried on so many values before it is tried on all."""

_MOST_CHANCE_DATES = 12
"""So few distinct numbers could all look like dates by chance."""

_NANOSECOND_YEARS = range(1678, 2262)


def parse(column: pd.Series, pattern: str | None, keep_zone: bool = False) -> pd.Series:
    """Timestamps, and NaT for whatever does not parse. Without a strftime `pattern`, each value has its own.

    If the first value has a zone, all are in UTC, or with `keep_zone` in that zone. A column with a date
    beyond the reach of nanoseconds, such as the placeholder 9999-12-31, comes in microseconds.
    """
    stamps = _to_datetime(column, pattern, utc=True)
    zone = zone_of(column, pattern)
    if zone is not None:
        return stamps.dt.tz_convert(zone if keep_zone else "UTC")
    if isinstance(stamps.dtype, pd.DatetimeTZDtype):
        return stamps.dt.tz_localize(None)
    return stamps


def for_reading(pattern: str) -> str:
    """A strftime pattern as strptime takes it. A flag that drops the padding, as in %-d, is only for writing."""
    return pattern.replace("%-", "%").replace("%#", "%")


def zone_of(column: pd.Series, pattern: str | None) -> tzinfo | None:
    """The time zone, or the offset, of the first value that is not null."""
    first = column if _holds_stamps(column) else column.dropna().iloc[:1]
    return getattr(_to_datetime(first, pattern, utc=False).dtype, "tz", None)


def clock_times(column: pd.Series) -> pd.Series:
    """Timestamps or ISO 8601 text as the clock showed them, each in its own zone."""
    if column.dtype.kind != "M":
        column = column.astype(str).str.replace(rf"(:[\d.]+) ?({OFFSET_REGEX})$", r"\1", regex=True)
    return parse(column, ISO, keep_zone=True).dt.tz_localize(None)


def patterns_of(text: str) -> list[str]:
    """Every usual pattern that fits one value, the month first before the day first."""
    clocks = [pattern for pattern in _CLOCKS if _fits(text, pattern)]
    if clocks:
        return clocks
    day_text = re.sub(f"{TIME_REGEX}$", "", text)
    time_text = text[len(day_text) :]
    for time_pattern in _TIME_PATTERNS:
        if _fits(time_text, time_pattern):
            return [pattern + time_pattern for pattern in _DAY_PATTERNS if _fits(day_text, pattern)]
    return []


def guess_pattern(present: pd.Series) -> str | None:
    """A pattern that fits all of these values, none of them null. The month comes first if all allow that."""
    text = _as_objects(present).drop_duplicates()
    first = str(text.iloc[0])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        unusual = [guess_datetime_format(first, dayfirst=day_first) for day_first in (False, True)]
    for pattern in dict.fromkeys([*patterns_of(first), *filter(None, unusual)]):
        if all(parse(part, pattern).notna().all() for part in (text.iloc[:_N_PROBED], text)):
            return pattern
    return None


def detect_pattern(present: pd.Series) -> str | None:
    """`guess_pattern` for text that nobody has said is dates."""
    first = present.iloc[0][:100]
    if not re.search(r"\d", first):
        return None
    months = [pattern for pattern in _MONTH_PATTERNS if _fits(first, pattern)]
    if months:
        return _month_pattern(_as_objects(present).drop_duplicates(), months)
    if _UNMISTAKABLE.search(first) and period_starts(pd.unique(present)) is None:
        return guess_pattern(present)
    return None


def _month_pattern(distinct: pd.Series, patterns: Iterable[str]) -> str | None:
    """The first that writes every value just as it is. None for "2005/06" among others that span two years."""
    if are_year_spans(distinct):
        return None
    for pattern in patterns:
        stamps = parse(distinct, pattern)
        if stamps.dt.year.isin(YEARS).all() and (stamps.dt.strftime(pattern) == distinct).all():
            return pattern
    return None


def detect_compact_pattern(present: pd.Series) -> str | None:
    """The pattern of whole numbers or digits, such as 20240131, that are too many to all be dates by chance."""
    n_digits = len(str(present.iloc[0]).removesuffix(".0"))
    pattern = _COMPACT_PATTERNS.get(n_digits)

    def have_shape(values: pd.Series) -> bool:
        return values.astype(str).str.fullmatch(rf"(18|19|20|21|99)\d{{{n_digits - 2}}}(\.0)?").all()

    if pattern is None or not have_shape(present.iloc[:_N_PROBED]):
        return None
    distinct = present.drop_duplicates()
    if len(distinct) > _MOST_CHANCE_DATES and have_shape(distinct) and parse(distinct, pattern).notna().all():
        return pattern
    return None


def _fits(text: str, pattern: str) -> bool:
    # Trying a pattern compiles it, so first its marks are looked for.
    if any(mark not in text for mark in "/.-:," if mark in pattern):
        return False
    try:
        datetime.strptime(text, pattern)
    except ValueError:
        return False
    return True


def _holds_stamps(column: pd.Series) -> bool:
    return column.dtype.kind == "M" and not isinstance(column.dtype, pd.ArrowDtype)


def _to_datetime(column: pd.Series, pattern: str | None, utc: bool) -> pd.Series:
    """Timestamps come back as they are."""
    if _holds_stamps(column):
        return column
    column = _as_objects(column)
    pattern = for_reading(pattern) if pattern else "mixed"
    stamps = pd.to_datetime(column, format=pattern, errors="coerce", utc=utc)
    if stamps.hasnans:
        return _with_distant_dates(stamps, column, pattern, utc)
    return stamps


def _with_distant_dates(stamps: pd.Series, column: pd.Series, pattern: str, utc: bool) -> pd.Series:
    """Fill in the dates that failed only because nanoseconds do not reach them. All are then in microseconds."""
    has_failed = (stamps.isna() & column.notna()).to_numpy()
    codes, values = pd.factorize(column[has_failed])
    distant = [_distant_date(value, pattern) for value in values]
    found = [stamp for stamp in distant if stamp]
    if not found:
        return stamps
    merged = stamps.dt.tz_localize(None).to_numpy("M8[us]")
    merged[has_failed] = np.array([stamp.asm8 if stamp else "NaT" for stamp in distant], "M8[us]")[codes]
    zone = "UTC" if utc else found[0].tz
    return pd.Series(merged, column.index, name=column.name).dt.tz_localize("UTC").dt.tz_convert(zone)


def _distant_date(value: object, pattern: str) -> pd.Timestamp | None:
    """The value, if it is a date that pandas will parse only one at a time."""
    is_date = isinstance(value, date | np.datetime64)
    year_regex = r"^\d{4}-" if pattern == ISO else r"\d{4}"
    if not is_date and not re.search(year_regex, str(value)):
        return None
    try:
        if not is_date and pattern not in (ISO, "mixed"):
            value = datetime.strptime(str(value), pattern)
        stamp = pd.Timestamp(value)
    except (ValueError, OverflowError):
        return None
    return None if stamp.year in _NANOSECOND_YEARS else stamp


def _as_objects(column: pd.Series) -> pd.Series:
    """Numbers such as 20240131 become text, or they would be read as nanoseconds. So do times of day."""
    if column.dtype == object and pd.api.types.infer_dtype(column) == "time":
        # Left to `str`, only some would have a fraction.
        precision = "microseconds" if any(time.microsecond for time in column.dropna()) else "seconds"
        return column.map(lambda time: time.isoformat(precision), "ignore")
    if column.dtype.kind in "iuf":
        column = column.astype("Int64").astype("string")
    return column.astype(object)
