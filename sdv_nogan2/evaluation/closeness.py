"""Scores that catch copying: is the synthetic table nearer to the training rows than to unseen ones?"""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from sdv_nogan2.common.fingerprints import fingerprints
from sdv_nogan2.evaluation.encoding import at_most, nulls_lowest
from sdv_nogan2.evaluation.kernels import lower_to_nearest
from sdv_nogan2.evaluation.rows import EncodedRows, equally_long

# Rows whose nearest neighbour is looked up. The rows searched are never thinned: that would hide copies.
MAX_QUERIES = 4000
_BLOCK_ROWS = 1024


def nearness(
    train: EncodedRows, holdout: EncodedRows, synthetic: np.ndarray, is_category: np.ndarray, seed: int
) -> dict[str, float]:
    """`nearer_train` and `membership`.

    Two rows differ by the sum of their gaps in rank, as shares of the real rows, plus 1 for each
    category that differs. Whole-number ranks keep ties exact, and a tie counts half.
    """
    train, holdout = equally_long(train, holdout, seed)
    n_real = len(train) + len(holdout)
    ranks = _ranks(np.vstack([train.values, holdout.values, synthetic]), n_real, is_category)
    seen, unseen, made = np.split(ranks, [len(train), n_real])
    mismatch = (is_category * n_real).astype(ranks.dtype)

    def distances(queries: np.ndarray, among: np.ndarray) -> np.ndarray:
        return nearest_distances(at_most(queries, MAX_QUERIES, seed), among, mismatch)

    lean = np.sign(distances(made, unseen) - distances(made, seen))
    members = distances(seen[train.one_of_each_unit(MAX_QUERIES, seed)], made)
    strangers = distances(unseen[holdout.one_of_each_unit(MAX_QUERIES, seed)], made)
    is_stranger = np.repeat([False, True], [len(members), len(strangers)])
    return {
        "nearer_train": float(lean.mean() + 1) / 2,
        "membership": float(roc_auc_score(is_stranger, np.concatenate([members, strangers]))),
    }


def copies(train: EncodedRows, holdout: EncodedRows, synthetic: np.ndarray, seed: int) -> dict[str, float]:
    """The share of rows equal to a holdout row, `copies_base`, and the excess for training rows."""
    train, holdout = equally_long(train, holdout, seed)
    seen, unseen, made = (pd.Index(fingerprints(rows)) for rows in (train.values, holdout.values, synthetic))
    by_chance = float(made.isin(unseen).mean())
    return {"copies": float(made.isin(seen).mean()) - by_chance, "copies_base": by_chance}


def nearest_distances(queries: np.ndarray, among: np.ndarray, mismatch: np.ndarray) -> np.ndarray:
    """Each query's distance to its nearest row. Costs queries x rows x columns, in constant memory."""
    queries = np.ascontiguousarray(queries)
    nearest = np.full(len(queries), np.iinfo(queries.dtype).max, queries.dtype)
    for start in range(0, len(among), _BLOCK_ROWS):
        block = np.ascontiguousarray(among[start : start + _BLOCK_ROWS].T)
        lower_to_nearest(queries, block, mismatch, np.empty(block.shape[1], queries.dtype), nearest)
    return nearest


def _ranks(rows: np.ndarray, n_real: int, is_category: np.ndarray) -> np.ndarray:
    """For a number, how many of the first `n_real` rows lie below it; for a category, its code."""
    ranks = np.empty(rows.shape, np.int32 if n_real * rows.shape[1] < 2**31 else np.int64)
    for column, categorical in enumerate(is_category):
        values = rows[:, column]
        if categorical:
            ranks[:, column] = np.nan_to_num(values, nan=-1)
        else:
            values = nulls_lowest(values)
            order = np.argsort(values)  # searching in order is several times faster on long columns
            ranks[order, column] = np.searchsorted(np.sort(values[:n_real]), values[order])
    return ranks
