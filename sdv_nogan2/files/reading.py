"""Read a table from a file of any supported kind."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.cells import to_series, type_columns
from sdv_nogan2.files.delimited import read_delimited
from sdv_nogan2.files.layout import cut_table
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.workbook import read_workbook

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")


def read_table(path: str | Path, **choices: Any) -> pd.DataFrame:
    """Read CSV, TSV, Parquet (a file or a dataset folder) or a workbook.

    `choices` are the fields of `ReadOptions`; Parquet, which is typed, needs none. Where a file can be
    read in two ways, an `InputError` names the cause and the option that settles it. With
    `header_rows` above 1 the columns are a MultiIndex, with "" for a blank name.
    """
    path, options = Path(path), ReadOptions(**choices)
    if not path.exists():
        raise InputError(f"There is no file {path}. Check its name and folder.")
    try:
        return _read_parquet(path) if is_parquet(path) else _read_grid(path, options)
    except (InputError, OSError) as error:
        raise InputError(f"Cannot read {path}. {error}") from error


def is_parquet(path: Path) -> bool:
    """Whether `read_table` takes the path for Parquet."""
    return path.is_dir() or path.suffix.lower() in PARQUET_SUFFIXES


def _read_grid(path: Path, options: ReadOptions) -> pd.DataFrame:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        grid, is_point_usual = read_workbook(path, options), True
    else:
        grid, separator = read_delimited(path, options)
        is_point_usual = separator == ","
    table = cut_table(grid, options)
    del grid
    texts = {joined_name(label): cells for label, cells in table.items()}
    for name in options.text:
        if name not in texts:
            raise InputError(f"--text names {name!r}, which is not among its columns: {list(texts)}.")
    frame = pd.DataFrame(
        dict(zip(table, type_columns(texts, options, is_point_usual), strict=True)), copy=False
    )
    frame.columns = pd.MultiIndex.from_tuples(table) if options.header_rows > 1 else pd.Index(texts)
    return frame


def joined_name(label: tuple[str, ...]) -> str:
    """One name for a column under several header rows."""
    return " ".join(filter(None, label))


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        table = pq.read_table(path)
    except pa.ArrowException as error:
        raise InputError(f"It is not whole, readable Parquet ({error}). Export it again.") from error
    if len(table) == 0:
        raise InputError("It has no rows. Give a table with at least one.")
    for position, column in enumerate(table.schema):
        if pa.types.is_nested(column.type):
            raise InputError(f"Column {column.name!r} holds {column.type}. Flatten it or leave it out.")
        if pa.types.is_decimal(column.type):
            table = table.set_column(
                position, column.name, table[position].cast(pa.string()).cast(pa.float64())
            )
    frame = table.to_pandas()
    # A named index is data, and an unnamed one only row numbers.
    frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame])
    frame = frame.reset_index(drop=True)
    frame.columns = frame.columns.map(str)
    for name in frame.columns.intersection(table.column_names):
        kind = table[name].type
        if frame[name].dtype.kind in "fO" and (pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
            frame[name] = to_series(
                table[name].cast(pa.int64()) if kind.bit_width in (8, 16, 32) else table[name]
            )
    return frame
