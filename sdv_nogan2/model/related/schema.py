"""Tables, the links between them, and who owns whom."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError, MismatchError
from sdv_nogan2.model.related.kinds import TableKind

Tables = dict[str, pd.DataFrame]

ROW = "(row)"
"""In place of a primary key: the link goes by the parent's row number, which the child holds in its `row_column`."""


class Link(NamedTuple):
    parent: str
    primary_key: str
    child: str
    foreign_key: str

    @property
    def row_column(self) -> str:
        return f"(row of {self.foreign_key})"

    def rows(self, tables: Mapping[str, pd.DataFrame]) -> np.ndarray:
        """Each child's row in the parent table; -1 for a null key."""
        if self.primary_key == ROW:
            return tables[self.child][self.row_column].to_numpy()
        keys = tables[self.child][self.foreign_key]
        known = pd.Index(tables[self.parent][self.primary_key])
        if not known.is_unique:
            raise InputError(
                f"The key {known[known.duplicated()].tolist()[0]!r} repeats in column {self.primary_key!r} of "
                f"table {self.parent!r}. Give each row a key of its own."
            )
        rows = np.where(keys.isna(), -1, known.get_indexer(keys))
        is_orphan = (rows < 0) & keys.notna().to_numpy()
        if is_orphan.any():
            raise self.orphans_error(int(is_orphan.sum()), keys[is_orphan].tolist()[0])
        return rows

    def orphans_error(self, n_rows: int, example: Any) -> MismatchError:
        return MismatchError(
            f"In {n_rows:,} rows of table {self.child!r}, column {self.foreign_key!r} holds a key, such "
            f"as {example!r}, that table {self.parent!r} lacks. Drop those rows with "
            "sdv.utils.drop_unknown_references(data, metadata), or make their keys null."
        )


class LabelCopy(NamedTuple):
    """A child's `column` that repeats its parent's `source`."""

    link: Link
    column: str
    source: str
    dtype: str | None = None  # the child's, if the parent has another
    flag: str | None = None  # if only some rows do, the child's hidden column that marks them

    def conform(self, values: pd.Series) -> pd.Series:
        return values if self.dtype is None else values.astype(self.dtype, errors="ignore")


