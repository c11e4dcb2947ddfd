"""Dates as text, among a few cells that are none. The model sees those as nulls."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.numerals import are_usual_markers
from sdv_nogan2.common.datetimes import ISO, detect_pattern, parse
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.model.related.reduction.cells import holds_text

_N_EXAMPLES = 15
_STRAY_SHARE = 0.1
_ZEROS = r"[\W0T]*"


@dataclass(frozen=True)
class OddDates:
    """Puts the placeholders back, such as "" and "0000-00-00", each in its share of the nulls."""

    column: str
    placeholders: tuple[Any, ...]  # None is one
    counts: tuple[int, ...]

    def apply(self, frame: pd.DataFrame) -> pd.Series:
        values = frame[self.column]
        nulls = np.flatnonzero(values.isna())
        edges = np.cumsum(self.counts)
        levels = (np.random.default_rng(len(frame)).permutation(len(nulls)) + 0.5) / max(len(nulls), 1)
        cells = values.to_numpy(object, copy=True)
        cells[nulls] = np.array(self.placeholders, object)[np.searchsorted(edges, levels * edges[-1])]
        return pd.Series(cells, frame.index, object)


def read_odd_dates(values: pd.Series) -> tuple[pd.Series, str, OddDates] | None:
    """The dates alone and their format, if all the other cells are placeholders or rare."""
    if not holds_text(values):
        return None
    texts = values.astype(object)
    labels = texts.dropna().drop_duplicates()
    pattern = _usual_pattern(labels)
    if pattern is None:
        return None
    odd = labels[parse(labels, pattern).isna()]
    placeholders = odd[odd.str.fullmatch(_ZEROS) | are_usual_markers(odd)]
    strays = odd.drop(placeholders.index)
    if odd.empty or len(labels) - len(odd) < MIN_GROUP:
        return None
    if texts.isin(strays).sum() > _STRAY_SHARE * (texts.count() - texts.isin(placeholders).sum()):
        return None

    # Many programs leave out a fraction of a second that is zero.
    respelt = parse(strays, ISO).dt.strftime(pattern).set_axis(strays)
    dates = texts.mask(texts.isin(odd), texts.map(respelt))
    counts = {label: int((texts == label).sum()) for label in sorted(placeholders)}
    if texts.hasnans or not counts:
        counts[None] = max(int(texts.isna().sum()), 1)
    return dates, pattern, OddDates(str(values.name), tuple(counts), tuple(counts.values()))


def _usual_pattern(labels: pd.Series) -> str | None:
    """That of most of some examples."""
    examples = labels.iloc[:: max(len(labels) // _N_EXAMPLES, 1)]
    examples = examples[examples.str.contains(r"[1-9]") & (examples.str.len() < 40)]
    if 2 * examples.str.contains(r"\d\d[-/. ]|[-/. ]\d\d").sum() <= len(examples):
        return None
    layouts = examples.str.replace(r"\d+", "0", regex=True).str.replace(r"[^\W\d]+", "a", regex=True)
    usual = examples[layouts == layouts.mode().iloc[0]]
    # One of them may be the 30th of February.
    parts = (part for part in (usual, usual.iloc[::2], usual.iloc[1::2]) if len(part))
    return next(filter(None, map(detect_pattern, parts)), None)
