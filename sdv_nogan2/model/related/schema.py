"""Tables, the links between them, and who owns whom."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError, MismatchError

Tables = dict[str, pd.DataFrame]


class Link(NamedTuple):
    parent: str
    primary_key: str
    child: str
    foreign_key: str

    def rows(self, tables: Mapping[str, pd.DataFrame]) -> np.ndarray:
        """Each child's row in the parent table; -1 for a null key."""
        keys = tables[self.child][self.foreign_key]
        known = pd.Index(tables[self.parent][self.primary_key])
        if not known.is_unique:
            raise InputError(
                f"The key {known[known.duplicated()].tolist()[0]!r} repeats in column {self.primary_key!r} of "
                f"table {self.parent!r}. Give each row a key of its own."
            )
        rows = np.where(keys.isna(), -1, known.get_indexer(keys))
        if (is_orphan := (rows < 0) & keys.notna().to_numpy()).any():
            raise MismatchError(
                f"In {is_orphan.sum():,} rows of table {self.child!r}, column {self.foreign_key!r} holds a key, such "
                f"as {keys[is_orphan].tolist()[0]!r}, that table {self.parent!r} lacks. Drop those rows with "
                "sdv.utils.drop_unknown_references(data, metadata), or make their keys null."
            )
        return rows


class LabelCopy(NamedTuple):
    """A child's `column` that repeats its parent's `source`."""

    link: Link
    column: str
    source: str
    dtype: str | None = None  # the child's, if the parent has another

    def conform(self, values: pd.Series) -> pd.Series:
        return values if self.dtype is None else values.astype(self.dtype, errors="ignore")


@dataclass(frozen=True, eq=False)
class Schema:
    tables: dict[str, dict[str, Any]]  # as SDV's metadata describes each
    links: list[Link]
    kept: list[str]  # public tables, which pass through as they are
    label_copies: Sequence[LabelCopy] = ()
    implied: Sequence[str] = ()  # parents that are drawn, but are in no sample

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
        for link in links:
            if link.child in kept and link.parent not in kept:
                raise InputError(
                    f"keep_tables names {link.child!r}, whose rows point to {link.parent!r}, which is made anew. "
                    "Keep both tables, or neither."
                )
        return cls(tables, links, kept)

    def links_from(self, child: str) -> list[Link]:
        return [link for link in self.links if link.child == child]

    def links_to_kept(self, child: str) -> list[Link]:
        return [link for link in self.links_from(child) if link.parent in self.kept]

    def own_table(self, name: str) -> dict[str, Any]:
        """A table's description without its foreign keys and copied labels, which come from its parents."""
        foreign = {link.foreign_key for link in self.links_from(name)}
        table = dict(self.tables[name])
        foreign |= {copy.column for copy in self.label_copies if copy.link.child == name}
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

        def claim(link: Link) -> tuple[bool, bool, int, int]:
            keys = tables[link.child][link.foreign_key]
            is_key = link.foreign_key == self.tables[link.child].get("primary_key")
            is_reference = len(tables[link.parent]) * 10 < max(len(tables[one.parent]) for one in links)
            return is_key, keys.notna().mean() > 0.5 and not is_reference, depths[link.parent], keys.nunique()

        for name in self.order(tables):
            if links := [link for link in self.links_from(name) if link.parent not in self.kept]:
                owners[name] = max(links, key=claim)
            is_root = not links or owners[name].parent in self.implied
            depths[name] = 0 if is_root else depths[owners[name].parent] + 1
        return owners
