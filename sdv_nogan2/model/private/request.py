"""What a private fit is asked for, and what it will measure. Nothing here sees a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from sdv_nogan2.columns.description import ColumnMetadata, Description, read_descriptions
from sdv_nogan2.columns.people.protection import MadeUp
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.private.domain import Domain
from sdv_nogan2.model.private.fields import (
    Field,
    Joined,
    QuantityField,
    can_be_null,
    make_fields,
    presence_field,
)
from sdv_nogan2.model.private.keeping import in_order
from sdv_nogan2.model.private.people import ID_SDTYPES, Unit, keys_of, made_up
from sdv_nogan2.rules.declared import Declared


@dataclass(frozen=True)
class PrivateRequest:
    """What the user asks for. All of it is public."""

    table: Mapping[str, Any]  # as SDV's metadata would describe it, with no ranges or labels
    epsilon: float
    delta: float
    domain: Domain
    unit: Unit
    rules: Sequence[Declared] = ()
    joined: Joined | None = None
    locales: Sequence[str] = ("en_US",)

    @property
    def columns(self) -> dict[str, ColumnMetadata]:
        """As they are treated. No label of a column that names the unit could be released, so it is an id."""
        columns = dict(self.table["columns"])
        for name, column in columns.items():
            if column.get("pii") is False:
                columns[name] = {"sdtype": "categorical"}
            elif [name] == self.unit.columns and column["sdtype"] in ID_SDTYPES and name not in self.domain:
                columns[name] = {"sdtype": "id"}
        return columns

    @property
    def descriptions(self) -> dict[str, Description]:
        """Labels that the user lists are public."""
        descriptions = read_descriptions(self.columns)
        for name, labels in self.domain.items():
            if isinstance(labels, list):
                descriptions[name] = replace(descriptions[name], labels=labels, is_public=True)
        return descriptions


class Treatments(NamedTuple):
    """What will be done with each column."""

    fields: list[Field]  # those to measure
    quantities: dict[str, QuantityField]  # measured, or given by an equation
    made_up: list[MadeUp]
    categoricals: list[str]  # the columns whose dtype is a category


def choose_treatments(request: PrivateRequest, given_dtypes: Mapping[str, Any]) -> Treatments:
    """An equation's result is worked out, not measured. Of a made-up column, only the nulls are measured."""
    columns = request.columns
    keys = keys_of(request.table)
    # A category dtype lists the real labels, so only the type of those is taken.
    label_dtypes = {
        name: dtype.categories.dtype
        for name, dtype in given_dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype)
    }
    dtypes = dict(given_dtypes) | label_dtypes

    modelled = make_fields(columns, dtypes, request.domain, request.joined or {})
    quantities = {field.name: field for field in modelled if isinstance(field, QuantityField)}
    _check_rules(request.rules, columns, quantities)
    results = {equation.names[0] for equation in in_order(request.rules)}
    fields = [field for field in modelled if field.name not in results]

    makers = []
    for name, column in columns.items():
        if column["sdtype"] in MODELLED_SDTYPES:
            continue
        makers.append(made_up(name, column, dtypes[name], name in keys, request.locales))
        if name not in keys and can_be_null(given_dtypes[name]):
            fields.append(presence_field(name))
    return Treatments(fields, quantities, makers, list(label_dtypes))


def _check_rules(
    rules: Sequence[Declared], columns: Mapping[str, ColumnMetadata], quantities: Mapping[str, QuantityField]
) -> None:
    for name in (name for rule in rules for name in rule.names):
        if columns[name]["sdtype"] not in MODELLED_SDTYPES:
            raise InputError(f"A rule or constraint names {name!r}, which is made up. Leave it out.")
    for equation in in_order(rules):
        if equation.names[0] not in quantities:
            raise InputError(
                f"The rule {equation.text!r} gives {equation.names[0]!r}, which has labels. Make it a number or "
                "a date with no list for its domain, or leave the rule out."
            )
