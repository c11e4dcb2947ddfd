"""Generated tables of people with several rows each."""

import numpy as np
import pandas as pd
from faker import Faker

FACTS = ["birthday", "plan", "income"]


def accounts(n_people=500, returning=0.4, locale="en_US", seed=0):
    """A row for each payment. The share `returning` of the people pay 2 to 20 times."""
    rng, fake = np.random.default_rng(seed), Faker(locale)
    fake.seed_instance(seed)
    people = pd.DataFrame(
        {
            "c0": [f"KD-{number:07}" for number in rng.choice(10**7, n_people, replace=False)],
            "c1": [fake.unique.name() for _ in range(n_people)],
            "c2": [fake.unique.phone_number() for _ in range(n_people)],
            "c3": [fake.unique.free_email() for _ in range(n_people)],
            "birthday": pd.Timestamp("1940-01-01")
            + pd.to_timedelta(rng.integers(23_000, size=n_people), "D"),
            "plan": rng.choice(["basic", "family", "plus", "student", "trial"], n_people),
            "income": rng.lognormal(10, 0.6, n_people).round(2),
        }
    )
    times = np.where(rng.random(n_people) < returning, np.minimum(1 + rng.geometric(0.25, n_people), 20), 1)
    rows = people.loc[people.index.repeat(times)].sample(frac=1, random_state=seed).reset_index(drop=True)
    return rows.assign(
        channel=rng.choice(["card", "cash", "transfer"], len(rows)),
        paid=(rows.income / 400 * rng.lognormal(0, 0.3, len(rows))).round(2),
    )


def shared(real, made, columns):
    """How many real combinations of `columns` are in `made`."""
    return len(real[columns].drop_duplicates().merge(made[columns].drop_duplicates()))
