"""A parent that only one row has at a time, as a copy is rented by one customer, or a room is booked by one guest."""

from collections.abc import Mapping

import numpy as np

from sdv_nogan2.model.groups.copies import FEWEST_CASES, NEARLY_ALL, comparable_pairs
from sdv_nogan2.model.groups.values import Given

_NEAR_TRIES = 8
_FAR_FEWER = 10


def find_spell(own: Mapping[str, Given], parents: np.ndarray) -> tuple[str, str] | None:
    """The start and end of spells that next to never overlap within a parent, as by chance they would."""
    rows = np.flatnonzero(parents >= 0)
    parents = parents[rows]
    shuffled = np.random.default_rng(0).permutation(parents)
    dates = {name: given for name, given in own.items() if given.sdtype == "datetime"}
    by_chance = {}
    for start, end in comparable_pairs(dates, dates):
        starts = own[start].values[rows]
        ends = own[end].values[rows]
        if np.isnan(starts).any() or np.mean(ends < starts) > 1 - NEARLY_ALL:
            continue
        n_overlaps = count_overlaps(starts, ends, parents)
        n_expected = count_overlaps(starts, ends, shuffled)
        if (
            n_overlaps <= (1 - NEARLY_ALL) * len(rows)
            and n_expected >= FEWEST_CASES + _FAR_FEWER * n_overlaps
        ):
            by_chance[start, end] = n_expected
    return max(by_chance, key=by_chance.__getitem__, default=None)


def count_overlaps(starts: np.ndarray, ends: np.ndarray, parents: np.ndarray) -> int:
    """The spells that start before their parent's last one ended."""
    order = np.lexsort((ends, starts, parents))
    follows = np.diff(parents[order]) == 0
    return int(np.count_nonzero(follows & (starts[order][1:] < ends[order][:-1])))


def take_turns(
    starts: np.ndarray, ends: np.ndarray, parents: np.ndarray, bounds: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """New parents and ends, with which no two spells of a parent overlap. A spell with no end goes on for ever.

    In order of time, a row whose parent is busy takes a free one with the same `bounds`. If all are busy, it takes the
    one that will be free soonest, whose spell is cut short.
    """
    parents = parents.copy()
    ends = ends.copy()
    linked = np.flatnonzero(parents >= 0)
    free_from = np.full(len(bounds), -np.inf)
    holders = np.full(len(bounds), -1)
    # A parent comes once, and again for each of its rows, so that a popular one stays so.
    offers = rng.permutation(np.r_[np.arange(len(bounds)), parents[linked]])
    offers = offers[np.argsort(bounds[offers], kind="stable")]
    lows = np.searchsorted(bounds[offers], bounds, "left")
    highs = np.searchsorted(bounds[offers], bounds, "right")
    members = np.argsort(bounds, kind="stable")
    sorted_bounds = bounds[members]

    for row in linked[np.lexsort((ends[linked], starts[linked]))]:
        parent = parents[row]
        start = starts[row]
        if free_from[parent] > start:
            tried = offers[rng.integers(lows[parent], highs[parent], _NEAR_TRIES)]
            if (free_from[tried] > start).all():
                low, high = np.searchsorted(sorted_bounds, [bounds[parent], bounds[parent] + 1])
                tried = members[low:high]
            parent = tried[np.argmin(np.maximum(free_from[tried], start))]
            if free_from[parent] > start:
                ends[holders[parent]] = start
            parents[row] = parent
        holders[parent] = row
        free_from[parent] = np.inf if np.isnan(ends[row]) else ends[row]
    return parents, ends
