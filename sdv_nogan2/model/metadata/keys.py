"""What can be wrong with the keys in metadata, and with the relationships of its tables and columns."""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES

RELATIONSHIP_FIELDS = ("parent_table_name", "child_table_name", "parent_primary_key", "child_foreign_key")
_RELATED_SDTYPES = {
    "gps": ["latitude", "longitude"],
    "address": [
        "country_code",
        "administrative_unit",
        "state",
        "state_abbr",
        "city",
        "postcode",
        "street_address",
        "secondary_address",
    ],
}
"""The sdtypes that each type of column relationship may join."""


def _is_column(name: Any, table: Mapping[str, Any]) -> bool:
    return isinstance(name, str) and name in table["columns"]


def key_faults(table: Mapping[str, Any]) -> Iterator[str]:
    """Of one table's keys and its sequence index."""
    alternate_keys = table.get("alternate_keys", [])
    if not isinstance(alternate_keys, list):
        yield f"alternate_keys is {alternate_keys!r}. Give a list of columns."
        alternate_keys = []
    roles = [(role, table[role]) for role in ("primary_key", "sequence_key") if role in table]
    roles += [("alternate key", name) for name in alternate_keys]
    for role, name in roles:
        if not _is_column(name, table):
            yield f"The {role} {name!r} is not a column. Choose one of {list(table['columns'])}."
            continue
        column = table["columns"][name]
        if column["sdtype"] in (*MODELLED_SDTYPES, "unknown"):
            yield f"The {role} {name!r} is {column['sdtype']}. Give it the sdtype 'id', or a kind of PII."
        if column.get("range_is_nullable"):
            yield f"The {role} {name!r} cannot be null. Take out its range_is_nullable."
        if role != "primary_key" and name == table.get("primary_key"):
            yield f"The {role} {name!r} is the primary_key too. Give it one role."
    if "sequence_index" in table:
        yield from _index_faults(table)


def _index_faults(table: Mapping[str, Any]) -> Iterator[str]:
    name = table["sequence_index"]
    if not _is_column(name, table):
        yield f"The sequence_index {name!r} is not a column. Choose one of {list(table['columns'])}."
    elif table["columns"][name]["sdtype"] not in ("datetime", "numerical"):
        yield f"The sequence_index {name!r} must be datetime or numerical. Change its sdtype."
    if "sequence_key" not in table:
        yield "There is a sequence_index, but no sequence_key. Name the column that tells sequences apart."


def column_relationship_faults(table: Mapping[str, Any], foreign_keys: list[str]) -> Iterator[str]:
    """Of the groups of columns that make up an address or a position."""
    relationships = table.get("column_relationships", [])
    if not isinstance(relationships, list) or not all(map(_is_column_relationship, relationships)):
        yield (
            f"column_relationships is {relationships!r}. Give a list, each with a type from "
            f"{list(_RELATED_SDTYPES)} and a list of column_names."
        )
        return
    taken = [table.get("primary_key"), *foreign_keys]
    for relationship in relationships:
        kind = relationship["type"]
        free_sdtypes = list(_RELATED_SDTYPES[kind])
        for name in relationship["column_names"]:
            if not _is_column(name, table) or name in taken:
                yield f"The {kind} relationship names {name!r}, which is no column, is a key, or is named twice."
            elif table["columns"][name]["sdtype"] not in free_sdtypes:
                yield f"The {kind} relationship names {name!r}, whose sdtype must be one of {free_sdtypes}."
            else:
                free_sdtypes.remove(table["columns"][name]["sdtype"])
            taken.append(name)
        if kind == "gps" and free_sdtypes:
            yield f"The gps relationship lacks a {free_sdtypes[0]}. Name one."


def _is_column_relationship(one: Any) -> bool:
    if not isinstance(one, dict) or one.keys() != {"type", "column_names"}:
        return False
    return one["type"] in list(_RELATED_SDTYPES) and isinstance(one["column_names"], list)


def relationship_faults(metadata: Mapping[str, Any]) -> Iterator[str]:
    """Of the relationships between tables."""
    parents: dict[str, list[str]] = {}
    foreign_keys = set()
    for relationship in metadata["relationships"]:
        parent, child, primary_key, foreign_key = (relationship[field] for field in RELATIONSHIP_FIELDS)
        subject = f"The relationship of {child}.{foreign_key} to {parent}.{primary_key}"
        fault = _link_fault(metadata["tables"], parent, child, primary_key, foreign_key)
        if fault:
            yield f"{subject} {fault}"
        if (child, foreign_key) in foreign_keys:
            yield f"{subject} has a foreign key that another relationship uses. Keep one of them."
        foreign_keys.add((child, foreign_key))
        parents.setdefault(child, []).append(parent)
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        yield f"The tables {error.args[1]} refer to each other in a circle. Remove one of these relationships."


def _link_fault(
    tables: Mapping[str, Any], parent: str, child: str, primary_key: str, foreign_key: str
) -> str | None:
    for name in (parent, child):
        if name not in tables:
            return f"names the unknown table {name!r}. Choose from {list(tables)}."
    if tables[parent].get("primary_key") != primary_key or not _is_column(primary_key, tables[parent]):
        return f"needs {primary_key!r} to be the primary_key of {parent!r}. Set it so."
    if not _is_column(foreign_key, tables[child]):
        return f"has an unknown foreign key. Choose from {list(tables[child]['columns'])}."
    sdtype = tables[parent]["columns"][primary_key]["sdtype"]
    if tables[child]["columns"][foreign_key]["sdtype"] != sdtype:
        return f"joins columns of different sdtypes. Make both {sdtype!r}."
    return None
