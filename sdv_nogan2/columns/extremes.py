"""The range of a column that may be shown: one that owes nothing to the units at its ends."""

from typing import Any

import numpy as np

from sdv_nogan2.engine.units import MIN_GROUP, Units


def protected_range(numbers: np.ndarray, units: Units) -> tuple[Any, Any]:
    """Each bound lies halfway between the second and third units from its end.

    So it is a real value only where several units share it. Too few values to hide among give way to one round
    number between them.
    """
    lows = highs = numbers
    if len(units) < MIN_GROUP:
        lows = highs = np.unique(numbers)
    elif units.repeat:
        lows, highs = (end.reduceat(numbers[units.by_unit], units.starts) for end in (np.minimum, np.maximum))
    if len(lows) < MIN_GROUP:
        return (_round_number(numbers.min(), numbers.max(), len(units)),) * 2
    lows, highs = np.sort(np.partition(lows, 2)[:3]), np.sort(np.partition(highs, -3)[-3:])
    return _halfway(lows[2], lows[1]), _halfway(highs[0], highs[1])


def _halfway(start: Any, end: Any) -> Any:
    if isinstance(start, np.integer):
        return np.int64(int(start) + int((int(end) - int(start)) / 2))
    return start / 2 + end / 2


def _round_number(low: Any, high: Any, n_units: int) -> Any:
    """The middle, to the first digit of its distance from the ends; for a lone unit's one value, to two digits."""
    middle = _halfway(low, high)
    reach = (float(high) / 2 - float(low) / 2) or abs(float(middle)) / 10 * (n_units == 1)
    return middle.round(-int(np.floor(np.log10(reach)))) if reach else middle
