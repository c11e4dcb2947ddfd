"""The report's charts, as Plotly figure dicts.

Plotly reads tags in any text it is given, so all text from users goes through `_plain`.
"""

import html
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.evaluation import KSResult
from sdv_nogan2.evaluation.comparison.entrants import REAL, REFERENCES, SHUFFLED
from sdv_nogan2.evaluation.comparison.report.aggregates import Bins, ShareView
from sdv_nogan2.evaluation.comparison.verdict import duration

Figure = dict[str, Any]

REAL_COLOUR = "#475569"
# After Okabe and Ito's palette, which readers with colour blindness can tell apart.
_PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b8860b", "#56b4e9", "#7c3aed")
_FAINT, _GRID = "#cbd5e1", "#eef2f6"
_DASHED = {"color": "#94a3b8", "dash": "dot", "width": 1.5}
_DETECTION = "Detection (0.5 is ideal)"
_MAX_LOSS_POINTS = 500


def colours_for(labels: list[str]) -> dict[str, str]:
    """One colour for each synthesizer throughout the page; greys for the references."""
    entrants = [label for label in labels if label not in REFERENCES]
    return dict(zip(entrants, cycle(_PALETTE))) | {REAL: REAL_COLOUR, SHUFFLED: "#8391a7"}


def fidelity_against_privacy(scores: pd.DataFrame, colours: dict[str, str], limit: float) -> Figure:
    """Detection against `nearer_train`, shaded past the `limit` that signals copying."""
    low = min(0.44, scores["nearer_train"].min() - 0.04)
    figure = _labelled_points(scores["nearer_train"], scores["detection"], colours, (low, 1.04))
    figure["layout"]["xaxis"] |= {
        "title": {"text": "Rows nearer to training (0.5 is ideal)"},
        "tickformat": ".1f",
    }
    band = {"type": "rect", "x0": limit, "x1": 1.04, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    figure["layout"]["shapes"] += [
        band | {"fillcolor": "rgba(220,38,38,0.05)", "line": {"width": 0}},
        {
            "type": "line",
            "x0": 0.5,
            "x1": 0.5,
            "yref": "paper",
            "y0": 0,
            "y1": 1,
            "line": _DASHED,
            "layer": "below",
        },
    ]
    note = {
        "x": 1,
        "y": 1,
        "xref": "paper",
        "yref": "paper",
        "showarrow": False,
        "font": {"color": "#b91c1c"},
    }
    figure["layout"]["annotations"].append(note | {"text": "too close to the training rows"})
    return figure


def fidelity_against_time(
    scores: pd.DataFrame, colours: dict[str, str], title: str = "Time to fit and sample"
) -> Figure:
    """Detection against seconds, on a log scale."""
    powers = np.log10(scores["seconds"].dropna().clip(lower=0.01))
    low, high = np.floor(powers.min() - 0.1), np.ceil(powers.max() + 0.1)
    figure = _labelled_points(powers, scores["detection"], colours, (low - 0.1, high + 0.1))
    for trace, power in zip(figure["data"], powers, strict=True):
        trace["hovertemplate"] = f"{duration(10**power)}, detection %{{y:.3f}}<extra></extra>"
    ticks = np.arange(low, high + 1)
    labels = [f"{10**tick:,g} s" for tick in ticks]
    figure["layout"]["xaxis"] |= {"title": {"text": title}, "tickvals": ticks.tolist(), "ticktext": labels}
    return figure


def ecdf_scatter(result: KSResult, colour: str) -> Figure:
    """Each node's share of holdout rows against its share of synthetic rows, over the training half's."""
    ecdf = result.ecdf.round(4)
    top = float(ecdf.to_numpy().max()) * 1.04
    dots = {"x": ecdf["real"].tolist(), "mode": "markers", "hoverinfo": "skip"}
    traces = [
        dots | {"y": ecdf["train"].tolist(), "marker": {"color": _FAINT, "size": 4}},
        dots | {"y": ecdf["synthetic"].tolist(), "marker": {"color": colour, "size": 3, "opacity": 0.6}},
        {
            "x": [0, top],
            "y": [0, top],
            "mode": "lines",
            "line": _DASHED | {"color": "#0f172a"},
            "hoverinfo": "skip",
        },
    ]
    return _figure(traces, _axis("Holdout ECDF", range=[0, top]), _axis("Synthetic ECDF", range=[0, top]))


def ks_convergence(results: dict[str, KSResult], colours: dict[str, str]) -> Figure:
    """How each distance, and the base, settles as nodes are added."""
    steps = {label: result.convergence() for label, result in results.items()}
    curves = {label: table["ks"] for label, table in steps.items()} | {
        REAL: next(iter(steps.values()))["ks_base"]
    }
    traces = [_line(curve.index, curve, label, colours[label]) for label, curve in curves.items()]
    return _figure(
        traces, _axis("Thresholds tried", type="log", dtick=1), _axis("KS distance", rangemode="tozero")
    )


def histogram(view: ShareView, label: str, colour: str) -> Figure:
    """Real shares as grey bars, with one synthesizer's as narrower bars in front."""
    (bins,) = view.bins
    bars = {"type": "bar", "customdata": [_plain(name) for name in bins.labels]}
    traces = [
        bars
        | {"y": heights.round(4).tolist(), "width": width, "marker": {"color": fill}}
        | {"hovertemplate": f"{kind} %{{customdata}}: %{{y:.1%}}<extra></extra>"}
        for kind, heights, width, fill in [
            ("real", view.real, 0.92, _FAINT),
            ("synthetic", view.synthetic[label], 0.42, colour),
        ]
    ]
    top = max(float(heights.max()) for heights in [view.real, *view.synthetic.values()]) * 1.05
    shares = _axis(range=[0, top], tickformat=".0%", nticks=4)
    return _figure(traces, _bin_axis(bins, 48), shares, barmode="overlay")


def heatmap(view: ShareView, label: str | None, colour: str) -> Figure:
    """A pair's shares, for the real rows if `label` is None. A view's panels share one scale."""
    shares = (view.real if label is None else view.synthetic[label]).T
    across, up = view.bins
    trace = {
        "type": "heatmap",
        # The root keeps thin regions visible beside a dominant cell.
        "z": np.sqrt(shares).round(3).tolist(),
        "zmin": 0,
        "zmax": round(float(np.sqrt(view.real.max())), 3),
        "text": [
            [f"{_plain(x)}, {_plain(y)}: {share:.1%}" for x, share in zip(across.labels, row, strict=True)]
            for y, row in zip(up.labels, shares, strict=True)
        ],
        "hoverinfo": "text",
        "colorscale": [[0, "#ffffff"], [1, colour]],
        "showscale": False,
    }
    frame = {"showline": True, "mirror": True, "linecolor": _FAINT}
    return _figure([trace], _bin_axis(across, 34) | frame, _bin_axis(up, None) | frame)


def point_cloud(rows: np.ndarray, real: np.ndarray, is_date: list[bool], colour: str) -> Figure:
    """Single rows (rows, 2), on axes that span the `real` ones."""
    scale = np.where(is_date, 1000, 1)  # Plotly counts dates in milliseconds
    x, y = (rows[~np.isnan(rows).any(axis=1)] * scale).T.tolist()
    spans = np.array([np.nanmin(real, axis=0), np.nanmax(real, axis=0)]) * scale
    axes = [
        _axis(range=[low - (high - low) / 20, high + (high - low) / 20], type="date" if dated else "linear")
        for (low, high), dated in zip(spans.T.tolist(), is_date, strict=True)
    ]
    return _figure(
        [{"x": x, "y": y, "mode": "markers", "marker": {"color": colour, "size": 3, "opacity": 0.5}}], *axes
    )


def loss_curves(losses: pd.DataFrame, colour: str) -> Figure | None:
    """A line for each loss column and each "Run", if the table has a recognisable step and loss."""
    step = next((name for name in ("Epoch", "Sweep", "Iteration", "Step") if name in losses), None)
    names = [name for name in losses.columns if "loss" in str(name).lower()]
    if step is None or not names or losses.empty:
        return None
    values = losses[names].apply(pd.to_numeric, errors="coerce")
    runs = values.groupby(losses["Run"], sort=False) if "Run" in losses else [("", values)]
    traces = []
    for run, table in runs:
        means = table.groupby(losses[step]).mean()
        means = means.iloc[:: -(-len(means) // _MAX_LOSS_POINTS)]
        for name, shade in zip(names, cycle([colour, REAL_COLOUR])):
            traces.append(_line(means.index, means[name], str(run) or name, shade))
    scale = (
        "log"
        if (values > 0).all(axis=None) and values.max(axis=None) > 100 * values.min(axis=None)
        else "linear"
    )
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}
    return _figure(traces, _axis(step), _axis("Loss", type=scale), showlegend=len(names) > 1, legend=legend)


def _labelled_points(
    x: pd.Series, detection: pd.Series, colours: dict[str, str], span: tuple[float, float]
) -> Figure:
    """Points with their names beside them, moved apart where they would overlap."""
    low, high = min(0.44, detection.min() - 0.04), 1.05
    traces = [
        {"x": [x[label]], "y": [detection[label]], "mode": "markers", "hoverinfo": "x+y"}
        | {
            "marker": {
                "color": colours[label],
                "size": 13,
                "symbol": "diamond" if label in REFERENCES else "circle",
            }
        }
        for label in x.index
    ]
    notes = []
    heights: dict[str, float] = {}
    gap, width = 0.06 * (high - low), span[1] - span[0]
    for label in detection[x.index].dropna().sort_values(ascending=False).index:
        is_near = (x - x[label]).abs() < 0.45 * width
        above = [height for other, height in heights.items() if is_near[other]]
        heights[label] = min([detection[label], *(height - gap for height in above)])
        # Clear of the whole cluster, and on the side that has room.
        cluster = x[
            ((x - x[label]).abs() < 0.15 * width) & ((detection[x.index] - detection[label]).abs() < 2 * gap)
        ]
        goes_left = x[label] > span[0] + 0.7 * width
        beside = cluster.min() - 0.04 * width if goes_left else cluster.max() + 0.04 * width
        notes.append(
            {
                "x": x[label],
                "y": detection[label],
                "ax": beside,
                "ay": heights[label],
                "axref": "x",
                "ayref": "y",
            }
            | {"xanchor": "right" if goes_left else "left", "text": _plain(label)}
            | {"arrowhead": 0, "arrowwidth": 1, "arrowcolor": _FAINT, "standoff": 7}
            | {"font": {"color": colours[label], "size": 13}}
        )
    ideal = {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": 0.5,
        "y1": 0.5,
        "line": _DASHED,
        "layer": "below",
    }
    vertical = _axis(_DETECTION, range=[low, high])
    return _figure(traces, _axis(range=list(span)), vertical, annotations=notes, shapes=[ideal])


def _line(x: pd.Index, y: pd.Series, name: str, colour: str) -> Figure:
    style = {"color": colour, "width": 1.8}
    return {"x": x.tolist(), "y": y.tolist(), "name": _plain(name), "mode": "lines", "line": style}


def _bin_axis(bins: Bins, characters: int | None) -> Figure:
    """Every category's name, or a few round edges. `characters` fit along it; None for an upright axis."""
    names = bins.labels
    places, angle = list(range(len(names))), 0
    if bins.are_ranges and len(names) > 2:
        n_values = len(names) - (names[-1] == "(missing)")
        room = 8 if characters is None else min(8, characters // (len(names[1]) + 2))
        clearance = 0 if n_values == len(names) else n_values // (10 if characters is None else 4)
        places = [*_roundest(names[: n_values - clearance], max(room, 2)), *places[n_values:]]
    elif characters is not None and len(names) * max(map(len, names)) > characters:
        angle = -40
    ticks: Figure = {"tickvals": places, "ticktext": [_plain(names[place]) for place in places]}
    ticks |= {"tickangle": angle, "tickfont": {"size": 10}, "ticklabeloverflow": "allow"}
    return _axis(showgrid=False, range=[-0.5, len(names) - 0.5], **ticks)


def _roundest(names: list[str], room: int) -> range:
    """At most `room` evenly spaced places whose edges have the fewest digits other than zero."""
    digits = np.array([sum(character in "123456789" for character in name) for name in names])
    strides = [stride for stride in (1, 2, 4, 5, 10, 20, 50) if len(names) <= stride * room][:2]
    choices = [range(first, len(names), stride) for stride in strides for first in range(1, stride + 1)]
    return min(filter(len, choices), key=lambda places: digits[list(places)].mean() + 1 / len(places))


def _axis(title: str = "", **options: Any) -> Figure:
    style = {"gridcolor": _GRID, "zeroline": False, "automargin": True, "fixedrange": True}
    return style | {"title": {"text": title, "standoff": 8}} | options


def _figure(traces: list[Figure], x_axis: Figure, y_axis: Figure, **options: Any) -> Figure:
    layout = {
        "xaxis": x_axis,
        "yaxis": y_axis,
        "showlegend": False,
        "margin": {"l": 36, "r": 10, "t": 6, "b": 24},
        "font": {"family": "system-ui, 'Liberation Sans', sans-serif", "size": 11, "color": REAL_COLOUR},
    }
    return {"data": traces, "layout": layout | options}


def _plain(text: Any) -> str:
    return html.escape(str(text), quote=False)
