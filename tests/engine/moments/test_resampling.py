import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats.contingency import association, crosstab

from sdv_nogan2.engine.moments import Run, Term, fit_moments, resample
from sdv_nogan2.engine.moments.loss import RunLoss
from sdv_nogan2.engine.tuning import PAIRS_PER_COLUMN, PROPOSALS_PER_VALUE
from sdv_nogan2.errors import InputError

IDENTITY = [Term("identity")]


def synthesize(values, terms=None, runs=None, categories=(), seed=0):
    """The shuffled table, the result, and what `resample` returned. Columns are named by position."""
    columns = range(values.shape[1])
    model = fit_moments(values, [column in categories for column in columns], columns, terms, runs)
    rng = np.random.default_rng(seed)
    initial = rng.permuted(values, axis=0)
    resampled = resample(model, initial, rng)
    return initial, np.take_along_axis(initial, resampled.order, axis=0), resampled


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def linear(rng):
    return rng.normal(size=(400, 4)) @ rng.normal(size=(4, 4))


def correlation(x, y):
    return np.corrcoef(x, y)[0, 1]


@pytest.mark.parametrize("loss", ["sum", "max", "squares"])
def test_correlations_are_restored(linear, loss):
    _, result, _ = synthesize(linear, IDENTITY, [Run(loss=loss, proposals_per_row=300)])
    np.testing.assert_allclose(np.corrcoef(result.T), np.corrcoef(linear.T), atol=0.02)


def test_table_and_loss_follow_the_papers_definitions(linear):
    terms = [Term("identity", weight=0.7), Term("abs", weight=0.3)]
    _, result, resampled = synthesize(linear, terms, [Run(proposals_per_row=2)])
    table = pd.DataFrame(resampled.table)
    assert len(table) == 12
    for term, first, second, _, rho, reached, delta in table.itertuples(index=False):
        g = np.abs if term == "abs * abs" else np.asarray
        assert rho == pytest.approx(correlation(g(linear[:, first]), g(linear[:, second])))
        assert reached == pytest.approx(correlation(g(result[:, first]), g(result[:, second])))
        assert delta == pytest.approx(abs(rho - reached))
    weighted = table["Delta"] * np.where(table["Term"] == "abs * abs", 0.3, 0.7)
    loss = weighted.groupby([table["Column 1"], table["Column 2"]]).max().sum()
    assert resampled.history["Loss"][-1] == pytest.approx(loss)


def test_different_functions_are_matched_in_both_orders(rng):
    x, y = rng.normal(size=(2, 500))
    values = np.column_stack([x, x**2, y**2, y])
    _, result, _ = synthesize(values, [Term(np.square, "identity")], [Run(loss="squares")])
    assert correlation(result[:, 0] ** 2, result[:, 1]) > 0.9
    assert correlation(result[:, 3] ** 2, result[:, 2]) > 0.9


def test_three_way_term_finds_xor_among_noise(rng):
    values = rng.integers(2, size=(600, 10)).astype(float)
    values[:, 8] = values[:, 2] != values[:, 5]

    def share_kept(terms):
        result = synthesize(values, terms, [Run(loss="squares")], categories=range(10))[1]
        return np.mean(result[:, 8] == (result[:, 2] != result[:, 5]))

    assert share_kept(IDENTITY) < 0.6
    assert share_kept(None) > 0.97


def test_categories_are_matched_as_indicators_and_reported_as_cramers_v(rng):
    zone = rng.integers(12, size=600)
    borough = np.array([0, 2, 1, 1, 2, 0, 0, 2, 1, 1, 2, 0])[zone]
    noisy = np.where(rng.random(600) < 0.5, borough, rng.integers(3, size=600))
    values = np.column_stack([zone, borough, noisy]).astype(float)
    _, result, resampled = synthesize(values, IDENTITY, categories=range(3))
    assert np.mean(borough[np.argmax(result[:, :1] == zone, axis=1)] == result[:, 1]) > 0.98
    assert resampled.table["Rho"][-1] == pytest.approx(association(crosstab(borough, noisy).count))


def test_nulls_follow_the_other_columns(rng):
    group = rng.integers(3, size=500)
    values = np.column_stack([group, np.where(group == 0, np.nan, rng.normal(size=500))])
    _, result, _ = synthesize(values, IDENTITY, categories=[0])
    # Swaps promise no exact rule: one seed in three leaves a pair of rows crossed.
    assert np.mean(np.isnan(result[:, 1]) == (result[:, 0] == 0)) > 0.99


