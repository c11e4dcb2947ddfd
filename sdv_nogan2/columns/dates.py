"""Datetime columns as whole ticks, and back to the form they came in."""

import datetime
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.numbers import ROUND_SECONDS
from sdv_nogan2.common.datetimes import guess_pattern, parse, zone_of
from sdv_nogan2.errors import InputError

_MONDAY = np.datetime64("1970-01-05")
_MICROSECONDS_IN_A_DAY = 86_400e6
_ISO = "%Y-%m-%d %H:%M:%S"
_CLOCK_PATTERN = r"(%-?[HIMSp][ :.]?)+"
_SEVERAL_MONTHS = 4
_MANY_DAYS = 20
"""More dates than this do not all miss the weekends by chance."""


@dataclass(frozen=True, eq=False)
class DateForm:
    """How a column's dates are stored, and the coarsest unit of time that holds them all."""

    dtype: Any
    kind: str  # "stamp", "date", "time" or "text"
    pattern: str | None  # the strftime format of text
    zone: Any
    zone_text: str  # how text spells its offset: "Z", "+02:00" or "+0200"
    tick: str  # a NumPy unit, or "weekday" for dates that avoid weekends
    is_local: bool = False  # ticks go by the zone's clock, and not by UTC
    day: int = 0  # of monthly dates, the days since the first of the month; or -1 for its last

    step = 1

    @classmethod
    def learn(cls, column: pd.Series, pattern: str | None, is_local: bool = True) -> "DateForm":
        """The `pattern` of text is guessed if none is given."""
        present = column.dropna()
        example = present.iloc[0] if len(present) else pd.Timestamp(0, tz=getattr(column.dtype, "tz", None))
        kind = _kind_of(example)
        if kind in ("stamp", "date"):
            pattern = None
            zone = getattr(example, "tzinfo", None)
        else:
            pattern = pattern or guess_pattern(present)
            zone = zone_of(present, pattern)
        stamps = _checked(present, pattern, zone, is_local)
        tick = _coarsest_tick(stamps)
        day = _day_of_months(stamps) if tick in ("D", "weekday") else 0
        offset = re.search(r"(Z|[+-]\d\d:?\d\d)$", str(example))
        zone_text = offset[0] if offset else "%z"
        return cls(column.dtype, kind, pattern, zone, zone_text, "M" if day else tick, is_local, day)

    @property
    def limits(self) -> tuple[float, float]:
        """The least and greatest ticks that pandas holds."""
        bounds = self._ticks(np.array(["1678-01-01", "2262-01-01"], "datetime64[s]"))
        return float(bounds[0]), float(bounds[1])

    @property
    def periods(self) -> list[int]:
        """As `NumberForm.periods`. They are for a clock alone, since a date's calendar and time have rules."""
        is_clock = self.kind == "time" or re.fullmatch(_CLOCK_PATTERN, self.pattern or "")
        if is_clock and self.tick == "s":
            return list(ROUND_SECONDS)
        return []

    def read(self, column: pd.Series) -> np.ndarray:
        """Ticks for values that are not null."""
        return self._ticks(self.exact(column))

    def exact(self, column: pd.Series) -> np.ndarray:
        """Values that are not null, unrounded and comparable whatever their form."""
        return _checked(column, self.pattern, self.zone, self.is_local)

    def _ticks(self, stamps: np.ndarray) -> np.ndarray:
        if self.tick == "weekday":
            return np.busday_count(_MONDAY, stamps.astype("datetime64[D]"))
        return stamps.astype(f"datetime64[{self.tick}]").view(np.int64)

    def _stamps(self, ticks: np.ndarray) -> np.ndarray:
        if self.tick == "weekday":
            return np.busday_offset(_MONDAY, ticks).astype("datetime64[s]")
        stamps = ticks.view(f"M8[{self.tick}]")
        if self.day:
            stamps = (ticks + (self.day < 0)).view("M8[M]").astype("M8[D]") + np.timedelta64(self.day, "D")
        if self.tick in ("M", "D"):
            return stamps.astype("datetime64[s]")  # the coarsest that pandas has
        return stamps

    def amounts(self, ticks: np.ndarray) -> np.ndarray:
        """Days since 1970."""
        return self._stamps(ticks).astype("datetime64[us]").view(np.int64) / _MICROSECONDS_IN_A_DAY

    def ticks(self, amounts: np.ndarray) -> np.ndarray:
        """The tick in which each amount lies."""
        micros = np.rint(amounts * _MICROSECONDS_IN_A_DAY).astype(np.int64)
        if self.tick not in ("us", "ns"):
            micros = micros + 4  # a float of days may fall a microsecond short of its tick
        ticks = self._ticks(micros.view("M8[us]"))
        if self.tick == "ns":
            return (
                ticks + micros % 999_983 * 7919 % 1000
            )  # it cannot hold nanoseconds, so those are scattered
        return ticks

    def write(self, ticks: np.ndarray, is_null: np.ndarray) -> pd.Series:
        """A column in the form that the training column had."""
        # Dates repeat, and making text or objects is the slow part.
        codes, distinct = pd.factorize(ticks)
        values = self._in_own_form(pd.Series(self._stamps(distinct)))
        written = values.array.take(np.where(is_null, -1, codes), allow_fill=True)
        if is_null.any() and self.dtype.kind in "iu":
            return pd.Series(written)  # NumPy's integers cannot hold a null
        return pd.Series(written, dtype=values.dtype)

    def _in_own_form(self, values: pd.Series) -> pd.Series:
        """From naive timestamps."""
        if self.zone is not None and self.is_local:
            values = values.dt.tz_localize(self.zone, ambiguous=True, nonexistent="shift_forward")
        elif self.zone is not None:
            values = values.dt.tz_localize("UTC").dt.tz_convert(self.zone)
        if self.kind == "text":
            values = values.dt.strftime((self.pattern or _ISO).replace("%z", self.zone_text))
        elif self.kind == "date":
            values = values.dt.date
        elif self.kind == "time":
            values = values.dt.time
        if self.kind == "text" and self.dtype.kind in "iuf":
            values = pd.to_numeric(values)
        if isinstance(self.dtype, pd.CategoricalDtype):
            return values
        return values.astype(self.dtype)


