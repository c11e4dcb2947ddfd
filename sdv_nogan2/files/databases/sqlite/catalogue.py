"""A SQLite file's schema, from its pragmas.

SQLAlchemy's inspector would skip indexes on expressions, and take words in comments and strings for checks.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, func, select

from sdv_nogan2.common.database_schema import (
    ColumnKind,
    ColumnSchema,
    DatabaseSchema,
    Definition,
    ForeignKey,
    TableSchema,
    UniqueKey,
)
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.files.databases.queries import clause_of
from sdv_nogan2.files.databases.sqlite import statements

# A type is any words. The first of these patterns that it holds gives its kind.
_KINDS: dict[str, ColumnKind] = {
    "BOOL": "boolean",
    "DATETIME|TIMESTAMP": "datetime",
    "DATE": "date",
    "TIME": "time",
    "JSON": "json",
    "UUID|GUID|UNIQUEIDENTIFIER": "uuid",
    "INT": "integer",
    "CHAR|CLOB|TEXT": "text",
    "BLOB|BINARY": "binary",
    "REAL|FLOA|DOUB": "float",
    "DEC|NUM|MONEY": "decimal",
}
_HIDDEN_IN_VIRTUAL_TABLE = 1
_OBJECTS = r"""
    SELECT object.type, object.name, object.sql, listed.type IS 'virtual'
    FROM sqlite_master AS object LEFT JOIN pragma_table_list AS listed ON listed.name = object.tbl_name
    WHERE object.sql IS NOT NULL AND object.name NOT LIKE 'sqlite\_%' ESCAPE '\' AND listed.type IS NOT 'shadow'
    ORDER BY object.rowid
"""


def read_schema(connection: Connection) -> DatabaseSchema:
    tables = []
    definitions = []
    for kind, name, sql, is_virtual in _rows(connection, _OBJECTS):
        definitions.append(Definition(kind, name, sql, follows_rows=kind != "table"))
        if kind != "table":
            continue
        # A full-text index of another table has no rows of its own.
        content = statements.option_in(sql, "content") if is_virtual else None
        if content is None:
            tables.append(_table(connection, name, sql))
        elif content:
            quoted = connection.dialect.identifier_preparer.quote_identifier(name)
            rebuild = f"INSERT INTO {quoted}({quoted}) VALUES ('rebuild')"
            definitions.append(Definition("full-text index", name, rebuild, follows_rows=True))
    # Migrations read these to tell what an application's file is, and how old.
    for pragma in ("application_id", "user_version"):
        if value := _rows(connection, f"PRAGMA {pragma}")[0][0]:
            definitions.append(Definition("pragma", pragma, f"PRAGMA {pragma} = {value}"))
    by_name = {table.name.lower(): table for table in tables}
    tables = [
        replace(table, foreign_keys=tuple(_foreign_keys(connection, table, by_name))) for table in tables
    ]
    return DatabaseSchema(tuple(tables), "sqlite", tuple(definitions))


def _rows(connection: Connection, query: str, *values: str) -> list[Any]:
    return list(connection.exec_driver_sql(query, values))


def _table(connection: Connection, name: str, sql: str) -> TableSchema:
    described = _rows(connection, "SELECT * FROM pragma_table_xinfo(?)", name)
    columns = tuple(_column(row) for row in described if row.hidden != _HIDDEN_IN_VIRTUAL_TABLE)
    primary_key = tuple(row.name for row in sorted(described, key=lambda row: row.pk) if row.pk)
    unique_keys = dict.fromkeys(_unique_keys(connection, name, [column.name for column in columns]))
    return TableSchema(name, columns, primary_key, tuple(unique_keys), checks=statements.checks_in(sql))


def _column(row: Any) -> ColumnSchema:
    kinds = [kind for pattern, kind in _KINDS.items() if re.search(pattern, row.type.upper())]
    kind: ColumnKind = kinds[0] if kinds else "text"
    column = ColumnSchema(
        row.name, kind, bool(row.notnull or row.pk), is_generated=bool(row.hidden), declared=row.type
    )
    size = re.search(r"\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)", row.type)
    if kind == "integer":
        return replace(column, bits=64)
    if size and kind == "text":
        return replace(column, length=int(size[1]))
    if size and kind == "decimal":
        return replace(column, precision=int(size[1]), scale=int(size[2] or 0))
    return column


def _unique_keys(connection: Connection, table: str, columns: list[str]) -> Iterator[UniqueKey]:
    query = """
        SELECT listed.name, object.sql FROM pragma_index_list(?) AS listed JOIN sqlite_master AS object USING (name)
        WHERE listed."unique" AND listed.origin != 'pk' AND object.type = 'index' ORDER BY object.rowid
    """
    for name, sql in _rows(connection, query, table):
        if sql is None:
            indexed = _rows(connection, "SELECT name FROM pragma_index_info(?) ORDER BY seqno", name)
            yield UniqueKey(tuple(row.name for row in indexed))
        else:
            yield statements.unique_key_in(sql, columns)


def _foreign_keys(
    connection: Connection, table: TableSchema, tables: dict[str, TableSchema]
) -> Iterator[ForeignKey]:
    """`tables` are under their names in lower case, since a reference may be in any."""
    pairs_by_key = defaultdict(list)
    query = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq'
    for number, parent_name, column, parent_column in _rows(connection, query, table.name):
        pairs_by_key[number, parent_name].append((column, parent_column))
    for (_, parent_name), pairs in pairs_by_key.items():
        columns = tuple(column for column, _ in pairs)
        parent = tables.get(parent_name.lower(), TableSchema(parent_name, ()))
        spelt = {column.name.lower(): column.name for column in parent.columns}
        named = tuple(spelt.get(name.lower(), name) for _, name in pairs if name is not None)
        parent_columns = named or parent.primary_key
        if len(parent_columns) == len(columns) and _is_a_key(connection, parent, parent_columns):
            yield ForeignKey(columns, parent.name, parent_columns)
        else:
            warn_user(
                f"The foreign key {table.name}({', '.join(columns)}) refers to {parent_name}"
                f"({', '.join(parent_columns)}), which is absent or not unique. It is read as a plain column."
            )


def _is_a_key(connection: Connection, table: TableSchema, columns: tuple[str, ...]) -> bool:
    """SQLite takes any reference at all, and finds it wanting only when asked to enforce it."""
    declared = [table.primary_key, *(key.columns for key in table.unique_keys if key.where is None)]
    if set(columns) in map(set, declared):
        return True
    if not set(columns) <= {column.name for column in table.columns}:
        return False
    key = clause_of(table).c[columns]
    repeated = select(*key).group_by(*key).having(func.count(key[0]) > 1)
    return connection.execute(repeated.limit(1)).first() is None
