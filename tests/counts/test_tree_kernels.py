"""Each tree kernel against a naive twin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.nogan2.counts import tree_kernels
from sdv_nogan2.nogan2.counts.trees import Grower, Inputs, Scrutiny
from sdv_nogan2.nogan2.tuning import MIN_CHOOSERS
from sdv_nogan2.nogan2.units import Units

seeds = st.integers(0, 2**32)


def row_by_row(inputs):
    return Scrutiny(0.3, Units.single(len(inputs.codes)), np.ones(len(inputs.ordered)))


def problem(seed, n_rows=300):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, 12, size=4)
    codes = rng.integers(sizes, size=(n_rows, 4)).astype(np.uint8)
    gradients = np.ones((n_rows, 16), np.float32)
    gradients[:, :15] = rng.normal(size=(n_rows, 15)) + rng.normal(size=(12, 15))[codes[:, 0]] * (
        codes[:, 1:2] > 0
    )
    return rng, Inputs(codes, np.r_[0, np.cumsum(sizes)], rng.random(4) < 0.5), gradients


def naive_histogram(inputs, gradients, rows):
    histogram = np.zeros((inputs.starts[-1], 16), np.float32)
    for row in rows:
        histogram[inputs.starts[:-1] + inputs.codes[row]] += gradients[row]
    return histogram


def naive_gain(gradients, goes_right):
    def squares(part):
        return ((part - part.mean(0)) ** 2).sum()

    return squares(gradients) - squares(gradients[goes_right]) - squares(gradients[~goes_right])


def best_split(inputs, gradients, ordered):
    histogram, sides = naive_histogram(inputs, gradients, range(len(gradients))), np.zeros(256, np.uint8)
    scratch = np.empty(257, np.int64), np.empty(256)
    return *tree_kernels.best_split(
        histogram, inputs._replace(ordered=ordered), np.zeros(4), sides, *scratch
    ), sides


@given(seeds)
def test_accumulate_and_subtract(seed):
    _, inputs, gradients = problem(seed)
    parent = naive_histogram(inputs, gradients, range(300))
    child = np.full_like(parent, np.nan)
    tree_kernels.accumulate(inputs.codes, inputs.starts, gradients, np.arange(100), child, parent)
    np.testing.assert_allclose(child, naive_histogram(inputs, gradients, range(100)), atol=1e-3)
    np.testing.assert_allclose(parent, naive_histogram(inputs, gradients, range(100, 300)), atol=1e-3)


@given(seeds)
def test_ordered_split_is_the_best_threshold(seed):
    _, inputs, gradients = problem(seed)
    cuts = [column > threshold for column in inputs.codes.T for threshold in range(12)]
    best = max(naive_gain(gradients, cut) for cut in cuts if min(cut.sum(), (~cut).sum()) >= MIN_CHOOSERS)
    gain, feature, sides = best_split(inputs, gradients, np.ones(4, bool))
    assert gain == pytest.approx(best, rel=1e-3)
    assert naive_gain(gradients, sides[inputs.codes[:, feature]] > 0) == pytest.approx(best, rel=1e-3)


@given(seeds)
def test_categorical_split_finds_a_planted_set(seed):
    rng, inputs, gradients = problem(seed)
    is_marked = np.r_[False, True, rng.random(10) < 0.5][inputs.codes[:, 2]]
    gradients[:, 3] += 50 * is_marked
    gain, feature, sides = best_split(inputs, gradients, np.zeros(4, bool))
    assert feature == 2 and len(set(zip(sides[inputs.codes[:, 2]], is_marked, strict=True))) == 2
    assert gain == pytest.approx(naive_gain(gradients, is_marked), rel=1e-3)


@given(seeds)
def test_partition(seed):
    rng, inputs, gradients = problem(seed)
    sides, rows, sums = (
        rng.integers(2, size=256).astype(np.uint8),
        np.arange(300),
        np.empty((2, 16), np.float32),
    )
    is_right = sides[inputs.codes[:, 1]] > 0
    assert (
        tree_kernels.partition(inputs.codes[:, 1], sides, gradients, rows, np.empty(301, int), sums)
        == (~is_right).sum()
    )
    assert rows.tolist() == [*np.flatnonzero(~is_right), *np.flatnonzero(is_right)]
    np.testing.assert_allclose(sums, [gradients[~is_right].sum(0), gradients[is_right].sum(0)], atol=1e-2)


@given(seeds)
def test_grow_and_prune_against_walking_the_splits(seed):
    rng, inputs, gradients = problem(seed)
    walked, is_second = np.zeros(300, int), rng.random(300) < 0.5
    growth = tree_kernels.Growth.root(is_second)
    _, _, splits, sides, sums = growth
    scratch = np.empty((8, inputs.starts[-1], 16), np.float32)
    n_splits = tree_kernels.grow(inputs, np.zeros(4), gradients, growth, scratch)
    for split, (leaf, feature) in enumerate(splits[:n_splits]):
        moved = (walked == leaf) & (sides[split, inputs.codes[:, feature]] > 0)
        walked[moved] = split + 1
        np.testing.assert_allclose(sums[split, 1, 1], gradients[moved & is_second].sum(0), atol=1e-2)

    gains = rng.normal(size=n_splits)

    def best(leaf, after):
        """The greatest gain below a leaf, and the leaves that it then has."""
        split = next((one for one in range(after, n_splits) if splits[one, 0] == leaf), None)
        if split is None:
            return 0, [{leaf}]
        (left, left_leaves), (right, right_leaves) = best(leaf, split + 1), best(split + 1, split + 1)
        total, parts = gains[split] + left + right, left_leaves + right_leaves
        return (total, parts) if total > 0 else (0, [set().union(*parts)])

    total, parts = best(0, 0)
    leaves, reach = np.empty(300, np.intp), np.full(inputs.starts[-1], 0xFFFFFFFF, np.uint32)
    assert tree_kernels.prune(inputs.starts, growth, gains, reach, leaves) == len(parts)
    assert gains.sum() == pytest.approx(total)
    assert sorted(sorted(set(walked[leaves == leaf])) for leaf in range(len(parts))) == sorted(
        map(sorted, parts)
    )


@given(seeds, st.sampled_from([3, 40]))
def test_a_forest_adds_up_the_leaves_that_rows_were_grown_in(seed, width):
    rng, inputs, gradients = problem(seed)
    grower, intercept = Grower(inputs, row_by_row(inputs), rng), rng.normal(size=width)
    grower.gradients[:] = gradients
    table = rng.normal(size=(np.diff(inputs.starts)[2], width))
    expected = intercept + table[inputs.codes[:, 2]]
    for tree in filter(None, (grower.grow(1.0) for _ in range(20))):
        values = rng.normal(size=(tree.n_leaves, width))
        grower.keep(tree, values)
        expected += values[tree.leaves]
    np.testing.assert_allclose(
        grower.forest(intercept, {2: table}).predict(inputs)[:, :width], expected, atol=1e-4
    )


def test_pure_noise_is_given_up_on():
    rng, inputs, _ = problem(1, 3000)
    grower = Grower(inputs, row_by_row(inputs), rng)
    grower.gradients[:, :15] = rng.normal(size=(3000, 15))
    assert sum(tree.n_leaves - 1 for tree in filter(None, (grower.grow(1.0) for _ in range(5)))) <= 6
