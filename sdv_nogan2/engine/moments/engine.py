"""`loss="moments"` on the same marginals as the chain: the paper's step 1, then its step 2."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.chain import Chain
from sdv_nogan2.engine.counts.chain_fit import ChainOptions, fit_chain
from sdv_nogan2.engine.counts.conditional import ConditionalModel
from sdv_nogan2.engine.counts.limits import keep_within
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import MIN_BLOCK, Engine
from sdv_nogan2.engine.marginal import Positions, Strata, block_rows
from sdv_nogan2.engine.moments import Correlations, Run, Term, fit_moments, resample
from sdv_nogan2.engine.moments.shrinkage import Shrinkage
from sdv_nogan2.engine.rule import Rule, intersection, limits_on, settle


def fit_correlations(
    encoded: EncodedTable,
    names: list[str],
    terms: Sequence[Term] | None,
    runs: Sequence[Run] | None,
    privacy: float,
) -> Correlations:
    is_category = np.array([not binning.marginal.ordered for binning in encoded.binnings])
    persistences = np.array([encoded.persistence(column) for column in range(len(names))])
    shrinkage = Shrinkage(privacy, encoded.units.design_effect(np.outer(persistences, persistences)))
    return fit_moments(
        _values(encoded.binnings, encoded.positions), is_category, names, terms, runs, shrinkage
    )


@dataclass(frozen=True, eq=False)
class MomentsEngine(Engine):
    """All columns move together. The rules are then imposed on the result, column by column."""

    binnings: list[Binning]
    rules: list[Rule]
    order: list[int]
    moments: Correlations
    counts: dict[int, np.ndarray] = field(default_factory=dict)
    models: dict[int, ConditionalModel] = field(default_factory=dict)

    @property
    def n_joint(self) -> int:
        return len(self.order)

    @property
    def segment_counts(self) -> Mapping[int, np.ndarray]:
        return self.counts

    def head(self, n_columns: int) -> Engine:
        """Swaps cannot place some columns without the rest, so a chain that imitates them does."""
        return self._imitation.head(n_columns)

    @cached_property
    def _imitation(self) -> Chain:
        """Learnt from one synthetic block. Conditions sift far more rows than swaps could make in good time."""
        n_rows = max(min(self.n_trained, block_rows(len(self.order)) // 4), tuning.FEWEST_POOL_ROWS)
        seed, rng = np.random.SeedSequence(0), np.random.default_rng(1)
        encoded = self.sample(n_rows, rng)
        # The rows are nobody's, so they are learnt with half the usual regularisation.
        options = ChainOptions(tuning.DEFAULT_REGULARISATION / 2, seed, lambda *_: [])
        return replace(fit_chain(encoded, self.rules, self.order, options), counts=self.counts)

    def counting(self, counts: dict[int, np.ndarray]) -> "MomentsEngine":
        return replace(self, counts=counts)

    def fill(self, encoded: EncodedTable, strata: Strata | None, rng: np.random.Generator) -> EncodedTable:
        """A column with bounds must be known in every row. It does not move."""
        if strata is None:
            rows = np.arange(max(encoded.n_rows, MIN_BLOCK)) % encoded.n_rows
            return self.fill(encoded.take(rows), Strata.afresh(len(rows), rng), rng).take(
                rows[: encoded.n_rows]
            )
        levels, initial = strata.levels(), {column: encoded.settled(column) for column in encoded.bounds}
        for column, binning in enumerate(self.binnings):
            if column not in initial:
                marginal = replace(binning.marginal, counts=self.counts.get(column, binning.marginal.counts))
                initial[column] = rng.permutation(marginal.quantiles(levels))
        resampled = resample(self.moments, _values(self.binnings, initial), rng, list(encoded.bounds))
        encoded.history, encoded.correlations = (
            list(zip(*resampled.history.values(), strict=True)),
            resampled.table,
        )
        for column in self.order:
            encoded.positions[column] = self._ruled(
                column, initial[column][resampled.order[:, column]], encoded, rng
            )
        return encoded

    def _ruled(
        self, column: int, positions: np.ndarray, encoded: EncodedTable, rng: np.random.Generator
    ) -> np.ndarray:
        binning, rules = self.binnings[column], [rule for rule in self.rules if column in rule.columns]
        settle(rules, column, encoded)
        if domains := intersection(rule.domains(column, encoded) for rule in rules):
            redrawn = domains.draw(binning.marginal.counts, rng) + 0.5
            positions = np.where(
                domains.allower()(np.arange(encoded.n_rows), positions.astype(np.intp)), positions, redrawn
            )
        elif limits := limits_on(self.rules, column, encoded):
            anywhere = np.broadcast_to(np.ones(binning.n_bins), (encoded.n_rows, binning.n_bins))
            positions = keep_within(limits, binning, positions, anywhere, rng)
        known = encoded.settled(column)
        return np.where(np.isnan(known), positions, known)


def _values(binnings: list[Binning], positions: Positions) -> np.ndarray:
    """Numbers as they are, and categories as codes in their labels' order, the rare ones pooled."""
    values = np.empty((len(positions[0]), len(binnings)))
    for j, binning in enumerate(binnings):
        if binning.marginal.ordered:
            values[:, j] = binning.marginal.values(positions[j])
        else:
            _, firsts, codes = np.unique(binning.codes, return_index=True, return_inverse=True)
            values[:, j] = np.argsort(np.argsort(firsts))[codes][positions[j].astype(np.intp)]
    return values
