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


def test_an_omitted_label_counts_as_zero_and_spellings_are_matched():
    frame = people().assign(stars=lambda table: table.age % 3)
    rows = sample(fit_to({"stars": {"1": 30, "2": 70}}, frame), 100)
    assert rows.stars.value_counts().to_dict() == {2: 70, 1: 30}


def test_conflicting_totals_never_converge():
    crossed = pd.Series({("a", True): 500, ("b", False): 500}).rename_axis(["group", "member"])
    with pytest.warns(UserWarning, match="did not converge"):
        synthesizer = fit_to([crossed, {"member": {True: 900, False: 100}}])
    assert not synthesizer.get_fit_summary()["converged"]


def test_structural_zeros():
    marginals = {"group": GROUPS, "age": {"<30": 0.3, "30+": 0.7}}
    rows = sample(fit_to(marginals, structural_zeros=[{"group": ["a", "b"], "age": "<30"}]), 1000)
    assert ((rows.age < 30) == (rows.group == "c")).all()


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
    "option", [{"beta": -1}, {"beta": "best"}, {"smoothing": 3}, {"structural_zeros": ["a"]}]
)
def test_bad_parameters(option):
    with pytest.raises(InputError, match=next(iter(option))):
        BetaIPFSynthesizer(describe(people(9)), **option)
