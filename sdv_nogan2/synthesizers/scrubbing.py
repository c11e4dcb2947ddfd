"""Take single records' values out of the SDV and RDT objects that are saved along with a model."""

from typing import Any

import pandas as pd

from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import Formatting
from sdv_nogan2.columns.description import ColumnMetadata, Description
from sdv_nogan2.common.datetimes import parse
from sdv_nogan2.engine.units import Units
from sdv_nogan2.synthesizers.sdv_private import learnt_formats


def without_extremes(column: pd.Series, description: ColumnMetadata, units: Units) -> pd.Series:
    """Numbers or dates within their protected range, for whatever learns a range to learn from."""
    if description["sdtype"] not in ("numerical", "datetime"):
        return column
    codec = fit_codec(column, Description.read(description), units, Formatting())
    return codec.decode(codec.encode(column)).set_axis(column.index).rename(column.name)


def scrub_constraint(constraint: Any, frame: pd.DataFrame, units: Units) -> None:
    """A fitted constraint clips the columns that it rebuilds to their exact extremes. Give it protected ones."""
    ((table_name, table),) = constraint.metadata.tables.items()
    formatters, date_ranges = learnt_formats(constraint, table_name)
    for name, formatter in formatters.items():
        column = without_extremes(frame[name], table.columns[name], units)
        formatter.learn_format(column)
        if name in date_ranges:
            if column.dtype.kind != "M":
                column = parse(column, formatter.datetime_format).dt.tz_localize(None)
            date_ranges[name] = column.min(), column.max()
