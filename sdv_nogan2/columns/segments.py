"""Cut a column's numbers into segments that keep its distribution and describe no single unit.

A value that many units hold is a *point mass*, a segment of its own. The other values are replaced by narrow ranges
along a smooth curve, which keeps their sum.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from sdv_nogan2.columns.extremes import End, protected_ends
from sdv_nogan2.columns.order_statistics import search, tally
from sdv_nogan2.columns.smoothing import smooth
from sdv_nogan2.columns.sums import Curve, Tally
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.units import MIN_GROUP, Units


class Segments(NamedTuple):
    """Closed, ascending intervals that do not overlap: int64 ticks or float64."""

    low: np.ndarray
    high: np.ndarray
    counts: np.ndarray

    @classmethod
    def joined(cls, parts: list["Segments"]) -> "Segments":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class ValueCounts(NamedTuple):
    """The distinct numbers in order, with the rows and the units that hold each."""

    values: np.ndarray
    rows: np.ndarray
    holders: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray, units: Units) -> "ValueCounts":
        values, rows = tally(numbers)
        if not units.repeat:
            return cls(values, rows, rows)
        return cls(values, rows, units.count(search(values, numbers)))

    def take(self, which: np.ndarray | slice) -> "ValueCounts":
        return ValueCounts(self.values[which], self.rows[which], self.holders[which])


def exact_segments(numbers: np.ndarray) -> Segments:
    """A point mass for every value."""
    values, counts = np.unique(numbers, return_counts=True)
    return Segments(values, values, counts.astype(float))


def protected_segments(numbers: np.ndarray, units: Units, strictness: float = 1.0) -> Segments:
    """Point masses and ranges. A higher `strictness` asks more evidence of a mass, and of a bend in the curve."""
    if len(numbers) == 0:
        return exact_segments(numbers)
    ends = protected_ends(numbers, units)
    bounds = (ends[0].bound, ends[1].bound)
    numbers = np.clip(numbers, *bounds)
    counted = ValueCounts.of(numbers, units)
    masses, rest = _take_out_point_masses(counted, bounds, strictness)
    if not len(rest.values):
        return masses

    design_effect = _design_effect(numbers, counted, units)
    parts = [masses]
    for start, stop in pairwise([0, *_wide_gaps(rest.values, rest.holders), len(rest.values)]):
        stretch = rest.take(slice(start, stop))
        span = _Extent(stretch, _ends_of_stretch(stretch, ends), masses.low)
        curve = smooth(span.tally, design_effect, strictness)
        parts.append(span.cut(curve, len(numbers)))
    low, high, counts = Segments.joined(parts)
    order = np.argsort(low, kind="stable")
    return Segments(low[order], high[order], counts[order])


def _design_effect(numbers: np.ndarray, counted: ValueCounts, units: Units) -> float:
    """How many holders of values are worth one independent unit."""
    if not units.repeat:
        return 1.0
    of_rows = units.design_effect(units.persistence(search(counted.values, numbers), True))
    # Counting holders has already taken out the rows that repeat a unit's value exactly.
    return max(of_rows * counted.holders.sum() / len(numbers), 1)


def _take_out_point_masses(
    counted: ValueCounts, bounds: tuple[Any, Any], strictness: float
) -> tuple[Segments, ValueCounts]:
    """The point masses, and the values that are left for the curve."""
    values, rows, holders = counted
    is_mass = _are_point_masses(values, holders, strictness)
    if holders[~is_mass].sum() < MIN_GROUP:
        # With no curve to carry it, a bound that three units reach stays as a value.
        is_mass |= np.isin(values, bounds) & (holders >= 3)
    masses = values[is_mass]
    counts = rows[is_mass].astype(float)

    is_moved = _are_slips(values, holders, is_mass) | _are_odd_codes(values, holders, is_mass)
    if len(masses) and holders[~is_mass & ~is_moved].sum() < MIN_GROUP:
        is_moved = ~is_mass  # too few are left to hide among each other
    if is_moved.any():
        middles = masses[:-1].astype(float) / 2 + masses[1:] / 2
        nearest = np.searchsorted(middles, values[is_moved])
        counts += np.bincount(nearest, rows[is_moved], len(masses))
    return Segments(masses, masses, counts), counted.take(~is_mass & ~is_moved)


def _are_point_masses(values: np.ndarray, holders: np.ndarray, strictness: float) -> np.ndarray:
    """Values that many units hold, or far more or fewer than hold the ticks around them."""
    if len(values) == 1:
        return np.ones(1, bool)
    are_few = len(values) <= tuning.FEW_VALUES
    fewest: float = MIN_GROUP
    if not are_few and np.count_nonzero(holders == 1) > tuning.OPEN_SHARE * holders.sum():
        # Where many values are held once, some reach a few holders by luck, and a point mass would mark those.
        fewest *= max(tuning.LUCK * strictness**0.5, 1)
    is_mass = holders >= max(fewest, holders.sum() // tuning.MAX_POINT_MASSES)
    if values.dtype.kind == "f" or are_few:
        return is_mass
    shared = np.flatnonzero(is_mass)
    is_common = holders[shared] >= tuning.MANY_UNITS * strictness
    is_mass[shared] = is_common | _are_spikes(values, holders, shared, strictness)
    return is_mass


def _are_spikes(values: np.ndarray, holders: np.ndarray, tested: np.ndarray, strictness: float) -> np.ndarray:
    """Whether the holders of each `tested` value are unlike those of the ticks around it, by a Poisson test."""
    first = np.maximum(tested - tuning.SPIKE_NEIGHBOURS, 0)
    last = np.minimum(tested + tuning.SPIKE_NEIGHBOURS, len(values) - 1)
    below = np.append(0, holders.cumsum())
    observed = holders[tested]
    n_ticks = np.maximum(values[last].astype(float) - values[first], 1)
    expected = (below[last + 1] - below[first] - observed) / n_ticks
    deviance = 2 * (xlogy(observed, observed / expected) - observed + expected)
    return deviance > tuning.SPIKE_DEVIANCE * strictness**0.5


def _are_slips(values: np.ndarray, holders: np.ndarray, is_mass: np.ndarray) -> np.ndarray:
    """The few values that lie between those of a long list, such as a list of prices."""
    masses = values[is_mass].astype(float)
    is_a_list = len(masses) > tuning.FEW_VALUES and (
        values.dtype.kind == "f" or np.median(np.diff(masses)) > 1
    )
    if is_a_list:
        is_stray = ~is_mass & (values > masses[0]) & (values < masses[-1])
        if holders[is_stray].sum() < tuning.STRAY_SHARE * holders.sum():
            return is_stray
    return np.zeros(len(values), bool)


def _are_odd_codes(values: np.ndarray, holders: np.ndarray, is_mass: np.ndarray) -> np.ndarray:
    """A few scattered codes, such as -9 and 99 beside answers of 1 to 5. A curve through them would invent others.

    Values are spared where enough units lie between the same two point masses to hide among each other.
    """
    if len(values) <= tuning.FEW_VALUES and holders[~is_mass].sum() < tuning.CODE_SHARE * holders.sum():
        steps = np.diff(values.astype(float))
        if steps.max(initial=0) > 2 * steps.min(initial=np.inf):
            n_masses_below = np.cumsum(is_mass)
            n_together = np.bincount(n_masses_below, holders * ~is_mass)[n_masses_below]
            return ~is_mass & (n_together < MIN_GROUP)
    return np.zeros(len(values), bool)


def _wide_gaps(values: np.ndarray, holders: np.ndarray) -> list[int]:
    """The values above gaps that no curve should bridge, since they dwarf the spread of the units beside them."""
    n_beside = 2 * MIN_GROUP
    tick = int(values.dtype.kind == "i")
    places = values.astype(float)
    gaps = np.diff(places) - tick
    n_through = np.cumsum(holders)
    # Such a gap is wider than the next ones too, which rules out most at little cost.
    padded = np.concatenate(([0], gaps, [0]))
    wide = np.flatnonzero(gaps > tuning.CHASM * np.maximum(padded[2:], padded[:-2]))
    wide = wide[(n_through[wide] >= n_beside) & (n_through[wide] <= n_through[-1] - n_beside)]
    if not len(wide):
        return []
    spread_below = places[wide] - places[np.searchsorted(n_through, n_through[wide] - n_beside, "right")]
    spread_above = places[np.searchsorted(n_through, n_through[wide] + n_beside)] - places[wide + 1]
    is_wide = gaps[wide] > tuning.CHASM * (np.maximum(spread_below, spread_above) + tick)
    return (wide[is_wide] + 1).tolist()


def _ends_of_stretch(stretch: ValueCounts, of_column: tuple[End, End]) -> tuple[End, End]:
    """Beside a wide gap or a point mass, the end of a stretch is someone's extreme too."""
    low, high = of_column
    has_low = stretch.values[0] == low.bound
    has_high = stretch.values[-1] == high.bound
    if has_low and has_high:
        return of_column
    held = np.repeat(stretch.values, stretch.holders)
    own_low, own_high = protected_ends(held, Units.single(len(held)))
    if not has_low:
        low = own_low
    if not has_high:
        high = own_high
    return low, high._replace(bound=max(low.bound, high.bound))


