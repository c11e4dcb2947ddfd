"""Choose a column's codec by its description."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, Formatting, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.detection import are_surely_amounts, sdtype_of
from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.columns.numbers import NumberForm, is_time_of_day
from sdv_nogan2.columns.numeral_form import NumeralForm
from sdv_nogan2.columns.numerals import read_amounts, read_numerals
from sdv_nogan2.common.periods import period_starts
from sdv_nogan2.engine.units import Units

_MAX_PUBLIC_VALUES = 100_000


def fit_codec(
    column: pd.Series | Factors, description: Description, units: Units, formatting: Formatting
) -> Codec:
    column = Factors.of(column)
    sdtype = description.sdtype or sdtype_of(column.distinct)
    if sdtype not in ("numerical", "datetime"):
        if sdtype != "ordinal" and (order := _natural_order(column.distinct)):
            return CategoryCodec.fit(column, True, order)
        return CategoryCodec.fit(column, sdtype == "ordinal", description.labels)
    form: NumberForm | DateForm
    if sdtype == "datetime":
        form = DateForm.learn(column.distinct, description.datetime_format, not description.is_in_utc)
    elif description.decimal_mark is not None:
        form = NumeralForm.of_column(column.distinct, column.codes, description.decimal_mark, units)
    else:
        form = _number_form(column.distinct, description, formatting)
    if description.is_public and formatting.within_range and len(column.distinct) <= _MAX_PUBLIC_VALUES:
        return QuantityCodec.exact(column, form)
    return QuantityCodec.fit(column, form, units, formatting)


def _number_form(distinct: pd.Series, description: Description, formatting: Formatting) -> NumberForm:
    is_rounded = formatting.rounding or description.is_rounded or description.increment > 0
    form = NumberForm.learn(distinct, is_rounded)
    form = replace(form, increment=description.increment, representation=description.representation)
    if description.is_time_of_day:
        return replace(form, clock="seconds")
    if not description.is_declared and is_time_of_day(distinct, form):
        return replace(form, clock="hhmm")
    return form


def _natural_order(distinct: pd.Series) -> list[Any]:
    """Periods in the order of the calendar, or amounts by size, after any markers. Empty for other labels."""
    labels = distinct.to_numpy(object)
    places = period_starts(labels)
    if places is None:
        numerals = read_numerals(labels)
        if numerals is None or not are_surely_amounts(numerals):
            return []
        places = read_amounts(labels, numerals.decimal_mark)
    # Ties go by spelling, so that the order in which the rows came does not show.
    return labels[np.lexsort((labels.astype(str), np.nan_to_num(places, nan=-np.inf)))].tolist()
