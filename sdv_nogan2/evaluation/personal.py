"""What `find_people` means for scoring: which columns are left out, and which labels count as one."""

import warnings
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.checks.leaks import find_secrets
from sdv_nogan2.columns.people import People, find_people
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.evaluation.encoding import category_codes
from sdv_nogan2.evaluation.schema import describe, scored_columns, single_table

# Of the units. A few strangers may share a name; more than that is a split made by row.
_FEW_IN_BOTH = 0.05


def people_in(
    real: pd.DataFrame,
    metadata: Any,
    unit: Any,
    public_columns: Collection[Any] | None,
    public_keys: Sequence[np.ndarray] = (),
) -> People:
    """`find_people` for SDV metadata in any form, or for none.

    A report shows the real rows themselves, so every secret is withheld as if it had come back.
    """
    description = describe(real, metadata)
    if metadata is not None and (key := single_table(metadata)[1].get("sequence_key")) in list(real.columns):
        description["sequence_key"] = key
    people = find_people(real, description, unit, public_columns, public_keys)
    for secret in find_secrets(people):
        people = secret.withhold(people)
    return people


def warn_of_shared_units(people: People, n_train: int) -> None:
    """`people` are those of `n_train` training rows followed by the holdout's."""
    in_train, in_holdout = np.split(people.units.of_rows, [n_train])
    n_shared = len(np.intersect1d(in_train, in_holdout)) if people.units.repeat else 0
    if n_shared > _FEW_IN_BOTH * len(people.units):
        warnings.warn(
            f"{n_shared:,} of {len(people.units):,} units, told by {people.unit_columns}, have rows in both the "
            "training and the holdout table, which hides copying. Split by unit, or pass unit=False.",
            stacklevel=3,
        )


def description_to_score(description: dict[str, Any], people: People) -> dict[str, Any]:
    """`description`, with the columns that name someone marked as personal, and quantities as quantities."""
    columns = description["columns"] | {name: one.as_metadata() for name, one in people.quantities.items()}
    declared = scored_columns(description)
    found = {name: personal for name, personal in people.personal.items() if name in declared}
    # A table of nothing else keeps them, with their labels pooled, so that it can still be scored.
    has_more = any(name not in found or not found[name].is_whole for name in declared)
    for name, personal in found.items():
        is_left_out = personal.is_whole and has_more
        columns[name] = {"sdtype": "unknown", "pii": True} if is_left_out else {"sdtype": "categorical"}
    return description | {"columns": columns}


def pooled_labels(people: People, name: str, real: pd.Series, n_train: int) -> pd.Index:
    """The labels of a personal column that a careful synthesizer would replace.

    Those are the withheld ones, and any that is rare in the half it sees. Rare in either half, here, since
    a rule that looked at one of them would tilt the privacy scores.
    """
    personal = people.personal[name]
    labels, is_pooled = personal.profile.labels, personal.withheld
    groups = np.nan_to_num(category_codes(real, labels.tolist()), nan=len(labels)).astype(np.int64)
    for half in np.split(np.arange(len(real)), [n_train]):
        holders = people.units.take(half).count(groups[half], len(labels))[: len(labels)]
        is_pooled = is_pooled | (holders < MIN_GROUP)
    return labels[is_pooled]


def withheld_codes(people: People, frame: pd.DataFrame) -> dict[str, np.ndarray]:
    """For each personal column of `frame`, which withheld real value each row holds; NaN for any other."""
    columns = {}
    for name, personal in people.personal.items():
        labels = personal.profile.labels[personal.withheld].tolist()
        codes = category_codes(frame[name], labels) if name in frame.columns else np.full(len(frame), np.nan)
        columns[name] = np.where(codes < len(labels), codes, np.nan)
    return columns
