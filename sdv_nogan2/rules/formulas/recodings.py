"""Columns that an analyst adds before a regression: the square or logarithm of a count, or a flag times a number.

They have no constant to learn and no row breaks them, so they are tested directly. The search by remainders would miss
them, since a lookup claims whatever follows from few values, and a zero is no evidence there.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from sdv_nogan2.common.expressions import Expression, Variable
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.formulas.adding import make_formula
from sdv_nogan2.rules.formulas.algebra import evaluate
from sdv_nogan2.rules.formulas.proposals import ARGUMENT, FUNCTIONS
from sdv_nogan2.rules.training_table import TrainingTable

_FUNCTIONS = (*FUNCTIONS, ARGUMENT * ARGUMENT)

_FEWEST_HOLDERS = 2 * MIN_GROUP
"""Of each case that speaks for a recoding."""

_FEWEST_VALUES = 4
"""Of a function's result. Any curve passes near fewer, once it is rounded."""

_GLANCE_ROWS = 30


def find_recodings(training: TrainingTable) -> dict[int, Expression]:
    """The expression of each column that is one. Nothing is added yet, since lookups may change the inputs' codecs."""
    columns = [column for column in training.numbers if column < training.n_own]
    if len(columns) < 2:
        return {}
    search = _RecodingSearch(training, columns)
    found: dict[int, Expression] = {}
    # Of a square and its root, the later column is the one that was added.
    for result in filter(training.may_compute, reversed(columns)):
        for expression in search.expressions(result):
            inputs = expression.variables
            is_backwards = any(result in found[column].variables for column in inputs if column in found)
            if not is_backwards and training.may_give(inputs, result) and search.gives(expression, result):
                found[result] = expression
                break
    return dict(reversed(found.items()))


def add_recodings(training: TrainingTable, recodings: Mapping[int, Expression]) -> None:
    for result, expression in recodings.items():
        if training.may_give(expression.variables, result):
            training.rules.append(make_formula(training, result, expression))


class _RecodingSearch:
    def __init__(self, training: TrainingTable, columns: list[int]) -> None:
        self.training = training
        self.columns = np.array(columns)
        self.amounts = np.array([training.amounts(column) for column in columns])
        self.is_flag = np.all((self.amounts == 0) | (self.amounts == 1) | np.isnan(self.amounts), axis=1)
        self.has_few_values = np.array([not training.codecs[j].marginal.is_range.any() for j in columns])

    def expressions(self, result: int) -> Iterator[Expression]:
        """Those that give it in its first rows that are not 0."""
        amounts = self.training.amounts(result)
        is_telling = np.abs(amounts) > 0
        if self.training.units.count_marked(is_telling) < _FEWEST_HOLDERS:
            return
        rows = np.flatnonzero(is_telling)[:_GLANCE_ROWS]
        glance = self.amounts[:, rows]
        tolerance = self.training.codecs[result].tolerance(amounts[rows])

        def match(values: np.ndarray) -> np.ndarray:
            return (np.abs(values - amounts[rows]) <= tolerance).all(-1) & (self.columns != result)

        if np.count_nonzero(np.bincount(self.training.codes[result][is_telling])) >= _FEWEST_VALUES:
            with np.errstate(all="ignore"):
                recoded = np.array([function.evaluate({ARGUMENT.key: glance}) for function in _FUNCTIONS])
            for function, place in zip(*(match(recoded) & self.has_few_values).nonzero(), strict=True):
                yield _FUNCTIONS[function].replaced({ARGUMENT: Variable(int(self.columns[place]))})
        is_switch = self.is_flag & (glance == 1).all(1) & (self.columns != result)
        if is_switch.any() and (is_factor := match(glance)).any():
            yield from self._products(amounts == 0, np.flatnonzero(is_switch), np.flatnonzero(is_factor))

    def _products(self, is_zero: np.ndarray, flags: np.ndarray, factors: np.ndarray) -> Iterator[Expression]:
        """Of a flag and a factor that are never both set where the result `is_zero`. Each must be needed."""
        zeros = np.flatnonzero(is_zero)
        is_on = self.amounts[np.ix_(flags, zeros)] == 1
        is_set = np.abs(self.amounts[np.ix_(factors, zeros)]) > 0
        units = self.training.units.take(zeros)
        for flag, factor in np.argwhere(is_on.astype(np.float32) @ is_set.T.astype(np.float32) == 0):
            n_holders = units.count_marked(is_set[factor])
            if self.is_flag[factors[factor]]:
                n_holders = min(n_holders, units.count_marked(is_on[flag]))
            if n_holders >= _FEWEST_HOLDERS:
                yield Variable(int(self.columns[flags[flag]])) * Variable(int(self.columns[factors[factor]]))

    def gives(self, expression: Expression, result: int) -> bool:
        """In every row, nulls included."""
        amounts = self.training.amounts(result)
        values = evaluate(expression, self.training.amounts_of(expression.variables))
        is_near = np.abs(values - amounts) <= self.training.codecs[result].tolerance(amounts)
        return bool(np.all(is_near | (np.isnan(values) & np.isnan(amounts))))
