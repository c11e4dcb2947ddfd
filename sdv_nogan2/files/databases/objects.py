"""A column of any dtype as values that every database stores."""

import json
from typing import Any

import numpy as np
import pandas as pd


def plain_objects(values: pd.Series) -> list[Any]:
    """None, numbers, text and bytes. A dict or a list becomes JSON, and any other object its text."""
    objects = values.astype(object).where(values.notna(), None).tolist()
    if values.dtype.kind in "biuf" or pd.api.types.infer_dtype(values) == "string":
        return objects
    return [_plain(value) for value in objects]


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, int | float | str | bytes):
        return value
    if isinstance(value, dict | list):
        return json.dumps(value)
    return str(value)
