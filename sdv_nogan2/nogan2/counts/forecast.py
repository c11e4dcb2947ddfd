"""Each training row's probability of each bin, beside the bin that it has."""

import numpy as np

from sdv_nogan2.nogan2.counts import bin_kernels
from sdv_nogan2.nogan2.counts.binning import Binning
from sdv_nogan2.nogan2.counts.lanes import zeros


class Forecast:
    """`probabilities` is (rows, whole vectors) float32, and changes in place. Contexts are uint8."""

    def __init__(self, binning: Binning, bins: np.ndarray, probabilities: np.ndarray) -> None:
        self.binning, self.bins, self.probabilities = binning, bins, probabilities
        self.width = probabilities.shape[1]
        self.everyone = np.zeros(len(bins), np.uint8)

    def pad(self, table: np.ndarray) -> np.ndarray:
        """A (contexts, bins) table in whole vectors."""
        whole = zeros(len(table), self.width)
        whole[:, : table.shape[1]] = table
        return whole

    def reweigh(self, contexts: np.ndarray, ratios: np.ndarray) -> None:
        """Multiply each row by its context's `ratios`."""
        bin_kernels.reweigh(
            self.probabilities,
            contexts,
            ratios if ratios.shape[1] == self.width and ratios.dtype == np.float32 else self.pad(ratios),
        )

    def tally(self, contexts: np.ndarray, n_contexts: int, halves: np.ndarray) -> np.ndarray:
        """(2 halves, observed then expected, contexts, whole vectors)."""
        counts = zeros(2, 2, n_contexts, self.width)
        bin_kernels.tally(self.probabilities, self.bins, halves, contexts, counts)
        return counts

    def log_likelihood(self, n_rows: int) -> float:
        """The mean over so many leading rows."""
        bins = self.bins[:n_rows]
        return float(np.log(self.probabilities[np.arange(len(bins)), bins] + 1e-12).mean())
