"""The cells of the score table: each figure as text, and its colour."""

from typing import NamedTuple

import pandas as pd

from sdv_nogan2.common.wording import duration
from sdv_nogan2.evaluation.comparison.attempt import OK
from sdv_nogan2.evaluation.comparison.entrants import REFERENCES
from sdv_nogan2.evaluation.comparison.report.score_columns import ScoreColumn
from sdv_nogan2.evaluation.comparison.verdict.judge import EASY_TO_TELL, HARD_TO_TELL, Judge
from sdv_nogan2.evaluation.score_names import PRIVACY_SCORES, RELATED_DETECTIONS

NO_FIGURE = "–"
_NEAR_REAL_SIZE = 0.15


class TableCell(NamedTuple):
    """A figure and its spread, as text. `tone` is a class of the style sheet: "good", "fair", "bad" or none."""

    text: str
    spread: str = ""
    tone: str = ""


def score_cells(judge: Judge, spread: pd.DataFrame, columns: list[ScoreColumn]) -> dict[str, list[TableCell]]:
    """By label, a cell for each column. A synthesizer that did not finish has none."""
    table: dict[str, list[TableCell]] = {}
    for label, row in judge.scores.iterrows():
        table[label] = []
        if row["status"] != OK:
            continue
        failed_tests = judge.failed_tests(row)
        for column in columns:
            text = figure_text(row[column.name], column) or NO_FIGURE
            spread_text = figure_text(spread.loc[label, column.name], column)
            tone = "" if label in REFERENCES else _tone(column.name, row, failed_tests)
            table[label].append(TableCell(text, spread_text, tone))
    return table


def figure_text(value: float, column: ScoreColumn) -> str:
    """A figure as its column shows it, or nothing for NaN."""
    if pd.isna(value):
        return ""
    if column.name == "seconds":
        return duration(value)
    return with_decimals(value, column.digits)


def with_decimals(value: float, digits: int) -> str:
    """A number with so many decimals, and never as minus zero."""
    return f"{round(value, digits) + 0.0:,.{digits}f}"


def tone_of_test(has_failed: bool) -> str:
    """The tone of something that either holds or does not."""
    return "bad" if has_failed else "good"


def _tone(score: str, row: pd.Series, failed_tests: list[str]) -> str:
    """Only the figures that the verdict rests on are coloured."""
    value = row[score]
    if pd.isna(value):
        return ""
    if score in PRIVACY_SCORES:
        return tone_of_test(score in failed_tests)
    if score in ("detection", "inspection", *RELATED_DETECTIONS):
        return _tone_of_detection(value)
    if score == "rules_kept":
        return tone_of_test(bool(row["broken_rules"]))
    if score == "effects" and (row["changed_effects"] or abs(value - 1) < _NEAR_REAL_SIZE):
        return tone_of_test(bool(row["changed_effects"]))
    return ""


def _tone_of_detection(detection: float) -> str:
    if detection < HARD_TO_TELL:
        return "good"
    if detection < EASY_TO_TELL:
        return "fair"
    return "bad"
