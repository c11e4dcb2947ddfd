"""Which segments of a column each row may take: its *domain*, as constraint solvers call it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.labelling import label_columns


class Domains(NamedTuple):
    """Numbered sets of segments, as parallel arrays of entries. Set 0 holds every segment."""

    entry_domains: np.ndarray
    entry_segments: np.ndarray
    rows: np.ndarray  # each row's set

    @classmethod
    def unrestricted(cls, n_segments: int, n_rows: int) -> "Domains":
        return cls(np.zeros(n_segments, np.intp), np.arange(n_segments), np.zeros(n_rows, np.intp))

    @classmethod
    def matching(cls, allowed: np.ndarray, settled: np.ndarray, n_segments: int) -> "Domains":
        """Give each row the segments that go with its `settled` (other columns, rows) positions.

        `allowed` is (1 + other columns, combinations) segments, this column's first. A NaN in `settled`
        restricts nothing, nor does a combination that is not listed.
        """
        own = allowed[0]
        others = allowed[1:]
        settled = np.nan_to_num(settled, nan=-1).astype(np.intp)
        entries = [np.arange(n_segments)]  # each is a set's number times `n_segments`, plus a segment
        rows = np.zeros(settled.shape[1], np.intp)
        patterns = label_columns(settled >= 0)
        for pattern in range(patterns.max() + 1):
            members = np.flatnonzero(patterns == pattern)
            is_settled = settled[:, members[0]] >= 0
            if is_settled.any():
                labels = label_columns(np.hstack([others[is_settled], settled[is_settled][:, members]]))
                n_sets = entries[-1].max() // n_segments + 1
                offered, asked = np.split(labels + n_sets, [len(own)])
                rows[members] = np.where(np.isin(asked, offered), asked, 0)
                entries.append(np.unique(offered * n_segments + own))
        return cls(*np.divmod(np.concatenate(entries), n_segments), rows)

    @classmethod
    def between(cls, bounds: np.ndarray, n_segments: int) -> "Domains":
        """The whole segments within (2, rows) positions, NaN for none."""
        ends = np.where(np.isnan(bounds), [[0], [n_segments]], bounds).astype(np.intp)
        ends, rows = np.unique(np.c_[[0, n_segments], ends], axis=1, return_inverse=True)
        stretches = [np.arange(n_segments), *(np.arange(*pair) for pair in ends.T)]
        domains = np.repeat(np.arange(len(stretches)), list(map(len, stretches)))
        return cls(domains, np.concatenate(stretches), rows.ravel()[1:] + 1)

    def _matrix(self) -> sparse.csr_array:
        """(sets, segments): whether each set holds each segment."""
        return sparse.csr_array((np.ones(len(self.entry_domains), bool), self[:2]))

    def intersect(self, other: "Domains") -> "Domains":
        """Where the two have nothing in common, this one stands."""
        pairs, rows = np.unique(np.c_[[0, 0], [self.rows, other.rows]], axis=1, return_inverse=True)
        ours = self._matrix()[pairs[0]]
        both = ours.multiply(other._matrix()[pairs[1]])
        is_empty = both.sum(axis=1) == 0
        domains, segments = (both + ours.multiply(is_empty[:, None])).nonzero()
        return Domains(domains.astype(np.intp), segments.astype(np.intp), rows.ravel()[1:])

    def keys(self) -> tuple[np.ndarray, np.ndarray]:
        """A key for each row, and in order each sum of a key and a segment that its rows may take."""
        n_segments = self.entry_segments.max() + 1
        return self.rows * n_segments, np.sort(self.entry_domains * n_segments + self.entry_segments)

    def allower(self) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """A test of whether each of some rows may take a segment."""
        keys, allowed = self.keys()
        entries = pd.Index(allowed).unique()
        return lambda rows, segments: entries.get_indexer(keys[rows] + segments) >= 0

    def draw(self, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A segment for each row, in proportion to the column's `counts`."""
        order = np.argsort(self.entry_domains, kind="stable")
        segments = self.entry_segments[order]
        edges = np.r_[0, np.cumsum(counts[segments])]
        sets = self.entry_domains[order]
        low = edges[np.searchsorted(sets, self.rows)]
        high = edges[np.searchsorted(sets, self.rows + 1)]
        points = low + (high - low) * rng.uniform(0.001, 0.999, len(low))
        return segments[np.searchsorted(edges, points) - 1]

    def open_shares(self, binning: Binning) -> np.ndarray:
        """(rows, bins): the part of each bin that is in each row's domain."""
        cells = self.entry_domains * binning.n_bins + binning.bins[self.entry_segments]
        size = (self.entry_domains.max() + 1) * binning.n_bins
        shares = np.bincount(cells, np.diff(binning.marginal.edges)[self.entry_segments], size)
        return (shares.reshape(-1, binning.n_bins) / binning.shares).astype(np.float32)[self.rows]
