"""Populations from three public samples with zone controls, and from generated ones of growing size.

    python benchmarks/populations.py FOLDER

FOLDER holds `calm` and `survey_weighting`, the data and controls of the examples of those names in
ActivitySim/populationsim, and `synthpop_demo`, the demo inputs of UDST/synthpop (all BSD-3-Clause).
Errors are recounted from the output with pandas, and not taken from the fit report.
"""

import argparse
import resource
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from sdv_nogan2 import expand_households, weight_households

RESULTS = Path(__file__).parent / "results"
Row = tuple[str, str, float]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def recount(records: pd.DataFrame, zone: str, column: str, edges: list[float], zones: pd.Index) -> np.ndarray:
    """Records by zone and by bin of `column`, weighted if they have a weight."""
    bins = pd.cut(records[column], [-np.inf, *edges, np.inf])
    weights = records.get("weight", pd.Series(1, index=records.index))
    return (
        weights.groupby([records[zone], bins], observed=False)
        .sum()
        .unstack()
        .reindex(zones, fill_value=0)
        .to_numpy()
    )


def calm(folder: Path) -> Iterator[Row]:
    households = pd.read_csv(folder / "seed_households.csv")
    totals = {
        "TAZ": pd.read_csv(folder / "control_totals_taz.csv", index_col="TAZ"),
        "TRACTGEOID": pd.read_csv(folder / "control_totals_tract.csv", index_col="TRACTGEOID"),
    }
    controls = pd.read_csv(folder / "controls.csv").query("seed_table == 'households'")
    expand = partial(expand_households, households, totals, controls=controls, weight="WGTP")
    population, seconds = timed(expand)
    placed, zones = population.households, totals["TAZ"]
    yield "calm", "seconds", seconds
    yield "calm", "households", len(placed)
    sizes = placed["TAZ"].value_counts().reindex(zones.index, fill_value=0)
    yield "calm", "zones with the exact total", (sizes == zones["HHBASE"]).sum()
    yield "calm", "zones and tracts that no weights meet", (~population.zones["converged"]).sum()
    for zone, column, edges, fields in [
        ("TAZ", "NP", [1, 2, 3], [f"HHSIZE{k}" for k in range(1, 5)]),
        ("TAZ", "AGEHOH", [24, 54, 64], [f"HHAGE{k}" for k in range(1, 5)]),
        ("TAZ", "HHINCADJ", [21297, 42593, 85185], [f"HHINC{k}" for k in range(1, 5)]),
        ("TRACTGEOID", "NWESR", [0, 1, 2], [f"HHWORK{k}" for k in range(4)]),
        ("TRACTGEOID", "HTYPE", [1, 2, 3], ["SF", "MF", "MH", "DUP"]),
    ]:
        misses = recount(placed, zone, column, edges, totals[zone].index) - totals[zone][fields].to_numpy()
        yield (
            "calm",
            f"% of households misplaced by {column} in {zone}",
            50 * np.abs(misses).sum() / len(placed),
        )


def survey_weighting(folder: Path) -> Iterator[Row]:
    households, persons = (
        pd.read_csv(folder / "seed_households.csv"),
        pd.read_csv(folder / "seed_persons.csv"),
    )
    zone = "SUBREGCluster"
    totals = pd.read_csv(folder / "control_totals_subcluster.csv", index_col=zone)
    options = {"persons": persons, "household_id": "hhID", "weight": "HHweight", "sample_area": zone}
    options["controls"] = pd.read_csv(folder / "controls.csv")

    def worst_error(homes: pd.DataFrame, people: pd.DataFrame) -> float:
        commutes = {"active": 0, "auto": 1, "other": 3, "transit": 4, "workFromHome": 5}
        people = people.assign(PComm=people["PComm"].map(commutes).fillna(2))
        errors = [
            np.abs(recount(records, zone, column, edges, totals.index) / totals[fields].to_numpy() - 1).max()
            for records, column, edges, fields in [
                (homes, "HHSize", [], ["HH_Total"]),
                (homes, "HHSize", [1, 2, 3], [f"HHSize_{k}" for k in (1, 2, 3, "4p")]),
                (homes, "HHIncome", [1, 2], [f"HHIncome_{k}" for k in ("low", "med", "high")]),
                (homes, "HHDwelling", [1], ["HHDwelling_Single", "HHDwelling_Multiple"]),
                (people, "PAge", [], ["POP_Total"]),
                (people, "PAge", [0, 3, 4, 6, 8], list(totals.filter(like="PAge_"))),
                (people, "PGender", [1], ["PGender_M", "PGender_F"]),
                (people, "PComm", [0, 1, 2, 3, 4], [f"PComm_{k}" for k in "acnoth"]),
            ]
        ]
        return 100 * max(errors)

    weighted, seconds = timed(partial(weight_households, households, {zone: totals}, **options))
    weights = weighted.weights[["hhID", "weight"]]
    yield "survey_weighting, weights", "seconds", seconds
    yield (
        "survey_weighting, weights",
        "worst error, %",
        worst_error(households.merge(weights), persons.merge(weights)),
    )
    bounded = weight_households(households, {zone: totals}, bounds=(0.5, 4), **options).weights
    joined = households.merge(bounded[["hhID", "weight"]])
    scales = totals["HH_Total"] / joined.groupby(zone)["HHweight"].sum()
    ratios = joined["weight"] / (joined["HHweight"] * joined[zone].map(scales))
    case = "survey_weighting, weights within 0.5 to 4"
    yield case, "least ratio", ratios.min()
    yield case, "greatest ratio", ratios.max()
    yield case, "worst error, %", worst_error(joined, persons.merge(bounded[["hhID", "weight"]]))
    population, seconds = timed(partial(expand_households, households, {zone: totals}, **options))
    yield "survey_weighting, expanded", "seconds", seconds
    yield "survey_weighting, expanded", "households", len(population.households)
    yield (
        "survey_weighting, expanded",
        "worst error, %",
        worst_error(population.households, population.persons),
    )


