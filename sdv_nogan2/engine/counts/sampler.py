"""Draw one column from its conditional model: first a bin for each row, then a value within that bin."""

from copy import copy

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts import bin_kernels, swap_kernels
from sdv_nogan2.engine.counts.bans import Bans
from sdv_nogan2.engine.counts.conditional import ConditionalModel
from sdv_nogan2.engine.counts.dealing import Deck
from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.counts.limits import Limits, keep_within
from sdv_nogan2.engine.counts.number_line import NumberLine
from sdv_nogan2.engine.counts.swaps import balance_counts
from sdv_nogan2.engine.counts.tracks import TrackLevels, invert
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.marginal import Strata
from sdv_nogan2.engine.rule import intersection

_NOTHING = 1e-35  # a row whose weights add up to less has no bin left
_NEXT_TO_NOTHING = 1e-12  # more than a bin keeps once another restriction has ruled it out
_PRICE_ROUNDS = 10
_OVERHANG = 9  # how far beyond the ends of its number line a point is still told from others


class Sampler:
    """One model on one encoded table. Restrict it if need be, then call `draw_each`, `draw_together` or `draw_at`.

    `counts` are those of the column's segments.
    """

    def __init__(
        self, model: ConditionalModel, encoded: EncodedTable, counts: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.model = model
        self.encoded = encoded
        self.counts = counts
        self.rng = rng
        self.binning = encoded.binnings[model.column]
        self.probabilities, self.placement = model.weigh(encoded)
        self.line = NumberLine(self.binning, model.location.regression.space) if model.location else None
        self._domains: Domains | None = None
        self.limits: Limits | None = None
        self._ranges: np.ndarray | None = None  # (2, rows): each row's range, as shares of the marginal
        self._normalise()

    def _normalise(self) -> np.ndarray:
        """Make each row's probabilities add up to 1. Returns their sums as they were."""
        sums = np.empty(self.encoded.n_rows, np.float32)
        everyone = np.zeros(self.encoded.n_rows, np.uint8)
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
        part.encoded = self.encoded.descend(rows)
        part.probabilities = self.probabilities.take(rows, axis=0)
        if self.placement:
            part.placement = self.placement.take(rows)
        return part

    def likelihoods(self, positions: np.ndarray) -> np.ndarray:
        """How likely each row is to hold its position, up to a factor that depends on that alone; 1 for NaN."""
        likelihoods = np.ones(len(positions))
        rows = np.flatnonzero(~np.isnan(positions))
        bins = self.binning.bins[positions[rows].astype(np.intp)]
        likelihoods[rows] = self.probabilities[rows, bins]
        location = self.model.location
        if len(rows) and location and self.placement and self.line:
            # A number also has a place within its bin.
            is_ordinary = ~self.binning.apart[bins]
            rows = rows[is_ordinary]
            known = EncodedTable([self.binning], len(rows), {0: positions[rows]})
            points = known.curve(0, location.regression.space)
            likelihoods[rows] *= location.density(
                self.line, self.placement.take(rows), bins[is_ordinary], points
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
        is_allowed = np.where(is_null, wanted[:, None] != 0, wanted[:, None] != 1)
        return self.tilt(is_allowed)

    def restrict(self, domains: Domains | None, bounds: np.ndarray | None = None) -> np.ndarray:
        """Keep rows to their domains, and within (2, rows) positions. Returns each row's chance of doing so."""
        marginal = self.binning.marginal
        chances = np.ones(self.encoded.n_rows)
        if bounds is not None and not marginal.ordered:
            domains = intersection([Domains.between(bounds, len(marginal)), domains])
        if domains is not None:
            self._domains = domains
            chances *= self.tilt(domains.open_shares(self.binning))
        if bounds is not None and marginal.ordered:
            self._ranges = np.where(np.isnan(bounds), [[0], [1]], marginal.levels(bounds))
            overlap = np.diff(np.clip(self._bin_edges, self._ranges[0, :, None], self._ranges[1, :, None]))
            chances *= self.tilt(np.where(overlap > 1e-12, overlap, 0) / self.binning.shares)
        return chances

    def avoid(self, bans: Bans | None) -> np.ndarray | float:
        """Keep rows from banned values, unless nothing else is left to them. Returns each row's chance of that."""
        if bans is None or not bans.masks.any():
            return 1.0
        rows = np.flatnonzero(bans.masks)
        live = self.probabilities[:, : self.binning.n_bins]
        weights = live[rows] * bans.open_shares(self.binning, rows)
        sums = weights.sum(1)
        has_room = sums > _NEXT_TO_NOTHING
        live[rows[has_room]] = weights[has_room] / sums[has_room, None]
        chances = np.ones(self.encoded.n_rows)
        chances[rows] = np.maximum(sums, _NEXT_TO_NOTHING)
        return chances

    def restrict_amounts(self, limits: Limits | None) -> None:
        """Keep rows to their limits. It is the last restriction, since it must respect their domains."""
        if limits is not None:
            self.limits = limits._replace(domains=self._domains)

    @property
    def is_free(self) -> np.ndarray:
        """Whether each row is open, with no domain or condition that keeps it from some value."""
        is_free = self.encoded.takes_any_value(self.model.column)
        if self._domains is None:
            return is_free
        return is_free & (self._domains.rows == 0)

    @property
    def _bin_edges(self) -> np.ndarray:
        return np.r_[0, np.cumsum(self.binning.shares)]

    def draw_each(self, levels: np.ndarray | None = None) -> np.ndarray:
        """Each row's position, in a bin of its own drawing. `levels` in [0, 1) take the place of chance."""
        if levels is None:
            levels = self.rng.random(self.encoded.n_rows)
        bins = self._draw_bins(levels)
        return self._positions_in(bins, self._deck(np.arange(self.binning.n_bins)), None)

    def draw_together(self, strata: Strata | None) -> np.ndarray:
        """Each row's position, once the rows have traded bins to balance their counts and to meet `strata`."""
        if strata and strata.is_rough:
            return self.draw_each()
        location = self.model.location
        pools = np.arange(self.binning.n_bins)
        if strata and location and location.sharpness > tuning.SHARP and self._domains is None:
            is_ordinary = ~self.binning.apart
            pools[is_ordinary] = pools[is_ordinary][0]
        deck = self._deck(pools)
        bins = self._draw_bins(self.rng.random(self.encoded.n_rows))
        n_blocks = 1
        if strata:
            n_blocks = strata.n_blocks
            surplus = np.bincount(pools[bins], minlength=len(pools)) - deck.quotas(strata)
            swap_kernels.meet_quotas(self.probabilities, pools, surplus, self._even_prices(), bins, self.rng)
        # In a sample of many times the table, the noise that swaps remove is lost in the table's own.
        if n_blocks == 1 or n_blocks * len(bins) < tuning.SWAPPED_SIZE * self.counts.sum():
            self._balance(bins, n_blocks)
        return self._positions_in(bins, deck, strata)

    def draw_at(self, levels: TrackLevels, strata: Strata | None) -> np.ndarray:
        """Each row's position at its own levels. All rows shift alike to meet `strata`, and none trades its value."""
        pools = np.arange(self.binning.n_bins)
        is_ordinary = ~self.binning.apart
        is_fine = is_ordinary.sum() > tuning.FEW_VALUES
        if strata and is_fine and self._domains is None:
            pools[is_ordinary] = pools[is_ordinary][0]
        deck = self._deck(pools)
        prices = self._even_prices()
        if strata:
            prices = self._prices_for(deck.quotas(strata), pools, levels)
        weights = (self.probabilities * prices)[:, : len(pools)]
        bins, fractions = invert(weights, self._with_nulls(levels, prices))
        bins = bins.astype(np.uint8)
        # To fill each of many narrow bins exactly, too many rows would have to leave their tracks.
        if strata and not (is_fine and self._domains):
            surplus = np.bincount(pools[bins], minlength=len(pools)) - deck.quotas(strata)
            swap_kernels.meet_quotas(self.probabilities, pools, surplus, prices, bins, self.rng)
        return self._positions_in(bins, deck, strata, fractions)

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """The positions of a number at (any, rows) levels, were it not null."""
        marginal = self.binning.marginal
        weights = self.probabilities[:, : self.binning.n_bins].copy()
        weights[:, : int(marginal.has_null)] = 0
        bins, fractions = (part.ravel() for part in invert(weights, levels))
        positions = marginal.quantiles(self._bin_edges[bins] + fractions * self.binning.shares[bins])
        if self.model.location and self.line and self.placement:
            placement = self.placement.take(np.tile(np.arange(self.encoded.n_rows), len(levels)))
            points = self.model.location.draw(self.line, placement, bins, fractions)
            positions = np.where(self.binning.apart[bins], positions, self.line.positions(points))
        return positions.reshape(levels.shape)

    def _prices_for(self, quotas: np.ndarray, pools: np.ndarray, levels: TrackLevels) -> np.ndarray:
        """A factor for each bin, by which the rows at these levels come near to filling the `quotas`."""
        prices = self._even_prices()
        bins = np.empty(self.encoded.n_rows, np.uint8)
        for _ in range(_PRICE_ROUNDS if np.count_nonzero(quotas) > 1 else 0):
            swap_kernels.draw(self.probabilities, prices, self._with_nulls(levels, prices), bins)
            counts = np.bincount(pools[bins], minlength=len(pools))
            prices[: len(pools)] *= np.sqrt((quotas + 1) / (counts + 1))[pools]
        return prices

    def _with_nulls(self, levels: TrackLevels, prices: np.ndarray) -> np.ndarray:
        """One level for each row, among all the bins."""
        marginal = self.binning.marginal
        if not (marginal.ordered and marginal.has_null):
            return levels.of_values
        shares = self.probabilities[:, 0] * prices[0] / (self.probabilities @ prices)
        return np.where(levels.of_nulls < shares, shares / 2, shares + (1 - shares) * levels.of_values)

    def _deck(self, pools: np.ndarray) -> Deck:
        domains = self._domains or Domains.unrestricted(len(self.counts), self.encoded.n_rows)
        return Deck(self.binning, self.counts, pools, domains)

    def _even_prices(self) -> np.ndarray:
        return np.ones(self.probabilities.shape[1], np.float32)

    def _draw_bins(self, levels: np.ndarray) -> np.ndarray:
        bins = np.empty(self.encoded.n_rows, np.uint8)
        swap_kernels.draw(self.probabilities, self._even_prices(), levels, bins)
        return bins

    def _balance(self, bins: np.ndarray, n_blocks: int) -> None:
        model = self.model
        self.encoded.history += balance_counts(
            self.encoded,
            model.column,
            model.balanced,
            self.probabilities,
            bins,
            n_blocks=n_blocks,
            rng=self.rng,
        )

    def _positions_in(
        self, bins: np.ndarray, deck: Deck, strata: Strata | None, fractions: np.ndarray | None = None
    ) -> np.ndarray:
        """A position within each row's bin, moved where it falls outside the row's range or limits.

        `fractions` take the place of chance within the bins.
        """
        positions = self._draw_values(deck, bins, strata, fractions)
        positions = self._within_ranges(positions, bins)
        if self.limits is None:
            return positions
        # Under a range, or an exact relation, rows cannot trade values.
        location = self.model.location
        may_trade = self._ranges is None and not (location and location.is_exact)
        probabilities = self.probabilities if may_trade else None
        return keep_within(self.limits, self.binning, positions, probabilities, self.rng)

    def _draw_values(
        self, deck: Deck, bins: np.ndarray, strata: Strata | None, fractions: np.ndarray | None
    ) -> np.ndarray:
        """Deal out each bin's values, the higher ones to the rows that are predicted to lie higher."""
        location = self.model.location
        line = self.line
        if location is None or line is None or self.placement is None:
            return deck.deal(bins, None if fractions is None else bins + fractions, strata, self.rng)
        if fractions is None:
            fractions = self.rng.random(len(bins))
        points = location.draw(line, self.placement, bins, fractions)
        ranked = np.clip(points, line.starts[0] - _OVERHANG, line.ends[-1] + _OVERHANG)
        positions = deck.deal(bins, ranked, strata, self.rng)
        if self._domains is None and (location.is_exact or not strata):
            # Where a row's place within its bin is telling, its own point stands, whatever the others drew.
            is_telling = location.is_exact | (2 * line.widths[bins] > self.placement.scales)
            positions = np.where(is_telling & ~self.binning.apart[bins], line.positions(points), positions)
        return positions

    def _within_ranges(self, positions: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """Redraw values that a range cuts off from their own bin, evenly over the part that is left."""
        if self._ranges is None:
            return positions
        marginal = self.binning.marginal
        low, high = self._ranges
        start = np.maximum(low, self._bin_edges[:-1][bins])
        stop = np.minimum(high, self._bin_edges[1:][bins])
        redrawn = marginal.quantiles(start + (stop - start) * self.rng.uniform(0.001, 0.999, len(bins)))
        levels = marginal.levels(positions)
        return np.where((levels <= low) | (levels >= high), redrawn, positions)
