"""Share out the constraints and transformers of a table of sequences between its entities and their steps."""

from collections.abc import Collection
from itertools import pairwise
from typing import Any

import pandas as pd
from sdv.cag import Inequality, ProgrammableConstraint
from sdv.errors import SynthesizerInputError

from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.fitting_sequences import SequenceChoices
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.model.related.sequences import ENTITIES, STEPS
from sdv_nogan2.rules.declared import Ascending
from sdv_nogan2.synthesizers.builtin_constraints import as_rule
from sdv_nogan2.synthesizers.choices import TableChoices
from sdv_nogan2.synthesizers.constraints import Constraints, columns_of
from sdv_nogan2.synthesizers.transformers import names_in

_TRIED_ROWS = 500


def share_out(whole: TableChoices, table_name: str, schema: Schema, tables: Tables) -> SequenceChoices:
    """`whole` is for the table as the user has it. `schema` and `tables` are those of its two halves."""
    halves = {}
    for half in (STEPS, ENTITIES):
        table = schema.own_table(half)
        if table["columns"]:
            halves[half] = _with_own_transformers(whole, table_name, table)

    context = schema.tables[ENTITIES]["columns"]
    across = []
    for constraint in whole.constraints.given():
        rule = as_rule(constraint)
        if not isinstance(rule, Ascending) or _half_with(rule.names, context):
            _add_to_either(halves, constraint, tables)
            continue
        for pair in _pairs_of(rule, context):
            owner = _half_with(pair, context)
            if owner:
                halves[owner] = halves[owner].adding_constraints([Inequality(*pair, rule.is_strict)])
            else:
                across.append(Ascending(list(pair), rule.is_strict))
    wraps = {half: choices.wrap for half, choices in halves.items() if choices}
    return SequenceChoices(wraps, across)


def _with_own_transformers(whole: TableChoices, table_name: str, table: dict[str, Any]) -> TableChoices:
    """A half keeps the name of the whole table, since a constraint may name that."""
    own = {key: one for key, one in whole.transformers.items() if set(names_in(key)) <= set(table["columns"])}
    return TableChoices.none(table_name, table).updating_transformers(own)


def _half_with(names: Collection[str], context: Collection[str]) -> str | None:
    """The half that has all of these columns, if one does."""
    n_in_context = sum(name in context for name in names)
    if n_in_context == len(names):
        return ENTITIES
    if n_in_context == 0:
        return STEPS
    return None


def _pairs_of(rule: Ascending, context: Collection[str]) -> list[tuple[str, str]]:
    """Each column and the next. Two ends in the context must be in order too, to leave room for a step between."""
    pairs = list(pairwise(rule.names))
    ends = (rule.names[0], rule.names[-1])
    if _half_with(ends, context) == ENTITIES:
        pairs.append(ends)
    return pairs


def _add_to_either(halves: dict[str, TableChoices], constraint: Any, tables: Tables) -> None:
    """Give it to the first half that has its columns."""
    for half, choices in halves.items():
        if _is_content(constraint, choices.constraints.metadata, tables[half]):
            halves[half] = choices.adding_constraints([constraint])
            return
    raise SynthesizerInputError(
        f"{type(constraint).__name__} mixes context with other columns. Constrain the two apart, or "
        "give context_columns that leave its columns out."
    )


def _is_content(constraint: Any, metadata: Any, frame: pd.DataFrame) -> bool:
    """Whether it needs no columns but those of SDV's `metadata`. A programmable one shows that only when it is run."""
    rows = frame[list(columns_of(metadata))].head(_TRIED_ROWS)
    try:
        constraints = Constraints(metadata).adding([constraint])
        if isinstance(constraint, ProgrammableConstraint):
            constraints.fit_transform(rows, Units.single(len(rows)))
            constraints.breaches(rows, with_chained=True)
    except Exception:  # it may miss its columns with any error
        return False
    return True


def unmixed_context(
    whole: TableChoices, table_name: str, table: dict[str, Any], frame: pd.DataFrame, context: list[str]
) -> list[str]:
    """Of the detected `context`, what no constraint ties to a step. The rest is drawn with each step."""

    def is_content(constraint: Any, names: Collection[str]) -> bool:
        part = {"columns": {name: one for name, one in table["columns"].items() if name in names}}
        return bool(names) and _is_content(
            constraint, TableChoices.none(table_name, part).constraints.metadata, frame
        )

    constraints = [one for one in whole.constraints.given() if not isinstance(as_rule(one), Ascending)]
    columns = set(table["columns"])
    for constraint in constraints:
        if not is_content(constraint, context) and not is_content(constraint, columns - set(context)):
            spared = [name for name in context if is_content(constraint, columns - {name})]
            if spared != context:
                return unmixed_context(whole, table_name, table, frame, spared)
    return context
