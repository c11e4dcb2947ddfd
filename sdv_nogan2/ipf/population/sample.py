"""The sample: households, their weights, and the persons in each."""

import warnings
from collections.abc import Hashable

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.forms import as_numbers, require_columns, require_table, some
from sdv_nogan2.ipf.totals.labels import positions_in

HOUSEHOLDS, PERSONS = "households", "persons"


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
        require_columns(
            tuple(c for c in (household_id, weight) if c is not None), households.columns, "the households"
        )
        weights = np.ones(len(households))
        if weight is not None:
            weights = as_numbers(households[weight], f"The weight {weight!r} of the household at index")
        live = weights > 0
        if not live.any():
            raise InputError("The sample has no household of positive weight. Give at least one.")
        if household_id is not None:
            ids = households[household_id]
            if (bad := ids.duplicated() | ids.isna()).any():
                raise InputError(
                    f"The households' {household_id!r} is blank or repeated at {some(ids[bad].unique())}. "
                    "Give each household an id of its own."
                )
        self.household_id, self.weight = household_id, weight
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
        if owner == PERSONS != table:
            raise InputError(
                f"A control on households cannot use the persons' column {name!r}. Put it on persons."
            )
        return values if owner == table else values.iloc[self.homes].set_axis(self.table(table).index)

    def per_household(self, table: str, amounts: np.ndarray) -> np.ndarray:
        """`amounts`, one for each record of `table`, summed within households."""
        if table == HOUSEHOLDS:
            return amounts.astype(np.float64)
        return np.bincount(self.homes, amounts, minlength=len(self.weights))

    def members(self, households: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The persons of the given households, and for each the position in `households` of their own."""
        sizes = np.bincount(self.homes, minlength=len(self.weights))
        owners, ranks = unroll(sizes[households])
        return (np.cumsum(sizes) - sizes)[households][owners] + ranks, owners


def unroll(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each unit in `counts`, the position of its count and its rank within that count."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def _homes(households: pd.DataFrame, persons: pd.DataFrame, household_id: Hashable | None) -> np.ndarray:
    require_table(persons, PERSONS)
    if household_id is None:
        shared = households.columns.intersection(persons.columns)
        raise InputError(
            f"Name the household id that joins persons to households. They share {some(shared)}."
        )
    require_columns((household_id,), persons.columns, "the persons")
    homes = positions_in(households[household_id], persons[household_id])
    if (lost := homes < 0).any():
        ids = some(persons[household_id][lost].unique(), 3)
        problem = f"{lost.sum():,} persons have a {household_id!r} that no household has: {ids}."
        if lost.all():
            raise InputError(
                f"All {problem} The households have {some(households[household_id], 3)}. Make them match."
            )
        # Census samples list people in group quarters in this way.
        warnings.warn(f"{problem} They are left out.", stacklevel=5)
    return homes
