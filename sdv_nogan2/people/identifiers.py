"""Whether a column's values name someone: by the metadata, by their look, or by what each of them fixes."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.nogan2.units import MIN_GROUP
from sdv_nogan2.people.facts import NO_FACTS, Facts, Sample, typical_size
from sdv_nogan2.people.hints import Hint
from sdv_nogan2.people.looks import NAME_PARTS, Look
from sdv_nogan2.people.profile import Profile
from sdv_nogan2.people.twins import CROWD, MIN_LEVELS

_CROWD_UNDER_A_WORD = 12
"""A word is likelier a thing's than a code is."""

PERSONAL_LOOKS = (Look.FULL_NAME, Look.EMAIL, Look.PHONE)
_TIMES = ((1800, 2100), (1800_01, 2100_12), (1800_01_01, 2100_12_31), (6e8, 2.2e9), (6e11, 2.2e12))
"""Whole numbers that are likelier years, months, days, or seconds or milliseconds since 1970."""

_SMALLEST_RANDOM_ID, _SMALLEST_LONG_ID = 1e5, 1e9


class Verdict(NamedTuple):
    reason: str  # why the values must be made up; empty if they need not be
    facts: Facts


def judge_column(profile: Profile, sample: Sample) -> Verdict:
    is_number = profile.sdtype == "numerical" and not profile.is_declared
    is_text = profile.is_label and not profile.is_quantity and len(profile.labels) > 0
    if not (profile.is_declared or is_text or (is_number and _could_be_ids(profile, sample))):
        return Verdict("", NO_FACTS)
    facts = NO_FACTS
    if len(profile.labels) > 2 and profile.counts.max() > 1:
        facts = sample.facts_of(
            profile.identities, [profile], is_measure=is_number and not profile.is_named_id
        )
    if profile.is_declared:
        return Verdict(
            "declared an id" if profile.sdtype == "id" or profile.is_key else "declared personal", facts
        )
    if profile.look in (Look.EMAIL, Look.PHONE) or (
        not profile.is_of_things and is_text and profile.look in (*PERSONAL_LOOKS, *NAME_PARTS, Look.ACCOUNT)
    ):
        return Verdict(f"looks like {profile.look.value}", facts)
    return Verdict("" if profile.is_of_things else _why_an_id(profile, facts, sample), facts)


def _why_an_id(profile: Profile, facts: Facts, sample: Sample) -> str:
    n_labels, is_code = len(profile.labels), profile.look is not Look.WORDS
    if profile.hint is Hint.PERSON:
        # Not a count of children, nor a "customer" who is either new or returning.
        is_measure = profile.sdtype == "numerical" and not (facts.separate or profile.is_named_id)
        least = 3 if facts.fine or (is_code and profile.is_label) else MIN_LEVELS if is_code else 50
        if n_labels >= least and not is_measure:
            return "named as a person"
    if profile.look is Look.ACCOUNT and profile.counts.max() >= MIN_GROUP and n_labels >= MIN_LEVELS:
        return f"looks like {profile.look.value}"
    if n_labels < 2 * MIN_GROUP or not (facts.separate or profile.is_named_id):
        return ""
    is_small = n_labels >= MIN_LEVELS and typical_size(profile.identities) <= (
        CROWD if is_code else _CROWD_UNDER_A_WORD
    )
    if (
        is_small
        and is_code
        and profile.is_named_id
        and (facts.separate or profile.is_label or "id" in profile.name.lower())
    ):
        return "named as an id"
    if facts.weight >= (2 if n_labels >= MIN_LEVELS else 3) or (
        is_small and (facts.fine or len(facts.separate) >= 2)
    ):
        return f"acts as an id: it fixes {sample.listed(facts.separate)}"
    return ""


def _could_be_ids(profile: Profile, sample: Sample) -> bool:
    """Whole numbers that repeat, and are named as ids or spread evenly: serial numbers, or long random ones."""
    column = sample.profiles.index(profile)
    codes, is_named = sample.codes[column], profile.is_named_id or profile.hint is Hint.PERSON
    if not 2 <= codes.max() < np.count_nonzero(codes >= 0) - 1:
        return False
    amounts = sample.amounts(column)[codes >= 0]
    if not np.isfinite(amounts).all() or (amounts % 1).any():
        return False
    if is_named:
        return True
    low, high, n_values = amounts.min(), amounts.max(), codes.max() + 1
    if (
        n_values < MIN_LEVELS / 2
        or any(start <= low and high <= end for start, end in _TIMES)
        or np.mean(amounts % 5 == 0) > 0.5
    ):
        return False
    # A measure is commonest in its middle, or at one end.
    is_even = np.histogram(amounts, 5)[0].min() > 0.08 * len(amounts)
    is_dense = n_values > (0.02 if low < high / 10 else 0.3) * (high - low)
    return bool(low >= _SMALLEST_LONG_ID or is_even and (is_dense or low >= _SMALLEST_RANDOM_ID))
