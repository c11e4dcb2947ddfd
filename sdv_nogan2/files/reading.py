"""Read a table from a file of any supported kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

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
    path = Path(path)
    options = ReadOptions(**choices)
    with _naming_the_file(path):
        if formats.is_parquet(path):
            return typed.read_parquet(path, most_cells)
        suffix, content = formats.unpack(path, options.format)
        if suffix in typed.READERS:
            return typed.read_typed(suffix, content, options.encoding)
        if suffix in formats.WORKBOOKS:
            # A workbook's cells have no spelling to learn.
            return _from_grid(read_workbook(content, options), ",", options, None)
        is_json_lines = suffix in formats.JSON_LINES and content.strip()
        content = text.as_utf_8(content, options.encoding)
        if is_json_lines:
            return _from_grid(text.read_json_lines(content), ",", replace(options, header_rows=1), spelling)
        grid, separator = text.read_delimited(content, options)
        return _from_grid(grid, separator, options, spelling)


@contextmanager
def _naming_the_file(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {path}. {error}") from error
    except Exception as error:  # A damaged file fails in a different way in each library.
        raise InputError(
            f"Cannot read {path}. {error}. Check its name and options, or export it again."
        ) from error


def _from_grid(
    grid: list[pa.ChunkedArray], separator: str, options: ReadOptions, spelling: Spelling | None
) -> pd.DataFrame:
    """A typed table from columns of text, each from the header down."""
    table = cut_table(grid, options)
    texts = {joined_name(label): cells for label, cells in table.items()}
    columns, decimal = type_columns(texts, options, is_point_usual=separator == ",")
    if spelling is not None:
        first_header = str(grid[0][0]).strip() if options.n_header_rows else "column_1"
        spelling.learn(texts, columns, separator, decimal, options.date_format, first_header)
    frame = pd.DataFrame(columns, copy=False)
    if options.n_header_rows > 1:
        return frame.set_axis(pd.MultiIndex.from_tuples(table), axis=1)
    return frame


def joined_name(label: tuple[str, ...]) -> str:
    """One name for a column under several header rows."""
    return " ".join(filter(None, label))
