import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, minimize

from sdv_nogan2.ipf import indicator_matrix, newton_system, solve, solver


def candidates(n_columns, n_rows, n_labels):
    rng = np.random.default_rng(0)
    matrix = indicator_matrix(list(rng.integers(n_labels, size=(n_columns, n_rows))), [n_labels] * n_columns)
    truth = rng.gamma(0.3, size=n_rows)
    return rng.gamma(1, size=n_rows), matrix, matrix @ truth, truth.sum()


def test_a_negative_code_counts_towards_nothing():
    matrix = indicator_matrix([np.array([1, -1]), np.array([0, 2])], [2, 3])
    assert matrix.toarray().T.tolist() == [[0, 1, 1, 0, 0], [0, 0, 0, 0, 1]]


@pytest.mark.parametrize("beta", [0, 1, 2, 3.5])
def test_a_numeric_total(beta):
    found = solve(np.ones(2), [[1, 1], [10, 30]], [10, 250], beta, total=10)
    assert found.weights == pytest.approx([2.5, 7.5])


def test_a_zero_total_of_signed_amounts_rules_nothing_out():
    assert solve(np.ones(2), [[1, 1], [-1, 3]], [8, 0], total=8).weights == pytest.approx([6, 2])


def test_twenty_columns_need_no_dense_table():
    seed, matrix, targets, total = candidates(20, 3000, 5)
    found = solve(seed, matrix, targets, 2, total=total)
    assert found.converged
    assert matrix @ found.weights == pytest.approx(targets)


def test_importance_decides_a_conflict():
    found = solve(np.ones(1), [[1], [1]], [10, 11], total=10, importance=np.array([1, 1000]))
    assert (found.converged, found.infeasible) == (False, True)
    assert found.weights == pytest.approx([11], abs=0.01)


def test_a_constraint_with_no_cell_leaves_the_others_met():
    found = solve(np.ones(2), [[1, 0], [0, 1], [0, 0]], [2, 3, 4], total=9)
    assert found.infeasible
    assert found.residuals == pytest.approx([0, 0, -4], abs=1e-8)


@pytest.mark.parametrize("nested", [False, True])
def test_the_methods_for_many_constraints_agree_with_cholesky(monkeypatch, nested):
    seed, matrix, targets, total = candidates(3, 500, 10)
    expected = solve(seed, matrix, targets, 1.5, total=total).weights
    monkeypatch.setattr(newton_system, "MAX_DENSE_CONSTRAINTS", 0)
    monkeypatch.setattr(newton_system, "_MAX_DENSE_NESTED_CONSTRAINTS", 0)
    found = solve(seed, matrix, targets, 1.5, total=total, nested=nested)
    assert found.weights == pytest.approx(expected, abs=1e-6)


def test_the_interior_method_agrees_with_the_dual(monkeypatch):
    seed, matrix, targets, total = candidates(4, 100, 8)
    found = []
    for dual_steps in (0, 300):
        monkeypatch.setattr(solver, "_STEEP_DUAL_STEPS", dual_steps)
        found.append(solve(seed, matrix, targets, 3.5, total=total))
    assert all(solution.converged for solution in found)
    assert found[0].weights == pytest.approx(found[1].weights, abs=1e-7)


@pytest.mark.parametrize("beta", [1, 2])
def test_free_totals_give_the_optimum_within_their_intervals(beta):
    seed, matrix, sums, total = candidates(3, 30, 4)
    seed *= total / seed.sum()
    low, high = 0.8 * sums, 1.1 * sums
    expected = minimize(
        lambda x: np.sum(x * np.log(x / seed) - x) if beta == 1 else np.sum((x - seed) ** 2),
        seed,
        bounds=[(1e-12, None)] * 30,
        constraints=LinearConstraint(matrix.toarray(), low, high),
        options={"ftol": 1e-13, "maxiter": 500},
    ).x
    found = solve(seed, matrix, np.full(12, np.nan), beta, total=total, intervals=(low, high))
    assert found.converged and found.weights == pytest.approx(expected, abs=1e-4)
    assert 0 < np.isclose(matrix @ found.weights, [low, high]).sum() < 12


@given(st.integers(0, 10_000), st.sampled_from([0.5, 1, 2, 3]), st.sampled_from([1e-7, 1e-3, 0.2]))
def test_totals_that_agree_within_their_intervals_converge(seed, beta, width):
    rng = np.random.default_rng(seed)
    start, matrix, sums, total = candidates(4, 200, 6)
    room = width * sums * rng.integers(3, size=24)
    targets = sums + room * rng.uniform(-1, 1, 24)
    low, high = targets - room, targets + room
    targets[rng.random(24) < 0.2] = np.nan
    found = solve(start, matrix, targets, beta, total=total, intervals=(low, high))
    assert found.converged
    assert (np.abs(matrix @ found.weights - (low + high) / 2) <= room + 1e-7).all()


def test_a_target_moves_only_in_a_conflict_and_as_far_as_its_interval_is_wide():
    matrix = [[1, 0], [1, 0], [0, 1]]
    targets = np.array([100, 104, 50])
    room = np.array([2, 6, 5])
    found = solve([1, 9], matrix, targets, total=150, intervals=(targets - room, targets + room))
    assert found.converged and found.weights == pytest.approx([101, 50], abs=1e-3)
    found = solve([1, 9], matrix, targets, total=150, intervals=(targets - 1, targets + 1))
    assert found.infeasible


def test_a_zero_moves_only_if_nothing_else_will_do():
    matrix = [[1, 0], [0, 1], [1, 1]]
    for whole, expected in ((12, 0), (17, 3)):
        found = solve([1, 1], matrix, [0, 10, whole], total=whole, intervals=([0, 6, whole], [4, 14, whole]))
        assert (
            found.converged
            and (found.weights[0] >= expected - 1e-6)
            and bool(found.weights[0]) == bool(expected)
        )
