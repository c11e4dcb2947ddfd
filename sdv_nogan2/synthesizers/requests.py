"""SDV's ways of asking for rows, as tables of cells."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sdv.sampling import Condition, DataFrameCondition

from sdv_nogan2.errors import InputError


def from_conditions(conditions: list[Any]) -> list[pd.DataFrame]:
    """One table for each set of columns."""
    if not conditions:
        raise InputError("conditions is empty. Give at least one Condition, or call sample.")
    tables: dict[tuple[Any, ...], list[pd.DataFrame]] = {}
    for table in map(_as_table, conditions):
        tables.setdefault(tuple(table.columns), []).append(table)
    return [pd.concat(parts, ignore_index=True) for parts in tables.values()]


def _as_table(condition: Any) -> pd.DataFrame:
    if isinstance(condition, DataFrameCondition):
        return condition.get_dataframe()
    if not isinstance(condition, Condition):
        raise InputError(f"conditions holds {condition!r}. Give a list of Condition or DataFrameCondition.")
    cells = {}
    for name, value in condition.get_column_values().items():
        # pandas cannot repeat an interval from a whole number to infinity in an interval dtype.
        dtype = object if isinstance(value, pd.Interval) else None
        cells[name] = pd.Series([value], dtype=dtype)
    row = pd.DataFrame(cells, index=[0])
    return row.iloc[np.zeros(condition.get_num_rows(), int)]


def from_shares(
    n_rows: int, column: Hashable, shares: Mapping[Any, float] | pd.Series, rng: np.random.Generator
) -> pd.DataFrame:
    """One column, in random order, that has each value's share to within a row."""
    labels = pd.Series(list(shares.keys()), dtype=object)
    amounts = pd.Series(list(dict(shares).values()), dtype=object)
    weights = pd.to_numeric(amounts, errors="coerce").to_numpy(float)
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.sum() > 0):
        raise InputError(
            f"The shares of column {column!r} are {dict(shares)}. Give numbers of 0 or more, not all 0."
        )
    # Rounding the running total keeps the counts' sum exact.
    ends = np.round(np.cumsum(weights) / weights.sum() * n_rows).astype(int)
    counts = np.diff(ends, prepend=0)
    choices = rng.permutation(np.repeat(np.arange(len(labels)), counts))
    return pd.DataFrame({column: labels.iloc[choices].reset_index(drop=True)})


def check_columns(request: pd.DataFrame, table: Mapping[str, Any], allows_key: bool) -> None:
    names = request.columns.map(str)
    for name in names:
        if name not in table["columns"]:
            raise InputError(
                f"Unexpected column name {name!r}. Use a column of the training data: {list(table['columns'])}."
            )
        if name == table.get("primary_key") and not allows_key:
            raise InputError(
                f"Cannot condition on column {name!r}, the primary key. Leave it out, or use fill_missing."
            )
    if names.has_duplicates:
        raise InputError(f"Column {names[names.duplicated()][0]!r} is given twice. Give it once.")
