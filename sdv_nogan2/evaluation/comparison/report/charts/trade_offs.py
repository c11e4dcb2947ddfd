"""Detection against privacy and against time, with a named point for each synthesizer."""

import numpy as np
import pandas as pd

from sdv_nogan2.common.wording import duration
from sdv_nogan2.evaluation.comparison.entrants import REFERENCES
from sdv_nogan2.evaluation.comparison.report.charts.style import DOTTED, FAINT, Figure, as_text, axis, figure

_IDEAL = 0.5
_RIGHT_END = 1.04
_DOTTED_RULE: Figure = {"type": "line", "line": DOTTED, "layer": "below"}


def fidelity_against_privacy(scores: pd.DataFrame, colours: dict[str, str], limit: float) -> Figure:
    """Detection against `nearer_train`, shaded past the `limit` that signals copying."""
    nearness = scores["nearer_train"]
    chart = _named_points(nearness, scores["detection"], colours, (_low_end(nearness), _RIGHT_END))
    full_height = {"yref": "paper", "y0": 0, "y1": 1}
    ideal = _DOTTED_RULE | full_height | {"x0": _IDEAL, "x1": _IDEAL}
    shading = full_height | {
        "type": "rect",
        "x0": limit,
        "x1": _RIGHT_END,
        "layer": "below",
        "fillcolor": "rgba(220,38,38,0.05)",
        "line": {"width": 0},
    }
    warning = {
        "text": "too close to the training rows",
        "x": 1,
        "y": 1,
        "xref": "paper",
        "yref": "paper",
        "showarrow": False,
        "font": {"color": "#b91c1c"},
    }
    layout = chart["layout"]
    layout["xaxis"] |= {"title": {"text": "Rows nearer to training (0.5 is ideal)"}, "tickformat": ".1f"}
    layout["shapes"] += [shading, ideal]
    layout["annotations"].append(warning)
    return chart


def fidelity_against_time(
    scores: pd.DataFrame, colours: dict[str, str], title: str = "Time to fit and sample"
) -> Figure:
    """Detection against seconds, on a log scale."""
    powers = np.log10(scores["seconds"].dropna().clip(lower=0.01))
    low = np.floor(powers.min() - 0.1)
    high = np.ceil(powers.max() + 0.1)
    chart = _named_points(powers, scores["detection"], colours, (low - 0.1, high + 0.1))
    for trace, power in zip(chart["data"], powers, strict=True):
        trace["hovertemplate"] = f"{duration(10**power)}, detection %{{y:.3f}}<extra></extra>"
    ticks = np.arange(low, high + 1)
    labels = [f"{10**tick:,g} s" for tick in ticks]
    chart["layout"]["xaxis"] |= {"title": {"text": title}, "tickvals": ticks.tolist(), "ticktext": labels}
    return chart


def _low_end(scores: pd.Series) -> float:
    """Where an axis starts, so that it shows the ideal and every point."""
    return min(0.44, scores.min() - 0.04)


def _named_points(
    x: pd.Series, detection: pd.Series, colours: dict[str, str], x_range: tuple[float, float]
) -> Figure:
    """A point for each label of `x`, with its name beside it."""
    y_range = (_low_end(detection), 1.05)
    y = detection[x.index]
    points = [_point(label, x[label], y[label], colours[label]) for label in x.index]
    names = _names(x, y, colours, x_range, y_range)
    ideal = _DOTTED_RULE | {"xref": "paper", "x0": 0, "x1": 1, "y0": _IDEAL, "y1": _IDEAL}
    y_axis = axis("Detection (0.5 is ideal)", range=list(y_range))
    return figure(points, axis(range=list(x_range)), y_axis, annotations=names, shapes=[ideal])


def _point(label: str, x: float, y: float, colour: str) -> Figure:
    symbol = "diamond" if label in REFERENCES else "circle"
    marker = {"color": colour, "size": 13, "symbol": symbol}
    return {"x": [x], "y": [y], "mode": "markers", "hoverinfo": "x+y", "marker": marker}


def _names(
    x: pd.Series,
    y: pd.Series,
    colours: dict[str, str],
    x_range: tuple[float, float],
    y_range: tuple[float, float],
) -> list[Figure]:
    """Each point's name, placed from the top down and moved lower where it would overlap another."""
    width = x_range[1] - x_range[0]
    line_height = 0.06 * (y_range[1] - y_range[0])
    heights: dict[str, float] = {}
    names = []
    for label in y.dropna().sort_values(ascending=False).index:
        x_gaps = (x - x[label]).abs()
        y_gaps = (y - y[label]).abs()
        ceilings = [height - line_height for other, height in heights.items() if x_gaps[other] < 0.45 * width]
        heights[label] = min([y[label], *ceilings])

        # Clear of the whole cluster, and on the side that has room.
        cluster = x[(x_gaps < 0.15 * width) & (y_gaps < 2 * line_height)]
        if x[label] > x_range[0] + 0.7 * width:
            side = {"ax": cluster.min() - 0.04 * width, "xanchor": "right"}
        else:
            side = {"ax": cluster.max() + 0.04 * width, "xanchor": "left"}
        place = {"x": x[label], "y": y[label], "ay": heights[label], "axref": "x", "ayref": "y"}
        arrow = {"arrowhead": 0, "arrowwidth": 1, "arrowcolor": FAINT, "standoff": 7}
        text = {"text": as_text(label), "font": {"color": colours[label], "size": 13}}
        names.append(side | place | arrow | text)
    return names
