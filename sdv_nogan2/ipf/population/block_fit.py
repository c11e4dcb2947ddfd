"""Fit and round the zones that share controls."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from sdv_nogan2.ipf import integerise, solve
from sdv_nogan2.ipf.constraints import outside_zero_targets
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.population.batching import in_batches
from sdv_nogan2.ipf.population.blocks import Kinds, Setup, ZoneBlock, ZoneFit, likely_sizes
from sdv_nogan2.ipf.population.sample import unroll

# Far below any tolerance, but it keeps the kinds that a zero would rule out.
_NEARLY_ZERO = 1e-9
# A sum of weights that is so near a total meets it.
_MET = 1e-4
# In rounding, a numeric total gives way to the counts.
_NUMERIC_IMPORTANCE = 1e-3


def fit_blocks(setup: Setup, blocks: list[ZoneBlock]) -> list[ZoneFit]:
    """The households of every zone in these blocks. It is one task on a cluster."""
    # The number of BLAS threads changes the last digits of a sum, and so at times a rounding.
    with threadpool_limits(1, user_api="blas"):
        return [fit for block in blocks for fit in in_batches(block, setup, _fit_block)]


def _fit_block(block: ZoneBlock, setup: Setup, owed: np.ndarray) -> Iterator[ZoneFit]:
    areas = [setup.areas[area] for area in block.areas]
    weights = _solve_block(block, areas, setup)
    if setup.entropy is None:
        return map(_weighted_zone, block.zones, areas, weights)
    return _rounded_zones(block, setup, weights, owed, setup.entropy)


def _weighted_zone(zone: int, kinds: Kinds, weights: np.ndarray) -> ZoneFit:
    """Share each kind's weight among its households, in the ratio of their design weights."""
    sums = kinds.incidence @ weights
    return ZoneFit(
        zone, sums, sums, kinds.households, weights[kinds.household_kinds] * kinds.household_shares
    )


def _rounded_zones(
    block: ZoneBlock, setup: Setup, weights: list[np.ndarray], owed: np.ndarray, entropy: int
) -> Iterator[ZoneFit]:
    """Round each zone's weights to whole households. `owed` is updated in place.

    What rounding one zone does to a larger area's count is made up by the next. The largest zone, which has the
    most freedom, comes last and takes whatever remains of the target.
    """
    areas = [setup.areas[area] for area in block.areas]
    fitted = np.array([kinds.incidence @ own for kinds, own in zip(areas, weights, strict=True)])
    # Of a target that the weights cannot meet, rounding seeks only as much as they reached.
    reached = np.bincount(block.rows.ravel(), fitted.ravel(), len(block.targets))
    # One whose interval holds other whole numbers stays where the weights put it, which suits the others.
    has_moved = (block.figures.high - block.figures.low > 1) & (np.abs(block.figures.excess(reached)) < _MET)
    aims = np.where(block.figures.is_free | has_moved, reached, block.targets)
    remaining = np.clip(aims, np.floor(reached), np.ceil(reached)) + owed
    n_waiting = np.bincount(block.rows.ravel(), minlength=len(remaining))
    for index in np.argsort([own.sum() for own in weights], kind="stable"):
        zone = block.zones[index]
        kinds = areas[index]
        rows = block.rows[index]
        n_waiting[rows] -= 1
        made_up = np.maximum(fitted[index] + owed[rows], np.minimum(fitted[index], 0))
        wanted = np.where(n_waiting[rows] == 0, remaining[rows], made_up)

        rng = np.random.default_rng([entropy, zone])
        counts = _round_zone(weights[index], kinds, block.sizes[index], wanted, setup, rng)
        achieved = kinds.incidence @ counts
        remaining[rows] -= achieved
        owed[rows] += fitted[index] - achieved
        yield ZoneFit(zone, fitted[index], achieved, _deal(counts, kinds, rng), None)


def _round_zone(
    weights: np.ndarray, kinds: Kinds, size: float, wanted: np.ndarray, setup: Setup, rng: np.random.Generator
) -> np.ndarray:
    """A count for each kind, whose sums come near to `wanted`. `size` is NaN if no control implies it."""
    if np.isnan(size):
        size = weights.sum()
    return integerise(
        weights + _NEARLY_ZERO * kinds.weights / kinds.weights.sum(),
        _in_units(kinds.incidence, setup.units),
        round(size),
        rng,
        targets=wanted / setup.units,
        importance=setup.importance * np.where(setup.units == 1, 1, _NUMERIC_IMPORTANCE),
    )


