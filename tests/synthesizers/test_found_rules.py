"""What no real row does, no sampled row does; a found rule must earn its place; and users have the last word."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import BetaIPFSynthesizer, InputError, NoGAN2Synthesizer
from sdv_nogan2.errors import SampleWarning
from tests.synthesizers.support import fit, given, sample

BOTH = pytest.mark.parametrize("kind", [NoGAN2Synthesizer, BetaIPFSynthesizer])


def listed(synthesizer):
    return synthesizer.get_rules().Rule.tolist()


def workers(n_rows=900):
    """Pay is computed, and so is out of reach of any model's own zeros."""
    rng = np.random.default_rng(0)
    works = rng.random(n_rows) < 0.6
    frame = pd.DataFrame({"hours": rng.integers(100, 2400, n_rows) * works})
    frame["rate"] = rng.gamma(9, 2, n_rows).round(2)
    frame["pay"] = (frame.hours * frame.rate).round(2)
    frame["pension"] = rng.gamma(3, 400, n_rows).round() * works
    frame["employer"] = np.where(works, rng.choice(["state", "private"], n_rows), None)
    return frame


def sales(n_rows=600):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"price": rng.integers(5, 90, n_rows) + 0.99, "units": rng.integers(1, 9, n_rows)})
    frame["total"] = (frame.price * frame.units).round(2)
    frame["weighed"] = rng.integers(0, 60, n_rows)
    frame["shipped"] = rng.binomial(frame.weighed, 0.8)
    return frame


def migration():
    """A key that is full in its early years only, so that keeping it would fill the later ones too."""
    rng = np.random.default_rng(2)
    cells = [(year, "in") for year in range(1990, 2020, 5)] + [(1990, "out")]
    rows = [(year, way, f"area {area}") for year, way in cells for area in range(120)]
    return pd.DataFrame(rows, columns=["year", "way", "area"]).assign(n=rng.poisson(300, len(rows)))


@BOTH
def test_zeros_and_nulls_go_together(kind):
    real = workers()
    rows = sample(fit(kind, real), 3000)
    for is_idle in (rows.pay == 0, rows.pension == 0, rows.employer.isna()):
        assert is_idle.equals(rows.hours == 0)
    assert (rows.hours == 0).mean() == pytest.approx((real.hours == 0).mean(), abs=0.01)


def test_an_exclusion_is_kept_under_a_condition_and_gives_way_to_one():
    synthesizer = fit(NoGAN2Synthesizer, workers())
    assert (given(synthesizer, 200, employer="state").pension > 0).all()
    assert (given(synthesizer, 20, employer="state", hours=0).hours == 0).all()


def test_exclusions_are_kept_in_a_wide_table():
    rng = np.random.default_rng(3)
    jobs = pd.get_dummies(rng.integers(0, 8, 2500), prefix="job", dtype=int)
    noise = pd.DataFrame(rng.integers(0, 4, (2500, 40))).add_prefix("answer_")
    rows = sample(fit(NoGAN2Synthesizer, pd.concat([jobs, noise], axis=1)), 2500)
    assert rows[jobs.columns].sum(axis=1).max() == 1


def test_a_change_never_takes_a_level_below_zero():
    rng = np.random.default_rng(4)
    before = rng.integers(1, 60, 1000)
    after = np.where(rng.random(1000) < 0.25, 0, rng.integers(1, 60, 1000))
    synthesizer = fit(NoGAN2Synthesizer, pd.DataFrame({"before": before, "change": after - before}))
    assert sample(synthesizer, 3000).sum(axis=1).min() == 0
    assert "before + change >= 0" in listed(synthesizer)


def test_an_end_follows_a_start_that_its_calendar_holds():
    rng = np.random.default_rng(5)
    start = pd.Timestamp("2010-01-01") + pd.to_timedelta(rng.integers(0, 1400, 900), "D")
    end = start + pd.to_timedelta(rng.exponential(300, 900).round() + 1, "D")
    real = pd.DataFrame({"start": start, "end": end.where(rng.random(900) < 0.15), "year": start.year})
    rows = sample(fit(NoGAN2Synthesizer, real), 2000)
    assert not (rows.start > rows.end).any()
    assert rows.end.notna().mean() == pytest.approx(real.end.notna().mean(), abs=0.02)


def test_a_computed_value_is_the_real_one_to_the_last_digit():
    rng = np.random.default_rng(6)
    weeks = np.where(rng.random(900) < 0.7, rng.integers(2, 9, 900), rng.uniform(9, 200, 900).round(2))
    real = pd.DataFrame({"weeks": weeks})
    real["log_weeks"] = np.log(real.weeks).astype(np.float32).astype(float)
    rows = sample(fit(NoGAN2Synthesizer, real), 900)
    assert rows.log_weeks[rows.weeks.isin(range(2, 9))].isin(real.log_weeks).all()


