"""Splitting related tables by root entity, and sequences as two such tables."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from sdv_nogan2.checks.handover.tables import Questions
from sdv_nogan2.checks.handover.units import units_by_ids
from sdv_nogan2.columns.people.findings import column_names
from sdv_nogan2.engine.units import Units
from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation.comparison.entrants import REAL, SHUFFLED
from sdv_nogan2.evaluation.comparison.splits.checks import TrainingCheck
from sdv_nogan2.evaluation.comparison.splits.halving import shuffle_columns
from sdv_nogan2.evaluation.comparison.splits.splitter import MIN_UNITS, HoldoutSplit
from sdv_nogan2.evaluation.comparison.splits.tasks import RelatedTask, SequenceTask, Task
from sdv_nogan2.evaluation.inputs.personal import people_in
from sdv_nogan2.evaluation.inputs.schema import as_dict, single_table
from sdv_nogan2.evaluation.related.evaluator import RelatedEvaluator
from sdv_nogan2.model.related import sequences
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.model.related.split import shared_tables, split_by_root


class RelatedSplitter:
    """Finds the units of each root table once. `metadata` is for the synthesizers, and `schema` for the scores."""

    def __init__(
        self, tables: Tables, metadata: Any, schema: Schema, unit: Any, public_columns: Collection[str] = ()
    ) -> None:
        self._tables = tables
        self._metadata = metadata
        self._schema = schema
        self._questions = Questions(unit=unit, public_columns=public_columns)
        self._public_columns = public_columns
        self._unit_columns = _unit_columns(tables, schema, unit, public_columns)
        self._units = {
            name: units_by_ids(tables[name][columns]) for name, columns in self._unit_columns.items()
        }
        _check_roots(tables, schema, self._units)

    def split(self, seed: int) -> HoldoutSplit:
        """Half of the root entities, with all that belongs to them, against the other half."""
        train, holdout = split_by_root(self._tables, self._schema, seed=seed, units=self._units)
        evaluator = RelatedEvaluator(
            self._tables, (train, holdout), self._schema, self._unit_columns, self._public_columns, seed
        )
        references = {REAL: train, SHUFFLED: _shuffle_all_but_keys(train, self._schema, seed)}
        return HoldoutSplit(self._task(train), references, evaluator, self._check(train))

    def _task(self, train: Tables) -> Task:
        return RelatedTask(train, self._metadata)

    def _check(self, train: Tables) -> TrainingCheck:
        return TrainingCheck(train, as_dict(self._metadata), self._questions, self._schema.kept)


class SequenceSplitter(RelatedSplitter):
    """Sequences are split and scored as entities and their steps, but a synthesizer gets them as one table.

    Attributes:
        context_columns: Those that stay the same along a sequence.
    """

    def __init__(self, frame: pd.DataFrame, metadata: Any, unit: Any, public_columns: Any) -> None:
        _, self._table = single_table(metadata)
        self.context_columns = sequences.find_context(frame, self._table, None)
        schema = sequences.nested_schema(self._table, self.context_columns)
        # Without an index, the rows' own order is that of the steps.
        schema.tables[sequences.STEPS].setdefault("sequence_index", None)
        public = column_names("public_columns", public_columns, frame.columns)
        super().__init__(sequences.nest(frame, schema), metadata, schema, unit, public)

    def _task(self, train: Tables) -> Task:
        return SequenceTask(sequences.flatten(train, self._table), self._metadata, self._schema)

    def _check(self, train: Tables) -> TrainingCheck:
        return TrainingCheck(train, {"tables": self._schema.tables}, self._questions)


def _unit_columns(
    tables: Tables, schema: Schema, unit: Any, public_columns: Collection[str]
) -> dict[str, list[str]]:
    """By root table. Its rows may be orders, say, whose customers have no table of their own."""
    owners = schema.owners(tables)
    unit_columns = {}
    for name, frame in tables.items():
        table = schema.own_table(name)
        columns = list(table["columns"])
        if name in owners or name in schema.kept or not columns:
            continue
        public = [column for column in public_columns if column in columns]
        unit_columns[name] = people_in(frame[columns], table, unit, public).unit_columns
    return unit_columns


def _check_roots(tables: Tables, schema: Schema, units: Mapping[str, Units]) -> None:
    """Refuse too few entities in a table that is split, and whose rows belong to no other table that is."""
    shared = shared_tables(tables, schema)
    if shared >= set(tables):
        raise InputError("Every table is kept, so there is nothing to compare. Keep fewer.")
    owners = schema.owners(tables)
    for name, frame in tables.items():
        is_root = name not in owners or owners[name].parent in shared
        n_entities = len(units.get(name, frame))
        if is_root and name not in shared and n_entities < MIN_UNITS:
            raise InputError(
                f"Table {name!r} has {n_entities} root entities. A comparison needs at least {MIN_UNITS}, as none "
                "may be in both halves. If the table is public, name it in keep_tables (--keep-table). If its rows "
                "are each about someone else, give unit=False (--no-unit)."
            )


def _shuffle_all_but_keys(train: Tables, schema: Schema, seed: int) -> Tables:
    """Each parent keeps its number of children, and nothing else about them."""
    shuffled = dict(train)
    for place, (name, frame) in enumerate(train.items()):
        if name in schema.kept:
            continue
        foreign_keys = [link.foreign_key for link in schema.links_from(name)]
        primary_key = schema.tables[name].get("primary_key")
        others = [column for column in frame.columns if column != primary_key and column not in foreign_keys]
        shuffled[name] = frame.copy()
        for column, values in shuffle_columns(frame[others], [seed, place]).items():
            shuffled[name][column] = values
    return shuffled