def _in_units(incidence: sparse.csc_array, units: np.ndarray) -> sparse.csc_array:
    """With each control's row divided by its unit."""
    if (units == 1).all():
        return incidence
    return sparse.csc_array(
        (incidence.data / units[incidence.indices], incidence.indices, incidence.indptr), incidence.shape
    )


def _solve_block(block: ZoneBlock, areas: list[Kinds], setup: Setup) -> list[np.ndarray]:
    """Each zone's weights, one for each kind in its area."""
    targets = block.targets.copy()
    supports = []
    seeds = []
    for kinds, rows, size in zip(areas, block.rows, likely_sizes(block, setup), strict=True):
        support = _support(kinds.incidence, block.targets[rows], setup.is_local)
        if support is None:
            support = np.arange(len(kinds.weights))
            targets[rows[targets[rows] == 0]] = _NEARLY_ZERO
        supports.append(support)
        seeds.append(kinds.weights[support] / kinds.weights[support].sum() * size)

    parts = [kinds.incidence[:, support] for kinds, support in zip(areas, supports, strict=True)]
    importance = np.empty(len(targets))
    importance[block.rows] = setup.importance
    seed = np.concatenate(seeds)
    # The kinds under a zero have been left out, so it cannot move.
    figures = block.figures.aimed_at(targets).where(targets != 0, Figures.exact(targets))
    solution = solve(
        seed,
        _block_matrix(parts, block),
        targets,
        setup.beta,
        total=seed.sum(),
        intervals=(figures.low, figures.high),
        importance=importance,
        nested=True,
        relative=True,
        bounds=setup.bounds,
    )

    weights = [np.zeros(len(kinds.weights)) for kinds in areas]
    found = np.split(solution.weights, np.cumsum(list(map(len, supports)))[:-1])
    for own, support, part, start, size in zip(weights, supports, found, seeds, block.sizes, strict=True):
        own[support] = part if part.any() else start
        if not np.isnan(size):
            own *= size / own.sum()
        if setup.bounds:
            own[support] = np.clip(own[support], setup.bounds[0] * start, setup.bounds[1] * start)
    return weights


def _block_matrix(parts: list[sparse.csc_array], block: ZoneBlock) -> sparse.csc_array:
    """Each zone's controls by kinds, side by side, with each control's row moved to that of its target."""
    column_sizes = np.concatenate([np.diff(part.indptr) for part in parts])
    starts = np.concatenate([[0], np.cumsum(column_sizes)])
    rows = np.concatenate([own[part.indices] for own, part in zip(block.rows, parts, strict=True)])
    values = np.concatenate([part.data for part in parts])
    return sparse.csc_array((values, rows, starts), (len(block.targets), len(column_sizes)))


def _support(incidence: sparse.csc_array, targets: np.ndarray, is_local: np.ndarray) -> np.ndarray | None:
    """The kinds that no zero target rules out, or None if they leave one of the zone's controls with none."""
    is_allowed = outside_zero_targets(incidence, targets)
    is_served = np.zeros(len(targets), dtype=bool)
    is_served[incidence.indices[np.repeat(is_allowed, np.diff(incidence.indptr))]] = True
    if is_allowed.any() and is_served[is_local & (np.nan_to_num(targets) != 0)].all():
        return np.flatnonzero(is_allowed)
    return None


def _deal(counts: np.ndarray, kinds: Kinds, rng: np.random.Generator) -> np.ndarray:
    """Households for each kind's count, by systematic sampling on their design weights."""
    chosen, ranks = unroll(counts)
    # The shares of each kind sum to 1, so kind k spans k to k + 1.
    points = chosen + (ranks + rng.random(len(counts))[chosen]) / counts[chosen]
    positions = np.searchsorted(kinds.household_ends, points, side="right")
    return np.sort(kinds.households[np.minimum(positions, len(kinds.households) - 1)])
