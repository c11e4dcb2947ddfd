"""A pool of households that never existed, to stand in for the sample."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, PERSONS, HouseholdSample
from sdv_nogan2.ipf.totals.checks import require_columns
from sdv_nogan2.model.households.drawing import draw_households

_FEWEST_TO_LEARN = 50
# The least gives rare kinds of household their chance, and the most bounds time and memory.
_POOL_SIZES = 20_000, 200_000


def draw_pool(
    sample: HouseholdSample,
    n_wanted: float,
    areas: Collection[Hashable],
    public: Collection[Hashable],
    seed: int,
) -> HouseholdSample:
    """New households for a population of `n_wanted`. `areas` name the columns that say where one lies.

    The design weight is drawn like any other column, so the weighted pool is like the weighted sample. Drawing
    the sample by weight instead would show the model a heavy household many times, and so expose it.
    """
    households = sample.table(HOUSEHOLDS).copy(deep=False)
    persons = sample.tables.get(PERSONS)
    key = sample.household_id
    if len(households) < _FEWEST_TO_LEARN:
        raise InputError(
            f"The sample has {len(households)} households, and new ones would be near copies of them. "
            f"Give at least {_FEWEST_TO_LEARN}, or do without new households."
        )
    known = pd.Index([name for table in sample.tables.values() for name in table if name != key])
    require_columns(tuple(public), known, "the sample, apart from its household id")
    weights = [] if sample.weight is None else [sample.weight]
    for name in weights:
        households[name] = sample.weights
    areas = [name for name in areas if name in households and name != key]
    size = max(int(np.clip(n_wanted, *_POOL_SIZES)), len(households))

    members = None
    if persons is not None:
        members = persons.copy(deep=False)
        members[key] = households[key].array.take(sample.homes)
    homes, people = draw_households(
        households.rename(columns=str),
        None if members is None else members.rename(columns=str),
        None if key is None else str(key),
        size,
        areas=list(map(str, areas)),
        amounts=list(map(str, weights)),
        public=list(map(str, public)),
        seed=seed,
    )
    if members is not None and people is not None:
        people = people.set_axis(members.columns, axis=1)
    return HouseholdSample(homes.set_axis(households.columns, axis=1), people, key, sample.weight)
