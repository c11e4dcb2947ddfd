"""The text of COPY as pandas columns, and back."""

from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.common.database_schema import ColumnSchema
from sdv_nogan2.common.datetimes import ISO, parse
from sdv_nogan2.files.cells import to_series
from sdv_nogan2.files.databases.objects import plain_objects
from sdv_nogan2.files.numbers import cast_plain

_INFINITIES = {"infinity": "9999-12-31", "-infinity": "0001-01-01"}


def typed(stored: pd.Series, column: ColumnSchema) -> tuple[pd.Series, ColumnSchema]:
    """Text under the dtype of its column, and the column with the kind that it turns out to have."""
    texts = pa.array(stored, pa.string())
    if column.kind == "integer":
        return to_series(texts.cast(pa.int64())), column
    if column.kind == "float":
        return to_series(texts.cast(pa.float64())), column
    if column.kind == "decimal":
        return _decimals(texts, column)
    if column.kind == "boolean":
        return to_series(pc.equal(texts, "t")), column
    if column.kind in ("date", "datetime"):
        return _dates(texts.to_pandas(), column)
    if column.kind == "binary":
        return texts.to_pandas().map(lambda text: bytes.fromhex(text[2:]), "ignore"), column
    return texts.to_pandas(), column


def _decimals(texts: pa.Array, column: ColumnSchema) -> tuple[pd.Series, ColumnSchema]:
    """Whole numbers stay whole. Those with too many digits to be told apart as floats stay text."""
    numbers = cast_plain(texts)
    if numbers is not None and pa.types.is_integer(numbers.type):
        return to_series(numbers), replace(column, kind="integer")
    floats = texts.cast(pa.float64())
    significant = pc.replace_substring_regex(texts, r"(\.\d*[1-9])0+$|\.0*$", r"\1")
    if len(floats.unique()) < len(significant.unique()):
        return texts.to_pandas(), replace(column, kind="other")
    return to_series(floats), column


def _dates(texts: pd.Series, column: ColumnSchema) -> tuple[pd.Series, ColumnSchema]:
    """They stay text if one is before the year 1 or after 9999."""
    clock = " 00:00:00+00" if column.declared.endswith("with time zone") else ""
    finite = texts.replace({word: day + clock for word, day in _INFINITIES.items()})
    stamps = parse(finite, ISO)
    if stamps.count() < texts.count():
        return texts, replace(column, kind="other")
    return stamps, replace(column, has_infinity=not finite.equals(texts))


def to_store(values: pd.Series, column: ColumnSchema) -> pa.Array:
    """As an array that Arrow writes in a spelling which COPY reads."""
    if values.dtype.kind == "M":
        return _date_texts(values, column)
    if values.dtype.kind in "biuf":
        return pa.array(values)
    if pd.api.types.infer_dtype(values) == "string":
        return pa.array(values, pa.string(), from_pandas=True)
    return pa.array(map(_as_text, plain_objects(values)), pa.string())


def _date_texts(values: pd.Series, column: ColumnSchema) -> pa.Array:
    texts = pa.array(values.dt.as_unit("us")).cast(pa.string())
    if column.has_infinity:
        for word, day in _INFINITIES.items():
            texts = pc.if_else(pc.starts_with(texts, day), word, texts)
    return texts


def _as_text(value: object) -> str | None:
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    return None if value is None else str(value)
