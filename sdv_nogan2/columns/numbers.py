"""Numerical columns as plain numbers: whole ticks of their last decimal place where they have one."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError

PLAIN_NUMBERS = ("integer", "floating", "mixed-integer-float")
"""As `infer_dtype` of pandas names them."""

_MAX_DECIMALS = 14
_MAX_TICKS = 2.0**50
"""A float holds whole numbers of this size with a few bits to spare."""

ROUND_SECONDS = (5, 30, 60, 300, 900, 1800, 3600)
_ROUND_MINUTES = (5, 15, 30, 60)


@dataclass(frozen=True, eq=False)
class NumberForm:
    """How a column's numbers are stored and rounded."""

    dtype: Any
    decimals: int | None  # None for numbers that are not rounded
    holds_integers: bool
    holds_decimals: bool = False  # as `decimal.Decimal` objects
    increment: int = 0  # every value is a multiple of it, unless it is 0
    representation: str = "float"  # or an integer type whose range the values must keep to
    clock: str = ""  # "seconds", or "hhmm" for times such as 1435, whose ticks are minutes

    @classmethod
    def learn(cls, column: pd.Series, rounding: bool) -> "NumberForm":
        """With `rounding`, numbers keep to the decimal places that the column has."""
        if column.hasnans:
            column = column.dropna()
        numbers = _as_array(column)
        holds_decimals = column.dtype == object and pd.api.types.infer_dtype(column) == "decimal"
        if numbers.dtype.kind == "i":
            return cls(column.dtype, 0, True, holds_decimals)
        decimals = _count_decimals(numbers) if rounding else None
        return cls(column.dtype, decimals, False, holds_decimals)

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The least and greatest ticks that the dtype holds."""
        greatest = 1e300 if self.decimals is None else 2.0**62
        least = -greatest
        scale = 10.0 ** (self.decimals or 0)
        for dtype in (getattr(self.dtype, "numpy_dtype", self.dtype), np.dtype(self.representation)):
            if dtype.kind in "iu":
                least = max(least, np.iinfo(dtype).min * scale)
                greatest = min(greatest, np.iinfo(dtype).max * scale)
        return least, greatest

    @property
    def step(self) -> int:
        """Ticks that every value is known to be a multiple of."""
        return max(self.increment * 10 ** (self.decimals or 0), 1)

    @property
    def periods(self) -> list[int]:
        """The ticks after which each further digit of an ending comes round."""
        if self.clock == "hhmm":
            return list(_ROUND_MINUTES)
        is_duration = self.dtype.kind == "m"
        decimals = 9 if is_duration else self.decimals or 0
        fractions = [10**power for power in range(1, decimals + 1)]
        if is_duration or self.clock:
            return fractions + [seconds * 10**decimals for seconds in ROUND_SECONDS]
        return fractions + [10 ** (decimals + power) for power in range(1, 12)]

    def read(self, column: pd.Series) -> np.ndarray:
        """Ticks for values that are not null."""
        ticks = _as_array(column)
        if ticks.dtype.kind != "i" or self.decimals != 0:
            ticks = self.ticks(ticks.astype(float, copy=False))
        if self.clock == "hhmm":
            return ticks // 100 * 60 + np.minimum(ticks % 100, 59)
        return ticks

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
        """A column of the training dtype. NumPy's integers become floats if there are nulls."""
        if self.clock == "hhmm":
            ticks = ticks // 60 * 100 + ticks % 60
        numbers = ticks if self.holds_integers else self.amounts(ticks)
        if isinstance(self.dtype, np.dtype) and self.dtype.kind in "iuf":
            if not is_null.any():
                return pd.Series(numbers, copy=False).astype(self.dtype, copy=False)
            dtype = float if self.holds_integers else self.dtype
            return pd.Series(np.where(is_null, np.nan, numbers), copy=False).astype(dtype, copy=False)
        if self.dtype.kind == "m":
            return pd.Series(ticks.view("m8[ns]")).mask(is_null).astype(self.dtype)
        if self.dtype == object:
            objects = numbers.astype(object)
            if self.holds_decimals:
                spec = "" if self.decimals is None else f".{self.decimals}f"
                objects[:] = [Decimal(format(number, spec)) for number in objects]
            objects[is_null] = None
            return pd.Series(objects, dtype=object)
        nullable = pd.arrays.IntegerArray if self.holds_integers else pd.arrays.FloatingArray
        return pd.Series(nullable(numbers, is_null)).astype(self.dtype)


def rounding_error(amounts: np.ndarray, resolution: float, is_single_precision: bool = False) -> np.ndarray:
    """How far each amount may have moved, by rounding to `resolution` and by being held as a float."""
    precision = 3e-7 if is_single_precision else 1e-12
    return 0.5001 * resolution + precision * np.abs(amounts)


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
