"""Make a smooth distribution function keep the sum of the numbers that it stands for.

A curve that is right by ranks can be far out by amounts: in a heavy tail, a few units hold much of the total. So each
*piece* of the curve, from one knot to the next, is compared with the sum of its own rows. A piece that is far out is
split, and one that has too few units for that is laid evenly about their mean. What is left over is small, and all the
other pieces bend alike to take it up, so that a column with no heavy tail gives away only its mean.
"""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine import tuning

_LEAST_ROOM = 0.02
"""Of a piece's width, between its mean and either end, so that its rows do not all get one value."""

_LEAST_FILL = 0.1
"""Of the room that each row of a piece has, which its range covers."""

_MOST_RANGES = 9
"""For one piece."""


class Curve(NamedTuple):
    """A distribution function, straight between its points."""

    places: np.ndarray
    rows: np.ndarray  # how many lie below each place

    def sums(self) -> np.ndarray:
        """Of the rows below each place."""
        middles = self.places[:-1] / 2 + self.places[1:] / 2
        return np.concatenate(([0.0], (middles * (self.rows[1:] - self.rows[:-1])).cumsum()))


class Tally(NamedTuple):
    """The real numbers. Each array has an entry for each border, and counts what lies below it."""

    borders: np.ndarray  # around each distinct value
    holders: np.ndarray
    rows: np.ndarray
    sums: np.ndarray
    reach: tuple[float, float]  # the least and greatest places that a curve may be taken to
    is_whole: bool  # whether values take up whole ticks

    def tolerance(self, strictness: float) -> float:
        """How far out the sum of a piece may be: a part of the total's standard error, were its tails light."""
        middle = self.rows.searchsorted(self.rows[-1] / 2)
        n_more_above = self.rows[-1] - 2 * self.rows[middle]
        deviations = self.sums[-1] - 2 * self.sums[middle] - n_more_above * self.borders[middle]
        return tuning.SUM_ERRORS * strictness**0.5 * abs(deviations) / np.sqrt(self.holders[-1])


class Pieces:
    """A curve beside the real sums. `knots` are among its points, and `sums` are of the real rows below each."""

    def __init__(self, curve: Curve, knots: np.ndarray, sums: np.ndarray, tolerance: float) -> None:
        self._curve = curve
        self._knots = knots
        self._tolerance = tolerance
        self._sums = np.diff(sums)
        self._misses = self._sums - np.diff(curve.sums()[knots])
        self._owners = knots[1:-1].searchsorted(np.arange(len(curve.places)), "right")
        self._moves = self._fullest_bend()
        self._slack = np.diff(Curve(self._moves, curve.rows).sums()[knots])
        self.are_far_out = np.abs(self._misses) > tolerance
        # A curve of few points cannot bend much, so more of its pieces need correcting on their own.
        while abs(left := self._misses @ ~self.are_far_out) > self._slack @ ~self.are_far_out + tolerance / 4:
            self.are_far_out[np.argmax(np.sign(left) * self._misses * ~self.are_far_out)] = True

    def with_sums_kept(self, tally: Tally) -> Curve:
        """The curve once the pieces that are far out lie about their means, and the others have bent."""
        places, rows = self._bent()
        if not self.are_far_out.any():
            return Curve(places, rows)
        limits = places[self._knots]
        limits[[0, -1]] = tally.reach
        parts = []
        for piece, is_far_out in enumerate(self.are_far_out):
            points = slice(self._knots[piece], self._knots[piece + 1] + 1)
            part = np.array([places[points], rows[points]])
            if is_far_out:
                part = part[:, [0, -1]]
                mean = self._sums[piece] / (part[1, 1] - part[1, 0])
                part[0] = _about(mean, limits[piece], limits[piece + 1], tally.is_whole)
                part = _narrowed(part, 2 * self._tolerance, tally.is_whole)
            parts.append(part)
        return Curve(*np.hstack(parts))

    def _fullest_bend(self) -> np.ndarray:
        """How far each point may move: along a parabola that is 0 at the knots, and keeps the points in order."""
        places = self._curve.places
        starts = places[self._knots[self._owners]]
        widths = places[self._knots[self._owners + 1]] - starts
        ways = (places - starts) / np.where(widths > 0, widths, 1)
        return ways * (1 - ways) * widths / 2

    def _bent(self) -> Curve:
        is_bent = ~self.are_far_out
        slack = self._slack @ is_bent
        if not slack > 0:
            return self._curve
        share = np.clip(self._misses @ is_bent, -slack, slack) / slack
        places = self._curve.places + share * self._moves * is_bent[self._owners]
        return Curve(places, self._curve.rows)


def _about(mean: float, least: float, greatest: float, is_whole: bool) -> np.ndarray:
    """The ends of the widest range between the limits that has `mean` in its middle."""
    room = _LEAST_ROOM * (greatest - least)
    mean = min(max(mean, least + room), greatest - room)
    radius = min(mean - least, greatest - mean)
    ends = np.array([mean - radius, mean + radius])
    if is_whole:
        start = min(np.rint(ends[0]), np.floor(mean))
        ends = np.array([start, max(np.rint(2 * mean - start), start + 1)])
    return ends.clip(least, greatest)


def _narrowed(piece: np.ndarray, most_covered: float, is_whole: bool) -> np.ndarray:
    """(2, points) places and rows: a narrow range for each row of an even piece, with gaps between them.

    In a sample of the table's size, all rows lie the same random share of the way across their ranges. So its total
    is uncertain by the width that the ranges cover, and in a heavy tail that would be much of the total.
    """
    (start, stop), (first_row, last_row) = piece
    n_ranges = int(min(last_row - first_row, _MOST_RANGES))
    if stop - start <= most_covered or n_ranges < 2:
        return piece
    room = (stop - start) / n_ranges
    width = room * max(most_covered / (stop - start), _LEAST_FILL)
    middles = start + room * (np.arange(n_ranges) + 0.5)
    places = np.add.outer(middles, [-width / 2, width / 2]).ravel()
    if is_whole:
        places = np.rint(places).clip(start, stop)
    if (np.diff(places) <= 0).any():
        return piece
    rows = np.linspace(first_row, last_row, n_ranges + 1)
    return np.array([places, np.repeat(rows, 2)[1:-1]])
