"""Two coordinates are drawn as one place: first a small cell of the map, then a point within it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, QuantityCodec
from sdv_nogan2.columns.extremes import protected_range
from sdv_nogan2.columns.order_statistics import inner_range
from sdv_nogan2.engine.counts.limits import Limits
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import LimitsOf, Rule, Solved
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.rules.lookups import LabelKey, Lookup
from sdv_nogan2.rules.maps import find_coordinates, find_district
from sdv_nogan2.rules.training_table import TrainingTable

_CELL_UNITS = 25
_MOST_CELLS = 250

_MARGIN = 0.2
"""A cell's protected range is widened by this share of its width, or its outermost points would be left out."""


@dataclass(frozen=True, eq=False)
class Place(Rule):
    cell: int
    axes: list[int]
    rulers: list[QuantityCodec]
    boxes: np.ndarray  # (axes, low and high, the cell's segments); NaN for the null

    is_drawn_afresh = True

    @property
    def columns(self) -> Sequence[int]:
        return self.cell, *self.axes

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.axes[0]]} and {names[self.axes[1]]} are one place"

    @property
    def subjects(self) -> Sequence[int]:
        return self.axes

    @property
    def named(self) -> Sequence[int]:
        return self.axes

    @property
    def is_firm(self) -> bool:
        return False

    def precursors(self, column: int, placed: Collection[int]) -> Sequence[int]:
        if column in self.axes:
            return [self.cell]
        return []

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return column == self.cell and all(axis in placed for axis in self.axes)

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        """A given point is in the nearest cell or, where cells overlap, in the one whose middle is nearest."""
        if column != self.cell or not all(map(encoded.may_be_settled, self.axes)):
            return None
        points = np.array([encoded.amounts(*pair) for pair in zip(self.axes, self.rulers, strict=True)])
        positions = np.full(encoded.n_rows, np.nan)
        least = np.full(encoded.n_rows, np.inf)
        for cell, (low, high) in enumerate(self.boxes.T):
            outside = np.maximum(np.maximum(low[:, None] - points, points - high[:, None]), 0).sum(0)
            distances = outside + 1e-6 * np.abs(points - (low + high)[:, None] / 2).sum(0)
            positions[distances < least] = cell + 0.5
            least = np.fmin(least, distances)
        return Solved(positions)

    def limits(self, column: int, encoded: EncodedTable, limits_of: LimitsOf) -> Limits | None:
        if column == self.cell or self.cell not in encoded.positions:
            return None
        axis = self.axes.index(column)
        low, high = self.boxes[axis][:, encoded.segments(self.cell)]
        return Limits(low, high, self.rulers[axis], is_asked=True)


def find_places(training: TrainingTable) -> None:
    for axes in find_coordinates(training, least_units=8 * _CELL_UNITS):
        if not training.is_struck_out(axes):
            _add_place(training, axes)


def _add_place(training: TrainingTable, axes: list[int]) -> None:
    """No cell crosses the border of a district, if a column names those."""
    points = np.array([training.amounts(axis) for axis in axes])
    rows = np.flatnonzero(~np.isnan(points).any(0))
    district = find_district(training, points, rows, _MOST_CELLS)
    districts = np.zeros(len(training.rows), np.intp)
    if district is not None:
        districts = training.positions[district].astype(np.intp)
    least = int(
        max(_CELL_UNITS * training.formatting.strictness**0.5, len(training.units) / _MOST_CELLS / 1.2)
    )
    cells = [
        members
        for home in np.unique(districts[rows])
        for members in _cells(points, rows[districts[rows] == home], training.units, least)
    ]

    numbers = np.full(len(training.rows), np.nan)
    for number, members in enumerate(cells):
        numbers[members] = number
    values = pd.Series(numbers, name=f"place of {training.names[axes[0]]} and {training.names[axes[1]]}")
    codec = CategoryCodec.fit(values)
    cell = training.add(values, codec)
    boxes = [_box(points, members, rows, training.units) for members in cells]
    if codec.has_null:
        boxes.insert(0, np.full((2, 2), np.nan))
    training.rules.append(Place(cell, axes, [training.rulers[axis] for axis in axes], np.array(boxes).T))
    if district is not None and not codec.has_null:
        homes = districts[[members[0] for members in cells]]
        training.rules.append(Lookup(LabelKey(cell), district, homes, leads=True))


def _cells(points: np.ndarray, rows: np.ndarray, units: Units, least: int) -> Iterator[np.ndarray]:
    """The rows in each leaf of a k-d tree (Bentley, 1975). Each has at `least` so many units, if the root has."""
    halves = _halves(points, rows, least)
    if not halves or min(len(units.take(half)) for half in halves) < least:
        yield rows
        return
    for half in halves:
        yield from _cells(points, half, units, least)


def _halves(points: np.ndarray, rows: np.ndarray, least: int) -> list[np.ndarray]:
    """Cut the longer side at its widest gap near the middle, if it has one."""
    if len(rows) < 2 * least:
        return []
    longer = max(points[:, rows], key=lambda axis: inner_range(axis, 0.05))
    order = np.argsort(longer, kind="stable")
    edge = max(least, len(rows) // 4)
    gaps = np.diff(longer[order])[edge - 1 : len(rows) - edge]
    if not gaps.any():
        return []
    return np.split(rows[order], [edge + int(gaps.argmax())])


def _box(points: np.ndarray, members: np.ndarray, everywhere: np.ndarray, units: Units) -> np.ndarray:
    """(low and high, axes). Members that are too few to hide among each other may be anywhere."""
    if len(units.take(members)) < 2 * MIN_GROUP:
        members = everywhere
    holders = units.take(members)
    low, high = np.array([protected_range(axis[members], holders) for axis in points]).T
    margin = _MARGIN * (high - low)
    return np.array([low - margin, high + margin])
