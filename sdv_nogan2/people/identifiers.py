"""Whether a column's values name someone: by the metadata, by their look, or by what each of them fixes."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.hints import Hint
from sdv_nogan2.nogan2.units import MIN_GROUP
from sdv_nogan2.people.facts import NO_FACTS, Facts, Sample, is_alias, typical_size
from sdv_nogan2.people.looks import NAME_PARTS, Look, examples_of
from sdv_nogan2.people.profile import Profile
from sdv_nogan2.people.twins import CROWD, MIN_LEVELS

_CROWD_UNDER_A_WORD = 12
"""A word is likelier a thing's than a code is."""

PERSONAL_LOOKS = (Look.FULL_NAME, Look.EMAIL, Look.PHONE, Look.USER_NAME)
_PRIVATE_LOOKS = (*PERSONAL_LOOKS, *NAME_PARTS, Look.ACCOUNT, Look.ADDRESS, Look.IP_ADDRESS)
_MANY_LEVELS = 50
_SERIAL = re.compile(r"[^\W\d]+\W?\d{3,}|\d{5,}")
_TIMES = ((1800, 2100), (1800_01, 2100_12), (1800_01_01, 2100_12_31), (6e8, 2.2e9), (6e11, 2.2e12))
"""Whole numbers that are likelier years, months, days, or seconds or milliseconds since 1970."""

_SMALLEST_RANDOM_ID, _SMALLEST_LONG_ID = 1e5, 1e9


class Verdict(NamedTuple):
    reason: str  # why the values must be made up; empty if they need not be
    facts: Facts


def judge_columns(profiles: Sequence[Profile], sample: Sample) -> dict[Profile, Verdict]:
    _spread_hints(profiles)
    verdicts = {profile: _judge(profile, sample) for profile in profiles}
    found = [profile for profile in profiles if verdicts[profile].reason]
    guesses = [
        one for one in found if one.sdtype == "numerical" and not one.is_named_id and one.hint is Hint.NONE
    ]
    for guess in (one for one in guesses if one.labels.min() < _SMALLEST_LONG_ID):
        # A salary in whole pounds acts as an id too. It is none where a plainer column names the same people.
        if any(is_alias(one.identities, guess.identities) for one in found if one not in guesses):
            verdicts[guess] = Verdict("", NO_FACTS)
    return verdicts


def _spread_hints(profiles: Sequence[Profile]) -> None:
    """Text that matches a product's code one to one is that product's name, whatever its heading."""
    labelled = [one for one in profiles if one.is_label or one.is_declared or one.is_named_id]
    things = [
        one for one in labelled if one.is_of_things and MIN_LEVELS <= len(one.labels) < len(one.codes) / 2
    ]
    for thing, other in product(things, labelled):
        is_near = other.hint is Hint.NONE and abs(len(other.labels) / len(thing.labels) - 1) <= 0.1
        if is_near and other.look in (Look.WORDS, Look.CODE) and is_alias(thing.codes, other.codes):
            other.hint = thing.hint


def _judge(profile: Profile, sample: Sample) -> Verdict:
    is_number = profile.sdtype == "numerical" and not profile.is_declared
    is_text = profile.is_label and not profile.is_quantity and len(profile.labels) > 0
    if not (profile.is_declared or is_text or (is_number and _could_be_ids(profile, sample))):
        return Verdict("", NO_FACTS)
    facts = NO_FACTS
    if len(profile.labels) > 1 and profile.counts.max() > 1:
        facts = sample.facts_of(
            profile.identities, [profile], is_measure=is_number and not profile.is_named_id
        )
    if profile.is_declared:
        is_id = profile.sdtype == "id" or profile.is_key
        return Verdict(f"{'an id' if is_id else 'personal'} in the metadata", facts)
    if profile.look in (Look.EMAIL, Look.PHONE):
        return Verdict(f"looks like {profile.look.value}", facts)
    if profile.is_of_things:
        return Verdict("", facts)
    is_named = _is_named_so(profile, facts)
    is_long_number = (
        profile.look is Look.ACCOUNT
        and profile.counts.max() >= MIN_GROUP
        and len(profile.labels) >= MIN_LEVELS
    )
    if (is_text and profile.look in _PRIVATE_LOOKS or is_long_number) and not (
        is_named and profile.look is Look.ACCOUNT
    ):
        return Verdict(f"looks like {profile.look.value}", facts)
    if is_named:
        return Verdict(
            f"its name says that it is {'a person' if profile.hint is Hint.PERSON else 'an id'}", facts
        )
    if _acts_as_an_id(profile, facts, sample):
        return Verdict(f"acts as an id: it fixes {sample.listed(facts.separate)}", facts)
    return Verdict("", facts)


