"""Formats whose columns come with types: Parquet, Feather, Stata and SAS."""

import re
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import feather, parquet

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.cells import to_series
from sdv_nogan2.files.formats import PARQUET
from sdv_nogan2.files.numbers import cast_plain

READERS: dict[str, Callable[[BytesIO, str], pa.Table | pd.DataFrame]] = {
    **dict.fromkeys(PARQUET, lambda file, _: parquet.read_table(file)),
    **dict.fromkeys((".feather", ".arrow"), lambda file, _: feather.read_table(file)),
    ".dta": lambda file, _: pd.read_stata(file),
    ".sas7bdat": lambda file, encoding: pd.read_sas(file, format="sas7bdat", encoding=encoding),
    ".xpt": lambda file, encoding: pd.read_sas(file, format="xport", encoding=encoding),
}


def read_typed(suffix: str, content: bytes, encoding: str) -> pd.DataFrame:
    """A table from the bytes of a file whose suffix is one of `READERS`."""
    table = READERS[suffix](BytesIO(content), encoding)
    if isinstance(table, pd.DataFrame):
        # Stata and SAS store missing text as "", and pandas reads a transport file's zero as 16 ** -65.
        table = pa.Table.from_pandas(table.mask(table == "").replace(16.0**-65, 0.0))
    return _to_frame(table)


def count_parquet_rows(path: Path) -> int:
    return open_parquet(path).count_rows()


def read_parquet(path: Path, most_cells: int | None) -> pd.DataFrame:
    """The table or, if it has more than `most_cells`, a uniform sample of its rows that has no more."""
    dataset = open_parquet(path)
    n_rows = dataset.count_rows()
    if most_cells is None or n_rows * len(dataset.schema) <= most_cells:
        return _to_frame(dataset.to_table())
    wanted = np.random.default_rng(0).choice(n_rows, most_cells // len(dataset.schema), replace=False)
    # With no reading ahead, memory holds one batch beside the sample.
    streaming = ds.ParquetFragmentScanOptions(pre_buffer=False, use_buffered_stream=True)
    alone = {"batch_readahead": 0, "fragment_readahead": 0, "use_threads": False}
    return _to_frame(dataset.take(np.sort(wanted), fragment_scan_options=streaming, **alone))


def open_parquet(path: Path) -> ds.Dataset:
    """A Parquet file or folder, not yet read, with every column that any of its parts has."""
    dataset = ds.dataset(path, format="parquet", partitioning="hive")
    # Left alone, a dataset takes its first file's schema, and drops columns that only later files have.
    schemas = [dataset.schema, *(fragment.physical_schema for fragment in dataset.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    # It would also read the folder zip=01234 as a number.
    codes = re.findall(r"([^/]+)=0\d+(?=/)", "/".join(dataset.files))
    for name in set(codes) & set(schema.names):
        schema = schema.set(schema.get_field_index(name), pa.field(name, pa.string()))
    return ds.dataset(path, schema, format="parquet", partitioning=ds.HivePartitioning(schema))


def _to_frame(table: pa.Table) -> pd.DataFrame:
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
