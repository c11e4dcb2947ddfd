"""How much of a sample's selection bias is left in the columns that have no totals.

    python benchmarks/selection_bias.py FOLDER

Each table is a population. The four columns that say most of its target are cut into at most five groups, and
decide who is sampled: groups where the target is common are favoured. Their true totals are then given to raking
and to the synthesizer. Every other column is scored in at most five groups too, in percentage points.
"""

import argparse
import warnings
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sdv.metadata import Metadata
from tables import Table, load_tables

from sdv_nogan2 import BetaIPFSynthesizer, rake
from sdv_nogan2.sdv_versions import unwrap

RESULTS = Path(__file__).parent / "results"
N_GROUPS, N_CONTROLLED, STRENGTH = 5, 4, 0.45


def groups(values: pd.Series, population: pd.Series) -> np.ndarray:
    """Quantiles of numbers, or the commonest labels and then all others. A null is a group of its own."""
    if population.dtype.kind in "if" and population.nunique() > N_GROUPS:
        edges = population.quantile(np.arange(1, N_GROUPS) / N_GROUPS).unique()
        return np.where(values.isna(), N_GROUPS, np.searchsorted(edges, values))
    return population.value_counts().index[: N_GROUPS - 1].get_indexer(values) + 1


def shares(codes: pd.DataFrame, weights: Any, columns: list[tuple[str, ...]]) -> np.ndarray:
    size = N_GROUPS + 1
    cells = [sum(codes[name].to_numpy() * size**place for place, name in enumerate(one)) for one in columns]
    counts = np.array([np.bincount(one, weights, size**2) for one in cells])
    return 100 * counts / counts.sum(1, keepdims=True)


def measure(table: Table, n_rows: int, repeats: int) -> Iterator[dict[str, Any]]:
    codes = table.data.apply(lambda column: groups(column, column))
    outcome = codes[table.target] == codes[table.target].max()
    rates = codes.drop(columns=table.target).apply(lambda column: outcome.groupby(column).transform("mean"))
    controlled = list(rates.std().nlargest(N_CONTROLLED).index)
    score = (rates[controlled].rank() / len(codes)).sum(axis=1)
    odds = np.exp(N_CONTROLLED**0.5 * STRENGTH * (score - score.mean()) / score.std())
    population = table.data.assign(**{name: "g" + codes[name].astype(str) for name in controlled})
    totals = {name: population[name].value_counts() for name in controlled}
    described = table.metadata.to_dict()["tables"][table.name]["columns"]
    described |= {name: {"sdtype": "categorical"} for name in controlled}
    metadata = Metadata.load_from_dict({"columns": described})

    free = [(name,) for name in codes if name not in controlled]
    sets = [*free, *combinations(codes, 2)]
    truth, errors = shares(codes, None, sets), {"sample": [], "raking": [], "synthesizer": []}
    for seed in range(repeats):
        rows = np.random.default_rng(seed).choice(len(codes), n_rows, p=odds / odds.sum())
        sample = population.iloc[rows].reset_index(drop=True)
        synthesizer = BetaIPFSynthesizer(metadata, marginals=totals, unit=False, random_state=seed)
        synthesizer.fit(sample)
        made = unwrap(synthesizer.sample(20_000)).apply(
            lambda one: (
                one.str[1:].astype(int) if one.name in controlled else groups(one, table.data[one.name])
            )
        )
        # Raking cannot fill a group that the sample lacks, so it gets the totals of the others.
        present = {name: total[total.index.isin(sample[name])] for name, total in totals.items()}
        weights = rake(sample, {name: total / total.sum() for name, total in present.items()}).weights
        errors["sample"].append(shares(codes.iloc[rows], None, sets) - truth)
        errors["raking"].append(shares(codes.iloc[rows], weights, sets) - truth)
        errors["synthesizer"].append(shares(made, None, sets) - truth)
    for method, found in errors.items():
        bias, error = np.abs(np.mean(found, 0)).sum(1) / 2, np.abs(found).sum(2).mean(0) / 2
        yield {
            "table": table.name,
            "method": method,
            "target bias": bias[free.index((table.target,))],
            "column bias": bias[: len(free)].mean(),
            "column error": error[: len(free)].mean(),
            "pair error": error[len(free) :].mean(),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--tables", nargs="+", default=["adult", "california", "magic", "shoppers", "telecom"]
    )
    parser.add_argument("--rows", type=int, default=650)
    parser.add_argument("--repeats", type=int, default=40)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = load_tables(options.folder, options.tables)
    found = pd.DataFrame(row for table in tables for row in measure(table, options.rows, options.repeats))
    found.round(2).to_csv(RESULTS / "selection_bias.csv", index=False)
    print(found.round(2).to_string(), found.groupby("method").mean(numeric_only=True).round(2), sep="\n")


if __name__ == "__main__":
    main()
