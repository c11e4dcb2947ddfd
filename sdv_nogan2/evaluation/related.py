"""Every score of synthetic related tables. Sequences are scored as two of those: entities and their steps."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

from sdv_nogan2.engine.units import Units
from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation import boosting, families, sdv_reports
from sdv_nogan2.evaluation.evaluator import PRIVACY_SCORES, Evaluator
from sdv_nogan2.evaluation.families import View
from sdv_nogan2.evaluation.identity import unit_labels
from sdv_nogan2.evaluation.personal import people_in
from sdv_nogan2.evaluation.rows import EncodedRows
from sdv_nogan2.evaluation.schema import check_columns, checked_table, is_scored, stacked
from sdv_nogan2.model.related.schema import Link, Schema, Tables
from sdv_nogan2.model.related.split import shared_tables

DETECTIONS = ("in_tables", "with_parents", "with_children", "along_sequences")
RELATED_SCORES = ("detection", "children", *DETECTIONS, *PRIVACY_SCORES, "sdv_quality", "sdv_diagnostic")


@dataclass(frozen=True, eq=False)
class EncodedTables:
    """A table's `rows` end with its numbers of children, and their units are root entities."""

    frames: Tables
    parent_rows: dict[Link, np.ndarray]
    rows: dict[str, EncodedRows]


