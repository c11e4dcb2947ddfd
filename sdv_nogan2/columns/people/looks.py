"""What a column's labels look like."""

import re
from collections.abc import Callable
from enum import Enum

import numpy as np
import pandas as pd

from sdv_nogan2.columns.people import names

EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w{2,}")
_NO_DATE = r"(?!(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})\b)"
PHONE = re.compile(
    _NO_DATE
    + r"(?=[+(0]|\d+[-. ]\d+[-. ]|\d{10}x|\d+ \d{5})[+(]{0,2}\d(?:[-.() /]{0,3}\d){7,}(?: ?(?:x|ext\.?) ?\d+)?"
)
_ACCOUNT = re.compile(
    _NO_DATE
    + r"(?!\d+[.,]\d+$)(?=(?:\D*\d){6}|(?:\D*\d){3}[\w-]*$(?<=[\w-]{12}))"  # six digits, or a long code with some
    + r"[^\W_]+(?:[-_/.][^\W_]+| [A-Z\d]+)*"
)
_PROFILE = re.compile(r"(?<!\S)@[^\W\d]\w{2}|\b(facebook|instagram|linkedin|twitter|tiktok|github|x)\.com/\S")
_MAC_ADDRESS = re.compile(r"[\da-fA-F]{2}(:[\da-fA-F]{2}){5}")
_IP_ADDRESS = re.compile(r"(\d{1,3}\.){3}\d{1,3}")
_RANGE = re.compile(r"(0|\d*0[01]) ?- ?\d*(00|99)|(19|20)\d\d[-/]((19|20)\d)?\d\d?")
_CODE = re.compile(r"\S*\d\S*(?: [A-Z\d]+)*")
_SERIAL = re.compile(r"[^\W\d]*[-_#/ ]?\d+")
_NO_PHONE = re.compile(
    r"(00|99)\b.*(00|99)\b|\d\.\d+ ?- ?\d+\.\d|\d\d:\d\d|\d[-/.](19|20)\d\d\b|\b(19|20)\d\d[-/.][01]?\d\b"
)
"""Bands, times and dates."""

_DATE = r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|(19|20)\d\d(0\d|1[012])([0-3]\d)?)"
_TIME = r"([ T]\d\d?:[\d:.]+ ?(Z|[AP]M|[-+][\d:]+)?)?"
_BAND = r"\D*(0|\d[\d,.]*0[01])\D{1,6}\d[\d,.]*(00|99)\D*"
_AMOUNT = r"\D{0,2}[1-9][\d,.]{0,6}000\D*"
_FRACTION = r"-?\d+\.\d+"
_QUANTITY = re.compile(f"{_DATE}{_TIME}|{_BAND}|{_AMOUNT}|{_FRACTION}")

_N_EXAMPLES = 200
_MIN_NAME_PARTS = 5
_MIN_OTHERS = 12
"""Fewer labels could all be places or words that happen to be names."""

_MOSTLY = 0.6
_ALIKE = 0.01
_SHORT_LIST = 30


class Look(Enum):
    """The value is how a summary speaks of it."""

    WORDS = "text"
    REGION = "countries or states"
    CODE = "codes"
    NUMBERED = "words with a number"  # "Via Roma 12", or "Cola 330 ml"
    ACCOUNT = "account numbers"
    PHONE = "phone numbers"
    EMAIL = "e-mail addresses"
    IP_ADDRESS = "IP addresses"
    ADDRESS = "addresses"
    FIRM = "the names of firms"
    USER_NAME = "user names"
    FULL_NAME = "names"
    GIVEN_NAME = "given names"
    FAMILY_NAME = "family names"


NAME_PARTS = (Look.GIVEN_NAME, Look.FAMILY_NAME)
PERSONAL_LOOKS = (Look.FULL_NAME, Look.EMAIL, Look.PHONE, Look.USER_NAME)
"""Each label is one person."""

PLAINLY_PRIVATE = (*PERSONAL_LOOKS, Look.ADDRESS, Look.IP_ADDRESS)
"""No heading makes these public."""

