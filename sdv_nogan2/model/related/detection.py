"""Tell the keys of several tables, and the relationships between them, from their names and values."""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations, product
from typing import Any, NamedTuple

import pandas as pd

from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.columns.hints import names_a_key
from sdv_nogan2.model.related.kinds import singulars
from sdv_nogan2.model.related.reduction.cells import readable

FOUND = 0.9
"""With this share of its values among a parent's keys, a column refers to it. The rest are orphans, to be reported."""

TELLING_CODES = 20
_TABLE_PREFIX = re.compile(r"(?i)^(.*\.)?((raw|stg|src|dim|fact|fct|tbl|auth|app|[a-z]{1,2})_)?")
_KEY_WORDS = ("id", "key", "code", "no", "number")


class _Claim(NamedTuple):
    """That a child's column refers to a parent's key. Claims sort from the weakest to the strongest."""

    strength: int
    key_names_parent: bool
    extra_parent_rows: int
    parent: str
    key: str
    child: str
    column: str


def detect_tables(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """SDV's metadata for these tables, as a dict.

    Small whole numbers are found among any table's keys, so a column of them must have a name that points there too.
    """
    tables = {name: readable(frame.rename(columns=str)) for name, frame in tables.items()}
    described = {name: detect_table(frame) for name, frame in tables.items()}
    relationships = []
    for claim in _strongest_that_agree(list(_claims(tables, described))):
        described[claim.parent]["columns"][claim.key] = {"sdtype": "id"}
        described[claim.parent]["primary_key"] = claim.key
        described[claim.child]["columns"][claim.column] = {"sdtype": "id"}
        relationship = {
            "parent_table_name": claim.parent,
            "child_table_name": claim.child,
            "parent_primary_key": claim.key,
            "child_foreign_key": claim.column,
        }
        relationships.append(relationship)
    return {"tables": described, "relationships": sorted(relationships, key=lambda one: list(one.values()))}


def _claims(tables: Mapping[str, pd.DataFrame], described: Mapping[str, Any]) -> Iterator[_Claim]:
    keys = {name: _key_columns(name, frame, described[name]) for name, frame in tables.items()}
    for parent, child in permutations(tables, 2):
        extra_rows = len(tables[parent]) - len(tables[child])
        if tables[child].empty or tables[parent].empty:
            continue
        for key, column in product(keys[parent], tables[child]):
            if strength := _strength(tables[child][column], child, tables[parent][key], parent, described):
                yield _Claim(strength, names_table(key, parent), extra_rows, parent, key, child, column)


def _strongest_that_agree(claims: list[_Claim]) -> list[_Claim]:
    """A column has one parent, a table has one primary key, and no table is its own ancestor."""
    accepted: dict[tuple[str, str], _Claim] = {}
    primary_keys: dict[str, str] = {}
    ancestors: dict[str, set[str]] = {name: set() for one in claims for name in (one.parent, one.child)}
    for claim in sorted(claims, reverse=True):
        is_taken = (claim.child, claim.column) in accepted
        has_other_key = primary_keys.get(claim.parent, claim.key) != claim.key
        if is_taken or has_other_key or claim.child in ancestors[claim.parent]:
            continue
        accepted[claim.child, claim.column] = claim
        primary_keys[claim.parent] = claim.key
        for name, above in ancestors.items():
            if name == claim.child or claim.child in above:
                above.update({claim.parent, *ancestors[claim.parent]})
    return list(accepted.values())


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def _unprefixed(column: str) -> str:
    """As "o_custkey" and "c_custkey" are alike without their tables' initials."""
    rest = plain_name(re.sub(r"^[^\W\d_]{1,2}_", "", column))
    return plain_name(column) if rest in _KEY_WORDS else rest


def names_table(column: str, table: str) -> bool:
    """As "customer_id", "CustomerKey" and "customer" do "customers"."""
    stems = {
        plain_name(form) for name in (table, _TABLE_PREFIX.sub("", table)) for form in singulars(name)
    } - {""}
    forms = [form for stem in stems for word in _KEY_WORDS for form in (stem + word, word + stem)]
    return plain_name(column) in stems or plain_name(column).endswith(tuple(forms))


def _key_columns(name: str, frame: pd.DataFrame, table: Mapping[str, Any]) -> list[str]:
    """Those that could be the primary key: unique, never null, and either first or named like one."""
    return [
        column
        for place, (column, values) in enumerate(frame.items())
        if place == 0
        or table["columns"][column]["sdtype"] == "id"
        or names_a_key(column)
        or names_table(column, name)
        if table["columns"][column]["sdtype"] not in ("datetime", "boolean")
        and values.is_unique
        and not values.hasnans
        if values.dtype.kind != "f" or not (values % 1).any()
    ]


def _strength(
    values: pd.Series, child: str, keys: pd.Series, parent: str, described: Mapping[str, Any]
) -> int:
    """How surely `values` refer to `keys`: by the parent's name, by the key's, by the values alone, or not at all."""
    column = str(values.name)
    key = str(keys.name)
    is_own_key = values.is_unique and (plain_name(column) in _KEY_WORDS or names_table(column, child))
    is_code = keys.dtype.kind == "O" and described[parent]["columns"][key]["sdtype"] == "id"
    by_name = 3 if names_table(column, parent) else 2 * (_unprefixed(column) == _unprefixed(key))
    if not (by_name or is_code) or (is_own_key and by_name < 3 and not is_code):
        return 0
    distinct = values.dropna().drop_duplicates()
    if distinct.empty or values.dropna().isin(keys).mean() < FOUND:
        return 0
    return by_name or int(len(distinct) >= TELLING_CODES)
