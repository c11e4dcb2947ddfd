"""A table from a statistical package's file: times as times, and labelled codes as their labels."""

import codecs
from collections.abc import Callable, Mapping
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.formats.statistical.package import Package
from sdv_nogan2.files.formats.statistical.time_scales import DURATIONS, TimeScale
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.spelling.codebook import Code, Codebook, CodebookEntry, named_codes, plain_code
from sdv_nogan2.files.spelling.table import Spelling

_DATES = np.array(["0001-01-01", "9999-12-31T23:59:59.999"], "M8[ms]")
_DURATIONS = np.array([-100_000, 100_000], "m8[D]")


def read_labelled(
    parse: Callable[..., Any],
    package: Package,
    content: bytes,
    options: ReadOptions,
    spelling: Spelling | None,
) -> pd.DataFrame:
    """`parse` is one of pyreadstat's readers. Every kind of missing value, such as Stata's .a, is read as null."""
    # Most of these files name their own encoding.
    encoding = None if options.encoding == "utf-8" else codecs.lookup(options.encoding).name
    try:
        stored, described = parse(BytesIO(content), encoding=encoding, disable_datetime_conversion=True)
    except UnicodeError as error:
        raise InputError(f"It is not UTF-8 ({error}). Give its --encoding, such as cp1252.") from error
    if stored.empty:
        raise InputError("It has no rows. Give a table with at least one.")

    codebook = Codebook(package.name, described.file_label or "", described.table_name or "")
    columns = {}
    for name, cells in stored.items():
        values = _in_stored_type(cells, described.readstat_variable_types[name])
        variable = CodebookEntry(
            described.column_names_to_labels[name] or "", measure=described.variable_measure[name]
        )
        if values.dtype != object:
            variable.format = described.original_variable_types[name] or ""
        time_scale = package.time_scale_of(variable.format)
        value_labels = _labels_of_values(described.variable_value_labels.get(name, {}), values)
        if time_scale is not None:
            values = _as_times(values, time_scale)
        elif value_labels and _is_categorical(name, values, value_labels, options):
            values = variable.decode(values, value_labels)
        else:
            variable.learn_unseen(value_labels)
        codebook.variables[name] = variable
        columns[name] = values
    if spelling is not None:
        spelling.codebook = codebook
    return pd.DataFrame(columns, copy=False)


def _in_stored_type(cells: pd.Series, stored_type: str) -> pd.Series:
    if stored_type == "string":
        # None of the packages has missing text, other than "".
        return cells.astype(object).where(cells != "", None)
    if stored_type.startswith("int"):
        return cells.astype("Int64" if cells.hasnans else "int64")
    return cells.astype("float32" if stored_type == "float" else "float64")


def _labels_of_values(value_labels: Mapping[Code, str], values: pd.Series) -> dict[Code, str]:
    """Without those of a number's missing values, whose codes are letters."""
    is_text = values.dtype == object
    return {
        plain_code(code): label
        for code, label in value_labels.items()
        if label and isinstance(code, str) == is_text
    }


def _is_categorical(
    name: str, values: pd.Series, value_labels: Mapping[Code, str], options: ReadOptions
) -> bool:
    """Whether most of its distinct values have labels, unless the options say. "Refused" leaves an income a number."""
    if name in options.quantities:
        return False
    distinct = values.dropna().drop_duplicates()
    return name in options.text or 2 * distinct.isin(named_codes(value_labels)).sum() > len(distinct)


def _as_times(values: pd.Series, time_scale: TimeScale) -> pd.Series:
    """Numbers that no calendar holds cannot be what their format says, and stay as they are."""
    numbers = values.dropna().astype(float)
    is_duration = time_scale is DURATIONS
    if not numbers.between(*time_scale.numbers(_DURATIONS if is_duration else _DATES)).all():
        return values
    times = time_scale.times(numbers.to_numpy()).astype("m8[ns]" if is_duration else "M8[ms]")
    return pd.Series(times, numbers.index).reindex(values.index)
