"""Hand out a column's values to rows that have their bins, so that together they follow its marginal.

This is stratified sampling: the rows of a group take evenly spaced quantiles of that group's values.
"""

import numpy as np

from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.marginal import ALMOST_ONE, Strata, locate


class Deck:
    """A column's segments laid end to end, each as long as its share, with those of each group together.

    A *pool* is one or more bins whose rows may take each other's values. A *group* is one pool of one domain.
    The groups of domain 0, which holds every segment, come first and so span the levels from 0 to 1.
    """

    def __init__(self, binning: Binning, counts: np.ndarray, pools: np.ndarray, domains: Domains) -> None:
        self.pools = pools
        self._domains = domains
        self._has_ranges = binning.marginal.is_range.any()
        groups = domains.entry_domains * len(pools) + pools[binning.bins[domains.entry_segments]]
        order = np.argsort(groups, kind="stable")
        n_groups = (domains.entry_domains.max() + 1) * len(pools)
        self._segments = domains.entry_segments[order]
        self._edges = np.append(0, counts[self._segments].cumsum()) / counts.sum()
        self._firsts = np.searchsorted(groups[order], np.arange(n_groups + 1))

    def _levels_below(self, strata: Strata) -> np.ndarray:
        """How many of the block's levels lie below the start of each pool, and below the end of the last."""
        starts = self._edges[self._firsts[: len(self.pools) + 1]]
        counts = np.ceil((starts * strata.total - strata.phase - strata.block) / strata.n_blocks)
        return np.clip(counts, 0, strata.n_rows).astype(np.int64)

    def quotas(self, strata: Strata) -> np.ndarray:
        """The rows that each pool should have."""
        return np.diff(self._levels_below(strata))

    def deal(
        self, bins: np.ndarray, points: np.ndarray | None, strata: Strata | None, rng: np.random.Generator
    ) -> np.ndarray:
        """Each row's position. Within a group they go by the rank of `points`, or else at random."""
        groups = self._domains.rows * len(self.pools) + self.pools[bins]
        if np.diff(self._firsts).max() == 1 and not self._has_ranges:
            # Each group has a single value.
            return self._segments[np.minimum(self._firsts[groups], len(self._segments) - 1)] + 0.5
        ranks = rng.random(len(bins)) if points is None else points - points.min()
        order = np.argsort(groups + ranks / (ranks.max() * 1.001 + 1e-300))
        sizes = np.bincount(groups, minlength=len(self._firsts) - 1)
        lowest, spacing = self._spread(sizes, strata, rng)
        turns = np.arange(len(bins)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        places = locate(self._edges, np.repeat(lowest, sizes) + turns * np.repeat(spacing, sizes))
        entries = places.astype(np.intp)
        positions = np.empty(len(bins))
        positions[order] = self._segments[entries] + np.minimum(places - entries, ALMOST_ONE)
        return positions

    def _spread(
        self, sizes: np.ndarray, strata: Strata | None, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """For groups of these sizes, each one's lowest level and the step to the next."""
        spacing = np.diff(self._edges[self._firsts]) / np.maximum(sizes, 1)
        lowest = self._edges[self._firsts[:-1]] + spacing * rng.uniform(0.001, 0.999, len(sizes))
        if strata and len(sizes) == len(self.pools):
            # A pool that met its quota takes the block's own levels, so that all blocks together meet the marginal.
            below = self._levels_below(strata)
            is_met = sizes == np.diff(below)
            own = (below[:-1] * strata.n_blocks + strata.block + strata.phase) / strata.total
            return np.where(is_met, own, lowest), np.where(is_met, strata.n_blocks / strata.total, spacing)
        return lowest, spacing
