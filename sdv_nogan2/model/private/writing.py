"""Synthetic cells as values, in the columns' own types."""

from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.model.private.aliases import Aliases
from sdv_nogan2.model.private.fields import (
    FIRST_SECOND,
    LAST_SECOND,
    Label,
    Labelled,
    Quantity,
    can_be_null,
    zone_of,
)
from sdv_nogan2.model.private.keys import value_of
from sdv_nogan2.model.private.views import Bins, Labels

OTHER = "(other)"
NOTABLE_SHARE = 0.1


def draw_amounts(bins: Bins, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Uniform within each bin; NaN for a null."""
    low, high, through = bins.edges[cells.astype(int) - 1], bins.edges[cells], rng.random(len(cells))
    if bins.step:
        ticks = low + np.floor(through * (high - low))
        amounts = ticks * bins.step if bins.step >= 1 else ticks / round(1 / bins.step)
    else:
        amounts = low + through * (np.nextafter(high, -np.inf) - low)
    return np.where(cells == 0, np.nan, amounts)


def write_amounts(field: Quantity, amounts: np.ndarray) -> pd.Series:
    dtype = field.dtype
    if field.is_date or dtype.kind == "m":
        spans = pd.Series(
            np.rint(amounts.clip(FIRST_SECOND, LAST_SECOND) * 1000).astype("m8[ms]").astype("m8[ns]")
        )
        return _write_dates(field, spans + pd.Timestamp(0)) if field.is_date else _cast(spans, dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
        amounts = np.rint(amounts).clip(limits.min, min(limits.max, 2**62))
    elif dtype.kind != "f" and np.all(~(amounts % 1 > 0) & ~(np.abs(amounts) > 2**53)):
        return pd.Series(amounts).astype("Int64")
    return _cast(pd.Series(amounts), dtype if dtype.kind in "iuf" else np.dtype(float))


def _write_dates(field: Quantity, stamps: pd.Series) -> pd.Series:
    if zone := zone_of(field.dtype):
        stamps = stamps.dt.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    if field.dtype.kind == "M":
        return _cast(stamps, field.dtype)
    has_times = (stamps > stamps.dt.normalize()).any()
    text = stamps.dt.tz_localize("UTC").dt.strftime(
        field.pattern or "%Y-%m-%d" + " %H:%M:%S" * int(has_times)
    )
    return _cast(pd.to_numeric(text) if field.dtype.kind in "iuf" and field.pattern else text, field.dtype)


def write_labels(
    field: Labelled, scheme: Labels, cells: np.ndarray, aliases: Aliases, rng: np.random.Generator
) -> dict[str, pd.Series]:
    """Rows with another label take a known one. If they are many, that would mislead, so they say "(other)"."""
    known = field.labels or {label: _values_of(label, field, aliases) for label in scheme.labels}
    is_text = field.dtypes[0].kind in "OU" and all(isinstance(row[0], str) for row in known.values())
    may_say_so = is_text and len(field.names) == 1 and field.labels is None
    is_other = cells == len(scheme) - 1
    donors = cells[~is_other & (cells > 0)] if (~is_other & (cells > 0)).any() else np.arange(len(known)) + 1
    if len(donors) and not (may_say_so and is_other.mean() > NOTABLE_SHARE):
        cells = np.where(is_other, rng.choice(donors, len(cells)), cells)
    columns = {}
    for place, (name, dtype) in enumerate(zip(field.names, field.dtypes, strict=True)):
        values = [None, *(known[label][place] for label in scheme.labels), OTHER if may_say_so else None]
        columns[name] = _cast(pd.Series(values, dtype=object).take(cells).reset_index(drop=True), dtype)
    return columns


def _values_of(label: Label, field: Labelled, aliases: Aliases) -> tuple[Any, ...]:
    keys = zip(field.names, label, strict=True)
    return tuple(aliases.get(name, {}).get(key, value_of(key)) for name, key in keys)


def _cast(values: pd.Series, dtype: Any) -> pd.Series:
    """Labels of the domain may be of another type than the column's, and then stay so."""
    try:
        return values.astype(dtype if can_be_null(dtype) or not values.hasnans else float)
    except (TypeError, ValueError, OverflowError, NotImplementedError):
        return values
