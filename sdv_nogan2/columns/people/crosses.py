"""Tell a table that is looked up by two short lists, such as fares by zone and class, from parties.

Its records fill the cross of those lists. So may people, with one manager for each region and line of business, and
so the figures must also be shown to belong to the cross.
"""

import numpy as np
import pandas as pd

from sdv_nogan2.columns.people.agreement import Agreement
from sdv_nogan2.columns.people.facts import Sample, count_values
from sdv_nogan2.columns.people.public import is_a_trait_of_things

_STANDARD_ERRORS = 4
_FEWER_REPEATS = 3
_UNEXPLAINED = 0.01
"""The share of a figure's variance that the lists may leave over. Grade and region leave more of a salary's."""

_SWEEPS = 30


def is_looked_up(sample: Sample, coarse: list[int], agreement: Agreement) -> bool:
    """Whether the records are the cells of a cross of `coarse` columns, and hold no figure of their own."""
    axes: list[int] = []
    for column in sorted(coarse, key=lambda column: -sample.n_values[column]):
        if not any(column in sample.fixed_with([finer]) for finer in axes):
            axes.append(column)
    if len(axes) < 2 or not _fill_a_cross(sample.hashes[axes][:, agreement.records]):
        return False
    figures = [column for column in agreement.facts.fine if column not in coarse]
    return all(
        is_a_trait_of_things(figure, axes, sample) or _is_computed(sample, figure, axes, agreement.records)
        for figure in figures
    )


def _fill_a_cross(hashes: np.ndarray) -> bool:
    """Whether these (columns, records) tell the records apart far better than chance would."""
    shuffled = np.random.default_rng(0).permuted(hashes, axis=1)
    n_repeats = _count_repeats(hashes)
    by_chance = _count_repeats(shuffled)
    is_no_fluke = by_chance - n_repeats > _STANDARD_ERRORS * (by_chance + n_repeats) ** 0.5
    return is_no_fluke and _FEWER_REPEATS * n_repeats < by_chance


def _count_repeats(hashes: np.ndarray) -> int:
    return hashes.shape[1] - len(pd.unique(hashes.sum(0)))


def _is_computed(sample: Sample, figure: int, axes: list[int], records: np.ndarray) -> bool:
    """Whether the figure is a sum or a product of one term for each axis, as an amount is of price and count."""
    amounts = sample.amounts(figure)[records]
    is_known = np.isfinite(amounts) & (amounts != 0)
    amounts = amounts[is_known]
    codes = sample.codes[axes][:, records[is_known]]
    return _is_additive(amounts, codes) or _is_additive(np.log(np.abs(amounts)), codes)


def _is_additive(values: np.ndarray, codes: np.ndarray) -> bool:
    """Fit the main effects of (axes, records) `codes` by backfitting, and weigh what is left."""
    degrees_of_freedom = len(values) - sum(map(count_values, codes))
    if degrees_of_freedom <= 0:
        return False
    residuals = values - values.mean()
    for _ in range(_SWEEPS):
        for levels in codes + 1:
            means = np.bincount(levels, residuals) / np.maximum(np.bincount(levels), 1)
            residuals -= means[levels]
    return bool(residuals @ residuals / degrees_of_freedom <= _UNEXPLAINED * values.var())
