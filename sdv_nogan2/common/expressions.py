"""Expressions over columns, such as `(size >= 4) & (cars == 0)` or `round(price * 1.2, 2)`, as trees.

Their text comes from users and files, so it is never run. It is parsed into three kinds of node, `Variable`,
`Constant` and `Operation`, and only the operators that are listed here have a meaning.
"""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import count, pairwise
from typing import Any

import numpy as np
import pandas as pd

Membership = Callable[[pd.Series, list[Any]], pd.Series]
"""Says which of a column's values are among the listed ones."""

Namer = Callable[[Any], str]
"""Gives the name of a variable, from its key."""

UNREADABLE = (SyntaxError, TypeError, ValueError, OverflowError, RecursionError)
"""What parsing or evaluating a user's text may raise."""


class Expression:
    """A node. Trees never change, are equal if they have the same shape, and are built with `+`, `-`, `*` and `/`."""

    @property
    def variables(self) -> tuple[Any, ...]:
        """The key of each of its variables, once, from left to right."""
        return ()

    def evaluate(self, values: Mapping[Any, Any], membership: Membership = pd.Series.isin) -> Any:
        """`values` has an array or a Series for the key of each variable."""
        raise NotImplementedError

    def describe(self, name_of: Namer = str) -> str:
        """As a user would write it."""
        raise NotImplementedError

    def replaced(self, replacements: Mapping["Expression", "Expression"]) -> "Expression":
        """The same tree with other subtrees in place of some."""
        return replacements.get(self, self)

    def __add__(self, other: "Expression | float") -> "Expression":
        return call("+", self, other)

    def __sub__(self, other: "Expression | float") -> "Expression":
        return call("-", self, other)

    def __mul__(self, other: "Expression | float") -> "Expression":
        return call("*", self, other)

    def __truediv__(self, other: "Expression | float") -> "Expression":
        return call("/", self, other)


@dataclass(frozen=True)
class Variable(Expression):
    key: Any  # a column's name, or its number

    @property
    def variables(self) -> tuple[Any, ...]:
        return (self.key,)

    def evaluate(self, values: Mapping[Any, Any], membership: Membership = pd.Series.isin) -> Any:
        return values[self.key]

    def describe(self, name_of: Namer = str) -> str:
        return name_of(self.key)


@dataclass(frozen=True)
class Constant(Expression):
    value: Any

    def evaluate(self, values: Mapping[Any, Any], membership: Membership = pd.Series.isin) -> Any:
        return self.value

    def describe(self, name_of: Namer = str) -> str:
        if isinstance(self.value, float):
            return f"{self.value:.12g}"
        return repr(self.value)


@dataclass(frozen=True)
class Operation(Expression):
    operator: str  # a symbol such as "+" or "<=", a word such as "and", or a function's name
    operands: tuple[Expression, ...]

    @cached_property
    def variables(self) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(key for operand in self.operands for key in operand.variables))

    def evaluate(self, values: Mapping[Any, Any], membership: Membership = pd.Series.isin) -> Any:
        arguments = [operand.evaluate(values, membership) for operand in self.operands]
        if self.operator in _ON_NUMBERS:
            return _ON_NUMBERS[self.operator](*map(_as_number, arguments))
        if self.operator in _ON_CONDITIONS:
            return _ON_CONDITIONS[self.operator](*map(_as_condition, self.operands, arguments))
        if self.operator in _ON_LABELS:
            return _ON_LABELS[self.operator](membership, *arguments)
        if self.operator == "if":
            then, test, otherwise = arguments
            return np.where(_as_condition(self.operands[1], test), _as_number(then), _as_number(otherwise))
        return _ON_ANY_VALUES[self.operator](*arguments)

    def describe(self, name_of: Namer = str) -> str:
        parts = [operand.describe(name_of) for operand in self.operands]
        for place, operand in enumerate(self.operands):
            if self._needs_brackets(place, operand):
                parts[place] = f"({parts[place]})"
        if self.operator in _PATTERNS:
            return _PATTERNS[self.operator].format(*parts)
        if self.operator in _METHODS:
            return f"{parts[0]}.{self.operator}({', '.join(parts[1:])})"
        if self.operator == "list":
            return f"[{', '.join(parts)}]"
        if self.operator in _FUNCTIONS:
            return f"{self.operator}({', '.join(parts)})"
        return f" {self.operator} ".join(parts)

    def _needs_brackets(self, place: int, operand: Expression) -> bool:
        if not isinstance(operand, Operation) or operand.operator not in _PRECEDENCE:
            return False
        if self.operator not in _PRECEDENCE:
            return self.operator in _METHODS and place == 0
        outer = _PRECEDENCE[self.operator]
        inner = _PRECEDENCE[operand.operator]
        if inner != outer:
            return inner < outer
        if place == 0 and outer in (_PRECEDENCE["+"], _PRECEDENCE["*"]):
            return False
        return (self.operator, operand.operator) not in _ASSOCIATIVE

    def replaced(self, replacements: Mapping[Expression, Expression]) -> Expression:
        if self in replacements:
            return replacements[self]
        return Operation(self.operator, tuple(operand.replaced(replacements) for operand in self.operands))


