from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest


def draw_households(n, rng):
    households = pd.DataFrame({"id": np.arange(n), "size": rng.integers(1, 5, n)})
    households["cars"] = rng.binomial(2, households["size"] / 5)
    households["income"] = rng.lognormal(3 + households["cars"] / 3, 0.4).round(1)
    persons = pd.DataFrame({"id": np.repeat(households["id"].to_numpy(), households["size"])})
    persons["age"] = rng.integers(0, 90, len(persons))
    return households, persons


@pytest.fixture(scope="session")
def town():
    """A sample, and totals from another draw: 24 zones in 6 tracts, the first two of 0 and 1 households."""
    rng = np.random.default_rng(0)
    households, persons = draw_households(400, rng)
    sizes = np.array([0, 1, *rng.integers(20, 120, 22)])
    truth, people = draw_households(sizes.sum(), rng)
    truth["zone"] = np.repeat(np.arange(24), sizes)
    people["zone"] = truth["zone"].to_numpy()[people["id"]]
    columns = [
        pd.crosstab(truth["zone"], truth["size"]).add_prefix("size="),
        pd.crosstab(people["zone"], pd.cut(people["age"], [-1, 17, 99], labels=["0-17", "18+"])).add_prefix(
            "age="
        ),
    ]
    zones = (
        pd.concat(columns, axis=1).reindex(range(24), fill_value=0).rename_axis(columns=None).reset_index()
    )
    zones.insert(1, "tract", zones["zone"] // 4)
    tracts = pd.crosstab((truth["zone"] // 4).rename("tract"), truth["cars"])
    return SimpleNamespace(
        households=households,
        persons=persons,
        totals={"zone": zones, "tract": tracts},
        options={"persons": persons, "household_id": "id"},
    )
