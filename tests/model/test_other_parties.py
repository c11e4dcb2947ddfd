"""Made-up parties keep the distributions of the columns that they replace."""

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2.model.balanced_choice import choose_balanced, sweep
from sdv_nogan2.model.fitting import fit_table
from sdv_nogan2.model.settings import Settings


def test_a_sweep_matches_trying_every_candidate():
    rng = np.random.default_rng(0)
    distances = rng.random((30, 4))
    drawn = rng.integers(3, size=(30, 4, 2)) + np.array([0, 3])
    weights = rng.uniform(0.5, 2, 30)
    prices = rng.random(6)
    wanted = rng.uniform(8, 16, 6)

    def excess_of(chosen):
        return np.bincount(drawn[np.arange(30), chosen].ravel(), np.repeat(weights, 2), 6) - wanted

    expected = np.zeros(30, np.int64)
    for party in range(30):
        trials = [np.where(np.arange(30) == party, candidate, expected) for candidate in range(4)]
        expected = min(trials, key=lambda one: distances[party, one[party]] + prices @ excess_of(one) ** 2)

    chosen = np.zeros(30, np.int64)
    excess = excess_of(chosen)
    sweep(distances, drawn, weights, prices, excess, chosen)
    assert chosen.tolist() == expected.tolist()
    np.testing.assert_allclose(excess, excess_of(chosen), atol=1e-9)


def test_the_choice_keeps_the_shares_of_rows_where_the_nearest_would_not():
    rng = np.random.default_rng(0)
    own = rng.integers(4, size=(400, 1))
    drawn = rng.integers(4, size=(400, 6, 1))
    sizes = rng.integers(1, 5, 400) + 4 * (own[:, 0] == 3)
    distances = rng.random((400, 6)) / 10 + drawn[:, :, 0] / 50
    chosen = choose_balanced(distances, drawn, own, sizes)
    shares = np.bincount(drawn[np.arange(400), chosen, 0], sizes) / sizes.sum()
    np.testing.assert_allclose(shares, np.bincount(own[:, 0], sizes) / sizes.sum(), atol=0.01)


def test_replaced_columns_gain_no_nulls_or_zeros():
    rng = np.random.default_rng(0)
    doctors = pd.DataFrame({"doctor_id": [f"D{n}" for n in rng.choice(10**6, 150, replace=False)]})
    for name in ("salary", "pension", "rent"):
        doctors[name] = rng.lognormal(10, 0.5, 150).round(2)
    doctors["bonus"] = rng.lognormal(8, 0.5, 150).round(2) * (rng.random(150) < 0.4)
    left = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(10**8, size=150), "s")
    doctors["left"] = left.where(rng.random(150) < 0.3)
    real = doctors.sample(3000, replace=True, random_state=0).reset_index(drop=True)
    real["patient_id"] = [f"P{n}" for n in rng.integers(10**5, 10**5 + 900, 3000)]
    model = fit_table(real, settings=Settings(unit="patient_id")).model
    assert {"bonus", "left"} <= set(model.protection.replaced)
    made = model.sample(6000)
    assert (made.bonus == 0).mean() == pytest.approx((real.bonus == 0).mean(), abs=0.02)
    assert made.left.isna().mean() == pytest.approx(real.left.isna().mean(), abs=0.02)
    assert made.salary.mean() == pytest.approx(real.salary.mean(), rel=0.04)