def call(name: str, *operands: Expression | float) -> Operation:
    """An operator or a function, applied to trees or to plain numbers."""
    return Operation(name, tuple(map(_as_tree, operands)))


def _as_tree(operand: Expression | float) -> Expression:
    if isinstance(operand, Expression):
        return operand
    return Constant(float(operand))


def _as_number(value: Any) -> Any:
    if isinstance(value, np.ndarray | pd.Series):
        return value.astype("float64", copy=False)
    return float(value)


def _as_condition(tree: Expression, value: Any) -> Any:
    # In `a == 1 & b == 2`, & binds first and would quietly do arithmetic on bits.
    if not pd.api.types.is_bool_dtype(value):
        raise TypeError(f"`{tree.describe()}` is no condition; put each comparison in brackets")
    return value


def _is_in(membership: Membership, values: Any, options: Any) -> pd.Series:
    if not isinstance(values, pd.Series) or not isinstance(options, list):
        raise TypeError("put the column first and the values after it")
    return membership(values, options)


def _equals(membership: Membership, left: Any, right: Any) -> Any:
    if isinstance(left, pd.Series) == isinstance(right, pd.Series):
        return left == right
    if isinstance(left, pd.Series):
        return membership(left, [right])
    return membership(right, [left])


def _whole_years(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """An age, from two dates in days since 1970."""
    # NumPy converts, since pandas now and then overflows on a NaN.
    first, last = (pd.DatetimeIndex(np.floor(np.atleast_1d(days)).astype("M8[D]")) for days in (start, end))
    birthday = first.month.to_numpy() * 32 + first.day.to_numpy()
    today = last.month.to_numpy() * 32 + last.day.to_numpy()
    return last.year.to_numpy(float) - first.year.to_numpy(float) - (today < birthday)


_HAIR = 1e-9
"""Added before rounding, since 0.29 * 100 is just under 29."""

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "floor": lambda values: np.floor(values + _HAIR),
    "ceil": lambda values: np.ceil(values - _HAIR),
    "round": lambda values, digits=0: np.floor(values * 10**digits + 0.5 + _HAIR) / 10**digits,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "years": _whole_years,
    "sum": lambda values: values,  # it only marks what a population's control adds up
}
_METHODS: dict[str, Callable[..., Any]] = {
    "isna": pd.isna,
    "isnull": pd.isna,
    "notna": pd.notna,
    "notnull": pd.notna,
    "between": lambda values, low, high: (values >= low) & (values <= high),
}
# NumPy's arithmetic and not Python's, which would repeat text when it is multiplied.
_ON_NUMBERS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.mod,
    "**": np.power,
    "negative": np.negative,
    **_FUNCTIONS,
}
_ON_CONDITIONS: dict[str, Callable[..., Any]] = {
    "and": operator.and_,
    "or": operator.or_,
    "not": np.logical_not,
}
_ON_LABELS: dict[str, Callable[..., Any]] = {
    "==": _equals,
    "!=": lambda *arguments: np.logical_not(_equals(*arguments)),
    "in": _is_in,
    "not in": lambda *arguments: ~_is_in(*arguments),
}
_ON_ANY_VALUES: dict[str, Callable[..., Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "list": lambda *items: list(items),
    **_METHODS,
}

_PATTERNS = {"negative": "-{}", "not": "not {}", "if": "{} if {} else {}"}
_LOOSEST_FIRST = (
    ["if"],
    ["or"],
    ["and"],
    ["not"],
    ["<", "<=", ">", ">=", "==", "!=", "in", "not in"],
    ["+", "-"],
    ["*", "/", "//", "%"],
    ["negative"],
    ["**"],
)
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LOOSEST_FIRST) for symbol in symbols}
_ASSOCIATIVE = {("+", "+"), ("+", "-"), ("*", "*"), ("*", "/"), ("and", "and"), ("or", "or")}
"""Outer and inner operators between which brackets change nothing."""

_SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.USub: "negative",
    ast.And: "and",
    ast.BitAnd: "and",
    ast.Or: "or",
    ast.BitOr: "or",
    ast.Not: "not",
    ast.Invert: "not",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.In: "in",
    ast.NotIn: "not in",
}


def parse(text: str) -> Expression:
    """The tree of a text, with each name as the key of a variable."""

    def variable_of(node: ast.expr) -> Variable | None:
        if isinstance(node, ast.Name):
            return Variable(node.id)
        return None

    return _Converter(variable_of).convert(read(text))


def read(text: str) -> ast.expr:
    """Python's syntax tree of a text. A name between backticks may hold any other character."""
    names = re.findall(r"`([^`]*)`", text)
    marks = (f" _quoted_{place} " for place in count())
    syntax = ast.parse(re.sub(r"`[^`]*`", lambda _: next(marks), text).strip(), mode="eval").body
    for node in ast.walk(syntax):
        if isinstance(node, ast.Name) and node.id.startswith("_quoted_"):
            node.id = names[int(node.id.removeprefix("_quoted_"))]
    return syntax


def value_of(
    syntax: ast.expr, column: Callable[[ast.expr], Any], membership: Membership = pd.Series.isin
) -> Any:
    """Evaluate what `read` gave, where columns may be written in other ways, such as `persons.age`.

    `column` gives the values of a node that names a column, and None for any other.
    """
    columns = {}

    def variable_of(node: ast.expr) -> Expression | None:
        match node:
            case ast.Attribute(ast.Name("np"), "inf") | ast.Name("inf"):
                return Constant(np.inf)
        values = column(node)
        if values is None:
            return None
        name = ast.unparse(node)
        columns[name] = values
        return Variable(name)

    return _Converter(variable_of).convert(syntax).evaluate(columns, membership)


@dataclass(frozen=True)
class _Converter:
    """Turns Python's syntax into our nodes, and refuses all that has no meaning here."""

    variable_of: Callable[[ast.expr], Expression | None]

    def convert(self, node: ast.expr) -> Expression:
        tree = self._leaf(node) or self._operation(node) or self._call(node)
        if tree is None:
            raise SyntaxError(f"`{ast.unparse(node)}` is not allowed")
        return tree

    def _apply(self, name: str, *operands: ast.expr) -> Expression:
        return call(name, *map(self.convert, operands))

    def _leaf(self, node: ast.expr) -> Expression | None:
        match node:
            case ast.Constant(value):
                return Constant(value)
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return self.variable_of(node)
        return None

    def _operation(self, node: ast.expr) -> Expression | None:
        match node:
            case ast.BinOp(left, symbol, right) if type(symbol) in _SYMBOLS:
                return self._apply(_SYMBOLS[type(symbol)], left, right)
            case ast.UnaryOp(symbol, operand) if type(symbol) in _SYMBOLS:
                return self._apply(_SYMBOLS[type(symbol)], operand)
            case ast.BoolOp(symbol, parts):
                return joined(_SYMBOLS[type(symbol)], [self.convert(part) for part in parts])
            case ast.Compare(left, symbols, others) if all(type(symbol) in _SYMBOLS for symbol in symbols):
                steps = zip(symbols, pairwise([left, *others]), strict=True)
                return joined("and", [self._apply(_SYMBOLS[type(symbol)], *pair) for symbol, pair in steps])
            case ast.IfExp(test, then, otherwise):
                return self._apply("if", then, test, otherwise)
            case ast.List(items) | ast.Tuple(items):
                return self._apply("list", *items)
        return None

    def _call(self, node: ast.expr) -> Expression | None:
        match node:
            case ast.Call(ast.Name(function), arguments, []) if function in _FUNCTIONS:
                return self._apply(function, *arguments)
            case ast.Call(ast.Attribute(subject, "isin"), [options], []):
                return self._apply("in", subject, options)
            case ast.Call(ast.Attribute(subject, method), arguments, []) if method in _METHODS:
                return self._apply(method, subject, *arguments)
        return None


def joined(symbol: str, parts: list[Expression]) -> Expression:
    """One or more parts with an operator between them, from left to right."""
    return reduce(lambda left, right: call(symbol, left, right), parts)
