"""Read a PostgreSQL database."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa
from pyarrow import csv

from sdv_nogan2.common.database_address import DatabaseAddress
from sdv_nogan2.common.database_schema import ColumnSchema, DatabaseSchema, TableSchema
from sdv_nogan2.files.databases import queries
from sdv_nogan2.files.databases.postgresql import catalogue, connecting, values
from sdv_nogan2.files.databases.postgresql.definitions import read_definitions
from sdv_nogan2.files.databases.snapshot import BATCH_ROWS


class PostgresqlSnapshot:
    typed = staticmethod(values.typed)

    def __init__(self, connection: sa.Connection, parameters: dict[str, Any]) -> None:
        self._connection = connection
        exported = connection.execute(sa.select(sa.func.pg_export_snapshot())).scalar_one()
        tables, self._partitioned = catalogue.read_tables(connection)
        self.schema = DatabaseSchema(tables, "postgresql", read_definitions(parameters, exported))

    def count(self, table: TableSchema) -> int:
        return self._connection.execute(self._select(table, sa.func.count())).scalar_one()

    def scan(self, table: TableSchema) -> Iterator[pd.DataFrame]:
        query = self._select(table, *map(_plainly, table.columns)).compile(
            dialect=queries.verbatim("postgresql")
        )
        cursor = connecting.driver_of(self._connection).cursor()
        with cursor.copy(f"COPY ({query}) TO STDOUT (FORMAT csv)") as copy:
            rows = iter(copy)
            while True:
                batch = list(islice(rows, BATCH_ROWS))
                yield _parsed(b"".join(batch), table)
                if len(batch) < BATCH_ROWS:
                    return

    def _select(self, table: TableSchema, *columns: sa.ColumnElement) -> sa.Select:
        """With the rows of its partitions, but not those of tables that inherit from it, which are read apart."""
        clause = queries.clause_of(table)
        query = sa.select(*columns).select_from(clause)
        if table.name in self._partitioned:
            return query
        return query.with_hint(clause, "ONLY", "postgresql")


def _plainly(column: ColumnSchema) -> sa.ColumnElement:
    """Money without its currency, and text without the padding that its column adds."""
    selected = queries.column_named(column.name)
    if column.declared == "money":
        return sa.cast(selected, sa.Numeric)
    if column.declared.startswith("character("):
        return sa.cast(selected, sa.Text)
    return selected


def _parsed(content: bytes, table: TableSchema) -> pd.DataFrame:
    """All as text, which stays in Arrow, since most rows of a large table are dropped."""
    schema = pa.schema([(column.name, pa.string()) for column in table.columns])
    parsed = schema.empty_table()
    if content:
        parsed = csv.read_csv(
            BytesIO(content),
            csv.ReadOptions(column_names=schema.names, block_size=len(content) + 1, use_threads=False),
            csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=schema,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    return parsed.to_pandas(types_mapper=pd.ArrowDtype)


@contextmanager
def snapshot_of(address: DatabaseAddress) -> Iterator[PostgresqlSnapshot]:
    parameters = connecting.parameters_of(address)
    with (
        connecting.plain_errors(f"Cannot read {address}"),
        connecting.connect(
            parameters, isolation_level="REPEATABLE READ", postgresql_readonly=True
        ) as connection,
    ):
        yield PostgresqlSnapshot(connection, parameters)
