"""Checks of a table before it is fitted, and of the size of a sample."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

import pandas as pd

from sdv_nogan2.columns.detection import needlessly_made_up
from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.metadata.rows import check_rows

MAX_COLUMNS = 2000
MAX_CELLS = 1_000_000_000

ColumnLabels = dict[str, Hashable]
"""The user's own label for each column, which may be a number or a tuple, by the text that the model knows it by."""


def labels_of(frame: pd.DataFrame) -> ColumnLabels:
    return {str(label): label for label in frame.columns}


def check_size(frame: pd.DataFrame) -> None:
    """Refuse a table that is empty, is too large, or has two columns of one name."""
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


def check_table(frame: pd.DataFrame, table: Mapping[str, Any]) -> tuple[pd.DataFrame, ColumnLabels]:
    """Check a table against its metadata. Returns it with text labels and a plain index, and its own labels.

    The result shares the caller's memory.
    """
    check_size(frame)
    labels = labels_of(frame)
    frame = frame.copy(deep=False)
    frame.columns = pd.Index(labels)
    frame.index = pd.RangeIndex(len(frame))
    check_rows(frame, table)
    return frame, labels


def check_sample_size(n_rows: int, n_columns: int) -> None:
    """Refuse a sample that is too large to be held in memory."""
    check_whole("num_rows", n_rows, 0)
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"{n_rows:,} rows of {n_columns} columns are past the limit of {MAX_CELLS:,} cells "
            "in memory. Use sample_to_file or sample_chunks, which take any number."
        )


def warn_of_noise(frame: pd.DataFrame, table: Mapping[str, Any], chosen: Collection[Any]) -> None:
    """Say which columns the metadata has made up for no good reason, unless the user has `chosen` their treatment."""
    exempt = [*chosen, table.get("sequence_key")]
    named = [
        f"{name!r} ({table['columns'][name]['sdtype']}, not {better_sdtype})"
        for name, better_sdtype in needlessly_made_up(frame, dict(table)).items()
        if name not in exempt
    ]
    if named:
        warn_user(
            "The metadata has these columns replaced by made-up values, though they look like plain data: "
            f"{', '.join(named)}. To keep their patterns, change their sdtypes, or use "
            "sdv_nogan2.detect_metadata(data)."
        )
