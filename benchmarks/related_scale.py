"""CPU seconds to fit and sample large, deep and long related data: python benchmarks/related_scale.py [CASE ...]"""

import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sdv.metadata import Metadata

from sdv_nogan2 import NoGAN2MultiTableSynthesizer, NoGAN2SequentialSynthesizer
from sdv_nogan2.model.related.detection import detect_tables

RESULTS = Path(__file__).parent / "results" / "related_scale.csv"


def own_columns(rng: np.random.Generator, levels: np.ndarray) -> dict[str, np.ndarray]:
    """Columns that depend on each row's level, which its siblings share."""
    score = levels + rng.normal(size=len(levels))
    kinds = np.digitize(score + rng.normal(size=len(levels)), [-1, 0, 1])
    return {
        "amount": np.exp(2 + score / 2).round(2),
        "kind": np.array(list("abcd"))[kinds],
        "score": score.round(1),
    }


def orders(n_orders: int) -> dict[str, pd.DataFrame]:
    rng, n_customers = np.random.default_rng(0), n_orders // 10
    levels, joined = rng.normal(size=n_customers), rng.integers(1000, size=n_customers)
    buyers, start = rng.integers(n_customers, size=n_orders), np.datetime64("2020-01-01", "s")
    placed = joined[buyers] + rng.integers(700, size=n_orders)
    customers = {"customer_id": np.arange(n_customers), "joined": start + joined.astype("m8[D]")}
    bought = {
        "order_id": np.arange(n_orders),
        "customer_id": buyers,
        "placed": start + placed.astype("m8[D]"),
    }
    return {
        "customers": pd.DataFrame(customers | own_columns(rng, levels)),
        "orders": pd.DataFrame(bought | own_columns(rng, levels[buyers])),
    }


def deep_schema() -> dict[str, pd.DataFrame]:
    """Twenty tables on five levels, each with twice the rows of its parent."""
    rng, tables, above = np.random.default_rng(0), {}, {"": np.zeros(500)}
    for depth, width in enumerate((1, 3, 5, 5, 6)):
        level = {}
        for number in range(width):
            name, parent = f"table{depth}{number}", list(above)[number % len(above)]
            rows = rng.integers(len(above[parent]), size=2 * len(above[parent]))
            level[name] = 0.7 * above[parent][rows] + rng.normal(size=len(rows))
            keys = {f"{name}_id": np.arange(len(rows))} | ({f"{parent}_id": rows} if parent else {})
            tables[name] = pd.DataFrame(keys | own_columns(rng, level[name]))
        above = level
    return tables


def run_tables(make: partial) -> tuple[int, float, float, int]:
    tables = make()
    synthesizer = NoGAN2MultiTableSynthesizer(Metadata.load_from_dict(detect_tables(tables)), n_jobs=1)
    start = time.process_time()
    synthesizer.fit(tables)
    fitted = time.process_time()
    sample = synthesizer.sample_scale()
    return (
        sum(map(len, tables.values())),
        fitted - start,
        time.process_time() - fitted,
        sum(map(len, sample.values())),
    )


def run_long_sequence() -> tuple[int, float, float, int]:
    """One of 100,000 steps among 2,000 of about 20. The sample has as many short ones, and then one as long."""
    rng = np.random.default_rng(0)
    sizes = np.r_[100_000, rng.integers(5, 36, 2000)]
    frame = pd.DataFrame({"unit": (units := np.repeat(np.arange(len(sizes)), sizes))})
    frame["step"] = frame.groupby("unit").cumcount()
    frame = frame.assign(**own_columns(rng, rng.normal(size=len(sizes))[units]))
    frame["position"] = pd.Series(rng.normal(size=len(frame))).groupby(units).cumsum().round(2)
    table = detect_tables({"steps": frame})["tables"]["steps"] | {
        "sequence_key": "unit",
        "sequence_index": "step",
    }
    table["columns"]["unit"] = {"sdtype": "id"}
    synthesizer = NoGAN2SequentialSynthesizer(Metadata.load_from_dict({"tables": {"steps": table}}), n_jobs=1)
    start = time.process_time()
    synthesizer.fit(frame)
    fitted = time.process_time()
    samples = synthesizer.sample_sequences(2000), synthesizer.sample_sequences(1, 100_000)
    return len(frame), fitted - start, time.process_time() - fitted, sum(len(one["steps"]) for one in samples)


CASES = {
    "100,000 orders": partial(run_tables, partial(orders, 100_000)),
    "1,000,000 orders": partial(run_tables, partial(orders, 1_000_000)),
    "20 tables": partial(run_tables, partial(deep_schema)),
    "long sequence": run_long_sequence,
}


def main() -> None:
    warnings.simplefilter("ignore")
    run_tables(partial(orders, 3000))  # loads the compiled kernels
    rows = []
    for name in sys.argv[1:] or CASES:
        rows.append((name, *CASES[name]()))
        print(*rows[-1], flush=True)
    if not sys.argv[1:]:
        columns = ["case", "rows", "fit_cpu_s", "sample_cpu_s", "sampled_rows"]
        pd.DataFrame(rows, columns=columns).round(1).to_csv(RESULTS, index=False)


if __name__ == "__main__":
    main()
