"""Whether a table is a closed vocabulary, such as statuses, genres or countries, that says nothing of anyone."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.hints import PARTY_HINTS, PUBLIC_HINTS, Hint, names_a_trait, read_name
from sdv_nogan2.columns.people.credentials import (
    holds_a_credential,
    names_a_secret,
)
from sdv_nogan2.columns.people.looks import (
    PLAINLY_PRIVATE,
    PRIVATE_LOOKS,
    Look,
    examples_of,
    holds_contact,
    look_of,
    look_of_suspects,
    marked,
    name_someone,
)
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.model.related.kinds import TableKind, hint_of_table, kind_of
from sdv_nogan2.model.related.reduction.cells import holds_text
from sdv_nogan2.model.related.reduction.private_cells import PrivateCells, names_an_editor
from sdv_nogan2.model.related.reduction.structure import Structure

FEW_ROWS = 30
_LONGEST_LIST = 1000
_ODD_NAMES = 0.1
"""Among things, this share of labels may read like someone's name, as "Earl Grey" does."""

_BOOKKEEPING = re.compile(r"(?i)updat|modif|creat|valid|insert")
_PRIVATE_HINTS = (*PARTY_HINTS, Hint.GIVEN_NAME, Hint.FAMILY_NAME, Hint.FULL_NAME, Hint.ADDRESS)


def is_a_lookup(
    name: str, frame: pd.DataFrame, table: Mapping[str, Any], structure: Structure, private: PrivateCells
) -> bool:
    """Going by its use, and by what is left of its own columns without the `private` cells.

    Its parents must be lookups too.
    """
    hint = hint_of_table(name)
    used = [structure.rows[one] for one in structure.relations_to(name) if one.child != name]
    is_public = hint in PUBLIC_HINTS
    if not used or hint in _PRIVATE_HINTS or kind_of(name, table) == TableKind.PEOPLE:
        return False
    if len(frame) > (_LONGEST_LIST if is_public else FEW_ROWS):
        return False
    if hint is not Hint.REGION and not any(map(_is_shared, used)):
        return False

    foreign = structure.foreign_columns(name)
    own = {column: frame[column].dropna() for column in frame if column not in foreign}
    for column, marks in private.of(name).items():
        is_a_key = column in structure.tables[name].primary_key
        if is_a_key or not (is_public or _is_incidental(frame[column], marks)):
            return False
        own[column] = frame[column][~marks].dropna()
    own = {column: values for column, values in own.items() if len(values)}
    has_labels = any(holds_text(values) and 2 * values.nunique() > len(frame) for values in own.values())
    is_short = len(frame) <= FEW_ROWS or hint is Hint.REGION
    return has_labels and all(
        _is_harmless(values, table["columns"][column]["sdtype"], is_public, is_short)
        for column, values in own.items()
    )


def _is_incidental(values: pd.Series, is_private: np.ndarray) -> bool:
    """Rows that each have a contact or a password of their own are somebody, whatever their table is called."""
    if names_an_editor(str(values.name)) or 2 * is_private.sum() < values.count():
        return True
    is_a_link = values[is_private].astype(str).str.contains(r"://|^\{")
    return bool(is_a_link.all() and marked(holds_a_credential, values[is_private].tolist()).all())


def _is_shared(rows: np.ndarray) -> bool:
    """Whether most children name a row that several do. A list of lone rows would show who was there."""
    rows = rows[rows >= 0]
    return bool(np.mean(np.bincount(rows)[rows] >= MIN_GROUP) >= 0.5)


def _is_harmless(values: pd.Series, sdtype: str, is_public: bool, is_short: bool) -> bool:
    name = str(values.name)
    if sdtype == "datetime":
        return is_public or bool(_BOOKKEEPING.search(name))
    if holds_text(values):
        may_be_plain = sdtype in (*MODELLED_SDTYPES, "id") or (is_public and sdtype == "city")
        return may_be_plain and are_plain_labels(values, is_public)
    if values.dtype.kind not in "iuf":
        return pd.api.types.infer_dtype(values) == "boolean" or (is_short and is_public)
    is_a_rank = bool((values % 1 == 0).all() and values.abs().max() <= len(values)) or values.nunique() == 1
    is_a_rank |= bool(re.search(r"(?i)sort|order|position|rank|code", name))
    is_a_trait = is_short and (is_public or names_a_trait(name, False))
    return sdtype == "id" or (sdtype in MODELLED_SDTYPES and (is_a_rank or is_a_trait))


def are_plain_labels(values: pd.Series, is_public: bool) -> bool:
    """Whether text names nobody. Things and places may bear a family's or a firm's name, or have a number."""
    name = str(values.name)
    labels = pd.Index(values.dropna().unique()).astype(str)
    look = look_of(labels)
    if (
        read_name(name).hint in _PRIVATE_HINTS
        or names_a_secret(name)
        or names_an_editor(name)
        or marked(holds_contact, list(labels)).any()
        or marked(holds_a_credential, list(labels)).any()
    ):
        return False
    if look is Look.REGION:
        return True
    share_naming = name_someone(examples_of(labels)).mean()
    if is_public:
        return look not in PLAINLY_PRIVATE and share_naming <= _ODD_NAMES
    return look not in PRIVATE_LOOKS and look_of_suspects(labels) is Look.WORDS and not share_naming
