"""Tables into a new or empty database, whole or not at all."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from sdv_nogan2.common.database_address import DatabaseAddress, database_at
from sdv_nogan2.common.database_schema import DatabaseSchema, TableSchema
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.files.databases import portable
from sdv_nogan2.files.databases.dialects import check_target, load_into
from sdv_nogan2.files.databases.load import Load
from sdv_nogan2.files.databases.snapshot import BATCH_ROWS

Chunk = Mapping[str, pd.DataFrame]


def write_database(
    tables: Chunk | Iterable[Chunk],
    target: str | Path | DatabaseAddress,
    schema: DatabaseSchema | None = None,
    *,
    verbose: bool = False,
) -> dict[str, int]:
    """Load tables into a new or empty database, in one transaction. On any failure the target stays as it was.

    Args:
        tables: DataFrames by name. For more than memory holds, an iterable of such dicts, each with further rows.
        target: The path of a SQLite file, or a URL such as `postgresql://localhost/staging`.
        schema: From `read_database`. The target gets its tables, constraints, indexes, views and triggers. Without
            one, types come from the dtypes, and there are no keys.
        verbose: Show a progress bar.

    Returns:
        The number of rows of each table.

    Raises:
        InputError: The target is not empty, or a row breaks a constraint, which the message names.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import write_database
        >>> write_database({"towns": pd.DataFrame({"name": ["Bath", "Ely"]})}, "towns.sqlite")
        {'towns': 2}
    """
    address = database_at(target)
    check_target(address)
    chunks = iter([tables] if isinstance(tables, Mapping | pd.DataFrame) else tables)
    first = _checked(next(chunks, {}))
    schema = _for_dialect(schema, address.dialect, first)
    by_name = schema.by_name
    counts = dict.fromkeys(by_name, 0)
    bar = tqdm(desc="Writing", unit=" rows", unit_scale=True, disable=not verbose)
    with bar, load_into(address) as load:
        _define(load, schema, follows_rows=False)
        for chunk in chain([first], map(_checked, chunks)):
            for name, frame in chunk.items():
                if name not in by_name:
                    raise InputError(f"The schema has no table {name!r}. Choose from {list(by_name)}.")
                _insert(load, by_name[name], frame, bar)
                counts[name] += len(frame)
        _define(load, schema, follows_rows=True)
        load.finish(schema)
    return counts


def _checked(chunk: object) -> Chunk:
    if not isinstance(chunk, Mapping) or not all(isinstance(frame, pd.DataFrame) for frame in chunk.values()):
        raise InputError("Give the tables as a dict of DataFrames by name, such as {'orders': orders}.")
    return {name: frame.rename(columns=str, copy=False) for name, frame in chunk.items()}


def _for_dialect(schema: DatabaseSchema | None, dialect: str, first: Chunk) -> DatabaseSchema:
    if schema is None:
        schema = DatabaseSchema(tuple(portable.describe_frame(name, frame) for name, frame in first.items()))
    if schema.dialect == dialect:
        return schema
    if kinds := portable.not_portable(schema):
        warn_user(
            f"The copy has the tables and keys, but no {', no '.join(kinds)}: those are written for {schema.dialect}."
        )
    return portable.translated(schema, dialect, first)


def _define(load: Load, schema: DatabaseSchema, follows_rows: bool) -> None:
    for definition in schema.definitions:
        if definition.follows_rows == follows_rows:
            load.define(definition)


def _insert(load: Load, table: TableSchema, frame: pd.DataFrame, bar: tqdm) -> None:
    """A column that the frame lacks takes its default."""
    names = [column.name for column in table.columns]
    if strangers := [name for name in frame if name not in names]:
        raise InputError(f"The table {table.name!r} has no column {strangers[0]!r}. Choose from {names}.")
    columns = tuple(column for column in table.columns if column.name in frame and not column.is_generated)
    for start in range(0, len(frame), BATCH_ROWS):
        rows = frame.iloc[start : start + BATCH_ROWS]
        load.insert(replace(table, columns=columns), rows)
        bar.update(len(rows))
