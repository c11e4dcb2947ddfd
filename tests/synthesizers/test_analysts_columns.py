"""The columns that an analyst adds to a table: dummies, interactions, squares, shares, and sines and cosines."""

import pickle

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import BetaIPFSynthesizer, NoGAN2Synthesizer
from tests.synthesizers.support import fit, given, sample

BOTH = pytest.mark.parametrize("kind", [NoGAN2Synthesizer, BetaIPFSynthesizer])
TRADES = ["farm", "mine", "shop", "bank", "mill"]


def listed(synthesizer):
    return synthesizer.get_rules().Rule.tolist()


def trades(names, n_rows=400):
    """Two rare trades would seldom meet in any case."""
    rng = np.random.default_rng(0)
    trade = rng.choice(TRADES, n_rows, p=[0.06, 0.07, 0.4, 0.32, 0.15])
    frame = pd.DataFrame({"married": rng.integers(2, size=n_rows)})
    return frame.assign(**{name: (trade == name).astype(int) for name in names}, pay=rng.gamma(9, 2, n_rows))


@BOTH
def test_a_row_has_exactly_one_of_a_full_set_of_dummies(kind):
    synthesizer = fit(kind, trades(TRADES))
    assert listed(synthesizer) == ["exactly one of farm, mine, shop, bank, mill is set"]
    made = sample(pickle.loads(pickle.dumps(synthesizer)), 3000)
    assert (made[TRADES].sum(axis=1) == 1).all()
    assert made[TRADES].mean().tolist() == pytest.approx(trades(TRADES)[TRADES].mean().tolist(), abs=0.02)


def test_dummies_with_one_left_out_hold_under_a_condition():
    synthesizer = fit(NoGAN2Synthesizer, trades(TRADES[:4]).astype(dict.fromkeys(TRADES[:4], bool)))
    assert listed(synthesizer) == ["at most one of farm, mine, shop, bank is set"]
    assert set(sample(synthesizer, 3000)[TRADES[:4]].sum(axis=1)) == {0, 1}
    assert not given(synthesizer, 300, mine=True)[["farm", "shop", "bank"]].any(axis=None)


def test_dummies_that_are_null_together_keep_their_nulls_and_their_effects():
    real = trades(TRADES, 1200)
    real["pay"] += 12 * real.mill
    real[TRADES] = real[TRADES].mask(real.index.to_series() % 10 == 0, axis=0)
    made = sample(fit(NoGAN2Synthesizer, real), 3000)
    assert set(made[TRADES].count(axis=1)) == {0, 5}
    assert made.farm.isna().mean() == pytest.approx(0.1, abs=0.01)
    assert (made[TRADES].dropna().sum(axis=1) == 1).all()
    assert made.pay[made.mill == 1].mean() == pytest.approx(real.pay[real.mill == 1].mean(), abs=1.5)


def test_dummies_can_be_struck_out():
    words = "exactly one of farm, mine, shop, bank, mill is set"
    assert listed(fit(NoGAN2Synthesizer, trades(TRADES), ignore_rules=[words])) == []


@pytest.mark.parametrize("seed", range(5))
def test_rare_flags_that_miss_each_other_by_chance_make_no_rule(seed):
    flags = np.random.default_rng(seed).random((300, 12)) < 0.04
    assert listed(fit(NoGAN2Synthesizer, pd.DataFrame(flags.astype(int)).add_prefix("q"))) == []


def trial(n_rows=900):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"treated": rng.integers(2, size=n_rows), "after": rng.integers(2, size=n_rows)})
    frame["dose"] = rng.gamma(5, 3, n_rows).round(2)
    frame["visits"] = rng.geometric(0.4, n_rows)
    frame["treated_after"] = frame.treated * frame.after
    frame["treated_dose"] = frame.treated * frame.dose
    frame["visits_squared"] = frame.visits**2
    return frame


