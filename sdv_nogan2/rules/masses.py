"""Keep a value that many of a formula's results share, as the balance of every loan that is paid off is 0.

Inputs that are drawn would seldom meet it exactly. So the rows that have it are drawn first, and in those an input
is solved for. That is a second formula, and the first still holds in every row.
"""

import ast
from dataclasses import replace

import numpy as np

from sdv_nogan2.common.expressions import read
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.formulas import Formula, columns_in, evaluate
from sdv_nogan2.rules.remainders import add_formula
from sdv_nogan2.rules.training_table import TrainingTable

_LEAST_SHARE, _STANDS_OUT = 0.005, 4
"""Of the rows; and over the values on either side, and all but the few commonest."""

_MOST_MASSES = 5
"""More peaks are a pattern, such as the totals of round fares, that the inputs give by themselves."""

_BY_CHANCE = 0.5
"""An input is tied to the others if, taken from another of the mass's rows, it gives the mass less often than this."""

_OPPOSITES = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}


def point_masses(training: TrainingTable, column: int) -> np.ndarray:
    """The values that enough units share, and far more rows than share others."""
    codes = training.codes[column]
    counts = np.bincount(codes)
    usual = np.sort(counts[1:])[:-_MOST_MASSES].max(initial=0)
    least = max(2 * MIN_GROUP, _LEAST_SHARE * len(codes), _STANDS_OUT * usual)
    if counts[1:].max(initial=0) < least:
        return np.zeros(0)
    values = np.full(len(counts), np.nan)
    values[codes] = training.amounts(column)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    padded = np.r_[0, counts[order], 0]
    peaks = order[counts[order] >= np.maximum(_STANDS_OUT * np.maximum(padded[:-2], padded[2:]), least)]
    return values[peaks[training.units.count(codes)[peaks] >= 2 * MIN_GROUP]]


def tied_inputs(training: TrainingTable, result: int, expression: str, mass: float) -> list[int]:
    """Those that must suit the others to give the mass. None must where a quantity of 0 gives a total of 0."""
    rows = np.flatnonzero(training.amounts(result) == mass)
    inputs = {column: training.amounts(column)[rows] for column in columns_in(expression)}
    values, tolerance = evaluate(expression, inputs), training.codecs[result].tolerance(np.array([mass]))
    if np.count_nonzero(is_given := np.abs(values - mass) <= tolerance) < 2 * MIN_GROUP:
        return []
    inputs = {column: amounts[is_given] for column, amounts in inputs.items()}
    shuffled = {j: evaluate(expression, inputs | {j: np.roll(inputs[j], 1)}) for j in inputs}
    return [j for j, values in shuffled.items() if np.mean(np.abs(values - mass) <= tolerance) < _BY_CHANCE]


def solved_for(expression: str, column: int) -> str | None:
    """The input, with `{}` in place of the result. None unless it comes once, in arithmetic that may be rounded."""

    def count(node: ast.AST) -> int:
        return sum(isinstance(one, ast.Name) and one.id == f"c{column}" for one in ast.walk(node))

    node: ast.expr = read(expression)
    solved: ast.expr = ast.Name("{}")
    while count(node) == 1:
        match node:
            case ast.Name():
                return ast.unparse(solved)
            case ast.Call(func=ast.Name(id="round"), args=[rounded, *_]):
                node = rounded
            case ast.BinOp(left, ast.Sub() | ast.Div() as operator, right) if count(right):
                node, solved = right, ast.BinOp(left, operator, solved)
            case ast.BinOp(left, operator, right) if type(operator) in _OPPOSITES:
                node, other = (left, right) if count(left) else (right, left)
                solved = ast.BinOp(solved, _OPPOSITES[type(operator)](), other)
            case _:
                break
    return None


def keep_masses(training: TrainingTable, formula: Formula) -> Formula | None:
    """Add the formula that solves for an input in the rows of the result's masses, if any would be lost."""
    result, expression = formula.result, formula.expression
    if not all(codec.is_number for codec in formula.codecs.values()):
        return None
    ties = {
        float(mass): tied_inputs(training, result, expression, mass)
        for mass in point_masses(training, result)
        if mass not in formula.caps
    }
    # The input with the most values loses least by being computed, and can best take whatever value is needed.
    for column in sorted({j for tied in ties.values() for j in tied}, key=lambda j: -training.codes[j].max()):
        others = [j for j in columns_in(expression) if j != column]
        template = solved_for(expression, column)
        if (
            column in formula.helpers
            or not training.may_compute(column)
            or training.depends_on(others, column)
        ):
            continue
        if template:
            masses, amounts = [mass for mass in ties if column in ties[mass]], training.amounts(result)
            is_computed = ~np.isnan(formula.compute({j: training.amounts(j) for j in formula.codecs}))
            remainders = np.where(np.isin(amounts, masses) & is_computed, amounts, np.nan)
            if solving := add_formula(training, column, template, remainders, are_shared=True):
                training.rules[-1] = replace(solving, piles=masses)
            return solving
    return None
