"""Whether two ways from a row lead to the same place, as a payment's customer is that of its rental."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.model.groups.copies import FEWEST_CASES

_LEAST_SHARE = 0.3


class Concord(NamedTuple):
    share: float  # of the rows that must be made to agree, if the others do so by chance: Cohen's kappa
    information: float  # how much that says of each row


def agreement(ours: np.ndarray, theirs: np.ndarray) -> Concord | None:
    """Of two arrays of codes, in which -1 is a null. None unless they agree far more often than by chance."""
    are_known = (ours >= 0) & (theirs >= 0)
    ours = ours[are_known]
    theirs = theirs[are_known]
    if not len(ours):
        return None
    width = max(ours.max(), theirs.max()) + 1
    by_chance = np.bincount(ours, minlength=width) @ np.bincount(theirs, minlength=width) / len(ours) ** 2
    excess = np.mean(ours == theirs) - by_chance
    # A few rows are evidence enough if all agree, and chance would seldom have them do so.
    is_perfect = (ours == theirs).all() and by_chance ** len(ours) < 1e-3
    if not is_perfect and (excess * len(ours) < FEWEST_CASES or excess < _LEAST_SHARE * (1 - by_chance)):
        return None
    share = float(excess / (1 - by_chance))
    return Concord(share, -share * float(np.log(by_chance)))
