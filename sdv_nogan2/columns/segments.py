"""Cut a column's numbers into segments that keep its distribution and describe no single record."""

from typing import Any, NamedTuple

import numpy as np

from sdv_nogan2.nogan2.marginal import MIN_GROUP

_RANGES = 1024
_TAIL_SHARES = np.array([0.5, 0.3, 0.2])


class Segments(NamedTuple):
    """Closed, ascending intervals that do not overlap: int64 ticks or float64."""

    low: np.ndarray
    high: np.ndarray
    counts: np.ndarray


def protected_range(ordered: np.ndarray) -> tuple[Any, Any]:
    """Bounds that owe nothing to the lowest and the highest of sorted numbers.

    Each lies halfway between the second and third from its end, so it is a real value only where
    several records share it.
    """
    if len(ordered) <= 4:
        low, high = (
            _halfway(ordered[0], ordered[-1]),
            _halfway(ordered[len(ordered) // 3], ordered[-1 - len(ordered) // 3]),
        )
        return (low, high) if len(ordered) < 3 else (high, high)
    return _halfway(ordered[2], ordered[1]), _halfway(ordered[-3], ordered[-2])


def _halfway(start: Any, end: Any) -> Any:
    if isinstance(start, np.integer):
        return np.int64(int(start) + int((int(end) - int(start)) / 2))
    return start / 2 + end / 2


def exact_segments(numbers: np.ndarray) -> Segments:
    values, counts = np.unique(numbers, return_counts=True)
    return Segments(values, values, counts.astype(float))


def protected_segments(numbers: np.ndarray) -> Segments:
    """A common value is a segment of its own. The others are spread over ranges of a few rows each."""
    if len(numbers) == 0:
        return exact_segments(numbers)
    ordered = np.sort(numbers)
    np.clip(ordered, *protected_range(ordered), out=ordered)
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    values, counts = ordered[starts], np.diff(np.r_[starts, len(ordered)])
    is_common = counts >= max(MIN_GROUP, len(ordered) // (8 * _RANGES))
    parts = np.searchsorted(_range_starts(len(ordered)), starts, "right")
    gaps = np.diff(values.astype(float))
    opens = np.r_[
        True, (np.diff(parts) > 0) | is_common[1:] | is_common[:-1] | _are_chasms(ordered, starts, gaps)
    ]
    first = np.flatnonzero(opens)
    last = np.r_[first[1:], len(values)] - 1
    # A range reaches a little past its outermost values, so that its ends are nobody's.
    margins = (values[last].astype(float) - values[first]) / (2 * np.maximum(last - first, 1))
    below, above = (
        np.minimum(margins, np.r_[0, gaps][first] / 2),
        np.minimum(margins, np.r_[gaps, 0][last] / 2),
    )
    if values.dtype.kind == "i":
        below, above = np.floor(below).astype(np.int64), np.ceil(above - 1).clip(0).astype(np.int64)
    return Segments(values[first] - below, values[last] + above, np.add.reduceat(counts, first).astype(float))


def _range_starts(n_rows: int) -> np.ndarray:
    """The ranks at which ranges begin.

    Ranges are wide in the middle, where finer detail would be the training rows' own noise, and
    narrow in the tails, where values spread fast.
    """
    n_ranges = int(min(3 * np.sqrt(n_rows), _RANGES)) + 1
    ranks = n_rows * np.sin(np.linspace(0, np.pi / 2, n_ranges + 1)) ** 2
    starts = np.unique(ranks // MIN_GROUP).astype(np.int64) * MIN_GROUP
    return starts[starts <= n_rows - MIN_GROUP]


def _are_chasms(ordered: np.ndarray, starts: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Gaps that dwarf the spread of several rows on either side: no range should bridge them."""
    reach = 2 * MIN_GROUP
    after = starts[1:]
    below = ordered[after - 1].astype(float) - ordered[np.maximum(after - reach, 0)]
    above = ordered[np.minimum(after + reach, len(ordered)) - 1].astype(float) - ordered[after]
    return (gaps > 2 * np.maximum(below, above)) & (after >= reach) & (after <= len(ordered) - reach)


def with_tails(segments: Segments, floor: float, ceiling: float) -> Segments:
    """Let each end that is a range, not a heap, trail off past the observed values, within the limits."""
    low, high, counts = segments
    if len(counts) < 4:
        return segments
    counts = counts.copy()
    tick = 1 if low.dtype.kind == "i" else 0
    pieces = [Segments(low, high, counts)]
    steps = np.arange(len(_TAIL_SHARES) + 1)
    for end, sign, edge, inner in ((0, -1, low[0], high[2]), (-1, 1, high[-1], low[-3])):
        reach = np.abs(np.clip(edge + (float(edge) - inner) * steps, floor, ceiling) - edge).astype(low.dtype)
        if high[end] == low[end] and counts[end] >= MIN_GROUP or (np.diff(reach) <= tick).any():
            continue
        near, far = edge + sign * (reach[:-1] + tick), edge + sign * reach[1:]
        tail_counts = _TAIL_SHARES * counts[end] * 0.6
        counts[end] -= tail_counts.sum()
        if sign > 0:
            pieces.append(Segments(near, far, tail_counts))
        else:
            pieces.insert(0, Segments(far[::-1], near[::-1], tail_counts[::-1]))
    return Segments(*map(np.concatenate, zip(*pieces, strict=True)))