def synthpop_demo(folder: Path) -> Iterator[Row]:
    households, persons = (pd.read_csv(folder / f"{name}_sample.csv") for name in ("household", "person"))
    tables = [pd.read_csv(folder / f"{name}_marginals.csv", header=[0, 1]) for name in ("hh", "person")]
    options = {"persons": persons, "household_id": "serialno", "sample_area": "sample_geog"}
    population, seconds = timed(partial(expand_households, households, {"zone_id": tables}, **options))
    yield "synthpop_demo", "seconds", seconds
    yield "synthpop_demo", "households", len(population.households)
    yield "synthpop_demo", "zones that no weights meet", (~population.zones["converged"]).sum()
    for name, records, table in [
        ("households", population.households, tables[0]),
        ("persons", population.persons, tables[1]),
    ]:
        misplaced = [
            (
                pd.crosstab(records["zone_id"], records[column])
                .reindex(columns=table[column].columns, fill_value=0)
                .to_numpy()
                - table[column].to_numpy()
            )
            for column in table.columns.unique(0).drop(["zone_id", "sample_geog"], errors="ignore")
        ]
        worst = max(50 * np.abs(misses).sum() / len(records) for misses in misplaced)
        yield "synthpop_demo", f"% of {name} misplaced against the totals as given, worst margin", worst


def generated(n_sample: int, n_zones: int, zone_size: int, zones_per_tract: int) -> Iterator[Row]:
    """Four related columns by zone and a fifth by tract, counted on a population that differs by zone."""
    rng = np.random.default_rng(0)

    def draw(means: np.ndarray) -> pd.DataFrame:
        scores = rng.normal(means) + rng.normal(size=(5, len(means)))
        return pd.DataFrame(np.digitize(scores, [-1.5, -0.5, 0.5, 1.5]).T, columns=list("abcde"))

    zones = np.repeat(np.arange(n_zones), rng.poisson(rng.gamma(2, zone_size / 2, n_zones)))
    truth = draw(rng.normal(0, 0.7, n_zones)[zones])
    tables = [pd.crosstab(pd.Series(zones, name="zone"), truth[column]) for column in "abcd"]
    totals: dict[str, Any] = {"zone": tables}
    if zones_per_tract:
        tables.append(pd.DataFrame({"tract": tables[0].index // zones_per_tract}, index=tables[0].index))
        totals["tract"] = pd.crosstab(pd.Series(zones // zones_per_tract, name="tract"), truth["e"])
    population, seconds = timed(partial(expand_households, draw(np.zeros(n_sample)), totals))
    case = f"{n_sample} in the sample, {n_zones} zones, {zones_per_tract} to a tract, {len(zones)} households"
    yield case, "seconds", seconds
    misses = pd.crosstab(population.households["zone"], population.households["a"]) - tables[0]
    yield case, "% of households misplaced by a in zone", 50 * misses.abs().sum().sum() / len(zones)
    if zones_per_tract:
        misses = pd.crosstab(population.households["tract"], population.households["e"]) - totals["tract"]
        yield case, "% of households misplaced by e in tract", 50 * misses.abs().sum().sum() / len(zones)


def measurements(folder: Path) -> Iterator[Row]:
    # The region comes early, so that the process's peak memory is its own.
    list(generated(200, 5, 50, 0))  # Compiles the kernels, if they are not yet cached.
    yield from generated(200, 5, 50, 0)
    yield from generated(5000, 10_000, 100, 10_000)
    yield "the same", "peak memory, MB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    for case in (calm, survey_weighting, synthpop_demo):
        yield from case(folder / case.__name__)
    for sizes in [
        (5000, 1000, 100, 0),
        (5000, 1000, 100, 20),
        (5000, 10_000, 100, 20),
        (5000, 1000, 100, 1000),
        (500_000, 500, 10_000, 0),
    ]:
        yield from generated(*sizes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    rows = []
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore", UserWarning)
        for row in measurements(folder):
            print(*row, sep="\t", flush=True)
            rows.append(row)
    table = pd.DataFrame(rows, columns=["case", "measure", "value"])
    table.to_csv(RESULTS / "populations.csv", index=False, float_format="%.7g")
