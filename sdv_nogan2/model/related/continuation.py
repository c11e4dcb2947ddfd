"""Sequences that the user has begun: their steps as the model has them, and how long each is to be."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.model.groups.families import take_rows
from sdv_nogan2.model.groups.siblings import Beginnings
from sdv_nogan2.model.groups.values import Values, to_values
from sdv_nogan2.model.related.parts import DrawnTable
from sdv_nogan2.model.related.sequences import key_of, pinned_context

_N_LENGTHS = 24
"""So many are tried for each sequence."""


def in_sequences(
    steps: pd.DataFrame, table: Mapping[str, Any], part: DrawnTable
) -> tuple[pd.DataFrame, np.ndarray]:
    """The steps sequence by sequence, each in order of time; and the number in each."""
    key = key_of(table)
    numbers = pd.factorize(steps[key])[0] if key in steps else np.zeros(len(steps), np.intp)
    times = np.zeros(len(steps))
    if (time := table.get("sequence_index") or part.rows.context.time) in part.codecs:
        times = to_values(part.codecs[time], steps[time])
    return steps.take(np.lexsort((times, numbers))).reset_index(drop=True), np.bincount(numbers)


def read_steps(steps: pd.DataFrame, part: DrawnTable) -> Values:
    values = pinned_context(part, steps)
    for name, codec in part.rows.codecs.items():
        if not codec.has_null and np.isnan(values[name]).any():
            raise InputError(
                f"Column {name!r} has nulls, and had none in the fit. Fill them in, or drop those steps."
            )
    return values


def draw_lengths(
    entities: DrawnTable,
    steps: DrawnTable,
    length: str,
    context: Values,
    begun: Beginnings,
    rng: np.random.Generator,
) -> np.ndarray:
    """For each, a length that suits its context and in which it can end; or failing that, the least such length."""
    n_sequences = len(begun.sizes)
    repeated = take_rows(context, np.tile(np.arange(n_sequences), _N_LENGTHS))
    drawn = entities.rows.draw([], np.ones(n_sequences * _N_LENGTHS, np.int64), rng, repeated)[length]
    least = begun.sizes + np.arange(_N_LENGTHS)[:, None]
    lengths = np.r_[drawn.reshape(_N_LENGTHS, n_sequences), least]
    can_end = steps.rows.can_end(begun, lengths - begun.sizes)
    return np.where(can_end.any(0), lengths[can_end.argmax(0), np.arange(n_sequences)], begun.sizes)
