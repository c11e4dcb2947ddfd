"""Tables and keys for a database of another kind than the source, or for tables that came from none."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.schema import AddConstraint, CreateTable

from sdv_nogan2.common.database_schema import (
    ColumnKind,
    ColumnSchema,
    DatabaseSchema,
    Definition,
    TableSchema,
)
from sdv_nogan2.files.databases.queries import verbatim

_KIND_OF_CONTENT: dict[str, ColumnKind] = {
    "integer": "integer",
    "floating": "float",
    "mixed-integer-float": "float",
    "decimal": "decimal",
    "boolean": "boolean",
    "date": "date",
    "datetime": "datetime",
    "datetime64": "datetime",
    "bytes": "binary",
}
_TYPES: dict[ColumnKind, sa.types.TypeEngine] = {
    # Only under the name INTEGER does SQLite number new rows.
    "integer": sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
    "float": sa.Double(),
    "boolean": sa.Boolean(),
    "date": sa.Date(),
    "binary": sa.LargeBinary(),
}


def describe_frame(name: str, frame: pd.DataFrame) -> TableSchema:
    """Its columns' kinds, with no key."""
    columns = []
    for label, values in frame.items():
        kind = _KIND_OF_CONTENT.get(pd.api.types.infer_dtype(values), "text")
        columns.append(ColumnSchema(str(label), kind))
    return TableSchema(name, tuple(columns))


def not_portable(schema: DatabaseSchema) -> list[str]:
    """The kinds of object that `translated` leaves out, since they are written in one database's SQL."""
    kinds = {definition.kind for definition in schema.definitions} & {"index", "view", "trigger", "function"}
    if any(table.checks for table in schema.tables):
        kinds.add("check")
    return sorted(kinds)


def translated(schema: DatabaseSchema, dialect_name: str, rows: Mapping[str, pd.DataFrame]) -> DatabaseSchema:
    """With types, NOT NULL and keys in the dialect. Some `rows` of each table show which times have a zone."""
    dialect = verbatim(dialect_name)
    tables = tuple(_ordinary(table) for table in schema.tables)
    catalogue = sa.MetaData()
    for table in tables:
        _add_table(catalogue, table, rows.get(table.name, pd.DataFrame()))
    for table in tables:
        for foreign in table.foreign_keys:
            referred = [catalogue.tables[foreign.parent].c[name] for name in foreign.parent_columns]
            catalogue.tables[table.name].append_constraint(sa.ForeignKeyConstraint(foreign.columns, referred))

    definitions = []
    keys = []
    for name, built in catalogue.tables.items():
        # Where keys can be added after the rows, tables load in any order, and may refer to each other.
        if dialect.supports_alter:
            for key in sorted(built.foreign_key_constraints, key=lambda key: list(key.column_keys)):
                sql = str(AddConstraint(key).compile(dialect=dialect))
                keys.append(Definition("table", name, sql, follows_rows=True))
        definitions.append(Definition("table", name, str(CreateTable(built).compile(dialect=dialect))))
    return DatabaseSchema(tables, dialect_name, (*definitions, *keys))


def _ordinary(table: TableSchema) -> TableSchema:
    """With no namespace, and with its computed columns stored like the rest."""
    columns = tuple(replace(column, is_generated=False, spelling=None) for column in table.columns)
    return replace(table, columns=columns, namespace=None)


def _add_table(catalogue: sa.MetaData, table: TableSchema, rows: pd.DataFrame) -> None:
    parts: list[sa.schema.SchemaItem] = []
    for column in table.columns:
        is_zoned = isinstance(rows.dtypes.get(column.name), pd.DatetimeTZDtype)
        parts.append(
            sa.Column(column.name, _type_of(column, is_zoned), nullable=not column.not_null, quote=True)
        )
    if table.primary_key:
        parts.append(sa.PrimaryKeyConstraint(*table.primary_key))
    parts += [sa.UniqueConstraint(*key.columns) for key in table.unique_keys if key.where is None]
    sa.Table(table.name, catalogue, *parts, quote=True)


def _type_of(column: ColumnSchema, is_zoned: bool) -> sa.types.TypeEngine:
    if column.kind == "decimal":
        return sa.Numeric(column.precision, column.scale)
    if column.kind == "datetime":
        return sa.DateTime(timezone=is_zoned)
    if column.length is not None:
        return sa.String(column.length)
    return _TYPES.get(column.kind, sa.Text())
