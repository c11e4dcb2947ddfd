"""Chance that carries on from one row of a unit to the next.

A column is drawn by inverting each row's own distribution at a random level. A *track* makes the levels of a unit's
successive rows alike, and leaves each of them uniform. So a row follows the same model as a lone row would, and its
column persists all the same. For numbers this is a Gaussian copula regression (Masarotto and Varin, 2012).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import toeplitz
from scipy.linalg.lapack import dtbtrs
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata


class TrackLevels(NamedTuple):
    """For each row, in [0, 1)."""

    of_values: np.ndarray
    of_nulls: np.ndarray  # a number's nulls run on in their own way

    @classmethod
    def draw(cls, noise: np.ndarray, rng: np.random.Generator) -> "TrackLevels":
        """`noise` is as `Track.draw` gives it."""
        centres, spreads, of_nulls = noise
        scores = centres + spreads * rng.standard_normal(len(centres))
        return cls(ndtr(scores.clip(-5, 5)), of_nulls)


class Track(NamedTuple):
    correlations: np.ndarray  # of normal scores, at lags from 0. Labels have only the first
    stay_share: float = (
        0.0  # of the rows that keep the last one's level: for a label, or for a number's nulls
    )
    volatility: float = 0.0  # the standard deviation of the logarithm of the shocks' size
    volatility_persistence: float = 0.0
    is_ordered: bool = True

    def draw(self, places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(3, rows) for whole units: the centre and spread of each row's normal score, and its level for a null.

        As much as can be is left in the spread, so that a row can be drawn again without leaving its track.
        """
        staying = _staying_levels(places, self.stay_share, rng)
        if not self.is_ordered:
            return np.array([ndtri(staying), np.zeros(len(places)), staying])
        own_share = np.linalg.eigvalsh(toeplitz(self.correlations))[0] / 2 * (not self.volatility)
        shared = np.r_[1, self.correlations[1:] / (1 - own_share)]
        centres = self._scores(shared, places, rng) * np.sqrt(1 - own_share)
        return np.array([centres, np.full(len(places), np.sqrt(own_share)), staying])

    def _scores(self, correlations: np.ndarray, places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        shocks = rng.standard_normal(len(places))
        if not self.volatility:
            return autoregress(correlations, places, shocks)
        swings = autoregress(
            np.array([1, self.volatility_persistence]), places, rng.standard_normal(len(places))
        )
        sizes = np.exp(self.volatility * swings - self.volatility**2)
        scores = autoregress(correlations, places, np.where(places > 0, sizes, 1) * shocks)
        # Their tails are too long for a normal's.
        return ndtri((rankdata(scores) - 0.5) / len(scores))


def autoregress(correlations: np.ndarray, places: np.ndarray, shocks: np.ndarray) -> np.ndarray:
    """Turn independent `shocks` into a stationary series for each unit, with these correlations at its first lags."""
    n_lags = len(correlations)
    whitening = np.linalg.inv(np.linalg.cholesky(toeplitz(correlations)))
    orders = np.minimum(places, n_lags - 1)
    bands = np.zeros((n_lags, len(places)), order="F")
    for lag in range(min(n_lags, len(places))):
        weights = np.r_[np.zeros(lag), whitening.diagonal(-lag)]
        bands[lag, : len(places) - lag] = weights[orders[lag:]]
    return dtbtrs(bands, shocks, uplo="L")[0]


def _staying_levels(places: np.ndarray, stay_share: float, rng: np.random.Generator) -> np.ndarray:
    is_new = (places == 0) | (rng.random(len(places)) >= stay_share)
    return rng.uniform(1e-6, 1 - 1e-6, len(places))[np.cumsum(is_new) - 1]


def invert(weights: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (rows, bins) weights and (any, rows) levels, the bin at each level and the share of it that is passed."""
    n_rows, n_bins = weights.shape
    shares = weights / (weights.sum(1, keepdims=True, dtype=float) + 1e-300)
    shares[shares.sum(1) == 0, 0] = 1
    # Each row's distribution function starts where the last one's stops, so one search serves them all.
    edges = np.r_[0, np.cumsum(shares)]
    firsts = np.arange(n_rows) * n_bins
    points = edges[firsts] + levels.clip(1e-7, 1 - 1e-7)
    cells = np.searchsorted(edges, points, "right") - 1
    return cells - firsts, ((points - edges[cells]) / shares.ravel()[cells]).clip(0, 1 - 1e-9)
