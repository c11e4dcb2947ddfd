"""Dates and times as people spell them."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import product

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.options import notes

_ISO = r"\d{4}-\d\d-\d\d"
_TIME = r"([ T,]+\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])? ?(Z|UTC|[-+]\d\d(:?\d\d)?)?)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ](\d\d)?\d\d|[A-Za-z]{3,9} \d\d?,? \d{4}"
)
_ZONE = r":\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])? ?(?P<zone>Z|UTC|[-+]\d\d(?::?\d\d)?)$"
_DAY_FORMATS = [
    *(mark.join((year, "%m", "%d")) for mark, year in product("/.-", ("%Y", "%y"))),
    *(
        mark.join((*order, year))
        for mark, year, order in product("/.-", ("%Y", "%y"), (("%d", "%m"), ("%m", "%d")))
        # Nobody who writes dots puts the month first.
        if (mark, order[0]) != (".", "%m")
    ),
    *(mark.join(("%d", month, year)) for mark, month, year in product(" -", ("%b", "%B"), ("%Y", "%y"))),
    *(f"{month} %d{comma} %Y" for month, comma in product(("%b", "%B"), (",", ""))),
]
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")
_TIME_FORMATS = ["", *map("".join, product((" ", "T", ", "), _CLOCKS, ("", "%z", " %z", " %Z")))]


def look_like_dates(cells: pa.Array) -> pa.Array:
    """Which cells have the shape of a date, with or without a time."""
    return pc.match_substring_regex(cells, f"^({_DAY}){_TIME}$")


def in_given_format(cells: pa.Array, formats: Sequence[str]) -> pd.Series | None:
    """The cells as times, under the first of the user's formats that fits them all."""
    for date_format in formats:
        try:
            if _parse(cells[:1], date_format).notna().all():
                times = _parse(cells, date_format)
                if times.notna().all():
                    return times
        except (ValueError, re.error) as error:
            raise InputError(f"--date-format {date_format!r} is not a strftime format: {error}") from error
    return None


def to_dates(cells: pa.Array, name: str) -> pd.Series | None:
    """The one reading of distinct cells that look like dates; None if the first is no date at all."""
    if pc.all(pc.match_substring_regex(cells, f"^{_ISO}")).as_py():
        formats = ["ISO8601"]
    else:
        formats = _formats_of(cells[0].as_py())
    readings = {date_format: _parse(cells, date_format) for date_format in formats}
    if not readings:
        return None
    whole = {date_format: times for date_format, times in readings.items() if times.notna().all()}
    if not whole:
        nearest = max(readings.values(), key=pd.Series.count)
        raise InputError(
            f"Column {name!r} holds dates, but {cells[int(nearest.isna().argmax())].as_py()!r} is spelled "
            "unlike the rest, does not exist or is outside the years 1678 to 2261. Mend it, name it with "
            f"--missing, or keep the column as it is with --text {name!r}."
        )
    first = next(iter(whole.values()))
    if not all(first.equals(times) for times in whole.values()):
        choices = " or ".join(f"--date-format {date_format!r}" for date_format in whole)
        raise InputError(
            f"In column {name!r}, dates such as {cells[0].as_py()!r} could be read in more than one order. "
            f"Give {choices}."
        )
    if "%y" in next(iter(whole)):
        notes.warning("In column %r, read years of two digits as 1969 to 2068.", name)
    return first


def _formats_of(cell: str) -> list[str]:
    def fits(text: str, date_format: str) -> bool:
        try:
            datetime.strptime(text, date_format)
        except ValueError:
            return False
        return True

    day = re.sub(f"{_TIME}$", "", cell)
    clocks = [clock for clock in _TIME_FORMATS if fits(cell[len(day) :], clock)]
    return [start + clock for start in _DAY_FORMATS if fits(day, start) for clock in clocks[:1]]


def _parse(cells: pa.Array, date_format: str) -> pd.Series:
    """NaT where a cell does not fit. Times under several offsets become UTC."""
    zones = pc.extract_regex(cells, _ZONE).flatten()[0]
    has_zones = zones.null_count < len(zones)
    in_utc = has_zones and len(pc.unique(zones)) > 1
    times = pd.to_datetime(cells.to_pandas(), format=date_format, errors="coerce", utc=in_utc)
    # Among times with an offset, one without could be in any zone.
    return times.where(zones.is_valid().to_numpy(zero_copy_only=False)) if has_zones else times
