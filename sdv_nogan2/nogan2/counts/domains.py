"""Which segments each row may take, when columns that this one determines are already settled."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.nogan2.counts.binning import Binning

UNSETTLED = -1


class Domains(NamedTuple):
    """Numbered sets of segments, as parallel arrays of entries, and the set that each row orders from."""

    entry_domains: np.ndarray
    entry_segments: np.ndarray
    rows: np.ndarray

    @classmethod
    def unrestricted(cls, n_segments: int, n_rows: int) -> "Domains":
        return cls(np.zeros(n_segments, np.intp), np.arange(n_segments), np.zeros(n_rows, np.intp))

    @classmethod
    def matching(cls, implied: np.ndarray, settled: np.ndarray) -> "Domains":
        """Give each row the segments whose `implied` (dependents, segments) equal its `settled` (dependents, rows).

        A dependent that is UNSETTLED in a row restricts nothing there, nor does a combination that no
        segment implies.
        """
        n_segments = implied.shape[1]
        domains, segments, rows = ([part] for part in cls.unrestricted(n_segments, settled.shape[1]))
        patterns = label_columns(settled != UNSETTLED)
        for pattern in range(patterns.max() + 1):
            members = np.flatnonzero(patterns == pattern)
            is_settled = settled[:, members[0]] != UNSETTLED
            labels = label_columns(np.hstack([implied[is_settled], settled[is_settled][:, members]]))
            offered, asked = labels[:n_segments], labels[n_segments:]
            first = domains[-1].max() + 1
            rows[0][members] = np.where(np.isin(asked, offered), first + asked, 0)
            domains.append(first + offered)
            segments.append(np.arange(n_segments))
        return cls(np.concatenate(domains), np.concatenate(segments), rows[0])

    def open_shares(self, binning: Binning) -> np.ndarray:
        """(rows, bins): the part of each bin that is on each row's domain."""
        cells = self.entry_domains * binning.n_bins + binning.bins[self.entry_segments]
        size = (self.entry_domains.max() + 1) * binning.n_bins
        shares = np.bincount(cells, np.diff(binning.marginal.edges)[self.entry_segments], size)
        return (shares.reshape(-1, binning.n_bins) / binning.shares).astype(np.float32)[self.rows]


def label_columns(matrix: np.ndarray) -> np.ndarray:
    """Number the distinct columns of a matrix of integers from -1 up, starting at 0."""
    labels = np.zeros(matrix.shape[1], np.int64)
    for row in matrix:
        labels = np.unique(labels * (int(row.max()) + 2) + row + 1, return_inverse=True)[1]
    return labels