def _kind_of(example: Any) -> str:
    if isinstance(example, datetime.datetime | np.datetime64):
        return "stamp"
    if isinstance(example, datetime.date):
        return "date"
    if isinstance(example, datetime.time):
        return "time"
    return "text"


def _checked(column: pd.Series, pattern: str | None, zone: Any, is_local: bool) -> np.ndarray:
    """Naive NumPy timestamps. They go by the clock of `zone`, or by UTC. Those without a zone are taken to be in it."""
    stamps = parse(column, pattern)
    if stamps.hasnans:
        in_format = f" in the format {pattern!r}" if pattern else ""
        raise InputError(
            f"Column {column.name!r} holds {column[stamps.isna()].iloc[0]!r}, which is not a date"
            f"{in_format} between the years 1678 and 2261. "
            "Correct the value, or the column's datetime_format."
        )
    is_naive = stamps.dt.tz is None
    if zone is not None and is_local and not is_naive:
        stamps = stamps.dt.tz_convert(zone)
    elif zone is not None and not is_local and is_naive:
        stamps = stamps.dt.tz_localize(zone, ambiguous=True, nonexistent="shift_forward").dt.tz_convert("UTC")
    return stamps.array.tz_localize(None).to_numpy()


def _coarsest_tick(stamps: np.ndarray) -> str:
    """The longest unit of time that loses nothing of any stamp."""

    def fits(unit: str) -> bool:
        return all((part.astype(f"datetime64[{unit}]") == part).all() for part in (stamps[:100], stamps))

    unit = next((unit for unit in ("M", "D", "s", "ms", "us") if fits(unit)), "ns")
    if unit == "D" and _avoid_weekends(stamps.astype("datetime64[D]")):
        return "weekday"
    return unit


def _day_of_months(stamps: np.ndarray) -> int:
    """As `DateForm.day`, for whole days. It is 0 unless they all fall on the same one, in several months."""
    days = np.unique(stamps.astype("datetime64[D]"))
    if len(days) < _SEVERAL_MONTHS:
        return 0
    morrows = days + np.timedelta64(1, "D")
    if (morrows.astype("datetime64[M]") == morrows).all():
        return -1
    passed = (days - days.astype("datetime64[M]")).astype(int)
    return int(passed[0]) if (passed == passed[0]).all() and passed[0] < 28 else 0


def _avoid_weekends(days: np.ndarray) -> bool:
    return bool(np.is_busday(days).all()) and len(np.unique(days)) > _MANY_DAYS
