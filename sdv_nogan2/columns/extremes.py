"""The ends of a column: how far in each is pulled, and the little that is remembered of the units beyond it."""

from typing import Any, NamedTuple

import numpy as np

from sdv_nogan2.engine.units import MIN_GROUP, Units

_DWARFING = 10
"""A unit dwarfs the next four if it lies this many times as far from the median as they do on average."""

_RUNG = 2 ** (1 / 3)
"""A distance past a bound is known only as the nearest power of this, so that no extreme can be worked out."""

_REACH = 0.8
"""Of that distance, which a value may go. It is too little to get to the extreme, however that was rounded."""


class End(NamedTuple):
    """Numbers are clipped to the `bound`, which is a real value only where several units share it."""

    bound: Any
    overshoot: float = (
        0.0  # roughly how far past it the clipped rows lay, on average; negative at the low end
    )
    n_rows: int = 0  # that were clipped

    @property
    def excess(self) -> float:
        """About what clipping took from the sum."""
        return self.overshoot * self.n_rows

    @property
    def reach(self) -> float:
        """How far past the bound a value may lie, to make up for that."""
        return _REACH * self.overshoot


def protected_ends(numbers: np.ndarray, units: Units) -> tuple[End, End]:
    """The low end and the high one. Too few values to hide among give way to one round number between them."""
    if len(units) < MIN_GROUP:
        # Each distinct number has to count as a unit.
        distinct = np.unique(numbers)
        if len(distinct) < MIN_GROUP:
            middle = End(_round_number(distinct[0], distinct[-1], len(units)))
            return middle, middle
        return protected_ends(distinct, Units.single(len(distinct)))
    return _end(numbers, units, -1), _end(numbers, units, 1)


def protected_range(numbers: np.ndarray, units: Units) -> tuple[Any, Any]:
    """The bounds alone."""
    low, high = protected_ends(numbers, units)
    return low.bound, high.bound


def _end(numbers: np.ndarray, units: Units, sign: int) -> End:
    """The bound lies halfway between the second and third units. Those that dwarf the rest leave no trace."""
    furthest = numbers
    if units.repeat:
        further = np.maximum if sign > 0 else np.minimum
        furthest = further.reduceat(numbers[units.by_unit], units.starts)
    outer_units = _outermost(furthest, sign)
    outermost = furthest[outer_units]
    if outermost[0] == outermost[2]:
        return End(outermost[0])
    n_dwarfing = _count_dwarfing(numbers, units, outer_units, sign)
    if n_dwarfing:
        return End(_halfway(outermost[n_dwarfing + 1], outermost[n_dwarfing]))
    bound = _halfway(outermost[2], outermost[1])
    beyond = numbers[numbers > bound] if sign > 0 else numbers[numbers < bound]
    overshoot = np.abs(beyond.astype(float) - float(bound)).sum() / max(len(beyond), 1)
    if not 0 < overshoot < np.inf:
        return End(bound)
    rung = np.rint(np.log(overshoot) / np.log(_RUNG))
    return End(bound, sign * _RUNG**rung, len(beyond))


def _outermost(numbers: np.ndarray, sign: int) -> np.ndarray:
    """The indices of six numbers, from the end inwards."""
    count = min(MIN_GROUP + 1, len(numbers))
    if sign > 0:
        indices = np.argpartition(numbers, -count)[-count:]
        return indices[np.argsort(numbers[indices])[::-1]]
    indices = np.argpartition(numbers, count - 1)[:count]
    return indices[np.argsort(numbers[indices])]


def _count_dwarfing(numbers: np.ndarray, units: Units, outer_units: np.ndarray, sign: int) -> int:
    """How many of the outermost units, two at most, dwarf the next ones. A unit counts with all its rows."""
    # A unit with most of the rows would be their median itself.
    one_each = numbers[units.first_rows] if units.repeat else numbers
    middle = len(one_each) // 2
    median = float(np.partition(one_each, middle)[middle])
    distances = np.maximum(sign * (numbers - median), 0)
    if units.repeat:
        distances = np.bincount(units.of_rows, distances)
    sizes = distances[outer_units]
    # In a handful of units the second is near the median, and so says nothing of a tail.
    for count in (2, 1) if len(units) >= 2 * MIN_GROUP else (1,):
        if sizes[count - 1] / _DWARFING > sizes[count : count + MIN_GROUP - 1].mean():
            return count
    return 0


def _halfway(start: Any, end: Any) -> Any:
    """Without overflow. Whole numbers are rounded towards `start`."""
    if isinstance(start, np.integer):
        return np.int64(int(start) + int((int(end) - int(start)) / 2))
    return start / 2 + end / 2


def _round_number(low: Any, high: Any, n_units: int) -> Any:
    """The middle, to the first digit of its distance from the ends; for a lone unit's one value, to two digits."""
    middle = _halfway(low, high)
    reach = float(high) / 2 - float(low) / 2
    if not reach and n_units == 1:
        reach = abs(float(middle)) / 10
    if not reach:
        return middle
    return middle.round(-int(np.floor(np.log10(reach))))
