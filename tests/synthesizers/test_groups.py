"""Units of several rows in one table."""

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import BetaIPFSynthesizer, NoGAN2Synthesizer, detect_metadata, load
from sdv_nogan2.sdv_versions import unwrap

BOTH = pytest.mark.parametrize("cls", [NoGAN2Synthesizer, BetaIPFSynthesizer])


def fitted(cls, frame, key="person_id", index=None, **arguments):
    metadata = detect_metadata(frame)
    metadata.update_column(key, sdtype="id")
    metadata.set_sequence_key(key)
    if index:
        metadata.set_sequence_index(index)
    synthesizer = cls(metadata, **arguments)
    synthesizer.fit(frame)
    return synthesizer


@pytest.fixture
def panel(rng):
    sizes = rng.integers(2, 9, 400)
    people = np.repeat(np.arange(400), sizes)
    years = rng.integers(2000, 2021 - sizes)[people] + pd.Series(people).groupby(people).cumcount()
    frame = pd.DataFrame({"person_id": people, "year": years, "sex": rng.choice(["f", "m"], 400)[people]})
    frame["wage"] = (rng.normal(0, 2, 400)[people] + rng.normal(20, 1, len(people))).round(2)
    frame["noise"] = rng.normal(size=len(people)).round(2)
    frame["union"] = np.where(rng.random(len(people)) < rng.choice([0.05, 0.9], 400)[people], "yes", "no")
    return frame.sample(frac=1, random_state=0)


def sibling_correlation(values, frame):
    return values.corr(values.groupby(frame.person_id).shift())


@BOTH
def test_a_panel_has_each_year_once_and_in_order(cls, panel):
    sample = unwrap(fitted(cls, panel).sample(3001))
    assert len(sample) == 3001
    assert (sample.groupby("person_id").year.diff().dropna() == 1).all()
    assert sample.year.between(2000, 2020).all()
    assert sample.year.mean() == pytest.approx(panel.year.mean(), abs=0.5)
    assert (sample.groupby("person_id").sex.nunique() == 1).all()


@BOTH
def test_siblings_are_as_alike_as_real_ones(cls, panel):
    sample = unwrap(fitted(cls, panel).sample(6000))
    for column in (lambda one: one.wage, lambda one: one.noise, lambda one: (one.union == "yes") * 1.0):
        real, drawn = (sibling_correlation(column(one), one) for one in (panel, sample))
        assert drawn == pytest.approx(real, abs=0.1)


def test_totals_hold_in_a_panel(panel):
    totals = {"sex": {"f": 700, "m": 300}, "union": {"yes": 200, "no": 800}}
    sample = unwrap(fitted(BetaIPFSynthesizer, panel, marginals=totals).sample(1000))
    assert {name: sample[name].value_counts().to_dict() for name in totals} == totals
    assert not sample.duplicated(["person_id", "year"]).any()


def test_uneven_set_days_stay_on_schedule(rng, tmp_path):
    days = [152, 174, 201, 227, 258, 469, 496, 528, 556, 579, 613, 639, 674]
    visits = [(person, day) for person in range(90) for day in days[: rng.integers(9, 14)]]
    frame = pd.DataFrame(visits, columns=["person_id", "day"])
    frame["size"] = (frame.day / 100 + rng.normal(size=len(frame))).round(2)
    fitted(NoGAN2Synthesizer, frame).save(tmp_path / "saved.pkl")
    sample = unwrap(load(tmp_path / "saved.pkl").sample(1000))
    assert set(sample.day) == set(days)
    assert (sample.groupby("person_id").day.diff().dropna() > 0).all()
    assert sample.day.corr(sample["size"]) == pytest.approx(frame.day.corr(frame["size"]), abs=0.1)


def test_a_declared_index_orders_uneven_times(panel, rng, tmp_path):
    frame = panel.drop(columns="year").assign(second=rng.exponential(100, len(panel)))
    fitted(NoGAN2Synthesizer, frame, index="second").save(tmp_path / "saved.pkl")
    sample = unwrap(load(tmp_path / "saved.pkl").sample(1000))
    assert (sample.groupby("person_id").second.diff().dropna() >= 0).all()


@BOTH
def test_an_order_within_a_customer_keeps_its_own_columns(cls, rng):
    orders = pd.DataFrame(
        {"order_id": [f"O-{n:06}" for n in range(900)], "person_id": rng.integers(300, size=900)}
    )
    orders["placed"] = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(700, size=900), "D")
    orders["shipping"] = rng.choice(["air", "road", "sea"], 900)
    lines = orders.loc[orders.index.repeat(rng.integers(1, 6, 900))].reset_index(drop=True)
    sample = unwrap(fitted(cls, lines.assign(price=rng.gamma(2, 9, len(lines)).round(2))).sample(2000))
    by_order = sample.groupby("order_id")
    assert (by_order[["person_id", "placed", "shipping"]].nunique() == 1).all(axis=None)
    assert by_order.size().mean() == pytest.approx(3, abs=0.4)
    assert (sample.groupby("person_id").placed.diff().dropna() >= pd.Timedelta(0)).all()
