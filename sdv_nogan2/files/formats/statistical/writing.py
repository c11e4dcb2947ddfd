"""A table in the terms of a statistical package: numbers and text, with labels and display formats."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.arrow_tables import with_plain_types
from sdv_nogan2.files.formats.interface import Append
from sdv_nogan2.files.formats.statistical.package import Package, shortened
from sdv_nogan2.files.formats.statistical.time_scales import DURATIONS
from sdv_nogan2.files.options import notes
from sdv_nogan2.files.spelling.codebook import Code, Codebook, CodebookEntry

MOST_CELLS = 200_000_000
"""pyreadstat takes a table whole, so it is held in memory."""

LARGEST_INTEGER = 2_147_483_620
"""In four bytes. Stata keeps the few above it for missing values."""

_LARGEST_EXACT = 2**53
_TITLE_BYTES = 64


@dataclass
class LabelledTable:
    """What pyreadstat's writers take. Each dict is by the name that the column is written under."""

    frame: pd.DataFrame
    title: str
    name: str
    labels: dict[str, str] = field(default_factory=dict)
    formats: dict[str, str] = field(default_factory=dict)
    measures: dict[str, str] = field(default_factory=dict)
    value_labels: dict[str, dict[Any, str]] = field(default_factory=dict)


class _StoredColumn(NamedTuple):
    values: pd.Series
    format: str
    value_labels: dict[Code, str]


@contextmanager
def labelled_writer(
    save: Callable[[LabelledTable, Path], None], package: Package, path: Path, codebook: Codebook
) -> Iterator[Append]:
    from pyreadstat import PyreadstatError, ReadstatError

    chunks: list[pa.Table] = []

    def append(_: str, table: pa.Table) -> None:
        chunks.append(with_plain_types(table))
        check_size(sum(map(len, chunks)), table.num_columns)

    yield append
    try:
        table = pa.concat_tables(chunks, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"The chunks differ ({error}). Give each column one dtype.") from error
    try:
        save(_labelled(table, package, codebook), path)
    except (PyreadstatError, ReadstatError) as error:
        raise InputError(f"{package.name} cannot hold this table ({error}). Write Parquet.") from error


def check_size(n_rows: int, n_columns: int = 1) -> None:
    if n_rows * n_columns > MOST_CELLS:
        raise InputError(f"A file for Stata, SAS or SPSS may have up to {MOST_CELLS:,} cells. Write Parquet.")


def _labelled(table: pa.Table, package: Package, codebook: Codebook) -> LabelledTable:
    """A column that must be renamed has its own name for a label."""
    result = LabelledTable(pd.DataFrame(), shortened(codebook.title, _TITLE_BYTES), codebook.table_name)
    names = dict(zip(table.column_names, package.legal_names(table.column_names), strict=True))
    columns = {}
    for name, legal in names.items():
        variable = codebook.variables.get(name, CodebookEntry())
        display_format = variable.format if codebook.package == package.name else ""
        stored = _stored(name, table[name], variable, display_format, package)
        columns[legal] = stored.values
        result.labels[legal] = shortened(
            variable.label or (name if legal != name else ""), package.label_bytes
        )
        result.formats[legal] = stored.format
        result.measures[legal] = variable.measure
        result.value_labels[legal] = stored.value_labels
    result.frame = pd.DataFrame(columns, copy=False)
    renamed = [f"{name!r} as {legal}" for name, legal in names.items() if legal != name]
    if renamed:
        notes.warning("For %s, wrote the columns %s.", package.name, ", ".join(renamed))
    return result


def _stored(
    name: str, column: pa.ChunkedArray, variable: CodebookEntry, display_format: str, package: Package
) -> _StoredColumn:
    """The column as numbers or as text."""
    if pa.types.is_temporal(column.type):
        return _stored_times(name, column, display_format, package)
    value_labels = {} if variable.categories else dict(variable.unseen_labels)
    if _fits_a_number(column):
        values = column.cast(pa.float64()).to_pandas()
    else:
        values = column.cast(pa.string()).to_pandas()
        coded = variable.encode(values)
        if coded is not None and package.can_label(coded[1]):
            values, value_labels = coded
    is_text = values.dtype.kind not in "iuf"
    value_labels = {code: label for code, label in value_labels.items() if isinstance(code, str) == is_text}
    if not package.can_label(value_labels):
        value_labels = {}
    if is_text:
        return _StoredColumn(_checked_text(name, values, package), "", value_labels)
    return _StoredColumn(_checked_numbers(name, values, package), display_format, value_labels)


def _fits_a_number(column: pa.ChunkedArray) -> bool:
    """A whole number that a float would round is written as text."""
    kind = column.type
    if pa.types.is_integer(kind):
        return all(abs(end or 0) <= _LARGEST_EXACT for end in pc.min_max(column).as_py().values())
    return pa.types.is_floating(kind) or pa.types.is_boolean(kind) or pa.types.is_null(kind)


def _stored_times(name: str, column: pa.ChunkedArray, display_format: str, package: Package) -> _StoredColumn:
    """Counted as the input's format counts them, if it has one that suits them."""
    times = _as_numpy_times(column)
    is_present = ~np.isnat(times)
    present = times[is_present]
    is_duration = times.dtype.kind == "m"
    time_scale = package.time_scale_of(display_format)
    if time_scale is None or (time_scale is DURATIONS) != is_duration:
        display_format = _usual_format(present, package)
        time_scale = package.time_scale_of(display_format) or DURATIONS
    if not display_format:
        notes.warning("%s has no durations, so column %r is in seconds.", package.name, name)
    numbers = np.full(len(times), np.nan)
    numbers[is_present] = time_scale.numbers(present)
    return _StoredColumn(pd.Series(numbers), display_format, {})


def _as_numpy_times(column: pa.ChunkedArray) -> np.ndarray:
    """No package has time zones, so a time is as its own zone's clock shows it. A time of day is a duration."""
    if pa.types.is_time(column.type):
        column = column.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.duration("us"))
    if pa.types.is_duration(column.type):
        return column.to_numpy().astype("m8[us]")
    if pa.types.is_timestamp(column.type):
        column = pc.local_timestamp(column)
    return column.to_numpy().astype("M8[us]")


def _usual_format(times: np.ndarray, package: Package) -> str:
    if times.dtype.kind == "m":
        return package.duration_format
    if (times == times.astype("M8[D]")).all():
        return package.date_format
    return package.timestamp_format


def _checked_numbers(name: str, values: pd.Series, package: Package) -> pd.Series:
    """As integers where they can be, which are smaller, and are shown without decimals."""
    present = values.dropna()
    too_large = present[present.abs() > package.largest_number]
    if len(too_large):
        raise InputError(f"{package.name} cannot hold {too_large.iloc[0]} in column {name!r}. Write Parquet.")
    if ((present % 1 == 0) & (present.abs() <= LARGEST_INTEGER)).all():
        return values.astype("Int32")
    return values


def _checked_text(name: str, values: pd.Series, package: Package) -> pd.Series:
    values = values.fillna("")
    cells = pa.array(values, pa.string())
    is_unfit = pc.or_(
        pc.greater(pc.binary_length(cells), package.text_bytes), pc.match_substring(cells, "\0")
    )
    if is_unfit.true_count:
        text = cells.filter(is_unfit)[0].as_py()
        raise InputError(f"{package.name} cannot hold {text[:40]!r} in column {name!r}. Write Parquet.")
    return values
