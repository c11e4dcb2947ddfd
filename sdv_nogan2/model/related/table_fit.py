"""Learn one of several related tables, once its parents are learnt. Whatever protects someone counts root entities."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import Codec, Formatting
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.people import find_people
from sdv_nogan2.columns.people.protection import UNIT, Protection
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.encoding import Protected, learning_rows
from sdv_nogan2.model.fitting import Wrap, protect
from sdv_nogan2.model.groups.aggregate_search import ValueTable, find_aggregates
from sdv_nogan2.model.groups.aggregates import Pick
from sdv_nogan2.model.groups.copies import find_copies
from sdv_nogan2.model.groups.families import sums_by, take_rows
from sdv_nogan2.model.groups.levels import find_levels
from sdv_nogan2.model.groups.orders import find_inherited_orders
from sdv_nogan2.model.groups.siblings_fit import RealFamilies, fit_siblings
from sdv_nogan2.model.groups.time_column import time_columns
from sdv_nogan2.model.groups.values import Given, Values, sdtype_of_codec, to_values
from sdv_nogan2.model.leak_trial import Trial
from sdv_nogan2.model.related.kinship import HIDDEN, count_of, inherited_name
from sdv_nogan2.model.related.parts import DrawnTable, ParentAggregate
from sdv_nogan2.model.related.real_tables import RealTables
from sdv_nogan2.model.related.references import ParentReference
from sdv_nogan2.model.related.references_fit import (
    find_references,
    fit_parent_traits,
    most_telling_first,
    with_traits,
)
from sdv_nogan2.model.related.schema import Link
from sdv_nogan2.model.related.spells import find_spell
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.declared import Ascending

_N_QUANTILES = 10_000
_NOTABLE_LOSS = 0.05


class _Joined(NamedTuple):
    """A table with no personal value, beside its ancestors' columns."""

    table: Protected
    units: Units
    codecs: dict[str, Codec]
    own: dict[str, Given]  # the columns to draw
    inherited: dict[str, Given]  # a column that copies one of these is here too, under its own name
    copies: dict[str, str]

    @property
    def values(self) -> Values:
        return {name: (self.own.get(name) or self.inherited[name]).values for name in self.codecs}

    @property
    def shown(self) -> dict[str, Given]:
        return {name: given for name, given in self.own.items() if name in self.table.columns}

    @property
    def shown_inherited(self) -> dict[str, Given]:
        hidden = inherited_name(("",), HIDDEN)
        return {
            name: one
            for name, one in self.inherited.items()
            if hidden not in name and name not in self.copies
        }


def learn_table(
    real: RealTables, name: str, settings: Settings, wrap: Wrap, declared: Sequence[Ascending], trial: Trial
) -> DrawnTable:
    """`declared` are the user's orders between the table's columns and inherited ones."""
    owner = real.owners.get(name)
    parents = real.parents[owner] if owner else np.full(len(real.tables[name]), -1)
    # A row with no parent is a family of its own.
    families = np.where(parents < 0, parents.max() + 1 + np.arange(len(parents)), parents)
    table, units = _protect(real, name, settings, wrap, trial)

    owned = real.through(owner) if owner else {}
    references, ancestors = find_references(real, name, owned, families)
    ordered = {column for order in declared for column in order.names}
    joined = _join(table, units, partial(real.inherited, name, ancestors, needed=ordered), settings)
    references = [_with_spell(reference, real, joined) for reference in references]
    real.add(name, joined.codecs, joined.values, ancestors)

    time = real.schema.tables[name].get("sequence_index") or _find_time(joined, families)
    order = np.argsort(families, kind="stable")
    if time in joined.own:
        order = np.lexsort([joined.own[time].values, families])
    aggregates = _find_aggregates(real, name, joined, order)
    orders = _find_orders(joined, aggregates, declared)
    real_families = _in_families(joined, families, order, time)._replace(
        orders=orders,
        aggregates={
            _stated_as(one): one.aggregate for one in aggregates if _guides_children(one, owner, joined)
        },
        longest=int(real.codecs[owner.parent][count_of(owner)].extent[1]) if owner else 1,
    )

    references = with_traits(real, references, owned, families, order)
    traits = fit_parent_traits(real, name, references, real_families, owned, order, settings)
    rows = fit_siblings(real_families, settings)
    if owner:
        real.kinship.summarise(owner, rows.context)
    return DrawnTable(
        columns=list(table.columns),
        codecs=joined.codecs,
        protection=table.protection,
        owner=owner,
        n_rows=len(parents),
        n_unowned=int(np.sum(parents < 0)),
        references=[most_telling_first(reference, traits) for reference in references],
        parent_traits=traits,
        rows=rows,
        copies=joined.copies,
        aggregates=aggregates,
        distinct=real.schema.distinct.get(name, ()),
        n_lacking=_n_lacking(real, owner) if owner else 0.0,
    )


