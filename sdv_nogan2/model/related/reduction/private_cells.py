"""The cells that are made up even where rows are copied, or share them: secrets, contacts, and who changed a row."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.hints import PARTY_HINTS, Hint, names_a_stock_code, personal_sdtype, read_name
from sdv_nogan2.columns.people.credentials import (
    holds_a_credential,
    names_a_secret,
)
from sdv_nogan2.columns.people.looks import Look, holds_contact, look_of, marked, name_someone
from sdv_nogan2.columns.people.names import holds_a_name
from sdv_nogan2.model.related.kinds import TableKind, hint_of_table, kind_of
from sdv_nogan2.model.related.reduction.cells import holds_text
from sdv_nogan2.model.related.reduction.state_tables import is_a_register, settings_columns
from sdv_nogan2.model.related.reduction.structure import Structure
from sdv_nogan2.model.related.schema import Tables

_CONTACT_SDTYPES = ("email", "phone_number", "ssn", "first_name", "last_name", "iban", "credit_card_number")
_SMALLEST_PIN = 1000
_EDITOR = re.compile(r"(?i)(ed|made|written).?by(.?(user|name|login))*$|whodunnit")
_CONTACT = re.compile(r"(?i)contact(.?(name|person))?$")
_TITLE = re.compile(r"(?i)(name|title|label)$")
_FLAG = re.compile(r"(?i)[01yntf]?|true|false|yes|no|on|off")
_GUARDED_SETTING = re.compile(r"(?i)pass|key|auth|salt|token|login|user|account|admin|owner|contact|addr|dsn")
_PLAIN_SETTING = re.compile(r"([^\W\d]|[ ,./:-]){1,80}|v?\d{1,5}(\.\d{1,3}){0,2}")
"""Words, a bare link, a small number or a version. Anything else could be a password."""


def names_an_editor(name: str) -> bool:
    return bool(_EDITOR.search(name))


class PrivateCells:
    def __init__(self, tables: Tables, described: Mapping[str, Any], structure: Structure) -> None:
        self._tables = tables
        self._described = described
        self._structure = structure
        self._found: dict[str, dict[str, np.ndarray]] = {}

    def of(self, name: str) -> dict[str, np.ndarray]:
        """A mark on each, for the columns that have any. A foreign key is its parent's affair."""
        if name not in self._found:
            frame = self._tables[name]
            foreign = self._structure.foreign_columns(name)
            marks = {
                column: self._marks(name, values) & values.notna().to_numpy()
                for column, values in frame.items()
                if column not in foreign
            }
            if setting := settings_columns(name, frame):
                marks[setting.value] = _are_guarded(frame[setting.key], frame[setting.value])
            self._found[name] = {column: one for column, one in marks.items() if one.any()}
        return self._found[name]

    def shared_by_rows(self, name: str) -> list[str]:
        """Columns that a model would replay, since many rows share each value: a clerk's login, or a first PIN."""
        found = []
        for column, values in self._tables[name].items():
            sdtype = self._described[name]["columns"][column]["sdtype"]
            if sdtype == "categorical" and holds_text(values):
                is_private = names_an_editor(column) or self._are_logins(pd.Index(values.dropna().unique()))
            else:
                is_a_number = sdtype in ("categorical", "numerical") and values.dtype.kind in "iu"
                is_private = is_a_number and names_a_secret(column) and values.median() >= _SMALLEST_PIN
            if is_private and column not in self._structure.foreign_columns(name):
                found.append(column)
        return found

    def _marks(self, name: str, values: pd.Series) -> np.ndarray:
        column = str(values.name)
        everywhere = np.ones(len(values), bool)
        is_text = holds_text(values)
        if is_a_register(name, self._tables[name], self._structure.foreign_columns(name)):
            # Its checksums and versions would pass for tokens and phone numbers.
            return everywhere & is_text & (names_an_editor(column) or read_name(column).hint is Hint.PERSON)
        if not is_text and values.dtype.kind not in "iuf":
            return ~everywhere
        labels = pd.Index(values.dropna().unique())
        if names_a_secret(column) and not all(_FLAG.fullmatch(str(label)) for label in labels):
            return everywhere
        # Whoever keeps a table of parties means to show them.
        hides_people = hint_of_table(name) not in PARTY_HINTS
        if hides_people and self._is_of_people(name, column, labels, is_text):
            return everywhere
        is_a_key = column == self._described[name].get("primary_key") or names_a_stock_code(column)
        if not is_text or is_a_key:
            return ~everywhere
        texts = labels.tolist()
        is_private = marked(holds_a_credential, texts)
        if hides_people:
            is_private |= marked(_names_a_contact, texts)
        return values.isin(labels[is_private]).to_numpy()

    def _is_of_people(self, name: str, column: str, labels: pd.Index, is_text: bool) -> bool:
        if self._described[name]["columns"][column]["sdtype"] in _CONTACT_SDTYPES:
            return True
        if not is_text:
            return False
        if names_an_editor(column) or _CONTACT.search(column):
            return True
        # A record or a film may well be named after someone.
        is_a_title = _TITLE.search(column) and read_name(column).hint not in PARTY_HINTS
        if not is_a_title and look_of(labels) is Look.FULL_NAME:
            return True
        return self._are_logins(labels)

    def _are_logins(self, labels: pd.Index) -> bool:
        return bool(np.mean(self._logins.get_indexer(labels.astype(object)) >= 0) > 0.5)

    @cached_property
    def _logins(self) -> pd.Index:
        """What the people of other tables go by."""
        found = [
            values.dropna().to_numpy(object)
            for name, frame in self._tables.items()
            if kind_of(name, self._described[name]) == TableKind.PEOPLE
            for column, values in frame.items()
            if read_name(column) == (Hint.PERSON, False) and holds_text(values) and values.dropna().is_unique
        ]
        return pd.Index(np.concatenate([np.empty(0, object), *found]), dtype=object).unique()


def _names_a_contact(label: str) -> bool:
    return holds_contact(label) or (label.startswith(("{", "[")) and holds_a_name(label))


def _are_guarded(keys: pd.Series, values: pd.Series) -> np.ndarray:
    """A setting's value is shown only if it is a flag, or if both it and its name are plainly harmless."""

    def is_guarded(key: str, value: str) -> bool:
        if _FLAG.fullmatch(value):
            return False
        if names_a_secret(key) or _GUARDED_SETTING.search(key) or personal_sdtype(key):
            return True
        return not _PLAIN_SETTING.fullmatch(value) or bool(name_someone([value])[0])

    texts = values.astype(object).where(values.notna(), "")
    return np.array([is_guarded(str(key), text) for key, text in zip(keys, texts, strict=True)], bool)
