"""The ways in which a row finds its entry in a lookup's table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.engine.counts.limits import Limits
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.labelling import label_columns

NO_ENTRY = -1


class LookupKey:
    kind = "lookup"

    @property
    def columns(self) -> Sequence[int]:
        raise NotImplementedError

    def entries(self, encoded: EncodedTable) -> np.ndarray:
        """Each row's, or `NO_ENTRY` if it has none or its cells are not settled."""
        raise NotImplementedError

    def describe(self, names: Sequence[str]) -> str:
        return f"follows from {' and '.join(names[column] for column in self.columns)}"

    def segments(self, n_entries: int) -> np.ndarray | None:
        """(columns, entries): the segments that lead to each entry, if it goes by segments."""
        return None

    def limits(self, entries: np.ndarray) -> Limits | None:
        """The amounts that lead to each of these entries, if it goes by amounts."""
        return None


@dataclass(frozen=True)
class LabelKey(LookupKey):
    """An entry for each segment of a column: each label, each value, or each day of a date."""

    column: int

    @property
    def columns(self) -> Sequence[int]:
        return (self.column,)

    def entries(self, encoded: EncodedTable) -> np.ndarray:
        return np.nan_to_num(encoded.settled(self.column), nan=NO_ENTRY).astype(np.intp)

    def segments(self, n_entries: int) -> np.ndarray:
        return np.arange(n_entries)[None]


@dataclass(frozen=True, eq=False)
class CombinationKey(LookupKey):
    """An entry for each listed combination of labels. Any other takes the first entry that begins as it does."""

    members: list[int]
    listed: np.ndarray  # (members, entries) segments

    @property
    def columns(self) -> Sequence[int]:
        return self.members

    def entries(self, encoded: EncodedTable) -> np.ndarray:
        settled = np.array([LabelKey(member).entries(encoded) for member in self.members])
        n_entries = self.listed.shape[1]
        found = np.full(encoded.n_rows, NO_ENTRY)
        for depth in range(1, len(self.members) + 1):
            labels = label_columns(np.hstack([self.listed[:depth], settled[:depth]]))
            firsts = np.full(labels.max() + 1, NO_ENTRY)
            firsts[labels[:n_entries][::-1]] = np.arange(n_entries)[::-1]
            closer = firsts[labels[n_entries:]]
            found = np.where(closer == NO_ENTRY, found, closer)
        return np.where((settled == NO_ENTRY).any(0), NO_ENTRY, found)

    def segments(self, n_entries: int) -> np.ndarray:
        return self.listed


@dataclass(frozen=True, eq=False)
class BandKey(LookupKey):
    """An entry for each range of a number, and a last one for its null."""

    column: int
    ruler: QuantityCodec
    starts: np.ndarray  # (bands - 1,) the least amount of each band but the first

    kind = "bands"

    @property
    def columns(self) -> Sequence[int]:
        return (self.column,)

    @property
    def n_bands(self) -> int:
        return len(self.starts) + 1

    def bands_of(self, amounts: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(amounts), self.n_bands, np.searchsorted(self.starts, amounts, "right"))

    def entries(self, encoded: EncodedTable) -> np.ndarray:
        bands = self.bands_of(encoded.amounts(self.column, self.ruler))
        return np.where(np.isnan(encoded.settled(self.column)), NO_ENTRY, bands)

    def describe(self, names: Sequence[str]) -> str:
        return f"is a band of {names[self.column]}"

    def limits(self, entries: np.ndarray) -> Limits:
        edges = np.r_[-np.inf, self.starts, np.inf].clip(*self.ruler.extent)
        # The null's entry, which is last, has no limits. Nor then has `NO_ENTRY`.
        lows = np.r_[edges[:-1], np.nan]
        highs = np.r_[edges[1:-1] - max(self.ruler.resolution, 1e-9), edges[-1], np.nan]
        return Limits(lows[entries], highs[entries], self.ruler, is_asked=True)
