"""Regression and location, against naive twins and planted truths."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import LOGARITHM, RAW
from sdv_nogan2.engine.counts.location import choose_trend, fit_location
from sdv_nogan2.engine.counts.number_line import NumberLine
from sdv_nogan2.engine.counts.regression import _select, _solve_robustly
from sdv_nogan2.engine.units import MIN_GROUP
from tests.engine.counts.support import encoded_of, evidence

seeds = st.integers(0, 2**32)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def trend_of(encoded):
    *parents, last = range(len(encoded.binnings))
    return choose_trend(encoded, last, parents, tuning.DEFAULT_REGULARISATION)


def located(encoded, rng):
    inputs, scrutiny = evidence(encoded)
    location, gains = fit_location(encoded, trend_of(encoded), inputs, scrutiny, rng)
    return location, location.place(encoded, inputs), gains


@given(seeds)
def test_forward_selection_equals_refitting_every_candidate(seed):
    rng = np.random.default_rng(seed)
    terms = rng.normal(size=(8, 8)) @ rng.normal(size=(8, 300))
    target = (rng.normal(size=8) * (rng.random(8) < 0.5)) @ terms + rng.normal(size=300)

    def left_over(chosen):
        design = np.vstack([np.ones(300), terms[chosen]]).T
        return np.var(target - design @ np.linalg.lstsq(design, target, rcond=None)[0])

    expected, least_gain = [], tuning.TERM_PENALTY * np.log(301) / 300
    while rest := [term for term in range(8) if term not in expected]:
        best = min(rest, key=lambda term: left_over([*expected, term]))
        if left_over([*expected, best]) >= (1 - least_gain) * left_over(expected):
            break
        expected.append(best)
    assert _select(np.cov(np.vstack([terms, target])), -1, np.full(8, 300), 0).tolist() == expected


@given(seeds)
def test_outliers_bend_least_squares_and_not_its_reweighting(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(1, 400))
    y = 1 + 2 * x[0] + rng.normal(0, 0.1, 400) + 50 * (np.arange(400) < 8)
    np.testing.assert_allclose(_solve_robustly(x, y, 1)[0], np.polyfit(x[0], y, 1)[::-1])
    np.testing.assert_allclose(_solve_robustly(x, y, tuning.PASSES)[0], [1, 2], atol=0.03)


def test_a_sum_is_found_among_noise_and_is_exact(rng):
    a, noise, b = rng.gamma(2, size=(3, 1000))
    encoded = encoded_of(a, noise, b, a + 2 * b)
    location, _, _ = located(encoded, rng)
    assert location.is_exact and location.regression.space == RAW
    assert np.abs(location.regression.residuals(encoded)).max() < 1e-6


def test_factors_that_multiply_are_fitted_in_logarithms(rng):
    a, b, noise = rng.uniform(1, 30, (3, 2000))
    centre = trend_of(encoded_of(a, b, noise, a * b**2 * rng.lognormal(0, 0.1, 2000))).centre
    assert centre.space == LOGARITHM and centre.inputs == [0, 1]


def test_noise_earns_no_term_and_few_rows_no_trend(rng):
    trend = trend_of(encoded_of(*rng.normal(size=(6, 1000))))
    assert trend.centre.inputs == trend.spread.inputs == []
    assert trend_of(encoded_of(*rng.normal(size=(2, tuning.MIN_TREND_ROWS - 1)))) is None


@pytest.mark.parametrize(("size", "inputs"), [(MIN_GROUP - 1, []), (10 * MIN_GROUP, [0])])
def test_a_few_units_get_no_term_of_their_own(rng, size, inputs):
    group = (np.arange(500) < size).astype(int)
    assert trend_of(encoded_of(group, 20 * group + rng.normal(size=500))).centre.inputs == inputs


def test_the_scale_follows_a_planted_one(rng):
    x, group = rng.uniform(0, 30, 3000), rng.integers(2, size=3000)
    location, (_, scales), _ = located(encoded_of(x, group, x + rng.normal(size=3000) * 3**group), rng)
    assert not location.is_exact
    assert np.median(scales[group == 1]) / np.median(scales[group == 0]) == pytest.approx(3, rel=0.15)


def test_trees_take_up_a_step_that_no_term_can(rng):
    x, noise = rng.random((2, 3000))
    truth = 4.0 * (np.floor(6 * x) % 2)
    _, (centres, _), gains = located(encoded_of(x, noise, truth + rng.normal(size=3000)), rng)
    assert np.corrcoef(centres, truth)[0, 1] > 0.95 and gains[0] > 10 * gains[1]


def test_draws_stay_in_their_bins(rng):
    x = rng.normal(size=1000)
    encoded = encoded_of(x, x + rng.normal(size=1000))
    location, placement, _ = located(encoded, rng)
    line, bins = NumberLine(encoded.binnings[1], location.regression.space), rng.permutation(encoded.bins(1))
    positions = line.positions(location.draw(line, placement, bins, rng.random(len(bins))))
    assert (encoded.binnings[1].bins[positions.astype(int)] == bins).all()
