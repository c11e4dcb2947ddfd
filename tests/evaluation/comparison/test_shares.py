import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.evaluation.comparison.report.bins import axis_for
from sdv_nogan2.evaluation.comparison.report.charts import distributions
from sdv_nogan2.evaluation.comparison.report.shares import PlottedTables, worst_views
from sdv_nogan2.evaluation.inputs.encoding import ScoredColumn
from sdv_nogan2.evaluation.inputs.rows import EncodedRows

NUMBER, DATE = ScoredColumn("x", "numerical", None, None), ScoredColumn("x", "datetime", None, None)


def unrelated(values):
    return EncodedRows(values, Units.single(len(values)))


@given(
    st.sampled_from([NUMBER, DATE]),
    st.lists(st.floats(-4e9, 4e9) | st.integers(0, 3) | st.just(np.nan), min_size=1, max_size=30),
    st.sampled_from([1, 7]),
)
def test_every_value_has_a_labelled_bin(column, values, copies):
    values = np.array(values * copies, float)
    axis = axis_for(column, values, Units.single(len(values)), 20)
    places = axis.place(values)
    assert len(set(axis.labels)) == len(axis.labels) < 50
    np.testing.assert_array_equal(np.array(axis.labels)[places] == "(missing)", np.isnan(values))
    assert (np.diff(axis.place(np.sort(values))) >= 0).all()


def test_bins_are_round_and_ignore_an_extreme():
    axis = axis_for(NUMBER, np.append(np.linspace(0.01, 0.49, 99), 987654), Units.single(100), 5)
    assert axis.labels == ["< 0.1", "0.1", "0.2", "0.3", "≥ 0.4", "(missing)"]
    assert axis.place(np.array([0.3, 987654])).tolist() == [3, 4]


def test_rare_categories_have_no_name():
    column = ScoredColumn("job", "categorical", ["clerk", "queen"], None)
    axis = axis_for(column, np.repeat([0.0, 1.0], [50, MIN_GROUP - 1]), Units.single(54), 10)
    assert axis.labels == ["clerk", "(other)", "(missing)"]


@pytest.mark.parametrize("order", [1, 2])
def test_views_come_worst_first_and_hide_small_groups(order):
    generator = np.random.default_rng(0)
    real, synthetic = generator.normal(size=(300, 3)), generator.normal(size=(300, 3)) + [0, 3, 0]
    tables = PlottedTables(unrelated(real), {"made": unrelated(synthetic)})
    views = worst_views([NUMBER] * 3, tables, order, limit=9)
    errors = [view.errors["made"] for view in views]
    assert 1 in views[0].columns and errors == sorted(errors, reverse=True)
    counts = np.concatenate([np.ravel([view.real, view.synthetic["made"]]) for view in views]) * 300
    assert counts[counts > 0].round().min() >= MIN_GROUP


@given(st.lists(st.floats(-1e9, 1e9) | st.integers(0, 3) | st.just(np.nan), min_size=1, max_size=40))
def test_charts_label_only_bins_that_they_draw(values):
    rows = unrelated(np.repeat(np.transpose([values, values[::-1]]), 20, axis=0))
    tables = PlottedTables(rows, {"made": rows})
    (column,) = worst_views([NUMBER, DATE], tables, 1, limit=1)
    (pair,) = worst_views([NUMBER, DATE], tables, 2, limit=1)
    histogram = distributions.histogram(column, "made", "black")
    heatmap = distributions.heatmap(pair, pair.synthetic["made"], "black")
    for view, figure in [(column, histogram), (pair, heatmap)]:
        axis = figure["layout"]["xaxis"]
        assert axis["tickvals"] and set(axis["tickvals"]) <= set(range(len(view.real)))


# 100 people with a row each, and one with 30.
ONE_FREQUENT = Units.labelled(np.minimum(np.arange(130), 100))


@pytest.mark.parametrize(
    ("column", "usual", "own", "labels"),
    [
        (ScoredColumn("job", "categorical", ["clerk", "queen"], None), [0], 1, ["clerk", "(other)"]),
        (NUMBER, np.linspace(0.01, 0.49, 100), 987654, ["< 0.1", "0.1", "0.2", "0.3", "≥ 0.4"]),
        (NUMBER, [0.5, 1.5], 0.777, ["< 0.6", "0.6", "0.8", "1", "1.2", "≥ 1.4"]),
    ],
)
def test_one_person_on_many_rows_gets_no_label(column, usual, own, labels):
    values = np.append(np.resize(usual, 100), [own] * 30).astype(float)
    assert axis_for(column, values, ONE_FREQUENT, 5).labels == [*labels, "(missing)"]


def test_one_person_on_many_rows_is_not_drawn_even_under_many_ids():
    values = np.append(np.zeros(100), [np.nan] * 30)[:, None]
    real, disguised = EncodedRows(values, ONE_FREQUENT), unrelated(values)
    made = {"whole": real, "disguised": disguised, "invented": disguised}
    (view,) = worst_views([NUMBER], PlottedTables(real, made, copied_from={"disguised": real}), 1, limit=1)
    assert view.bins[0].labels[-1] == "(missing)"
    assert [view.real[-1], *(shares[-1] for shares in view.synthetic.values())] == [0, 0, 0, 30 / 130]
