"""Tell, by their values, which two columns are coordinates, and which column names their districts."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from sdv_nogan2.columns.codecs import CategoryCodec, QuantityCodec
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.rules.training_table import TrainingTable

_SEARCH_ROWS = 3000
_FEWEST_VALUES = 50

_COMMON_SHARE = 0.1
"""Of the rows. No one coordinate has so many."""

_NARROWEST = 1 / 6
"""Of a map's longer side, the shorter. Both are in degrees, and Chile's is about a fifth."""

_OPEN_SEA = 4.5
"""Degrees around latitude and longitude 0 in which there is no land, and in which exchange rates and ratios lie."""

_CLUSTERED = 0.85
"""A map fills under this share of the squares that it would if it were even within each sixteenth."""

_DISTRICT_SPREAD = 0.15
"""The share of the coordinates' variance that may be left within a category, for it to count as a district."""


def find_coordinates(training: TrainingTable, least_units: int) -> Iterator[list[int]]:
    """Neighbouring columns whose values could be degrees, and cluster as places do."""
    rulers = training.rulers
    numbers = [column for column in training.numbers if column in rulers and column < training.n_own]
    degrees = [
        column
        for column in numbers
        if training.may_compute(column)
        and _could_be_degrees(rulers[column])
        and training.codes[column].max() >= _FEWEST_VALUES
    ]
    taken = None
    for first, second in pairwise(degrees):
        if first == taken or second - first > 2 or not _could_be_a_map(rulers[first], rulers[second]):
            continue
        points = np.array([training.amounts(first), training.amounts(second)])
        rows = np.flatnonzero(~np.isnan(points).any(0))
        if len(training.units.take(rows)) >= least_units and _cluster(points[:, rows[:_SEARCH_ROWS]]):
            taken = second
            yield [first, second]


def _could_be_degrees(ruler: QuantityCodec) -> bool:
    low, high = ruler.extent
    if max(-low, high) > 180 or ruler.counts.max() >= _COMMON_SHARE * ruler.counts.sum():
        return False
    if ruler.decimals == 2:
        # Two decimal places are as likely to be cents, unless the values keep far from zero.
        return min(abs(low), abs(high)) > high - low
    return ruler.decimals is None or ruler.decimals > 2


def _could_be_a_map(first: QuantityCodec, second: QuantityCodec) -> bool:
    """Amounts, rates and scores lie about zero, or begin near it. In degrees that is mostly open sea."""
    extents = np.array([first.extent, second.extent])
    widths = np.ptp(extents, axis=1)
    has_latitude = np.abs(extents).max(1).min() <= 90
    distances = np.maximum(np.maximum(extents[:, 0], -extents[:, 1]), 0)
    is_elsewhere = (distances > widths / 3).any() or extents.min() < -20
    is_elsewhere &= np.abs(extents).max() > _OPEN_SEA
    return bool(has_latitude and is_elsewhere and widths.min() >= _NARROWEST * widths.max())


def _cluster(points: np.ndarray) -> bool:
    """A curve or a band is no map: along it, one coordinate tells the other."""
    n_points: int = points.shape[1]
    levels = (np.argsort(np.argsort(points, kind="stable")) + 0.5) / n_points
    if abs(np.corrcoef(levels)[0, 1]) > 0.95:
        return False
    side = int(np.sqrt(n_points) * 1.5)
    squares = (levels * side).astype(np.intp)
    sixteenths = label_columns(squares * 4 // side)
    shuffled = np.lexsort((np.random.default_rng(0).random(n_points), sixteenths))
    mixed = squares.copy()
    mixed[1, np.argsort(sixteenths, kind="stable")] = squares[1, shuffled]
    return bool(label_columns(squares).max() < _CLUSTERED * label_columns(mixed).max())


def find_district(
    training: TrainingTable, points: np.ndarray, rows: np.ndarray, most_labels: int
) -> int | None:
    """The category within whose labels the points of these rows lie closest, if they lie close."""
    own = points[:, rows]
    scaled = (own - own.mean(1, keepdims=True)) / own.std(1, keepdims=True)
    spreads = {
        column: _spread_within(training.codes[column, rows], scaled)
        for column, codec in enumerate(training.codecs[: training.n_own])
        if isinstance(codec, CategoryCodec)
        and 1 < len(codec.counts) <= most_labels
        and training.may_compute(column)
    }
    close = [column for column, spread in spreads.items() if spread < _DISTRICT_SPREAD]
    return min(close, key=spreads.__getitem__, default=None)


def _spread_within(groups: np.ndarray, scaled: np.ndarray) -> float:
    """The mean variance within groups, of two coordinates that each have a variance of 1."""
    sizes = np.bincount(groups)
    sums = np.array([np.bincount(groups, axis) for axis in scaled])
    within = scaled.size - np.sum(sums**2 / np.maximum(sizes, 1))
    return float(within / 2 / (len(groups) - np.count_nonzero(sizes) + 1))
