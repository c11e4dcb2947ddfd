"""A column that another gives: how it is drawn, and which of its values are passed on.

A *hole* is a null that the other column does not account for, as when a cell was simply left empty. A helper,
the *marker*, is true in those rows. It is drawn like any column, so holes keep their share and their causes.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, Formatting, QuantityCodec
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Rule, Solved
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.rules.training_table import TrainingTable

OPEN = -1
"""In place of a dependent's segment: any at all."""

LEAST_COVERED = 0.5
"""Of a dependent's values, the share that must have the source beside them."""


def add_marker(training: TrainingTable, column: int, is_hole: np.ndarray) -> int | None:
    if not is_hole.any():
        return None
    marks = pd.Series(is_hole, name=f"{training.names[column]} is null")
    return training.add(marks, CategoryCodec.fit(marks))


def marks_of(dependent: int, encoded: EncodedTable) -> Solved:
    """The marker, in the rows whose dependent is settled, or held to a range that has no null."""
    own = encoded.settled(dependent)
    lowest = encoded.bounds[dependent][0] if dependent in encoded.bounds else own
    return Solved(np.select([own < 1, (own >= 1) | (lowest >= 1)], [1.5, 0.5], np.nan))


class Dependency(Rule):
    """The first of its columns gives the dependent. If it leaves some rows open, the dependent has a model too."""

    dependent: int
    segments: np.ndarray
    marker: int | None

    @property
    def helpers(self) -> Sequence[int]:
        return () if self.marker is None else (self.marker,)

    def _entries(self, encoded: EncodedTable) -> np.ndarray:
        """Each row's place in `segments`."""
        raise NotImplementedError

    def _given(self, encoded: EncodedTable) -> np.ndarray:
        """The dependent's segment in each row, or NaN."""
        found = self.segments[self._entries(encoded)]
        return np.where(np.isnan(encoded.settled(self.columns[0])) | (found < 0), np.nan, found)

    def holds(self, encoded: EncodedTable) -> np.ndarray:
        given, own = self._given(encoded), np.floor(encoded.settled(self.dependent))
        return np.where(np.isnan(given) | (self.marker is not None) & (own == 0), np.nan, given == own)

    def breaks(self, encoded: EncodedTable) -> np.ndarray:
        return self.holds(encoded) == 0

    def _needs(self, column: int) -> list[int]:
        return [self.dependent] if column == self.marker else [self.columns[0], *self.helpers]

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return column in (self.dependent, self.marker) and all(j in placed for j in self._needs(column))

    def fixes(self, column: int, placed: Collection[int]) -> bool:
        return self.solves(column, placed) and (column == self.marker or OPEN not in self.segments)

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        if column not in (self.dependent, self.marker) or not all(
            map(encoded.may_be_settled, self._needs(column))
        ):
            return None
        if column == self.marker:
            return marks_of(self.dependent, encoded)
        given = self._given(encoded) + 0.5
        if self.marker is None:
            return Solved(given)
        marks = encoded.settled(self.marker)
        return Solved(np.select([marks > 1, marks < 1], [0.5, given], np.nan))

    def nulls(self, column: int, encoded: EncodedTable) -> np.ndarray | None:
        """An open row is null only as a hole."""
        if column != self.dependent or self.marker is None:
            return None
        return np.where(np.isnan(self._given(encoded)), encoded.settled(self.marker) // 1, np.nan)


def fit_dependent(
    keys: np.ndarray, n_keys: int, column: pd.Series, codec: Codec, units: Units, least: int
) -> tuple[Codec, np.ndarray, np.ndarray, np.ndarray] | None:
    """A codec for `column`, its segment for each key and for each row, and the rows that are holes.

    None unless `keys` determine it wherever it is present. A value is passed on if at `least` so many units hold it.
    """
    codes = pd.factorize(column)[0] + 1
    witnesses, present = np.full(n_keys, -1), np.flatnonzero(codes)
    witnesses[keys] = np.arange(len(keys))
    witnesses[keys[present]] = present
    is_hole = codes[witnesses[keys]] != codes
    if codes[is_hole].any():
        return None
    # A smoothed key can take a value that no row has. It follows its neighbour.
    seen = np.flatnonzero(witnesses >= 0)
    witnesses = witnesses[seen[np.searchsorted(seen, np.arange(n_keys)).clip(max=len(seen) - 1)]]
    values = column.iloc[witnesses].reset_index(drop=True)
    is_rare = (units.count(codes) < least)[codes[witnesses]] & values.notna().to_numpy()
    if is_rare.all():
        return None
    if is_rare.any():
        values.iloc[np.flatnonzero(is_rare)] = _stand_ins(values[is_rare], values[~is_rare], codec).array
    if isinstance(codec, QuantityCodec):
        passed = values.iloc[np.r_[keys[~is_hole], np.setdiff1d(np.arange(n_keys), seen)]]
        codec = QuantityCodec.exact(passed, codec.form)
        codec = replace(codec, n_nulls=codec.n_nulls + int(is_hole.sum()))
    segments = codec.encode(values).astype(np.intp)
    return codec, segments, segments[keys] * ~is_hole, is_hole


def _stand_ins(rare: pd.Series, shared: pd.Series, codec: Codec) -> pd.Series:
    """A value for each key of a rare one. Nothing in the choice depends on which key had which.

    Enough rare values hide among each other: labels are dealt out afresh, and numbers drawn from their smoothed
    distribution. Fewer give way to shared values.
    """
    rng = np.random.default_rng(0)
    if rare.nunique() < MIN_GROUP:
        return shared.iloc[rng.integers(len(shared), size=len(rare))]
    if isinstance(codec, CategoryCodec):
        return codec.decode(rng.permutation(np.sort(codec.encode(rare))))
    distinct = rare.drop_duplicates()
    smoothed = QuantityCodec.fit(distinct, codec.form, Units.single(len(distinct)), Formatting())
    return smoothed.decode(smoothed.marginal.quantiles((rng.permutation(len(rare)) + 0.5) / len(rare)))