def test_the_list_names_values_and_repeats_nothing():
    rules = listed(fit(NoGAN2Synthesizer, workers()))
    assert "hours = 0 exactly when pension = 0" in rules or "pay = 0 exactly when pension = 0" in rules
    assert len(rules) <= 4


def test_columns_that_are_nearly_always_null_together_make_one_plain_rule():
    rng = np.random.default_rng(12)
    is_absent = rng.random(3000) < 0.5
    real = pd.DataFrame({"school": rng.choice(list("abcdefgh"), 3000), "mark": rng.normal(60, 9, 3000)})
    real = real.mask(pd.Series(is_absent), axis=0)
    real.loc[real.index[real.school == "a"][:12], "mark"] = np.nan
    assert listed(fit(NoGAN2Synthesizer, real)) == ["never school is null and mark is known"]


def test_what_holds_of_a_key_and_of_all_that_follows_from_it_is_listed_once():
    rng = np.random.default_rng(13)
    number = rng.integers(12, size=1500)
    real = pd.DataFrame(
        {"species": np.array(list("abcdefghijkl"))[number], "genus": np.array(list("uvwxyz"))[number // 2]}
    )
    real["order"] = np.where(number < 4, "bird", "rodent")
    real["foot"] = np.where(number < 4, np.nan, rng.normal(30, 4, 1500))
    rules = listed(fit(NoGAN2Synthesizer, real))
    assert "genus follows from species" in rules
    assert [rule for rule in rules if "foot" in rule] == ["order = 'rodent' exactly when foot is known"]


def test_ratings_that_merely_go_together_are_not_listed_as_copies():
    rng = np.random.default_rng(14)
    first = rng.integers(10, size=2000)
    second = np.where(rng.random(2000) < 0.55, first, rng.integers(10, size=2000))
    assert listed(fit(NoGAN2Synthesizer, pd.DataFrame({"first": first, "second": second}))) == []


def test_a_lookup_is_said_to_have_exceptions_only_if_a_value_was_withheld():
    zone = np.random.default_rng(15).choice(list("abcdefgh"), 600)
    real = pd.DataFrame(
        {
            "zone": zone,
            "toll": pd.Series(zone).map(
                dict(zip("abcdefgh", [2.5, 2.5, 4.1, 7.3, 7.3, 9.9, 1.2, 1.2], strict=True))
            ),
        }
    )
    assert listed(fit(NoGAN2Synthesizer, real)) == ["toll follows from zone"]
    real.loc[0] = ["i", 5.6]
    [rule] = listed(fit(NoGAN2Synthesizer, real))
    assert rule.startswith("toll follows from zone, wherever")


def test_a_listed_constant_is_the_true_one():
    attended = np.random.default_rng(8).binomial(32, np.random.default_rng(9).beta(5, 2, 700))
    real = pd.DataFrame({"attended": attended, "percent": attended * 3.125})
    assert listed(fit(NoGAN2Synthesizer, real)) == ["percent = 3.125 * attended"]


@BOTH
def test_a_rule_that_spoils_a_column_goes(kind):
    real = migration()
    rows = sample(fit(kind, real), len(real))
    assert (rows.way == "out").mean() == pytest.approx(1 / 7, abs=0.03)
    assert (rows.year[rows.way == "out"] == 1990).all()


def test_the_fit_warns_of_what_it_cannot_correct():
    real = sales()
    with warnings.catch_warnings():
        warnings.simplefilter("error", SampleWarning)
        fit(NoGAN2Synthesizer, real)

    # Parts that are drawn one by one seldom add up to 1, and a declared rule cannot be struck out.
    parts = np.random.default_rng(11).dirichlet([0.3] * 14, 600).round(3)
    real = pd.DataFrame(parts).add_prefix("x")
    real["is_whole"] = (abs(real.sum(axis=1) - 1) < 0.01) * 1.0 + real.x0
    rule = f"is_whole = (1 if abs({' + '.join(real.columns[:-1])} - 1) < 0.01 else 0) + x0"
    with pytest.warns(SampleWarning, match="(?s)The sample differs.*'is_whole'|The sample differs.*'x0'"):
        fit(NoGAN2Synthesizer, real, rules=[rule])


def test_the_trial_sample_is_the_first_sample():
    real = workers().assign(key=np.arange(900))
    synthesizer = fit(NoGAN2Synthesizer, real)
    twin = pickle.loads(pickle.dumps(synthesizer))
    for _ in range(2):
        pd.testing.assert_frame_equal(sample(synthesizer, len(real)), sample(twin, len(real)))


@BOTH
def test_the_search_can_be_turned_off(kind):
    synthesizer = fit(kind, sales(), rules=False)
    rows = sample(synthesizer, 600)
    assert listed(synthesizer) == []
    assert np.isclose(rows.total, rows.price * rows.units).mean() < 0.5


@BOTH
@pytest.mark.parametrize("place", [0, 1])
def test_one_rule_can_be_struck_out(kind, place):
    rules = listed(fit(kind, sales()))
    assert len(rules) == 2
    text = rules.pop(place)
    left = listed(fit(kind, sales(), ignore_rules=[text.replace(" ", "")]))
    assert text not in left
    assert set(rules) <= set(left)
    assert not any(" * " in rule or " / " in rule for rule in left if rule not in rules)


def test_an_unknown_rule_cannot_be_struck_out():
    with pytest.raises(InputError, match=r"'shipped < weighed' was not found.*'shipped <= weighed'"):
        fit(NoGAN2Synthesizer, sales(), ignore_rules="shipped < weighed")
    with pytest.raises(InputError, match="ignore_rules is"):
        fit(NoGAN2Synthesizer, sales(), ignore_rules=[0])


def test_a_declared_rule_cannot_be_struck_out():
    rule = "total = price * units"
    with pytest.raises(InputError, match="is declared"):
        fit(NoGAN2Synthesizer, sales(), rules=[rule], ignore_rules=[rule])


@pytest.mark.parametrize("rule", ["total = price / 0", "total = log(-price)"])
def test_a_declared_rule_that_no_row_keeps_is_refused(rule):
    with pytest.raises(InputError, match="no number in any row"):
        fit(NoGAN2Synthesizer, sales(), rules=[rule])


def test_exchange_rates_are_no_place():
    walks = np.random.default_rng(10).normal(0, 0.003, (1500, 2)).cumsum(0) + [0.5, 0.8]
    real = pd.DataFrame(walks.round(4), columns=["mark", "dollar"])
    assert "place" not in set(fit(NoGAN2Synthesizer, real).get_rules().Kind)


def test_percentages_of_a_whole_that_they_are_unrelated_to(rng):
    frame = pd.DataFrame({"all": rng.lognormal(15, 1, 600).round()})
    richness = rng.normal(size=600)
    for kind in "abcdefghijkl":
        frame[kind] = (frame["all"] * np.exp(richness + rng.normal(-7, 1, 600))).round()
        frame[f"percent_{kind}"] = (100 * frame[kind] / frame["all"]).round(2)
    rows = sample(fit(NoGAN2Synthesizer, frame), 600)
    for kind in "abcdefghijkl":
        assert np.allclose(rows[f"percent_{kind}"], 100 * rows[kind] / rows["all"], atol=0.01), kind


def test_a_struck_order_does_not_hold_through_squares(rng):
    frame = pd.DataFrame({"tenure": rng.integers(1, 30, 500)})
    frame["as_chief"] = rng.integers(0, frame.tenure + 1)
    frame = frame.assign(tenure_squared=frame.tenure**2, as_chief_squared=frame.as_chief**2)
    rows = sample(fit(NoGAN2Synthesizer, frame, ignore_rules=["as_chief <= tenure"]), 2000)
    assert (rows.as_chief > rows.tenure).any()
    assert (rows.as_chief_squared == rows.as_chief**2).all()


def test_the_date_of_a_rare_event_follows_the_last_visit(rng):
    def days(high):
        return pd.to_timedelta(rng.integers(0, high, 400), "D")

    frame = pd.DataFrame({"last": pd.Timestamp("2020-01-01") + days(900)})
    frame["operated"] = (frame["last"] - days(30)).where(frame.index < 30)
    frame["died"] = (frame["last"] + days(900) * (rng.random(400) < 0.3)).where(frame.index >= 340)
    frame["waited"] = (frame["last"] - frame.operated).dt.days
    synthesizer = fit(NoGAN2Synthesizer, frame)
    share = (frame.died == frame["last"]).sum() / frame.died.count()
    rules = synthesizer.get_rules().set_index("Rule")
    assert rules.Share["died = last"] == pytest.approx(share)
    assert not rules.index.str.contains("of its own|remainder").any()
    assert rules.index.str.startswith("waited = ").any()
    rows = sample(synthesizer, 4000)
    assert (rows.died == rows["last"]).sum() / rows.died.count() == pytest.approx(share, abs=0.1)


def test_a_rounded_share_of_two_skewed_counts_is_computed_from_them(rng):
    eligible = rng.lognormal(6, 1.5, 1500).round() + 50
    joined = (eligible * np.minimum(rng.normal(1, 0.2, 1500), 1)).round()
    frame = pd.DataFrame({"rate": (100 * joined / eligible).round(1), "joined": joined, "eligible": eligible})
    rows = sample(fit(NoGAN2Synthesizer, frame), 1500)
    assert ((rows.rate - 100 * rows.joined / rows.eligible).abs() < 0.051).mean() > 0.995
