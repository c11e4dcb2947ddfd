"""A PostgreSQL database's tables and constraints, from its catalogue.

SQLAlchemy's inspector would list partitions and extensions' tables as tables, and lose the types that it does not know.
"""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, text

from sdv_nogan2.common.database_schema import (
    CheckConstraint,
    ColumnKind,
    ColumnSchema,
    ForeignKey,
    TableSchema,
    UniqueKey,
)

_KINDS: dict[ColumnKind, tuple[str, ...]] = {
    "integer": ("smallint", "integer", "bigint"),
    "decimal": ("numeric", "money"),
    "float": ("real", "double precision"),
    "boolean": ("boolean",),
    "date": ("date",),
    "datetime": ("timestamp without time zone", "timestamp with time zone"),
    "time": ("time without time zone",),
    "uuid": ("uuid",),
    "json": ("json", "jsonb"),
    "binary": ("bytea",),
}
_KIND_OF_TYPE = {name: kind for kind, names in _KINDS.items() for name in names}
_BITS = {"smallint": 16, "integer": 32, "bigint": 64}
_STRINGS_AND_ENUMS = ("S", "E")

USERS_RELATIONS = """
    SELECT class.oid, nspname, relname, relkind, relispartition
    FROM pg_class AS class JOIN pg_namespace AS namespace ON namespace.oid = relnamespace
    WHERE nspname !~ '^pg_' AND nspname != 'information_schema' AND NOT EXISTS (
        SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = class.oid AND deptype = 'e'
    )
"""
_TABLES = f"{USERS_RELATIONS} AND relkind IN ('r', 'p') AND NOT relispartition ORDER BY nspname, relname"
# A domain may rest on another, so each column's type is followed down to one that is none.
_COLUMNS = """
    WITH RECURSIVE typed AS (
        SELECT attrelid, attnum, atttypid AS type, atttypmod AS modifier, attnotnull AS not_null,
            ARRAY[]::oid[] AS domains
        FROM pg_attribute WHERE attrelid = ANY(CAST(:tables AS oid[])) AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT attrelid, attnum, typbasetype, typtypmod, not_null OR typnotnull, domains || type
        FROM typed JOIN pg_type ON pg_type.oid = type WHERE typtype = 'd'
    )
    SELECT attrelid, attname, quote_ident(attname) AS quoted, not_null, attgenerated != '' AS is_generated,
        format_type(type, modifier) AS declared, typcategory,
        ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = type ORDER BY enumsortorder) AS labels,
        ARRAY(
            SELECT ARRAY[pg_get_expr(conbin, 0), conname::text] FROM pg_constraint
            WHERE contypid = ANY(domains) AND contype = 'c'
        ) AS checks
    FROM typed JOIN pg_attribute USING (attrelid, attnum) JOIN pg_type ON pg_type.oid = type
    WHERE typtype != 'd' ORDER BY attnum
"""
_NAMES = """ARRAY(
    SELECT attname::text FROM unnest({numbers}) WITH ORDINALITY AS listed(attnum, place)
    JOIN pg_attribute USING (attnum) WHERE attrelid = {table} ORDER BY place
)"""
# A key of a partition counts for its whole table: before version 11, that was the only way to declare one.
_ROOT = "coalesce(pg_partition_root({table})::oid, {table})"
_CONSTRAINTS = f"""
    SELECT {_ROOT.format(table="conrelid")} AS owner, {_ROOT.format(table="confrelid")} AS parent, contype, conname,
        {_NAMES.format(numbers="conkey", table="conrelid")} AS columns,
        {_NAMES.format(numbers="confkey", table="confrelid")} AS parent_columns,
        pg_get_expr(conbin, conrelid) AS condition
    FROM pg_constraint
    WHERE contype = 'f' OR contype IN ('p', 'c') AND convalidated AND conrelid = ANY(CAST(:tables AS oid[]))
    ORDER BY conname, oid
"""
_UNIQUE_INDEXES = f"""
    SELECT indrelid, pg_get_expr(indpred, indrelid) AS condition,
        {_NAMES.format(numbers="(indkey::int2[])[0 : indnkeyatts - 1]", table="indrelid")} AS columns,
        ARRAY(
            SELECT attname::text FROM pg_attribute
            WHERE attrelid = indrelid AND indexprs::text LIKE '%varattno ' || attnum || ' %' ORDER BY attnum
        ) AS in_expressions
    FROM pg_index WHERE indisunique AND indisvalid AND NOT indisprimary AND indrelid = ANY(CAST(:tables AS oid[]))
    ORDER BY indexrelid::regclass::text
"""


