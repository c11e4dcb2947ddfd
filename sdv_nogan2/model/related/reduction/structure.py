"""All that is known of the tables' keys and constraints: from the database, from SDV's metadata, and from the rows."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.database_schema import ColumnSchema, DatabaseSchema, TableSchema, UniqueKey
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.related.reduction.implicit_keys import (
    composite_key,
    find_implicit_relations,
    find_polymorphic_relations,
)
from sdv_nogan2.model.related.reduction.relations import Relation, is_one_to_one
from sdv_nogan2.model.related.reduction.undeclared_keys import find_undeclared_relations
from sdv_nogan2.model.related.schema import Schema, Tables


@dataclass(frozen=True, eq=False)
class Structure:
    """Of the tables that have rows."""

    tables: dict[str, TableSchema]
    rows: dict[Relation, np.ndarray]  # each child's parent, for the relations that some row uses
    circular: list[Relation]  # without these, no table is its own ancestor

    def relations_from(self, child: str) -> list[Relation]:
        return [one for one in self.rows if one.child == child]

    def relations_to(self, parent: str) -> list[Relation]:
        return [one for one in self.rows if one.parent == parent]

    def foreign_columns(self, child: str) -> set[str]:
        return {column for one in self.relations_from(child) for column in one.columns}


def read_structure(
    tables: Tables, metadata: Described, declared: DatabaseSchema | None, exempt: Collection[str]
) -> Structure:
    """In `exempt` tables, columns that the metadata does not call foreign keys stay, for the user has named them."""
    filled = {name: frame for name, frame in tables.items() if len(frame)}
    given = _declared_tables(declared, tables)
    described = [
        Relation(link.child, (link.foreign_key,), link.parent, (link.primary_key,))
        for link in Schema.read(metadata).links
    ]
    relations = described + [
        Relation(name, tuple(key.columns), key.parent, tuple(key.parent_columns))
        for name, table in given.items()
        for key in table.foreign_keys
    ]
    relations = [one for one in dict.fromkeys(relations) if one.child in filled]
    descriptions = {name: metadata["tables"][name] for name in filled}
    if not any(table.foreign_keys for table in given.values()):
        relations += find_implicit_relations(filled, descriptions, relations)
    else:
        relations += find_polymorphic_relations(filled, descriptions, relations)
    if given:
        relations += list(find_undeclared_relations(filled, descriptions, relations))

    n_alike = Counter((one.child, one.columns) for one in relations)
    rows = {}
    for relation in relations:
        parents = relation.find_rows(tables)
        stays = relation.child in exempt and relation not in described
        if (parents >= 0).any():
            rows[relation._replace(is_qualified=stays or n_alike[relation.child, relation.columns] > 1)] = (
                parents
            )

    schemas = {
        name: _table_schema(name, frame, metadata["tables"][name], given.get(name), list(rows))
        for name, frame in filled.items()
    }
    return Structure(schemas, rows, _break_circles(rows, schemas))


def _declared_tables(declared: DatabaseSchema | None, tables: Tables) -> dict[str, TableSchema]:
    given = declared.by_name if declared else {}
    for name, table in given.items():
        named = [(name, column.name) for column in table.columns] + [(name, one) for one in table.primary_key]
        named += [(name, column) for key in table.unique_keys for column in key.columns]
        for key in table.foreign_keys:
            named += [(name, column) for column in key.columns]
            named += [(key.parent, column) for column in key.parent_columns]
        for holder, column in named:
            if column not in tables.get(holder, ()):
                raise InputError(
                    f"The schema names column {column!r} of table {holder!r}, which the data lacks. "
                    "Give every table and column of the schema."
                )
    return given


def _table_schema(
    name: str,
    frame: pd.DataFrame,
    table: Mapping[str, Any],
    given: TableSchema | None,
    relations: list[Relation],
) -> TableSchema:
    """What was declared, and what the rows add: a column with no null gets none."""
    schema = given or TableSchema(name, ())
    declared = {column.name: column for column in schema.columns}
    columns = []
    for column, values in frame.items():
        one = declared.get(column) or ColumnSchema(column)
        columns.append(replace(one, not_null=not values.hasnans))

    keys: list[tuple[str, ...]] = [(table["primary_key"],)] if "primary_key" in table else []
    keys += [(column,) for column in table.get("alternate_keys", [])]
    keys += [one.parent_columns for one in relations if one.parent == name]
    keys.insert(0, tuple(schema.primary_key))
    if given is None and "primary_key" not in table:
        keys.append(composite_key(frame, name, relations))
    keys = [key for key in keys if key]
    unique_keys = dict.fromkeys([*map(UniqueKey, keys), *schema.unique_keys])
    primary_key = keys[0] if keys else ()
    return replace(schema, columns=tuple(columns), primary_key=primary_key, unique_keys=tuple(unique_keys))


def _break_circles(rows: Mapping[Relation, np.ndarray], tables: Mapping[str, TableSchema]) -> list[Relation]:
    """Each at the key that is best filled last: one that is no part of its table's own, is one to one, or has nulls."""

    def merit(relation: Relation) -> tuple[bool, bool, bool, int]:
        parents = rows[relation]
        is_apart = set(relation.columns).isdisjoint(tables[relation.child].primary_key)
        return is_apart, is_one_to_one(parents), bool((parents < 0).any()), -len(parents)

    broken = [one for one in rows if one.parent == one.child]
    while True:
        whole = [one for one in rows if one not in broken]
        sorter: TopologicalSorter[str] = TopologicalSorter()
        for one in whole:
            sorter.add(one.child, one.parent)
        try:
            sorter.prepare()
        except CycleError as error:
            steps = set(pairwise(error.args[1]))
            broken.append(max((one for one in whole if (one.parent, one.child) in steps), key=merit))
        else:
            return broken
