"""The kernels against dense tensors that are recomputed from scratch at every step."""

from functools import reduce

import numpy as np
import pytest

from sdv_nogan2.engine.moments import Run, Term, fit_moments
from sdv_nogan2.engine.moments.blocks import NO_VIEW, measure, sums_of_squares
from sdv_nogan2.engine.moments.kernels import LOOK_AHEAD, Proposals, State, blame, largest, try_swaps
from sdv_nogan2.engine.moments.loss import RunLoss
from sdv_nogan2.engine.moments.settings import LOSSES
from sdv_nogan2.engine.moments.views import compute_features
from sdv_nogan2.engine.moments.wiring import wire

N_ROWS = 40
TERMS = [
    Term("identity", weight=0.6),
    Term("abs", "bins", weight=0.3),
    Term("identity", k="square", weight=0.1),
]


def mixed_table(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=N_ROWS)
    with_nulls = np.where(rng.random(N_ROWS) < 0.3, np.nan, x + rng.normal(size=N_ROWS))
    return np.column_stack([x, with_nulls, rng.integers(3, size=N_ROWS), x > 0])


def fitted(loss="sum"):
    return fit_moments(mixed_table(0), [False, False, True, True], "abcd", TERMS, [Run(loss=loss)])


def naive_blocks(model, table):
    features = compute_features(table, model.views, model.names)
    dense = [
        np.eye(view.width)[features.lit[:, number]] * features.value[:, number, None]
        for number, view in enumerate(model.views)
    ]
    tensors = []
    for views in model.blocks.views:
        factors = [dense[view] for view in views if view != NO_VIEW]
        product = np.einsum("ri,rj->ij" if len(factors) == 2 else "ri,rj,rk->ijk", *factors) / len(table)
        tensors.append((product - reduce(np.multiply.outer, [f.mean(axis=0) for f in factors])).ravel())
    return tensors


def naive_loss(model, table, loss, column):
    targets = np.split(model.targets, model.blocks.starts[1:-1])
    distances = {}
    for block, (tensor, target) in enumerate(zip(naive_blocks(model, table), targets, strict=True)):
        weight = max(term.weight for term in TERMS if model.covers(term)[block])
        columns = tuple(model.blocks.columns[block])
        if column in columns:
            distances.setdefault(columns, []).append(weight * np.linalg.norm(tensor - target))
    if loss == "squares":
        return sum(np.square(group).sum() for group in distances.values())
    return {"sum": sum, "max": max}[loss](max(group) for group in distances.values())


def test_measure_equals_dense_products():
    model, table = fitted(), mixed_table(1)
    cells = measure(compute_features(table, model.views, model.names), model.blocks)
    np.testing.assert_allclose(cells, np.concatenate(naive_blocks(model, table)), atol=1e-12)


def test_blame_is_each_rows_products_times_the_errors():
    model, table, rng = fitted(), mixed_table(1), np.random.default_rng(3)
    features, blocks = compute_features(table, model.views, model.names), model.blocks
    errors = rng.normal(size=len(model.targets))
    expected = []
    for lit, value in zip(features.lit, features.value, strict=True):
        dense = [np.eye(view.width)[lit[number]] * value[number] for number, view in enumerate(model.views)]
        products = [
            reduce(np.kron, [dense[view] for view in views if view != NO_VIEW]) for views in blocks.views
        ]
        expected.append(np.concatenate(products) @ errors)
    found = blame(features.lit, features.value, blocks, errors)
    np.testing.assert_allclose(found, expected)


def test_largest_is_each_rows_greatest_magnitude():
    value = np.random.default_rng(0).normal(size=(50, 7))
    np.testing.assert_array_equal(largest(value), np.abs(value).max(axis=1))


@pytest.mark.parametrize("loss", LOSSES)
def test_swaps_equal_those_of_a_full_recount(loss):
    model, rng = fitted(loss), np.random.default_rng(2)
    table = rng.permuted(mixed_table(1), axis=0)
    start, end, count = 5, 35, 80
    # Never exactly 0, where rounding would decide a swap that changes nothing.
    allowances = rng.choice([-1e-6, 1e-6, 0.01], count)
    proposals = Proposals(
        rng.integers(4, size=count), rng.integers(start, end, (count, 2)), allowances, start, end
    )
    features = compute_features(table, model.views, model.names)
    errors = measure(features, model.blocks) - model.targets
    codes = np.nan_to_num(table.T, nan=np.inf).copy()
    order = np.tile(np.arange(N_ROWS), (4, 1))
    state = State(order, codes, features.lit, features.value, errors, sums_of_squares(errors, model.blocks))
    run_loss = RunLoss(model, model.runs[0])
    wiring = wire(model.blocks, run_loss.is_counted, model.views, 4)

    n_swaps = try_swaps(state, wiring, run_loss.scales, LOSSES.index(loss), proposals)

    expected, expected_swaps = table.copy(), 0
    for column, (a, first), allowance in zip(*proposals[:3], strict=True):
        partners = [start + (first - start + step) % (end - start) for step in range(LOOK_AHEAD + 1)]
        values = np.nan_to_num(expected[:, column], nan=np.inf)
        b = next(row for row in partners if values[row] != values[a])
        trial = expected.copy()
        trial[[a, b], column] = trial[[b, a], column]
        if naive_loss(model, trial, loss, column) - naive_loss(model, expected, loss, column) < allowance:
            expected, expected_swaps = trial, expected_swaps + 1
    assert 0 < n_swaps == expected_swaps < count
    np.testing.assert_array_equal(np.take_along_axis(table, order.T, axis=0), expected)
    recount = np.concatenate(naive_blocks(model, expected)) - model.targets
    np.testing.assert_allclose(state.errors, recount, atol=1e-12)
    np.testing.assert_allclose(state.squares, sums_of_squares(recount, model.blocks), atol=1e-12)
