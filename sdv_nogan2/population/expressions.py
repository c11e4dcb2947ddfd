"""Expressions that define controls, such as `(households.size >= 4) & (households.cars == 0)`.

They come from files, so they are never run. The syntax tree is walked, and only what is listed here has a
meaning: columns, constants, comparisons, arithmetic, logic and a few methods.
"""

import ast
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.population.sample import HOUSEHOLDS, PERSONS, HouseholdSample
from sdv_nogan2.totals.labels import match_labels


def _is_in(values: pd.Series, options: list[Any]) -> pd.Series:
    """Membership as labels have it, so that 1 finds "1"."""
    if not isinstance(values, pd.Series) or not isinstance(options, list):
        raise TypeError("put the column first and the values after it")
    return pd.Series(match_labels(options, values).index_of(values) >= 0, index=values.index)


def _equals(left: Any, right: Any) -> Any:
    if isinstance(left, pd.Series) == isinstance(right, pd.Series):
        return left == right
    return _is_in(left, [right]) if isinstance(left, pd.Series) else _is_in(right, [left])


_LOGIC_AND_ORDER: dict[type, Callable[..., Any]] = {
    ast.Eq: _equals,
    ast.NotEq: lambda left, right: np.logical_not(_equals(left, right)),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: _is_in,
    ast.NotIn: lambda left, right: ~_is_in(left, right),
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
    ast.USub: np.negative,
}
_METHODS: dict[str, Callable[..., Any]] = {
    "isna": pd.isna,
    "isnull": pd.isna,
    "notna": pd.notna,
    "notnull": pd.notna,
    "isin": _is_in,
    "between": lambda values, low, high: (values >= low) & (values <= high),
}


def evaluate(expression: str, sample: HouseholdSample, table: str | None) -> tuple[str, np.ndarray]:
    """The table that an expression is about, and its value for each record: booleans, or numbers to sum."""
    try:
        tree = ast.parse(expression.strip(), mode="eval").body
        table = table or _table_named_in(tree, sample)
        values = _value(tree, sample, table)
        values = pd.Series(values, index=sample.table(table).index)
        if pd.api.types.is_bool_dtype(values):
            return table, values.to_numpy(dtype=bool, na_value=False)
        return table, values.astype("float64").to_numpy()
    except InputError:
        raise
    except (SyntaxError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(
            f"{expression!r} cannot be read: {error}. Write a condition such as `age >= 65 and sex == 'F'`, "
            "or a total such as `sum(income)`."
        ) from None


def _table_named_in(tree: ast.expr, sample: HouseholdSample) -> str:
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name("persons")) | ast.Subscript(ast.Name("persons")):
                return PERSONS
            case ast.Name(name) if sample.table_of(name) == PERSONS or (node is tree and name == PERSONS):
                return PERSONS
    return HOUSEHOLDS


def _value(tree: ast.expr, sample: HouseholdSample, table: str) -> Any:
    def number(node: ast.expr) -> Any:
        value = walk(node)
        return value.astype("float64") if isinstance(value, pd.Series) else float(value)

    def walk(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.List(items) | ast.Tuple(items):
                return [walk(item) for item in items]
            case ast.Attribute(ast.Name("np"), "inf") | ast.Name("inf"):
                return np.inf
            case ast.Attribute(ast.Name("households" | "persons" as owner), name):
                return sample.column(owner, name, table)
            case ast.Subscript(ast.Name("households" | "persons" as owner), ast.Constant(key)):
                return sample.column(owner, key, table)
            case ast.Name(name):
                owner_of_name = (
                    table if name in sample.table(table).columns else sample.table_of(name) or table
                )
                return sample.column(owner_of_name, name, table)
            case ast.Compare(left, tests, others) if all(type(test) in _LOGIC_AND_ORDER for test in tests):
                terms = [walk(term) for term in (left, *others)]
                steps = zip(tests, terms, terms[1:], strict=False)
                return reduce(operator.and_, (_LOGIC_AND_ORDER[type(test)](a, b) for test, a, b in steps))
            case ast.BoolOp(op, parts):
                return reduce(_LOGIC_AND_ORDER[type(op)], map(condition, parts))
            case ast.BinOp(left, op, right) if type(op) in _LOGIC_AND_ORDER:
                return _LOGIC_AND_ORDER[type(op)](condition(left), condition(right))
            case ast.UnaryOp(op, operand) if type(op) in _LOGIC_AND_ORDER:
                return _LOGIC_AND_ORDER[type(op)](condition(operand))
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](number(left), number(right))
            case ast.UnaryOp(op, operand) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](number(operand))
            case ast.Call(ast.Name("sum"), [amount], []):
                return number(amount)
            case ast.Call(ast.Attribute(subject, method), arguments, []) if method in _METHODS:
                return _METHODS[method](walk(subject), *map(walk, arguments))
        raise SyntaxError(f"`{ast.unparse(node)}` is not allowed")

    def condition(node: ast.expr) -> Any:
        # In `a == 1 & b == 2`, & binds first and would quietly do arithmetic on bits.
        if not pd.api.types.is_bool_dtype(value := walk(node)):
            raise TypeError(f"`{ast.unparse(node)}` is no condition; put each comparison in brackets")
        return value

    return True if isinstance(tree, ast.Name) and tree.id == table else walk(tree)
