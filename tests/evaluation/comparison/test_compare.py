import multiprocessing
import pickle
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sdv.single_table import GaussianCopulaSynthesizer

from sdv_nogan2 import InputError, compare
from sdv_nogan2.evaluation import SCORES
from sdv_nogan2.evaluation.comparison.entrants import REAL, SHUFFLED, entrants_from
from sdv_nogan2.evaluation.comparison.verdict.judge import SplitFacts
from sdv_nogan2.evaluation.comparison.verdict.table import TableJudge
from sdv_nogan2.sdv_versions import detect_metadata
from tests.evaluation.comparison.stand_ins import (
    METADATA,
    Broken,
    Copier,
    Crashing,
    Perfect,
    Poor,
    ShortOfAColumn,
    Stuck,
    people,
)

quietly = partial(compare, metadata=METADATA, verbose=False)


@pytest.fixture(scope="module")
def result():
    return quietly(people(), synthesizers=[Broken, Copier, Poor, Perfect, ShortOfAColumn], repeats=2)


def test_a_row_for_each_synthesizer_and_reference(result):
    assert isinstance(result, pd.DataFrame)
    assert result.index.tolist() == ["Broken", "Copier", "Poor", "Perfect", "ShortOfAColumn", REAL, SHUFFLED]
    assert result.loc["Copier", list(SCORES)].equals(result.loc[REAL, list(SCORES)])
    assert result.loc[SHUFFLED, "detection"] > 0.85 > 0.6 > result.loc["Perfect", "detection"]


def test_failures_are_reported_and_the_rest_finish(result):
    assert result["status"].tolist() == ["failed", "ok", "ok", "ok", "failed", "ok", "ok"]
    assert result.loc["Broken", "error"] == "ValueError: cannot model 'a secret value'"
    assert "lacks the columns ['age']" in result.loc["ShortOfAColumn", "error"]


def test_repeats_give_means_and_spread(result):
    runs = result.runs[result.runs["synthesizer"] == "Perfect"]
    assert runs["seed"].tolist() == [0, 1]
    assert result.loc["Perfect", "ks"] == pytest.approx(runs["ks"].mean())
    assert result.spread.loc["Perfect", "ks"] == pytest.approx(runs["ks"].std())
    assert result.loc["Perfect", "seconds"] == pytest.approx(
        (runs["fit_seconds"] + runs["sample_seconds"]).mean()
    )


def test_the_verdict_passes_over_a_copier(result):
    assert result.verdict.choice == "Perfect"
    assert "Not judged, for want of a result: Broken, ShortOfAColumn." in result.verdict.caveats
    assert "100% of its rows repeat a training row" in result.verdict.findings["Copier"]
    assert result.verdict.findings["Poor"].startswith("Easy to tell")


@pytest.mark.parametrize(
    ("synthesizers", "headline"),
    [([Copier], "Trust none"), ([Copier, Poor], "Poor comes closest"), ([Broken], "No synthesizer finished")],
)
def test_the_verdict_may_choose_nothing(synthesizers, headline):
    verdict = quietly(people(), synthesizers=synthesizers).verdict
    assert verdict.choice is None
    assert headline in verdict.headline


def test_a_sample_that_check_faults_is_not_approved_however_real_it_looks():
    class Careless(Perfect):
        def sample(self, n_rows):
            rows = super().sample(n_rows)
            rows.loc[:4, "pay"] *= 100
            return rows

    result = quietly(people(1000), synthesizers=[Careless])
    assert result.loc["Careless", "inspection"] < 0.6
    assert result.loc["Careless", "fault_kinds"] == "impossible total"
    assert result.verdict.choice is None
    assert "Gross faults:" in result.verdict.findings["Careless"]
    assert "The mean of 'pay' is" in result.loc["Careless", "faults"]
    assert quietly(people(1000), synthesizers=[Careless, Perfect]).verdict.choice == "Perfect"


