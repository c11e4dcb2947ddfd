"""From a table to synthetic rows that are differentially private. Any model of those rows is then private too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import ColumnMetadata, Description, read_descriptions
from sdv_nogan2.columns.people.protection import FRESH, MadeUp, Protection
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.methods import Method
from sdv_nogan2.model.private.aliases import Aliases, choose_aliases
from sdv_nogan2.model.private.budget import Budget
from sdv_nogan2.model.private.curator import Curator
from sdv_nogan2.model.private.fields import (
    Domain,
    Field,
    Labelled,
    Quantity,
    can_be_null,
    make_fields,
    presence_field,
)
from sdv_nogan2.model.private.keeping import in_order, keep_rules
from sdv_nogan2.model.private.losses import warn_of_losses
from sdv_nogan2.model.private.margins import Margin
from sdv_nogan2.model.private.people import ID_SDTYPES, Unit, keys_of, made_up
from sdv_nogan2.model.private.rounds import measure
from sdv_nogan2.model.private.views import Bins, Labels
from sdv_nogan2.model.private.writing import draw_amounts, write_amounts, write_labels
from sdv_nogan2.rules.declared import Declared
from sdv_nogan2.rules.training_table import TrainingTable


class OnlyDeclared(Method):
    """In rows drawn within bins, a search could find no rule but an artefact of the bins."""

    def find_rules(self, training: TrainingTable, table: Protected) -> None:
        for declared in table.declared:
            declared.add_to(training)


class Account(NamedTuple):
    """What a fit spent and did, as plain data."""

    ledger: list[tuple[Any, ...]]
    rho: float
    n_rows: int  # noisy, and after units were bounded
    bound: int
    reasons: dict[str, str]  # for each measured column


@dataclass(frozen=True)
class Request:
    """All of it is public."""

    table: Mapping[str, Any]  # as SDV's metadata would describe it, with no ranges or labels
    epsilon: float
    delta: float
    domain: Domain
    unit: Unit
    rules: Sequence[Declared] = ()
    joined: Mapping[tuple[str, ...], Sequence[tuple[Any, ...]] | None] | None = None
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


def release(frame: pd.DataFrame, request: Request) -> tuple[Protected, Account]:
    """Of `frame`, this reads the dtypes. Its rows go to the curator and nowhere else."""
    columns, keys = request.columns, keys_of(request.table)
    # A category dtype lists the real labels, so only the type of those is taken.
    categoricals = [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    dtypes = dict(frame.dtypes) | {name: frame.dtypes[name].categories.dtype for name in categoricals}
    fields = make_fields(columns, dtypes, request.domain, request.joined or {})
    quantities = {field.name: field for field in fields if isinstance(field, Quantity)}
    _check_rules(request.rules, columns, quantities)
    results = {equation.names[0] for equation in in_order(request.rules)}
    fields = [field for field in fields if field.name not in results]
    makers = [
        made_up(name, column, dtypes[name], name in keys, request.locales)
        for name, column in columns.items()
        if column["sdtype"] not in MODELLED_SDTYPES
    ]
    nullable = [one.name for one in makers if one.name not in keys and can_be_null(frame.dtypes[one.name])]
    fields += map(presence_field, nullable)

    learns_labels = any(isinstance(field, Labelled) and field.labels is None for field in fields)
    budget, rng = (
        Budget(request.epsilon, request.delta, learns_labels * request.delta / 2),
        np.random.default_rng(0),
    )
    curator = Curator(frame, fields, request.unit.columns, budget)
    measured = measure(curator, budget, fields, request.unit.bound, rng)

    written: dict[str, pd.Series] = {}
    reasons: dict[str, str] = {}
    aliases: Aliases = {}
    for field, margin, own in zip(fields, measured.margins, measured.cells, strict=True):
        if field.name in nullable and own.all():
            continue  # no null showed through the noise
        if isinstance(field, Labelled) and isinstance(margin.scheme, Labels):
            aliases |= choose_aliases(field, margin.scheme, request.domain, rng)
        values = _write(field, margin.scheme, own, aliases, rng)
        written |= values
        reasons |= dict.fromkeys(values, _describe(field, margin, own))
    for name in aliases:
        reasons[name] += "; those that look personal are made up"
    warn_of_losses(fields, measured, list(aliases))
    makers = [_with_nulls(one) if one.name in written else one for one in makers]
    rows = pd.DataFrame(written, index=pd.RangeIndex(measured.cells.shape[1]))
    for name in (name for names in request.joined or () for name in names):
        if isinstance(labels := request.domain.get(name), list):
            rows = rows[rows[name].isin(labels) | rows[name].isna()]
    rows = keep_rules(rows.reset_index(drop=True), request.rules, quantities, request.descriptions)
    table = Protected(
        rows, request.descriptions, Protection(makers, categoricals=categoricals), request.rules
    )
    ledger = list(map(tuple, budget.ledger))
    return table, Account(ledger, budget.rho, measured.n_rows, measured.bound, reasons)


def _with_nulls(column: MadeUp) -> MadeUp:
    """Made up only in the rows that the model marks."""
    return replace(column, labels=np.array([FRESH], object))


def _check_rules(
    rules: Sequence[Declared], columns: Mapping[str, ColumnMetadata], quantities: Mapping[str, Quantity]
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


def _write(
    field: Field, scheme: Any, cells: np.ndarray, aliases: Aliases, rng: np.random.Generator
) -> dict[str, pd.Series]:
    if isinstance(field, Labelled):
        return write_labels(field, scheme, cells, aliases, rng)
    return {field.name: write_amounts(field, draw_amounts(scheme, cells, rng))}


def _describe(field: Field, margin: Margin, cells: np.ndarray) -> str:
    if isinstance(field, Labelled) and field.is_presence:
        return "by its sdtype alone, anew for each row; noisy counts place its nulls"
    is_given = (field.limits if isinstance(field, Quantity) else field.labels) is not None
    source = "public" if is_given else "learnt under the budget"
    if isinstance(margin.scheme, Bins):
        return f"noisy counts in bins; its range is {source}"
    share = np.mean(cells == len(margin.scheme) - 1)
    return f"noisy counts; its labels are {source}" + f", and about {share:.0%} of rows had others" * bool(
        share
    )
