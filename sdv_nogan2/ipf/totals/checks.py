"""Checks on the tables that a user gives, and a way to quote values in their errors."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError


def some(values: Any, limit: int = 8) -> str:
    """The first few values, for a message."""
    values = list(values)
    plain = [value.item() if isinstance(value, np.generic) else value for value in values[:limit]]
    shown = list(map(repr, plain))
    if len(values) > limit:
        shown.append("…")
    return ", ".join(shown)


def require_columns(columns: Iterable[Hashable], known: pd.Index, table: str = "the sample") -> None:
    """Refuse any of `columns` that is not among the `known` columns of `table`."""
    for column in columns:
        if column not in known:
            raise InputError(f"There is no column {column!r} in {table}. Choose from {some(known, 20)}.")


def require_table(table: pd.DataFrame, name: str) -> None:
    """Refuse anything but a DataFrame with distinct column names. `name` is plural, such as "households"."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The {name} are of type {type(table).__name__}. Give a DataFrame.")
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()]
        raise InputError(f"The {name} repeat the columns {some(repeated)}. Rename them.")
