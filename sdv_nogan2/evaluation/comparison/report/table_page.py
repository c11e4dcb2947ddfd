"""What the report of one table adds: rules, effects, time profiles, ECDFs and pairs of columns."""

import pandas as pd

from sdv_nogan2.evaluation.comparison.entrants import REAL
from sdv_nogan2.evaluation.comparison.first_split import FirstSplit, coefficients_table, rules_table
from sdv_nogan2.evaluation.comparison.report.charts import distributions, style, trade_offs
from sdv_nogan2.evaluation.comparison.report.page import MAX_HISTOGRAMS, ChartPanel, Content, PanelRow, Report
from sdv_nogan2.evaluation.comparison.report.profiles import time_profiles
from sdv_nogan2.evaluation.comparison.report.rules_and_effects import rule_cells, term_rows
from sdv_nogan2.evaluation.comparison.report.score_columns import TABLE_COLUMNS, ScoreColumn
from sdv_nogan2.evaluation.comparison.report.shares import PlottedTables, ShareView, worst_views
from sdv_nogan2.evaluation.comparison.verdict.judge import Judge
from sdv_nogan2.evaluation.evaluator import Evaluator
from sdv_nogan2.evaluation.inputs.rows import EncodedRows, at_most
from sdv_nogan2.evaluation.privacy.limits import nearness_limit

_MAX_PAIRS = 8
_MAX_POINTS = 2000


class TableReport(Report):
    """The report of a `Comparison`."""

    _TEMPLATE = "table.html"

    def __init__(self, judge: Judge, spread: pd.DataFrame, first_split: FirstSplit[Evaluator]) -> None:
        super().__init__(judge, spread, first_split)
        self._real = first_split.evaluator.real
        self._fidelity = first_split.evaluator.fidelity
        self._samples: dict[str, EncodedRows] = {label: first_split.samples[label] for label in self._labels}

    def _score_columns(self) -> list[ScoreColumn]:
        return TABLE_COLUMNS

    def _introduction(self) -> Content:
        return {
            "n_train": len(self._real.train),
            "n_holdout": len(self._real.holdout),
            "n_columns": len(self._real.encoder.names),
            "target": self._fidelity.target,
        }

    def _sections(self, points: bool) -> Content:
        real = self._real
        n_units = self._judge.facts.n_units
        columns = real.encoder.columns
        copied_from = dict.fromkeys(self._copiers(), real.train)
        tables = PlottedTables(real.holdout, self._samples | {REAL: real.train}, copied_from)
        worst_columns = worst_views(columns, tables, order=1, limit=MAX_HISTOGRAMS)
        worst_pairs = worst_views(columns, tables, order=2, limit=_MAX_PAIRS)
        limit = nearness_limit(n_units)
        return {
            "privacy_chart": trade_offs.fidelity_against_privacy(self._finished, self._colours, limit),
            "rules": rule_cells(rules_table(self._first_split), self._labels, n_units),
            "regression": self._fidelity.regression,
            "terms": term_rows(coefficients_table(self._first_split), self._labels),
            "has_unit_columns": bool(real.people.unit_columns),
            "profiles": [self._histograms(name, view) for name, view in time_profiles(columns, tables)],
            "ecdfs": self._ecdf_panels(),
            "histograms": [self._histograms(columns[view.columns[0]].name, view) for view in worst_columns],
            "pairs": [self._pair_plots(view, points) for view in worst_pairs],
        }

    def _ecdf_panels(self) -> list[ChartPanel]:
        results = {label: self._fidelity.ks(rows) for label, rows in self._samples.items()}
        panels = []
        for label, result in results.items():
            figure = distributions.ecdf_scatter(result, self._colours[label])
            panels.append(ChartPanel(label, f"KS {result.distance:.3f}", figure))
        convergence = distributions.ks_convergence(results, self._colours)
        return [*panels, ChartPanel("How KS settles", "base in grey", convergence)]

    def _pair_plots(self, view: ShareView, points: bool) -> PanelRow:
        encoder = self._real.encoder
        if points and not encoder.is_category[list(view.columns)].any():
            real = self._point_cloud(view, self._real.holdout, style.REAL_COLOUR)
            made = [
                self._point_cloud(view, rows, self._colours[label]) for label, rows in self._samples.items()
            ]
        else:
            real = distributions.heatmap(view, view.real, style.REAL_COLOUR)
            made = [
                distributions.heatmap(view, view.synthetic[label], self._colours[label])
                for label in self._labels
            ]
        names = [encoder.names[place] for place in view.columns]
        return PanelRow(
            names, view.errors[REAL], [ChartPanel("Real holdout", "", real), *self._panels(view, made)]
        )

    def _point_cloud(self, view: ShareView, rows: EncodedRows, colour: str) -> style.Figure:
        pair = list(view.columns)
        shown = at_most(rows.values[:, pair], _MAX_POINTS, seed=0)
        is_date = [self._real.encoder.columns[place].sdtype == "datetime" for place in pair]
        return distributions.point_cloud(shown, self._real.holdout.values[:, pair], is_date, colour)
