"""Scores that catch copying: is the synthetic table nearer to the training rows than to unseen ones?"""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from sdv_nogan2.common.fingerprints import fingerprints
from sdv_nogan2.compiled import kernel
from sdv_nogan2.evaluation.inputs.encoding import nulls_lowest
from sdv_nogan2.evaluation.inputs.rows import EncodedRows, at_most

# Rows whose nearest neighbour is looked up. The rows searched are never thinned: that would hide copies.
MAX_QUERIES = 4000
# Rows searched at a time, so that they stay in the processor's cache.
_BLOCK_ROWS = 1024


def nearness(
    train: EncodedRows, holdout: EncodedRows, synthetic: np.ndarray, is_category: np.ndarray, seed: int
) -> dict[str, float]:
    """`nearer_train` and `membership`, given real halves that are equally long.

    Two rows differ by the sum of their gaps in rank, as shares of the real rows, plus 1 for each
    category that differs. Whole-number ranks keep ties exact, and a tie counts half.
    """
    n_real = len(train) + len(holdout)
    ranks = _ranks(np.vstack([train.values, holdout.values, synthetic]), n_real, is_category)
    seen, unseen, made = np.split(ranks, [len(train), n_real])
    mismatch = np.where(is_category, n_real, 0).astype(ranks.dtype)

    queries = at_most(made, MAX_QUERIES, seed)
    to_seen = nearest_distances(queries, seen, mismatch)
    to_unseen = nearest_distances(queries, unseen, mismatch)
    lean_to_seen = np.sign(to_unseen - to_seen)

    members = seen[train.one_of_each_unit(MAX_QUERIES, seed)]
    strangers = unseen[holdout.one_of_each_unit(MAX_QUERIES, seed)]
    to_made = nearest_distances(np.vstack([members, strangers]), made, mismatch)
    is_stranger = np.arange(len(to_made)) >= len(members)
    return {
        "nearer_train": float(lean_to_seen.mean() + 1) / 2,
        "membership": float(roc_auc_score(is_stranger, to_made)),
    }


def copies(train: EncodedRows, holdout: EncodedRows, synthetic: np.ndarray) -> dict[str, float]:
    """The share of rows equal to a holdout row, `copies_base`, and the excess for as many training rows."""
    made = pd.Index(fingerprints(synthetic))
    in_train = float(made.isin(fingerprints(train.values)).mean())
    in_holdout = float(made.isin(fingerprints(holdout.values)).mean())
    return {"copies": in_train - in_holdout, "copies_base": in_holdout}


def nearest_distances(queries: np.ndarray, among: np.ndarray, mismatch: np.ndarray) -> np.ndarray:
    """Each query's distance to its nearest row. Costs queries x rows x columns, in constant memory."""
    queries = np.ascontiguousarray(queries)
    nearest = np.full(len(queries), np.iinfo(queries.dtype).max, queries.dtype)
    for start in range(0, len(among), _BLOCK_ROWS):
        block = np.ascontiguousarray(among[start : start + _BLOCK_ROWS].T)
        scratch = np.empty(block.shape[1], queries.dtype)
        lower_to_nearest(queries, block, mismatch, scratch, nearest)
    return nearest


def _ranks(rows: np.ndarray, n_real: int, is_category: np.ndarray) -> np.ndarray:
    """For a number, how many of the first `n_real` rows lie below it; for a category, its code."""
    largest_distance = n_real * rows.shape[1]
    ranks = np.empty(rows.shape, np.int32 if largest_distance < 2**31 else np.int64)
    for column, values in enumerate(rows.T):
        if is_category[column]:
            ranks[:, column] = np.nan_to_num(values, nan=-1)
        else:
            values = nulls_lowest(values)
            order = np.argsort(values)  # searching in order is several times faster on long columns
            ranks[order, column] = np.searchsorted(np.sort(values[:n_real]), values[order])
    return ranks


@kernel
def lower_to_nearest(
    queries: np.ndarray, block: np.ndarray, mismatch: np.ndarray, totals: np.ndarray, nearest: np.ndarray
) -> None:
    """Lower `nearest` (queries,) to each query's distance from its nearest row of `block`.

    `queries` is (queries, columns) and `block` (columns, rows), so that the inner loops vectorise. A
    column adds its `mismatch` when values differ or, where that is zero, their absolute difference.
    `totals` (rows,) is scratch. All arrays share one integer dtype.
    """
    for query in range(len(queries)):
        totals[:] = 0
        for column in range(len(block)):
            value = queries[query, column]
            cost = mismatch[column]
            others = block[column]
            if cost:
                for row in range(len(totals)):
                    totals[row] += cost * (others[row] != value)
            else:
                for row in range(len(totals)):
                    totals[row] += max(others[row], value) - min(others[row], value)
        best = nearest[query]
        for row in range(len(totals)):
            best = min(best, totals[row])
        nearest[query] = best
