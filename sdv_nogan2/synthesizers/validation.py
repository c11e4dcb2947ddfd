"""Check a table against its metadata, at the speed of whole columns.

SDV checks cell by cell. Here columns whose dtype settles it are passed over. In the others the few cells that
could fail are found first, and SDV is shown only those, so the verdict and its wording are still SDV's.
"""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sdv.metadata import Metadata

from sdv_nogan2.common.datetimes import guess_pattern, parse
from sdv_nogan2.synthesizers.transformers import RDT_LOCK

_N_WITNESSES = 6
_SURE_KINDS = {"numerical": "iuf", "boolean": "b", "datetime": "M"}


def validate_table(frame: pd.DataFrame, metadata: Any) -> pd.DataFrame:
    """Returns a few rows that cover as much of the metadata's ranges as the whole table does."""
    ((table_name, table),) = metadata.tables.items()
    doubtful = dict.fromkeys(frame.columns)
    if list(frame.columns) == list(table.columns):  # or else SDV has something to say of them all
        keys = {table.primary_key, table.sequence_key, *table.alternate_keys}
        doubtful = {
            name: one for name, one in table.columns.items() if name in keys or not _is_sure(frame[name], one)
        }
        if not doubtful:
            return pd.DataFrame()
        part = table.to_dict() | {"columns": doubtful}
        metadata = Metadata.load_from_dict({"tables": {table_name: part}})
    keys, size = {table.primary_key, *table.alternate_keys}, min(len(frame), _N_WITNESSES)
    witnesses, covering = {}, {}
    for name in doubtful:
        column, description, dates = frame[name], table.columns.get(name, {}), list[int]()
        if description.get("sdtype") == "numerical" and column.dtype.kind not in "iuf":
            column = _as_numbers(column)
        if description.get("sdtype") == "datetime":
            column, dates = _screen_dates(column, description.get("datetime_format"))
        suspects = list(dict.fromkeys([*_suspects(column, description, name in keys), *dates, *range(size)]))
        witnesses[name] = column.array[suspects[:size]]
        if description.get("range_values") is not None:
            covering[name] = column.drop_duplicates().array
        else:
            nulls = _first(column.isna()) if description.get("range_is_nullable") else []
            covering[name] = column.array[[*suspects, *nulls]]
    with _global_generator_kept():
        metadata.validate_data({table_name: _as_frame(witnesses, size)})
    return _as_frame(covering, max(map(len, covering.values())))


def _is_sure(column: pd.Series, description: Mapping[str, Any]) -> bool:
    """Whether its dtype alone shows that it is as described."""
    sdtype = description["sdtype"]
    if description.keys() - {"sdtype", "pii"}:
        return False
    return sdtype not in _SURE_KINDS or column.dtype.kind in _SURE_KINDS[sdtype]


def _as_frame(columns: Mapping[str, Any], n_rows: int) -> pd.DataFrame:
    """Shorter columns repeat. The dtypes are stated, or pandas would infer others for objects."""
    rows = np.arange(n_rows)
    return pd.DataFrame(
        {name: pd.Series(values[rows % len(values)], dtype=values.dtype) for name, values in columns.items()},
        copy=False,
    )


def _screen_dates(column: pd.Series, pattern: str | None) -> tuple[pd.Series, list[int]]:
    """The column as SDV can take it; and rows that are no dates, or are the first and the last.

    SDV takes no date that nanoseconds cannot hold, such as 9999-12-31, so another row's stands in.
    """
    distinct = column.dropna().drop_duplicates()
    if pattern is None and len(distinct) and isinstance(distinct.iloc[0], str):
        pattern = guess_pattern(distinct)
    stamps = distinct if distinct.dtype.kind == "M" else parse(distinct, pattern)
    if (is_distant := stamps.notna() & ~stamps.dt.year.between(1678, 2261)).any():
        column = column.mask(column.isin(distinct[is_distant]), next(iter(distinct[~is_distant]), None))
        stamps = stamps[~is_distant]
    return column, stamps.index[[*_first(stamps.isna(), 2), *_extremes(stamps)]].tolist()


def _as_numbers(column: pd.Series) -> pd.Series:
    """SDV takes neither durations nor decimals for numbers."""
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    column = column.astype(object)
    return column.astype(float) if pd.api.types.infer_dtype(column) == "decimal" else column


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
    return rows


def _extremes(column: pd.Series) -> list[int]:
    return [int(column.argmin()), int(column.argmax())] if column.notna().any() else []
