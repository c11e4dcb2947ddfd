"""Which rows of a large database to read, decided from its keys and its tables' lengths alone.

A table belongs to one of its parents, or to none, so the tables form trees. A row of a tree's root is a subject,
and it is read with all the rows that belong to it, or not at all.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from scipy.optimize import brentq

from sdv_nogan2.common.database_schema import DatabaseSchema, ForeignKey, TableSchema

_FEW_ROWS = 1000
"""A table with no more is read whole if it belongs to none, or if a longer one refers to it."""

_FEWEST_SUBJECTS = 200


@dataclass(frozen=True)
class SubjectPlan:
    trees: list[list[str]]  # each begins with its root, and comes before the trees that it refers to
    owners: dict[str, ForeignKey]
    shares: dict[
        str, float
    ]  # of each root's rows that are chosen by chance; more are read for being referred to


def plan_sample(
    schema: DatabaseSchema, counts: Mapping[str, int], max_rows: int | None, kept: Collection[str]
) -> SubjectPlan:
    if max_rows is None or sum(counts.values()) <= max_rows:
        return SubjectPlan([[name] for name in counts], {}, dict.fromkeys(counts, 1.0))
    tables = schema.by_name
    whole = {*kept, *_dimensions(tables, counts)}
    owners = _owners(tables, counts, whole)
    trees = _ordered([_tree(name, owners) for name in tables if name not in owners], tables, counts)

    def plan_at(share: float) -> SubjectPlan:
        shares = {}
        for root, *_ in trees:
            if root in whole or counts[root] <= _FEW_ROWS:
                shares[root] = 1.0
            else:
                shares[root] = max(share, _FEWEST_SUBJECTS / counts[root])
        return SubjectPlan(trees, owners, shares)

    def excess(share: float) -> float:
        return _expected_rows(plan_at(share), tables, counts) - sum(counts[name] for name in kept) - max_rows

    if excess(0) >= 0:
        return plan_at(0)
    if excess(1) <= 0:
        return plan_at(1)
    return plan_at(brentq(excess, 0, 1))


def _dimensions(tables: Mapping[str, TableSchema], counts: Mapping[str, int]) -> set[str]:
    """Short tables that longer ones refer to, such as statuses or stores."""
    return {
        key.parent
        for name, table in tables.items()
        for key in table.foreign_keys
        if counts[key.parent] <= _FEW_ROWS < counts[name]
    }


def _owners(
    tables: Mapping[str, TableSchema], counts: Mapping[str, int], whole: Collection[str]
) -> dict[str, ForeignKey]:
    """A row belongs to a parent that it must have, and of those to the one with the most rows."""
    claims = []
    for name, table in tables.items():
        for key in table.foreign_keys:
            if name not in whole and key.parent not in whole and counts[key.parent] > _FEW_ROWS:
                is_required = all(table.column(column).not_null for column in key.columns)
                claims.append(((is_required, counts[key.parent], counts[name]), name, key))
    owners: dict[str, ForeignKey] = {}
    for _, name, key in sorted(claims, key=lambda claim: claim[0], reverse=True):
        if name not in owners and key.parent not in _tree(name, owners):
            owners[name] = key
    return owners


def _tree(root: str, owners: Mapping[str, ForeignKey]) -> list[str]:
    """Parents first."""
    names = [root]
    for name in names:
        names += [child for child, key in owners.items() if key.parent == name]
    return names


def _ordered(
    trees: list[list[str]], tables: Mapping[str, TableSchema], counts: Mapping[str, int]
) -> list[list[str]]:
    """Each before those that it refers to. Of trees that refer to each other, the largest is first."""
    waiting = sorted(trees, key=lambda tree: -sum(counts[name] for name in tree))
    parents = {tree[0]: {key.parent for name in tree for key in tables[name].foreign_keys} for tree in trees}
    ordered = []
    while waiting:
        referred = {name for tree in waiting for name in parents[tree[0]].difference(tree)}
        free = [tree for tree in waiting if referred.isdisjoint(tree)]
        ordered.append((free or waiting)[0])
        waiting.remove(ordered[-1])
    return ordered


def _expected_rows(plan: SubjectPlan, tables: Mapping[str, TableSchema], counts: Mapping[str, int]) -> float:
    """If each reference to another tree picked one of its subjects at random."""
    read: dict[str, float] = {}
    for tree in plan.trees:
        root = tree[0]
        n_references = sum(
            n_rows
            for name, n_rows in read.items()
            if any(key.parent in tree for key in tables[name].foreign_keys)
        )
        unread = (1 - plan.shares[root]) * math.exp(-n_references / max(counts[root], 1))
        read |= {name: (1 - unread) * counts[name] for name in tree}
    return sum(read.values())
