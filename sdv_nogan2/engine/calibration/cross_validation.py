"""Choose beta and the smoothing weight by the Brier score of held-out units."""

from collections.abc import Callable

import numpy as np

from sdv_nogan2.engine.calibration.seeding import LevelRows, Support

BETAS = (1.0, 1.2, 1.5, 2.0)
SMOOTHINGS = (1.0, 0.75, 0.5, 0.25)
_N_FOLDS = 5
_ENOUGH_ROWS = 500  # held out, after which no further fold is tried
_MAX_CELLS = 100_000  # of all the folds tried together, which bounds the time
_TOLERANCE = 1e-6  # of a trial's fit


def cross_validate(
    sample: LevelRows,
    support_without: Callable[[np.ndarray], Support],
    beta: float | None,
    smoothing: float | None,
    rng: np.random.Generator,
) -> tuple[list[float], float]:
    """The betas from best to worst, and the best smoothing. A value that is given is kept.

    `support_without` builds a support from all but the marked rows of `sample`.
    """
    betas = list(BETAS) if beta is None else [beta]
    if (beta is not None and smoothing is not None) or len(sample.holders) < 2 * _N_FOLDS:
        return betas, 1.0 if smoothing is None else smoothing
    trials = _hold_out(sample, support_without, rng)

    def brier(beta: float, smoothing: float) -> float:
        score = 0.0
        for support, cells, weights in trials:
            shares = support.fit(beta, smoothing, _TOLERANCE).weights
            score += shares @ shares - 2 * weights @ np.r_[shares, 0][cells]
        # Rounding lets the simpler setting, which is listed first, win a tie.
        return round(score, 7)

    if smoothing is None:
        smoothing = min(SMOOTHINGS, key=lambda weight: brier(betas[0], weight))
    if beta is None:
        betas.sort(key=lambda one: brier(one, smoothing))
    return betas, smoothing


def _hold_out(
    sample: LevelRows, support_without: Callable[[np.ndarray], Support], rng: np.random.Generator
) -> list[tuple[Support, np.ndarray, np.ndarray]]:
    """For as many folds as it takes: the support without them, and their rows' cells in it and shares."""
    folds = sample.holders.spread(rng.permutation(len(sample.holders)) % _N_FOLDS)
    trials = []
    for fold in range(_N_FOLDS):
        support = support_without(folds == fold)
        held = sample.take(np.flatnonzero(folds == fold))
        trials.append((support, support.find(held.levels), held.weights / (held.weights.sum() or 1)))
        n_held = np.count_nonzero(folds <= fold)
        if n_held >= _ENOUGH_ROWS or len(trials) * support.cells.shape[1] > _MAX_CELLS:
            break
    return trials
