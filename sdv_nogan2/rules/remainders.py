"""Give a formula its helpers: a remainder, and the result's own value wherever the formula does not apply."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.rules.formulas import NO_CAPS, Formula, columns_in
from sdv_nogan2.rules.training_table import TrainingTable


def add_exception(training: TrainingTable, column: int, is_free: np.ndarray) -> int | None:
    """A helper with the column's values in these rows, unless too few units have one for it to keep any."""
    if not (is_free & (training.codes[column] > 0)).any():
        return None
    own = training.codecs[column]
    values = training.values[column].where(is_free).rename(f"{own.name} where no rule holds")
    factors = Factors.of(values)
    codec: Codec
    if isinstance(own, CategoryCodec):
        codec = CategoryCodec.fit(factors, own.ordered)
    else:
        codec = QuantityCodec.fit(factors, own.form, training.units, training.formatting)
    return training.add(values, codec, factors) if len(codec.marginal) > codec.has_null else None


def with_exception(training: TrainingTable, formula: Formula, is_free: np.ndarray) -> Formula:
    """`is_free` marks the rows in which the expression is null."""
    if (exception := add_exception(training, formula.result, is_free)) is None:
        return formula
    return replace(
        formula, exception=exception, codecs=formula.codecs | {exception: training.codecs[exception]}
    )


def add_formula(
    training: TrainingTable,
    result: int,
    template: str,
    remainders: np.ndarray | None = None,
    decimals: int | None = None,
    *,
    caps: tuple[float, float] = NO_CAPS,
    step: float = 0.0,
    are_shared: bool = False,
    are_seconds: bool = False,
) -> Formula | None:
    """`template` has `{}` in place of the remainder, whose amounts are NaN in the rows that follow no rule.

    Remainders are protected like any number, unless each is known to be shared by several units.
    """
    remainder = None
    if remainders is not None:
        factors = Factors.of(values := pd.Series(remainders, name=f"remainder of {training.names[result]}"))
        form = NumberForm(np.dtype(float), decimals, False, clock="seconds" * are_seconds)
        formatting = training.formatting._replace(within_range=True)
        codec = (
            QuantityCodec.exact(factors, form)
            if are_shared
            else QuantityCodec.fit(factors, form, training.units, formatting)
        )
        if not len(codec.low):
            return None
        remainder = training.add(values, codec, factors)
    expression = template.format(f"c{remainder}")
    codecs = {column: training.codecs[column] for column in (result, *columns_in(expression))}
    formula = Formula(result, expression, codecs, remainder, caps=caps, step=step)
    is_free = np.isnan(formula.compute({column: training.amounts(column) for column in codecs}))
    share = float(np.mean(~is_free[~np.isnan(training.amounts(result))]))
    training.rules.append(formula := with_exception(training, replace(formula, share=share), is_free))
    return formula
