"""Analyses from text give the textbook's answers, hold nobody's values, and run no code."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from sdv_nogan2 import InputError
from sdv_nogan2.checks.analyses import Analysis
from sdv_nogan2.checks.analyses.estimate import SEPARATED
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.saved import records


def workers(n_rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "years": rng.integers(0, 40, n_rows),
            "school.years": rng.integers(8, 20, n_rows),
            "gender": rng.choice(["female", "male"], n_rows),
            "home region": rng.choice(["east", "north", "west"], n_rows),
            "hired": (pd.Timestamp("2010-01-01") + pd.to_timedelta(rng.integers(0, 999, n_rows), "D")).astype(
                str
            ),
            "weight": rng.uniform(1, 9, n_rows),
        }
    )
    rows["wage"] = np.exp(0.02 * rows.years + 0.2 * (rows.gender == "male") + rng.normal(2, 0.4, n_rows))
    rows["union"] = np.where(rng.logistic(size=n_rows) < rows.years / 20 - 1, "yes", "no")
    rows["bonus"] = (rows.wage * rng.random(n_rows)).where(rng.random(n_rows) < 0.7)
    return rows


def answers(text, rows, *arguments):
    estimate = Analysis.parse(text).fit(rows, *arguments)
    return dict(zip(estimate.terms, estimate.coefficients, strict=True))


def test_least_squares_with_errors_by_unit():
    rows = workers()
    units = Units.labelled(np.arange(len(rows)) % 300)
    analysis = Analysis.parse("np.log(wage) ~ years + I(years**2) + gender * school.years")
    estimate = analysis.fit(rows, units)
    assert analysis.columns == ["wage", "years", "gender", "school.years"]
    assert estimate.terms[3:] == ["gender[male]", "school.years", "gender[male]:school.years"]

    male = rows.gender == "male"
    school = rows["school.years"]
    x = np.column_stack([np.ones(len(rows)), rows.years, rows.years**2, male, school, male * school]).astype(
        float
    )
    bread = np.linalg.inv(x.T @ x)
    coefficients = bread @ x.T @ np.log(rows.wage)
    scores = (
        pd.DataFrame(x * (np.log(rows.wage).values - x @ coefficients)[:, None]).groupby(units.of_rows).sum()
    )
    assert estimate.coefficients == pytest.approx(coefficients)
    assert estimate.errors == pytest.approx(np.sqrt(np.diag(bread @ (scores.T @ scores) @ bread)), rel=0.01)
    assert estimate.is_shared.all()


@pytest.mark.parametrize("outcome", ["union", "I(union == 'yes')"])
def test_an_outcome_of_two_values_is_logistic(outcome):
    rows = workers()
    peer = LogisticRegression(C=1e12, tol=1e-10).fit(rows[["years", "wage"]], rows.union, rows.weight)
    ours = answers(f"{outcome} ~ years + wage", rows, None, rows.weight.to_numpy())
    assert list(ours.values()) == pytest.approx([*peer.intercept_, *peer.coef_[0]], abs=1e-4)


def test_summaries_are_those_of_pandas():
    rows = workers()
    groups = rows.groupby(["home region", "gender"])
    for statistic in ("mean", "sum"):
        ours = answers(f"{statistic}(bonus) by `home region` and gender", rows)
        assert list(ours.values()) == pytest.approx(groups.bonus.agg(statistic).tolist())
    assert answers("sum(wage)", rows, None, rows.weight) == pytest.approx(
        {"all rows": rows.wage @ rows.weight}
    )
    assert answers("share(bonus.isna())", rows) == pytest.approx({"all rows": rows.bonus.isna().mean()})
    shares = answers("share(union) by gender", rows)
    assert shares["union[yes], gender[male]"] == pytest.approx(
        (rows.union[rows.gender == "male"] == "yes").mean()
    )
    assert answers("mean(log10(wage)) by years > 9", rows)["years > 9[True]"] == pytest.approx(
        np.log10(rows.wage[rows.years > 9]).mean()
    )


def test_dates_count_in_days_and_numbers_can_be_labels():
    rows = workers()
    rows["tenure"] = (pd.Timestamp("2020-01-01") - pd.to_datetime(rows.hired)).dt.days
    assert answers("tenure ~ hired", rows)["hired"] == pytest.approx(-1)
    assert len(answers("wage ~ C(school.years)", rows)) == 12
    assert len(answers("wage ~ gender * `home region` - 1", rows)) == 6


ANALYSES = [
    "log(bonus) ~ years + gender * `home region`",
    "union ~ years + bonus",
    "mean(bonus) by gender",
    "sum(bonus) by gender",
    "share(`home region`) by union",
]


@pytest.mark.parametrize("text", ANALYSES)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_mean_influence_is_the_change_in_the_coefficients(text, is_weighted):
    real = workers(4000)
    other = workers(3000, seed=1)
    weights = [rows.weight.to_numpy() if is_weighted else None for rows in (real, other)]
    estimate = Analysis.parse(text).fit(real, None, weights[0])
    estimate = records.unpack(records.pack(estimate))
    assert np.abs(estimate.influence(real, weights[0]).mean(axis=0) / estimate.errors).max() < 1e-6
    change = estimate.refit(other, None, weights[1]).coefficients - estimate.coefficients
    assert np.abs((estimate.influence(other, weights[1]).mean(axis=0) - change) / estimate.errors).max() < 0.4


def test_a_level_that_a_sample_lacks_has_no_coefficient():
    rows = workers()
    estimate = Analysis.parse("wage ~ `home region`").fit(rows)
    assert np.isnan(estimate.refit(rows[rows["home region"] != "west"]).coefficients).tolist() == [0, 0, 1]
    assert np.isnan(estimate.refit(rows.assign(wage=np.nan)).coefficients).all()


def test_few_units_give_no_term_that_may_be_shown():
    rows = workers()
    rows.loc[:2, "home region"] = "Atlantis"
    rows["is_boss"] = (rows.index < 3).astype(int)
    estimate = Analysis.parse("wage ~ years + `home region`").fit(rows)
    assert b"Atlantis" not in pickle.dumps(records.pack(estimate))
    assert not estimate.influence(rows)[:3].any()
    assert Analysis.parse("wage ~ years + is_boss").fit(rows).is_shared.tolist() == [True, True, False]
    assert not Analysis.parse("sum(wage * is_boss)").fit(rows).is_shared.any()


def test_a_caret_is_a_power():
    rows = workers()
    assert answers("wage ~ I(years^2 + 1)", rows) == answers("wage ~ I(years**2 + 1)", rows)
    assert "years:weight" in answers("wage ~ (years + weight)^2", rows)


def test_a_term_that_others_imply_is_not_dropped_in_silence():
    with pytest.warns(UserWarning, match="months follows from the terms before it"):
        assert list(answers("wage ~ years + months", workers().eval("months = 12 * years"))) == [
            "Intercept",
            "years",
        ]


@pytest.mark.parametrize(("largest", "is_shared"), [(1400, True), (10_000, False)])
def test_a_slope_is_withheld_only_if_the_other_units_have_next_to_no_say(largest, is_shared):
    rows = workers()
    rows.loc[0, "years"] = largest
    assert Analysis.parse("wage ~ years").fit(rows).is_shared[1] == is_shared


def test_only_the_term_that_separates_the_outcome_has_no_coefficient():
    rows = workers()
    rows["dues"] = rows.wage**3 * (rows.union == "yes") * (rows.gender == "male")
    assert Analysis.parse("union ~ years + dues").fit(rows).obstacles == ["", "", SEPARATED]


@pytest.mark.parametrize(
    "factor",
    ["open('{path}', 'w')", "I(years.to_csv('{path}'))", "np.save('{path}', years)", "I([x for x in years])"],
)
def test_text_is_never_run(factor, tmp_path):
    factor = factor.format(path=tmp_path / "written")
    for text in (f"wage ~ {factor}", f"{factor} ~ wage", f"mean({factor})", f"mean(wage) by {factor}"):
        with pytest.raises(InputError, match="not allowed"):
            Analysis.parse(text).fit(workers(50))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wage", "is no analysis"),
        ("wage ~ years +", "cannot be read"),
        ("wage ~ years + years^2", r"write it like I.years \*\* 2"),
        ("wage ~ (years)**2", "times itself"),
        ("wage ~ gender + years:years", "times itself"),
        ("wage ~ .", "Name each of them"),
        ("wage + bonus ~ years", "one outcome"),
        ("wage ~ years | gender", "needs an outcome"),
        ("wage ~ yeers", "'yeers', which is not a column. The nearest are .'years'"),
        ("log(years) ~ wage", "not a finite number in .* log1p"),
        ("`home region` ~ wage", "neither a number"),
        ("wage ~ log(gender)", "cannot be computed"),
        ("mean(gender)", "Ask for their share"),
        ("mean(years) by wage", "No value of 'wage' is shared"),
    ],
)
def test_errors_say_what_to_do(text, message):
    with pytest.raises(InputError, match=message):
        Analysis.parse(text).fit(workers())
