"""The fit of related tables.

`fit_tables` checks them and reduces them to a plain `Schema`. `fit_related` then takes every table, parents first,
through the stages that `fitting.py` lists.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from sdv_nogan2.columns.people.screening import Screened
from sdv_nogan2.common.database_schema import DatabaseSchema
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError, MismatchError
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.fitted.related import FittedTables, TablesWrapper
from sdv_nogan2.model.fitting import Wrap
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.metadata.scrubbing import scrub_metadata
from sdv_nogan2.model.related.checked_fit import fit_related
from sdv_nogan2.model.related.reduction.cross_rules import read_cross_rules
from sdv_nogan2.model.related.reduction.reducing import Wishes, reduce_tables
from sdv_nogan2.model.related.reduction.roles import check_roles
from sdv_nogan2.model.related.sampling import RelatedStream
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.model.sampling.finishing import Wrapper
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.table_checks import ColumnLabels, check_table, labels_of, warn_of_noise
from sdv_nogan2.rules.declared import Ascending

_FEW_ENTITIES = 30
"""With fewer roots than this, protecting each of them leaves little to learn."""


def fit_tables(
    data: Any,
    metadata: Described,
    shared: Settings,
    *,
    kept: Collection[str] = (),
    roles: Mapping[str, str] | None = None,
    declared: DatabaseSchema | None = None,
    cross_rules: Sequence[str] | None = None,
    own_settings: Mapping[str, Settings] | None = None,
    wraps: Mapping[str, Wrap] | None = None,
    spanning: TablesWrapper | None = None,
) -> FittedTables:
    """Fit tables that are joined by keys. The `kept` ones are public, and pass through as they are.

    Tables that `roles` leaves out have theirs detected. `declared` has the keys and constraints of their database.
    A table has the `shared` settings unless it is in `own_settings`. `wraps` are by table, and `spanning` applies the
    constraints that span several.
    """
    own_settings = own_settings or {}
    wraps = wraps or {}
    spanning = spanning or TablesWrapper()

    tables, labels = check_tables(data, metadata)
    metadata = scrub_metadata(metadata)
    tables, transformed_metadata = spanning.fit_transform(tables, metadata)
    given_roles = check_roles(roles, Schema.read(transformed_metadata, kept).kept, list(tables))
    rules = read_cross_rules(cross_rules, transformed_metadata["tables"])
    wishes = Wishes(given_roles, shared, own_settings, wraps, rules)
    reduced = reduce_tables(tables, transformed_metadata, declared, wishes)

    stream = learn_related(
        reduced.tables, reduced.schema, reduced.settings, wraps, reduced.orders, shared.seed
    )
    if shared.unit is None:
        for name, n_rows in few_roots(stream).items():
            warn_of_few(f"{n_rows} rows of {name!r}. If that table is public, name it in keep_tables.")
    if declared:
        stream.model = stream.model.enlarged({table.name: 1 / table.share for table in declared.tables})
    restoration = reduced.restoration
    unchanging = [*restoration.fixed, *restoration.empty]
    return FittedTables(stream, metadata, labels, shared.verbose, unchanging, spanning, restoration, declared)


def check_tables(data: Any, metadata: Described) -> tuple[Tables, dict[str, ColumnLabels]]:
    """`check_table` for each table, and a check that every foreign key is in its parent."""
    names = list(metadata["tables"])
    remedy = f"Give a dict with a DataFrame for each of {names}."
    if not isinstance(data, Mapping):
        raise InputError(f"The data is a {type(data).__name__}. {remedy}")
    if data.keys() != set(names):
        raise MismatchError(f"The data has the tables {list(data)}. {remedy}")
    tables = {}
    labels = {}
    for name, table in metadata["tables"].items():
        if not isinstance(data[name], pd.DataFrame):
            raise InputError(f"Table {name!r} is a {type(data[name]).__name__}. {remedy}")
        if len(data[name]):
            tables[name], labels[name] = check_table(data[name], table)
        else:
            labels[name] = labels_of(data[name])
            tables[name] = data[name].rename(columns=str).reindex(columns=list(table["columns"]))
    if not any(len(frame) for frame in tables.values()):
        raise InputError("Every table is empty. Fit on tables with data in them.")
    for link in Schema.read(metadata).links:
        link.rows(tables)
    return tables, labels


def learn_related(
    tables: Tables,
    schema: Schema,
    settings: Mapping[str, Settings],
    wraps: Mapping[str, Wrap],
    orders: Mapping[str, Sequence[Ascending]],
    seed: int,
) -> RelatedStream:
    """Learn every table, and keep the wrappers of the last attempt for sampling."""
    for name in schema.tables:
        own = schema.own_table(name)
        if own["columns"] and name not in schema.kept:
            # A key can have no other sdtype, so a warning about it would have no remedy.
            chosen = [*settings[name].public, *settings[name].transformed, own.get("primary_key")]
            warn_of_noise(tables[name][list(own["columns"])], own, chosen)

    wrappers: dict[str, Wrapper] = {}

    def wrap_and_keep(name: str, screened: Screened, own_settings: Settings) -> tuple[Protected, Wrapper]:
        protected, wrappers[name] = wraps[name](screened, own_settings)
        return protected, wrappers[name]

    keeping_wraps = {name: partial(wrap_and_keep, name) for name in wraps}
    model = fit_related(tables, schema, settings, keeping_wraps, orders)
    return RelatedStream(model, seed, wrappers)


def few_roots(stream: RelatedStream) -> dict[str, int]:
    """The numbers of rows of the root tables that have children, where they are few."""
    parts = stream.model.drawn
    parents = {part.owner.parent for part in parts.values() if part.owner}
    return {
        name: part.n_rows
        for name, part in parts.items()
        if name in parents and part.owner is None and part.n_rows < _FEW_ENTITIES
    }


def warn_of_few(entities: str) -> None:
    warn_user(
        f"All rows belong to just {entities} Each is protected as a person would be, so little is learnt. "
        "If none is a person, pass unit=False."
    )
