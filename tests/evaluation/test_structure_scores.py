import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, LogisticRegression

from sdv_nogan2.engine.units import Units
from sdv_nogan2.evaluation import Evaluator, evaluate
from sdv_nogan2.evaluation.fidelity.regression import regress
from sdv_nogan2.evaluation.fidelity.relations import HiddenRelations, _piling
from tests.evaluation.comparison.stand_ins import Shop, by_dtype, orders, visits

TREES = ["detection", "inspection"]


@pytest.fixture(scope="module")
def shop():
    return Evaluator(orders(seed=1), orders(seed=2))


def test_fresh_real_rows_pass(shop):
    found = shop.examine(Shop().sample(1000), ["inspection", "rules_kept", "effects"])
    assert found["inspection"] == pytest.approx(0.5, abs=0.05)
    assert found["effects"] == pytest.approx(1, abs=0.2)
    assert (found["rules_kept"], found["broken_rules"], found["changed_effects"]) == (1, "", "")


@pytest.mark.parametrize("flaw", ["total", "clock"])
def test_inspection_sees_what_detection_does_not(shop, flaw):
    scores = shop.score(Shop(flaw=flaw).sample(1000), TREES)
    assert scores["detection"] < 0.6 and scores["inspection"] > 0.8


def stays(seed, is_flawed):
    generator = np.random.default_rng(seed)
    arrival = pd.Timestamp("2020-01-01") + pd.to_timedelta(generator.integers(2000, size=300), "D")
    nights = generator.integers(6, 9, 300) if is_flawed else 7
    return pd.DataFrame({"arrival": arrival, "departure": arrival + pd.to_timedelta(nights, "D")})


def prices(seed, is_flawed):
    generator = np.random.default_rng(seed)
    cents = generator.integers(100, size=300) if is_flawed else 99
    return pd.DataFrame({"price": generator.integers(900, size=300) + cents / 100})


def budgets(seed, is_flawed):
    parts = pd.DataFrame(np.random.default_rng(seed).normal(size=(300, 7)))
    return parts.iloc[:, :6].assign(total=parts.iloc[:, :6].sum(axis=1) + 0.05 * is_flawed * parts[6])


@pytest.mark.parametrize("table", [stays, prices, budgets])
def test_inspection_sees_durations_endings_and_long_sums(table):
    scores = evaluate(table(0, False), table(1, False), table(2, True), scores=TREES)
    assert scores["detection"] < 0.62 and scores["inspection"] > 0.8


def test_with_nothing_to_add_inspection_is_detection():
    tables = [pd.DataFrame(np.random.default_rng(seed).normal(size=(300, 3))) for seed in range(3)]
    assert evaluate(*tables, scores=["inspection"]).item() == evaluate(*tables, scores=["detection"]).item()


def test_a_ratio_that_holds_in_some_rows_is_found_and_chance_is_not():
    amounts = dict(zip("abcdefgh", np.random.default_rng(0).lognormal(size=(8, 1000)), strict=True))
    assert HiddenRelations(amounts).remainders(amounts) == {}
    amounts["f"][::3] = 0.2 * amounts["d"][::3]
    ((name, remainder),) = HiddenRelations(amounts).remainders(amounts).items()
    assert name == "d / f" and len(set(remainder[::3])) == 1


@given(st.lists(st.sampled_from([0, 1, 2.5, np.nan]), min_size=1, max_size=30))
def test_piling_counts_the_pairs_that_agree(values):
    n_pairs = np.equal.outer(values, values).sum() - np.sum(~np.isnan(values))
    assert _piling(np.array([values]))[0] == pytest.approx(n_pairs**0.5 / len(values))


def test_a_rule_is_listed_with_how_often_it_is_kept(shop):
    made = orders(seed=3)
    made.loc[:299, "total"] += 5
    rules = shop.rules(made.astype({"price": "float32", "units": str, "placed": str}))
    ((rule, *shares),) = rules[rules["broken"]].itertuples()
    assert set(rule.split()) >= {"total", "price", "units"}
    assert shares == [1, pytest.approx(0.7), True]
    assert shop.examine(made, ["rules_kept"])["broken_rules"] == rule


