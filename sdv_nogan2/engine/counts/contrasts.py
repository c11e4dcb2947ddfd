"""Which differences between a column's bins to look for, and how bins borrow from their neighbours."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.lanes import WIDTH, padded, zeros
from sdv_nogan2.engine.counts.tree_kernels import COUNT

_FEWEST_SMOOTHED = 4  # ordered bins


def draw_directions(binning: Binning, shares: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """For one tree after another, (bins, WIDTH): up to 15 contrasts, each of variance 1 or less.

    Bins that stand apart have a lane each, or share lanes at random if there are too many. Ordered bins
    are contrasted by cosine waves, as in a smooth test of fit (Neyman, 1937). A bin of zero share is left out.
    """
    apart = np.flatnonzero(binning.apart & (shares > 0))
    directions = zeros(binning.n_bins + binning.n_bins % 2, WIDTH)
    while len(apart) > COUNT:
        lanes = rng.permutation(len(apart)) % COUNT
        signs = np.sign(rng.random(len(apart)) - 0.5)
        directions[:] = 0
        directions[apart, lanes] = signs / np.sqrt(np.bincount(lanes, shares[apart]))[lanes]
        yield directions
    variances = shares[apart] * (1 - shares[apart])
    directions[apart, np.arange(len(apart))] = variances**-0.5
    waves = _waves(~binning.apart * shares)[: COUNT - len(apart)]
    directions[: binning.n_bins, len(apart) : len(apart) + len(waves)] = waves.T
    yield from repeat(directions)


def _waves(shares: np.ndarray) -> np.ndarray:
    """(waves, bins): cosines of rising frequency over the bins that have a share."""
    whole = shares.sum() + 1e-300
    angles = np.pi * (np.cumsum(shares) - shares / 2) / whole
    frequencies = np.arange(1, np.count_nonzero(shares), dtype=np.float32)[:, None]
    return np.cos(frequencies * angles.astype(np.float32)) * ((shares > 0) * np.sqrt(2 / whole))


def make_smoothers(binning: Binning, is_common: np.ndarray) -> np.ndarray:
    """(bins, bandwidths, bins), in whole vectors: how much of each common bin's count the others borrow.

    The first bandwidth lends none.
    """
    in_line = ~binning.apart
    width = padded(binning.n_bins)
    if in_line.sum() < _FEWEST_SMOOTHED:
        smoothers = zeros(width, 1, width)
    else:
        bandwidths = np.array(tuning.BANDWIDTHS)[:, None] * in_line.sum()
        smoothers = zeros(width, 1 + len(bandwidths), width)
        places = np.cumsum(in_line)
        lends = in_line & is_common
        bells = np.exp(-0.5 * (np.arange(width) / bandwidths) ** 2).round(6).astype(np.float32)
        # Bins that do not lend have a gap of -1, which reads a last entry of 0.
        gaps = np.where(lends[:, None] & lends, np.abs(places[:, None] - places), -1)
        bells = np.concatenate([bells, np.zeros((len(bells), 1), np.float32)], axis=1)
        smoothers[: binning.n_bins, 1:, : binning.n_bins] = bells.take(gaps, axis=1).swapaxes(0, 1)
    common = np.flatnonzero(is_common)
    smoothers[common, :, common] = 1
    return smoothers
