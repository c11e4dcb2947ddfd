"""Time the multivariate KS against genai-evaluation, and every score on tall and wide tables.

    python benchmarks/ks_speed.py [--folder FOLDER --table students] [--large] [--scores]

Without a folder, the table is generated in the shape of the students': 4,424 rows by 21 columns.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import genai_evaluation
import numpy as np
import pandas as pd
from tables import load_tables
from threadpoolctl import threadpool_limits

from sdv_nogan2.evaluation import SCORES, Evaluator, multivariate_ks
from sdv_nogan2.evaluation.comparison.splits.halving import split_in_half

SEED = 1  # genai-evaluation takes 0 for no seed
SHAPES = [(200, 8), (10_000, 20), (500_000, 20), (5_000, 300)]


def generated(n_rows: int, n_columns: int, seed: int, with_categories: bool = False) -> pd.DataFrame:
    generator = np.random.default_rng(seed)
    values = generator.normal(size=(n_rows, n_columns)) + generator.normal(size=(n_rows, 1))
    frame = pd.DataFrame(values).add_prefix("c")
    letters = np.array(list("abcdefgh"), object)
    names = frame.columns[::3] if with_categories else []
    return frame.assign(**{name: letters[(frame[name] + 4).clip(0, 7).astype(int)] for name in names})


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return call(), time.process_time() - start


def against_the_package(data: pd.DataFrame) -> None:
    # The package takes only numbers, no nulls, and plain names.
    data = data.dropna().apply(
        lambda values: values if values.dtype.kind in "if" else pd.factorize(values)[0]
    )
    first, second = split_in_half(
        data.set_axis([f"c{place}" for place in range(data.shape[1])], axis=1), SEED
    )
    (_, *ecdfs), slow = timed(lambda: genai_evaluation.multivariate_ecdf(first, second, 1000, False, SEED))
    runs = [timed(lambda: float(multivariate_ks(first, second, random_state=SEED))) for _ in range(21)]
    ours, fast = runs[0][0], float(np.median([seconds for _, seconds in runs]))
    print(f"{len(first):,} rows a side x {data.shape[1]} columns, 1,000 nodes")
    print(f"  genai-evaluation {slow:.1f} s, ours {fast * 1000:.1f} ms (median of 21): {slow / fast:,.0f}x")
    print(f"  KS {ours:.6f}; difference {abs(ours - genai_evaluation.ks_statistic(*ecdfs)):.1e}")


def large() -> None:
    first, second = generated(1_000_000, 20, 1), generated(1_000_000, 20, 2)
    tracemalloc.start()
    _, seconds = timed(lambda: multivariate_ks(first, second, n_nodes=100_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = first.memory_usage().sum() * 2
    print("1,000,000 rows a side x 20 columns, 100,000 nodes")
    print(
        f"  {seconds:.0f} s; {peak / 1e6:.0f} MB allocated at the peak, beside {size / 1e6:.0f} MB of tables"
    )


def every_score() -> None:
    by_products = ("ks_base", "membership", "copies_base", "replayed_limit", "rebuilt_limit")
    names = [name for name in SCORES if name not in by_products]
    seconds = {}
    for shape in [SHAPES[0], *SHAPES]:  # the first once more, to warm up
        train, holdout, synthetic = (generated(*shape, seed, with_categories=True) for seed in range(3))
        evaluator, setting_up = timed(partial(Evaluator, train, holdout))
        times = {name: timed(partial(evaluator.score, synthetic, [name]))[1] for name in names}
        fresh = Evaluator(train, holdout)
        seconds["{:,} x {}".format(*shape)] = times | {
            "all": setting_up + timed(partial(fresh.score, synthetic))[1]
        }
    print(f"CPU seconds, by rows in each table x columns\n{pd.DataFrame(seconds).round(2)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--table", default="students")
    parser.add_argument("--large", action="store_true", help="instead, 100,000 nodes on a million rows")
    parser.add_argument("--scores", action="store_true", help="instead, every score on four shapes of table")
    options = parser.parse_args()
    multivariate_ks(generated(10, 2, 0), generated(10, 2, 1))  # compile
    with threadpool_limits(1):
        if options.large:
            large()
        if options.scores:
            every_score()
        if not (options.large or options.scores):
            real = options.folder and next(load_tables(options.folder, [options.table])).data
            against_the_package(generated(4424, 21, 0) if real is None else real)


if __name__ == "__main__":
    main()
