"""The arithmetic's inputs, as NumPy arrays, so that any Dask worker can take them.

Households that count the same towards every control are one *kind*. A zone's unknowns are the weights of
the kinds in its sample area. Zones tied by the controls of a larger area are one *block*.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sdv_nogan2.ipf.divergence import Bounds
from sdv_nogan2.ipf.figures import Figures


class Kinds(NamedTuple):
    """The kinds of household in one sample area."""

    incidence: sparse.csc_array
    """Controls by kinds: what one household adds to each control."""
    weights: np.ndarray
    """The design weight of each kind."""
    households: np.ndarray
    """Positions in the sample, ordered by kind."""
    household_kinds: np.ndarray
    household_shares: np.ndarray
    """Each household's share of its kind's weight."""
    household_ends: np.ndarray
    """The running sum of the shares, which is exactly k + 1 at the end of kind k."""


class Setup(NamedTuple):
    """What all blocks share."""

    areas: list[Kinds]
    importance: np.ndarray
    """For each control."""
    units: np.ndarray
    """For each control, the miss that rounding may leave."""
    tiers: np.ndarray
    """For each control, the place of its geography, from 0 for the finest."""
    beta: float
    bounds: Bounds | None
    entropy: int | None
    """The root of each zone's random stream, or None for weights that are not rounded."""

    @property
    def is_local(self) -> np.ndarray:
        return self.tiers == 0


class ZoneBlock(NamedTuple):
    """Zones that are fitted together."""

    zones: np.ndarray
    areas: np.ndarray
    """For each zone, its sample area."""
    sizes: np.ndarray
    """For each zone, its number of households, or NaN if no control implies it."""
    rows: np.ndarray
    """Zones by controls: the entry of `targets` that each counts towards."""
    figures: Figures

    @property
    def targets(self) -> np.ndarray:
        return self.figures.targets

    def part(self, members: np.ndarray) -> "ZoneBlock":
        """Some of its zones, with just the targets that they count towards, in the same order."""
        own, rows = np.unique(self.rows[members], return_inverse=True)
        shape = len(members), self.rows.shape[1]
        return ZoneBlock(
            self.zones[members],
            self.areas[members],
            self.sizes[members],
            rows.reshape(shape),
            self.figures[own],
        )


class ZoneFit(NamedTuple):
    """The households of one of the finest zones."""

    zone: int
    fitted: np.ndarray
    """For each control, what the weights add up to."""
    achieved: np.ndarray
    """The same for the output, which may be rounded."""
    households: np.ndarray
    """Positions in the sample, repeated if rounded."""
    weights: np.ndarray | None


def tied_zones(shared_rows: np.ndarray) -> list[np.ndarray]:
    """Groups of zones that are linked by a shared target."""
    # A graph with a node for each zone and then for each target, and an edge from a zone to each of its targets.
    n_zones, n_shared = shared_rows.shape
    n_nodes = n_zones + shared_rows.max(initial=0) + 1
    zone_nodes = np.repeat(np.arange(n_zones), n_shared)
    target_nodes = n_zones + shared_rows.ravel()
    graph = sparse.coo_array((np.ones(shared_rows.size), (zone_nodes, target_nodes)), (n_nodes, n_nodes))
    groups = connected_components(graph, directed=False)[1][:n_zones]
    return list(pd.Series(groups).groupby(groups).indices.values())


def likely_sizes(block: ZoneBlock, setup: Setup) -> np.ndarray:
    """Each zone's number of households, or a guess from its controls where none implies it."""
    sizes = block.sizes.copy()
    for zone in np.flatnonzero(np.isnan(sizes)):
        kinds = setup.areas[block.areas[zone]]
        targets = block.targets[block.rows[zone]]
        per_household = kinds.incidence @ kinds.weights / kinds.weights.sum()
        telling = setup.is_local & (per_household * targets > 0)
        sizes[zone] = np.median(targets[telling] / per_household[telling]) if telling.any() else 0
    return sizes
