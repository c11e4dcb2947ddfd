"""Keys that are filled last: those that close a circle, and those from a fixed table to a drawn one.

The model draws hidden columns for them: whether a row has a parent, or how deep in its tree it lies, and how many
children each parent has. Rows and parents are then matched.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.model.groups.copies import NEARLY_ALL
from sdv_nogan2.model.groups.families import sums_by
from sdv_nogan2.model.related.agreement import agreement
from sdv_nogan2.model.related.kinship import count_of
from sdv_nogan2.model.related.reduction.relations import depths_in_tree, is_one_to_one
from sdv_nogan2.model.related.schema import Link, Tables


class Hierarchy(NamedTuple):
    n_roots: int | None  # where they are so few that a sample of any size has as many
    roots_name_themselves: bool
    time: str | None  # a date that is never before its parent's


class CommonGround(NamedTuple):
    """A row and its parent mostly lead to one row: a manager works in the department that names them."""

    link: Link | None  # from the row; None for the row itself
    parents_link: Link | None
    share: float


@dataclass(frozen=True, eq=False)
class LateLink:
    link: Link
    is_nullable: bool
    is_unique: bool
    is_mutual: bool  # as spouses are
    hierarchy: Hierarchy | None
    ground: CommonGround | None
    rivals: list[Link]  # whose parents are never this link's, as a customer's address is no shop's

    @classmethod
    def learn(cls, link: Link, tables: Tables, early: list[Link], all_links: list[Link]) -> "LateLink":
        rows = link.rows(tables)
        linked = np.flatnonzero(rows >= 0)
        is_own = link.parent == link.child
        hierarchy = _hierarchy(tables[link.child], rows) if is_own else None
        is_mutual = is_own and not hierarchy and bool(np.mean(rows[rows[linked]] == linked) >= NEARLY_ALL)
        others = [one for one in all_links if one.parent == link.parent and one != link]
        rivals = [one for one in others if is_one_to_one(np.r_[rows, one.rows(tables)])]
        ground = _common_ground(link, tables, early)
        is_unique = is_one_to_one(rows)
        return cls(link, len(linked) < len(rows), is_unique, is_mutual, hierarchy, ground, rivals)

    @property
    def level_column(self) -> str:
        """The child's hidden column: 0 for a row with no parent, and otherwise its depth, or 1."""
        return f"(level by {self.link.foreign_key})"

    def hidden_columns(self, tables: Tables) -> dict[tuple[str, str], np.ndarray]:
        """By table and name."""
        link = self.link
        rows = link.rows(tables)
        depths = depths_in_tree(rows) if self.hierarchy else None
        levels = (rows >= 0).astype(np.int64) if depths is None else depths
        counts = sums_by(np.where(levels > 0, rows, -1), None, len(tables[link.parent]))
        return {(link.child, self.level_column): levels, (link.parent, count_of(link)): counts}

    def choose(self, tables: Tables, rng: np.random.Generator) -> np.ndarray:
        """Each drawn child's parent, or -1."""
        child = tables[self.link.child]
        parent = tables[self.link.parent]
        levels = child[self.level_column].to_numpy(np.int64, copy=True)
        chosen = np.full(len(child), -1)
        if not len(child) or not len(parent):
            return chosen
        weights = parent[count_of(self.link)].to_numpy(float) + 1e-3
        for rival in self.rivals:
            if rival.row_column in tables[rival.child]:
                weights[np.setdiff1d(rival.rows(tables), [-1])] = 1e-9
        sides = _Sides(
            levels, np.zeros(len(parent), np.int64), np.zeros(len(child)), np.zeros(len(parent)), weights
        )
        if self.hierarchy:
            sides = _in_hierarchy(self.hierarchy, child, sides, rng)

        rows = np.flatnonzero(sides.levels > 0)
        if self.ground:
            ours = _reached(self.ground.link, tables, self.link.child)
            theirs = _reached(self.ground.parents_link, tables, self.link.parent)
            bound = rows[(rng.random(len(rows)) < self.ground.share) & (ours[rows] >= 0)]
            chosen[bound] = self._pick(bound, ours[bound], theirs, sides, chosen, rng)
            has_few_roots = self.hierarchy is not None and self.hierarchy.n_roots is not None
            if self.is_nullable and self.ground.share >= NEARLY_ALL and not has_few_roots:
                rows = np.setdiff1d(rows, bound)
        rows = rows[chosen[rows] < 0]
        chosen[rows] = self._pick(
            rows, np.zeros_like(rows), np.zeros(len(parent), np.intp), sides, chosen, rng
        )
        if self.hierarchy and self.hierarchy.roots_name_themselves:
            return np.where(chosen < 0, np.arange(len(chosen)), chosen)
        return chosen

    def _pick(
        self,
        rows: np.ndarray,
        groups: np.ndarray,
        their_groups: np.ndarray,
        sides: "_Sides",
        chosen: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        if not len(rows):
            return rows
        if self.is_mutual:
            return _pair_off(rows, groups, rng)
        if self.is_unique and not self.hierarchy:
            return _one_each(groups, their_groups, sides.weights, chosen, rng)
        return _from_level_above(rows, groups, their_groups, sides, rng)


class _Sides(NamedTuple):
    """A row's parent is of the nearest level below its own, and is no later."""

    levels: np.ndarray
    parents_levels: np.ndarray
    times: np.ndarray
    parents_times: np.ndarray
    weights: np.ndarray


def _hierarchy(frame: pd.DataFrame, rows: np.ndarray) -> Hierarchy | None:
    depths = depths_in_tree(rows)
    if depths is None:
        return None
    below = np.flatnonzero(depths > 0)
    n_roots = len(rows) - len(below)
    time = None
    for name, values in frame.select_dtypes(["datetime", "datetimetz"]).items():
        ranks = values.rank().to_numpy(float, na_value=np.nan)
        if len(below) >= MIN_GROUP and values.nunique() > 1 and (ranks[below] >= ranks[rows[below]]).all():
            time = time or name
    return Hierarchy(n_roots if n_roots < MIN_GROUP else None, bool((rows >= 0).all()), time)


def _reached(link: Link | None, tables: Mapping[str, pd.DataFrame], name: str) -> np.ndarray:
    return np.arange(len(tables[name])) if link is None else link.rows(tables)


def _common_ground(link: Link, tables: Tables, early: list[Link]) -> CommonGround | None:
    def ways(name: str) -> list[tuple[str, Link | None]]:
        return [(name, None), *((one.parent, one) for one in early if one.child == name)]

    rows = link.rows(tables)
    found = {}
    for (table, ours), (their_table, theirs) in product(ways(link.child), ways(link.parent)):
        if table != their_table or not (ours or theirs):
            continue
        reached = np.r_[_reached(theirs, tables, link.parent), -1][rows]
        if agreed := agreement(_reached(ours, tables, link.child), reached):
            found[CommonGround(ours, theirs, agreed.share)] = agreed.information
    return max(found, key=found.__getitem__, default=None)


def _in_hierarchy(
    hierarchy: Hierarchy, frame: pd.DataFrame, sides: _Sides, rng: np.random.Generator
) -> _Sides:
    times = sides.times
    if hierarchy.time:
        times = frame[hierarchy.time].rank(method="dense", na_option="bottom").to_numpy(float)
    levels = sides.levels
    n_roots = hierarchy.n_roots or max(np.count_nonzero(levels == 0), 1)
    ties = rng.random(len(levels))
    turns = np.lexsort((ties, -sides.weights, levels, times) if hierarchy.n_roots else (ties, times, levels))
    levels = np.maximum(levels, 1)
    levels[turns[:n_roots]] = 0
    return _Sides(levels, levels, times, times, sides.weights)


def _from_level_above(
    rows: np.ndarray, groups: np.ndarray, their_groups: np.ndarray, sides: _Sides, rng: np.random.Generator
) -> np.ndarray:
    """Within each row's group, in proportion to the weights. -1 where no parent is higher up and early enough."""
    n_levels = sides.levels.max() + 1
    n_times = int(sides.times.max()) + 1
    order = np.lexsort(
        (rng.random(len(their_groups)), sides.parents_times, sides.parents_levels, their_groups)
    )
    blocks = (their_groups * n_levels + sides.parents_levels)[order]
    moments = blocks * n_times + sides.parents_times[order]
    running = np.r_[0, np.cumsum(sides.weights[order])]

    chosen = np.full(len(rows), -1)
    sought = groups * n_levels + sides.levels[rows]
    pending = np.arange(len(rows))
    while len(pending):
        nearest = np.searchsorted(blocks, sought[pending]) - 1
        is_there = (nearest >= 0) & (their_groups[order[nearest]] == groups[pending])
        pending = pending[is_there]
        sought[pending] = blocks[nearest[is_there]]
        low = np.searchsorted(blocks, sought[pending])
        high = np.searchsorted(moments, sought[pending] * n_times + sides.times[rows[pending]], "right")
        targets = running[low] + _spread_evenly(low, rng) * (running[high] - running[low])
        places = np.clip(np.searchsorted(running, targets, "right") - 1, low, high - 1)
        chosen[pending[high > low]] = order[places[high > low]]
        pending = pending[high == low]
    return chosen


def _turns_within(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's place in its group, in a random order."""
    return pd.Series(rng.random(len(groups))).groupby(groups).rank(method="first").to_numpy(np.intp) - 1


def _spread_evenly(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Between 0 and 1 within each group, so that each parent gets close to its due."""
    return (_turns_within(groups, rng) + rng.random(len(groups))) / np.bincount(groups)[groups]


def _one_each(
    groups: np.ndarray,
    their_groups: np.ndarray,
    weights: np.ndarray,
    chosen: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """The likeliest parents of each group that are not `chosen` yet."""
    free = np.setdiff1d(np.arange(len(weights)), chosen)
    free = free[np.lexsort((rng.random(len(free)), -weights[free], their_groups[free]))]
    places = np.searchsorted(their_groups[free], groups) + _turns_within(groups, rng)
    is_there = places < np.searchsorted(their_groups[free], groups, "right")
    return np.r_[free, -1][np.where(is_there, places, -1)]


def _pair_off(rows: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    turns = _turns_within(groups, rng)
    places = pd.MultiIndex.from_arrays([groups, turns]).get_indexer(
        pd.MultiIndex.from_arrays([groups, turns ^ 1])
    )
    return np.r_[rows, -1][places]
