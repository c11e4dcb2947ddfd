"""Keys that rise with time, or with their parent's key, as those that a database hands out do."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.datetimes import parse
from sdv_nogan2.model.groups.copies import FEWEST_CASES

_CLOSELY = 0.9


@dataclass(frozen=True)
class SerialOrder:
    """The made-up keys of a column are dealt out again, in the order of another."""

    column: str
    by: str
    datetime_format: str | None = None

    def apply(self, frame: pd.DataFrame) -> pd.Series:
        keys = frame[self.column]
        if self.by not in frame:
            return keys
        places = self.ranks(frame).rank(method="first").to_numpy(np.intp) - 1
        return keys.sort_values().take(places).set_axis(frame.index)

    def ranks(self, frame: pd.DataFrame) -> pd.Series:
        values = frame[self.by]
        if self.datetime_format and values.dtype.kind != "M":
            values = parse(values, self.datetime_format)
        return values.rank(na_option="bottom")


def find_serial_order(
    frame: pd.DataFrame, key: str, columns: Mapping[str, Any], foreign: Collection[str]
) -> SerialOrder | None:
    """By the date or the `foreign` key that it follows most closely, if it follows any."""
    if len(frame) < FEWEST_CASES or not _can_be_sorted(frame[key]):
        return None
    keys = frame[key].rank()
    closeness = {}
    for name, column in columns.items():
        is_date = column["sdtype"] == "datetime"
        if (is_date or name in foreign) and _can_be_sorted(frame[name]) and frame[name].nunique() > 1:
            order = SerialOrder(key, name, column.get("datetime_format"))
            closeness[order] = round(keys.corr(order.ranks(frame)), 2), is_date
    best = max(closeness, key=closeness.__getitem__, default=None)
    return best if best and closeness[best][0] >= _CLOSELY else None


def _can_be_sorted(values: pd.Series) -> bool:
    return values.dtype.kind in "iufM" or pd.api.types.infer_dtype(values) in ("string", "date", "datetime")
