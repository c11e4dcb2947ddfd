"""The fit of a table of sequences, which is learnt as two related tables: the entities, and their steps."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from sdv_nogan2.columns.people.findings import column_names, find_people
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.fitted.sequences import FittedSequences
from sdv_nogan2.model.fitting import Wrap
from sdv_nogan2.model.fitting_related import few_roots, learn_related, warn_of_few
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.metadata.scrubbing import scrub_metadata
from sdv_nogan2.model.related import sequences
from sdv_nogan2.model.related.kinship import inherited_name
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.model.related.sequences import ENTITIES, STEPS, as_plain_table
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.table_checks import ColumnLabels, check_table
from sdv_nogan2.rules.declared import Ascending

_FULL = 0.6


@dataclass(frozen=True)
class SequenceChoices:
    """The user's constraints and transformers, shared out between the table of entities and that of their steps."""

    wraps: Mapping[str, Wrap] = field(default_factory=dict)
    orders: Sequence[Ascending] = ()  # each of one context column and one that changes from step to step


def fit_sequences(
    frame: pd.DataFrame,
    metadata: Described,
    settings: Settings,
    context_columns: Any = None,
    share_out: Callable[[Schema, Tables], SequenceChoices] | None = None,
) -> FittedSequences:
    """Fit a table of sequences. `share_out` is called once it is known which columns are context."""
    ((table_name, table),) = metadata["tables"].items()
    if "sequence_key" not in table:
        settings = replace(settings, unit=False)

    frame, labels, context = check_sequences(frame, table, context_columns)
    _warn_of_null_times(frame, table.get("sequence_index"))
    if settings.unit is None and _are_about_nobody(frame, table):
        numbers = [name for name, column in table["columns"].items() if column["sdtype"] == "numerical"]
        settings = replace(settings, unit=False, public=[*settings.public, *numbers])
    schema = sequences.nested_schema(table, context)
    tables = sequences.nest(frame, schema)

    choices = share_out(schema, tables) if share_out else SequenceChoices()
    orders = [_on_joined_row(order, context, sequences.key_of(table)) for order in choices.orders]
    own_settings = {name: _for_columns(settings, schema.own_table(name)["columns"]) for name in tables}
    stream = learn_related(tables, schema, own_settings, choices.wraps, {STEPS: orders}, settings.seed)
    small_roots = few_roots(stream)
    if settings.unit is None and ENTITIES in small_roots:
        warn_of_few(f"{small_roots[ENTITIES]} sequences.")
    return FittedSequences(stream, scrub_metadata(metadata), {table_name: labels}, settings.verbose)


def read_context(table: Mapping[str, Any], context_columns: Any) -> list[str] | None:
    """The names of the columns that the user says are the same along each sequence. None if they do not say."""
    if context_columns is None:
        return None
    context = column_names("context_columns", context_columns, table["columns"])
    keys = {table.get("sequence_key"), table.get("sequence_index")}
    if context and ("sequence_key" not in table or keys & set(context)):
        raise InputError(
            f"context_columns is {context_columns!r}. The metadata must have a sequence_key, and neither that "
            "nor the sequence_index can be context."
        )
    return context


def check_sequences(
    frame: pd.DataFrame, table: Mapping[str, Any], context_columns: Any
) -> tuple[pd.DataFrame, ColumnLabels, list[str]]:
    """What `check_table` returns, and the context columns: those that were given, checked, or else detected ones."""
    frame, labels = check_table(frame, as_plain_table(table))
    context = sequences.find_context(frame, table, read_context(table, context_columns))
    return frame, labels, context


def _are_about_nobody(frame: pd.DataFrame, table: Mapping[str, Any]) -> bool:
    """Whether the key names places or products, and each has one row at nearly every time, as statistics do."""
    key = table["sequence_key"]
    index = table.get("sequence_index")
    if index is None or frame.duplicated([key, index]).any():
        return False
    is_full = len(frame) >= _FULL * frame[key].nunique() * frame[index].nunique()
    return is_full and key in find_people(frame, as_plain_table(table), unit=False).things


def _warn_of_null_times(frame: pd.DataFrame, index: str | None) -> None:
    if index and frame[index].hasnans:
        warn_user(
            f"The sequence index {index!r} is null in {frame[index].isna().sum():,} rows, so steps may come "
            "out of order or share a time. Fill it in, or drop those rows."
        )


def _for_columns(settings: Settings, columns: Collection[str]) -> Settings:
    """The settings of a table of sequences, for the entities or the steps. The schema holds the steps' order."""
    return replace(settings, time=None, public=[name for name in settings.public if name in columns])


def _on_joined_row(order: Ascending, context: Collection[str], key: str) -> Ascending:
    """An order between a step's column and its entity's, by the names that a step knows them by."""
    names = tuple(inherited_name((key,), name) if name in context else name for name in order.names)
    return Ascending(names, order.is_strict)
