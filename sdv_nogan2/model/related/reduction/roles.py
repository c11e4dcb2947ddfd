"""The role of each table: whether its rows are drawn, and if not, what becomes of them."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from sdv_nogan2.columns.hints import Hint
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.related.kinds import TableKind, hint_of_table
from sdv_nogan2.model.related.reduction.lookups import FEW_ROWS, is_a_lookup
from sdv_nogan2.model.related.reduction.private_cells import PrivateCells
from sdv_nogan2.model.related.reduction.relations import Relation, is_one_to_one
from sdv_nogan2.model.related.reduction.state_tables import is_a_register, settings_columns
from sdv_nogan2.model.related.reduction.structure import Structure
from sdv_nogan2.model.related.schema import Tables

SUBJECT = "subject"
OWNED = "owned"
ATTRIBUTE = "attribute"
LOOKUP = "lookup"
MASKED = "masked"
KEPT = "kept"
ROLES = (SUBJECT, OWNED, ATTRIBUTE, LOOKUP, MASKED, KEPT)
FIXED_ROLES = (LOOKUP, MASKED, KEPT)
"""Such a table is the same in every sample, at any scale."""

_MOSTLY_USED = 0.9


class Casting(NamedTuple):
    role: str
    reason: str


def check_roles(roles: Any, kept: Collection[str], names: Collection[str]) -> dict[str, str]:
    """The roles that the user gave, by either argument."""
    if roles is not None and not isinstance(roles, Mapping):
        raise InputError(f"roles is {roles!r}. Give a dict of {{table: role}}.")
    for name, role in (roles or {}).items():
        if name not in names:
            raise InputError(f"roles names {name!r}, which is no table. Choose from {list(names)}.")
        if role not in ROLES:
            raise InputError(f"Table {name!r} has the role {role!r}. Choose from {list(ROLES)}.")
    return dict(roles or {}) | dict.fromkeys(kept, KEPT)


class RoleFinder:
    """Tables that it leaves out are subjects, or are owned: that follows from who owns whom."""

    def __init__(
        self,
        tables: Tables,
        described: Mapping[str, Any],
        structure: Structure,
        kinds: Mapping[str, TableKind],
        private: PrivateCells,
    ) -> None:
        self._private = private
        self._tables = tables
        self._described = described
        self._structure = structure
        self._kinds = kinds
        self._found: dict[str, Casting] = {}
        self._parents: dict[str, set[str]] = {name: set() for name in tables}
        self._children: dict[str, set[str]] = {name: set() for name in tables}
        for one in structure.rows:
            if one not in structure.circular:
                self._parents[one.child].add(one.parent)
                self._children[one.parent].add(one.child)

    def find(self, given: Mapping[str, str]) -> dict[str, Casting]:
        self._found = {
            name: Casting(role, "as you asked") for name, role in given.items() if name in self._tables
        }
        tests = [
            (self._is_a_lookup, LOOKUP, "a closed list, or the application's own state: its rows are copied"),
            (self._is_an_attribute, ATTRIBUTE, "each row belongs to the one that refers to it"),
            (self._has_few_parties, MASKED, "few parties: each keeps its share, and all else is made up"),
            (self._is_needed, MASKED, "a kept table needs its keys, and all else is made up"),
        ]
        shortest_first = sorted(self._tables, key=lambda name: len(self._tables[name]))
        for test, role, reason in tests:
            is_changing = True
            while is_changing:
                is_changing = self._cast(test, shortest_first, Casting(role, reason))
        return self._found

    def _cast(self, test: Callable[[str], bool], names: list[str], casting: Casting) -> bool:
        """Give the role to each table that passes. Says whether any did, which may let others pass."""
        n_before = len(self._found)
        for name in names:
            if name not in self._found and test(name):
                self._found[name] = casting
        return len(self._found) > n_before

    def _has_role(self, name: str, *roles: str) -> bool:
        return name in self._found and self._found[name].role in roles

    def _is_a_lookup(self, name: str) -> bool:
        if not all(self._has_role(parent, LOOKUP, KEPT) for parent in self._parents[name]):
            return False
        frame = self._tables[name]
        is_state = is_a_register(name, frame, self._structure.foreign_columns(name)) or settings_columns(
            name, frame
        )
        is_of_lists = all(self._has_role(parent, LOOKUP) for parent in self._parents[name])
        if is_state and is_of_lists and self._kinds[name] != TableKind.PEOPLE:
            return True
        is_a_list = is_a_lookup(name, frame, self._described[name], self._structure, self._private)
        return is_a_list and not any(map(self._is_a_series, self._structure.relations_to(name)))

    def _is_a_series(self, relation: Relation) -> bool:
        """Whether the child is its one parent's course in time, as a station's readings are. It must own those."""
        child = relation.child
        if self._parents[child] != {relation.parent} or self._kinds[child] == TableKind.PEOPLE:
            return False
        frame = self._tables[child]
        columns = self._described[child]["columns"]
        return any(
            2 * frame[name].nunique() <= len(frame) and not frame.duplicated([*relation.columns, name]).any()
            for name in frame
            if columns[name]["sdtype"] == "datetime"
        )

    def _is_an_attribute(self, name: str) -> bool:
        """An address: nearly every row is referred to, each just once, and by no row that takes its key for its own."""
        relations = self._structure.relations_to(name)
        is_extended = any(one.columns == self._structure.tables[one.child].primary_key for one in relations)
        if not relations or is_extended or self._kinds[name] == TableKind.PEOPLE:
            return False
        # A payment for each order is no such case: the order has an owner already, and the payment has none.
        are_of_people = all(self._kinds[one.child] == TableKind.PEOPLE for one in relations)
        if not are_of_people and hint_of_table(name) is not Hint.ADDRESS:
            return False
        rows = np.concatenate([self._structure.rows[one] for one in relations])
        return is_one_to_one(rows) and int(np.sum(rows >= 0)) >= _MOSTLY_USED * len(self._tables[name])

    def _has_few_parties(self, name: str) -> bool:
        """A short table that is not what the others are about, and that belongs to no subject."""
        if len(self._tables[name]) >= FEW_ROWS or any(map(self._may_own, self._parents[name])):
            return False
        if not self._parents[name] and not self._children[name]:
            return any(len(frame) >= FEW_ROWS for frame in self._tables.values()) and any(
                self._parents.values()
            )
        return any(self._stands_without(child, name) for child in self._drawn_children(name))

    def _is_needed(self, name: str) -> bool:
        """Otherwise the kept rows are given made-up parents, so that subjects are still protected with all they own."""
        if not any(self._has_role(child, KEPT, LOOKUP) for child in self._children[name]):
            return False
        children = self._drawn_children(name)
        if self._kinds[name] == TableKind.PEOPLE:
            return not children
        return all(self._stands_without(child, name) for child in children)

    def _drawn_children(self, name: str) -> list[str]:
        return [child for child in self._children[name] if not self._has_role(child, *FIXED_ROLES)]

    def _may_own(self, name: str) -> bool:
        return not self._has_role(name, ATTRIBUTE, *FIXED_ROLES) and self._kinds[name] != TableKind.THINGS

    def _stands_without(self, child: str, parent: str) -> bool:
        """Whether its rows are people or a catalogue in their own right, or belong to some longer table."""
        n_rows = len(self._tables[parent])
        kind = self._kinds[child]
        is_a_catalogue = TableKind.THINGS in (kind, self._kinds[parent]) and bool(self._children[child])
        if (kind == TableKind.PEOPLE or is_a_catalogue) and len(self._tables[child]) >= max(
            FEW_ROWS, 2 * n_rows
        ):
            return True
        others = self._parents[child] - {parent}
        return any(self._may_own(one) and len(self._tables[one]) >= max(FEW_ROWS, n_rows) for one in others)
