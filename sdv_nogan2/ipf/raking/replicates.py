"""Replicate design weights: a survey's own, or made from its strata and clusters. Each is raked in the same way."""

import re
from collections.abc import Hashable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.linear import TotalsSolver
from sdv_nogan2.ipf.raking.problem import WeightProblem
from sdv_nogan2.ipf.totals.amounts import as_numbers
from sdv_nogan2.ipf.totals.checks import require_columns, some

DEFAULT_REPLICATES = 200
MAX_REPLICATE_WEIGHTS = 500_000_000
SCALES = {
    "bootstrap": lambda count: 1 / count,
    "brr": lambda count: 1 / count,
    "jackknife": lambda count: (count - 1) / count,
    "successive-difference": lambda count: 4 / count,
}
"""For each way of making replicates, what their squared deviations are multiplied by to give a variance."""

_TOLERANCE = 1e-7
"""Of a replicate's totals. It is far below any standard error, and saves a step."""


class Replicates(NamedTuple):
    names: list[Hashable]
    weights: np.ndarray  # (replicates, rows)
    scale: float | None


def read_replicates(
    data: pd.DataFrame,
    design: np.ndarray,
    replicates: Any,
    scale: float | str | None,
    units: tuple[Hashable | None, Hashable | None],
    random_state: int | None,
) -> Replicates | None:
    """From `rake`'s arguments. `units` are the columns of strata and of clusters."""
    has_units = units != (None, None)
    if replicates is None and has_units:
        replicates = DEFAULT_REPLICATES
    if scale is not None and (replicates is None or isinstance(replicates, Integral)):
        raise InputError(
            "replicate_scale is for a survey's own replicate weights. Name them, or leave it out."
        )
    if replicates is None:
        return None
    if isinstance(replicates, Integral):
        count = int(replicates)
        check_whole("replicates", replicates, 2)
        check_whole("random_state", random_state, 0, optional=True)
        if count * len(data) > MAX_REPLICATE_WEIGHTS:
            raise InputError(
                f"The limit on rows times replicates is {MAX_REPLICATE_WEIGHTS:,}. Ask for fewer."
            )
        weights = _bootstrap(*_clusters(data, *units), count, np.random.default_rng(random_state))
        weights *= design
        return Replicates([f"replicate_{number + 1}" for number in range(count)], weights, 1 / count)
    if has_units:
        raise InputError("Replicate weights already tell of the strata and clusters. Give one or the other.")
    table = _own_replicates(data, replicates)
    columns = [
        as_numbers(own, f"The replicate weight {name!r} of row", signed=True) for name, own in table.items()
    ]
    weights = np.array(columns) * (design > 0)
    if n_negative := np.count_nonzero(weights < 0):
        warn_user(f"{n_negative:,} replicate weights are negative. They are taken as zero.")
    return Replicates(list(table.columns), np.maximum(weights, 0), _read_scale(scale, len(weights)))


def _own_replicates(data: pd.DataFrame, replicates: Any) -> pd.DataFrame:
    """From a pattern that their names match, a list of names, or a table."""
    if isinstance(replicates, str):
        try:
            table = data[[name for name in data if re.fullmatch(replicates, str(name))]]
        except re.error as error:
            raise InputError(
                f"replicates is {replicates!r}, which is no regular expression: {error}."
            ) from None
    elif np.ndim(replicates) == 1:
        require_columns(replicates, data.columns)
        table = data[list(replicates)]
    else:
        table = pd.DataFrame(replicates) if np.ndim(replicates) == 2 else pd.DataFrame()
        if (
            isinstance(replicates, pd.DataFrame)
            and data.index.is_unique
            and data.index.isin(table.index).all()
        ):
            table = table.reindex(data.index)
    if table.shape[1] < 2 or len(table) != len(data):
        raise InputError(
            f"replicates gives {table.shape[1]} columns of {len(table):,} weights, for {len(data):,} rows. Give "
            r"at least two: a list of names, a pattern such as 'WGTP\d+', or a table. Or give how many to make."
        )
    return table


