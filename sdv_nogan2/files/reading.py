"""Read a table from a file of any supported kind."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.files import formats, text, typed
from sdv_nogan2.files.cells import type_columns
from sdv_nogan2.files.layout import cut_table
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.spelling.table import Spelling
from sdv_nogan2.files.workbook import read_workbook


def read_table(
    path: str | Path, *, most_cells: int | None = None, spelling: Spelling | None = None, **choices: Any
) -> pd.DataFrame:
    """Read a table in the format that its suffix names, or from standard input if `path` is "-".

    `choices` are the fields of `ReadOptions`. Where a file can be read in two ways, an `InputError` names
    the cause and the option that settles it. With `header_rows` above 1 the columns are a MultiIndex, with
    "" for a blank name. With 0 they are `column_1`, `column_2` and so on. Parquet with more than `most_cells`
    is never loaded whole: a uniform sample of its rows stands for it. A `spelling` learns how text spells its
    values, for `write_table`.
    """
    path, options, separator = Path(path), ReadOptions(**choices), ","
    try:
        if formats.is_parquet(path):
            return typed.read_parquet(path, most_cells)
        suffix, content = formats.unpack(path, options.format)
        if suffix in typed.READERS:
            return typed.read_typed(suffix, content, options.encoding)
        if suffix in formats.WORKBOOKS:
            grid, spelling = read_workbook(content, options), None
        elif suffix in formats.JSON_LINES and content.strip():
            grid = text.read_json_lines(text.as_utf_8(content, options.encoding))
            options = replace(options, header_rows=1)  # the keys
        else:
            grid, separator = text.read_delimited(text.as_utf_8(content, options.encoding), options)
        table = cut_table(grid, options)
        texts = {joined_name(label): cells for label, cells in table.items()}
        columns, decimal = type_columns(texts, options, is_point_usual=separator == ",")
    except Exception as error:  # A damaged file fails in a different way in each library.
        remedy = "" if isinstance(error, InputError) else ". Check its name and options, or export it again."
        raise InputError(f"Cannot read {path}. {error}{remedy}") from error
    if spelling is not None:
        first_header = str(grid[0][0]).strip() if options.n_header_rows else "column_1"
        spelling.learn(texts, columns, separator, decimal, options.date_format, first_header)
    frame = pd.DataFrame(columns, copy=False)
    return frame.set_axis(pd.MultiIndex.from_tuples(table), axis=1) if options.n_header_rows > 1 else frame


def joined_name(label: tuple[str, ...]) -> str:
    """One name for a column under several header rows."""
    return " ".join(filter(None, label))
