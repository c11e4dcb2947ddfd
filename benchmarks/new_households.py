"""Populations of new households beside those of copies: the fit of the controls, and who is given back.

    python benchmarks/new_households.py FOLDER

FOLDER is as for `populations.py`. Each sample is split at random into halves. One is the seed, and the other is
held out, to show how often a household is matched by coincidence.

A household's *record* is all its columns and its persons', in any order of persons, but for ids and weights. It
is *singular* if no other household of the whole sample has it, and *rebuilt* if it is singular and in the output.
Where records are too wide to be equal by chance, the share of columns in which the nearest output household
agrees is the finer measure. Both are taken for the seed and for the held-out half.
"""

import argparse
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from populations import RESULTS, timed
from threadpoolctl import threadpool_limits

from sdv_nogan2.population import Population, expand_households

NOT_TRAITS = r"^(hhID|personID|per_num|SERIALNO|hhnum|WGTP\d*|HHweight|Pweight)$"
N_PROBES = 500


def traits(table: pd.DataFrame) -> list[str]:
    return list(table.columns.drop(table.filter(regex=NOT_TRAITS).columns))


def records(
    homes: pd.DataFrame, people: pd.DataFrame | None, key: str, columns: list[list[str]]
) -> pd.Series:
    """A hash of each household's record."""

    def hashes(table: pd.DataFrame, names: list[str]) -> pd.Series:
        numbers = table[names].select_dtypes("number").columns
        plain = table[names].astype(dict.fromkeys(numbers, float)).fillna(-1e9)
        return pd.util.hash_pandas_object(plain, index=False).set_axis(table[key])

    own = hashes(homes, columns[0])
    if people is None:
        return own
    return own + hashes(people, columns[1]).groupby(level=0).sum().reindex(own.index, fill_value=0)


def nearest_agreement(real: pd.DataFrame, output: pd.DataFrame) -> float:
    """The mean, over real households, of the share of columns in which the nearest in the output agrees."""
    real = real.sample(N_PROBES, random_state=0)
    both = pd.concat([real, output.drop_duplicates()])
    codes = np.array([pd.factorize(both[name])[0] for name in both], np.int32)
    best = [
        (codes[:, N_PROBES:] == codes[:, [row]]).sum(axis=0, dtype=np.int16).max() for row in range(N_PROBES)
    ]
    return float(np.mean(best) / len(codes))


def worst_distance(seed: pd.DataFrame, homes: pd.DataFrame, columns: list[str], weight: str) -> float:
    """Total variation distance. The controls move it from zero for copies too."""
    distances = []
    for name in (name for name in columns if seed[name].nunique() <= 30):
        real = seed.groupby(name, dropna=False)[weight].sum() / seed[weight].sum()
        distances.append(
            real.sub(homes[name].value_counts(normalize=True, dropna=False), fill_value=0).abs().sum() / 2
        )
    return max(distances)


def misses(population: Population, totals: dict[str, pd.DataFrame], controls: pd.DataFrame) -> pd.DataFrame:
    """Each control in each zone, recounted from the output by pandas."""
    tables, parts = {"households": population.households, "persons": population.persons}, []
    for control in controls.itertuples():
        zone = next(name for name in totals if name.startswith(control.geography))
        target = totals[zone][control.control_field]
        chosen = pd.eval(control.expression.replace("np.inf", "inf"), local_dict=tables, engine="python")
        counts = tables[control.seed_table][zone][chosen].value_counts().reindex(target.index, fill_value=0)
        parts.append(pd.DataFrame({"target": target, "miss": (counts - target).abs()}))
    return pd.concat(parts)


