"""Learn under the budget what the domain leaves out: a bound on a unit's rows, labels, ranges and precision."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.model.private.budget import Budget, deviation
from sdv_nogan2.model.private.curator import Curator
from sdv_nogan2.model.private.fields import (
    DAY,
    FIRST_SECOND,
    LAST_SECOND,
    MOST_LABELS,
    Field,
    Labelled,
    Quantity,
)
from sdv_nogan2.model.private.keys import NULL, value_of
from sdv_nogan2.model.private.views import Bins, Labels, View

_UNIT_SIZES = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128])
_BOUND_SHARE, _SURVEY_SHARE = 0.05, 0.6

# Each question's claim on the survey's share, and the noise, as a share of the rows, that is small enough for it.
_LABELS, _MAGNITUDE, _ZOOM, _GRID = (3.0, 1 / 5000), (2.0, 1 / 1000), (0.5, 1 / 200), (0.5, 1 / 50)
_MOST_ZOOMS, _MOST_PARTS = 3, 16
_SURE = 4.5
"""Standard deviations. Noise alone passes this in one empty cell of 300,000."""


def learn_bound(curator: Curator, budget: Budget) -> int:
    """The bound with the least error: the rows that it drops, plus the noise that it adds."""
    rho = _BOUND_SHARE * budget.rho
    counts = curator.count_units(_UNIT_SIZES, rho)
    counts[counts < 4 * deviation(1, rho)] = 0
    dropped = np.maximum(_UNIT_SIZES - _UNIT_SIZES[:, None], 0) @ counts
    kept = np.maximum(np.minimum(_UNIT_SIZES, _UNIT_SIZES[:, None]) @ counts, 1)
    # Dropped rows are much like the kept ones, so they count for little; noise falls on hundreds of cells.
    errors = 0.1 * dropped / (dropped + kept) + 30 * _UNIT_SIZES * deviation(1, budget.rho) / kept
    return int(_UNIT_SIZES[errors.argmin()])


@dataclass
class Survey:
    curator: Curator
    budget: Budget
    fields: Sequence[Field]
    bound: int
    n_rows: float  # noisy

    def __post_init__(self) -> None:
        claims = 0.0
        for field in self.fields:
            if isinstance(field, Quantity):
                claims += _MOST_ZOOMS * _ZOOM[0] + _GRID[0] * (len(field.steps) > 1)
                claims += _MAGNITUDE[0] * (field.limits is None)
            else:
                claims += _LABELS[0] * (field.labels is None)
        self._rho_for_a_claim = _SURVEY_SHARE * self.budget.left / max(claims, 2 * len(self.fields))
        signal = self.n_rows / deviation(self.bound, self.budget.rho / 3 / len(self.fields))
        self._n_bins = 2 ** round(np.clip(math.log2(2 * math.sqrt(signal)), 2, 7))

    def _price(self, question: tuple[float, float]) -> tuple[float, float]:
        """What to pay for an answer, and the deviation of its noise."""
        claim, precision = question
        rho = min(claim * self._rho_for_a_claim, (self.bound / (precision * self.n_rows)) ** 2 / 2)
        return rho, deviation(self.bound, rho)

    def scheme(self, place: int) -> Bins | Labels:
        field = self.fields[place]
        return self._bins(place, field) if isinstance(field, Quantity) else self._labels(place, field)

    def _labels(self, place: int, field: Labelled) -> Labels:
        if field.labels is not None:
            return Labels(list(field.labels))
        n_unknown = sum(isinstance(one, Labelled) and one.labels is None for one in self.fields)
        discount, delta = int(self.n_rows / MOST_LABELS), self.budget.label_delta / n_unknown
        found = self.curator.common_labels(place, discount, self._price(_LABELS)[0], delta)
        labels = [label for label in found if label != (NULL,)]
        return Labels(sorted(labels, key=lambda one: value_of(one[0])) if field.is_ordered else labels)

    def _bins(self, place: int, field: Quantity) -> Bins:
        step = self._step(place, field)
        if field.limits:
            edges = _even_edges(*field.limits, step, self._n_bins)
        elif len(edges := self._magnitudes(place, field, step)) == 1:
            return Bins(step, np.array([0.0, 0.0]))
        rho, noise = self._price(_ZOOM)
        for _ in range(_MOST_ZOOMS if noise < self.n_rows / (40 if field.limits else 10) else 0):
            if step and np.diff(edges).max() <= 1:
                break
            counts = self._count(f"spread of {field.name}", place, Bins(step, edges), rho)
            if not field.limits:
                first, last = _occupied(edges, counts, noise, self.n_rows)
                edges, counts = edges[first : last + 1], counts[first:last]
            # A crowded bin may hide a narrow peak or a single value, so it is split and looked at again.
            is_crowded = (counts > max(counts.sum() / 4, _SURE * noise)) & _can_split(edges, step)
            edges = self._split(edges, counts * is_crowded if field.limits else counts, step)
            if not is_crowded.any():
                break
        return Bins(step, edges)

    def _step(self, place: int, field: Quantity) -> float:
        """The finest grid that clearly has values, and is fine enough for the range."""
        steps, (rho, noise) = field.steps, self._price(_GRID)
        if len(steps) == 1:
            return steps[0]
        # With so much noise a grid that most values need could be missed, so the finest is safer.
        if noise > self.n_rows / 10:
            return 1 if steps[0] == DAY else 0
        counts = self.curator.count_grids(place, steps, rho)
        used = np.flatnonzero(counts > _SURE * noise)
        return steps[used[-1]] if len(used) else 1 if steps[0] == DAY else 0

    def _magnitudes(self, place: int, field: Quantity, step: float) -> np.ndarray:
        """Edges around the powers of four, or the decades, that clearly hold values. A lone edge if none does."""
        if field.is_date:
            edges = np.arange(FIRST_SECOND, LAST_SECOND, 4096 * DAY) / step
        else:
            powers = 4.0 ** np.arange(0 if step else -25, 32)
            edges = _with_zero(np.r_[-powers[::-1], powers], step)
        rho, noise = self._price(_MAGNITUDE)
        counts = self._count(f"range of {field.name}", place, Bins(step, edges), rho)
        if not len(sure := np.flatnonzero(counts > _SURE * noise)):
            return edges[:1]
        first, last = sure[0], sure[-1] + 1
        while first > 0 and counts[first - 1] > 2 * noise:
            first -= 1
        while last < len(counts) and counts[last] > 2 * noise:
            last += 1
        return self._split(edges[first : last + 1], counts[first:last], step)

    def _count(self, what: str, place: int, bins: Bins, rho: float) -> np.ndarray:
        return self.curator.count(what, (View.whole(place, bins),), rho)[1:]

    def _split(self, edges: np.ndarray, counts: np.ndarray, step: float) -> np.ndarray:
        """Cut each bin into equal parts, by its share of the rows or of the range."""
        shares = np.maximum(counts / self.n_rows, np.diff(edges) / np.ptp(edges) / 2)
        parts = 2 ** np.rint(np.log2(np.clip(shares * self._n_bins, 1, _MOST_PARTS))).astype(int)
        parts[~_can_split(edges, step)] = 1
        cuts = np.concatenate([np.linspace(edges[j], edges[j + 1], n + 1) for j, n in enumerate(parts)])
        return np.unique(np.ceil(cuts) if step else cuts)


def _can_split(edges: np.ndarray, step: float) -> np.ndarray:
    return np.diff(edges) > (1 if step else 1e-300)


def _after(tick: float, step: float) -> float:
    return max(tick + bool(step), np.nextafter(tick, np.inf))


def _with_zero(edges: np.ndarray, step: float) -> np.ndarray:
    """Zero is so often a value apart that it has a cell of its own."""
    return np.unique(np.r_[edges, [0, _after(0, step)] if edges[0] <= 0 < edges[-1] else []])


def _even_edges(low: float, high: float, step: float, n_bins: int) -> np.ndarray:
    if step:
        # The allowance is for a limit such as 0.07, which is a shade over 7 ticks of 0.01.
        low = math.ceil(low / step - 1e-6)
        high = max(math.floor(high / step + 1e-6), low)
    starts = np.linspace(float(low), float(high), n_bins + 1)[:-1]
    return _with_zero(np.unique(np.r_[np.ceil(starts) if step else starts, _after(float(high), step)]), step)


def _occupied(edges: np.ndarray, counts: np.ndarray, noise: float, n_rows: float) -> tuple[int, int]:
    """The first bin to keep, and the one after the last. Noise hides tails, so more of it leaves a wider margin."""

    def count_empty(counts: np.ndarray) -> int:
        explained = np.minimum(2 * noise * np.sqrt(np.arange(1, len(counts) + 1)), noise + n_rows / 50)
        is_empty = (np.cumsum(counts) < explained) & (np.maximum.accumulate(counts) < 3 * noise)
        return int(np.flatnonzero(np.r_[True, is_empty])[-1])

    first, last = count_empty(counts), len(counts) - count_empty(counts[::-1])
    if first >= last:
        return 0, len(counts)
    margin, middles = (edges[last] - edges[first]) * 15 * noise / n_rows, edges[:-1] + np.diff(edges) / 2
    kept = np.flatnonzero((middles >= edges[first] - margin) & (middles <= edges[last] + margin))
    return kept[0], kept[-1] + 1
