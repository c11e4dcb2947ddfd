"""Columns that keep an order in the training table, such as a start and its end."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import NoGAN2Synthesizer
from sdv_nogan2.columns.codecs import Formatting
from sdv_nogan2.columns.description import Description
from sdv_nogan2.engine.units import Units
from sdv_nogan2.rules.orders import find_orders
from sdv_nogan2.rules.training_table import Column, TrainingTable
from sdv_nogan2.sdv_versions import unwrap
from tests.synthesizers.support import describe, fit, given, remaining, sample, twin


def stays(rng, n_rows):
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1000, size=n_rows), "D")
    end = start + pd.to_timedelta(rng.geometric(0.25, n_rows) - 1, "D")
    return pd.DataFrame({"start": start, "end": end.where(start < "2022-08-01")})


@pytest.mark.parametrize("n_rows", [300, 4000])
def test_no_stay_ends_before_it_starts(cls, rng, n_rows):
    frame = stays(rng, n_rows)
    rows = twin(cls, frame)
    assert not (rows.end < rows.start).any()
    assert rows.end.isna().sum() == frame.end.isna().sum()
    assert (rows.end - rows.start).median() <= pd.Timedelta(days=7)


def test_dates_of_different_forms(cls, rng):
    days = pd.bdate_range("2021-01-01", periods=300)[rng.integers(300, size=1000)]
    paid = days + pd.to_timedelta(rng.exponential(4e5, 1000).round() + 1, "s")
    frame = pd.DataFrame({"billed": days.strftime("%d/%m/%Y"), "paid": paid})
    metadata = describe(frame, billed={"sdtype": "datetime", "datetime_format": "%d/%m/%Y"})
    rows = twin(cls, frame, 3000, metadata)
    assert (pd.to_datetime(rows.billed, format="%d/%m/%Y") < rows.paid).all()


def test_swaps_keep_the_counts_and_the_share_of_ties(cls, rng):
    tried = rng.integers(1, 12, 1500)
    frame = pd.DataFrame({"tried": tried, "passed": rng.binomial(tried, 0.8)})
    rows = twin(cls, frame)
    assert (rows.passed <= rows.tried).all()
    assert (rows.passed == rows.tried).mean() == pytest.approx((frame.passed == tried).mean(), abs=0.04)
    for name in frame:
        assert rows[name].value_counts().sub(frame[name].value_counts()).abs().max() <= 1


def test_a_value_between_two_others(cls, rng):
    low, middle, high = np.sort(rng.normal(size=(3, 800)) + 5 * rng.normal(size=800), 0)
    rows = twin(
        cls, pd.DataFrame({"low": (low - 0.1).round(1), "high": (high + 0.1).round(1), "middle": middle})
    )
    # Far out, the two limits can fall in a gap between the column's values.
    assert ((rows.low < rows.middle) & (rows.middle < rows.high)).all()


def test_a_limit_beyond_every_real_value_gives_the_nearest_allowed_one(cls, rng):
    days = pd.bdate_range("2021-01-04", periods=400)
    first = rng.integers(250, size=1500)
    frame = pd.DataFrame({"start": days[first], "end": days[first + rng.integers(1, 120, 1500)]})
    synthesizer = fit(cls, frame)
    late = pd.DataFrame({"start": pd.to_datetime(["2023-03-02", "2023-03-03"]), "end": pd.NaT})
    filled = unwrap(synthesizer.fill_missing(late))
    assert filled.end.tolist() == [pd.Timestamp("2023-03-03"), pd.Timestamp("2023-03-06")]


def test_orders_hold_under_conditions(cls, rng):
    frame = stays(rng, 1500).dropna()
    synthesizer, day = fit(cls, frame), pd.Timestamp("2021-03-01")
    holes = frame.assign(end=frame.end.mask(rng.random(len(frame)) < 0.5))
    for rows in (
        given(synthesizer, 300, start=day),
        given(synthesizer, 300, end=day),
        remaining(synthesizer, frame[["end"]][frame.end > "2020-02-01"]),
        unwrap(synthesizer.fill_missing(holes)),
        sample(synthesizer, 1),
    ):
        assert (rows.start <= rows.end).all()


def test_an_order_with_exceptions_is_not_imposed(rng):
    x = rng.normal(size=3000)
    rows = twin(NoGAN2Synthesizer, pd.DataFrame({"x": x, "y": x + rng.normal(1.6, 1, 3000)}))
    assert (rows.y < rows.x).mean() == pytest.approx(0.055, abs=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_finding_against_every_pair(seed):
    rng = np.random.default_rng(seed)
    steps = rng.poisson(rng.choice([0.5, 2], 4), (400, 4))
    frame = pd.DataFrame(rng.permutation((rng.integers(30, size=(400, 1)) + steps.cumsum(1)).T).T)
    frame = frame.assign(noise=rng.integers(30, size=400), far=rng.integers(500, 600, 400)).rename(
        columns=str
    )
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    rows = np.arange(400)
    training = TrainingTable(
        [Column(frame[name], Description()) for name in frame], Units.single(400), rows, Formatting(), 2
    )
    find_orders(training)
    expected = {
        (a, b) for a, b in permutations(range(5), 2) if not (frame.iloc[:, a] > frame.iloc[:, b]).any()
    }
    assert len(expected) == 6 and {(order.lesser, order.greater) for order in training.rules} == expected
