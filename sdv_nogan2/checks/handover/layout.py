"""Columns that a sample lacks, adds, or holds as another type: a program for one table may fail on the other."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.columns.reading import read_type
from sdv_nogan2.engine.units import MIN_GROUP

_NOUNS = {"number": "numbers", "date": "dates", "label": "labels"}
_PROBED_VALUES = 10_000


def unusable_columns(real: pd.DataFrame, made: pd.DataFrame) -> Iterator[Fault]:
    """Those that cannot be compared."""
    for name in real:
        if name not in made:
            yield Fault(
                "layout", (name,), np.inf, f"{name!r} is missing.", "Add it, or drop it from both tables."
            )
            continue
        wanted = _kind(real[name])
        found = _kind(made[name])
        # A few labels may all happen to look like dates.
        if wanted and found and found != wanted and (wanted, found) != ("label", "date"):
            sentence = f"{name!r} holds {_NOUNS[found]}, and the real column {_NOUNS[wanted]}."
            yield Fault("layout", (name,), np.inf, sentence, "Convert it, and correct any stray values.")


def unknown_columns(real: pd.DataFrame, made: pd.DataFrame) -> Iterator[Fault]:
    """They would be handed over unchecked. A constant, or the rows' numbers, can hide nothing."""
    for name in made.columns.difference(real.columns, sort=False):
        values = made[name]
        counts_rows = values.dtype.kind in "iu" and (values.diff().iloc[1:] == 1).all()
        if not counts_rows and values.astype(str).nunique() > 1:
            sentence = f"{name!r} is not in the real table, so it could hold anything."
            yield Fault("layout", (name,), np.inf, sentence, "Drop it, or give it its real name.")


def fractions(real: pd.DataFrame, made: pd.DataFrame) -> Iterator[Fault]:
    """Columns of whole numbers that no longer are."""
    for name in made.select_dtypes("floating"):
        if real[name].dtype.kind not in "iuf" or real[name].count() < MIN_GROUP:
            continue
        share = _share_of_fractions(made[name])
        # In a column of floats, fractions may only be rare.
        if share * real[name].count() > 2 * MIN_GROUP and not _share_of_fractions(real[name]):
            sentence = f"{name!r} holds fractions, and the real column only whole numbers."
            yield Fault("layout", (name,), np.inf, sentence, "Round it.")


def _share_of_fractions(numbers: pd.Series) -> float:
    known = numbers.dropna().to_numpy(float)
    return np.count_nonzero(known != known.round()) / max(len(known), 1)


def _kind(column: pd.Series) -> str | None:
    if column.dtype.kind in "iuf":
        return "number" if column.count() else None
    distinct = column.dropna().drop_duplicates()[:_PROBED_VALUES]
    if not len(distinct):
        return None
    return read_type(pd.Series(np.asarray(distinct))).kind