def _has_small_groups(profile: Profile) -> bool:
    largest = _CROWD_UNDER_A_WORD if profile.look is Look.WORDS else CROWD
    return len(profile.labels) >= MIN_LEVELS and typical_size(profile.identities) <= largest


def _is_named_so(profile: Profile, facts: Facts) -> bool:
    """Whether the values bear out a name such as "patient" or "case_no"."""
    n_labels, is_code = len(profile.labels), profile.look is not Look.WORDS
    if profile.hint is not Hint.PERSON:
        # A whole number under "no" or "num" is as often a count.
        is_count = not (facts.separate or profile.is_label or "id" in profile.name.lower())
        return profile.is_named_id and is_code and not is_count and _has_small_groups(profile)
    if facts.fine or not is_code:
        # Not a "customer" who is either new or returning.
        return bool(facts.fine) or n_labels >= _MANY_LEVELS
    if profile.sdtype == "numerical" and not facts.separate and _thins_out(profile.labels.astype(float)):
        return False  # nor the number of "staff"
    # Nor a "child" who is the first, second or third.
    is_even = profile.counts.max() <= 2 * profile.counts.mean()
    return n_labels >= (3 if profile.is_label else MIN_GROUP if is_even else MIN_LEVELS)


def _thins_out(values: np.ndarray) -> bool:
    """Whether distinct numbers grow ever scarcer towards the top, as counts do and serial numbers do not."""
    *lower, fourth, last = np.histogram(np.asarray(values), 5)[0]
    return bool(0 < fourth < max(lower) and last <= fourth and 2 * last < max(lower))


def _acts_as_an_id(profile: Profile, facts: Facts, sample: Sample) -> bool:
    n_labels, n_facts = len(profile.labels), len(facts.separate)
    if n_labels < 2 * MIN_GROUP or not n_facts:
        return False
    if facts.weight >= (2 if n_labels >= MIN_LEVELS else 3) or (n_facts >= 3 and n_labels >= _MANY_LEVELS):
        return True
    if not _has_small_groups(profile):
        return False
    if facts.fine or n_facts >= 2:
        return True
    # One coarse fact is a zone's borough, unless the labels are serial numbers that say nothing of it.
    is_serial = not profile.is_label or all(map(_SERIAL.fullmatch, examples_of(profile.labels)))
    return is_serial and n_labels >= _MANY_LEVELS and not sample.runs_with(profile, facts.separate[0])


def _could_be_ids(profile: Profile, sample: Sample) -> bool:
    """Whole numbers that repeat, and are named as ids or spread evenly: serial numbers, or long random ones."""
    column = sample.profiles.index(profile)
    codes = sample.codes[column]
    if not 3 <= (n_values := sample.n_values[column]) < np.count_nonzero(codes >= 0):
        return False
    amounts = sample.amounts(column)[codes >= 0]
    if (np.rint(amounts) != amounts).any() or np.isinf(amounts).any():
        return False
    counts = np.bincount(codes[codes >= 0])
    if profile.is_named_id or (profile.hint is Hint.PERSON and counts.max() <= 2 * counts.min()):
        return True
    low, high = amounts.min(), amounts.max()
    if (
        n_values < MIN_LEVELS / 2
        or any(start <= low and high <= end for start, end in _TIMES)
        or np.mean(np.rint(amounts / 5) * 5 == amounts) > 0.5
    ):
        return False
    # A measure is commonest in its middle, or at one end.
    fifths = np.minimum((amounts - low) * 5 / ((high - low) or 1), 4).astype(np.intp)
    is_even = np.bincount(fifths, minlength=5).min() > 0.08 * len(amounts)
    is_dense = n_values > 0.3 * (high - low)
    if profile.hint is Hint.PERSON:
        return bool(is_even or is_dense)
    return bool(low >= _SMALLEST_LONG_ID or is_even and (is_dense or low >= _SMALLEST_RANDOM_ID))
