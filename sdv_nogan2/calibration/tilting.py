"""Take a sample's selection bias out of the columns that have no totals.

A column's model is shrunk, so it passes on only part of what the totals do to the columns before it. Its
intercept is therefore fitted again, until its errors on the raked sample cancel. That makes the column's shares
doubly robust (Robins, Rotnitzky and Zhao, 1994): right if either the model or the raking is.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sdv_nogan2.calibration.calibration import Calibration
from sdv_nogan2.calibration.seeding import CellSpace, control_matrix
from sdv_nogan2.ipf import solve
from sdv_nogan2.nogan2.counts.binning import Binning
from sdv_nogan2.nogan2.counts.chain import Chain
from sdv_nogan2.nogan2.counts.conditional import ConditionalModel
from sdv_nogan2.nogan2.counts.sheet import Sheet

_RAKING_BOUNDS = (0.0, 50.0)
_RAKING_STEPS = 25
_NOISE = 1.5
"""In standard errors: a correction this small is dropped, and one of twice the size is 94% kept."""

_MAX_FACTOR = 20.0
_SWEEPS = 20


def raked_weights(
    calibration: Calibration, space: CellSpace, found: np.ndarray, design: np.ndarray
) -> np.ndarray:
    """Shares for the rows, whose levels are `found`, that come as near to the fitted totals as weights can."""
    rows = np.flatnonzero((found >= 0).all(0))
    rows = rows[space.allows(found[:, rows])]
    matrix, targets = control_matrix(space.controls, found[:, rows]), calibration.matrix @ calibration.shares
    weights = np.zeros(len(design))
    weights[rows] = solve(
        design[rows],
        matrix,
        targets,
        total=1.0,
        tolerance=1e-5,
        max_iterations=_RAKING_STEPS,
        bounds=_RAKING_BOUNDS,
    ).weights
    return weights / weights.sum() if weights.any() else design / design.sum()


def tilted(
    chain: Chain, sheet: Sheet, columns: Iterable[int], design: np.ndarray, raked: np.ndarray
) -> Chain:
    """The chain with new intercepts for `columns`. Both kinds of weight are shares, for the rows of `sheet`."""
    models = {j: _tilted(chain.models[j], sheet, design, raked) for j in columns if j in chain.models}
    return replace(chain, models=chain.models | models)


def _tilted(model: ConditionalModel, sheet: Sheet, design: np.ndarray, raked: np.ndarray) -> ConditionalModel:
    binning = sheet.binnings[model.column]
    chances = model.weigh(sheet)[0][:, : binning.n_bins] + 1e-30
    chances /= chances.sum(1, keepdims=True)
    errors = -chances
    errors[np.arange(sheet.n_rows), sheet.bins(model.column)] += 1
    correction = _beyond_noise(errors, (raked - design).astype(np.float32), binning)
    wanted = np.maximum(raked @ chances + design @ errors + correction, 0)
    factors = np.ones(binning.n_bins, np.float32)
    for _ in range(_SWEEPS):
        expected = (raked / (chances @ factors)).astype(np.float32) @ chances
        factors = np.clip((wanted + 1e-12) / (expected + 1e-12), 1 / _MAX_FACTOR, _MAX_FACTOR).astype(
            np.float32
        )
    values = model.forest.values.copy()
    values[0, : binning.n_bins] += np.log(factors)
    return replace(model, forest=replace(model.forest, values=values))


def _beyond_noise(errors: np.ndarray, changes: np.ndarray, binning: Binning) -> np.ndarray:
    """`changes @ errors`, less its parts that chance explains. So a column that raking tells nothing of gains no noise.

    The parts are single bins, or along ordered bins waves of rising frequency, so that a trend is one part.
    """
    parts = np.eye(binning.n_bins)
    if binning.marginal.ordered:
        known = np.arange(int(np.isnan(binning.marginal.low[0])), binning.n_bins)
        shares = binning.shares[known]
        waves = np.cos(np.pi * np.outer((np.cumsum(shares) - shares / 2) / shares.sum(), range(len(known))))
        parts[np.ix_(known, known)] = np.linalg.qr(waves * np.sqrt(shares)[:, None])[0]
    spread = np.sqrt(binning.shares)
    scores = errors @ (parts / spread[:, None]).astype(np.float32)
    sizes, variances = (changes @ scores).astype(float), (changes**2 @ scores**2).astype(float)
    kept = 1 - np.minimum(_NOISE**2 * variances / (sizes**2 + 1e-60), 1) ** 2
    return spread * (parts @ (kept * sizes))
