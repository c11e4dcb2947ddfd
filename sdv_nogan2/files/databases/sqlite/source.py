"""Read a SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from sdv_nogan2.common.database_address import DatabaseAddress
from sdv_nogan2.common.database_schema import TableSchema
from sdv_nogan2.errors import InputError
from sdv_nogan2.files.databases import queries
from sdv_nogan2.files.databases.snapshot import BATCH_ROWS
from sdv_nogan2.files.databases.sqlite import catalogue, values


class SqliteSnapshot:
    typed = staticmethod(values.typed)

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self.schema = catalogue.read_schema(connection)

    def count(self, table: TableSchema) -> int:
        query = sa.select(sa.func.count()).select_from(queries.clause_of(table))
        return self._connection.execute(query).scalar_one()

    def scan(self, table: TableSchema) -> Iterator[pd.DataFrame]:
        names = [column.name for column in table.columns]
        with self._connection.execute(sa.select(queries.clause_of(table))) as result:
            while True:
                # The driver's plain tuples take half the time of SQLAlchemy's rows.
                rows = result.cursor.fetchmany(BATCH_ROWS)
                yield pd.DataFrame(rows, columns=names, dtype=object)
                if len(rows) < BATCH_ROWS:
                    return


def connect(path: Path, mode: str) -> sa.Connection:
    """The driver begins no transaction of its own, since it would leave reads and CREATE statements outside."""
    uri = f"{path.resolve().as_uri()}?mode={mode}"
    engine = sa.create_engine(
        "sqlite://",
        creator=lambda: sqlite3.connect(uri, uri=True, isolation_level=None),
        poolclass=sa.NullPool,
    )
    return engine.connect()


@contextmanager
def snapshot_of(address: DatabaseAddress) -> Iterator[SqliteSnapshot]:
    path = Path(address.location)
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give a SQLite file, or a postgresql:// URL.")
    try:
        with connect(path, "ro") as connection:
            connection.exec_driver_sql("BEGIN")
            yield SqliteSnapshot(connection)
    except (sa.exc.DBAPIError, sqlite3.Error) as error:
        raise InputError(
            f"Cannot read {path} as a SQLite database: {getattr(error, 'orig', error)}."
        ) from None
