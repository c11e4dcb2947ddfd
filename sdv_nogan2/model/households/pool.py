"""A pool of households that never existed, to stand in for the sample."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, PERSONS, HouseholdSample
from sdv_nogan2.ipf.totals.forms import require_columns
from sdv_nogan2.model.households.agreement import (
    Members,
    agreeing_weights,
    find_counts,
    find_inherited,
    find_numberings,
    find_picks,
)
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
    households, persons, key = sample.table(HOUSEHOLDS), sample.tables.get(PERSONS), sample.household_id
    if len(households) < _FEWEST_TO_LEARN:
        raise InputError(
            f"The sample has {len(households)} households, and new ones would be near copies of them. "
            f"Give at least {_FEWEST_TO_LEARN}, or do without new households."
        )
    known = pd.Index([name for table in sample.tables.values() for name in table if name != key])
    require_columns(tuple(public), known, "the sample, apart from its household id")
    households, weights = households.copy(deep=False), [] if sample.weight is None else [sample.weight]
    for name in weights:
        households[name] = sample.weights
    areas = [name for name in areas if name in households and name != key]
    size = max(int(np.clip(n_wanted, *_POOL_SIZES)), len(households))

    def draw(own: pd.DataFrame | None) -> tuple[pd.DataFrame, pd.DataFrame]:
        homes, people = draw_households(
            households.rename(columns=str),
            None if own is None else own.rename(columns=str),
            None if key is None else str(key),
            size,
            areas=list(map(str, areas)),
            amounts=list(map(str, weights)),
            public=list(map(str, public)),
            seed=seed,
        )
        people = pd.DataFrame() if own is None or people is None else people.set_axis(own.columns, axis=1)
        return homes.set_axis(households.columns, axis=1), people

    if persons is None:
        return HouseholdSample(draw(None)[0], None, key, sample.weight)

    real = Members(persons.drop(columns=key), sample.homes, len(households))
    inherited, numberings = find_inherited(households, real), find_numberings(real)
    real = real._replace(table=real.table.drop(columns=[*inherited, *numberings]))
    traits = households.drop(columns=[key, *areas, *weights])
    picks = find_picks(traits, real)
    counts = find_counts(traits.drop(columns=list(picks)), real)

    own = real.table.copy(deep=False)
    own[key] = households[key].array.take(sample.homes)
    homes, people = draw(own)
    new = Members(people, pd.Index(homes[key]).get_indexer(people[key]), len(homes))
    for name, pick in picks.items():
        homes[name] = pick(new)
    for name, source in inherited.items():
        people[name] = homes[source].array.take(new.homes)
    for name, first in numberings.items():
        people[name] = new.places() + first
    factors = agreeing_weights(homes, new, counts)
    is_kept = factors > 0
    pool = HouseholdSample(
        homes[is_kept], people.loc[is_kept[new.homes], persons.columns], key, sample.weight
    )
    pool.weights = pool.weights * factors[is_kept]
    return pool
