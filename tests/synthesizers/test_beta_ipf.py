"""What BetaIPFSynthesizer adds: totals."""

import numpy as np
import pandas as pd
import pytest
from sdv import cag

from sdv_nogan2 import BetaIPFSynthesizer, InputError, beta_ipf
from tests.synthesizers.support import describe, fit, given, people, sample

GROUPS = {"a": 100, "b": 600, "c": 300}


def fit_to(marginals, frame=None, **options):
    return fit(BetaIPFSynthesizer, people() if frame is None else frame, marginals=marginals, **options)


def test_counts_shares_and_ranges_are_met_and_the_rest_follows():
    synthesizer = fit_to(
        {"group": GROUPS, "member": {True: 0.25, False: 0.75}, "age": {"<30": 0.5, "30-49": 0.3, "50+": 0.2}}
    )
    rows = sample(synthesizer, 1000)
    assert rows.group.value_counts().to_dict() == GROUPS and rows.member.sum() == 250
    assert np.bincount(np.searchsorted([29, 49], rows.age)).tolist() == [500, 300, 200]
    assert (rows.pay - 1000 * rows.age - 20_000 * (rows.group == "b")).std() < 3600
    assert (rows.bonus.isna() == (rows.group == "c")).all()
    table = synthesizer.get_diagnostics()
    np.testing.assert_allclose(table[["Fitted", "Sampled"]], table[["Target", "Target"]], atol=1e-5)
    assert list(synthesizer.get_diagnostics_plot().data[2].y) == table.Sampled.tolist()


def test_a_cross_tab_and_a_range_on_a_float():
    crossed = pd.crosstab(people(700, 5).group, people(700, 6).member)
    rows = sample(fit_to([crossed, {"pay": {(0, 40_000.5): 0.9, (40_000.5, np.inf): 0.1}}]), 700)
    pd.testing.assert_frame_equal(pd.crosstab(rows.group, rows.member), crossed)
    assert (rows.pay < 40_000.5).sum() == 630


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Tokyo"])
def test_ranges_of_dates_that_the_sample_lacks_get_a_day_inside_them(zone):
    days = pd.date_range("2020-01-01", periods=300, tz=zone)
    totals = {
        "before 2019-01-01": 5,
        "2020-01-01 to 2020-12-31": 65,
        "2021-01-01 to 2021-01-31": 20,
        "after 2021-06-30": 10,
    }
    rows = sample(fit_to({"day": totals}, pd.DataFrame({"day": days, "size": np.arange(300) % 7})), 100)
    assert rows.day.dtype == days.dtype
    novel = rows.day[rows.day.dt.year != 2020].dt.strftime("%Y-%m-%d")
    assert novel.value_counts().to_dict() == {"2018-12-31": 5, "2021-01-16": 20, "2021-07-01": 10}


@pytest.mark.parametrize("beta", [1, 1.5, 2])
def test_without_smoothing_it_is_the_papers_method(beta):
    frame = people(60)
    synthesizer = fit_to(
        {"group": GROUPS, "member": {False: 800, True: 200}}, frame, beta=beta, smoothing=False
    )
    expected = beta_ipf(
        pd.crosstab(frame.group, frame.member).to_numpy(), [(0, [0.1, 0.6, 0.3]), (1, [0.8, 0.2])], beta=beta
    )
    np.testing.assert_allclose(
        synthesizer.get_fitted_table().unstack(fill_value=0).sort_index().sort_index(axis=1),
        expected.table,
        atol=1e-8,
    )


@pytest.mark.parametrize("options", [{}, {"beta": 2, "smoothing": False}, {"smoothing": False}])
def test_values_absent_from_the_sample_are_filled(options):
    synthesizer = fit_to({"group": GROUPS | {"d": 200}, "age": {"20-64": 0.9, "70+": 0.1}}, **options)
    rows = sample(synthesizer, 1200)
    assert (rows.group == "d").sum() == 200 and (rows.age >= 70).sum() == 120
    assert rows.dtypes.equals(people().dtypes)
    assert synthesizer.get_fit_summary()["unseen_share"] >= 200 / 1200
    assert (given(synthesizer, 5, group="d").group == "d").all()


