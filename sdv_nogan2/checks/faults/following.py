"""Whether a sample follows the real rows themselves, accidents and all, and is no fresh draw from their population.

Two draws differ by the sampling error of both. A sample that was fitted to the real rows has only its own, and shows
that in histograms which match better than chance allows.
"""

import numpy as np
from scipy.special import chdtr, chdtrc

from sdv_nogan2.checks.faults.columns import MOST_LABELS
from sdv_nogan2.checks.faults.rows import Rows

_FALSE_ALARMS = 0.0001
"""It is low, since columns that go together repeat the same evidence."""

_LEAST_CHANCE = 0.002
"""No column counts for more than this. One that a study's design fixes is the same in every draw."""


def follows_real_rows(real: Rows, made: Rows) -> bool:
    """The columns' chances are combined by Fisher's method, so that a spoilt one does not outweigh the rest."""
    chances = [_chance_of_so_close(real, made, name) for name in made.cells]
    known = np.array([chance for chance in chances if chance is not None]).clip(min=_LEAST_CHANCE)
    return len(known) > 1 and bool(chdtrc(2 * len(known), -2 * np.log(known).sum()) < _FALSE_ALARMS)


def _chance_of_so_close(real: Rows, made: Rows, name: str) -> float | None:
    """That a fresh draw's histogram is as near to the real one, by the lower tail of chi-squared.

    Rows count as independent. Fresh units that have several each would only lie further off.
    """
    real_shares = _histogram(real, real, name)
    made_shares = _histogram(made, real, name)
    scale = len(made) / len(real)
    pooled = (real_shares + scale * made_shares) / (1 + scale)
    is_filled = pooled > 0
    if np.count_nonzero(is_filled) < 2:
        return None
    distance = np.sum((real_shares - made_shares)[is_filled] ** 2 / pooled[is_filled])
    statistic = distance * real.n_of_equal_weight * scale / (1 + scale)
    return float(chdtr(np.count_nonzero(is_filled) - 1, statistic))


def _histogram(rows: Rows, real: Rows, name: str) -> np.ndarray:
    """The shares of the commonest labels and the rest, or of equal parts of the real values; and of the nulls."""
    cells = rows.cells[name]
    null_share = rows.share(cells.is_null)
    if cells.codes is None:
        own = rows.distribution(name)
        bins = np.minimum(real.distribution(name).share_up_to(own.distinct) * MOST_LABELS, MOST_LABELS - 1)
        shares = (own.shares_below[1:] - own.shares_below[:-1]) * (1 - null_share)
    else:
        bins = np.fmin(cells.codes, MOST_LABELS)
        shares = rows.weights * ~cells.is_null / rows.weights.sum()
    return np.append(np.bincount(bins.astype(int), shares, MOST_LABELS + 1), null_share)
