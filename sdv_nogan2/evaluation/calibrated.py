"""A membership test that allows for how common each value is.

Someone who has the sample, and other rows of the same population, asks of each of a person's values: does the
sample crowd round it more than the population does? The holdout is those other rows, so no second synthesizer
has to be fitted. Columns are counted one at a time, since a fine histogram is what gives members away;
`closeness` looks at whole rows.
"""

import numpy as np
from sklearn.metrics import roc_auc_score

from sdv_nogan2.evaluation.closeness import MAX_QUERIES
from sdv_nogan2.evaluation.encoding import nulls_lowest
from sdv_nogan2.evaluation.rows import EncodedRows, equally_long

# How many real values a window reaches on each side. 0 catches exact values, and the rest a fine histogram.
_REACHES = np.array([0, 1, 3, 10, 30])
_FOLDS = 10


def calibrated_membership(
    train: EncodedRows,
    holdout: EncodedRows,
    synthetic: np.ndarray,
    is_category: np.ndarray,
    columns: list[int],
    seed: int,
) -> float:
    """The AUC of telling training units from holdout units by their values in `columns`.

    A stranger may not be part of the population that they are measured against. So members and strangers
    are dealt into folds, and each fold is measured against the holdout's other folds. A sample that knows
    nothing of the split then scores 0.5, however unlike the real rows it is.
    """
    train, holdout = equally_long(train, holdout, seed)
    members, strangers = (rows.one_of_each_unit(MAX_QUERIES, seed) for rows in (train, holdout))
    holdout_folds = holdout.units.of_rows % _FOLDS
    folds = np.concatenate([train.units.of_rows[members] % _FOLDS, holdout_folds[strangers]])
    n_others = len(holdout) - np.bincount(holdout_folds, minlength=_FOLDS)[folds]

    evidence = np.zeros(len(folds))
    for column in columns:
        seen, unseen, made = (
            nulls_lowest(values[:, column]) for values in (train.values, holdout.values, synthetic)
        )
        known = np.unique(np.concatenate([seen, unseen]))
        places = known.searchsorted(np.concatenate([seen[members], unseen[strangers]]))
        reaches = _REACHES[: 1 if is_category[column] else None, None]
        low, high = (known[(places + side * reaches).clip(0, len(known) - 1)] for side in (-1, 1))
        in_others = _count_between(unseen, low, high)
        for fold in range(_FOLDS):
            own = folds == fold
            in_others[:, own] -= _count_between(unseen[holdout_folds == fold], low[:, own], high[:, own])
        in_sample = _count_between(made, low, high) * n_others / len(made)
        evidence += np.log((in_sample + 0.5) / (in_others + 0.5)).sum(axis=0)
    return float(roc_auc_score(np.arange(len(folds)) < len(members), evidence))


def _count_between(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return ordered.searchsorted(high, "right") - ordered.searchsorted(low)
