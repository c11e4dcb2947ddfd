"""A database's tables and its schema."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sdv_nogan2.common.database_schema import DatabaseSchema, TableSchema
from sdv_nogan2.files.databases.address import DatabaseAddress, database_at
from sdv_nogan2.files.databases.snapshot import Snapshot


class Database(NamedTuple):
    tables: dict[str, pd.DataFrame]
    schema: DatabaseSchema


def read_database(source: str | Path | DatabaseAddress) -> Database:
    address = database_at(source)
    dialect = import_module(f"sdv_nogan2.files.databases.{address.dialect}.source")
    with dialect.snapshot_of(address) as snapshot:
        schema = snapshot.schema()
        tables = {}
        described = []
        for table in schema.tables:
            stored = pd.concat(snapshot.scan(table), ignore_index=True)
            tables[table.name], table = _typed(snapshot, stored, table)
            described.append(table)
    return Database(tables, replace(schema, tables=tuple(described)))


def _typed(snapshot: Snapshot, stored: pd.DataFrame, table: TableSchema) -> tuple[pd.DataFrame, TableSchema]:
    pairs = [snapshot.typed(stored[column.name], column) for column in table.columns]
    frame = pd.DataFrame({column.name: values for values, column in pairs})
    return frame, replace(table, columns=tuple(column for _, column in pairs))
