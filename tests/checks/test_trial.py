"""The second line of defence. Most tests blind the first, so that the trial alone must protect the table."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

from sdv_nogan2 import NoGAN2Synthesizer, compare
from sdv_nogan2.checks.leaks import Leak, find_secrets
from sdv_nogan2.checks.leaks.records import Records
from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.columns.people import find_people, findings
from sdv_nogan2.columns.people.facts import NO_FACTS
from sdv_nogan2.columns.people.identifiers import Verdict
from sdv_nogan2.model.fitting import fit_table
from sdv_nogan2.model.summary import summarise
from tests.columns.people.tables import accounts, shared
from tests.evaluation.comparison.stand_ins import Copier
from tests.synthesizers.support import people, twin


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def blind(monkeypatch):
    def nothing_found(profiles, sample):
        return {profile: Verdict("", NO_FACTS) for profile in profiles}

    monkeypatch.setattr(findings, "judge_columns", nothing_found)
    monkeypatch.setattr(Records, "withhold_untried", lambda secret, people: None)
    monkeypatch.setattr(findings, "past_key", lambda *_: None)
    monkeypatch.setattr(findings, "withheld_labels", lambda profile, *_: np.zeros(len(profile.labels), bool))


def fitted(frame):
    by_dtype = {"f": "numerical", "i": "numerical", "M": "datetime", "O": "categorical"}
    columns = {name: {"sdtype": by_dtype[dtype.kind]} for name, dtype in frame.dtypes.items()}
    return fit_table(frame, {"columns": columns}).model


def regulars():
    """Three hundred people, each on ten rows."""
    each = accounts(300, returning=0)
    rows = each.loc[each.index.repeat(10)].sample(frac=1, random_state=0, ignore_index=True)
    return rows.assign(paid=np.random.default_rng(0).gamma(2, 20, len(rows)).round(2))


def test_names_and_figures_are_withheld(blind):
    real = regulars()[["c1", "birthday", "plan", "income", "paid"]]
    model = fitted(real)
    made = model.sample(len(real))
    assert shared(real, made, ["c1"]) <= 3 and shared(real, made, ["income"]) <= 1
    assert sum(name.encode() in pickle.dumps(model.to_payload()) for name in real.c1.unique()) <= 3
    reasons = summarise(model, real.columns, {}, []).set_index("Column").Reason
    assert reasons[["c1", "income"]].str.contains("a trial sample gave real ones back").all()


def test_withholding_keeps_distributions_and_effects(blind):
    real = regulars()[["birthday", "plan", "income", "paid"]]
    real["paid"] = (real.paid + real.income / 300).round(2)
    made = fitted(real).sample(len(real))
    assert shared(real, made, ["birthday", "income"]) == 0
    assert made.income.median() == pytest.approx(real.income.median(), rel=0.1)
    assert made.paid.corr(made.income, "spearman") > 0.8 * real.paid.corr(real.income, "spearman")


def test_what_comes_back_a_second_time_is_withheld_outright(blind, monkeypatch):
    monkeypatch.setattr(Records, "withhold", lambda secret, people: people)
    real = regulars()[["plan", "income", "paid"]]
    made = fitted(real).sample(len(real))
    assert shared(real, made, ["income"]) <= 1
    assert made.income.median() == pytest.approx(real.income.median(), rel=0.1)


def test_a_figure_that_outlasts_raises_among_many_nulls(rng):
    owners = rng.integers(200, size=4000)
    real = pd.DataFrame({"year": rng.integers(2019, 2023, 4000)})
    real["salary"] = (rng.lognormal(11, 0.3, 200)[owners] * 1.03 ** (real.year - 2019)).round(2)
    real["limit"] = rng.lognormal(8, 0.6, 200).round()[owners]
    real[["salary", "limit"]] = real[["salary", "limit"]].mask(rng.random((4000, 2)) < 0.3)
    limits = fitted(real).sample(len(real)).limit.dropna()
    assert limits.isin(real.limit).mean() < 0.2


def test_a_partys_size_is_counted_in_units(rng):
    pupils = pd.DataFrame({"pupil_id": [f"P{number:05}" for number in range(1500)]})
    pupils[["v1", "v2"]] = rng.uniform(0, 100, (50, 2)).round(2)[rng.integers(50, size=1500)]
    real = pupils.loc[pupils.index.repeat(4)].reset_index(drop=True).assign(mark=rng.normal(size=6000))
    assert shared(real, twin(NoGAN2Synthesizer, real), ["v1", "v2"]) == 0


def test_a_leak_that_withholding_does_not_stop_is_told(blind, monkeypatch):
    monkeypatch.setattr(Records, "withhold", lambda secret, people: people)
    monkeypatch.setattr(Records, "withhold_outright", lambda secret, people, names: people)
    with pytest.warns(UserWarning, match=r"still gives back \d+ of 300 real values of \['income'\]"):
        fitted(regulars()[["plan", "income", "paid"]])


def test_a_raise_does_not_make_two_people_of_one(rng):
    real = regulars()[["birthday", "plan", "income", "paid"]]
    real["team"] = rng.choice(list("abcdefghijk"), 300)[pd.factorize(real.income)[0]].astype(object)
    real["income"] = real.income.mask(rng.random(len(real)) < 0.1, (real.income * 1.03).round(2))
    # Of 300 people. From one seed to the next, between none and seven are met.
    assert shared(real, fitted(real).sample(len(real)), ["birthday", "plan", "team"]) <= 9


def test_a_timetable_has_no_parties(rng):
    origin, dest = rng.integers(3, size=1500), rng.integers(80, size=1500)
    miles = rng.integers(100, 2500, 80)[dest] + np.array([0, 13, 27])[origin]
    routes = pd.DataFrame({"flight": rng.permutation(1500) + 1, "distance": miles})
    routes["dest"] = [f"port {one}" for one in dest]
    routes.loc[1000:, ["flight", "distance", "dest"]] = routes[:500].to_numpy()
    routes.loc[1250:, ["distance", "dest"]] = routes.loc[500:749, ["distance", "dest"]].to_numpy()
    routes["leaves"] = rng.integers(60, 270, 1500) * 5
    frame = routes.iloc[rng.integers(1500, size=6000)].reset_index(drop=True)
    protection = fit_table(frame.assign(delay=rng.normal(size=6000).round(1))).model.protection
    assert not protection.unit_columns and not protection.replaced and not protection.made_up


def test_a_price_that_changes_is_still_its_products(rng):
    item = rng.integers(100, size=4000)
    price = rng.uniform(1, 900, (100, 3)).round(2)[item, rng.integers(3, size=4000)]
    frame = pd.DataFrame({"product": [f"kind {n}" for n in item], "price": price})
    assert not find_secrets(find_people(frame, detect_table(frame)))


@pytest.mark.parametrize("rules", [None, ["total = round(night * nights, 2)"]])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_unnamed_homes_keep_their_zones_and_their_bills(rng, rules, dtype):
    zone = rng.integers(14, size=150)
    homes = pd.DataFrame({"zone": [f"z{one}" for one in zone], "borough": np.where(zone < 7, "east", "west")})
    homes["rooms"] = rng.choice(list("abcde"), 150)
    homes["night"] = rng.lognormal(4.5, 0.5, 150).round(2)
    homes["lat"] = rng.normal(51.5, 0.05, 150).round(6).astype(dtype)
    real = homes.iloc[rng.integers(150, size=3000)].reset_index(drop=True)
    real["guest_id"] = [f"G{number:06}" for number in rng.integers(900, size=3000)]
    real["nights"] = rng.integers(1, 9, 3000)
    real["total"] = (real.night * real.nights).round(2)
    made = twin(NoGAN2Synthesizer, real, rules=rules)
    assert shared(homes, made, ["night", "zone", "rooms"]) <= 2
    assert shared(homes, made, ["zone", "borough"]) == len(made[["zone", "borough"]].drop_duplicates()) == 14
    assert np.isclose(made.total, made.night * made.nights, atol=0.011).mean() > 0.99


def test_notes_among_stock_answers_are_withheld(blind, rng):
    notes = [f"entry {number} of the day book" for number in range(200)]
    real = pd.DataFrame({"t": rng.permutation([*notes, *["none", "seen"] * 400]).astype(object)})
    assert set(fitted(real).sample(1000).t) & set(real.t) == {"none", "seen"}


@pytest.mark.parametrize(("origin", "metre"), [((48.1, 11.4), 1e-5), ((690_000, 5_330_000), 1)])
def test_spots_are_moved_in_degrees_and_on_a_grid(rng, origin, metre):
    homes = origin + rng.uniform(0, 30_000, (150, 2)) * metre
    fixes = homes.repeat(40, axis=0) + rng.normal(0, 10 * metre, (6000, 2))
    real = pd.DataFrame(rng.permutation(fixes), columns=["a", "b"]).round(6)
    made = fitted(real).sample(6000)
    n_near = KDTree(made).query_ball_point(homes, 50 * metre, return_length=True)
    assert np.count_nonzero(n_near >= 5) <= 3
    assert (made.std() / real.std()).tolist() == pytest.approx([1, 1], abs=0.15)


def test_tables_of_strangers_and_catalogues_have_no_secrets(rng):
    item = rng.integers(200, size=4000)
    price = rng.uniform(1, 90, 200).round(2)[item]
    count = rng.integers(1, 6, 4000)
    lines = pd.DataFrame({"product": [f"kind {n}" for n in item], "price": price, "count": count})
    for frame in (people(), lines.assign(amount=(price * count).round(2))):
        assert not find_secrets(find_people(frame, detect_table(frame)))


def test_compare_catches_parties_that_are_in_both_halves(rng):
    carers = accounts(100, returning=0)[["birthday", "plan", "income"]]
    real = carers.iloc[rng.integers(100, size=2000)].reset_index(drop=True)
    real["customer_id"] = [f"C{number:05}" for number in rng.integers(500, size=2000)]
    result = compare(real, synthesizers={"copier": Copier, "ours": "NoGAN2"}, verbose=False)
    assert "come back" in result.verdict.findings["copier"]
    assert "come back" not in result.verdict.findings["ours"]
    assert result.loc["copier", "rebuilt"] >= 80


def test_chance_sets_the_limit():
    marks = np.arange(1000)
    assert Leak.weigh(["a"], marks < 30, [marks < 0]).is_beyond_chance
    assert not Leak.weigh(["a"], marks < 330, [marks < 0, marks < 300]).is_beyond_chance
    assert Leak.weigh(["a"], marks < 330, [marks < 300]).excess == pytest.approx(30)
