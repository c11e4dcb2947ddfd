"""Chance that carries on along a unit."""

import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.stats import kstest

from sdv_nogan2.engine.counts.tracks import Track, TrackLevels, autoregress, invert
from sdv_nogan2.engine.sizes import places_in


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_series_is_its_shocks_times_the_root_of_its_correlations(rng):
    correlations = np.array([1, 0.8, 0.5, 0.3])
    sizes = np.array([4, 1, 3, 2])
    shocks = rng.normal(size=10)
    root = np.linalg.cholesky(toeplitz(correlations))
    naive = [root[: len(part), : len(part)] @ part for part in np.split(shocks, np.cumsum(sizes)[:-1])]
    assert autoregress(correlations, places_in(sizes), shocks) == pytest.approx(np.concatenate(naive))


@pytest.mark.parametrize(
    "track",
    [
        Track(np.array([1, 0.6, 0.1])),
        Track(np.array([1, 0.6]), 0, 0.5, 0.9),
        Track(np.ones(1), 0.6, is_ordered=False),
    ],
)
def test_levels_are_uniform_and_alike_only_within_a_unit(track, rng):
    levels = TrackLevels.draw(track.draw(places_in(np.full(2000, 10)), rng), rng).of_values.reshape(-1, 10)
    assert kstest(levels[:, 7], "uniform").statistic < 0.04
    assert np.corrcoef(levels[:, 6], levels[:, 7])[0, 1] == pytest.approx(0.6, abs=0.07)
    assert abs(np.corrcoef(levels[:-1, -1], levels[1:, 0])[0, 1]) < 0.07


def test_inverting_agrees_with_a_search_of_each_row(rng):
    weights = rng.random((50, 6)) * (rng.random((50, 6)) < 0.7) + [0, 0, 0.1, 0, 0, 0]
    levels = rng.random((3, 50))
    bins, fractions = invert(weights, levels)
    for row, own in enumerate(weights):
        edges = np.r_[0, np.cumsum(own)] / own.sum()
        assert bins[:, row].tolist() == (np.searchsorted(edges, levels[:, row]) - 1).tolist()
        assert np.interp(bins[:, row] + fractions[:, row], np.arange(7), edges) == pytest.approx(
            levels[:, row]
        )
