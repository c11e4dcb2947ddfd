"""Read a table from a file of any supported kind."""

from pathlib import Path
from typing import Any

import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.cells import type_columns
from sdv_nogan2.files.delimited import read_delimited
from sdv_nogan2.files.layout import cut_table
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.parquet import is_parquet, read_parquet
from sdv_nogan2.files.workbook import read_workbook

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(path: str | Path, *, most_cells: int | None = None, **choices: Any) -> pd.DataFrame:
    """Read CSV, TSV, Parquet (a file or a dataset folder) or a workbook.

    `choices` are the fields of `ReadOptions`; Parquet, which is typed, needs none. Where a file can be
    read in two ways, an `InputError` names the cause and the option that settles it. With
    `header_rows` above 1 the columns are a MultiIndex, with "" for a blank name. Parquet with more than
    `most_cells` is never loaded whole: a uniform sample of its rows stands for it.
    """
    path, options = Path(path), ReadOptions(**choices)
    if not path.exists():
        raise InputError(f"There is no file {path}. Check its name and folder.")
    try:
        return read_parquet(path, most_cells) if is_parquet(path) else _read_grid(path, options)
    except (InputError, OSError) as error:
        raise InputError(f"Cannot read {path}. {error}") from error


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
            raise InputError(f"It has no column {name!r}. Choose among {list(texts)}.")
    frame = pd.DataFrame(
        dict(zip(table, type_columns(texts, options, is_point_usual), strict=True)), copy=False
    )
    frame.columns = pd.MultiIndex.from_tuples(table) if options.header_rows > 1 else pd.Index(texts)
    return frame


def joined_name(label: tuple[str, ...]) -> str:
    """One name for a column under several header rows."""
    return " ".join(filter(None, label))
