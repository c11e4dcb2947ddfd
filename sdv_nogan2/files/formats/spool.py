"""Write chunks to a file with one schema, which only the last chunk settles."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import feather

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.formats.interface import Append


@contextmanager
def spooling(path: Path, open_writer: Callable[[Path, pa.Schema], Any]) -> Iterator[Append]:
    """The chunks wait on disk, and then go one by one to what `open_writer` returns."""
    waiting: dict[Path, pa.Schema] = {}

    def append(_: str, table: pa.Table) -> None:
        chunk = Path(f"{path}.{len(waiting)}")
        waiting[chunk] = table.schema
        feather.write_feather(table, chunk)

    yield append
    try:
        schema = pa.unify_schemas(list(waiting.values()), promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"The chunks differ ({error}). Give each column one dtype.") from error
    with open_writer(path, schema) as writer:
        for chunk in waiting:
            writer.write_table(feather.read_table(chunk, memory_map=False).cast(schema))
            chunk.unlink()
