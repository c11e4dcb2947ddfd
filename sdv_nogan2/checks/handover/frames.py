"""Findings as tables."""

from collections.abc import Sequence

import pandas as pd

from sdv_nogan2.checks.handover.answers import Answer, rounded
from sdv_nogan2.checks.handover.in_time import Course
from sdv_nogan2.checks.handover.tables import CheckedTable, faults_of


def faults_frame(tables: Sequence[CheckedTable]) -> pd.DataFrame:
    rows = [
        (table, fault.kind, ", ".join(fault.columns), fault.size, fault.sentence, fault.advice)
        for table, fault in faults_of(tables)
    ]
    return _frame(rows, ["kind", "columns", "size", "fault", "advice"], tables)


def answers_frame(tables: Sequence[CheckedTable]) -> pd.DataFrame:
    rows = [(table.name, *answer) for table in tables for answer in table.findings.answers]
    return _frame(rows, Answer._fields, tables)


def courses_frame(tables: Sequence[CheckedTable]) -> pd.DataFrame:
    rows = [(table.name, *course) for table in tables for course in table.findings.courses]
    return _frame(rows, Course._fields, tables)


def courses_in_words(tables: Sequence[CheckedTable]) -> pd.DataFrame:
    """The `real` and `synthetic` figures as rounded text, indexed by what they measure."""
    rows = {}
    for table in tables:
        for course in table.findings.courses:
            where = f"{table.name}: " if table.name else ""
            figures = [
                "none" if pd.isna(figure) else f"{figure:.2f}" for figure in (course.real, course.synthetic)
            ]
            rows[f"{where}{course.column}, {course.kind} {course.measure}"] = figures
    return pd.DataFrame.from_dict(rows, orient="index", columns=["real", "synthetic"])


def answers_in_words(tables: Sequence[CheckedTable]) -> dict[str, pd.DataFrame]:
    """For each analysis, its terms as rounded text."""
    rows: dict[str, list[tuple[str, ...]]] = {}
    for table in tables:
        for answer in table.findings.answers:
            title = f"{table.name}: {answer.analysis}" if table.name else answer.analysis
            real = _interval(answer.real, answer.real_low, answer.real_high)
            made = _interval(answer.synthetic, answer.synthetic_low, answer.synthetic_high)
            overlap = "" if pd.isna(answer.synthetic) else f"{answer.overlap:.0%}"
            rows.setdefault(title, []).append((answer.term, real, made, overlap, "(moved)" * answer.moved))
    headings = ["term", "real", "synthetic", "overlap", ""]
    return {title: pd.DataFrame(terms, columns=headings) for title, terms in rows.items()}


def _interval(estimate: float, low: float, high: float) -> str:
    if pd.isna(estimate):
        return "none"
    return f"{rounded(estimate)} ({rounded(low)} to {rounded(high)})"


def _frame(rows: Sequence[tuple], headings: Sequence[str], tables: Sequence[CheckedTable]) -> pd.DataFrame:
    """Each row begins with its table's name, which is left out if there is only one."""
    frame = pd.DataFrame(rows, columns=["table", *headings])
    if any(table.name for table in tables):
        return frame
    return frame.drop(columns="table")
