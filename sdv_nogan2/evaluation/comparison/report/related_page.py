"""What the report of related tables or sequences adds: the scores of each part, and children per parent."""

from dataclasses import replace

import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation.comparison.entrants import REAL
from sdv_nogan2.evaluation.comparison.first_split import FirstSplit
from sdv_nogan2.evaluation.comparison.report.page import MAX_HISTOGRAMS, Content, Report
from sdv_nogan2.evaluation.comparison.report.score_columns import FIDELITY, RELATED_COLUMNS, ScoreColumn
from sdv_nogan2.evaluation.comparison.report.score_table import NO_FIGURE, figure_text
from sdv_nogan2.evaluation.comparison.report.shares import PlottedTables, worst_views
from sdv_nogan2.evaluation.comparison.verdict.judge import Judge
from sdv_nogan2.evaluation.related.evaluator import RelatedEvaluator


class RelatedReport(Report):
    """The report of a `RelatedComparison`, with its `parts`."""

    _TEMPLATE = "related.html"

    def __init__(
        self,
        judge: Judge,
        spread: pd.DataFrame,
        first_split: FirstSplit[RelatedEvaluator],
        parts: pd.DataFrame,
    ) -> None:
        super().__init__(judge, spread, first_split)
        self._evaluator = first_split.evaluator
        self._parts = parts

    def page(self, title: str, repeats: int, points: bool) -> str:
        if points:
            raise InputError(
                "A report of related tables or sequences has no pair plots. Leave out points (--points)."
            )
        return super().page(title, repeats, points)

    def _score_columns(self) -> list[ScoreColumn]:
        """Without those that this data does not have, such as steps where there are no sequences."""
        real = self._judge.scores.loc[REAL]
        return [
            column for column in RELATED_COLUMNS if column.group != FIDELITY or pd.notna(real[column.name])
        ]

    def _introduction(self) -> Content:
        train = self._evaluator.train.frames
        return {"sizes": {name: len(train[name]) for name in self._evaluator.schema.tables}}

    def _sections(self, points: bool) -> Content:
        views = []
        for table, evaluator in self._evaluator.evaluators.items():
            columns = evaluator.real.encoder.columns
            for view in worst_views(columns, self._plotted(table), order=1, limit=len(columns)):
                views.append((table, columns[view.columns[0]].name, view))
        views.sort(key=lambda entry: -entry[2].worst_error)

        children = []
        histograms = []
        for table, column, view in views:
            row = self._histograms(f"{table}: {column}", view)
            if column in self._evaluator.schema.tables[table]["columns"]:
                histograms.append(row)
            else:
                children.append(row)
        return {
            "parts": self._part_figures(),
            "children": children,
            "histograms": histograms[:MAX_HISTOGRAMS],
        }

    def _plotted(self, table: str) -> PlottedTables:
        """One table's rows. Their units are root entities, so a group must hold enough of those to be drawn."""
        evaluator = self._evaluator
        train = evaluator.train.rows[table]
        owners = evaluator.evaluators[table].real.holdout.owners
        holdout = replace(evaluator.holdout.rows[table], owners=owners)
        samples = {label: self._first_split.samples[label].rows[table] for label in self._labels}
        # A shared table has no test for copying, so every synthesizer is treated there as one that copies.
        copiers = self._labels if table in evaluator.shared else self._copiers()
        return PlottedTables(holdout, samples | {REAL: train}, dict.fromkeys(copiers, train))

    def _part_figures(self) -> dict[str, list[str]]:
        """For each fidelity score of each table or relationship, the training half's figure and the others'."""
        parts = self._parts[[REAL, *self._labels]]
        texts = {}
        for column in RELATED_COLUMNS:
            for (score, part), figures in parts.iterrows():
                if score == column.name and column.group == FIDELITY:
                    texts[f"{column.title}: {part}"] = [
                        figure_text(value, column) or NO_FIGURE for value in figures
                    ]
        return texts