def _with_spell(reference: ParentReference, real: RealTables, joined: _Joined) -> ParentReference:
    if reference.path or reference.is_unique:
        return reference
    return reference._replace(spell=find_spell(joined.shown, real.parents[reference.link]))


def _n_lacking(real: RealTables, owner: Link) -> float:
    """A parent with a great many children is an extreme like any other, but their table is not to vanish with it."""
    counts = sums_by(real.parents[owner], None, len(real.tables[owner.parent]))
    if not real.schema.keeps_totals or counts.max() <= 1:
        return 0.0
    codec = real.codecs[owner.parent][count_of(owner)]
    positions = codec.marginal.quantiles((np.arange(_N_QUANTILES) + 0.5) / _N_QUANTILES)
    lacking = float(counts.mean() - codec.decode(positions).astype(float).mean())
    return lacking if lacking > _NOTABLE_LOSS * counts.mean() else 0.0


def _protect(
    real: RealTables, name: str, settings: Settings, wrap: Wrap, trial: Trial
) -> tuple[Protected, Units]:
    """The table with no personal value, and with hidden columns about each row's descendants."""
    described = real.schema.own_table(name)
    frame = real.tables[name][list(described["columns"])]
    if settings.unit is None:
        settings = replace(settings, unit=real.inherited_units(name))
    table = Protected(frame, {}, Protection())
    if frame.columns.size:
        kept = [real.parents[link] for link in real.schema.links_to_public(name)]
        people = trial.people(
            name, partial(find_people, frame, described, settings.unit, settings.public, kept)
        )
        table, _ = protect(frame, described, people, settings, wrap)

    frame = table.frame.copy(deep=False)
    units = Units.labelled(frame.pop(UNIT).to_numpy()) if UNIT in frame else Units.single(len(frame))
    if isinstance(settings.unit, Units):
        units = settings.unit
    real.units[name] = units.of_rows

    for column in real.schema.hidden.get(name, []):
        frame[column] = real.tables[name][column]
    for link in real.schema.links_to(name):
        frame[count_of(link)] = sums_by(real.parents[link], None, len(frame))
    for level, given in _levels_of_grandchildren(real, name, settings).items():
        frame[level] = pd.Categorical(given.values) if given.sdtype == "categorical" else given.values
    return table._replace(frame=frame), units


def _levels_of_grandchildren(real: RealTables, name: str, settings: Settings) -> dict[str, Given]:
    """A row with no grandchild has null levels."""
    rng = np.random.default_rng(settings.seed)
    found = {}
    for link in real.owners.values():
        above = real.owners.get(link.parent)
        if above is None or above.parent != name:
            continue
        grandparents = np.r_[real.parents[above], -1][real.parents[link]]
        rows = np.flatnonzero(grandparents >= 0)
        cousins = Units.labelled(grandparents[rows])
        codecs, values = _modelled_columns(real, link.child)
        sample = learning_rows(cousins, len(codecs), rng)
        for column, level in find_levels(take_rows(values, rows), codecs, cousins, sample, rng).items():
            spread = np.full(len(real.tables[name]), np.nan)
            spread[grandparents[rows][cousins.first_rows]] = level.values
            found[f"(level of {column} of {link.child})"] = level._replace(values=spread)
    return found


