"""Labels as text keys.

A released label is built again from its key. Were a real cell kept to stand for the others, whether it was 1 or
1.0 would tell which row came first.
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
    if isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, np.timedelta64):
        if isinstance(value, int | np.integer) or (math.isfinite(value) and value == int(value)):
            return f"i{int(value):x}"
        return NULL if math.isnan(value) else f"f{value if isinstance(value, np.float32) else float(value)!s}"
    return f"t{value}"


def truth_key_of(value: Any) -> str:
    """A truth value may be held as a number or as text."""
    return _TRUTHS.get((key := key_of(value)).lower(), key)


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
    return str(value_of(key)) if (key := key_of(value)) else None


def value_of(key: str) -> Any:
    readers = {"t": str, "b": "1".__eq__, "i": lambda digits: int(digits, 16), "f": float}
    return readers[key[0]](key[1:]) if key else None  # type: ignore[operator]
