"""A small table, and synthesizers whose right verdict is known."""

import os
import time

import numpy as np
import pandas as pd
from faker import Faker

from sdv_nogan2.sdv_versions import unwrap

SDTYPES = {"age": "numerical", "job": "categorical", "pay": "numerical"}
METADATA = {"columns": {name: {"sdtype": sdtype} for name, sdtype in SDTYPES.items()}}


def people(n_rows=400, seed=100):
    generator = np.random.default_rng(seed)
    age = generator.uniform(20, 70, n_rows)
    job = np.where(age > 60, "retired", generator.choice(["clerk", "nurse"], n_rows))
    return pd.DataFrame({"age": age, "job": job, "pay": age + generator.normal(0, 2, n_rows)})


class Copier:
    def __init__(self, metadata=None, random_state=None):
        self.random_state = random_state

    def fit(self, data):
        self.rows = unwrap(data)

    def sample(self, n_rows):
        return self.rows


class Perfect(Copier):
    """Draws from the table's true distribution."""

    def sample(self, n_rows):
        return people(n_rows, self.random_state)

    def get_loss_values(self):
        return pd.DataFrame({"Run": ["age"] * 2 + ["pay"] * 2, "Sweep": [0, 1] * 2, "Loss": [9, 2, 5, 1]})


class Poor(Copier):
    def sample(self, n_rows):
        return people(n_rows, 7).assign(pay=people(n_rows, 8)["pay"])


class Broken(Copier):
    def fit(self, data):
        raise ValueError("cannot model 'a secret value'")


class ShortOfAColumn(Copier):
    def sample(self, n_rows):
        return self.rows.iloc[:, 1:]


class Stuck(Copier):
    def fit(self, data):
        time.sleep(600)


class Crashing(Copier):
    def fit(self, data):
        os._exit(1)


def orders(n_rows=1000, seed=0, zone=None):
    """A shop that opens from 9 to 17 on weekdays, with prices that end in .99 and a modest effect of `member`."""
    generator = np.random.default_rng(seed)
    days = pd.DatetimeIndex(generator.choice(pd.bdate_range("2021-01-01", "2023-12-31"), n_rows))
    placed = days + pd.to_timedelta(generator.integers(9 * 3600, 17 * 3600, n_rows), "s")
    price, units = (generator.integers(5, 200, n_rows) + 0.99).round(2), generator.integers(1, 30, n_rows)
    member = generator.random(n_rows) < 0.3
    return pd.DataFrame(
        {
            "placed": placed.tz_localize(zone),
            "price": price,
            "units": units,
            "total": (price * units).round(2),
            "member": np.where(member, "yes", "no"),
            "rating": 0.8 * member + 0.04 * units + generator.normal(size=n_rows),
        }
    )


FLAWS = {
    "none": lambda table, noise: table,
    "total": lambda table, noise: table.assign(total=table["total"] + np.round(3 * noise)),
    "clock": lambda table, noise: table.assign(
        placed=table["placed"] + pd.to_timedelta(noise, "D").round("s")
    ),
    "effect": lambda table, noise: table.assign(member=table["member"].to_numpy()[noise.argsort()]),
}


class Shop(Copier):
    """Fresh orders, with one of `FLAWS`."""

    def __init__(self, metadata=None, flaw="none"):
        self.flaw = FLAWS[flaw]

    def sample(self, n_rows):
        return self.flaw(orders(n_rows, seed=50), np.random.default_rng(51).normal(size=n_rows))


PERSON = ["born", "salary", "diagnosis"]


def visits(n_people=600, seed=0):
    """A row for each visit. Half of the people come several times, and half of the notes are free text."""
    generator, fake = np.random.default_rng(seed), Faker("en_GB")
    fake.seed_instance(seed)
    persons = pd.DataFrame(
        {
            "patient_id": [f"P{number}" for number in generator.choice(9 * 10**8, n_people, False) + 10**8],
            "name": [fake.unique.name() for _ in range(n_people)],
            "born": pd.Timestamp("1940-01-01")
            + pd.to_timedelta(generator.integers(25_000, size=n_people), "D"),
            "salary": generator.lognormal(10.5, 0.5, n_people).round(2),
            "diagnosis": generator.choice(["asthma", "diabetes", "migraine"], n_people),
        }
    )
    times = np.where(generator.random(n_people) < 0.5, 1 + generator.geometric(0.25, n_people), 1)
    rows = persons.loc[persons.index.repeat(times)].reset_index(drop=True)
    rows["notes"] = [fake.sentence() if generator.random() < 0.5 else "routine" for _ in range(len(rows))]
    return rows.assign(charge=generator.lognormal(5, 1, len(rows)).round(2))


def by_dtype(table):
    """Metadata that declares nothing personal."""
    sdtypes = {"i": "numerical", "f": "numerical", "M": "datetime"}
    return {
        "columns": {name: {"sdtype": sdtypes.get(table[name].dtype.kind, "categorical")} for name in table}
    }


class Strangers(Copier):
    """Visits of other people, but for the columns in `keeps`, which come from the training rows."""

    def __init__(self, metadata=None, keeps=(), unit=None, public_columns=None):
        self.keeps, self.options = list(keeps), (unit, public_columns)

    def sample(self, n_rows):
        made = visits(n_rows, seed=99)[:n_rows][self.rows.columns]
        return made.assign(**self.rows[self.keeps])
