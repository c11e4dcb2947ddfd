"""Numerical columns as plain numbers: whole ticks of their last decimal place where they have one."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError

_MAX_DECIMALS = 14
_FEWEST_CLOCK_TIMES, _FEWEST_HOURS = 20, 4
"""The years 2001 to 2030 are no times of day."""

_MAX_TICKS = 2.0**50


@dataclass(frozen=True, eq=False)
class NumberForm:
    dtype: Any
    decimals: int | None  # None for numbers that are not rounded
    holds_integers: bool
    holds_decimals: bool = False  # as `decimal.Decimal` objects
    increment: int = 0  # every value is a multiple of it, unless it is 0
    representation: str = "float"  # or an integer type whose range the values must keep to
    clock: str = ""  # "seconds", or "hhmm" for times such as 1435, whose ticks are minutes

    @classmethod
    def learn(cls, column: pd.Series, rounding: bool) -> "NumberForm":
        numbers = _as_array(column.dropna() if column.hasnans else column)
        holds_decimals = column.dtype == object and pd.api.types.infer_dtype(column) == "decimal"
        if numbers.dtype.kind == "i":
            return cls(column.dtype, 0, True, holds_decimals)
        return cls(column.dtype, _count_decimals(numbers) if rounding else None, False, holds_decimals)

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The least and greatest ticks that the dtype holds."""
        most, scale = 1e300 if self.decimals is None else 2.0**62, 10.0 ** (self.decimals or 0)
        dtypes = (getattr(self.dtype, "numpy_dtype", self.dtype), np.dtype(self.representation))
        ranges = [np.iinfo(dtype) for dtype in dtypes if dtype.kind in "iu"]
        return max([-most, *(one.min * scale for one in ranges)]), min(
            [most, *(one.max * scale for one in ranges)]
        )

    @property
    def step(self) -> int:
        """Ticks that every value is known to be a multiple of."""
        return max(self.increment * 10 ** (self.decimals or 0), 1)

    @property
    def periods(self) -> list[int]:
        """The ticks after which each further digit of an ending comes round."""
        if self.clock == "hhmm":
            return [5, 15, 30, 60]
        decimals, is_time = (
            9 if self.dtype.kind == "m" else self.decimals or 0,
            self.clock or self.dtype.kind == "m",
        )
        wholes = (5, 30, 60, 300, 900, 1800, 3600) if is_time else [10**power for power in range(1, 12)]
        return [10**power for power in range(1, decimals + 1)] + [one * 10**decimals for one in wholes]

    def read(self, column: pd.Series) -> np.ndarray:
        """Ticks for values that are not null."""
        numbers = _as_array(column)
        is_whole = numbers.dtype.kind == "i" and self.decimals == 0
        ticks = numbers if is_whole else self.ticks(numbers.astype(float, copy=False))
        return ticks // 100 * 60 + np.minimum(ticks % 100, 59) if self.clock == "hhmm" else ticks

    def exact(self, column: pd.Series) -> np.ndarray:
        """Values that are not null, unrounded and comparable whatever their form."""
        return _as_array(column)

    def amounts(self, ticks: np.ndarray) -> np.ndarray:
        return ticks / 10.0 ** (self.decimals or 0)

    def ticks(self, amounts: np.ndarray) -> np.ndarray:
        """The nearest to each amount."""
        if self.decimals is None:
            return amounts
        return np.clip(np.rint(amounts * 10.0**self.decimals), *self.limits).astype(np.int64)

    def write(self, ticks: np.ndarray, is_null: np.ndarray) -> pd.Series:
        ticks = ticks // 60 * 100 + ticks % 60 if self.clock == "hhmm" else ticks
        numbers = ticks if self.holds_integers else self.amounts(ticks)
        if isinstance(self.dtype, np.dtype) and self.dtype.kind in "iuf":
            has_nulls = is_null.any()
            return pd.Series(np.where(is_null, np.nan, numbers) if has_nulls else numbers, copy=False).astype(
                float if has_nulls and self.holds_integers else self.dtype, copy=False
            )
        if self.dtype.kind == "m":
            return pd.Series(ticks.view("m8[ns]")).mask(is_null).astype(self.dtype)
        if self.dtype == object:
            objects = numbers.astype(object)
            if self.holds_decimals:
                objects[:] = [
                    Decimal(str(one) if self.decimals is None else f"{one:.{self.decimals}f}")
                    for one in objects
                ]
            objects[is_null] = None
            return pd.Series(objects, dtype=object)
        nullable = pd.arrays.IntegerArray if self.holds_integers else pd.arrays.FloatingArray
        return pd.Series(nullable(numbers, is_null)).astype(self.dtype)


def is_time_of_day(present: pd.Series, form: NumberForm) -> bool:
    """Whole numbers up to 2400 that skip the endings 60 to 99, too consistently for chance."""
    if form.decimals != 0 or form.dtype.kind == "m":
        return False
    numbers = form.exact(present)
    if (
        not len(numbers)
        or numbers.min() < 0
        or not 300 <= numbers.max() <= 2400
        or (numbers % 100).max() >= 60
    ):
        return False
    telling = np.unique(numbers[(numbers > 100) & (numbers % 50 > 0)])
    return len(telling) >= _FEWEST_CLOCK_TIMES and len(np.unique(telling // 100)) >= _FEWEST_HOURS


def _as_array(column: pd.Series) -> np.ndarray:
    """int64 for whole-number dtypes and durations, otherwise floats at their own precision."""
    if column.dtype.kind == "m":
        return column.to_numpy("m8[ns]").view(np.int64)
    if column.dtype.kind not in "iufb":
        parsed = pd.to_numeric(column.astype(object), errors="coerce")
        if parsed.isna().any():
            raise InputError(
                f"Column {column.name!r} is numerical but holds {column[parsed.isna()].iloc[0]!r}. "
                "Make that a number or a null, or give the column the sdtype 'categorical'."
            )
        column = parsed
    numbers = column.to_numpy(getattr(column.dtype, "numpy_dtype", None))
    if numbers.dtype.kind in "iub" and (numbers.dtype != np.uint64 or numbers.max(initial=0) < 2**63):
        return numbers.astype(np.int64, copy=False)
    if numbers.dtype.kind != "f":
        raise InputError(
            f"Column {column.name!r} holds {numbers.max()}, which is past the limit of 2**63 - 1 for a "
            "whole number. Convert it to floats, or give it the sdtype 'id' or 'categorical'."
        )
    if np.isinf(numbers).any():
        raise InputError(
            f"Column {column.name!r} holds {numbers[np.isinf(numbers)][0]}. "
            "Replace infinities with a null or a finite number."
        )
    return numbers


def _count_decimals(numbers: np.ndarray) -> int | None:
    """The fewest decimal places that give back every number, at the column's own precision."""
    largest = float(np.abs(numbers).max(initial=0))

    def survive(part: np.ndarray, scale: float) -> bool:
        return bool(((np.rint(part.astype(float) * scale) / scale).astype(part.dtype) == part).all())

    for decimals in range(_MAX_DECIMALS + 1):
        scale = 10.0**decimals
        if largest * scale > _MAX_TICKS:
            break
        if survive(numbers[:100], scale) and survive(numbers, scale):
            return decimals
    return None
