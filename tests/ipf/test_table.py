from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from sdv_nogan2 import InputError, beta_ipf

BETAS = [0, 0.5, 1, 1.2, 2, 3.5]
SEED_WITH_ZERO = np.array([[0, 9], [12, 11], [10, 8]])
MARGINS = [(0, [60, 180, 120]), (1, [180, 180])]


def margin(table, axes):
    return np.einsum(table, range(table.ndim), list(axes))


def margins_of(table, all_axes):
    return [(axes, margin(table, axes)) for axes in all_axes]


def by_general_optimiser(seed, margins, beta):
    """SLSQP on the primal problem, with cells near 1."""
    p = seed.ravel() / seed.mean()
    cells = np.eye(p.size).reshape(-1, *seed.shape)
    matrix = np.vstack([np.array([margin(cell, axes).ravel() for cell in cells]).T for axes, _ in margins])
    total = np.sum(margins[0][1])
    targets = np.concatenate([np.ravel(target) for _, target in margins]) * p.size / total
    left, sizes, _ = np.linalg.svd(matrix, full_matrices=False)
    independent = left[:, sizes > 1e-9].T

    def divergence(x):
        if beta == 0:
            return np.sum(x / p - np.log(x / p) - 1)
        if beta == 1:
            return np.sum(x * np.log(x / p) - x + p)
        return np.sum(x**beta + (beta - 1) * p**beta - beta * x * p ** (beta - 1)) / (beta * (beta - 1))

    constraint = {"type": "eq", "fun": lambda x: independent @ (matrix @ x - targets)}
    options = {"ftol": 1e-14, "maxiter": 500}
    found = minimize(
        divergence, np.ones(p.size), bounds=[(1e-12, None)] * p.size, constraints=constraint, options=options
    )
    return found.x.reshape(seed.shape) * total / p.size


@pytest.mark.parametrize("beta", BETAS)
@pytest.mark.parametrize("all_axes", [[(0,), (1,), (2,)], [(1, 0), (2, 0)], [(0, 1), (1, 2), (2, 0)]])
def test_matches_a_general_optimiser(beta, all_axes):
    seed, truth = np.random.default_rng(1).uniform(1, 9, size=(2, 2, 3, 2))
    margins = margins_of(truth, all_axes)
    fit = beta_ipf(seed, margins, beta)
    assert fit.converged
    assert fit.table == pytest.approx(by_general_optimiser(seed, margins, beta), abs=1e-3)


@pytest.mark.parametrize("beta", [1.2, 2, 3.5])
def test_zeros_fill_and_cells_empty_as_a_general_optimiser_has_them(beta):
    seed = np.array([[0, 1], [12, 11], [14, 0]])
    margins = [([0], [30, 20, 5]), ([1], [20, 35])]
    fit = beta_ipf(seed, margins, beta)
    assert fit.table[0, 0] > 0
    assert fit.table == pytest.approx(by_general_optimiser(seed, margins, beta), abs=1e-2)


@pytest.mark.parametrize("shape", [(7, 5), (30, 20, 10, 6)])
@pytest.mark.parametrize("ways", [1, 2])
def test_beta_1_is_classical_ipf(shape, ways):
    seed, truth = np.random.default_rng(0).gamma(2, size=(2, *shape))
    margins = margins_of(truth, combinations(range(len(shape)), ways))
    table = seed.copy()
    for axes, target in margins * 30:
        others = tuple(set(range(len(shape))) - set(axes))
        table *= np.expand_dims(target / margin(table, axes), others)
    np.testing.assert_allclose(beta_ipf(seed, margins, tolerance=1e-13).table, table, rtol=1e-8)


@pytest.mark.parametrize("beta", BETAS)
def test_a_seed_that_fits_comes_back_and_inputs_are_untouched(beta):
    seed = np.arange(1.0, 25).reshape(2, 3, 4)
    margins = margins_of(seed, [[1, 0], [0, 2]])
    for array in (seed, margins[0][1], margins[1][1]):
        array.flags.writeable = False
    fit = beta_ipf(seed, margins, beta)
    assert fit.table == pytest.approx(seed, rel=1e-12)
    assert not np.shares_memory(fit.table, seed)
    assert [residual.shape for residual in fit.residuals] == [(3, 2), (2, 4)]


def test_a_zero_stays_at_beta_1():
    assert beta_ipf(SEED_WITH_ZERO, MARGINS).table[0] == pytest.approx([0, 60])


@pytest.mark.parametrize("zeros", [[(0, 0)], SEED_WITH_ZERO == 0])
@pytest.mark.parametrize("beta", [0, 1, 2])
def test_structural_zeros_stay_empty(zeros, beta):
    fit = beta_ipf(SEED_WITH_ZERO + 1, MARGINS, beta, structural_zeros=zeros)
    assert fit.converged
    assert fit.table[0, 0] == 0


