"""Run the comparison over a folder of tables, and print the tables that the docs quote.

    python benchmarks/compare_tables.py FOLDER [--synthesizers NAME ...] [--tables NAME ...]
    python benchmarks/compare_tables.py --print-only

Every synthesizer has its default settings and one thread. Results are saved after each table. A new run
replaces the rows of the same table and synthesizer and keeps the rest, so CTGAN need not be trained again.
"""

# ruff: noqa: E402
import os

# Before NumPy, numba and torch load, which is when they read these.
for _library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{_library}_NUM_THREADS"] = "1"
# CTGAN would otherwise prepare its data in child processes, whose CPU time goes uncounted.
os.environ["JOBLIB_MULTIPROCESSING"] = "0"

import argparse
import platform
from datetime import datetime, timezone
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from cart import Cart
from tables import Table, load_tables

from sdv_nogan2 import InputError, compare
from sdv_nogan2.evaluation import SCORES
from sdv_nogan2.evaluation.comparison.entrants import REFERENCES, entrants_from
from sdv_nogan2.files import write_table
from sdv_nogan2.sdv_versions import wrap

RESULTS = Path(__file__).parent / "results" / "comparison.csv"
OURS = ("NoGAN2", "BetaIPF")
CASE_STUDIES = ["circle", "diabetes", "insurance", "students", "telecom"]
CPU = ["fit_cpu_seconds", "sample_cpu_seconds"]
MEANS = [
    "detection",
    "inspection",
    "ks / base",
    "pairs",
    "utility_loss",
    "rules_kept",
    "effects",
    "nearer_train",
    "membership",
    "copies",
    "sdv_quality",
]


