"""The comparison of related tables, and of sequences as two such tables."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.people.findings import column_names
from sdv_nogan2.engine.units import Units
from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation.comparison.attempt import Task
from sdv_nogan2.evaluation.comparison.basis import MIN_UNITS, Basis
from sdv_nogan2.evaluation.comparison.contest import Contest, Round
from sdv_nogan2.evaluation.comparison.entrants import REAL, REFERENCES, SHUFFLED
from sdv_nogan2.evaluation.comparison.evidence import RelatedEvidence
from sdv_nogan2.evaluation.comparison.result import RelatedComparison
from sdv_nogan2.evaluation.comparison.split import shuffle_columns
from sdv_nogan2.evaluation.comparison.tasks import RelatedTask, SequenceTask
from sdv_nogan2.evaluation.comparison.verdict import copying_signs
from sdv_nogan2.evaluation.evaluator import PRIVACY_SCORES
from sdv_nogan2.evaluation.identity import unit_labels
from sdv_nogan2.evaluation.personal import people_in
from sdv_nogan2.evaluation.related import RelatedEvaluator, worst_scores
from sdv_nogan2.evaluation.schema import single_table
from sdv_nogan2.model.related import sequences
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.model.related.split import shared_tables, split_by_root


def compare_related(
    tables: Tables, metadata: Any, kept: Collection[str], unit: Any, contest: Contest
) -> RelatedComparison:
    schema = Schema.read(metadata.to_dict(), kept)
    return _compare(tables, schema, partial(RelatedTask, metadata=metadata), unit, (), contest)


def compare_sequences(
    frame: pd.DataFrame, metadata: Any, unit: Any, public_columns: Any, contest: Contest
) -> RelatedComparison:
    """The context is found once, and goes to each class that takes it: PAR does not look for it."""
    table = single_table(metadata)[1]
    context = sequences.find_context(frame, table, None)
    schema = sequences.nested_schema(table, context)
    # Without an index, the rows' own order is that of the steps.
    schema.tables[sequences.STEPS].setdefault("sequence_index", None)
    entrants = [replace(one, options={**one.options, "context_columns": context}) for one in contest.entrants]
    return _compare(
        sequences.nest(frame, schema),
        schema,
        lambda train: SequenceTask(sequences.flatten(train, table), metadata, schema),
        unit,
        column_names("public_columns", public_columns, frame.columns),
        replace(contest, entrants=entrants),
    )


def _compare(
    tables: Tables,
    schema: Schema,
    task_for: Callable[[Tables], Task],
    unit: Any,
    public: Collection[str],
    contest: Contest,
) -> RelatedComparison:
    unit_columns = _unit_columns(tables, schema, unit, public)
    units = {
        name: Units.labelled(unit_labels(tables[name][columns])) for name, columns in unit_columns.items()
    }
    _check_roots(tables, schema, units)

    def prepare(seed: int) -> Round:
        train, holdout = split_by_root(tables, schema, seed=seed, units=units)
        evaluator = RelatedEvaluator(tables, (train, holdout), schema, unit_columns, public, seed)
        references = {REAL: train, SHUFFLED: _shuffled(train, schema, seed)}
        return Round(task_for(train), references, evaluator, partial(_examine, evaluator))

    records, evidence = [], None
    for evaluator, attempt, record in contest.run(prepare):
        evidence = evidence or RelatedEvidence(evaluator)
        label = record["synthesizer"]
        if evaluator is evidence.evaluator and label not in REFERENCES and attempt.synthetic is not None:
            evidence.tables[label] = evaluator.encode(attempt.synthetic)
        records.append(record)
    assert evidence is not None
    return RelatedComparison.from_runs(records, evidence)


def _unit_columns(tables: Tables, schema: Schema, unit: Any, public: Collection[str]) -> dict[str, list[str]]:
    """By root table. Its rows may be orders, say, whose customers have no table of their own."""
    found = {}
    for name in tables.keys() - schema.owners(tables).keys() - set(schema.kept):
        if columns := list((table := schema.own_table(name))["columns"]):
            people = people_in(tables[name][columns], table, unit, [one for one in public if one in columns])
            found[name] = people.unit_columns
    return found


def _check_roots(tables: Tables, schema: Schema, units: Mapping[str, Units]) -> None:
    """Those that are split, and whose rows belong to no other table that is."""
    shared, owners = shared_tables(tables, schema), schema.owners(tables)
    if shared >= set(tables):
        raise InputError("Every table is kept, so there is nothing to compare. Keep fewer.")
    for name, frame in tables.items():
        is_root = name not in owners or owners[name].parent in shared
        n_entities = len(units.get(name, frame))
        if is_root and name not in shared and n_entities < MIN_UNITS:
            raise InputError(
                f"Table {name!r} has {n_entities} root entities. A comparison needs at least {MIN_UNITS}, as none "
                "may be in both halves. If the table is public, name it in keep_tables (--keep-table). If its rows "
                "are each about someone else, give unit=False (--no-unit)."
            )


def _shuffled(train: Tables, schema: Schema, seed: int) -> Tables:
    """Keys stay, so each parent keeps its number of children, and nothing else about them."""
    shuffled = dict(train)
    for place, (name, frame) in enumerate(train.items()):
        if name not in schema.kept:
            keys = {
                schema.tables[name].get("primary_key"),
                *(one.foreign_key for one in schema.links_from(name)),
            }
            others = frame[[column for column in frame if column not in keys]]
            shuffled[name] = frame.assign(**dict(shuffle_columns(others, [seed, place]).items()))
    return shuffled


def _examine(evaluator: RelatedEvaluator, synthetic: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """Each score's worst figure, all its `parts`, and the privacy tests that some table fails."""
    made = evaluator.encode(dict(synthetic))
    figures, failed, leaks = evaluator.fidelity(made), dict[str, str](), []
    for name, found in evaluator.privacy(made).items():
        figures |= {(score, name): found[score] for score in PRIVACY_SCORES}
        signs = copying_signs(pd.Series(found), Basis.of(evaluator.evaluators[name]))
        failed |= signs
        leaks += [f"in {name}, {sign}" for sign in signs.values()]
    parts = pd.Series(figures, dtype=np.float64)
    texts = {"failed_tests": " ".join(failed), "leaks": "; ".join(leaks)}
    return worst_scores(parts).to_dict() | evaluator.sdv_scores(made) | texts | {"parts": parts}
