"""How near to a known population each fit comes from a small sample and exact one-way totals.

    python benchmarks/small_samples.py POPULATION_FOLDER

The folder holds PopulationSim's `calm` and `survey_weighting` examples. Each seed file, without its
weights, serves as the population. The measure is the total variation distance of the joint tables.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sdv.metadata import Metadata

from sdv_nogan2 import BetaIPFSynthesizer, beta_ipf

RESULTS = Path(__file__).parent / "results"


def populations(folder: Path) -> dict[str, pd.DataFrame]:
    homes = pd.read_csv(folder / "calm" / "seed_households.csv")
    calm = {
        "size": homes.NP.clip(upper=4),
        "age": np.searchsorted([24, 54, 64], homes.AGEHOH),
        "income": np.searchsorted([21_297, 42_593, 85_185], homes.HHINCADJ),
        "workers": homes.NWESR.clip(upper=3),
        "dwelling": homes.HTYPE,
    }
    persons = pd.read_csv(folder / "survey_weighting" / "seed_persons.csv")
    persons = persons[["PAge", "PGender", "PEmp", "POcc", "PComm", "SUBREGCluster"]]
    tables = {"calm households": pd.DataFrame(calm), "survey persons": persons}
    return {
        name: table.apply(lambda column: pd.factorize(column.astype(str), sort=True)[0])
        for name, table in tables.items()
    }


def joint(codes: pd.DataFrame, weights: np.ndarray | float, shape: tuple[int, ...]) -> np.ndarray:
    table = np.zeros(shape)
    np.add.at(table, tuple(np.asarray(codes).T), weights)
    return table / table.sum()


def distances(population: pd.DataFrame, n_rows: int, seed: int) -> dict[str, float]:
    shape = tuple(population.max() + 1)
    truth = joint(population, 1, shape)
    sample = population.sample(n_rows, random_state=seed)
    totals = {name: population[name].value_counts().sort_index() for name in population}
    fits = {}
    for beta in (1, 2):
        # Classical IPF cannot fill a category that the sample lacks, so it gets the totals of the others.
        usable = [total * (total.index.isin(sample[name]) | (beta > 1)) for name, total in totals.items()]
        margins = [(axis, total.to_numpy() / total.sum()) for axis, total in enumerate(usable)]
        fits[f"beta={beta}"] = beta_ipf(joint(sample, 1, shape), margins, beta=beta).table
    metadata = Metadata.load_from_dict({"columns": {name: {"sdtype": "categorical"} for name in population}})
    synthesizer = BetaIPFSynthesizer(metadata, marginals=totals)
    synthesizer.fit(sample)
    shares = synthesizer.get_fitted_table()
    fits["default"] = joint(shares.index.to_frame()[population.columns], shares.to_numpy(), shape)
    return {name: np.abs(fit / fit.sum() - truth).sum() / 2 for name, fit in fits.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=30)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    runs = pd.DataFrame(
        {"population": name, "rows": n_rows} | distances(population, n_rows, seed)
        for name, population in populations(options.folder).items()
        for n_rows in (100, 1000)
        for seed in range(options.repeats)
    )
    means = runs.groupby(["rows", "population"]).mean()
    means["below beta=1"] = 1 - means["default"] / means["beta=1"]
    means.round(3).to_csv(RESULTS / "small_samples.csv")
    print(means.round(3).to_string())


if __name__ == "__main__":
    main()
