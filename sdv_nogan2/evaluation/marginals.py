"""Error of two-way and three-way tables of deciles and categories."""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

_MAX_TABLES = 200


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
    tables = (holdout, synthetic, train)
    codes = [
        _decile_codes(np.concatenate([table[:, column] for table in tables]), len(holdout), categorical)
        for column, categorical in enumerate(is_category)
    ]
    starts = np.cumsum([len(holdout), len(synthetic)])
    error = base = 0.0
    for group in column_groups(len(codes), order, _MAX_TABLES, seed):
        cells, n_cells = _cells([codes[column] for column in group])
        wanted, made, seen = (shares(part, n_cells) for part in np.split(cells, starts))
        error += total_variation(wanted, made)
        base += total_variation(wanted, seen)
    return error / base if base else np.inf if error else np.nan


def column_groups(n_columns: int, order: int, limit: int, seed: int) -> list[tuple[int, ...]]:
    """Every group of `order` columns, or a random `limit` of them, without listing millions first."""
    if comb(n_columns, order) <= limit:
        return list(combinations(range(n_columns), order))
    generator = np.random.default_rng(seed)
    groups: set[tuple[int, ...]] = set()
    while len(groups) < limit:
        groups.add(tuple(sorted(generator.choice(n_columns, order, replace=False).tolist())))
    return sorted(groups)


def shares(cells: np.ndarray, n_cells: int) -> np.ndarray:
    """The share of rows in each cell."""
    return np.bincount(cells, minlength=n_cells) / len(cells)


def total_variation(first: np.ndarray, second: np.ndarray) -> float:
    """The share of rows that would have to move to turn one table of shares into the other."""
    return float(np.abs(first - second).sum() / 2)


def _decile_codes(values: np.ndarray, n_holdout: int, categorical: bool) -> np.ndarray:
    """Codes from 1, and 0 for null. The deciles are those of the first `n_holdout` values."""
    is_null = np.isnan(values)
    if not categorical:
        known = values[:n_holdout][~is_null[:n_holdout]]
        edges = np.unique(np.quantile(known, np.arange(1, 10) / 10)) if len(known) else known
        values = np.searchsorted(edges, values)
    return np.where(is_null, 0, values + 1).astype(np.int32)


def _cells(columns: list[np.ndarray]) -> tuple[np.ndarray, int]:
    cells, n_cells = np.zeros(len(columns[0]), np.int64), 1
    for codes in columns:
        n_codes = int(codes.max()) + 1
        cells, n_cells = cells * n_codes + codes, n_cells * n_codes
        if n_cells > len(cells):  # many categories: number only the cells that occur
            cells, distinct = pd.factorize(cells)
            n_cells = len(distinct)
    return cells, n_cells
