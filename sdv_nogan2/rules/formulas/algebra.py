"""Evaluate and rearrange the trees of formulas, whose variables are the numbers of model columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.common.expressions import Constant, Expression, Operation, Variable, call, joined

Amounts = Mapping[Any, Any]
"""Each column's amounts: floats with NaN for a null, or a Series for a column of labels."""

HALF = 0.5001
"""Of a step: the most that rounding moves a value, and a little for the error of floats."""

_OPPOSITES = {"+": "-", "-": "+", "*": "/", "/": "*"}


def amounts_or_labels(codec: Codec, values: pd.Series) -> np.ndarray | pd.Series:
    """A column as formulas take it: numbers as floats, dates in days, and labels as they are."""
    if codec.is_number:
        return codec.amounts(values)
    return values


def evaluate(expression: Expression, amounts: Amounts) -> np.ndarray:
    """NaN where an input is null, or the result is not finite."""
    with np.errstate(all="ignore"):
        values = np.asarray(expression.evaluate(amounts), float)
    return np.where(np.isfinite(values), values, np.nan)


def tidied(expression: Expression) -> Expression:
    """The same value without adding 0, multiplying by 1, or adding a negative number."""
    if not isinstance(expression, Operation):
        return expression
    operands = tuple(map(tidied, expression.operands))
    match expression.operator, operands:
        case ("+" | "-", (left, Constant(0))) | ("*", (Constant(1), left)):
            return left
        case "+", (left, Constant(float(value))) if value < 0:
            return left - abs(value)
        case "+", (left, Constant() as whole):
            match summands(left):
                case [Operation("negative", (first,))], others:
                    return sum_of([whole], [first, *others])
        case "*", (Constant() as factor, Operation("/", (Constant(1), divisor))):
            return factor / divisor
    return Operation(expression.operator, operands)


def count_operations(expression: Expression) -> int:
    if not isinstance(expression, Operation):
        return 0
    return 1 + sum(map(count_operations, expression.operands))


def parts_joined_by(symbol: str, expression: Expression) -> list[Expression]:
    """The terms of a sum, for "+", or the factors of a product, for "*". Anything else is its own only part."""
    if isinstance(expression, Operation) and expression.operator == symbol:
        return [part for operand in expression.operands for part in parts_joined_by(symbol, operand)]
    return [expression]


def summands(expression: Expression) -> tuple[list[Expression], list[Expression]]:
    """The terms that it adds, and those that it takes away."""
    match expression:
        case Operation("+", (left, right)):
            added, subtracted = summands(left)
            return [*added, right], subtracted
        case Operation("-", (left, right)):
            added, subtracted = summands(left)
            return added, [*subtracted, right]
    return [expression], []


def sum_of(added: list[Expression], subtracted: list[Expression]) -> Expression:
    """The opposite of `summands`, for at least one term."""
    if added:
        return joined("-", [joined("+", added), *subtracted])
    return joined("-", [call("negative", subtracted[0]), *subtracted[1:]])


def solved_for(column: int, expression: Expression, result: Expression) -> Expression | None:
    """The input for which the expression equals `result`. None unless it comes once, in plain or rounded arithmetic."""
    match expression:
        case Variable(key) if key == column:
            return result
        case Operation("round", (rounded, *_)):
            return solved_for(column, rounded, result)
        case Operation(symbol, (left, right)) if symbol in _OPPOSITES:
            if column not in right.variables:
                return solved_for(column, left, call(_OPPOSITES[symbol], result, right))
            if column in left.variables:
                return None
            if symbol in ("-", "/"):
                return solved_for(column, right, call(symbol, left, result))
            return solved_for(column, right, call(_OPPOSITES[symbol], result, left))
    return None
