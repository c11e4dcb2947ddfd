"""Encoded rows beside their relatives', so that trees can see what ties one table to another."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.evaluation.rows import EncodedRows

_MOST_LABELS = 8


class View(NamedTuple):
    """What detection is given: rows, and a mark on each of their columns that holds categories."""

    rows: EncodedRows
    is_category: np.ndarray


def with_parents(children: View, parents: View, parent_rows: np.ndarray) -> View:
    """Each child that has a parent, and that parent's columns."""
    places = np.flatnonzero(parent_rows >= 0)
    inherited = parents.rows.values[parent_rows[places]]
    return _widened(View(children.rows.take(places), children.is_category), [inherited], parents.is_category)


def with_children(parents: View, children: View, parent_rows: np.ndarray, labels: list[np.ndarray]) -> View:
    """Each parent, the number of its children, and the mean and spread of their numbers and shares of `labels`."""
    values, n_parents = children.rows.values, len(parents.rows)
    marks = [
        values[:, [place]] == codes
        for place, codes in zip(np.flatnonzero(children.is_category), labels, strict=True)
    ]
    numbers = pd.DataFrame(values[:, ~children.is_category]).groupby(parent_rows)
    shares = pd.DataFrame(np.hstack([np.empty((len(values), 0)), *marks])).groupby(parent_rows)
    summaries = [
        one.reindex(range(n_parents)).to_numpy(float)
        for one in (numbers.mean(), numbers.std(), shares.mean())
    ]
    added = np.column_stack([count_children(parent_rows, n_parents), *summaries])
    return _widened(parents, [added], np.zeros(added.shape[1], bool))


def with_step_before(steps: View, sequences: np.ndarray, times: np.ndarray) -> View:
    """Each step but a sequence's first, the step before it, and what changed. Equal `times` keep their order."""
    order = np.lexsort([times, sequences])
    follows = sequences[order[1:]] == sequences[order[:-1]]
    later, before = steps.rows.take(order[1:][follows]), steps.rows.values[order[:-1][follows]]
    changes = np.where(steps.is_category, later.values != before, later.values - before)
    is_category = np.r_[steps.is_category, np.zeros_like(steps.is_category)]
    return _widened(View(later, steps.is_category), [before, changes], is_category)


def count_children(parent_rows: np.ndarray, n_parents: int) -> np.ndarray:
    return np.bincount(parent_rows[parent_rows >= 0], minlength=n_parents)


def commonest_labels(view: View) -> list[np.ndarray]:
    """A few codes for each column of categories."""
    columns = view.rows.values[:, view.is_category].T
    return [pd.Series(codes).value_counts().index[:_MOST_LABELS].to_numpy() for codes in columns]


def _widened(view: View, blocks: Iterable[np.ndarray], is_category: np.ndarray) -> View:
    rows = EncodedRows(np.hstack([view.rows.values, *blocks]), view.rows.units)
    return View(rows, np.r_[view.is_category, is_category])
