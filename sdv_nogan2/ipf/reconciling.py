"""The rule for margins whose totals differ.

The first margin given in counts sets the total, and the others are scaled to it. Counts may differ from
it as rounding would make them: by 1, or by `TOTAL_TOLERANCE` of it. Shares fit any total.
"""

import math
from collections.abc import Sequence

import numpy as np

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError

TOTAL_TOLERANCE = 0.02
FLOAT_SLACK = 1e-9
"""Added to a tolerance, so that a sum of floats which lies on its edge is within it."""


def sums_to_one(total: float) -> bool:
    """Whether amounts with this total can be shares, rounded perhaps."""
    return abs(total - 1) <= TOTAL_TOLERANCE + FLOAT_SLACK


def sum_to_100(totals: np.ndarray | float) -> bool:
    """Whether amounts with each of these totals can be percentages, rounded perhaps."""
    return bool(np.all(np.abs(totals - 100) <= 1))


def totals_agree(first: float, other: float, tolerance: float) -> bool:
    """Whether two totals of counts are near enough to reconcile."""
    rounding = 1 if float(first).is_integer() and float(other).is_integer() else 0
    return abs(first - other) <= max(rounding, (tolerance + FLOAT_SLACK) * first)


def common_total(totals: Sequence[float], names: Sequence[str], tolerance: float = TOTAL_TOLERANCE) -> float:
    """The total to scale every margin to. Warns where counts differ a little, and raises where a lot."""
    counted = [(name, total) for name, total in zip(names, totals, strict=True) if not sums_to_one(total)]
    if not counted:
        return 1.0
    first_name, first = counted[0]
    for name, total in counted[1:]:
        if math.isclose(first, total, rel_tol=1e-9):
            continue
        both = f"The total of {first_name} is {first:,.10g}, and that of {name} is {total:,.10g}."
        if total == 0 or not totals_agree(first, total, tolerance):
            raise InputError(
                f"{both} That is more than rounding explains. Correct one, give it as shares that sum "
                f"to 1, or raise total_tolerance from {tolerance}."
            )
        warn_user(f"{both} The second is scaled to the first.")
    return float(first)
