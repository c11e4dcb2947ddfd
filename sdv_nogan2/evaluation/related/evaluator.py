"""Every score of synthetic related tables, against the tables a synthesizer saw and tables it did not."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

from sdv_nogan2.columns.people import People
from sdv_nogan2.engine.units import Units
from sdv_nogan2.evaluation.evaluator import Evaluator
from sdv_nogan2.evaluation.fidelity import boosting, sdv_reports
from sdv_nogan2.evaluation.inputs.halves import Scores
from sdv_nogan2.evaluation.inputs.personal import people_in
from sdv_nogan2.evaluation.inputs.rows import EncodedRows
from sdv_nogan2.evaluation.inputs.schema import TableMetadata, is_scored, stacked
from sdv_nogan2.evaluation.privacy.limits import failed_tests
from sdv_nogan2.evaluation.related import families
from sdv_nogan2.evaluation.related.families import FeatureTable
from sdv_nogan2.evaluation.related.linking import LinkedTables, Linker
from sdv_nogan2.evaluation.score_names import PRIVACY_SCORES, RELATED_DETECTIONS, RELATED_SCORES
from sdv_nogan2.model.related.schema import Link, Schema, Tables
from sdv_nogan2.model.related.split import shared_tables

ScoreOfPart = tuple[str, str]
"""The name of a score, and that of the table or relationship that it was measured on."""


@dataclass(frozen=True, eq=False)
class EncodedTables(LinkedTables):
    """Linked tables, and the encoded `rows` of each. A table with nothing to score has rows of no columns."""

    rows: dict[str, EncodedRows]


class RelatedEvaluator:
    """Scores any number of synthetic sets of tables against one `split_by_root` of the `real` ones.

    Attributes:
        unit_columns: Those that tell whom a row is about, in each root table.
        shared: The tables that are whole in both halves, and so have no unseen rows to be scored against.
        evaluators: One for each table with anything to score, its numbers of children included.
        train, holdout: The encoded halves.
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
        self.schema = schema
        self.unit_columns = unit_columns
        self.shared = shared_tables(real, schema)
        self._public_columns = public_columns
        self._seed = seed
        self._linker = Linker(real, schema, unit_columns)

        train = self._linker.link(halves[0], "training")
        holdout = self._linker.link(halves[1], "holdout")
        self.evaluators = {
            name: self._evaluator_for(name, train, holdout)
            for name in self._linker.order
            if self._has_anything_to_score(name)
        }
        self.train = self._encoded(train)
        self.holdout = self._encoded(holdout)
        self._real_features = dict(self._features(self.holdout))

    def encode(self, synthetic: Tables) -> EncodedTables:
        """Synthetic tables in the coding of `train` and `holdout`."""
        return self._encoded(self._linker.link(synthetic, "synthetic"))

    def examine(self, synthetic: Tables) -> Scores:
        """Each score's worst figure, and all its `parts`; the `failed_tests` of privacy, and their `leaks` in words."""
        made = self.encode(synthetic)
        figures = self._children(made) | self._detections(made)
        failed: dict[str, str] = {}
        leaks = []
        for name, evaluator in self.evaluators.items():
            if name in self.shared:
                continue
            found = evaluator.examine(made.frames[name], PRIVACY_SCORES)
            figures |= {(score, name): found[score] for score in PRIVACY_SCORES}
            failed_here = failed_tests(found, len(evaluator.real.train.units), evaluator.real.noun)
            failed |= failed_here
            leaks += [f"in {name}, {meaning}" for meaning in failed_here.values()]

        parts = pd.Series(figures, dtype=np.float64)
        details = {"failed_tests": " ".join(failed), "leaks": "; ".join(leaks), "parts": parts}
        return _worst_scores(parts) | self._sdv_scores(made) | details

    def _description(self, name: str) -> TableMetadata:
        """A table's own columns, and its numbers of children."""
        table = self.schema.own_table(name)
        counts = {
            column: {"sdtype": "numerical"}
            for link, column in self._linker.count_columns.items()
            if link.parent == name
        }
        return table | {"columns": table["columns"] | counts}

    def _has_anything_to_score(self, name: str) -> bool:
        if name in self.schema.kept:
            return False
        description = self._description(name)
        return any(is_scored(description, column) for column in description["columns"])

    def _evaluator_for(self, name: str, train: LinkedTables, holdout: LinkedTables) -> Evaluator:
        description = self._description(name)
        columns = list(description["columns"])
        public = [column for column in self._public_columns if column in columns]
        return Evaluator(
            train.frames[name][columns],
            holdout.frames[name][columns],
            description,
            public_columns=public,
            random_state=self._seed,
            people=self._people_in(name, train, holdout, public),
        )

    def _people_in(self, name: str, train: LinkedTables, holdout: LinkedTables, public: list[str]) -> People:
        """Those of one table's training rows followed by its holdout's, with root entities as the units."""
        table = self.schema.own_table(name)
        columns = list(table["columns"])
        seen = train.units[name]
        unseen = holdout.units[name]
        units = Units.labelled(np.concatenate([seen.of_rows, len(seen) + unseen.of_rows]))
        if name in self.shared:
            # Stacked on itself, a shared table would have no name that is rare.
            people = people_in(train.frames[name][columns], table, seen, public)
            return replace(people, units=units, others=[])
        public_keys = [
            np.concatenate([train.parent_rows[link], holdout.parent_rows[link]])
            for link in self.schema.links_to_public(name)
        ]
        both = stacked(train.frames[name], holdout.frames[name])
        return people_in(both[columns], table, units, public, public_keys)

    def _encoded(self, linked: LinkedTables) -> EncodedTables:
        rows = {}
        for name, frame in linked.frames.items():
            if name in self.evaluators:
                values = self.evaluators[name].encode(frame).values
            else:
                values = np.empty((len(frame), 0))
            rows[name] = EncodedRows(values, linked.units[name])
        return EncodedTables(linked.frames, linked.parent_rows, linked.units, rows)

    def _children(self, made: EncodedTables) -> dict[ScoreOfPart, float]:
        """For each relationship, the KS distance between the real and the synthetic numbers of children."""
        distances = {}
        for link, column in self._linker.count_columns.items():
            real_counts = self.holdout.frames[link.parent][column]
            made_counts = made.frames[link.parent][column]
            result = ks_2samp(real_counts, made_counts, method="asymp")
            distances["children", _link_name(link)] = float(result.statistic)
        return distances

    def _detections(self, made: EncodedTables) -> dict[ScoreOfPart, float]:
        scores = {}
        for key, features in self._features(made):
            real = self._real_features[key]
            scores[key] = boosting.detection(real.rows, features.rows, features.is_category, self._seed)
        return scores

    def _features(self, tables: EncodedTables) -> Iterator[tuple[ScoreOfPart, FeatureTable]]:
        """What each detection looks at: every table that was split, alone and beside its relatives."""
        own = {
            name: self._own_columns(tables, name) for name in self._linker.order if name not in self.shared
        }
        for name, children in own.items():
            if children.has_columns:
                yield ("in_tables", name), children
            labels = families.commonest_labels(self._own_columns(self.holdout, name))
            for link in self.schema.links_from(name):
                if link.parent not in own:
                    continue
                parents = own[link.parent]
                parent_rows = tables.parent_rows[link]
                part = _link_name(link)
                yield ("with_children", part), families.with_children(parents, children, parent_rows, labels)
                if children.has_columns and parents.has_columns:
                    yield ("with_parents", part), families.with_parents(children, parents, parent_rows)
                if children.has_columns and "sequence_index" in self.schema.tables[name]:
                    times = self._times(tables, name)
                    yield ("along_sequences", name), families.with_step_before(children, parent_rows, times)

    def _own_columns(self, tables: EncodedTables, name: str) -> FeatureTable:
        """A table's scored columns without its numbers of children. There may be none."""
        rows = tables.rows[name]
        if name not in self.evaluators:
            return FeatureTable(rows, np.empty(0, bool))
        encoder = self.evaluators[name].real.encoder
        is_own = np.isin(encoder.names, list(self.schema.tables[name]["columns"]))
        return FeatureTable(EncodedRows(rows.values[:, is_own], rows.units), encoder.is_category[is_own])

    def _times(self, tables: EncodedTables, name: str) -> np.ndarray:
        """What orders a table of steps: its index if that is scored, and otherwise the order of its rows."""
        rows = tables.rows[name]
        names = self.evaluators[name].real.encoder.names
        index = self.schema.tables[name]["sequence_index"]
        if index in names:
            return rows.values[:, names.index(index)]
        return np.arange(len(rows))

    def _sdv_scores(self, made: EncodedTables) -> Scores:
        """SDV's multi-table reports, with personal columns left out and rare labels pooled as for one table."""
        descriptions = dict(self.schema.tables)
        for name, evaluator in self.evaluators.items():
            scored = evaluator.real.description["columns"]
            declared = descriptions[name]["columns"]
            columns = {column: scored.get(column, metadata) for column, metadata in declared.items()}
            descriptions[name] = descriptions[name] | {"columns": columns}
        real = self._for_sdv(self.train)
        synthetic = self._for_sdv(made)
        return {
            score: sdv_reports.overall_score(
                score, real, synthetic, descriptions, self.schema.links, self._seed
            )
            for score in sdv_reports.REPORTS
        }

    def _for_sdv(self, tables: LinkedTables) -> Tables:
        """The declared columns of each table, with rare labels pooled."""
        frames = {
            name: tables.frames[name][list(table["columns"])] for name, table in self.schema.tables.items()
        }
        for name, evaluator in self.evaluators.items():
            frames[name] = evaluator.real.with_labels_pooled(frames[name])
        return frames


def _link_name(link: Link) -> str:
    return f"{link.child}.{link.foreign_key} → {link.parent}"


def _worst_scores(parts: pd.Series) -> Scores:
    """From figures by score and part, each score's highest, and as `detection` the highest of that kind."""
    worst = parts.groupby(level=0).max().reindex(RELATED_SCORES)
    worst["detection"] = worst[list(RELATED_DETECTIONS)].max()
    return worst.to_dict()