def test_classical_ipf_names_the_category_that_it_cannot_fill():
    with pytest.raises(InputError, match="'group' ask for 'd'"):
        fit_to({"group": GROUPS | {"d": 200}}, beta=1, smoothing=False)


def test_a_label_is_zero_only_where_the_others_reach_the_total():
    frame = people().assign(stars=lambda table: table.age % 3)
    with pytest.warns(UserWarning, match=f"{(frame.stars == 0).sum()} of the sample's 1,500 rows"):
        rows = sample(fit_to({"stars": {"1": 30, "2": 70}}, frame), 100)
    assert rows.stars.value_counts().to_dict() == {2: 70, 1: 30}


@pytest.mark.parametrize("options", [{}, {"smoothing": False}])
def test_the_rest_keeps_the_samples_proportions(options):
    frame = people()
    rows = sample(fit_to({"age": {"30 to 39 years": "50%"}}, **options), 4000)
    assert rows.age.between(30, 39).sum() == 2000
    assert (rows.age < 30).sum() / 2000 == pytest.approx(
        (frame.age < 30).sum() / (~frame.age.between(30, 39)).sum(), abs=0.02
    )


def test_nulls_keep_their_share():
    frame = people()
    rows = sample(fit_to({"bonus": {f"<{frame.bonus.median():.0f}": 0.2}}), 1500)
    assert rows.bonus.isna().sum() == frame.bonus.isna().sum()


@pytest.mark.parametrize("beside", [{}, {"group": GROUPS}, {"net.pay 1": {"<40k": 0.2}}])
def test_a_mean_is_a_total(beside):
    synthesizer = fit_to(
        {"mean(net.pay 1)": "56,000"} | beside, people().rename(columns={"pay": "net.pay 1"})
    )
    assert sample(synthesizer, 2000)["net.pay 1"].mean() == pytest.approx(56_000, rel=0.002)
    row = synthesizer.get_diagnostics().iloc[-1]
    assert row[["Target", "Fitted", "Sampled"]].tolist() == pytest.approx([56_000] * 3, rel=0.002)


def test_a_sum_of_skewed_amounts_with_nulls_and_a_mean_of_few_values(rng):
    frame = people().assign(wealth=np.where(rng.random(1500) < 0.2, np.nan, rng.lognormal(10, 1.2, 1500)))
    frame["cars"] = rng.integers(4, size=1500)
    rows = sample(fit_to({"group": GROUPS, "sum(wealth)": 45e6, "mean(cars)": 2}, frame), 10_000)
    assert rows.wealth.sum() == pytest.approx(450e6, rel=0.01) and rows.cars.mean() == pytest.approx(
        2, abs=0.001
    )


def test_the_tolerance_that_the_error_recommends_exists():
    totals = {"group": GROUPS, "member": {True: 500, False: 550}}
    with pytest.raises(InputError, match="total_tolerance"):
        fit_to(totals)
    with pytest.warns(UserWarning, match="scaled"):
        assert sample(fit_to(totals, total_tolerance=0.1), 1050).member.sum() == 500


def test_a_very_rare_label_that_only_the_totals_have_takes_conditions():
    synthesizer = fit_to({"group": {"a": 1e6, "b": 1e6, "c": 1e6, "d": 3}})
    assert given(synthesizer, 4, group="d").group.tolist() == ["d"] * 4


@pytest.mark.parametrize("options", [{}, {"beta": 2, "smoothing": False}])
def test_cells_that_fixed_combinations_forbid_stay_empty(options):
    frame = people().assign(member=lambda table: table.member & (table.group != "b"))
    totals = {"group": GROUPS, "member": {True: 380, False: 620}}
    synthesizer = fit(
        BetaIPFSynthesizer,
        frame,
        constraints=[cag.FixedCombinations(["group", "member"])],
        marginals=totals,
        **options,
    )
    assert ("b", True) not in synthesizer.get_fitted_table().index
    rows = sample(synthesizer, 1000)
    assert rows.member.sum() == 380 and rows.group.value_counts().to_dict() == GROUPS


