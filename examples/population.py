"""Rebuild a town from a survey of 500 households and its published totals.

The town is generated, so the result can be compared with the truth on something that no control names.
Writes households.csv, persons.csv and fit.csv.
"""

import numpy as np
import pandas as pd

from sdv_nogan2 import expand_households

rng = np.random.default_rng(0)

# 40 zones in 8 tracts. Farther from the centre, households are larger and have more cars.
town = pd.DataFrame({"id": range(20_000), "zone": rng.integers(40, size=20_000)})
town["tract"] = town["zone"] // 5
town["size"] = 1 + rng.poisson(0.5 + town["zone"] / 20)
town["cars"] = rng.binomial(2, 0.1 + town["zone"] / 80 + town["size"].clip(upper=4) / 10)
town["rooms"] = town["size"] + town["cars"] + rng.integers(2, size=len(town))
people = town.loc[town.index.repeat(town["size"]), ["id", "zone"]].reset_index(drop=True)
people["age"] = rng.integers(
    np.where(people["id"].duplicated(), 0, 18), np.where(people["id"].duplicated(), 50, 90)
)

# The survey does not say where anyone lives.
households = town.sample(500, random_state=0).drop(columns=["zone", "tract"])
persons = people.loc[people["id"].isin(households["id"]), ["id", "age"]]

sizes = pd.cut(town["size"], [0, 1, 2, 3, 99], labels=["1", "2", "3", "4+"])
ages = pd.cut(people["age"], [-1, 17, 64, 99], labels=["0-17", "18-64", "65+"])
totals = {
    "zone": [
        pd.crosstab(town["zone"], sizes),
        pd.crosstab(people["zone"], ages),
        town.groupby("zone")["tract"].first(),
    ],
    "tract": pd.crosstab(town["tract"], town["cars"]),
}

population = expand_households(households, totals, persons=persons, household_id="id")

print(f"{len(population.households):,} households of {len(population.persons):,} persons")
print(f"Largest miss in {len(population.fit)} control totals: {population.fit['residual'].abs().max():g}")
rooms = {
    name: table.groupby("tract")["rooms"].mean()
    for name, table in [("true", town), ("synthetic", population.households)]
}
print("Mean rooms, which no control names:", pd.DataFrame(rooms).round(2), sep="\n")

population.households.to_csv("households.csv", index=False)
population.persons.to_csv("persons.csv", index=False)
population.fit.to_csv("fit.csv", index=False)
