"""Synthetic cells as values, in the columns' own types."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.model.private.aliases import Aliases, choose_aliases
from sdv_nogan2.model.private.domain import Domain
from sdv_nogan2.model.private.fields import (
    LAST_SECOND,
    Field,
    Label,
    LabelField,
    QuantityField,
    can_be_null,
    zone_of,
)
from sdv_nogan2.model.private.keys import value_of
from sdv_nogan2.model.private.measuring import Measured
from sdv_nogan2.model.private.schemes import BinScheme, LabelScheme, Scheme

OTHER = "(other)"
NOTABLE_SHARE = 0.1
"""Of a column's rows. If more have labels that were not released, the samples and a warning say so."""


class Written(NamedTuple):
    """The synthetic rows, and what was done to write them."""

    frame: pd.DataFrame
    reasons: dict[str, str]  # for each column, how it was measured
    aliased: list[str]  # the columns in which some labels are made up


def write_rows(
    fields: Sequence[Field], measured: Measured, domain: Domain, rng: np.random.Generator
) -> Written:
    """A made-up column is left out unless some nulls showed through the noise."""
    columns: dict[str, pd.Series] = {}
    reasons: dict[str, str] = {}
    aliases: Aliases = {}
    for field, margin, cells in zip(fields, measured.margins, measured.cells, strict=True):
        if field.is_presence and cells.all():
            continue
        scheme = margin.scheme
        if isinstance(field, LabelField):
            assert isinstance(scheme, LabelScheme)
            aliases |= choose_aliases(field, scheme, domain, rng)
            own = _write_labels(field, scheme, cells, aliases, rng)
        else:
            assert isinstance(scheme, BinScheme)
            own = {field.name: write_amounts(field, _draw_amounts(scheme, cells, rng))}
        columns |= own
        reasons |= dict.fromkeys(own, _describe(field, scheme, cells))
    for name in aliases:
        reasons[name] += "; those that look personal are made up"
    frame = pd.DataFrame(columns, index=pd.RangeIndex(measured.cells.shape[1]))
    return Written(frame, reasons, list(aliases))


def redraw_amounts(
    fields: Sequence[Field], measured: Measured, rng: np.random.Generator, rows: pd.DataFrame
) -> pd.DataFrame:
    """Some written rows, known by their index, with new amounts from the same bins."""
    rows = rows.copy()
    for field, margin, cells in zip(fields, measured.margins, measured.cells, strict=True):
        if isinstance(field, QuantityField):
            assert isinstance(margin.scheme, BinScheme)
            amounts = _draw_amounts(margin.scheme, cells[rows.index], rng)
            rows[field.name] = write_amounts(field, amounts).array
    return rows


def _describe(field: Field, scheme: Scheme, cells: np.ndarray) -> str:
    if field.is_presence:
        return "by its sdtype alone, anew for each row; noisy counts place its nulls"
    source = "public" if field.has_domain else "learnt under the budget"
    if isinstance(scheme, BinScheme):
        return f"noisy counts in bins; its range is {source}"
    reason = f"noisy counts; its labels are {source}"
    if share := np.mean(cells == scheme.other):
        reason += f", and about {share:.0%} of rows had others"
    return reason


def _draw_amounts(bins: BinScheme, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Uniform within each bin; NaN for a null."""
    low = bins.edges[cells.astype(int) - 1]
    high = bins.edges[cells]
    through = rng.random(len(cells))
    if bins.step:
        ticks = low + np.floor(through * (high - low))
        # 7 / 100 is the float nearest to 0.07, and 7 * 0.01 need not be.
        amounts = ticks * bins.step if bins.step >= 1 else ticks / round(1 / bins.step)
    else:
        amounts = low + through * (np.nextafter(high, -np.inf) - low)
    return np.where(cells == 0, np.nan, amounts)


def write_amounts(field: QuantityField, amounts: np.ndarray) -> pd.Series:
    """Amounts, which for dates and durations are seconds, as the field's column."""
    if not field.is_time:
        return _write_numbers(amounts, field.dtype)
    milliseconds = np.rint(amounts.clip(-LAST_SECOND, LAST_SECOND) * 1000)
    spans = pd.Series(milliseconds.astype("m8[ms]").astype("m8[ns]"))
    if field.is_date:
        return _write_dates(field, spans + pd.Timestamp(0))
    return _cast(spans, field.dtype)


def _write_numbers(amounts: np.ndarray, dtype: Any) -> pd.Series:
    """For a column of objects, integers if they are all whole, and otherwise floats."""
    if dtype.kind in "iu":
        limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
        amounts = np.rint(amounts).clip(limits.min, min(limits.max, 2**62))
    if dtype.kind in "iuf":
        return _cast(pd.Series(amounts), dtype)
    needs_floats = (amounts % 1 > 0) | (np.abs(amounts) > 2**53)
    return pd.Series(amounts).astype(float if needs_floats.any() else "Int64")


def _write_dates(field: QuantityField, stamps: pd.Series) -> pd.Series:
    if zone := zone_of(field.dtype):
        stamps = stamps.dt.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    if field.dtype.kind == "M":
        return _cast(stamps, field.dtype)
    has_times = (stamps > stamps.dt.normalize()).any()
    usual_pattern = "%Y-%m-%d %H:%M:%S" if has_times else "%Y-%m-%d"
    values = stamps.dt.tz_localize("UTC").dt.strftime(field.pattern or usual_pattern)
    if field.dtype.kind in "iuf" and field.pattern:
        values = pd.to_numeric(values)
    return _cast(values, field.dtype)


def _write_labels(
    field: LabelField, scheme: LabelScheme, cells: np.ndarray, aliases: Aliases, rng: np.random.Generator
) -> dict[str, pd.Series]:
    """Rows with another label take a known one. If they are many, that would mislead, so they say "(other)"."""
    known = field.labels or {label: _values_of(label, field, aliases) for label in scheme.labels}
    is_text = field.dtypes[0].kind in "OU" and all(isinstance(row[0], str) for row in known.values())
    may_say_so = is_text and len(field.names) == 1 and not field.has_domain
    says_so = may_say_so and np.mean(cells == scheme.other) > NOTABLE_SHARE
    if known and not says_so:
        cells = _without_others(scheme, cells, rng)
    other = OTHER if may_say_so else None
    columns = {}
    for place, (name, dtype) in enumerate(zip(field.names, field.dtypes, strict=True)):
        values = pd.Series([None, *(known[label][place] for label in scheme.labels), other], dtype=object)
        columns[name] = _cast(values.take(cells).reset_index(drop=True), dtype)
    return columns


def _without_others(scheme: LabelScheme, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row with another label takes that of a random row, or any of the scheme's if no row has one."""
    is_other = cells == scheme.other
    donors = cells[~is_other & (cells > 0)]
    if not len(donors):
        donors = np.arange(1, scheme.other)
    return np.where(is_other, rng.choice(donors, len(cells)), cells)


def _values_of(label: Label, field: LabelField, aliases: Aliases) -> tuple[Any, ...]:
    keys = zip(field.names, label, strict=True)
    return tuple(aliases.get(name, {}).get(key, value_of(key)) for name, key in keys)


def _cast(values: pd.Series, dtype: Any) -> pd.Series:
    """Labels of the domain may be of another type than the column's, and then stay so."""
    try:
        return values.astype(dtype if can_be_null(dtype) or not values.hasnans else float)
    except (TypeError, ValueError, OverflowError, NotImplementedError):
        return values
