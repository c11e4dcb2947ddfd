"""A sample gives the real table's answers: by default, and more closely for the analyses that are named."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from sdv_nogan2 import (
    BetaIPFSynthesizer,
    NoGAN2MultiTableSynthesizer,
    NoGAN2Synthesizer,
    check,
    detect_metadata,
    sdv_versions,
)
from sdv_nogan2.cli import main
from sdv_nogan2.errors import InputError

WAGES = "log(wage) ~ age + I(age**2) + schooling * sex"


def workers(n_rows=800, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {"age": rng.integers(18, 66, n_rows), "schooling": rng.normal(12, 3, n_rows).round(1)}
    )
    rows["sex"] = rng.choice(["f", "m"], n_rows)
    rows["region"] = rng.choice(["east", "north", "south", "west"], n_rows, p=[0.4, 0.3, 0.2, 0.1])
    level = 0.04 * rows.schooling - 0.0006 * (rows.age - 45) ** 2 + 0.1 * (rows.sex == "m")
    rows["wage"] = np.exp(2 + level + rng.normal(0, 0.4, n_rows)).round(2)
    rows["insured"] = rng.random(n_rows) < 1 / (1 + np.exp(1 - 0.03 * rows.age))
    rows["weight"] = (rng.lognormal(5, 0.7, n_rows) * np.where(rows.region == "west", 3, 1)).round(1)
    return rows


def fitted(real, kind=NoGAN2Synthesizer, **options):
    synthesizer = kind(detect_metadata(real), **options)
    synthesizer.fit(real)
    return synthesizer


def sample(synthesizer, n_rows):
    return sdv_versions.unwrap(synthesizer.sample(n_rows))


def gaps(real, made, *formulas, **options):
    """In the real coefficients' standard errors."""
    table = check(real, made, formulas=list(formulas), **options).coefficients
    return (table.synthetic - table.real).abs() / ((table.real_high - table.real_low) / 3.92)


def test_a_regression_is_kept_unasked():
    real = workers()
    made = sample(fitted(real), len(real))
    assert gaps(real, made, "wage ~ age + I(age**2) + schooling + sex + region").mean() < 0.4


def test_an_outcome_that_a_rule_computes_keeps_its_effects():
    rng = np.random.default_rng(1)
    real = pd.DataFrame({"treated": rng.random(1200) < 0.3, "before": rng.normal(70, 15, 1200).round(1)})
    real["after"] = (real.before + 3 * real.treated + rng.normal(0, 7, 1200)).round(1)
    real["change"] = (real.after - real.before).round(1)
    made = sample(fitted(real), len(real))
    assert np.allclose(made.change, made.after - made.before)
    assert gaps(real, made, "change ~ treated").max() < 1


@pytest.mark.parametrize("kind", [NoGAN2Synthesizer, BetaIPFSynthesizer])
@pytest.mark.parametrize("n_rows", [800, 4000])
def test_named_analyses_are_kept_to_a_quarter_of_a_standard_error(kind, n_rows):
    real = workers()
    analyses = [WAGES, "insured ~ age * sex", "mean(wage) by region, sex"]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        synthesizer = fitted(real, kind, preserve=analyses)
    assert gaps(real, sample(synthesizer, n_rows), *analyses).max() < 0.25


def test_named_analyses_are_kept_after_saving_and_at_the_highest_privacy():
    real = workers()
    loaded = pickle.loads(pickle.dumps(fitted(real, preserve=WAGES, privacy=1)))
    assert gaps(real, sample(loaded, len(real)), WAGES).max() < 0.25


def test_the_highest_privacy_holds_nothing_unasked():
    assert fitted(workers(), privacy=1)._result.model.holding.statistics is None


def test_weighted_figures_are_kept():
    real = workers()
    real.loc[::40, "weight"] = np.nan
    made = sample(fitted(real, weight="weight"), len(real))
    assert gaps(real, made, "share(region)", "mean(wage)", "mean(age)", weight="weight").max() < 0.5


def test_a_mean_of_few_people_is_not_held():
    real = workers()
    real["bonus"] = np.where(np.arange(len(real)) < 400, real.wage.round(), 0) * (real.region != "west")
    real.loc[real.index[real.region == "west"][0], "bonus"] = 987
    with pytest.warns(UserWarning, match=r"region.west. is not preserved: under 5 of the units"):
        made = sample(fitted(real, preserve="mean(bonus) by region"), len(real))
    assert made.bonus[made.region == "west"].sum() < 500


def test_groups_that_have_totals_keep_their_means():
    real = workers(1500)
    real["hours"] = (np.where(real.age < 25, 18, 40) + np.random.default_rng(2).normal(0, 9, 1500)).round(1)
    totals = {"age": {"18-24": 400, "25-39": 200, "40-54": 200, "55-65": 200}}
    made = sample(fitted(real, BetaIPFSynthesizer, marginals=totals), 3000)
    assert made.hours[made.age < 25].mean() == pytest.approx(real.hours[real.age < 25].mean(), abs=1)


def test_weights_cannot_correct_what_totals_have_corrected():
    with pytest.raises(InputError, match="correct them twice"):
        fitted(workers(100), BetaIPFSynthesizer, marginals={"sex": {"f": 30, "m": 70}}, weight="weight")


def test_related_tables_keep_a_regression_on_the_parent():
    rng = np.random.default_rng(3)
    people = workers(600).drop(columns="weight").assign(person_id=np.arange(600))
    visits = pd.DataFrame({"visit_id": np.arange(600), "person_id": np.arange(600)})
    visits["minutes"] = (30 + 0.1 * people.age + 2 * people.insured + rng.normal(0, 8, 600)).round(1)
    real = {"people": people, "visits": visits}
    made = fitted(real, NoGAN2MultiTableSynthesizer)
    joined = [
        one["visits"].merge(one["people"]).drop(columns=["visit_id", "person_id"])
        for one in (real, made.sample_scale())
    ]
    assert gaps(*joined, "minutes ~ age + insured + schooling", "wage ~ schooling + sex").mean() < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preserve": "wage ~ height"}, "'height', which is not a column"),
        ({"preserve": [3]}, "Give analyses as text"),
        ({"preserve": "wage ~ email"}, "'email' are personal"),
        ({"preserve": WAGES, "loss": "moments"}, "do not go with loss='moments'"),
        ({"weight": "region"}, "'region' holds no positive numbers"),
        ({"weight": "debt"}, "'debt' has negative values"),
        ({"weight": [1.0, 2.0]}, "Give the name of the column"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(options, message):
    real = workers(100).assign(
        email=[f"p{number}@example.com" for number in range(100)], debt=np.arange(-5, 95)
    )
    with pytest.raises(InputError, match=message):
        fitted(real, **options)


def test_the_command_preserves_weighted_analyses(tmp_path):
    real = workers()
    real.to_csv(tmp_path / "in.csv", index=False)
    arguments = ["synthesize", str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.csv")]
    result = CliRunner().invoke(main, [*arguments, "--preserve", WAGES, "--weight", "weight"])
    assert result.exit_code == 0, result.output
    assert gaps(real, pd.read_csv(tmp_path / "out.csv"), WAGES, weight="weight").max() < 0.25
