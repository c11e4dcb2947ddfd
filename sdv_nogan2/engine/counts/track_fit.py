"""Fit a column's track: make drawn rows differ from their unit's earlier rows by as much as real ones do.

The real rows' other columns stand as they are. So a track adds only the persistence that those do not bring.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import toeplitz
from scipy.special import ndtr

from sdv_nogan2.engine.counts.conditional import ConditionalModel
from sdv_nogan2.engine.counts.sampler import Sampler
from sdv_nogan2.engine.counts.tracks import Track
from sdv_nogan2.engine.encoded_table import EncodedTable

_MOST_ROWS = 3000
_WINDOW = 250
"""So many successive places of a long unit are read together."""

_MOST_LAGS = 14
_FEWEST_PAIRS = 20
_EVIDENCE = 3.0
"""Standard errors by which real rows must be more alike than independent draws, or less."""

_SLIGHT = 0.1
"""A weaker correlation is not worth the swaps that a track rules out."""

_SCORES = np.linspace(-3.2, 3.2, 33)
"""The normal scores at which each row's quantiles are tabulated."""

_CORRELATIONS = np.tanh(np.linspace(-1.5, 3.5, 21))
_INDEPENDENT = 6
"""The place of 0 among those."""

_MANY_BINS = 20
"""With fewer, a value says too little of its level to show the size of a shock."""


class LaggedRows(NamedTuple):
    """Rows, each beside the one that comes so many places before it in its unit."""

    later: np.ndarray
    earlier: np.ndarray

    def among(self, is_known: np.ndarray) -> "LaggedRows":
        are_known = is_known[self.later] & is_known[self.earlier]
        return LaggedRows(self.later[are_known], self.earlier[are_known])


