"""Draw one column from its conditional model: first a bin for each row, then a value within that bin."""

from copy import copy

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts import bin_kernels, swap_kernels
from sdv_nogan2.engine.counts.conditional import ConditionalModel
from sdv_nogan2.engine.counts.dealing import Deck
from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.counts.limits import Limits, keep_within
from sdv_nogan2.engine.counts.number_line import NumberLine
from sdv_nogan2.engine.counts.swaps import balance_counts
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.marginal import Strata
from sdv_nogan2.engine.rule import intersection

_NOTHING = 1e-35


class Sampler:
    """One model on one encoded table. Restrict it if need be, then call `draw`. `counts` are those of the segments."""

    def __init__(
        self, model: ConditionalModel, encoded: EncodedTable, counts: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.model, self.encoded, self.counts, self.rng = model, encoded, counts, rng
        self.binning = encoded.binnings[model.column]
        self.probabilities, self.placement = model.weigh(encoded)
        self.line = NumberLine(self.binning, model.location.regression.space) if model.location else None
        self._domains: Domains | None = None
        self._levels: np.ndarray | None = None  # (2, rows): each row's range, as shares of the marginal
        self._normalise()

    def _normalise(self) -> np.ndarray:
        """Returns each row's sum as it was."""
        sums, everyone = np.empty(self.encoded.n_rows, np.float32), np.zeros(self.encoded.n_rows, np.uint8)
        bin_kernels.reweigh(self.probabilities, everyone, np.ones_like(self.probabilities[:1]), sums)
        # Known values that contradict each other can rule out every bin.
        if sums.min(initial=1) < _NOTHING:
            self.probabilities[sums < _NOTHING, : self.binning.n_bins] = self.binning.shares
        return sums

    def of_rows(self, rows: np.ndarray) -> "Sampler":
        """A sampler of some of the rows, in order, that is not yet restricted."""
        if len(rows) == self.encoded.n_rows:
            return self
        part = copy(self)
        part.encoded, part.probabilities = self.encoded.descend(rows), self.probabilities.take(rows, axis=0)
        part.placement = self.placement and self.placement.take(rows)
        return part

    def likelihoods(self, positions: np.ndarray) -> np.ndarray:
        """How likely each row is to hold its position, up to a factor that depends on that alone; 1 for NaN."""
        likelihoods, rows = np.ones(len(positions)), np.flatnonzero(~np.isnan(positions))
        bins = self.binning.bins[positions[rows].astype(np.intp)]
        likelihoods[rows] = self.probabilities[rows, bins]
        if len(rows) and self.model.location and self.placement and self.line:
            rows, bins = (part[~self.binning.apart[bins]] for part in (rows, bins))
            points = EncodedTable([self.binning], len(rows), {0: positions[rows]}).curve(
                0, self.model.location.regression.space
            )
            likelihoods[rows] *= self.model.location.density(
                self.line, self.placement.take(rows), bins, points
            )
        return likelihoods

    def tilt(self, factors: np.ndarray) -> np.ndarray:
        """Multiply each bin's probability by its factor. Returns each row's expected factor."""
        live = self.probabilities[:, : self.binning.n_bins]
        live += 1e-20 * self.binning.shares.astype(np.float32)
        live *= factors
        return self._normalise()

    def restrict_nulls(self, wanted: np.ndarray | None) -> np.ndarray | float:
        """`wanted` is as `Rule.nulls` gives it. Returns each row's chance of being so."""
        if wanted is None or not self.binning.marginal.has_null:
            return 1.0
        is_null = np.arange(self.binning.n_bins) == self.binning.bins[0]
        return self.tilt(np.where(wanted[:, None] == 1, is_null, ~is_null | (wanted[:, None] != 0)))

    def restrict(self, domains: Domains | None, bounds: np.ndarray | None = None) -> np.ndarray:
        """Keep rows to their domains, and within (2, rows) positions. Returns each row's chance of doing so."""
        marginal, chances = self.binning.marginal, np.ones(self.encoded.n_rows)
        if bounds is not None and not marginal.ordered:
            domains, bounds = intersection([Domains.between(bounds, len(marginal)), domains]), None
        if domains is not None:
            self._domains = domains
            chances *= self.tilt(domains.open_shares(self.binning))
        if bounds is not None:
            self._levels = np.where(np.isnan(bounds), [[0], [1]], marginal.levels(bounds))
            overlap = np.diff(np.clip(self._bin_edges, self._levels[0, :, None], self._levels[1, :, None]))
            chances *= self.tilt(np.where(overlap > 1e-12, overlap, 0) / self.binning.shares)
        return chances

    @property
    def _bin_edges(self) -> np.ndarray:
        return np.r_[0, np.cumsum(self.binning.shares)]

    def draw(
        self,
        strata: Strata | None,
        limits: Limits | None = None,
        *,
        swap: bool = True,
        levels: np.ndarray | None = None,
    ) -> np.ndarray:
        """Each row's position. With `strata` they meet the marginal; without, each row's own draw stands."""
        location, pools = self.model.location, np.arange(self.binning.n_bins)
        if strata and location and location.sharpness > tuning.SHARP and self._domains is None:
            pools[~self.binning.apart] = pools[~self.binning.apart][0]
        domains = self._domains or Domains.unrestricted(len(self.counts), self.encoded.n_rows)
        deck = Deck(self.binning, self.counts, pools, domains)
        bins = self._draw_bins(deck, strata, swap, levels)
        positions = self._draw_values(deck, bins, strata)
        positions = self._within_ranges(positions, bins)
        if limits is None:
            return positions
        # Under a range, or an exact relation, rows cannot trade values.
        may_swap = self._levels is None and not (location and location.is_exact)
        probabilities = self.probabilities if may_swap else None
        return keep_within(
            limits._replace(domains=self._domains), self.binning, positions, probabilities, self.rng
        )

    def _draw_bins(
        self, deck: Deck, strata: Strata | None, swap: bool, levels: np.ndarray | None
    ) -> np.ndarray:
        bins = np.empty(self.encoded.n_rows, np.uint8)
        prices = np.ones(self.probabilities.shape[1], np.float32)
        swap_kernels.draw(
            self.probabilities, prices, self.rng.random(len(bins)) if levels is None else levels, bins
        )
        if strata:
            surplus = np.bincount(deck.pools[bins], minlength=len(deck.pools)) - deck.quotas(strata)
            swap_kernels.meet_quotas(self.probabilities, deck.pools, surplus, prices, bins, self.rng)
        model, n_blocks = self.model, strata.n_blocks if strata else 1
        # In a sample of many times the table, the noise that swaps remove is lost in the table's own.
        if swap and (n_blocks == 1 or n_blocks * len(bins) < tuning.SWAPPED_SIZE * self.counts.sum()):
            self.encoded.history += balance_counts(
                self.encoded,
                model.column,
                model.balanced,
                self.probabilities,
                bins,
                n_blocks=n_blocks,
                rng=self.rng,
            )
        return bins

    def _draw_values(self, deck: Deck, bins: np.ndarray, strata: Strata | None) -> np.ndarray:
        location, line, placement = self.model.location, self.line, self.placement
        if location is None or line is None or placement is None:
            return deck.deal(bins, None, strata, self.rng)
        points = location.draw(line, placement, bins, self.rng)
        positions = deck.deal(bins, np.clip(points, line.starts[0] - 9, line.ends[-1] + 9), strata, self.rng)
        if self._domains is None and (location.is_exact or not strata):
            # Where a row's place within its bin is telling, its own point stands, whatever the others drew.
            is_telling = location.is_exact | (2 * line.widths[bins] > placement.scales)
            positions = np.where(is_telling & ~self.binning.apart[bins], line.positions(points), positions)
        return positions

    def _within_ranges(self, positions: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """Redraw values that a range cuts off from their own bin, evenly over the part that is left."""
        if self._levels is None:
            return positions
        marginal, (low, high) = self.binning.marginal, self._levels
        start, stop = np.maximum(low, self._bin_edges[:-1][bins]), np.minimum(high, self._bin_edges[1:][bins])
        redrawn = marginal.quantiles(start + (stop - start) * self.rng.uniform(0.001, 0.999, len(bins)))
        levels = marginal.levels(positions)
        return np.where((levels <= low) | (levels >= high), redrawn, positions)
