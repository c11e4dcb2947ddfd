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


def doctors_visits(seed):
    """Forty doctors, in twenty practices with a rent each."""
    rng = np.random.default_rng(seed)
    doctors = pd.DataFrame({"doctor_id": [f"D{number:04}" for number in range(40)]})
    doctors["salary"] = rng.lognormal(11.5, 0.4, 40).round()
    doctors["rating"] = rng.normal(4, 0.5, 40).round(2)
    doctors["years"] = rng.permutation(np.r_[1:33, 2:32:4])
    doctors["q7"] = np.repeat(np.arange(101, 121), 2)
    doctors["rent"] = np.repeat(rng.lognormal(8, 0.4, 20).round(2), 2)
    doctors["area"] = np.repeat(rng.normal(200, 40, 20).round(1), 2)
    visits = doctors.sample(2000, replace=True, random_state=seed, ignore_index=True)
    return visits.assign(fee=rng.gamma(9, 9, 2000).round(2))


@pytest.mark.parametrize("seed", range(3))
def test_a_number_that_few_parties_share_is_not_taken_for_their_id(seed):
    real = doctors_visits(seed).drop(columns=["q7", "rent", "area"])
    assert fit_table(real).sample(2000)["years"].mean() == pytest.approx(real["years"].mean(), rel=0.1)


def test_a_number_with_facts_of_its_own_is_still_an_id():
    real = doctors_visits(0)
    assert not fit_table(real).sample(2000)["q7"].isin(real["q7"]).any()
