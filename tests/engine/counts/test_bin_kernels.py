"""The kernels over probabilities, locations and swaps, each against a naive twin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts import bin_kernels, location_kernels, screening, swap_kernels
from sdv_nogan2.engine.counts.bin_kernels import Placement

seeds = st.integers(0, 2**32)
GRID = np.linspace(-1, 1, bin_kernels.SHAPE_CELLS + 1)


def problem(seed, n_rows=200, n_bins=22):
    """Probabilities with some exact zeros, and bins drawn from them."""
    rng = np.random.default_rng(seed)
    probabilities = np.zeros((n_rows, 32), np.float32)
    probabilities[:, :n_bins] = rng.random((n_rows, n_bins)) * (rng.random((n_rows, n_bins)) < 0.7)
    probabilities /= probabilities.sum(1, keepdims=True)
    bins = np.argmax(probabilities / rng.exponential(size=probabilities.shape), 1).astype(np.uint8)
    return rng, probabilities, bins


def shape_and_distribution(rng):
    shape = np.r_[0, np.cumsum(rng.dirichlet(np.ones(len(GRID) - 1) * 5)), 1]
    return shape, lambda z: np.interp(z / (1 + np.abs(z)), GRID, shape[:-1])


@given(seeds)
def test_exponentiate(seed):
    rng = np.random.default_rng(seed)
    weights, factors = rng.uniform(-70, 70, (50, 32)).astype(np.float32), rng.random(32, np.float32) + 1
    weights[0] = -200
    expected = np.exp(weights) * factors
    bin_kernels.exponentiate(weights, factors)
    np.testing.assert_allclose(weights, expected, rtol=2e-5)


@given(seeds)
def test_masses(seed):
    rng, weights, _ = problem(seed)
    shape, below = shape_and_distribution(rng)
    centres, scales = rng.normal(size=200), rng.uniform(0.1, 2, 200)
    edges, floors = (
        np.r_[np.sort(rng.normal(size=31)), 1e9].astype(np.float32),
        rng.random(32, np.float32) / 100,
    )
    expected = weights * (np.diff(below((edges - centres[:, None]) / scales[:, None]), prepend=0) + floors)
    bin_kernels.multiply_by_masses(
        weights, Placement(centres, scales), edges, shape.astype(np.float32), floors
    )
    np.testing.assert_allclose(weights, expected, atol=1e-6)


@given(seeds)
def test_truncated_draws_invert_the_distribution(seed):
    rng = np.random.default_rng(seed)
    shape, below = shape_and_distribution(rng)
    centres, scales, uniforms, out = (
        rng.normal(size=50),
        rng.uniform(0.1, 2, 50),
        rng.random(50),
        np.empty(50),
    )
    lows, highs = np.sort(rng.normal(size=(2, 50)), 0)
    bin_kernels.draw_between(Placement(centres, scales), lows, highs, shape, uniforms, out)
    low, high, drawn = below((np.array([lows, highs, out]) - centres) / scales)
    np.testing.assert_allclose(drawn, low + uniforms * (high - low), atol=1e-9)


@given(seeds)
def test_reweigh_project_and_tally(seed):
    rng, probabilities, bins = problem(seed)
    leaves, ratios = rng.integers(5, size=200, dtype=np.uint8), rng.random((5, 32), np.float32)
    expected = probabilities * ratios[leaves]
    bin_kernels.reweigh(probabilities, leaves, ratios, sums := np.empty(200, np.float32))
    np.testing.assert_allclose(sums, expected.sum(1), rtol=1e-5)
    np.testing.assert_allclose(probabilities, expected / expected.sum(1, keepdims=True), atol=1e-6)

    marks, directions, gradients = (
        np.eye(32)[bins],
        rng.random((22, 16), np.float32),
        np.empty((200, 16), np.float32),
    )
    directions[:, 15] = 0
    squares = np.zeros(16, np.float32)
    bin_kernels.project_errors(probabilities, bins, directions, gradients, squares)
    np.testing.assert_allclose(
        gradients[:, :15], ((marks - probabilities)[:, :22] @ directions)[:, :15], atol=1e-5
    )
    assert (gradients[:, 15] == 1).all()
    np.testing.assert_allclose(squares, (gradients**2).sum(0), rtol=1e-4)

    counts, halves = np.zeros((2, 2, 5, 32), np.float32), rng.integers(2, size=200, dtype=np.uint8)
    bin_kernels.tally(probabilities, bins, halves, leaves, counts)
    for half in range(2):
        members = np.eye(5)[leaves].T * (halves == half)
        np.testing.assert_allclose(counts[half], members @ [marks, probabilities], atol=1e-4)


@given(seeds, st.sampled_from([1, 2]))
def test_shrinkage_is_judged_by_the_other_halfs_likelihood(seed, n_teaching):
    rng = np.random.default_rng(seed)
    counts = rng.gamma(3, 3, (2, 2, 5, 32)).astype(np.float32)
    smoothed = rng.gamma(3, 3, (n_teaching, 2, 5, 3, 32)).astype(np.float32)
    pseudo_counts, scores, expected = np.array([1.0, 8.0]), np.zeros((2, 3)), np.zeros((2, 3))
    bin_kernels.judge_shrinkage(counts, smoothed, pseudo_counts, 0.1, scores)
    for half, prior, smoother in np.ndindex(n_teaching, 2, 3):
        above, below = smoothed[half, :, :, smoother] + pseudo_counts[prior]
        steps = 0.75 * np.log(above / below)
        own, other = ((one[0] * steps - one[1] * np.expm1(steps)).sum() for one in counts[[half, 1 - half]])
        expected[prior, smoother] += other - 0.1 * (own - other)
    np.testing.assert_allclose(scores, expected, atol=0.2, rtol=1e-3)


@given(seeds)
def test_a_round_of_location_boosting(seed):
    rng = np.random.default_rng(seed)
    residuals, scales, leaves = 3 * rng.normal(size=99), rng.uniform(0.5, 2, 99), np.arange(99) % 3
    gradients, steps = np.zeros((99, 16), np.float32), np.empty((3, 2))
    location_kernels.write_gradients(residuals, scales, gradients)
    pulls = np.clip(residuals / scales, -tuning.MAX_PULL, tuning.MAX_PULL)
    sizes = np.minimum(np.abs(residuals / scales), tuning.MAX_SIZE)
    np.testing.assert_allclose(
        gradients[:, :2].T, [pulls / pulls.std(), (sizes - sizes.mean()) / sizes.std()], atol=1e-5
    )

    trust = tuning.LOCATION_STEP * 33 / (33 + tuning.LOCATION_PRIOR_ROWS)
    shifts = trust * np.bincount(leaves, pulls / scales) / np.bincount(leaves, scales**-2)
    left = residuals - shifts[leaves]
    stretches = (np.bincount(leaves, np.minimum(np.abs(left) / scales, tuning.MAX_SIZE)) / 33) ** trust
    expected = left, scales * stretches[leaves]
    location_kernels.step_leaves(leaves, residuals, scales, steps)
    np.testing.assert_allclose(steps.T, [shifts, stretches])
    np.testing.assert_allclose([residuals, scales], expected)


@given(seeds)
def test_draw_inverts_the_cumulative_sum(seed):
    rng, probabilities, bins = problem(seed)
    prices, uniforms = rng.random(32, np.float32), np.r_[0, 1 - 1e-16, rng.random(198)]
    swap_kernels.draw(probabilities, prices, uniforms, bins)
    sums = np.cumsum(probabilities * prices, 1, float)
    above, own = (table[np.arange(200), bins] / sums[:, -1] for table in (sums, probabilities * prices))
    assert ((above - own - 1e-6 <= uniforms) & (uniforms <= above + 1e-6) & (own > 0)).all()


@given(seeds)
def test_quotas_are_met_without_an_impossible_bin(seed):
    rng, probabilities, bins = problem(seed)
    quotas = np.bincount(problem(seed + 1)[2], minlength=22)
    surplus = np.bincount(bins, minlength=22) - quotas
    swap_kernels.meet_quotas(probabilities, np.arange(22), surplus, np.ones(32, np.float32), bins, rng)
    assert (np.bincount(bins, minlength=22) == quotas).all() and not surplus.any()
    assert (probabilities[np.arange(200), bins] > 0).all()


@given(seeds)
def test_swaps_keep_the_marginal_and_their_running_counts(seed):
    rng, probabilities, bins = problem(seed)
    groups = (np.arange(22) // 4).astype(np.uint8)
    cells = (rng.integers(4, size=(200, 3)) + [0, 4, 8]).astype(np.uint16)
    grouping, membership = np.eye(16, dtype=np.float32)[groups], np.eye(12)[cells].sum(1).T
    wanted, errors = np.zeros((2, 12, 16), np.float32)
    swap_kernels.count_cells(probabilities, grouping, cells, groups[bins], wanted, errors)
    np.testing.assert_allclose(wanted, membership @ probabilities[:, :22] @ grouping, atol=1e-3)
    errors -= wanted
    weights, before = 1 / (wanted + 1), np.sort(bins)
    first_loss = (weights * errors**2).sum()
    balance = swap_kernels.Balance(groups, cells, errors, weights)
    assert swap_kernels.swap(probabilities, balance, bins, 3000, rng) > 0
    np.testing.assert_allclose(errors, membership @ grouping[bins] - wanted, atol=1e-3)
    assert (np.sort(bins) == before).all() and (probabilities[np.arange(200), bins] > 0).all()
    assert (weights * errors**2).sum() < first_loss


@given(seeds)
def test_chi_squared(seed):
    contexts, scores = (
        np.random.default_rng(seed).integers([[3], [5]], size=(2, 200)).astype(np.uint8),
        np.zeros((2, 2)),
    )
    screening.chi_squared(contexts, scores)
    statistic = chi2_contingency(np.histogram2d(*contexts, bins=(3, 5))[0]).statistic
    assert scores[0, 1] == scores[1, 0] == pytest.approx((statistic - 8) / np.sqrt(17))
