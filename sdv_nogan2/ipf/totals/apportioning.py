"""The one rule for what a margin's amounts leave to the labels that it does not list, and to nulls."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.ipf.reconciling import FLOAT_SLACK

# A sample seldom holds a group at so many times its share of the population.
_OVERSAMPLED = 5


class Unlisted(NamedTuple):
    """The shares of the sample that a margin does not list."""

    rest: float  # with known values
    nulls: float | np.ndarray  # for all zones, or for each


class Portions(NamedTuple):
    """Each has an entry for each zone."""

    scale: np.ndarray  # of the listed amounts
    rest: np.ndarray
    nulls: np.ndarray


def may_be_percentages(listed: np.ndarray, total: np.ndarray, unlisted: Unlisted) -> bool:
    """Whether counts are small enough to be percentages, and far fewer than the sample would suggest."""
    expected = total * (1 - unlisted.rest - unlisted.nulls)
    return bool(1 < listed.max() <= 101 and expected.sum() > _OVERSAMPLED * listed.sum())


def apportion(
    listed: np.ndarray, total: np.ndarray, unlisted: Unlisted, are_shares: bool, tolerance: float
) -> Portions:
    """Part each zone's `total` between the amounts that sum to `listed`, the rest and the nulls.

    Shares, and counts that reach the total, describe the known values, and nulls keep their share beside them.
    Counts that fall short stand as they are, and nulls keep their share if that leaves the rest any room.
    """
    reach = listed  # the share of the total that is listed
    if not are_shares:
        reach = np.divide(listed, total, out=np.ones(len(total)), where=total > 0)
    is_short = reach < 1 - tolerance - FLOAT_SLACK
    left = np.where(reach < 1 - FLOAT_SLACK, 1 - reach, 0)
    nulls = np.full(len(total), unlisted.nulls)
    if not unlisted.rest:
        rest = np.zeros(len(total))
        nulls = np.where(is_short & (nulls > 0), left, nulls)
    elif are_shares:
        rest = left * (1 - nulls)
    else:
        is_crowded = is_short & (left <= nulls)
        nulls = np.where(is_crowded, left * nulls / (unlisted.rest + nulls), nulls)
        rest = np.where(is_short, left - nulls, left * (1 - nulls))
    scale = np.divide((1 - rest - nulls) * total, listed, out=np.zeros(len(total)), where=listed > 0)
    return Portions(scale, rest * total, nulls * total)
