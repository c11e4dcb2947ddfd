"""Which labels of a column of categories would give someone away."""

import re

import numpy as np

from sdv_nogan2.columns.hints import Hint
from sdv_nogan2.columns.made_up.name_lists import UNSPACED
from sdv_nogan2.columns.people.looks import (
    PLAINLY_PRIVATE,
    Look,
    as_text,
    holds_contact,
    look_of,
    marked,
    name_someone,
)
from sdv_nogan2.columns.people.names import holds_a_name
from sdv_nogan2.columns.people.profile import Profile
from sdv_nogan2.engine.units import MIN_GROUP

_OPEN_SHARE = 0.1
_OPEN_SHARE_OF_THINGS = 0.5
"""The share of units that hold a label which no other does. It is the chance that a stranger's is new (Good, 1953)."""

_MOSTLY_NEW = 0.3
_MOST_REGIONS = 300
_PROSE_WORDS = 3
_PROSE_CHARACTERS = 8
_FULL_STOP = re.compile(r"[a-z]{4}[.!?]$|[。！？]$")
LONE_TO_PAIRED = 5
"""Among the labels of a fixed list, those held once are not many times as many as those held twice."""


def withheld_labels(profile: Profile, holders: np.ndarray, is_public: bool) -> np.ndarray:
    """Marks on `profile.labels`, given how many parties hold each.

    A closed vocabulary has none, and in an open one the rare labels have. So has any label that names someone.
    """
    is_rare = holders < MIN_GROUP
    if profile.is_quantity or profile.values.dtype.kind != "O":
        # Rare amounts and dates are smoothed and not made up, which costs little.
        are_often_rare = profile.is_quantity and holders[is_rare].sum() > _MOSTLY_NEW * holders.sum()
        is_open = are_often_rare or _has_many_lone(holders, is_public)
        return is_rare & is_open
    text = as_text(profile.labels)
    if _are_regions(profile, text, is_public):
        return marked(holds_contact, text) | marked(holds_a_name, text)
    is_open = _has_many_lone(holders, is_public) or _is_written(profile, text, holders)
    withheld = is_rare & is_open
    rest = np.flatnonzero(~withheld)
    text = [text[place] for place in rest]
    is_rare = is_rare[rest]
    # However many rows repeat a name or a phone number, it is one person's.
    withheld[rest] = name_someone(text, is_rare if is_public else None)
    withheld[rest] |= is_rare & marked(_is_a_sentence, text)
    return withheld


def _are_regions(profile: Profile, text: list[str], is_public: bool) -> bool:
    """So few exist that none is a secret, even if each comes once."""
    if profile.look is Look.REGION:
        return True
    is_named_so = is_public and profile.hint is Hint.REGION
    return is_named_so and len(text) <= _MOST_REGIONS and 2 * sum(map(_is_prose, text)) < len(text)


def _has_many_lone(holders: np.ndarray, is_public: bool) -> bool:
    least = _OPEN_SHARE_OF_THINGS if is_public else _OPEN_SHARE
    n_lone = np.count_nonzero(holders == 1)
    fewest = MIN_GROUP if 2 * n_lone > holders.sum() else 2 * MIN_GROUP
    return bool(n_lone >= max(least * holders.sum(), fewest))


def _is_written(profile: Profile, text: list[str], holders: np.ndarray) -> bool:
    """Free text and names also come as a few entries among ordinary labels, as in an answer "Other: ..."."""
    n_lone, n_paired = (
        sum(_is_prose(text[place]) for place in np.flatnonzero(holders == count)) for count in (1, 2)
    )
    if n_lone >= LONE_TO_PAIRED * (n_paired + 1):
        return True
    rare = profile.labels[holders < MIN_GROUP]
    return len(rare) > 0 and look_of(rare) in PLAINLY_PRIVATE


def _is_a_sentence(label: str) -> bool:
    return bool(_FULL_STOP.search(label)) and _is_prose(label)


def _is_prose(label: str) -> bool:
    return len(label.split()) >= _PROSE_WORDS or len(UNSPACED.findall(label)) >= _PROSE_CHARACTERS
