"""SDV's constraints. Its built-in ones become rules that the model holds; any other keeps its own transform."""

from copy import deepcopy
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
from sdv import cag
from sdv.cag.base import BaseConstraint
from sdv.cag.programmable_constraint import ProgrammableConstraintHarness
from sdv.errors import SynthesizerInputError

from sdv_nogan2.common.datetimes import parse
from sdv_nogan2.engine.units import Units
from sdv_nogan2.rules.declared import Ascending, Declared, Multiples, RealCombinations
from sdv_nogan2.synthesizers.scrubbing import scrub_constraint
from sdv_nogan2.synthesizers.sdv_private import ConstraintNotMetError


class Role(Enum):
    HELD = "a rule of the model, checked on finished rows"
    CHAINED = "transforms the table that the one before it left"
    CHECKED = "names a column that a chained one replaced, so it holds only by drawing again"


def parameters_of(constraint: Any) -> dict[str, Any]:
    """The arguments that a built-in constraint was made with."""
    return constraint.get_constraint_dict()["parameters"]


def as_rule(constraint: Any) -> Declared | None:
    kind = type(constraint)
    if kind not in (
        cag.Inequality,
        cag.Range,
        cag.FixedIncrements,
        cag.FixedCombinations,
        cag.OneHotEncoding,
    ):
        return None
    given = parameters_of(constraint)
    if kind is cag.FixedIncrements:
        return Multiples([given["column_name"]], given["increment_value"])
    if "column_names" in given:
        return RealCombinations(given["column_names"])
    names = [
        given[key] for key in ("low_column_name", "middle_column_name", "high_column_name") if key in given
    ]
    return Ascending(names, given["strict_boundaries"])


class Constraints:
    def __init__(self, metadata: Any, roles: list[tuple[str, Any]] | None = None) -> None:
        """`roles` are as `to_payload` gave them."""
        self.metadata = self.modified = metadata
        self._all = [(Role[role], constraint) for role, constraint in roles or []]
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
        return [deepcopy(getattr(one, "programmable_constraint", one)) for _, one in self._all]

    def adding(self, constraints: list[Any]) -> "Constraints":
        """These and the new ones, none of them fitted."""
        kinds = (BaseConstraint, cag.ProgrammableConstraint)
        if not isinstance(constraints, list) or not all(isinstance(one, kinds) for one in constraints):
            raise SynthesizerInputError(
                f"constraints is {constraints!r}. Give a list of sdv.cag constraints."
            )
        result = Constraints(self.metadata)
        for constraint in [*self.given(), *deepcopy(constraints)]:
            if isinstance(constraint, cag.ProgrammableConstraint):
                constraint = ProgrammableConstraintHarness(constraint)
            result._all.append((result._admit(constraint), constraint))
        result.modified.validate()
        return result

    def _admit(self, constraint: Any) -> Role:
        (table,) = self.metadata.tables.values()
        if (rule := as_rule(constraint)) and set(rule.names) <= set(table.columns):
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
            if type(constraint) is cag.FixedCombinations:
                # Sorted, since the order in which they came would line records up across columns.
                rows = frame[constraint.column_names].drop_duplicates()
                constraint.fit(
                    rows.iloc[rows.astype(str).agg("\0".join, axis=1).argsort()].reset_index(drop=True),
                    self.metadata,
                )
            elif not (is_valid := self._is_valid(constraint, frame)).all():
                constraint.validate(self._comparable(constraint, frame[~is_valid]), self.metadata)
        for constraint in self._having(Role.CHECKED):
            constraint.fit(frame, self.metadata)
            scrub_constraint(constraint, frame, units)
        metadata = self.metadata
        for constraint in self._having(Role.CHAINED):
            constraint.fit(frame, metadata)
            scrub_constraint(constraint, frame, units)
            frame, metadata = constraint.transform(frame), constraint.get_updated_metadata(metadata)
        return frame

    def restore(self, frame: pd.DataFrame) -> pd.DataFrame:
        for constraint in reversed(self._having(Role.CHAINED)):
            frame = constraint.reverse_transform(frame)
            frame = frame[np.asarray(constraint.is_valid(frame))]
        return frame

    def breaches(self, frame: pd.DataFrame, with_chained: bool) -> list[tuple[Any, pd.Index]]:
        """Each constraint that finished rows break, and those rows."""
        found = [
            (one, frame.index[~self._is_valid(one, frame)])
            for role, one in self._all
            if role is not Role.CHAINED
        ]
        chained = self._having(Role.CHAINED) if with_chained else []
        for constraint in chained:
            is_valid = np.asarray(constraint.is_valid(frame))
            found.append((constraint, frame.index[~is_valid]))
            if not is_valid.any() or constraint is chained[-1]:
                break
            frame = constraint.transform(frame[is_valid])
        return [(constraint, rows) for constraint, rows in found if len(rows)]

    def _is_valid(self, constraint: Any, frame: pd.DataFrame) -> np.ndarray:
        return np.asarray(constraint.is_valid(self._comparable(constraint, frame), self.metadata), bool)

    def _comparable(self, constraint: Any, frame: pd.DataFrame) -> pd.DataFrame:
        """A built-in's columns in plain dtypes. SDV reads dates cell by cell, and cannot compare durations or NA."""
        rule, (table,) = as_rule(constraint), self.metadata.tables.values()
        if rule is None or type(constraint) is cag.FixedCombinations:
            return frame
        columns = {name: frame[name] for name in rule.names}
        # Dates of two formats are compared at the coarser one's precision, which is left to SDV.
        patterns = {table.columns[name].get("datetime_format") for name in columns}
        for name, column in columns.items():
            if table.columns[name]["sdtype"] == "datetime":
                if len(patterns) == 1 or column.dtype.kind == "M":
                    columns[name] = parse(column, next(iter(patterns))).dt.tz_localize(None)
            elif column.dtype.kind == "m":
                columns[name] = column.dt.total_seconds()
            elif not isinstance(column.dtype, np.dtype) or column.dtype.kind not in "iuf":
                columns[name] = pd.to_numeric(column.astype(object).where(column.notna(), np.nan)).astype(
                    float
                )
        return pd.DataFrame(columns)
