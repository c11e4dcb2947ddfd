"""The whole hierarchy, P(A) P(B|A) P(C|A,B) and so on, and the one walk down it.

The walk serves samples, conditions and units alike. Where the given columns lead the chain, each later one is
simply drawn. A given cell further down has a say in the cells above it: each row then carries several candidates.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.candidates import place_by_weight
from sdv_nogan2.engine.counts.conditional import ConditionalModel
from sdv_nogan2.engine.counts.limits import Limits
from sdv_nogan2.engine.counts.redrawing import redraw_flawed
from sdv_nogan2.engine.counts.sampler import Sampler
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.marginal import Strata
from sdv_nogan2.engine.rule import Rule, intersection, limits_on, propagate, settle

_BROKEN, _FLAWED = 1e-9, 1e-6
"""The weights of a candidate that breaks a rule, and of one with a computed value that no real row could have."""


@dataclass(frozen=True, eq=False)
class Chain(Engine):
    binnings: list[Binning]
    rules: list[Rule]
    order: list[int]
    models: dict[int, ConditionalModel]  # a column without one is fixed by a rule, or always given
    counts: dict[int, np.ndarray] = field(default_factory=dict)

    @property
    def segment_counts(self) -> Mapping[int, np.ndarray]:
        return self.counts

    def head(self, n_columns: int) -> "Chain":
        return replace(self, order=self.order[:n_columns])

    def counting(self, counts: dict[int, np.ndarray]) -> "Chain":
        return replace(self.head(len(counts)), counts=counts)

    @cached_property
    def rules_of(self) -> dict[int, list[Rule]]:
        rules: dict[int, list[Rule]] = {column: [] for column in range(len(self.binnings))}
        for rule in self.rules:
            for column in rule.columns:
                rules[column].append(rule)
        return rules

    def fill(
        self,
        encoded: EncodedTable,
        strata: Strata | None,
        rng: np.random.Generator,
        n_candidates: int = tuning.FEW_CANDIDATES,
    ) -> EncodedTable:
        pending = list(self.order)
        while (
            pending
            and pending[0] in encoded.bounds
            and not np.isnan(known := encoded.settled(pending[0])).any()
        ):
            encoded.positions[pending.pop(0)] = known
        asked = encoded.copy()
        # A condition on a formula's result can be met only by trying values for its inputs.
        tied = {j for rule in self.rules for result in encoded.bounds for j in rule.inputs(result)}
        n_weighed = max(
            (n + 1 for n, j in enumerate(pending) if n and (j in encoded.bounds or j in tied)), default=0
        )
        if n_weighed:
            propagate(self.rules, encoded)
            encoded = place_by_weight(
                lambda column, part, levels: self.place(column, part, rng, None, swap=False, levels=levels),
                pending[:n_weighed],
                encoded,
                n_candidates,
                rng,
            )
        for column in pending[n_weighed:]:
            is_free = column not in encoded.bounds
            self.place(column, encoded, rng, strata if is_free else None, swap=is_free)
        redraw_flawed(self, encoded, asked, rng)
        return encoded

    def place(
        self,
        column: int,
        encoded: EncodedTable,
        rng: np.random.Generator,
        strata: Strata | None,
        *,
        swap: bool,
        levels: np.ndarray | None = None,
    ) -> np.ndarray:
        """Add a column to the encoded table.

        Without `strata` and `swap`, the result is how likely each row made what was asked of it.
        `levels` in [0, 1) take the place of chance in choosing the rows' bins.
        """
        rules, asked = self.rules_of[column], encoded.bounds.get(column)
        if not swap and encoded.binnings[column].marginal.is_range.any():
            # If other rules already give a result, a helper that can take any value follows from it.
            for rule, result in ((one, j) for one in rules if column in one.helpers for j in one.results):
                _foresee(result, [one for one in self.rules_of[result] if one is not rule], encoded, rng)
        _foresee(column, rules, encoded, rng)
        positions = encoded.settled(column)
        is_open, likelihoods = np.isnan(positions), np.ones(encoded.n_rows)
        if column not in self.models:
            positions = self._without_model(column, positions, strata, rng)
        elif not (strata or swap):
            sampler, rows = self.sampler(column, encoded, rng), np.flatnonzero(is_open)
            likelihoods, levels = sampler.likelihoods(positions), None if levels is None else levels[rows]
            if len(rows):
                positions[rows], likelihoods[rows] = self._draw(sampler.of_rows(rows), None, levels, swap)
        elif is_open.any():
            # Marginals and counts are those of all the rows, so all are drawn.
            drawn, _ = self._draw(self.sampler(column, encoded, rng), strata, None, swap)
            positions = np.where(is_open, drawn, positions)
            for rule in rules if swap else ():
                positions = rule.mend(column, encoded, positions)
        if asked is not None:
            likelihoods[_bring_within(asked, column, encoded, positions, rng)] = 0
        encoded.positions[column] = positions
        for rule in rules if not swap else ():
            if all(other in encoded.positions for other in rule.columns):
                for faults, weight in ((rule.breaks(encoded), _BROKEN), (rule.flaws(encoded), _FLAWED)):
                    if faults is not None:
                        likelihoods[faults] *= weight
        return likelihoods

    def _draw(
        self, sampler: Sampler, strata: Strata | None, levels: np.ndarray | None, swap: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Positions that keep the rules and the ranges, and each row's chance of doing so unaided."""
        column, encoded = sampler.model.column, sampler.encoded
        rules, limits = self.rules_of[column], limits_on(self.rules, column, encoded)
        chances = np.ones(encoded.n_rows)
        for rule in rules:
            chances *= sampler.restrict_nulls(rule.nulls(column, encoded))
        chances *= sampler.restrict(
            intersection(rule.domains(column, encoded) for rule in rules), _ranges(column, encoded, limits)
        )
        return sampler.draw(strata, limits, swap=swap, levels=levels), chances

    def sampler(self, column: int, encoded: EncodedTable, rng: np.random.Generator) -> Sampler:
        return Sampler(self.models[column], encoded, self._counts_of(column), rng)

    def _counts_of(self, column: int) -> np.ndarray:
        return self.counts.get(column, self.binnings[column].marginal.counts)

    def _without_model(
        self, column: int, positions: np.ndarray, strata: Strata | None, rng: np.random.Generator
    ) -> np.ndarray:
        """Where a rule has nothing to give, the cell is null or, in a column without nulls, drawn at random."""
        marginal, counts = self.binnings[column].marginal, self._counts_of(column)
        if (is_open := np.isnan(positions)).any():
            positions[is_open] = 0.5 if marginal.has_null else marginal.quantiles(rng.random(is_open.sum()))
        strays = np.array([one for rule in self.rules_of[column] for one in rule.strays(column)], np.intp)
        if strata and len(strays):
            found = np.searchsorted(np.cumsum(counts[strays]) / counts.sum(), strata.levels())
            found = strays[found[found < len(strays)]]
            positions[rng.choice(len(positions), len(found), replace=False)] = found + 0.5
        return positions


def _foresee(column: int, rules: list[Rule], encoded: EncodedTable, rng: np.random.Generator) -> None:
    for rule in rules:
        rule.anticipate(column, encoded, rng)
    settle(rules, column, encoded)


def _bring_within(
    asked: np.ndarray, column: int, encoded: EncodedTable, positions: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Change the `positions` that a rule computed outside the `asked` bounds, and return their rows."""
    marginal = encoded.binnings[column].marginal
    if not (is_outside := (positions < asked[0]) | (positions > asked[1])).any():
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
        asked = (
            implied
            if asked is None
            else np.array([np.fmax(asked[0], implied[0]), np.fmin(asked[1], implied[1])])
        )
    if asked is None or not (is_ranged := (asked[0] < asked[1]) & np.isnan(encoded.settled(column))).any():
        return None
    return np.where(is_ranged, asked, np.nan)
