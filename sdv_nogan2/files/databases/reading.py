"""A database's tables and its schema."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pandas as pd

from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.common.database_address import DatabaseAddress, database_at
from sdv_nogan2.common.database_schema import DatabaseSchema, TableSchema
from sdv_nogan2.errors import InputError
from sdv_nogan2.files.databases.dialects import snapshot_of
from sdv_nogan2.files.databases.orphans import mend_orphans
from sdv_nogan2.files.databases.snapshot import Snapshot
from sdv_nogan2.files.databases.subject_plan import plan_sample
from sdv_nogan2.files.databases.subject_sample import SubjectSampler


def read_database(
    source: str | Path | DatabaseAddress,
    *,
    max_rows: int | None = None,
    keep_tables: Collection[str] = (),
    keep_orphans: bool = False,
) -> tuple[dict[str, pd.DataFrame], DatabaseSchema]:
    """Read every table of a database, and its schema. It is opened read-only, and seen as it stood at one moment.

    Args:
        source: The path of a SQLite file, or a URL such as `postgresql://localhost/prod`.
        max_rows: Of a database with more rows, read about so many: a sample of whole subjects, such as customers
            with all their orders, and every row that those refer to. The schema notes each table's share.
        keep_tables: Tables to read whole, whatever `max_rows` is.
        keep_orphans: Leave foreign keys that name no row as they are. By default, with a warning, such a key is
            read as null, or if it may not be null its row is left out.

    Returns:
        A DataFrame for each table, by name, and the `DatabaseSchema`.

    Raises:
        InputError: The database cannot be reached or read. No message holds a password.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import read_database, write_database
        >>> counts = write_database({"rivers": pd.DataFrame({"km": [346, 354]})}, "rivers.sqlite")
        >>> tables, schema = read_database("rivers.sqlite")
        >>> tables["rivers"]["km"].tolist(), schema.by_name["rivers"].column("km").kind
        ([346, 354], 'integer')
    """
    if max_rows is not None:
        check_whole("max_rows", max_rows, 1)
    address = database_at(source)
    tables = {}
    described = []
    with snapshot_of(address) as snapshot:
        schema = snapshot.schema
        for name in keep_tables:
            if name not in schema.by_name:
                raise InputError(
                    f"keep_tables or a role names {name!r}, which is no table. Choose from {list(schema.by_name)}."
                )
        counts = {table.name: snapshot.count(table) for table in schema.tables}
        plan = plan_sample(schema, counts, max_rows, keep_tables)
        stored = SubjectSampler(snapshot, plan, counts).read()
        for table in schema.tables:
            frame, table = _typed(snapshot, stored.pop(table.name), table)
            tables[table.name] = frame
            described.append(replace(table, share=len(frame) / counts[table.name] if len(frame) else 1.0))
    if not keep_orphans:
        mend_orphans(tables, schema)
    return tables, replace(schema, tables=tuple(described))


def _typed(snapshot: Snapshot, stored: pd.DataFrame, table: TableSchema) -> tuple[pd.DataFrame, TableSchema]:
    pairs = [snapshot.typed(stored[column.name], column) for column in table.columns]
    frame = pd.DataFrame({column.name: values for values, column in pairs})
    return frame, replace(table, columns=tuple(column for _, column in pairs))
