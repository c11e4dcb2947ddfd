"""Whether a column's values name a party: a person, or a firm, household, device, address or animal.

Labels do, unless they are shown to be a short list, a crowd's, or public. Whole numbers do only if they are spread
as ids are, since most are amounts.
"""

from collections.abc import Sequence
from itertools import filterfalse, product
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.hints import PARTY_HINTS, Hint, names_a_key, names_a_measure
from sdv_nogan2.columns.people.facts import (
    CROWD,
    LONG_LIST,
    NO_FACTS,
    Facts,
    Sample,
    ends_of_groups,
    is_alias,
    is_nested,
    typical_size,
)
from sdv_nogan2.columns.people.looks import PRIVATE_LOOKS, Look, are_issued, are_serials
from sdv_nogan2.columns.people.profile import MIN_LEVELS, SMALLEST_LONG_ID, Profile
from sdv_nogan2.columns.people.public import (
    are_times,
    could_name_things,
    have_birthdays,
    is_public,
    looks_like_people,
)
from sdv_nogan2.columns.people.subjects import names_subjects
from sdv_nogan2.engine.units import MIN_GROUP

_SMALLEST_RANDOM_ID = 1e5


class Verdict(NamedTuple):
    reason: str  # why the values must be made up; empty if they need not be
    facts: Facts
    is_public: bool = False  # they name what belongs to nobody


def judge_columns(profiles: Sequence[Profile], sample: Sample) -> dict[Profile, Verdict]:
    verdicts = {profile: _judge(profile, sample) for profile in profiles}
    _clear_amounts(verdicts, sample)
    _clear_names_of_things(verdicts, sample)
    return verdicts


def _clear_amounts(verdicts: dict[Profile, Verdict], sample: Sample) -> None:
    """A salary in whole pounds acts as an id too, and so does a product's shelf life.

    It is none where a plainer column names the same people or explains what it fixes, or where it belongs to a thing.
    """
    of_things = {sample.profiles[j] for one in verdicts.values() if one.is_public for j in one.facts.fixed}
    found = [profile for profile, verdict in verdicts.items() if verdict.reason]
    plainer = list(filterfalse(_is_unexplained_number, found))
    for guess in filter(_is_unexplained_number, found):
        if guess.labels.min() >= SMALLEST_LONG_ID:
            continue
        facts = verdicts[guess].facts
        if guess in of_things or any(_is_figure_of(one, guess, facts, sample) for one in plainer):
            verdicts[guess] = Verdict("", NO_FACTS)


def _is_figure_of(party: Profile, number: Profile, facts: Facts, sample: Sample) -> bool:
    """Whether a number has its `facts` only because few parties share each value, as with forty doctors' ages."""
    if is_alias(party.identities, number.identities):
        return True
    if not facts.fixed or not is_nested(party.identities, number.identities):
        return False
    parties = party.identities[sample.rows]
    is_counted = parties < 0
    is_counted[ends_of_groups(parties)[0]] = True
    groups = np.where(is_counted, number.identities[sample.rows], -1)
    return set(facts.fixed).isdisjoint(sample.fixed_by(groups))


def _is_unexplained_number(profile: Profile) -> bool:
    return profile.sdtype == "numerical" and not profile.is_named_id and profile.hint is Hint.NONE


def _clear_names_of_things(verdicts: dict[Profile, Verdict], sample: Sample) -> None:
    """Text that matches a product's code one to one is that product's name, if its heading says nothing else."""
    things = [
        one
        for one in verdicts
        if verdicts[one].is_public and MIN_LEVELS <= len(one.labels) < len(one.codes) / 2
    ]
    unnamed = [one for one in verdicts if one.is_label and not one.is_quantity and one.hint is Hint.NONE]
    for thing, other in product(things, unnamed):
        facts = verdicts[other].facts
        if is_alias(thing.codes, other.codes) and not looks_like_people(other, facts, sample):
            verdicts[other] = Verdict("", facts, True)


def _judge(profile: Profile, sample: Sample) -> Verdict:
    if profile.is_declared:
        facts = _facts_of(profile, sample)
        kind = "an id" if profile.sdtype == "id" or profile.is_key else "personal"
        return Verdict(f"{kind} in the metadata", facts, is_public(profile, facts, sample))
    if profile.sdtype == "numerical":
        could_name_parties = _could_be_ids(profile, sample)
        could_name_anything = could_name_parties or could_name_things(profile)
    else:
        could_name_parties = profile.is_label and not profile.is_quantity and len(profile.labels) > 0
        could_name_anything = could_name_parties
    are_subjects = names_subjects(profile, sample)
    if not could_name_anything and not are_subjects:
        return Verdict("", NO_FACTS)

    facts = _facts_of(profile, sample)
    if is_public(profile, facts, sample):
        return Verdict("", facts, is_public=True)
    reason = _reason(profile, facts, sample) if could_name_parties else ""
    if are_subjects and not reason:
        reason = "acts as an id: it has one row at each time"
    return Verdict(reason, facts)


def _facts_of(profile: Profile, sample: Sample) -> Facts:
    if len(profile.labels) < 2 or profile.counts.max() < 2:
        return NO_FACTS
    is_measure = profile.is_ordered and not profile.is_named_id
    return sample.facts_of(profile.identities, [profile], is_measure)


