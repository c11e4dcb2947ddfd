"""Related tables as a folder of CSV files."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from sdv_nogan2.files import file_in, whole_or_nothing, write_set
from sdv_nogan2.model.related.schema import Tables


def write_tables(tables: Tables, folder: str | Path) -> None:
    """Into a folder that may hold other files. None appears until all are written."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for name, frame in tables.items():
            frame.to_csv(stack.enter_context(whole_or_nothing(file_in(folder, name))), index=False)


def write_folder(chunks: Iterable[Tables], path: str | Path, kept: Collection[str]) -> None:
    """A new folder, whole or not at all."""
    write_set(kept_once(chunks, kept), path)


def kept_once(chunks: Iterable[Tables], kept: Collection[str]) -> Iterator[Tables]:
    """The `kept` tables are the same in every chunk, so they stay only in the first."""
    for number, tables in enumerate(chunks):
        yield {name: frame for name, frame in tables.items() if not number or name not in kept}
