"""Spots on a map at which rows pile up. Sixty fixes within a few metres may be one home."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from sdv_nogan2.checks.leaks.secret import CAME_BACK, Leak, Secret
from sdv_nogan2.columns.order_statistics import quantile
from sdv_nogan2.columns.people import People
from sdv_nogan2.columns.people.facts import LONG_LIST, Sample
from sdv_nogan2.columns.people.findings import Others
from sdv_nogan2.columns.people.profile import Profile
from sdv_nogan2.engine.units import MIN_GROUP

_RADII = (50, 250)
"""In metres: the error of a satellite fix, and of one by radio masts."""

_METRES_IN_A_DEGREE = 100_000
_SURROUNDINGS = 3
"""In radii. A spot holds two thirds of the points within this reach; a road holds a third, and a town a ninth."""

_OPEN_SEA = 4
"""No land lies within so many degrees of latitude and longitude 0, where shares and ratios pile up."""

_TOWN = 1000
_PILE = 2 * MIN_GROUP
_MOST_APART = 3
_MOST_CONTROLS = 2000


@dataclass(frozen=True, eq=False)
class Spots(Secret):
    """Points are in radii."""

    axes: list[Profile]
    radius: float  # in the columns' own unit
    centres: np.ndarray  # (spots, 2)
    controls: np.ndarray  # (points, 2) where a sample may have rows, and should have no pile

    def leaks(self, made: pd.DataFrame) -> Iterator[Leak]:
        names = [axis.name for axis in self.axes]
        if set(names) <= set(made):
            points = _points(made[names], self.radius)
            tree = KDTree(points[np.isfinite(points).all(1)])
            found, control = (_are_piles(tree, one, MIN_GROUP - 2) for one in (self.centres, self.controls))
            yield Leak.weigh(names, found, [control])

    def withhold(self, people: People) -> People:
        points = _points(pd.concat([axis.values for axis in self.axes], axis=1), self.radius)
        is_placed = np.isfinite(points).all(1)
        distances, nearest = KDTree(self.centres).query(points[is_placed], p=np.inf)
        groups = np.full(len(points), -1)
        groups[is_placed] = np.where(distances <= _SURROUNDINGS / 2, nearest, -1)
        sample = people.sample
        fixed = [sample.profiles[column].name for column in sample.fixed_by(groups[sample.rows])]
        axes = [axis.name for axis in self.axes]
        facts = list(dict.fromkeys([*axes, *fixed]))
        return replace(people, others=[*people.others, Others(groups, facts, CAME_BACK, axes)])


def _points(axes: pd.DataFrame, radius: float) -> np.ndarray:
    return axes.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan) / radius


def _are_piles(tree: KDTree, places: np.ndarray, fewest: int) -> np.ndarray:
    near, around = (
        tree.query_ball_point(places, reach, np.inf, return_length=True) for reach in (1, _SURROUNDINGS)
    )
    return (near >= fewest) & (3 * near > 2 * around)


def find_spots(sample: Sample, usable: list[int]) -> Iterator[Spots]:
    """Any two nearby columns of fine numbers may be coordinates, in degrees or in metres."""
    units = {column: _metre(sample, column) for column in usable}
    axes = [column for column, metre in units.items() if metre]
    for first, second in combinations(range(len(axes)), 2):
        pair = [axes[first], axes[second]]
        if second - first > _MOST_APART or units[pair[0]] != units[pair[1]]:
            continue
        points = np.column_stack([sample.amounts(column) for column in pair])
        points = points[np.isfinite(points).all(1)]
        if not len(points) or np.median(np.abs(points).max(1)) < _OPEN_SEA:
            continue
        for radius in np.multiply(_RADII, units[pair[0]]):
            if len(centres := _centres(points / radius)):
                yield Spots(
                    [sample.profiles[j] for j in pair], radius, centres, _controls(points / radius, centres)
                )


def _metre(sample: Sample, column: int) -> float:
    """In the column's unit; 0 if its values could not place things to within a few metres, across a town."""
    if sample.profiles[column].sdtype != "numerical" or sample.n_values[column] < LONG_LIST:
        return 0
    amounts = sample.amounts(column)
    amounts = amounts[np.isfinite(amounts)]
    low = quantile(amounts, 0.1)
    high = quantile(amounts, 0.9)
    metre = 1 / _METRES_IN_A_DEGREE if max(-low, high) <= 360 else 1
    # A map's grid puts its origin far outside the map.
    could_be_on_a_map = metre < 1 or min(abs(low), abs(high)) >= _METRES_IN_A_DEGREE / 10
    is_fine = sample.step(column) <= metre * _RADII[0] / 4
    return metre if could_be_on_a_map and is_fine and high - low >= metre * _TOWN else 0


def _centres(points: np.ndarray) -> np.ndarray:
    """Of the piles. Rows at the very same point count once, since those are left to `Records`."""
    points = points[~pd.Index(points[:, 0] + 1j * points[:, 1]).duplicated()]
    squares = np.floor(points / 2)
    cells = pd.factorize(squares[:, 0] + 1j * squares[:, 1])[0]
    sizes = np.bincount(cells)
    # A pile may lie across four squares.
    is_full = 4 * sizes > _PILE
    if not is_full.any():
        return points[:0]
    means = np.column_stack([np.bincount(cells, axis) for axis in points.T])[is_full] / sizes[is_full, None]
    means = means[_are_piles(KDTree(points), means, _PILE)]
    if not len(means):
        return means
    pairs = KDTree(means).query_pairs(1, np.inf, output_type="ndarray")
    piles = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (len(means),) * 2))[1]
    return pd.DataFrame(means).groupby(piles).mean().to_numpy()


def _controls(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The real points that are in no pile, and places beside the piles."""
    scattered = points[KDTree(centres).query(points, p=np.inf)[0] > 2 * _SURROUNDINGS]
    beside = centres[:, None] + 2 * _SURROUNDINGS * np.array([[0, 1], [1, 0], [0, -1], [-1, 0]])
    return np.concatenate([scattered[:_MOST_CONTROLS], beside.reshape(-1, 2)])
