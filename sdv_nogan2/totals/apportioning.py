"""The one rule for what a margin's amounts leave to the labels that it does not list, and to nulls."""

from typing import NamedTuple

import numpy as np


class Unlisted(NamedTuple):
    """The shares of the sample that a margin does not list."""

    rest: float  # with known values
    nulls: float


class Portions(NamedTuple):
    """Each has an entry for each zone."""

    scale: np.ndarray  # of the listed amounts
    rest: np.ndarray
    nulls: np.ndarray


def apportion(
    listed: np.ndarray, total: np.ndarray, unlisted: Unlisted, are_shares: bool, tolerance: float
) -> Portions:
    """Part each zone's `total` between the amounts that sum to `listed`, the rest and the nulls.

    Shares, and counts that reach the total, describe the known values, and nulls keep their share beside them.
    Counts that fall short stand as they are, and nulls keep their share if that leaves the rest any room.
    """
    reach = listed if are_shares else np.divide(listed, total, out=np.ones(len(total)), where=total > 0)
    is_short = reach < 1 - tolerance - 1e-9
    left = np.where(reach < 1 - 1e-9, 1 - reach, 0)
    nulls = np.full(len(total), unlisted.nulls)
    if not unlisted.rest:
        rest, nulls = np.zeros(len(total)), np.where(is_short & (nulls > 0), left, nulls)
    else:
        stand = is_short & (not are_shares)
        nulls = np.where(stand & (left <= nulls), left * nulls / sum(unlisted), nulls)
        rest = np.where(stand, left - nulls, left * (1 - nulls))
    scale = np.divide((1 - rest - nulls) * total, listed, out=np.zeros(len(total)), where=listed > 0)
    return Portions(scale, rest * total, nulls * total)
