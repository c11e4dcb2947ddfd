"""Write a SQLite file. It is built beside its place, and moved there once all its constraints hold."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from sdv_nogan2.common.database_address import DatabaseAddress
from sdv_nogan2.common.database_schema import DatabaseSchema, Definition, ForeignKey, TableSchema
from sdv_nogan2.errors import InputError
from sdv_nogan2.files.databases import queries
from sdv_nogan2.files.databases.sqlite.source import connect
from sdv_nogan2.files.databases.sqlite.values import to_store
from sdv_nogan2.files.output import check_output, whole_or_nothing

_CACHE_KILOBYTES = 200_000


class SqliteLoad:
    def __init__(self, connection: sa.Connection, address: DatabaseAddress) -> None:
        self._connection = connection
        self._failure = f"Nothing was written to {address}"

    def define(self, definition: Definition) -> None:
        with _plain_errors(f"{self._failure}. In the {definition.kind} {definition.name}"):
            self._connection.exec_driver_sql(definition.sql)

    def insert(self, table: TableSchema, rows: pd.DataFrame) -> None:
        columns = [to_store(rows[column.name], column) for column in table.columns]
        heading = queries.quoted_heading("sqlite", table)
        # A table's own ON CONFLICT would drop or replace rows in silence.
        statement = f"INSERT OR ABORT INTO {heading} VALUES ({', '.join('?' * len(columns))})"
        with _plain_errors(f"{self._failure}. In the table {table.name}"):
            self._connection.connection.cursor().executemany(statement, zip(*columns, strict=True))  # type: ignore[arg-type]

    def finish(self, schema: DatabaseSchema) -> None:
        """Test the foreign keys. Row by row, SQLite would search a child's table for each parent that came later."""
        tables = schema.by_name
        for table in schema.tables:
            for key in table.foreign_keys:
                if self._connection.execute(_first_orphan(table, key, tables[key.parent])).first():
                    raise InputError(
                        f"{self._failure}. FOREIGN KEY constraint failed: {table.name}({', '.join(key.columns)}) "
                        f"holds a key that {key.parent} lacks."
                    )


def _first_orphan(table: TableSchema, key: ForeignKey, parent: TableSchema) -> sa.Select:
    """SQLite's own test would refuse a whole table for one key whose parent's columns are not declared unique."""
    children = queries.clause_of(table).alias()
    parents = queries.clause_of(parent).alias()
    own = children.c[key.columns]
    referred = parents.c[key.parent_columns]
    matches = [theirs == ours for theirs, ours in zip(referred, own, strict=True)]
    joined = children.outerjoin(parents, sa.and_(*matches))
    are_present = [column.is_not(None) for column in own]
    return sa.select(*own).select_from(joined).where(referred[0].is_(None), *are_present).limit(1)


def check_target(address: DatabaseAddress) -> None:
    path = Path(address.location)
    check_output(path)
    # SQLite would apply what an earlier database left in these to the new one.
    for journal in (Path(f"{path}-wal"), Path(f"{path}-journal")):
        if journal.is_file() and journal.stat().st_size:
            raise InputError(f"{journal} belongs to a database that is or was at {path}. Name a new file.")
    if not path.exists():
        return
    with _plain_errors(f"Cannot write over {path}"), connect(path, "ro") as connection:
        name = connection.exec_driver_sql("SELECT name FROM sqlite_master").scalar()
    if name is not None:
        raise InputError(f"{path} is not empty: it holds {name}. Name a new file, or delete that one first.")


@contextmanager
def load_into(address: DatabaseAddress) -> Iterator[SqliteLoad]:
    with whole_or_nothing(address.location) as temporary, _plain_errors(f"Nothing was written to {address}"):
        with connect(temporary, "rwc") as connection:
            connection.exec_driver_sql(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
            connection.exec_driver_sql("BEGIN")
            yield SqliteLoad(connection, address)
            connection.commit()
        check_target(address)  # a long load gives others time to write there


@contextmanager
def _plain_errors(action: str) -> Iterator[None]:
    try:
        yield
    except (sa.exc.DBAPIError, sqlite3.Error, OverflowError) as error:
        raise InputError(f"{action}: {getattr(error, 'orig', error)}.") from None
