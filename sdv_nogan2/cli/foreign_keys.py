"""Mend the keys of related tables that were read from separate files. Each function works in place."""

from collections.abc import Iterable
from itertools import permutations

import pyarrow as pa

from sdv_nogan2.cli.messages import say
from sdv_nogan2.errors import InputError
from sdv_nogan2.files.cells import are_missing_marks
from sdv_nogan2.model.related.schema import Link, Schema, Tables


def links_by_name(tables: Tables) -> list[Link]:
    """Every link that shared column names allow, for use before relationships are detected."""
    return [
        Link(parent, name, child, name)
        for parent, child in permutations(tables, 2)
        for name in tables[parent]
        if name in tables[child]
    ]


def _with_columns(tables: Tables, links: Iterable[Link]) -> list[Link]:
    """Those whose columns are there. The check of the data against its metadata reports the others."""
    return [
        link
        for link in links
        if link.primary_key in tables[link.parent] and link.foreign_key in tables[link.child]
    ]


def match_key_types(tables: Tables, links: Iterable[Link]) -> None:
    """Codes such as 099 and 100 are read as text, but as numbers in a table that happens to hold only the latter."""
    for parent, key, child, column in _with_columns(tables, links):
        keys = tables[parent][key]
        values = tables[child][column]
        if keys.dtype != object or values.dtype.kind not in "iu":
            continue
        texts = values.astype(object).map(str, "ignore")
        # Most of them, not all, since some may be orphans.
        if texts.dropna().isin(keys).mean() > 0.5:
            tables[child][column] = texts.where(values.notna(), None)


def blank_missing_keys(tables: Tables, links: Iterable[Link]) -> None:
    """Among words NA is a word, but among keys that the parent has, and without it, it says that there is none."""
    for parent, key, child, column in _with_columns(tables, links):
        keys = tables[parent][key]
        values = tables[child][column]
        if values.dtype != object or not keys.is_unique:
            continue
        is_known = values.isin(keys)
        unknown = pa.array(values[~is_known].dropna().astype(str).unique(), pa.string())
        marks = unknown.filter(are_missing_marks(unknown)).to_pylist()
        if marks and is_known.any():
            say(f"Note: In {child}.{column}, read {marks} as missing, since {parent} has no such key.")
            tables[child][column] = values.where(~values.isin(marks), None)


def drop_orphans(tables: Tables, schema: Schema) -> None:
    """Parents first, so that the children of an orphan go with it."""
    for name in schema.order(tables):
        for parent, key, _, column in _with_columns(tables, schema.links_from(name)):
            values = tables[name][column]
            is_orphan = values.notna() & ~values.isin(tables[parent][key])
            if is_orphan.all():
                raise InputError(
                    f"No value of {name}.{column} is among those of {parent}.{key}. Spell the keys alike, or "
                    "remove the relationship from the metadata."
                )
            if is_orphan.any():
                say(f"Note: Left out {is_orphan.sum():,} rows of {name}, whose {column} is not in {parent}.")
                tables[name] = tables[name][~is_orphan].reset_index(drop=True)
