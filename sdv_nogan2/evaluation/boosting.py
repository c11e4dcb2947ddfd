"""Scores that train boosted trees: detection and utility."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from threadpoolctl import threadpool_limits

from sdv_nogan2.evaluation.encoding import at_most

_FOLDS = 3
# Rows and cells taken from each table. Beyond them a score barely moves, and only the wait grows.
_MAX_ROWS = 50_000
_MAX_CELLS = 2_000_000
# scikit-learn splits on at most this many categories. A column with more is split on its codes.
_MAX_CATEGORIES = 255


def detection(holdout: np.ndarray, synthetic: np.ndarray, is_category: np.ndarray, seed: int) -> float:
    """Cross-validated AUC of telling synthetic rows from the holdout. NaN with too few rows to fold."""
    holdout, synthetic = _affordable(holdout, seed), _affordable(synthetic, seed)
    if min(len(holdout), len(synthetic)) < _FOLDS:
        return np.nan
    rows = _features(np.vstack([holdout, synthetic]), is_category)
    is_synthetic = np.arange(len(rows)) >= len(holdout)
    model = HistGradientBoostingClassifier(max_iter=200, **_settings(rows, is_category, seed))
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=seed)
    # One thread: on a busy machine OpenMP's waiting makes these small fits many times slower.
    with threadpool_limits(1, "openmp"):
        odds = cross_val_predict(model, rows, is_synthetic, cv=folds, method="decision_function")
    return float(roc_auc_score(is_synthetic, odds))


def utility(rows: np.ndarray, holdout: np.ndarray, is_category: np.ndarray, target: int, seed: int) -> float:
    """Holdout score of a model trained on `rows`: AUC for the commonest category, or R squared.

    NaN when the holdout offers nothing to predict, or nothing to predict from.
    """
    rows, holdout = (_affordable(table[~np.isnan(table[:, target])], seed) for table in (rows, holdout))
    truth, answers = holdout[:, target], rows[:, target]
    if len(is_category) == 1 or len(np.unique(truth)) < 2:
        return np.nan
    categorical = is_category[target]
    if categorical:
        commonest = np.bincount(truth.astype(int)).argmax()
        truth, answers = truth == commonest, answers == commonest
    metric = roc_auc_score if categorical else r2_score
    if len(np.unique(answers)) < 2:  # nothing to learn, so the model is a constant
        return float(metric(truth, np.full(len(truth), answers[0] if len(answers) else truth.mean(), float)))

    is_category = np.delete(is_category, target)
    inputs = _features(np.delete(np.vstack([rows, holdout]), target, axis=1), is_category)
    learner = HistGradientBoostingClassifier if categorical else HistGradientBoostingRegressor
    model = learner(max_iter=100, learning_rate=0.06, **_settings(inputs, is_category, seed))
    with threadpool_limits(1, "openmp"):
        model.fit(inputs[: len(rows)], answers)
        predict = model.decision_function if categorical else model.predict
        return float(metric(truth, predict(inputs[len(rows) :])))


def _affordable(rows: np.ndarray, seed: int) -> np.ndarray:
    return at_most(rows, min(_MAX_ROWS, _MAX_CELLS // rows.shape[1]), seed)


def _features(rows: np.ndarray, is_category: np.ndarray) -> np.ndarray:
    """Nulls as a category, or as a number below the rest: scikit-learn fails on a fold of only NaN."""
    lowest = np.nan_to_num(np.fmin.reduce(rows, axis=0))
    return (
        np.where(np.isnan(rows), np.where(is_category, -1, lowest - np.abs(lowest) - 1), rows) + is_category
    )


def _settings(rows: np.ndarray, is_category: np.ndarray, seed: int) -> dict[str, Any]:
    native = is_category & (rows.max(axis=0) < _MAX_CATEGORIES)
    return {"early_stopping": False, "categorical_features": native, "random_state": seed}
