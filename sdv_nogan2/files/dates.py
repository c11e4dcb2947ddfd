"""The one reading of a file's column of dates, or an error that names the choices."""

import re
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.datetimes import DAY_REGEX, ISO, OFFSET_REGEX, TIME_REGEX, parse, patterns_of
from sdv_nogan2.errors import InputError
from sdv_nogan2.files.options import notes

_ZONE = rf":\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])? ?(?P<zone>{OFFSET_REGEX})$"


def look_like_dates(cells: pa.Array) -> pa.Array:
    """Which cells have the shape of a date, with or without a time."""
    return pc.match_substring_regex(cells, f"^({DAY_REGEX}){TIME_REGEX}$")


def in_given_format(cells: pa.Array, formats: Sequence[str]) -> pd.Series | None:
    """The cells as times, under the first of the user's formats that fits them all."""
    for pattern in formats:
        try:
            if not (_parse(cells[:1], pattern).hasnans or (times := _parse(cells, pattern)).hasnans):
                return times
        except (ValueError, re.error) as error:
            raise InputError(f"--date-format {pattern!r} is not a strftime format: {error}") from error
    return None


def to_dates(cells: pa.Array, name: str) -> pd.Series | None:
    """The one reading of distinct cells that look like dates; None if the first is no date at all."""
    is_iso = pc.all(pc.match_substring_regex(cells, r"^\d{4}-\d\d-\d\d[^UAPap]*$")).as_py()
    formats = [ISO] if is_iso else patterns_of(cells[0].as_py())
    readings = {date_format: _parse(cells, date_format) for date_format in formats}
    if not readings:
        return None
    whole = {date_format: times for date_format, times in readings.items() if times.notna().all()}
    if not whole:
        nearest = max(readings.values(), key=pd.Series.count)
        raise InputError(
            f"Column {name!r} holds dates, but {cells[int(nearest.isna().argmax())].as_py()!r} is spelled "
            "unlike the rest or does not exist. Mend it, name it with --missing, or keep the column as it is "
            f"with --text {name!r}."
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


def _parse(cells: pa.Array, date_format: str) -> pd.Series:
    """NaT where a cell does not fit. Times under several offsets become UTC."""
    zones = pc.extract_regex(cells, _ZONE).flatten()[0]
    if zones.null_count < len(zones):
        # Among times with an offset, one without could be in any zone.
        cells = pc.if_else(zones.is_valid(), cells, None)
    return parse(cells.to_pandas(), date_format, keep_zone=len(pc.unique(zones)) == 1)
