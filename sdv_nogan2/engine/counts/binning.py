"""How a column's segments are grouped, at each resolution that the model needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.marginal import Marginal
from sdv_nogan2.engine.units import MIN_GROUP, Units

MAX_CODES = 256  # a code is one byte
MAX_FAMILIES = MAX_CODES // 2
MAX_CONTEXTS = 16  # one for each lane of a vector
RAW, LOGARITHM, SCORE = SPACES = range(3)
N_CURVES = 6
"""Curves 0 to 2 are the spaces above, 3 to 5 bend the score, and N_CURVES + k marks bin k."""


@dataclass(frozen=True, eq=False)
class Binning:
    """Three groupings of the segments, each an array with one entry for a segment."""

    marginal: Marginal
    bins: np.ndarray  # what a conditional model predicts
    codes: np.ndarray  # what later columns' trees split on
    contexts: np.ndarray  # the coarse groups whose counts the swaps balance
    apart: np.ndarray  # (bins,) a category, a null or a heavy point mass: no regression places it

    @property
    def n_bins(self) -> int:
        return len(self.apart)

    @cached_property
    def n_codes(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def shares(self) -> np.ndarray:
        """Of the rows, in each bin."""
        return np.bincount(self.bins, np.diff(self.marginal.edges))

    @cached_property
    def bin_contexts(self) -> np.ndarray:
        """Each bin's context."""
        contexts = np.zeros(self.n_bins, np.uint8)
        contexts[self.bins] = self.contexts
        return contexts

    @cached_property
    def curves(self) -> np.ndarray:
        """(N_CURVES, 2, segments): each curve at the start and at the end of each segment."""
        marginal = self.marginal
        known = ~np.isnan(marginal.low)
        weights = marginal.counts * known / max(marginal.counts[known].sum(), 1)
        raw = np.nan_to_num([marginal.low, marginal.high])
        sizes = np.abs(raw[raw != 0])
        smallest = 1.0
        if sizes.size:
            raw = raw / sizes.max()
            smallest = np.quantile(sizes, 0.02) / sizes.max()
        logarithm = np.arcsinh(2 * raw / max(smallest, 1e-100))  # which takes zero and negatives too
        reach = np.where(marginal.is_range, weights / 2, 0)
        margin = 0.5 / (marginal.counts.sum() + 1)
        score = ndtri(np.clip(np.cumsum(weights) - weights / 2 + [-reach, reach], margin, 1 - margin))
        bends = [np.abs(score), np.maximum(score - 1, 0), np.maximum(-score - 1, 0)]
        curves = np.array([raw, logarithm, score, *bends])
        curves -= (curves.mean(1) @ weights)[:, None, None]
        spread = np.sqrt((curves**2).mean(1) @ weights)
        return curves / np.where(spread > 0, spread, 1)[:, None, None] * known


def make_binning(marginal: Marginal, segments: np.ndarray, units: Units, families: np.ndarray) -> Binning:
    """Group a column for a model of the rows that lie in `segments`.

    Categories share a bin only if `families`, from `find_families`, gives them the same label.
    """
    counts = marginal.counts * (len(segments) / marginal.counts.sum())
    if marginal.ordered:
        *groupings, apart = _group_numbers(marginal, counts)
    else:
        *groupings, apart = _group_categories(counts, segments, units, families)
    bins, codes, contexts = (grouping.astype(np.uint8) for grouping in groupings)
    return Binning(marginal, bins, codes, contexts, apart)


def _group_categories(
    counts: np.ndarray, segments: np.ndarray, units: Units, families: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Bins, codes, contexts, and the bins that stand apart: all of them."""
    bins = _pool_categories(counts, units.count(segments, len(counts)), families)
    is_common = units.count(bins[segments], bins.max() + 1) >= MIN_GROUP
    # A bin of a few units takes the commonest one's code, so that no later column can tell them apart.
    codes = np.where(is_common[bins], bins, 0)
    return bins, codes, np.minimum(bins, MAX_CONTEXTS - 1), np.ones(len(is_common), bool)


def _group_numbers(marginal: Marginal, counts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Bins, codes, contexts, and the bins that stand apart."""
    apart = _stands_apart(marginal)
    if len(counts) <= tuning.MAX_OWN_BINS and marginal.is_range.mean() < tuning.MAX_RANGE_SHARE:
        # Ages, say: a rule may turn on any one value.
        bins = codes = np.arange(len(counts))
    else:
        root = np.sqrt(counts[~apart].sum())
        bins = _cut(counts, apart, ~marginal.is_range, root, tuning.MAX_SHARED_BINS)
        codes = _cut(counts, apart, ~marginal.is_range, tuning.CODES_FOR_A_BIN * root, MAX_CODES)
    bin_counts = np.bincount(bins, counts)
    bin_apart = np.bincount(bins, apart) > 0
    bin_contexts = _cut(bin_counts, bin_apart, np.bincount(bins) == 1, tuning.CONTEXTS, MAX_CONTEXTS)
    return bins, codes, bin_contexts[bins], bin_apart


def _stands_apart(marginal: Marginal) -> np.ndarray:
    """The null, and each point mass that towers over its neighbours, as exact zeros often do."""
    is_null = np.isnan(marginal.low)
    if len(marginal) <= tuning.FEW_VALUES:
        return is_null
    shares = marginal.counts / marginal.counts[~is_null].sum()
    least = np.full(len(shares), tuning.APART_SHARE)
    least[[is_null.sum(), -1]] = tuning.APART_SHARE_AT_END
    neighbours = np.maximum(np.r_[0, shares[:-1]], np.r_[shares[1:], 0])
    return is_null | (~marginal.is_range & (shares > np.maximum(least, tuning.APART_RATIO * neighbours)))


def _pool_categories(counts: np.ndarray, holders: np.ndarray, families: np.ndarray) -> np.ndarray:
    """Bins numbered from the commonest down: one for each common category, one for each family's rest."""
    families = np.minimum(_rank(np.bincount(families, counts))[families], MAX_FAMILIES - 1)
    rank = _rank(counts)
    is_alone = (holders >= MIN_GROUP) & (rank < MAX_CODES - families.max() - 1)
    _, bins = np.unique(np.where(is_alone, rank, -1 - families), return_inverse=True)
    return _rank(np.bincount(bins, counts))[bins]


def _rank(sizes: np.ndarray) -> np.ndarray:
    """0 for the largest, 1 for the next, and so on."""
    return np.argsort(np.argsort(-sizes, kind="stable"))


def _cut(counts: np.ndarray, apart: np.ndarray, is_point: np.ndarray, aim: float, limit: int) -> np.ndarray:
    """Equal-frequency binning into about `aim` groups, `limit` at most. A point that fills one is alone."""
    aim = min(aim, limit)
    if len(counts) <= aim:
        return np.arange(len(counts))
    while True:
        size = counts[~apart].sum() / max(aim, 1)
        alone = apart | (is_point & (counts >= size))
        shared = np.where(alone, 0, counts)
        part = (np.cumsum(shared) - shared / 2) // max(size, 1e-9)
        groups = np.r_[0, np.cumsum((np.diff(part) > 0) | alone[1:] | alone[:-1])]
        if groups[-1] < limit:
            return groups
        aim *= 0.9
