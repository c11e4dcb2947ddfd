"""A small table, and synthesizers whose right verdict is known."""

import os
import time

import numpy as np
import pandas as pd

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