class _Extent:
    """What a stretch of values spans between its ends, as floats from its middle, less the ticks of point masses."""

    def __init__(self, stretch: ValueCounts, ends: tuple[End, End], masses: np.ndarray) -> None:
        low, high = ends
        self.tick = int(stretch.values.dtype.kind == "i")
        self.first = low.bound
        self.last = high.bound
        self.middle = self.first // 2 + self.last // 2 if self.tick else 0.0
        self.masses = masses[(masses > self.first) & (masses < self.last)]

        values = np.clip(stretch.values, self.first, self.last)
        is_border = np.concatenate(([True], values[1:] != values[:-1], [True]))
        places = self._places(values)
        amounts = (places + self.tick / 2) * stretch.rows
        amounts[0] += low.excess
        amounts[-1] += high.excess
        below = [
            np.append(0.0, each.cumsum())[is_border] for each in (stretch.holders, stretch.rows, amounts)
        ]
        places = places[is_border[1:]]
        between = (places[:-1] + self.tick) / 2 + places[1:] / 2
        borders = np.concatenate((places[:1], between, places[-1:] + self.tick))
        reach = (borders[0] - self._room(low, masses), borders[-1] + self._room(high, masses))
        self.tally = Tally(borders, below[0], below[1], below[2], reach, bool(self.tick))

    def _room(self, end: End, masses: np.ndarray) -> float:
        """How far past an end the curve may go. It stops short of the next point mass."""
        ahead = (masses.astype(float) - float(end.bound)) * np.sign(end.reach)
        room = min(abs(end.reach), 0.99 * ahead[ahead >= 0].min(initial=np.inf))
        return np.floor(room) if self.tick else room

    def _places(self, values: np.ndarray) -> np.ndarray:
        """Where each value's tick starts."""
        return (values - self.middle - self.tick * np.searchsorted(self.masses, values)).astype(float)

    def cut(self, curve: Curve, n_rows: int) -> Segments:
        """Ranges between the curve's points and the point masses, with whole numbers of rows."""
        if self.first == self.last:
            return Segments(np.array([self.first]), np.array([self.last]), curve.rows[-1:])
        holes = self._places(self.masses)
        start, stop = self.tally.borders[[0, -1]]
        cuts = np.concatenate((curve.places, holes, [start, stop]))
        if self.tick:
            cuts = _with_full_ticks_apart(np.unique(np.rint(cuts)), curve, n_rows)
            first = self.first + int(cuts[0] - start)
            last = self.last + int(cuts[-1] - stop)
            cuts = cuts[1:-1]
            ticks = self.middle + cuts.astype(np.int64)
            starts = ticks + np.searchsorted(holes, cuts, "right")
            ends = ticks + np.searchsorted(holes, cuts, "left") - 1
        else:
            first = cuts.min()
            last = cuts.max()
            cuts = np.unique(cuts)[1:-1]
            is_hole = np.isin(cuts, holes)
            starts = np.where(is_hole, np.nextafter(cuts, np.inf), cuts)
            ends = np.where(is_hole, np.nextafter(cuts, -np.inf), cuts)
        low = np.append(first, starts)
        high = np.append(ends, last)
        rows_below = np.concatenate(([0], np.interp(cuts, *curve), curve.rows[-1:]))
        counts = np.diff(np.rint(rows_below))
        is_used = (counts > 0) & (low <= high)
        return Segments(low[is_used], high[is_used], counts[is_used] * (counts.sum() / counts[is_used].sum()))


