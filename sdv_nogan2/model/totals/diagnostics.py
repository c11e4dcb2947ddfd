"""How a model that was fitted to totals meets them."""

import numpy as np
import pandas as pd

from sdv_nogan2.engine.calibration.calibration import Calibration
from sdv_nogan2.engine.marginal import block_rows
from sdv_nogan2.model.sampling.stream import Stream
from sdv_nogan2.model.table import TableModel
from sdv_nogan2.model.totals.levels import examples_of


def fitted_table(model: TableModel, calibration: Calibration) -> pd.Series:
    """The share of each cell. With no controlled column to show, the one entry is the whole table."""
    keys = []
    for levels, of_cells in zip(calibration.levels, calibration.cells, strict=True):
        if levels.column < model.n_shown:
            examples = examples_of(levels, model.codecs[levels.column]).infer_objects()
            keys.append(pd.Series(examples.array[of_cells], name=model.names[levels.column]))
    if not keys:
        return pd.Series([1.0], ["all"], name="share")
    shares = pd.Series(calibration.shares, name="share")
    return shares.groupby(keys, dropna=False, sort=False).sum()


def diagnostics(stream: Stream, calibration: Calibration) -> pd.DataFrame:
    """For each label of each margin: its target and interval, and what the fitted shares and a sample's rows give."""
    controls = calibration.controls
    cells, counts = _sampled_cells(stream, calibration)
    entries = [(one.name, entry) for one in controls for entry in one.entry_names]
    return pd.DataFrame(entries, columns=["Margin", "Label"]).assign(
        Target=np.concatenate([one.targets.ravel() for one in controls]),
        Low=np.concatenate([one.wanted.low for one in controls]),
        High=np.concatenate([one.wanted.high for one in controls]),
        Fitted=np.concatenate([one.figures(calibration.cells, calibration.shares) for one in controls]),
        Sampled=np.concatenate([one.figures(cells, counts) for one in controls]),
    )


def _sampled_cells(stream: Stream, calibration: Calibration) -> tuple[np.ndarray, np.ndarray]:
    """Cells and their numbers of rows: in the latest sample, or else in one of the totals' own size."""
    if stream.latest_plan is not None:
        return calibration.cells, stream.latest_plan
    model = stream.model
    rng = np.random.default_rng(stream.seed)
    total = calibration.controls[0].n_rows
    are_counts = total > 1.5  # shares sum to 1
    counts = model.engine.plan(round(total) if are_counts else model.engine.n_trained, rng)
    if counts is not None:
        return calibration.cells, counts
    # Whole units are drawn with no plan of cells, so a block of them is drawn and counted.
    n_rows = min(model.engine.n_trained, block_rows(len(model.codecs)))
    positions = model.engine.sample(n_rows, rng, model.grouping).positions
    cells = np.array([levels.of_positions(positions[levels.column]) for levels in calibration.levels])
    return cells, np.ones(cells.shape[1])
