"""Write several tables as a new folder or as one workbook, whole or not at all."""

import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.output import check_output, whole_or_nothing
from sdv_nogan2.files.workbook import check_sheet_names, write_workbook
from sdv_nogan2.files.writing import Inputs, as_tables, ending_of, write_chunks
from sdv_nogan2.spelling.table import Spelling


def file_in(folder: str | Path, table: str, ending: str = ".csv") -> Path:
    if Path(name := f"{table}{ending}").name != name:
        raise InputError(f"The table name {table!r} cannot be that of a file. Rename the table.")
    return Path(folder) / name


def check_set_output(path: str | Path, tables: Iterable[str], inputs: Inputs = ()) -> None:
    """`check_output`, and that the path can hold these tables."""
    ending, tables = ending_of(path), list(tables)
    if ending not in (None, ".xlsx"):
        raise InputError(
            f"{path} would hold one table, and there are {len(tables)}: {', '.join(tables)}. Name a new folder "
            "or an .xlsx workbook. To use one table alone, give its file, or --sheet."
        )
    check_output(path, inputs)
    if ending:
        check_sheet_names(tables)
    elif Path(path).is_file():
        raise InputError(f"Cannot write the folder {path}: a file has that name. Choose another output.")


def write_set(
    chunks: Iterable[Mapping[str, pd.DataFrame]],
    path: str | Path,
    endings: Mapping[str, str] | None = None,
    spellings: Mapping[str, Spelling] | None = None,
) -> dict[str, int]:
    """Write chunks of tables in flat memory, and count each table's rows.

    A path that ends in .xlsx gets a sheet for each table. Any other becomes a folder of files: CSV, but for
    the tables that have `endings`.
    """
    endings, spellings = endings or {}, spellings or {}
    with whole_or_nothing(path) as temporary, _by_table(chunks, temporary.parent) as (tables, n_rows):
        check_set_output(path, tables)
        if ending_of(path):
            write_workbook({name: as_tables(frames) for name, frames in tables.items()}, temporary)
        else:
            temporary.mkdir()
            for name, frames in tables.items():
                file = file_in(temporary, name, endings.get(name, ".csv"))
                write_chunks(frames, file, spelling=spellings.get(name))
    return n_rows


@contextmanager
def _by_table(
    chunks: Iterable[Mapping[str, pd.DataFrame]], place: Path
) -> Iterator[tuple[dict[str, Iterator[pd.DataFrame]], dict[str, int]]]:
    """Each table's frames, and its number of rows. A writer takes a table at a time, so they wait on disk."""
    waiting, n_rows = defaultdict[str, list[Path]](list), defaultdict[str, int](int)
    with TemporaryDirectory(dir=place) as folder:
        for number, chunk in enumerate(chunks):
            for position, (name, frame) in enumerate(chunk.items()):
                waiting[name].append(Path(folder) / f"{number}-{position}")
                waiting[name][-1].write_bytes(pickle.dumps(frame))
                n_rows[name] += len(frame)
        yield {name: map(pd.read_pickle, files) for name, files in waiting.items()}, dict(n_rows)
