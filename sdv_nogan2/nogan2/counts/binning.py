"""How a column's segments are grouped, at each resolution that the model needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from sdv_nogan2.nogan2.marginal import Marginal
from sdv_nogan2.nogan2.units import MIN_GROUP, Units

MAX_CODES = 256
MAX_FAMILIES = MAX_CODES // 2
MAX_CONTEXTS = 16
_ORDERED_BINS, _OWN_BINS = 80, 112
RAW, LOGARITHM, SCORE = SPACES = range(3)
N_CURVES = 6
"""Curves 0 to 2 are the spaces above, 3 to 5 bend the score, and N_CURVES + k marks bin k."""


@dataclass(frozen=True, eq=False)
class Binning:
    """Three groupings of the segments, each an array with one entry for a segment."""

    marginal: Marginal
    bins: np.ndarray  # what a run predicts
    codes: np.ndarray  # what later columns' trees split on
    contexts: np.ndarray  # the coarse groups whose counts the swaps balance
    apart: np.ndarray  # (bins,) a category, a null or a heap: no regression places it

    @property
    def n_bins(self) -> int:
        return len(self.apart)

    @cached_property
    def shares(self) -> np.ndarray:
        return np.bincount(self.bins, np.diff(self.marginal.edges))

    @cached_property
    def bin_contexts(self) -> np.ndarray:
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
        raw = raw / (sizes.max() if sizes.size else 1)
        smallest = np.quantile(sizes, 0.02) / sizes.max() if sizes.size else 1.0
        reach = np.where(marginal.is_range, weights / 2, 0)
        margin = 0.5 / (marginal.counts.sum() + 1)
        score = ndtri(np.clip(np.cumsum(weights) - weights / 2 + [-reach, reach], margin, 1 - margin))
        bends = [np.abs(score), np.maximum(score - 1, 0), np.maximum(-score - 1, 0)]
        curves = np.array([raw, np.arcsinh(2 * raw / max(smallest, 1e-100)), score, *bends])
        curves -= (curves.mean(1) @ weights)[:, None, None]
        spread = np.sqrt((curves**2).mean(1) @ weights)
        return curves / np.where(spread > 0, spread, 1)[:, None, None] * known


def make_binning(marginal: Marginal, segments: np.ndarray, units: Units, families: np.ndarray) -> Binning:
    """Group a column for a model of the rows that lie in `segments`.

    `families` labels each segment as `families.find_families` does. Categories share a bin only within a family.
    """
    counts = marginal.counts * (len(segments) / marginal.counts.sum())
    if not marginal.ordered:
        bins = _pool_categories(counts, units.count(segments, len(counts)), families)
        sizes = units.count(bins[segments], bins.max() + 1)
        # A bin of a few units takes the commonest one's code, so that no later column can tell them apart.
        codes = np.where(sizes >= MIN_GROUP, np.arange(len(sizes)), 0)[bins]
        contexts = np.minimum(bins, MAX_CONTEXTS - 1)
        return Binning(marginal, *_as_bytes(bins, codes, contexts), np.ones(len(sizes), bool))

    is_null = np.isnan(marginal.low)
    share = counts / max(counts[~is_null].sum(), 1e-9)
    at_end = np.isin(np.arange(len(counts)), [is_null.sum(), len(counts) - 1])
    is_heap = ~marginal.is_range & (share > np.where(at_end, 0.03, 0.3)) & (len(counts) > 12)
    neighbours = np.maximum(np.r_[0, share[:-1]], np.r_[share[1:], 0])
    apart = is_null | (is_heap & (share > 2.5 * neighbours))
    root = np.sqrt(counts[~apart].sum())
    if len(counts) <= _OWN_BINS and marginal.is_range.mean() < 0.2:
        # Ages, say: a rule may turn on any one value.
        bins = codes = np.arange(len(counts))
    else:
        bins = _cut(counts, apart, ~marginal.is_range, min(root, _ORDERED_BINS - 4), _ORDERED_BINS)
        codes = _cut(counts, apart, ~marginal.is_range, min(1.25 * root, 200), MAX_CODES)
    bin_apart = np.bincount(bins, apart) > 0
    is_single = np.bincount(bins) == 1
    contexts = _cut(np.bincount(bins, counts), bin_apart, is_single, MAX_CONTEXTS - 4, MAX_CONTEXTS)[bins]
    return Binning(marginal, *_as_bytes(bins, codes, contexts), bin_apart)


def _as_bytes(
    bins: np.ndarray, codes: np.ndarray, contexts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return bins.astype(np.uint8), codes.astype(np.uint8), contexts.astype(np.uint8)


def _pool_categories(counts: np.ndarray, holders: np.ndarray, families: np.ndarray) -> np.ndarray:
    """Bins numbered from the commonest down: one for each common category, one for each family's rest."""
    families = np.minimum(_rank(np.bincount(families, counts))[families], MAX_FAMILIES - 1)
    rank = _rank(counts)
    is_alone = (holders >= MIN_GROUP) & (rank < MAX_CODES - families.max() - 1)
    _, bins = np.unique(np.where(is_alone, rank, -1 - families), return_inverse=True)
    return _rank(np.bincount(bins, counts))[bins]


def _rank(sizes: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-sizes, kind="stable"))


def _cut(counts: np.ndarray, apart: np.ndarray, is_point: np.ndarray, aim: float, limit: int) -> np.ndarray:
    """Group neighbours into about `aim` runs of equal weight, and never more than `limit`."""
    if len(counts) <= min(aim, limit):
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
