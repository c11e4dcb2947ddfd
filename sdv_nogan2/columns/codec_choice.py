"""Choose a column's codec by its description."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns import codecs
from sdv_nogan2.columns.codecs import CategoryCodec, Codec, Formatting, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.numeral_form import NumeralForm
from sdv_nogan2.columns.reading import are_clock_times, read_text, read_type
from sdv_nogan2.engine.units import Units
from sdv_nogan2.errors import InputError

_MAX_PUBLIC_VALUES = 100_000
"""A public column with more is smoothed like any other, to keep the model small."""


def fit_codec(
    column: pd.Series | Factors, description: Description, units: Units, formatting: Formatting
) -> Codec:
    """Fit the codec that suits the column. If the description gives no sdtype, the values decide."""
    factors = Factors.of(column)
    distinct = factors.distinct
    sdtype = description.sdtype or read_type(distinct).sdtype
    if sdtype not in ("numerical", "datetime"):
        return _fit_categories(factors, description)

    form: NumberForm | DateForm
    if sdtype == "datetime":
        form = DateForm.learn(distinct, description.datetime_format, not description.is_in_utc)
    elif description.decimal_mark is not None:
        form = NumeralForm.of_column(distinct, factors.codes, description.decimal_mark, units)
    else:
        form = _number_form(distinct, description, formatting)
    if description.is_public and formatting.within_range and len(distinct) <= _MAX_PUBLIC_VALUES:
        return QuantityCodec.exact(factors, form)
    return QuantityCodec.fit(factors, form, units, formatting)


def _fit_categories(factors: Factors, description: Description) -> CategoryCodec:
    distinct = factors.distinct
    if len(distinct) > codecs.MAX_CATEGORIES:
        raise InputError(
            f"Column {distinct.name!r} has {len(distinct):,} categories; the limit is {codecs.MAX_CATEGORIES:,}. "
            "Give it the sdtype 'id' or a PII sdtype, or leave it out."
        )
    if description.sdtype == "ordinal":
        return CategoryCodec.fit(factors, ordered=True, order=description.labels)
    order = _natural_order(distinct.to_numpy(object))
    return CategoryCodec.fit(factors, ordered=bool(order), order=order)


def _natural_order(labels: np.ndarray) -> list[Any]:
    """Periods in the order of the calendar, or amounts by size, after any markers. Empty for other labels."""
    places = read_text(labels).places(labels)
    if places is None:
        return []
    # Ties go by spelling, so that the order in which the rows came does not show.
    return labels[np.lexsort((labels.astype(str), np.nan_to_num(places, nan=-np.inf)))].tolist()


def _number_form(distinct: pd.Series, description: Description, formatting: Formatting) -> NumberForm:
    is_rounded = formatting.rounding or description.is_rounded or description.increment > 0
    form = NumberForm.learn(distinct, is_rounded)
    form = replace(form, increment=description.increment, representation=description.representation)
    if description.is_time_of_day:
        return replace(form, clock="seconds")
    # A rule of the user's speaks of the numbers as they are written.
    could_be_times = form.decimals == 0 and form.dtype.kind != "m" and not description.is_declared
    if could_be_times and are_clock_times(form.exact(distinct)):
        return replace(form, clock="hhmm")
    return form