def test_limits_count_units_and_detection_under_a_half_is_no_merit(result):
    scores = pd.DataFrame(result).loc[["Perfect", "Poor", REAL, SHUFFLED]]
    scores.loc[["Perfect", "Poor"], ["detection", "nearer_train", "membership", "calibrated"]] = [
        [0.5, 0.5, 0.5, 0.6],
        [0.35, 0.5, 0.5, 0.5],
    ]
    scores = scores.assign(inspection=scores["detection"], changed_effects="", faults="", rules_kept=np.nan)
    choices = [
        TableJudge(scores, SplitFacts(n_units, "units", [])).verdict().choice for n_units in (200, 5000)
    ]
    assert choices == ["Perfect", "Poor"]


def test_a_low_diagnostic_is_put_into_words(result):
    verdict = TableJudge(result.assign(sdv_diagnostic=0.99), SplitFacts(200, "rows", [])).verdict()
    assert "SDV's diagnostic finds invalid values or changed types. " in verdict.findings["Poor"]


def test_notebook_view_and_pickle_hold_no_data(result):
    view = result._repr_html_()
    assert "Use Perfect" in view and "±" in view and "secret" not in view
    restored = pickle.loads(pickle.dumps(result))
    assert type(restored) is type(result[["ks"]]) is pd.DataFrame
    assert restored.equals(result) and not hasattr(restored, "_first_split")


@pytest.mark.filterwarnings("ignore:We strongly recommend")
def test_names_classes_and_instances_agree_and_change_nothing(capsys):
    data = people(101).set_axis([5] * 101)
    instance, state = GaussianCopulaSynthesizer(detect_metadata(data)), np.random.get_state()[1].copy()  # noqa: NPY002
    result = compare(data, synthesizers=["gaussiancopula", GaussianCopulaSynthesizer, instance])

    assert result.index[:3].tolist() == ["GaussianCopula", "GaussianCopula (2)", "GaussianCopula (3)"]
    assert result["status"].eq("ok").all() and result["ks"].iloc[:3].nunique() == 1
    assert not instance.get_info()["is_fit"]
    pd.testing.assert_frame_equal(data, people(101).set_axis([5] * 101))
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002
    assert "Fitting GaussianCopula" in capsys.readouterr().err


def test_ours_is_the_default_and_earns_the_verdict():
    labels = [entrant.label for entrant in entrants_from(None)]
    assert labels == ["NoGAN2", "CTGAN", "GaussianCopula"]
    assert quietly(people(1000), synthesizers=["NoGAN2", Poor]).verdict.choice == "NoGAN2"


def test_a_seed_reaches_a_class_unless_it_has_its_own():
    plain, seeded = entrants_from([Perfect, partial(Perfect, random_state=9)])
    assert (plain.build(None, 4).random_state, seeded.build(None, 4).random_state) == (4, 9)


def test_a_hang_or_a_crash_costs_only_its_own_row():
    before = multiprocessing.active_children()
    result = quietly(people(60), synthesizers=[Stuck, Copier, Crashing], time_limit=1.5)
    assert result["status"].iloc[:3].tolist() == ["timed out", "ok", "failed"]
    assert result.verdict.findings["Stuck"] == "Stopped at the time limit of 1.5 s."
    assert set(multiprocessing.active_children()) <= set(before)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": people(5)}, "has 5 rows.*at least 20"),
        ({"data": people().assign(age="old")}, "(?s)Correct the metadata.*age"),
        ({"data": people().drop(columns="job")}, "(?s)Correct the metadata.*job"),
        ({"synthesizers": ["GAN"]}, "'GAN' is not a synthesizer.*CTGAN"),
        ({"synthesizers": []}, "No synthesizers"),
        ({"target": "wage"}, "'wage' is not a scored column"),
        ({"repeats": 0}, "repeats is 0"),
        ({"time_limit": -1}, "time_limit is -1"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(InputError, match=message):
        quietly(**{"data": people(), "synthesizers": [Copier]} | change)


def test_detected_latitudes_decimals_and_durations_are_scored():
    numbers = np.random.default_rng(0).integers(1000, size=(3, 60)).tolist()
    data = pd.DataFrame({"latitude": np.divide(numbers[0], 17), "price": map(Decimal, numbers[1])})
    data["wait"] = pd.to_timedelta(numbers[2], unit="s")
    result = compare(data, synthesizers=["GaussianCopula"], target="latitude", verbose=False)
    assert result.loc["GaussianCopula", "status"] == "ok"
    assert result.loc["GaussianCopula", "triples"] > 0
    assert data["wait"].dtype.kind == "m"
