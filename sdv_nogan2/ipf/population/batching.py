"""A block too large to solve at once, such as a region, in batches that each meet a part of its wide controls.

A batch is a random sample of the zones, so all batches need much the same adjustment, as one solve would give
them. Its part is what its own controls predict, by a regression over the sample's households, plus its share of
what such predictions leave of the target. Whatever a batch misses, the later ones make up.
"""

from collections.abc import Callable, Iterator

import numpy as np

from sdv_nogan2.ipf.population.blocks import Kinds, Setup, ZoneBlock, ZoneFit, likely_sizes, tied_zones

MAX_BLOCK_ENTRIES = 5_000_000
BATCH_ENTRIES = 500_000

BlockFitter = Callable[[ZoneBlock, Setup, np.ndarray], Iterator[ZoneFit]]
"""Its last argument is what the rounding of earlier batches left short of each target."""


def in_batches(block: ZoneBlock, setup: Setup, fit: BlockFitter) -> Iterator[ZoneFit]:
    entries = np.array([setup.areas[area].incidence.nnz for area in block.areas])
    for tier in range(setup.tiers.max(), -1, -1):
        groups = tied_zones(block.rows[:, (setup.tiers > 0) & (setup.tiers <= tier)])
        if max(entries[group].sum() for group in groups) <= MAX_BLOCK_ENTRIES:
            break
    if len(groups) == 1:
        yield from fit(block, setup, np.zeros(len(block.targets)))
        return

    is_wide, sizes = setup.tiers > tier, likely_sizes(block, setup)
    predicted, rows = _predictions(block, setup, is_wide, sizes), block.rows[:, is_wide]
    remaining, owed, is_waiting = (
        block.targets.copy(),
        np.zeros(len(block.targets)),
        np.ones(len(sizes), bool),
    )

    def by_target(values: np.ndarray, zones: np.ndarray) -> np.ndarray:
        return np.bincount(
            rows[zones].ravel(), np.broadcast_to(values, rows.shape)[zones].ravel(), len(remaining)
        )

    may_be_negative = np.zeros(len(remaining), bool)
    for kinds in (setup.areas[area] for area in np.unique(block.areas)):
        may_be_negative[block.rows[:, np.unique(kinds.incidence.indices[kinds.incidence.data < 0])]] = True
    for batch in _batches(groups, entries):
        wide, targets = np.unique(rows[batch]), block.targets.copy()
        shares = by_target(sizes[:, None], batch)[wide] / np.maximum(
            by_target(sizes[:, None], is_waiting)[wide], 1e-300
        )
        parts = (
            by_target(predicted, batch)[wide] + shares * (remaining - by_target(predicted, is_waiting))[wide]
        )
        targets[wide] = np.where(
            may_be_negative[wide], parts, np.clip(parts, 0, np.maximum(remaining[wide], 0))
        )
        is_waiting[batch] = False
        for one in fit(
            block._replace(targets=targets).part(batch), setup, owed[np.unique(block.rows[batch])]
        ):
            own = rows[np.searchsorted(block.zones, one.zone)]
            remaining[own] -= one.fitted[is_wide]
            owed[own] += (one.fitted - one.achieved)[is_wide]
            yield one


def _batches(groups: list[np.ndarray], entries: np.ndarray) -> list[np.ndarray]:
    """The order is fixed, so that weights need no seed."""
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
        predicted[block.areas == area] = own[block.areas == area] @ _regression(setup.areas[area], is_wide)
    return predicted


def _regression(kinds: Kinds, is_wide: np.ndarray) -> np.ndarray:
    products = (kinds.incidence.multiply(kinds.weights[None]) @ kinds.incidence.T).toarray()[~is_wide]
    scales = np.sqrt(products[:, ~is_wide].diagonal())[:, None] + 1e-100
    return (
        np.linalg.lstsq(
            products[:, ~is_wide] / scales / scales.T, products[:, is_wide] / scales, rcond=1e-10
        )[0]
        / scales
    )
