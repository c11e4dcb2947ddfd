from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sdv.evaluation import evaluate_quality, run_diagnostic

from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation import SCORES, Evaluator, evaluate
from sdv_nogan2.evaluation.fidelity.marginals import column_groups
from sdv_nogan2.evaluation.privacy.closeness import nearest_distances
from sdv_nogan2.sdv_versions import detect_metadata

PRIVACY = ["nearer_train", "membership", "copies"]


def people(seed, n_rows=600):
    generator = np.random.default_rng(seed)
    age = generator.uniform(20, 70, n_rows)
    job = np.where(age > 60, "retired", generator.choice(["clerk", "nurse"], n_rows))
    hours = np.where(job == "retired", np.nan, generator.normal(38, 4, n_rows))
    return pd.DataFrame({"age": age, "job": job, "hours": hours, "pay": age + generator.normal(0, 4, n_rows)})


@pytest.fixture(scope="module")
def evaluator():
    return Evaluator(people(0), people(1))


def test_fresh_real_rows_score_as_ideal(evaluator):
    scores = evaluator.score(people(2))
    assert scores.index.tolist() == list(SCORES)
    ideal = {"detection": 0.5, "nearer_train": 0.5, "membership": 0.5, "utility_loss": 0, "copies": 0}
    assert scores[list(ideal)].to_dict() == pytest.approx(ideal, abs=0.05)
    assert scores[["pairs", "triples"]].tolist() == pytest.approx([1, 1], abs=0.3)


def test_a_copy_is_faithful_and_not_private(evaluator):
    scores = evaluator.score(people(0).iloc[::-1, ::-1])
    assert scores[[*PRIVACY, "pairs", "triples", "sdv_diagnostic"]].tolist() == [1] * 6
    assert scores["ks"] == scores["ks_base"]


def test_a_copy_hides_neither_in_single_precision_nor_in_noise(evaluator):
    single = people(0).astype({"age": "float32", "pay": "float32"})
    assert evaluator.score(single, "copies")["copies"] == 1
    assert evaluator.score(single.astype({"age": float}), "copies")["copies"] == 1
    scores = evaluator.score(people(0).assign(age=people(0)["age"] + 1e-3), PRIVACY)
    assert scores["copies"] == 0
    assert scores[["nearer_train", "membership"]].min() > 0.98


def test_independent_columns_are_private_and_not_faithful(evaluator):
    scores = evaluator.score(
        pd.DataFrame({name: people(seed)[name] for seed, name in enumerate(people(0), 2)})
    )
    assert scores["detection"] > 0.85
    assert scores["utility_loss"] > 0.8
    assert scores["pairs"] > 2
    assert scores["nearer_train"] == pytest.approx(0.5, abs=0.1)


def test_utility_of_a_category_with_nothing_to_learn_from():
    scores = evaluate(
        people(0), people(1), people(2).assign(job="clerk"), target="job", scores=["utility_loss"]
    )
    assert 0.05 < scores["utility_loss"] < 0.25


def test_a_larger_training_table_is_not_nearer_by_size():
    scores = evaluate(people(0, 3000), people(1), people(2), scores=PRIVACY)
    assert scores["nearer_train"] == pytest.approx(0.5, abs=0.07)


def test_copies_by_chance_are_subtracted_and_spellings_matched():
    def table(values):
        return pd.DataFrame({"code": pd.Series(values, dtype="category")})

    scores = evaluate(
        table([1, 2, None]), table([1, 3, 3]), table(["1", 2.0, None, 9]), scores=["copies", "copies_base"]
    )
    assert scores.tolist() == [0.5, 0.25]


@pytest.mark.parametrize(("score", "order"), [("pairs", 2), ("triples", 3)])
def test_table_error_equals_a_count_in_pandas(score, order):
    generator = np.random.default_rng(0)
    train, holdout, synthetic = (pd.DataFrame(generator.choice(list("abcdefg"), (90, 4))) for _ in range(3))

    def error(table):
        return sum(
            table.value_counts(list(group)).sub(holdout.value_counts(list(group)), fill_value=0).abs().sum()
            for group in combinations(range(4), order)
        )

    assert evaluate(train, holdout, synthetic, scores=[score])[score] == pytest.approx(
        error(synthetic) / error(train)
    )


def test_wide_tables_sample_their_groups_of_columns():
    groups = column_groups(2000, 3, 200, seed=0)
    assert len({frozenset(group) for group in groups if len(set(group)) == 3}) == 200


@given(st.integers(1, 20), st.sampled_from([1, 7, 1500]), st.lists(st.booleans(), min_size=1, max_size=5))
def test_nearest_kernel_equals_all_distances(n_queries, n_rows, is_category):
    generator = np.random.default_rng(n_queries)
    queries, among = (
        generator.integers(-1, 30, (n, len(is_category)), np.int32) for n in (n_queries, n_rows)
    )
    gaps = np.abs(queries[:, None] - among)
    expected = np.where(is_category, 11 * (gaps > 0), gaps).sum(axis=2).min(axis=1)
    found = nearest_distances(queries, among, 11 * np.array(is_category, np.int32))
    np.testing.assert_array_equal(found, expected)


@pytest.mark.filterwarnings("ignore")
def test_sdv_scores_are_those_of_its_reports():
    train, synthetic = (people(seed, 100).assign(row_id=range(100)) for seed in (0, 2))
    synthetic = synthetic.assign(age=synthetic["age"] + 9, row_id=1)
    metadata = detect_metadata(train)
    scores = evaluate(train, train, synthetic, metadata, scores=["sdv_quality", "sdv_diagnostic"])
    reports = [
        report(train, synthetic, metadata, verbose=False) for report in (evaluate_quality, run_diagnostic)
    ]
    assert scores.tolist() == pytest.approx([report.get_score() for report in reports])
    assert scores.max() < 0.99


POOLS = [
    [1.5, np.nan, np.inf, -2.0],
    [np.nan],
    [7],
    [None, "a", "<b>"],
    [True, False],
    [f"code {number}" for number in range(400)],
    list(pd.to_datetime(["2020-01-01", None, "1901-05-05"])),
]


@given(
    st.lists(st.sampled_from(POOLS), min_size=1, max_size=3), st.sampled_from([1, 4, 30]), st.integers(0, 9)
)
def test_awkward_tables_score_in_range_and_stay_untouched(pools, n_rows, seed):
    def table(seed):
        columns = [pd.Series(pool).sample(n_rows, replace=True, random_state=seed).array for pool in pools]
        return pd.DataFrame(dict(enumerate(columns)), index=[0] * n_rows)

    tables, state = [table(seed + offset) for offset in range(3)], np.random.get_state()[1].copy()  # noqa: NPY002
    scores = evaluate(*tables)
    assert scores[["ks", "nearer_train", "membership", "copies_base"]].between(0, 1).all()
    assert n_rows < 3 or 0 <= scores["detection"] <= 1
    pd.testing.assert_frame_equal(tables[0], table(seed))
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_more_categories_than_the_trees_take():
    def table(seed, shift):
        return pd.DataFrame({"zone": (np.random.default_rng(seed).integers(0, 300, 600) + shift).astype(str)})

    assert evaluate(table(0, 0), table(1, 0), table(2, 1000), scores=["detection"])["detection"] > 0.95


def test_unknown_target_or_score(evaluator):
    with pytest.raises(InputError, match="'wage' is not a scored column.*'pay'"):
        Evaluator(people(0), people(1), target="wage")
    with pytest.raises(InputError, match="no scores named.*'beauty'.*'detection'"):
        evaluator.score(people(2), ["beauty"])
