"""Links to a parent that does not own the row, as a product does not own the line of an order.

A row first draws a few coarse *traits* of the parent that it would have, and is then matched with one that has them.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.engine.sizes import family_numbers
from sdv_nogan2.model.groups.values import Values
from sdv_nogan2.model.related.kinship import Path
from sdv_nogan2.model.related.matching import apportion, match
from sdv_nogan2.model.related.schema import Link

_GRADES = 8
_MOST_LABELS = 24


class ParentReference(NamedTuple):
    link: Link
    traits: list[str]  # columns of the parent, the most telling first
    repeat_share: float  # of rows that have the same parent as an elder sibling
    is_unique: bool  # no two rows have the same parent
    path: Path | None = None  # if it only repeats the key of an ancestor, the way there
    avoids: tuple[str, ...] = ()  # earlier keys to the same table, which never name the same row

    def column_for(self, trait: str) -> str:
        """The child's hidden column for a trait of its parent."""
        return f"({self.link.foreign_key}) {trait}"

    @property
    def has_parent_column(self) -> str:
        """The child's hidden column that says whether it has such a parent, if some real rows have none."""
        return self.column_for("")

    def choose_parents(
        self,
        wanted: Values,
        sizes: np.ndarray,
        grades: Mapping[str, np.ndarray],
        popularity: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Each child's parent, or -1. `wanted` has the children's hidden columns, and `grades` the parents' traits."""
        parents = np.full(sizes.sum(), -1)
        rows = np.flatnonzero(wanted.get(self.has_parent_column, np.ones(len(parents))))
        if self.is_unique:
            rows = np.sort(rng.permutation(rows)[: len(popularity)])
        if not len(rows) or not len(popularity):
            return parents
        parents[rows] = match(
            [wanted[self.column_for(trait)][rows] for trait in self.traits],
            [grades[trait] for trait in self.traits],
            self._counts(popularity, len(rows), rng),
            family_numbers(sizes)[rows],
            self.repeat_share,
            rng,
        )
        return parents

    def _counts(self, popularity: np.ndarray, n_children: int, rng: np.random.Generator) -> np.ndarray:
        if not self.is_unique:
            return apportion(np.nan_to_num(popularity), n_children, rng)
        counts = np.zeros(len(popularity), np.int64)
        counts[np.lexsort((rng.random(len(popularity)), -popularity))[:n_children]] = 1
        return counts


def grade(codec: Codec, values: np.ndarray) -> np.ndarray:
    """A parent's column in a few coarse grades, from 1 up; 0 for a null."""
    is_null = np.isnan(values)
    if is_null.all() or not (isinstance(codec, CategoryCodec) or len(codec.low)):
        grades = np.zeros(len(values))
    elif isinstance(codec, CategoryCodec) and not codec.ordered:
        ranks = np.argsort(np.argsort(-codec.counts, kind="stable"))
        grades = np.minimum(ranks, _MOST_LABELS)[np.nan_to_num(values).astype(np.intp)]
    else:
        grades = _ordered_grades(codec, values)
    return np.where(is_null, 0, np.floor(grades) + 1).astype(np.int64)


def _ordered_grades(codec: Codec, values: np.ndarray) -> np.ndarray:
    marginal = codec.marginal
    positions = np.nan_to_num(values + 0.5 if isinstance(codec, CategoryCodec) else codec.locate(values))
    if len(marginal) <= 2 * _GRADES and not marginal.is_range.any():
        return positions
    return marginal.levels(positions) * _GRADES
