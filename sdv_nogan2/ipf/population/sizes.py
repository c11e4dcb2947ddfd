"""The number of households, or of persons, in each zone."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.population.geography import Geography
from sdv_nogan2.ipf.population.given import ControlGroup
from sdv_nogan2.ipf.reconciling import most_exact
from sdv_nogan2.ipf.totals.apportioning import guessed_sum


class ZoneSizes(NamedTuple):
    """For each zone of one geography."""

    figures: Figures
    is_guess: np.ndarray  # where suppressed cells leave no figure
    source: str  # what implies them, for a message

    @property
    def counts(self) -> np.ndarray:
        return self.figures.targets

    def within(self, geography: Geography, finest: Geography) -> "ZoneSizes":
        """Those of the finest zones, summed in the zones of a larger geography."""
        n_zones = len(geography.ids)
        is_guess = np.bincount(geography.holder, self.is_guess, n_zones) > 0
        return ZoneSizes(
            self.figures.summed(geography.holder, n_zones), is_guess, f"its zones by {finest.name!r}"
        )


def own_sizes(groups: list[ControlGroup], weights: np.ndarray, are_given: bool) -> ZoneSizes | None:
    """What one geography's controls imply, if anything. `are_given` says that other controls set a zone's size."""
    counted = [group for group in groups if not group.are_shares]
    complete = sorted(
        (group for group in counted if group.is_complete), key=lambda group: len(group.members) > 1
    )
    if complete:
        sums = Figures.joined([group.sums for group in complete], np.stack)
        is_guess = np.asarray(sums.is_free.all(axis=0))
        low = sums.low.max(axis=0)
        high = np.maximum(sums.high.min(axis=0), low)
        guesses = np.clip(np.max([_sum_of(group, weights) for group in complete], axis=0), low, high)
        counts = np.where(is_guess, guesses, most_exact(sums))
        figures = Figures(counts, low, high).aimed_at(counts)
        return ZoneSizes(
            figures.where(sums.low.max(axis=0) <= sums.high.min(axis=0), Figures.exact(counts)),
            is_guess,
            complete[0].name,
        )
    margins = [group for group in counted if group.first.margin is not None]
    if are_given:
        # A margin of some labels then says nothing of the others.
        margins = [group for group in margins if group.covers_known_values]
    if not margins:
        return None
    counts = np.max([_sum_of(group, weights) for group in margins], axis=0)
    is_guess = np.all([group.sums.is_free for group in margins], axis=0)
    return ZoneSizes(Figures.exact(counts), is_guess, "its largest margin")


def _sum_of(group: ControlGroup, weights: np.ndarray) -> np.ndarray:
    if not group.sums.is_free.any():
        return group.sums.targets
    shares = np.array([weights @ member.amounts for member in group.members])
    return np.where(group.sums.is_free, guessed_sum(group.figures, shares).round(), group.sums.targets)


def moved_to_agree(zones: ZoneSizes, areas: ZoneSizes, holders: np.ndarray) -> ZoneSizes:
    """The finest zones' sizes, moved within their intervals until they sum to what the larger areas allow.

    A zone whose size is a guess takes all that its area's figure leaves.
    """
    n_areas = len(areas.counts)
    figures = zones.figures
    sums = np.bincount(holders, figures.targets, n_areas)
    has_guess = (np.bincount(holders, zones.is_guess, n_areas) > 0) & ~areas.is_guess
    wanted = np.where(has_guess, areas.counts, np.clip(sums, areas.figures.low, areas.figures.high))
    counts = figures.targets
    for movers in (zones.is_guess, ~zones.is_guess):
        gaps = (wanted - np.bincount(holders, counts, n_areas))[holders]
        room = (
            np.minimum(np.where(gaps > 0, figures.high - counts, counts - figures.low), np.abs(gaps)) * movers
        )
        all_room = np.bincount(holders, room, n_areas)[holders]
        moves = room * np.clip(gaps / np.where(all_room > 0, all_room, 1), -1, 1)
        # Whole moves, with the same sum in each area.
        order = np.argsort(holders, kind="stable")
        moves[order] = np.diff(np.floor(np.cumsum(moves[order]) + 0.5), prepend=0)
        counts = np.maximum(counts + moves, 0)
    return ZoneSizes(figures.aimed_at(counts), zones.is_guess & ~has_guess[holders], zones.source)


def require_known(sizes: ZoneSizes, groups: list[ControlGroup]) -> None:
    """Refuse a zone of whose size nothing is known."""
    has_figure = np.any([~group.figures.is_free.all(axis=0) for group in groups], axis=0)
    for zone in np.flatnonzero(sizes.is_guess & np.isinf(sizes.figures.high) & ~has_figure).tolist():
        first = groups[0].first
        raise InputError(
            f"Every count of the {first.table} in {first.geography.zone_name(zone)} is blank or suppressed. Give its "
            "number, or that of a larger area, or leave its row out."
        )