PRIVATE_LOOKS = (*PLAINLY_PRIVATE, *NAME_PARTS, Look.ACCOUNT, Look.NUMBERED, Look.FIRM)
"""Towns, barcodes, sizes and brands have the further ones too."""


def as_text(labels: pd.Index) -> list[str]:
    """Whole numbers that nulls have turned into floats are written as they were."""
    if labels.dtype.kind == "f":
        numbers = labels.to_numpy()
        if (np.abs(numbers) < 2**63).all() and (numbers % 1 == 0).all():
            return list(map(str, numbers.astype(np.int64).tolist()))
    if labels.dtype.kind in "iu" or labels.inferred_type == "string":
        return list(map(str, labels.tolist()))
    return labels.astype(str).tolist()


def examples_of(labels: pd.Index) -> list[str]:
    """At most a few hundred, evenly spaced."""
    if len(labels) >= 2 * _N_EXAMPLES:
        labels = labels[:: len(labels) // _N_EXAMPLES]
    return [text.strip() for text in as_text(labels)]


def _mostly(pattern: re.Pattern[str], examples: list[str]) -> bool:
    n_possible = len(examples)
    least = _MOSTLY * len(examples)
    for example in examples:
        n_possible -= not pattern.fullmatch(example[:100])
        if n_possible <= least:
            return False
    return n_possible > least


def look_of(labels: pd.Index) -> Look:
    """The look of most of these distinct labels."""
    examples = examples_of(labels)
    if examples and labels.dtype.kind in "iu":
        return Look.ACCOUNT if _mostly(_ACCOUNT, examples) else Look.CODE
    are_many = len(examples) >= _MIN_OTHERS
    if _mostly(EMAIL, examples):
        return Look.EMAIL
    if are_many and _mostly(_IP_ADDRESS, examples):
        return Look.IP_ADDRESS
    if _mostly(_RANGE, examples):
        return Look.WORDS
    if _mostly(PHONE, examples) and len(labels) > 1 and not all(map(str.isdecimal, examples)):
        return Look.PHONE
    if _mostly(_ACCOUNT, examples) or _mostly(_MAC_ADDRESS, examples):
        return Look.ACCOUNT
    if are_many and (look := _look_of_many(examples)):
        return look
    if _mostly(_CODE, examples):
        return Look.CODE
    return _look_of_words(examples)


def _look_of_many(examples: list[str]) -> Look | None:
    if names.address_share(examples) > _MOSTLY:
        return Look.ADDRESS
    if names.have_house_numbers(examples):
        return Look.NUMBERED
    if names.region_share(examples) > _MOSTLY:
        return Look.REGION
    if names.user_name_share(examples) > _MOSTLY / 2:
        return Look.USER_NAME
    # Many firms show no legal form. In a short list, the other labels are likelier to be answers.
    if names.firm_share(examples) > (_MOSTLY if len(examples) < _SHORT_LIST else _MOSTLY / 2):
        return Look.FIRM
    return None


def _look_of_words(examples: list[str]) -> Look:
    if len(examples) > 1 and names.full_name_share(examples) > (_MOSTLY if len(examples) > 2 else 0.9):
        return Look.FULL_NAME
    are_many = len(examples) >= _MIN_OTHERS
    if are_many or (len(examples) >= _MIN_NAME_PARTS and all(map(str.istitle, examples))):
        given, family = names.name_part_shares(examples)
        if given > (0.7 if are_many else 0.9) and given >= family:
            return Look.GIVEN_NAME
        if family > (0.7 if are_many else 0.9):
            return Look.FAMILY_NAME
    return Look.WORDS


def look_of_suspects(labels: pd.Index) -> Look:
    """For a few words under a party's heading. It is enough that some are known names, as no list has all."""
    examples = examples_of(labels)
    if len(examples) < 3 or not all(example[:1].isupper() for example in examples):
        return Look.WORDS
    given, family = names.name_part_shares(examples)
    if max(given, family) < _MOSTLY / 2:
        return Look.WORDS
    return Look.GIVEN_NAME if given > family else Look.FAMILY_NAME


def are_serials(labels: pd.Index) -> bool:
    """Whether they are numbers that count things off, perhaps after some letters. Grades such as "C4" stop at 9."""
    examples = examples_of(labels)
    return _mostly(_SERIAL, examples) and _mostly(re.compile(r".*\d\d"), examples)


def are_small_numbers(labels: pd.Index) -> bool:
    """Such as ages and counts, which are no likelier to be ids for being held as text."""
    return _mostly(re.compile(r"(0|-?[1-9]\d{0,3})(\.0)?"), examples_of(labels))


def are_issued(labels: pd.Index) -> bool:
    """Whether they are one prefix and a number of one length, as "d007" and "d123" are."""
    layouts = {re.sub(r"\d", "0", example) for example in examples_of(labels)}
    return len(layouts) == 1 and bool(re.fullmatch(r"\D+0{3,}", layouts.pop()))


def look_personal(labels: pd.Index) -> np.ndarray:
    """A mark on each label that may name someone: by the look of them all, or by what it holds itself."""
    if len(labels) and look_of(labels) in PRIVATE_LOOKS:
        return np.ones(len(labels), bool)
    texts = as_text(labels)
    return marked(names.is_address, texts) | name_someone(texts)


def name_someone(texts: list[str], is_rare_in_public: np.ndarray | None = None) -> np.ndarray:
    """A mark on each label that holds a contact, a name, a home or an account.

    Districts bear people's names and products have long numbers. So for public labels, `is_rare_in_public` marks
    the rare ones, and such a label counts only if it is rare and unlike the shared ones.
    """
    marks = marked(holds_contact, texts)
    for test in (names.holds_a_name, names.holds_a_home_or_a_business, holds_an_account):
        is_telling = marked(test, texts)
        if is_rare_in_public is None:
            marks |= is_telling
        elif is_telling[~is_rare_in_public].sum() <= _ALIKE * np.count_nonzero(~is_rare_in_public):
            marks |= is_telling & is_rare_in_public
    return marks


def marked(test: Callable[[str], bool], texts: list[str]) -> np.ndarray:
    return np.fromiter(map(test, texts), bool, len(texts))


def spells_a_quantity(label: str) -> bool:
    """Whether one label, whatever its column's others are, is a date, a band, a round amount or a fraction."""
    if not _QUANTITY.fullmatch(label):
        return False
    # "Ann Lee, room 1000" is no amount.
    return not look_personal(pd.Index([re.sub(r"\d", "", label)]))[0]


def are_notes_on_people(labels: pd.Index) -> bool:
    """Whether most of them hold a name, a phone number or an e-mail address."""
    examples = examples_of(labels)
    n_notes = sum(holds_contact(label) or names.holds_a_name(label) for label in examples)
    return n_notes > _MOSTLY * len(examples)


def is_a_plain_phrase(label: str) -> bool:
    """Such as "gift aid" and "Send quote": letters alone, with a word in lower case and no name."""
    is_plain = bool(re.fullmatch(r"([^\W\d_][a-z]* )?[a-z]+( [a-z]+)*", label))
    if not is_plain or names.holds_a_name(label.title()):
        return False
    return label.islower() or not any(names.name_part_shares(label.split()[:1]))


def holds_an_account(label: str) -> bool:
    """A band such as "1000000 - 1500000" has as many digits, and so has a date such as 20170904."""
    return bool(
        re.search(r"(?<![.,\d])\d{7}", label)
        and not re.search(r"000\b|(?<!\d)(19|20)\d\d[01]\d[0-3]\d(?!\d)", label)
    )


def holds_contact(label: str) -> bool:
    """An e-mail address, a handle or a profile's link, or a number set out as a phone's."""
    if EMAIL.search(label) or _PROFILE.search(label):
        return True
    found = PHONE.search(label)
    return bool(found and not found[0].isdecimal() and not _NO_PHONE.search(label))
