"""What `find_people` means for scoring: which columns are left out, and which labels count as one."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.checks.faults.columns import category_codes
from sdv_nogan2.checks.leaks import find_secrets
from sdv_nogan2.columns.people import People, find_people
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.evaluation.inputs.schema import TableMetadata, describe, scored_columns, single_table

# Of the units. A few strangers may share a name; more than that is a split made by row.
_FEW_IN_BOTH = 0.05


def people_in(
    real: pd.DataFrame,
    metadata: Any,
    unit: Any,
    public_columns: Collection[Any] | None,
    public_keys: Sequence[np.ndarray] = (),
) -> People:
    """`find_people` for SDV metadata in any form.

    A report shows the real rows themselves, so every secret is withheld as if it had come back.
    """
    description = describe(real, metadata)
    _, table = single_table(metadata)
    if table.get("sequence_key") in list(real.columns):
        description["sequence_key"] = table["sequence_key"]
    people = find_people(real, description, unit, public_columns, public_keys)
    for secret in find_secrets(people):
        people = secret.withhold(people)
    return people


def warn_of_shared_units(people: People, n_train: int) -> None:
    """Warn if the halves were not split by unit. `people` are those of the training rows and then the holdout's."""
    if not people.units.repeat:
        return
    in_train, in_holdout = np.split(people.units.of_rows, [n_train])
    n_shared = len(np.intersect1d(in_train, in_holdout))
    if n_shared > _FEW_IN_BOTH * len(people.units):
        warn_user(
            f"{n_shared:,} of {len(people.units):,} units, told by {people.unit_columns}, have rows in both the "
            "training and the holdout table, which hides copying. Split by unit, or pass unit=False."
        )


def is_wholly_personal(people: People, name: str) -> bool:
    """Whether all of a column's values name someone, and not just its rare ones."""
    return name in people.personal and people.personal[name].is_whole


def description_to_score(description: TableMetadata, people: People) -> TableMetadata:
    """`description`, with the columns that name someone marked as personal, and quantities as quantities."""
    declared = scored_columns(description)
    # A table of nothing else keeps its personal columns, with their labels pooled, so that it can still be scored.
    has_nothing_else = all(is_wholly_personal(people, name) for name in declared)
    quantities = {name: quantity.as_metadata() for name, quantity in people.quantities.items()}
    columns = description["columns"] | quantities
    for name in declared:
        if is_wholly_personal(people, name) and not has_nothing_else:
            columns[name] = {"sdtype": "unknown", "pii": True}
        elif name in people.personal:
            columns[name] = {"sdtype": "categorical"}
    return description | {"columns": columns}


def pooled_labels(people: People, name: str, real: pd.Series, n_train: int) -> pd.Index:
    """The labels of a personal column that a careful synthesizer would replace.

    Those are the withheld ones, and any that is rare in the half it sees. Rare in either half, here, since
    a rule that looked at one of them would tilt the privacy scores.
    """
    personal = people.personal[name]
    labels = personal.profile.labels
    codes = category_codes(real, labels.tolist())
    codes = np.nan_to_num(codes, nan=len(labels)).astype(np.int64)
    is_pooled = personal.withheld
    for half in np.split(np.arange(len(real)), [n_train]):
        n_holders = people.units.take(half).count(codes[half], len(labels))
        is_pooled = is_pooled | (n_holders[: len(labels)] < MIN_GROUP)
    return labels[is_pooled]


def withheld_codes(people: People, frame: pd.DataFrame) -> dict[str, np.ndarray]:
    """For each personal column, which withheld real value each row of `frame` holds; NaN for any other."""
    columns = {}
    for name, personal in people.personal.items():
        if name in frame.columns:
            labels = personal.profile.labels[personal.withheld].tolist()
            codes = category_codes(frame[name], labels)
            columns[name] = np.where(codes < len(labels), codes, np.nan)
        else:
            columns[name] = np.full(len(frame), np.nan)
    return columns
