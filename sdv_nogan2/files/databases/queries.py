"""Tables as SQLAlchemy names them, so that it does all quoting."""

import sqlalchemy as sa

from sdv_nogan2.common.database_schema import TableSchema


def own_name(table: TableSchema) -> str:
    """Without its namespace."""
    if table.namespace in (None, "public"):
        return table.name
    return table.name.removeprefix(f"{table.namespace}.")


def clause_of(table: TableSchema) -> sa.TableClause:
    columns: list[sa.ColumnClause] = [
        sa.column(sa.quoted_name(column.name, True)) for column in table.columns
    ]
    namespace = table.namespace and sa.quoted_name(table.namespace, True)
    return sa.table(sa.quoted_name(own_name(table), True), *columns, schema=namespace)


def count_rows(table: TableSchema) -> sa.Select:
    return sa.select(sa.func.count()).select_from(clause_of(table))


def select_rows(table: TableSchema) -> sa.Select:
    return sa.select(clause_of(table))