def read_tables(connection: Connection) -> tuple[tuple[TableSchema, ...], set[str]]:
    """The tables, and the names of those whose rows lie in partitions."""
    listed = {row.oid: row for row in connection.execute(text(_TABLES))}
    names = {oid: _full_name(row) for oid, row in listed.items()}

    def by_table(query: str) -> dict[int, list[Any]]:
        rows = defaultdict(list)
        for row in connection.execute(text(query), {"tables": list(listed)}):
            rows[row[0]].append(row)
        return rows

    columns = by_table(_COLUMNS)
    constraints = by_table(_CONSTRAINTS)
    indexes = by_table(_UNIQUE_INDEXES)
    tables = []
    for oid, row in listed.items():
        table = TableSchema(names[oid], tuple(map(_column, columns[oid])), namespace=row.nspname)
        checks = [check for column in columns[oid] for check in _checks_of_domain(column)]
        unique_keys = dict.fromkeys(map(_unique_key, indexes[oid]))
        table = replace(table, checks=tuple(checks), unique_keys=tuple(unique_keys))
        tables.append(_constrained(table, constraints[oid], names))
    return tuple(tables), {names[oid] for oid, row in listed.items() if row.relkind == "p"}


def _full_name(row: Any) -> str:
    return row.relname if row.nspname == "public" else f"{row.nspname}.{row.relname}"


def _column(row: Any) -> ColumnSchema:
    base = re.sub(r"\(.*\)", "", row.declared)
    sizes = [int(size) for size in re.findall(r"(?<=[(,])-?\d+", row.declared)]
    kind: ColumnKind = _KIND_OF_TYPE.get(base, "other")
    if row.typcategory in _STRINGS_AND_ENUMS:
        kind = "text"
    column = ColumnSchema(
        row.attname,
        kind,
        row.not_null,
        bits=_BITS.get(base),
        labels=tuple(row.labels),
        is_generated=row.is_generated,
        declared=row.declared,
    )
    if sizes and kind == "text":
        return replace(column, length=sizes[0])
    if sizes and kind == "decimal":
        return replace(column, precision=sizes[0], scale=sizes[1])
    return column


def _checks_of_domain(column: Any) -> list[CheckConstraint]:
    """With the column's name for the word VALUE, outside strings."""

    def named(found: re.Match[str]) -> str:
        return column.quoted if found[0] == "VALUE" else found[0]

    return [CheckConstraint(re.sub(r"'[^']*'|\bVALUE\b", named, sql), name) for sql, name in column.checks]


def _unique_key(index: Any) -> UniqueKey:
    return UniqueKey(tuple(dict.fromkeys([*index.columns, *index.in_expressions])), index.condition)


def _constrained(table: TableSchema, constraints: list[Any], names: dict[int, str]) -> TableSchema:
    checks = list(table.checks)
    foreign_keys = []
    primary_key = ()
    for row in constraints:
        if row.contype == "p":
            primary_key = tuple(row.columns)
        elif row.contype == "c":
            checks.append(CheckConstraint(row.condition, row.conname))
        elif row.parent in names:
            foreign_keys.append(ForeignKey(tuple(row.columns), names[row.parent], tuple(row.parent_columns)))
    distinct_keys = tuple(dict.fromkeys(foreign_keys))
    return replace(table, primary_key=primary_key, foreign_keys=distinct_keys, checks=tuple(checks))