def _modelled_columns(real: RealTables, name: str) -> ValueTable:
    frame = real.tables[name]
    codecs = {
        column: fit_codec(frame[column], Description.read(metadata), Units.single(len(frame)), Formatting())
        for column, metadata in real.schema.own_table(name)["columns"].items()
        if metadata["sdtype"] in MODELLED_SDTYPES and metadata["sdtype"] != "datetime"
    }
    return ValueTable(codecs, {column: to_values(codec, frame[column]) for column, codec in codecs.items()})


def _join(
    table: Protected, units: Units, inherit: Callable[[Values], dict[str, Given]], settings: Settings
) -> _Joined:
    codecs = {}
    own = {}
    for name, column in table.frame.items():
        codecs[name] = fit_codec(column, table.description(name, settings.public), units, settings.formatting)
        own[name] = Given(to_values(codecs[name], column), sdtype_of_codec(codecs[name]))

    inherited = inherit({name: given.values for name, given in own.items()})
    joined = _Joined(table, units, codecs, own, inherited, {})
    for name, source in find_copies(joined.shown, joined.shown_inherited).items():
        joined.copies[name] = source
        inherited[name] = inherited[source]
        del own[name]
        if (holders := inherited[source].holders) is not None:
            description = table.description(name, settings.public)
            codecs[name] = fit_codec(table.frame[name], description, Units.labelled(holders), Formatting())
    return joined


def _find_time(joined: _Joined, families: np.ndarray) -> str | None:
    codecs = {name: joined.codecs[name] for name in joined.shown}
    return next(iter(time_columns(joined.values, codecs, families)), None)


def _find_aggregates(
    real: RealTables, name: str, joined: _Joined, order: np.ndarray
) -> list[ParentAggregate]:
    codecs = {column: codec for column, codec in joined.codecs.items() if column in joined.table.columns}
    children = ValueTable(codecs, joined.values).take(order)
    found = []
    for link in real.schema.links_from(name):
        if link.parent in real.schema.kept:
            continue
        stated = {
            one: codec
            for one, codec in real.codecs[link.parent].items()
            if one in real.schema.tables[link.parent]["columns"] and len(codec.marginal) > 1
        }
        parent = ValueTable(stated, real.kinship.values[link.parent])
        is_owner = link == real.owners.get(name)
        for aggregate in find_aggregates(parent, children, real.parents[link][order], are_siblings=is_owner):
            column = link.parent, aggregate.column
            found.append(ParentAggregate(link, aggregate, sets_parent=column not in real.aggregated))
            real.aggregated.add(column)
    return found


def _stated_as(found: ParentAggregate) -> str:
    """The inherited column that holds it."""
    return inherited_name((found.link.foreign_key,), found.aggregate.column)


def _guides_children(found: ParentAggregate, owner: Link | None, joined: _Joined) -> bool:
    """Whether the rows of a family can be drawn so as to meet it."""
    return found.link == owner and any(name in joined.own for name in found.aggregate.sources)


def _find_orders(
    joined: _Joined, aggregates: list[ParentAggregate], declared: Sequence[Ascending]
) -> list[Ascending]:
    # A sum or a count follows from the children, so it is no bound on them.
    totals = {_stated_as(one) for one in aggregates if not isinstance(one.aggregate, Pick)}
    inherited = {name: given for name, given in joined.shown_inherited.items() if name not in totals}
    found = find_inherited_orders(joined.shown, inherited, joined.units)
    orders = [order for order in found if order not in declared] + list(declared)
    return [order for order in orders if not joined.own.keys().isdisjoint(order.names)]


def _in_families(joined: _Joined, families: np.ndarray, order: np.ndarray, time: str | None) -> RealFamilies:
    own = joined.own
    has_time = time is not None and time in own and not np.isnan(own[time].values).any()
    return RealFamilies(
        table=joined.table._replace(frame=joined.table.frame.iloc[order]),
        codecs={name: joined.codecs[name] for name in own},
        values={name: given.values[order] for name, given in own.items()},
        inherited={name: given.take(order) for name, given in joined.inherited.items()},
        sizes=np.unique(families, return_counts=True)[1],
        units=joined.units.take(order),
        time=time if has_time else None,
    )
