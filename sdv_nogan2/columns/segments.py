"""Cut a column's numbers into segments that keep its distribution and describe no single unit."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from sdv_nogan2.columns.extremes import protected_range
from sdv_nogan2.columns.order_statistics import search
from sdv_nogan2.columns.smoothing import Curve, smooth
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.units import MIN_GROUP, Units


class Segments(NamedTuple):
    """Closed, ascending intervals that do not overlap: int64 ticks or float64."""

    low: np.ndarray
    high: np.ndarray
    counts: np.ndarray


class Tally(NamedTuple):
    """The distinct numbers in order, with the rows and the units that hold each."""

    values: np.ndarray
    rows: np.ndarray
    holders: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray, units: Units) -> "Tally":
        values, rows = np.unique(numbers, return_counts=True)
        return cls(values, rows, units.count(search(values, numbers)) if units.repeat else rows)


def exact_segments(numbers: np.ndarray) -> Segments:
    values, counts = np.unique(numbers, return_counts=True)
    return Segments(values, values, counts.astype(float))


def protected_segments(numbers: np.ndarray, units: Units, strictness: float = 1.0) -> Segments:
    """A point mass for each value that many units hold, and narrow ranges along a smooth curve for the rest.

    A higher `strictness` asks more evidence of both.
    """
    if len(numbers) == 0:
        return exact_segments(numbers)
    bounds = protected_range(numbers, units)
    numbers = np.clip(numbers, *bounds)
    values, rows, holders = Tally.of(numbers, units)
    design_effect = 1.0
    if units.repeat:
        codes = search(values, numbers)
        # Counting holders has already taken out the rows that repeat a unit's value exactly.
        design_effect = max(
            units.design_effect(units.persistence(codes, True)) * holders.sum() / len(codes), 1
        )
    is_mass = _are_point_masses(values, holders, strictness)
    if holders[~is_mass].sum() < MIN_GROUP:
        # With no curve to carry it, a bound that three units reach stays as a value.
        is_mass |= np.isin(values, bounds) & (holders >= 3)
    masses, is_moved = values[is_mass], _are_moved(values, holders, is_mass)
    counts = rows[is_mass].astype(float)
    if is_moved.any():
        middles = masses[:-1].astype(float) / 2 + masses[1:] / 2
        counts = counts + np.bincount(np.searchsorted(middles, values[is_moved]), rows[is_moved], len(masses))
    is_left = ~(is_mass | is_moved)
    values, holders, rows = values[is_left], holders[is_left], rows[is_left]
    if not len(values):
        return Segments(masses, masses, counts)
    parts = [Segments(masses, masses, counts)]
    for start, stop in pairwise([0, *_chasms(values, holders), len(values)]):
        stretch = _with_ends_pulled_in(values[start:stop], holders[start:stop], bounds)
        is_border = np.concatenate(([True], stretch[1:] != stretch[:-1], [True]))
        held, filled = (np.append(0.0, part[start:stop].cumsum())[is_border] for part in (holders, rows))
        span = _Span(stretch[is_border[1:]], masses)
        parts.append(span.cut(smooth(span.borders, held, filled, design_effect, strictness), len(numbers)))
    low, high, counts = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(low, kind="stable")
    return Segments(low[order], high[order], counts[order])


def _are_point_masses(values: np.ndarray, holders: np.ndarray, strictness: float) -> np.ndarray:
    """Values that many units hold, or far more or fewer than hold the ticks around them."""
    # Where many values are held once, some reach a few holders by luck, and a point mass would mark those.
    is_few = len(values) <= tuning.FEW_VALUES
    is_open = not is_few and np.count_nonzero(holders == 1) > tuning.OPEN_SHARE * holders.sum()
    least = MIN_GROUP * max(tuning.LUCK * strictness**0.5 * is_open, 1)
    is_shared = holders >= max(least, holders.sum() // tuning.MAX_POINT_MASSES)
    if values.dtype.kind == "f" or is_few:
        return is_shared | (len(values) == 1)
    shared = np.flatnonzero(is_shared)
    reach = tuning.SPIKE_NEIGHBOURS
    first, last = np.maximum(shared - reach, 0), np.minimum(shared + reach, len(values) - 1)
    below, held = np.append(0, holders.cumsum()), holders[shared]
    n_ticks = np.maximum(values[last].astype(float) - values[first], 1)
    expected = (below[last + 1] - below[first] - held) / n_ticks
    deviance = 2 * (xlogy(held, held / expected) - held + expected)
    is_spike = deviance > tuning.SPIKE_DEVIANCE * strictness**0.5
    is_shared[shared] = is_spike | (held >= tuning.MANY_UNITS * strictness)
    return is_shared


def _are_moved(values: np.ndarray, holders: np.ndarray, is_mass: np.ndarray) -> np.ndarray:
    """Rare values that join the nearest point mass: too few to hide together, or slips among codes."""
    is_moved = np.zeros(len(values), bool)
    masses = values[is_mass].astype(float)
    if len(masses) > tuning.FEW_VALUES and (values.dtype.kind == "f" or np.median(np.diff(masses)) > 1):
        is_stray = ~is_mass & (values > masses[0]) & (values < masses[-1])
        is_moved = is_stray & (holders[is_stray].sum() < tuning.STRAY_SHARE * holders.sum())
    elif len(values) <= tuning.FEW_VALUES and holders[~is_mass].sum() < tuning.CODE_SHARE * holders.sum():
        # A curve through a few scattered codes, such as -9 and 99 beside answers of 1 to 5, would invent others.
        steps = np.diff(values.astype(float))
        is_moved = ~is_mass & (steps.max(initial=0) > 2 * steps.min(initial=np.inf))
    is_left = ~is_mass & ~is_moved
    return is_moved | is_left & (len(masses) > 0 and holders[is_left].sum() < MIN_GROUP)


def _chasms(values: np.ndarray, holders: np.ndarray) -> list[int]:
    """The values above gaps that no curve should bridge: they dwarf the spread of the units beside them."""
    reach, places = 2 * MIN_GROUP, values.astype(float)
    tick = values.dtype.kind == "i"
    gaps, above = np.diff(places) - tick, np.cumsum(holders)
    beside = np.concatenate(([0], gaps, [0]))
    # Such a gap is wider than the next ones too, which rules out most at little cost.
    wide = np.flatnonzero(gaps > tuning.CHASM * np.maximum(beside[2:], beside[:-2]))
    wide = wide[(above[wide] >= reach) & (above[wide] <= above[-1] - reach)]
    if not len(wide):
        return []
    lower = places[wide] - places[np.searchsorted(above, above[wide] - reach, "right")]
    upper = places[np.searchsorted(above, above[wide] + reach)] - places[wide + 1]
    return (wide[gaps[wide] > tuning.CHASM * (np.maximum(lower, upper) + tick)] + 1).tolist()


def _with_ends_pulled_in(values: np.ndarray, holders: np.ndarray, bounds: tuple[Any, Any]) -> np.ndarray:
    """The end of a stretch beside a chasm or a point mass is someone's extreme too."""
    n_below = np.cumsum(holders)
    ends = values[np.searchsorted(n_below, [1, 2, 3, *(n_below[-1] - [2, 1, 0])]).clip(max=len(values) - 1)]
    low, high = protected_range(ends, Units.single(len(ends)))
    low, high = (
        end if end == bound else pulled
        for end, bound, pulled in zip(values[[0, -1]], bounds, (low, high), strict=True)
    )
    return np.clip(values, low, max(low, high))


