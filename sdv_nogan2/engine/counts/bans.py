"""The kinds of value that each row should not take.

Unlike a domain, a ban only reweighs the row's bins. So the column's values are still dealt out as a whole, and keep
their marginal. A row that ends with a banned value all the same is drawn again.
"""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine.counts.binning import Binning

MAX_STATES = 32
"""One for each bit of a mask."""


class Bans(NamedTuple):
    states: np.ndarray  # (segments,) the kind of value in each, from 0 to MAX_STATES - 1
    masks: np.ndarray  # (rows,) uint32, with a bit set for each banned state

    def intersect(self, other: "Bans") -> "Bans":
        """What both allow. All the bans on one column have the same states."""
        return Bans(self.states, self.masks | other.masks)

    def open_shares(self, binning: Binning, rows: np.ndarray) -> np.ndarray:
        """(rows, bins): the part of each bin that these rows may take."""
        cells = self.states.astype(np.intp) * binning.n_bins + binning.bins
        shares = np.bincount(cells, np.diff(binning.marginal.edges), MAX_STATES * binning.n_bins)
        shares = shares.reshape(MAX_STATES, -1) / binning.shares
        masks, places = np.unique(self.masks[rows], return_inverse=True)
        is_allowed = (masks[:, None] >> np.arange(MAX_STATES, dtype=np.uint32)) & 1 == 0
        return (is_allowed @ shares).astype(np.float32)[places]
