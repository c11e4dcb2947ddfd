"""Raking, against probabilities that are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.engine.counts.effects import MainEffects
from sdv_nogan2.engine.counts.features import Plain
from sdv_nogan2.engine.counts.forecast import Forecast
from sdv_nogan2.engine.counts.lanes import padded
from sdv_nogan2.engine.counts.raking import Raker
from sdv_nogan2.engine.units import MIN_GROUP, Units
from tests.engine.counts.support import encoded_of, evidence


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rake(rng, *columns, exclusions=None, units=None):
    """Each row's probability of each category of the last column, and the gain from each other column."""
    encoded = encoded_of(*columns, units=units)
    binning, (inputs, scrutiny) = encoded.binnings[-1], evidence(encoded)
    running = np.ones((encoded.n_rows, padded(binning.n_bins)), np.float32)
    forecast, features = (
        Forecast(binning, encoded.bins(len(columns) - 1), running),
        [*map(Plain, range(len(columns) - 1))],
    )
    raker = Raker(forecast, inputs, scrutiny, rng)
    effects = MainEffects(forecast, encoded, features, np.zeros(len(features), bool), scrutiny)
    weights = np.exp(raker.fit(exclusions or {}, effects).predict(inputs))[:, : binning.n_bins]
    probabilities = weights / weights.sum(1, keepdims=True)
    # The forest must give again what was raked step by step, but for the rounding of the effects.
    np.testing.assert_allclose(probabilities, forecast.probabilities()[:, : binning.n_bins], atol=0.01)
    return probabilities[:, binning.bins], raker.gains


def drawn_from(truth, rng):
    return np.argmax(truth / rng.exponential(size=truth.shape), 1)


@given(st.integers(0, 2**32))
def test_a_planted_table_is_recovered_with_its_margin(seed):
    rng = np.random.default_rng(seed)
    parent, noise = rng.integers(4, size=(2, 4000))
    truth = rng.dirichlet(np.full(5, 2), 4)[parent]
    column = drawn_from(truth, rng)
    probabilities, gains = rake(rng, parent, noise, column)
    assert np.abs(probabilities - truth).mean() < 0.02 and gains[0] > 5 * gains[1]
    np.testing.assert_allclose(probabilities.sum(0), np.bincount(column), rtol=0.01)


def test_an_interaction_is_recovered(rng):
    x, group = rng.random(4000), rng.integers(3, size=4000)
    truth = np.where(((x > 0.5) & (group == 1))[:, None], [0.1, 0.9], [0.8, 0.2])
    assert np.abs(rake(rng, x, group, drawn_from(truth, rng))[0] - truth).mean() < 0.03


def test_noise_is_not_memorised(rng):
    *parents, column = rng.integers(8, size=(6, 2000))
    probabilities, _ = rake(rng, *parents, column)
    assert probabilities[np.arange(2000), column].mean() < 1.03 / 8


@pytest.mark.parametrize("rows_each", [1, 20])
def test_a_category_of_a_few_units_is_tied_to_nothing(rng, rows_each):
    people = np.arange(300).repeat(rows_each)
    is_rare = people < MIN_GROUP - 1
    parent = (people < 30).astype(int)
    column = np.where(is_rare, 2, rng.integers(2, size=len(people)))
    rare = rake(rng, parent, column, units=Units.labelled(people))[0][:, 2]
    # In the rows it occurs under one parent alone. Here it moves only as the other categories do.
    assert rare.max() < 1.5 * rare.min()


def test_an_exclusion_stands(rng):
    parent = (rng.random(1000) < 0.3).astype(int)
    column = (rng.random(1000) < 0.4) * (1 - parent)
    probabilities, _ = rake(rng, parent, column, exclusions={0: np.array([[0, 0], [0, -60.0]])})
    assert probabilities[parent == 1, 1].max() < 1e-20
    assert probabilities[parent == 0, 1] == pytest.approx(column[parent == 0].mean(), abs=0.01)
