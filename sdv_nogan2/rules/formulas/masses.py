"""Keep a value that many of a formula's results share, as the balance of every loan that is paid off is 0.

Inputs that are drawn would seldom meet it exactly. So the rows that have it are drawn first, and in those an input
is solved for. That is a second formula, and the first still holds in every row.
"""

from dataclasses import replace

import numpy as np

from sdv_nogan2.common.expressions import Expression, Variable
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.formulas.adding import add_shared_remainder, make_formula
from sdv_nogan2.rules.formulas.algebra import evaluate, solved_for
from sdv_nogan2.rules.formulas.rule import Formula
from sdv_nogan2.rules.training_table import TrainingTable

_LEAST_SHARE = 0.005  # of the rows

_STANDS_OUT = 4
"""Over the values on either side, and over all but the few commonest."""

_MOST_MASSES = 5
"""More peaks are a pattern, such as the totals of round fares, that the inputs give by themselves."""

_BY_CHANCE = 0.5
"""An input is tied to the others if, taken from another of the mass's rows, it gives the mass less often than this."""


class Masses:
    def __init__(self, training: TrainingTable) -> None:
        self.training = training
        self.added: list[Formula] = []
        self._masses: dict[int, list[float]] = {}
        self._ties: dict[tuple[int, Expression], dict[int, list[float]]] = {}

    def keep(self, formula: Formula) -> None:
        """Add the formula that solves for an input in the rows of the result's masses, if any would be lost."""
        if not all(codec.is_number for codec in formula.codecs.values()):
            return
        ties = self.tied_inputs(formula.result, formula.expression)
        # The input with the most values loses least by being computed, and can best take whatever value is needed.
        for column in sorted(ties, key=lambda column: (-self.training.codes[column].max(), column)):
            masses = [mass for mass in ties[column] if mass not in formula.caps]
            if masses and self._may_solve(formula, column):
                self._add(formula, column, masses)
                return

    def tied_inputs(self, result: int, expression: Expression) -> dict[int, list[float]]:
        """The inputs that must suit the others to give some of the result's masses, and those masses."""
        if result not in self._masses:
            self._masses[result] = _point_masses(self.training, result)
        if not self._masses[result]:
            return {}
        if (result, expression) not in self._ties:
            ties: dict[int, list[float]] = {}
            for mass in self._masses[result]:
                for column in _tied_to(mass, self.training, result, expression):
                    ties.setdefault(column, []).append(mass)
            self._ties[result, expression] = ties
        return self._ties[result, expression]

    def _may_solve(self, formula: Formula, column: int) -> bool:
        others = [other for other in formula.expression.variables if other != column]
        if column in formula.helpers or not self.training.may_give(others, column):
            return False
        return solved_for(column, formula.expression, Variable(formula.result)) is not None

    def _add(self, formula: Formula, column: int, masses: list[float]) -> None:
        training = self.training
        amounts = training.amounts(formula.result)
        is_computed = ~np.isnan(formula.compute(training.amounts_of(formula.columns)))
        mass = add_shared_remainder(
            training, column, np.where(np.isin(amounts, masses) & is_computed, amounts, np.nan)
        )
        if mass is None:
            return
        expression = solved_for(column, formula.expression, mass)
        assert expression is not None
        solving = replace(make_formula(training, column, expression, mass), piles=masses)
        training.rules.append(solving)
        self.added.append(solving)


def _point_masses(training: TrainingTable, column: int) -> list[float]:
    """The values that enough units share, and far more rows than share others."""
    codes = training.codes[column]
    counts = np.bincount(codes)
    usual = np.sort(counts[1:])[:-_MOST_MASSES].max(initial=0)
    least = max(2 * MIN_GROUP, _LEAST_SHARE * len(codes), _STANDS_OUT * usual)
    if counts[1:].max(initial=0) < least:
        return []
    values = np.full(len(counts), np.nan)
    values[codes] = training.amounts(column)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    padded = np.r_[0, counts[order], 0]
    beside = np.maximum(padded[:-2], padded[2:])
    peaks = order[counts[order] >= np.maximum(_STANDS_OUT * beside, least)]
    return values[peaks[training.units.count(codes)[peaks] >= 2 * MIN_GROUP]].tolist()


def _tied_to(mass: float, training: TrainingTable, result: int, expression: Expression) -> list[int]:
    """The inputs that must suit the others to give it. None must where a quantity of 0 gives a total of 0."""
    tolerance = training.codecs[result].tolerance(np.array([mass]))

    def give_it(inputs: dict[int, np.ndarray]) -> np.ndarray:
        return np.abs(evaluate(expression, inputs) - mass) <= tolerance

    def inputs_of(rows: np.ndarray) -> dict[int, np.ndarray]:
        return {column: training.amounts(column)[rows] for column in expression.variables}

    rows = np.flatnonzero(training.amounts(result) == mass)
    rows = rows[give_it(inputs_of(rows))]
    if len(rows) < 2 * MIN_GROUP:
        return []
    inputs = inputs_of(rows)
    return [j for j in inputs if give_it(inputs | {j: np.roll(inputs[j], 1)}).mean() < _BY_CHANCE]
