"""A foreign key of any shape, as the row number of each child's parent."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.model.related.schema import ROW, Link, Tables


class Relation(NamedTuple):
    child: str
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    is_partial: bool = False  # other rows hold keys of other tables in the same column
    when: tuple[str, Any] | None = (
        None  # the column that says which table is meant, and its label for this one
    )
    is_qualified: bool = False  # its columns alone would not tell it apart
    blank: int | None = None  # what a row with no parent holds in place of a null

    @property
    def link(self) -> Link:
        name = ", ".join(self.columns)
        if self.is_qualified:
            name += f" to {self.parent}"
        return Link(self.parent, ROW, self.child, name)

    def find_rows(self, tables: Tables) -> np.ndarray:
        """Each child's row in the parent table; -1 where any part of its key is null."""
        keys = tables[self.child][list(self.columns)]
        is_meant = keys.notna().all(axis=1).to_numpy()
        if self.when:
            column, label = self.when
            is_meant = is_meant & tables[self.child][column].isin([label]).to_numpy()
        theirs = tables[self.parent][list(self.parent_columns)]
        complete = np.flatnonzero(theirs.notna().all(axis=1))
        known = as_index(theirs.take(complete))
        if not known.is_unique:
            raise InputError(
                f"The key {known[known.duplicated()].tolist()[0]!r} repeats in column "
                f"{', '.join(self.parent_columns)!r} of table {self.parent!r}. Give each row a key of its own."
            )
        rows = np.full(len(keys), -1)
        sought = as_index(keys[is_meant])
        rows[is_meant] = np.r_[complete, -1][known.get_indexer(sought)]
        is_orphan = rows[is_meant] < 0
        if is_orphan.any() and not self.is_partial:
            raise self.link.orphans_error(int(is_orphan.sum()), sought[is_orphan].tolist()[0])
        return rows


def as_index(keys: pd.DataFrame) -> pd.Index:
    if keys.shape[1] == 1:
        return pd.Index(keys.iloc[:, 0])
    return pd.MultiIndex.from_frame(keys)


def is_one_to_one(rows: np.ndarray) -> bool:
    return bool(np.bincount(rows[rows >= 0]).max(initial=0) <= 1)


def depths_in_tree(rows: np.ndarray) -> np.ndarray | None:
    """For a table that refers to itself, each row's steps to a root, or None if some rows form a circle.

    A root refers to nothing, or to itself.
    """
    everyone = np.arange(len(rows))
    above = np.where(rows < 0, everyone, rows)
    is_root = above == everyone
    depths = (~is_root).astype(np.int64)
    for _ in range(len(rows).bit_length()):
        depths = depths + depths[above]
        above = above[above]
    return depths if is_root[above].all() else None
