"""The user's own values for the rows of a root table, as a request for those rows and all that belongs to them."""

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.model.related.drawing import Request
from sdv_nogan2.model.related.model import RelatedModel
from sdv_nogan2.model.related.parts import KeptTable
from sdv_nogan2.model.related.reduction.restoration import Restoration
from sdv_nogan2.model.related.sequences import pinned_context


def roots_of(model: RelatedModel) -> list[str]:
    """The drawn tables that belong to no other of the user's."""
    drawn = {name: part for name, part in model.drawn.items() if name in model.columns}
    return [name for name, part in drawn.items() if part.owner is None or part.owner.parent not in drawn]


def read_conditions(
    model: RelatedModel, restoration: Restoration, name: str, known: pd.DataFrame, max_tries: int
) -> tuple[Request, pd.DataFrame]:
    """The request, and the cells that replace drawn ones. A key into another drawn table is left to be made up."""
    part = model.drawn[name]
    plan = restoration.plans[name]
    if known.empty:
        raise InputError("The known rows are empty. Give at least one row and one column.")
    for column, values in known.items():
        if column not in plan.columns:
            raise InputError(f"Table {name!r} has no column {column!r}. Choose from {plan.columns}.")
        if values.dtype.name == "interval" or any(isinstance(cell, pd.Interval) for cell in values.head(1)):
            raise InputError(f"Column {column!r} is given as a range. In related tables, give its values.")

    cells = known.drop(
        columns=[one for relation in plan.relations for one in relation.columns], errors="ignore"
    )
    pinned = pinned_context(part, cells)
    parents: dict[str, np.ndarray] = {}
    for relation in plan.relations:
        parent = model.parts[relation.parent]
        keys = parent.frame if isinstance(parent, KeptTable) else known
        is_known = isinstance(parent, KeptTable) or relation.parent == name
        if is_known and set(relation.columns) <= set(known) and set(relation.parent_columns) <= set(keys):
            rows = relation.find_rows({relation.parent: keys, name: known})
            parents[relation.link.foreign_key] = rows
            cells[relation.link.row_column] = rows
    request = Request(
        len(known) / part.n_rows, {name: len(known)}, {name: pinned}, max_tries, {name: parents}
    )
    return request, cells
