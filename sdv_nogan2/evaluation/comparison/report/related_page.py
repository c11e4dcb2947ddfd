"""Fills the report of related tables and of sequences."""

from dataclasses import replace
from typing import Any

import pandas as pd

from sdv_nogan2.evaluation.comparison.attempt import OK
from sdv_nogan2.evaluation.comparison.entrants import REAL
from sdv_nogan2.evaluation.comparison.evidence import RelatedEvidence
from sdv_nogan2.evaluation.comparison.report import charts, score_table
from sdv_nogan2.evaluation.comparison.report.aggregates import worst_views
from sdv_nogan2.evaluation.comparison.report.page import Section, histogram_panels, render, summary_content
from sdv_nogan2.evaluation.comparison.report.score_table import ScoreColumn
from sdv_nogan2.evaluation.comparison.verdict import Recommendation
from sdv_nogan2.evaluation.evaluator import PRIVACY_SCORES
from sdv_nogan2.evaluation.related import DETECTIONS

_MAX_COLUMNS = 24
_OF_ONE_TABLE = {measure.name: measure for measure in score_table.MEASURES}
MEASURES = [
    ScoreColumn("children", "Fidelity", "Children per parent", "as real", 3,
        "The largest gap (KS) between the synthetic and the holdout's numbers of children. For sequences, these are "
        "their lengths."),
    ScoreColumn("in_tables", "Fidelity", "In tables", "0.5", 3, _OF_ONE_TABLE["detection"].meaning),
    ScoreColumn("with_parents", "Fidelity", "With parents", "0.5", 3, "The same, for each row beside its parent."),
    ScoreColumn("with_children", "Fidelity", "With children", "0.5", 3,
        "The same, for each parent beside the number, means, spreads and common labels of its children."),
    ScoreColumn("along_sequences", "Fidelity", "Along sequences", "0.5", 3,
        "The same, for each step beside the one before it and the change between them."),
    _OF_ONE_TABLE["sdv_quality"]._replace(
        meaning="SDV's score for column shapes, pair trends, cardinality and trends across tables."),
    _OF_ONE_TABLE["sdv_diagnostic"]._replace(
        meaning="SDV's check that values are in range, keys unique, and relationships valid."),
    *(_OF_ONE_TABLE[name] for name in (*PRIVACY_SCORES, "seconds")),
]  # fmt: skip


def related_summary(scores: pd.DataFrame, spread: pd.DataFrame, verdict: Recommendation) -> dict[str, Any]:
    """Without the measures that this data does not have, such as steps where there are no sequences."""
    measures = [one for one in MEASURES if one.group != "Fidelity" or pd.notna(scores.loc[REAL, one.name])]
    return summary_content(scores, spread, verdict, measures, _tones)


def render_related_page(
    scores: pd.DataFrame,
    parts: pd.DataFrame,
    summary: dict[str, Any],
    evidence: RelatedEvidence,
    **facts: Any,
) -> str:
    finished = scores[scores["status"] == OK]
    labels = [label for label in evidence.tables if label in finished.index]
    evaluator = evidence.evaluator
    content = summary | {
        "sizes": {name: len(evaluator.train.frames[name]) for name in evaluator.schema.tables},
        "parts": {
            f"{measure.title}: {part}": [score_table.text(value, measure) or "–" for value in figures]
            for measure in MEASURES
            for (score, part), figures in parts[[REAL, *labels]].iterrows()
            if score == measure.name and measure.group == "Fidelity"
        },
        "labels": labels,
    }
    if labels:
        content |= _histograms(finished, labels, evidence, summary["colours"])
        content["time_chart"] = charts.fidelity_against_time(finished, summary["colours"])
    return render("related.html", content | facts)


def _tones(row: pd.Series) -> dict[str, str]:
    return score_table.tones(row, row["failed_tests"].split(), DETECTIONS)


def _histograms(
    scores: pd.DataFrame, labels: list[str], evidence: RelatedEvidence, colours: dict[str, str]
) -> dict[str, list[Section]]:
    """A group must hold enough root entities to be drawn, however many rows it has."""
    evaluator, found = evidence.evaluator, []
    copiers = [label for label in labels if set(scores.loc[label, "failed_tests"].split()) - {"replayed"}]
    for name, one in evaluator.evaluators.items():
        columns, train = one.encoder.columns, evaluator.train.rows[name]
        rows = {label: evidence.tables[label].rows[name] for label in labels} | {REAL: train}
        # A shared table has no test for copying, so every synthesizer is treated there as one that copies.
        copied_from = dict.fromkeys(labels if name in evaluator.shared else copiers, train)
        real = replace(evaluator.holdout.rows[name], owners=evaluator.evaluators[name].holdout.owners)
        for view in worst_views(columns, real, rows, 1, len(columns), copied_from):
            column = columns[view.columns[0]].name
            section = Section(
                [f"{name}: {column}"], view.errors[REAL], histogram_panels(view, labels, colours)
            )
            found.append(
                (column not in evaluator.schema.tables[name]["columns"], max(view.errors.values()), section)
            )
    found.sort(key=lambda entry: -entry[1])
    return {
        "children": [section for is_count, _, section in found if is_count],
        "histograms": [section for is_count, _, section in found if not is_count][:_MAX_COLUMNS],
    }
