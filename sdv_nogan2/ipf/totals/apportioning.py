"""The one rule for what a margin's amounts leave to the labels that it does not list, and to nulls."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.reconciling import FLOAT_SLACK, spread_over

# A sample seldom holds a group at so many times its share of the population.
_OVERSAMPLED = 5


class Unlisted(NamedTuple):
    """The shares of the sample that a margin does not list."""

    rest: float  # with known values
    nulls: float | np.ndarray  # for all zones, or for each


class Portions(NamedTuple):
    """Each has an entry for each zone."""

    scale: np.ndarray  # of the listed amounts
    rest: Figures
    nulls: np.ndarray


def may_be_percentages(listed: np.ndarray, total: np.ndarray, unlisted: Unlisted) -> bool:
    """Whether counts are small enough to be percentages, and far fewer than the sample would suggest."""
    expected = total * (1 - unlisted.rest - unlisted.nulls)
    return bool(1 < listed.max() <= 101 and expected.sum() > _OVERSAMPLED * listed.sum())


def apportion(
    listed: Figures, total: np.ndarray, unlisted: Unlisted, are_shares: bool, tolerance: float
) -> Portions:
    """Part each zone's `total` between the amounts that sum to `listed`, the rest and the nulls.

    Shares, and counts that reach the total, describe the known values, and nulls keep their share beside them.
    Counts that fall short stand as they are, and nulls keep their share if that leaves the rest any room.
    Amounts are scaled only for what their intervals cannot take up.
    """
    whole = np.ones(len(total)) if are_shares else total
    nearest = np.clip(whole, listed.low, listed.high)
    can_reach = (nearest == whole) & ((listed.targets > whole) | (not unlisted.rest))
    sums = np.where(listed.is_free | can_reach, nearest, listed.targets)
    is_open = listed.is_free & (listed.high > whole * (1 - unlisted.nulls))
    sums = np.where(is_open, listed.low, sums)
    reach = np.divide(sums, whole, out=np.ones(len(total)), where=whole > 0)

    is_short = reach < 1 - tolerance - FLOAT_SLACK
    left = np.where(reach < 1 - FLOAT_SLACK, 1 - reach, 0)
    nulls = np.full(len(total), unlisted.nulls)
    has_rest = is_open | (unlisted.rest > 0)
    if not are_shares:
        is_crowded = has_rest & is_short & (left <= nulls)
        # Suppressed cells have no share of their own here, so they count as much as the nulls.
        rivals = nulls + (unlisted.rest or nulls)
        nulls = np.divide(left * nulls, rivals, out=nulls.copy(), where=is_crowded & (rivals > 0))
    rest = np.where(is_short & (not are_shares), left - nulls, left * (1 - nulls)) * has_rest
    nulls = np.where(~has_rest & is_short & (nulls > 0), left, nulls)
    known = (1 - nulls) * total
    # Where nothing is listed above zero, the scale is only that of the intervals.
    scale = np.divide(known - rest * total, sums, out=known / np.where(whole > 0, whole, 1), where=sums > 0)

    others = Figures.exact(rest * total * (unlisted.rest > 0))
    shares_with_free = listed.is_free & (unlisted.rest > 0) & (listed.low < whole)
    return Portions(scale, others.where(~shares_with_free, Figures.free(len(total))), nulls * total)


def spread_margin(
    cells: Figures, loose: Figures, portions: Portions, total: np.ndarray
) -> tuple[Figures, Figures]:
    """A margin's (entries, zones) cells and its rest, brought to what the nulls leave of the total.

    `loose` has the cells' widest intervals, which serve only in a conflict with other margins.
    """
    parts = spread_over(Figures.joined([cells * portions.scale, portions.rest[None]]), total - portions.nulls)
    widest = loose * portions.scale
    cells = parts[:-1].where(cells.is_free, parts[:-1].reaching(widest.low, widest.high))
    rest = parts[-1]
    # What the cells gain, the rest loses.
    sums = cells.total()[0]
    whole = np.where(rest.targets > 0, total - portions.nulls, np.nan)
    return cells, rest.reaching(np.maximum(whole - sums.high, 0), whole - sums.low)


def guessed_sum(cells: Figures, shares: np.ndarray) -> np.ndarray:
    """The sum of (entries, zones) cells, if those that are free keep their `shares` of the sample where they can."""
    known_shares = shares @ ~cells.is_free
    guesses = np.outer(
        shares, np.nansum(cells.targets, axis=0) / np.where(known_shares > 0, known_shares, np.inf)
    )
    return np.where(cells.is_free, np.clip(guesses, cells.low, cells.high), cells.targets).sum(axis=0)
