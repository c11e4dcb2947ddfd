"""Read a table from a file of any supported kind."""

import lzma
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa

from sdv_nogan2.errors import InputError
from sdv_nogan2.files import formats, typed
from sdv_nogan2.files.cells import type_columns
from sdv_nogan2.files.delimited import read_delimited
from sdv_nogan2.files.layout import cut_table
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.workbook import read_workbook
from sdv_nogan2.spelling.table import Spelling

_DAMAGE = (OSError, EOFError, BadZipFile, lzma.LZMAError, zlib.error, pa.ArrowException)


def read_table(
    path: str | Path, *, most_cells: int | None = None, spelling: Spelling | None = None, **choices: Any
) -> pd.DataFrame:
    """Read a table in the format that its suffix names, or from standard input if `path` is "-".

    `choices` are the fields of `ReadOptions`. Where a file can be read in two ways, an `InputError` names
    the cause and the option that settles it. With `header_rows` above 1 the columns are a MultiIndex, with
    "" for a blank name. Parquet with more than `most_cells` is never loaded whole: a uniform sample of its
    rows stands for it. A `spelling` learns how delimited text spells its values, for `write_table`.
    """
    path, options = Path(path), ReadOptions(**choices)
    if path != formats.STANDARD_STREAM and not path.exists():
        raise InputError(f"There is no file {path}. Check its name and folder.")
    try:
        if formats.is_parquet(path):
            return typed.read_parquet(path, most_cells)
        suffix, content = formats.unpack(path, options.format)
        if suffix in typed.READERS:
            return typed.read_typed(suffix, content, options)
        if suffix in formats.WORKBOOKS:
            rows, separator, spelling = read_workbook(content, options), ",", None
        else:
            rows, separator = read_delimited(content, options)
        table = cut_table(rows, options)
        texts = {joined_name(label): cells for label, cells in table.items()}
        if absent := [name for name in options.text if name not in texts]:
            raise InputError(f"It has no column {absent[0]!r}. Choose among {list(texts)}.")
        columns, decimal = type_columns(texts, options, is_point_usual=separator == ",")
    except (InputError, *_DAMAGE) as error:
        raise InputError(f"Cannot read {path}. {error}") from error
    if spelling is not None:
        spelling.learn(texts, columns, separator, decimal, options.date_format)
    frame = pd.DataFrame(columns, copy=False)
    return frame.set_axis(pd.MultiIndex.from_tuples(table), axis=1) if options.header_rows > 1 else frame


def joined_name(label: tuple[str, ...]) -> str:
    """One name for a column under several header rows."""
    return " ".join(filter(None, label))
