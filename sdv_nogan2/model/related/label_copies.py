"""A child's columns that repeat a parent's labels, as an order does its customer's name.

One that always does is never learnt. So it matches the parent in a sample, and shows nothing that the parent's table
withholds. One that often does is learnt, and a hidden flag marks the rows in which the parent's label replaces it.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from sdv_nogan2.model.groups.copies import FIRST_LOOK, is_copy
from sdv_nogan2.model.groups.values import QUANTITIES
from sdv_nogan2.model.related.agreement import agreement
from sdv_nogan2.model.related.schema import ROW, LabelCopy, Link, Schema, Tables

_FEW_LABELS = 10
"""The model itself learns how so few follow a parent's."""


def with_label_copies(schema: Schema, tables: Tables, exempt: Collection[str]) -> Schema:
    """Every column of an `exempt` table stays its own."""
    links = [link for link in schema.links if link.child not in exempt]
    return replace(schema, label_copies=find_label_copies(schema, tables, links))


def find_label_copies(schema: Schema, tables: Tables, links: list[Link]) -> list[LabelCopy]:
    """One for each column at most, and if possible one that always holds."""
    copies = [copy for link in links for copy in _copies_along(link, schema, tables)]
    found: dict[tuple[str, str], LabelCopy] = {}
    for copy in sorted(copies, key=lambda copy: copy.flag is not None):
        found.setdefault((copy.link.child, copy.column), copy)
    return list(found.values())


def rows_that_repeat(copy: LabelCopy, tables: Tables) -> np.ndarray:
    link = copy.link
    rows = link.rows(tables)
    ours, theirs = _codes(tables[link.child][copy.column], tables[link.parent][copy.source], rows)
    return (ours == theirs) & (rows >= 0)


def _copies_along(link: Link, schema: Schema, tables: Tables) -> Iterator[LabelCopy]:
    table = schema.own_table(link.child)
    child = tables[link.child]
    parent = tables[link.parent]
    rows = link.rows(tables)
    spoken_for = {table.get("primary_key"), *table.get("alternate_keys", [])}
    spoken_for.update(*(one["column_names"] for one in table.get("column_relationships", [])))
    sources = {name: one for name, one in schema.tables[link.parent]["columns"].items() if name in parent}
    first = np.flatnonzero(rows >= 0)[:FIRST_LOOK]
    heads = {source: _labels(parent[source].take(rows[first])) for source in sources}
    for column in (name for name in table["columns"] if name not in spoken_for):
        ours = child[column]
        head = _labels(ours.take(first))
        for source, description in sources.items():
            # Numbers and dates are copied inside the model, where formulas can use them.
            if description["sdtype"] in QUANTITIES and table["columns"][column]["sdtype"] in QUANTITIES:
                continue
            if 4 * np.count_nonzero(head == heads[source]) < len(first):
                continue
            theirs = parent[source]
            dtype = None if ours.dtype.name == theirs.dtype.name else ours.dtype.name
            our_codes, their_codes = _codes(ours, theirs, rows)
            if is_copy(our_codes == their_codes, their_codes):
                yield LabelCopy(link, column, source, dtype)
            elif link.primary_key == ROW and _often_repeats(ours, our_codes, their_codes):
                yield LabelCopy(link, column, source, dtype, f"({column} is the parent's)")


def _often_repeats(ours: pd.Series, our_codes: np.ndarray, their_codes: np.ndarray) -> bool:
    is_varied_text = ours.dtype.kind == "O" and their_codes.max() >= _FEW_LABELS
    return is_varied_text and agreement(our_codes, their_codes) is not None


def _labels(column: pd.Series) -> np.ndarray:
    return column.astype(object).where(column.notna(), None).to_numpy()


def _codes(ours: pd.Series, theirs: pd.Series, rows: np.ndarray) -> np.ndarray:
    """(2, rows): the child's labels and its parent's, numbered alike, with -1 for a null."""
    codes = pd.factorize(np.r_[_labels(ours), _labels(theirs)])[0]
    return np.array([codes[: len(ours)], np.r_[codes[len(ours) :], -1][rows]])
