"""How a model that was fitted to totals meets them."""

import numpy as np
import pandas as pd

from sdv_nogan2.engine.calibration.calibration import Calibration
from sdv_nogan2.engine.marginal import block_rows
from sdv_nogan2.model.sampling.stream import Stream
from sdv_nogan2.model.table import TableModel
from sdv_nogan2.model.totals.levels import examples_of


def fitted_table(model: TableModel, calibration: Calibration) -> pd.Series:
    """With no controlled column to show, the one entry is the whole table."""
    keys = [
        pd.Series(
            examples_of(one, model.codecs[one.column]).infer_objects().array[levels],
            name=model.names[one.column],
        )
        for one, levels in zip(calibration.levels, calibration.cells, strict=True)
        if one.column < model.n_shown
    ]
    shares = pd.Series(calibration.shares, name="share")
    return (
        shares.groupby(keys, dropna=False, sort=False).sum()
        if keys
        else pd.Series([1.0], ["all"], name="share")
    )


def diagnostics(stream: Stream, calibration: Calibration) -> pd.DataFrame:
    model, controls, rng = stream.model, calibration.controls, np.random.default_rng(stream.seed)
    total = controls[0].targets.sum()
    counts, cells = stream.latest_plan, calibration.cells
    if counts is None:
        counts = model.engine.plan(round(total) if total > 1.5 else model.engine.n_trained, rng)
    if counts is None:
        # Whole units are drawn with no plan of cells, so a block of them is drawn and counted.
        n_rows = min(model.engine.n_trained, block_rows(len(model.codecs)))
        positions = model.engine.sample(n_rows, rng, model.grouping).positions
        cells = np.array([one.of_positions(positions[one.column]) for one in calibration.levels])
        counts = np.ones(cells.shape[1])
    entries = [(one.name, entry) for one in controls for entry in one.entry_names]
    return pd.DataFrame(entries, columns=["Margin", "Label"]).assign(
        Target=np.concatenate([one.targets.ravel() for one in controls]),
        Fitted=np.concatenate([one.figures(calibration.cells, calibration.shares) for one in controls]),
        Sampled=np.concatenate([one.figures(cells, counts) for one in controls]),
    )
