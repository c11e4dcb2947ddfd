"""A membership test that allows for how common each value is.

Someone who has the sample, and other rows of the same population, asks of each of a person's values: does the
sample crowd round it more than the population does? The holdout is those other rows, so no second synthesizer
has to be fitted. Columns are counted one at a time, since a fine histogram is what gives members away;
`closeness` looks at whole rows.
"""

import numpy as np
from sklearn.metrics import roc_auc_score

from sdv_nogan2.evaluation.inputs.encoding import nulls_lowest
from sdv_nogan2.evaluation.inputs.rows import EncodedRows
from sdv_nogan2.evaluation.privacy.closeness import MAX_QUERIES

# How many real values a window reaches on each side. 0 catches exact values, and the rest a fine histogram.
_NUMBER_REACHES = (0, 1, 3, 10, 30)
_CATEGORY_REACHES = (0,)
_FOLDS = 10


def calibrated_membership(
    train: EncodedRows,
    holdout: EncodedRows,
    synthetic: np.ndarray,
    is_category: np.ndarray,
    columns: list[int],
    seed: int,
) -> float:
    """The AUC of telling training units from as many holdout units by their values in `columns`.

    A stranger may not be part of the population that they are measured against. So members and strangers
    are dealt into folds, and each fold is measured against the holdout's other folds. A sample that knows
    nothing of the split then scores 0.5, however unlike the real rows it is.
    """
    members = train.one_of_each_unit(MAX_QUERIES, seed)
    strangers = holdout.one_of_each_unit(MAX_QUERIES, seed)
    holdout_folds = holdout.units.of_rows % _FOLDS
    folds = np.concatenate([train.units.of_rows[members] % _FOLDS, holdout_folds[strangers]])
    n_others = len(holdout) - np.bincount(holdout_folds, minlength=_FOLDS)[folds]

    log_ratios = np.zeros(len(folds))
    for column in columns:
        seen = nulls_lowest(train.values[:, column])
        unseen = nulls_lowest(holdout.values[:, column])
        made = nulls_lowest(synthetic[:, column])
        queries = np.concatenate([seen[members], unseen[strangers]])
        reaches = _CATEGORY_REACHES if is_category[column] else _NUMBER_REACHES
        low, high = _windows(queries, np.concatenate([seen, unseen]), reaches)

        in_others = _count_between(unseen, low, high)
        for fold in range(_FOLDS):
            own = folds == fold
            in_others[:, own] -= _count_between(unseen[holdout_folds == fold], low[:, own], high[:, own])
        in_sample = _count_between(made, low, high) * n_others / len(made)
        log_ratios += np.log((in_sample + 0.5) / (in_others + 0.5)).sum(axis=0)

    is_member = np.arange(len(folds)) < len(members)
    return float(roc_auc_score(is_member, log_ratios))


def _windows(
    queries: np.ndarray, real: np.ndarray, reaches: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """The ends (reaches, queries) of the windows that reach so many distinct `real` values to each side."""
    distinct = np.unique(real)
    places = distinct.searchsorted(queries)
    steps = np.array(reaches)[:, None]
    low = distinct.take(places - steps, mode="clip")
    high = distinct.take(places + steps, mode="clip")
    return low, high


def _count_between(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """How many values lie in each window, ends included."""
    ordered = np.sort(values)
    return ordered.searchsorted(high, "right") - ordered.searchsorted(low)
