"""Which rows of a table form series, and in what order, read in the same way for the real rows and for a sample."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.checks.faults.columns import ComparedColumn, as_floats
from sdv_nogan2.checks.handover.units import units_by_ids
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.hints import names_a_time
from sdv_nogan2.columns.reading import read_text

_FULL = 0.5
"""Of all combinations of a series and a time, where no unit names the series."""

_MOST_KEYS = 8
_FEWEST_TIMES = 12
_EVEN = 0.75
"""Of the steps between times. Working days have four in five of one day."""


class Timeline(NamedTuple):
    keys: list[str]  # none for one series alone
    time: ComparedColumn | None  # without one, the rows are in order as they come
    is_keyed: bool = False  # no series has a time twice, so rows that do belong to another copy of it

    @classmethod
    def find(
        cls, real: pd.DataFrame, columns: Sequence[ComparedColumn], unit_columns: list[str], index: str | None
    ) -> "Timeline | None":
        """None for a table whose rows do not follow each other."""
        times = [one for one in columns if one.is_quantity and (one.is_date or names_a_time(one.name))]
        times = [one for one in columns if one.name == index and one.is_quantity] or times
        times.sort(key=lambda one: (not one.is_date, -real[one.name].nunique()))
        if unit_columns:
            varying = (one for one in times if _varies_within(real, one.name, unit_columns))
            return cls(unit_columns, next(varying, None))
        for time in times[:1]:
            n_times = real[time.name].nunique()
            others = [one.name for one in columns if one is not time]
            sizes = {name: real[name].nunique() for name in others}
            keys = [
                [name]
                for name in others
                if _FULL * sizes[name] * n_times <= len(real) <= sizes[name] * n_times
            ]
            for key in [[], *keys[:_MOST_KEYS]]:
                if not real.duplicated([*key, time.name]).any():
                    return cls(key, time, is_keyed=True)
        return None

    @property
    def names(self) -> list[str]:
        return self.keys + ([self.time.name] if self.time else [])

    def read(self, frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each row's series, and its time."""
        ids = frame[self.keys].copy()
        if self.is_keyed:
            ids["(copy)"] = frame.groupby(self.names, observed=True, dropna=False).cumcount()
        times = np.arange(len(frame), dtype=float)
        if self.time:
            times = np.asarray(self.time.read(frame[self.time.name]).numbers)
        return units_by_ids(ids).of_rows, times


def fills_a_calendar(values: pd.Series, description: Description) -> bool:
    """Whether they are dates or periods at even steps, so that any sample has them, and none tells of anyone."""
    distinct = values.dropna().drop_duplicates()
    times: np.ndarray | None = None
    if description.sdtype == "datetime" or (
        description.sdtype == "numerical" and names_a_time(str(values.name))
    ):
        times = as_floats(distinct, description)
    elif names_a_time(str(values.name)):
        labels = distinct.to_numpy(object)
        times = read_text(labels).places(labels)
    if times is None or len(times) < _FEWEST_TIMES:
        return False
    gaps = np.diff(np.sort(times))
    return bool(np.mean(np.abs(gaps - np.median(gaps)) < np.median(gaps) / 5) > _EVEN)


def _varies_within(real: pd.DataFrame, name: str, keys: list[str]) -> bool:
    n_keys = len(real) - real.duplicated(keys).sum()
    return bool(len(real) - real.duplicated(list({*keys, name})).sum() > (len(real) + n_keys) / 2)
