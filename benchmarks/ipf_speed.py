"""Time the solver: against ipfn at β = 1, at other β, and on a support too wide for a dense table.

python benchmarks/ipf_speed.py
"""

import contextlib
import io
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ipfn.ipfn import ipfn
from threadpoolctl import threadpool_limits

from sdv_nogan2.ipf import beta_ipf, indicator_matrix, integerise, solve

RESULTS = Path(__file__).parent / "results"
RELATIVE_ERROR = 1e-8
# Each shape has a million cells, and comes with the number of axes in a margin.
TABLES = [
    ((1000,) * 2, 1),
    ((100,) * 3, 1),
    ((100,) * 3, 2),
    ((10,) * 6, 1),
    ((10,) * 6, 2),
    ((50, 2, 25, 8, 10, 5), 1),
]

Margins = list[tuple[tuple[int, ...], np.ndarray]]


def timed(work: Callable[[], Any], repeats: int = 3) -> tuple[Any, float]:
    """The result, and the least CPU time of a few runs."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def margin(table: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    return table.sum(axis=tuple(set(range(table.ndim)) - set(axes)))


def problem(shape: tuple[int, ...], ways: int, related: bool) -> tuple[np.ndarray, Margins]:
    """A seed and the margins of another table. Related axes make IPF take more sweeps."""
    rng = np.random.default_rng(0)
    seed, truth = rng.gamma(2, size=(2, *shape))
    if related:
        position = np.meshgrid(*(np.linspace(-1, 1, size) for size in shape), indexing="ij", sparse=True)
        association = np.exp(sum(a * b for a, b in zip(position, position[1:], strict=False)))
        seed, truth = seed * association, truth * association * np.exp(sum(position) / 2)
    return seed, [(axes, margin(truth, axes)) for axes in combinations(range(len(shape)), ways)]


def run_ipfn(seeds: list[np.ndarray], margins: Margins) -> np.ndarray:
    """ipfn overwrites its seed, so each run takes a fresh copy, made off the clock."""
    axes, targets = [list(axes) for axes, _ in margins], [target for _, target in margins]
    with contextlib.redirect_stdout(io.StringIO()):
        return ipfn(seeds.pop(), targets, axes, convergence_rate=RELATIVE_ERROR, rate_tolerance=0).iteration()


def worst_relative_error(table: np.ndarray, margins: Margins) -> float:
    return max(np.abs(margin(table, axes) / target - 1).max() for axes, target in margins)


def against_ipfn() -> Iterator[dict[str, Any]]:
    for shape, ways in TABLES:
        for related in (False, True):
            seed, margins = problem(shape, ways, related)
            # ipfn's tolerance is relative to each target, and ours to the total: take the strictest.
            tolerance = RELATIVE_ERROR * min(target.min() / target.sum() for _, target in margins)
            ours, our_seconds = timed(partial(beta_ipf, seed, margins, tolerance=tolerance))
            theirs, their_seconds = timed(partial(run_ipfn, [seed.copy() for _ in range(3)], margins))
            yield {
                "shape": "x".join(map(str, shape)),
                "ways": ways,
                "related": related,
                "seconds": our_seconds,
                "ipfn_seconds": their_seconds,
                "speedup": their_seconds / our_seconds,
                "error": worst_relative_error(ours.table, margins),
                "ipfn_error": worst_relative_error(theirs, margins),
            }


def other_work() -> Iterator[dict[str, Any]]:
    for shape, ways in [((4, 5, 6), 1), ((4, 4, 6, 6, 11), 2), ((10,) * 6, 1), ((100,) * 3, 2)]:
        seed, margins = problem(shape, ways, related=True)
        for beta in (0.5, 1, 2, 3.5):
            fit, seconds = timed(partial(beta_ipf, seed, margins, beta), repeats=3 if seed.size < 1e5 else 1)
            work = f"{'x'.join(map(str, shape))}, {ways}-way margins, beta {beta}"
            yield {"work": work, "seconds": seconds, "iterations": fit.iterations, "met": fit.converged}

    rng = np.random.default_rng(0)
    n_rows, n_people, n_labels = 200_000, 1_000_000, 5
    codes = np.digitize(rng.normal(size=(20, n_rows)) + rng.normal(size=n_rows), [-1.5, -0.5, 0.5, 1.5])
    matrix = indicator_matrix(list(codes), [n_labels] * len(codes))
    targets = rng.multinomial(n_people, rng.dirichlet([50] * n_labels, len(codes))).ravel()
    for beta in (1, 2):
        found, seconds = timed(partial(solve, np.ones(n_rows), matrix, targets, beta, total=n_people), 1)
        work = f"20 columns, {n_rows:,} rows, beta {beta}"
        yield {"work": work, "seconds": seconds, "iterations": found.iterations, "met": found.converged}
    counts, seconds = timed(partial(integerise, found.weights, matrix, n_people, rng))
    met = np.abs(matrix @ counts - targets).max() <= 1
    yield {"work": f"those rows rounded to {n_people:,}, each count within 1", "seconds": seconds, "met": met}


if __name__ == "__main__":
    for name, rows in {"ipf_against_ipfn": against_ipfn(), "ipf_speed": other_work()}.items():
        with threadpool_limits(1):
            table = pd.DataFrame(rows)
        table.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.3g")
        print(table.to_string(index=False))
