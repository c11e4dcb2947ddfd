"""The curves of whatever a synthesizer's `get_loss_values` gave."""

import math
from itertools import cycle

import pandas as pd

from sdv_nogan2.evaluation.comparison.report.charts.style import REAL_COLOUR, Figure, axis, figure, line

_STEP_NAMES = ("Epoch", "Sweep", "Iteration", "Step")
_MAX_POINTS = 500
# Losses that fall by more than this factor get a log scale.
_WIDE_RANGE = 100


def loss_curves(losses: pd.DataFrame, colour: str) -> Figure | None:
    """A line for each loss column and each "Run", if the table has a recognisable step and loss."""
    step = next((name for name in _STEP_NAMES if name in losses), None)
    names = [name for name in losses.columns if "loss" in str(name).lower()]
    if step is None or not names or losses.empty:
        return None
    values = losses[names].apply(pd.to_numeric, errors="coerce")
    runs = values.groupby(losses["Run"], sort=False) if "Run" in losses else [("", values)]
    traces = []
    for run, table in runs:
        means = table.groupby(losses[step]).mean()
        stride = math.ceil(len(means) / _MAX_POINTS)
        for name, shade in zip(names, cycle([colour, REAL_COLOUR])):
            traces.append(line(means[name].iloc[::stride], str(run) or name, shade))
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}
    y_axis = axis("Loss", type=_scale(values))
    return figure(traces, axis(step), y_axis, showlegend=len(names) > 1, legend=legend)


def _scale(values: pd.DataFrame) -> str:
    are_positive = (values > 0).all(axis=None)
    if are_positive and values.max(axis=None) > _WIDE_RANGE * values.min(axis=None):
        return "log"
    return "linear"
