"""Parquet: a file, or a folder of parts."""

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import parquet

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.arrow_tables import to_frame, to_table
from sdv_nogan2.files.formats.interface import Append
from sdv_nogan2.files.formats.spool import spooling
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.output import whole_or_nothing
from sdv_nogan2.files.spelling.table import Spelling

SUFFIXES = (".parquet", ".pq")

_INT96_UNIT = "us"
"""Spark's and Hive's timestamps. In nanoseconds, Arrow's default, 9999-12-31 wraps round to 1816."""


def is_parquet(path: Path) -> bool:
    """Whether the path names Parquet that can be read in place, and so in part."""
    return path.is_dir() or path.suffix.lower() in SUFFIXES


def read(content: bytes, options: ReadOptions, spelling: Spelling | None) -> pd.DataFrame:
    return to_frame(parquet.read_table(pa.BufferReader(content), coerce_int96_timestamp_unit=_INT96_UNIT))


def count_parquet_rows(path: Path) -> int:
    return open_parquet(path).count_rows()


def read_in_place(path: Path, most_cells: int | None) -> pd.DataFrame:
    """The table or, if it has more than `most_cells`, a uniform sample of its rows that has no more."""
    dataset = open_parquet(path)
    n_rows = dataset.count_rows()
    if most_cells is None or n_rows * len(dataset.schema) <= most_cells:
        return to_frame(dataset.to_table())
    wanted = np.random.default_rng(0).choice(n_rows, most_cells // len(dataset.schema), replace=False)
    # With no reading ahead, memory holds one batch beside the sample.
    streaming = ds.ParquetFragmentScanOptions(pre_buffer=False, use_buffered_stream=True)
    alone = {"batch_readahead": 0, "fragment_readahead": 0, "use_threads": False}
    return to_frame(dataset.take(np.sort(wanted), fragment_scan_options=streaming, **alone))


def open_parquet(path: Path) -> ds.Dataset:
    """A Parquet file or folder, not yet read, with every column that any of its parts has."""
    if (path / "_delta_log").is_dir():
        raise InputError(f"{path} is a Delta table, whose files hold deleted rows too. Export it as Parquet.")
    file_format = ds.ParquetFileFormat(coerce_int96_timestamp_unit=_INT96_UNIT)
    dataset = ds.dataset(path, format=file_format, partitioning="hive")
    # Left alone, a dataset takes its first file's schema, and drops columns that only later files have.
    schemas = [dataset.schema, *(fragment.physical_schema for fragment in dataset.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    # It would also read the folder zip=01234 as a number.
    codes = re.findall(r"([^/]+)=0\d+(?=/)", "/".join(dataset.files))
    for name in set(codes) & set(schema.names):
        schema = schema.set(schema.get_field_index(name), pa.field(name, pa.string()))
    return ds.dataset(path, schema, format=file_format, partitioning=ds.HivePartitioning(schema))


def writer(path: Path, spelling: Spelling) -> AbstractContextManager[Append]:
    return spooling(path, parquet.ParquetWriter)


def write_part(frame: pd.DataFrame, folder: Path, number: int, examples: Mapping[str, pd.Series]) -> None:
    """One file of a Parquet dataset. All share a schema, since objects take their type from `examples`."""
    table = to_table(frame)
    schema = table.schema
    for position, (name, dtype) in enumerate(zip(table.column_names, frame.dtypes, strict=True)):
        if dtype == "object" and name in examples:
            schema = schema.set(position, to_table(examples[name].to_frame(name)).field(0))
    with whole_or_nothing(folder / f"part-{number:07}.parquet") as temporary:
        parquet.write_table(table.cast(schema), temporary)
