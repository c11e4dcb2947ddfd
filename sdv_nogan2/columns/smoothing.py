"""A distribution function through a few knots.

The sample's own has a step for each unit, and those steps tell who was in it. This one starts from a few
quantiles, and gains a knot only where the units stray from it by more than chance would. Between knots it is
a monotone cubic (Fritsch and Butland, 1984), which `sums` then holds to the real total.
"""

import numpy as np
from scipy.special import ndtri

from sdv_nogan2.columns.sums import Curve, Pieces, Tally
from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.units import MIN_GROUP

_END_RANK = 2
"""The protected range ends about this many units short of the sample's."""


def smooth(tally: Tally, design_effect: float, strictness: float) -> Curve:
    """Fit the curve, adding knots until no more are called for.

    The cubic passes through its *knots*, and is given back as straight lines between *corners*.
    """
    borders = tally.borders
    holders = tally.holders
    total = holders[-1]
    n_independent = total / design_effect
    ranks = _spaced_ranks(total, tuning.RANGES * np.sqrt(total))
    candidates = holders.searchsorted(ranks)
    n_first = max(tuning.KNOTS * np.cbrt(n_independent), n_independent / tuning.UNITS_FOR_A_KNOT)
    reached = holders[candidates]
    first = reached[reached.searchsorted(_spaced_ranks(total, n_first / strictness**0.5))]
    points = np.union1d(ranks, reached)
    observed = np.full(len(points), np.nan)
    observed[points.searchsorted(reached)] = borders[candidates]
    is_knot = np.zeros(len(points), bool)
    is_knot[points.searchsorted(first)] = True
    is_corner = np.zeros(len(points), bool)
    is_corner[points.searchsorted(ranks)] = True

    # Against normal scores a quantile function is nearly straight, in its tails too.
    scores = ndtri((points + _END_RANK) / (total + 2 * _END_RANK))
    least_stray = tuning.KNOT_ERRORS * strictness**0.25 * np.sqrt(design_effect)
    tolerance = tally.tolerance(strictness)
    while True:
        knots = is_knot.nonzero()[0]
        corners = (is_corner | is_knot).nonzero()[0]
        places = monotone_cubic(scores, observed, knots)
        expected = np.interp(observed, places[corners], points[corners])
        if add_knots(points, expected, knots, least_stray, is_knot):
            continue
        knot_borders = holders.searchsorted(points[knots])
        curve = Curve(places[corners], np.interp(points[corners], points[knots], tally.rows[knot_borders]))
        pieces = Pieces(curve, corners.searchsorted(knots), tally.sums[knot_borders], tolerance)
        middles = _middles(reached, points[knots], pieces.are_far_out)
        if not middles:
            return pieces.with_sums_kept(tally)
        is_knot[points.searchsorted(middles)] = True


def _middles(ranks: np.ndarray, knots: np.ndarray, is_chosen: np.ndarray) -> list[float]:
    """For each chosen piece the one of `ranks` that is nearest its middle, if that leaves enough units either side."""
    middles = []
    for start, stop in zip(knots[:-1][is_chosen], knots[1:][is_chosen], strict=True):
        middle = ranks[np.abs(ranks - (start + stop) / 2).argmin()]
        if min(middle - start, stop - middle) >= MIN_GROUP:
            middles.append(middle)
    return middles


@kernel
def monotone_cubic(scores: np.ndarray, heights: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Its height at each of the rising scores, given those at the `knots`, which include the first and the last."""
    n_pieces = len(knots) - 1
    widths = np.empty(n_pieces)
    chords = np.empty(n_pieces)
    slopes = np.empty(n_pieces + 1)
    for piece in range(n_pieces):
        widths[piece] = scores[knots[piece + 1]] - scores[knots[piece]]
        chords[piece] = (heights[knots[piece + 1]] - heights[knots[piece]]) / widths[piece]
    # A weighted harmonic mean of the chords on either side, and at each end the slope of a parabola.
    for knot in range(1, n_pieces):
        left = 2 * widths[knot] + widths[knot - 1]
        right = widths[knot] + 2 * widths[knot - 1]
        slopes[knot] = (left + right) / (left / chords[knot - 1] + right / chords[knot])
    for end, inner in ((0, min(1, n_pieces - 1)), (-1, max(-2, -n_pieces))):
        bend = (chords[end] - chords[inner]) * widths[end] / (widths[end] + widths[inner])
        slopes[end] = max(chords[end] + bend, 0.0)
    curve = heights.copy()
    for piece in range(n_pieces):
        start = knots[piece]
        stop = knots[piece + 1]
        slope = slopes[piece]
        chord = chords[piece]
        twist = slope + slopes[piece + 1] - 2 * chord
        for point in range(start + 1, stop):
            passed = scores[point] - scores[start]
            way = passed / widths[piece]
            height = heights[start] + passed * (slope + way * (chord - slope + (way - 1) * twist))
            curve[point] = min(max(height, curve[point - 1]), heights[stop])
    return curve


@kernel
def add_knots(
    ranks: np.ndarray, expected: np.ndarray, knots: np.ndarray, least: float, out: np.ndarray
) -> bool:
    """Between each two knots mark in `out` the rank that strays most, by over `least` standard errors; if any does."""
    is_changed = False
    for piece in range(len(knots) - 1):
        worst = -1
        most = least
        for point in range(knots[piece] + 1, knots[piece + 1]):
            before = ranks[point] - ranks[knots[piece]]
            after = ranks[knots[piece + 1]] - ranks[point]
            miss = expected[point] - ranks[point]
            # The binomial variance of the count below a point, taken halfway between seen and expected.
            variance = (before + miss / 2) * (after - miss / 2) / (before + after)
            stray = abs(miss) / np.sqrt(max(variance, 1.0))
            if stray > most and min(before, after) >= MIN_GROUP:
                worst = point
                most = stray
        if worst >= 0:
            out[worst] = True
            is_changed = True
    return is_changed


def _spaced_ranks(total: int, n_ranges: float) -> np.ndarray:
    """From 0 to `total`: far apart in the middle, and near in the tails, where values spread fast. Some repeat."""
    n_steps = int(min(n_ranges, tuning.MAX_RANGES)) + 1
    shares = np.sin(np.arange(n_steps + 1) * (np.pi / 2 / n_steps)) ** 2
    # They are counted from the nearer end, so that both tails come in the smallest groups that are allowed.
    from_end = np.floor(total * np.minimum(shares, 1 - shares) / MIN_GROUP) * MIN_GROUP
    ranks = np.where(shares > 0.5, total - from_end, from_end)
    last_from_below = ranks[shares <= 0.5][-1]
    ranks[(shares > 0.5) & (ranks < last_from_below + MIN_GROUP)] = last_from_below
    ranks[-1] = total
    return ranks
