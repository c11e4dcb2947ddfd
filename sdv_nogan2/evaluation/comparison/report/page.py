"""What every report holds, whatever the shape of the data, and the filling of its templates."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache
from typing import Any, ClassVar, NamedTuple

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs
from plotly.utils import PlotlyJSONEncoder

from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.evaluation.comparison.attempt import OK
from sdv_nogan2.evaluation.comparison.entrants import REAL
from sdv_nogan2.evaluation.comparison.first_split import FirstSplit
from sdv_nogan2.evaluation.comparison.report import score_table
from sdv_nogan2.evaluation.comparison.report.charts import distributions, losses, style, trade_offs
from sdv_nogan2.evaluation.comparison.report.score_columns import GROUPS_OF_TABLES, ScoreColumn
from sdv_nogan2.evaluation.comparison.report.shares import ShareView
from sdv_nogan2.evaluation.comparison.verdict.judge import Judge

MAX_HISTOGRAMS = 24

Content = dict[str, Any]
"""The variables of a template."""


class ChartPanel(NamedTuple):
    """One chart, under the name of whose rows it shows and a short note."""

    label: str
    note: str
    figure: style.Figure


class PanelRow(NamedTuple):
    """The panels of one column or pair. `chance` is the share that the real training half misplaces."""

    names: list[str]
    chance: float
    panels: list[ChartPanel]


class Report(ABC):
    """The verdict, the scores with their `spread` over the splits, and pictures of the first split."""

    _TEMPLATE: ClassVar[str]

    def __init__(self, judge: Judge, spread: pd.DataFrame, first_split: FirstSplit) -> None:
        self._judge = judge
        self._spread = spread
        self._first_split = first_split
        self._colours = style.colours_for(list(judge.scores.index))
        self._finished = judge.scores[judge.scores["status"] == OK]
        # One that failed on a later split has a sample, but no scores to stand by.
        self._labels = [label for label in first_split.samples if label in self._finished.index]

    @abstractmethod
    def _score_columns(self) -> list[ScoreColumn]:
        """The scores to show."""

    @abstractmethod
    def _introduction(self) -> Content:
        """What the page says of the data, even if no synthesizer finished."""

    @abstractmethod
    def _sections(self, points: bool) -> Content:
        """The tables and pictures that belong to this shape of data."""

    def summary(self) -> str:
        """The verdict and the score table, as a fragment for a notebook."""
        return templates().get_template("notebook.html").render(self._summary_content())

    def page(self, title: str, repeats: int, points: bool) -> str:
        """The whole report, with Plotly inside it. With `points`, pair plots draw single rows."""
        content = self._summary_content() | self._introduction()
        if self._labels:
            content |= self._sections(points)
            content["time_chart"] = trade_offs.fidelity_against_time(self._finished, self._colours)
            content["losses"] = self._loss_panels()
            content["over_time"] = self._over_time()
        template = templates().get_template(self._TEMPLATE)
        return template.render(
            content,
            title=title,
            repeats=repeats,
            points=points,
            labels=self._labels,
            noun=self._judge.facts.noun,
            min_group=MIN_GROUP,
            plotly=get_plotlyjs(),
        )

    def _over_time(self) -> pd.DataFrame:
        tables = {label: self._first_split.over_time[label] for label in self._labels}
        real = max(tables.values(), key=len)["real"]
        made = {
            label: table["synthetic"].reindex(real.index, fill_value="none")
            for label, table in tables.items()
        }
        return pd.DataFrame({"Real training half": real, **made})

    def _summary_content(self) -> Content:
        columns = self._score_columns()
        return {
            "verdict": self._judge.verdict(),
            "measures": columns,
            "tables": GROUPS_OF_TABLES,
            "cells": score_table.score_cells(self._judge, self._spread, columns),
            "status": self._judge.scores["status"].to_dict(),
            "colours": self._colours,
        }

    def _copiers(self) -> list[str]:
        """Those whose rows may be real people's. Replayed names do not count, being in no picture."""
        failed = {label: self._judge.failed_tests(self._finished.loc[label]) for label in self._labels}
        return [label for label, tests in failed.items() if set(tests) - {"replayed"}]

    def _histograms(self, name: str, view: ShareView) -> PanelRow:
        figures = [distributions.histogram(view, label, self._colours[label]) for label in self._labels]
        return PanelRow([name], view.errors[REAL], self._panels(view, figures))

    def _panels(self, view: ShareView, figures: Iterable[style.Figure]) -> list[ChartPanel]:
        """Each synthesizer's figure of a view, with its error."""
        return [
            ChartPanel(label, f"{view.errors[label]:.0%} misplaced", figure)
            for label, figure in zip(self._labels, figures, strict=True)
        ]

    def _loss_panels(self) -> list[ChartPanel]:
        panels = []
        for label, table in self._first_split.losses.items():
            if label not in self._labels:
                continue
            figure = losses.loss_curves(table, self._colours[label])
            if figure is not None:
                panels.append(ChartPanel(label, "", figure))
        return panels


@cache
def templates() -> jinja2.Environment:
    """Those of the reports, and of the note of a `check`."""
    loader = jinja2.PackageLoader("sdv_nogan2.evaluation.comparison.report", "templates")
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    # Plotly's encoder writes NaN as null; `tojson` then escapes whatever could close the script tag.
    templates.policies["json.dumps_kwargs"] = {"cls": PlotlyJSONEncoder}
    return templates
