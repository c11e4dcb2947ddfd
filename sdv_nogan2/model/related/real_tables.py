"""The real tables during a fit, and what has been learnt of those that came earlier."""

from collections.abc import Collection

import numpy as np

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.groups.families import gather, take
from sdv_nogan2.model.groups.values import Given, Values, sdtype_of_codec
from sdv_nogan2.model.related.kinds import TableKind
from sdv_nogan2.model.related.kinship import (
    HIDDEN,
    Ancestors,
    Kinship,
    Path,
    count_of,
    inherited_name,
    nearest_first,
)
from sdv_nogan2.model.related.relevance import relevant, screening_rows
from sdv_nogan2.model.related.schema import Link, Schema, Tables


class RealTables:
    def __init__(self, tables: Tables, schema: Schema) -> None:
        self.tables = tables
        self.schema = schema
        self.owners = schema.owners(tables)
        self.parents = {link: link.rows(tables) for link in schema.links}

        self.kinship = Kinship()
        self.codecs: dict[str, dict[str, Codec]] = {}
        self.units: dict[str, np.ndarray] = {}
        """For each table that is drawn, the number of each row's unit."""
        self.aggregated: set[tuple[str, str]] = set()
        """The table and name of each column that some child table already sets."""

    def add(self, name: str, codecs: dict[str, Codec], values: Values, ancestors: Ancestors) -> None:
        self.codecs[name] = codecs
        self.kinship.add(name, len(self.tables[name]), dict(values), ancestors)

    def through(self, link: Link) -> Ancestors:
        return self.kinship.through(link, self.parents[link])

    def roots(self, name: str) -> np.ndarray:
        """Each row's row of its root table, or -1."""
        link = self.owners.get(name)
        if link is None:
            return np.arange(len(self.tables[name]))
        return np.r_[self.roots(link.parent), -1][self.parents[link]]

    def inherited_units(self, name: str) -> Units | None:
        """Whom the table's rows are about, if its keys tell: their owner's unit, or else one of a few masked people."""
        if owner := self.owners.get(name):
            return Units.labelled(np.r_[self.units[owner.parent], -1][self.parents[owner]])
        kinds = self.schema.kinds
        for link in self.schema.links_from(name):
            is_a_person = link.parent in self.schema.masked and kinds[link.parent] == TableKind.PEOPLE
            if is_a_person and kinds[name] == TableKind.OTHER:
                return Units.labelled(self.parents[link])
        return None

    def inherited(
        self, name: str, ancestors: Ancestors, own: Values, needed: Collection[str] = ()
    ) -> dict[str, Given]:
        """The ancestors' columns for each of the table's rows, the nearest first.

        These are the parents' own columns, the `needed` ones, and any others that bear on the table's `own`.
        """
        sample = screening_rows(len(self.tables[name]))
        wanted = {
            *needed,
            *relevant(self.columns_at(ancestors, sample), [values[sample] for values in own.values()]),
        }
        owner = self.owners.get(name)
        if owner:
            wanted.add(inherited_name((owner.foreign_key,), count_of(owner)))
        found = {}
        for path in nearest_first(ancestors):
            table, rows = ancestors[path]
            holders = None
            if table not in self.schema.kept and not self._belongs_along(name, path):
                holders = np.r_[self.units[table], -1][rows]
            for column, values in self.kinship.values[table].items():
                is_a_parents_own = len(path) == 1 and (
                    table in self.schema.kept or not column.startswith(HIDDEN)
                )
                if not is_a_parents_own and inherited_name(path, column) not in wanted:
                    continue
                if codec := self.codecs[table].get(column):
                    given = Given(take(values, rows), sdtype_of_codec(codec), holders)
                else:
                    given = Given.of_scores(take(values, rows))
                found[inherited_name(path, column)] = given
        return found

    def columns_at(self, ancestors: Ancestors, rows: np.ndarray) -> Values:
        """All of the ancestors' columns, for some of the children."""
        known = self.kinship.known_of(ancestors)
        return gather(known, {name for one in known for name in one.values}, rows)

    def _belongs_along(self, name: str, path: Path) -> bool:
        for key in path:
            owner = self.owners.get(name)
            if owner is None or owner.foreign_key != key:
                return False
            name = owner.parent
        return True
