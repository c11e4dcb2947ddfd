"""Scores on tables of people: what is blamed, and what is not."""

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2.checks.leaks.secret import Leak, worst
from sdv_nogan2.evaluation import Evaluator, evaluate
from tests.evaluation.comparison.stand_ins import PERSON, by_dtype, visits

LEAKS = ["replayed", "rebuilt", "calibrated"]


@pytest.fixture(scope="module")
def tables():
    return [visits(500, seed) for seed in range(3)]


@pytest.fixture(scope="module")
def evaluator(tables):
    return Evaluator(tables[0], tables[1], by_dtype(tables[0]))


def failed(found):
    return [name for name in ("replayed", "rebuilt") if found[name] > found[f"{name}_limit"]]


def strangers_but_for(train, columns):
    return visits(len(train), seed=7)[: len(train)].assign(**train[columns])


def test_other_people_are_neither_spotted_nor_blamed(tables, evaluator):
    found = evaluator.examine(tables[2])
    assert evaluator.real.encoder.names == [*PERSON, "notes", "charge"]
    for name in ("detection", "nearer_train", "membership", "calibrated"):
        assert found[name] == pytest.approx(0.5, abs=0.06), name
    assert found["sdv_diagnostic"] > 0.995 and found["sdv_quality"] > 0.9
    assert failed(found) == []


def test_a_dropped_common_label_is_still_spotted(tables, evaluator):
    assert evaluator.score(tables[2].replace("routine", "usual"), "detection")["detection"] > 0.7


@pytest.mark.parametrize("column", ["patient_id", "name", "notes"])
def test_replayed_values_are_found_and_their_column_named(tables, evaluator, column):
    found = evaluator.examine(strangers_but_for(tables[0], [column]), ["replayed"])
    assert found["replayed"] > 0.97 > found["replayed_limit"] and found["replayed_in"] == column


def test_serial_ids_hit_both_halves_by_construction():
    generator = np.random.default_rng(0)
    real = pd.DataFrame({"key": generator.permutation(1000), "x": generator.random(1000)})
    metadata = {"columns": {"key": {"sdtype": "id"}, "x": {"sdtype": "numerical"}}, "primary_key": "key"}
    evaluator = Evaluator(real[:500], real[500:], metadata)
    assert failed(evaluator.examine(real[:500].assign(key=range(500), x=0.5), LEAKS)) == []
    assert evaluator.score(real[:500].astype({"key": str}), "replayed")["replayed"] == 1


@pytest.mark.parametrize("kept", [PERSON, ["born", "salary"], ["salary", "charge"]])
def test_people_are_counted_under_fresh_ids_and_with_a_column_redrawn(tables, evaluator, kept):
    found = evaluator.examine(strangers_but_for(tables[0], kept), LEAKS)
    assert failed(found) == ["rebuilt"] and 490 <= found["rebuilt"] <= 500
    assert set(found["rebuilt_from"].split(", ")) <= set(kept)


def test_a_few_rebuilt_people_among_many_are_found(tables, evaluator):
    few = tables[0].drop_duplicates("patient_id")[:15]
    found = evaluator.examine(pd.concat([tables[2], few]), LEAKS)
    assert found["rebuilt"] == 15 and "rebuilt" in failed(found)


def test_real_values_that_come_back_apart_show_members_and_rebuild_nobody(tables, evaluator):
    shuffled = pd.DataFrame(
        {
            name: values.sample(frac=1, random_state=seed).array
            for seed, (name, values) in enumerate(tables[0].items())
        }
    )
    found = evaluator.examine(shuffled, LEAKS)
    assert found["calibrated"] > 0.8 and failed(found) == ["replayed"]


def test_common_name_parts_that_come_back_together():
    generator = np.random.default_rng(0)
    parts = {name: [f"{name}{k}" for k in generator.integers(60, size=1200)] for name in ("given", "family")}
    real = pd.DataFrame(parts).assign(x=generator.random(1200))
    sdtypes = {"given": "first_name", "family": "last_name", "x": "numerical"}
    metadata = {"columns": {name: {"sdtype": sdtype} for name, sdtype in sdtypes.items()}}
    found = Evaluator(real[:600], real[600:], metadata).examine(real[:600].assign(x=0.5), LEAKS)
    assert failed(found) == ["rebuilt"] and found["rebuilt_from"] == "given, family"


def test_public_columns_may_come_back(tables):
    public = ["name", "born", "salary"]
    evaluator = Evaluator(tables[0], tables[1], by_dtype(tables[0]), public_columns=public)
    found = evaluator.examine(strangers_but_for(tables[0], public), LEAKS)
    assert failed(found) == [] and found["calibrated"] == pytest.approx(0.5, abs=0.05)


def test_calibrated_membership_is_even_for_any_sample_that_ignores_the_split():
    def table(seed, shift=0):
        generator = np.random.default_rng(seed)
        return pd.DataFrame({"x": generator.normal(shift, 1, 3000), "y": generator.choice(["a", "b"], 3000)})

    for shift in (0, 3):
        found = evaluate(table(0), table(1), table(2, shift), scores=["calibrated"])
        assert found["calibrated"] == pytest.approx(0.5, abs=0.02)


def test_synthetic_units_are_told_by_ids_or_else_by_constant_columns(tables, evaluator):
    made = tables[2]
    assert len(evaluator.encode(made.assign(patient_id=range(len(made)))).units) == 500
    assert len(evaluator.encode(made.assign(salary=range(len(made)))).units) == 500
    assert len(evaluator.encode(made.assign(patient_id="none", salary=range(len(made)))).units) == len(made)


def test_times_of_day_held_as_labels_are_scored_as_times():
    def table(seed):
        seconds = np.random.default_rng(seed).integers(30_000, 60_000, 500)
        return pd.DataFrame({"at": pd.to_datetime(seconds, unit="s").strftime("%H:%M:%S")})

    found = evaluate(table(0), table(1), table(2), scores=["detection", "sdv_diagnostic"])
    assert found["detection"] == pytest.approx(0.5, abs=0.06) and found["sdv_diagnostic"] > 0.99


def test_a_split_by_row_gets_a_warning(tables):
    with pytest.warns(UserWarning, match="have rows in both.*Split by unit"):
        Evaluator(tables[0][::2], tables[0][1::2])


def test_a_clear_leak_is_not_hidden_by_a_larger_noisy_one():
    def marks(n_found):
        return np.arange(1000) < n_found

    noisy, clear = Leak.weigh(["a"], marks(540), [marks(500)]), Leak.weigh(["b"], marks(12), [marks(0)])
    assert (noisy.excess, clear.excess) == (40, 12)
    assert clear.limit == pytest.approx(3 * (12 * 0.994) ** 0.5)
    assert worst([noisy, clear]) is clear
