"""A column that cuts a number into bands, as an age group does an age, or an hour a time of day."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.engine.counts.limits import Limits
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import LimitsOf
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.dependents import LEAST_COVERED, OPEN, Dependency, add_marker
from sdv_nogan2.rules.training_table import TrainingTable

_EVIDENCE = 25.0
"""Changes of band that a random order would add."""

_FIRST_ROWS, _MOST_BANDS = 200, 120


@dataclass(frozen=True, eq=False)
class Bands(Dependency):
    source: int
    dependent: int
    ruler: QuantityCodec
    starts: np.ndarray  # (bands - 1,) the least amount of each band but the first
    segments: np.ndarray  # the dependent's for each band and for a null
    marker: int | None = None

    @property
    def columns(self) -> Sequence[int]:
        return self.source, self.dependent, *self.helpers

    @property
    def results(self) -> Sequence[int]:
        return (self.dependent,)

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.dependent]} is a band of {names[self.source]}"

    def _entries(self, encoded: EncodedTable) -> np.ndarray:
        amounts = encoded.amounts(self.source, self.ruler)
        return np.where(
            np.isnan(amounts), len(self.starts) + 1, np.searchsorted(self.starts, amounts, "right")
        )

    def limits(self, column: int, encoded: EncodedTable, limits_of: LimitsOf) -> Limits | None:
        if column != self.source or not encoded.may_be_settled(self.dependent):
            return None
        is_own = encoded.settled(self.dependent)[:, None] // 1 == self.segments[: len(self.starts) + 1]
        edges, band = np.r_[-np.inf, self.starts, np.inf].clip(*self.ruler.extent), is_own.argmax(1)
        tops = np.r_[edges[1:-1] - max(self.ruler.resolution, 1e-9), edges[-1]]
        low, high = np.where(is_own.any(1), [edges[band], tops[band]], np.nan)
        return Limits(low, high, self.ruler, is_asked=True)


def find_bands(training: TrainingTable, sources: Iterable[int]) -> None:
    sizes = training.codes[: training.n_own].max(1, initial=0)
    rulers = training.rulers
    for source, ruler in ((column, rulers[column]) for column in sources if column in rulers):
        if (
            source >= len(training.columns)
            or not ruler.marginal.is_range.any()
            and len(ruler.low) <= _MOST_BANDS
        ):
            continue
        amounts = training.amounts(source)
        rows = np.flatnonzero(~np.isnan(amounts))
        head = rows[:_FIRST_ROWS][np.argsort(amounts[rows[:_FIRST_ROWS]], kind="stable")]
        codes = training.codes[: training.n_own, head]
        n_changes = np.count_nonzero(np.diff(codes), 1)
        may_follow = (n_changes <= sizes) & (n_changes > 0)
        for column in np.flatnonzero(~codes.all(1) & (sizes > 1)).tolist():
            present = codes[column, codes[column] > 0]
            may_follow[column] |= (
                0 < np.count_nonzero(np.diff(present)) < min(sizes[column], len(present) / 2)
            )
        for column in np.flatnonzero(may_follow & (sizes <= _MOST_BANDS)).tolist():
            if training.may_compute(column) and not training.depends_on([source], column):
                _add_bands(training, source, column, rows[np.argsort(amounts[rows])])


def _add_bands(training: TrainingTable, source: int, column: int, rows: np.ndarray) -> None:
    """`rows` are those with an amount, in its order. Nulls are holes, unless they make a band of their own."""
    codes, segments = training.codes[column, rows], np.floor(training.positions[column])
    undated = np.unique(np.delete(segments, rows))
    is_one_band = np.count_nonzero(np.diff(codes)) < np.count_nonzero(np.bincount(codes))
    if has_holes := not codes.all() and (not is_one_band or np.sum(codes == 0) < MIN_GROUP):
        rows, codes = rows[codes > 0], codes[codes > 0]
    amounts = training.amounts(source)[rows]
    firsts, counts = np.flatnonzero(np.diff(codes)) + 1, np.bincount(codes)
    if len(firsts) >= np.count_nonzero(counts) or (amounts[firsts] == amounts[firsts - 1]).any():
        return
    units, is_open = training.units.take(rows), len(undated) > 1
    if len(units) * (1 - np.sum((counts / len(rows)) ** 2)) < len(firsts) + _EVIDENCE:
        return
    if is_open and len(rows) < LEAST_COVERED * np.count_nonzero(training.codes[column]):
        return
    # A band of a few units would say where their values lie, and a range is no one value.
    if (
        units.count(codes)[codes].min() < MIN_GROUP
        or training.codecs[column].marginal.is_range[segments[rows].astype(np.intp)].any()
    ):
        return
    ruler = training.rulers[source]
    starts = np.array(
        [_roundest(low, high, ruler) for low, high in zip(amounts[firsts - 1], amounts[firsts], strict=True)]
    )
    for_null = OPEN if is_open else undated[0] if len(undated) else segments[rows[0]]
    own = np.r_[segments[rows[np.r_[0, firsts]]], for_null]
    is_hole = has_holes & (training.codes[column] == 0) & (is_open | ~np.isnan(training.amounts(source)))
    training.rules.append(
        Bands(source, column, ruler, starts, own.astype(np.intp), add_marker(training, column, is_hole))
    )


def _roundest(below: float, first: float, ruler: QuantityCodec) -> float:
    """Where a band begins: at a round number above `below`, or just past one, up to `first`."""
    periods = [3600.0, 900.0, 60.0] if getattr(ruler.form, "clock", "") == "seconds" else []
    slack = ruler.resolution / 2
    for period in (*periods, *(size * 10.0**power for power in range(12, -9, -1) for size in (5, 1))):
        border = np.floor((first + slack) / period) * period
        if border >= below - slack and period >= ruler.resolution:
            return float(border if border > below + slack else border + ruler.resolution) - slack / 1000
    return (below + first) / 2
