"""Encoded rows beside their relatives', so that trees can see what ties one table to another."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.evaluation.inputs.rows import EncodedRows

_MOST_LABELS = 8


class FeatureTable(NamedTuple):
    """What detection is given: rows, and a mark on each of their columns that holds categories."""

    rows: EncodedRows
    is_category: np.ndarray

    @property
    def has_columns(self) -> bool:
        """False for a table of nothing but keys and personal details."""
        return self.is_category.size > 0

    def take(self, places: np.ndarray) -> "FeatureTable":
        """The rows at these places."""
        return FeatureTable(self.rows.take(places), self.is_category)

    def widened(self, values: np.ndarray, is_category: np.ndarray | bool) -> "FeatureTable":
        """With the columns of `values` added."""
        rows = EncodedRows(np.hstack([self.rows.values, values]), self.rows.units)
        added_marks = np.broadcast_to(is_category, values.shape[1])
        return FeatureTable(rows, np.concatenate([self.is_category, added_marks]))


def with_parents(children: FeatureTable, parents: FeatureTable, parent_rows: np.ndarray) -> FeatureTable:
    """Each child that has a parent, and that parent's columns."""
    places = np.flatnonzero(parent_rows >= 0)
    inherited = parents.rows.values[parent_rows[places]]
    return children.take(places).widened(inherited, parents.is_category)


def with_children(
    parents: FeatureTable, children: FeatureTable, parent_rows: np.ndarray, labels: list[np.ndarray]
) -> FeatureTable:
    """Each parent, the number of its children, and the mean and spread of their numbers and shares of `labels`."""
    values = children.rows.values
    label_marks = [np.empty((len(values), 0))]
    for place, codes in zip(np.flatnonzero(children.is_category), labels, strict=True):
        label_marks.append(values[:, [place]] == codes)
    numbers = pd.DataFrame(values[:, ~children.is_category]).groupby(parent_rows)
    marks = pd.DataFrame(np.hstack(label_marks)).groupby(parent_rows)

    n_parents = len(parents.rows)
    added = [count_children(parent_rows, n_parents)]
    for summary in (numbers.mean(), numbers.std(), marks.mean()):
        added.append(summary.reindex(range(n_parents)).to_numpy(float))
    return parents.widened(np.column_stack(added), is_category=False)


def with_step_before(steps: FeatureTable, sequences: np.ndarray, times: np.ndarray) -> FeatureTable:
    """Each step but a sequence's first, the step before it, and what changed. Equal `times` keep their order."""
    order = np.lexsort([times, sequences])
    follows = sequences[order[1:]] == sequences[order[:-1]]
    later = steps.take(order[1:][follows])
    now = later.rows.values
    before = steps.rows.values[order[:-1][follows]]
    changes = np.where(steps.is_category, now != before, now - before)
    return later.widened(before, steps.is_category).widened(changes, is_category=False)


def count_children(parent_rows: np.ndarray, n_parents: int) -> np.ndarray:
    """Each parent's number of children. `parent_rows` has -1 for a child of nobody."""
    return np.bincount(parent_rows[parent_rows >= 0], minlength=n_parents)


def commonest_labels(table: FeatureTable) -> list[np.ndarray]:
    """A few codes for each column of categories."""
    columns = table.rows.values[:, table.is_category].T
    return [pd.Series(codes).value_counts().index[:_MOST_LABELS].to_numpy() for codes in columns]
