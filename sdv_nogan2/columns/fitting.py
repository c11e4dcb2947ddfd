"""Choose a column's codec by its description."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, Formatting, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.detection import sdtype_of
from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.columns.numbers import NumberForm, is_time_of_day
from sdv_nogan2.nogan2.units import Units

Description = Mapping[str, Any]
"""SDV's metadata for a column, which may be empty. It may also say `public` (it needs no protection), `things`
(it names products or places) and `increment` (every value is a multiple of this)."""

_MAX_PUBLIC_VALUES = 100_000


def fit_codec(
    column: pd.Series | Factors, description: Description, units: Units, formatting: Formatting
) -> Codec:
    column = Factors.of(column)
    distinct = column.distinct
    sdtype = description.get("sdtype") or sdtype_of(distinct)
    if sdtype not in ("numerical", "datetime"):
        return CategoryCodec.fit(column, sdtype == "ordinal", description.get("range_values"))
    form: NumberForm | DateForm
    if sdtype == "datetime":
        form = DateForm.learn(distinct, description.get("datetime_format"), not description.get("in_utc"))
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
