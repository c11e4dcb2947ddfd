"""The whole hierarchy, P(A) P(B|A) P(C|A,B) and so on, and the one walk down it.

The walk serves samples, conditions and units alike. Where the given columns lead the chain, each later one is
simply drawn. A given cell further down has a say in the cells above it: each row then carries several candidates.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.candidates import place_by_weight
from sdv_nogan2.engine.counts.conditional import ConditionalModel
from sdv_nogan2.engine.counts.limits import Limits
from sdv_nogan2.engine.counts.redrawing import redraw_flawed
from sdv_nogan2.engine.counts.sampler import Sampler
from sdv_nogan2.engine.counts.tracks import TrackLevels
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.marginal import Strata
from sdv_nogan2.engine.rule import (
    Rule,
    bans_on,
    domains_of,
    keep_firm_limits,
    limits_on,
    propagate,
    rules_by_column,
    settle,
)

_BROKEN = 1e-9  # the weight of a candidate that breaks a rule


@dataclass(frozen=True, eq=False)
class Chain(Engine):
    """A conditional model for each column that is drawn, and the rules that compute or restrict columns."""

    binnings: list[Binning]
    rules: list[Rule]
    order: list[int]
    models: dict[int, ConditionalModel]  # a column without one is fixed by a rule, or always given
    counts: dict[int, np.ndarray] = field(default_factory=dict)  # of segments, in place of a marginal's

    @property
    def segment_counts(self) -> Mapping[int, np.ndarray]:
        return self.counts

    def head(self, n_columns: int) -> "Chain":
        return replace(self, order=self.order[:n_columns])

    def counting(self, counts: dict[int, np.ndarray]) -> "Chain":
        return replace(self.head(len(counts)), counts=counts)

    @cached_property
    def rules_of(self) -> dict[int, list[Rule]]:
        """For each column, the rules that it is in."""
        return rules_by_column(self.rules)

    @cached_property
    def computing_rules_of(self) -> dict[int, list[Rule]]:
        """Of those, the ones that have a result."""
        return rules_by_column(rule for rule in self.rules if rule.results)

    @cached_property
    def _limiting(self) -> list[Rule]:
        """The rules that can set limits. A wide table may have thousands of others."""
        return [rule for rule in self.rules if type(rule).limits is not Rule.limits]

    def fill(
        self,
        encoded: EncodedTable,
        strata: Strata | None,
        rng: np.random.Generator,
        n_candidates: int = tuning.FEW_CANDIDATES,
    ) -> EncodedTable:
        """Place every column. A row whose given cells do not lead the chain tries up to `n_candidates` others."""
        pending = self._place_leading(encoded)
        asked = encoded.copy()
        n_weighed = self._count_weighed(pending, encoded)
        if n_weighed:
            propagate(self.rules, encoded)
            place = partial(self.place_each, rng=rng)
            encoded = place_by_weight(place, pending[:n_weighed], encoded, n_candidates, rng)
        for column in pending[n_weighed:]:
            if column in encoded.bounds:
                self.place_each(column, encoded, rng=rng)
            else:
                self.place_together(column, encoded, strata, rng)
        redraw_flawed(self, encoded, asked, rng)
        return encoded

    def _place_leading(self, encoded: EncodedTable) -> list[int]:
        """Place the leading columns that are known in every row, and return the others."""
        for n_placed, column in enumerate(self.order):
            if column not in encoded.bounds:
                return self.order[n_placed:]
            known = encoded.settled(column)
            if np.isnan(known).any():
                return self.order[n_placed:]
            encoded.positions[column] = known
        return []

    def _count_weighed(self, pending: list[int], encoded: EncodedTable) -> int:
        """How many of the `pending` columns need candidates: all up to the last that has a say in those before it."""
        constrained = set(encoded.bounds)
        # A condition on a formula's result can be met only by trying values for its inputs.
        for rule in self.rules:
            for result in encoded.bounds:
                inputs = rule.inputs(result)
                constrained.update(one for one in inputs if not rule.fixes(one, encoded.positions))
        for place in range(len(pending) - 1, 0, -1):
            if pending[place] in constrained:
                return place + 1
        return 0

    def place_together(
        self, column: int, encoded: EncodedTable, strata: Strata | None, rng: np.random.Generator
    ) -> None:
        """Place a column that nothing is asked of. Its rows trade values, to balance counts and to meet `strata`."""
        rules = self.rules_of[column]
        _compute(column, rules, encoded, rng)
        positions = encoded.settled(column)
        is_open = np.isnan(positions)
        if column not in self.models:
            self._fill_unmodelled(column, positions, rng)
            if strata:
                self._scatter_strays(column, positions, strata, rng)
        elif is_open.any():
            # Marginals and counts are those of all the rows, so all are drawn.
            sampler = self.sampler(column, encoded, rng)
            self._restrict(sampler)
            if column in encoded.noise:
                drawn = sampler.draw_at(TrackLevels.draw(encoded.noise[column], rng), strata)
            else:
                drawn = sampler.draw_together(strata)
            drawn = np.where(is_open, drawn, positions)
            for rule in rules:
                drawn = rule.spread(column, encoded, drawn)
            positions = np.where(is_open, drawn, positions)
            if sampler.limits:
                positions = keep_firm_limits(self._limiting, column, encoded, positions, sampler.is_free)
        encoded.positions[column] = positions

    def place_each(
        self,
        column: int,
        encoded: EncodedTable,
        levels: np.ndarray | None = None,
        *,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Place a column in each row by itself. Returns how likely each row made what was asked of it.

        `levels` in [0, 1) take the place of chance in choosing the rows' bins.
        """
        asked = encoded.bounds.get(column)
        self._compute_results_of_helper(column, encoded, rng)
        _compute(column, self.rules_of[column], encoded, rng)
        positions = encoded.settled(column)
        if column in self.models:
            likelihoods = self._draw_open_cells(self.sampler(column, encoded, rng), positions, levels)
        else:
            likelihoods = np.ones(encoded.n_rows)
            self._fill_unmodelled(column, positions, rng)
        if asked is not None:
            likelihoods[_bring_within(asked, column, encoded, positions, rng)] = 0
        encoded.positions[column] = positions
        self._penalise_breaks(column, encoded, likelihoods)
        return likelihoods

    def _compute_results_of_helper(
        self, column: int, encoded: EncodedTable, rng: np.random.Generator
    ) -> None:
        """If other rules already give a result, then a helper of it that can take any value follows from it."""
        if not encoded.binnings[column].marginal.is_range.any():
            return
        for rule in self.rules_of[column]:
            if column in rule.helpers:
                for result in rule.results:
                    others = [other for other in self.rules_of[result] if other is not rule]
                    _compute(result, others, encoded, rng)

    def _draw_open_cells(
        self, sampler: Sampler, positions: np.ndarray, levels: np.ndarray | None
    ) -> np.ndarray:
        """Fill the NaNs of `positions`. Returns each row's likelihood: of its known cell, or of what it is allowed."""
        likelihoods = sampler.likelihoods(positions)
        rows = np.flatnonzero(np.isnan(positions))
        if len(rows):
            part = sampler.of_rows(rows)
            likelihoods[rows] = self._restrict(part)
            column = sampler.model.column
            if column in part.encoded.noise:
                positions[rows] = part.draw_at(TrackLevels.draw(part.encoded.noise[column], part.rng), None)
            else:
                positions[rows] = part.draw_each(None if levels is None else levels[rows])
            if part.limits:
                is_free = np.zeros(len(positions), bool)
                is_free[rows] = part.is_free
                positions[:] = keep_firm_limits(self._limiting, column, sampler.encoded, positions, is_free)
        return likelihoods

    def _restrict(self, sampler: Sampler) -> np.ndarray:
        """Keep the sampler to the nulls, domains, ranges, bans and limits that rules and conditions set.

        Returns each row's chance of meeting the first four unaided.
        """
        column = sampler.model.column
        encoded = sampler.encoded
        rules = self.rules_of[column]
        limits = limits_on(self._limiting, column, encoded)
        chances = np.ones(encoded.n_rows)
        for rule in rules:
            chances *= sampler.restrict_nulls(rule.nulls(column, encoded))
        chances *= sampler.restrict(domains_of(rules, column, encoded), _ranges(column, encoded, limits))
        chances *= sampler.avoid(bans_on(rules, column, encoded))
        sampler.restrict_amounts(limits)
        return chances

    def _penalise_breaks(self, column: int, encoded: EncodedTable, likelihoods: np.ndarray) -> None:
        """Lower the `likelihoods` of the rows that break a rule whose last column this is."""
        for rule in self.rules_of[column]:
            if all(other in encoded.positions for other in rule.columns):
                is_broken = rule.breaks(encoded)
                if is_broken is not None:
                    likelihoods[is_broken] *= _BROKEN

    def sampler(self, column: int, encoded: EncodedTable, rng: np.random.Generator) -> Sampler:
        """The column's model, applied to these rows and not yet restricted."""
        return Sampler(self.models[column], encoded, self._counts_of(column), rng)

    def _counts_of(self, column: int) -> np.ndarray:
        return self.counts.get(column, self.binnings[column].marginal.counts)

    def _fill_unmodelled(self, column: int, positions: np.ndarray, rng: np.random.Generator) -> None:
        """Where a rule has nothing to give, the cell is null or, in a column without nulls, drawn at random."""
        marginal = self.binnings[column].marginal
        is_open = np.isnan(positions)
        if marginal.has_null:
            positions[is_open] = 0.5
        elif is_open.any():
            positions[is_open] = marginal.quantiles(rng.random(is_open.sum()))

    def _scatter_strays(
        self, column: int, positions: np.ndarray, strata: Strata, rng: np.random.Generator
    ) -> None:
        """Give the segments that no rule computes their share of the rows, at random."""
        strays = np.array([one for rule in self.rules_of[column] for one in rule.strays(column)], np.intp)
        if not len(strays):
            return
        counts = self._counts_of(column)
        found = np.searchsorted(np.cumsum(counts[strays]) / counts.sum(), strata.levels())
        segments = strays[found[found < len(strays)]]
        positions[rng.choice(len(positions), len(segments), replace=False)] = segments + 0.5


