"""Standard errors after raking."""

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import InputError, rake


def population(rng):
    """1,200 villages of 12 people, in 4 strata. Income goes by village, sex and age."""
    village = np.repeat(np.arange(1200), 12)
    people = pd.DataFrame(
        {"village": village, "stratum": village % 4, "sex": rng.choice(["F", "M"], len(village))}
    )
    people["age"] = rng.integers(18, 80, len(village))
    people["income"] = rng.normal(0, 4, 1200)[village] + 3 * people.stratum + 12 * (people.sex == "M")
    people["income"] += people.age / 2 + rng.normal(0, 4, len(village))
    return people


EVERYONE = population(np.random.default_rng(0))
TOTALS = {"sex": EVERYONE.sex.value_counts(), "mean(age)": EVERYONE.age.mean()}


def survey(seed):
    rng = np.random.default_rng(seed)
    villages = 4 * rng.integers(300, size=(12, 4)) + np.arange(4)
    rows = EVERYONE.iloc[(12 * villages.reshape(-1, 1) + np.arange(12)).ravel()].reset_index(drop=True)
    # Villages are numbered afresh in each stratum.
    return rows.assign(village=rows.index // 48, w=25.0)


def test_standard_errors_match_the_spread_over_repeated_samples():
    estimates = []
    errors = []
    for seed in range(150):
        rows = survey(seed)
        if seed < 12:
            raked = rake(
                rows, TOTALS, "w", strata="stratum", clusters="village", replicates=30, random_state=seed
            )
            errors.append(raked.estimate(rows, "mean(income)")["standard_error"].item())
        estimates.append(np.average(rows.income, weights=rake(rows, TOTALS, "w").weights))
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(np.std(estimates), rel=0.15)


@pytest.mark.parametrize("options", [{}, {"beta": 2}, {"bounds": (0.85, 1.2)}])
@pytest.mark.parametrize("totals", [TOTALS, {"sex": {"F": 0.48}, "age": {"<40": "30-35%"}}])
def test_each_replicate_is_raked_as_the_sample_is(totals, options):
    rows = survey(0)
    own = pd.DataFrame(25 * np.random.default_rng(0).choice([0.3, 1, 1.7], (len(rows), 3))).add_prefix("rep")
    rows = rows.join(own)
    raked = rake(rows, totals, "w", replicates=r"rep\d", replicate_scale="successive-difference", **options)
    alone = pd.DataFrame({name: rake(rows, totals, name, **options).weights for name in own})
    pd.testing.assert_frame_equal(raked.replicate_weights, alone, rtol=1e-4)
    for form in (list(own), own[::-1], own.to_numpy()):
        again = rake(rows, totals, "w", replicates=form, **options).replicate_weights
        assert again.to_numpy() == pytest.approx(raked.replicate_weights.to_numpy())
    deviations = rows.income @ alone - rows.income @ raked.weights
    error = raked.estimate(rows, "sum(income)")["standard_error"].item()
    assert error == pytest.approx(np.sqrt(4 / 3 * (deviations**2).sum()), rel=1e-2)


def test_estimates_by_group_are_those_of_the_weights():
    rows = survey(1).assign(income=lambda table: table.income.mask(table.age > 70))
    raked = rake(rows, TOTALS, replicates=10)

    def means(weights):
        return (weights * rows.income).groupby(rows.sex).sum() / weights[rows.age <= 70].groupby(
            rows.sex
        ).sum()

    def shares(weights):
        sums = weights.groupby([rows.stratum, rows.sex]).sum()
        return sums / sums.groupby("stratum").transform("sum")

    for summary, statistic in (("mean(income) by sex", means), ("share(sex) by stratum", shares)):
        table = raked.estimate(rows, summary)
        pd.testing.assert_series_equal(table["estimate"], statistic(raked.weights), check_names=False)
        pd.testing.assert_series_equal(
            table["standard_error"], raked.standard_error(statistic), check_names=False
        )
    assert raked.estimate(rows, "share(sex)")["standard_error"].tolist() == pytest.approx([0, 0], abs=1e-6)


def test_lone_clusters_are_pooled_and_a_cluster_moves_as_one():
    rows = survey(2).assign(stratum=lambda table: table.stratum.mask(table.index < 12, 9))
    with pytest.warns(UserWarning, match="1 strata of 'stratum' have a single cluster"):
        raked = rake(rows, TOTALS, strata="stratum", clusters="village", replicates=20)
    is_drawn = (raked.replicate_weights > 0).groupby(rows.index // 12).mean()
    assert is_drawn.isin([0, 1]).all(axis=None) and 0 < is_drawn.iloc[0].mean() < 1


def test_replicates_that_miss_a_total_are_counted():
    rows = survey(3).assign(sex=lambda table: table.sex.mask(table.index == 0, "X"))
    with pytest.warns(UserWarning, match="of 20 replicates cannot meet"):
        rake(rows, {"sex": {"F": 501, "M": 490, "X": 9}}, replicates=20)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "need replicates"),
        ({"replicates": ["w", "age"]}, "replicate_scale"),
        ({"replicates": "rep.*"}, "0 columns"),
        ({"replicates": "("}, "no regular expression"),
        ({"replicates": ["w", "sex"]}, "replicate weight 'sex'"),
        ({"replicates": ["w", "age"], "replicate_scale": "fay"}, "'jackknife'"),
        ({"replicates": ["w", "age"], "strata": "sex"}, "one or the other"),
        ({"replicates": 1}, "replicates is 1"),
        ({"replicates": 10**7}, "limit"),
        ({"clusters": "w"}, "single cluster"),
    ],
)
def test_bad_replicates_are_named(options, message):
    rows = survey(0)
    with pytest.raises(InputError, match=message):
        rake(rows, TOTALS, **options).estimate(rows, "mean(age)")
