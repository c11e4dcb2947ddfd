"""Event logs, and series that follow a clock, in the sequential class."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from sdv_nogan2 import NoGAN2SequentialSynthesizer, NoGAN2Synthesizer, detect_metadata, load
from sdv_nogan2.columns.codecs import CategoryCodec
from sdv_nogan2.model.groups import stretches
from sdv_nogan2.model.groups.process import Process
from sdv_nogan2.sdv_versions import unwrap
from tests.synthesizers.support import fit, sample

START = pd.Timestamp("2020-01-01")


def fitted(frame, key, index, **arguments):
    metadata = detect_metadata(frame)
    if key:
        metadata.update_column(key, sdtype="id")
        metadata.set_sequence_key(key)
    metadata.set_sequence_index(index)
    synthesizer = NoGAN2SequentialSynthesizer(metadata, **arguments)
    synthesizer.fit(frame)
    return synthesizer


@pytest.fixture(scope="module")
def claims():
    rng = np.random.default_rng(0)
    rows = []
    for case in range(600):
        events = ["open", *["call"] * rng.integers(3), "assess", *["call"] * rng.integers(3)]
        days = rng.integers(300) + np.cumsum(rng.integers(1, 20, len(events) + 1))
        ending = rng.choice(["pay", "archive"], p=[0.6, 0.4])
        if ending == "archive":
            days[-1] = 600
        rows += zip([case] * len(days), [*events, ending], START + pd.to_timedelta(days, "D"), strict=True)
    return pd.DataFrame(rows, columns=["case", "event", "day"])


@pytest.fixture(scope="module")
def of_claims(claims, tmp_path_factory):
    path = tmp_path_factory.mktemp("claims") / "claims.pkl"
    fitted(claims, "case", "day").save(path)
    return load(path)


def paths(log):
    return log[log.event != "call"].groupby("case").event.agg(" ".join).value_counts(normalize=True).to_dict()


def test_a_log_keeps_its_order_its_endings_and_its_batch_runs(claims, of_claims):
    made = unwrap(of_claims.sample_sequences(600))
    assert paths(made) == pytest.approx(paths(claims), abs=0.06)
    assert set(made.groupby("case").event.last()) == {"pay", "archive"}
    assert (made.day[made.event == "archive"] == claims.day.max()).mean() > 0.9
    assert made.groupby("case").day.diff().dt.days[made.event == "pay"].median() == pytest.approx(10, abs=2)
    assert "event is assess at most once" in of_claims.get_rules().Rule.tolist()


def test_open_cases_are_carried_to_their_end_and_closed_ones_left(claims, of_claims):
    begun = claims.groupby("case").head(4)
    assert paths(unwrap(of_claims.continue_sequences(begun))).keys() == paths(claims).keys()


def test_an_automaton_opens_just_the_labels_that_lead_to_an_ending(rng):
    codec = CategoryCodec.fit(pd.Series(list("abc")))
    for _ in range(20):
        may_follow, may_end, bars = rng.random((4, 3)) < 0.8, rng.random(3) < 0.7, rng.random((2, 1, 3)) < 0.2
        process = Process(codec, may_follow, may_end, np.array([1]), *bars, np.array([True]))
        firsts = set()
        for path in product(range(3), repeat=4):
            steps = zip((3, *path), path, strict=False)
            is_barred = any(bars[int(1 not in path[:place]), 0, label] for place, label in enumerate(path))
            if all(may_follow[step] for step in steps) and may_end[path[-1]] and 1 in path and not is_barred:
                firsts.add(path[0])
        if firsts:
            assert process.open_labels(np.zeros(1, int), None, np.array([3])) == sum(2**one for one in firsts)


@pytest.mark.parametrize("share_lost", [0, 0.1])
def test_a_lone_series_keeps_its_day_across_stretches(share_lost, rng, monkeypatch):
    monkeypatch.setattr(stretches, "LONGEST", 64)
    real = pd.DataFrame({"at": pd.date_range(START, periods=1500, freq="h")})
    real["load"] = (
        50 + 20 * np.sin(real["at"].dt.hour * np.pi / 12) + lfilter([1], [1, -0.8], rng.normal(size=1500))
    )
    real = real.round({"load": 1})[rng.random(1500) >= share_lost]
    made = unwrap(fitted(real, None, "at").sample_sequences(1))
    off_cycle = made.load - 50 - 20 * np.sin(made["at"].dt.hour * np.pi / 12)
    assert off_cycle.std() < 2.5 and off_cycle.autocorr() == pytest.approx(0.78, abs=0.15)


def test_series_share_what_a_date_does(rng):
    days = pd.date_range(START, periods=60)
    real = pd.MultiIndex.from_product([range(40), days], names=["shop", "day"]).to_frame(index=False)
    of_days = rng.normal(0, 4, 60)
    real["sales"] = (
        50 + np.repeat(rng.normal(0, 5, 40), 60) + np.tile(of_days, 40) + rng.normal(size=2400)
    ).round(1)
    made = unwrap(fitted(real, "shop", "day").sample_sequences(40))
    assert np.polyfit(of_days, made.groupby("day").sales.mean(), 1)[0] == pytest.approx(1, abs=0.15)


def test_what_never_falls_along_a_unit_never_does_in_one_table(rng):
    real = pd.DataFrame({"patient_id": np.repeat(np.arange(400), 2), "event": ["recurrence", "death"] * 400})
    waits = rng.integers(1, 900, (400, 2)) * np.c_[np.ones(400, int), rng.random(400) < 0.5]
    real["days"] = waits.cumsum(1).ravel()
    made = sample(fit(NoGAN2Synthesizer, real, detect_metadata({"table": real})), 800)
    waits = made.pivot(index="patient_id", columns="event", values="days").eval("death - recurrence")
    assert waits.min() == 0 and (waits == 0).mean() == pytest.approx(0.5, abs=0.08)
