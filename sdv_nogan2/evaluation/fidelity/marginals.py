"""Error of two-way and three-way tables of deciles and categories."""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

_MAX_TABLES = 200
_DECILES = np.arange(1, 10) / 10


def relative_table_error(
    train: np.ndarray,
    holdout: np.ndarray,
    synthetic: np.ndarray,
    is_category: np.ndarray,
    order: int,
    seed: int,
) -> float:
    """Mean total variation of `order`-way tables from the holdout's, over the training rows' own.

    NaN when the table has too few columns, or when neither has any error to compare.
    """
    codes = []
    for column in range(len(is_category)):
        values = np.concatenate([holdout[:, column], synthetic[:, column], train[:, column]])
        if not is_category[column]:
            values = _deciles(values, holdout[:, column])
        codes.append(np.nan_to_num(values + 1, nan=0).astype(np.int32))

    starts = np.cumsum([len(holdout), len(synthetic)])
    error = 0.0
    real_error = 0.0
    for group in column_groups(len(codes), order, _MAX_TABLES, seed):
        cells, n_cells = _cells([codes[column] for column in group])
        in_holdout, in_synthetic, in_train = (shares(part, n_cells) for part in np.split(cells, starts))
        error += total_variation(in_holdout, in_synthetic)
        real_error += total_variation(in_holdout, in_train)
    if real_error:
        return error / real_error
    return np.inf if error else np.nan


def column_groups(n_columns: int, order: int, limit: int, seed: int) -> list[tuple[int, ...]]:
    """Every group of `order` columns, or a random `limit` of them, without listing millions first."""
    if comb(n_columns, order) <= limit:
        return list(combinations(range(n_columns), order))
    generator = np.random.default_rng(seed)
    groups: set[tuple[int, ...]] = set()
    while len(groups) < limit:
        group = generator.choice(n_columns, order, replace=False)
        groups.add(tuple(sorted(group.tolist())))
    return sorted(groups)


def shares(cells: np.ndarray, n_cells: int) -> np.ndarray:
    """The share of rows in each cell."""
    return np.bincount(cells, minlength=n_cells) / len(cells)


def total_variation(first: np.ndarray, second: np.ndarray) -> float:
    """The share of rows that would have to move to turn one table of shares into the other."""
    return float(np.abs(first - second).sum() / 2)


def _deciles(values: np.ndarray, holdout: np.ndarray) -> np.ndarray:
    """Which of the holdout's deciles each value falls in. A null stays NaN."""
    known = holdout[~np.isnan(holdout)]
    edges = np.unique(np.quantile(known, _DECILES)) if len(known) else np.empty(0)
    return np.where(np.isnan(values), np.nan, np.searchsorted(edges, values))


def _cells(columns: list[np.ndarray]) -> tuple[np.ndarray, int]:
    """Each row's cell in the table of these columns of codes, and the number of cells."""
    cells = np.zeros(len(columns[0]), np.int64)
    n_cells = 1
    for codes in columns:
        n_codes = int(codes.max()) + 1
        cells = cells * n_codes + codes
        n_cells *= n_codes
        if n_cells > len(cells):  # many categories: number only the cells that occur
            cells, distinct = pd.factorize(cells)
            n_cells = len(distinct)
    return cells, n_cells
