"""Fit and round the zones that share controls."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from sdv_nogan2.ipf import integerise, solve
from sdv_nogan2.ipf.population.batching import in_batches
from sdv_nogan2.ipf.population.blocks import Kinds, Setup, ZoneBlock, ZoneFit, likely_sizes
from sdv_nogan2.ipf.population.sample import unroll

# Far below any tolerance, but it keeps the kinds that a zero would rule out.
_NEARLY_ZERO = 1e-9


def fit_blocks(setup: Setup, blocks: list[ZoneBlock]) -> list[ZoneFit]:
    # The number of BLAS threads changes the last digits of a sum, and so at times a rounding.
    with threadpool_limits(1, user_api="blas"):
        return [fit for block in blocks for fit in in_batches(block, setup, _fit_block)]


def _fit_block(block: ZoneBlock, setup: Setup, owed: np.ndarray) -> Iterator[ZoneFit]:
    areas = [setup.areas[area] for area in block.areas]
    weights = _solve_block(block, areas, setup)
    fitted = np.array([kinds.incidence @ own for kinds, own in zip(areas, weights, strict=True)])
    if setup.entropy is None:
        for zone, kinds, own, sums in zip(block.zones, areas, weights, fitted, strict=True):
            shared = own[kinds.household_kinds] * kinds.household_shares
            yield ZoneFit(zone, sums, sums, kinds.households, shared)
        return

    # What rounding one zone does to a larger area's count is made up by the next. The largest zone, which
    # has the most freedom, comes last and takes whatever remains of the target.
    # Of a target that the weights cannot meet, rounding seeks only as much as they reached.
    reached = np.bincount(block.rows.ravel(), fitted.ravel(), len(block.targets))
    remaining = np.clip(block.targets, np.floor(reached), np.ceil(reached)) + owed
    waiting = np.bincount(block.rows.ravel(), minlength=len(remaining))
    for index in np.argsort([own.sum() for own in weights], kind="stable"):
        kinds, rows, own = areas[index], block.rows[index], weights[index]
        waiting[rows] -= 1
        wanted = np.where(
            waiting[rows] == 0,
            remaining[rows],
            np.maximum(fitted[index] + owed[rows], np.minimum(fitted[index], 0)),
        )
        rng = np.random.default_rng([setup.entropy, block.zones[index]])
        size = own.sum() if np.isnan(block.sizes[index]) else block.sizes[index]
        counts = integerise(
            own + _NEARLY_ZERO * kinds.weights / kinds.weights.sum(),
            _in_units(kinds.incidence, setup.units),
            round(size),
            rng,
            targets=wanted / setup.units,
            importance=setup.importance * np.where(setup.units == 1, 1, 1e-3),
        )
        achieved = kinds.incidence @ counts
        remaining[rows] -= achieved
        owed[rows] += fitted[index] - achieved
        yield ZoneFit(block.zones[index], fitted[index], achieved, _deal(counts, kinds, rng), None)


def _in_units(incidence: sparse.csc_array, units: np.ndarray) -> sparse.csc_array:
    if (units == 1).all():
        return incidence
    return sparse.csc_array(
        (incidence.data / units[incidence.indices], incidence.indices, incidence.indptr), incidence.shape
    )


def _solve_block(block: ZoneBlock, areas: list[Kinds], setup: Setup) -> list[np.ndarray]:
    """Each zone's weights."""
    targets = block.targets.copy()
    seeds, supports, parts = [], [], []
    for kinds, rows, size in zip(areas, block.rows, likely_sizes(block, setup), strict=True):
        support = _support(kinds.incidence, block.targets[rows], setup.is_local)
        if support is None:
            support = np.arange(len(kinds.weights))
            targets[rows[targets[rows] == 0]] = _NEARLY_ZERO
        supports.append(support)
        seeds.append(kinds.weights[support] / kinds.weights[support].sum() * size)
        parts.append(kinds.incidence[:, support])

    lengths = [len(support) for support in supports]
    starts = np.concatenate([[0], np.cumsum(np.concatenate([np.diff(part.indptr) for part in parts]))])
    entries = np.concatenate([rows[part.indices] for rows, part in zip(block.rows, parts, strict=True)])
    matrix = sparse.csc_array(
        (np.concatenate([part.data for part in parts]), entries, starts), (len(targets), sum(lengths))
    )
    importance = np.empty(len(targets))
    importance[block.rows] = setup.importance
    seed = np.concatenate(seeds)
    solution = solve(
        seed,
        matrix,
        targets,
        setup.beta,
        total=seed.sum(),
        importance=importance,
        nested=True,
        relative=True,
        bounds=setup.bounds,
    )

    weights = [np.zeros(len(kinds.weights)) for kinds in areas]
    found = np.split(solution.weights, np.cumsum(lengths)[:-1])
    for own, support, part, start, size in zip(weights, supports, found, seeds, block.sizes, strict=True):
        own[support] = part if part.any() else start
        if not np.isnan(size):
            own *= size / own.sum()
        if setup.bounds:
            own[support] = np.clip(own[support], setup.bounds[0] * start, setup.bounds[1] * start)
    return weights


def _support(incidence: sparse.csc_array, targets: np.ndarray, is_local: np.ndarray) -> np.ndarray | None:
    """The kinds that no zero target rules out, or None if they leave one of the zone's controls with none."""
    zeros = targets == 0
    zeros[incidence.indices[incidence.data < 0]] = False
    allowed = incidence.T @ zeros.astype(np.float64) == 0
    served = np.zeros(len(targets), dtype=bool)
    served[incidence.indices[np.repeat(allowed, np.diff(incidence.indptr))]] = True
    return np.flatnonzero(allowed) if allowed.any() and served[is_local & (targets != 0)].all() else None


def _deal(counts: np.ndarray, kinds: Kinds, rng: np.random.Generator) -> np.ndarray:
    """Households for each kind's count, by systematic sampling on their design weights."""
    chosen, ranks = unroll(counts)
    # The shares of each kind sum to 1, so kind k spans k to k + 1.
    points = chosen + (ranks + rng.random(len(counts))[chosen]) / counts[chosen]
    positions = np.searchsorted(kinds.household_ends, points, side="right")
    return np.sort(kinds.households[np.minimum(positions, len(kinds.households) - 1)])