class RelatedEvaluator:
    """Scores any number of synthetic sets of tables against one `split_by_root` of the `real` ones.

    `unit_columns` tell whom a row is about, in each root table that has several rows for one person.
    `shared` tables are whole in both halves, so they have no unseen rows to be scored against. `evaluators`
    has one for each table with anything to score, and `counted` names the columns of children that it gains.
    """

    def __init__(
        self,
        real: Tables,
        halves: tuple[Tables, Tables],
        schema: Schema,
        unit_columns: Mapping[str, list[str]],
        public_columns: Collection[str] = (),
        seed: int = 0,
    ) -> None:
        self.schema, self.unit_columns, self._seed = schema, unit_columns, seed
        self._order, self._owners, self.shared = (
            schema.order(real),
            schema.owners(real),
            shared_tables(real, schema),
        )
        self.counted = {
            link: f"rows of {link.child} by {link.foreign_key}"
            for link in schema.links
            if link.parent not in schema.kept
        }
        linked = [
            self._linked(tables, role) for tables, role in zip(halves, ("training", "holdout"), strict=True)
        ]
        self.evaluators: dict[str, Evaluator] = {}
        for name in self._order:
            table = schema.own_table(name)
            counts = {
                column: {"sdtype": "numerical"}
                for link, column in self.counted.items()
                if link.parent == name
            }
            description = table | {"columns": table["columns"] | counts}
            if name in schema.kept or not any(is_scored(description, one) for one in description["columns"]):
                continue
            train, holdout = (frames[name][list(description["columns"])] for frames, _, _ in linked)
            first, second = (units[name] for _, _, units in linked)
            units = Units.labelled(np.r_[first.of_rows, len(first) + second.of_rows])
            public = [column for column in public_columns if column in table["columns"]]
            # Stacked on itself, a shared table would have no name that is rare.
            own = list(table["columns"])
            if name in self.shared:
                people = replace(people_in(train[own], table, first, public), units=units, others=[])
            else:
                kept = [
                    np.concatenate([rows[link] for _, rows, _ in linked])
                    for link in schema.links_to_kept(name)
                ]
                people = people_in(stacked(train, holdout, [])[own], table, units, public, kept)
            self.evaluators[name] = Evaluator(
                train, holdout, description, public_columns=public, random_state=seed, people=people
            )
        self.train, self.holdout = map(self.encode, halves)
        self._real_views = dict(self._views(self.holdout))

    def encode(self, tables: Tables) -> EncodedTables:
        """Tables in the coding of `train` and `holdout`."""
        frames, parent_rows, units = self._linked(tables, "synthetic")
        values = {name: np.empty((len(frame), 0)) for name, frame in frames.items()}
        values |= {name: one.encode(frames[name]).values for name, one in self.evaluators.items()}
        rows = {name: EncodedRows(values[name], units[name]) for name in frames}
        return EncodedTables(frames, parent_rows, rows)

    def fidelity(self, made: EncodedTables) -> dict[tuple[str, str], float]:
        """By score and by part, which is a table or a relationship."""
        found = {}
        for link, column in self.counted.items():
            counts = (one.frames[link.parent][column] for one in (self.holdout, made))
            found["children", link_name(link)] = float(ks_2samp(*counts, method="asymp").statistic)
        for key, view in self._views(made):
            found[key] = boosting.detection(
                self._real_views[key].rows, view.rows, view.is_category, self._seed
            )
        return found

    def privacy(self, made: EncodedTables) -> dict[str, dict[str, Any]]:
        """By table: the privacy scores and their by-products, as from `Evaluator.examine`."""
        return {
            name: evaluator.examine(made.frames[name], PRIVACY_SCORES)
            for name, evaluator in self.evaluators.items()
            if name not in self.shared
        }

    def sdv_scores(self, made: EncodedTables) -> dict[str, float]:
        """SDV's multi-table reports, with personal columns left out and rare labels pooled as for one table."""
        described = {name: dict(table) for name, table in self.schema.tables.items()}
        real, synthetic = (
            {name: one.frames[name][list(described[name]["columns"])] for name in described}
            for one in (self.train, made)
        )
        for name, evaluator in self.evaluators.items():
            scored = evaluator.description["columns"]
            described[name]["columns"] = {
                key: scored.get(key, one) for key, one in described[name]["columns"].items()
            }
            real[name], synthetic[name] = map(evaluator.with_labels_pooled, (real[name], synthetic[name]))
        return sdv_reports.of_related(real, synthetic, described, self.schema.links, self._seed)

    def _linked(self, tables: Tables, role: str) -> tuple[Tables, dict[Link, np.ndarray], dict[str, Units]]:
        """The tables with their numbers of children, each child's parent, and each row's root entity."""
        if absent := [name for name in self._order if name not in tables]:
            raise InputError(f"The {role} data lacks the tables {absent}. Give every set the same ones.")
        frames = {name: checked_table(tables[name], f"{role} {name!r}") for name in self._order}
        for name, frame in frames.items():
            check_columns(frame, list(self.schema.tables[name]["columns"]), f"{role} {name!r}")
        parent_rows = {link: link.rows(frames) for link in self.schema.links}
        for link, column in self.counted.items():
            frames[link.parent][column] = families.count_children(parent_rows[link], len(frames[link.parent]))
        units: dict[str, Units] = {}
        for name in self._order:
            if owner := self._owners.get(name):
                units[name] = Units.labelled(np.r_[units[owner.parent].of_rows, -1][parent_rows[owner]])
            else:
                units[name] = Units.labelled(unit_labels(frames[name][self.unit_columns.get(name, [])]))
        return frames, parent_rows, units

    def _own(self, tables: EncodedTables, name: str) -> View:
        """A table's own scored columns, of which there may be none."""
        if name not in self.evaluators:
            return View(tables.rows[name], np.empty(0, bool))
        encoder, rows = self.evaluators[name].encoder, tables.rows[name]
        is_own = np.isin(encoder.names, list(self.schema.tables[name]["columns"]))
        return View(EncodedRows(rows.values[:, is_own], rows.units), encoder.is_category[is_own])

    def _views(self, tables: EncodedTables) -> Iterator[tuple[tuple[str, str], View]]:
        own = {name: self._own(tables, name) for name in self._order if name not in self.shared}
        for name, view in own.items():
            if has_columns := view.is_category.size > 0:
                yield ("in_tables", name), view
            for link in (link for link in self.schema.links_from(name) if link.parent in own):
                parents, rows, part = own[link.parent], tables.parent_rows[link], link_name(link)
                labels = families.commonest_labels(self._own(self.holdout, name))
                yield ("with_children", part), families.with_children(parents, view, rows, labels)
                if has_columns and parents.is_category.size:
                    yield ("with_parents", part), families.with_parents(view, parents, rows)
                if has_columns and "sequence_index" in (table := self.schema.tables[name]):
                    names, index = self.evaluators[name].encoder.names, table["sequence_index"]
                    times = view.rows.values[:, names.index(index)] if index in names else rows
                    yield ("along_sequences", name), families.with_step_before(view, rows, times)


def link_name(link: Link) -> str:
    return f"{link.child}.{link.foreign_key} → {link.parent}"


def worst_scores(parts: pd.Series) -> pd.Series:
    """From figures by score and part, each score's highest, and as `detection` the highest of that kind."""
    worst = parts.groupby(level=0).max().reindex(RELATED_SCORES)
    worst["detection"] = worst[list(DETECTIONS)].max()
    return worst
