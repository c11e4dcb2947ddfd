"""What replicate weights cost, and how near their standard errors come to the spread over repeated samples.

    python benchmarks/replicates.py

The population has 100,000 people in 5,000 villages of 10 strata. A sample takes 10 villages from each stratum, in
which the old and women answer more often. It is raked to age by sex and to the strata.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from sdv_nogan2 import rake

RESULTS = Path(__file__).parent / "results"
N_REPLICATES = 80
N_SAMPLES = 400
SUMMARIES = ("mean(income)", "sum(income)", "mean(owns)")


def draw_population(rng: np.random.Generator) -> pd.DataFrame:
    village = np.repeat(np.arange(5000), 20)
    size = len(village)
    wealth = rng.normal(0, 0.15, 5000)[village] + village % 10 / 20
    people = pd.DataFrame({"village": village, "stratum": village % 10, "age": rng.integers(18, 90, size)})
    people["sex"] = rng.choice(["F", "M"], size)
    people["income"] = rng.lognormal(9 + wealth + people.age / 60 + 0.4 * (people.sex == "M"), 0.3)
    people["owns"] = (rng.random(size) < wealth / 2 + people.age / 150).astype(int)
    return people


def totals_of(people: pd.DataFrame) -> list[Any]:
    return [pd.crosstab(pd.cut(people.age, [17, 29, 44, 64, 99]), people.sex), people.stratum.value_counts()]


def seconds(run: Callable[[], Any]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return min(times)


def costs(people: pd.DataFrame) -> Iterator[tuple[str, float]]:
    margins = totals_of(people)
    cases = {
        "margins": (margins, None),
        "margins and bounds": (margins, (0.7, 1.5)),
        "margins and a mean": ([*margins, {"mean(income)": people.income.mean()}], None),
    }
    for n_rows in (2000, 50_000):
        sample = people.sample(n_rows, weights=1 + people.age / 100, random_state=0)
        for name, (totals, bounds) in cases.items():
            run = partial(rake, sample, totals, bounds=bounds)
            one = seconds(run)
            every = seconds(partial(run, replicates=N_REPLICATES, strata="stratum", clusters="village"))
            yield f"{n_rows} rows, {name}: seconds for one raking", one
            yield f"{n_rows} rows, {name}: times as long with replicates", every / one


def accuracy(people: pd.DataFrame, rng: np.random.Generator) -> Iterator[tuple[str, float]]:
    totals = totals_of(people)
    found = []
    for seed in range(N_SAMPLES):
        villages = [10 * rng.choice(500, 10, replace=False) + stratum for stratum in range(10)]
        asked = people[people.village.isin(np.ravel(villages))]
        sample = asked[rng.random(len(asked)) < 0.3 + asked.age / 200 + 0.15 * (asked.sex == "F")]
        raked = rake(
            sample, totals, replicates=N_REPLICATES, strata="stratum", clusters="village", random_state=seed
        )
        found.append([raked.estimate(sample, summary).to_numpy()[0] for summary in SUMMARIES])
    truths = people.income.mean(), people.income.sum(), people.owns.mean()
    for summary, truth, (estimates, errors) in zip(
        SUMMARIES, truths, np.transpose(found, (1, 2, 0)), strict=True
    ):
        yield f"{summary}: standard error over the true spread", np.sqrt(np.mean(errors**2)) / estimates.std()
        yield f"{summary}: coverage of 95% intervals", np.mean(np.abs(estimates - truth) < 1.96 * errors)


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    population = draw_population(generator)
    with threadpool_limits(1):
        rows = [*costs(population), *accuracy(population, generator)]
    table = pd.DataFrame(rows, columns=["measure", "value"]).round(3)
    table.to_csv(RESULTS / "replicates.csv", index=False)
    print(table.to_string(index=False))
