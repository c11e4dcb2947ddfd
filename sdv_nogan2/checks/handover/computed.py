"""Columns that follow from others in the real rows, as a total does from its parts, and no longer do in a sample."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from sdv_nogan2.checks.faults import Fault, Reference
from sdv_nogan2.checks.faults.columns import ComparedColumn
from sdv_nogan2.checks.faults.fault import percent
from sdv_nogan2.checks.faults.rows import Rows
from sdv_nogan2.checks.rule_audit import Audit
from sdv_nogan2.columns.description import Description

GROSS_SHARE = 0.05
"""So many more of the rows must break a rule for it to matter. A sum of rounded parts may miss by a step."""

_NEARLY_ALWAYS = 0.98
_CLEAR = 4  # standard errors
_SEARCHED_ROWS = 3000
_ADVICE = "Compute these columns again, or declare the rule and fit again."


class ComputedColumns:
    """The formulas and lookups that nearly every real row keeps. `personal` columns are in none."""

    def __init__(self, reference: Reference, personal: Collection[str]) -> None:
        self._columns = [column for column in reference.columns if column.name not in personal]
        self._audit = None
        if len(self._columns) < 2:
            return
        real = self._plain(reference.rows)
        descriptions = {column.name: Description(_sdtype(column)) for column in self._columns}
        self._audit = Audit(real, descriptions, reference.rows.units, _SEARCHED_ROWS)
        # A key of many numbers may be an id, which a sample is free to give to someone else.
        labelled = {column.name for column in self._columns if column.labels}
        tested = [words for words, rule in self._audit.computing.items() if rule.keys <= labelled]
        shares = self._audit.shares(real)
        self._real = shares[shares.index.isin(tested) & (shares.share >= _NEARLY_ALWAYS)]
        self._units_per_row = len(reference.rows.units) / len(real)

    def broken(self, made: Rows) -> Iterator[Fault]:
        if self._audit is None or self._real.empty or not len(made):
            return
        shares = self._audit.shares(self._plain(made))
        for words, n_real, real_share in self._real.itertuples():
            names = self._audit.computing[words].columns
            n_made, share = shares.loc[words]
            if not n_made or not set(names) <= set(made.cells):
                continue
            pooled = (n_real * real_share + n_made * share) / (n_real + n_made)
            error = np.sqrt(pooled * (1 - pooled) * (1 / n_real + 1 / n_made) / self._units_per_row)
            size = float((real_share - share) / max(GROSS_SHARE, _CLEAR * error))
            if size > 1:
                sentence = (
                    f"Nearly every real row keeps a rule that {percent(1 - share)} of rows break: {words}."
                )
                yield Fault("impossible", names, size, sentence, _ADVICE)

    def _plain(self, rows: Rows) -> pd.DataFrame:
        """In the same dtypes, whoever made the rows. A missing column and a rare label are null."""
        return pd.DataFrame({column.name: _plain_values(rows, column) for column in self._columns})


def _sdtype(column: ComparedColumn) -> str:
    if column.is_date:
        return "datetime"
    return "numerical" if column.is_quantity else "categorical"


def _plain_values(rows: Rows, column: ComparedColumn) -> pd.Series:
    values = np.full(len(rows), np.nan)
    if column.name in rows.cells:
        values = rows.numbers(column.name) if column.is_quantity else rows.codes(column.name)
    if column.is_date:
        return pd.Series(pd.to_datetime(values, unit="s", errors="coerce"))
    if column.is_quantity:
        return pd.Series(values)
    return pd.Series(values).map(dict(enumerate(column.labels))).astype(object)
