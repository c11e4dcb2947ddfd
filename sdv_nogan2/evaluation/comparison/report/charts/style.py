"""The colours and parts that all charts share."""

import html
from itertools import cycle
from typing import Any

import pandas as pd

from sdv_nogan2.evaluation.comparison.entrants import REAL, REFERENCES, SHUFFLED

Figure = dict[str, Any]
"""A figure, or any part of one, as Plotly's JSON."""

REAL_COLOUR = "#475569"
FAINT = "#cbd5e1"
DOTTED = {"color": "#94a3b8", "dash": "dot", "width": 1.5}
_SHUFFLED_COLOUR = "#8391a7"
_GRID_COLOUR = "#eef2f6"
# After Okabe and Ito's palette, which readers with colour blindness can tell apart.
_PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b8860b", "#56b4e9", "#7c3aed")


def colours_for(labels: list[str]) -> dict[str, str]:
    """One colour for each synthesizer throughout the page; greys for the references."""
    entrants = [label for label in labels if label not in REFERENCES]
    return dict(zip(entrants, cycle(_PALETTE))) | {REAL: REAL_COLOUR, SHUFFLED: _SHUFFLED_COLOUR}


def as_text(text: Any) -> str:
    """Escaped, so that Plotly shows it as it is."""
    return html.escape(str(text), quote=False)


def line(values: pd.Series, name: str, colour: str) -> Figure:
    """A trace of values against their index."""
    return {
        "x": values.index.tolist(),
        "y": values.tolist(),
        "name": as_text(name),
        "mode": "lines",
        "line": {"color": colour, "width": 1.8},
    }


def axis(title: str = "", **options: Any) -> Figure:
    """An axis that cannot be zoomed. `title` is never a user's text."""
    style = {"gridcolor": _GRID_COLOUR, "zeroline": False, "automargin": True, "fixedrange": True}
    return style | {"title": {"text": title, "standoff": 8}} | options


def figure(traces: list[Figure], x_axis: Figure, y_axis: Figure, **options: Any) -> Figure:
    """A whole figure. `options` go to its layout."""
    layout = {
        "xaxis": x_axis,
        "yaxis": y_axis,
        "showlegend": False,
        "margin": {"l": 36, "r": 10, "t": 6, "b": 24},
        "font": {"family": "system-ui, 'Liberation Sans', sans-serif", "size": 11, "color": REAL_COLOUR},
    }
    return {"data": traces, "layout": layout | options}
