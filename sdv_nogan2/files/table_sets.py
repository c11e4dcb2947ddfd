"""Several tables on disk: the files of a folder, or the sheets of a workbook."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from sdv_nogan2.errors import InputError
from sdv_nogan2.files import formats, typed, workbook
from sdv_nogan2.files.options import notes
from sdv_nogan2.files.writing import ending_of

_SUFFIXES = (".csv", ".tsv", *typed.READERS, *formats.WORKBOOKS)
# Hidden files, Spark's marks of success, and the lock of a workbook that is open.
_NOT_CONTENT = (".", "_", "~$")


class TableFile(NamedTuple):
    """Where one table of a set is."""

    path: Path
    sheet: str | None = None

    @property
    def ending(self) -> str:
        """The nearest format that can be written."""
        if formats.is_parquet(self.path):
            return ".parquet"
        return (self.sheet is None and ending_of(self.path)) or ".csv"


def find_tables(path: Path, described: Collection[str] = ()) -> dict[str, TableFile]:
    """The tables of a folder or a workbook, by name. None are found where `path` is itself one table.

    That is any other file, a workbook with one filled sheet, or a Parquet dataset. The names that metadata
    has `described` tell a folder of Parquet tables from a dataset, where their columns would not.
    """
    if path.suffix.lower() in formats.WORKBOOKS and path.is_file():
        try:
            sheets = workbook.filled_sheets(path.read_bytes())
        except InputError as error:
            raise InputError(f"Cannot read {path}. {error}") from error
        return {name: TableFile(path, name) for name in sheets} if len(sheets) > 1 else {}
    if not path.is_dir():
        return {}
    entries = [entry for entry in sorted(path.iterdir()) if not entry.name.startswith(_NOT_CONTENT)]
    names = {entry: name for entry in entries if (name := _table_name(entry))}
    if len(described) < 2 and _are_parts(list(names)):
        return {}
    tables: dict[str, TableFile] = {}
    for entry, name in names.items():
        if name in tables:
            raise InputError(f"{tables[name].path} and {entry} would both be the table {name!r}. Move one.")
        tables[name] = TableFile(entry)
    if others := [entry.name for entry in entries if entry not in names]:
        notes.warning(f"Not read as tables, going by their names: {', '.join(others)}.")
    return tables


def _table_name(entry: Path) -> str | None:
    if entry.is_dir():
        is_dataset = "=" in entry.name or any(one.suffix in formats.PARQUET for one in entry.rglob("*"))
        return entry.name.removesuffix(".parquet") if is_dataset else None
    inner = Path(entry.stem) if entry.suffix.lower() in (*formats.COMPRESSORS, ".zip") else entry
    return inner.stem if inner.suffix.lower() in _SUFFIXES else None


def _are_parts(entries: list[Path]) -> bool:
    """Whether they are Parquet, and either partitions or alike in most of their columns.

    A numbered part may have gained any number of columns since the first was written.
    """
    if not all(map(formats.is_parquet, entries)):
        return False
    if all("=" in entry.name for entry in entries):
        return True
    try:
        columns = [set(typed.parquet_columns(entry)) for entry in entries]
    except (OSError, pa.ArrowException):
        return False  # reading each by itself then names the damaged one
    are_numbered = len({re.sub(r"\d.*", "", entry.name) for entry in entries}) == 1
    reference = min(columns, key=len) if are_numbered else set.union(*columns)
    return 2 * len(set.intersection(*columns)) > len(reference)
