"""The rule for margins whose totals differ.

The first of the most exact margins in counts sets the total, and the others are brought to it. Beyond their
intervals, counts may differ from it as rounding would make them: by 1, or by `TOTAL_TOLERANCE` of it.
Shares fit any total.
"""

import math
from collections.abc import Sequence

import numpy as np

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.figures import Figures

TOTAL_TOLERANCE = 0.02
FLOAT_SLACK = 1e-9
"""Added to a tolerance, so that a sum of floats which lies on its edge is within it."""


def sums_to_one(total: float) -> bool:
    """Whether amounts with this total can be shares, rounded perhaps."""
    return abs(total - 1) <= TOTAL_TOLERANCE + FLOAT_SLACK


def sum_to_100(totals: np.ndarray | float) -> bool:
    """Whether amounts with each of these totals can be percentages, rounded perhaps."""
    return bool(np.all(np.abs(totals - 100) <= 1))


def totals_agree(first: float, other: float, tolerance: float) -> bool:
    """Whether two totals of counts are near enough to reconcile."""
    rounding = 1 if float(first).is_integer() and float(other).is_integer() else 0
    return abs(first - other) <= max(rounding, (tolerance + FLOAT_SLACK) * first)


def common_total(totals: Sequence[float], names: Sequence[str], tolerance: float = TOTAL_TOLERANCE) -> float:
    """The total to scale every margin to. Warns where counts differ a little, and raises where a lot."""
    counted = [place for place, total in enumerate(totals) if not sums_to_one(total)]
    if not counted:
        return 1.0
    return agreed_total(Figures.exact(totals)[counted], [names[place] for place in counted], tolerance)


def agreed_total(totals: Figures, names: Sequence[str], tolerance: float) -> float:
    """As `common_total`, for totals of counts that have intervals."""
    total = float(most_exact(totals))
    first = int(np.argmin(_widths(totals)))
    for place, name in enumerate(names):
        nearest = np.clip(total, totals.low[place], totals.high[place])
        own = nearest if totals.is_free[place] else totals.targets[place]
        if place == first or math.isclose(total, own, rel_tol=1e-9):
            continue
        both = f"The total of {names[first]} is {totals.targets[first]:,.10g}, and that of {name} is {own:,.10g}."
        if nearest == 0 or not totals_agree(total, nearest, tolerance):
            raise InputError(
                f"{both} That is more than rounding explains. Correct one, give it as shares that sum "
                f"to 1, or raise total_tolerance from {tolerance}."
            )
        if nearest == total:
            warn_user(f"{both} They agree within their intervals, on {total:,.10g}.")
        else:
            warn_user(f"{both} The second is scaled to the first.")
    return total


def most_exact(totals: Figures) -> np.ndarray:
    """Of several totals for each zone, the first with the narrowest interval, moved into the others' if it can be."""
    first = np.argmin(_widths(totals), axis=0, keepdims=True)
    chosen = np.take_along_axis(totals.targets, first, axis=0)[0]
    low = totals.low.max(axis=0)
    high = totals.high.min(axis=0)
    return np.where(low <= high, np.clip(chosen, low, high), chosen)


def _widths(totals: Figures) -> np.ndarray:
    """Of their intervals. One with no figure is wider than any that has one."""
    return np.where(totals.is_free, np.inf, np.nan_to_num(totals.high - totals.low))


def spread_over(figures: Figures, total: np.ndarray) -> Figures:
    """The entries of a margin, brought to sum to `total`: that of each zone, if they have a second axis.

    Free entries take what the others leave, as far as they can. The others then move within their intervals, zeros
    last, and are scaled if that is not enough.
    """
    is_free = figures.is_free
    is_empty = (is_free & (figures.high > 0)).any(axis=0) & (total <= figures.least.sum(axis=0) * (1 + 1e-12))
    fullest = np.where(is_free, figures.high, figures.targets)
    is_full = total >= fullest.sum(axis=0)
    targets = np.where(
        is_full, fullest, np.where(is_empty | (figures.high == 0), figures.least, figures.targets)
    )
    # It is NaN in a zone whose free entries take up the difference.
    gap = total - targets.sum(axis=0)
    room = np.minimum(np.where(gap > 0, figures.high - targets, targets - figures.low), total)
    room = np.where(is_free, 0, room)
    can_move = np.abs(gap) <= room.sum(axis=0) * (1 + 1e-12)
    for movers in (targets > 0, targets == 0):
        own = np.where(movers & can_move, room, 0)
        moved = np.where(can_move, np.clip(gap, -own.sum(axis=0), own.sum(axis=0)), 0)
        targets = targets + own * _ratio(moved, own.sum(axis=0), 0)
        gap = gap - moved
    factors = _ratio(total, targets.sum(axis=0), 1)
    spread = Figures(targets, figures.low, figures.high) * np.where(can_move, 1, factors)
    # No entry can hold more than the others leave.
    most = total - (spread.low.sum(axis=0) - spread.low)
    return Figures(
        spread.targets, spread.low, np.clip(most, spread.least, np.fmax(spread.high, spread.targets))
    )


def _ratio(above: np.ndarray, below: np.ndarray, otherwise: float) -> np.ndarray:
    return np.where(below > 0, above / np.where(below > 0, below, 1), otherwise)
