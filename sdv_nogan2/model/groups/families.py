"""Rows that come family by family, where a *family* is all the children of one parent.

`sizes` has each family's number of rows. `parents` has each child's row in the parent table, or -1 for none.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sdv_nogan2.model.groups.values import Values


class Ancestor(NamedTuple):
    """What is known of a table above the children's, and each child's row in it."""

    values: Mapping[str, np.ndarray]
    rows: np.ndarray


def gather(ancestors: Sequence[Ancestor], names: Collection[str], rows: np.ndarray) -> Values:
    """Those of these columns that the ancestors have, for some of the children."""
    found: Values = {}
    for values, parents in ancestors:
        chosen = parents[rows]
        found |= {name: take(column, chosen) for name, column in values.items() if name in names}
    return found


def take(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Row -1 is null."""
    if not len(values):
        return np.full(len(rows), np.nan)
    return np.where(rows < 0, np.nan, values[rows])


def take_rows(values: Mapping[str, np.ndarray], rows: np.ndarray | slice) -> Values:
    return {name: column[rows] for name, column in values.items()}


def sums_before(amounts: np.ndarray, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For some `rows`, which have these `places`, the sum over their elder siblings."""
    running = np.cumsum(amounts, axis=0) - amounts
    return running[rows] - running[rows - places]


def sums_by(parents: np.ndarray, amounts: np.ndarray | None, n_parents: int) -> np.ndarray:
    """Each parent's sum over its children, or without `amounts` their number."""
    return np.bincount(parents + 1, amounts, n_parents + 1)[1:]


def means_by(parents: np.ndarray, amounts: np.ndarray, n_parents: int) -> np.ndarray:
    """NaN for a parent with no child."""
    counts = sums_by(parents, None, n_parents)
    return sums_by(parents, amounts, n_parents) / np.where(counts, counts, np.nan)
