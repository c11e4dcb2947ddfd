"""Real and synthetic distributions side by side: of one column, of a pair, and of all at once."""

import numpy as np

from sdv_nogan2.evaluation.comparison.entrants import REAL
from sdv_nogan2.evaluation.comparison.report.bins import MISSING
from sdv_nogan2.evaluation.comparison.report.charts.style import (
    DOTTED,
    FAINT,
    Figure,
    as_text,
    axis,
    figure,
    line,
)
from sdv_nogan2.evaluation.comparison.report.shares import ShareView, ShownBins
from sdv_nogan2.evaluation.fidelity.ks import KSResult

# The characters that fit along the bottom of each kind of chart.
_HISTOGRAM_WIDTH = 48
_HEATMAP_WIDTH = 34
_MAX_TICKS = 8


def histogram(view: ShareView, label: str, colour: str) -> Figure:
    """Real shares as grey bars, with one synthesizer's as narrower bars in front."""
    (bins,) = view.bins
    traces = [
        _bars("real", bins, view.real, 0.92, FAINT),
        _bars("synthetic", bins, view.synthetic[label], 0.42, colour),
    ]
    highest = max(float(shares.max()) for shares in [view.real, *view.synthetic.values()])
    y_axis = axis(range=[0, highest * 1.05], tickformat=".0%", nticks=4)
    return figure(traces, _horizontal_axis(bins, _HISTOGRAM_WIDTH), y_axis, barmode="overlay")


def heatmap(view: ShareView, shares: np.ndarray, colour: str) -> Figure:
    """One table's `shares` in a view of a pair. All of a view's heatmaps have one scale."""
    across, up = view.bins
    hover_texts = [
        [f"{as_text(x)}, {as_text(y)}: {share:.1%}" for x, share in zip(across.labels, row, strict=True)]
        for y, row in zip(up.labels, shares.T, strict=True)
    ]
    trace = {
        "type": "heatmap",
        # The root keeps thin regions visible beside a dominant cell.
        "z": np.sqrt(shares.T).round(3).tolist(),
        "zmin": 0,
        "zmax": round(float(np.sqrt(view.real.max())), 3),
        "text": hover_texts,
        "hoverinfo": "text",
        "colorscale": [[0, "#ffffff"], [1, colour]],
        "showscale": False,
    }
    frame = {"showline": True, "mirror": True, "linecolor": FAINT}
    return figure([trace], _horizontal_axis(across, _HEATMAP_WIDTH) | frame, _upright_axis(up) | frame)


def point_cloud(rows: np.ndarray, real: np.ndarray, is_date: list[bool], colour: str) -> Figure:
    """Single rows (rows, 2), on axes that span the `real` ones."""
    scale = np.where(is_date, 1000, 1)  # Plotly counts dates in milliseconds
    complete = rows[~np.isnan(rows).any(axis=1)]
    x, y = (complete * scale).T.tolist()
    trace = {"x": x, "y": y, "mode": "markers", "marker": {"color": colour, "size": 3, "opacity": 0.5}}
    real_x, real_y = (real * scale).T
    return figure([trace], _spanning_axis(real_x, is_date[0]), _spanning_axis(real_y, is_date[1]))


def ecdf_scatter(result: KSResult, colour: str) -> Figure:
    """Each node's share of holdout rows against its share of synthetic rows, over the training half's."""
    ecdf = result.ecdf.round(4)
    span = [0, float(ecdf.to_numpy().max()) * 1.04]
    dots = {"x": ecdf["real"].tolist(), "mode": "markers", "hoverinfo": "skip"}
    train = dots | {"y": ecdf["train"].tolist(), "marker": {"color": FAINT, "size": 4}}
    synthetic = dots | {
        "y": ecdf["synthetic"].tolist(),
        "marker": {"color": colour, "size": 3, "opacity": 0.6},
    }
    diagonal = {
        "x": span,
        "y": span,
        "mode": "lines",
        "line": DOTTED | {"color": "#0f172a"},
        "hoverinfo": "skip",
    }
    traces: list[Figure] = [train, synthetic, diagonal]
    return figure(traces, axis("Holdout ECDF", range=span), axis("Synthetic ECDF", range=span))


