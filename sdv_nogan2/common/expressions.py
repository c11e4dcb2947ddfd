"""Expressions over columns, such as `(size >= 4) & (cars == 0)` or `round(price * 1.2, 2)`.

They come from files, so they are never run. The syntax tree is walked, and only what is listed here has a
meaning: columns, constants, comparisons, arithmetic, logic and a few methods.
"""

import ast
import operator
import re
from collections.abc import Callable
from functools import reduce
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

Membership = Callable[[pd.Series, list[Any]], pd.Series]
"""Says which of a column's values are among the listed ones."""


def _whole_years(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """An age, from two dates in days since 1970."""
    # NumPy converts, since pandas now and then overflows on a NaN.
    first, last = (pd.DatetimeIndex(np.floor(np.atleast_1d(days)).astype("M8[D]")) for days in (start, end))
    is_early = (
        last.month.to_numpy() * 32 + last.day.to_numpy() < first.month.to_numpy() * 32 + first.day.to_numpy()
    )
    return last.year.to_numpy(float) - first.year.to_numpy(float) - is_early


UNREADABLE = (SyntaxError, TypeError, ValueError, OverflowError, RecursionError)

_LOGIC_AND_ORDER: dict[type, Callable[..., Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.And: operator.and_,
    ast.BitAnd: operator.and_,
    ast.Or: operator.or_,
    ast.BitOr: operator.or_,
    ast.Not: np.logical_not,
    ast.Invert: np.logical_not,
}
# NumPy's and not Python's, which would repeat text when it is multiplied.
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    # A hair is added, since 0.29 * 100 is just under 29.
    "floor": lambda values: np.floor(values + 1e-9),
    "ceil": lambda values: np.ceil(values - 1e-9),
    "round": lambda values, digits=0: np.floor(values * 10**digits + 0.5 + 1e-9) / 10**digits,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "years": _whole_years,
}
_METHODS: dict[str, Callable[..., Any]] = {
    "isna": pd.isna,
    "isnull": pd.isna,
    "notna": pd.notna,
    "notnull": pd.notna,
    "between": lambda values, low, high: (values >= low) & (values <= high),
}


def read(expression: str) -> ast.expr:
    """Its syntax tree. A name between backticks may hold any other character."""
    names = re.findall(r"`([^`]*)`", expression)
    marks = (f" _quoted_{place} " for place in count())
    tree = ast.parse(re.sub(r"`[^`]*`", lambda _: next(marks), expression).strip(), mode="eval").body
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id.startswith("_quoted_"):
            node.id = names[int(node.id.removeprefix("_quoted_"))]
    return tree


def value_of(
    tree: ast.expr, column: Callable[[ast.expr], Any], membership: Membership = pd.Series.isin
) -> Any:
    """`column` gives the values of a node that names a column, and None for any other."""
    return _Walker(column, membership).walk(tree)


class _Walker(NamedTuple):
    """Closures that called each other would hold on to the columns until the garbage collector ran."""

    column: Callable[[ast.expr], Any]
    membership: Membership

    def is_in(self, values: Any, options: Any) -> pd.Series:
        if not isinstance(values, pd.Series) or not isinstance(options, list):
            raise TypeError("put the column first and the values after it")
        return self.membership(values, options)

    def equals(self, left: Any, right: Any) -> Any:
        if isinstance(left, pd.Series) == isinstance(right, pd.Series):
            return left == right
        if isinstance(left, pd.Series):
            return self.is_in(left, [right])
        return self.is_in(right, [left])

    def compare(self, test: ast.cmpop, left: Any, right: Any) -> Any:
        match test:
            case ast.Eq():
                return self.equals(left, right)
            case ast.NotEq():
                return np.logical_not(self.equals(left, right))
            case ast.In():
                return self.is_in(left, right)
            case ast.NotIn():
                return ~self.is_in(left, right)
        return _LOGIC_AND_ORDER[type(test)](left, right)

    def number(self, node: ast.expr) -> Any:
        value = self.walk(node)
        return (
            value.astype("float64", copy=False) if isinstance(value, pd.Series | np.ndarray) else float(value)
        )

    def walk(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.List(items) | ast.Tuple(items):
                return [self.walk(item) for item in items]
            case ast.Attribute(ast.Name("np"), "inf") | ast.Name("inf"):
                return np.inf
            case ast.Name() | ast.Attribute() | ast.Subscript() if (values := self.column(node)) is not None:
                return values
            case ast.Compare(left, tests, others) if not any(
                isinstance(test, ast.Is | ast.IsNot) for test in tests
            ):
                terms = [self.walk(term) for term in (left, *others)]
                steps = zip(tests, terms, terms[1:], strict=False)
                return reduce(operator.and_, (self.compare(test, a, b) for test, a, b in steps))
            case ast.BoolOp(op, parts):
                return reduce(_LOGIC_AND_ORDER[type(op)], map(self.condition, parts))
            case ast.BinOp(left, op, right) if type(op) in _LOGIC_AND_ORDER:
                return _LOGIC_AND_ORDER[type(op)](self.condition(left), self.condition(right))
            case ast.UnaryOp(op, operand) if type(op) in _LOGIC_AND_ORDER:
                return _LOGIC_AND_ORDER[type(op)](self.condition(operand))
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](self.number(left), self.number(right))
            case ast.UnaryOp(op, operand) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](self.number(operand))
            case ast.Call(ast.Name("sum"), [amount], []):
                return self.number(amount)
            case ast.Call(ast.Name(function), arguments, []) if function in _FUNCTIONS:
                return _FUNCTIONS[function](*map(self.number, arguments))
            case ast.IfExp(test, then, otherwise):
                return np.where(self.condition(test), self.number(then), self.number(otherwise))
            case ast.Call(ast.Attribute(subject, "isin"), [options], []):
                return self.is_in(self.walk(subject), self.walk(options))
            case ast.Call(ast.Attribute(subject, method), arguments, []) if method in _METHODS:
                return _METHODS[method](self.walk(subject), *map(self.walk, arguments))
        raise SyntaxError(f"`{ast.unparse(node)}` is not allowed")

    def condition(self, node: ast.expr) -> Any:
        # In `a == 1 & b == 2`, & binds first and would quietly do arithmetic on bits.
        if not pd.api.types.is_bool_dtype(value := self.walk(node)):
            raise TypeError(f"`{ast.unparse(node)}` is no condition; put each comparison in brackets")
        return value
