"""Labels that join several of a sample's values: "Bachelor or Graduate", or "18 to 34" over narrower bands."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.ranges import Span, read_span, share_a_value
from sdv_nogan2.ipf.totals.words import spelling_key

_SEPARATOR = re.compile(r"(,? (?:and|or|&|\+) |\s*[,;/|]\s*)", re.IGNORECASE)
_MOST_BANDS = 300


class Unjoined(str):
    """A label that is a category of its own, though it is worded as a list of others."""

    __slots__ = ()


def parts_of_label(label: str) -> list[str]:
    return _SEPARATOR.split(label)[::2]


def listed_values(label: str, alike: Mapping[Hashable, list[Any]]) -> tuple[list[Any], list[str]]:
    """The values that the label lists, and its other parts. `alike` has the sample's values by `spelling_key`."""
    pieces = [label] if isinstance(label, Unjoined) else _SEPARATOR.split(label)
    values = []
    strays = []
    start = 0
    while start < len(pieces):
        # A value may itself hold a separator, so the longest run that is one is taken.
        runs = {stop: spelling_key("".join(pieces[start:stop])) for stop in range(len(pieces), start, -2)}
        stop = next((stop for stop, key in runs.items() if key in alike), start + 1)
        if runs[stop] in alike:
            values += alike[runs[stop]]
        else:
            strays.append(pieces[start])
        start = stop + 1
    return values, strays


def read_bands(values: list[Any]) -> dict[Any, Span]:
    """The range of each value, if the column holds bands such as "18-24". Codes such as "A1" are none."""
    bands = {}
    for value in values[:_MOST_BANDS]:
        try:
            span = read_span(value, dates=False)
        except InputError:
            return {}
        key = spelling_key(value)
        if span:
            bands[value] = span
        elif not isinstance(key, str | int):
            bands[value] = Span(float(str(key)), float(str(key)), True, True)
    starts = {band.low for band in bands.values() if band.low < band.high and band.has_low is not False}
    for band in bands.values():
        if band.has_high is None and band.high in starts:
            band.has_high = False
    has_ranges = any(band.low < band.high for band in bands.values())
    return bands if has_ranges and 2 * len(bands) >= len(values) else {}


def bands_within(label: Any, bands: Mapping[Any, Span], column: Hashable) -> list[Any]:
    """The sample's bands that lie in the label's range. One that lies partly in it is an error."""
    span = read_span(label, dates=False) if bands else None
    if span is None:
        return []
    inside = [value for value, band in bands.items() if share_a_value(span, band)]
    lowest = min(band.low for band in bands.values())
    for value in inside:
        band = bands[value]
        # "Under 25" and "0-24" are one band, and so are "18-24" and "18 to under 25".
        starts_inside = band.low >= span.low or (band.low == lowest and span.low == 0)
        starts_inside |= band.has_low is False and band.low + 1 == span.low
        ends_inside = band.high <= span.high or (
            band.has_high is False and band.high - span.step <= span.high
        )
        if not (starts_inside and ends_inside):
            raise InputError(
                f"The label {label!r} cuts through the value {value!r} of column {column!r}. Join the totals' "
                "labels until they take in whole bands."
            )
    return inside
