"""A block too large to solve at once, such as a region, in batches that each meet a part of its wide controls.

A batch is a random sample of the zones, so all batches need much the same adjustment, as one solve would give
them. Its part is what its own controls predict, by a regression over the sample's households, plus its share of
what such predictions leave of the target. Whatever a batch misses, the later ones make up.
"""

from collections.abc import Callable, Iterator

import numpy as np

from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.population.blocks import Kinds, Setup, ZoneBlock, ZoneFit, likely_sizes, tied_zones

MAX_BLOCK_ENTRIES = 5_000_000
"""The most entries of a matrix that is solved at once."""

BATCH_ENTRIES = 500_000

BlockFitter = Callable[[ZoneBlock, Setup, np.ndarray], Iterator[ZoneFit]]
"""Its last argument is what the rounding of earlier batches left short of each target."""


def in_batches(block: ZoneBlock, setup: Setup, fit: BlockFitter) -> Iterator[ZoneFit]:
    """`fit` the block whole if it is small enough, and otherwise batch by batch."""
    entries = np.array([setup.areas[area].incidence.nnz for area in block.areas])
    groups, is_wide = _small_groups(block, setup, entries)
    owed = np.zeros(len(block.targets))
    if len(groups) == 1:
        yield from fit(block, setup, owed)
        return

    sizes = likely_sizes(block, setup)
    predicted = _predictions(block, setup, is_wide, sizes)
    rows = block.rows[:, is_wide]
    may_be_negative = _may_be_negative(block, setup)
    made = np.zeros(len(block.targets))
    is_waiting = np.ones(len(sizes), bool)

    def by_target(values: np.ndarray, zones: np.ndarray) -> np.ndarray:
        """Values for (zones, wide controls), summed over some zones."""
        own = np.broadcast_to(values, rows.shape)[zones]
        return np.bincount(rows[zones].ravel(), own.ravel(), len(made))

    for batch in _batches(groups, entries):
        shares = by_target(sizes[:, None], batch) / np.maximum(by_target(sizes[:, None], is_waiting), 1e-300)
        wide = np.unique(rows[batch])
        # The target and both ends of its interval are parted alike.
        ends = np.array([block.targets, block.figures.low, block.figures.high])
        remaining = (ends - made)[:, wide]
        unpredicted = remaining - by_target(predicted, is_waiting)[wide]
        parts = by_target(predicted, batch)[wide] + np.maximum(shares[wide], 1e-300) * unpredicted
        ends[:, wide] = np.where(may_be_negative[wide], parts, np.clip(parts, 0, np.maximum(remaining, 0)))
        is_waiting[batch] = False

        part = block._replace(figures=Figures(*ends)).part(batch)
        for zone_fit in fit(part, setup, owed[np.unique(block.rows[batch])]):
            own = rows[np.searchsorted(block.zones, zone_fit.zone)]
            made[own] += zone_fit.fitted[is_wide]
            owed[own] += (zone_fit.fitted - zone_fit.achieved)[is_wide]
            yield zone_fit


def _small_groups(block: ZoneBlock, setup: Setup, entries: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """Set aside the controls of the largest areas until the zones that are still tied can be solved at once.

    Returns those groups of zones, and marks the controls that were set aside: the wide ones.
    """
    for tier in range(setup.tiers.max(), -1, -1):
        is_wide = setup.tiers > tier
        groups = tied_zones(block.rows[:, ~setup.is_local & ~is_wide])
        if max(entries[group].sum() for group in groups) <= MAX_BLOCK_ENTRIES:
            break
    return groups, is_wide


def _may_be_negative(block: ZoneBlock, setup: Setup) -> np.ndarray:
    """Marks the targets to which some household adds a negative amount."""
    marks = np.zeros(len(block.targets), bool)
    for area in np.unique(block.areas):
        incidence = setup.areas[area].incidence
        controls = np.unique(incidence.indices[incidence.data < 0])
        marks[block.rows[:, controls]] = True
    return marks


def _batches(groups: list[np.ndarray], entries: np.ndarray) -> list[np.ndarray]:
    """Deal the groups of zones into batches. The order is fixed, so that weights need no seed."""
    shuffled = [groups[place] for place in np.random.default_rng(0).permutation(len(groups))]
    n_batches = min(int(entries.sum()) // BATCH_ENTRIES + 1, len(groups))
    return [np.sort(np.concatenate(shuffled[start::n_batches])) for start in range(n_batches)]


def _predictions(block: ZoneBlock, setup: Setup, is_wide: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(zones, wide controls): what each would add, were only its other controls met by linear calibration."""
    rows = block.rows[:, ~is_wide]
    tied_sizes = np.bincount(rows.ravel(), np.repeat(sizes, rows.shape[1]))
    own = block.targets[rows] * sizes[:, None] / np.maximum(tied_sizes[rows], 1e-300)
    predicted = np.empty((len(sizes), np.count_nonzero(is_wide)))
    for area in np.unique(block.areas):
        kinds = setup.areas[area]
        zones = block.areas == area
        # A free control is expected at its share of the sample.
        expected = np.outer(sizes[zones], (kinds.incidence @ kinds.weights / kinds.weights.sum())[~is_wide])
        predicted[zones] = np.where(np.isnan(own[zones]), expected, own[zones]) @ _regression(kinds, is_wide)
    return predicted


def _regression(kinds: Kinds, is_wide: np.ndarray) -> np.ndarray:
    """(other controls, wide controls): the coefficients of weighted least squares over an area's households."""
    products = (kinds.incidence.multiply(kinds.weights[None]) @ kinds.incidence.T).toarray()[~is_wide]
    gram = products[:, ~is_wide]
    scales = np.sqrt(gram.diagonal())[:, None] + 1e-100
    scaled = np.linalg.lstsq(gram / scales / scales.T, products[:, is_wide] / scales, rcond=1e-10)[0]
    return scaled / scales
