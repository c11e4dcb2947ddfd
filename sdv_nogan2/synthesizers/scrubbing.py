"""Take single records' values out of the SDV objects that are saved along with a model."""

from collections.abc import Collection
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.dates import parse
from sdv_nogan2.columns.extremes import protected_range
from sdv_nogan2.nogan2.units import Units


def scrub_metadata(metadata: Any, listed: Collection[str] = ()) -> Any:
    """A copy without detected ranges, which are real extremes, or labels, which may be people's names.

    The `listed` columns keep their labels, though not the order in which these appeared.
    """
    scrubbed = deepcopy(metadata)
    for table in scrubbed.tables.values():
        for name, column in table.columns.items():
            column.pop("range_min", None)
            column.pop("range_max", None)
            if (
                column["sdtype"] != "ordinal"
                and (labels := column.pop("range_values", None))
                and name in listed
            ):
                column["range_values"] = sorted(labels, key=str)
    return scrubbed


def protect_constraint(constraint: Any, frame: pd.DataFrame, units: Units) -> None:
    """A constraint clips the columns that it rebuilds to their exact extremes. Give it protected ones."""
    for formatters in constraint._formatters.values():
        for name, formatter in formatters.items():
            if getattr(formatter, "_max_value", None) is not None and frame[name].notna().any():
                numbers = pd.to_numeric(frame[name].dropna())
                values = numbers.to_numpy(np.int64 if numbers.dtype.kind in "iu" else float)
                digits = formatter._rounding_digits
                formatter._min_value, formatter._max_value = (
                    bound if digits is None else bound.round(digits)
                    for bound in protected_range(values, units.take(numbers.index.to_numpy()))
                )
    for table_name, ranges in constraint._datetime_min_max_value.items():
        for name in ranges:
            stamps = parse(frame[name].dropna(), constraint._formatters[table_name][name].datetime_format)
            stamps = stamps.dt.tz_localize(None) if frame[name].dtype.kind != "M" else frame[name].dropna()
            if len(stamps):
                # The third unit from each end is a whole day or second, as the column's other values are.
                by_unit = stamps.groupby(units.of_rows[stamps.index])
                inner = min(2, (by_unit.ngroups - 1) // 2)
                ranges[name] = (
                    by_unit.min().sort_values().iloc[inner],
                    by_unit.max().sort_values().iloc[-1 - inner],
                )
