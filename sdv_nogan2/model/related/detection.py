"""Tell the keys of several tables, and the relationships between them, from their names and values."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.columns.hints import names_a_key

_FOUND = 0.9
"""With this share of its values among a parent's keys, a column refers to it. The rest are orphans, to be reported."""

_TELLING_CODES = 20
_KEY_WORDS = ("id", "key", "code", "no", "number")


def detect_tables(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """SDV's metadata for these tables, as a dict.

    Small whole numbers are found among any table's keys, so a column of them must have a name that points there too.
    """
    tables = {name: frame.rename(columns=str) for name, frame in tables.items()}
    described = {name: detect_table(frame) for name, frame in tables.items()}
    keys = {name: _key_columns(name, frame, described[name]) for name, frame in tables.items()}
    claims = [
        (strength, _names_table(key, parent), len(tables[parent]) - len(frame), parent, key, child, column)
        for child, frame in tables.items()
        for parent in tables
        for key in keys[parent]
        for column in frame
        if parent != child
        and (strength := _strength(frame[column], child, tables[parent][key], parent, described))
    ]
    relationships: list[dict[str, str]] = []
    ancestors: dict[str, set[str]] = {name: set() for name in tables}
    primary: dict[str, str] = {}
    for *_, parent, key, child, column in sorted(claims, reverse=True):
        taken = [(one["child_table_name"], one["child_foreign_key"]) for one in relationships]
        if (child, column) in taken or child in ancestors[parent] or primary.get(parent, key) != key:
            continue
        primary[parent] = key
        for name in [name for name, above in ancestors.items() if name == child or child in above]:
            ancestors[name] |= {parent, *ancestors[parent]}
        names = {"parent_table_name": parent, "child_table_name": child}
        relationships.append(names | {"parent_primary_key": key, "child_foreign_key": column})
        described[parent]["columns"][key], described[child]["columns"][column] = (
            {"sdtype": "id"},
            {"sdtype": "id"},
        )
        described[parent]["primary_key"] = key
    return {"tables": described, "relationships": sorted(relationships, key=lambda one: list(one.values()))}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def _names_table(column: str, table: str) -> bool:
    """As "customer_id", "CustomerKey" and "customer" do "customers"."""
    table = _plain(table)
    stems = {table, table.removesuffix("s"), table.removesuffix("es"), re.sub("ies$", "y", table)} - {""}
    forms = [form for stem in stems for word in _KEY_WORDS for form in (stem + word, word + stem)]
    return _plain(column) in stems or _plain(column).endswith(tuple(forms))


def _key_columns(name: str, frame: pd.DataFrame, table: Mapping[str, Any]) -> list[str]:
    """Those that could be the primary key: unique, never null, and either first or named like one."""
    return [
        column
        for place, (column, values) in enumerate(frame.items())
        if place == 0
        or table["columns"][column]["sdtype"] == "id"
        or names_a_key(column)
        or _names_table(column, name)
        if table["columns"][column]["sdtype"] not in ("datetime", "boolean")
        and values.is_unique
        and not values.hasnans
        if values.dtype.kind != "f" or not (values % 1).any()
    ]


def _strength(
    values: pd.Series, child: str, keys: pd.Series, parent: str, described: Mapping[str, Any]
) -> int:
    """How surely `values` refer to `keys`: by the parent's name, by the key's, by the values alone, or not at all."""
    column, key = str(values.name), str(keys.name)
    is_own_key = values.is_unique and (_plain(column) in _KEY_WORDS or _names_table(column, child))
    is_code = keys.dtype.kind == "O" and described[parent]["columns"][key]["sdtype"] == "id"
    by_name = 3 if _names_table(column, parent) else 2 * (_plain(column) == _plain(key))
    if not (by_name or is_code) or (is_own_key and by_name < 3 and not is_code):
        return 0
    distinct = values.dropna().drop_duplicates()
    if distinct.empty or values.dropna().isin(keys).mean() < _FOUND:
        return 0
    return by_name or int(len(distinct) >= _TELLING_CODES)
