"""From the user's tables to those that the model learns, and the `Restoration` that undoes it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_extension_array_dtype

from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.columns.made_up.numbering import secret_generator
from sdv_nogan2.columns.people.credentials import (
    holds_credentials,
    names_a_secret,
    with_credentials_scrambled,
)
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.common.database_schema import DatabaseSchema
from sdv_nogan2.model.fitting import Wrap
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.related.implied import with_implied_parents
from sdv_nogan2.model.related.kinds import TableKind, kind_of
from sdv_nogan2.model.related.label_copies import find_label_copies, rows_that_repeat
from sdv_nogan2.model.related.reduction import roles
from sdv_nogan2.model.related.reduction.cells import (
    ParsedDocuments,
    RandomBytes,
    holds_bytes,
    holds_documents,
    holds_text,
    readable,
)
from sdv_nogan2.model.related.reduction.cross_rules import CrossRule, impose
from sdv_nogan2.model.related.reduction.descriptions import suited_to_constraints
from sdv_nogan2.model.related.reduction.guarantees import Guarantees
from sdv_nogan2.model.related.reduction.keyed_values import KeyedValues
from sdv_nogan2.model.related.reduction.late_links import LateLink
from sdv_nogan2.model.related.reduction.masking import mask, mask_cells, shapes_other_tables
from sdv_nogan2.model.related.reduction.numberings import CountingOff, find_numberings
from sdv_nogan2.model.related.reduction.odd_dates import read_odd_dates
from sdv_nogan2.model.related.reduction.private_cells import PrivateCells
from sdv_nogan2.model.related.reduction.relations import Relation
from sdv_nogan2.model.related.reduction.restoration import Edit, Restoration, TablePlan
from sdv_nogan2.model.related.reduction.roles import Casting, RoleFinder
from sdv_nogan2.model.related.reduction.serial_order import find_serial_order
from sdv_nogan2.model.related.reduction.spelled_names import find_spelled_names
from sdv_nogan2.model.related.reduction.structure import read_structure
from sdv_nogan2.model.related.reduction.typed_text import TypedText
from sdv_nogan2.model.related.schema import Link, Schema, Tables
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.declared import Ascending


class Reduced(NamedTuple):
    tables: Tables
    schema: Schema
    settings: dict[str, Settings]
    orders: dict[str, list[Ascending]]
    restoration: Restoration


class Wishes(NamedTuple):
    """What the user chose."""

    roles: Mapping[str, str]
    shared: Settings
    own_settings: Mapping[str, Settings]
    wraps: Mapping[str, Wrap]
    rules: Sequence[CrossRule] = ()

    @property
    def exempt(self) -> set[str]:
        """Where the user has named columns, they must stay in their table, as they are, to be learnt."""
        return {*self.wraps, *(name for name, one in self.own_settings.items() if one.public or one.rules)}


def reduce_tables(
    tables: Tables, metadata: Described, declared: DatabaseSchema | None, wishes: Wishes
) -> Reduced:
    return _Reducer(tables, metadata, declared, wishes).run()


def detect_roles(
    tables: Tables,
    metadata: Described,
    declared: DatabaseSchema | None = None,
    kept: Collection[str] = (),
    given: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """Those that a fit would give the tables."""
    wishes = Wishes(roles.check_roles(given, kept, list(tables)), Settings(), {}, {})
    return {name: one.role for name, one in _Reducer(tables, metadata, declared, wishes).castings().items()}


def public_tables(tables: Tables, metadata: Described, kept: Collection[str] = ()) -> list[str]:
    """Those whose real rows a fit would copy: the `kept` ones, and the lookups."""
    found = detect_roles(tables, metadata, kept=kept)
    return [name for name, role in found.items() if role in (roles.KEPT, roles.LOOKUP)]


class _Reducer:
    """Its tables keep their real columns to the end, beside the new ones. The schema says which the model sees."""

    def __init__(
        self, tables: Tables, metadata: Described, declared: DatabaseSchema | None, wishes: Wishes
    ) -> None:
        self._real = {name: frame.reset_index(drop=True) for name, frame in tables.items()}
        self._wishes = wishes
        texts = {name: readable(frame) for name, frame in self._real.items()}
        self._structure = read_structure(texts, metadata, declared, wishes.exempt)
        self._tables = {name: texts[name] for name in self._structure.tables}
        self._described = {name: metadata["tables"][name] for name in self._tables}
        self._kinds = {name: kind_of(name, table) for name, table in self._described.items()}
        unbinary = {
            name: self._tables[name].drop(columns=_binary_columns(self._real[name])) for name in self._tables
        }
        self._private = PrivateCells(unbinary, self._described, self._structure)
        finder = RoleFinder(unbinary, self._described, self._structure, self._kinds, self._private)
        self._castings = finder.find(wishes.roles)
        self._fixed = self._with_role(*roles.FIXED_ROLES)
        self._hidden: dict[str, list[str]] = {name: [] for name in self._tables}
        self._readings: dict[str, list[Edit]] = {name: [] for name in self._tables}
        for relation, rows in self._structure.rows.items():
            self._tables[relation.child][relation.link.row_column] = rows

    def castings(self) -> dict[str, Casting]:
        early, _ = self._sort_links()
        return self._all_castings(self._schema(early))

    def run(self) -> Reduced:
        early, late = self._sort_links()
        for name in self._tables:
            if name in (*self._wishes.wraps, *self._with_role(roles.KEPT, roles.LOOKUP)):
                continue
            self._guard_shared_secrets(name)
            if name not in self._wishes.exempt:
                self._read_odd_dates(name)
                self._spread_keyed_values(name)
        orders = impose(
            self._wishes.rules, self._tables, self._described, early, self._with_role(roles.MASKED)
        )
        for name, frame in self._tables.items():
            for typed in self._typed_texts(name):
                frame[typed.column] = typed.as_documents(frame[typed.column])
        late_links = [LateLink.learn(link, self._tables, early, early + late) for link in late]
        for late_link in late_links:
            for (name, column), values in late_link.hidden_columns(self._tables).items():
                self._hide(name, column, values)

        schema = self._schema(early)
        if self._wishes.shared.unit is None:
            self._tables, schema = with_implied_parents(self._tables, schema, self._wishes.exempt)
        schema = self._with_copies(schema, late)

        order = [name for name in schema.order(self._tables) if name in self._described]
        restoration = Restoration(
            plans={name: self._plan(name, schema, late) for name in order},
            late_links=late_links,
            empty={name: _dtypes(frame) for name, frame in self._real.items() if name not in self._tables},
            castings=self._all_castings(schema),
            n_rows={name: len(frame) for name, frame in self._real.items()},
            fixed=self._fixed,
        )
        settings = {name: self._settings(name, schema) for name in schema.tables}
        for name in self._fixed:
            self._withhold(name, schema, settings[name])
        return Reduced(self._tables, self._unread(schema, schema.masked), settings, orders, restoration)

    def _schema(self, early: list[Link]) -> Schema:
        return Schema(
            {name: self._describe(name) for name in self._tables},
            early,
            self._fixed,
            masked=self._with_role(roles.MASKED),
            kinds=self._kinds,
            unowning=[link for link in early if not self._may_own(link)],
            hidden=self._hidden,
            distinct={name: self._distinct_links(name, early) for name in self._tables},
            keeps_totals=True,
        )

    # Roles and links

    def _with_role(self, *wanted: str) -> list[str]:
        return [name for name, casting in self._castings.items() if casting.role in wanted]

    def _may_own(self, link: Link) -> bool:
        is_a_subject = self._wishes.roles.get(link.child) == roles.SUBJECT
        return not is_a_subject and link.parent not in self._with_role(roles.ATTRIBUTE)

    def _sort_links(self) -> tuple[list[Link], list[Link]]:
        """Those that the model draws, and those that are filled last. A circle of fixed tables stays as it is."""
        early = []
        late = []
        for relation, rows in self._structure.rows.items():
            is_circular = relation in self._structure.circular
            if relation.parent not in self._fixed and (is_circular or relation.child in self._fixed):
                late.append(relation.link)
            elif is_circular and relation.child in self._fixed:
                self._hide(relation.child, relation.link.row_column, rows)
            else:
                early.append(relation.link)
        return early, late

    def _distinct_links(self, name: str, early: list[Link]) -> list[tuple[str, ...]]:
        """For each unique key that is made of foreign keys alone, those keys."""
        found = []
        for key in self._structure.tables[name].unique_keys:
            columns = set(key.columns)
            relations = [one for one in self._structure.relations_from(name) if columns >= set(one.columns)]
            relations = [one for one in relations if one.link in early and not one.is_partial]
            if key.where is None and columns == {column for one in relations for column in one.columns}:
                found.append(tuple(one.link.foreign_key for one in relations))
        return found

    def _all_castings(self, schema: Schema) -> dict[str, Casting]:
        owners = schema.owners(self._tables)
        castings = {}
        for name in self._real:
            if name not in self._tables:
                castings[name] = Casting(roles.KEPT, "it has no rows")
            elif name in self._with_role(roles.ATTRIBUTE, *roles.FIXED_ROLES):
                role, reason = self._castings[name]
                if private := self._private_cells(name):
                    reason += f", with made-up values in {', '.join(private)}"
                castings[name] = Casting(role, reason)
            elif name in owners and owners[name].parent not in schema.implied:
                castings[name] = Casting(roles.OWNED, f"each row belongs to one of {owners[name].parent}")
            else:
                castings[name] = Casting(roles.SUBJECT, "each row is protected with all that belongs to it")
        return castings

    # Columns

    def _hide(self, name: str, column: str, values: np.ndarray) -> None:
        self._tables[name][column] = values
        self._hidden[name].append(column)

    def _redescribe(self, name: str, columns: Mapping[str, Any]) -> None:
        table = self._described[name]
        self._described[name] = {**table, "columns": {**table["columns"], **columns}}

    def _free_columns(self, name: str) -> list[str]:
        """Those that are in no foreign key, and are no key by themselves."""
        keys = [key.columns[0] for key in self._structure.tables[name].unique_keys if len(key.columns) == 1]
        taken = {*self._structure.foreign_columns(name), *keys}
        return [column for column in self._real[name] if column not in taken]

    def _guard_shared_secrets(self, name: str) -> None:
        frame = self._tables[name]
        public = self._wishes.own_settings.get(name, self._wishes.shared).public
        staying = {*public, *self._structure.foreign_columns(name)}
        free = [column for column in self._real[name] if column not in staying]
        shared = [column for column in self._private.shared_by_rows(name) if column in free]
        self._redescribe(name, {column: {"sdtype": "id"} for column in shared})
        for column in free:
            if holds_text(frame[column]) and holds_credentials(frame[column]):
                frame[column] = frame[column].map(with_credentials_scrambled, "ignore")
                if self._described[name]["columns"][column]["sdtype"] == "categorical":
                    self._redescribe(name, {column: {"sdtype": "id"}})

    def _read_odd_dates(self, name: str) -> None:
        frame = self._tables[name]
        for column in self._free_columns(name):
            is_unread = self._described[name]["columns"][column] in (
                {"sdtype": "id"},
                {"sdtype": "categorical"},
            )
            if is_unread and (found := read_odd_dates(frame[column])):
                frame[column], pattern, placeholders = found
                self._redescribe(name, {column: {"sdtype": "datetime", "datetime_format": pattern}})
                self._readings[name].append(placeholders)

    def _spread_keyed_values(self, name: str) -> None:
        frame = self._tables[name]
        parents = [self._structure.rows[one] for one in self._structure.relations_from(name)]
        if name in self._fixed or not parents:
            return
        keyed = KeyedValues.find(frame[self._free_columns(name)], max(parents, key=np.max))
        if keyed is None or self._described[name]["columns"][keyed.key]["sdtype"] != "categorical":
            return
        spread = pd.DataFrame(keyed.spread(frame))
        self._tables[name] = frame.assign(**spread)
        columns = detect_table(spread)["columns"]
        columns |= {part: {"sdtype": "id"} for key, part in keyed.parts.items() if names_a_secret(key)}
        self._redescribe(name, columns)
        self._readings[name].append(keyed)

    def _blanks(self, name: str) -> list[str]:
        if name in self._wishes.exempt:
            return []
        return [column for column, values in self._real[name].items() if values.isna().all()]

    def _blobs(self, name: str) -> list[str]:
        """Those that are made up. Even a lookup's pictures may show anything."""
        if name in self._with_role(roles.KEPT):
            return []
        foreign = self._structure.foreign_columns(name)
        return [column for column in _binary_columns(self._real[name]) if column not in foreign]

    def _private_cells(self, name: str) -> dict[str, np.ndarray]:
        """Those of a copied table that are made up. Its key stays, since its children hold that."""
        if name not in self._with_role(roles.KEPT, roles.LOOKUP):
            return {}
        staying = {*self._wishes.own_settings.get(name, self._wishes.shared).public}
        staying.update(column for one in self._structure.relations_to(name) for column in one.parent_columns)
        return {column: marks for column, marks in self._private.of(name).items() if column not in staying}

    def _typed_texts(self, name: str) -> list[TypedText]:
        if name in self._with_role(roles.KEPT, roles.LOOKUP):
            return []
        foreign = self._structure.foreign_columns(name)
        own = [column for column in self._structure.tables[name].columns if column.name not in foreign]
        return list(filter(None, map(TypedText.of, own)))

    def _describe(self, name: str) -> Described:
        """The table's own columns, and its foreign keys of one column, which the schema knows for what they are."""
        table = self._described[name]
        relations = self._structure.relations_from(name)
        if name in self._wishes.exempt:
            relations = [one for one in relations if not one.is_qualified]
        absent = {*self._blanks(name), *(column for one in relations for column in one.columns)}
        absent -= {
            one.link.foreign_key
            for one in relations
            if one not in self._structure.circular and (name not in self._fixed or one.parent in self._fixed)
        }
        columns = {column: one for column, one in table["columns"].items() if column not in absent}
        columns |= {column: {"sdtype": "id"} for column in (*self._blobs(name), *self._private_cells(name))}
        table = {**table, "columns": columns}
        table["alternate_keys"] = [key for key in table.get("alternate_keys", []) if key in columns]
        if table.get("primary_key") not in columns:
            table.pop("primary_key", None)
        if name in self._wishes.exempt or name in self._with_role(roles.KEPT, roles.LOOKUP):
            return table
        for column, dtype in self._narrow_keys(name).items():
            self._tables[name][column] = self._tables[name][column].astype(dtype)
        locales = list(self._wishes.own_settings.get(name, self._wishes.shared).locales)
        return suited_to_constraints(self._tables[name], table, self._structure.tables[name], locales)

    def _narrow_keys(self, name: str) -> dict[str, str]:
        """The dtype that tells each made-up number how large it may be."""
        return {
            column.name: f"int{column.bits}"
            for column in self._structure.tables[name].columns
            if column.bits in (16, 32)
            and self._real[name][column.name].dtype == np.int64
            and self._described[name]["columns"][column.name]["sdtype"] == "id"
        }

    def _settings(self, name: str, schema: Schema) -> Settings:
        """The labels of an enum are in the schema, for all to see."""
        settings = self._wishes.own_settings.get(name, self._wishes.shared)
        if name in schema.implied:
            return settings
        table = schema.own_table(name)
        own = set(table["columns"]) - {table.get("primary_key"), *table.get("alternate_keys", [])}
        enums = [one.name for one in self._structure.tables[name].columns if one.labels and one.name in own]
        return replace(settings, public=[*settings.public, *enums]) if enums else settings

    def _unread(self, schema: Schema, names: Collection[str]) -> Schema:
        """The schema, with nothing in these tables for their children to learn from."""
        tables = dict(schema.tables)
        for name in names:
            tables[name] = tables[name] | {
                "columns": {one: {"sdtype": "id"} for one in tables[name]["columns"]}
            }
        return replace(schema, tables=tables)

    def _with_copies(self, schema: Schema, late: list[Link]) -> Schema:
        """A kept table's copy of a made-up parent's name is a copy too, or it would publish the real one."""
        public = self._with_role(roles.KEPT, roles.LOOKUP)
        links = [
            link
            for link in (*schema.links, *late)
            if link.child != link.parent
            and (link.child in public or link.child not in self._wishes.exempt)
            and not (link.child in public and link.parent in public)
        ]
        unread = self._unread(
            schema, {*schema.masked, *(link.parent for link in links if link.child in public)}
        )
        copies = find_label_copies(unread, self._tables, links)
        for copy in copies:
            if copy.flag:
                self._hide(copy.link.child, copy.flag, rows_that_repeat(copy, self._tables))
        return replace(schema, label_copies=copies)

    def _withhold(self, name: str, schema: Schema, settings: Settings) -> None:
        """Take out of a fixed table all that is not to be published. The model stores what is left."""
        frame = self._tables[name]
        own = schema.own_table(name)
        if name in schema.masked:
            masked = mask(frame, own, settings, self._wishes.wraps.get(name))
            self._shuffle_facts(name, schema)
        else:
            masked = {
                column: mask_cells(frame[column], marks, settings)
                for column, marks in self._private_cells(name).items()
                if column in own["columns"]
            }
            for column in _binary_columns(self._real[name]):
                frame[column] = (
                    np.arange(len(frame)) if column in self._blobs(name) else self._real[name][column]
                )
            for copy in schema.label_copies:
                if copy.link.child == name and copy.flag:
                    frame[copy.column] = frame[copy.column].astype(object).mask(frame[copy.flag])
        for column, values in masked.items():
            frame[column] = values

    def _shuffle_facts(self, name: str, schema: Schema) -> None:
        """A person's key to a lookup is a fact like any category, and is not to stay beside their real key."""
        if self._kinds[name] != TableKind.PEOPLE:
            return
        frame = self._tables[name]
        rng = secret_generator(pd.Index(pd.util.hash_pandas_object(readable(self._real[name]))))
        keyed = {column for key in self._structure.tables[name].unique_keys for column in key.columns}
        # A department that names its head is no mere category.
        categories = set(self._with_role(roles.LOOKUP)) - {
            one.child for one in self._structure.relations_to(name)
        }
        for relation in self._structure.relations_from(name):
            link = relation.link
            is_a_fact = link.parent in categories and keyed.isdisjoint(relation.columns)
            if is_a_fact and not shapes_other_tables(link, schema, self._tables):
                frame[link.row_column] = rng.permutation(link.rows(self._tables))

    # The way back

    def _plan(self, name: str, schema: Schema, late: list[Link]) -> TablePlan:
        real = self._real[name]
        own = schema.own_table(name)["columns"]
        relations = self._structure.relations_from(name)
        copies = [
            one
            for one in schema.label_copies
            if one.link.child == name and one.link.parent not in schema.implied
        ]
        is_real = name in self._with_role(roles.KEPT, roles.LOOKUP)
        guarantees = None
        if not is_real or copies or self._private_cells(name) or any(one.link in late for one in relations):
            guarantees = self._guarantees(name, own, relations)
        edits: list[Edit] = [RandomBytes.learn(real[column]) for column in self._blobs(name)]
        if not is_real and name not in self._wishes.wraps:
            edits += self._edits(name, schema.tables[name], own)
        edits += self._readings[name]
        documents = [ParsedDocuments(column) for column, values in real.items() if holds_documents(values)]
        return TablePlan(
            columns=list(real),
            blanks=_dtypes(real[self._blanks(name)]),
            dtypes=self._dtypes_to_restore(name, relations),
            edits=edits,
            relations=sorted(relations, key=lambda one: (one.link in late, len(one.columns))),
            copies=copies,
            guarantees=guarantees,
            documents=[*documents, *self._typed_texts(name)],
            numberings=self._numberings(name, schema),
        )

    def _numberings(self, name: str, schema: Schema) -> list[CountingOff]:
        """Within parents that are drawn, and so are whole in each chunk, but that the rows do not belong to."""
        if name in (*self._fixed, *self._wishes.exempt):
            return []
        relations = [one for one in self._structure.relations_from(name) if one.parent not in self._fixed]
        if len(relations) < 2:
            return []
        owner = schema.owners(self._tables).get(name)
        foreign = {column for one in relations if one.link != owner for column in one.columns}
        keys = self._structure.tables[name].unique_keys
        return list(find_numberings(self._tables[name], keys, schema.own_table(name)["columns"], foreign))

    def _edits(self, name: str, table: Described, own: Mapping[str, Any]) -> list[Edit]:
        frame = self._tables[name]
        foreign = self._structure.foreign_columns(name)
        columns = {column: one for column, one in table["columns"].items() if column not in self._blobs(name)}
        edits: list[Edit] = [
            *find_spelled_names(
                frame, {column: one for column, one in columns.items() if column not in foreign}
            )
        ]
        if name in self._fixed:
            return edits
        for key in filter(None, [table.get("primary_key"), *table.get("alternate_keys", [])]):
            is_a_serial = (
                key in own and key in columns and own[key]["sdtype"] == "id" and not frame[key].hasnans
            )
            if is_a_serial and (order := find_serial_order(frame, key, columns, foreign)):
                edits.append(order)
        return edits

    def _guarantees(self, name: str, own: Mapping[str, Any], relations: list[Relation]) -> Guarantees:
        real = self._real[name]
        codes = [column for column in real if column in own and own[column]["sdtype"] not in MODELLED_SDTYPES]
        fresh = [column for column in codes if real[column].dtype.kind in "iu" and real[column].is_unique]
        fresh += [
            one.columns[0] for one in relations if one.parent not in self._fixed and len(one.columns) == 1
        ]
        tested = real.assign(
            **{column: self._tables[name][column] for column in real if holds_documents(real[column])}
        )
        return Guarantees.learn(tested, self._structure.tables[name], codes, fresh)

    def _dtypes_to_restore(self, name: str, relations: list[Relation]) -> dict[str, Any]:
        """A key to a drawn table takes that table's dtype, unless it came as pandas' nullable integers."""
        dtypes = _dtypes(self._real[name])
        columns = list(self._narrow_keys(name))
        for relation in relations:
            for column in relation.columns:
                is_nullable = (
                    is_extension_array_dtype(dtypes[column]) and self._real[name][column].dtype.kind in "iu"
                )
                if relation.parent in self._with_role(roles.KEPT, roles.LOOKUP):
                    columns.append(column)
                elif is_nullable:
                    dtypes[column] = pd.Int64Dtype()
                    columns.append(column)
        return {column: dtypes[column] for column in columns}


def _binary_columns(frame: pd.DataFrame) -> list[str]:
    return [column for column, values in frame.items() if holds_bytes(values)]


def _dtypes(frame: pd.DataFrame) -> dict[str, Any]:
    """A categorical dtype is left without its labels, which are real values."""
    return {column: "category" if dtype == "category" else dtype for column, dtype in frame.dtypes.items()}
