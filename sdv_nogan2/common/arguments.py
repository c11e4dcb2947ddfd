"""Checks on the numbers that a user passes."""

import math
from numbers import Integral, Real
from typing import Any

from sdv_nogan2.errors import InputError

MAX_SEED = 2**32 - 1
"""The largest that scikit-learn and NumPy's global generator take."""


def check_whole(name: str, value: Any, least: int, optional: bool = False, *, most: float = math.inf) -> None:
    """Refuse all but a whole number from `least` to `most`, or None if it is `optional`."""
    if optional and value is None:
        return
    if not _is_within(value, Integral, least, most):
        or_none = ", or None" if optional else ""
        raise InputError(f"{name} is {value!r}. Give a whole number {_span(least, most)}{or_none}.")


def check_between(name: str, value: Any, low: float, high: float, others: str = "") -> None:
    """Refuse all but a finite number from `low` to `high`. `others` names what else the caller takes."""
    if not _is_within(value, Real, low, high):
        raise InputError(f"{name} is {value!r}. Give {others}a number {_span(low, high)}.")


def _is_within(value: Any, kind: Any, low: float, high: float) -> bool:
    if not isinstance(value, kind) or isinstance(value, bool):
        return False
    return low <= value <= high and value < math.inf


def _span(low: float, high: float) -> str:
    return f"from {low} to {high}" if high < math.inf else f"of {low} or more"
