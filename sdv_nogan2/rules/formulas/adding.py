"""Add a formula to a table, with its helpers: a remainder, and the result's own value where it does not apply."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.common.expressions import Expression, Variable
from sdv_nogan2.rules.formulas.rule import NO_CAPS, Formula
from sdv_nogan2.rules.helpers import add_exception
from sdv_nogan2.rules.training_table import TrainingTable


def add_remainder(
    training: TrainingTable,
    result: int,
    remainders: np.ndarray,
    decimals: int | None,
    clock: str = "",
    name: str = "",
) -> Variable | None:
    """A helper that is protected like any number. It is NaN in the rows that follow no rule.

    None if too few units have one.
    """
    values = _named(remainders, training, result, name)
    factors = Factors.of(values)
    form = NumberForm(np.dtype(float), decimals, False, clock=clock)
    codec = QuantityCodec.fit(factors, form, training.units, training.formatting._replace(within_range=True))
    if not codec.is_number:
        return None
    return Variable(training.add(values, codec, factors))


def add_shared_remainder(training: TrainingTable, result: int, remainders: np.ndarray) -> Variable | None:
    """As `add_remainder`, but its values are kept as they are. Each must be known to be shared by several units."""
    values = _named(remainders, training, result)
    factors = Factors.of(values)
    codec = QuantityCodec.exact(factors, NumberForm(np.dtype(float), None, False))
    if not codec.is_number:
        return None
    return Variable(training.add(values, codec, factors))


def _named(remainders: np.ndarray, training: TrainingTable, result: int, name: str = "") -> pd.Series:
    return pd.Series(remainders, name=name or f"remainder of {training.names[result]}")


def make_formula(
    training: TrainingTable,
    result: int,
    expression: Expression,
    remainder: Variable | None = None,
    caps: tuple[float, float] = NO_CAPS,
    step: float = 0.0,
) -> Formula:
    """The formula, with its share of the rows and any exception that it needs. The caller adds it to the rules."""
    codecs = {column: training.codecs[column] for column in (result, *expression.variables)}
    formula = Formula(result, expression, codecs, remainder.key if remainder else None, caps=caps, step=step)
    if step:
        # A copy is as round as its original.
        is_rounded = not isinstance(expression, Variable) and _lie_on_grid(training.amounts(result), step)
        formula = replace(formula, is_rounded=is_rounded)
    is_free = np.isnan(formula.compute(training.amounts_of(codecs)))
    is_present = ~np.isnan(training.amounts(result))
    return with_exception(training, replace(formula, share=float(np.mean(~is_free[is_present]))), is_free)


def _lie_on_grid(amounts: np.ndarray, step: float) -> bool:
    """Whether most do so closely that the error of floats cannot be the reason."""
    steps = amounts[~np.isnan(amounts) & (amounts != 0)] / step
    return bool(np.mean(np.abs(steps - np.rint(steps)) < 0.01) > 0.5)


def with_exception(training: TrainingTable, formula: Formula, is_free: np.ndarray) -> Formula:
    """`is_free` marks the rows in which the expression is null."""
    exception = add_exception(training, formula.result, is_free)
    if exception is None:
        return formula
    codecs = formula.codecs | {exception: training.codecs[exception]}
    return replace(formula, exception=exception, codecs=codecs)
