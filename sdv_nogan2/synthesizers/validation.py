"""Check a table against its metadata, at the speed of whole columns.

SDV checks cell by cell. Here the few cells that could fail are found first, and SDV is shown only
those, so the verdict and its wording are still SDV's.
"""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.dates import guess_pattern, parse
from sdv_nogan2.errors import InputError
from sdv_nogan2.synthesizers.processor import RDT_LOCK

MAX_COLUMNS = 2000
MAX_CELLS = 1_000_000_000
_N_WITNESSES = 6


def check_size(frame: pd.DataFrame) -> None:
    n_rows, n_columns = frame.shape
    if frame.empty:
        raise InputError(
            f"The table has {n_rows} rows and {n_columns} columns. Fit on a table with data in it."
        )
    if n_columns > MAX_COLUMNS:
        raise InputError(f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}. Fit on fewer.")
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"The table has {n_rows * n_columns:,} cells; the limit is {MAX_CELLS:,}. "
            "Fit on a random sample of its rows, or use fit_parquet."
        )
    names = pd.Index(map(str, frame.columns))
    if names.has_duplicates:
        raise InputError(f"The column name {names[names.duplicated()][0]!r} repeats. Rename one of them.")


def validate_table(frame: pd.DataFrame, metadata: Any, table_name: str) -> None:
    table = metadata.tables[table_name]
    keys = {table.primary_key, *table.alternate_keys}
    size = min(len(frame), _N_WITNESSES)
    witnesses = {}
    for name in frame.columns:
        suspects = _suspects(frame[name], table.columns.get(name, {}), name in keys)
        rows = list(dict.fromkeys([*suspects, *range(size)]))[:size]
        witnesses[name] = frame[name].iloc[rows].reset_index(drop=True)
    with _global_generator_kept():
        metadata.validate_data({table_name: pd.DataFrame(witnesses)})


@contextlib.contextmanager
def _global_generator_kept() -> Any:
    """SDV samples date columns with NumPy's global generator."""
    with RDT_LOCK:
        state = np.random.get_state()  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(state)  # noqa: NPY002


def _first(mask: Any, count: int = 1) -> list[int]:
    return np.flatnonzero(np.asarray(mask, bool))[:count].tolist()


def _suspects(column: pd.Series, description: Mapping[str, Any], is_key: bool) -> list[int]:
    """Rows that break a rule of the metadata if any row does."""
    sdtype = description.get("sdtype")
    rows = _first(column.isna()) if is_key or not description.get("range_is_nullable", True) else []
    if is_key and not column.is_unique:
        rows += _first((column == column.iloc[_first(column.duplicated())[0]]).fillna(False), 2)
    if sdtype in ("categorical", "ordinal") and description.get("range_values") is not None:
        rows += _first(~column.isin(description["range_values"]) & column.notna(), 3)
    if sdtype in ("numerical", "boolean") and column.dtype.kind == "O":
        rows += _first(~column.astype(object).map(type).duplicated(), 4)
    has_range = description.get("range_min") is not None or description.get("range_max") is not None
    if sdtype == "numerical" and (has_range or "decimal_places" in description):
        numbers = pd.to_numeric(column, errors="coerce")
        if description.get("decimal_places") is not None and numbers.dtype.kind == "f":
            floats = numbers.astype(float)
            rows += _first((floats.round(description["decimal_places"]) != floats) & floats.notna())
        rows += _extremes(numbers)
    if sdtype == "datetime" and has_range and column.notna().any():
        is_text = isinstance(column.dropna().iloc[0], str)
        pattern = description.get("datetime_format") or (guess_pattern(column.dropna()) if is_text else None)
        rows += _extremes(parse(column, pattern))
    return rows


def _extremes(column: pd.Series) -> list[int]:
    return [int(column.argmin()), int(column.argmax())] if column.notna().any() else []
