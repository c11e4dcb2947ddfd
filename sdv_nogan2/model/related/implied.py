"""The parent that a root table only implies: its orders name customers, but there is no table of customers."""

from collections.abc import Collection
from dataclasses import replace

from sdv_nogan2.columns.people import find_people
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.model.related.kinds import TableKind
from sdv_nogan2.model.related.schema import Link, Schema, Tables
from sdv_nogan2.model.related.sequences import find_context


def with_implied_parents(tables: Tables, schema: Schema, exempt: Collection[str]) -> tuple[Tables, Schema]:
    """Each new table has a row for each unit, with its constant columns. These stay in the child too, as copies."""
    tables, owners = dict(tables), schema.owners(tables)
    catalogues = [
        name for name, kind in schema.kinds.items() if kind == TableKind.THINGS and schema.links_to(name)
    ]
    for name in [one for one in schema.tables if one not in (*owners, *schema.kept, *exempt, *catalogues)]:
        table = schema.own_table(name)
        related = {column for one in table.get("column_relationships", []) for column in one["column_names"]}
        if not table["columns"] or (key := _unit_key(tables, schema, name)) is None or key in related:
            continue
        frame = tables[name].dropna(subset=key)
        constant = [
            one for one in find_context(frame, table | {"sequence_key": key}, None) if one not in related
        ]
        columns = {column: table["columns"][column] for column in (key, *constant)}
        if columns[key]["sdtype"] in MODELLED_SDTYPES:
            columns[key] = {"sdtype": "id"}
        parent = f"({key} of {name})"
        tables[parent] = frame[list(columns)].drop_duplicates(key).reset_index(drop=True)
        schema = replace(
            schema,
            tables=schema.tables | {parent: {"columns": columns, "primary_key": key}},
            links=[*schema.links, Link(parent, key, name, key)],
            implied=[*schema.implied, parent],
        )
    return tables, schema


def _unit_key(tables: Tables, schema: Schema, name: str) -> str | None:
    """The one column that tells a table's repeated units apart, if it is to be made up anyway."""
    table = schema.own_table(name)
    people = find_people(tables[name][list(table["columns"])], table)
    if not people.units.repeat or len(people.unit_columns) != 1:
        return None
    keys = tables[name][key := people.unit_columns[0]]
    # A blank such as "guest" is no unit, and so no key.
    is_exact = keys.nunique() + keys.isna().sum() == len(people.units) and keys.notna().mean() > 0.5
    return key if is_exact and key in people.personal and people.personal[key].is_whole else None