@BOTH
def test_interactions_and_squares_are_listed_as_formulas_and_hold_in_every_row(kind):
    rules = [
        "treated_after = treated * after",
        "treated_dose = treated * dose",
        "visits_squared = visits * visits",
    ]
    synthesizer = fit(kind, trial())
    assert listed(synthesizer) == rules
    made = sample(synthesizer, 4000)
    for rule in rules:
        assert made.eval(rule.replace("=", "==")).all(), rule


def test_a_condition_on_an_interaction_sets_its_factors():
    made = given(fit(NoGAN2Synthesizer, trial()), 200, treated_after=1)
    assert (made[["treated", "after"]] == 1).all(axis=None)


def test_the_widest_share_takes_what_is_left():
    rng = np.random.default_rng(2)
    small = rng.lognormal([0.5, -0.5, -1.5], 1, (600, 3))
    real = pd.DataFrame(np.c_[100 - small.sum(1), small].round(8), columns=["most", "some", "few", "trace"])
    synthesizer = fit(NoGAN2Synthesizer, real)
    assert listed(synthesizer)[0].startswith("most = ")
    made = sample(synthesizer, 600)
    assert made.sum(axis=1).tolist() == pytest.approx([100] * 600)
    assert made.median().tolist() == pytest.approx(real.median().tolist(), rel=0.1)


def rings(n_rows=500):
    rng = np.random.default_rng(3)
    angle = rng.uniform(0, 2 * np.pi, n_rows)
    radius = rng.choice([1.5, 4], n_rows)
    points = pd.DataFrame({"x": radius * np.cos(angle), "y": radius * np.sin(angle)})
    return points.round(2).assign(is_outer=radius > 2)


@BOTH
def test_points_stay_on_their_circles(kind):
    synthesizer = fit(kind, rings())
    assert listed(synthesizer) == ["x and y lie on a circle of radius 1.5 or 4"]
    made = sample(pickle.loads(pickle.dumps(synthesizer)), 2000)
    lengths = np.hypot(made.x, made.y)
    assert (np.minimum(abs(lengths - 1.5), abs(lengths - 4)) < 0.01).all()
    assert ((lengths > 2) == made.is_outer).mean() > 0.95
    assert made[["x", "y"]].abs().mean().tolist() == pytest.approx([rings().x.abs().mean()] * 2, rel=0.1)


def test_a_condition_on_one_axis_leaves_the_other_on_the_circle():
    made = given(fit(NoGAN2Synthesizer, rings()), 200, y=2.4)
    assert made.x.abs().tolist() == pytest.approx([3.2] * 200, abs=0.011)


def test_the_sine_and_cosine_of_an_hour_go_together_among_nulls():
    rng = np.random.default_rng(4)
    angle = np.where(rng.random(1500) < 0.1, np.nan, rng.integers(24, size=1500) * np.pi / 12)
    real = pd.DataFrame({"sine": np.sin(angle), "load": rng.gamma(9, 2, 1500), "cosine": np.cos(angle)})
    made = sample(fit(NoGAN2Synthesizer, real), 1500)
    assert made.sine.isna().equals(made.cosine.isna())
    assert made.sine.isna().mean() == pytest.approx(real.sine.isna().mean(), abs=0.02)
    assert np.allclose(np.hypot(made.sine, made.cosine).dropna(), 1, atol=1e-5)


def test_a_large_number_beside_a_small_one_is_no_circle():
    rng = np.random.default_rng(5)
    real = pd.DataFrame({"year": rng.integers(2010, 2017, 500), "rate": rng.random(500).round(2)})
    assert listed(fit(NoGAN2Synthesizer, real)) == []


def test_unlike_things_that_are_often_both_zero_are_not_listed_as_an_order():
    rng = np.random.default_rng(6)
    cards = rng.poisson(1.5, 1500)
    real = pd.DataFrame({"cards": cards, "limit": (cards > 0) * rng.integers(500, 9000, 1500)})
    assert not any("<" in rule for rule in listed(fit(NoGAN2Synthesizer, real)))
