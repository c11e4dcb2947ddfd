"""A marginal keeps its column's total and spread, and no extreme can be worked out from it."""

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2.columns.codecs import Formatting, QuantityCodec
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.sums import Curve
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.fitting import fit_table
from sdv_nogan2.model.summary import summarise

SHAPES = {
    "normal": lambda rng, n: rng.normal(50, 10, n),
    "lognormal": lambda rng, n: rng.lognormal(5, 1.5, n).round(2),
    "pareto": lambda rng, n: (100 * rng.pareto(1.8, n)).round(),
    "losses": lambda rng, n: -rng.lognormal(5, 1.5, n).round(2),
    "claims": lambda rng, n: rng.lognormal(7, 1.2, n).round() * (rng.random(n) < 0.08),
    "gaps": lambda rng, n: np.where(rng.random(n) < 0.3, np.nan, rng.lognormal(0, 1.3, n)),
    "counts": lambda rng, n: rng.negative_binomial(0.3, 0.05, n),
    "round": lambda rng, n: rng.lognormal(6, 1.2, n).round(-1) + 5 * (rng.random(n) < 0.1),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def codec_of(numbers, units=None, **formatting):
    column = pd.Series(numbers, name="x")
    units = units or Units.single(len(column))
    return QuantityCodec.fit(column, NumberForm.learn(column, True), units, Formatting(**formatting))


def drawn(codec, n_rows=20_000):
    amounts = codec.measure(codec.marginal.quantiles((np.arange(n_rows) + 0.5) / n_rows))
    return amounts[~np.isnan(amounts)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n_rows", [300, 3000])
def test_the_mean_and_about_the_spread_are_kept(shape, n_rows):
    means = []
    spreads = []
    for seed in range(12):
        real = SHAPES[shape](np.random.default_rng(seed), n_rows)
        codec = codec_of(real)
        made = drawn(codec)
        assert np.nanmin(real) <= made.min() and made.max() <= np.nanmax(real)
        if not codec.shortfall:
            means.append(made.mean() / np.nanmean(real))
            spreads.append(made.std() / np.nanstd(real))
    assert len(means) >= 10
    assert np.median(np.abs(np.subtract(means, 1))) < 0.01 and max(means) < 1.04
    assert 0.85 < np.mean(spreads) < 1.03


def test_a_sample_of_the_same_size_keeps_the_total_at_any_phase(rng):
    real = np.append(rng.lognormal(8, 1, 200), [2e5, 3e5, 9e5]).round()
    codec = codec_of(real)
    for phase in (0.01, 0.99):
        made = codec.measure(codec.marginal.quantiles((np.arange(len(real)) + phase) / len(real)))
        assert made.sum() == pytest.approx(real.sum(), rel=0.1)


def test_clock_times_stay_on_round_minutes(rng):
    minutes = np.where(rng.random(500) < 0.7, 5 * rng.integers(120, 200, 500), rng.integers(600, 1000, 500))
    frame = pd.DataFrame({"caught": [f"{minute // 60}:{minute % 60:02}" for minute in minutes]})
    made = fit_table(frame).model.sample(2000)["caught"]
    assert made.str[-1].isin(["0", "5"]).mean() == pytest.approx(np.mean(minutes % 5 == 0), abs=0.05)


def test_units_with_many_rows_keep_their_total(rng):
    labels = np.repeat(np.arange(400), rng.integers(1, 9, 400))
    real = (rng.lognormal(5, 1.2, 400)[labels] * rng.lognormal(0, 0.3, len(labels))).round(2)
    made = drawn(codec_of(real, Units.labelled(labels)))
    assert made.mean() == pytest.approx(real.mean(), rel=0.02)
    assert made.max() < real.max()


@pytest.mark.parametrize("n_claims", [5, 6, 10, 12, 30])
def test_a_few_claims_among_zeros_keep_their_sum(n_claims, rng):
    claims = rng.uniform(4e4, 9e4, n_claims).round()
    made = drawn(codec_of(np.append(np.zeros(1000 - n_claims), claims)), 1000)
    assert np.count_nonzero(made) == n_claims
    assert made.sum() == pytest.approx(claims.sum(), rel=0.03)
    assert not np.isin(made, claims).any()


def test_under_five_claims_are_withheld():
    codec = codec_of(np.append(np.zeros(996), [41_000, 52_000, 67_000, 88_000]))
    assert not drawn(codec).any() and codec.shortfall == 0.3


def test_odd_codes_are_not_joined_by_a_curve():
    made = drawn(codec_of(np.concatenate([np.repeat([1, 2, 3, 4, 5], 100), [-9] * 3, [98, 99, 99]])))
    assert set(made) == {1, 2, 3, 4, 5}


def test_many_extremes_give_one_marginal(rng):
    """So even someone who knows all the other values learns only a wide range for the greatest."""
    rest = rng.lognormal(5, 1.5, 500).round(2)
    extremes = (rest.max() * np.linspace(1.5, 3, 40)).round(2)
    codecs = [codec_of(np.append(rest, extreme)) for extreme in extremes]
    assert 2 <= len({(codec.high.tobytes(), codec.counts.tobytes()) for codec in codecs}) <= 7
    assert all(codec.extent[1] < 0.9 * extreme for codec, extreme in zip(codecs, extremes, strict=True))


@pytest.mark.parametrize("giants", [[9e6], [9e6, 8e6]])
def test_units_that_dwarf_the_rest_are_capped_and_the_summary_says_so(giants, rng):
    rest = rng.lognormal(8, 0.5, 500).round()
    frame = pd.DataFrame({"pay": np.append(rest, giants), "age": rng.integers(20, 70, 500 + len(giants))})
    model = fit_table(frame).model
    assert model.sample(5000)["pay"].max() < rest.max()
    reasons = summarise(model, frame.columns, {}, [])["Reason"]
    assert "over 30% from its total" in reasons[0] and "total" not in reasons[1]


@pytest.mark.parametrize("n_rows", [1, 30, 3000])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_giant_is_capped_however_many_rows_it_has(n_rows, sign, rng):
    rest = rng.lognormal(8, 0.5, 500).round()
    labels = np.append(np.arange(500) // 2, np.full(n_rows, 500))
    codec = codec_of(sign * np.append(rest, np.full(n_rows, 9e6)), Units.labelled(labels))
    assert np.abs(codec.extent).max() < rest.max()


def test_trailing_past_the_range_does_not_inflate_a_heavy_tail(rng):
    real = rng.lognormal(5, 1.5, 1000).round(2)
    made = drawn(codec_of(real, within_range=False), 100_000)
    assert made.max() > real.max()
    assert made.mean() == pytest.approx(real.mean(), rel=0.04)


def test_a_slip_of_many_decimals_leaves_round_amounts_round(rng):
    real = np.append(rng.lognormal(12, 0.7, 800).round(-3) + 250 * (rng.random(800) < 0.1), 1e-7)
    made = drawn(codec_of(real))
    assert (made % 1 == 0).all()
    assert (made % 1000 == 0).mean() > 0.8


def test_the_sums_of_a_curve_are_those_of_evenly_spread_rows():
    curve = Curve(np.array([0.0, 2, 10, 11]), np.array([0.0, 4, 4, 7]))
    assert curve.sums().tolist() == [0, 4, 4, 35.5]