def test_rare_nulls_find_each_other(rng):
    values = rng.normal(size=(1000, 3))
    values[:8, :2] = np.nan

    def n_together(guided):
        result = synthesize(values, IDENTITY, [Run(loss="squares", guided=guided)])[1]
        return np.isnan(result[:, :2]).all(axis=1).sum()

    assert n_together(True) == 8 > n_together(False)


def test_probabilities_and_flags_limit_a_run(linear):
    run = Run(probabilities={0: 0, 1: 2}, flags=[0, 1])
    initial, result, _ = synthesize(linear, IDENTITY, [run])
    np.testing.assert_array_equal(result[:, [0, 2, 3]], initial[:, [0, 2, 3]])
    assert correlation(*result.T[:2]) == pytest.approx(correlation(*linear.T[:2]), abs=1e-3)


def test_later_runs_build_on_earlier_ones_with_their_own_terms(linear):
    first = Run(flags=[0, 1], proposals_per_row=50)
    second = Run([2, 3], terms=[Term("rank")], proposals_per_row=100)
    _, alone, _ = synthesize(linear, IDENTITY, [first])
    _, result, resampled = synthesize(linear, IDENTITY, [first, second])
    np.testing.assert_array_equal(result[:, :2], alone[:, :2])
    ranks = [pd.DataFrame(table).corr("spearman").to_numpy()[2:] for table in (result, linear)]
    np.testing.assert_allclose(*ranks, atol=0.03)
    history = pd.DataFrame(resampled.history)
    assert history.groupby("Run")["Sweep"].max().to_dict() == {"Run 1": 50, "Run 2": 150}
    assert history["Swaps"].is_monotonic_increasing


