"""Panels and series in one table."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from sdv_nogan2 import BetaIPFSynthesizer, NoGAN2Synthesizer, detect_metadata, load
from tests.synthesizers.support import fit, sample

STATES = ["Ohio", "Texas", "Utah", "Iowa", "Maine", "Idaho", "Nevada", "Oregon", "Kansas", "Alaska"]


def fitted(real, cls=NoGAN2Synthesizer):
    return fit(cls, real, detect_metadata({"table": real}))


def synthetic(real, cls=NoGAN2Synthesizer):
    return sample(fitted(real, cls), len(real))


def wander(rng, shape, persistence):
    return lfilter([1], [1, -persistence], rng.normal(size=shape))


def lagged(frame, name, key, lag):
    values = frame[name].astype(float)
    return values.corr(values.groupby(frame[key]).shift(lag))


@pytest.mark.parametrize("cls", [NoGAN2Synthesizer, BetaIPFSynthesizer])
def test_numbers_labels_and_nulls_persist_along_a_unit(cls, rng):
    real = pd.DataFrame(
        {"person_id": np.repeat(np.arange(250), 12), "year": np.tile(np.arange(2001, 2013), 250)}
    )
    real["mood"] = wander(rng, (250, 12), 0.7).ravel().round(2)
    real["is_renting"] = wander(rng, (250, 12), 0.85).ravel() > 0.5
    real["pay"] = pd.Series(rng.normal(30, 4, 3000).round(1)).where(wander(rng, (250, 12), 0.85).ravel() < 1)
    real, made = (one.assign(no_pay=one.pay.isna()) for one in (real, synthetic(real, cls)))
    for name, lag in [("mood", 1), ("mood", 4), ("is_renting", 1), ("no_pay", 1), ("pay", 1)]:
        assert lagged(made, name, "person_id", lag) == pytest.approx(
            lagged(real, name, "person_id", lag), abs=0.08
        )
    assert made.mood.quantile([0.1, 0.5, 0.9]).tolist() == pytest.approx(
        real.mood.quantile([0.1, 0.5, 0.9]), abs=0.1
    )


def test_rows_keep_their_order_where_no_number_gives_it(rng):
    grades = ["K", "1", "2", "3"]
    real = pd.DataFrame({"pupil_id": np.repeat(np.arange(200), 4), "grade": grades * 200})
    real["score"] = (np.tile([0, 3, 6, 9], 200) + rng.normal(size=800)).round(2)
    assert synthetic(real).grade.tolist() == grades * 200
    real["score"] += rng.normal(0, 2, 800).round(2)
    made = synthetic(real.drop(columns="grade"))
    assert made.score.groupby(made.index % 4).mean().tolist() == pytest.approx([0, 3, 6, 9], abs=0.6)


def test_bare_numbers_with_a_row_at_each_time_are_subjects_but_ages_are_not(rng):
    real = pd.DataFrame({"x": np.repeat(np.arange(30, 60), 12), "week": np.tile(np.arange(1, 13), 30)})
    chicks = real.assign(mass=(np.repeat(rng.normal(50, 9, 30), 12) + rng.normal(size=360)).round(1))
    assert not synthetic(chicks).x.isin(real.x).any()
    deaths = real.assign(rate=(real.x + rng.normal(size=360)).round(1))
    assert synthetic(deaths).x.isin(real.x).all()


@pytest.fixture(scope="module")
def states():
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"year": np.repeat(np.arange(1980, 2020), 10), "state": STATES * 40})
    logarithms = rng.normal(5, 1, 10) + 0.1 * wander(rng, (10, 40), 0.8).T + rng.normal(0, 0.2, (40, 1))
    return real.assign(
        area=np.tile(rng.integers(900, 9000, 10), 40), sales=np.exp(logarithms).ravel().round(1)
    )


def test_places_keep_their_names_their_sizes_and_their_years(states, tmp_path):
    fitted(states).save(tmp_path / "states.pkl")
    synthesizer = load(tmp_path / "states.pkl")
    made = sample(synthesizer, 400)
    pd.testing.assert_frame_equal(made.drop(columns="sales"), states.drop(columns="sales"))
    real, drawn = (np.log(one.pivot(index="year", columns="state", values="sales")) for one in (states, made))
    assert drawn.mean().corr(real.mean()) > 0.97
    assert drawn.mean(axis=1).corr(real.mean(axis=1)) > 0.85
    assert (made.sales == states.sales).mean() < 0.05
    assert sample(synthesizer, 100).groupby("state").size().sort_values().tolist() == [20, 40, 40]
    with pytest.warns(UserWarning, match="too many"):
        assert sample(synthesizer, 1200).groupby(["state", "year"]).size().eq(3).all()


def test_a_lone_series_keeps_its_cycle_trend_and_memory_but_not_its_path(rng):
    hours = np.arange(24 * 60)
    expected = 8 * np.sin(hours * 2 * np.pi / 24) + hours / 100
    real = pd.DataFrame({"at": pd.date_range("2021-03-01 00:30", periods=len(hours), freq="h")})
    real["load"] = (50 + expected + wander(rng, len(hours), 0.8)).round(2)
    made = synthetic(real)
    assert made["at"].equals(real["at"])
    own, drawn = (one.load - 50 - expected for one in (real, made))
    assert drawn.std() == pytest.approx(own.std(), rel=0.2)
    assert drawn.autocorr() == pytest.approx(own.autocorr(), abs=0.07)
    assert abs(drawn.corr(own)) < 0.25


def test_a_year_and_its_month_are_one_time_and_a_running_count_never_falls(rng):
    index = pd.MultiIndex.from_product(
        [STATES, range(2010, 2018), range(1, 13)], names=["state", "year", "month"]
    )
    real = index.to_frame(index=False)
    real["cases"] = rng.poisson(rng.integers(5, 50, (10, 1)), (10, 96)).cumsum(1).ravel()
    real["has_law"] = (np.arange(96) > rng.integers(20, 70, (10, 1))).ravel()
    made = synthetic(real)
    pd.testing.assert_frame_equal(made[index.names], real[index.names])
    assert made.groupby("state").cases.diff().min() >= 0
    assert made.cases.corr(real.cases) > 0.9
    assert made.has_law.mean() == pytest.approx(real.has_law.mean(), abs=0.03)


def test_a_cycle_of_any_length_is_found(rng):
    wave = np.sin(np.arange(900) * 2 * np.pi / 37.3)
    made = synthetic(
        pd.DataFrame({"step": np.arange(900) * 0.5, "x": (wave + rng.normal(0, 0.5, 900)).round(2)})
    )
    assert np.polyfit(wave, made.x, 1)[0] == pytest.approx(1, abs=0.15)


def test_calm_and_wild_stretches_stay(rng):
    real = pd.DataFrame({"date": pd.bdate_range("2010-01-01", periods=3000)})
    real["change"] = (np.exp(0.12 * wander(rng, 3000, 0.97)) * rng.normal(size=3000)).round(3)
    made = synthetic(real)
    sizes = [one.change.abs().rank() for one in (real, made)]
    assert sizes[1].autocorr(3) == pytest.approx(sizes[0].autocorr(3), abs=0.07)
    assert abs(made.change.autocorr()) < 0.08


def test_dated_rows_that_are_no_series_are_drawn_one_by_one(rng):
    real = pd.DataFrame(
        {"date": pd.date_range("2020-01-01", periods=400), "x": rng.normal(size=400).round(2)}
    )
    assert np.ptp(sample(fitted(real), 40).date).days > 250
