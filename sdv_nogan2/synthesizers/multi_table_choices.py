"""The constraints, transformers and parameters that a user chose for related tables."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from sdv import cag
from sdv.cag.base import BaseConstraint
from sdv.cag.programmable_constraint import ProgrammableConstraintHarness
from sdv.errors import SynthesizerInputError
from sdv.metadata import Metadata

from sdv_nogan2.errors import InputError, MetadataError
from sdv_nogan2.model.arguments import read_settings
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.metadata.scrubbing import scrub_metadata
from sdv_nogan2.model.related.schema import Schema
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.synthesizers.choices import TableChoices
from sdv_nogan2.synthesizers.spanning import SpanningConstraints

TABLE_PARAMETERS = (
    "enforce_min_max_values",
    "enforce_rounding",
    "locales",
    "privacy",
    "public_columns",
    "rules",
)
_COPULA_PARAMETERS = ("default_distribution", "numerical_distributions")


@dataclass(frozen=True)
class MultiTableChoices:
    """Each change gives a new object. `transformers` and `parameters` are by table."""

    metadata: Described
    constraints: Sequence[Any] = ()
    transformers: Mapping[str, Mapping[Any, Any]] = field(default_factory=dict)
    parameters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    # Changes

    def adding_constraints(self, constraints: Any) -> "MultiTableChoices":
        if not isinstance(constraints, list) or not all(map(_is_usable, constraints)):
            raise SynthesizerInputError(
                f"constraints is {constraints!r}. Give a list of sdv.cag constraints, each with a table_name."
            )
        return replace(self, constraints=[*self.constraints, *deepcopy(constraints)])

    def updating_transformers(self, table_name: str, changes: Mapping[Any, Any]) -> "MultiTableChoices":
        own = {**self.transformers.get(table_name, {}), **changes}
        return replace(self, transformers={**self.transformers, table_name: own})

    def updating_parameters(self, table_name: str, changes: Mapping[str, Any]) -> "MultiTableChoices":
        own = dict(self.parameters.get(table_name, {}))
        for name, value in changes.items():
            if name in TABLE_PARAMETERS:
                own[name] = value
            elif name not in _COPULA_PARAMETERS:
                raise InputError(f"A table has no parameter {name!r}. Choose from {list(TABLE_PARAMETERS)}.")
        return replace(self, parameters={**self.parameters, table_name: own})

    # What spans tables

    def spanning(self, harnesses: list[Any] | None = None) -> SpanningConstraints:
        """The constraints that name no table: unfitted copies, or else the fitted `harnesses` of a saved file."""
        if harnesses is None:
            unfitted = [deepcopy(one) for one in self.constraints if not _table_of(one)]
            harnesses = [ProgrammableConstraintHarness(one) for one in unfitted]
        return SpanningConstraints(Metadata.load_from_dict(scrub_metadata(self.metadata)), harnesses)

    @cached_property
    def _schema(self) -> Schema:
        return Schema.read(self.spanning().modified_metadata().to_dict())

    # What belongs to one table. Each of these raises if the choices do not suit the table.

    def table_names(self) -> list[str]:
        """Those for which anything was chosen."""
        constrained = filter(None, map(_table_of, self.constraints))
        return list(dict.fromkeys([*constrained, *self.transformers, *self.parameters]))

    def own_table(self, name: str) -> Described:
        """A table's metadata as the spanning constraints leave it, and without its foreign keys."""
        if name not in self._schema.tables:
            raise MetadataError(f"There is no table {name!r}. Choose from {list(self._schema.tables)}.")
        return self._schema.own_table(name)

    def of_table(self, name: str) -> TableChoices:
        choices = TableChoices.none(name, self.own_table(name))
        constraints = [one for one in self.constraints if _table_of(one) == name]
        if constraints:
            choices = choices.adding_constraints(constraints)
        return choices.updating_transformers(self.transformers.get(name, {}))

    def settings_of(self, name: str, shared_arguments: Mapping[str, Any]) -> Settings:
        arguments = {**shared_arguments, **self.parameters.get(name, {})}
        settings = read_settings(self.own_table(name), **arguments)
        return replace(settings, transformed=self.of_table(name).transformed_columns)


def _table_of(constraint: Any) -> str | None:
    return getattr(constraint, "table_name", None)


def _is_usable(constraint: Any) -> bool:
    if isinstance(constraint, cag.ProgrammableConstraint):
        return True
    return isinstance(constraint, BaseConstraint) and bool(_table_of(constraint))
