"""Calls that read the same on either version of SDV."""

import numpy as np
import pandas as pd
from sdv import cag
from sdv.metadata import Metadata
from sdv.sampling import Condition

from sdv_nogan2.sdv_versions import unwrap, wrap

BY_KIND = {"i": "numerical", "u": "numerical", "f": "numerical", "M": "datetime", "b": "boolean"}


def describe(frame, key=None, **overrides):
    columns = {str(name): {"sdtype": BY_KIND.get(frame[name].dtype.kind, "categorical")} for name in frame}
    columns |= {name: {"sdtype": one} if isinstance(one, str) else one for name, one in overrides.items()}
    table = {"columns": columns} | ({"primary_key": key} if key else {})
    return Metadata.load_from_dict({"tables": {"table": table}})


def fit(synthesizer_class, frame, metadata=None, constraints=None, **options):
    synthesizer = synthesizer_class(metadata or describe(frame), **options)
    if constraints:
        synthesizer.add_constraints(constraints)
    synthesizer.fit(wrap(frame, "table"))
    return synthesizer


def sample(synthesizer, n_rows, **options):
    return unwrap(synthesizer.sample(n_rows, **options))


def twin(synthesizer_class, frame, n_rows=None, metadata=None, **options):
    return sample(fit(synthesizer_class, frame, metadata, **options), n_rows or len(frame))


def given(synthesizer, n_rows, **values):
    return unwrap(synthesizer.sample_from_conditions([Condition(values, n_rows)]))


def remaining(synthesizer, known):
    return unwrap(synthesizer.sample_remaining_columns(known))


def people(n_rows=1500, seed=0):
    """Pay rises by 1,000 a year of age, and is 20,000 higher in group b. Only group c lacks a bonus."""
    rng = np.random.default_rng(seed)
    group = rng.choice(list("abc"), n_rows, p=[0.5, 0.3, 0.2])
    age = rng.integers(20, 65, n_rows)
    pay = (1000 * age + 20_000 * (group == "b") + rng.normal(0, 3000, n_rows)).round(2)
    bonus = np.where(group == "c", np.nan, rng.gamma(3, 500, n_rows).round(1))
    return pd.DataFrame(
        {"group": group, "age": age, "pay": pay, "bonus": bonus, "member": rng.random(n_rows) < age / 80}
    )


class Rejecting(cag.ProgrammableConstraint):
    """Changes nothing, so it can hold only by rejection."""

    _is_single_table = True

    def get_updated_metadata(self, metadata):
        return metadata

    def transform(self, data):
        return data

    def reverse_transform(self, data):
        return data
