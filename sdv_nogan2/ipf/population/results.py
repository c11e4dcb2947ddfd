"""The fitted zones as the tables that a user gets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, PERSONS
from sdv_nogan2.ipf.population.stages import FittedZones

NEW_ID = "synthetic_id"


@dataclass(frozen=True, eq=False)
class Population:
    """What `expand_households` returns: copies of sample households, or new ones, placed in zones.

    Attributes:
        households: `synthetic_id`, a column for each geography, and the sample's columns. A name that clashes
            gets the prefix `sample_`.
        persons: Every member of those households, under the same `synthetic_id`. None if no persons were given.
        fit: For each zone and control: the amount `given`, the reconciled `target` and its interval from `low` to
            `high`, the amount `fitted` by weights, the output's `result`, and its `residual`.
        zones: For each zone: whether weights could meet every control (`converged`), and the worst relative miss.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import expand_households
        >>> households = pd.DataFrame({"size": [1, 2, 3]})
        >>> zones = pd.DataFrame({"zone": ["A", "B"], "size=1": [30, 5], "size=2+": [20, 40]})
        >>> expand_households(households, {"zone": zones}).zones["converged"].tolist()
        [True, True]
    """

    households: pd.DataFrame
    persons: pd.DataFrame | None
    fit: pd.DataFrame
    zones: pd.DataFrame


@dataclass(frozen=True, eq=False)
class SurveyWeights:
    """What `weight_households` returns: weights for the sample's households, which their persons share.

    Attributes:
        weights: A column for each geography, the household's id (or its index as `sample_row`), and `weight`.
        fit: As in `Population`.
        zones: As in `Population`.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import weight_households
        >>> households = pd.DataFrame({"size": [1, 2, 3]})
        >>> zones = pd.DataFrame({"zone": ["A", "B"], "size=1": [30, 5], "size=2+": [20, 40]})
        >>> weight_households(households, {"zone": zones}).weights.columns.tolist()
        ['zone', 'sample_row', 'weight']
    """

    weights: pd.DataFrame
    fit: pd.DataFrame
    zones: pd.DataFrame


def as_population(fitted: FittedZones) -> Population:
    """A row for each household that was placed, and for each of its members."""
    chosen = fitted.households()
    places = fitted.places()
    places.insert(0, NEW_ID, np.arange(1, len(places) + 1))
    persons = None
    if PERSONS in fitted.sample.tables:
        members, owners = fitted.sample.members(chosen)
        persons = _beside(places.take(owners), fitted.sample.table(PERSONS), members)
    placed = _beside(places, fitted.sample.table(HOUSEHOLDS), chosen)
    return Population(placed, persons, fitted.control_report, fitted.zone_report)


def as_weights(fitted: FittedZones) -> SurveyWeights:
    """A row for each weight of a household in a zone."""
    records = fitted.sample.table(HOUSEHOLDS)
    if fitted.sample.household_id is None:
        ids = pd.DataFrame({"sample_row": records.index.to_flat_index()})
    else:
        ids = records[[fitted.sample.household_id]]
    weights = _beside(fitted.places(), ids, fitted.households()).assign(weight=fitted.weights())
    return SurveyWeights(weights, fitted.control_report, fitted.zone_report)


def _beside(places: pd.DataFrame, table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """`rows` of `table` after the columns of `places`. A sample column of the same name gets a prefix."""
    records = table.take(rows).reset_index(drop=True)
    for position, name in enumerate(places.columns):
        renamed = name
        while renamed in records.columns:
            renamed = f"sample_{renamed}"
        records.columns = pd.Index([renamed if column == name else column for column in records.columns])
        records.insert(position, name, places[name].array)
    return records
