"""Give every row a value of one column: draw bins, meet the marginal, swap, and deal the values out."""

import numpy as np

from sdv_nogan2.nogan2.counts import bin_kernels, swap_kernels
from sdv_nogan2.nogan2.counts.conditional import ConditionalModel
from sdv_nogan2.nogan2.counts.domains import Domains
from sdv_nogan2.nogan2.counts.number_line import NumberLine
from sdv_nogan2.nogan2.counts.ordering import keep_orders
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.counts.swaps import Progress, anneal
from sdv_nogan2.nogan2.marginal import ALMOST_ONE, Strata, locate

_SHARP = 1.0
"""Past this `Location.sharpness`, a row moved to another bin would stand out, so values shift by rank instead."""


class Sampler:
    """One run on one sheet. Restrict it if need be, then call `deal`."""

    def __init__(self, run: ConditionalModel, sheet: Sheet, rng: np.random.Generator) -> None:
        self.run, self.sheet, self.rng = run, sheet, rng
        self.binning = sheet.binnings[run.column]
        self.probabilities, self.placement = run.weigh(sheet)
        self.axis = NumberLine(self.binning, run.location.regression.space) if run.location else None
        self.domains: Domains | None = None
        self.bounds: np.ndarray | None = None
        self.history: list[Progress] = []
        self._normalise()

    def _normalise(self) -> None:
        everyone = np.zeros(self.sheet.n_rows, np.intp)
        bin_kernels.reweigh(self.probabilities, everyone, np.ones_like(self.probabilities[:1]))
        # Known values that contradict each other can rule out every bin.
        is_stuck = np.einsum("ij->i", self.probabilities) < 0.5
        self.probabilities[is_stuck, : self.binning.n_bins] = self.binning.shares

    def tilt(self, factors: np.ndarray) -> np.ndarray:
        """Multiply each bin's probability by its factor. Returns each row's expected factor."""
        live = self.probabilities[:, : self.binning.n_bins]
        live += 1e-20 * self.binning.shares.astype(np.float32)
        live *= factors
        likelihoods = live.sum(1)
        self._normalise()
        return likelihoods

    def restrict_to_domains(self, domains: Domains) -> np.ndarray:
        """Returns each row's probability of its domain."""
        self.domains = domains
        return self.tilt(domains.open_shares(self.binning))

    def restrict_to_bounds(self, bounds: np.ndarray) -> np.ndarray:
        """Keep an ordered column within (2, rows) positions, NaN for none. Returns each row's probability."""
        self.bounds = np.where(np.isnan(bounds), [[0], [1]], self.binning.marginal.levels(bounds))
        edges = np.r_[0, np.cumsum(self.binning.shares)]
        overlap = np.diff(np.clip(edges, self.bounds[0, :, None], self.bounds[1, :, None]))
        return self.tilt(np.where(overlap > 1e-12, overlap, 0) / self.binning.shares)

    def likelihoods(self, rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """How likely these rows are to hold these values, up to a factor that depends on the value alone."""
        bins = self.binning.bins[positions.astype(np.intp)]
        likelihoods = self.probabilities[rows, bins].astype(float)
        if self.run.location and self.placement and self.axis:
            points = Sheet([self.binning], len(rows), {0: positions}).curve(
                0, self.run.location.regression.space
            )
            in_line = ~self.binning.apart[bins]
            placement = self.placement.take(rows[in_line])
            likelihoods[in_line] *= self.run.location.density(
                self.axis, placement, bins[in_line], points[in_line]
            )
        return likelihoods

    def deal(self, strata: Strata | None, swap: bool = True, counts: np.ndarray | None = None) -> np.ndarray:
        """Each row's position. With `strata` they meet the marginal; without, each row's own draw stands.

        `counts` replace the marginal's, where the sheet has a row for each unit.
        """
        binning, location = self.binning, self.run.location
        bins = np.empty(self.sheet.n_rows, np.uint8)
        prices = np.ones(self.probabilities.shape[1], np.float32)
        swap_kernels.draw(self.probabilities, prices, self.rng.random(len(bins)), bins)
        is_sharp = location is not None and location.sharpness > _SHARP and self.domains is None
        pools = np.arange(binning.n_bins)
        if is_sharp and strata:
            pools[~binning.apart] = pools[~binning.apart][0]
        line = _Line(self, pools, binning.marginal.counts if counts is None else counts)
        if strata:
            surplus = np.bincount(pools[bins], minlength=len(pools)) - line.quotas(strata)
            budget = 300 * int(np.abs(surplus).sum()) + 100 * len(pools) + 5000
            swap_kernels.meet_quotas(self.probabilities, pools, surplus, prices, bins, budget, self.rng)
        if swap:
            self.history = anneal(
                self.sheet,
                self.run.column,
                self.run.balanced,
                self.probabilities,
                bins,
                strata.n_blocks if strata else 1,
                self.rng,
            )
        if location is None or self.axis is None or self.placement is None:
            return self._within_bounds(self._in_order(line.deal(bins, None, strata)), bins)
        points = location.draw(self.axis, self.placement, bins, self.rng)
        positions = line.deal(bins, np.clip(points, self.axis.starts[0] - 9, self.axis.ends[-1] + 9), strata)
        if self.domains is None and (location.is_exact or not strata):
            # Where a row's place within its bin is telling, its own point stands, whatever the others drew.
            stands = ~binning.apart[bins] & (
                location.is_exact | (2 * self.axis.widths[bins] > self.placement.scales)
            )
            positions = np.where(stands, self.axis.positions(points), positions)
        if location.is_formula and self.domains is None:
            computed = NumberLine(binning, location.regression.space, with_heaps=True).positions(
                location.regression.predict(self.sheet)
            )
            positions = np.where(np.isnan(binning.marginal.values(positions)), positions, computed)
        return self._within_bounds(self._in_order(positions), bins)

    def _in_order(self, positions: np.ndarray) -> np.ndarray:
        """A domain or a formula settles the value. Under bounds, or an exact relation, rows cannot trade values."""
        location = self.run.location
        if self.domains or (location and location.is_formula):
            return positions
        may_swap = self.bounds is None and not (location and location.is_exact)
        probabilities = self.probabilities if may_swap else None
        return keep_orders(self.sheet, self.run.column, positions, probabilities, self.rng)

    def _within_bounds(self, positions: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """Redraw values that a bound cuts off from their own bin, evenly over the part that is left."""
        if self.bounds is None:
            return positions
        marginal, (low, high) = self.binning.marginal, self.bounds
        levels, edges = marginal.levels(positions), np.r_[0, np.cumsum(self.binning.shares)]
        start, stop = np.maximum(low, edges[:-1][bins]), np.minimum(high, edges[1:][bins])
        redrawn = marginal.quantiles(start + (stop - start) * self.rng.uniform(0.001, 0.999, len(bins)))
        return np.where((levels <= low) | (levels >= high), redrawn, positions)


class _Line:
    """The column's values laid out by domain and pool, so that each such group owns one stretch of levels."""

    def __init__(self, sampler: Sampler, pools: np.ndarray, counts: np.ndarray) -> None:
        binning, self.rng, self.pools = sampler.binning, sampler.rng, pools
        self.marginal, self.segment_pools = binning.marginal, pools[binning.bins]
        self.is_restricted = sampler.domains is not None
        self.domains = sampler.domains or Domains.unrestricted(len(binning.marginal), sampler.sheet.n_rows)
        groups = self.domains.entry_domains * len(pools) + self.segment_pools[self.domains.entry_segments]
        order = np.argsort(groups, kind="stable")
        self.segments = self.domains.entry_segments[order]
        self.edges = np.r_[0, np.cumsum(counts[self.segments])] / counts.sum()
        self.firsts = np.searchsorted(
            groups[order], np.arange((groups.max() // len(pools) + 1) * len(pools) + 1)
        )

    def _cuts(self, strata: Strata) -> np.ndarray:
        """How many of the block's levels lie below the start of each group of the first, whole domain."""
        places = self.edges[self.firsts[: len(self.pools) + 1]] * strata.total - strata.phase - strata.block
        return np.clip(np.ceil(places / strata.n_blocks), 0, strata.n_rows).astype(np.int64)

    def quotas(self, strata: Strata) -> np.ndarray:
        return np.diff(self._cuts(strata))

    def deal(self, bins: np.ndarray, points: np.ndarray | None, strata: Strata | None) -> np.ndarray:
        """Within each group, hand out evenly spaced values: by rank of `points`, or else at random."""
        groups = self.domains.rows * len(self.pools) + self.pools[bins]
        if np.diff(self.firsts).max() == 1 and not self.marginal.is_range.any():
            return self.segments[np.minimum(self.firsts[groups], len(self.segments) - 1)] + 0.5
        ranks = self.rng.random(len(bins)) if points is None else points - points.min()
        order = np.argsort(groups + ranks / (ranks.max() * 1.001 + 1e-300))
        sizes = np.bincount(groups, minlength=len(self.firsts) - 1)
        spacing = np.diff(self.edges[self.firsts]) / np.maximum(sizes, 1)
        start = self.edges[self.firsts[:-1]] + spacing * self.rng.uniform(0.001, 0.999, len(sizes))
        if strata and not self.is_restricted:
            cuts = self._cuts(strata)
            is_met = sizes == np.diff(cuts)
            spacing[is_met] = strata.n_blocks / strata.total
            start[is_met] = ((cuts[:-1] * strata.n_blocks + strata.block + strata.phase) / strata.total)[
                is_met
            ]
        start -= spacing * (np.cumsum(sizes) - sizes)
        places = locate(
            self.edges, np.repeat(start, sizes) + np.arange(len(bins)) * np.repeat(spacing, sizes)
        )
        entries = places.astype(np.intp)
        positions = np.empty(len(bins))
        positions[order] = self.segments[entries] + np.minimum(places - entries, ALMOST_ONE)
        return positions