def _compute(column: int, rules: list[Rule], encoded: EncodedTable, rng: np.random.Generator) -> None:
    """Make known the cells of a column that these rules can give."""
    for rule in rules:
        rule.anticipate(column, encoded, rng)
    settle(rules, column, encoded)


def _bring_within(
    asked: np.ndarray, column: int, encoded: EncodedTable, positions: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Change the `positions` that a rule computed outside the `asked` bounds, and return their rows."""
    marginal = encoded.binnings[column].marginal
    is_outside = (positions < asked[0]) | (positions > asked[1])
    if not is_outside.any():
        return np.empty(0, np.intp)
    low, high = marginal.levels(asked[:, is_outside])
    positions[is_outside] = marginal.quantiles(low + (high - low) * rng.uniform(0.001, 0.999, len(low)))
    if column in encoded.exact:
        encoded.exact[column] = np.where(is_outside, np.nan, encoded.exact[column])
    return np.flatnonzero(is_outside)


def _ranges(column: int, encoded: EncodedTable, limits: Limits | None) -> np.ndarray | None:
    """The bounds of the cells that a condition holds to a range, by itself or through a rule."""
    asked = encoded.bounds.get(column)
    if limits is not None and limits.is_asked:
        implied = limits.bounds(encoded.binnings[column].marginal)
        if asked is not None:
            implied = np.array([np.fmax(asked[0], implied[0]), np.fmin(asked[1], implied[1])])
        asked = implied
    if asked is None:
        return None
    is_ranged = (asked[0] < asked[1]) & np.isnan(encoded.settled(column))
    if not is_ranged.any():
        return None
    return np.where(is_ranged, asked, np.nan)
