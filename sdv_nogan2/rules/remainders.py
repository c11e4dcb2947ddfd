"""Give a formula its helpers: a remainder, and the result's own value wherever the formula does not apply."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.rules.draft import Draft
from sdv_nogan2.rules.formulas import Formula, columns_in

_MOST_LISTED = 4


def add_number(draft: Draft, name: str, amounts: np.ndarray, decimals: int | None) -> int | None:
    """Add a numerical helper, unless too few units have a value for it to keep any."""
    values = pd.Series(amounts, name=name)
    formatting = draft.formatting._replace(within_range=True)
    codec = QuantityCodec.fit(values, NumberForm(np.dtype(float), decimals, False), draft.units, formatting)
    return draft.add(values, codec) if len(codec.low) else None


def with_exception(draft: Draft, formula: Formula, is_free: np.ndarray) -> Formula:
    """`is_free` marks the rows in which the expression is null."""
    values = (
        draft.values[formula.result]
        .mask(~is_free)
        .rename(f"{draft.names[formula.result]} where no rule holds")
    )
    if values.isna().all():
        return formula
    ruler = draft.rulers[formula.result]
    codec = QuantityCodec.fit(values, ruler.form, draft.units, draft.formatting)
    if not len(codec.low):
        return formula
    exception = draft.add(values, codec)
    return replace(formula, exception=exception, codecs=formula.codecs | {exception: codec})


def add_formula(
    draft: Draft,
    result: int,
    template: str,
    remainders: np.ndarray | None = None,
    decimals: int | None = None,
) -> Formula | None:
    """`template` has `{}` in place of the remainder, whose amounts are NaN in the rows that follow no rule."""
    remainder, words = None, ""
    if remainders is not None:
        remainder = add_number(draft, f"remainder of {draft.names[result]}", remainders, decimals)
        if remainder is None:
            return None
        words = _in_words(draft.rulers[remainder])
    expression = template.format(f"c{remainder}")
    codecs = {column: draft.codecs[column] for column in (result, *columns_in(expression))}
    formula = Formula(result, expression, codecs, remainder, words=words)
    amounts = {column: draft.amounts(column) for column in codecs}
    is_free, is_present = np.isnan(formula.compute(amounts)), ~np.isnan(amounts[result])
    holds = ~is_free & ~formula.misses(amounts)
    formula = with_exception(draft, replace(formula, share=float(holds[is_present].mean())), is_free)
    draft.rules.append(formula)
    return formula


def _in_words(codec: QuantityCodec) -> str:
    """Only values that several units share are named."""
    is_point = codec.low == codec.high
    if not is_point.all() or len(codec.low) > _MOST_LISTED:
        return "an amount of its own"
    amounts = codec.measure(np.argsort(-codec.counts, kind="stable") + codec.has_null + 0.5)
    listed = " or ".join(f"{amount:.10g}" for amount in amounts)
    return listed if len(amounts) == 1 else f"({listed})"