class TrackFitter:
    """`units` and `places` say where each of the `real` rows stands."""

    def __init__(
        self, real: EncodedTable, units: np.ndarray, places: np.ndarray, rng: np.random.Generator
    ) -> None:
        keys = units * (places.max() + 1 + _MOST_LAGS) + places
        windows = pd.factorize(keys - places % _WINDOW)[0]
        rows = np.lexsort((places, rng.permutation(windows.max() + 1)[windows]))[:_MOST_ROWS]
        self._real = real.take(rows)
        self._rng = rng
        self._lags = []
        index = pd.Index(keys[rows])
        # A lag that is long for its series shows one stretch's luck.
        for lag in range(1, min(_MOST_LAGS, max(len(rows) // 10, 1)) + 1):
            earlier = index.get_indexer(keys[rows] - lag)
            self._lags.append(LaggedRows(np.flatnonzero(earlier >= 0), earlier[earlier >= 0]))

    def fit(self, model: ConditionalModel) -> Track | None:
        """None if rows that are drawn apart are as alike as real ones."""
        real = self._real
        binning = real.binnings[model.column]
        if binning.n_bins < 2 or (model.location and model.location.is_exact):
            return None
        sampler = Sampler(model, real, binning.marginal.counts, self._rng)
        shares = sampler.probabilities[:, : binning.n_bins].astype(float)
        if not binning.marginal.ordered:
            stay_share = _stay_share(shares, real.bins(model.column), self._lags[0])
            return Track(np.ones(1), stay_share, is_ordered=False) if stay_share else None

        is_known = real.positions[model.column] >= binning.marginal.has_null
        stay_share = 0.0
        if binning.marginal.has_null:
            stay_share = _stay_share(np.c_[shares[:, 0], 1 - shares[:, 0]], is_known, self._lags[0])
        lags = [pairs.among(is_known) for pairs in self._lags]
        ranks = binning.marginal.levels(real.positions[model.column])
        if not binning.marginal.is_range.any():
            ranks = binning.marginal.levels(real.segments(model.column) + 0.5)
        quantiles = _quantile_ranks(sampler)
        correlations = _correlations(ranks, quantiles, lags)
        volatility = (0.0, 0.0)
        if binning.n_bins >= _MANY_BINS and not binning.apart[int(binning.marginal.has_null) :].any():
            volatility = _volatility(_normal_scores(ranks, quantiles), correlations, lags)
        if len(correlations) == 1 and not stay_share and not volatility[0]:
            return None
        return Track(correlations, stay_share, *volatility)


def _stay_share(shares: np.ndarray, labels: np.ndarray, pairs: LaggedRows) -> float:
    """How often a level must be kept, for labels with these (rows, labels) shares to stay as often as real ones."""
    later, earlier = pairs
    if len(later) < _FEWEST_PAIRS:
        return 0.0
    highs = shares.cumsum(1)
    lows = highs - shares
    overlaps = np.minimum(highs[later], highs[earlier]) - np.maximum(lows[later], lows[earlier])
    if_kept = overlaps.clip(0).sum(1)
    by_chance = (shares[later] * shares[earlier]).sum(1)
    excess = (labels[later] == labels[earlier]) - by_chance
    stay_share = excess.sum() / max((if_kept - by_chance).sum(), 1e-9)
    if stay_share < _SLIGHT or excess.sum() < _EVIDENCE * np.linalg.norm(excess):
        return 0.0
    return float(min(stay_share, 1))


def _quantile_ranks(sampler: Sampler) -> np.ndarray:
    """(scores, rows): the rank in its column of each row's value at each of `_SCORES`, where it is not null."""
    marginal = sampler.binning.marginal
    positions = sampler.quantiles(np.repeat(ndtr(_SCORES)[:, None], sampler.encoded.n_rows, axis=1))
    if not marginal.is_range.any():
        positions = np.floor(positions) + 0.5
    return marginal.levels(positions)


def _correlations(ranks: np.ndarray, quantiles: np.ndarray, lags: list[LaggedRows]) -> np.ndarray:
    """At each lag from 0, the one that gives the real mean squared change. They stop where no series could go on."""
    squares, products = _moments_of_hats()
    correlations = [1.0]
    for later, earlier in lags:
        if len(later) < _FEWEST_PAIRS:
            break
        now = quantiles[:, later]
        before = quantiles[:, earlier]
        drawn = squares @ (now @ now.T + before @ before.T).ravel() - 2 * products @ (now @ before.T).ravel()
        changes = (ranks[later] - ranks[earlier]) ** 2
        correlation = float(np.interp(-changes.sum(), -drawn, _CORRELATIONS))
        if len(correlations) == 1:
            error = changes.std() * np.sqrt(len(changes))
            if abs(correlation) < _SLIGHT or abs(drawn[_INDEPENDENT] - changes.sum()) < _EVIDENCE * error:
                break
        elif np.linalg.eigvalsh(toeplitz([*correlations, correlation]))[0] < (1 - abs(correlations[1])) / 50:
            break
        correlations.append(correlation)
    return np.array(correlations)


@cache
def _moments_of_hats() -> tuple[np.ndarray, np.ndarray]:
    """Two (correlations, scores * scores) tables, for functions that are interpolated between `_SCORES`.

    They give the mean product of two such functions of one normal score, and of two correlated scores.
    """
    fine = np.linspace(-4, 4, 241)
    hats = np.array([np.interp(fine, _SCORES, corner) for corner in np.eye(len(_SCORES))])
    squares = []
    products = []
    for correlation in _CORRELATIONS:
        distances = np.add.outer(fine**2, fine**2) - 2 * correlation * np.outer(fine, fine)
        joint = np.exp(-np.minimum(distances / (2 - 2 * correlation**2), 100))
        joint /= joint.sum()
        squares.append((hats * joint.sum(1) @ hats.T).ravel())
        products.append((hats @ joint @ hats.T).ravel())
    return np.array(squares), np.array(products)


def _normal_scores(ranks: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """The score at which each row has its real rank."""
    rows = np.arange(len(ranks))
    above = (quantiles < ranks).sum(0).clip(1, len(_SCORES) - 1)
    low = quantiles[above - 1, rows]
    passed = (ranks - low) / (quantiles[above, rows] - low + 1e-12)
    return np.interp(above - 1 + passed.clip(0, 1), np.arange(len(_SCORES)), _SCORES)


def _volatility(scores: np.ndarray, correlations: np.ndarray, lags: list[LaggedRows]) -> tuple[float, float]:
    """Its size and persistence, from the covariances of the shocks' log sizes (Harvey, Ruiz and Shephard, 1994)."""
    later, earlier = lags[0]
    if len(lags[-1].later) < _FEWEST_PAIRS or len(lags) < _MOST_LAGS:
        return 0.0, 0.0
    shocks = np.abs(scores[later] - np.r_[correlations, 0][1] * scores[earlier])
    logarithms = np.log(shocks + 0.05 * shocks.mean() + 1e-12)
    sizes = np.zeros(len(scores))
    sizes[later] = logarithms - logarithms.mean()
    # Neighbouring shocks share a value, and so its rounding.
    products = [sizes[pairs.later] * sizes[pairs.earlier] for pairs in lags[1:]]
    half = len(products) // 2
    near = np.concatenate(products[:half])
    far = np.concatenate(products[half:])
    if near.sum() < _EVIDENCE * np.linalg.norm(near):
        return 0.0, 0.0
    persistence = float(np.clip((max(far.mean(), 0) / near.mean()) ** (2 / len(products)), 0.85, 0.995))
    variance = near.mean() / persistence ** (1.5 + half / 2)
    return float(min(np.sqrt(variance), 1)), persistence
