"""Tables in which an application keeps its own state. It cannot start on a copy that has these made up.

A table's name only suggests one. Every heading must bear it out, since people have migrations and settings too.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from sdv_nogan2.columns.hints import PARTY_HINTS, read_name
from sdv_nogan2.model.related.reduction.cells import holds_text

_MOST_ROWS = 10_000
_REGISTERS = re.compile(
    r"(?i)migration|(schema|alembic|db).?(version|history|info)|databasechangelog|(content.?type|permission)s?$"
)
_SETTINGS = re.compile(r"(?i)(option|setting|config(uration)?|metadata|variable|parameter|flag)s?$")
_KEY = re.compile(r"(?i)(key|name|attribute|field|property|setting|option|parameter)$")
_VALUE = re.compile(r"(?i)val(ue)?$")
_BOOKKEEPING = re.compile(
    r"(?i)version|migration|name$|^id$|^(option|setting|config).?id$|^app(.?label)?$|model|script|checksum|md5|hash"
    r"|batch|dirty|success|applied|execut|install|(creat|updat|modifi|start|finish)ed|rolled|stamp|type|comment"
    r"|label|^tag|^logs$|context|author$|liquibase|deployment|autoload|group$|resource$|action$"
)


class KeyAndValue(NamedTuple):
    key: str
    value: str


def key_and_value(frame: pd.DataFrame) -> KeyAndValue | None:
    """The columns of a table in which one says what the other holds."""
    texts = [name for name in frame if holds_text(frame[name])]
    keys = [name for name in texts if _KEY.search(name) and read_name(name).hint not in PARTY_HINTS]
    values = [name for name in texts if _VALUE.search(name)]
    return KeyAndValue(keys[0], values[0]) if keys and len(values) == 1 else None


def is_a_register(name: str, frame: pd.DataFrame, foreign: Collection[str]) -> bool:
    """Of migrations, models or permissions, each under a name or a number that a program goes by."""
    if not _REGISTERS.search(name) or not _is_bookkeeping(frame, foreign):
        return False
    is_a_grant = bool(foreign) and "permission" in name.lower()
    return is_a_grant or any(
        "version" in column.lower()
        or (holds_text(values) and values.dropna().str.fullmatch(r"[^\sA-Z]+|\d\S+").all())
        for column, values in frame.items()
    )


def settings_columns(name: str, frame: pd.DataFrame) -> KeyAndValue | None:
    """None unless it has the settings of the whole application, each once."""
    found = key_and_value(frame) if _SETTINGS.search(name) else None
    return found if found and frame[found.key].is_unique and _is_bookkeeping(frame, found) else None


def _is_bookkeeping(frame: pd.DataFrame, apart_from: Collection[str]) -> bool:
    others = [name for name in frame if name not in apart_from]
    is_of_parties = any(read_name(name).hint in PARTY_HINTS and name.lower() != "author" for name in others)
    return len(frame) <= _MOST_ROWS and not is_of_parties and all(map(_BOOKKEEPING.search, others))
