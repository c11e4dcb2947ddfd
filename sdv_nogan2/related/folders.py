"""Related tables as a folder of CSV files."""

from collections.abc import Collection, Iterable
from contextlib import ExitStack
from pathlib import Path

from sdv_nogan2.errors import InputError
from sdv_nogan2.files import whole_or_nothing
from sdv_nogan2.related.schema import Tables


def file_in(folder: str | Path, table: str) -> Path:
    if Path(name := f"{table}.csv").name != name:
        raise InputError(f"The table name {table!r} cannot be that of a file. Rename the table.")
    return Path(folder) / name


def write_tables(tables: Tables, folder: str | Path) -> None:
    """Into a folder that may hold other files. None appears until all are written."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for name, frame in tables.items():
            frame.to_csv(stack.enter_context(whole_or_nothing(file_in(folder, name))), index=False)


def write_folder(chunks: Iterable[Tables], path: str | Path, kept: Collection[str]) -> None:
    """A new folder, whole or not at all. The `kept` tables are the same in every chunk, and are written once."""
    with whole_or_nothing(path) as folder:
        folder.mkdir()
        for number, tables in enumerate(chunks):
            for name, frame in tables.items():
                if not number or name not in kept:
                    frame.to_csv(file_in(folder, name), mode="a", header=not number, index=False)
