"""Autocorrelations, cycles and transitions, real beside synthetic."""

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import NoGAN2Synthesizer, check, compare, detect_metadata
from tests.synthesizers.support import fit, sample


@pytest.fixture(scope="module")
def readings():
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"at": pd.date_range("2021-01-01", periods=720, freq="h")})
    real["load"] = (10 * np.sin(real["at"].dt.hour * np.pi / 12) + rng.normal(size=720)).round(2)
    return real.assign(mode=np.array(["<idle>", "run", "stop"])[np.cumsum(rng.random(720) < 0.2) % 3])


def test_a_shuffled_series_has_lost_them(readings, tmp_path):
    shuffled = readings.sample(frac=1, random_state=0).assign(at=readings["at"].to_numpy())
    result = check(readings, shuffled)
    figures = result.over_time.set_index("measure")
    ranks = readings.load.rank(pct=True)
    assert figures.real["at lag 1"] == pytest.approx(ranks.autocorr())
    hourly = ranks.groupby(readings["at"].dt.hour).mean()
    cycle = f"{hourly.idxmax()}:00 less {hourly.idxmin()}:00"
    assert figures.real[cycle] == pytest.approx(np.ptp(hourly))
    assert figures.real["run to run"] == pytest.approx(
        readings["mode"].shift(-1)[readings["mode"] == "run"].dropna().eq("run").mean()
    )
    assert (abs(figures.real - figures.synthetic) > 0.2).all()
    assert f"load, cycle {cycle}" in str(result)
    result.save_note(tmp_path / "note.html")
    assert "&lt;idle&gt; to &lt;idle&gt;" in (tmp_path / "note.html").read_text(encoding="utf-8")


def test_our_series_keeps_them_in_each_copy(readings):
    made = sample(fit(NoGAN2Synthesizer, readings, detect_metadata({"table": readings})), 1440)
    result = check(readings, made)
    assert result.faults.empty
    assert result.over_time.synthetic.tolist() == pytest.approx(result.over_time.real.tolist(), abs=0.12)


@pytest.mark.parametrize("frequency", ["M", "Q"])
def test_a_full_calendar_is_no_leak(readings, frequency):
    periods = pd.period_range("1950", periods=200, freq=frequency).astype(str)
    real, fresh = (
        readings[start : start + 200].drop(columns="at").assign(period=periods) for start in (0, 240)
    )
    assert "leak" not in check(real, fresh).faults["kind"].tolist()


def test_lone_rows_have_none(readings):
    assert check(readings.drop(columns="at"), readings.drop(columns="at")).over_time.empty


def test_the_report_of_a_panel_has_them(tmp_path):
    rng = np.random.default_rng(0)
    real = pd.DataFrame(
        {"person_id": np.repeat(np.arange(100), 6), "year": np.tile(np.arange(2010, 2016), 100)}
    )
    real["pay"] = rng.normal(size=(100, 6)).cumsum(1).ravel().round(2)
    compare(real, synthesizers=[NoGAN2Synthesizer], verbose=False).save_report(tmp_path / "report.html")
    assert "pay, autocorrelation at lag 1" in (tmp_path / "report.html").read_text(encoding="utf-8")
