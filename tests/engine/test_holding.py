"""The kernels that hold statistics, each against a plain recount."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts import lanes
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.holding import exchange
from sdv_nogan2.engine.holding.regressors import Indicator
from sdv_nogan2.engine.holding.statistics import HeldStatistics, add_products, multiply

N_CELLS = 10
seeds = st.integers(0, 10_000)


@given(seeds, st.integers(1, 70))
def test_products_match_numpy(seed, n_rows):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(5, n_rows)).astype(np.float32)
    factors = rng.integers(5, size=(7, 3))
    means, scales = rng.normal(size=(2, 7)).astype(np.float32)
    products = scores[factors].prod(1).T

    deviations = np.empty((n_rows, 7), np.float32)
    multiply(scores, factors, means, scales, deviations)
    sums = np.empty(7)
    add_products(scores, factors, sums)
    np.testing.assert_allclose(deviations, (products - means) * scales, atol=1e-4)
    np.testing.assert_allclose(sums, products.sum(0), atol=1e-3)


@given(seeds)
def test_slopes_match_the_deviations(seed):
    rng = np.random.default_rng(seed)
    encoded = EncodedTable([], 40, dict(enumerate(rng.random((3, 40)))))
    regressors = [Indicator(column, 0, 0.5) for column in range(3)]
    transform = rng.normal(size=(5, 4)).astype(np.float32)
    means, scales, errors = rng.normal(size=(3, 7)).astype(np.float32)
    statistics = HeldStatistics(regressors, transform, rng.integers(5, size=(7, 3)), means, scales, 40)
    expected = statistics.deviations(encoded) @ errors
    np.testing.assert_allclose(statistics.slopes(encoded, errors), expected, rtol=1e-3, atol=1e-2)


class Problem:
    """Units of one to three rows, of two kinds. The first 20 are kept."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        sizes = rng.integers(1, 4, 50)
        deviations = lanes.zeros(50, lanes.padded(5))
        deviations[:, :5] = rng.normal(0.3, 1, (50, 5))
        cells = (rng.integers(5, size=(sizes.sum(), 2)) + np.array([0, 5])).astype(np.int32)
        self.candidates = exchange.Candidates(deviations, np.r_[0, np.cumsum(sizes)], cells)
        self.weights = rng.uniform(0, 0.3, N_CELLS).astype(np.float32)
        self.wanted = rng.uniform(4, 12, N_CELLS)
        self.seating = exchange.Seating(
            np.arange(20), np.arange(20, 50), np.array([0, 11, 20]), np.array([0, 20, 30])
        )

    def counts(self, units):
        starts = self.candidates.starts
        cells = np.concatenate([self.candidates.cells[starts[one] : starts[one + 1]] for one in units])
        return np.bincount(cells.ravel(), minlength=N_CELLS)

    def errors(self, units):
        statistics = lanes.zeros(lanes.padded(5))
        statistics[:] = self.candidates.deviations[units].sum(0)
        return exchange.Errors(
            statistics, (self.counts(units) - self.wanted).astype(np.float32), self.weights
        )

    def loss(self, units):
        errors = self.errors(units)
        return errors.statistics @ errors.statistics + self.weights @ errors.counts**2

    def own_losses(self):
        losses = np.empty(50, np.float32)
        exchange.own_losses(self.candidates, self.weights, losses)
        return losses

    def swept(self):
        """The kept units after a sweep that recounts the loss for each choice."""
        kept, spare, kept_starts, spare_starts = (part.copy() for part in self.seating)
        for kind in range(2):
            n_offered = 0
            n_spare = spare_starts[kind + 1] - spare_starts[kind]
            for start in range(kept_starts[kind], kept_starts[kind + 1], tuning.KEPT_COMPARED):
                seats = range(start, min(start + tuning.KEPT_COMPARED, kept_starts[kind + 1]))
                seat = min(seats, key=lambda place: self.loss(np.delete(kept, place)))
                turns = n_offered + 1 + np.arange(min(n_spare, tuning.SPARE_COMPARED))
                n_offered = turns[-1]
                others = np.delete(kept, seat)
                losses = {
                    place: self.loss([*others, spare[place]])
                    for place in spare_starts[kind] + turns % n_spare
                }
                best = min(losses, key=losses.get)
                if losses[best] < self.loss(kept):
                    kept[seat], spare[best] = spare[best], kept[seat]
        return kept


@given(seeds)
def test_own_losses_match_a_recount(seed):
    problem = Problem(seed)
    expected = [
        (problem.candidates.deviations[unit] ** 2).sum() + problem.weights @ problem.counts([unit]) ** 2
        for unit in range(50)
    ]
    np.testing.assert_allclose(problem.own_losses(), expected, rtol=1e-4)


@given(seeds)
def test_a_sweep_matches_a_recount_for_each_choice(seed):
    problem = Problem(seed)
    expected = problem.swept()
    errors = problem.errors(problem.seating.kept)
    exchange.sweep(problem.candidates, problem.own_losses(), errors, problem.seating, 0)
    assert problem.seating.kept.tolist() == expected.tolist()
    np.testing.assert_allclose(np.hstack(errors), np.hstack(problem.errors(expected)), atol=1e-3)


@given(seeds)
def test_sweeps_never_raise_the_loss_nor_mix_kinds(seed):
    problem = Problem(seed)
    kept, spare, _, _ = problem.seating
    errors = problem.errors(kept)
    for turn in range(4):
        before = problem.loss(kept)
        exchange.sweep(problem.candidates, problem.own_losses(), errors, problem.seating, turn)
        assert problem.loss(kept) <= before + 1e-3
    assert sorted([*kept[:11], *spare[:20]]) == [*range(11), *range(20, 40)]