def test_values_stay_within_their_batch(linear):
    order = synthesize(linear, IDENTITY, [Run(batches=4)])[2].order
    assert (order // 100 == np.arange(400)[:, None] // 100).all()
    assert all((batch != np.sort(batch, axis=0)).any() for batch in np.split(order, 4))


def test_the_loss_rises_only_when_warm(linear):
    def changes(temperature):
        run = Run(temperature=temperature)
        return np.diff(synthesize(linear, [Term("identity", weight=1)], [run])[2].history["Loss"])

    assert changes(0).max() <= 1e-9
    assert changes(50).max() > 0.01
    assert changes(50)[-3:].max() <= 1e-9


def test_only_settings_left_out_adapt(linear):
    def after_errors_in_one_block(terms, run):
        model = fit_moments(linear, [False] * 4, range(4), terms, [run])
        block = np.flatnonzero(model.covers(terms[1]))[0]
        squares = np.where(np.arange(len(model.blocks.views)) == block, 1, 1e-4)
        loss = RunLoss(model, run)
        loss.reweigh(squares)
        return np.sqrt(loss.scales[block]), loss.probabilities(squares)

    weight, shares = after_errors_in_one_block([Term("identity"), Term("abs")], Run())
    assert weight > 0.5
    assert shares[:2].sum() > 0.9
    given_terms = [Term("identity", weight=0.5), Term("abs", weight=0.5)]
    weight, shares = after_errors_in_one_block(given_terms, Run({0: 1, 3: 3}))
    assert weight == 0.5
    assert shares.tolist() == [0.25, 0, 0, 0.75]


def test_tuning_leaves_the_usual_plan_when_another_is_closer(rng):
    tenure, rate = rng.uniform(size=(2, 1500))
    values = np.column_stack([tenure, rate, tenure * (rate - 0.5)])
    model = fit_moments(values, [False] * 3, range(3), [Term("identity"), Term("abs")])
    assert model.runs != fit_moments(values[:100], [False] * 3, range(3)).runs


def test_the_last_run_ends_once_plain_correlations_are_met(rng):
    values = rng.normal(size=(400, 3)) @ (np.eye(3) + 0.3)
    _, result, resampled = synthesize(values)
    sweeps = pd.DataFrame(resampled.history).groupby("Run")["Sweep"].agg(np.ptp)
    np.testing.assert_allclose(np.corrcoef(result.T), np.corrcoef(values.T), atol=0.002)
    assert sweeps["Run 2"] < sweeps["Run 1"]


def test_a_large_sample_of_a_small_table_gets_the_usual_proposals(rng):
    # No swap makes a uniform and a skewed column correlate as these do, so the run goes on to its end.
    values = rng.lognormal(sigma=3, size=(100, 1)) * [1, 2]
    initial = np.column_stack([rng.uniform(size=4000), rng.lognormal(sigma=3, size=4000)])
    history = resample(fit_moments(values, [False] * 2, range(2)), initial, rng).history
    assert history["Sweep"][-1] == 2 * 2 * PROPOSALS_PER_VALUE


def test_a_wide_table_keeps_its_strongest_pairs(rng):
    values = rng.normal(size=(100, 60))
    values[:, 57] = values[:, 3]
    _, result, resampled = synthesize(values, IDENTITY)
    assert len(resampled.table["Term"]) <= PAIRS_PER_COLUMN * 60
    assert correlation(result[:, 3], result[:, 57]) > 0.9


def test_model_size_is_bounded_and_no_number_is_copied(rng):
    values = np.column_stack([*rng.integers(2000, size=(2, 20_000)), rng.normal(size=20_000)])
    model = fit_moments(values, [True, True, False], "abc", runs=[Run()])
    assert len(model.targets) < 300**2
    saved = pickle.dumps(model)
    assert not any(np.isin(view.edges, values[:, 2]).any() for view in model.views)
    assert values[:, 2].max().tobytes() not in saved


def test_the_seed_fixes_the_order(linear):
    model = fit_moments(linear, [False] * 4, range(4))
    orders = [resample(model, linear[:, ::-1], np.random.default_rng(seed)).order for seed in (1, 1, 2)]
    assert (orders[0] == orders[1]).all()
    assert (orders[0] != orders[2]).any()


@given(st.data())
def test_any_table_gets_a_permutation_of_each_column(data):
    shape = data.draw(st.tuples(st.integers(1, 30), st.integers(0, 8)))
    cells = st.sampled_from([0.0, 1.0, 2.0, np.nan]) | st.floats()
    values = data.draw(arrays(float, shape, elements=cells))
    is_category = [np.isin(np.nan_to_num(column), [0, 1, 2]).all() for column in values.T]
    model = fit_moments(values, is_category, range(shape[1]))
    initial = values[: data.draw(st.integers(0, len(values)))]
    untouched = initial.copy()
    resampled = resample(model, initial, np.random.default_rng(0))
    assert resampled.order.shape == initial.shape
    assert (np.sort(resampled.order, axis=0) == np.arange(len(initial))[:, None]).all()
    assert np.isfinite(resampled.history["Loss"]).all()
    assert np.isfinite(resampled.table["Delta"]).all()
    np.testing.assert_array_equal(initial, untouched)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Term("cube"), "'cube'"),
        (lambda: Term("abs", k=3), "function is 3"),
        (lambda: Term("abs", weight=-1), "weight is -1"),
        (lambda: Term("abs", weight=float("nan")), "weight is nan"),
        (lambda: Run({"a": 0}), "move no column"),
        (lambda: Run({"a": "high"}), "column 'a' is 'high'"),
        (lambda: Run(flags="age"), "list of one or more column names"),
        (lambda: Run(["a"], flags=["b"]), "Add them to flags"),
        (lambda: Run(batches=0), "batches is 0"),
        (lambda: Run(loss="mean"), "'mean'"),
        (lambda: Run(temperature=-1), "temperature is -1"),
        (lambda: Run(proposals_per_row=-1), "proposals_per_row is -1"),
        (lambda: Run(terms=["abs"]), "one or more Term"),
        (lambda: Run(terms=[Term("abs", weight=0)]), "Every term has weight 0"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    ("terms", "runs", "message"),
    [
        (None, [Run(flags=["age"])], "column 'age'"),
        (None, Run(), "list of one or more Run"),
        ([Term(np.log)], None, "log of a term is not finite at -.* in column 0"),
        ([Term(np.sum)], None, "one number a value"),
        ([Term(float)], None, "must take an array"),
    ],
)
def test_settings_that_do_not_suit_the_table_are_named(linear, terms, runs, message):
    with pytest.raises(InputError, match=message):
        synthesize(linear, terms, runs)
