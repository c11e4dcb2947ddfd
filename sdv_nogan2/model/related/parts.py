"""What is learnt of each table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.columns.people.protection import Protection
from sdv_nogan2.model.groups.aggregates import Aggregate
from sdv_nogan2.model.groups.siblings import Siblings
from sdv_nogan2.model.related.kinship import Path
from sdv_nogan2.model.related.references import ParentReference
from sdv_nogan2.model.related.schema import Link


class ParentAggregate(NamedTuple):
    link: Link
    aggregate: Aggregate
    sets_parent: bool  # if not, another table does, and these children must meet it


@dataclass(frozen=True, eq=False)
class KeptTable:
    frame: pd.DataFrame
    codecs: dict[str, Codec]
    counts: dict[str, np.ndarray]  # how popular each row is with each child table


@dataclass(frozen=True, eq=False)
class DrawnTable:
    columns: list[str]  # but for the foreign keys
    codecs: dict[str, Codec]  # of those that are modelled, and of the numbers of children
    protection: Protection
    owner: Link | None
    n_rows: int
    n_unowned: int  # all of a root's rows, and those of a child whose key is null
    references: list[ParentReference]
    parent_traits: Siblings  # draws a coarse description of each parent that a row refers to
    rows: Siblings
    copies: dict[str, str]  # the columns that equal an inherited one
    aggregates: list[ParentAggregate]
    distinct: Sequence[tuple[str, ...]] = ()  # foreign keys that no two rows have all the same
    n_lacking: float = 0.0  # for each parent, the rows that its protected number of children falls short by
    growth: float = 1.0  # of its families, where the fit saw only a part of each

    def path_along(self, link: Link) -> Path:
        """The way to the parent that this link names."""
        paths = {reference.link: reference.path for reference in self.references}
        return paths.get(link) or (link.foreign_key,)
