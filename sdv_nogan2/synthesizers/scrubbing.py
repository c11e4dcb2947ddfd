"""Take single records' values out of the SDV objects that are saved along with a model."""

from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.dates import parse
from sdv_nogan2.columns.segments import protected_range


def scrub_metadata(metadata: Any) -> Any:
    """A copy without detected ranges, which are real extremes, or the order in which categories appeared."""
    scrubbed = deepcopy(metadata)
    for table in scrubbed.tables.values():
        for column in table.columns.values():
            column.pop("range_min", None)
            column.pop("range_max", None)
            if column["sdtype"] == "categorical" and column.get("range_values"):
                column["range_values"] = sorted(column["range_values"], key=str)
    return scrubbed


def protect_constraint(constraint: Any, frame: pd.DataFrame) -> None:
    """A constraint clips the columns that it rebuilds to their exact extremes. Give it protected ones."""
    for formatters in constraint._formatters.values():
        for name, formatter in formatters.items():
            if getattr(formatter, "_max_value", None) is not None and frame[name].notna().any():
                numbers = pd.to_numeric(frame[name].dropna())
                ordered = np.sort(numbers.to_numpy(np.int64 if numbers.dtype.kind in "iu" else float))
                digits = formatter._rounding_digits
                bounds = (
                    bound if digits is None else bound.round(digits) for bound in protected_range(ordered)
                )
                formatter._min_value, formatter._max_value = bounds
    for table_name, ranges in constraint._datetime_min_max_value.items():
        for name in ranges:
            stamps = parse(frame[name].dropna(), constraint._formatters[table_name][name].datetime_format)
            # The third from each end is a whole day or second, as the column's other values are.
            ordered = stamps.dt.tz_localize(None) if frame[name].dtype.kind != "M" else frame[name].dropna()
            ordered = ordered.sort_values()
            if len(ordered):
                inner = min(2, (len(ordered) - 1) // 2)
                ranges[name] = ordered.iloc[inner], ordered.iloc[-1 - inner]
