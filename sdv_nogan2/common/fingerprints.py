"""Hashes that tell whether two rows agree."""

import numpy as np
import pandas as pd


def cell_fingerprints(columns: np.ndarray) -> np.ndarray:
    """A uint64 for each of (columns, rows) numbers. Rows that agree on some columns have one sum over those."""
    # The salt keeps a sum from depending only on the set of values.
    salts = np.random.default_rng(0).integers(2**64, size=len(columns), dtype=np.uint64)
    hashes = np.empty(columns.shape, np.uint64)
    for place, values in enumerate(columns):
        # Adding zero turns -0.0 into 0.0, whose bits differ, as those of two NaNs may.
        bits = np.where(np.isnan(values), np.nan, values + 0.0).astype(float, copy=False).view(np.uint64)
        hashes[place] = pd.util.hash_array(bits ^ salts[place], categorize=False)
    return hashes


def fingerprints(rows: np.ndarray) -> np.ndarray:
    """A uint64 for each row of a (rows, columns) matrix, equal for equal rows."""
    return cell_fingerprints(rows.T).sum(axis=0)
