"""The report's table of rules, and its rows of coefficients."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.evaluation.comparison.entrants import REAL
from sdv_nogan2.evaluation.comparison.report.score_table import Cell


class Interval(NamedTuple):
    """One table's coefficient. The places are percentages of the width of its row."""

    label: str
    text: str
    change: str
    low: float
    middle: float
    high: float


class TermRow(NamedTuple):
    """Each has a scale of its own, on which `zero` is the place of no effect."""

    term: str
    zero: float
    intervals: list[Interval]


def rule_cells(rules: pd.DataFrame, labels: list[str], n_units: int) -> dict[str, list[Cell]]:
    """By rule, the most often broken first: a cell for the holdout, and one for each of `labels`."""
    rules = rules[rules["synthesizer"].isin(labels)]
    worst_first = (
        rules.groupby("rule", sort=False)["broken"].sum().sort_values(ascending=False, kind="stable")
    )
    cells = {}
    for rule in worst_first.index:
        rows = rules[rules["rule"] == rule].set_index("synthesizer").loc[labels]
        cells[rule] = [Cell(_share(rows["holdout"].iloc[0], n_units), "", "")] + [
            Cell(_share(row.synthetic, n_units), "", "bad" if row.broken else "good")
            for row in rows.itertuples()
        ]
    return cells


def term_rows(coefficients: pd.DataFrame, labels: list[str]) -> list[TermRow]:
    """For each term, the real interval and then that of each of `labels`."""
    found = []
    for term, table in coefficients.groupby("term", sort=False):
        table = table.set_index("synthesizer").loc[[REAL, *labels]]
        ends = table[["low", "coefficient", "high"]].assign(zero=0)
        places = (100 * (ends - ends.min(axis=None)) / np.ptp(ends.to_numpy())).round(1)
        zero = places.pop("zero").iloc[0]
        intervals = [
            Interval(
                row.Index, _estimate(row.coefficient, row.low, row.high), row.change, *places.loc[row.Index]
            )
            for row in table.itertuples()
        ]
        found.append(TermRow(str(term), zero, intervals))
    return found


def _estimate(coefficient: float, low: float, high: float) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(*(round(value, 2) + 0.0 for value in (coefficient, low, high)))


def _share(share: float, n_units: int) -> str:
    """In whole percent, and only as a bound where the figure would count a few units."""
    least = math.ceil(100 * MIN_GROUP / n_units)
    if 0 < 100 * share < least:
        return f"under {least}%"
    return f"over {100 - least}%" if 100 - least < 100 * share < 100 else f"{share:.0%}"
