"""What is learnt of each table."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.columns.people.protection import Protection
from sdv_nogan2.model.related.kinship import Path
from sdv_nogan2.model.related.schema import Link
from sdv_nogan2.model.related.siblings import Siblings
from sdv_nogan2.model.related.ties import Total

_GRADES, _MOST_LABELS = 8, 24


class Reference(NamedTuple):
    """A link to a parent that does not own the row, as a product does not own the line of an order."""

    link: Link
    traits: list[str]  # the parent's columns that a child has wishes about, the most telling first
    repeat_share: float  # of rows that have the same parent as an elder sibling
    is_unique: bool  # no two rows have the same parent
    path: Path | None = None  # if it only repeats the key of an ancestor, the way there
    avoids: tuple[str, ...] = ()  # earlier keys to the same table, which never name the same row

    def wish(self, trait: str = "") -> str:
        """The name of a wish. Without a trait, that for a parent at all."""
        return f"({self.link.foreign_key}) {trait}"


def grade(codec: Codec, values: np.ndarray) -> np.ndarray:
    """A parent's column in a few coarse grades, from 1 up; 0 for a null."""
    is_null, marginal = np.isnan(values), codec.marginal
    if isinstance(codec, CategoryCodec) and not codec.ordered:
        ranks = np.argsort(np.argsort(-marginal.counts, kind="stable"))
        grades = np.minimum(ranks, _MOST_LABELS)[np.nan_to_num(values).astype(np.intp)]
    elif is_null.all() or (not isinstance(codec, CategoryCodec) and not len(codec.low)):
        grades = np.zeros(len(values))
    else:
        positions = np.nan_to_num(values + 0.5 if isinstance(codec, CategoryCodec) else codec.locate(values))
        is_short = len(marginal) <= 2 * _GRADES and not marginal.is_range.any()
        grades = positions if is_short else marginal.levels(positions) * _GRADES
    return np.where(is_null, 0, np.floor(grades) + 1).astype(np.int64)


class Sum(NamedTuple):
    link: Link
    total: Total
    sets_parent: bool  # if not, another table does, and these children are scaled to meet it


@dataclass(frozen=True, eq=False)
class KeptTable:
    frame: pd.DataFrame
    codecs: dict[str, Codec]
    counts: dict[str, np.ndarray]  # how popular each row is with each child table


@dataclass(frozen=True, eq=False)
class Part:
    columns: list[str]  # but for the foreign keys
    codecs: dict[str, Codec]  # of those that are modelled, and of the numbers of children
    protection: Protection
    owner: Link | None
    n_rows: int
    n_unowned: int  # all of a root's rows, and those of a child whose key is null
    references: list[Reference]
    wishes: Siblings
    rows: Siblings
    copies: dict[str, str]  # the columns that equal an inherited one
    sums: list[Sum]
