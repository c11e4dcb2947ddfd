"""Find which last digits a column's numbers favour, one digit at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from sdv_nogan2.columns.endings import Endings
from sdv_nogan2.columns.order_statistics import inner_range
from sdv_nogan2.columns.segments import Segments, ValueCounts
from sdv_nogan2.engine.units import MIN_GROUP, Units

_MAX_STRETCHED = 2**40
"""Beyond this a float no longer tells the places within a tick apart."""

_MAX_PERIOD = 100_000
"""A weight is stored for each ending."""

_MOST_WEIGHED = 5000
"""Units. More would cost time, and find endings too slight to matter."""

_MOST_MOVED = 3
"""How many times its own rows a segment may end up with."""

_NEIGHBOURHOOD_ROWS = 20
"""About so many, at least, may move among each other to reach likelier endings."""

_BAND_UNITS = 300
"""A decade of sizes needs so many units to have weights of its own."""

_MOST_BANDS = 4
_DECADES = [0, *(10**power for power in range(2, 15))]

_LEAST_DEVIANCE = 8
_DEVIANCE = 1.5
"""For each degree of freedom, beyond `_LEAST_DEVIANCE`, that makes a digit uneven."""

_FLOOR = 5e-5
"""A share of all values that any digit is expected to have, so that no ratio is infinite."""


class _DigitCounts(NamedTuple):
    """Each is (digits, endings below that digit)."""

    observed: np.ndarray  # units
    expected: np.ndarray  # shares of all units
    n_values: np.ndarray  # distinct values

    def of_endings(self, endings: np.ndarray) -> "_DigitCounts":
        return _DigitCounts(*(table[:, endings] for table in self))

    def pooled(self, is_pooled: np.ndarray) -> "_DigitCounts":
        """With the marked endings as one."""
        weights = is_pooled.astype(float)[:, None]
        return _DigitCounts(*(table @ weights for table in self))


def fit_endings(
    segments: Segments, ticks: np.ndarray, units: Units, periods: Sequence[int], strictness: float
) -> tuple[Endings | None, np.ndarray]:
    """The weights of the endings, if they are uneven, and the segments' counts under those weights.

    `periods` are the ticks after which each further digit comes round. Point masses have their own counts, so only
    the other values are weighed.
    """
    if ticks.dtype.kind != "i" or not periods or np.abs(ticks).max() > _MAX_STRETCHED:
        return None, segments.counts
    low, high, counts = segments
    values, rows, holders = ValueCounts.of(ticks, units)
    owners = np.maximum(low.searchsorted(values, "right") - 1, 0)
    is_inside = (low[owners] <= values) & (values <= high[owners])
    real_counts = np.bincount(owners, rows * is_inside, len(low))
    is_smooth = (high > low) | (real_counts < MIN_GROUP) | (counts < real_counts)
    holders = np.where(is_smooth[owners] & is_inside, holders, 0)
    if holders.sum() < 4 * MIN_GROUP:
        return None, counts
    if holders.sum() > _MOST_WEIGHED:
        holders = np.random.default_rng(0).binomial(holders, _MOST_WEIGHED / holders.sum())
    is_held = holders > 0
    return _fit_digits(segments, is_smooth, values[is_held], holders[is_held], periods, strictness)


def _fit_digits(
    segments: Segments,
    is_smooth: np.ndarray,
    values: np.ndarray,
    holders: np.ndarray,
    periods: Sequence[int],
    strictness: float,
) -> tuple[Endings | None, np.ndarray]:
    """Fit one digit at a time, from the last, until one is even.

    `values` are distinct ticks in order, each held by so many units. They are compared with the marginal under the
    weights so far, which takes its own slope, and the ticks that point masses have taken, out of the comparison.
    """
    ticks = np.repeat(values, holders)
    longest = min(_MAX_PERIOD, inner_range(ticks, 0.05) / 3)
    # A value that repeats is one piece of evidence, not several.
    dispersion = strictness**0.5 * (holders @ holders) / len(ticks)
    borders = _band_borders(ticks)
    bands = borders.searchsorted(values, "right")
    n_bands = len(borders) + 1

    weights = np.ones((n_bands, 1))
    endings = Endings(borders, weights)
    counts = segments.counts
    for period in periods:
        if period > longest:
            break
        cells = bands * period + values % period
        observed = np.bincount(cells, holders, n_bands * period).reshape(n_bands, period)
        n_values = np.bincount(cells, minlength=n_bands * period).reshape(n_bands, period)
        expected = endings.shares(segments._replace(counts=counts * is_smooth), period)
        factors = np.empty((n_bands, period))
        for band in range(n_bands):
            tables = (table[band].reshape(-1, endings.period) for table in (observed, expected, n_values))
            factors[band] = _digit_factors(_DigitCounts(*tables), dispersion).ravel()
        if (factors == 1).all():
            break
        factors = _shared_between_bands(factors, observed, expected, dispersion)
        weights = np.tile(weights, period // endings.period) * factors
        endings = Endings(borders, (weights / weights.mean(1, keepdims=True)).astype(np.float32))
        counts = _counts_under(endings, segments, is_smooth)
    if endings.period == 1:
        return None, counts
    return endings, counts


def _counts_under(endings: Endings, segments: Segments, is_smooth: np.ndarray) -> np.ndarray:
    """The counts, moved towards the segments with the likelier endings from those within a period of them."""
    starts = segments.low[is_smooth]
    stops = segments.high[is_smooth] + 1
    own = segments.counts[is_smooth]
    first_nearby = np.searchsorted(stops, starts - endings.period // 2, "right")
    end_of_nearby = np.searchsorted(starts, stops + endings.period // 2)

    def sum_nearby(sizes: np.ndarray) -> np.ndarray:
        below = np.append(0.0, sizes.cumsum(dtype=float))
        return below[end_of_nearby] - below[first_nearby]

    widths = stops - starts
    stretched = endings.stretch(stops) - endings.stretch(starts)
    moved = own * stretched / widths * sum_nearby(widths) / np.maximum(sum_nearby(stretched), 1e-9)
    # Where point masses have taken every round value but one, that one must not take all that is left.
    moved = np.minimum(moved, _MOST_MOVED * own + 2 * MIN_GROUP)
    # Each neighbourhood of whole periods keeps its rows, or they would drift along the line and shift the mean.
    turns = (starts + endings.period // 2) // endings.period
    n_before = (own.cumsum() - own)[turns.searchsorted(turns)]
    neighbourhoods = (n_before // _NEIGHBOURHOOD_ROWS).astype(np.intp)
    due = np.bincount(neighbourhoods, own)[neighbourhoods]
    held = np.bincount(neighbourhoods, moved)[neighbourhoods]
    counts = segments.counts.copy()
    counts[is_smooth] = np.where(held > 1e-9, moved * due / np.maximum(held, 1e-9), own)
    return counts


def _band_borders(ordered: np.ndarray) -> np.ndarray:
    """The powers of ten that have enough of the ticks on either side."""
    fewest = max(_BAND_UNITS, len(ordered) // (2 * _MOST_BANDS))
    borders = []
    n_in_earlier_bands = 0
    for border, n_below in zip(_DECADES, ordered.searchsorted(_DECADES).tolist(), strict=True):
        if min(n_below - n_in_earlier_bands, len(ordered) - n_below) >= fewest:
            borders.append(border)
            n_in_earlier_bands = n_below
    return np.array(borders[: _MOST_BANDS - 1], np.int64)


def _shared_between_bands(
    factors: np.ndarray, observed: np.ndarray, expected: np.ndarray, dispersion: float
) -> np.ndarray:
    """(bands, period). A band with too little evidence for factors of its own takes another's, if they suit it."""
    shared = factors.copy()
    for band in np.flatnonzero((factors == 1).all(1) & expected.any(1)):
        seen = np.flatnonzero(observed[band])
        means = np.maximum(factors @ expected[band] / expected[band].sum(), 1e-9)
        gains = xlogy(observed[band, seen], factors[:, seen] / means[:, None]).sum(1)
        if gains.max() > dispersion:
            shared[band] = factors[gains.argmax()]
    return shared


