"""The sample: households, their weights, and the persons in each."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.amounts import as_numbers
from sdv_nogan2.ipf.totals.checks import require_columns, require_table, some
from sdv_nogan2.ipf.totals.labels import positions_in

HOUSEHOLDS = "households"
PERSONS = "persons"


class HouseholdSample:
    """The households of positive weight, and their persons in household order."""

    def __init__(
        self,
        households: pd.DataFrame,
        persons: pd.DataFrame | None,
        household_id: Hashable | None,
        weight: Hashable | None,
    ) -> None:
        require_table(households, HOUSEHOLDS)
        named = [column for column in (household_id, weight) if column is not None]
        require_columns(named, households.columns, "the households")
        weights = np.ones(len(households))
        if weight is not None:
            weights = as_numbers(households[weight], f"The weight {weight!r} of the household at index")
        live = weights > 0
        if not live.any():
            raise InputError("The sample has no household of positive weight. Give at least one.")
        if household_id is not None:
            _require_distinct_ids(households[household_id])
        self.household_id = household_id
        self.weight = weight
        self.weights = weights[live]
        self.tables = {HOUSEHOLDS: households[live]}
        self.homes = np.zeros(0, dtype=np.int64)
        """For each person, the position of their household."""
        if persons is not None:
            homes = _homes(households, persons, household_id)
            kept = np.flatnonzero(live[homes] & (homes >= 0))
            kept = kept[np.argsort(homes[kept], kind="stable")]
            self.tables[PERSONS] = persons.iloc[kept]
            self.homes = (np.cumsum(live) - 1)[homes[kept]]

    @property
    def odd_names(self) -> list[str]:
        """The names of columns that hold spaces, dots or other marks between their words, longest first."""
        names = {name for table in self.tables.values() for name in table.columns if isinstance(name, str)}
        odd = [name for name in names if not name.isidentifier() and any(map(str.isalpha, name))]
        return sorted(odd, key=lambda name: (-len(name), name))

    def table_of(self, column: Hashable) -> str | None:
        """The table that has `column`; the households, if both do."""
        return next((name for name, table in self.tables.items() if column in table.columns), None)

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.tables:
            raise InputError(f"There is no table of {name}. Give the persons, or ignore this control.")
        return self.tables[name]

    def locate(self, column: Hashable) -> tuple[str, Hashable]:
        """The table and the name of a column, which may be given as `persons.age`."""
        if owner := self.table_of(column):
            return owner, column
        owner, _, name = str(column).partition(".")
        if owner in (HOUSEHOLDS, PERSONS) and name:
            return owner, name
        known = [name for table in self.tables.values() for name in table.columns]
        raise InputError(f"There is no column {column!r} in the sample. Choose from {some(known, 20)}.")

    def column(self, owner: str, name: Hashable, table: str) -> pd.Series:
        """A column of `owner`, with a value for each record of `table`."""
        require_columns((name,), self.table(owner).columns, f"the {owner}")
        values = self.table(owner)[name]
        if isinstance(values.dtype, pd.CategoricalDtype):
            values = values.astype(object).infer_objects()
        if owner == table:
            return values
        if owner == PERSONS:
            raise InputError(
                f"A control on households cannot use the persons' column {name!r}. Put it on persons."
            )
        return values.iloc[self.homes].set_axis(self.table(table).index)

    def per_household(self, table: str, amounts: np.ndarray) -> np.ndarray:
        """`amounts`, one for each record of `table`, summed within households."""
        if table == HOUSEHOLDS:
            return amounts.astype(np.float64)
        return np.bincount(self.homes, amounts, minlength=len(self.weights))

    def members(self, households: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The persons of the given households, and for each the position in `households` of their own."""
        sizes = np.bincount(self.homes, minlength=len(self.weights))
        owners, ranks = unroll(sizes[households])
        first_members = np.cumsum(sizes) - sizes
        return first_members[households][owners] + ranks, owners


def unroll(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each unit in `counts`, the position of its count and its rank within that count."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def _require_distinct_ids(ids: pd.Series) -> None:
    is_bad = ids.duplicated() | ids.isna()
    if is_bad.any():
        raise InputError(
            f"The households' {ids.name!r} is blank or repeated at {some(ids[is_bad].unique())}. "
            "Give each household an id of its own."
        )


def _homes(households: pd.DataFrame, persons: pd.DataFrame, household_id: Hashable | None) -> np.ndarray:
    """For each person, the position of their household, or -1 if there is none."""
    require_table(persons, PERSONS)
    if household_id is None:
        shared = households.columns.intersection(persons.columns)
        raise InputError(
            f"Name the household id that joins persons to households. They share {some(shared)}."
        )
    require_columns((household_id,), persons.columns, "the persons")
    homes = positions_in(households[household_id], persons[household_id])
    lost = homes < 0
    if lost.any():
        ids = some(persons[household_id][lost].unique(), 3)
        problem = f"{lost.sum():,} persons have a {household_id!r} that no household has: {ids}."
        if lost.all():
            raise InputError(
                f"All {problem} The households have {some(households[household_id], 3)}. Make them match."
            )
        # Census samples list people in group quarters in this way.
        warn_user(f"{problem} They are left out.")
    return homes
