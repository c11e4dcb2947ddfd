"""Two numbers whose squares have a fixed sum, as the sine and cosine of an hour or a bearing do.

Neither follows from the other, so no formula or lookup keeps them. A helper says on which quarter of which circle a
point lies, and each axis is then drawn within what that leaves it.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, QuantityCodec
from sdv_nogan2.columns.order_statistics import quantile
from sdv_nogan2.engine.counts.limits import Limits
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import NEARLY_EXACT, LimitsOf, Rule, Solved
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.helpers import NULL
from sdv_nogan2.rules.training_table import TrainingTable

_MOST_CIRCLES = 4
_REACH = 8
"""The numbers after one that are tried as its other axis."""

_GLANCE_ROWS = 40
_FEWEST_VALUES = 6  # of each axis
_FEWEST_UNITS = 2 * MIN_GROUP  # on each circle

_BY_CHANCE = 0.5
"""Of the points, that may still lie on a circle when one axis comes from another row."""

_FINEST = 1e-6
"""Of a radius. Sines have often passed through single precision."""


@dataclass(frozen=True, eq=False)
class Circles(Rule):
    arc: int
    axes: list[int]
    rulers: list[QuantityCodec]
    corners: np.ndarray  # (axes, the arc's segments): its radius, with that axis's sign; NaN for the null
    tolerance: float  # by which rounding may move a point off its circle
    share: float = 1.0

    has_firm_limits = True
    is_drawn_afresh = True

    @property
    def columns(self) -> Sequence[int]:
        return self.arc, *self.axes

    @property
    def subjects(self) -> Sequence[int]:
        return self.axes

    @property
    def named(self) -> Sequence[int]:
        return self.axes

    @property
    def _radii(self) -> np.ndarray:
        sizes = np.abs(self.corners[0])
        return np.unique(sizes[~np.isnan(sizes)])

    def describe(self, names: Sequence[str]) -> str:
        first, second = (names[axis] for axis in self.axes)
        radii = " or ".join(f"{radius:.9g}" for radius in self._radii)
        return f"{first} and {second} lie on a circle of radius {radii}"

    def _points(self, encoded: EncodedTable) -> np.ndarray:
        return np.array([encoded.amounts(*pair) for pair in zip(self.axes, self.rulers, strict=True)])

    def holds(self, encoded: EncodedTable) -> np.ndarray:
        lengths = np.hypot(*self._points(encoded))
        return np.where(np.isnan(lengths), np.nan, _circle_of(lengths, self._radii, self.tolerance) >= 0)

    def breaks(self, encoded: EncodedTable) -> np.ndarray:
        radii = np.abs(self.corners[0, encoded.segments(self.arc)])
        return np.abs(np.hypot(*self._points(encoded)) - radii) > self.tolerance

    def flaws(self, encoded: EncodedTable) -> np.ndarray:
        is_stray = np.isnan(self.corners[0, encoded.segments(self.arc)]) & (self.holds(encoded) == 0)
        return self.breaks(encoded) | (is_stray & (self.share == 1))

    def precursors(self, column: int, placed: Collection[int]) -> Sequence[int]:
        return [self.arc] if column in self.axes else []

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return column == self.arc and all(axis in placed for axis in self.axes)

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        """A given point is on the arc whose middle is nearest."""
        if column != self.arc or not all(map(encoded.may_be_settled, self.axes)):
            return None
        points = self._points(encoded)
        distances = np.hypot(*(points[:, :, None] - self.corners[:, None] / np.sqrt(2)))
        nearest = np.nan_to_num(distances, nan=np.inf).argmin(1)
        return Solved(np.where(np.isnan(points).any(0), np.nan, nearest + NULL))

    def limits(self, column: int, encoded: EncodedTable, limits_of: LimitsOf) -> Limits | None:
        if column == self.arc or self.arc not in encoded.positions:
            return None
        axis = self.axes.index(column)
        corners = self.corners[axis, encoded.segments(self.arc)]
        radii = np.abs(corners)
        other = encoded.amounts(self.axes[1 - axis], self.rulers[1 - axis])
        # Just inside the tolerance, so that a value at a limit does not break the rule.
        margin = 0.99 * self.tolerance
        near = np.sqrt(np.fmax((radii - margin) ** 2 - other**2, 0))
        far = np.sqrt(np.fmax((radii + margin) ** 2 - np.nan_to_num(other) ** 2, 0))
        near[near == 0] = -_FINEST * radii[near == 0]  # the sine of a half turn is dust of either sign
        low, high = np.sort([near, far] * np.sign(corners), axis=0)
        return Limits(low, high, self.rulers[axis], is_asked=True)


def find_circles(training: TrainingTable) -> None:
    dates = training.dates
    free = [
        column
        for column in training.rulers
        if column < training.n_own
        and column not in dates
        and training.may_compute(column)
        and training.codes[column].max() >= _FEWEST_VALUES
    ]
    while free:
        first = free.pop(0)
        for second in free[:_REACH]:
            if not training.is_struck_out([first, second]) and _add_circles(training, [first, second]):
                free.remove(second)
                break


def _add_circles(training: TrainingTable, axes: list[int]) -> bool:
    """Whether there were any."""
    rulers: list[QuantityCodec] = [training.codecs[axis] for axis in axes]  # type: ignore[misc]
    glance = np.hypot(*(training.amounts(axis)[:_GLANCE_ROWS] for axis in axes))
    rounding = math.hypot(*(ruler.resolution for ruler in rulers)) / 2
    tolerance = max(rounding, _FINEST * np.fmax.reduce(glance, initial=0))
    if np.count_nonzero(np.diff(np.sort(glance)) > 2 * tolerance) > 2 * _MOST_CIRCLES:
        return False

    points = np.array([training.amounts(axis) for axis in axes])
    lengths = np.hypot(*points)
    is_present = ~np.isnan(lengths)
    radii = _common_radii(lengths, tolerance, training)
    if not len(radii):
        return False
    circles = _circle_of(lengths, radii, tolerance)
    share = float(np.mean(circles[is_present] >= 0))
    shuffled = np.hypot(points[0, is_present], np.roll(points[1, is_present], 1))
    if share < NEARLY_EXACT or np.mean(_circle_of(shuffled, radii, tolerance) >= 0) > _BY_CHANCE:
        return False

    arcs = np.where(circles < 0, 0, 1 + 4 * circles + 2 * (points[0] < 0) + (points[1] < 0))
    is_shared = (arcs > 0) & (training.units.count(arcs) >= MIN_GROUP)[arcs]
    if not is_shared.any():
        return False
    name = f"arc of {training.names[axes[0]]} and {training.names[axes[1]]}"
    values = pd.Series(np.where(is_shared, arcs - 1, np.nan), name=name)
    codec = CategoryCodec.fit(values)
    kept = np.unique(arcs[is_shared] - 1)
    corners = radii[kept // 4] * np.where([kept & 2, kept & 1], -1, 1)
    corners = np.pad(corners, [(0, 0), (int(codec.has_null), 0)], constant_values=np.nan)
    training.rules.append(Circles(training.add(values, codec), axes, rulers, corners, tolerance, share))
    return True


def _common_radii(lengths: np.ndarray, tolerance: float, training: TrainingTable) -> np.ndarray:
    """Each in the fewest digits that suit its points. There are none if they are too many, or blur into each other."""
    rows = np.argsort(lengths)[: np.count_nonzero(~np.isnan(lengths))]
    radii: list[float] = []
    for run in np.split(rows, np.flatnonzero(np.diff(lengths[rows]) > 2 * tolerance) + 1):
        if len(run) < _FEWEST_UNITS or len(training.units.take(run)) < _FEWEST_UNITS:
            continue
        radius = _shortest_radius(lengths[run], tolerance)
        if radius is None or len(radii) == _MOST_CIRCLES:
            return np.empty(0)
        radii.append(radius)
    return np.array(radii)


def _shortest_radius(ordered: np.ndarray, tolerance: float) -> float | None:
    """One that nearly all of these lengths are near, if there is any."""
    n_strays = math.ceil((1 - NEARLY_EXACT) * len(ordered))
    if ordered[-1 - n_strays] - ordered[n_strays] > 2 * tolerance:
        return None
    middle = quantile(ordered, 0.5)
    for digits in range(9):
        radius = float(f"{middle:.{digits}e}")
        if np.count_nonzero(np.abs(ordered - radius) <= tolerance) / len(ordered) >= NEARLY_EXACT:
            return radius
    return None


def _circle_of(lengths: np.ndarray, radii: np.ndarray, tolerance: float) -> np.ndarray:
    """The place of each length among the radii; -1 if it is none of them."""
    is_on = np.abs(lengths[:, None] - radii) <= tolerance
    return np.where(is_on.any(1), is_on.argmax(1), -1)
