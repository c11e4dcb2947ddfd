"""The user's `domain`: the ranges and labels that are known without the table."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import pandas as pd

from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.errors import InputError

Domain = Mapping[str, tuple[Any, Any] | list[Any]]
"""By column, a range as a tuple or the labels as a list."""

MOST_LABELS = 10_000
_LARGEST = 1e150


def check_domain(domain: Any, columns: Mapping[str, ColumnMetadata]) -> Domain:
    """The domain under the columns' text names."""
    if not isinstance(domain, Mapping | None):
        raise InputError(f"domain is {domain!r}. Give a dict such as {{'age': (0, 110), 'sex': ['f', 'm']}}.")
    checked = {str(name): known for name, known in (domain or {}).items()}
    for name, known in checked.items():
        if name not in columns:
            raise InputError(f"domain names {name!r}, which is not a column. Choose from {list(columns)}.")
        _check_entry(name, known, columns[name]["sdtype"])
    return checked


def _check_entry(name: str, known: Any, sdtype: str) -> None:
    if sdtype not in MODELLED_SDTYPES:
        raise InputError(f"domain names {name!r}, whose sdtype {sdtype!r} is made up. Leave it out.")
    if isinstance(known, tuple) and sdtype in ("numerical", "datetime"):
        read_limits(name, known, sdtype == "datetime", zone=None)
    elif not isinstance(known, list) or not known or sdtype == "datetime":
        forms = {"datetime": "a tuple (first, last)", "numerical": "a tuple (least, greatest), or a list"}
        raise InputError(
            f"The domain of {name!r} is {known!r}. Give {forms.get(sdtype, 'a list of its labels')}."
        )
    elif len(known) > MOST_LABELS:
        raise InputError(
            f"The domain of {name!r} has {len(known):,} labels; the limit is {MOST_LABELS:,}. Group them."
        )


def lists_labels(domain: Domain, name: str) -> bool:
    """Whether a column's labels are public."""
    return isinstance(domain.get(name), list)


def read_limits(name: str, ends: tuple[Any, ...], is_date: bool, zone: Any) -> tuple[float, float]:
    """A range as amounts. Durations are seconds, and dates are seconds since 1970 by the clock of `zone`."""
    try:
        low, high = (_seconds(end, zone) if is_date else _number(end) for end in ends)
    except (TypeError, ValueError, OverflowError):
        low = high = math.nan
    if not -_LARGEST <= low <= high <= _LARGEST:
        kind = "dates" if is_date else "numbers"
        raise InputError(f"The domain of {name!r} is {ends!r}. Give two finite {kind}, the lower first.")
    return low, high


def _seconds(end: Any, zone: Any) -> float:
    if isinstance(end, Real):
        return math.nan  # pandas would read 2020 as nanoseconds
    stamp = pd.Timestamp(end)
    if stamp.tz:
        stamp = stamp.tz_convert(zone)
    return stamp.tz_localize(None).timestamp()


def _number(end: Any) -> float:
    if hasattr(end, "total_seconds"):
        return end.total_seconds()
    return float(end)
