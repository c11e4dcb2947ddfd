"""A column that cuts a number into bands, as an age group does an age, or an hour a time of day."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.nogan2.counts.limits import Limits
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.rule import LimitsOf, Rule, Solved
from sdv_nogan2.nogan2.units import MIN_GROUP
from sdv_nogan2.rules.draft import Draft

_EVIDENCE = 25.0
"""Changes of band that a random order would add."""

_FIRST_ROWS, _MOST_BANDS = 200, 120


@dataclass(frozen=True, eq=False)
class Bands(Rule):
    source: int
    dependent: int
    ruler: QuantityCodec
    starts: np.ndarray  # (bands - 1,) the least amount of each band but the first
    segments: np.ndarray  # (bands + 1,) the dependent's, and last for a null

    @property
    def columns(self) -> Sequence[int]:
        return self.source, self.dependent

    @property
    def results(self) -> Sequence[int]:
        return (self.dependent,)

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.dependent]} is a band of {names[self.source]}"

    def _segments(self, sheet: Sheet) -> np.ndarray:
        amounts = sheet.amounts(self.source, self.ruler)
        found = self.segments[np.where(np.isnan(amounts), -1, np.searchsorted(self.starts, amounts, "right"))]
        return np.where(np.isnan(sheet.settled(self.source)), np.nan, found)

    def holds(self, sheet: Sheet) -> np.ndarray:
        return np.where(
            np.isnan(found := self._segments(sheet)), np.nan, found == sheet.settled(self.dependent) // 1
        )

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return column == self.dependent and self.source in placed

    def solve(self, column: int, sheet: Sheet) -> Solved | None:
        return (
            Solved(self._segments(sheet) + 0.5)
            if column == self.dependent and sheet.may_be_settled(self.source)
            else None
        )

    def limits(self, column: int, sheet: Sheet, limits_of: LimitsOf) -> Limits | None:
        if column != self.source or not sheet.may_be_settled(self.dependent):
            return None
        is_own = sheet.settled(self.dependent)[:, None] // 1 == self.segments[:-1]
        edges, band = np.r_[-np.inf, self.starts, np.inf].clip(*self.ruler.extent), is_own.argmax(1)
        tops = np.r_[edges[1:-1] - max(self.ruler.resolution, 1e-9), edges[-1]]
        low, high = np.where(is_own.any(1), [edges[band], tops[band]], np.nan)
        return Limits(low, high, self.ruler, is_asked=True)


def find_bands(draft: Draft, sources: Iterable[int]) -> None:
    sizes = draft.codes[: draft.n_own].max(1, initial=0)
    rulers = draft.rulers
    for source, ruler in ((column, rulers[column]) for column in sources if column in rulers):
        if (
            source >= len(draft.columns)
            or not ruler.marginal.is_range.any()
            and len(ruler.low) <= _MOST_BANDS
        ):
            continue
        amounts = draft.amounts(source)
        rows = np.flatnonzero(~np.isnan(amounts))
        head = rows[:_FIRST_ROWS][np.argsort(amounts[rows[:_FIRST_ROWS]], kind="stable")]
        n_changes = np.count_nonzero(np.diff(draft.codes[: draft.n_own, head]), 1)
        for column in np.flatnonzero(
            (n_changes <= sizes) & (sizes <= _MOST_BANDS) & (n_changes > 0)
        ).tolist():
            if draft.may_compute(column) and not draft.depends_on([source], column):
                _add_bands(draft, source, column, rows[np.argsort(amounts[rows])])


def _add_bands(draft: Draft, source: int, column: int, rows: np.ndarray) -> None:
    """`rows` are those with an amount, in its order."""
    amounts, codes = draft.amounts(source)[rows], draft.codes[column, rows]
    firsts, counts = np.flatnonzero(np.diff(codes)) + 1, np.bincount(codes)
    if len(firsts) >= np.count_nonzero(counts) or (amounts[firsts] == amounts[firsts - 1]).any():
        return
    units, segments = draft.units.take(rows), np.floor(draft.positions[column])
    holders, undated = units.count(codes), np.unique(np.delete(segments, rows))
    if len(undated) > 1 or len(units) * (1 - np.sum((counts / len(rows)) ** 2)) < len(firsts) + _EVIDENCE:
        return
    # A band of a few units would say where their values lie, and a range is no one value.
    if (
        holders[codes].min() < MIN_GROUP
        or draft.codecs[column].marginal.is_range[segments[rows].astype(np.intp)].any()
    ):
        return
    ruler = draft.rulers[source]
    starts = np.array(
        [_roundest(low, high, ruler) for low, high in zip(amounts[firsts - 1], amounts[firsts], strict=True)]
    )
    own = np.r_[segments[rows[np.r_[0, firsts]]], undated[0] if len(undated) else segments[rows[0]]]
    draft.rules.append(Bands(source, column, ruler, starts, own.astype(np.intp)))


def _roundest(below: float, first: float, ruler: QuantityCodec) -> float:
    """Where a band begins: at a round number above `below`, or just past one, up to `first`."""
    periods = [3600.0, 900.0, 60.0] if getattr(ruler.form, "clock", "") == "seconds" else []
    slack = ruler.resolution / 2
    for period in (*periods, *(size * 10.0**power for power in range(12, -9, -1) for size in (5, 1))):
        border = np.floor((first + slack) / period) * period
        if border >= below - slack and period >= ruler.resolution:
            return float(border if border > below + slack else border + ruler.resolution) - slack / 1000
    return (below + first) / 2