def _read_scale(scale: Any, count: int) -> float | None:
    if scale is None:
        return None
    if isinstance(scale, str) and scale in SCALES:
        return SCALES[scale](count)
    if isinstance(scale, Real) and 0 < float(scale) < np.inf:
        return float(scale)
    raise InputError(f"replicate_scale is {scale!r}. Give a number above 0, or one of {some(SCALES)}.")


def _clusters(
    data: pd.DataFrame, strata: Hashable | None, clusters: Hashable | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cluster, numbered stratum by stratum, and each stratum's number of clusters."""

    def codes_of(column: Hashable | None, otherwise: np.ndarray) -> np.ndarray:
        if column is None:
            return otherwise
        require_columns((column,), data.columns)
        if data[column].hasnans:
            raise InputError(f"Column {column!r} has a null. Give every row its stratum and its cluster.")
        return pd.factorize(data[column])[0]

    in_strata = codes_of(strata, np.zeros(len(data), np.int64))
    # Surveys often number the clusters afresh in each stratum.
    pairs, of_rows = np.unique(
        in_strata * len(data) + codes_of(clusters, np.arange(len(data))), return_inverse=True
    )
    if len(pairs) < 2:
        raise InputError(
            "The sample is a single cluster, so it shows no variance. Name a column of smaller ones."
        )
    of_clusters = pairs // len(data)
    sizes = np.bincount(of_clusters)
    lone = np.flatnonzero(sizes == 1)
    if len(lone):
        warn_user(
            f"{len(lone):,} strata of {strata!r} have a single cluster. They are pooled, which overstates variance."
        )
        pooled = np.argsort(sizes, kind="stable")[: max(len(lone), 2)]
        of_clusters = np.where(np.isin(of_clusters, pooled), pooled[0], of_clusters)
        of_rows = np.argsort(np.argsort(of_clusters, kind="stable"))[of_rows]
    return of_rows, np.unique(of_clusters, return_counts=True)[1]


def _bootstrap(of_rows: np.ndarray, sizes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(replicates, rows) factors. Each stratum of n clusters gives n - 1 draws (Rao, Wu and Yue, 1992)."""
    starts = np.repeat(np.cumsum(sizes) - sizes, sizes - 1)
    spans = np.repeat(sizes, sizes - 1)
    rescaling = np.repeat(sizes / (sizes - 1), sizes)
    factors = np.empty((count, len(of_rows)))
    for own in factors:
        draws = starts + (rng.random(len(spans)) * spans).astype(np.int64)
        np.take(np.bincount(draws, minlength=len(rescaling)) * rescaling, of_rows, out=own)
    return factors


def rake_again(problem: WeightProblem, raked: np.ndarray, replicates: np.ndarray) -> np.ndarray:
    """(replicates, rows) weights, raked to where the totals landed when the kinds got the weights `raked`."""
    totals = problem.solver(problem.controls).totals
    landed = np.nan_to_num(totals.results(raked))
    is_free = totals.figures.is_free
    figures = totals.figures.where(is_free, totals.figures.aimed_at(landed))
    solver = TotalsSolver(
        replace(totals, figures=figures), problem.totals.total_figure.aimed_at(raked.sum(keepdims=True))
    )
    # Plain raking ends at the same weights from any start that differs by its own factors, and sooner from a near one.
    head_start = (raked > 0).astype(float) if problem.beta == 1 else problem.is_usable | (raked > 0)
    if problem.beta == 1 and problem.bounds is None and not is_free.any():
        head_start = raked / problem.design
    again = np.empty(replicates.shape)
    n_missed = 0
    for own, weights in zip(again, replicates, strict=True):
        design = problem.kinds.sums(weights)
        solution = solver.solve(
            design * head_start, problem.beta, relative=True, bounds=problem.bounds, tolerance=_TOLERANCE
        )
        n_missed += not solution.converged
        factors = np.divide(solution.weights, design, out=np.zeros(len(design)), where=design > 0)
        if not problem.totals.has_counts:
            # Shares say nothing of the total, so it varies as the replicates' own do.
            factors *= design.sum() / problem.design.sum()
        np.multiply(weights, factors[problem.kinds.of_rows], out=own)
    if n_missed:
        warn_user(
            f"{n_missed:,} of {len(replicates):,} replicates cannot meet every total, and have the nearest weights. "
            "Raise min_rows, or widen the bounds."
        )
    return again
