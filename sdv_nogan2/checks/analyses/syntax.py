"""Read the text of an analysis into its outcome and terms, and the text of a factor into a tree."""

import ast
import math
import re
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from sdv_nogan2.common.expressions import UNREADABLE, Expression, parse, read
from sdv_nogan2.common.summaries import QUOTED, read_summary, without_quotes
from sdv_nogan2.errors import InputError

Statistic = Literal["regression", "mean", "sum", "share"]

_EXAMPLES = "Write it like 'log(wage) ~ age + gender * region' or 'mean(income) by region'."
_LOGARITHMS = {"log2": 2, "log10": 10}


class Parts(NamedTuple):
    """Each string is the text of a factor."""

    statistic: Statistic
    outcome: str
    terms: tuple[tuple[str, ...], ...]  # products of factors; the empty one is the intercept


def read_analysis(text: str) -> Parts:
    if not isinstance(text, str):
        raise InputError(f"An analysis is text, and {text!r} is not. {_EXAMPLES}")
    # R writes a power with a caret.
    text = re.sub(rf"{QUOTED.pattern}|\^", lambda found: found[0] if found[1] else "**", text)
    if summary := read_summary(text):
        return Parts(summary.function, summary.outcome, (summary.groups,))
    if "~" in without_quotes(text):
        return _read_formula(text)
    raise InputError(f"{text!r} is no analysis. {_EXAMPLES}")


def _read_formula(text: str) -> Parts:
    # It takes a while to import, and most fits name no formula.
    from formulaic import Formula, SimpleFormula
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    try:
        _refuse_lost_terms(DefaultFormulaParser().get_ast(text))
        formula: Any = Formula(text)
    except InputError:
        raise
    except (FormulaicError, *UNREADABLE) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"The formula {text!r} cannot be read: {reason}. {_EXAMPLES}") from None
    sides: list[Any] = [getattr(formula, side, None) for side in ("lhs", "rhs")]
    if not all(isinstance(side, SimpleFormula) and len(side) for side in sides):
        raise InputError(f"The formula {text!r} needs an outcome, one '~' and its terms. {_EXAMPLES}")
    outcomes = [factor for term in sides[0] for factor in _factors(term)]
    if len(outcomes) != 1:
        raise InputError(f"The formula {text!r} needs one outcome. To compute it, write it like I(a + b).")
    return Parts("regression", outcomes[0], tuple(_factors(term) for term in sides[1]))


def _refuse_lost_terms(node: Any) -> set[str]:
    """Returns the factors under this node of a formula's tree. Crossed with itself, a factor is only itself again."""
    if not hasattr(node, "operator"):
        return {str(node)}
    symbol = node.operator.symbol
    if symbol == ".":
        raise InputError(f"A formula cannot use '.' for the other columns. Name each of them. {_EXAMPLES}")
    operands = [_refuse_lost_terms(operand) for operand in node.args]
    factors = set().union(*operands)
    crossed = operands[0] if symbol == "**" else factors
    if symbol in ("**", "*", ":") and len(crossed) == 1:
        [factor] = crossed
        raise InputError(
            f"A formula reads {factor} times itself as just {factor}. For a power, write it like I({factor} ** 2)."
        )
    return factors


def _factors(term: Any) -> tuple[str, ...]:
    texts = []
    for factor in term.factors:
        if factor.eval_method.value == "lookup":
            texts.append(quoted(factor.expr))
        elif factor.expr != "1":
            texts.append(factor.expr)
    return tuple(texts)


def quoted(name: str) -> str:
    """A column's name, as an analysis must spell it."""
    try:
        is_plain = _dotted_name(ast.parse(name, mode="eval").body) == name
    except UNREADABLE:
        is_plain = False
    return name if is_plain else f"`{name}`"


@lru_cache(maxsize=1024)
def read_factor(text: str) -> tuple[Expression, bool]:
    """A factor's tree, and whether C() marks it as labels."""
    try:
        syntax = read(text)
        is_marked = False
        match syntax:
            case ast.Call(ast.Name("C"), [argument], []):
                syntax = argument
                is_marked = True
        tree = parse(ast.unparse(_Plainer().visit(syntax)))
    except (*UNREADABLE, IndexError):
        raise InputError(
            f"{text!r} is not allowed in an analysis. A factor may hold columns, numbers, arithmetic, comparisons, "
            "C(), I(), log, log1p, log2, log10, exp, sqrt, abs, round, floor, ceil, min and max. "
            "Put an odd name between backticks."
        ) from None
    if not tree.variables:
        raise InputError(f"{text!r} names no column. Leave it out of the analysis.")
    return tree, is_marked


class _Plainer(ast.NodeTransformer):
    """Rewrites what is usual in formulas into what `common.expressions` reads. That refuses all the rest."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Name(f"`{node.id}`")

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        name = _dotted_name(node)
        return ast.Name(f"`{name}`") if name else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        arguments = [self.visit(argument) for argument in node.args]
        function = node.func
        match function:
            case ast.Attribute(ast.Name("np"), name):
                function = ast.Name(name)
            case ast.Attribute(subject, method):
                function = ast.Attribute(self.visit(subject), method)
        match function, arguments, node.keywords:
            case ast.Name("I"), [argument], []:
                return argument
            case ast.Name("log1p"), [argument], []:
                return ast.Call(ast.Name("log"), [ast.BinOp(argument, ast.Add(), ast.Constant(1))], [])
            case ast.Name(name), [_], [] if name in _LOGARITHMS:
                natural = ast.Call(ast.Name("log"), arguments, [])
                return ast.BinOp(natural, ast.Div(), ast.Constant(math.log(_LOGARITHMS[name])))
        return ast.Call(function, arguments, node.keywords)


def _dotted_name(node: ast.expr) -> str | None:
    """Tables from R have names such as Sepal.Length."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(subject, last) if first := _dotted_name(subject):
            return f"{first}.{last}"
    return None