def measure(
    table: Table, names: list[str], cart_python: Path | None, seed: int, repeats: int
) -> pd.DataFrame:
    """One table's runs."""
    synthesizers = {entrant.label: entrant.source for entrant in entrants_from(names)} if names else {}
    # On the whole table, so that every kernel it needs is compiled and loaded before the clock starts.
    for label in set(OURS) & set(synthesizers):
        warm = synthesizers[label](table.metadata, random_state=seed)
        warm.fit(wrap(table.data.copy(), next(iter(table.metadata.tables))))
        warm.sample(len(table.data) // 2)
    cart_times: dict[int, list[float]] = {}
    if cart_python:
        synthesizers["CART"] = partial(Cart, python=cart_python, times=cart_times)
    result = compare(
        table.data, table.metadata, synthesizers, target=table.target, random_state=seed, repeats=repeats
    )
    runs = result.runs.drop(
        columns=[
            "fit_seconds",
            "sample_seconds",
            "seconds",
            "given_away_by",
            "broken_rules",
            "changed_effects",
            "effects_on",
        ]
    )
    for cart_seed, seconds in cart_times.items():
        runs.loc[(runs["synthesizer"] == "CART") & (runs["seed"] == cart_seed), CPU] = seconds
    runs.insert(0, "table", table.name)
    # The kind of error alone, since its text may quote the data.
    return runs.assign(
        rows=len(table.data), columns=table.data.shape[1], error=runs["error"].str.split(":").str[0]
    )


def save(runs: pd.DataFrame, path: Path) -> None:
    """Merge into the results file."""
    if path.exists():
        earlier, keys = pd.read_csv(path), ["table", "synthesizer"]
        is_replaced = pd.MultiIndex.from_frame(earlier[keys]).isin(pd.MultiIndex.from_frame(runs[keys]))
        runs = pd.concat([earlier[~is_replaced], runs]) if not is_replaced.all() else runs
    path.parent.mkdir(parents=True, exist_ok=True)
    write_table(runs.round(5), path)


def by_table(results: pd.DataFrame) -> pd.DataFrame:
    """Means over seeds, indexed by (synthesizer, table)."""
    # Rows kept from a run without some score stay blank in it.
    finished = results[results["status"] == "ok"].reindex(columns=results.columns.union(SCORES))
    finished = finished.assign(**{"ks / base": finished["ks"] / finished["ks_base"]})
    means = finished.groupby(["synthesizer", "table"], sort=False).mean(numeric_only=True)
    return means.assign(seconds=means[CPU].sum(axis=1, min_count=2))


def summary(results: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Mean scores and summed CPU seconds over the tables that all finished, and their names."""
    means = by_table(results)
    finished = means["ks"].unstack("synthesizer").dropna().index
    groups = means[means.index.get_level_values("table").isin(finished)].groupby("synthesizer")
    scores = groups[MEANS].mean().join(groups[[*CPU, "seconds"]].sum(min_count=1)).sort_values("detection")
    return scores.sort_index(key=lambda labels: labels.isin(REFERENCES), kind="stable"), list(finished)


def markdown(title: str, table: pd.DataFrame) -> str:
    def text(value: Any) -> str:
        if pd.isna(value):
            return ""
        return f"{round(value, 3) + 0.0:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 3}f}"

    rows = [["", *table.columns], ["---", *["---:"] * table.shape[1]]]
    rows += [[label, *map(text, row)] for label, row in table.iterrows()]
    return "\n".join([f"### {title}\n", *(f"| {' | '.join(row)} |" for row in rows), ""])


def print_tables(results: pd.DataFrame) -> None:
    scores, names = summary(results)
    print(markdown(f"Means over {len(names)} tables, with CPU seconds summed", scores[[*MEANS, "seconds"]]))
    print(f"Tables: {', '.join(names)}.\n")
    times = scores[[*CPU, "seconds"]].dropna()
    ratios = {
        f"x {label}'s time": times["seconds"] / times.loc[label, "seconds"]
        for label in OURS
        if label in times.index
    }
    print(markdown("CPU seconds on one thread, summed", times.assign(**ratios)))

    means = by_table(results)
    for score in ("detection", "inspection", "nearer_train", "seconds"):
        print(
            markdown(
                f"By table: {score}",
                means[score].unstack("synthesizer")[scores.index].dropna(axis=1, how="all"),
            )
        )
    ks = means["ks"].unstack("synthesizer")[scores.index]
    if studies := [name for name in CASE_STUDIES if name in ks.index]:
        print(
            markdown(
                "The paper's case studies: KS on all columns; the real half's is the base",
                ks.loc[studies],
            )
        )

    for run in results[results["status"] != "ok"].itertuples():
        print(f"{run.synthesizer} {run.status} on {run.table} ({run.error}).")
    for (started, software), runs in results.groupby(["started", "software"]):
        print(f"Run of {started} ({software}): {', '.join(runs['synthesizer'].unique())}.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path, help="of tables, perhaps with a catalog.json")
    parser.add_argument(
        "--synthesizers", nargs="*", default=[*OURS, "CTGAN", "GaussianCopula"], metavar="NAME"
    )
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="default: all")
    parser.add_argument(
        "--cart-python", type=Path, metavar="PATH", help="a Python that has synthpop-py; adds CART"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--results", type=Path, default=RESULTS, metavar="CSV")
    parser.add_argument("--print-only", action="store_true", help="print the saved results, and run nothing")
    options = parser.parse_args()
    if options.print_only and not options.results.is_file():
        parser.error(f"there are no results at {options.results} yet")
    if not options.print_only and options.folder is None:
        parser.error("give a folder of tables, or --print-only")

    started = datetime.now(timezone.utc).strftime("%Y-%m-%d %H:%M")
    software = f"Python {platform.python_version()}, SDV {version('sdv')}, {platform.machine()}"
    try:
        for table in [] if options.print_only else load_tables(options.folder, options.tables):
            runs = measure(table, options.synthesizers, options.cart_python, options.seed, options.repeats)
            save(runs.assign(started=started, software=software), options.results)
    except InputError as error:
        parser.error(str(error))
    print_tables(pd.read_csv(options.results))


if __name__ == "__main__":
    main()
