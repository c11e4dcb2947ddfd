"""Loan books, panels and lists of codes, with what their users check first."""

import string

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import BetaIPFSynthesizer, NoGAN2Synthesizer, detect_metadata, load
from sdv_nogan2.sdv_versions import unwrap
from tests.synthesizers.support import fit, sample

BOTH = pytest.mark.parametrize("cls", [NoGAN2Synthesizer, BetaIPFSynthesizer])


def fitted(frame, cls=NoGAN2Synthesizer, **arguments):
    synthesizer = cls(detect_metadata(frame), random_state=0, **arguments)
    synthesizer.fit(frame)
    return synthesizer


def sample_of(frame, cls=NoGAN2Synthesizer, **arguments):
    return unwrap(fitted(frame, cls, **arguments).sample(len(frame)))


@pytest.fixture
def loans(rng):
    status = rng.choice(["current", "late", "paid"], 3000, p=[0.85, 0.07, 0.08])
    amount = rng.integers(10, 400, 3000) * 100.0
    principal = np.where(status == "paid", amount, (amount * rng.uniform(0.02, 0.4, 3000)).round(2))
    interest = (amount * rng.uniform(0.01, 0.1, 3000)).round(2)
    frame = pd.DataFrame({"status": status, "amount": amount, "principal": principal, "interest": interest})
    return frame.assign(balance=amount - principal, total=principal + interest).round(2)


def check_loans(sample):
    assert (sample.balance[sample.status == "paid"] == 0).mean() > 0.97
    assert (sample.balance[sample.status != "paid"] > 0).mean() > 0.995
    assert np.allclose(sample.balance, sample.amount - sample.principal, rtol=0, atol=0.001)
    assert np.allclose(sample.total, sample.principal + sample.interest, rtol=0, atol=0.001)


@BOTH
@pytest.mark.parametrize("rules", [None, ["balance = amount - principal"]])
def test_loans_that_are_paid_off_have_no_balance(cls, rules, loans):
    check_loans(sample_of(loans, cls, rules=rules))


def test_a_mass_survives_saving_and_can_be_asked_for(loans, tmp_path):
    fitted(loans, rules=["balance = amount - principal"]).save(tmp_path / "loans.pkl")
    synthesizer = load(tmp_path / "loans.pkl")
    check_loans(unwrap(synthesizer.sample(2000)))
    rows = unwrap(synthesizer.sample_remaining_columns(pd.DataFrame({"balance": [0.0] * 200})))
    assert (rows.principal == rows.amount).all()
    assert (rows.status == "paid").mean() > 0.9


@pytest.mark.parametrize("rules", [None, ["refund = cost - own_share"]])
def test_a_floor_and_a_cap_both_keep_their_rows(rules, rng):
    plan = rng.choice(["none", "capped", "full"], 3000, p=[0.1, 0.15, 0.75])
    cost = rng.uniform(600, 3000, 3000).round(2)
    refund = np.select([plan == "none", plan == "capped"], [0, 500], rng.uniform(1, 499, 3000).round(2))
    frame = pd.DataFrame({"plan": plan, "cost": cost, "own_share": cost - refund, "refund": refund}).round(2)
    sample = sample_of(frame, rules=rules)
    assert (sample.refund[sample.plan == "none"] == 0).mean() > 0.97
    assert (sample.refund[sample.plan == "capped"] == 500).mean() > 0.97
    assert sample.refund[sample.plan == "full"].between(0.01, 499.99).mean() > 0.99
    assert np.allclose(sample.refund, sample.cost - sample.own_share, rtol=0, atol=0.001)


def test_a_mass_that_the_inputs_give_needs_no_second_rule(rng):
    frame = pd.DataFrame({"units": rng.integers(1, 30, 2000) * (rng.random(2000) < 0.7)})
    frame["price"] = rng.uniform(1, 90, 2000).round(2)
    frame["total"] = (frame.units * frame.price).round(2)
    synthesizer = fitted(frame)
    assert synthesizer.get_rules().Kind.tolist() == ["formula"]
    assert (unwrap(synthesizer.sample(2000)).total == 0).mean() == pytest.approx(0.3, abs=0.04)


@pytest.fixture
def panel(rng):
    """Many counts have more values than the key's columns do, and a limit that never falls looks like a time."""
    frame = pd.MultiIndex.from_product(
        [[a + b for a in "abcdef" for b in "stuvwxyz"], range(1982, 1989)], names=["state", "year"]
    ).to_frame(index=False)
    frame["age_limit"] = 18 + 0.25 * np.sort(rng.integers(14, size=(48, 7))).ravel()
    return frame.assign(**{f"count_{n}": rng.poisson(100 + 20 * n, len(frame)) for n in range(14)})


