"""Keep a lookup in samples."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.counts.limits import Limits
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import LimitsOf, Rule, Solved
from sdv_nogan2.rules.combinations import Combinations
from sdv_nogan2.rules.helpers import NULL
from sdv_nogan2.rules.lookups.keys import NO_ENTRY, LabelKey, LookupKey

OPEN = -1
"""In place of a dependent's segment: any at all."""

_MARKED = 1.5
_UNMARKED = 0.5
"""The positions of true and false in a marker."""


@dataclass(frozen=True, eq=False)
class Lookup(Rule):
    """The dependent is null where the `marker` is true, and else the `exception`, and else its key's entry.

    If that leaves some rows open, the dependent has a model too.
    """

    key: LookupKey
    dependent: int
    segments: np.ndarray  # the dependent's for each entry, or OPEN
    least: int = 1  # units that must share a value for it to be passed on, if any value has fewer
    rare: Sequence[int] = ()  # labels that too few units hold to be passed on
    leads: bool = False  # the dependent is drawn first, so that earlier columns can bear on it
    marker: int | None = None
    exception: int | None = None
    share: float = 1.0
    amounts: np.ndarray | None = None  # each entry's, where the dependent's segments do not tell them apart
    codecs: dict[int, Codec] = field(default_factory=dict)  # those that `amounts` and `exception` need

    @property
    def kind(self) -> str:
        return self.key.kind

    @cached_property
    def columns(self) -> Sequence[int]:
        return *self.key.columns, self.dependent, *self.helpers

    @property
    def results(self) -> Sequence[int]:
        if self.leads:
            return ()
        return (self.dependent,)

    @property
    def helpers(self) -> Sequence[int]:
        return [helper for helper in (self.marker, self.exception) if helper is not None]

    def describe(self, names: Sequence[str]) -> str:
        text = f"{names[self.dependent]} {self.key.describe(names)}"
        if self.least > 1:
            text += f", wherever {self.least} units share the value"
        return text

    def _look_up(self, encoded: EncodedTable) -> Solved:
        """The dependent as the table alone gives it."""
        entries = self.key.entries(encoded)
        segments = self.segments[entries]
        is_open = (entries == NO_ENTRY) | (segments == OPEN)
        positions = np.where(is_open, np.nan, segments + 0.5)
        if self.amounts is None:
            return Solved(positions)
        return Solved(positions, np.where(is_open, np.nan, self.amounts[entries]))

    # Checks of whole rows

    def holds(self, encoded: EncodedTable) -> np.ndarray:
        given = self._look_up(encoded)
        if given.amounts is None:
            is_kept = self._has_segments(given, encoded)
        else:
            own = encoded.amounts(self.dependent, self.codecs[self.dependent])
            is_kept = np.isclose(given.amounts, own, rtol=1e-9, equal_nan=True)
        return np.where(self._applies(given, encoded), is_kept, np.nan)

    def breaks(self, encoded: EncodedTable) -> np.ndarray | None:
        if self.exception is not None:
            return None
        given = self._look_up(encoded)
        return self._applies(given, encoded) & ~self._has_segments(given, encoded)

    def _applies(self, given: Solved, encoded: EncodedTable) -> np.ndarray:
        applies = ~np.isnan(given.positions)
        if self.marker is not None:
            applies &= ~(encoded.settled(self.dependent) < 1)
        return applies

    def _has_segments(self, given: Solved, encoded: EncodedTable) -> np.ndarray:
        return np.floor(given.positions) == np.floor(encoded.settled(self.dependent))

    # Solving for one column

    def _needs(self, column: int) -> list[int]:
        if column == self.marker:
            return [self.dependent]
        return [other for other in self.columns if other != column]

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return column not in self.key.columns and all(other in placed for other in self._needs(column))

    def fixes(self, column: int, placed: Collection[int]) -> bool:
        if not self.solves(column, placed):
            return False
        return column == self.marker or self.exception is not None or OPEN not in self.segments

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        if column in self.key.columns or not all(map(encoded.may_be_settled, self._needs(column))):
            return None
        if column == self.marker:
            return self._marks(encoded)
        solved = self._look_up(encoded)
        if column == self.exception:
            needs_none = self._has_segments(solved, encoded) & self.codecs[column].has_null
            solved = Solved(np.where(needs_none, NULL, np.nan))
        elif self.exception is not None:
            solved = self._with_exceptions(solved, self.exception, encoded)
        if self.marker is not None:
            solved = _with_holes(solved, encoded.settled(self.marker))
        return solved

    def _marks(self, encoded: EncodedTable) -> Solved:
        """The marker, in the rows whose dependent is settled, or held to a range that has no null."""
        own = encoded.settled(self.dependent)
        has_value = own >= 1
        if self.dependent in encoded.bounds:
            has_value |= encoded.bounds[self.dependent][0] >= 1
        return Solved(np.select([own < 1, has_value], [_MARKED, _UNMARKED], np.nan))

    def _with_exceptions(self, given: Solved, exception: int, encoded: EncodedTable) -> Solved:
        codec = self.codecs[self.dependent]
        drawn = encoded.settled(exception)
        values = self.codecs[exception].decode(np.nan_to_num(drawn))
        rows = values.notna().to_numpy() & ~np.isnan(drawn)
        positions, amounts = given
        positions[rows] = codec.encode(values[rows])
        positions[np.isnan(drawn)] = np.nan
        if amounts is not None:
            amounts[rows] = codec.amounts(values[rows])
        return Solved(positions, amounts)

    # Restricting a column that is drawn

    def strays(self, column: int) -> Sequence[int]:
        if column == self.dependent:
            return self.rare
        return ()

    def implied(self, column: int) -> Sequence[np.ndarray]:
        if self.key == LabelKey(column) and self.exception is None:
            return [self.segments - self.segments.min(initial=0)]
        return []

    def nulls(self, column: int, encoded: EncodedTable) -> np.ndarray | None:
        if column == self.exception:
            return self._nulls_of_exception(encoded)
        if column == self.dependent and self.marker is not None:
            # An open row is null only as a hole.
            is_open = np.isnan(self._look_up(encoded).positions)
            return np.where(is_open, np.floor(encoded.settled(self.marker)), np.nan)
        return None

    def _nulls_of_exception(self, encoded: EncodedTable) -> np.ndarray:
        """A row without an entry is an exception. No other row with all its keys is, unless a real one was."""
        keys = np.array([encoded.settled(column) for column in self.key.columns])
        nulls = np.full(encoded.n_rows, np.nan)
        if self.share == 1:
            firsts = [[encoded.binnings[column].marginal.has_null] for column in self.key.columns]
            nulls[(keys >= firsts).all(0)] = 1
        nulls[~np.isnan(keys).any(0) & np.isnan(self._look_up(encoded).positions)] = 0
        if self.marker is not None:
            nulls[encoded.settled(self.marker) > 1] = 1
        return nulls

    def domains(self, column: int, encoded: EncodedTable) -> Domains | None:
        if not self._is_backwards(column, encoded) or self._combinations is None:
            return None
        return self._combinations.domains(column, encoded)

    def limits(self, column: int, encoded: EncodedTable, limits_of: LimitsOf) -> Limits | None:
        if not self._is_backwards(column, encoded) or self._combinations is not None:
            return None
        is_own = np.floor(encoded.settled(self.dependent))[:, None] == self.segments
        return self.key.limits(np.where(is_own.any(1), is_own.argmax(1), NO_ENTRY))

    def _is_backwards(self, column: int, encoded: EncodedTable) -> bool:
        """Whether a key is being drawn for a dependent that may be settled already, and then restricts it."""
        return column in self.key.columns and encoded.may_be_settled(self.dependent)

    @cached_property
    def _combinations(self) -> Combinations | None:
        """Of the keys' segments and the dependent's. None for a key that goes by amounts."""
        keys = self.key.segments(len(self.segments))
        if keys is None:
            return None
        entries = np.flatnonzero(self.segments != OPEN)
        given = self.segments[entries]
        if self.exception is None:
            open_entries, anything = np.meshgrid(np.flatnonzero(self.segments == OPEN), np.unique(given))
            entries = np.append(entries, open_entries)
            given = np.append(given, anything)
        allowed = np.vstack([keys[:, entries], given])
        if self.marker is not None:
            # A hole may have any keys, and what is not listed restricts nothing.
            allowed = allowed[:, given > 0]
        return Combinations([*self.key.columns, self.dependent], allowed)


def _with_holes(solved: Solved, marks: np.ndarray) -> Solved:
    """A hole is null, and so is its exception."""
    positions = np.select([marks > 1, marks < 1], [NULL, solved.positions], np.nan)
    if solved.amounts is None:
        return Solved(positions)
    return Solved(positions, np.where(marks < 1, solved.amounts, np.nan))
