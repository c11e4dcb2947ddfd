"""Each tree kernel against a naive twin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.engine.counts import tree_kernels
from sdv_nogan2.engine.counts.tree_kernels import Growth, Standards
from sdv_nogan2.engine.counts.trees import Grower, Inputs, Scrutiny
from sdv_nogan2.engine.tuning import MIN_CHECKERS, MIN_CHOOSERS, SPLIT_PRICE
from sdv_nogan2.engine.units import MIN_GROUP, Units

seeds = st.integers(0, 2**32)


def row_by_row(inputs):
    return Scrutiny(0.3, Units.single(inputs.codes.shape[1]), np.ones(len(inputs.ordered)))


def problem(seed, n_rows=300, most_codes=12):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, most_codes, size=4)
    codes = rng.integers(sizes[:, None], size=(4, n_rows)).astype(np.uint8)
    gradients = np.ones((n_rows, 16), np.float32)
    effects = rng.normal(size=(most_codes, 15))[codes[0]] * (codes[1, :, None] > 0)
    gradients[:, :15] = rng.normal(size=(n_rows, 15)) + effects
    return rng, Inputs(codes, np.r_[0, np.cumsum(sizes)], rng.random(4) < 0.5), gradients


def naive_histogram(cells, gradients, rows):
    histogram = np.zeros((cells.max() + 1, 16), np.float32)
    for row in rows:
        histogram[cells[row]] += gradients[row]
    return histogram


def naive_gain(gradients, goes_right):
    def squares(part):
        return ((part - part.mean(0)) ** 2).sum()

    return squares(gradients) - squares(gradients[goes_right]) - squares(gradients[~goes_right])


def best_split(codes, gradients, is_ordered):
    """The gain, and whether each row goes right."""
    histogram, sides = naive_histogram(codes[:, None], gradients, range(len(codes))), np.zeros(256, np.uint8)
    cells, scratch = (histogram, 0, len(histogram), is_ordered), (np.empty(257, np.uint32), np.empty(256))
    tree_kernels.choose_sides(*cells, sides, *scratch)
    return tree_kernels.best_cut(*cells, *scratch)[0], sides[codes] > 0


def grown(inputs, gradients, halves, units, max_leaves=8):
    growth = Growth.room_for(inputs)
    standards = Standards(0.1, 0.3, np.full(4, 2.0), units)
    return growth, tree_kernels.grow(inputs, standards, gradients, halves, 0, max_leaves, growth)


@given(seeds)
def test_accumulate(seed):
    _, inputs, gradients = problem(seed, most_codes=200)
    cells, rows = Growth.room_for(inputs).cells, np.arange(100, dtype=np.uint32)
    expected = naive_histogram(cells, gradients, rows)
    histogram = np.full_like(expected, np.nan)
    tree_kernels.accumulate(cells, gradients, rows, histogram)
    np.testing.assert_allclose(histogram, expected, atol=1e-3)


@given(seeds)
def test_ordered_split_is_the_best_threshold(seed):
    _, inputs, gradients = problem(seed)
    cuts = [inputs.codes[0] > threshold for threshold in range(12)]
    best = max(naive_gain(gradients, cut) for cut in cuts if min(cut.sum(), (~cut).sum()) >= MIN_CHOOSERS)
    gain, goes_right = best_split(inputs.codes[0], gradients, True)
    assert [gain, naive_gain(gradients, goes_right)] == pytest.approx([best, best], rel=1e-3)


@given(seeds)
def test_categorical_split_finds_a_planted_set(seed):
    rng, inputs, gradients = problem(seed)
    is_marked = np.r_[False, True, rng.random(10) < 0.5][inputs.codes[2]]
    gradients[:, 3] += 50 * is_marked
    gain, goes_right = best_split(inputs.codes[2], gradients, False)
    assert len(set(zip(goes_right, is_marked, strict=True))) == 2
    assert gain == pytest.approx(naive_gain(gradients, is_marked), rel=1e-3)


@given(seeds, st.integers(10, 190))
def test_a_step_inside_a_coarse_cell_is_cut_at_its_own_code(seed, step):
    rng, inputs, gradients = problem(seed, 8000)
    inputs.codes[3] = rng.integers(200, size=8000)
    inputs.starts[4], inputs.ordered[3] = inputs.starts[3] + 200, True
    gradients[:, 0] += 50 * (inputs.codes[3] >= step)
    growth, _ = grown(inputs, gradients, Units.single(8000).halves(rng), np.arange(8000), 2)
    assert growth.splits[0, 1] == 3 and growth.sides[0, :200].tolist() == (np.arange(200) >= step).tolist()


@given(seeds, st.sampled_from([1, 12]))
def test_grow_and_prune_against_walking_the_splits(seed, rows_each):
    rng, inputs, gradients = problem(seed, most_codes=80)
    units = Units.labelled(rng.permutation(300) // rows_each)
    walked, halves = np.zeros(300, int), units.halves(rng)
    growth, n_splits = grown(inputs, gradients, halves, units.of_rows, 16)
    splits, gains = growth.splits, growth.gains
    for split, (leaf, feature) in enumerate(splits[:n_splits]):
        walked[(walked == leaf) & (growth.sides[split, inputs.codes[feature]] > 0)] = split + 1
        sides = walked == leaf, walked == split + 1
        n_left, n_right = (halves[side].sum(dtype=int) for side in sides)
        if min(n_left, n_right) < MIN_CHECKERS or min(map(units.count_marked, sides)) < MIN_GROUP:
            assert gains[split] < -1e20
            continue
        means = np.array([[gradients[side & (halves == half)].mean(0) for side in sides] for half in (0, 1)])
        claimed, repeated = means[:, 1] - means[:, 0]
        confirmed = claimed @ (repeated - 0.3 * claimed) * n_left * n_right / (n_left + n_right)
        assert gains[split] == pytest.approx(confirmed / 2 - 0.1 * SPLIT_PRICE, abs=0.01, rel=1e-3)

    gains[:] = rng.normal(size=len(gains))

    def best(leaf, after):
        """The greatest gain below a leaf, and the leaves that it then has."""
        split = next((one for one in range(after, n_splits) if splits[one, 0] == leaf), None)
        if split is None:
            return 0, [{leaf}]
        (left, left_leaves), (right, right_leaves) = best(leaf, split + 1), best(split + 1, split + 1)
        total, parts = gains[split] + left + right, left_leaves + right_leaves
        return (total, parts) if total > 0 else (0, [set().union(*parts)])

    total, parts = best(0, 0)
    leaves, reach = np.empty(300, np.uint8), np.empty(inputs.starts[-1], np.uint32)
    pruned = tree_kernels.prune(inputs.starts, growth, n_splits, reach, np.zeros(4))
    tree_kernels.find_leaves(inputs, reach, leaves)
    assert pruned == pytest.approx((len(parts), total))
    found = [sorted(set(walked[leaves == leaf])) for leaf in range(len(parts))]
    assert sorted(found) == sorted(map(sorted, parts))


@given(seeds, st.sampled_from([3, 40]))
def test_a_forest_adds_up_the_leaves_that_rows_were_grown_in(seed, width):
    rng, inputs, gradients = problem(seed)
    grower, intercept = Grower(inputs, row_by_row(inputs), rng), rng.normal(size=width)
    grower.gradients[:] = gradients
    table = rng.normal(size=(np.diff(inputs.starts)[2], width))
    expected = intercept + table[inputs.codes[2]]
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
