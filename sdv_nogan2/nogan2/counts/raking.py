"""Rake a weight for each (context, bin) cell, so that a row's weights multiply to its probabilities.

This is iterative proportional fitting (Deming and Stephan, 1940) in damped steps. A context is a leaf of a
confirmed tree, or a stretch of one feature. Each set of contexts gets the smoothing and the pseudo-count
under which one half of the units best predicts the other.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from sdv_nogan2.nogan2 import tuning
from sdv_nogan2.nogan2.counts import bin_kernels
from sdv_nogan2.nogan2.counts.binning import Binning
from sdv_nogan2.nogan2.counts.contrasts import draw_directions, make_smoothers
from sdv_nogan2.nogan2.counts.effects import Effects
from sdv_nogan2.nogan2.counts.tree_kernels import COUNT
from sdv_nogan2.nogan2.counts.trees import Forest, Grower, Inputs, Scrutiny, Tree
from sdv_nogan2.nogan2.units import MIN_GROUP


class _Shrinkage(NamedTuple):
    smoother: np.ndarray
    pseudo_count: float
    gain: float  # nats on the held-out rows
    counts: np.ndarray  # (2, contexts, bins) observed and expected, over both halves

    def ratios(self, counts: np.ndarray, weights: np.ndarray | float = 1) -> np.ndarray:
        """The step from `weights` towards the posterior mode, under a gamma prior centred on 1."""
        observed, expected = counts @ self.smoother
        return (observed + self.pseudo_count) / (expected + self.pseudo_count * weights)


class Raker:
    """Fits one column's forest, changing `probabilities` in place as it goes."""

    def __init__(
        self,
        binning: Binning,
        bins: np.ndarray,
        probabilities: np.ndarray,
        inputs: Inputs,
        scrutiny: Scrutiny,
        rng: np.random.Generator,
    ) -> None:
        self.binning, self.bins, self.probabilities = binning, bins, probabilities
        self.inputs, self.scrutiny, self.rng = inputs, scrutiny, rng
        self.grower = Grower(inputs, scrutiny, rng)
        self.units, self.design_effects = scrutiny.units, scrutiny.design_effects
        self.strictness = scrutiny.strictness
        self.counts = np.bincount(bins, minlength=binning.n_bins)
        # A bin of a few units keeps one weight everywhere, so nothing ties it to their other values.
        self.is_common = self.units.count(bins, binning.n_bins) >= MIN_GROUP
        self.smoothers = make_smoothers(binning) * np.outer(self.is_common, self.is_common)
        self.intercept = np.zeros(binning.n_bins)
        self.gains = np.zeros(len(inputs.ordered))  # the nats credited to each feature, for each row

    def fit(self, exclusions: dict[int, np.ndarray], confirmed: Collection[int] = ()) -> Forest:
        """The forest of log-weights. `exclusions` are (codes, bins) log-weights for some of the features."""
        self._match_shares()
        for feature, table in exclusions.items():
            before = self._likelihood()
            self._apply(self.inputs.codes[:, feature].astype(np.intp), np.exp(table))
            self.gains[feature] += max(self._likelihood() - before, 0)
        tables = dict(exclusions)
        if len(self.gains) and self.is_common.sum() > 1:
            effects = Effects(
                self.binning, self.bins, self.probabilities, self.inputs, self.scrutiny, self._apply
            )
            effects.select(confirmed)
            effects.fit()
            trees = self._grow_trees()
            halves = self.units.halves(self.rng)
            for feature in range(len(self.gains)):
                if (raked := self._rake_table(feature, halves)) is not None:
                    tables[feature] = tables.get(feature, 0) + raked
            # Small steps leave every tree short of its fit, so each gets a second turn.
            for tree, weights, shrinkage in trees:
                counts = self._tally(tree.leaves, tree.n_leaves)
                ratios = shrinkage.ratios(counts, weights) ** tuning.REVISIT_STEP
                self._apply(tree.leaves, ratios)
                self.grower.keep(tree, np.log(weights * ratios))
            effects.fit()
            tables |= {feature: tables.get(feature, 0) + table for feature, table in effects.tables.items()}
            self.gains += effects.gains
        self._match_shares()
        return self.grower.forest(self.intercept, tables)

    def _grow_trees(self) -> list[tuple[Tree, np.ndarray, _Shrinkage]]:
        trees = []
        shares, gradients = self.counts * self.is_common / len(self.bins), self.grower.gradients
        glance = gradients[: tuning.GLANCE_ROWS, :COUNT]
        for _ in range(tuning.MAX_RAKING_TREES):
            directions = draw_directions(self.binning, shares, self.rng)
            bin_kernels.project_errors(self.probabilities, self.bins, directions, gradients)
            if tree := self.grower.grow(float(np.einsum("ij,ij->j", glance, glance).max()) / len(glance)):
                design_effect = np.average(self.design_effects, weights=tree.credit)
                pseudo_counts = np.array(tuning.TREE_PSEUDO_COUNTS) * design_effect
                shrinkage = self._shrinkage(tree.leaves, tree.n_leaves, tree.halves, pseudo_counts)
                weights = shrinkage.ratios(shrinkage.counts) ** tuning.TREE_STEP
                self._apply(tree.leaves, weights)
                trees.append((tree, weights, shrinkage))
                self.gains += tree.credit / tree.credit.sum() * max(2 * shrinkage.gain, 0) / len(self.bins)
            if self.grower.is_spent:
                break
        return trees

    def _rake_table(self, feature: int, halves: np.ndarray) -> np.ndarray | None:
        """Log-weights for each code of a feature whose table with the column the trees have left amiss."""
        codes, starts = self.inputs.codes[:, feature], self.inputs.starts
        stretches = np.arange(starts[feature + 1] - starts[feature])
        if self.inputs.ordered[feature] and len(stretches) > tuning.TABLE_STRETCHES:
            sizes = np.bincount(codes, minlength=len(stretches))
            levels = (np.cumsum(sizes) - sizes / 2) / len(codes)
            stretches = (levels * tuning.TABLE_STRETCHES).astype(np.intp)
        contexts, design_effect = stretches[codes], self.design_effects[feature]
        pseudo_counts = np.array(tuning.TABLE_PSEUDO_COUNTS) * design_effect
        shrinkage = self._shrinkage(contexts, stretches.max() + 1, halves, pseudo_counts, both_ways=True)
        if shrinkage.gain < tuning.TABLE_EVIDENCE * self.strictness * design_effect:
            return None
        weights = shrinkage.ratios(shrinkage.counts) ** tuning.TABLE_STEP
        weights[self.units.count(contexts, len(weights)) < MIN_GROUP] = 1
        self._apply(contexts, weights)
        self.gains[feature] += shrinkage.gain / len(self.bins)
        return np.log(weights)[stretches]

    def _shrinkage(
        self,
        contexts: np.ndarray,
        n_contexts: int,
        halves: np.ndarray,
        pseudo_counts: np.ndarray,
        both_ways: bool = False,
    ) -> _Shrinkage:
        """The setting whose weights from half 0 give half 1 the best Poisson likelihood, or `both_ways`."""
        counts = self._tally(halves * np.intp(n_contexts) + contexts, 2 * n_contexts)
        teachers = counts if both_ways else counts[:, :n_contexts]
        judges = np.roll(counts, n_contexts, 1) if both_ways else counts[:, n_contexts:]
        observed, expected = teachers[:, None] @ self.smoothers
        priors = np.array(pseudo_counts, np.float32)[:, None, None, None]
        steps = tuning.TABLE_STEP * np.log((observed + priors) / (expected + priors))
        # A setting is charged for what it gains on its own rows beyond what it gains on the others.
        judges = judges + tuning.MEMORY_COST * self.strictness * (judges - teachers)
        scores = (judges[0] * steps - judges[1] * np.expm1(steps)).sum((2, 3))
        prior, smoother = divmod(int(scores.argmax()), len(self.smoothers))
        pooled = counts[:, :n_contexts] + counts[:, n_contexts:]
        pseudo_count = float(pseudo_counts[prior] * self.strictness)
        return _Shrinkage(self.smoothers[smoother], pseudo_count, float(scores.max()), pooled)

    def _match_shares(self) -> None:
        everyone = np.zeros(len(self.bins), np.intp)
        self._apply(everyone, np.ones((1, self.binning.n_bins)))
        # Half a row keeps a bin alive that a subsample of a large table has missed.
        wanted = np.maximum(self.counts, np.minimum(self.binning.shares * len(self.bins), 0.5))
        for _ in range(tuning.MARGIN_PASSES):
            ratios = np.clip(wanted / (self._tally(everyone, 1)[1] + 1e-30), 1e-3, 1e3)
            self._apply(everyone, ratios)
            self.intercept += np.log(ratios[0])

    def _likelihood(self) -> float:
        bins = self.bins[: tuning.GLANCE_ROWS]
        return float(np.log(self.probabilities[np.arange(len(bins)), bins] + 1e-12).mean())

    def _apply(self, contexts: np.ndarray, ratios: np.ndarray) -> None:
        padded_ratios = np.zeros((len(ratios), self.probabilities.shape[1]), np.float32)
        padded_ratios[:, : self.binning.n_bins] = ratios
        bin_kernels.reweigh(self.probabilities, contexts, padded_ratios)

    def _tally(self, contexts: np.ndarray, n_contexts: int) -> np.ndarray:
        """(2, contexts, bins): observed, then expected."""
        counts = np.zeros((2, n_contexts, self.probabilities.shape[1]), np.float32)
        bin_kernels.tally(self.probabilities, self.bins, contexts, counts[0], counts[1])
        return counts[:, :, : self.binning.n_bins]
