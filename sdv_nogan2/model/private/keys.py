"""Labels as text keys.

A released label is built again from its key. Were a real cell kept to stand for the others, whether it was 1 or
1.0 would tell which row came first.

A key's first letter gives its kind: t for text, b for a truth value, i for an integer in hexadecimal, f for a float.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

NULL = ""
PRESENT = "b1"
_TRUTHS = {"i0": "b0", "i1": "b1", "tfalse": "b0", "ttrue": "b1", "t0": "b0", "t1": "b1"}


def key_of(value: Any) -> str:
    """Whatever is not a number or a truth value is known by its text."""
    if type(value) is str:
        return "t" + value
    if isinstance(value, bool | np.bool_):
        return f"b{int(value)}"
    if value is None or value is pd.NA or value is pd.NaT:
        return NULL
    if isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64):
        return f"i{int(value):x}"
    if isinstance(value, float | np.floating):
        return _float_key_of(value)
    return f"t{value}"


def _float_key_of(value: float | np.floating) -> str:
    if math.isnan(value):
        return NULL
    if math.isfinite(value) and value == int(value):
        return key_of(int(value))
    if isinstance(value, np.float32):
        return f"f{value!s}"  # as a float, 0.1 would gain digits
    return f"f{float(value)}"


def truth_key_of(value: Any) -> str:
    """A truth value may be held as a number or as text."""
    key = key_of(value)
    return _TRUTHS.get(key.lower(), key)


def id_key_of(value: Any) -> str:
    """Blank text names nobody, so as an id it is a null."""
    if isinstance(value, str) and not value.strip():
        return NULL
    return key_of(value)


def presence_key_of(value: Any) -> str:
    """All that is measured of a column whose values are made up."""
    return NULL if id_key_of(value) == NULL else PRESENT


def text_of(value: Any) -> str | None:
    """The same for 1 and 1.0."""
    key = key_of(value)
    return None if key == NULL else str(value_of(key))


def value_of(key: str) -> Any:
    """The plain value that has this key."""
    if key == NULL:
        return None
    kind = key[0]
    text = key[1:]
    if kind == "b":
        return text == "1"
    if kind == "i":
        return int(text, 16)
    if kind == "f":
        return float(text)
    return text
