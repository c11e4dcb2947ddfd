"""Read metadata from the content of a JSON file, and refuse it with every fault that it has.

What passes is meant to pass SDV's own checks too, since a saved model builds SDV's `Metadata` from it.
"""

from collections.abc import Collection, Iterator
from typing import Any

from sdv_nogan2.errors import InputError
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.metadata.columns import column_faults
from sdv_nogan2.model.metadata.keys import (
    RELATIONSHIP_FIELDS,
    column_relationship_faults,
    key_faults,
    relationship_faults,
)

_VERSION_FIELD = "METADATA_SPEC_VERSION"
_TOP_FIELDS = ("tables", "relationships")
_TABLE_FIELDS = (
    "columns",
    "primary_key",
    "alternate_keys",
    "sequence_key",
    "sequence_index",
    "column_relationships",
)


def with_spec_version(metadata: Described, spec_version: str) -> Described:
    """With the entries that SDV writes beside the tables."""
    return {**metadata, "relationships": metadata.get("relationships", []), _VERSION_FIELD: spec_version}


def read_metadata(content: Any, spec_version: str) -> Described:
    """Checked metadata in the layout of SDV 1 ("V1") or SDV 2 ("V2"). `content` may describe one table alone."""
    if isinstance(content, dict) and "tables" not in content and "columns" in content:
        content = {"tables": {"table": content}}
    content = _fields("The metadata", content, _TOP_FIELDS)
    if not isinstance(content.get("tables"), dict):
        raise InputError("It describes no table.")
    tables = {name: _read_table(name, table, spec_version) for name, table in content["tables"].items()}
    relationships = _read_relationships(content.get("relationships", []))
    metadata = with_spec_version({"tables": tables, "relationships": relationships}, spec_version)
    faults = list(_faults(metadata, spec_version))
    if faults:
        raise InputError("\n".join(faults))
    return metadata


def _fields(subject: str, content: Any, allowed: Collection[str]) -> dict[str, Any]:
    """The entries of a JSON object that are not empty."""
    if not isinstance(content, dict):
        raise InputError(f"{subject} is {content!r:.60}. Give an object, with entries from {list(allowed)}.")
    for field in content:
        if field not in allowed and field != _VERSION_FIELD:
            raise InputError(f"{subject} has the unknown entry {field!r}. Choose from {list(allowed)}.")
    return {field: value for field, value in content.items() if value and field in allowed}


def _read_table(name: str, content: Any, spec_version: str) -> Described:
    table = _fields(f"Table {name!r}", content, _TABLE_FIELDS)
    if not isinstance(table.get("columns"), dict):
        raise InputError(f"Table {name!r} has no columns. Give an object with an entry for each.")
    for column_name, column in table["columns"].items():
        if not isinstance(column, dict) or not isinstance(column.get("sdtype"), str):
            raise InputError(
                f'In table {name!r}, column {column_name!r} has no sdtype. Give such as {{"sdtype": "numerical"}}.'
            )
    if spec_version == "V2":
        table["columns"] = {key: _in_layout_2(column) for key, column in table["columns"].items()}
    if "primary_key" in table:
        table["primary_key"] = _one_column(table["primary_key"])
    return table


def _in_layout_2(column: dict[str, Any]) -> dict[str, Any]:
    """SDV 2 has an ordinal sdtype in place of SDV 1's ordered categories, and no computer representations."""
    column = dict(column)
    if column["sdtype"] == "numerical":
        column.pop("computer_representation", None)
    if column["sdtype"] == "categorical" and column.keys() & {"order", "order_by"}:
        column["sdtype"] = "ordinal"
        column.pop("order_by", None)
        if "order" in column:
            column["range_values"] = column.pop("order")
    return column


def _one_column(key: Any) -> Any:
    """A key may be written as a list of one column."""
    if not isinstance(key, list):
        return key
    if len(key) > 1:
        raise InputError(f"The key {key} has several columns, which is not supported. Join them into one.")
    return key[0]


def _read_relationships(content: Any) -> list[dict[str, str]]:
    if not isinstance(content, list):
        raise InputError(f"relationships is {content!r:.60}. Give a list.")
    relationships = []
    for one in content:
        if not isinstance(one, dict) or not all(one.get(field) for field in RELATIONSHIP_FIELDS):
            raise InputError(f"The relationship {one!r} needs each of {list(RELATIONSHIP_FIELDS)}.")
        relationship = {field: str(_one_column(one[field])) for field in RELATIONSHIP_FIELDS}
        if relationship not in relationships:
            relationships.append(relationship)
    return relationships


def _faults(metadata: Described, spec_version: str) -> Iterator[str]:
    for name, table in metadata["tables"].items():
        for column_name, column in table["columns"].items():
            for fault in column_faults(column, spec_version):
                yield f"Table {name!r}: Column {column_name!r} {fault}"
        to_parents = [one for one in metadata["relationships"] if one["child_table_name"] == name]
        foreign_keys = [one["child_foreign_key"] for one in to_parents]
        for fault in (*key_faults(table), *column_relationship_faults(table, foreign_keys)):
            yield f"Table {name!r}: {fault}"
    yield from relationship_faults(metadata)