def test_an_unseen_category_fills_above_beta_1_and_is_named_otherwise():
    seed = [[0, 0], [5, 3], [2, 4]]
    assert beta_ipf(seed, MARGINS, 1.2).table[0].sum() == pytest.approx(60)
    with pytest.raises(InputError, match=r"Category \[0\] of margin 0.*beta above 1"):
        beta_ipf(seed, MARGINS)


def test_rounded_totals_are_reconciled_and_both_reported():
    with pytest.warns(UserWarning, match="is 100.*is 101"):
        fit = beta_ipf(np.ones((2, 2)), [(0, [40, 60]), (1, [50, 51])])
    assert fit.converged
    assert fit.given_totals == (100, 101)
    assert fit.table.sum(axis=0) == pytest.approx([5000 / 101, 5100 / 101])


def test_margins_of_zero_give_an_empty_table():
    for beta in (1, 2):
        fit = beta_ipf(np.ones((2, 2)), [(0, [0, 0]), (1, [0, 0])], beta)
        assert fit.converged
        assert not fit.table.any()


@pytest.mark.parametrize("beta", BETAS)
def test_margins_that_no_table_meets_are_named(beta):
    # a mostly equals b, and b mostly equals c, yet a mostly differs from c. Every pair is consistent.
    same, different = [[49, 1], [1, 49]], [[1, 49], [49, 1]]
    margins = [((0, 1), same), (3, [30, 70]), ((1, 2), same), ((0, 2), different)]
    with pytest.warns(UserWarning, match="margin 0.*margin 2.*margin 3"):
        fit = beta_ipf(np.ones((2, 2, 2, 2)), margins, beta)
    assert not fit.converged
    assert fit.conflicts == (0, 2, 3)
    assert np.isfinite(fit.table).all()


def test_running_out_of_iterations_is_no_conflict():
    with pytest.warns(UserWarning, match="max_iterations"):
        fit = beta_ipf(SEED_WITH_ZERO, MARGINS, 1.5, max_iterations=1)
    assert (fit.converged, fit.conflicts) == (False, ())


def test_a_solution_on_the_boundary_is_reached():
    fit = beta_ipf([[1, 1], [1, 0]], [(0, [1, 1]), (1, [1, 1])])
    assert fit.converged
    assert fit.table == pytest.approx(np.array([[0, 1], [1, 0]]), abs=1e-8)


@pytest.mark.filterwarnings("ignore:Beta-IPF did not converge")
@given(st.integers(0, 1000), st.sampled_from([0.3, 1, 1.01, 1.5, 2, 3.5, 6]), st.booleans())
def test_convergence_is_claimed_exactly_when_the_margins_are_met(number, beta, consistent):
    rng = np.random.default_rng(number)
    seed, *truths = rng.gamma(0.5, size=(4, 3, 4, 5))
    all_axes = [(0, 1), (2, 1), (0, 2)]
    sources = truths[:1] * 3 if consistent else truths
    margins = [
        (axes, margin(truth, axes) / truth.sum()) for axes, truth in zip(all_axes, sources, strict=True)
    ]
    fit = beta_ipf(seed, margins, beta)
    residuals = [margin(fit.table, axes) - target for axes, target in margins]
    assert fit.converged == consistent == (max(np.abs(residual).max() for residual in residuals) <= 1e-10)
    assert len(fit.conflicts) == (0 if consistent else 2)
    assert fit.table.min() >= 0
    for reported, residual in zip(fit.residuals, residuals, strict=True):
        assert reported == pytest.approx(residual, abs=1e-14)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"beta": -1}, "beta is -1"),
        ({"beta": "auto"}, "beta is 'auto'"),
        ({"beta": 0}, "beta=0"),
        ({"seed": [[1, np.nan]] * 3}, r"nan at \[0, 1\]"),
        ({"margins": []}, "list of"),
        ({"margins": [(2, [1, 1])]}, "below 2"),
        ({"margins": [((0, 0), np.ones((3, 3)))]}, "repeat"),
        ({"margins": [(0, [1, 1])]}, r"calls for \(3,\)"),
        ({"margins": [(1, [5, -1])]}, "-1"),
        ({"margins": [(0, [3, 3, 4]), (1, [6, 6])]}, "is 10.*is 12"),
        ({"structural_zeros": [(5, 0)]}, "index tuples"),
        ({"structural_zeros": np.eye(3, 2, dtype=int)}, "boolean array"),
        ({"structural_zeros": [(0, 0), (0, 1)], "beta": 2}, "structural zero"),
        ({"seed": np.broadcast_to(1.0, (10**5, 10**5))}, "limit"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        beta_ipf(**{"seed": SEED_WITH_ZERO, "margins": MARGINS, **changes})
