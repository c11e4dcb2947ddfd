"""Checks of a table, and of the size of a sample."""

import warnings
from collections.abc import Collection, Hashable, Mapping
from typing import Any

import pandas as pd

from sdv_nogan2.columns.detection import needlessly_made_up
from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.errors import InputError

MAX_COLUMNS = 2000
MAX_CELLS = 1_000_000_000


def check_size(frame: pd.DataFrame) -> None:
    n_rows, n_columns = frame.shape
    if frame.empty:
        raise InputError(
            f"The table has {n_rows} rows and {n_columns} columns. Fit on a table with data in it."
        )
    if n_columns > MAX_COLUMNS:
        raise InputError(f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}. Fit on fewer.")
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"The table has {n_rows * n_columns:,} cells; the limit is {MAX_CELLS:,}. "
            "Fit on a random sample of its rows, or use fit_parquet."
        )
    names = pd.Index(map(str, frame.columns))
    if names.has_duplicates:
        raise InputError(f"The column name {names[names.duplicated()][0]!r} repeats. Rename one of them.")


def with_text_labels(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Hashable]]:
    """The table with text labels and a plain index, sharing the caller's memory; and its own labels."""
    check_size(frame)
    labels, frame = {str(label): label for label in frame.columns}, frame.copy(deep=False)
    frame.columns, frame.index = pd.Index(labels), pd.RangeIndex(len(frame))
    return frame, labels


def check_sample_size(n_rows: int, n_columns: int) -> None:
    check_whole("num_rows", n_rows, 0)
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"{n_rows:,} rows of {n_columns} columns are past the limit of {MAX_CELLS:,} cells "
            "in memory. Use sample_to_file or sample_chunks, which take any number."
        )


def warn_of_noise(frame: pd.DataFrame, table: Mapping[str, Any], chosen: Collection[Any]) -> None:
    """Say which columns the metadata has made up for no good reason, unless the user has `chosen` their treatment."""
    chosen = [*chosen, table.get("sequence_key")]
    found = {name: one for name, one in needlessly_made_up(frame, dict(table)).items() if name not in chosen}
    if found:
        named = ", ".join(
            f"{name!r} ({table['columns'][name]['sdtype']}, not {one})" for name, one in found.items()
        )
        warnings.warn(
            f"The metadata has these columns replaced by made-up values, though they look like plain data: {named}. "
            "To keep their patterns, change their sdtypes, or use sdv_nogan2.detect_metadata(data).",
            stacklevel=4,
        )