@BOTH
@pytest.mark.parametrize("arguments", [{}, {"unit": "state"}])
@pytest.mark.parametrize("spell", [int, "wave {}".format])
def test_a_wide_panel_has_each_key_once(cls, arguments, spell, panel):
    panel["year"] = panel.year.map(spell)
    sample = sample_of(panel, cls, **arguments)
    assert not sample.duplicated(["state", "year"]).any()
    assert sample.year.value_counts().to_dict() == panel.year.value_counts().to_dict()


def test_a_panel_with_holes_has_each_year_once_and_in_order(panel):
    sample = sample_of(panel.sample(frac=0.85, random_state=0), unit="state")
    assert (sample.groupby("state").year.diff().dropna() > 0).all()


def test_a_key_holds_though_one_member_could_be_computed(rng):
    grid = pd.MultiIndex.from_product([list("ABCDEFGHIJ"), list("stuvwxyz"), [8, 12, 16, 20, 24]])
    frame = grid.to_frame(index=False, name=["wafer", "site", "voltage"])
    frame["current"] = (frame.voltage + rng.uniform(0, 2, len(frame))).round(6)
    synthesizer = fitted(frame)
    assert synthesizer.get_rules().Rule.str.contains("voltage .* current").any()
    sample = unwrap(synthesizer.sample(len(frame)))
    assert not sample.duplicated(["wafer", "site", "voltage"]).any()
    assert (sample.current - sample.voltage).between(-1, 3).all()


def test_a_few_rows_that_come_twice_do_not_hide_a_key(rng):
    frame = pd.MultiIndex.from_product(
        [list("ABCDEFGHIJKL"), pd.date_range("2021-01-01", periods=300)], names=["shop", "date"]
    ).to_frame(index=False)
    frame = pd.concat([frame[10:], frame[-6:]], ignore_index=True)
    frame["sales"] = rng.poisson(frame.shop.map(ord) % 5 * 200 + 100 * (frame.date.dt.weekday == 5) + 50)
    synthesizer = fitted(frame)
    assert "no two rows have the same date and shop" in synthesizer.get_rules().Rule.tolist()
    sample = unwrap(synthesizer.sample(len(frame)))
    assert not sample.duplicated(["shop", "date"]).any()
    extra = sample.sales - sample.shop.map(ord) % 5 * 200 - 50
    assert extra[sample.date.dt.weekday == 5].mean() == pytest.approx(100, abs=15)
    assert extra.std() < 60
    with pytest.warns(UserWarning, match="same date and shop"):
        assert unwrap(synthesizer.sample(12 * 300 + 20)).duplicated(["shop", "date"]).sum() < 40


@pytest.mark.parametrize(
    ("alphabet", "lengths"),
    [
        (string.ascii_uppercase + string.digits[:6], [3] * 20 + [4]),
        (string.ascii_uppercase, [2, 3, 4, 4, 4, 5]),
        (string.ascii_letters + string.digits[:4], [6, 7, 8]),
    ],
)
def test_made_up_codes_have_the_shape_of_real_ones(alphabet, lengths, rng):
    codes = pd.unique(np.array(["".join(rng.choice([*alphabet], n)) for n in rng.choice(lengths, 1000)]))
    frame = pd.DataFrame({"code": codes, "height": rng.normal(size=len(codes)).round(2)})
    made = sample_of(frame).code
    assert made.is_unique and not made.isin(codes).any()
    assert made.str.len().isin(lengths).all()
    assert made.str.contains(r"\d").any() == frame.code.str.contains(r"\d").any()


def test_a_key_holds_across_as_many_rows_as_the_real_table(rng, monkeypatch):
    monkeypatch.setattr("sdv_nogan2.model.sampling.stream.block_rows", lambda n_columns: 300)
    weeks = pd.date_range("2020-01-06", periods=120, freq="7D")
    real = pd.MultiIndex.from_product([list("abcdefghij"), weeks], names=["shop", "week"]).to_frame(
        index=False
    )
    made = sample(
        fit(NoGAN2Synthesizer, real.assign(takings=rng.gamma(9, 100, 1200).round(2)), unit=False), 1200
    )
    assert not made.duplicated(["shop", "week"]).any()
