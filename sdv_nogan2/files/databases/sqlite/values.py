"""SQLite's values as pandas columns, and back. Any column may hold any of them, whatever its type says."""

from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from sdv_nogan2.common.database_schema import ColumnSchema
from sdv_nogan2.common.datetimes import ISO, parse
from sdv_nogan2.files.cells import to_series
from sdv_nogan2.files.databases.objects import plain_objects
from sdv_nogan2.files.spelling import dates

_TEXTUAL = ("text", "time", "uuid", "json")
_N_EXAMPLES = 300


def typed(stored: pd.Series, column: ColumnSchema) -> tuple[pd.Series, ColumnSchema]:
    """Python's objects under a dtype, and the column with the kind that it turns out to have."""
    content = pd.api.types.infer_dtype(stored, skipna=True)
    if stored.isna().all():
        return stored, column
    if content == "integer":
        return _whole_numbers(stored, column)
    if content in ("floating", "mixed-integer-float"):
        kind = column.kind if column.kind == "decimal" else "float"
        return stored.astype(float), replace(column, kind=kind)
    if content == "bytes":
        return stored, replace(column, kind="binary")
    if content == "string" and column.kind in ("date", "datetime"):
        return _dates(stored, column)
    return stored, replace(column, kind=column.kind if column.kind in _TEXTUAL else "text")


def _whole_numbers(stored: pd.Series, column: ColumnSchema) -> tuple[pd.Series, ColumnSchema]:
    numbers = pa.array(stored, pa.int64())
    if column.kind == "boolean" and stored.dropna().isin([0, 1]).all():
        return to_series(numbers.cast(pa.bool_())), column
    return to_series(numbers), replace(column, kind="integer")


def _dates(stored: pd.Series, column: ColumnSchema) -> tuple[pd.Series, ColumnSchema]:
    """They stay text unless one spelling writes each just as it was."""
    texts = stored.dropna().drop_duplicates()
    stamps = parse(texts, ISO, keep_zone=True)
    spelling = None
    if stamps.notna().all():
        spelling = dates.learn(texts.head(_N_EXAMPLES), stamps.head(_N_EXAMPLES))
    if spelling is None or dates.write(pa.array(stamps), spelling).to_pylist() != texts.tolist():
        return stored, replace(column, kind="text")
    return parse(stored, ISO, keep_zone=True), replace(column, spelling=tuple(map(tuple, spelling)))


def to_store(values: pd.Series, column: ColumnSchema) -> list[Any]:
    """As the objects that the driver takes."""
    if values.dtype.kind == "M":
        return dates.write(pa.array(values), column.spelling).to_numpy(zero_copy_only=False).tolist()
    return plain_objects(values)
