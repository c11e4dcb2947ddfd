"""Merge each cell that has too few records with its neighbour."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.common.wording import listed
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.totals.labels import MarginLabels
from sdv_nogan2.ipf.totals.words import REST, means_rest

_MOST_NAMED = 5


class Merger(NamedTuple):
    """One entry of a margin that goes into another."""

    thin: int
    neighbour: int
    column: Hashable  # in whose label they differ


def find_mergers(
    labels: tuple[MarginLabels, ...],
    grid: np.ndarray,
    is_thin: np.ndarray,
    can_take: np.ndarray,
    groups: np.ndarray | None = None,
) -> list[Merger]:
    """For each thin entry, the nearest that can take it: the one before it, or else after it.

    Neighbours are sought along ranges first, and then along the column with most labels. They are of one group, and
    an entry that takes one in does not move in the same round. A margin keeps at least two entries.
    """
    entries, places = np.unique(grid, return_index=True)
    place_of = dict(zip(entries.tolist(), places.tolist(), strict=True))
    axes = sorted(range(grid.ndim), key=lambda axis: (not labels[axis].ranged, -len(labels[axis])))
    orders = {axis: _order_of(labels[axis]) for axis in axes}
    others = {axis: _place_of_other(labels[axis]) for axis in axes}
    can_take = np.append(can_take, False)  # for the -1 of no entry
    has_taken = np.zeros(len(is_thin), bool)
    mergers: list[Merger] = []
    for thin in np.flatnonzero(is_thin).tolist():
        if has_taken[thin] or len(is_thin) - len(mergers) <= 2:
            continue
        cell = np.unravel_index(place_of[thin], grid.shape)
        for neighbour, axis in _outwards(grid, cell, orders, others):
            if (
                neighbour != thin
                and can_take[neighbour]
                and (groups is None or groups[neighbour] == groups[thin])
            ):
                mergers.append(Merger(thin, neighbour, labels[axis].column))
                has_taken[neighbour] = True
                can_take[thin] = False
                break
    return mergers


def _place_of_other(labels: MarginLabels) -> int | None:
    """Among categories, a listed "Other" is where one that the sample lacks would have been counted."""
    if not any(isinstance(value, str) and value != REST for value in labels.values):
        return None
    return next((place for place, name in enumerate(labels.names) if name != REST and means_rest(name)), None)


def _order_of(labels: MarginLabels) -> list[int]:
    """Ranges and numbers by size, and other labels as they are listed. The rest and the nulls come last."""
    known = [place for place in range(len(labels)) if place not in (labels.null, labels.rest)]
    values = [labels.values[place] for place in known]
    if labels.ranged:
        known.sort(key=lambda place: labels.values[place].left)
    elif pd.api.types.infer_dtype(values) in ("integer", "floating", "mixed-integer-float"):
        known.sort(key=lambda place: labels.values[place])
    return known + [place for place in (labels.rest, labels.null) if place >= 0]


def _outwards(
    grid: np.ndarray, cell: tuple[np.intp, ...], orders: dict[int, list[int]], others: dict[int, Any]
) -> Iterator[tuple[int, int]]:
    """The entries in line with a cell, nearest first, each with the axis on which it lies."""
    for axis, order in orders.items():
        index: Any = (*cell[:axis], order, *cell[axis + 1 :])
        line = grid[index]
        start = order.index(int(cell[axis]))
        if others[axis] is not None:
            yield int(line[order.index(others[axis])]), axis
        for distance in range(1, len(order)):
            for place in (start - distance, start + distance):
                if 0 <= place < len(order):
                    yield int(line[place]), axis


def merged_places(mergers: list[Merger], n_entries: int) -> np.ndarray:
    """Each entry's place among those that are left."""
    homes = np.arange(n_entries)
    homes[[one.thin for one in mergers]] = [one.neighbour for one in mergers]
    return np.unique(homes, return_inverse=True)[1]


def merged_names(names: list[str], places: np.ndarray) -> list[str]:
    return pd.Series(names).groupby(places).agg(" + ".join).tolist()


def loosened_by(figures: Figures, moved: np.ndarray | float) -> Figures:
    """Totals over a column in which a merger may have moved so many records from one label to another."""
    return figures.give_or_take(np.where(figures.targets > 0, moved, 0))


def warn_of_mergers(names: list[str]) -> None:
    if names:
        warn_user(
            f"The sample has too few records for {len(names):,} of the totals, so they are merged with their "
            f"neighbours: {listed(names, _MOST_NAMED, '; ')}. The fit shows the merged totals."
        )
