"""Made-up labels in place of learnt ones that look personal.

Only labels that passed the noisy threshold are judged, along with the column's name. So this costs no budget.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.hints import PUBLIC_HINTS, Hint, hint_of_labels, names_a_measure, read_name
from sdv_nogan2.columns.people.looks import look_personal, marked, spells_a_quantity
from sdv_nogan2.columns.people.names import region_share
from sdv_nogan2.model.private.domain import Domain
from sdv_nogan2.model.private.fields import LabelField
from sdv_nogan2.model.private.keys import NULL, value_of
from sdv_nogan2.model.private.schemes import LabelScheme

Aliases = dict[str, dict[str, Any]]
"""By column, what is written for the key of each personal label. Only columns that have such labels are in it."""

_CODE = re.compile(r"[\w./-]*\d[\w./-]*")
_PLACE_NAME = re.compile(r"[^\d@]+")
_PERSONAL_UNDER = {
    Hint.GIVEN_NAME: ".",
    Hint.FAMILY_NAME: ".",
    Hint.FULL_NAME: ".",
    Hint.ADDRESS: r"\d",  # not "home" or "work"
    Hint.PERSON: r"\d{3}",  # not "new" or "returning"
    Hint.OWNER: r"\d{3}",
}


def choose_aliases(
    field: LabelField, scheme: LabelScheme, domain: Domain, rng: np.random.Generator
) -> Aliases:
    """One for each personal label, so that the column keeps its shares and its relations with the others."""
    if field.labels is not None:
        return {}
    aliases: Aliases = {}
    for place, name in enumerate(field.names):
        keys = sorted({label[place] for label in scheme.labels} - {NULL})
        if not keys or isinstance(domain.get(name), list):
            continue
        values = [value_of(key) for key in keys]
        is_personal = are_personal(name, values)
        if is_personal.any():
            # Shuffled, so that the numbers do not follow the real labels' alphabetical order.
            places = rng.permutation(np.flatnonzero(is_personal))
            aliases[name] = dict(zip([keys[j] for j in places], _unused(name, values), strict=False))
    return aliases


def are_personal(name: str, values: Sequence[Any]) -> np.ndarray:
    """A mark on each of a column's distinct labels that may name someone."""
    texts = [str(value) for value in values]
    hint, says_id = read_name(name)
    if hint is Hint.NONE:
        hint = hint_of_labels(texts)
    is_measure = names_a_measure(name) and hint is Hint.NONE and not says_id
    if is_measure and all(map(str.isdecimal, texts)):
        return np.zeros(len(texts), bool)  # a price may be as long as an account number
    is_personal = look_personal(pd.Index(texts))
    if hint in _PERSONAL_UNDER:
        is_personal |= marked(lambda text: bool(re.search(_PERSONAL_UNDER[hint], text)), texts)
        is_personal |= is_personal.mean() > 0.5
    is_ordinary = np.array([_is_ordinary(text, hint) for text in texts])
    # Among given names, Georgia is one too; and an account number may happen to be round.
    if is_personal.all() and is_ordinary.mean() <= 0.5:
        return is_personal
    return is_personal & ~is_ordinary


def _is_ordinary(text: str, hint: Hint) -> bool:
    """Dates and ranges have the digits of a phone number, and many places bear a person's name."""
    if hint in (Hint.GIVEN_NAME, Hint.FAMILY_NAME, Hint.FULL_NAME):
        return False
    if hint in (Hint.PLACE, Hint.LOCALITY, Hint.REGION) and _PLACE_NAME.fullmatch(text):
        return True
    if hint in PUBLIC_HINTS and _CODE.fullmatch(text):
        return True
    return spells_a_quantity(text) or region_share([text]) == 1


def _unused(name: str, values: Sequence[Any]) -> Iterator[Any]:
    """Labels of the column's type that it does not have. They are numbered, since a made-up name may be someone's."""
    is_text = any(isinstance(value, str) for value in values)
    taken = set(values)
    for number in count(1):
        alias = f"{name} {number}" if is_text else number
        if alias not in taken:
            yield alias