@dataclass(frozen=True, eq=False)
class Schema:
    tables: dict[str, dict[str, Any]]  # as SDV's metadata describes each
    links: list[Link]
    kept: list[str]  # public tables, which pass through as they are
    label_copies: Sequence[LabelCopy] = ()
    implied: Sequence[str] = ()  # parents that are drawn, but are in no sample
    masked: Collection[str] = ()  # those of the kept tables that hold made-up values, and are not public
    kinds: Mapping[str, TableKind] = field(default_factory=dict)
    unowning: Collection[Link] = ()  # whose parent is never the one that a row belongs to
    hidden: Mapping[str, list[str]] = field(default_factory=dict)  # further columns to draw, by table
    distinct: Mapping[str, list[tuple[str, ...]]] = field(
        default_factory=dict
    )  # foreign keys that never repeat together
    keeps_totals: bool = False  # the children of a parent that is too extreme to be shown go to the others

    @classmethod
    def read(cls, metadata: Mapping[str, Any], kept: Collection[str] = ()) -> "Schema":
        """From SDV's metadata as a dict."""
        fields = ("parent_table_name", "parent_primary_key", "child_table_name", "child_foreign_key")
        links = [Link(*(one[field] for field in fields)) for one in metadata.get("relationships", [])]
        tables = dict(metadata["tables"])
        kept = [kept] if isinstance(kept, str) else list(kept)
        for name in kept:
            if name not in tables:
                raise InputError(
                    f"keep_tables names {name!r}, which is no table. Choose from {list(tables)}."
                )
        return cls(tables, links, kept)

    def links_from(self, child: str) -> list[Link]:
        return [link for link in self.links if link.child == child]

    def links_to(self, parent: str) -> list[Link]:
        return [link for link in self.links if link.parent == parent]

    def links_to_public(self, child: str) -> list[Link]:
        links = self.links_from(child)
        return [link for link in links if link.parent in self.kept and link.parent not in self.masked]

    def sampled_columns(self, name: str) -> list[str]:
        """Those that a table has when the model has drawn it."""
        numbered = [link for link in self.links_from(name) if link.primary_key == ROW]
        unfilled = {link.foreign_key for link in numbered}
        unfilled |= {copy.column for copy in self._whole_copies(name) if copy.link.primary_key == ROW}
        filled = [column for column in self.tables[name]["columns"] if column not in unfilled]
        return [*filled, *(link.row_column for link in numbered), *self.hidden.get(name, [])]

    def _whole_copies(self, name: str) -> list[LabelCopy]:
        return [copy for copy in self.label_copies if copy.link.child == name and not copy.flag]

    def own_table(self, name: str) -> dict[str, Any]:
        """A table's description without its foreign keys and copied labels, which come from its parents."""
        foreign = {link.foreign_key for link in self.links_from(name)}
        table = dict(self.tables[name])
        foreign |= {copy.column for copy in self._whole_copies(name)}
        table["columns"] = {column: one for column, one in table["columns"].items() if column not in foreign}
        table["alternate_keys"] = [key for key in table.get("alternate_keys", []) if key not in foreign]
        if table.get("primary_key") in foreign:
            del table["primary_key"]
        fields = ("primary_key", "alternate_keys", "column_relationships")
        return {"columns": table["columns"]} | {field: table[field] for field in fields if table.get(field)}

    def order(self, tables: Mapping[str, pd.DataFrame]) -> list[str]:
        """Parents before their children, and otherwise the longest tables first."""
        sorter = TopologicalSorter(
            {name: [one.parent for one in self.links_from(name)] for name in self.tables}
        )
        try:
            sorter.prepare()
        except CycleError as error:
            raise InputError(
                f"The tables {error.args[1]} refer to each other in a circle. Remove one of these relationships."
            ) from None
        order: list[str] = []
        while sorter.is_active():
            order += (ready := sorted(sorter.get_ready(), key=lambda name: (-len(tables[name]), name)))
            sorter.done(*ready)
        return order

    def owners(self, tables: Mapping[str, pd.DataFrame]) -> dict[str, Link]:
        """For each table but the roots, the link to the parent that its rows belong to.

        That is the one that says most about a row: an order rather than a product, a player rather than a team.
        """
        owners: dict[str, Link] = {}
        depths: dict[str, int] = {}
        lineages: dict[str, TableKind] = {}

        def claim(link: Link, rivals: list[Link]) -> tuple[int, ...]:
            rows = link.rows(tables)
            lineage = lineages[link.parent]
            peers = [one for one in rivals if one == link or lineages[one.parent] > TableKind.THINGS]
            longest = max(len(tables[one.parent]) for one in peers)
            is_key = link.foreign_key == self.tables[link.child].get("primary_key")
            is_mostly_there = bool(np.mean(rows >= 0) > 0.5)
            is_a_long_list = len(tables[link.parent]) * 10 >= longest
            n_families = len(pd.unique(rows[rows >= 0]))
            return (
                is_key,
                is_mostly_there,
                lineage > TableKind.THINGS,
                is_a_long_list,
                lineage,
                depths[link.parent],
                n_families,
            )

        for name in self.order(tables):
            links = [link for link in self.links_from(name) if self._may_own(link)]
            depths[name] = 0
            lineages[name] = self.kinds.get(name, TableKind.OTHER)
            if not links:
                continue
            owner = owners[name] = max(links, key=partial(claim, rivals=links))
            if owner.parent not in self.implied:
                depths[name] = depths[owner.parent] + 1
            if lineages[name] == TableKind.OTHER or lineages[owner.parent] == TableKind.PEOPLE:
                lineages[name] = lineages[owner.parent]
        return owners

    def _may_own(self, link: Link) -> bool:
        if link.parent in self.implied:
            return True
        return link.parent not in self.kept and link not in self.unowning
