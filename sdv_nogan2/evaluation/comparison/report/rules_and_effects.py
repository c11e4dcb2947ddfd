"""The report's table of rules, and its rows of coefficients."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.evaluation.comparison.entrants import REAL
from sdv_nogan2.evaluation.comparison.report.score_table import TableCell, tone_of_test, with_decimals


class CoefficientBar(NamedTuple):
    """One table's coefficient and its interval. The places are percentages of the width of its row."""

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
    bars: list[CoefficientBar]


def rule_cells(rules: pd.DataFrame, labels: list[str], n_units: int) -> dict[str, list[TableCell]]:
    """By rule, the most often broken first: a cell for the holdout, and one for each of `labels`."""
    rules = rules[rules["synthesizer"].isin(labels)]
    times_broken = rules.groupby("rule", sort=False)["broken"].sum()
    cells = {}
    for rule in times_broken.sort_values(ascending=False, kind="stable").index:
        rows = rules[rules["rule"] == rule].set_index("synthesizer").loc[labels]
        cells[rule] = [TableCell(_share_text(rows["holdout"].iloc[0], n_units))]
        for row in rows.itertuples():
            cells[rule].append(TableCell(_share_text(row.synthetic, n_units), tone=tone_of_test(row.broken)))
    return cells


def term_rows(coefficients: pd.DataFrame, labels: list[str]) -> list[TermRow]:
    """For each term, the real interval and then that of each of `labels`."""
    rows = []
    for term, table in coefficients.groupby("term", sort=False):
        table = table.set_index("synthesizer").loc[[REAL, *labels]]
        values = table[["low", "coefficient", "high"]].assign(zero=0)
        places = (100 * (values - values.min(axis=None)) / np.ptp(values.to_numpy())).round(1)
        zero = places.pop("zero").iloc[0]
        bars = [
            CoefficientBar(label, _estimate_text(estimate), estimate["change"], *places.loc[label])
            for label, estimate in table.iterrows()
        ]
        rows.append(TermRow(str(term), zero, bars))
    return rows


def _estimate_text(estimate: pd.Series) -> str:
    coefficient, low, high = (with_decimals(estimate[name], 2) for name in ("coefficient", "low", "high"))
    return f"{coefficient} ({low} to {high})"


def _share_text(share: float, n_units: int) -> str:
    """In whole percent, and only as a bound where the figure would count a few units."""
    least = math.ceil(100 * MIN_GROUP / n_units)
    if 0 < 100 * share < least:
        return f"under {least}%"
    if 100 - least < 100 * share < 100:
        return f"over {100 - least}%"
    return f"{share:.0%}"
