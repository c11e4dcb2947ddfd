"""A child's columns that only repeat a parent's labels, as an order does its customer's name.

They are never learnt. So they match the parent in a sample, and show nothing that the parent's table withholds.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from sdv_nogan2.model.groups.copies import FIRST_LOOK, is_copy
from sdv_nogan2.model.groups.values import QUANTITIES
from sdv_nogan2.model.related.schema import LabelCopy, Link, Schema, Tables


def with_label_copies(schema: Schema, tables: Tables, exempt: Collection[str]) -> Schema:
    """Every column of an `exempt` table stays its own."""
    found: dict[tuple[str, str], LabelCopy] = {}
    for link in schema.links:
        if link.child not in exempt and link.child not in schema.kept:
            for copy in _copies_along(link, schema, tables):
                found.setdefault((link.child, copy.column), copy)
    return replace(schema, label_copies=list(found.values()))


def _copies_along(link: Link, schema: Schema, tables: Tables) -> Iterator[LabelCopy]:
    table = schema.own_table(link.child)
    rows = link.rows(tables)
    spoken_for = {table.get("primary_key"), *table.get("alternate_keys", [])}
    spoken_for.update(*(one["column_names"] for one in table.get("column_relationships", [])))
    for column in (name for name in table["columns"] if name not in spoken_for):
        for source, description in schema.tables[link.parent]["columns"].items():
            # Numbers and dates are copied inside the model, where formulas can use them.
            if description["sdtype"] in QUANTITIES and table["columns"][column]["sdtype"] in QUANTITIES:
                continue
            ours = tables[link.child][column]
            theirs = tables[link.parent][source]
            if _repeats(ours, theirs, rows):
                dtype = None if ours.dtype.name == theirs.dtype.name else ours.dtype.name
                yield LabelCopy(link, column, source, dtype)


def _repeats(ours: pd.Series, theirs: pd.Series, rows: np.ndarray) -> bool:
    theirs = theirs.reset_index(drop=True)

    def codes(n_rows: int) -> np.ndarray:
        """(2, rows): the child's labels and its parent's, numbered alike."""
        both = pd.concat([ours.iloc[:n_rows].astype(object), theirs.reindex(rows[:n_rows]).astype(object)])
        return pd.factorize(both)[0].reshape(2, -1)

    if not np.array_equal(*codes(FIRST_LOOK)):
        return False
    our_codes, their_codes = codes(len(rows))
    return is_copy(our_codes == their_codes, their_codes)
