"""How a column is read, in the same way for the real rows and for any sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.numerals import read_amounts
from sdv_nogan2.columns.reading import read_type
from sdv_nogan2.common.datetimes import parse
from sdv_nogan2.engine.units import MIN_GROUP, Units

MOST_LABELS = 12
"""So many of a column's labels, the commonest, are tested one by one."""

SINGLE_PRECISION = 2e-7
"""Numbers that differ by less than this part are one, or a trip through float32 would change them all."""

_MOST_STEPS = 50
"""Categories that are numbers are a scale, unless there are more than this. Then they are codes."""

HUGE = 1e100
"""Infinities become this, so that sums of squares stay finite."""


class Cells(NamedTuple):
    """One column of one table."""

    is_null: np.ndarray
    numbers: np.ndarray | None  # NaN for a null; dates are in seconds
    codes: (
        np.ndarray | None
    )  # places among the shared labels; their number for another label, and NaN for a null


@dataclass(frozen=True, eq=False)
class ComparedColumn:
    """A quantity, labels, or both, as a scale of 1 to 5 is."""

    name: str
    description: Description
    is_quantity: bool
    labels: list[Any]  # those that several units share, commonest first
    shared_share: float = 0.0  # of a fresh sample's values, how many would be among `labels`

    @classmethod
    def learn(cls, values: pd.Series, description: Description, parties: Sequence[Units]) -> "ComparedColumn":
        """If the description gives no sdtype, the values decide. A shared label has several of each kind of party."""
        codes, distinct = pd.factorize(values)
        if description.sdtype is None:
            description = Description.of(read_type(pd.Series(distinct)))
        is_described_so = description.sdtype in ("numerical", "datetime")
        is_scale = values.dtype.kind in "iuf" and len(distinct) <= _MOST_STEPS
        is_plain_number = description.sdtype == "numerical" and values.dtype.kind in "iuf"
        if is_described_so and not (is_plain_number and len(distinct) <= MOST_LABELS):
            return cls(str(values.name), description, True, [])

        n_rows = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
        n_holders = np.min([units.count(codes + 1, len(distinct) + 1)[1:] for units in parties], axis=0)
        commonest_first = np.argsort(-n_rows, kind="stable")
        shared = commonest_first[n_holders[commonest_first] >= MIN_GROUP]
        # Each unit is left out in turn, as in Good and Turing's estimate: some labels are shared only by luck.
        shared_share = n_rows[n_holders > MIN_GROUP].sum() / max(n_rows.sum(), 1)
        return cls(str(values.name), description, is_scale, distinct[shared].tolist(), shared_share)

    @property
    def is_date(self) -> bool:
        return self.description.sdtype == "datetime"

    def read(self, values: pd.Series) -> Cells:
        """What is not of the column's type counts as a null."""
        if self.is_quantity:
            numbers = as_floats(values, self.description).clip(-HUGE, HUGE)
            return Cells(np.isnan(numbers), numbers, self._steps(numbers))
        codes = category_codes(values, self.labels)
        return Cells(np.isnan(codes), None, codes)

    def _steps(self, numbers: np.ndarray) -> np.ndarray | None:
        """The codes of a scale."""
        if not self.labels:
            return None
        order = np.argsort(self.labels)
        steps = np.array(self.labels, float)[order].clip(-HUGE, HUGE)
        nearest = np.searchsorted((steps[1:] + steps[:-1]) / 2, numbers)
        is_on_step = np.abs(numbers - steps[nearest]) <= SINGLE_PRECISION * np.abs(numbers)
        codes = np.where(is_on_step, order[nearest], len(steps))
        return np.where(np.isnan(numbers), np.nan, codes)


def as_floats(values: pd.Series, description: Description) -> np.ndarray:
    """Floats, with dates and durations in seconds. NaN for a null, and for what is not of the type described."""
    if description.sdtype == "datetime":
        stamps = parse(values, description.datetime_format).dt.tz_localize(None)
        return (stamps.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
    if values.dtype.kind in "iufb":
        return values.to_numpy(float, na_value=np.nan)
    if values.dtype.kind == "m":
        return values.dt.total_seconds().to_numpy(float, na_value=np.nan)
    codes, distinct = pd.factorize(values)
    labels = np.asarray(distinct, object)
    if description.decimal_mark:
        numbers = read_amounts(labels, description.decimal_mark)
    else:
        numbers = pd.to_numeric(labels, errors="coerce").astype(float)
    return np.append(numbers, np.nan)[codes]


def category_codes(values: pd.Series, categories: Sequence[Any]) -> np.ndarray:
    """Each value's place in `categories`; their number for any other value, and NaN for a null."""
    # Also matched as text, because a trip through a file turns 1 into "1" and True into "True".
    code_of = {str(category): code for code, category in enumerate(categories)}
    code_of |= {category: code for code, category in enumerate(categories)}
    places, distinct = pd.factorize(values)
    codes = [code_of.get(value, code_of.get(str(value), len(categories))) for value in distinct.tolist()]
    return np.array([*codes, np.nan])[places]
