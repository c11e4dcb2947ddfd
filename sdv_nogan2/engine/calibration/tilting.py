"""Take a sample's selection bias out of the columns that have no totals.

A column's model is shrunk, so it passes on only part of what the totals do to the columns before it. Its
intercept is therefore fitted again, until rows drawn to the totals have the shares of the raked sample. Only
the intercept moves, so the model's exclusions and rules stand, and conditions are answered in the same way.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine.calibration.calibration import Calibration
from sdv_nogan2.engine.calibration.seeding import CellSpace
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.candidates import systematic
from sdv_nogan2.engine.counts.chain import Chain
from sdv_nogan2.engine.counts.conditional import ConditionalModel
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import domains_of

_POOL_CELLS = 1_000_000  # synthetic cells on which the intercepts are fitted
_FEWEST_POOL_ROWS = 4000
_MOST_POOL_ROWS = 20_000
_NOISE = 1.25
"""In standard errors: a correction this small is dropped, and one of twice the size is 94% kept."""

_MAX_FACTOR = 20.0  # by which a bin's weight may change
_SWEEPS = 30  # of raking, to find those factors


class RakedSample(NamedTuple):
    """The training rows. Both kinds of weight add up to 1."""

    encoded: EncodedTable
    levels: np.ndarray  # (controlled columns, rows)
    design: np.ndarray
    raked: np.ndarray


def tilted(
    chain: Chain,
    calibration: Calibration,
    space: CellSpace,
    sample: RakedSample,
    rng: np.random.Generator,
) -> Chain:
    """The chain with new intercepts after its controlled columns."""
    encoded, found, design, raked = sample
    models = dict(chain.models)
    n_leading = max(chain.order.index(one.column) for one in calibration.levels) + 1
    if not models.keys() & chain.order[n_leading:]:
        return chain
    # Raking misses labels that the sample lacks, so the pool is held to just the totals that raking reached.
    is_used = raked > 0
    reached = space.figures_of(found[:, is_used], raked[is_used])
    shares = space.rake(calibration.cells, calibration.shares, reached)
    n_rows = int(np.clip(_POOL_CELLS // len(chain.order), _FEWEST_POOL_ROWS, _MOST_POOL_ROWS))
    pool = calibration.ask(chain.binnings, rng.permutation(systematic(shares, n_rows, rng)))
    pool = chain.head(n_leading).fill(pool, None, rng)
    for column in chain.order[n_leading:]:
        if column in models:
            binning = chain.binnings[column]
            sampler = chain.sampler(column, pool, rng)
            sampler.restrict(domains_of(chain.rules, column, pool))
            chances = sampler.probabilities[:, : binning.n_bins]
            modelled = chances.mean(0, dtype=float)
            wanted = _wanted_shares(modelled, encoded.bins(column), design, raked, binning)
            models[column] = _with_factors(models[column], _factors(chances, wanted))
        pool = replace(chain, order=[column], models=models).fill(pool, None, rng)
    return replace(chain, models=models)


def _wanted_shares(
    modelled: np.ndarray, bins: np.ndarray, design: np.ndarray, raked: np.ndarray, binning: Binning
) -> np.ndarray:
    """The raked shares of the bins, but the model's in each part where raking changes no more than chance would."""
    parts = _parts(binning)
    spread = np.sqrt(binning.shares)
    scores = parts / spread[:, None]
    before = _weighted_shares(binning, bins, design)
    after = _weighted_shares(binning, bins, raked)
    gaps = (after - modelled) @ scores
    shifts = (after - before) @ scores
    squares = np.bincount(bins, (raked - design) ** 2, binning.n_bins)
    noise = _NOISE**2 * squares @ (scores - before @ scores) ** 2
    kept = 1 - np.minimum(noise / (np.maximum(gaps**2, shifts**2) + 1e-60), 1) ** 2
    wanted = np.maximum(modelled + spread * (parts @ (kept * gaps)), 0)
    return wanted / wanted.sum()


def _parts(binning: Binning) -> np.ndarray:
    """(bins, parts), orthonormal: single bins or, along ordered bins, waves, so that a trend is one part."""
    parts = np.eye(binning.n_bins)
    if binning.marginal.ordered:
        known = np.arange(int(binning.marginal.has_null), binning.n_bins)
        shares = binning.shares[known]
        levels = (np.cumsum(shares) - shares / 2) / shares.sum()
        waves = np.cos(np.pi * np.outer(levels, range(len(known))))
        parts[np.ix_(known, known)] = np.linalg.qr(waves * np.sqrt(shares)[:, None])[0]
    return parts


def _weighted_shares(binning: Binning, bins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The bins' shares under row `weights`. These scale the protected marginal, and so reveal no finer count."""
    sizes = np.bincount(bins, minlength=binning.n_bins)
    sums = np.bincount(bins, weights, binning.n_bins)
    factors = np.where(sizes, sums * len(bins) / np.maximum(sizes, 1), 1)
    shares = binning.shares * factors
    return shares / shares.sum()


def _factors(chances: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each bin, what to multiply the (rows, bins) chances by for the rows to have the wanted shares."""
    factors = np.ones(len(wanted), np.float32)
    for _ in range(_SWEEPS):
        expected = (1 / (chances @ factors)) @ chances / len(chances)
        ratios = (wanted + 1e-12) / (expected + 1e-12)
        factors = np.clip(ratios, 1 / _MAX_FACTOR, _MAX_FACTOR).astype(np.float32)
    return factors


def _with_factors(model: ConditionalModel, factors: np.ndarray) -> ConditionalModel:
    """The model with each bin's weight multiplied by its factor."""
    values = model.forest.values.copy()
    values[0, : len(factors)] += np.log(factors)
    return replace(model, forest=replace(model.forest, values=values))
