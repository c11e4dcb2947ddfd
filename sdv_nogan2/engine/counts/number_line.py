"""A number's bins as stretches of a line, on which a regression can place a row."""

import numpy as np

from sdv_nogan2.engine.counts import bin_kernels
from sdv_nogan2.engine.counts.bin_kernels import Placement
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.marginal import ALMOST_ONE

_FAR = 1e9  # stands for infinity


class NumberLine:
    """A column's ordinary numbers, laid end to end along one of its curves."""

    def __init__(self, binning: Binning, space: int) -> None:
        self.binning = binning
        self.segments = np.flatnonzero(~binning.apart[binning.bins])
        self.starts, self.ends = binning.curves[space].take(self.segments, axis=1)
        self.borders = np.concatenate([[-_FAR], (self.ends[:-1] + self.starts[1:]) / 2, [_FAR]])
        # A bin that stands apart gets no width.
        self.edges = self.borders[np.searchsorted(binning.bins[self.segments], np.arange(binning.n_bins + 1))]

    @property
    def widths(self) -> np.ndarray:
        """Of each bin, between the least and the greatest value."""
        return np.diff(np.clip(self.edges, self.starts[0], self.ends[-1]))

    def positions(self, points: np.ndarray) -> np.ndarray:
        """The position of the value nearest to each point."""
        index = np.clip(np.searchsorted(self.borders, points) - 1, 0, len(self.segments) - 1)
        widths = np.maximum(self.ends - self.starts, 1e-300)[index]
        fraction = np.clip(points - self.starts[index], 0, widths) / widths
        return self.segments[index] + np.minimum(fraction, ALMOST_ONE)

    def apply_masses(self, weights: np.ndarray, placement: Placement, shape: np.ndarray) -> None:
        """Multiply the `weights` of the bins by each row's probability of landing in them."""
        n_bins = self.binning.n_bins
        edges = np.full(weights.shape[1], _FAR, np.float32)
        edges[:n_bins] = self.edges[1:]
        # A bin that stands apart has no width, and takes its share instead.
        floors = np.zeros(weights.shape[1], np.float32)
        floors[:n_bins] = np.where(self.binning.apart, 1, 1e-7) * self.binning.shares
        bin_kernels.multiply_by_masses(weights, placement, edges, shape.astype(np.float32), floors)
