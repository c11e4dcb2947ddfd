"""SDV's constraints. Its built-in ones become rules that the model holds; any other keeps its own transform."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
from sdv import cag
from sdv.cag.base import BaseConstraint
from sdv.cag.programmable_constraint import ProgrammableConstraintHarness

from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.engine.units import Units
from sdv_nogan2.errors import InputError
from sdv_nogan2.rules.declared import Declared
from sdv_nogan2.synthesizers.builtin_constraints import as_rule, comparable, sorted_combinations
from sdv_nogan2.synthesizers.scrubbing import scrub_constraint
from sdv_nogan2.synthesizers.sdv_private import ConstraintNotMetError


class Role(Enum):
    HELD = "a rule of the model, checked on finished rows"
    CHAINED = "transforms the table that the one before it left"
    CHECKED = "names a column that a chained one replaced, so it holds only by drawing again"


def columns_of(metadata: Any) -> dict[str, ColumnMetadata]:
    """Those of the one table in SDV's `Metadata`."""
    (table,) = metadata.tables.values()
    return dict(table.columns)


def as_given(constraint: Any) -> Any:
    """The user's own object, which a programmable constraint's harness holds."""
    return getattr(constraint, "programmable_constraint", constraint)


class Constraints:
    """Those of one table, each with its `Role`. `modified` is the `metadata` as the chained ones leave it."""

    def __init__(self, metadata: Any, roles: Iterable[tuple[str, Any]] = ()) -> None:
        """`roles` are as `to_payload` gave them."""
        self.metadata = metadata
        self.modified = metadata
        self._all = [(Role[role], constraint) for role, constraint in roles]
        for constraint in self._having(Role.CHAINED):
            self.modified = constraint.get_updated_metadata(self.modified)

    def __len__(self) -> int:
        return len(self._all)

    def copy(self) -> "Constraints":
        """One that can be fitted without changing this."""
        return self.adding([])

    def to_payload(self) -> list[tuple[str, Any]]:
        return [(role.name, constraint) for role, constraint in self._all]

    def _having(self, role: Role) -> list[Any]:
        return [constraint for own, constraint in self._all if own is role]

    def given(self) -> list[Any]:
        """Copies of the user's own objects."""
        return [deepcopy(as_given(one)) for _, one in self._all]

    def adding(self, constraints: list[Any]) -> "Constraints":
        """These and the new ones, none of them fitted."""
        kinds = (BaseConstraint, cag.ProgrammableConstraint)
        if not isinstance(constraints, list) or not all(isinstance(one, kinds) for one in constraints):
            raise InputError(f"constraints is {constraints!r}. Give a list of sdv.cag constraints.")
        result = Constraints(self.metadata)
        for constraint in [*self.given(), *deepcopy(constraints)]:
            if isinstance(constraint, cag.ProgrammableConstraint):
                constraint = ProgrammableConstraintHarness(constraint)
            result._all.append((result._admit(constraint), constraint))
        result.modified.validate()
        return result

    def _admit(self, constraint: Any) -> Role:
        """Check it against the metadata, and find its role. A chained one changes `modified`."""
        rule = as_rule(constraint)
        if rule and set(rule.names) <= set(columns_of(self.metadata)):
            constraint.validate(metadata=self.metadata)
            return Role.HELD
        try:
            self.modified = constraint.get_updated_metadata(self.modified)
        except ConstraintNotMetError:
            constraint.validate(metadata=self.metadata)
            return Role.CHECKED
        return Role.CHAINED

    def rules(self, untouched: set[str]) -> list[Declared]:
        """Those that the model can hold, since all of their columns reach it as they are."""
        rules = (as_rule(constraint) for constraint in self._having(Role.HELD))
        return [rule for rule in rules if rule and set(rule.names) <= untouched]

    def fit_transform(self, frame: pd.DataFrame, units: Units) -> pd.DataFrame:
        """Raises if a row breaks one."""
        for constraint in self._having(Role.HELD):
            self._fit_held(constraint, frame)
        for constraint in self._having(Role.CHECKED):
            constraint.fit(frame, self.metadata)
            scrub_constraint(constraint, frame, units)
        metadata = self.metadata
        for constraint in self._having(Role.CHAINED):
            constraint.fit(frame, metadata)
            scrub_constraint(constraint, frame, units)
            frame = constraint.transform(frame)
            metadata = constraint.get_updated_metadata(metadata)
        return frame

    def _fit_held(self, constraint: Any, frame: pd.DataFrame) -> None:
        """Only fixed combinations have anything to learn. SDV is shown the rows that break any other, and raises."""
        if type(constraint) is cag.FixedCombinations:
            constraint.fit(sorted_combinations(constraint, frame), self.metadata)
            return
        is_valid = self._is_valid(constraint, frame)
        if not is_valid.all():
            broken = comparable(constraint, frame[~is_valid], columns_of(self.metadata))
            constraint.validate(broken, self.metadata)

    def restore(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Undo the chained ones. Rows that break one drop out."""
        for constraint in reversed(self._having(Role.CHAINED)):
            frame = constraint.reverse_transform(frame)
            frame = frame[np.asarray(constraint.is_valid(frame))]
        return frame

    def breaches(self, frame: pd.DataFrame, with_chained: bool) -> list[tuple[Any, pd.Index]]:
        """Each constraint that finished rows break, and those rows."""
        unchained = [constraint for role, constraint in self._all if role is not Role.CHAINED]
        found = [(one, frame.index[~self._is_valid(one, frame)]) for one in unchained]
        if with_chained:
            found += self._chained_breaches(frame)
        return [(constraint, rows) for constraint, rows in found if len(rows)]

    def _chained_breaches(self, frame: pd.DataFrame) -> Iterator[tuple[Any, pd.Index]]:
        """Each checks the valid rows of the one before it, as that one transforms them."""
        chained = self._having(Role.CHAINED)
        for constraint in chained:
            is_valid = np.asarray(constraint.is_valid(frame))
            yield constraint, frame.index[~is_valid]
            if not is_valid.any() or constraint is chained[-1]:
                return
            frame = constraint.transform(frame[is_valid])

    def _is_valid(self, constraint: Any, frame: pd.DataFrame) -> np.ndarray:
        plain = comparable(constraint, frame, columns_of(self.metadata))
        return np.asarray(constraint.is_valid(plain, self.metadata), bool)
