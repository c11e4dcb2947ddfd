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
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.rule import LimitsOf, Rule, Solved
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.rules.lookups import LabelKey, Lookup
from sdv_nogan2.rules.training_table import TrainingTable

_CELL_UNITS, _MOST_CELLS = 25, 250
_MARGIN = 0.2
"""A cell's protected range is widened by this share of its width, or its outermost points would be left out."""

_FEWEST_VALUES, _COMMON_SHARE, _SEARCH_ROWS = 50, 0.1, 3000
_CLUSTERED = 0.85
"""A map fills under this share of the squares that it would if it were even within each sixteenth."""

_DISTRICT_SPREAD = 0.15
"""The share of the coordinates' variance that may be left within a category, for it to count as a district."""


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

    def precursors(self, column: int, placed: Collection[int]) -> Sequence[int]:
        return [self.cell] if column in self.axes else []

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return column == self.cell and all(axis in placed for axis in self.axes)

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        if column != self.cell or not all(map(encoded.may_be_settled, self.axes)):
            return None
        points = np.array([encoded.amounts(*pair) for pair in zip(self.axes, self.rulers, strict=True)])
        positions, least = np.full(encoded.n_rows, np.nan), np.full(encoded.n_rows, np.inf)
        for cell, (low, high) in enumerate(self.boxes.T):
            outside = np.maximum(np.maximum(low[:, None] - points, points - high[:, None]), 0).sum(0)
            distances = outside + 1e-6 * np.abs(points - (low + high)[:, None] / 2).sum(0)
            positions[distances < least], least = cell + 0.5, np.fmin(least, distances)
        return Solved(positions)

    def limits(self, column: int, encoded: EncodedTable, limits_of: LimitsOf) -> Limits | None:
        if column == self.cell or self.cell not in encoded.positions:
            return None
        axis = self.axes.index(column)
        low, high = self.boxes[axis][:, encoded.segments(self.cell)]
        return Limits(low, high, self.rulers[axis], is_asked=True)


def find_places(training: TrainingTable) -> None:
    """Among neighbouring columns whose values could be degrees, and cluster as places do."""
    degrees = [
        column
        for column, ruler in training.rulers.items()
        if column < training.n_own
        and column not in training.dates
        and training.may_compute(column)
        and _could_be_degrees(ruler)
        and training.codes[column].max() >= _FEWEST_VALUES
    ]
    taken: set[int] = set()
    for axes in zip(degrees, degrees[1:], strict=False):
        points = np.array([training.amounts(axis) for axis in axes])
        rows = np.flatnonzero(~np.isnan(points).any(0))
        if (
            axes[1] - axes[0] <= 2
            and axes[0] not in taken
            and len(training.units.take(rows)) >= 8 * _CELL_UNITS
            and _cluster(points[:, rows[:_SEARCH_ROWS]])
        ):
            taken.update(axes)
            _add_place(training, list(axes), points, rows)


def _could_be_degrees(ruler: QuantityCodec) -> bool:
    """Two decimal places are as likely to be cents, unless the values keep far from zero."""
    (low, high), decimals = ruler.extent, 9 if ruler.decimals is None else ruler.decimals
    is_fine = decimals > 2 or decimals == 2 and min(abs(low), abs(high)) > high - low
    return is_fine and max(-low, high) <= 180 and ruler.counts.max() < _COMMON_SHARE * ruler.counts.sum()


def _cluster(points: np.ndarray) -> bool:
    """A curve or a band is no map: along it, one coordinate tells the other."""
    levels = (np.argsort(np.argsort(points, kind="stable")) + 0.5) / points.shape[1]
    if np.abs(points).max(1).min() > 90 or abs(np.corrcoef(levels)[0, 1]) > 0.95:
        return False
    side = int(np.sqrt(points.shape[1]) * 1.5)
    squares = (levels * side).astype(np.intp)
    regions, mixed = label_columns(squares * 4 // side), squares.copy()
    shuffled = np.lexsort((np.random.default_rng(0).random(len(regions)), regions))
    mixed[1, np.argsort(regions, kind="stable")] = squares[1, shuffled]
    return bool(label_columns(squares).max() < _CLUSTERED * label_columns(mixed).max())


def _district(training: TrainingTable, points: np.ndarray, rows: np.ndarray) -> int | None:
    spreads, own = {}, points[:, rows]
    scaled = (own - own.mean(1, keepdims=True)) / own.std(1, keepdims=True)
    for column, codec in enumerate(training.codecs[: training.n_own]):
        if (
            isinstance(codec, CategoryCodec)
            and 1 < len(codec.counts) <= _MOST_CELLS
            and training.may_compute(column)
        ):
            groups = training.codes[column, rows]
            sizes, sums = np.bincount(groups), np.array([np.bincount(groups, axis) for axis in scaled])
            within = 2 * len(rows) - np.sum(sums**2 / np.maximum(sizes, 1))
            spreads[column] = within / 2 / (len(rows) - np.count_nonzero(sizes) + 1)
    best = min(spreads, key=spreads.__getitem__, default=None)
    return best if best is not None and spreads[best] < _DISTRICT_SPREAD else None


def _cells(points: np.ndarray, rows: np.ndarray, units: Units, least: int) -> Iterator[np.ndarray]:
    """A k-d tree (Bentley, 1975), which cuts the longer side at its widest gap near the middle."""
    if len(rows) < 2 * least:
        yield rows
        return
    own = points[:, rows]
    axis = int(inner_range(own[1], 0.05) > inner_range(own[0], 0.05))
    order = np.argsort(own[axis], kind="stable")
    edge = max(least, len(rows) // 4)
    gaps = np.diff(own[axis, order])[edge - 1 : len(rows) - edge]
    halves = np.split(rows[order], [edge + int(gaps.argmax())]) if gaps.any() else []
    if not halves or min(len(units.take(half)) for half in halves) < least:
        yield rows
        return
    for half in halves:
        yield from _cells(points, half, units, least)


def _add_place(training: TrainingTable, axes: list[int], points: np.ndarray, rows: np.ndarray) -> None:
    district = _district(training, points, rows)
    districts = (
        np.zeros(len(training.rows), np.intp)
        if district is None
        else training.positions[district].astype(np.intp)
    )
    least = int(
        max(_CELL_UNITS * training.formatting.strictness**0.5, len(training.units) / _MOST_CELLS / 1.2)
    )
    cells, homes = np.full(len(training.rows), np.nan), []
    boxes: list[np.ndarray] = []
    for home in np.unique(districts[rows]):
        for members in _cells(points, rows[districts[rows] == home], training.units, least):
            # Too few to hide among each other may be anywhere.
            owners, units = members, training.units.take(members)
            if len(units) < 2 * MIN_GROUP:
                owners, units = rows, training.units.take(rows)
            low, high = np.array([protected_range(axis[owners], units) for axis in points]).T
            cells[members] = len(boxes)
            boxes.append(np.array([low - _MARGIN * (high - low), high + _MARGIN * (high - low)]))
            homes.append(home)
    values = pd.Series(cells, name=f"place of {training.names[axes[0]]} and {training.names[axes[1]]}")
    codec = CategoryCodec.fit(values)
    cell, box_array = (
        training.add(values, codec),
        np.array([np.full((2, 2), np.nan)] * codec.has_null + boxes),
    )
    training.rules.append(Place(cell, axes, [training.rulers[axis] for axis in axes], box_array.T))
    if district is not None and not codec.has_null:
        training.rules.append(Lookup(LabelKey(cell), district, np.array(homes), leads=True))