def ks_convergence(results: dict[str, KSResult], colours: dict[str, str]) -> Figure:
    """How each distance, and the base, settles as nodes are added."""
    curves = {label: result.convergence()["ks"] for label, result in results.items()}
    any_result = next(iter(results.values()))
    curves[REAL] = any_result.convergence()["ks_base"]
    traces = [line(curve, label, colours[label]) for label, curve in curves.items()]
    return figure(
        traces, axis("Thresholds tried", type="log", dtick=1), axis("KS distance", rangemode="tozero")
    )


def _bars(kind: str, bins: ShownBins, shares: np.ndarray, width: float, colour: str) -> Figure:
    return {
        "type": "bar",
        "y": shares.round(4).tolist(),
        "width": width,
        "marker": {"color": colour},
        "customdata": [as_text(label) for label in bins.labels],
        "hovertemplate": f"{kind} %{{customdata}}: %{{y:.1%}}<extra></extra>",
    }


def _spanning_axis(values: np.ndarray, is_date: bool) -> Figure:
    low = float(np.nanmin(values))
    high = float(np.nanmax(values))
    margin = (high - low) / 20
    return axis(range=[low - margin, high + margin], type="date" if is_date else "linear")


def _horizontal_axis(bins: ShownBins, width: int) -> Figure:
    """A few round edges, or every category's name: slanted, if they are longer than `width` characters."""
    labels = bins.labels
    if _has_inner_edges(bins):
        n_ticks = min(_MAX_TICKS, width // (len(labels[1]) + 2))
        return _labelled_axis(labels, _edge_ticks(labels, n_ticks, labels_in_length=4))
    fits = len(labels) * max(len(label) for label in labels) <= width
    return _labelled_axis(labels, list(range(len(labels))), angle=0 if fits else -40)


def _upright_axis(bins: ShownBins) -> Figure:
    """A few round edges, or every category's name."""
    labels = bins.labels
    if _has_inner_edges(bins):
        return _labelled_axis(labels, _edge_ticks(labels, _MAX_TICKS, labels_in_length=10))
    return _labelled_axis(labels, list(range(len(labels))))


def _has_inner_edges(bins: ShownBins) -> bool:
    return bins.are_ranges and len(bins.labels) > 2


def _labelled_axis(labels: list[str], ticks: list[int], angle: int = 0) -> Figure:
    return axis(
        showgrid=False,
        range=[-0.5, len(labels) - 0.5],
        tickvals=ticks,
        ticktext=[as_text(labels[place]) for place in ticks],
        tickangle=angle,
        tickfont={"size": 10},
        ticklabeloverflow="allow",
    )


def _edge_ticks(labels: list[str], n_ticks: int, labels_in_length: int) -> list[int]:
    """The places of a few round edges, and of any bin of nulls, whose label takes one in `labels_in_length` bins."""
    n_ticks = max(n_ticks, 2)
    if labels[-1] != MISSING:
        return list(_roundest(labels, n_ticks))
    n_ranges = len(labels) - 1
    n_clear = n_ranges - n_ranges // labels_in_length
    return [*_roundest(labels[:n_clear], n_ticks), n_ranges]


def _roundest(labels: list[str], n_ticks: int) -> range:
    """At most `n_ticks` evenly spaced places whose edges have the fewest digits other than zero."""
    n_digits = np.array([sum(character in "123456789" for character in label) for label in labels])
    strides = [stride for stride in (1, 2, 4, 5, 10, 20, 50) if len(labels) <= stride * n_ticks]
    choices = [range(first, len(labels), stride) for stride in strides[:2] for first in range(1, stride + 1)]
    return min(filter(len, choices), key=lambda places: n_digits[list(places)].mean() + 1 / len(places))
