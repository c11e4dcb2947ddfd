"""A distribution function through a few knots.

The sample's own has a step for each unit, and those steps tell who was in it. This one starts from a few
quantiles, and gains a knot only where the units stray from it by more than chance would. Between knots it is
a monotone cubic (Fritsch and Butland, 1984).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from sdv_nogan2.nogan2 import tuning
from sdv_nogan2.nogan2.units import MIN_GROUP

_END_RANK = 2
"""The protected range ends about this many units short of the sample's."""


class Curve(NamedTuple):
    """A distribution function, straight between its points."""

    places: np.ndarray
    rows: np.ndarray  # how many lie below each place


def smooth(
    borders: np.ndarray, holders: np.ndarray, rows: np.ndarray, design_effect: float, strictness: float
) -> Curve:
    """`borders` lie around each distinct value; `holders` and `rows` count the units and rows below each."""
    total = holders[-1]
    n_independent = total / design_effect
    ranks = _spaced_ranks(total, tuning.RANGES * np.sqrt(total))
    candidates = _reaching(holders, ranks)
    borders, holders, rows = borders[candidates], holders[candidates], rows[candidates]
    n_first = max(tuning.KNOTS * np.cbrt(n_independent), n_independent / tuning.UNITS_FOR_A_KNOT)
    knots = _reaching(holders, _spaced_ranks(total, n_first / strictness**0.5))

    def scores(counts: np.ndarray) -> np.ndarray:
        return ndtri((counts + _END_RANK) / (total + 2 * _END_RANK))

    while True:
        points = np.union1d(ranks, holders[knots])
        # Against normal scores a quantile function is nearly straight, in its tails too.
        places = monotone_cubic(scores(holders[knots]), borders[knots], scores(points))
        places = np.maximum.accumulate(np.clip(places, borders[0], borders[-1]))
        places[-1] = borders[-1]
        stretches = np.minimum(np.searchsorted(knots, np.arange(len(borders)), "right"), len(knots) - 1)
        before, after = holders - holders[knots[stretches - 1]], holders[knots[stretches]] - holders
        misses = np.interp(borders, places, points) - holders
        strays = np.abs(misses) / np.sqrt(_chance_variance(before, after, misses))
        strays[np.minimum(before, after) < MIN_GROUP] = 0
        worst = np.lexsort((-strays, stretches))[knots[:-1]]
        worst = worst[strays[worst] > tuning.KNOT_ERRORS * strictness**0.25 * np.sqrt(design_effect)]
        if not len(worst):
            return Curve(places, np.interp(points, holders[knots], rows[knots]))
        knots = np.union1d(knots, worst)


def monotone_cubic(knots: np.ndarray, heights: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Its heights at `points`, which lie within the knots. The knots rise, and their heights never fall."""
    widths = knots[1:] - knots[:-1]
    chords = (heights[1:] - heights[:-1]) / widths
    slopes = np.full(len(knots), chords[0])
    if len(chords) > 1:
        # A weighted harmonic mean of the chords on either side, and at each end the slope of a parabola.
        left, right = 2 * widths[1:] + widths[:-1], widths[1:] + 2 * widths[:-1]
        with np.errstate(divide="ignore", over="ignore"):
            slopes[1:-1] = (left + right) / (left / chords[:-1] + right / chords[1:])
        for end, inner in ((0, 1), (-1, -2)):
            bend = (chords[end] - chords[inner]) * widths[end] / (widths[end] + widths[inner])
            slopes[end] = max(chords[end] + bend, 0)
    piece = knots[1:-1].searchsorted(points, "right")
    passed, chord, start = points - knots[piece], chords[piece], slopes[piece]
    way, twist = passed / widths[piece], start + slopes[piece + 1] - 2 * chord
    return heights[piece] + passed * (start + way * (chord - start + (way - 1) * twist))


def _chance_variance(before: np.ndarray, after: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """The binomial variance of the count below a point, taken halfway between seen and expected."""
    return np.maximum((before + misses / 2) * (after - misses / 2) / (before + after), 1)


def _spaced_ranks(total: int, n_ranges: float) -> np.ndarray:
    """From 0 to `total`: far apart in the middle, and near in the tails, where values spread fast."""
    ranks = total * np.sin(np.linspace(0, np.pi / 2, int(min(n_ranges, tuning.MAX_RANGES)) + 2)) ** 2
    ranks = np.unique(ranks // MIN_GROUP) * MIN_GROUP
    return np.concatenate(([0], ranks[(ranks > 0) & (ranks <= total - MIN_GROUP)], [total]))


def _reaching(holders: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    return np.unique(np.searchsorted(holders, ranks))
