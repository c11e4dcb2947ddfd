"""The note for a sample's recipient. Real rows reach its pictures only through the report's `bins` and `shares`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from plotly.offline import get_plotlyjs

from sdv_nogan2.checks.faults.fault import LEAKS
from sdv_nogan2.checks.faults.rows import Rows
from sdv_nogan2.checks.handover import Checker
from sdv_nogan2.checks.handover.frames import answers_in_words, courses_in_words
from sdv_nogan2.checks.handover.tables import CheckedTable, faults_of
from sdv_nogan2.checks.handover.text import MOST_OF_A_KIND, by_advice, headline, remarks
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.evaluation.comparison.report.charts import distributions, style
from sdv_nogan2.evaluation.comparison.report.page import templates
from sdv_nogan2.evaluation.comparison.report.shares import PlottedTables, worst_views
from sdv_nogan2.evaluation.inputs.encoding import ScoredColumn
from sdv_nogan2.evaluation.inputs.rows import EncodedRows
from sdv_nogan2.files import whole_or_nothing

_SYNTHETIC = "Synthetic"
_COLOUR = style.colours_for([_SYNTHETIC])[_SYNTHETIC]
_MOST_HISTOGRAMS = 8
_MOST_PAIRS = 2


class Picture(NamedTuple):
    title: str
    note: str
    figure: style.Figure


def write_note(tables: Sequence[CheckedTable], path: Path, title: str) -> None:
    faults = faults_of(tables)
    histograms: list[Picture] = []
    pairs: list[Picture] = []
    for table in tables:
        own_histograms, own_pairs = _pictures(table, len(tables))
        histograms += own_histograms
        pairs += own_pairs
    template = templates().get_template("note.html")
    page = template.render(
        title=title,
        headline=headline(len(faults)),
        has_leaks=any(fault.kind in LEAKS for _, fault in faults),
        faults=by_advice(faults, MOST_OF_A_KIND // 2),
        answers=answers_in_words(tables),
        over_time=courses_in_words(tables).rename(columns=str.capitalize),
        remarks=[remark for table in tables for remark in remarks(table)],
        histograms=histograms,
        pairs=pairs,
        min_group=MIN_GROUP,
        plotly=get_plotlyjs(),
    )
    with whole_or_nothing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _pictures(table: CheckedTable, n_tables: int) -> tuple[list[Picture], list[Picture]]:
    """Of the columns and of the pairs that match worst. Several tables share the room of one."""
    checker = table.checker
    made = checker.usable(table.made)
    made_rows = checker.reference.read(checker.masked(made), checker.units_of(made))
    columns = _columns(checker, made_rows)
    if not columns:
        return [], []
    owners = {
        place: _fewest(checker.reference.owners.get(column.name)) for place, column in enumerate(columns)
    }
    real = _encoded(checker.reference.rows, columns, {place: one for place, one in owners.items() if one})
    # Any sample may be copying, so a group of its rows is drawn only if several real units are in it too.
    plotted = PlottedTables(real, {_SYNTHETIC: _encoded(made_rows, columns, {})}, {_SYNTHETIC: real})
    where = f"{table.name}: " if table.name else ""

    histograms = []
    for view in worst_views(columns, plotted, 1, max(_MOST_HISTOGRAMS // n_tables, 2)):
        figure = distributions.histogram(view, _SYNTHETIC, _COLOUR)
        misplaced = f"{view.errors[_SYNTHETIC]:.0%} misplaced"
        histograms.append(Picture(where + columns[view.columns[0]].name, misplaced, figure))
    pairs = []
    for view in worst_views(columns, plotted, 2, _MOST_PAIRS // n_tables):
        title = where + " by ".join(columns[place].name for place in reversed(view.columns))
        pairs.append(Picture(title, "real", distributions.heatmap(view, view.real, style.REAL_COLOUR)))
        pairs.append(
            Picture(title, "synthetic", distributions.heatmap(view, view.synthetic[_SYNTHETIC], _COLOUR))
        )
    return histograms, pairs


def _columns(checker: Checker, made: Rows) -> list[ScoredColumn]:
    """The compared columns that the sample has, as the charts know them."""
    columns = []
    for column in checker.reference.columns:
        if column.name not in made.cells:
            continue
        if column.is_date:
            datetime_format = column.description.datetime_format
            columns.append(ScoredColumn(column.name, "datetime", datetime_format=datetime_format))
        elif column.is_quantity:
            columns.append(ScoredColumn(column.name, "numerical"))
        else:
            columns.append(ScoredColumn(column.name, "categorical", column.labels))
    return columns


def _encoded(rows: Rows, columns: Sequence[ScoredColumn], owners: dict[int, Units]) -> EncodedRows:
    values = [rows.numbers(one.name) if one.categories is None else rows.codes(one.name) for one in columns]
    return EncodedRows(np.array(values).T, rows.units, owners)


def _fewest(parties: Sequence[Units] | None) -> Units | None:
    return min(parties, key=len) if parties else None
