"""Programmable constraints that span several tables."""

from typing import Any

import numpy as np
from sdv.utils import drop_unknown_references

from sdv_nogan2.model.fitted.related import TablesWrapper
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.related.schema import Tables
from sdv_nogan2.synthesizers.sdv_private import ConstraintNotMetError


class SpanningConstraints(TablesWrapper):
    """Each transforms the tables that the one before it left."""

    def __init__(self, metadata: Any, harnesses: list[Any]) -> None:
        """`metadata` is SDV's, and `harnesses` are its `ProgrammableConstraintHarness` for each constraint."""
        self._metadata = metadata
        self.harnesses = harnesses

    def _stages(self) -> list[Any]:
        """The metadata before the first constraint, and after each."""
        stages = [self._metadata]
        for constraint in self.harnesses:
            stages.append(constraint.get_updated_metadata(stages[-1]))
        return stages

    def modified_metadata(self) -> Any:
        return self._stages()[-1]

    def fit_transform(self, tables: Tables, metadata: Described) -> tuple[Tables, Described]:
        *before_each, modified = self._stages()
        for constraint, stage in zip(self.harnesses, before_each, strict=True):
            constraint.fit(tables, stage)
            tables = constraint.transform(tables)
        return tables, modified.to_dict()

    def restore(self, tables: Tables) -> Tables:
        """As in SDV, rows that break a constraint are dropped, along with their children."""
        if not self.harnesses:
            return tables
        for constraint in reversed(self.harnesses):
            tables = constraint.reverse_transform(tables)
            for name, is_valid in constraint.is_valid(tables).items():
                tables[name] = tables[name][np.asarray(is_valid)]
        return drop_unknown_references(tables, self._metadata, verbose=False)

    def check_and_transform(self, tables: Tables) -> Tables:
        """Raise if finished tables break a constraint. Returns them as the constraints of single tables see them."""
        for constraint in self.harnesses:
            for name, is_valid in constraint.is_valid(tables).items():
                if not np.all(is_valid):
                    kind = type(constraint.programmable_constraint).__name__
                    raise ConstraintNotMetError(f"Table {name!r} breaks {kind}.")
            tables = constraint.transform(tables)
        return tables
