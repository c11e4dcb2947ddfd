"""Carry a change in some columns through the formulas that use them.

Once a carer has a made-up hourly rate, each of their shifts needs the pay that goes with it. These formulas are found
in rows that still hold real parties, and may have a party's figure for a constant. So they are never handed to the
fit, which searches the changed table for its own.
"""

from functools import cached_property

import numpy as np
import pandas as pd

from sdv_nogan2.model.encoding import Protected, make_training_table
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.equations import Equation
from sdv_nogan2.rules.formulas import Formula
from sdv_nogan2.rules.formulas.algebra import Amounts, amounts_or_labels
from sdv_nogan2.rules.formulas.choice import find_formulas
from sdv_nogan2.rules.formulas.recodings import add_recodings, find_recodings
from sdv_nogan2.rules.training_table import TrainingTable


class Recomputer:
    """The formulas of a real table. They are searched for once, and only if a change could reach one."""

    def __init__(self, real: Protected, settings: Settings) -> None:
        self._real = real
        self._settings = settings
        self._equations = [rule for rule in real.declared if isinstance(rule, Equation)]

    @cached_property
    def _training(self) -> TrainingTable:
        return make_training_table(self._real, [], self._settings)[0]

    @cached_property
    def _formulas(self) -> list[Formula]:
        """Those that give a number from the table's own columns."""
        training = self._training
        for equation in self._equations:
            equation.add_to(training)
        add_recodings(training, find_recodings(training))
        find_formulas(training)
        formulas = [
            rule for rule in training.rules if isinstance(rule, Formula) and rule.result in training.rulers
        ]
        return [formula for formula in formulas if max(_members(formula)) < training.n_own]

    def carry(self, before: pd.DataFrame, after: pd.DataFrame, names: list[str]) -> pd.DataFrame:
        """`after`, in which the formulas hold again. Only a declared one may move the changed columns in `names`."""
        training = self._training
        moved = {training.names.index(name) for name in names}
        if not self._equations and not any(training.codecs[column].is_number for column in moved):
            return after
        pending = [
            formula for formula in self._formulas if formula.is_declared or formula.result not in moved
        ]
        frame = after.copy(deep=False)
        while formula := _next_affected(pending, moved):
            pending.remove(formula)
            frame[training.names[formula.result]] = self._recomputed(formula, before, frame)
            moved.add(formula.result)
        return frame

    def _recomputed(self, formula: Formula, before: pd.DataFrame, after: pd.DataFrame) -> pd.Series:
        """A row for which the formula gives nothing keeps its value."""
        old = _amounts(formula, before)
        amounts = formula.recompute(old, _amounts(formula, after))
        if formula.remainder is not None:
            # Such a formula is only approximate, so it may not move a zero, or leave the real range.
            real = old[formula.result]
            amounts[(real == 0) | (amounts < np.nanmin(real)) | (amounts > np.nanmax(real))] = np.nan
        ruler = self._training.rulers[formula.result]
        rows = np.flatnonzero(~np.isnan(amounts))
        column = after[ruler.name].copy()
        column.iloc[rows] = ruler.values_of(amounts[rows]).array
        return column


def _members(formula: Formula) -> list[int]:
    return [column for column in formula.columns if column not in formula.helpers]


def _next_affected(pending: list[Formula], moved: set[int]) -> Formula | None:
    """One whose inputs wait for no other, if there is such a one."""
    affected = [formula for formula in pending if not moved.isdisjoint(_members(formula))]
    results = {formula.result for formula in affected}
    return min(affected, key=lambda formula: len(results.intersection(_members(formula))), default=None)


def _amounts(formula: Formula, frame: pd.DataFrame) -> Amounts:
    codecs = {column: formula.codecs[column] for column in _members(formula)}
    return {column: amounts_or_labels(codec, frame[codec.name]) for column, codec in codecs.items()}
