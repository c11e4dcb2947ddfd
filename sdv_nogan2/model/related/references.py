"""Links to a parent that does not own the row, as a product does not own the line of an order.

A row first draws a few coarse *traits* of the parent that it would have, and is then matched with one that has them.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.model.groups.values import Values
from sdv_nogan2.model.related.kinship import Path
from sdv_nogan2.model.related.matching import apportion, apportion_within, match
from sdv_nogan2.model.related.schema import Link

_GRADES = 8
_MOST_LABELS = 24


class SharedAncestor(NamedTuple):
    """A row and its parent mostly lead to the same row of some table, as a client and an account do to one district."""

    path: Path  # from the row
    parents_path: Path  # from its parent; empty if that row is the parent itself
    share: float  # of the rows that are made to


class Seekers(NamedTuple):
    """Rows that need a parent."""

    wanted: Values  # their hidden columns
    families: np.ndarray  # those of one family seldom or never have the same parent
    groups: np.ndarray  # each one's shared ancestor, or -1


class PossibleParents(NamedTuple):
    """The rows that could be it."""

    grades: Mapping[str, np.ndarray]  # of their traits
    popularity: np.ndarray
    groups: np.ndarray


class ParentReference(NamedTuple):
    link: Link
    traits: list[str]  # columns of the parent, the most telling first
    repeat_share: float  # of rows that have the same parent as an elder sibling
    is_unique: bool  # no two rows have the same parent
    path: Path | None = None  # if it only repeats the key of an ancestor, the way there
    avoids: tuple[str, ...] = ()  # earlier keys to the same table, which never name the same row
    shared: SharedAncestor | None = None
    spell: tuple[str, str] | None = None  # the start and end of a time in which no other row has that parent

    def column_for(self, trait: str) -> str:
        """The child's hidden column for a trait of its parent."""
        return f"({self.link.foreign_key}) {trait}"

    @property
    def has_parent_column(self) -> str:
        """The child's hidden column that says whether it has such a parent, if some real rows have none."""
        return self.column_for("")

    def describe(self) -> list[str]:
        """Its rules, in words."""
        key = self.link.foreign_key
        rules = [f"{key} != {other}" for other in self.avoids]
        if self.path:
            rules.append(f"{key} = {' > '.join(self.path)}")
        if self.shared:
            relation = "=" if self.shared.share == 1 else "often equals"
            ours = " > ".join((key, *self.shared.parents_path))
            rules.append(f"{ours} {relation} {' > '.join(self.shared.path)}")
        if self.spell:
            rules.append(f"rows with one {key} do not overlap from {self.spell[0]} to {self.spell[1]}")
        return rules

    def choose_parents(
        self, children: Seekers, parents: PossibleParents, rng: np.random.Generator
    ) -> np.ndarray:
        """Each child's parent, or -1."""
        chosen = np.full(len(children.families), -1)
        rows = np.flatnonzero(children.wanted.get(self.has_parent_column, np.ones(len(chosen))))
        n_parents = len(parents.popularity)
        if self.is_unique:
            rows = np.sort(rng.permutation(rows)[:n_parents])
        if not len(rows) or not n_parents:
            return chosen
        popularity = np.nan_to_num(parents.popularity)
        n_children = len(rows)

        taken = np.zeros(n_parents, np.int64)
        bound = self._bound_rows(rows, children.groups, parents.groups, rng)
        if len(bound):
            weights = np.ones(n_parents) if self.is_unique else popularity
            taken = apportion_within(parents.groups, weights, children.groups[bound], rng)
            chosen[bound] = self._match(bound, taken, children, parents, rng)
            rows = np.setdiff1d(rows, bound)
        if not len(rows):
            return chosen

        if self.is_unique:
            counts = np.zeros(n_parents, np.int64)
            counts[np.lexsort((rng.random(n_parents), -popularity, taken))[: len(rows)]] = 1
        else:
            due = popularity * n_children / (popularity.sum() or 1)
            counts = apportion(np.maximum(due - taken, 0), len(rows), rng)
        chosen[rows] = self._match(rows, counts, children, parents, rng, is_bound=False)
        return chosen

    def _bound_rows(
        self, rows: np.ndarray, groups: np.ndarray, their_groups: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Those that get a parent from their own group, which must have one to give."""
        if self.shared is None:
            return rows[:0]
        rows = rows[(rng.random(len(rows)) < self.shared.share) & (groups[rows] >= 0)]
        supply = np.bincount(their_groups[their_groups >= 0], minlength=groups.max() + 1)[groups[rows]]
        if self.is_unique:
            return rows[pd.Series(rows).groupby(groups[rows]).cumcount().to_numpy() < supply]
        return rows[supply > 0]

    def _match(
        self,
        rows: np.ndarray,
        counts: np.ndarray,
        children: Seekers,
        parents: PossibleParents,
        rng: np.random.Generator,
        is_bound: bool = True,
    ) -> np.ndarray:
        wishes = [children.wanted[self.column_for(trait)][rows] for trait in self.traits]
        traits = [parents.grades[trait] for trait in self.traits]
        groups = None
        if is_bound:
            groups = parents.groups
            wishes = [children.groups[rows] + 1, *wishes]
            traits = [groups + 1, *traits]
        return match(wishes, traits, counts, children.families[rows], self.repeat_share, rng, groups)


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
