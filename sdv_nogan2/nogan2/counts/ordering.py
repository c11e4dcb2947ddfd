"""Mend the rows of a freshly dealt column that break its order with an earlier one."""

import numpy as np

from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.marginal import ALMOST_ONE, Marginal
from sdv_nogan2.nogan2.order import Ruler

_ROUNDS = 64
_COMMON_TIES = 0.02


def keep_orders(
    sheet: Sheet,
    column: int,
    positions: np.ndarray,
    probabilities: np.ndarray | None,
    rng: np.random.Generator,
) -> np.ndarray:
    """Positions that keep the orders: by swaps, given the bins' `probabilities`, and failing that by new values."""
    binning = sheet.binnings[column]
    orders = [one for one in binning.orders if one.lesser + one.greater - column in sheet.positions]
    if not orders:
        return positions
    lows, highs = np.full(sheet.n_rows, -np.inf), np.full(sheet.n_rows, np.inf)
    for order in orders:
        other = order.lesser + order.greater - column
        limits = order.ruler(other).measure(sheet.positions[other])
        if column == order.greater:
            lows = np.fmax(lows, limits if order.ties else np.nextafter(limits, np.inf))
        else:
            highs = np.fmin(highs, limits if order.ties else np.nextafter(limits, -np.inf))
    ruler = orders[0].ruler(column)
    values = ruler.measure(positions)
    if not ((values < lows) | (values > highs)).any():
        return positions
    targets = np.clip(values, lows, highs)
    if max(order.ties for order in orders) < _COMMON_TIES:
        # Real rows do not gather at the limit, so a value aims as far inside as it was outside.
        room = np.maximum(highs - lows, 0) / 2
        targets += np.clip(targets - values, -room, room)
    if probabilities is not None:
        bins = binning.bins[positions.astype(np.intp)]
        sources = _swap(values, targets, lows, highs, bins, probabilities, rng)
        positions, values = positions[sources], values[sources]
    for is_outside, side in ((values < lows, 1), (values > highs, 0)):
        if is_outside.any():
            positions[is_outside] = _reach(binning.marginal, ruler, targets[is_outside], side)
    return positions


def _swap(
    values: np.ndarray,
    targets: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    bins: np.ndarray,
    probabilities: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """The row whose value each row ends with. Partners are sought ever further from its target."""
    origins = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    ascending, holders, sources = values[origins], origins.copy(), np.arange(len(values))
    ranks = np.empty(len(values), np.intp)
    ranks[origins] = np.arange(len(origins))

    def likelihoods(rows: np.ndarray, given: np.ndarray) -> np.ndarray:
        is_inside = (lows[rows] <= values[given]) & (values[given] <= highs[rows])
        return is_inside * probabilities[rows, bins[given]].astype(float)

    rows = np.flatnonzero((values < lows) | (values > highs))
    for reach in np.geomspace(2, len(origins) / 3 + 2, _ROUNDS).astype(int):
        first, beyond = (np.searchsorted(ascending, targets[rows], side) for side in ("left", "right"))
        aims = np.where(values[rows] < lows[rows], first, beyond - 1)
        sought = (aims + rng.integers(-reach, reach + 1, len(rows))).clip(0, len(origins) - 1)
        partners = holders[sought]
        # Metropolis's test, as for any other swap, so that no finer dependence is undone.
        before = probabilities[rows, bins[rows]] * likelihoods(partners, sources[partners])
        after = likelihoods(rows, sources[partners]) * likelihoods(partners, rows)
        fits = np.flatnonzero((after > before * rng.random(len(rows))) & ~np.isin(partners, rows))
        fits = fits[np.unique(partners[fits], return_index=True)[1]]
        ours, theirs = rows[fits], partners[fits]
        sources[ours], sources[theirs] = sources[theirs], ours
        holders[sought[fits]], holders[ranks[ours]] = ours, theirs
        rows = np.delete(rows, fits)
        if not len(rows):
            break
    return sources


def _reach(marginal: Marginal, ruler: Ruler, targets: np.ndarray, side: int) -> np.ndarray:
    """The position of the nearest value at or above (side 1), or at or below (side 0), each target."""
    ends = np.repeat([[np.isnan(marginal.low[0])], [len(marginal) - 1 + ALMOST_ONE]], len(targets), 1)
    # Stopping well short of float precision keeps the result clear of rounding at a segment's border.
    for _ in range(int(np.log2(len(marginal))) + 26):
        middles = ends.mean(0)
        values = ruler.measure(middles)
        is_past = values >= targets if side else values > targets
        ends[is_past.astype(np.intp), np.arange(len(targets))] = middles
    return ends[side]
