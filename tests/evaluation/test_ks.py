import genai_evaluation
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation import MultivariateKS, multivariate_ks
from sdv_nogan2.evaluation.fidelity.ks import joint_ecdf
from sdv_nogan2.evaluation.foreign_code import contained


def numbers(n_rows, seed):
    generator = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "smooth": generator.normal(size=n_rows),
            "tied": generator.integers(0, 4, n_rows),
            "large": generator.integers(0, 9, n_rows) * 10**12,
            "tiny": generator.normal(size=n_rows) * 1e-9,
        }
    )


def naive_ecdf(rows, nodes):
    return np.array([((rows <= node) | np.isnan(rows)).all(axis=1).mean() for node in nodes])


@pytest.mark.parametrize(("n_columns", "n_rows", "seed"), [(1, 50, 1), (2, 3, 2), (4, 300, 3), (4, 12, 4)])
def test_equals_genai_evaluation(n_columns, n_rows, seed):
    real, synthetic = numbers(n_rows, 0).iloc[:, :n_columns], numbers(77, 1).iloc[:, :n_columns]
    with contained(0):
        _, first, second = genai_evaluation.multivariate_ecdf(real, synthetic, 120, False, seed)
    result = multivariate_ks(real, synthetic, n_nodes=120, random_state=seed)

    assert float(result) == pytest.approx(genai_evaluation.ks_statistic(first, second), abs=1e-12)
    in_their_order = result.ecdf.sort_values("real", kind="stable")
    np.testing.assert_allclose(in_their_order, np.transpose([first, second]), atol=1e-12, rtol=0)


@given(st.integers(1, 200), st.integers(1, 5), st.integers(1, 40), st.integers(0, 99))
def test_kernel_equals_a_plain_loop(n_rows, n_columns, n_nodes, seed):
    generator = np.random.default_rng(seed)
    rows = generator.choice([np.nan, 0, 1, 2, 3], (n_rows, n_columns))
    nodes = generator.choice([-1, 0, 1.5, 2, 3], (n_nodes, n_columns))
    np.testing.assert_array_equal(joint_ecdf(rows, nodes), naive_ecdf(rows, nodes))


def test_counts_add_up_across_blocks_of_rows_and_nodes():
    generator = np.random.default_rng(0)
    rows, nodes = generator.random((8300, 2)), generator.random((1100, 2))
    np.testing.assert_array_equal(joint_ecdf(rows, nodes), naive_ecdf(rows, nodes))


@pytest.mark.parametrize(
    "values",
    [
        ["a", "b"],
        [None, "b"],
        [np.nan, -5.0],
        [-np.inf, np.inf],
        [np.nan, -np.inf],
        [False, True],
        pd.array([None, 3], "Int64"),
        pd.Categorical(["z", "a"], ["z", "a"], ordered=True),
        pd.to_datetime([None, "2020-01-01"]),
        pd.to_datetime(["2019-01-01", "2020-01-01"]).tz_localize("Asia/Tokyo"),
        pd.to_timedelta([1, 2], "h"),
    ],
    ids=str,
)
def test_any_kind_of_value_under_any_name(values):
    def table(n_low):
        return pd.Series(values).iloc[[0] * n_low + [1] * (10 - n_low)].to_frame("a b <= `c`")

    assert float(multivariate_ks(table(5), table(8))) == pytest.approx(0.3)


def test_sees_a_lost_relation_and_reports_the_base():
    def table(seed):
        x = np.random.default_rng(seed).normal(size=1000)
        return pd.DataFrame({0: x, 1: np.where(x > 0, "high", "low")})

    shuffled = table(1)
    shuffled[1] = table(2)[1]
    result = multivariate_ks(table(0), shuffled, train=table(1))
    assert result.base == float(multivariate_ks(table(0), table(1))) < 0.06
    assert result.distance > 0.2


def test_convergence_is_the_distance_with_fewer_nodes():
    real, synthetic, train = (numbers(100, seed) for seed in range(3))
    steps = multivariate_ks(real, synthetic, n_nodes=300, train=train).convergence()
    assert steps.index.tolist() == [10, 20, 50, 100, 200, 300]
    for n_nodes, row in steps.iterrows():
        fewer = multivariate_ks(real, synthetic, n_nodes=n_nodes, train=train)
        assert (row["ks"], row["ks_base"]) == (fewer.distance, fewer.base)


def test_metadata_drops_keys_and_parses_dates():
    metadata = {
        "columns": {
            "key": {"sdtype": "id"},
            "mail": {"sdtype": "email"},
            "day": {"sdtype": "datetime", "datetime_format": "%d/%m/%Y"},
        }
    }
    real = pd.DataFrame({"key": [1, 2], "mail": ["a", "b"], "day": ["02/01/2020", "01/02/2020"]})
    synthetic = pd.DataFrame({"day": pd.to_datetime(["2020-02-01", "2020-01-02"])})
    assert float(multivariate_ks(real, synthetic, metadata)) == 0


def test_as_an_sdmetrics_metric():
    real, synthetic = numbers(60, 0), numbers(60, 1)
    table = {"columns": {name: {"sdtype": "numerical"} for name in real}}
    distance = float(multivariate_ks(real, synthetic))
    metadata = {"tables": {"other": {"columns": {}}, "numbers": table}}
    assert MultivariateKS.compute(real, synthetic, metadata, "numbers") == distance
    assert MultivariateKS.compute_breakdown(real, synthetic, table) == {"score": distance}
    assert MultivariateKS.normalize(distance) == pytest.approx(1 - distance)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"synthetic": numbers(0, 0)}, "synthetic table is empty"),
        ({"synthetic": numbers(5, 0).drop(columns="tied")}, r"lacks the columns \['tied'\]"),
        ({"synthetic": numbers(5, 0).assign(tied="many")}, "'tied'.*'many', not a number"),
        ({"real": numbers(5, 0)[["tied", "tied"]]}, "two columns named 'tied'"),
        ({"real": [1, 2]}, "not list"),
        ({"n_nodes": 0}, "n_nodes is 0"),
        ({"random_state": -1}, "random_state is -1"),
        ({"metadata": "m.json"}, "not str"),
        ({"metadata": {"columns": {"tied": {"sdtype": "numerical"}}}}, "metadata lacks.*smooth"),
        ({"metadata": {"columns": {name: {"sdtype": "id"} for name in numbers(0, 0)}}}, "Nothing to score"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(InputError, match=message):
        multivariate_ks(**{"real": numbers(5, 0), "synthetic": numbers(5, 1)} | change)
