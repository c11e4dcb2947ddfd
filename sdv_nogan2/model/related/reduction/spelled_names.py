"""E-mail addresses and full names that are spelt from the names in their own row."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.hints import Hint, read_name
from sdv_nogan2.model.related.reduction.cells import holds_text

_GIVEN = ("{given}", "{given:.1}")
_FAMILY = ("{family}", "{family:.1}")
_PATTERNS = [
    *(given + joint + family for given, family, joint in product(_GIVEN, _FAMILY, [".", "_", "", "-", " "])),
    *(
        family + joint + given
        for given, joint in product(_GIVEN, [".", "_", "", " ", ", "])
        for family in _FAMILY[:1]
    ),
    "{given}",
    "{family}",
]
_DOMAINS = ("example.com", "example.net", "example.org", "mail.example")
"""Reserved for examples, so that no mail reaches anyone."""

_N_EXAMPLES = 300
_N_TURNS = 20
_LEAST_SHARE = 0.3


@dataclass(frozen=True)
class SpelledName:
    column: str
    sources: tuple[str, ...]  # the given and the family name, or the full name
    turns: tuple[str, ...]  # patterns in proportion to their shares; an empty one leaves the made-up value
    domain: str  # one that no real address has; empty for a name
    is_lower: bool
    is_unique: bool

    def apply(self, frame: pd.DataFrame) -> pd.Series:
        values = frame[self.column]
        names = _names(frame, self.sources, is_plain=bool(self.domain))
        # By the made-up value, so that one person's rows agree.
        turns = pd.util.hash_array(values.astype(str).to_numpy(object)) % len(self.turns)
        patterns = np.array(self.turns, object)[turns.astype(np.intp)]
        is_spelt = (patterns != "") & (names != "").all(axis=1) & values.notna().to_numpy()
        spelt = pd.Series(
            [
                pattern.format(given=given, family=family)
                for pattern, (given, family) in zip(patterns[is_spelt], names[is_spelt], strict=True)
            ],
            dtype=object,
        )
        if self.is_lower:
            spelt = spelt.str.lower()
        if self.domain and self.is_unique:
            n_earlier = spelt.groupby(spelt.str.lower()).cumcount()
            spelt += (n_earlier + 1).astype(str).where(n_earlier > 0, "")
        cells = values.to_numpy(object, copy=True)
        cells[is_spelt] = spelt + f"@{self.domain}" if self.domain else spelt
        return pd.Series(cells, frame.index, "category" if values.dtype == "category" else values.dtype)


def find_spelled_names(frame: pd.DataFrame, columns: Mapping[str, Any]) -> list[SpelledName]:
    texts = [name for name in columns if holds_text(frame[name])]
    given = [name for name in texts if _is_part(name, columns, "first_name", Hint.GIVEN_NAME)]
    family = [name for name in texts if _is_part(name, columns, "last_name", Hint.FAMILY_NAME)]
    others = [name for name in texts if name not in (*given, *family)]
    named = [name for name in others if re.search("(?i)name", name) or columns[name]["sdtype"] == "name"]
    emails = [
        name for name in others if frame[name].dropna().head(_N_EXAMPLES).str.contains("@").mean() > 0.9
    ]
    pairs: list[tuple[str, ...]] = list(product(given, family))
    found = []
    for name in dict.fromkeys([*named, *emails]):
        candidates = pairs + [(one,) for one in named if name in emails and one != name]
        learnt = (_learn(frame, name, sources, name in emails) for sources in candidates)
        if spelling := next(filter(None, learnt), None):
            found.append(spelling)
    return found


def _is_part(name: str, columns: Mapping[str, Any], sdtype: str, hint: Hint) -> bool:
    return columns[name]["sdtype"] == sdtype or read_name(name).hint is hint


def _learn(frame: pd.DataFrame, column: str, sources: tuple[str, ...], is_email: bool) -> SpelledName | None:
    values = frame[column].dropna().astype(object)
    examples = values.head(_N_EXAMPLES)
    texts = examples.str.replace(r"\d*@.*", "", regex=True)
    # A user name that is spelt from a made-up name would often be a real one.
    patterns = [one for one in _PATTERNS if is_email or " " in one]
    used = []
    for text, (given, family) in zip(
        texts, _names(frame.loc[examples.index], sources, is_email), strict=True
    ):
        fitting = (one for one in patterns if one.format(given=given, family=family).lower() == text.lower())
        used.append(next(fitting, ""))
    if np.mean([bool(pattern) for pattern in used]) < _LEAST_SHARE:
        return None
    turns = tuple(sorted(used)[int((turn + 0.5) * len(used) / _N_TURNS)] for turn in range(_N_TURNS))
    domain = ""
    if is_email:
        taken = set(values.str.rpartition("@")[2].str.lower())
        domain = min(_DOMAINS, key=taken.__contains__)
    return SpelledName(
        column, sources, turns, domain, bool(texts.str.islower().mean() > 0.5), values.is_unique
    )


def _names(frame: pd.DataFrame, sources: tuple[str, ...], is_plain: bool) -> np.ndarray:
    """(rows, 2): given and family names, empty for a null. Plain ones have only the letters that an address may."""
    parts = [frame[name].astype(object).where(frame[name].notna(), "").astype(str) for name in sources]
    if len(parts) == 1:
        parts = [parts[0].str.replace(pattern, "", regex=True) for pattern in (r"\s.*", r".*\s")]
    if is_plain:
        parts = [part.str.normalize("NFKD").str.replace(r"[^A-Za-z]", "", regex=True) for part in parts]
    return np.array(parts, object).T
