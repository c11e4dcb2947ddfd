"""Rake a weight for each (context, bin) cell, so that a row's weights multiply to its probabilities.

This is iterative proportional fitting (Deming and Stephan, 1940) in damped steps. A context is a leaf of a
confirmed tree, or a stretch of one feature. Each set of contexts gets the smoothing and the pseudo-count
under which one half of the units best predicts the other.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts import bin_kernels
from sdv_nogan2.engine.counts.contrasts import draw_directions, make_smoothers
from sdv_nogan2.engine.counts.effects import MainEffects
from sdv_nogan2.engine.counts.forecast import Forecast
from sdv_nogan2.engine.counts.trees import Forest, Grower, Inputs, Scrutiny, Tree
from sdv_nogan2.engine.units import MIN_GROUP

_TREE_PSEUDO_COUNTS = np.array(tuning.TREE_PSEUDO_COUNTS)
_TABLE_PSEUDO_COUNTS = np.array(tuning.TABLE_PSEUDO_COUNTS)


class _Prior(NamedTuple):
    """How far counts are trusted: how much bins borrow from their neighbours, and the strength of the prior."""

    smoother: np.ndarray
    pseudo_count: float
    gain: float  # nats on the held-out rows

    def ratios(self, counts: np.ndarray, weights: np.ndarray | float = 1) -> np.ndarray:
        """The step from `weights` towards the posterior mode, under a gamma prior centred on 1."""
        observed, expected = (counts[0] + counts[1]) @ self.smoother
        return (observed + self.pseudo_count) / (expected + self.pseudo_count * weights)


class _RakedTree(NamedTuple):
    tree: Tree
    weights: np.ndarray  # (leaves, whole vectors)
    shrinkage: _Prior


class Raker:
    """Fits one column's forest, changing the forecast as it goes."""

    def __init__(
        self, forecast: Forecast, inputs: Inputs, scrutiny: Scrutiny, rng: np.random.Generator
    ) -> None:
        self.forecast = forecast
        self.inputs = inputs
        self.rng = rng
        self.grower = Grower(inputs, scrutiny, rng)
        self.units = scrutiny.units
        self.design_effects = scrutiny.design_effects
        self.strictness = scrutiny.strictness
        self.n_rows = len(forecast.bins)
        binning = forecast.binning
        self.counts = np.bincount(forecast.bins, minlength=binning.n_bins)
        # A bin of a few units keeps one weight everywhere, so nothing ties it to their other values.
        self.is_common = self.units.count(forecast.bins, binning.n_bins) >= MIN_GROUP
        self.smoothers = make_smoothers(binning, self.is_common)
        self.intercept = np.zeros(forecast.width)
        self.tables: dict[int, np.ndarray] = {}  # (codes, whole vectors) log-weights, by feature
        self.gains = np.zeros(len(inputs.ordered))  # the nats credited to each feature, for each row

    def fit(self, exclusions: dict[int, np.ndarray], effects: MainEffects) -> Forest:
        """The forest of log-weights. `exclusions` are (codes, bins) log-weights for some of the features."""
        forecast = self.forecast
        forecast.reweigh(forecast.everyone, np.ones((1, forecast.binning.n_bins)))  # makes each row sum to 1
        self._match_shares()
        self._exclude(exclusions)
        if len(self.gains) and self.is_common.sum() > 1:
            effects.select()
            effects.fit()
            trees = self._grow_trees()
            halves = self.units.halves(self.rng)
            for feature in range(len(self.gains)):
                self._rake_table(feature, halves)
            self._revisit(trees)
            effects.fit()
            for feature, table in effects.tables().items():
                self._add_table(feature, table)
            self.gains += effects.gains
        self._match_shares()
        return self.grower.forest(self.intercept, self.tables)

    def _add_table(self, feature: int, log_weights: np.ndarray) -> None:
        self.tables[feature] = self.tables.get(feature, 0) + log_weights

    def _exclude(self, exclusions: dict[int, np.ndarray]) -> None:
        """Start from the log-weights that rule combinations out."""
        if not exclusions:
            return
        forecast = self.forecast
        before = forecast.log_likelihood(tuning.GLANCE_ROWS)
        for feature, table in exclusions.items():
            forecast.reweigh(self.inputs.codes[feature], np.exp(table))
            self._add_table(feature, forecast.pad(table))
            after = forecast.log_likelihood(tuning.GLANCE_ROWS)
            self.gains[feature] += max(after - before, 0)
            before = after

    def _grow_trees(self) -> list[_RakedTree]:
        """Rake in the leaves of one tree after another, until they stop finding anything."""
        forecast = self.forecast
        trees = []
        contrasts = draw_directions(forecast.binning, self.counts * self.is_common / self.n_rows, self.rng)
        for directions in islice(contrasts, tuning.MAX_RAKING_TREES):
            noise = forecast.write_errors(directions, self.grower.window, self.grower.gradients)
            tree = self.grower.grow(noise)
            if tree:
                credit = tree.credit / tree.credit.sum()
                counts = forecast.tally(tree.leaves, tree.n_leaves, tree.halves)
                shrinkage = self._shrinkage(counts, _TREE_PSEUDO_COUNTS * (credit @ self.design_effects), 1)
                weights = shrinkage.ratios(counts) ** tuning.TREE_STEP
                forecast.reweigh(tree.leaves, weights)
                trees.append(_RakedTree(tree, weights, shrinkage))
                self.gains += credit * (max(2 * shrinkage.gain, 0) / self.n_rows)
            if self.grower.is_spent:
                break
        return trees

    def _revisit(self, trees: list[_RakedTree]) -> None:
        """Small steps leave every tree short of its fit, so each gets a second turn before it is kept."""
        for tree, weights, shrinkage in trees:
            counts = self.forecast.tally(tree.leaves, tree.n_leaves, tree.halves)
            ratios = shrinkage.ratios(counts, weights) ** tuning.REVISIT_STEP
            self.forecast.reweigh(tree.leaves, ratios)
            self.grower.keep(tree, np.log(weights * ratios))

    def _rake_table(self, feature: int, halves: np.ndarray) -> None:
        """Rake a feature's own table with the column, if the trees have left it amiss."""
        contexts = self.inputs.codes[feature]
        starts = self.inputs.starts
        stretches = np.arange(starts[feature + 1] - starts[feature])
        if self.inputs.ordered[feature] and len(stretches) > tuning.TABLE_STRETCHES:
            sizes = np.bincount(contexts, minlength=len(stretches))
            levels = (sizes.cumsum() - sizes / 2) / len(contexts)
            stretches = (levels * tuning.TABLE_STRETCHES).astype(np.uint8)
            contexts = stretches.take(contexts)
        counts = self.forecast.tally(contexts, int(stretches[-1]) + 1, halves)
        design_effect = self.design_effects[feature]
        shrinkage = self._shrinkage(counts, _TABLE_PSEUDO_COUNTS * design_effect, 2)
        if shrinkage.gain < tuning.TABLE_EVIDENCE * self.strictness * design_effect:
            return
        weights = shrinkage.ratios(counts) ** tuning.TABLE_STEP
        weights[self.units.count(contexts, len(weights)) < MIN_GROUP] = 1
        self.forecast.reweigh(contexts, weights)
        self.gains[feature] += shrinkage.gain / self.n_rows
        self._add_table(feature, np.log(weights)[stretches])

    def _shrinkage(self, counts: np.ndarray, pseudo_counts: np.ndarray, n_teaching: int) -> _Prior:
        """The setting whose weights from one half best predict the other. One half teaches, or each in turn."""
        width, n_smoothers, _ = self.smoothers.shape
        smoothed = counts[:n_teaching].reshape(-1, width) @ self.smoothers.reshape(width, -1)
        smoothed = smoothed.reshape(n_teaching, 2, -1, n_smoothers, width)
        scores = np.zeros((len(pseudo_counts), n_smoothers))
        charge = tuning.MEMORY_COST * self.strictness
        bin_kernels.judge_shrinkage(counts, smoothed, pseudo_counts, charge, scores)
        prior, smoother = divmod(int(scores.argmax()), n_smoothers)
        pseudo_count = float(pseudo_counts[prior] * self.strictness)
        return _Prior(self.smoothers[:, smoother], pseudo_count, float(scores[prior, smoother]))

    def _match_shares(self) -> None:
        """Move the intercept until each bin is expected as often as it occurs."""
        forecast = self.forecast
        n_bins = len(self.counts)
        # Half a row keeps a bin alive that a subsample of a large table has missed.
        wanted = np.maximum(self.counts, np.minimum(forecast.binning.shares * self.n_rows, 0.5))
        for _ in range(tuning.MARGIN_PASSES):
            expected = forecast.tally(forecast.everyone, 1, forecast.everyone)[0, 1, :, :n_bins]
            steps = np.log((wanted / (expected + 1e-30)).clip(1e-3, 1e3))
            if np.abs(steps).max() < tuning.MARGIN_TOLERANCE:
                break
            forecast.reweigh(forecast.everyone, np.exp(steps))
            self.intercept[:n_bins] += steps[0]
