"""Fills the report's templates."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, NamedTuple

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs
from plotly.utils import PlotlyJSONEncoder

from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.evaluation.comparison.attempt import OK
from sdv_nogan2.evaluation.comparison.basis import Basis
from sdv_nogan2.evaluation.comparison.entrants import REAL
from sdv_nogan2.evaluation.comparison.evidence import Evidence
from sdv_nogan2.evaluation.comparison.report import charts, score_table, structure
from sdv_nogan2.evaluation.comparison.report.aggregates import ShareView, worst_views
from sdv_nogan2.evaluation.comparison.report.profiles import time_profiles
from sdv_nogan2.evaluation.comparison.verdict import Recommendation, copying_signs, judge, nearness_limit
from sdv_nogan2.evaluation.encoding import at_most
from sdv_nogan2.evaluation.rows import EncodedRows

_MAX_COLUMNS, _MAX_PAIRS, _MAX_POINTS = 24, 8, 2000


class Panel(NamedTuple):
    """One chart, under the name of whose rows it shows and a short note."""

    label: str
    note: str
    figure: charts.Figure


class Section(NamedTuple):
    """The panels of one column or pair. `chance` is the share that the real training half misplaces."""

    names: list[str]
    chance: float
    panels: list[Panel]


def render_summary(content: dict[str, Any]) -> str:
    """The verdict and the score table, as a fragment for a notebook."""
    return _templates().get_template("notebook.html").render(content)


def render_page(
    scores: pd.DataFrame, spread: pd.DataFrame, repeats: int, evidence: Evidence, title: str, points: bool
) -> str:
    """The whole report, with Plotly inside it."""
    evaluator = evidence.evaluator
    content = table_summary(scores, spread, Basis.of(evaluator))
    finished = scores[scores["status"] == OK]
    rows = {label: made for label, made in evidence.rows.items() if label in finished.index}
    if rows:
        content |= _pictures(finished, rows, evidence, content["colours"], points)
    facts = {
        "n_columns": len(evaluator.encoder.names),
        "target": evaluator.target,
        "repeats": repeats,
        "n_holdout": len(evaluator.holdout),
    }
    return render("page.html", content | facts | {"title": title, "points": points})


def render(page: str, content: dict[str, Any]) -> str:
    return _templates().get_template(page).render(content, min_group=MIN_GROUP, plotly=get_plotlyjs())


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("sdv_nogan2.evaluation.comparison.report", "")
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    # Plotly's encoder writes NaN as null; `tojson` then escapes whatever could close the script tag.
    templates.policies["json.dumps_kwargs"] = {"cls": PlotlyJSONEncoder}
    return templates


def table_summary(scores: pd.DataFrame, spread: pd.DataFrame, basis: Basis) -> dict[str, Any]:
    tones = partial(score_table.table_tones, basis=basis)
    return summary_content(scores, spread, judge(scores, basis), score_table.MEASURES, tones) | {
        "basis": basis
    }


def summary_content(
    scores: pd.DataFrame,
    spread: pd.DataFrame,
    verdict: Recommendation,
    measures: list[score_table.ScoreColumn],
    tones: Callable[[pd.Series], dict[str, str]],
) -> dict[str, Any]:
    """What the verdict's box and the score table need."""
    return {
        "verdict": verdict,
        "measures": measures,
        "tables": score_table.TABLES,
        "cells": score_table.cells(scores, spread, measures, tones),
        "status": scores["status"].to_dict(),
        "colours": charts.colours_for(list(scores.index)),
    }


def histogram_panels(view: ShareView, labels: Iterable[str], colours: dict[str, str]) -> list[Panel]:
    return [
        Panel(label, _misplaced(view, label), charts.histogram(view, label, colours[label]))
        for label in labels
    ]


def _misplaced(view: ShareView, label: str) -> str:
    return f"{view.errors[label]:.0%} misplaced"


def _pictures(
    scores: pd.DataFrame,
    rows: dict[str, EncodedRows],
    evidence: Evidence,
    colours: dict[str, str],
    points: bool,
) -> dict[str, Any]:
    evaluator = evidence.evaluator
    columns, real = evaluator.encoder.columns, evaluator.holdout
    basis = Basis.of(evaluator)
    # Replayed names are in no picture. Any other leak means that the rows drawn may be real people's.
    copiers = {
        label: evaluator.train
        for label in rows
        if set(copying_signs(scores.loc[label], basis)) - {"replayed"}
    }
    ks = {label: evaluator.ks(made) for label, made in rows.items()}
    losses = {
        label: charts.loss_curves(table, colours[label])
        for label, table in evidence.losses.items()
        if label in rows
    }

    histograms = partial(histogram_panels, labels=rows, colours=colours)

    def pair_plot(view: ShareView, label: str | None) -> charts.Figure:
        colour, pair = charts.REAL_COLOUR if label is None else colours[label], list(view.columns)
        if not points or evaluator.encoder.is_category[pair].any():
            return charts.heatmap(view, label, colour)
        shown = at_most((real if label is None else rows[label]).values[:, pair], _MAX_POINTS, seed=0)
        is_date = [columns[place].sdtype == "datetime" for place in pair]
        return charts.point_cloud(shown, real.values[:, pair], is_date, colour)

    def pair_plots(view: ShareView) -> list[Panel]:
        made = [Panel(label, _misplaced(view, label), pair_plot(view, label)) for label in rows]
        return [Panel("Real holdout", "", pair_plot(view, None)), *made]

    def sections(order: int, limit: int, draw: Callable[[ShareView], list[Panel]]) -> list[Section]:
        views = worst_views(columns, real, rows | {REAL: evaluator.train}, order, limit, copiers)
        return [
            Section([columns[place].name for place in view.columns], view.errors[REAL], draw(view))
            for view in views
        ]

    return {
        "privacy_chart": charts.fidelity_against_privacy(scores, colours, nearness_limit(basis.n_units)),
        "time_chart": charts.fidelity_against_time(scores, colours),
        "ecdfs": [
            Panel(label, f"KS {result.distance:.3f}", charts.ecdf_scatter(result, colours[label]))
            for label, result in ks.items()
        ]
        + [Panel("How KS settles", "base in grey", charts.ks_convergence(ks, colours))],
        "labels": list(rows),
        "rules": structure.rule_cells(evidence.rules(), list(rows), basis.n_units),
        "effects": evaluator.effects,
        "terms": structure.term_rows(evidence.coefficients(), list(rows)),
        "profiles": [
            Section([name], view.errors[REAL], histograms(view))
            for name, view in time_profiles(columns, real, rows | {REAL: evaluator.train}, copiers)
        ],
        "histograms": sections(1, _MAX_COLUMNS, histograms),
        "pairs": sections(2, _MAX_PAIRS, pair_plots),
        "losses": [Panel(label, "", figure) for label, figure in losses.items() if figure],
    }
