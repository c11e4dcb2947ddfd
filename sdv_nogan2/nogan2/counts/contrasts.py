"""Which differences between a column's bins to look for, and how bins borrow from their neighbours."""

import numpy as np

from sdv_nogan2.nogan2.counts.binning import Binning
from sdv_nogan2.nogan2.counts.lanes import WIDTH
from sdv_nogan2.nogan2.counts.tree_kernels import COUNT

_SLOW_WAVES = 7
_RARE_SHARE = 0.005
"""Added to a bin's share before scaling by it, so that a handful of rows does not steer a tree."""

_WIDTHS = (0.015, 0.04, 0.1)


def draw_directions(binning: Binning, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(bins, WIDTH): up to 15 contrasts, each of variance 1 or less. A bin of zero share is left out.

    Bins that stand apart have a lane each, or share lanes at random if there are too many. Ordered bins
    are contrasted by cosine waves.
    """
    apart = np.flatnonzero(binning.apart & (shares > 0))
    directions = np.zeros((binning.n_bins + binning.n_bins % 2, WIDTH), np.float32)
    if len(apart) > COUNT:
        lanes, signs = rng.permutation(len(apart)) % COUNT, rng.choice([-1, 1], len(apart))
        directions[apart, lanes] = signs / np.sqrt(np.bincount(lanes, shares[apart]))[lanes]
        return directions
    directions[apart, np.arange(len(apart))] = (shares[apart] * (1 - shares[apart]) + _RARE_SHARE) ** -0.5
    in_line = ~binning.apart * shares
    n_in_line = int(np.count_nonzero(in_line))
    if (n_waves := min(COUNT - len(apart), n_in_line - 1)) > 0:
        frequencies = np.arange(1.0, n_in_line)
        # The slow waves are always there; the rest take turns, so that fine detail is seen too.
        rng.shuffle(frequencies[_SLOW_WAVES:])
        frequencies = frequencies[:n_waves]
        levels = (np.cumsum(in_line) - in_line / 2) / in_line.sum()
        waves = np.cos(np.pi * np.outer(levels, frequencies)) * (in_line > 0)[:, None]
        scales = np.sqrt(2 / in_line.sum()) * frequencies**-0.1
        directions[: binning.n_bins, len(apart) : len(apart) + n_waves] = waves * scales
    return directions


def make_smoothers(binning: Binning) -> np.ndarray:
    """(widths, bins, bins): how much of each bin's count every other bin may borrow. The first borrows none."""
    in_line = ~binning.apart
    alone = np.eye(binning.n_bins, dtype=np.float32)
    if in_line.sum() < 4:
        return alone[None]
    places = np.cumsum(in_line)
    gaps = np.where(np.outer(in_line, in_line), np.subtract.outer(places, places), np.where(alone, 0, np.inf))
    bells = np.exp(-0.5 * (gaps / (in_line.sum() * np.array(_WIDTHS)[:, None, None])) ** 2)
    return np.concatenate([alone[None], bells.round(6)], dtype=np.float32)