def _digit_factors(counts: _DigitCounts, dispersion: float) -> np.ndarray:
    """(digits, endings below them). An ending with enough evidence has factors of its own, and the rest share."""
    n_endings = counts.observed.shape[1]
    common = np.flatnonzero(counts.n_values.sum(0) >= 2 * MIN_GROUP)
    own = _ratios(counts.of_endings(common), dispersion)
    if n_endings == len(common) == 1:
        return own
    has_own = (own != 1).any(0)
    is_pooled = np.ones(n_endings, bool)
    is_pooled[common[has_own]] = False
    factors = np.repeat(_ratios(counts.pooled(is_pooled), dispersion), n_endings, 1)
    factors[:, common[has_own]] = own[:, has_own]
    return factors


def _ratios(counts: _DigitCounts, dispersion: float) -> np.ndarray:
    """For each ending, observed over expected for the digits that stand out, and one ratio for all the others."""
    observed = counts.observed
    shares = counts.expected + _FLOOR
    expected = shares * (np.maximum(observed.sum(0), 1) / shares.sum(0))
    ratios = observed / expected
    deviances = 2 * xlogy(observed, ratios).sum(0)
    least = (_LEAST_DEVIANCE + _DEVIANCE * (len(observed) - 1)) * dispersion

    factors = np.ones(observed.shape)
    for ending in np.flatnonzero((deviances >= least) & counts.expected.any(0)):
        seen = observed[:, ending].tolist()
        due = expected[:, ending].tolist()
        rest_seen = sum(seen)
        rest_due = sum(due)
        standing_out = []
        for digit in np.argsort(-ratios[:, ending])[:-1].tolist():
            usual = due[digit] * rest_seen / rest_due
            is_beyond_chance = seen[digit] >= usual + 2 * (usual * dispersion) ** 0.5
            if is_beyond_chance and counts.n_values[digit, ending] >= MIN_GROUP:
                rest_seen -= seen[digit]
                rest_due -= due[digit]
                standing_out.append(digit)
        if standing_out:
            factors[:, ending] = rest_seen / rest_due
            factors[standing_out, ending] = ratios[standing_out, ending]
    return factors
