"""Write a PostgreSQL database."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa
from psycopg.sql import SQL, Identifier
from pyarrow import csv

from sdv_nogan2.common.database_address import DatabaseAddress
from sdv_nogan2.common.database_schema import DatabaseSchema, Definition, TableSchema
from sdv_nogan2.errors import InputError
from sdv_nogan2.files.databases import queries
from sdv_nogan2.files.databases.postgresql.catalogue import USERS_RELATIONS
from sdv_nogan2.files.databases.postgresql.connecting import connect, driver_of, parameters_of, plain_errors
from sdv_nogan2.files.databases.postgresql.sequences import advance_sequences
from sdv_nogan2.files.databases.postgresql.values import to_store


class PostgresqlLoad:
    def __init__(self, connection: sa.Connection, address: DatabaseAddress) -> None:
        self._driver = driver_of(connection)
        self._failure = f"Nothing was written to {address}"

    def define(self, definition: Definition) -> None:
        with plain_errors(f"{self._failure}. In the {definition.kind} {definition.name}"):
            self._driver.execute(definition.sql)

    def insert(self, table: TableSchema, rows: pd.DataFrame) -> None:
        columns = {column.name: to_store(rows[column.name], column) for column in table.columns}
        content = pa.BufferOutputStream()
        csv.write_csv(pa.table(columns), content, csv.WriteOptions(include_header=False))
        statement = f"COPY {queries.quoted_heading('postgresql', table)} FROM STDIN (FORMAT csv)"
        with (
            plain_errors(f"{self._failure}. In the table {table.name}"),
            self._driver.cursor().copy(statement) as copy,
        ):
            copy.write(memoryview(content.getvalue()))

    def finish(self, schema: DatabaseSchema) -> None:
        advance_sequences(self._driver)


def check_target(address: DatabaseAddress) -> None:
    parameters = parameters_of(address)
    with plain_errors(f"Cannot write to {address}"):
        if not _is_new(parameters):
            with connect(parameters) as connection:
                _check_empty(connection, address)


@contextmanager
def load_into(address: DatabaseAddress) -> Iterator[PostgresqlLoad]:
    parameters = parameters_of(address)
    with plain_errors(f"Nothing was written to {address}"), ExitStack() as stack:
        if _is_new(parameters):
            parameters = stack.enter_context(_created_on_success(parameters))
        with connect(parameters) as connection, connection.begin():
            _check_empty(connection, address)
            yield PostgresqlLoad(connection, address)


def _check_empty(connection: sa.Connection, address: DatabaseAddress) -> None:
    held = connection.execute(sa.text(f"{USERS_RELATIONS} AND relkind NOT IN ('i', 'I') ORDER BY 1")).first()
    if held is not None:
        raise InputError(
            f"{address} is not empty: it holds {held.relname}. Name a new database, or an empty one."
        )


def _connect_to_server(parameters: dict[str, Any]) -> sa.Connection:
    return connect(parameters | {"dbname": "postgres"}, isolation_level="AUTOCOMMIT")


def _is_new(parameters: dict[str, Any]) -> bool:
    """Whether the database is yet to be made. A failure to connect has no code that would say so."""
    try:
        connect(parameters).close()
    except sa.exc.OperationalError:
        query = sa.text("""
            SELECT rolcreatedb OR rolsuper FROM pg_roles
            WHERE rolname = current_user AND NOT EXISTS (SELECT FROM pg_database WHERE datname = :name)
        """)
        with _connect_to_server(parameters) as server:
            can_create = server.execute(query, {"name": parameters.get("dbname")}).scalar()
        if can_create and "dbname" in parameters:
            return True
        raise
    return False


@contextmanager
def _created_on_success(parameters: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """No transaction can create a database, so it is made under another name, and renamed when it is whole."""
    temporary = f"partial_{secrets.token_hex(4)}"

    def run(statement: str) -> None:
        names = {"temporary": Identifier(temporary), "final": Identifier(parameters["dbname"])}
        with _connect_to_server(parameters) as server:
            driver_of(server).execute(SQL(statement).format(**names))

    run("CREATE DATABASE {temporary} TEMPLATE template0")
    try:
        yield parameters | {"dbname": temporary}
        run("ALTER DATABASE {temporary} RENAME TO {final}")
    except BaseException:
        run("DROP DATABASE IF EXISTS {temporary} WITH (FORCE)")
        raise
