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


class Total(cag.ProgrammableConstraint):
    """Drops `total`, and adds it up again."""

    _is_single_table = True

    def get_updated_metadata(self, metadata):
        metadata.remove_column("total")
        return metadata

    def transform(self, data):
        return {"table": data["table"].drop(columns="total")}

    def reverse_transform(self, data):
        return {"table": data["table"].assign(total=data["table"].low + data["table"].packs)}

    def is_valid(self, data):
        return {"table": data["table"].total == data["table"].low + data["table"].packs}


def ruled(n_rows=1500):
    """`people`, with columns for every kind of constraint."""
    rng, table = np.random.default_rng(2024), people(n_rows)
    low = table.age + rng.integers(10, size=n_rows)
    middle = low + rng.integers(1, 20, size=n_rows)
    start = pd.to_datetime(low * 30, unit="D")
    return (
        table.join(pd.get_dummies(table.group, prefix="is", dtype=int))
        .assign(
            low=low,
            middle=middle,
            high=middle + 2 * rng.integers(1, 9, size=n_rows) + (middle + low) % 2,
            cap=(table.pay + rng.exponential(900, n_rows)).round(2).mask(rng.random(n_rows) < 0.2),
            town=table.group + rng.choice(list("12"), n_rows),
            tier=rng.choice(["x", "y", None], n_rows),
            packs=rng.integers(40, size=n_rows) * 6,
            start=start,
            end=(start + pd.to_timedelta(rng.integers(90, size=n_rows), "D")).mask(rng.random(n_rows) < 0.1),
        )
        .eval("total = low + packs")
    )
