"""SDV's metadata for the tables of a database: as much of its schema as that has words for."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

import pandas as pd

from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.common.database_schema import DatabaseSchema, TableSchema
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.related.detection import detect_tables
from sdv_nogan2.model.related.reduction.cells import readable

_KEY_KINDS = ("integer", "text", "uuid", "binary")
_SDTYPES = {
    **dict.fromkeys(("integer", "decimal", "float"), "numerical"),
    **dict.fromkeys(("date", "datetime"), "datetime"),
    "boolean": "boolean",
}


def describe_database(tables: Mapping[str, pd.DataFrame], schema: DatabaseSchema) -> Described:
    """The sdtypes come from the rows. So do the relationships, if the database declares none at all."""
    if not isinstance(tables, Mapping) or tables.keys() != schema.by_name.keys():
        raise InputError(
            f"Give a dict with a DataFrame for each table of the schema: {list(schema.by_name)}."
        )
    if any(table.foreign_keys for table in schema.tables):
        described = {table.name: _describe_table(tables[table.name], table) for table in schema.tables}
        return {"tables": described, "relationships": _plain_relationships(schema, described)}

    metadata = detect_tables(tables)
    # A key that names no row is no fault where nothing was declared. The fit finds such relationships by itself.
    metadata["relationships"] = [one for one in metadata["relationships"] if _has_no_orphans(one, tables)]
    keys = [(one["parent_table_name"], one["parent_primary_key"]) for one in metadata["relationships"]]
    foreign = [(one["child_table_name"], one["child_foreign_key"]) for one in metadata["relationships"]]
    described = {table.name: _describe_table(tables[table.name], table) for table in schema.tables}
    for name, column in keys + foreign:
        described[name]["columns"][column] = {"sdtype": "id"}
    for name, column in keys:
        described[name]["primary_key"] = column
    return metadata | {"tables": described}


def _has_no_orphans(relationship: Mapping[str, str], tables: Mapping[str, pd.DataFrame]) -> bool:
    values = tables[relationship["child_table_name"]][relationship["child_foreign_key"]]
    keys = tables[relationship["parent_table_name"]][relationship["parent_primary_key"]]
    return bool(values.dropna().isin(keys).all())


def describe_declared(schema: DatabaseSchema) -> Described:
    """From the declared types alone, until there are rows to go by."""
    described = {}
    for table in schema.tables:
        columns = {
            column.name: {"sdtype": _SDTYPES.get(column.kind, "categorical")} for column in table.columns
        }
        described[table.name] = _with_keys(columns, table, may_be_null=False)
    return {"tables": described, "relationships": _plain_relationships(schema, described)}


def _describe_table(frame: pd.DataFrame, table: TableSchema) -> Described:
    # SQLite lets most primary keys be null.
    may_be_null = bool(frame[list(table.primary_key)].isna().any(axis=None))
    return _with_keys(detect_table(readable(frame))["columns"], table, may_be_null)


def _with_keys(columns: dict[str, Any], table: TableSchema, may_be_null: bool) -> Described:
    ids = {column for key in table.foreign_keys for column in key.columns}
    for column in table.columns:
        if column.name in ids or column.kind in ("uuid", "binary"):
            columns[column.name] = {"sdtype": "id"}
        elif column.labels:
            columns[column.name] = {"sdtype": "categorical"}

    key = table.primary_key[0] if len(table.primary_key) == 1 else None
    if key is None or table.column(key).kind not in _KEY_KINDS or may_be_null:
        return {"columns": columns}
    return {"columns": columns | {key: {"sdtype": "id"}}, "primary_key": key}


def _plain_relationships(schema: DatabaseSchema, described: Mapping[str, Any]) -> list[dict[str, str]]:
    """Those of one column to a primary key, short of any that would close a circle."""
    parents: dict[str, list[str]] = {table.name: [] for table in schema.tables}
    found = {}
    for table in schema.tables:
        for key in table.foreign_keys:
            place = table.name, key.columns[0]
            is_plain = tuple(key.parent_columns) == (described.get(key.parent, {}).get("primary_key"),)
            extended = parents | {table.name: [*parents[table.name], key.parent]}
            if is_plain and place not in found and not _has_a_circle(extended):
                parents = extended
                found[place] = {
                    "parent_table_name": key.parent,
                    "child_table_name": table.name,
                    "parent_primary_key": key.parent_columns[0],
                    "child_foreign_key": key.columns[0],
                }
    return list(found.values())


def _has_a_circle(parents: Mapping[str, list[str]]) -> bool:
    try:
        TopologicalSorter(parents).prepare()
    except CycleError:
        return True
    return False
