"""Where to put the edges of a quantity's bins.

Edges are in ticks of `step`, or are the amounts themselves if `step` is 0. Every count here is already noisy.
"""

import math

import numpy as np

from sdv_nogan2.model.private.fields import DAY, LAST_SECOND

_MOST_PARTS = 16


def even_edges(low: float, high: float, step: float, n_bins: int) -> np.ndarray:
    """Bins of equal width that hold the amounts from `low` to `high`."""
    if step:
        # The allowance is for a limit such as 0.07, which is a shade over 7 ticks of 0.01.
        low = math.ceil(low / step - 1e-6)
        high = max(math.floor(high / step + 1e-6), low)
    starts = np.linspace(float(low), float(high), n_bins + 1)[:-1]
    if step:
        starts = np.ceil(starts)
    return _with_zero(np.unique(np.r_[starts, _after(float(high), step)]), step)


def magnitude_edges(step: float, is_date: bool) -> np.ndarray:
    """Bins that hold any value: about a decade each for dates, and otherwise between the powers of four."""
    if is_date:
        return np.arange(-LAST_SECOND, LAST_SECOND, 4096 * DAY) / step
    powers = 4.0 ** np.arange(0 if step else -25, 32)
    return _with_zero(np.r_[-powers[::-1], powers], step)


def _with_zero(edges: np.ndarray, step: float) -> np.ndarray:
    """Zero is so often a value apart that it has a cell of its own."""
    if edges[0] <= 0 < edges[-1]:
        return np.unique(np.r_[edges, 0, _after(0, step)])
    return edges


def _after(tick: float, step: float) -> float:
    """The next value that there can be."""
    return max(tick + bool(step), np.nextafter(tick, np.inf))


def can_split(edges: np.ndarray, step: float) -> np.ndarray:
    """A mark on each bin that holds more than one value."""
    return np.diff(edges) > (1 if step else 1e-300)


def split(edges: np.ndarray, shares: np.ndarray, step: float, n_bins: int) -> np.ndarray:
    """Cut each bin into equal parts, towards `n_bins` in all, by its share of the rows or of the range."""
    claims = np.maximum(shares, np.diff(edges) / np.ptp(edges) / 2)
    wanted = np.clip(claims * n_bins, 1, _MOST_PARTS)
    parts = 2 ** np.rint(np.log2(wanted)).astype(int)
    parts[~can_split(edges, step)] = 1
    cuts = np.concatenate([np.linspace(edges[j], edges[j + 1], n + 1) for j, n in enumerate(parts)])
    if step:
        cuts = np.ceil(cuts)
    return np.unique(cuts)


def occupied(edges: np.ndarray, counts: np.ndarray, noise: float, n_rows: float) -> tuple[int, int]:
    """The first bin to keep, and the one after the last. Noise hides tails, so more of it leaves a wider margin."""
    first = _count_empty(counts, noise, n_rows)
    end = len(counts) - _count_empty(counts[::-1], noise, n_rows)
    if first >= end:
        return 0, len(counts)
    margin = (edges[end] - edges[first]) * 15 * noise / n_rows
    middles = edges[:-1] + np.diff(edges) / 2
    kept = np.flatnonzero((middles >= edges[first] - margin) & (middles <= edges[end] + margin))
    return kept[0], kept[-1] + 1


def _count_empty(counts: np.ndarray, noise: float, n_rows: float) -> int:
    """The number of leading bins that noise alone could have filled, singly and together."""
    n_summed = np.arange(1, len(counts) + 1)
    explained = np.minimum(2 * noise * np.sqrt(n_summed), noise + n_rows / 50)
    is_empty = (np.cumsum(counts) < explained) & (np.maximum.accumulate(counts) < 3 * noise)
    return int(np.flatnonzero(np.r_[True, is_empty])[-1])
