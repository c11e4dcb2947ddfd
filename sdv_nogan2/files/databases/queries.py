"""Tables and columns as SQLAlchemy names them, so that it does all quoting."""

from typing import Any

import sqlalchemy as sa

from sdv_nogan2.common.database_schema import TableSchema


def column_named(name: str) -> sa.ColumnClause:
    return sa.column(sa.quoted_name(name, True))


def clause_of(table: TableSchema) -> sa.TableClause:
    name = table.name
    if table.namespace not in (None, "public"):
        name = name.removeprefix(f"{table.namespace}.")
    columns = [column_named(column.name) for column in table.columns]
    namespace = table.namespace and sa.quoted_name(table.namespace, True)
    return sa.table(sa.quoted_name(name, True), *columns, schema=namespace)


def verbatim(dialect: str) -> sa.Dialect:
    """For text that goes straight to the driver, in which % must not be doubled."""
    kind: Any = sa.URL.create(dialect).get_dialect()
    return kind(paramstyle="named")


def quoted_heading(dialect: str, table: TableSchema) -> str:
    """The table and its columns, as INSERT and COPY take them."""
    preparer = verbatim(dialect).identifier_preparer
    clause = clause_of(table)
    return f"{preparer.format_table(clause)} ({', '.join(map(preparer.format_column, clause.c))})"
