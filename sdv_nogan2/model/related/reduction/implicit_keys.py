"""Find the keys that SDV's metadata has no words for: circles, several columns, and keys into either of two tables."""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.hints import names_a_key
from sdv_nogan2.model.groups.copies import FEWEST_CASES
from sdv_nogan2.model.related.detection import TELLING_CODES, names_table, plain_name
from sdv_nogan2.model.related.kinds import TableKind, kind_of, singulars
from sdv_nogan2.model.related.reduction.relations import Relation, as_index, depths_in_tree
from sdv_nogan2.model.related.schema import Tables

_KIN = re.compile(
    r"parent|reportsto|replyto|previous|^prev|predecessor|successor|mother|father|spouse|partner"
)
_PEOPLE = re.compile(r"manager|boss|supervisor|mentor|referr|head|lead|(invited|created|approved)by")
_MOST_TARGETS = 20
_FIRST_KEYS = 100


def find_implicit_relations(
    tables: Tables, described: Mapping[str, Any], known: list[Relation]
) -> list[Relation]:
    """`described` has each table's part of the metadata, and `known` are its relationships."""
    keys = {name: table["primary_key"] for name, table in described.items() if "primary_key" in table}
    taken = {(one.child, column) for one in known for column in one.columns}
    found = list(_composite(tables, described, known))
    taken |= {(one.child, column) for one in found for column in one.columns}
    for name, frame in tables.items():
        below = {one: keys[one] for one in _descendants(name, known) if one in keys}
        for column, metadata in described[name]["columns"].items():
            is_free = (name, column) not in taken and column != keys.get(name)
            if is_free and metadata["sdtype"] not in ("datetime", "boolean") and frame[column].notna().any():
                circular = _circular(tables, described, name, column, below)
                found += circular or _polymorphic(tables, name, column, keys)
    return found


def find_polymorphic_relations(
    tables: Tables, described: Mapping[str, Any], known: list[Relation]
) -> list[Relation]:
    """Even a database that declares all the keys it can has no way to declare these."""
    keys = {name: table["primary_key"] for name, table in described.items() if "primary_key" in table}
    taken = {(one.child, column) for one in known for column in one.columns} | set(keys.items())
    free = [(name, column) for name in tables for column in tables[name] if (name, column) not in taken]
    return [relation for name, column in free for relation in _polymorphic(tables, name, column, keys)]


def composite_key(frame: pd.DataFrame, name: str, relations: list[Relation]) -> tuple[str, ...]:
    """For a table with no key of its own: its foreign keys or else its first two columns, if no two rows share them."""
    own = [one for one in relations if one.child == name and not one.is_partial]
    foreign = [column for column in frame if any(column in one.columns for one in own)]
    candidates = [foreign]
    if not set(foreign).isdisjoint(frame.columns[:2]):
        candidates.append([column for column in frame.columns[:2] if frame[column].dtype.kind != "f"])
    for columns in candidates:
        keys = frame[columns]
        is_needed = len(columns) > 1 and not any(keys[column].is_unique for column in columns)
        if is_needed and keys.notna().all(axis=None) and not keys.duplicated().any():
            return tuple(columns)
    return ()


def _descendants(name: str, relations: list[Relation]) -> list[str]:
    """The table itself comes first."""
    reached = [name]
    for latest in reached:
        reached += sorted({one.child for one in relations if one.parent == latest}.difference(reached))
    return reached


def _all_among(values: pd.Series, keys: pd.Series) -> bool:
    return bool(values.dropna().isin(keys).all())


def _circular(
    tables: Tables, described: Mapping[str, Any], name: str, column: str, below: Mapping[str, str]
) -> list[Relation]:
    """A key into the table itself or into one `below` it, by a name that says so."""
    words = plain_name(column)
    values = tables[name][column]
    for parent, key in below.items():
        could_be_people = parent == name or kind_of(parent, described[parent]) == TableKind.PEOPLE
        is_kin = (parent == name and _KIN.search(words)) or (could_be_people and _PEOPLE.search(words))
        is_named = names_table(column, parent) and names_a_key(column)
        if not (is_kin or is_named) or not _all_among(values, tables[parent][key]):
            continue
        relation = Relation(name, (column,), parent, (key,))
        rows = relation.find_rows(tables)
        if parent == name and (rows == np.arange(len(rows))).all():
            continue
        # "parent_age" has such a name too, and values that pass for keys.
        is_a_tree = parent == name and (rows < 0).any() and depths_in_tree(rows) is not None
        if names_a_key(column) or values.dtype.kind == "O" or is_a_tree:
            return [relation]
    return []


def _polymorphic(tables: Tables, name: str, column: str, keys: Mapping[str, str]) -> list[Relation]:
    """A key into one of several tables: as another column says, or as the codes themselves show."""
    frame = tables[name]
    values = frame[column]
    if not names_a_key(column):
        return []
    by_name = {plain_name(form): table for table in keys for form in singulars(table)}
    for other in frame.select_dtypes(["object", "string", "category"]):
        if not all(plain_name(str(label)) in by_name for label in frame[other].head(_FIRST_KEYS).dropna()):
            continue
        targets = {label: by_name.get(plain_name(str(label))) for label in frame[other].dropna().unique()}
        relations = [
            Relation(name, (column,), parent, (keys[parent],), True, (other, label))
            for label, parent in targets.items()
            if parent
        ]
        if len(relations) <= _MOST_TARGETS and _cover(relations, tables, values):
            return relations

    if values.dtype.kind != "O" or values.nunique() < TELLING_CODES:
        return []
    first = values.dropna().head(_FIRST_KEYS)
    parents = [one for one, key in keys.items() if one != name and tables[one][key].isin(first).any()]
    relations = [Relation(name, (column,), parent, (keys[parent],), True) for parent in parents]
    return relations if _cover(relations, tables, values) else []


def _cover(relations: list[Relation], tables: Tables, values: pd.Series) -> bool:
    """Whether each key names a row in just one of several tables."""
    n_found = sum((one.find_rows(tables) >= 0).astype(int) for one in relations)
    return len({one.parent for one in relations}) > 1 and bool((n_found == values.notna().to_numpy()).all())


def _composite(tables: Tables, described: Mapping[str, Any], known: list[Relation]) -> Iterator[Relation]:
    """A child has each column of a composite key, by its name or by what it refers to, and no new combination."""
    keys = {
        name: composite_key(frame, name, known)
        for name, frame in tables.items()
        if "primary_key" not in described[name]
    }
    targets = {(one.child, one.columns[0]): one.parent for one in known}
    found: set[tuple[str, str]] = set()
    for parent, child in permutations(tables, 2):
        key = keys.get(parent)
        if not key or (child, parent) in found or len(tables[child]) < FEWEST_CASES:
            continue
        by_meaning = {targets.get((child, column), column): column for column in tables[child]}
        columns = [by_meaning.get(targets.get((parent, column), column), "") for column in key]
        if "" in columns or len(set(columns)) < len(key):
            continue
        sought = as_index(tables[child][columns].dropna())
        if len(sought) and sought.isin(as_index(tables[parent][list(key)])).all():
            found.add((parent, child))
            yield Relation(child, tuple(columns), parent, key)
