"""Learn related tables one at a time, parents first. Whatever protects someone counts root entities."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import entr

from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import CategoryCodec, Codec, Formatting, QuantityCodec
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.people import find_people
from sdv_nogan2.columns.people.protection import UNIT, Protection
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.fitting import Wrap, protect, unchanged
from sdv_nogan2.model.related.kinship import Kinship, Path, count_of, inherited_name
from sdv_nogan2.model.related.matching import repeats
from sdv_nogan2.model.related.parts import KeptTable, Part, Reference, Sum, grade
from sdv_nogan2.model.related.schema import Link, Schema, Tables
from sdv_nogan2.model.related.siblings import Families, Siblings
from sdv_nogan2.model.related.ties import Bound, find_bounds, find_copies, find_totals
from sdv_nogan2.model.related.values import (
    QUANTITIES,
    Given,
    Values,
    means_by,
    scores,
    sdtype_of_codec,
    take,
    to_values,
)
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.timeline import find_time
from sdv_nogan2.model.trial import Trial

Ancestors = dict[Path, tuple[str, np.ndarray]]

_MOST_TRAITS, _MOST_LEVELS = 6, 6
_CLEAR_EFFECT = 1.5


class Fitting:
    def __init__(
        self,
        tables: Tables,
        schema: Schema,
        settings: Mapping[str, Settings],
        wraps: Mapping[str, Wrap],
        bounds: Mapping[str, Sequence[Bound]],
        trial: Trial,
    ) -> None:
        """`bounds` are those that the user declares, for each child table."""
        self.tables, self.schema, self.settings, self._bounds = tables, schema, settings, bounds
        self._wraps = wraps
        self._trial = trial
        self._owners = schema.owners(tables)
        self._parents = {link: link.rows(tables) for link in schema.links}
        self._kinship, self._units = Kinship(), dict[str, np.ndarray]()
        self._codecs: dict[str, dict[str, Codec]] = {}
        self._summed: set[tuple[str, str]] = set()

    def keep(self, name: str) -> KeptTable:
        frame, table, counts = self.tables[name], self.schema.own_table(name), {}
        codecs = {
            column: fit_codec(
                frame[column],
                replace(Description.read(one), is_public=True),
                Units.single(len(frame)),
                Formatting(),
            )
            for column, one in table["columns"].items()
            if one["sdtype"] in MODELLED_SDTYPES
        }
        for link in self.schema.links:
            if link.parent == name and link.child not in self.schema.kept:
                counts[count_of(link)] = _popularity(self._parents[link], self._roots(link.child), len(frame))
        ancestors: Ancestors = {}
        for link in self.schema.links_from(name):
            ancestors |= self._kinship.through(link, self._parents[link])
        self._add(
            name, codecs, {one: to_values(codec, frame[one]) for one, codec in codecs.items()}, ancestors
        )
        return KeptTable(frame, codecs, counts)

    def _roots(self, name: str) -> np.ndarray:
        """Each row's row of its root table, or -1."""
        if (link := self._owners.get(name)) is None:
            return np.arange(len(self.tables[name]))
        return np.r_[self._roots(link.parent), -1][self._parents[link]]

    def _add(self, name: str, codecs: dict[str, Codec], values: Values, ancestors: Ancestors) -> None:
        self._codecs[name], self._kinship.sizes[name] = codecs, len(self.tables[name])
        self._kinship.values[name], self._kinship.ancestors[name] = dict(values), ancestors

    def learn(self, name: str) -> Part:
        n_rows, owner, settings = len(self.tables[name]), self._owners.get(name), self.settings[name]
        parents = self._parents[owner] if owner else np.full(n_rows, -1)
        families = np.where(parents < 0, parents.max() + 1 + np.arange(n_rows), parents)
        table, units = self._protected(name, parents)
        codecs = {
            column: fit_codec(values, table.description(column, settings.public), units, settings.formatting)
            for column, values in table.frame.items()
        }
        owned = self._kinship.through(owner, parents) if owner else {}
        references = [
            self._refer(link, owned, families) for link in self.schema.links_from(name) if link != owner
        ]
        references = self._apart(references, owner)
        ancestors = dict(owned)
        for reference in references:
            through = self._kinship.through(reference.link, self._parents[reference.link])
            ancestors |= {} if reference.path else through
        inherited = self._inherited(ancestors, owner)
        own = {
            one: Given(to_values(codec, table.frame[one]), sdtype_of_codec(codec))
            for one, codec in codecs.items()
        }
        shown = {one: given for one, given in own.items() if one in table.columns}
        sources = {one: given for one, given in inherited.items() if " > (" not in one}
        copies = find_copies(shown, sources) if len(np.unique(families)) > 2 else {}
        for column, source in copies.items():
            inherited[column] = inherited[source]
            del shown[column], own[column]
            if (holders := inherited[source].holders) is not None:
                description = table.description(column, settings.public)
                codecs[column] = fit_codec(
                    table.frame[column], description, Units.labelled(holders), Formatting()
                )
        self._add(name, codecs, {one: (own.get(one) or inherited[one]).values for one in codecs}, ancestors)
        sums = self._find_sums(
            name, {one: given for one, given in own.items() if one in table.columns}, copies
        )
        # A total follows from its parts, so it is no bound on them.
        totals = {inherited_name((one.link.foreign_key,), one.total.column) for one in sums}
        bounds = [bound for bound in find_bounds(shown, sources, units) if bound.source not in totals]
        bounds += self._bounds.get(name, ())

        amounts = {one: given.values for one, given in shown.items() if given.sdtype in QUANTITIES}
        dates = [one for one, given in shown.items() if given.sdtype == "datetime"]
        time = self.schema.tables[name].get("sequence_index") or find_time(amounts, dates, families)
        order = np.lexsort([*([own[time].values] if time in own else []), families])
        real = Families(
            table._replace(frame=table.frame.iloc[order]),
            {one: codec for one, codec in codecs.items() if one in own},
            {one: given.values[order] for one, given in own.items()},
            {one: given.take(order) for one, given in inherited.items()},
            np.unique(families, return_counts=True)[1],
            units.take(order),
            time if time in own and not np.isnan(own[time].values).any() else None,
            [bound for bound in dict.fromkeys(bounds) if bound.column in own],
            {
                one.total.factors[0]: inherited_name((one.link.foreign_key,), one.total.column)
                for one in sums
                if one.link == owner and len(one.total.factors) == 1 and one.total.factors[0] in own
            },
            int(self._codecs[owner.parent][count_of(owner)].extent[1]) if owner else 1,
        )
        wishes = self._learn_wishes(references, real, set(self._inherited(owned, owner)), order, settings)
        rows = Siblings.fit(real, settings)
        if owner:
            self._kinship.summarise(owner, rows.history.memories, rows.time)
        references = [_most_telling_first(reference, wishes) for reference in references]
        n_unowned = int(np.sum(parents < 0))
        parts = owner, n_rows, n_unowned, references, wishes, rows, copies, sums
        return Part(list(table.columns), codecs, table.protection, *parts)

    def _protected(self, name: str, parents: np.ndarray) -> tuple[Protected, Units]:
        """The table with no personal value, and with each row's numbers of children."""
        frame, settings, owner = self.tables[name], self.settings[name], self._owners.get(name)
        frame = frame[list(self.schema.own_table(name)["columns"])]
        if owner and settings.unit is None:
            settings = replace(settings, unit=Units.labelled(np.r_[self._units[owner.parent], -1][parents]))
        table = Protected(frame, {}, Protection())
        if frame.columns.size:
            own = self.schema.own_table(name)
            kept = [self._parents[link] for link in self.schema.links_to_kept(name)]
            people = self._trial.people(
                name, partial(find_people, frame, own, settings.unit, settings.public, kept)
            )
            wrap = self._wraps.get(name, unchanged)
            table = protect(frame, own, people, settings, wrap)[0]
        frame = table.frame.copy(deep=False)
        units = Units.labelled(frame.pop(UNIT).to_numpy()) if UNIT in frame else Units.single(len(parents))
        units = settings.unit if isinstance(settings.unit, Units) else units
        self._units[name] = units.of_rows
        for link in self.schema.links:
            if link.parent == name:
                frame[count_of(link)] = np.bincount(self._parents[link] + 1, minlength=len(parents) + 1)[1:]
        return table._replace(frame=frame.assign(**self._levels(name))), units

    def _levels(self, name: str) -> Values:
        """What each row's grandchildren are like. Cousins never see each other, so only this can make them alike."""
        levels, effects, n_rows = {}, {}, len(self.tables[name])
        for link in self._owners.values():
            if (above := self._owners.get(link.parent)) is None or above.parent != name:
                continue
            parents = np.r_[self._parents[above], -1][self._parents[link]]
            for column, description in self.schema.own_table(link.child)["columns"].items():
                if description["sdtype"] in MODELLED_SDTYPES and description["sdtype"] != "datetime":
                    values = self.tables[link.child][column]
                    codec = fit_codec(
                        values, Description.read(description), Units.single(len(values)), Formatting()
                    )
                    found = scores(codec, to_values(codec, values))[:, :3]
                    for n, level in enumerate(means_by(parents, found, n_rows)):
                        key = f"(level {n} of {column} of {link.child})"
                        # How far the parents' means spread, beside how far chance would spread them.
                        levels[key] = level.round(3)
                        effects[key] = np.nansum(take(level, parents) ** 2) / (
                            found[:, n].var() * n_rows + 1e-12
                        )
        telling = sorted(
            (key for key in levels if effects[key] > _CLEAR_EFFECT), key=lambda key: -effects[key]
        )
        return {key: levels[key] for key in telling[:_MOST_LEVELS]}

    def _inherited(self, ancestors: Ancestors, owner: Link | None) -> dict[str, Given]:
        """The nearest first."""
        found = {}
        for path, (table, rows) in sorted(ancestors.items(), key=lambda item: len(item[0])):
            is_own = table in self.schema.kept or self._is_owned_along(owner, path)
            holders = None if is_own else np.r_[self._units[table], -1][rows]
            for name, values in self._kinship.values[table].items():
                column, codec = take(values, rows), self._codecs[table].get(name)
                given = Given(column, sdtype_of_codec(codec), holders) if codec else Given.of_scores(column)
                found[inherited_name(path, name)] = given
        return found

    def _is_owned_along(self, owner: Link | None, path: Path) -> bool:
        for key in path:
            if owner is None or owner.foreign_key != key:
                return False
            owner = self._owners.get(owner.parent)
        return True

    def _refer(self, link: Link, owned: Ancestors, families: np.ndarray) -> Reference:
        parents = self._parents[link]
        for path, (table, rows) in owned.items():
            if table == link.parent and np.array_equal(rows, parents):
                return Reference(link, [], 0.0, False, path)
        has_parent, codecs = parents >= 0, self._codecs[link.parent]
        traits = [
            name for name, codec in codecs.items() if len(codec.marginal) > 1 and name != count_of(link)
        ]
        share = float(repeats(families[has_parent], parents[has_parent]).sum() / max(has_parent.sum(), 1))
        is_unique = np.bincount(parents + 1)[1:].max(initial=0) == 1
        return Reference(link, traits[:_MOST_TRAITS], share, bool(is_unique))

    def _apart(self, references: list[Reference], owner: Link | None) -> list[Reference]:
        """No flight lands where it took off, and no team plays itself."""
        earlier, found = [owner] if owner else [], []
        for reference in references:
            link, parents = reference.link, self._parents[reference.link]
            if not reference.path:
                avoids = tuple(
                    one.foreign_key
                    for one in earlier
                    if one.parent == link.parent
                    and not np.any((self._parents[one] == parents) & (parents >= 0))
                )
                reference = reference._replace(avoids=avoids)
                earlier.append(link)
            found.append(reference)
        return found

    def _learn_wishes(
        self,
        references: list[Reference],
        real: Families,
        owned: set[str],
        order: np.ndarray,
        settings: Settings,
    ) -> Siblings:
        columns = {}
        for reference in (one for one in references if not one.path):
            parents, parent = self._parents[reference.link][order], reference.link.parent
            if (parents < 0).any():
                columns[reference.wish()] = parents >= 0
            for trait in reference.traits:
                grades = grade(self._codecs[parent][trait], self._kinship.values[parent][trait])
                columns[reference.wish(trait)] = np.r_[grades, 0][parents]
        frame = pd.DataFrame(columns, index=pd.RangeIndex(len(order)))
        codecs: dict[str, Codec] = {name: CategoryCodec.fit(frame[name], ordered=True) for name in frame}
        table = Protected(frame, {name: Description("ordinal") for name in frame}, Protection())
        values = {name: to_values(codec, frame[name]) for name, codec in codecs.items()}
        inherited = {name: given for name, given in real.inherited.items() if name in owned}
        return Siblings.fit(Families(table, codecs, values, inherited, real.sizes, real.units), settings)

    def _find_sums(self, name: str, own: Mapping[str, Given], copies: Mapping[str, str]) -> list[Sum]:
        values, sums = self._kinship.values[name], []
        numbers = {
            one: values[one]
            for one in (*own, *copies)
            if sdtype_of_codec(self._codecs[name][one]) == "numerical"
        }
        for link in self.schema.links_from(name):
            rulers = {
                column: codec
                for column, codec in self._codecs[link.parent].items()
                if link.parent not in self.schema.kept and column in self.tables[link.parent]
                if isinstance(codec, QuantityCodec) and sdtype_of_codec(codec) == "numerical"
            }
            for total in find_totals(self._kinship.values[link.parent], rulers, numbers, self._parents[link]):
                is_first = (link.parent, total.column) not in self._summed
                self._summed.add((link.parent, total.column))
                sums.append(Sum(link, total, is_first))
        return sums


def _popularity(parents: np.ndarray, roots: np.ndarray, n_parents: int) -> np.ndarray:
    """Each public row's children. Rows that few root entities chose share theirs evenly, and hide who chose which."""
    counts = np.bincount(parents + 1, minlength=n_parents + 1)[1:].astype(float)
    n_holders = Units.labelled(roots).count(parents + 1, n_parents + 1)[1:]
    if (is_rare := n_holders < MIN_GROUP).any():
        counts[is_rare] = counts[is_rare].mean()
    return counts


def _most_telling_first(reference: Reference, wishes: Siblings) -> Reference:
    """The first trait is matched best, so it should be the one that depends most on the child's own family."""
    gains = dict.fromkeys(wishes.codecs, 0.0)
    for drawer in wishes.drawers:
        for column, model in drawer.model.engine.models.items():
            if (name := drawer.model.names[column]) in gains:
                gains[name] += model.gains[model.parents >= len(wishes.codecs)].sum() / (
                    entr(wishes.codecs[name].counts / wishes.codecs[name].counts.sum()).sum() + 0.1
                )
    return reference._replace(
        traits=sorted(reference.traits, key=lambda trait: -gains[reference.wish(trait)])
    )
