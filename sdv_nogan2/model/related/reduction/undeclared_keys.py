"""Foreign keys that an application keeps by itself, and that its database is not told of."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from sdv_nogan2.columns.hints import names_a_key
from sdv_nogan2.model.related.detection import FOUND, names_table, plain_name
from sdv_nogan2.model.related.kinds import singulars
from sdv_nogan2.model.related.reduction.relations import Relation
from sdv_nogan2.model.related.schema import Tables

_BLANKS = (0, -1)
_ACTORS = ("author", "creator", "owner", "assignee", "editor", "edby")


def find_undeclared_relations(
    tables: Tables, described: Mapping[str, Any], known: list[Relation]
) -> Iterator[Relation]:
    """By a name that points to just one table. With no constraint, a few rows may name a parent that is gone."""
    keys = {name: table["primary_key"] for name, table in described.items() if "primary_key" in table}
    taken = {(one.child, column) for one in known for column in one.columns} | set(keys.items())
    for name, frame in tables.items():
        for column, values in frame.items():
            if (name, column) in taken or values.dtype.kind not in "iuO":
                continue
            parents = _named_parents(frame, name, column, keys)
            if len(parents) != 1:
                continue
            parent_keys = tables[parents[0]][keys[parents[0]]]
            strays = values[values.notna() & ~values.isin(parent_keys)]
            blank = next((one for one in _BLANKS if strays.isin([one]).any()), None)
            n_meant = values.count() - strays.isin([blank]).sum()
            n_found = values.count() - len(strays)
            if n_found and n_found >= FOUND * n_meant and not values.equals(parent_keys):
                key = (keys[parents[0]],)
                yield Relation(name, (column,), parents[0], key, is_partial=bool(len(strays)), blank=blank)


def _named_parents(frame: pd.DataFrame, name: str, column: str, keys: Mapping[str, str]) -> list[str]:
    """As "user_id", "post_author" and "post_parent" do, or "item_id" where "item_type" is always "User"."""
    words = plain_name(column).removesuffix("id")
    types = [one for one in frame if plain_name(one) == f"{words}type"]
    if names_a_key(column) and types:
        labels = {plain_name(str(label)) for label in frame[types[0]].dropna().unique()}
        return [one for one in keys if len(labels) == 1 and labels & set(map(plain_name, singulars(one)))]
    if names_a_key(column) and (named := [one for one in keys if names_table(column, one)]):
        return named
    if words.endswith("parent") and name in keys:
        return [name]
    if words.endswith(_ACTORS):
        return [one for one in keys if names_table("user", one)]
    return []
