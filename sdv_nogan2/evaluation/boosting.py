"""Scores that train boosted trees: detection and utility."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_predict
from threadpoolctl import threadpool_limits

from sdv_nogan2.engine.units import Units
from sdv_nogan2.evaluation.encoding import at_most
from sdv_nogan2.evaluation.rows import EncodedRows

_FOLDS = 3
# Rows and cells taken from each table. Beyond them a score barely moves, and only the wait grows.
_MAX_ROWS = 50_000
_MAX_CELLS = 2_000_000
# scikit-learn splits on at most this many categories. A column with more is split on its codes.
_MAX_CATEGORIES = 255


def detection(holdout: EncodedRows, synthetic: EncodedRows, is_category: np.ndarray, seed: int) -> float:
    """Cross-validated AUC of telling synthetic rows from the holdout. NaN with too few units to fold."""
    holdout, synthetic = (table.thinned(most_rows(len(is_category)), seed) for table in (holdout, synthetic))
    if min(len(holdout.units), len(synthetic.units)) < _FOLDS:
        return np.nan
    rows = _features(np.vstack([holdout.values, synthetic.values]), is_category)
    is_synthetic = np.arange(len(rows)) >= len(holdout)
    model = HistGradientBoostingClassifier(max_iter=200, **_settings(rows, is_category, seed))
    folds = PredefinedSplit(_folds(holdout.units, synthetic.units, seed))
    # One thread: on a busy machine OpenMP's waiting makes these small fits many times slower.
    with threadpool_limits(1, "openmp"):
        odds = cross_val_predict(model, rows, is_synthetic, cv=folds, method="decision_function")
    return float(roc_auc_score(is_synthetic, odds))


def utility(rows: np.ndarray, holdout: np.ndarray, is_category: np.ndarray, target: int, seed: int) -> float:
    """Holdout score of a model trained on `rows`: AUC for the commonest category, or R squared.

    NaN when the holdout offers nothing to predict, or nothing to predict from.
    """
    rows, holdout = (
        at_most(table[~np.isnan(table[:, target])], most_rows(len(is_category)), seed)
        for table in (rows, holdout)
    )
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


def most_rows(n_columns: int) -> int:
    return min(_MAX_ROWS, _MAX_CELLS // n_columns)


def _folds(real: Units, synthetic: Units, seed: int) -> np.ndarray:
    """Each row's fold. A unit stays in one, or the trees would know it again by its other rows."""
    is_synthetic = np.repeat([False, True], [len(real), len(synthetic)])
    folds = np.empty(len(is_synthetic), int)
    splits = StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(is_synthetic, is_synthetic)
    for fold, (_, tested) in enumerate(splits):
        folds[tested] = fold
    return folds[np.concatenate([real.of_rows, len(real) + synthetic.of_rows])]


def _features(rows: np.ndarray, is_category: np.ndarray) -> np.ndarray:
    """Nulls as a category, or as a number below the rest: scikit-learn fails on a fold of only NaN."""
    lowest = np.nan_to_num(np.fmin.reduce(rows, axis=0))
    return (
        np.where(np.isnan(rows), np.where(is_category, -1, lowest - np.abs(lowest) - 1), rows) + is_category
    )


def _settings(rows: np.ndarray, is_category: np.ndarray, seed: int) -> dict[str, Any]:
    native = is_category & (rows.max(axis=0) < _MAX_CATEGORIES)
    return {"early_stopping": False, "categorical_features": native, "random_state": seed}
