"""Choose a column's codec by its description."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, Formatting, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.detection import are_surely_amounts, sdtype_of
from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.columns.numbers import NumberForm, is_time_of_day
from sdv_nogan2.columns.numeral_form import NumeralForm
from sdv_nogan2.columns.numerals import read_amounts, read_numerals
from sdv_nogan2.common.periods import period_starts
from sdv_nogan2.engine.units import Units

Description = Mapping[str, Any]
"""SDV's metadata for a column, which may be empty. It may also say `public` (it needs no protection), `things`
(it names products or places), `increment` (every value is a multiple of this) and `decimal_mark` (it is numbers
among markers such as ".")."""

_MAX_PUBLIC_VALUES = 100_000


def fit_codec(
    column: pd.Series | Factors, description: Description, units: Units, formatting: Formatting
) -> Codec:
    column = Factors.of(column)
    distinct = column.distinct
    sdtype = description.get("sdtype") or sdtype_of(distinct)
    if sdtype not in ("numerical", "datetime"):
        if sdtype != "ordinal" and (order := _natural_order(distinct)):
            return CategoryCodec.fit(column, True, order)
        return CategoryCodec.fit(column, sdtype == "ordinal", description.get("range_values"))
    form: NumberForm | DateForm
    if sdtype == "datetime":
        form = DateForm.learn(distinct, description.get("datetime_format"), not description.get("in_utc"))
    elif "decimal_mark" in description:
        form = NumeralForm.of_column(column.distinct, column.codes, description["decimal_mark"], units)
    else:
        is_rounded = formatting.rounding or description.keys() & {"decimal_places", "increment"}
        form = replace(
            NumberForm.learn(distinct, bool(is_rounded)),
            increment=int(description.get("increment", 0)),
            representation=description.get("computer_representation", "Float").lower(),
        )
        if description.get("seconds") or not description.get("declared") and is_time_of_day(distinct, form):
            form = replace(form, clock="seconds" if description.get("seconds") else "hhmm")
    if description.get("public") and formatting.within_range and len(distinct) <= _MAX_PUBLIC_VALUES:
        return QuantityCodec.exact(column, form)
    return QuantityCodec.fit(column, form, units, formatting)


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
