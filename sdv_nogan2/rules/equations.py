"""Formulas that the user states, such as "total = price * units"."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import Description
from sdv_nogan2.common.expressions import UNREADABLE, Expression, Variable, parse
from sdv_nogan2.errors import InputError
from sdv_nogan2.rules.declared import Declared
from sdv_nogan2.rules.formulas import Formula, evaluate
from sdv_nogan2.rules.formulas.adding import with_exception
from sdv_nogan2.rules.formulas.algebra import amounts_or_labels
from sdv_nogan2.rules.training_table import TrainingTable

_ADVICE = 'Write a column, "=" and an expression, such as "total = round(price * units, 2)" or "`net pay` = pay - tax".'
_SIDES = re.compile(r"((?:`[^`]*`|[^=`])+)=(?!=)(.+)", re.DOTALL)


@dataclass(frozen=True)
class Equation(Declared):
    """The first of its names is the result."""

    text: str
    expression: Expression  # its variables are the names of columns

    def described(self, name: str, description: Description) -> Description:
        is_computed = description.is_computed or name == self.names[0]
        return replace(description, is_declared=True, is_computed=is_computed)

    def add_to(self, training: TrainingTable) -> None:
        formula = self._formula(training)
        values = {column: training.columns[column].values for column in formula.columns}
        amounts = {
            column: amounts_or_labels(codec, values[column]) for column, codec in formula.codecs.items()
        }
        try:
            is_broken = formula.misses(amounts)
            is_free = np.isnan(evaluate(formula.expression, amounts))
        except UNREADABLE as error:
            raise InputError(f"The rule {self.text!r} cannot be worked out: {error}. {_ADVICE}") from None
        if is_broken.any():
            raise self._failure(is_broken, list(values.values()))
        has_result = ~np.isnan(amounts[formula.result])
        if has_result.any() and is_free[has_result].all():
            raise InputError(
                f"The rule {self.text!r} gives no number in any row that has {self.names[0]!r}, as when it divides "
                "by 0 or takes the logarithm of a negative number. Correct the rule, or leave it out."
            )
        training.rules.append(with_exception(training, formula, is_free[training.rows]))

    def _formula(self, training: TrainingTable) -> Formula:
        for name in self.names:
            if name not in training.names:
                raise InputError(
                    f"The rule {self.text!r} names {name!r}, which is made up or replaced. Leave it out."
                )
        columns = {name: training.names.index(name) for name in self.names}
        result, *inputs = columns.values()
        if not training.codecs[result].is_number:
            raise InputError(
                f"The rule {self.text!r} gives {self.names[0]!r}, which is no number or date. {_ADVICE}"
            )
        if training.is_computed(result) or training.depends_on(inputs, result):
            raise InputError(
                f"The rule {self.text!r} gives {self.names[0]!r}, which other rules use or give. Drop one."
            )
        expression = self.expression.replaced({Variable(name): Variable(j) for name, j in columns.items()})
        codecs = {column: training.codecs[column] for column in columns.values()}
        return Formula(result, expression, codecs, is_declared=True)

    def _failure(self, is_broken: np.ndarray, columns: list[pd.Series]) -> InputError:
        row = int(is_broken.argmax())
        cells = ", ".join(f"{name} = {one.iloc[row]}" for name, one in zip(self.names, columns, strict=True))
        return InputError(
            f"The rule {self.text!r} fails in {is_broken.sum():,} of {len(is_broken):,} rows, such as row {row} "
            f"({cells}). Correct the rule or those rows, or leave it out: rules with exceptions are found unaided."
        )


def read_equations(rules: Any, columns: Collection[str]) -> list[Equation]:
    """`rules` is what the user gave: a text, several, or a switch for the search."""
    if isinstance(rules, bool):
        return []
    if isinstance(rules, str):
        rules = [rules]
    return [_read_equation(text, columns) for text in rules or []]


def _read_equation(text: str, columns: Collection[str]) -> Equation:
    try:
        result, expression = _parse_sides(text)
    except UNREADABLE as error:
        raise InputError(f"The rule {text!r} cannot be read: {error}. {_ADVICE}") from None
    inputs = expression.variables
    for name in (result, *inputs):
        if name not in columns:
            raise InputError(
                f"The rule {text!r} names {name!r}, which is not a column. Choose from {list(columns)}."
            )
    if result in inputs or not inputs:
        raise InputError(f"The rule {text!r} must give {result!r} from other columns. {_ADVICE}")
    return Equation([result, *inputs], text, expression)


def _parse_sides(text: str) -> tuple[str, Expression]:
    sides = _SIDES.fullmatch(text)
    if sides:
        result = parse(sides[1])
        if isinstance(result, Variable):
            return result.key, parse(sides[2])
    raise SyntaxError("it does not begin with a column and an equals sign")
