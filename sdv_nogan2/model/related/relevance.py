"""Which of the many columns around a table bear on it, so that its cost does not grow with the number of tables."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy.special import chdtrc

_MOST_ROWS = 20_000
_FEW_VALUES = 32
_N_BINS = 6
_FALSE_ALARMS = 0.02
_FEW_CANDIDATES = 20
"""Past so many the test grows stricter, or the false alarms alone would grow with the number of tables."""


def screening_rows(n_rows: int) -> np.ndarray:
    """As many as a test needs, evenly spread."""
    return np.unique(np.linspace(0, n_rows - 1, min(n_rows, _MOST_ROWS)).astype(np.intp))


def relevant(candidates: Mapping[str, np.ndarray], targets: Collection[np.ndarray]) -> list[str]:
    """Those that depend on any target, by Pearson's test on coarse bins: the most closely first."""
    binned_targets = [_binned(values) for values in targets]
    level = _FALSE_ALARMS * _FEW_CANDIDATES / max(len(candidates), _FEW_CANDIDATES)
    strengths = {}
    for name, values in candidates.items():
        bins = _binned(values)
        tests = [_pearson(bins, target) for target in binned_targets]
        if any(n_free and chdtrc(n_free, statistic) * len(tests) < level for statistic, n_free in tests):
            strengths[name] = max(statistic - n_free for statistic, n_free in tests)
    return sorted(strengths, key=lambda name: -strengths[name])


def _binned(values: np.ndarray) -> np.ndarray:
    """From 0 up, with no bin empty. A null has its own."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= _FEW_VALUES:
        return codes
    edges = np.nanquantile(values, np.arange(1, _N_BINS) / _N_BINS)
    bins = np.searchsorted(edges, values) + np.searchsorted(edges, values, "right")
    return np.unique(np.where(np.isnan(values), -1, bins), return_inverse=True)[1]


def _pearson(ours: np.ndarray, theirs: np.ndarray) -> tuple[float, int]:
    """The statistic, and its degrees of freedom."""
    height = int(ours.max()) + 1
    width = int(theirs.max()) + 1
    counts = np.bincount(ours * width + theirs, minlength=height * width).reshape(height, width)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(ours)
    return float(((counts - expected) ** 2 / expected).sum()), (height - 1) * (width - 1)
