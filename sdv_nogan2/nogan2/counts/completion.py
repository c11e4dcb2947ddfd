"""Draw the open cells of rows whose other cells are known, or held to a range.

Where the given columns lead the chain, each run simply draws from its own distribution. A given cell
further down has a say in the cells above it: each row then carries several candidates, and keeps them
in proportion to how likely they make it (sequential importance resampling).
"""

import numpy as np

from sdv_nogan2.nogan2.counts.chain import Chain, Step, column_of
from sdv_nogan2.nogan2.counts.sampler import Sampler
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.marginal import Lookup, Strata

Bounds = dict[int, np.ndarray]
"""For some columns, (2, rows) lowest and highest positions: equal for a known cell, NaN for an open one."""

_CANDIDATE_ROWS = 1 << 15


def is_known(bounds: np.ndarray) -> np.ndarray:
    return bounds[0] == bounds[1]


def take(bounds: Bounds, rows: np.ndarray | slice) -> Bounds:
    return {column: limits[:, rows] for column, limits in bounds.items()}


def complete(
    chain: Chain,
    bounds: Bounds,
    n_rows: int,
    n_candidates: int,
    rng: np.random.Generator,
    strata: Strata | None = None,
) -> dict[int, np.ndarray]:
    """Positions for every column; those without bounds meet their marginals if there are `strata`.

    Columns that the chain has no step for must be known in every row.
    """
    given = {column: limits[0] for column, limits in bounds.items() if is_known(limits).all()}
    drawn = {column_of(step) for step in chain.steps}
    steps = list(chain.steps)
    while steps and column_of(steps[0]) in given:
        drawn.remove(column_of(steps.pop(0)))
    positions = {column: values for column, values in given.items() if column not in drawn}
    n_weighed = max(
        (place + 1 for place, step in enumerate(steps) if place and _has_say(step, bounds)), default=0
    )
    if n_weighed:
        size = max(_CANDIDATE_ROWS // n_candidates, 1)
        parts = []
        for start in range(0, n_rows, size):
            rows = np.repeat(np.arange(start, min(start + size, n_rows)), n_candidates)
            sheet = Sheet(
                chain.binnings, len(rows), {column: values[rows] for column, values in positions.items()}
            )
            parts.append(_resample(chain, steps[:n_weighed], sheet, take(bounds, rows), n_candidates, rng))
        positions = {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}
    sheet = Sheet(chain.binnings, n_rows, positions)
    for step in steps[n_weighed:]:
        sheet = chain.made_ready(step, sheet, bounds, rng) if strata else sheet
        _place(chain, step, sheet, bounds, rng, swap=True, strata=strata)
    return sheet.positions


def _has_say(step: Step, bounds: Bounds) -> bool:
    """A known dependent has had its say through its determinant's domain."""
    limits = bounds.get(column_of(step))
    return limits is not None and not (isinstance(step, Lookup) and is_known(limits).all())


def _resample(
    chain: Chain, steps: list[Step], sheet: Sheet, bounds: Bounds, n_candidates: int, rng: np.random.Generator
) -> dict[int, np.ndarray]:
    """Place `steps` in a sheet that repeats each row `n_candidates` times, and keep one candidate of each."""
    weights = np.ones((sheet.n_rows // n_candidates, n_candidates))
    for step in steps:
        weights *= _place(chain, step, sheet, bounds, rng, swap=False).reshape(weights.shape) + 1e-100
        weights /= weights.sum(1, keepdims=True)
        is_thin = (weights**2).sum(1) > 3 / n_candidates
        if is_thin.mean() > 0.25 and step is not steps[-1]:
            sheet = sheet.take(systematic(weights, n_candidates, rng))
            weights[:] = 1
    return sheet.take(systematic(weights, 1, rng)).positions


def systematic(weights: np.ndarray, n_kept: int, rng: np.random.Generator) -> np.ndarray:
    """Flat indexes of `n_kept` candidates for each row, evenly spaced through its weights."""
    n_rows, n_candidates = weights.shape
    rows = np.arange(n_rows)[:, None]
    points = rows + (np.arange(n_kept) + rng.random((n_rows, 1))) / n_kept
    found = np.searchsorted((rows + weights.cumsum(1)).ravel(), points)
    return np.clip(found, rows * n_candidates, (rows + 1) * n_candidates - 1).ravel()


def _place(
    chain: Chain,
    step: Step,
    sheet: Sheet,
    bounds: Bounds,
    rng: np.random.Generator,
    swap: bool,
    strata: Strata | None = None,
) -> np.ndarray:
    """Add the step's column to the sheet, and return how likely each row made what was asked of it."""
    column = column_of(step)
    limits = bounds.get(column, np.full((2, sheet.n_rows), np.nan))
    known = is_known(limits)
    likelihoods = np.ones(sheet.n_rows)
    if isinstance(step, Lookup):
        positions = step.apply(
            sheet.segments(step.determinant), chain.binnings[column].marginal.counts, strata, rng
        )
        likelihoods[(limits[0] < limits[1]) & ((positions < limits[0]) | (positions > limits[1]))] = 0
    else:
        sampler = Sampler(step, sheet, rng)
        known_likelihoods = sampler.likelihoods(np.flatnonzero(known), limits[0, known])
        settled = {
            other: np.where(is_known(ends), ends[0], np.nan)
            for other, ends in bounds.items()
            if chain.determines(column, other)
        }
        if domains := chain.domains(column, settled | sheet.positions):
            likelihoods *= sampler.restrict_to_domains(domains)
        if (limits[0] < limits[1]).any():
            likelihoods *= sampler.restrict_to_bounds(np.where(known, np.nan, limits))
        likelihoods[known] = known_likelihoods
        positions = (
            limits[0]
            if known.all()
            else sampler.deal(*((None, False) if column in bounds else (strata, swap)))
        )
    sheet.positions[column] = np.where(known, limits[0], positions)
    return likelihoods
