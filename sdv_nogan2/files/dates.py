"""The one reading of a file's column of dates, or an error that names the choices."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.common.datetimes import DAY_REGEX, ISO, OFFSET_REGEX, TIME_REGEX, parse, patterns_of
from sdv_nogan2.errors import InputError
from sdv_nogan2.files.options import notes

SHAPE = f"^({DAY_REGEX}){TIME_REGEX}$"
_ZONE = rf":\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])? ?(?P<zone>{OFFSET_REGEX})$"


def in_given_format(cells: pa.Array, formats: Sequence[str]) -> pa.Array | None:
    """The cells as times, under the first of the user's formats that fits them all."""
    for pattern in formats:
        # The first cell alone rules most formats out.
        if _parse(cells[:1], pattern).null_count == 0:
            times = _parse(cells, pattern)
            if times.null_count == 0:
                return times
    return None


def to_dates(cells: pa.Array, name: str) -> pa.Array | None:
    """The one reading of distinct cells that have the `SHAPE` of dates; None if the first is no date at all."""
    is_iso = pc.all(pc.match_substring_regex(cells, r"^\d{4}-\d\d-\d\d[^UAPap]*$")).as_py()
    patterns = [ISO] if is_iso else patterns_of(str(cells[0]))
    readings = {pattern: _parse(cells, pattern) for pattern in patterns}
    if not readings:
        return None
    pattern, times = min(readings.items(), key=lambda reading: reading[1].null_count)
    if times.null_count:
        stray = str(cells.filter(times.is_null())[0])
        raise InputError(
            f"Column {name!r} holds dates, but {stray!r} is spelled unlike the rest "
            f"or does not exist. Mend it, name it with --missing, or keep the column as it is with --text {name!r}."
        )
    rivals = [rival for rival, other in readings.items() if not other.null_count and other != times]
    if rivals:
        choices = " or ".join(f"--date-format {one!r}" for one in [pattern, *rivals])
        raise InputError(f"In column {name!r}, {str(cells[0])!r} could be several dates. Give {choices}.")
    if "%y" in pattern:
        notes.warning("In column %r, read years of two digits as 1969 to 2068.", name)
    return times


def _parse(cells: pa.Array, pattern: str) -> pa.Array:
    """Null where a cell does not fit. Times under several offsets become UTC."""
    zones = pc.extract_regex(cells, _ZONE).flatten()[0]
    if zones.null_count < len(zones):
        # Among times with an offset, one without could be in any zone.
        cells = pc.if_else(zones.is_valid(), cells, None)
    return pa.array(parse(cells.to_pandas(), pattern, keep_zone=len(pc.unique(zones)) == 1))
