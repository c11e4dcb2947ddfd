"""A unit's constant columns keep their distributions over rows, as well as over units."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.size_swaps import Summands, swap_sizes
from sdv_nogan2.model.fitting import fit_table


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_swaps_match_a_recount_after_each(seed):
    rng = np.random.default_rng(seed)
    terms = Summands(rng.integers(3, size=(12, 2)) + np.array([0, 3]), rng.normal(size=(12, 2)))
    sizes = rng.integers(1, 8, 12).astype(float)
    pairs = rng.integers(12, size=(60, 2))
    wanted = rng.normal(size=6)

    def errors_of(holders):
        amounts = terms.amounts[holders] * sizes[:, None]
        return np.bincount(terms.sums[holders].ravel(), amounts.ravel(), 6) - wanted

    expected = np.arange(12)
    for pair in pairs:
        swapped = expected.copy()
        swapped[pair] = expected[pair[::-1]]
        is_near = np.maximum(sizes / sizes[swapped], sizes[swapped] / sizes).max() <= tuning.SIZE_SWAP_RATIO
        if is_near and (errors_of(swapped) ** 2).sum() < (errors_of(expected) ** 2).sum() - 1e-6:
            expected = swapped

    holders = np.arange(12)
    errors = errors_of(holders)
    swap_sizes(terms, sizes, pairs, errors, holders)
    assert holders.tolist() == expected.tolist()
    np.testing.assert_allclose(errors, errors_of(holders), atol=1e-9)


def orders(n_customers=200):
    """Richer customers order a little more often."""
    rng = np.random.default_rng(0)
    wealth = rng.normal(size=n_customers)
    customers = pd.DataFrame({"email": [f"person{number}@example.com" for number in range(n_customers)]})
    customers["income"] = np.exp(10 + 0.7 * wealth).round()
    customers["region"] = rng.choice(["north", "south", "west"], n_customers)
    customers["n_orders"] = np.exp(1.3 + 0.2 * wealth + rng.normal(0, 0.7, n_customers)).astype(int) + 1
    rows = customers.loc[customers.index.repeat(customers.n_orders)].reset_index(drop=True)
    return rows.assign(price=rng.gamma(4, 5, len(rows)).round(2))


def test_means_hold_over_rows_and_over_units():
    real = orders().drop(columns="n_orders")
    fitted = fit_table(real)
    for _ in range(6):
        made = fitted.sample(len(real))
        assert made.income.mean() == pytest.approx(real.income.mean(), rel=0.02)
        assert (made.region == "north").mean() == pytest.approx((real.region == "north").mean(), abs=0.015)
        of_units = made.groupby("email").income.first().mean()
        assert of_units == pytest.approx(real.groupby("email").income.first().mean(), rel=0.06)


def test_a_count_of_rows_stays_true():
    real = orders()
    made = fit_table(real).sample(len(real))
    assert (made.groupby("email").email.transform("size") == made.n_orders).mean() > 0.98