def measure(
    households: pd.DataFrame, persons: pd.DataFrame | None, totals: dict[str, pd.DataFrame], **options: Any
) -> Iterator[tuple[str, str, float]]:
    key = options["household_id"]
    is_seed = np.random.default_rng(0).permutation(len(households)) % 2 == 0
    seed, halves = households[is_seed], {"seed": is_seed, "held out": ~is_seed}
    members = None if persons is None else persons[persons[key].isin(seed[key])]
    columns = [traits(table) for table in (households, persons) if table is not None]
    real = records(households, persons, key, columns)
    is_singular = ~real.duplicated(keep=False).to_numpy()
    for method in ("copies", "new"):
        expand = partial(expand_households, seed, totals, persons=members, new_households=method == "new")
        population, seconds = timed(partial(expand, **options))
        homes, people = population.households, population.persons
        missed = misses(population, totals, options["controls"])
        yield method, "seconds", seconds
        yield method, "households", len(homes)
        yield method, "distinct households", homes[key].nunique()
        yield method, "zones that no weights meet", (~population.zones["converged"]).sum()
        yield method, "sum of misses, % of the targets", 100 * missed["miss"].sum() / missed["target"].sum()
        yield method, "worst miss", missed["miss"].max()
        # The output has the zone under the name that the sample's own column had.
        homes, people = (
            None
            if table is None
            else table.drop(columns=[c for c in totals if f"sample_{c}" in table]).rename(
                columns=lambda name: name.removeprefix("sample_")
            )
            for table in (homes, people)
        )
        yield (
            method,
            "worst distance of a column of labels from the weighted seed",
            worst_distance(seed, homes, columns[0], options["weight"]),
        )
        is_given_back = real.isin(records(homes, people, "synthetic_id", columns)).to_numpy()
        for half, rows in halves.items():
            yield method, f"singular households, {half}", (rows & is_singular).sum()
            yield method, f"% of them rebuilt, {half}", 100 * is_given_back[rows & is_singular].mean()
            if persons is not None:
                is_large = households[key].map(persons[key].value_counts()).to_numpy() >= 3
                share = is_given_back[rows & is_singular & is_large].mean()
                yield method, f"% of those with 3 or more persons rebuilt, {half}", 100 * share
            else:
                agreement = nearest_agreement(households.loc[rows, columns[0]], homes[columns[0]])
                yield method, f"% of columns that the nearest shares, {half}", 100 * agreement


def calm(folder: Path) -> Iterator[tuple[str, str, float]]:
    households = pd.read_csv(folder / "seed_households.csv").query("WGTP > 0")
    totals = {
        "TAZ": pd.read_csv(folder / "control_totals_taz.csv", index_col="TAZ"),
        "TRACTGEOID": pd.read_csv(folder / "control_totals_tract.csv", index_col="TRACTGEOID"),
    }
    controls = pd.read_csv(folder / "controls.csv").query("seed_table == 'households'")
    # The file repeats some households, which would then be in both halves.
    households = households.drop_duplicates("SERIALNO")
    options = {"controls": controls, "weight": "WGTP", "household_id": "SERIALNO"}
    # These are the five yearly factors of inflation, whose seven digits look like ids.
    return measure(households, None, totals, public_columns=["ADJINC", "ADJHSG"], **options)


def survey_weighting(folder: Path) -> Iterator[tuple[str, str, float]]:
    zone = "SUBREGCluster"
    return measure(
        pd.read_csv(folder / "seed_households.csv"),
        pd.read_csv(folder / "seed_persons.csv"),
        {zone: pd.read_csv(folder / "control_totals_subcluster.csv", index_col=zone)},
        controls=pd.read_csv(folder / "controls.csv"),
        household_id="hhID",
        weight="HHweight",
        sample_area=zone,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, rows = parser.parse_args().folder, []
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore", UserWarning)
        for case in (calm, survey_weighting):
            for row in case(folder / case.__name__):
                print(case.__name__, *row, sep="\t", flush=True)
                rows.append((case.__name__, *row))
    table = pd.DataFrame(rows, columns=["case", "method", "measure", "value"])
    table.to_csv(RESULTS / "new_households.csv", index=False, float_format="%.7g")
