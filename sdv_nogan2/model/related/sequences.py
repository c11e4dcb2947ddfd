"""A table of sequences as two related tables: the entities with their context, and their steps."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError, MismatchError
from sdv_nogan2.model.groups.values import Values, to_values
from sdv_nogan2.model.related.kinship import count_of
from sdv_nogan2.model.related.parts import DrawnTable
from sdv_nogan2.model.related.schema import Link, Schema, Tables

ENTITIES = "entities"
STEPS = "steps"
_LONE_KEY = "(sequence)"


def key_of(table: Mapping[str, Any]) -> str:
    """Without a `sequence_key` the whole table is one sequence."""
    return table.get("sequence_key") or _LONE_KEY


def as_plain_table(table: Mapping[str, Any]) -> dict[str, Any]:
    """The metadata of a table of sequences, as if its rows had nothing to do with each other."""
    return {key: value for key, value in table.items() if key not in ("sequence_key", "sequence_index")}


def length_of(table: Mapping[str, Any]) -> str:
    """The entities' column that holds their numbers of steps."""
    return count_of(Link(ENTITIES, key_of(table), STEPS, key_of(table)))


def _varies(column: pd.Series, entities: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    codes = pd.factorize(column)[0]
    return codes != codes[firsts][entities]


def find_context(frame: pd.DataFrame, table: Mapping[str, Any], given: Sequence[str] | None) -> list[str]:
    """The `given` columns, checked; or for None, those that stay the same all along each sequence."""
    if (key := key_of(table)) not in frame:
        return []
    if frame[key].hasnans:
        raise InputError(f"The sequence key {key!r} has nulls. Give those rows a key, or drop them.")
    entities = pd.factorize(frame[key])[0]
    firsts = np.unique(entities, return_index=True)[1]
    for name in given or []:
        if (is_other := _varies(frame[name], entities, firsts)).any():
            raise MismatchError(
                f"Context column {name!r} changes within the sequence {frame[key][is_other].tolist()[0]!r}. "
                "Take it out of context_columns."
            )
    if given is not None:
        return list(given)
    keys = (key, table.get("sequence_index"), table.get("primary_key"), *table.get("alternate_keys", []))
    others = [name for name in table["columns"] if name not in keys]
    return [name for name in others if not _varies(frame[name], entities, firsts).any()]


def nested_schema(table: Mapping[str, Any], context: Sequence[str]) -> Schema:
    key = key_of(table)
    columns = table["columns"]
    described = {key: columns.get(key, {"sdtype": "id"})}
    entities = {"columns": described | {name: columns[name] for name in context}, "primary_key": key}
    steps = {
        field: table[field] for field in ("primary_key", "alternate_keys", "sequence_index") if field in table
    }
    steps["columns"] = described | {name: one for name, one in columns.items() if name not in context}
    return Schema({ENTITIES: entities, STEPS: steps}, [Link(ENTITIES, key, STEPS, key)], [])


def nest(frame: pd.DataFrame, schema: Schema) -> Tables:
    key = schema.links[0].primary_key
    frame = frame if key in frame else frame.assign(**{key: 0})
    entities, steps = (frame[list(schema.tables[name]["columns"])] for name in (ENTITIES, STEPS))
    return {ENTITIES: entities.drop_duplicates(key), STEPS: steps}


def flatten(tables: Tables, table: Mapping[str, Any], context: pd.DataFrame | None = None) -> pd.DataFrame:
    """`context` has the user's own values, a row for each entity, which stand in place of the drawn ones."""
    entities = tables[ENTITIES]
    steps = tables[STEPS]
    key = key_of(table)
    rows = pd.Index(entities[key]).get_indexer(steps[key])
    entities = (
        entities if context is None else entities.assign(**dict(context.reset_index(drop=True).items()))
    )
    columns = dict(steps.items()) | dict(entities.take(rows).reset_index(drop=True).items())
    return pd.DataFrame({name: columns[name] for name in table["columns"]}, copy=False)


def pinned_context(part: DrawnTable, context: pd.DataFrame) -> Values:
    """The user's context, or steps, as the model of their table would have seen them."""
    pinned = {}
    for name, codec in part.codecs.items():
        if name in context:
            made_up = part.protection[name]
            column = made_up.stand_in_for(context[name]) if made_up else context[name]
            if not made_up:
                codec.encode(column)  # it refuses a label that training lacked
            pinned[name] = to_values(codec, column)
    return pinned
