"""Scores that train boosted trees: detection and utility.

They run on one thread, since on a busy machine OpenMP's waiting makes these small fits many times slower.
"""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_predict
from threadpoolctl import threadpool_limits

from sdv_nogan2.engine.units import Units
from sdv_nogan2.evaluation.inputs.rows import EncodedRows, at_most

_FOLDS = 3
# Rows and cells taken from each table. Beyond them a score barely moves, and only the wait grows.
_MAX_ROWS = 50_000
_MAX_CELLS = 2_000_000
# scikit-learn splits on at most this many categories. A column with more is split on its codes.
_MAX_CATEGORIES = 255
_DETECTION_TREES = {"max_iter": 200}
_UTILITY_TREES = {"max_iter": 100, "learning_rate": 0.06}


def detection(holdout: EncodedRows, synthetic: EncodedRows, is_category: np.ndarray, seed: int) -> float:
    """Cross-validated AUC of telling synthetic rows from the holdout. NaN with too few units to fold."""
    limit = most_rows(len(is_category))
    holdout = holdout.thinned(limit, seed)
    synthetic = synthetic.thinned(limit, seed)
    if min(len(holdout.units), len(synthetic.units)) < _FOLDS:
        return np.nan

    features = _features(np.vstack([holdout.values, synthetic.values]), is_category)
    is_synthetic = np.arange(len(features)) >= len(holdout)
    model = HistGradientBoostingClassifier(**_DETECTION_TREES, **_settings(features, is_category, seed))
    folds = PredefinedSplit(_folds(holdout.units, synthetic.units, seed))
    with threadpool_limits(1, "openmp"):
        odds = cross_val_predict(model, features, is_synthetic, cv=folds, method="decision_function")
    return float(roc_auc_score(is_synthetic, odds))


def utility(rows: np.ndarray, holdout: np.ndarray, is_category: np.ndarray, target: int, seed: int) -> float:
    """Holdout score of a model trained on `rows`: AUC for the commonest category, or R squared.

    NaN when the holdout offers nothing to predict, or nothing to predict from.
    """
    limit = most_rows(len(is_category))
    rows = at_most(rows[~np.isnan(rows[:, target])], limit, seed)
    holdout = at_most(holdout[~np.isnan(holdout[:, target])], limit, seed)
    answers = rows[:, target]
    truth = holdout[:, target]
    if len(is_category) == 1 or len(np.unique(truth)) < 2:
        return np.nan

    inputs = np.delete(np.vstack([rows, holdout]), target, axis=1)
    input_is_category = np.delete(is_category, target)
    if is_category[target]:
        commonest = np.bincount(truth.astype(int)).argmax()
        odds = _predicted_odds(inputs, input_is_category, answers == commonest, seed)
        return float(roc_auc_score(truth == commonest, odds))
    if not len(answers):  # no better than knowing the mean
        return 0.0
    return float(r2_score(truth, _predicted_numbers(inputs, input_is_category, answers, seed)))


def most_rows(n_columns: int) -> int:
    """How many rows of a table so wide the trees are given."""
    return min(_MAX_ROWS, _MAX_CELLS // n_columns)


def _predicted_odds(
    inputs: np.ndarray, is_category: np.ndarray, answers: np.ndarray, seed: int
) -> np.ndarray:
    """Learn the yes-or-no `answers` of the first rows of `inputs`, and give the log odds of the rest."""
    n_known = len(answers)
    if len(np.unique(answers)) < 2:
        return np.zeros(len(inputs) - n_known)
    features = _features(inputs, is_category)
    model = HistGradientBoostingClassifier(**_UTILITY_TREES, **_settings(features, is_category, seed))
    with threadpool_limits(1, "openmp"):
        return model.fit(features[:n_known], answers).decision_function(features[n_known:])


def _predicted_numbers(
    inputs: np.ndarray, is_category: np.ndarray, answers: np.ndarray, seed: int
) -> np.ndarray:
    """Learn the numerical `answers` of the first rows of `inputs`, and predict those of the rest."""
    n_known = len(answers)
    if len(np.unique(answers)) < 2:
        return np.full(len(inputs) - n_known, answers[0])
    features = _features(inputs, is_category)
    model = HistGradientBoostingRegressor(**_UTILITY_TREES, **_settings(features, is_category, seed))
    with threadpool_limits(1, "openmp"):
        return model.fit(features[:n_known], answers).predict(features[n_known:])


def _folds(real: Units, synthetic: Units, seed: int) -> np.ndarray:
    """Each row's fold. A unit stays in one, or the trees would know it again by its other rows."""
    is_synthetic = np.repeat([False, True], [len(real), len(synthetic)])
    fold_of_unit = np.empty(len(is_synthetic), int)
    splits = StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(is_synthetic, is_synthetic)
    for fold, (_, tested) in enumerate(splits):
        fold_of_unit[tested] = fold
    unit_of_row = np.concatenate([real.of_rows, len(real) + synthetic.of_rows])
    return fold_of_unit[unit_of_row]


def _features(rows: np.ndarray, is_category: np.ndarray) -> np.ndarray:
    """Nulls as category 0, or as a number below the rest: scikit-learn fails on a fold of only NaN."""
    lowest = np.nan_to_num(np.fmin.reduce(rows, axis=0))
    null_values = np.where(is_category, -1, lowest - np.abs(lowest) - 1)
    features = np.where(np.isnan(rows), null_values, rows)
    features[:, is_category] += 1
    return features


def _settings(features: np.ndarray, is_category: np.ndarray, seed: int) -> dict[str, Any]:
    """The arguments that every model of these features takes."""
    has_few_categories = is_category & (features.max(axis=0) < _MAX_CATEGORIES)
    return {"early_stopping": False, "categorical_features": has_few_categories, "random_state": seed}
