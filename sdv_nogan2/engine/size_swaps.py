"""Let drawn units swap sizes, so that their columns follow the marginals over rows as well as over units.

Units are drawn to counts of units. Their rows then stray, by chance and because the model shrinks each column's
relation to the size. A swap restores that relation, and leaves every count of units as it was.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import MAX_CONTEXTS, RAW, SCORE
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.units import MIN_GROUP


class Summands(NamedTuple):
    """What one row of each unit adds to some sums. Both are (units, terms)."""

    sums: np.ndarray  # which of them
    amounts: np.ndarray


def match_sizes(
    units: EncodedTable, columns: Sequence[int], sizes: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each of the `sizes`, the unit that is to have it. Each unit was drawn for the size in its own place."""
    holders = np.arange(len(sizes))
    # The largest keep their draws, or one of them would be led to the facts of the largest real unit.
    movable = np.argsort(sizes, kind="stable")[: 1 - MIN_GROUP]
    if not columns or len(np.unique(sizes[movable])) < 2:
        return holders
    terms, means = _terms(units, columns)
    had = np.bincount(terms.sums.ravel(), (terms.amounts * sizes[:, None]).ravel(), len(means))
    errors = had - means * sizes.sum()
    n_pairs = min(tuning.SIZE_SWAP_TRIES * len(movable), tuning.MOST_SIZE_SWAP_TRIES)
    pairs = movable[rng.integers(len(movable), size=(n_pairs, 2))]
    swap_sizes(terms, sizes.astype(float), pairs, errors, holders)
    return holders


def _terms(units: EncodedTable, columns: Sequence[int]) -> tuple[Summands, np.ndarray]:
    """Counts of contexts and sums of numbers, each in its own standard deviations, and their means over real rows."""
    sums = []
    amounts = []
    means: list[float] = []
    for column in columns:
        binning = units.binnings[column]
        roots = np.sqrt(np.bincount(binning.bin_contexts, binning.shares, MAX_CONTEXTS))
        contexts = units.contexts(column).astype(np.int64)
        sums.append(len(means) + contexts)
        amounts.append(1 / roots[contexts])
        means.extend(roots)
        for curve in (RAW, SCORE) if binning.marginal.ordered else ():
            sums.append(np.full(units.n_rows, len(means)))
            amounts.append(tuning.SIZE_SWAP_MEAN_WEIGHT * units.curve(column, curve))
            means.append(0.0)
    return Summands(np.column_stack(sums), np.column_stack(amounts)), np.array(means)


@kernel
def _add(terms: Summands, unit: int, n_rows: float, errors: np.ndarray) -> float:
    """Give a unit more rows. Returns the change in the sum of squared `errors`."""
    change = 0.0
    for term in range(terms.sums.shape[1]):
        which = terms.sums[unit, term]
        step = n_rows * terms.amounts[unit, term]
        change += step * (2 * errors[which] + step)
        errors[which] += step
    return change


@kernel
def swap_sizes(
    terms: Summands, sizes: np.ndarray, pairs: np.ndarray, errors: np.ndarray, holders: np.ndarray
) -> None:
    """Swap the `holders` of each pair of places if that lowers the sum of squared `errors`. Updates both."""
    for first, second in pairs:
        one = holders[first]
        other = holders[second]
        gap = sizes[second] - sizes[first]
        # A unit stays near the size that it was drawn for, since its columns may depend on that closely.
        ratio = sizes[second] / sizes[one]
        other_ratio = sizes[first] / sizes[other]
        if gap == 0 or max(ratio, 1 / ratio, other_ratio, 1 / other_ratio) > tuning.SIZE_SWAP_RATIO:
            continue
        change = _add(terms, one, gap, errors) + _add(terms, other, -gap, errors)
        if change < -1e-6:
            holders[first] = other
            holders[second] = one
        else:
            _add(terms, one, -gap, errors)
            _add(terms, other, gap, errors)
