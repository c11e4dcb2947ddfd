"""Which labels of a column of categories would give someone away."""

import re

import numpy as np

from sdv_nogan2.columns.hints import Hint
from sdv_nogan2.made_up.name_lists import UNSPACED
from sdv_nogan2.nogan2.units import MIN_GROUP, Units
from sdv_nogan2.people.looks import EMAIL, PHONE, Look, as_text, look_of
from sdv_nogan2.people.names import holds_a_name
from sdv_nogan2.people.profile import Profile

_OPEN_SHARE, _OPEN_SHARE_OF_THINGS = 0.1, 0.5
"""The share of units that hold a label which no other does. It is the chance that a stranger's is new (Good, 1953)."""

_MOSTLY_NEW = 0.3
_MAX_LABELS, _ALIKE = 1000, 0.01
_PROSE_WORDS, _PROSE_CHARACTERS = 3, 8
_FULL_STOP = re.compile(r"[a-z]{4}[.!?]$|[。！？]$")
_LONE_TO_PAIRED = 5
"""Among the labels of a fixed list, those held once are not many times as many as those held twice."""


def withheld_labels(profile: Profile, units: Units) -> np.ndarray:
    """Marks on `profile.labels`. A closed vocabulary has none; in an open one, the rare labels have."""
    holders = units.count(profile.codes + 1, len(profile.labels) + 1)[1:]
    is_rare, is_lone = holders < MIN_GROUP, holders == 1
    if not is_rare.any() or profile.hint is Hint.REGION:
        return np.zeros(len(holders), bool)
    if profile.is_quantity and is_lone.all():
        return is_rare
    least = _OPEN_SHARE_OF_THINGS if profile.is_of_things else _OPEN_SHARE
    n_lone = np.count_nonzero(is_lone)
    if n_lone <= 2 * np.count_nonzero(holders == 2):
        # A long list that the table has nearly run through, as a fleet's aircraft, has about as many pairs.
        least = max(least, _MOSTLY_NEW)
    if n_lone >= least * holders.sum() and n_lone >= MIN_GROUP * (1 if 2 * n_lone > holders.sum() else 2):
        return is_rare
    if profile.is_quantity or profile.values.dtype.kind != "O":
        return np.zeros(len(holders), bool)
    # Free text and names also come as a few entries among ordinary labels, as in an answer "Other: ...".
    text = list(profile.labels[is_rare].astype(str))
    is_prose = np.array([*map(_is_prose, text)])
    n_lone_prose, n_paired = (np.count_nonzero(is_prose & (holders[is_rare] == count)) for count in (1, 2))
    is_written = n_lone_prose >= _LONE_TO_PAIRED * (n_paired + 1)
    if not profile.is_of_things and (is_written or look_of(profile.labels[is_lone]) is Look.FULL_NAME):
        return is_rare
    withheld = np.zeros(len(holders), bool)
    if not profile.is_of_things:
        withheld[is_rare] = [
            bool(EMAIL.search(one) or _FULL_STOP.search(one) and _is_prose(one)) for one in text
        ]
        # These stand out only where the shared labels are not of their kind, as districts named after people are.
        shared = as_text(profile.labels[~is_rare][:_MAX_LABELS])
        for is_telling in (_holds_a_number, holds_a_name):
            stands_out = np.array([*map(is_telling, text)])
            if stands_out.any() and sum(map(is_telling, shared)) <= _ALIKE * len(shared):
                withheld[is_rare] |= stands_out
    return withheld


def _is_prose(label: str) -> bool:
    return len(label.split()) >= _PROSE_WORDS or len(UNSPACED.findall(label)) >= _PROSE_CHARACTERS


def _holds_a_number(label: str) -> bool:
    """A phone's or an account's. A band such as "100000 - 150000" has as many digits."""
    is_long = PHONE.search(label) or re.search(r"(?<![.,\d])\d{7}", label)
    return bool(is_long and not re.search(r"000\b", label))
