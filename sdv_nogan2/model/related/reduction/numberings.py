"""A column that counts off the rows of each parent, as an account's tickets are numbered from 1."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.database_schema import UniqueKey
from sdv_nogan2.model.groups.copies import FEWEST_CASES
from sdv_nogan2.model.related.reduction.serial_order import SerialOrder

_NEARLY_ALL = 0.95


@dataclass(frozen=True)
class CountingOff:
    """The model keeps this only under the parent that a row belongs to. Under any other, rows are numbered anew."""

    within: tuple[str, ...]
    first: int
    order: SerialOrder

    @property
    def column(self) -> str:
        return self.order.column

    def apply(self, frame: pd.DataFrame) -> pd.Series:
        families = [frame[name] for name in self.within]
        places = self.order.ranks(frame).groupby(families, dropna=False, observed=True).rank(method="first")
        return (places - 1 + self.first).astype(frame[self.column].dtype)


def find_numberings(
    frame: pd.DataFrame, keys: Collection[UniqueKey], columns: Mapping[str, Any], foreign: Collection[str]
) -> Iterator[CountingOff]:
    """In the unique `keys` that are one whole number beside some of the `foreign` columns."""
    for key in keys:
        within = tuple(name for name in key.columns if name in foreign)
        own = [name for name in key.columns if name not in foreign]
        if key.where or not within or len(own) != 1 or len(frame) < FEWEST_CASES:
            continue
        numbers = frame[own[0]]
        if numbers.dtype.kind not in "iu" or numbers.hasnans or numbers.min() not in (0, 1):
            continue
        dates = [name for name, one in columns.items() if one["sdtype"] == "datetime"]
        for by in (*dates, own[0]):
            order = SerialOrder(own[0], by, columns.get(by, {}).get("datetime_format"))
            numbering = CountingOff(within, int(numbers.min()), order)
            if np.mean(numbering.apply(frame) == numbers) >= _NEARLY_ALL:
                yield numbering
                break