class _Span:
    """What some distinct values span, as floats from its middle, less the ticks of point masses."""

    def __init__(self, values: np.ndarray, masses: np.ndarray) -> None:
        self.tick = int(values.dtype.kind == "i")
        self.ends = values[0], values[-1]
        self.middle = values[0] // 2 + values[-1] // 2 if self.tick else 0.0
        self.masses = masses[(masses > values[0]) & (masses < values[-1])]
        places = self._places(values)
        between = (places[:-1] + self.tick) / 2 + places[1:] / 2
        self.borders = np.concatenate((places[:1], between, places[-1:] + self.tick))

    def _places(self, values: np.ndarray) -> np.ndarray:
        """Where each value's tick starts."""
        return (values - self.middle - self.tick * np.searchsorted(self.masses, values)).astype(float)

    def cut(self, curve: Curve, n_rows: int) -> Segments:
        """Ranges between the curve's points and the point masses, with whole numbers of rows."""
        if self.ends[0] == self.ends[1]:
            return Segments(np.array(self.ends[:1]), np.array(self.ends[1:]), curve.rows[-1:])
        holes = self._places(self.masses)
        cuts = np.union1d(np.rint(curve.places) if self.tick else curve.places, holes)
        if self.tick and cuts[-1] - cuts[0] < curve.rows[-1]:
            # Ages, say: a rule may turn on any one value, so a tick with several rows stands alone.
            ticks = np.arange(cuts[0], cuts[-1] + 1)
            least = max(MIN_GROUP / 2, n_rows / tuning.MAX_POINT_MASSES)
            is_full = np.diff(np.interp(ticks, *curve)) >= least
            cuts = np.union1d(cuts, np.r_[ticks[:-1][is_full], ticks[1:][is_full]])
        counts = np.diff(np.rint(np.concatenate(([0], np.interp(cuts[1:-1], *curve), curve.rows[-1:]))))
        if self.tick:
            inner = self.middle + cuts[1:-1].astype(np.int64)
            low, high = (inner + np.searchsorted(holes, cuts[1:-1], side) for side in ("right", "left"))
            high -= 1
        else:
            is_hole = np.isin(cuts[1:-1], holes)
            low, high = (
                np.where(is_hole, np.nextafter(cuts[1:-1], end), cuts[1:-1]) for end in (np.inf, -np.inf)
            )
        low, high = np.append(self.ends[0], low), np.append(high, self.ends[1])
        is_used = (counts > 0) & (low <= high)
        return Segments(low[is_used], high[is_used], counts[is_used] * (counts.sum() / counts[is_used].sum()))


def with_tails(segments: Segments, floor: float, ceiling: float) -> Segments:
    """Let each end that is not a point mass trail off past the observed values, within the limits."""
    low, high, counts = segments
    if len(counts) < 4:
        return segments
    counts = counts.copy()
    tick = 1 if low.dtype.kind == "i" else 0
    pieces = [Segments(low, high, counts)]
    steps = np.arange(len(tuning.TAIL_SHARES) + 1)
    for end, sign, edge, inner in ((0, -1, low[0], high[2]), (-1, 1, high[-1], low[-3])):
        reach = np.abs(np.clip(edge + (float(edge) - inner) * steps, floor, ceiling) - edge).astype(low.dtype)
        if high[end] == low[end] and counts[end] >= MIN_GROUP or (np.diff(reach) <= tick).any():
            continue
        near, far = edge + sign * (reach[:-1] + tick), edge + sign * reach[1:]
        tail_counts = np.array(tuning.TAIL_SHARES) * counts[end]
        counts[end] -= tail_counts.sum()
        if sign > 0:
            pieces.append(Segments(near, far, tail_counts))
        else:
            pieces.insert(0, Segments(far[::-1], near[::-1], tail_counts[::-1]))
    return Segments(*map(np.concatenate, zip(*pieces, strict=True)))
