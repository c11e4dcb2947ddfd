"""Datetime columns as whole ticks, and back to the form they came in."""

import datetime
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.datetimes import guess_pattern, parse, zone_of
from sdv_nogan2.errors import InputError

_MONDAY = np.datetime64("1970-01-05")
_MICROSECONDS_IN_A_DAY = 86_400e6
_ISO = "%Y-%m-%d %H:%M:%S"


@dataclass(frozen=True, eq=False)
class DateForm:
    dtype: Any
    kind: str  # "stamp", "date", "time" or "text"
    pattern: str | None  # the strftime format of text
    zone: Any
    zone_text: str  # how text spells its offset: "Z", "+02:00" or "+0200"
    tick: str  # a NumPy unit, or "weekday" for dates that avoid weekends
    is_local: bool = False  # ticks go by the zone's clock, and not by UTC

    step = 1

    @classmethod
    def learn(cls, column: pd.Series, pattern: str | None, is_local: bool = True) -> "DateForm":
        present = column.dropna()
        example = present.iloc[0] if len(present) else pd.Timestamp(0, tz=getattr(column.dtype, "tz", None))
        if isinstance(example, datetime.datetime | np.datetime64):
            kind, pattern, zone = "stamp", None, getattr(example, "tzinfo", None)
        elif isinstance(example, datetime.date):
            kind, pattern, zone = "date", None, None
        else:
            kind = "time" if isinstance(example, datetime.time) else "text"
            pattern = pattern or guess_pattern(present)
            zone = zone_of(present, pattern)
        tick = _coarsest_tick(_checked(present, pattern, zone, is_local))
        offset = re.search(r"(Z|[+-]\d\d:?\d\d)$", str(example))
        return cls(column.dtype, kind, pattern, zone, offset[0] if offset else "%z", tick, is_local)

    @property
    def limits(self) -> tuple[float, float]:
        bounds = self._ticks(np.array(["1678-01-01", "2262-01-01"], "datetime64[s]"))
        return float(bounds[0]), float(bounds[1])

    @property
    def periods(self) -> list[int]:
        """As `NumberForm.periods`. The calendar and the time of day have rules of their own."""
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
        return stamps.astype("datetime64[s]") if self.tick in ("M", "D") else stamps

    def amounts(self, ticks: np.ndarray) -> np.ndarray:
        """Days since 1970."""
        return self._stamps(ticks).astype("datetime64[us]").view(np.int64) / _MICROSECONDS_IN_A_DAY

    def ticks(self, amounts: np.ndarray) -> np.ndarray:
        """The tick in which each amount lies."""
        # A float of days is a microsecond out at most.
        slack = 0 if self.tick in ("us", "ns") else 4
        micros = np.rint(amounts * _MICROSECONDS_IN_A_DAY).astype(np.int64) + slack
        # It cannot hold nanoseconds, so those are scattered.
        return self._ticks(micros.view("M8[us]")) + (
            micros % 999_983 * 7919 % 1000 if self.tick == "ns" else 0
        )

    def write(self, ticks: np.ndarray, is_null: np.ndarray) -> pd.Series:
        # Dates repeat, and making text or objects is the slow part.
        codes, distinct = pd.factorize(ticks)
        values = pd.Series(self._stamps(distinct))
        if self.zone is not None and self.is_local:
            values = values.dt.tz_localize(self.zone, ambiguous=True, nonexistent="shift_forward")
        elif self.zone is not None:
            values = values.dt.tz_localize("UTC").dt.tz_convert(self.zone)
        if self.kind == "text":
            values = values.dt.strftime((self.pattern or _ISO).replace("%z", self.zone_text))
        elif self.kind != "stamp":
            values = values.dt.date if self.kind == "date" else values.dt.time
        if self.kind == "text" and self.dtype.kind in "iuf":
            values = pd.to_numeric(values)
        if not isinstance(self.dtype, pd.CategoricalDtype):
            values = values.astype(self.dtype)
        return pd.Series(
            values.array.take(np.where(is_null, -1, codes), allow_fill=True),
            dtype=None if is_null.any() and self.dtype.kind in "iu" else values.dtype,
        )


def _checked(column: pd.Series, pattern: str | None, zone: Any, is_local: bool) -> np.ndarray:
    """Naive NumPy timestamps. They go by the clock of `zone`, or by UTC. Those without a zone are taken to be in it."""
    stamps = parse(column, pattern)
    if stamps.hasnans:
        raise InputError(
            f"Column {column.name!r} holds {column[stamps.isna()].iloc[0]!r}, which is not a date"
            f"{f' in the format {pattern!r}' if pattern else ''} between the years 1678 and 2261. "
            "Correct the value, or the column's datetime_format."
        )
    if zone is not None and is_local:
        stamps = stamps if stamps.dt.tz is None else stamps.dt.tz_convert(zone)
    elif zone is not None and stamps.dt.tz is None:
        stamps = stamps.dt.tz_localize(zone, ambiguous=True, nonexistent="shift_forward").dt.tz_convert("UTC")
    return stamps.array.tz_localize(None).to_numpy()


def _coarsest_tick(stamps: np.ndarray) -> str:
    def fits(unit: str) -> bool:
        return all((part.astype(f"datetime64[{unit}]") == part).all() for part in (stamps[:100], stamps))

    unit = next((unit for unit in ("M", "D", "s", "ms", "us") if fits(unit)), "ns")
    if (
        unit == "D"
        and np.is_busday(days := stamps.astype("datetime64[D]")).all()
        and len(np.unique(days)) > 20
    ):
        return "weekday"
    return unit