@pytest.mark.parametrize("is_logistic", [False, True])
def test_regression_equals_a_reference_and_counts_units(is_logistic):
    generator = np.random.default_rng(0)
    terms = generator.normal(size=(500, 2))
    outcome = terms @ [1, -0.5] + generator.logistic(size=500)
    outcome = 1.0 * (outcome > 0) if is_logistic else outcome
    reference = (LogisticRegression(C=1e9) if is_logistic else LinearRegression()).fit(terms, outcome)
    fit = regress(terms, outcome, Units.single(500), is_logistic)
    assert fit.coefficients == pytest.approx(reference.coef_.ravel(), abs=2e-3)
    rows = np.arange(500).repeat(4)
    repeated = regress(terms[rows], outcome[rows], Units.labelled(rows), is_logistic)
    assert repeated.errors == pytest.approx(fit.errors, rel=0.01)


@pytest.mark.parametrize("is_logistic", [False, True])
def test_intervals_cover_the_truth_when_a_unit_repeats(is_logistic):
    generator, rows, covered = np.random.default_rng(0), np.arange(200).repeat(3), []
    for _ in range(300):
        term = generator.normal(size=200)[rows]
        outcome = 0.5 * term + generator.logistic(size=200)[rows]
        outcome = 1.0 * (outcome > 0) if is_logistic else outcome
        (coefficient,), (error,) = regress(term[:, None], outcome, Units.labelled(rows), is_logistic)
        covered.append(abs(coefficient - 0.5) < 1.96 * error)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.035)


def test_changed_effects_are_named(shop):
    found = shop.examine(Shop(flaw="effect").sample(1000), ["effects"])
    assert (found["effects_on"], found["changed_effects"]) == ("rating", "member = yes (faded)")
    assert found["effects"] == pytest.approx(0.5, abs=0.15)
    flipped = orders(seed=3).assign(rating=lambda table: 1.7 - table["rating"])
    assert set(shop.coefficients(flipped)["change"]) == {"reversed"}
    assert shop.score(orders(seed=3).assign(rating=np.nan), "effects").item() == 0


def test_many_slight_losses_add_up_to_a_clear_one():
    def table(seed, effect):
        values = np.random.default_rng(seed).normal(size=(1500, 11))
        return pd.DataFrame(values[:, 1:]).assign(y=values[:, 0] + effect * values[:, 1:].sum(axis=1))

    found = Evaluator(table(0, 0.12), table(1, 0.12)).examine(table(2, 0.075), ["effects"])
    assert found["changed_effects"] == "all terms together (faded)"


def test_the_target_is_the_users_or_the_last_with_an_effect():
    train, holdout = (orders(seed=seed).assign(noise=orders(seed=seed + 9)["rating"]) for seed in (1, 2))
    assert Evaluator(train, holdout).fidelity.regression.target == "rating"
    assert np.isnan(evaluate(train, holdout, train, target="noise", scores=["effects"]).item())
    logistic = Evaluator(train, holdout, target="member").coefficients(train).loc["rating"]
    assert logistic["target"] == "member = yes"
    assert logistic["coefficient"] == pytest.approx(0.8, abs=0.2)


def test_no_term_describes_a_few_units_or_a_personal_column():
    def table(seed):
        made = visits(300, seed)
        is_rare = made["patient_id"].isin(made["patient_id"].value_counts().index[:4])
        charge = made["charge"] + 900 * is_rare + 300 * (made["notes"] == "routine") + made["salary"] / 100
        return made.assign(ward=np.where(is_rare, "isolation", "general")).assign(charge=charge)

    evaluator = Evaluator(table(0), table(1), by_dtype(table(0)), target="charge")
    assert evaluator.coefficients(table(2)).index.tolist() == ["salary"]


def test_an_effect_that_only_the_holdout_has_is_none():
    train = orders(seed=1).assign(rating=orders(seed=7)["rating"])
    assert Evaluator(train, orders(seed=2), target="rating").coefficients(train).empty


@pytest.mark.parametrize("computed", ["net + tip", "log(net)", "net * 1.2"])
def test_the_default_target_does_not_follow_from_other_columns(computed):
    rng = np.random.default_rng(0)
    guests = rng.normal(50, 10, 1200).round()
    bills = pd.DataFrame({"guests": guests, "minutes": (guests + rng.normal(0, 9, 1200)).round()})
    bills["net"] = (guests * rng.gamma(9, 2, 1200)).round(2)
    bills["tip"] = rng.gamma(2, 9, 1200).round(2)
    bills = bills[["tip", "guests", "minutes", "net"]].assign(last=bills.eval(computed).round(4))
    evaluator = Evaluator(bills[:600], bills[600:])
    assert evaluator.fidelity.target == "minutes"
    assert evaluator.examine(bills[:600], ["effects"])["effects_on"] == "minutes"
    assert Evaluator(bills[:600], bills[600:], target="last").fidelity.target == "last"
