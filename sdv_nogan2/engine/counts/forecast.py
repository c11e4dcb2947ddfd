"""Each training row's probability of each bin, beside the bin that it has."""

from collections.abc import Iterator

import numpy as np

from sdv_nogan2.engine.counts import bin_kernels
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.lanes import zeros

_TILE_CELLS = 1 << 17  # few enough to stay in the processor's cache


class Forecast:
    """`probabilities` is (rows, whole vectors) float32, and changes in place. Contexts are uint8.

    A change waits for the next reading, and both then go tile by tile, so that each row leaves memory once.
    """

    def __init__(self, binning: Binning, bins: np.ndarray, probabilities: np.ndarray) -> None:
        self.binning = binning
        self.bins = bins
        self._probabilities = probabilities
        self.width = probabilities.shape[1]
        self.everyone = np.zeros(len(bins), np.uint8)  # one context for all the rows
        self._changes: list[tuple[np.ndarray, np.ndarray]] = []

    def pad(self, table: np.ndarray) -> np.ndarray:
        """A (contexts, bins) table in whole vectors."""
        whole = np.zeros((len(table), self.width), np.float32)
        whole[:, : table.shape[1]] = table
        return whole

    def reweigh(self, contexts: np.ndarray, ratios: np.ndarray) -> None:
        """Multiply each row by its context's `ratios`."""
        self._changes.append((contexts, self.pad(ratios)))

    def _tiles(self) -> Iterator[tuple[slice, np.ndarray]]:
        """The rows and probabilities of each tile, with the waiting changes applied. Read it to the end."""
        changes = self._changes
        self._changes = []
        n_rows = _TILE_CELLS // self.width
        sums = np.empty(n_rows, np.float32)
        for first in range(0, len(self.bins), n_rows):
            rows = slice(first, first + n_rows)
            tile = self._probabilities[rows]
            for contexts, ratios in changes:
                bin_kernels.reweigh(tile, contexts[rows], ratios, sums)
            yield rows, tile

    def tally(self, contexts: np.ndarray, n_contexts: int, halves: np.ndarray) -> np.ndarray:
        """(2 halves, observed then expected, contexts, whole vectors)."""
        counts = zeros(2, 2, n_contexts, self.width)
        for rows, tile in self._tiles():
            bin_kernels.tally(tile, self.bins[rows], halves[rows], contexts[rows], counts)
        return counts

    def write_errors(self, directions: np.ndarray, window: slice, gradients: np.ndarray) -> float:
        """Write the `window` of `gradients` as `project_errors` does. Returns the largest variance of any direction."""
        squares = zeros(gradients.shape[1])
        for rows, tile in self._tiles():
            if rows.start < window.stop and rows.stop > window.start:
                bin_kernels.project_errors(tile, self.bins[rows], directions, gradients[rows], squares)
        return float(squares[:-1].max() / squares[-1])

    def expect(self, scores: np.ndarray) -> np.ndarray:
        """Each row's expectation of each of the (scores, whole vectors) `scores`."""
        return np.concatenate([[tile @ score for score in scores] for _, tile in self._tiles()], axis=1)

    def log_likelihood(self, n_rows: int) -> float:
        """The mean over so many leading rows."""
        bins = self.bins[:n_rows]
        return float(np.log(self.probabilities()[np.arange(len(bins)), bins] + 1e-12).mean())

    def probabilities(self) -> np.ndarray:
        """All of them, with the waiting changes applied."""
        for _ in self._tiles():
            pass
        return self._probabilities
