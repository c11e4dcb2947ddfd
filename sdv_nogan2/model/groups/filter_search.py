"""Whom a parent's column might count among its children: workers, say, or those under 18."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.engine.dependence import measure_dependence
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.model.groups.aggregates import Filter, Outcomes, count_children, pick
from sdv_nogan2.model.groups.copies import FEWEST_CASES
from sdv_nogan2.model.groups.values import Values

_MOST_OUTCOMES = 25
_MOST_LABELS = 100
_LEAST_AGREEMENT = 0.6
"""A label that follows from a count but for a quarter of the parents, as own children do from minors, has this."""

_RARER = 5
"""How many times rarer a label must be among some parents' children, to count as nearly absent."""


class FilterSearch:
    """Among the filters on one of the children's columns, for any number of the parent's counts."""

    def __init__(self, codec: Codec, values: np.ndarray, parents: np.ndarray) -> None:
        self._codec = codec
        self._parents = parents
        self._present = np.sort(values[~np.isnan(values)])
        self._codes, self._labels = pd.factorize(values, use_na_sentinel=False)

    def adding_up_to(self, counts: np.ndarray) -> Iterator[Filter]:
        """Those that could pass `counts` children of each parent."""
        total = int(counts.sum())
        if total == len(self._present):
            yield Filter(self._codec)
        if self._codec.is_number and 0 < total < len(self._present):
            yield Filter(self._codec, below=self._present[total])
            yield Filter(self._codec, above=self._present[-total - 1])
        if len(self._labels) <= _MOST_LABELS:
            # Each count is a sum over the labels, with a weight of 1 for those that pass and of 0 for the others.
            weights = self._inverse_gram @ np.bincount(self._codes, counts[self._parents])
            yield from _among(self._codec, self._labels, weights > 0.5, np.bincount(self._codes))

    @cached_property
    def _inverse_gram(self) -> np.ndarray:
        n_labels = len(self._labels)
        tallies = _cross_table(self._parents, self._codes, self._parents.max() + 1, n_labels).astype(float)
        return np.linalg.inv(tallies.T @ tallies + 1e-6 * np.eye(n_labels))


def best_outcomes(
    stated: np.ndarray, codecs: Mapping[str, Codec], children: Values, parents: np.ndarray
) -> tuple[Filter | None, Outcomes] | None:
    """The count that a parent's label follows from best, if it does from any. The parents must be shuffled."""
    codes, labels = pd.factorize(stated, use_na_sentinel=False)
    if not 1 < len(labels) <= _MOST_OUTCOMES:
        return None
    filters: list[Filter | None] = [None]
    for name, codec in codecs.items():
        filters += _filters_that_part(codec, children[name], parents, codes)

    best = None
    least_agreement = _LEAST_AGREEMENT
    for chosen in filters:
        counts = count_children(chosen, children, parents, len(codes))
        starts = _band_starts(counts)
        bands = np.searchsorted(starts, counts, "right") - 1
        dependence = measure_dependence(bands, codes, Units.single(len(codes)))
        if dependence.holds(least_agreement):
            mean_counts = np.bincount(codes, counts) / np.bincount(codes)
            best = chosen, Outcomes(starts, labels, _shares(bands, codes), mean_counts.round(1))
            least_agreement = np.nextafter(dependence.agreement, 2)
    return best


def _filters_that_part(
    codec: Codec, values: np.ndarray, parents: np.ndarray, outcomes: np.ndarray
) -> Iterator[Filter]:
    """Filters that pass no child of the parents with some outcome, and a child of most of the others."""
    n_holders = np.bincount(outcomes)
    common = np.flatnonzero(n_holders >= FEWEST_CASES)
    n_others = len(outcomes) - n_holders
    if codec.is_number:
        least = pick("least", values, parents, len(outcomes))
        for limit in _best_cuts(least, outcomes, common, n_others):
            yield Filter(codec, below=limit)
        greatest = pick("greatest", values, parents, len(outcomes))
        for limit in _best_cuts(-greatest, outcomes, common, n_others):
            yield Filter(codec, above=-limit)

    codes, labels = pd.factorize(values, use_na_sentinel=False)
    if len(labels) > _MOST_LABELS and not isinstance(codec, CategoryCodec):
        return
    table = _cross_table(outcomes[parents], codes, len(n_holders), len(labels))
    for outcome in common:
        inside = table[outcome]
        outside = table.sum(axis=0) - inside
        is_nearly_absent = _RARER * inside * outside.sum() < outside * inside.sum()
        for is_absent in (inside == 0, is_nearly_absent):
            # With a label for every few parents, any outcome could be spelt out.
            is_short = is_absent.sum() <= min(_MOST_LABELS, n_others[outcome] / MIN_GROUP)
            if is_short and 2 * outside[is_absent].sum() > n_others[outcome]:
                yield from _among(codec, labels, is_absent, inside + outside)


def _best_cuts(
    least: np.ndarray, outcomes: np.ndarray, common: np.ndarray, n_others: np.ndarray
) -> Iterator[float]:
    """For each `common` outcome, the limit that its parents' `least` values reach and the others' do not."""
    ranks, limits = pd.factorize(np.nan_to_num(least, nan=np.inf), sort=True)
    for outcome in common:
        gains = np.cumsum(np.bincount(ranks, np.where(outcomes == outcome, -1, 1)))[:-1]
        if 2 * gains.max(initial=0) > n_others[outcome]:
            yield limits[gains.argmax() + 1]


def _among(codec: Codec, labels: np.ndarray, is_chosen: np.ndarray, n_rows: np.ndarray) -> Iterator[Filter]:
    """A rare number is left out, since the model holds it nowhere else."""
    if not isinstance(codec, CategoryCodec):
        is_chosen = is_chosen & (n_rows >= MIN_GROUP)
    if is_chosen.any():
        yield Filter(codec, among=np.sort(labels[is_chosen]))


def _band_starts(counts: np.ndarray) -> np.ndarray:
    """Runs of counts that several parents have each. Rare counts at the top join the last run."""
    starts = [0]
    n_held = 0
    for count, n_parents in zip(*np.unique(counts, return_counts=True), strict=True):
        if n_held >= MIN_GROUP:
            starts.append(count)
            n_held = 0
        n_held += n_parents
    return np.array(starts if n_held >= MIN_GROUP else starts[:-1])


def _shares(bands: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    table = _cross_table(bands, outcomes, bands.max() + 1, outcomes.max() + 1)
    table = table * ((table == table.max(axis=1, keepdims=True)) | (table >= MIN_GROUP))
    return table / table.sum(axis=1, keepdims=True)


def _cross_table(down: np.ndarray, across: np.ndarray, n_down: int, n_across: int) -> np.ndarray:
    return np.bincount(down * n_across + across, minlength=n_down * n_across).reshape(n_down, n_across)