def _with_full_ticks_apart(cuts: np.ndarray, curve: Curve, n_rows: int) -> np.ndarray:
    """Cut around each tick that has several rows, as an age has, since a rule may turn on any one value."""
    if cuts[-1] - cuts[0] >= curve.rows[-1]:
        return cuts
    ticks = np.arange(cuts[0], cuts[-1] + 1)
    fewest = max(MIN_GROUP / 2, n_rows / tuning.MAX_POINT_MASSES)
    is_full = np.diff(np.interp(ticks, *curve)) >= fewest
    return np.union1d(cuts, np.concatenate([ticks[:-1][is_full], ticks[1:][is_full]]))


def with_tails(segments: Segments, floor: float, ceiling: float) -> Segments:
    """Let each end that is not a point mass trail off past the observed values, within the limits."""
    low, high, counts = segments
    if len(counts) < 4:
        return segments
    counts = counts.copy()
    tick = int(low.dtype.kind == "i")
    is_mass = (low == high) & (counts >= MIN_GROUP)
    middles = low / 2 + high / 2
    median = middles[np.searchsorted(counts.cumsum(), counts.sum() / 2)]
    most_added = tuning.TAIL_SUM_SHARE * (np.abs(middles - median) @ counts)
    parts = [Segments(low, high, counts)]

    def reaches(edge: Any, inner: Any) -> np.ndarray:
        """How far past the `edge` each part of a tail begins and ends. Each is as wide as from `inner` to it."""
        borders = edge + (float(edge) - inner) * np.arange(len(tuning.TAIL_SHARES) + 1)
        return np.abs(np.clip(borders, floor, ceiling) - edge).astype(low.dtype)

    def rows_of(borders: np.ndarray, end: int) -> np.ndarray:
        """What each part takes from the end segment: little enough that a heavy tail keeps its sum."""
        rows = np.array(tuning.TAIL_SHARES) * counts[end]
        added = rows @ (borders[:-1] / 2 + borders[1:] / 2 + (high[end] / 2 - low[end] / 2))
        return rows * min(most_added / added, 1)

    down = reaches(low[0], high[2])
    if not is_mass[0] and (np.diff(down) > tick).all():
        tail = Segments(low[0] - down[1:], low[0] - (down[:-1] + tick), rows_of(down, 0))
        counts[0] -= tail.counts.sum()
        parts.insert(0, Segments(tail.low[::-1], tail.high[::-1], tail.counts[::-1]))
    up = reaches(high[-1], low[-3])
    if not is_mass[-1] and (np.diff(up) > tick).all():
        tail = Segments(high[-1] + (up[:-1] + tick), high[-1] + up[1:], rows_of(up, -1))
        counts[-1] -= tail.counts.sum()
        parts.append(tail)
    return Segments.joined(parts)
