"""Write DataFrames in the format that a path names, one chunk at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.arrow_tables import to_table
from sdv_nogan2.files.formats.interface import Append
from sdv_nogan2.files.formats.registry import format_to_write
from sdv_nogan2.files.output import Inputs, check_output, whole_or_nothing
from sdv_nogan2.files.spelling.table import Spelling


def write_table(
    frame: pd.DataFrame, path: str | Path, inputs: Inputs = (), spelling: Spelling | None = None
) -> None:
    """Write a table, without its index, in the format that the suffix names. "-" is CSV on standard output."""
    write_chunks([frame], path, inputs, spelling)


def write_chunks(
    chunks: Iterable[pd.DataFrame], path: str | Path, inputs: Inputs = (), spelling: Spelling | None = None
) -> int:
    """Write frames with the same columns as one table, holding one frame in memory at a time. Counts the rows."""
    check_table_output(path)
    with whole_or_nothing(path, inputs) as temporary:
        named = ({"Sheet": chunk} for chunk in chunks)
        n_rows = write_named(named, {"Sheet": temporary}, {"Sheet": spelling or Spelling()})
        if not n_rows:
            raise InputError(f"There is no table to write to {path}. Give at least one chunk.")
    return n_rows["Sheet"]


def write_named(
    chunks: Iterable[Mapping[str, pd.DataFrame]], files: Mapping[str, Path], spellings: Mapping[str, Spelling]
) -> dict[str, int]:
    """Append each frame to its table's file, and count each table's rows. Tables may share a workbook."""
    writers: dict[Path, Append] = {}
    columns: dict[str, list[str]] = {}
    n_rows: Counter[str] = Counter()
    with ExitStack() as stack:
        for name, frame in (item for chunk in chunks for item in chunk.items()):
            table = to_table(frame)
            expected = columns.setdefault(name, table.column_names)
            if table.column_names != expected:
                raise InputError(
                    f"A chunk has the columns {table.column_names}; give the first one's, {expected}."
                )
            path = files[name]
            if path not in writers:
                writer = format_to_write(path).writer
                assert writer is not None
                writers[path] = stack.enter_context(writer(path, spellings.get(name, Spelling())))
            writers[path](name, table)
            n_rows[name] += len(table)
    return dict(n_rows)


def check_table_output(path: str | Path, inputs: Inputs = (), n_rows: int = 0) -> None:
    """`check_output`, and that the suffix names a format which holds `n_rows`."""
    check_size = format_to_write(path).check_size
    if check_size:
        check_size(n_rows)
    check_output(path, inputs)
