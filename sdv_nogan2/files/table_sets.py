"""Several tables on disk: the files of a folder, or the sheets of a workbook."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.formats import parquet, workbook
from sdv_nogan2.files.formats.registry import FORMATS, ending_of
from sdv_nogan2.files.options import notes
from sdv_nogan2.files.output import Inputs, check_output, whole_or_nothing
from sdv_nogan2.files.packing import PACKINGS
from sdv_nogan2.files.spelling.table import Spelling
from sdv_nogan2.files.writing import write_named

# Hidden files, and the lock of a workbook that is open.
_HIDDEN = (".", "~$")


class TableFile(NamedTuple):
    """Where one table of a set is."""

    path: Path
    sheet: str | None = None

    @property
    def ending(self) -> str:
        """The nearest format that can be written."""
        if self.sheet is None and (own := ending_of(self.path)):
            return own
        return ".parquet" if parquet.is_parquet(self.path) else ".csv"


def find_tables(path: Path, described: Collection[str] = ()) -> dict[str, TableFile]:
    """The tables of a folder or a workbook, by name, or none where `path` is itself one table.

    The names that metadata has `described` tell Parquet tables from a dataset's parts, where columns would not.
    """
    if path.is_dir():
        return _tables_in_folder(path, described)
    if path.suffix.lower() in workbook.SUFFIXES and path.is_file():
        with suppress(CalamineError):  # reading it as one table then names the damage
            sheets = workbook.filled_sheets(path.read_bytes())
            if len(sheets) > 1:
                return {name: TableFile(path, name) for name in sheets}
    return {}


def _tables_in_folder(folder: Path, described: Collection[str]) -> dict[str, TableFile]:
    entries = [entry for entry in sorted(folder.iterdir()) if _is_content(entry)]
    names = {entry: name for entry in entries if (name := _table_name(entry))}
    if len(described) < 2 and _are_parts(list(names)):
        return {}
    tables: dict[str, TableFile] = {}
    for entry, name in names.items():
        if name in tables:
            raise InputError(f"{tables[name].path} and {entry} would both be the table {name!r}. Move one.")
        tables[name] = TableFile(entry)
    others = [entry.name for entry in entries if entry not in names]
    if others:
        notes.warning(f"Not read as tables, going by their names: {', '.join(others)}.")
    return tables


def _is_content(entry: Path) -> bool:
    """Spark's own files and folders begin with an underscore, and have no table's suffix."""
    if entry.name.startswith("_"):
        return entry.suffix.lower() in (*FORMATS, *PACKINGS)
    return not entry.name.startswith(_HIDDEN)


def _table_name(entry: Path) -> str | None:
    """The name of the table that a file or a Parquet folder holds. None if its name says that it holds none."""
    if entry.is_dir():
        is_dataset = "=" in entry.name or any(one.suffix in parquet.SUFFIXES for one in entry.rglob("*"))
        return entry.name.removesuffix(".parquet") if is_dataset else None
    inner = Path(entry.stem) if entry.suffix.lower() in PACKINGS else entry
    return inner.stem if inner.suffix.lower() in FORMATS else None


def _are_parts(entries: list[Path]) -> bool:
    """Whether they are Parquet, and partitions or alike in most columns. Numbered parts may have gained some."""
    if not all(map(parquet.is_parquet, entries)):
        return False
    with suppress(OSError, pa.ArrowException):  # reading them as one table then names the damage
        if not all("=" in entry.name for entry in entries):
            columns = [set(parquet.open_parquet(entry).schema.names) for entry in entries]
            are_numbered = len({re.sub(r"\d.*", "", entry.name) for entry in entries}) == 1
            reference = min(columns, key=len) if are_numbered else set.union(*columns)
            return 2 * len(set.intersection(*columns)) > len(reference)
    return True


def file_in(folder: str | Path, table: str, ending: str = ".csv") -> Path:
    """The path of a table's file in a folder of tables."""
    name = f"{table}{ending}"
    if Path(name).name != name or name.startswith(_HIDDEN):
        raise InputError(f"The table name {table!r} cannot be that of a file. Rename the table.")
    return Path(folder) / name


def check_set_output(path: str | Path, tables: Collection[str], inputs: Inputs = ()) -> None:
    """`check_output`, and that the path can hold these tables."""
    ending = ending_of(path)
    if ending not in (None, ".xlsx"):
        raise InputError(
            f"{path} would hold one table, and there are {len(tables)}: {', '.join(tables)}. Name a new folder "
            "or an .xlsx workbook. To use one table alone, give its file, or --sheet."
        )
    check_output(path, inputs)
    if ending == ".xlsx":
        workbook.check_sheet_names(tables)
    elif Path(path).is_file():
        raise InputError(f"Cannot write the folder {path}: a file has that name. Choose another output.")


def write_set(
    chunks: Iterable[Mapping[str, pd.DataFrame]],
    path: str | Path,
    endings: Mapping[str, str] | None = None,
    spellings: Mapping[str, Spelling] | None = None,
) -> dict[str, int]:
    """Write chunks of tables, and count their rows: as sheets, or in a folder, as CSV unless `endings` differ."""
    rest = iter(chunks)
    first = next(rest)
    check_set_output(path, first)
    endings = endings or {}
    with whole_or_nothing(path) as output:
        if ending_of(path) == ".xlsx":
            files = dict.fromkeys(first, output)
        else:
            output.mkdir()
            files = {name: file_in(output, name, endings.get(name, ".csv")) for name in first}
        return write_named(chain([first], rest), files, spellings or {})
