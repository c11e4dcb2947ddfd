"""Formulas that the user states, such as "total = price * units"."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sdv_nogan2.columns.description import Description
from sdv_nogan2.common.expressions import UNREADABLE, read
from sdv_nogan2.errors import InputError
from sdv_nogan2.rules.declared import Declared
from sdv_nogan2.rules.formulas import Formula, evaluate
from sdv_nogan2.rules.remainders import with_exception
from sdv_nogan2.rules.training_table import TrainingTable

_ADVICE = 'Write a column, "=" and an expression, such as "total = round(price * units, 2)" or "`net pay` = pay - tax".'


def _named(tree: ast.expr) -> list[ast.Name]:
    functions = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    return [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in functions]


@dataclass(frozen=True)
class Equation(Declared):
    """The first of its names is the result."""

    text: str = ""
    right_side: str = ""

    def described(self, name: str, description: Description) -> Description:
        is_computed = description.is_computed or name == self.names[0]
        return replace(description, is_declared=True, is_computed=is_computed)

    def formula(self, names: list[str], codecs: list[Any]) -> Formula:
        if absent := [name for name in self.names if name not in names]:
            raise InputError(
                f"The rule {self.text!r} names {absent[0]!r}, which is made up or replaced. Leave it out."
            )
        tree = read(self.right_side)
        for node in _named(tree):
            node.id = f"c{names.index(node.id)}"
        columns = {column: codecs[column] for column in map(names.index, self.names)}
        return Formula(names.index(self.names[0]), ast.unparse(tree), columns, is_declared=True)

    def add_to(self, training: TrainingTable) -> None:
        formula = self.formula(training.names, training.codecs)
        if not training.codecs[formula.result].is_number:
            raise InputError(
                f"The rule {self.text!r} gives {self.names[0]!r}, which is no number or date. {_ADVICE}"
            )
        if training.is_computed(formula.result) or training.depends_on(formula.columns[1:], formula.result):
            raise InputError(
                f"The rule {self.text!r} gives {self.names[0]!r}, which other rules use or give. Drop one."
            )
        rulers, values = (
            {j: one for j, one in enumerate(training.codecs) if one.is_number},
            {column: training.columns[column].values for column in formula.columns},
        )
        amounts = {j: rulers[j].amounts(one) if j in rulers else one for j, one in values.items()}
        try:
            is_broken, computed = formula.misses(amounts), evaluate(formula.expression, amounts)
        except UNREADABLE as error:
            raise InputError(f"The rule {self.text!r} cannot be worked out: {error}. {_ADVICE}") from None
        if is_broken.any():
            row = int(is_broken.argmax())
            cells = ", ".join(
                f"{name} = {one.iloc[row]}" for name, one in zip(self.names, values.values(), strict=True)
            )
            raise InputError(
                f"The rule {self.text!r} fails in {is_broken.sum():,} of {len(is_broken):,} rows, such as row {row} "
                f"({cells}). Correct the rule or those rows, or leave it out: rules with exceptions are found unaided."
            )
        training.rules.append(with_exception(training, formula, np.isnan(computed)[training.rows]))


def read_equations(rules: Any, columns: Collection[str]) -> list[Equation]:
    equations = []
    for text in [rules] if isinstance(rules, str) else rules or []:
        try:
            sides = re.fullmatch(r"((?:`[^`]*`|[^=`])+)=(?!=)(.+)", text, re.DOTALL)
            if not sides or not isinstance(result := read(sides[1]), ast.Name):
                raise SyntaxError("it does not begin with a column and an equals sign")
            inputs = list(dict.fromkeys(node.id for node in _named(read(sides[2]))))
        except UNREADABLE as error:
            raise InputError(f"The rule {text!r} cannot be read: {error}. {_ADVICE}") from None
        if absent := [name for name in (result.id, *inputs) if name not in columns]:
            raise InputError(
                f"The rule {text!r} names {absent[0]!r}, which is not a column. Choose from {list(columns)}."
            )
        if result.id in inputs or not inputs:
            raise InputError(f"The rule {text!r} must give {result.id!r} from other columns. {_ADVICE}")
        equations.append(Equation([result.id, *inputs], text, sides[2]))
    return equations
