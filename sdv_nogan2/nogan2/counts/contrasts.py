"""Which differences between a column's bins to look for, and how bins borrow from their neighbours."""

import numpy as np

from sdv_nogan2.nogan2 import tuning
from sdv_nogan2.nogan2.counts.binning import Binning
from sdv_nogan2.nogan2.counts.lanes import WIDTH
from sdv_nogan2.nogan2.counts.tree_kernels import COUNT


def draw_directions(binning: Binning, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(bins, WIDTH): up to 15 contrasts, each of variance 1 or less. A bin of zero share is left out.

    Bins that stand apart have a lane each, or share lanes at random if there are too many. Ordered bins
    are contrasted by cosine waves, as in a smooth test of fit (Neyman, 1937).
    """
    apart = np.flatnonzero(binning.apart & (shares > 0))
    directions = np.zeros((binning.n_bins + binning.n_bins % 2, WIDTH), np.float32)
    if len(apart) > COUNT:
        lanes, signs = rng.permutation(len(apart)) % COUNT, rng.choice([-1, 1], len(apart))
        directions[apart, lanes] = signs / np.sqrt(np.bincount(lanes, shares[apart]))[lanes]
        return directions
    variances = shares[apart] * (1 - shares[apart]) + tuning.RARE_SHARE
    directions[apart, np.arange(len(apart))] = variances**-0.5
    in_line = ~binning.apart * shares
    frequencies = np.arange(1.0, np.count_nonzero(in_line))
    rng.shuffle(frequencies[tuning.SLOW_WAVES :])
    if len(frequencies := frequencies[: COUNT - len(apart)]):
        levels = (np.cumsum(in_line) - in_line / 2) / in_line.sum()
        waves = np.cos(np.pi * np.outer(levels, frequencies)) * (in_line > 0)[:, None]
        scales = np.sqrt(2 / in_line.sum()) * frequencies**-tuning.WAVE_DECAY
        directions[: binning.n_bins, len(apart) : len(apart) + len(frequencies)] = waves * scales
    return directions


def make_smoothers(binning: Binning) -> np.ndarray:
    """(bandwidths, bins, bins): how much of each bin's count the others borrow. The first lends none."""
    in_line = ~binning.apart
    alone = np.eye(binning.n_bins, dtype=np.float32)
    if in_line.sum() < 4:
        return alone[None]
    places = np.cumsum(in_line)
    gaps = np.where(np.outer(in_line, in_line), np.subtract.outer(places, places), np.where(alone, 0, np.inf))
    bells = np.exp(-0.5 * np.array([gaps / (in_line.sum() * width) for width in tuning.BANDWIDTHS]) ** 2)
    return np.concatenate([alone[None], bells.round(6)], dtype=np.float32)
