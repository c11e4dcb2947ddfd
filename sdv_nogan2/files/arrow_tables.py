"""Between DataFrames and Arrow's tables, which typed formats are read as and every format is written from."""

import pandas as pd
import pyarrow as pa

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.cells import to_series
from sdv_nogan2.files.numbers import cast_plain

_ONLY_AS_TEXT = ("mixed", "mixed-integer", "interval", "period")


def to_frame(table: pa.Table) -> pd.DataFrame:
    if len(table) == 0:
        raise InputError("It has no rows. Give a table with at least one.")
    for position, column in enumerate(table.schema):
        if pa.types.is_nested(column.type):
            raise InputError(f"Column {column.name!r} holds {column.type}. Flatten it or leave it out.")
        if pa.types.is_decimal(column.type):
            table = table.set_column(position, column.name, _from_decimals(table[position]))
    frame = table.to_pandas()
    # A named index is data, and an unnamed one only row numbers.
    frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame])
    frame.index = pd.RangeIndex(len(frame))
    frame.columns = frame.columns.map(str)
    # Where there are nulls, pandas makes floats of integers, and objects of booleans.
    for name in frame.columns.intersection(table.column_names):
        values = table[name]
        if frame[name].dtype.kind not in "fO":
            continue
        if pa.types.is_integer(values.type) and values.type.bit_width < 64:
            values = values.cast(pa.int64())
        if pa.types.is_integer(values.type) or pa.types.is_boolean(values.type):
            frame[name] = to_series(values)
    return frame


def _from_decimals(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers, by way of text, since a direct cast misses the nearest float. Too many digits for one stay text."""
    text = column.cast(pa.string())
    values = cast_plain(text)
    is_exact = values is not None and len(values.unique()) == len(text.unique())
    return values if is_exact else text


def to_table(frame: pd.DataFrame) -> pa.Table:
    frame = frame.set_axis([str(name) for name in frame.columns], axis="columns")
    if frame.columns.has_duplicates:
        raise InputError(f"The column names {list(frame)} repeat. Give each column a name of its own.")
    for name, column in frame.items():
        # A column of a file has one type, and only text can hold bands, or both words and numbers.
        if pd.api.types.infer_dtype(getattr(column.dtype, "categories", column)) in _ONLY_AS_TEXT:
            frame[name] = column.astype(object).astype("string")
    try:
        return pa.Table.from_pandas(frame, preserve_index=False)
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise InputError(f"No file can hold one of the values ({error}). Turn it into valid text.") from error


def without_categories(table: pa.Table) -> pa.Table:
    """Each column of categories as their values."""
    for position, column in enumerate(table.schema):
        if pa.types.is_dictionary(column.type):
            table = table.set_column(position, column.name, table[position].cast(column.type.value_type))
    return table


def with_plain_types(table: pa.Table) -> pa.Table:
    """For a format with few types: categories as their values, bytes as text, and each number as its digits say."""
    columns = without_categories(table).columns
    return pa.table(list(map(_plain_column, table.column_names, columns)), table.column_names)


def _plain_column(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_float32(column.type):
        # A direct cast makes 65.30000305175781 of 65.3.
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_decimal(column.type):
        return _from_decimals(column)
    if pa.types.is_binary(column.type) or pa.types.is_large_string(column.type):
        return as_text(name, column)
    return column


def as_text(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        return column.cast(pa.string())
    except pa.ArrowInvalid as error:
        raise InputError(f"Column {name!r} holds bytes that are no text. Write Parquet.") from error
