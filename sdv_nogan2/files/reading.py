"""Read a table from a file of any supported kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.formats import parquet
from sdv_nogan2.files.formats.registry import format_to_read
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.packing import unpack
from sdv_nogan2.files.spelling.table import Spelling


def read_table(
    path: str | Path, *, most_cells: int | None = None, spelling: Spelling | None = None, **choices: Any
) -> pd.DataFrame:
    """Read a table in the format that its suffix names, or from standard input if `path` is "-".

    `choices` are the fields of `ReadOptions`. Where a file can be read in two ways, an `InputError` names
    the cause and the option that settles it. With `header_rows` above 1 the columns are a MultiIndex, with
    "" for a blank name. With 0 they are `column_1`, `column_2` and so on. Parquet with more than `most_cells`
    is never loaded whole: a uniform sample of its rows stands for it. A `spelling` learns how text spells its
    values, or the labels of a file from Stata, SAS or SPSS, for `write_table`.
    """
    path = Path(path)
    options = ReadOptions(**choices)
    with _naming_the_file(path):
        if parquet.is_parquet(path):
            return parquet.read_in_place(path, most_cells)
        suffix, content = unpack(path)
        if options.format:
            suffix = "." + options.format.lstrip(".").lower()
        return format_to_read(suffix).read(content, options, spelling)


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
