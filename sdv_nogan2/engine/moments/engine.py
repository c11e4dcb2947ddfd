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
from sdv_nogan2.engine.rule import Rule, domains_of, keep_firm_limits, limits_on, settle


def fit_correlations(
    encoded: EncodedTable,
    names: list[str],
    terms: Sequence[Term] | None,
    runs: Sequence[Run] | None,
    privacy: float,
) -> Correlations:
    """Measure the correlations of an encoded table, shrunk by as much as `privacy` and its units ask."""
    is_category = np.array([not binning.marginal.ordered for binning in encoded.binnings])
    persistences = np.array([encoded.persistence(column) for column in range(len(names))])
    shrinkage = Shrinkage(privacy, encoded.units.design_effect(np.outer(persistences, persistences)))
    values = _values(encoded.binnings, encoded.positions)
    return fit_moments(values, is_category, names, terms, runs, shrinkage)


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
        encoded = self.sample(n_rows, np.random.default_rng(1))
        options = ChainOptions(tuning.POOL_REGULARISATION, np.random.SeedSequence(0))
        return replace(fit_chain(encoded, self.rules, self.order, options), counts=self.counts)

    def counting(self, counts: dict[int, np.ndarray]) -> "MomentsEngine":
        return replace(self, counts=counts)

    def fill(self, encoded: EncodedTable, strata: Strata | None, rng: np.random.Generator) -> EncodedTable:
        """A column with bounds must be known in every row. It does not move."""
        if strata is None:
            # Swaps need a block of some size, and the marginal that goes with it.
            rows = np.arange(max(encoded.n_rows, MIN_BLOCK)) % encoded.n_rows
            block = self.fill(encoded.take(rows), Strata.afresh(len(rows), rng), rng)
            return block.take(rows[: encoded.n_rows])
        initial = self._independent_columns(encoded, strata, rng)
        resampled = resample(self.moments, _values(self.binnings, initial), rng, list(encoded.bounds))
        encoded.history = list(zip(*resampled.history.values(), strict=True))
        encoded.correlations = resampled.table
        for column in self.order:
            swapped = initial[column][resampled.order[:, column]]
            encoded.positions[column] = self._impose_rules(column, swapped, encoded, rng)
        return encoded

    def _independent_columns(
        self, encoded: EncodedTable, strata: Strata, rng: np.random.Generator
    ) -> Positions:
        """The paper's step 1: each column that is not given, drawn on its own from its marginal."""
        positions = {column: encoded.settled(column) for column in encoded.bounds}
        for column, binning in enumerate(self.binnings):
            if column not in positions:
                marginal = replace(binning.marginal, counts=self.counts.get(column, binning.marginal.counts))
                positions[column] = rng.permutation(marginal.quantiles(strata.levels()))
        return positions

    def _impose_rules(
        self, column: int, positions: np.ndarray, encoded: EncodedTable, rng: np.random.Generator
    ) -> np.ndarray:
        """`positions`, changed where they break a rule with the columns that are placed already."""
        binning = self.binnings[column]
        rules = [rule for rule in self.rules if column in rule.columns]
        settle(rules, column, encoded)
        if domains := domains_of(rules, column, encoded):
            redrawn = domains.draw(binning.marginal.counts, rng) + 0.5
            is_allowed = domains.allower()(np.arange(encoded.n_rows), positions.astype(np.intp))
            positions = np.where(is_allowed, positions, redrawn)
        elif limits := limits_on(self.rules, column, encoded):
            anywhere = np.broadcast_to(np.ones(binning.n_bins), (encoded.n_rows, binning.n_bins))
            positions = keep_within(limits, binning, positions, anywhere, rng)
            positions = keep_firm_limits(
                self.rules, column, encoded, positions, encoded.takes_any_value(column)
            )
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
