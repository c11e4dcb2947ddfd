"""Carry a change in some columns through the formulas that use them.

Once a carer has a made-up hourly rate, each of their shifts needs the pay that goes with it.
"""

from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.model.encoding import Protected, make_training_table
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.equations import Equation
from sdv_nogan2.rules.formulas import Formula
from sdv_nogan2.rules.formulas.choice import find_formulas
from sdv_nogan2.rules.training_table import TrainingTable


def with_formulas_kept(
    real: Protected, changed: pd.DataFrame, names: list[str], settings: Settings
) -> pd.DataFrame:
    """`changed`, in which the formulas of `real` hold again. Only a declared one may move the columns in `names`."""
    training = make_training_table(real, [], settings)[0]
    replaced = {training.names.index(name) for name in names}
    for rule in real.declared:
        if isinstance(rule, Equation):
            rule.add_to(training)
    find_formulas(training)
    formulas = [
        rule for rule in training.rules if isinstance(rule, Formula) and _is_of_shown_columns(rule, training)
    ]
    pending = [
        one
        for one in formulas
        if one.result in training.rulers and (one.is_declared or one.result not in replaced)
    ]

    frame = changed.copy(deep=False)
    moved = set(replaced)
    while formula := _next_affected(pending, moved):
        pending.remove(formula)
        before = _amounts(formula, training, real.frame)
        values = formula.recompute(before, _amounts(formula, training, frame))
        if formula.remainder is not None:
            # Such a formula is only approximate, so it may not take a value out of the real range.
            old = before[formula.result]
            values[(values < np.nanmin(old)) | (values > np.nanmax(old))] = np.nan
        name = training.names[formula.result]
        frame[name] = _written(values, training.rulers[formula.result], frame[name])
        moved.add(formula.result)
    return frame


def _members(formula: Formula) -> list[int]:
    return [column for column in formula.columns if column not in formula.helpers]


def _is_of_shown_columns(formula: Formula, training: TrainingTable) -> bool:
    return max(_members(formula)) < training.n_own


def _next_affected(pending: list[Formula], moved: set[int]) -> Formula | None:
    """One whose inputs wait for no other, if there is such a one."""
    affected = [formula for formula in pending if not moved.isdisjoint(_members(formula))]
    results = {formula.result for formula in affected}
    return min(affected, key=lambda formula: len(results.intersection(_members(formula))), default=None)


def _amounts(formula: Formula, training: TrainingTable, frame: pd.DataFrame) -> dict[int, Any]:
    columns = {column: frame[training.names[column]] for column in _members(formula)}
    return {
        j: training.codecs[j].amounts(one) if training.codecs[j].is_number else one
        for j, one in columns.items()
    }


def _written(values: np.ndarray, ruler: QuantityCodec, earlier: pd.Series) -> pd.Series:
    """A row for which the formula gives nothing keeps its `earlier` value."""
    column = earlier.copy()
    rows = np.flatnonzero(~np.isnan(values))
    column.iloc[rows] = ruler.decode(ruler.locate(values[rows]), values[rows]).array
    return column
