"""Tell what kind of values a column holds, whatever its name or its metadata say.

This is the one reader of values. Detection, the search for people and the choice of a codec all ask it.
"""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import filterfalse, islice, zip_longest
from typing import Any, Literal

import numpy as np
import pandas as pd

from sdv_nogan2.columns.numbers import PLAIN_NUMBERS
from sdv_nogan2.columns.numerals import are_usual_markers, read_amounts, read_numerals
from sdv_nogan2.common.datetimes import detect_pattern
from sdv_nogan2.common.periods import period_starts

Kind = Literal[
    "number",  # stored as numbers or durations
    "date",  # dates or times, stored as such or as text in one format
    "period",  # of the calendar, such as "2005Q1", which no date format spells
    "compound",  # a few small numbers together, such as "120/80" or "1h 20m"
    "amount",  # numbers as text, such as "$1,200", perhaps among markers such as "n/a"
    "digits",  # whole numbers as text, among markers, that may as well be codes
    "label",  # anything else
]

_STORED_NUMBERS = (*PLAIN_NUMBERS, "decimal", "timedelta", "timedelta64")
_STORED_DATES = ("datetime64", "datetime", "date")
"""As `infer_dtype` of pandas names them."""

_CLOCK = r"([01]?\d|2[0-4]):?[0-5]\d"
_MEASURE = r"(?=.* )\d[\d.]* ?[a-z]{1,6}(( x)? \d[\d.]*( ?[a-z]{1,6})?)*"
_COMPOUND = re.compile(
    rf"\s*(\d{{1,3}}([:/x×]\d{{1,3}}){{1,2}}( ?[AaPp][Mm])?|{_CLOCK} ?- ?{_CLOCK}|{_MEASURE})\s*"
)
_MOST_COMPOUNDS = 10_000
"""With more ways to combine their parts, such labels could be someone's code."""

_MOST_MARKERS = 5
_FEWEST_CLOCK_TIMES = 20
_FEWEST_HOURS = 4
"""The years 2001 to 2030 are no times of day."""


@dataclass(frozen=True)
class Reading:
    """What a column's values are. It holds none of them, so it may be saved."""

    kind: Kind
    datetime_format: str | None = None  # of dates that are text
    decimal_mark: str | None = None  # of text that is surely amounts, as the compound "3.8 kg" may be too
    is_measured: bool = False  # such text has a unit or fractions

    @property
    def sdtype(self) -> str:
        """How to model the values as what they are."""
        if self.kind in ("number", "amount"):
            return "numerical"
        if self.kind == "date":
            return "datetime"
        return "categorical"

    def as_metadata(self) -> dict[str, str]:
        """SDV's description of such a column. Amounts that are text also have a `decimal_mark`."""
        metadata = {"sdtype": self.sdtype}
        if self.datetime_format:
            metadata["datetime_format"] = self.datetime_format
        if self.kind == "amount" and self.decimal_mark:
            metadata["decimal_mark"] = self.decimal_mark
        return metadata

    def places(self, labels: Collection[Any]) -> np.ndarray | None:
        """Where distinct labels lie on a line: periods in years, amounts by size, and NaN for a marker.

        None if they have no natural order.
        """
        if self.decimal_mark:
            return read_amounts(labels, self.decimal_mark)
        if self.kind == "period":
            return period_starts(labels)
        return None


def read_values(distinct: pd.Series) -> Reading:
    """The kind of a column, given its distinct values and no null."""
    reading = read_type(distinct)
    if reading.kind != "label":
        return reading
    return read_text(distinct.to_numpy(object))


def read_type(present: pd.Series) -> Reading:
    """The first step, and all that SDV's sdtypes can say: number, date or label. Values may repeat."""
    stored = pd.api.types.infer_dtype(present)
    if stored in _STORED_NUMBERS:
        return Reading("number")
    if stored in _STORED_DATES:
        return Reading("date")
    if stored == "time":
        if any(time.microsecond for time in present):
            return Reading("date", "%H:%M:%S.%f")
        return Reading("date", "%H:%M:%S")
    if stored == "string" and len(present) and (pattern := detect_pattern(present)):
        return Reading("date", pattern)
    return Reading("label")


def read_text(labels: np.ndarray) -> Reading:
    """The second step: what distinct labels spell, where they are not modelled as numbers or dates."""
    if period_starts(labels) is not None:
        return Reading("period")
    are_compounds = _are_compounds(labels)
    numerals = read_numerals(labels)
    if numerals is not None and numerals.are_amounts:
        kind: Kind = "compound" if are_compounds else "amount"
        return Reading(kind, decimal_mark=numerals.decimal_mark, is_measured=numerals.are_measured)
    if are_compounds:
        return Reading("compound")
    if numerals is not None and numerals.markers:
        return Reading("digits")
    return Reading("label")


def _are_compounds(labels: np.ndarray) -> bool:
    """Whether all but the usual markers are like "9:45" or "120/80", with few ways to combine their parts."""
    others = list(islice(filterfalse(_COMPOUND.fullmatch, map(str, labels)), _MOST_MARKERS + 1))
    if not len(labels) or len(others) > min(_MOST_MARKERS, len(labels) / 2):
        return False
    if not are_usual_markers(others).all():
        return False
    parts = zip_longest(*(re.findall(r"\d+|[a-z]+", str(label)) for label in labels))
    return math.prod(len(set(part)) for part in parts) <= _MOST_COMPOUNDS


def are_clock_times(numbers: np.ndarray) -> bool:
    """Whether whole numbers up to 2400 skip the endings 60 to 99, too consistently for chance."""
    if not len(numbers) or numbers.min() < 0 or not 300 <= numbers.max() <= 2400:
        return False
    if (numbers % 100).max() >= 60:
        return False
    # Round amounts skip those endings too.
    telling = np.unique(numbers[(numbers > 100) & (numbers % 50 > 0)])
    return len(telling) >= _FEWEST_CLOCK_TIMES and len(np.unique(telling // 100)) >= _FEWEST_HOURS
