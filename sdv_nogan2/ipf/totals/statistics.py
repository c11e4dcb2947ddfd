"""Totals that are the mean or the sum of a numeric column, named as in "mean(income)" or "sum(pay) by region"."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.totals.amounts import read_figures
from sdv_nogan2.ipf.totals.checks import some
from sdv_nogan2.ipf.totals.forms import Entries
from sdv_nogan2.ipf.totals.layout import TableLayout
from sdv_nogan2.ipf.totals.margins import Margin
from sdv_nogan2.ipf.totals.rounded import to_last_digit


class Statistic(NamedTuple):
    """The mean or the sum of a numeric column, in each entry of a margin. With no groups, that has one entry."""

    is_mean: bool
    column: Hashable
    by: Margin

    @property
    def name(self) -> str:
        function = "mean" if self.is_mean else "sum"
        groups = f" by {', '.join(map(str, self.by.columns))}" if self.by.labels else ""
        return f"{function}({self.column}){groups}"

    def values(self, column: pd.Series) -> np.ndarray:
        """What each row adds. A null is NaN for a mean, which leaves it out, and adds nothing to a sum."""
        numbers = column
        if not pd.api.types.is_numeric_dtype(column):
            numbers = pd.to_numeric(column.astype(object), errors="coerce")
        values = numbers.astype("float64").to_numpy()
        is_bad = ~np.isfinite(values) & column.notna().to_numpy()
        if is_bad.any() or np.isnan(values).all():
            held = some(column[is_bad][:3]) or "only nulls"
            raise InputError(
                f"{self.name} needs finite numbers, but the column holds {held}. Give totals for its labels."
            )
        return values if self.is_mean else np.nan_to_num(values)

    def require_reachable(self, sample: pd.DataFrame, total: float) -> None:
        """Refuse an amount that no `total` rows with the sample's values could give."""
        values = pd.Series(self.values(sample[self.column])).groupby(self.by.entries(sample))
        figures = self.by.figures
        low = values.min().reindex(range(len(figures))).to_numpy()
        high = values.max().reindex(range(len(figures))).to_numpy()
        remedy = "Check its unit"
        if not self.is_mean:
            if self.by.labels:
                low = np.minimum(np.nan_to_num(low), 0)
                high = np.maximum(np.nan_to_num(high), 0)
            low = low * total
            high = high * total
            remedy += f", or give counts, since the rows number {total:,.10g} in all"
        elif self.by.labels:
            remedy += ", or join that label to another"
        for place in np.flatnonzero((figures.high < low) | (figures.low > high)):
            group = f" for {self.by.entry_names[place]!r}" if self.by.labels else ""
            raise InputError(
                f"{self.name} is {figures.least[place]:,.10g}{group}, but the sample's values can only give "
                f"{low[place]:,.10g} to {high[place]:,.10g}. {remedy}."
            )


def read_statistics(entries: Entries, sample: pd.DataFrame) -> list[Statistic]:
    """One for the groups, and one for each kind of subtotal among them."""
    (column,) = entries.subject
    is_mean = entries.function == "mean"
    what = f"The total {entries.function}({column})"
    figures = to_last_digit(read_figures(entries.labelled_amounts(), f"{what} for", signed=True))
    if not entries.columns:
        return [Statistic(is_mean, column, _of_everyone(figures))]
    layout = TableLayout(
        entries.labels, [sample[name] for name in entries.columns], np.ones((len(figures), 1))
    )
    margins = []
    for section in layout.sections:
        own = figures[section.rows]
        if section is layout.grand:
            margins.append(_of_everyone(own))
        else:
            margins.append(Margin(section.labels, section.grid(), section.names, own, own.targets, True))
    return [Statistic(is_mean, column, margin) for margin in margins]


def _of_everyone(figures: Figures) -> Margin:
    return Margin((), np.array(0), [""], figures, figures.targets, is_partial=True)
