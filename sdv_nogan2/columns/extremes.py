"""The range of a column that may be shown: one that owes nothing to the units at its ends."""

from typing import Any

import numpy as np

from sdv_nogan2.engine.units import MIN_GROUP, Units


def protected_range(numbers: np.ndarray, units: Units) -> tuple[Any, Any]:
    """Each bound lies halfway between the second and third units from its end.

    So it is a real value only where several units share it. Too few values to hide among give way to one round
    number between them.
    """
    lows, highs = _ends_of_units(numbers, units)
    if len(lows) < MIN_GROUP:
        middle = _round_number(numbers.min(), numbers.max(), len(units))
        return middle, middle
    lowest = np.sort(np.partition(lows, 2)[:3])
    highest = np.sort(np.partition(highs, -3)[-3:])
    return _halfway(lowest[2], lowest[1]), _halfway(highest[0], highest[1])


def _ends_of_units(numbers: np.ndarray, units: Units) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's least and greatest number. Where units are too few, each distinct number counts as one."""
    if len(units) < MIN_GROUP:
        distinct = np.unique(numbers)
        return distinct, distinct
    if not units.repeat:
        return numbers, numbers
    grouped = numbers[units.by_unit]
    return np.minimum.reduceat(grouped, units.starts), np.maximum.reduceat(grouped, units.starts)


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
