"""From a table to synthetic rows that are differentially private. Any model of those rows is then private too."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.fitting import Description
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.methods import Method
from sdv_nogan2.people.protection import Protection
from sdv_nogan2.private.budget import Budget
from sdv_nogan2.private.curator import Curator
from sdv_nogan2.private.fields import Domain, Field, Labelled, Quantity, make_fields
from sdv_nogan2.private.keeping import in_order, keep_rules
from sdv_nogan2.private.margins import Margin
from sdv_nogan2.private.people import ID_SDTYPES, Unit, keys_of, made_up
from sdv_nogan2.private.rounds import measure
from sdv_nogan2.private.views import Bins, Labels
from sdv_nogan2.private.writing import NOTABLE_SHARE, draw_amounts, write_amounts, write_labels
from sdv_nogan2.rules.declared import Declared
from sdv_nogan2.rules.draft import Draft

_ONE_LABEL = len(Labels([("",)]))


class OnlyDeclared(Method):
    """In rows drawn within bins, a search could find no rule but an artefact of the bins."""

    def find_rules(self, draft: Draft, table: Protected) -> None:
        for declared in table.declared:
            declared.add_to(draft)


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
    def columns(self) -> dict[str, Description]:
        """As they are treated. No label of a column that names the unit could be released, so it is an id."""
        columns = dict(self.table["columns"])
        for name, column in columns.items():
            if column.get("pii") is False:
                columns[name] = {"sdtype": "categorical"}
            elif [name] == self.unit.columns and column["sdtype"] in ID_SDTYPES and name not in self.domain:
                columns[name] = {"sdtype": "id"}
            elif isinstance(labels := self.domain.get(name), list):
                columns[name] = {**column, "public": True, "range_values": labels}
        return columns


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

    learns_labels = any(isinstance(field, Labelled) and field.labels is None for field in fields)
    budget, rng = (
        Budget(request.epsilon, request.delta, learns_labels * request.delta / 2),
        np.random.default_rng(0),
    )
    curator = Curator(frame, fields, request.unit.columns, budget)
    margins, cells, n_rows, bound = measure(curator, budget, fields, request.unit.bound, rng)

    written: dict[str, pd.Series] = {}
    reasons: dict[str, str] = {}
    for field, margin, own in zip(fields, margins, cells, strict=True):
        values = _write(field, margin.scheme, own, rng)
        written |= values
        reasons |= dict.fromkeys(values, _describe(field, margin, own))
    _warn_of_losses(fields, margins, cells)
    rows = pd.DataFrame(written, index=pd.RangeIndex(cells.shape[1]))
    for name in (name for names in request.joined or () for name in names):
        if isinstance(labels := request.domain.get(name), list):
            rows = rows[rows[name].isin(labels) | rows[name].isna()]
    rows = keep_rules(rows.reset_index(drop=True), request.rules, quantities, columns)
    table = Protected(rows, columns, Protection(makers, categoricals=categoricals), request.rules)
    return table, Account(list(map(tuple, budget.ledger)), budget.rho, n_rows, bound, reasons)


def _check_rules(
    rules: Sequence[Declared], columns: Mapping[str, Description], quantities: Mapping[str, Quantity]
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


def _write(field: Field, scheme: Any, cells: np.ndarray, rng: np.random.Generator) -> dict[str, pd.Series]:
    if isinstance(field, Labelled):
        return write_labels(field, scheme, cells, rng)
    return {field.name: write_amounts(field, draw_amounts(scheme, cells, rng))}


def _describe(field: Field, margin: Margin, cells: np.ndarray) -> str:
    is_given = (field.limits if isinstance(field, Quantity) else field.labels) is not None
    source = "public" if is_given else "learnt under the budget"
    if isinstance(margin.scheme, Bins):
        return f"noisy counts in bins; its range is {source}"
    share = np.mean(cells == len(margin.scheme) - 1)
    return f"noisy counts; its labels are {source}" + f", and about {share:.0%} of rows had others" * bool(
        share
    )


def _warn_of_losses(fields: Sequence[Field], margins: Sequence[Margin], cells: np.ndarray) -> None:
    empty, withheld, constant = [], [], []
    for field, margin, own in zip(fields, margins, cells, strict=True):
        if not own.any():
            empty.append(field.name)
        elif isinstance(margin.scheme, Labels) and np.mean(own == len(margin.scheme) - 1) > NOTABLE_SHARE:
            withheld.append(field.name)
        elif isinstance(field, Labelled) and field.labels is None and len(margin.scheme) == _ONE_LABEL:
            constant.append(field.name)
    if empty:
        warnings.warn(
            f"Too few readable values of {empty} showed through the noise, so they are null. Give their domain "
            "or datetime_format, more units, or a larger epsilon.",
            stacklevel=4,
        )
    if withheld:
        warnings.warn(
            f"Many rows of {withheld} have labels that are outside the domain, or too rare to release. "
            "If the labels are public, list them all in domain.",
            stacklevel=4,
        )
    if constant:
        warnings.warn(
            f"Only one label of each of {constant} showed through the noise, so samples have no other. If there "
            "are rare ones, list them all in domain.",
            stacklevel=4,
        )
