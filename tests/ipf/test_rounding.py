from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf import indicator_matrix, integerise


def one_way(shape):
    return indicator_matrix(list(np.indices(shape).reshape(len(shape), -1)), shape)


@given(st.lists(st.integers(1, 7), min_size=1, max_size=5), st.sampled_from([0, 1, 2, 17, 1000, 10**7]))
def test_the_total_is_exact_and_every_count_within_one(shape, total):
    rng, matrix = np.random.default_rng(total), one_way(shape)
    weights = rng.gamma(0.2, size=matrix.shape[1])
    counts = integerise(weights, matrix, total, rng)
    assert counts.sum() == total
    assert counts.min() >= 0
    assert np.abs(matrix @ (counts - weights / weights.sum() * total)).max() <= 1 + 1e-6


def test_whole_targets_are_met_exactly_on_a_large_table_of_tiny_weights():
    matrix = one_way((10,) * 5)
    counts = integerise(np.ones(10**5), matrix, 5000, np.random.default_rng(0))
    assert (matrix @ counts == 500).all()


def test_loose_margins_come_near_and_the_firm_ones_are_within_one():
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(8, 20_000))
    pairs = [4 * first + second for first, second in combinations(codes, 2)]
    matrix, shares = indicator_matrix([*codes, *pairs], [4] * 8 + [16] * 28), rng.dirichlet(np.ones(20_000))
    loose = np.arange(matrix.shape[0]) >= 32
    misses = np.abs(matrix @ (integerise(shares, matrix, 9000, rng, loose=loose) - 9000 * shares))
    assert misses[~loose].max() <= 1 and misses[loose].mean() < 1.5


def test_a_cell_of_no_weight_gets_nothing():
    weights = np.array([0, 1, 1, 1, 0, 1, 1, 1, 0.0])
    for seed in range(20):
        assert not integerise(weights, one_way((3, 3)), 4, np.random.default_rng(seed))[weights == 0].any()


@pytest.mark.parametrize("total", [1, 10, 50])
def test_expected_counts_stay_near_the_weights(total):
    rng, matrix = np.random.default_rng(0), one_way((3, 4, 2))
    shares = rng.dirichlet(np.full(24, 0.5))
    mean = np.mean([integerise(shares, matrix, total, rng) for _ in range(600)], axis=0)
    assert np.abs(mean - shares * total).max() < 0.1
    rare = shares * total < 0.2
    assert mean[rare].sum() == pytest.approx(shares[rare].sum() * total, abs=0.1)


def test_given_targets_can_take_a_cell_past_its_rounded_weight():
    counts = integerise(
        np.array([5.0, 5.0]), np.eye(2), 10, np.random.default_rng(0), targets=np.array([7, 3])
    )
    assert counts.tolist() == [7, 3]


@pytest.mark.parametrize(("weights", "total"), [([0, 0], 3), ([1, -1], 3), ([1, 1], 2.5), ([1, 1, 1], 3)])
def test_bad_input_is_refused(weights, total):
    with pytest.raises(InputError):
        integerise(np.array(weights), np.eye(2), total, np.random.default_rng(0))
