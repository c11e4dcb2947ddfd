"""Parquet files and dataset folders, read whole or as a sample."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.cells import to_series

PARQUET_SUFFIXES = (".parquet", ".pq")


def is_parquet(path: Path) -> bool:
    """Whether `read_table` takes the path for Parquet."""
    return path.is_dir() or path.suffix.lower() in PARQUET_SUFFIXES


def count_parquet_rows(path: Path) -> int:
    return _open(path).count_rows()


def read_parquet(path: Path, most_cells: int | None) -> pd.DataFrame:
    """The table or, if it has more than `most_cells`, a uniform sample of its rows that has no more."""
    try:
        dataset = _open(path)
        n_rows = dataset.count_rows()
        if n_rows == 0:
            raise InputError("It has no rows. Give a table with at least one.")
        n_kept = n_rows if most_cells is None else most_cells // len(dataset.schema)
        table = dataset.to_table() if n_rows <= n_kept else _sample(dataset, n_rows, n_kept)
    except pa.ArrowException as error:
        raise InputError(f"It is not whole, readable Parquet ({error}). Export it again.") from error
    return _to_frame(table)


def _open(path: Path) -> ds.Dataset:
    dataset = ds.dataset(path, format="parquet", partitioning="hive")
    # Left alone, a dataset takes its first file's schema, and drops columns that only later files have.
    schemas = [dataset.schema, *(fragment.physical_schema for fragment in dataset.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    return ds.dataset(path, schema, format="parquet", partitioning="hive")


def _sample(dataset: ds.Dataset, n_rows: int, n_kept: int) -> pa.Table:
    wanted = np.sort(np.random.default_rng(0).choice(n_rows, n_kept, replace=False))
    # With no reading ahead, memory holds one batch beside the sample.
    streaming = ds.ParquetFragmentScanOptions(pre_buffer=False, use_buffered_stream=True)
    batches = dataset.to_batches(
        batch_readahead=0, fragment_readahead=0, use_threads=False, fragment_scan_options=streaming
    )
    parts, start = [], 0
    for batch in batches:
        first, last = np.searchsorted(wanted, [start, start + len(batch)])
        parts.append(batch.take(wanted[first:last] - start))
        start += len(batch)
    return pa.Table.from_batches(parts, dataset.schema)


def _to_frame(table: pa.Table) -> pd.DataFrame:
    for position, column in enumerate(table.schema):
        if pa.types.is_nested(column.type):
            raise InputError(f"Column {column.name!r} holds {column.type}. Flatten it or leave it out.")
        if pa.types.is_decimal(column.type):
            # Through text, since a direct cast misses the nearest float.
            table = table.set_column(
                position, column.name, table[position].cast(pa.string()).cast(pa.float64())
            )
    frame = table.to_pandas()
    # A named index is data, and an unnamed one only row numbers.
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame
    frame.index, frame.columns = pd.RangeIndex(len(frame)), frame.columns.map(str)
    for name in frame.columns.intersection(table.column_names):
        kind = table[name].type
        if frame[name].dtype.kind in "fO" and (pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
            frame[name] = to_series(
                table[name].cast(pa.int64()) if kind.bit_width in (8, 16, 32) else table[name]
            )
    return frame
