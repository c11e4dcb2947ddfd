"""Learn under the budget what the domain leaves out: a bound on a unit's rows, labels, ranges and precision."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdv_nogan2.model.private.budget import Budget, deviation
from sdv_nogan2.model.private.curator import Curator
from sdv_nogan2.model.private.domain import MOST_LABELS
from sdv_nogan2.model.private.edges import can_split, even_edges, magnitude_edges, occupied, split
from sdv_nogan2.model.private.fields import Field, LabelField, QuantityField, learns_labels
from sdv_nogan2.model.private.keys import NULL, value_of
from sdv_nogan2.model.private.schemes import Axis, BinScheme, LabelScheme, Scheme


class _Question(NamedTuple):
    claim: float  # on the survey's share of the budget, relative to the others
    precision: float  # the noise, as a share of the rows, that is small enough for it


_LABELS = _Question(3.0, 1 / 5000)
_MAGNITUDE = _Question(2.0, 1 / 1000)
_ZOOM = _Question(0.5, 1 / 200)
_GRID = _Question(0.5, 1 / 50)

_UNIT_SIZES = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128])
_BOUND_SHARE = 0.05
_SURVEY_SHARE = 0.6
_MOST_ZOOMS = 3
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


class Survey:
    """Finds each field's scheme. `bound` is on a unit's rows, and `n_rows` is a noisy count."""

    def __init__(
        self, curator: Curator, budget: Budget, fields: Sequence[Field], bound: int, n_rows: float
    ) -> None:
        self._curator = curator
        self._fields = fields
        self._bound = bound
        self._n_rows = n_rows
        claims = max(sum(map(_claim_of, fields)), 2 * len(fields))
        self._rho_for_a_claim = _SURVEY_SHARE * budget.left / claims
        self._label_delta = budget.label_delta
        # From 4 to 128 bins, by how far the rows stand out of the noise that a field's counts will have.
        signal = n_rows / deviation(bound, budget.rho / 3 / len(fields))
        self._n_bins = 2 ** round(np.clip(math.log2(2 * math.sqrt(signal)), 2, 7))

    def scheme(self, place: int) -> Scheme:
        field = self._fields[place]
        if isinstance(field, QuantityField):
            return self._bins(place, field)
        return self._labels(place, field)

    def _price(self, question: _Question) -> tuple[float, float]:
        """What to pay for an answer, and the deviation of its noise."""
        enough = (self._bound / (question.precision * self._n_rows)) ** 2 / 2
        rho = min(question.claim * self._rho_for_a_claim, enough)
        return rho, deviation(self._bound, rho)

    def _labels(self, place: int, field: LabelField) -> LabelScheme:
        if field.labels is not None:
            return LabelScheme(list(field.labels))
        rho, _ = self._price(_LABELS)
        delta = self._label_delta / sum(map(learns_labels, self._fields))
        found = self._curator.common_labels(place, int(self._n_rows / MOST_LABELS), rho, delta)
        labels = [label for label in found if label != (NULL,)]
        if field.is_ordered:
            labels.sort(key=lambda label: value_of(label[0]))
        return LabelScheme(labels)

    def _bins(self, place: int, field: QuantityField) -> BinScheme:
        step = self._step(place, field)
        if field.limits:
            edges = even_edges(*field.limits, step, self._n_bins)
        else:
            edges = self._magnitudes(place, field, step)
            if len(edges) == 1:
                return BinScheme(step, np.zeros(2))
        return BinScheme(step, self._zoomed(place, field, edges, step))

    def _step(self, place: int, field: QuantityField) -> float:
        """The finest grid that clearly has values."""
        steps = field.steps
        if len(steps) == 1:
            return steps[0]
        # Under much noise a grid that most values need could be missed, so seconds, or no grid, are safer.
        safe_step = 1 if field.is_time else 0
        rho, noise = self._price(_GRID)
        if noise > self._n_rows / 10:
            return safe_step
        counts = self._curator.count_grids(place, steps, rho)
        used = np.flatnonzero(counts > _SURE * noise)
        return steps[used[-1]] if len(used) else safe_step

    def _magnitudes(self, place: int, field: QuantityField, step: float) -> np.ndarray:
        """Edges around the magnitudes that clearly hold values, and their likely neighbours. A lone edge if none."""
        edges = magnitude_edges(step, field.is_date)
        rho, noise = self._price(_MAGNITUDE)
        counts = self._count(f"range of {field.name}", place, BinScheme(step, edges), rho)
        sure = np.flatnonzero(counts > _SURE * noise)
        if not len(sure):
            return edges[:1]
        is_likely = counts > 2 * noise
        first = sure[0]
        while first > 0 and is_likely[first - 1]:
            first -= 1
        end = sure[-1] + 1
        while end < len(counts) and is_likely[end]:
            end += 1
        return split(edges[first : end + 1], counts[first:end] / self._n_rows, step, self._n_bins)

    def _zoomed(self, place: int, field: QuantityField, edges: np.ndarray, step: float) -> np.ndarray:
        """A crowded bin may hide a narrow peak or a single value, so it is split and looked at again.

        A range that was learnt also loses its empty ends, which is worth a noisier look.
        """
        rho, noise = self._price(_ZOOM)
        if noise >= self._n_rows / (40 if field.has_domain else 10):
            return edges
        for _ in range(_MOST_ZOOMS):
            if step and not can_split(edges, step).any():
                break
            counts = self._count(f"spread of {field.name}", place, BinScheme(step, edges), rho)
            if not field.has_domain:
                first, end = occupied(edges, counts, noise, self._n_rows)
                edges = edges[first : end + 1]
                counts = counts[first:end]
            is_crowded = (counts > max(counts.sum() / 4, _SURE * noise)) & can_split(edges, step)
            if field.has_domain:
                counts = counts * is_crowded
            edges = split(edges, counts / self._n_rows, step, self._n_bins)
            if not is_crowded.any():
                break
        return edges

    def _count(self, what: str, place: int, bins: BinScheme, rho: float) -> np.ndarray:
        """The noisy counts of the bins, without the null's."""
        return self._curator.count(what, (Axis.whole(place, bins),), rho)[1:]


def _claim_of(field: Field) -> float:
    """The sum over the questions that it may need."""
    if isinstance(field, LabelField):
        return 0.0 if field.has_domain else _LABELS.claim
    claim = _MOST_ZOOMS * _ZOOM.claim
    if len(field.steps) > 1:
        claim += _GRID.claim
    if not field.has_domain:
        claim += _MAGNITUDE.claim
    return claim