@pytest.mark.parametrize("options", [{}, {"beta": 2, "smoothing": False}])
@pytest.mark.parametrize("pairs", [["ac"], ["ab", "bc"]])
def test_cells_that_inequalities_forbid_stay_empty(rng, options, pairs):
    frame = pd.DataFrame(np.sort(rng.integers(100, size=(600, 3))), columns=[*"abc"])
    totals = {"a": {"<50": 0.55, "50+": 0.45}, "c": {"<50": 0.5, "50+": 0.5}}
    constraints = [cag.Inequality(*pair) for pair in pairs]
    rows = sample(fit(BetaIPFSynthesizer, frame, constraints=constraints, marginals=totals, **options), 1000)
    assert (rows.a <= rows.c).all() and ((rows.a < 50).sum(), (rows.c < 50).sum()) == (550, 500)


@pytest.mark.filterwarnings("ignore:The totals for .* reach the whole")
def test_conflicting_totals_never_converge():
    crossed = pd.Series({("a", True): 500, ("b", False): 500}).rename_axis(["group", "member"])
    with pytest.warns(UserWarning, match="did not converge"):
        synthesizer = fit_to([crossed, {"member": {True: 900, False: 100}}])
    assert not synthesizer.get_fit_summary()["converged"]


def test_structural_zeros():
    marginals = {"group": GROUPS, "age": {"<30": 0.3, "30+": 0.7}}
    synthesizer = fit_to(marginals, structural_zeros=[{"group": ["a", "b"], "age": "<30"}])
    rows = sample(synthesizer, 1000)
    assert ((rows.age < 30) == (rows.group == "c")).all()
    assert len(given(synthesizer, 3, group="c", age=25)) == 3
    assert (given(synthesizer, 500, group="a").age >= 30).all()
    for age in (25, pd.Interval(21, 28)):
        with pytest.raises(InputError, match="structural zero"):
            given(synthesizer, 3, group="a", age=age)


@pytest.mark.parametrize("marginals", [None, {"group": GROUPS}])
def test_sample_weights_reach_every_column(marginals):
    frame = people(4000)
    weights = np.where(frame.age > 50, 6.0, 1.0) * (frame.age != 20)
    synthesizer = BetaIPFSynthesizer(describe(frame), marginals=marginals)
    synthesizer.fit(frame.assign(w=weights), sample_weight="w")
    rows = sample(synthesizer, 8000)
    assert rows.columns.equals(frame.columns) and rows.age.min() == 21
    assert rows.age.mean() == pytest.approx(np.average(frame.age, weights=weights), abs=0.7)
    assert rows.member.mean() == pytest.approx(np.average(frame.member, weights=weights), abs=0.025)


def test_conditions_follow_the_totals_not_the_sample():
    rows = given(fit_to({"group": GROUPS}), 2000, member=True)
    assert (rows.group == "b").mean() == pytest.approx(0.6, abs=0.05)


def test_twenty_controlled_columns_clone_no_one(rng):
    frame = (
        pd.DataFrame((rng.random((600, 1)) * 2 + rng.random((600, 20)) * 3).astype(int))
        .add_prefix("c")
        .astype(str)
    )
    marginals = {name: frame[name].value_counts() for name in frame}
    rows = sample(fit_to(marginals, frame), 600)
    assert max((rows[name].value_counts() - marginals[name]).abs().max() for name in frame) <= 1
    assert len(rows.merge(frame)) == 0


def test_totals_hold_beside_a_constraint():
    synthesizer = fit(
        BetaIPFSynthesizer, people(), constraints=[cag.Inequality("age", "pay")], marginals={"group": GROUPS}
    )
    assert sample(synthesizer, 1000).group.value_counts().to_dict() == GROUPS
    totals = {"age": {"<40": 0.9, "40+": 0.1}}
    rows = sample(
        fit(BetaIPFSynthesizer, people(), constraints=[cag.Inequality("age", "pay")], marginals=totals), 1000
    )
    assert (rows.age < 40).sum() == 900


@pytest.mark.parametrize(
    "option",
    [{"beta": -1}, {"beta": "best"}, {"smoothing": 3}, {"total_tolerance": -1}, {"structural_zeros": ["a"]}],
)
def test_bad_parameters(option):
    with pytest.raises(InputError, match=next(iter(option))):
        BetaIPFSynthesizer(describe(people(9)), **option)
