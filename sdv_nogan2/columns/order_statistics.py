"""Quantiles, ranks, ties and searches by way of one plain sort, which is several times faster than the usual calls."""

from typing import Literal

import numpy as np

from sdv_nogan2.compiled import kernel


def quantile(values: np.ndarray, share: float) -> float:
    """As `np.quantile`, of at least one value and no NaN."""
    return _interpolated(np.sort(values), share)


def inner_range(values: np.ndarray, tail: float) -> float:
    """The range that is left without this share of the values at each end."""
    ordered = np.sort(values)
    return _interpolated(ordered, 1 - tail) - _interpolated(ordered, tail)


def _interpolated(ordered: np.ndarray, share: float) -> float:
    below, fraction = divmod(share * (len(ordered) - 1), 1)
    low = float(ordered[int(below)])
    if not fraction:
        return low
    return low + fraction * (float(ordered[int(below) + 1]) - low)


def ranks(values: np.ndarray) -> np.ndarray:
    """From 1, with ties sharing their mean. A NaN is the least of values."""
    values = np.fmax(values, -np.inf)
    order = values.argsort()
    borders = borders_of_runs(values[order])
    starts = borders[:-1]
    stops = borders[1:]
    ranked = np.empty(len(values))
    ranked[order] = ((starts + stops + 1) / 2).repeat(stops - starts)
    return ranked


def tally(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in order, and how often each comes. There must be no NaN."""
    ordered = np.sort(values)
    borders = borders_of_runs(ordered)
    return ordered[borders[:-1]], borders[1:] - borders[:-1]


def borders_of_runs(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts, and then where the last one stops."""
    is_border = np.ones(len(values) + 1, bool)
    is_border[1:-1] = values[1:] != values[:-1]
    return is_border.nonzero()[0]


def search(ordered: np.ndarray, points: np.ndarray, side: Literal["left", "right"] = "left") -> np.ndarray:
    """As `np.searchsorted`, whose branches the processor can foresee only if the points are in order too."""
    order = np.argsort(points)
    places = np.empty(len(points), np.intp)
    places[order] = ordered.searchsorted(points[order], side)
    return places


def count_ties(values: np.ndarray) -> np.ndarray:
    """The pairs of equal floats along the last axis."""
    return _count_runs(np.sort(values.reshape(-1, values.shape[-1]))).reshape(values.shape[:-1])


@kernel
def _count_runs(ordered: np.ndarray) -> np.ndarray:
    """The pairs of equal values in each sorted row."""
    counts = np.zeros(len(ordered), np.int64)
    for row in range(len(ordered)):
        run = 0
        total = 0
        for place in range(1, ordered.shape[1]):
            # A branch here could not be foreseen.
            run = (run + 1) * (ordered[row, place] == ordered[row, place - 1])
            total += run
        counts[row] = total
    return counts