def _reason(profile: Profile, facts: Facts, sample: Sample) -> str:
    """Why labels that are not public name parties; empty if they do not."""
    if profile.is_label and profile.look in PRIVATE_LOOKS:
        return f"looks like {profile.look.value}"
    if _is_named_so(profile, facts):
        kinds = {Hint.PERSON: "a person", Hint.OWNER: "one party's"}
        return f"its name says that it is {kinds.get(profile.hint, 'an id')}"
    if (
        profile.look is Look.ACCOUNT
        and profile.counts.max() >= MIN_GROUP
        and len(profile.labels) >= MIN_LEVELS
    ):
        return f"looks like {profile.look.value}"
    if not _acts_as_an_id(profile, facts, sample):
        return ""
    if facts.separate:
        return f"acts as an id: it fixes {sample.listed(facts.separate)}"
    return "a long list in which each label may be one party"


def _is_named_so(profile: Profile, facts: Facts) -> bool:
    """Whether the values bear out a name such as "patient", "firm" or "case_no"."""
    if profile.hint in PARTY_HINTS:
        return _could_be_parties(profile, facts)
    if not profile.is_named_id or profile.look is Look.WORDS:
        return False
    # A whole number under "no" or "num" is as often a count.
    is_count = not (facts.separate or profile.is_label or "id" in profile.name.lower())
    return not is_count and len(profile.labels) >= MIN_LEVELS and typical_size(profile.identities) <= CROWD


def _could_be_parties(profile: Profile, facts: Facts) -> bool:
    """For a column under a party's heading."""
    n_labels = len(profile.labels)
    if facts.fine:
        return True
    if profile.look is Look.WORDS:
        return n_labels >= LONG_LIST  # not a "customer" who is either new or returning
    is_bare_number = profile.sdtype == "numerical" and not facts.separate
    if is_bare_number and _could_be_a_measure(profile):
        return False  # nor the number of "staff", or the "years_at_company"
    if n_labels >= MIN_LEVELS:
        return True
    # Nor a "child" who is the first, second or third; nor one of a few shops.
    if profile.hint is not Hint.PERSON:
        return False
    if profile.labels.dtype.kind not in "iuf":
        return n_labels >= 3
    return n_labels >= MIN_GROUP and profile.counts.max() <= 2 * profile.counts.mean()


def _could_be_a_measure(profile: Profile) -> bool:
    values = profile.labels.to_numpy(float)
    return names_a_measure(profile.name) or _are_round(values) or _thins_out(values)


def _thins_out(values: np.ndarray) -> bool:
    """Whether distinct numbers grow ever scarcer towards the top, as counts do and serial numbers do not."""
    *lower, fourth, last = np.histogram(np.asarray(values), 5)[0]
    return bool(0 < fourth < max(lower) and last <= fourth and 2 * last < max(lower))


def _acts_as_an_id(profile: Profile, facts: Facts, sample: Sample) -> bool:
    """The longer the list, and the more that each label fixes, the larger a group must be to pass for a crowd."""
    n_labels = len(profile.labels)
    if n_labels < MIN_LEVELS:
        return have_birthdays(facts, sample) or (n_labels >= 2 * MIN_GROUP and facts.weight >= 3)
    size = typical_size(profile.identities)
    if facts.weight >= 2 or (facts.fine and size <= MIN_LEVELS):
        return True
    return _is_a_list_of_parties(profile, facts, size)


def _is_a_list_of_parties(profile: Profile, facts: Facts, size: float) -> bool:
    """For labels with at most one figure each, whose typical group has `size` rows."""
    n_labels = len(profile.labels)
    n_facts = len(facts.separate)
    if profile.is_ordered:
        return n_labels >= LONG_LIST and _fixes_too_much(n_facts, size)
    if profile.look is Look.CODE and are_serials(profile.labels):
        return size <= CROWD or are_issued(profile.labels)
    if n_labels < LONG_LIST:
        return False
    # Labels that are mostly lone are an open vocabulary, whose shared ones may stay.
    return bool(facts.fine) or _fixes_too_much(n_facts, size) or MIN_GROUP <= size <= MIN_LEVELS


def _are_round(numbers: np.ndarray) -> bool:
    return bool(np.mean(numbers % 5 == 0) > 0.5)


def _fixes_too_much(n_facts: int, size: float) -> bool:
    return n_facts >= 3 or (n_facts > 0 and size <= CROWD)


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
    is_named_party = profile.hint in PARTY_HINTS
    is_even_panel = is_named_party and counts.max() <= 2 * counts.min()
    is_round = _are_round(amounts)
    if is_even_panel or names_a_key(profile.name) or (profile.is_named_id and not is_round):
        return True
    if n_values < MIN_LEVELS / 2 or (is_round and not is_named_party) or are_times(amounts):
        return False
    return _are_spread_as_ids(amounts, n_values, is_named_party)


def _are_spread_as_ids(amounts: np.ndarray, n_values: int, is_named_party: bool) -> bool:
    """A measure is commonest in its middle, or at one end."""
    low = amounts.min()
    span = amounts.max() - low
    fifths = np.minimum((amounts - low) * 5 / (span or 1), 4).astype(np.intp)
    is_even = np.bincount(fifths, minlength=5).min() > 0.08 * len(amounts)
    is_dense = n_values > 0.3 * span
    if is_named_party:
        return bool(is_even or is_dense)
    if low >= SMALLEST_LONG_ID:
        return True
    return bool(is_even and (is_dense or np.median(amounts) >= _SMALLEST_RANDOM_ID))
