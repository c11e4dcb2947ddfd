"""A synthesizer's tables as Plotly figures. Plotly reads labels as HTML, so the user's are escaped."""

import html

import pandas as pd
import plotly.graph_objects as go


def loss_plot(losses: pd.DataFrame, title: str) -> go.Figure:
    runs = losses.groupby("Run", sort=False)
    lines = [
        go.Scatter(x=run.Sweep, y=run.Loss, name=html.escape(str(name)), mode="lines") for name, run in runs
    ]
    layout = {"title": title, "xaxis_title": "Proposals for each row", "yaxis_title": "Loss"}
    return go.Figure(lines).update_layout(template="plotly_white", **layout)


def dependencies_plot(dependencies: pd.DataFrame, order: list[str], title: str) -> go.Figure:
    strengths = dependencies.pivot(index="Column", columns="Depends on", values="Strength")
    labels = [html.escape(name) for name in order]
    heat = go.Heatmap(
        z=strengths.reindex(index=order, columns=order).to_numpy(float),
        x=labels,
        y=labels,
        zmin=0,
        zmax=1,
        colorscale="Blues",
        colorbar_title="Strength",
        hoverongaps=False,
    )
    return go.Figure(heat).update_layout(
        template="plotly_white",
        title=title,
        xaxis={"title": "Depends on", "type": "category"},
        yaxis={"title": "Column", "type": "category", "autorange": "reversed"},
    )


def diagnostics_plot(table: pd.DataFrame) -> go.Figure:
    labels = [[html.escape(text) for text in table[part]] for part in ("Margin", "Label")]
    bars = [go.Bar(x=labels, y=table[name], name=name) for name in ("Target", "Fitted", "Sampled")]
    title = f"Totals; {table.attrs['unseen_share']:.1%} of the fit lies on combinations that the sample lacks"
    return go.Figure(bars).update_layout(template="plotly_white", title=title)
