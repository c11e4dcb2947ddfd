"""Among the groupings of the rows that may be by person, choose the unit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations

import numpy as np

from sdv_nogan2.columns.hints import Hint
from sdv_nogan2.columns.people.agreement import exact_groups, leading_figures, led_groups
from sdv_nogan2.columns.people.facts import (
    CROWD,
    NO_FACTS,
    Facts,
    Sample,
    count_parties,
    ends_of_groups,
    filled_in,
    is_alias,
    is_nested,
    typical_size,
)
from sdv_nogan2.columns.people.identifiers import Verdict
from sdv_nogan2.columns.people.looks import NAME_PARTS, PERSONAL_LOOKS, Look
from sdv_nogan2.columns.people.profile import MIN_LEVELS, Profile
from sdv_nogan2.columns.people.public import FEWEST_IN_A_PROFILE, are_birthdays
from sdv_nogan2.columns.people.twins import find_twins
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.units import MIN_GROUP, Units

_SPELLINGS = 3
"""So few finer groups to each may be one person's name, spelt in several ways."""

_HOUSEHOLD = 8
_MANY_PARTIES = 100
"""With so many units a model still learns most of what there is, so a wrong choice of unit costs little."""

_MOST_COMBINED = 6
_SLIPS = 0.002
_OF_ONE_PARTY = (Look.ADDRESS, Look.ACCOUNT, Look.IP_ADDRESS)


@dataclass(frozen=True, eq=False)
class PartyKey:
    columns: list[str]
    groups: np.ndarray  # each row's, or -1
    facts: Facts
    reason: str
    is_personal: bool = False  # its values, or its name, are plainly a person's
    is_named_so: bool = False  # its name is
    is_subject: bool = True  # a group's rows may be about one party, and not about the many that it gathers

    @cached_property
    def first_rows(self) -> np.ndarray:
        return ends_of_groups(self.groups)[0]

    @cached_property
    def repeats(self) -> bool:
        return len(self.first_rows) < int(np.sum(self.groups >= 0))

    def is_crowd(self, finer: "PartyKey | None" = None) -> bool:
        """Whether its groups are few, or hold many rows or `finer` groups, with little to show a person."""
        members = self.groups if finer is None else self.groups[finer.first_rows]
        is_large = typical_size(members) > CROWD or len(self.first_rows) < 2 * MIN_GROUP
        return not self.is_subject or (
            is_large and not self.is_named_so and self.facts.weight + self.is_personal < 2
        )


def _is_subject(groups: np.ndarray, facts: Facts, sample: Sample) -> bool:
    """For a key that only its facts give away. A firm has each year once, as the people born in a state do not."""
    if any(are_birthdays(column, sample) for column in facts.fixed):
        return True
    if groups.max() >= _MANY_PARTIES and facts.separate:
        return True
    if typical_size(groups) <= MIN_LEVELS and len(facts.separate) >= FEWEST_IN_A_PROFILE:
        return True
    return bool(find_waves(sample, Units.labelled(groups[sample.rows])))


def find_waves(sample: Sample, units: Units) -> list[int]:
    """The columns in which next to no unit has a value twice, though chance would give many that."""
    n_pairs = units.sizes @ (units.sizes - 1) / 2
    could_repeat = np.flatnonzero(n_pairs * sample.chances >= 2 * MIN_LEVELS).tolist()
    n_rows = len(sample.rows)
    return [j for j in could_repeat if units.count(sample.codes[j] + 1).sum() >= (1 - _SLIPS) * n_rows]


def make_keys(verdicts: Mapping[Profile, Verdict], sample: Sample) -> list[PartyKey]:
    """The finest come first."""
    identifiers = {profile: verdict for profile, verdict in verdicts.items() if verdict.reason}
    keys = [
        _key_of_column(profile, verdict, sample)
        for profile, verdict in identifiers.items()
        if not verdict.is_public and not _is_shared_by_strangers(profile, verdict.facts)
    ]
    if full_name := _key_of_name_parts([one for one in identifiers if one.look in NAME_PARTS], sample):
        keys.append(full_name)
    keys = [key for key in keys if len(key.first_rows) > 1]
    keys = [completed(key, keys, sample) for key in keys]
    return sorted(keys, key=lambda key: -count_parties(key.groups))


def _is_shared_by_strangers(profile: Profile, facts: Facts) -> bool:
    """As a given name, a city or a job is, though the metadata may have these made up."""
    if profile.look in NAME_PARTS:
        return not facts.fine
    is_detail = profile.is_declared and profile.sdtype not in ("id", "unknown")
    return is_detail and profile.look in (Look.WORDS, Look.CODE) and facts.weight < 2


def _key_of_column(profile: Profile, verdict: Verdict, sample: Sample) -> PartyKey:
    is_named_so = profile.hint is Hint.PERSON
    is_personal = is_named_so or profile.look in PERSONAL_LOOKS
    is_an_id = profile.is_declared or profile.is_named_id or profile.look in _OF_ONE_PARTY
    is_owner = profile.hint is Hint.OWNER or profile.look is Look.FIRM
    are_many_owners = is_owner and len(profile.labels) >= _MANY_PARTIES
    groups = profile.identities
    is_subject = is_personal or is_an_id or are_many_owners or _is_subject(groups, verdict.facts, sample)
    return PartyKey(
        [profile.name], groups, verdict.facts, verdict.reason, is_personal, is_named_so, is_subject
    )


def _key_of_name_parts(parts: list[Profile], sample: Sample) -> PartyKey | None:
    """Given and family names together, if they fix what a person has."""
    if len(parts) < 2:
        return None
    groups = label_columns(np.array([part.identities for part in parts]))
    groups[parts[0].identities < 0] = -1
    facts = sample.facts_of(groups, parts)
    if not facts.fine and len(facts.separate) < 2:
        return None
    return PartyKey([part.name for part in parts], groups, facts, "a full name", is_personal=True)


def choose_key(keys: Sequence[PartyKey]) -> PartyKey | None:
    """Go from the finest key to coarser ones, as from orders to customers, for as long as a group can be a person."""
    chosen = None
    for key in keys:
        if chosen is None:
            is_better = not key.is_crowd() and (key.repeats or key.is_personal)
        else:
            is_better = _is_better(key, chosen)
        if is_better:
            chosen = key
    return chosen


def _is_better(key: PartyKey, finer: PartyKey) -> bool:
    if len(key.first_rows) < MIN_LEVELS and len(finer.first_rows) >= _MANY_PARTIES:
        return False  # a model would learn little from so few, and they are protected as other parties
    if not is_nested(finer.groups, key.groups):
        standings = [(one.is_named_so, one.is_personal, bool(one.facts.fine)) for one in (key, finer)]
        return standings[0] > standings[1] and not key.is_crowd()
    if is_alias(finer.groups, key.groups):
        # A few namesakes do not make a name better than an id, but a few repeats in it can be one person's.
        return (
            not finer.repeats and key.repeats and not finer.is_named_so
        ) or key.is_named_so > finer.is_named_so
    return not key.is_crowd(finer) and _gathers_one_party(key, finer)


def _gathers_one_party(key: PartyKey, finer: PartyKey) -> bool:
    """Whether the `finer` groups within each of `key`'s are one party's spellings, members or orders."""
    if finer.repeats and len(finer.first_rows) < _SPELLINGS * len(key.first_rows):
        return True
    if not finer.repeats and typical_size(key.groups) <= _HOUSEHOLD:
        return True
    # A patient's doctor is not the unit, but the patient behind each row's own e-mail address is.
    return (
        not finer.is_personal
        or key.is_named_so > finer.is_named_so
        or (not finer.repeats and key.facts.weight >= 2)
    )


def completed(key: PartyKey, keys: Sequence[PartyKey], sample: Sample) -> PartyKey:
    """Rows that lack the key go by the party's other keys, its figures, or its combination of facts.

    As strangers, they would make their party's facts look common.
    """
    if key.groups.min(initial=0) >= 0:
        return key
    other_keys = (other.groups for other in keys if other is not key)
    clues = chain(other_keys, sample.figures(key.facts), _combinations_of(key.facts, sample))
    return replace(key, groups=filled_in(key.groups, clues))


def _combinations_of(facts: Facts, sample: Sample) -> Iterator[np.ndarray]:
    """Groups by the finest facts together, and then by all but one of those, for the rows that have a gap."""
    finest = facts.separate[:_MOST_COMBINED]
    for size in (len(finest), len(finest) - 1):
        for columns in combinations(finest, size) if size > 1 else ():
            codes = np.array([sample.profiles[column].codes for column in columns])
            yield np.where(codes.min(0) < 0, -1, label_columns(codes))


def named_key(profiles: Sequence[Profile]) -> PartyKey:
    identities = [profile.identities if len(profiles) == 1 else profile.codes for profile in profiles]
    groups = np.where(np.max(identities, 0) < 0, -1, label_columns(np.array(identities)))
    return PartyKey([profile.name for profile in profiles], groups, NO_FACTS, "given as the unit")


def past_key(
    key: PartyKey | None,
    sample: Sample,
    verdicts: Mapping[Profile, Verdict],
    of_calendars: set[int],
    n_rows: int,
) -> PartyKey | None:
    """Look past the best key, as past an order's or a misspelt name, for rows that agree too well."""
    usable = _could_be_facts(sample, verdicts, of_calendars)
    if key is None:
        return _key_of_twins(sample, sample, usable, Units.single(n_rows))
    is_spelt = any(one.name in key.columns and one.is_spelt for one in verdicts)
    if key.is_named_so and not is_spelt:
        return key

    units = Units.labelled(key.groups)
    searched = sample
    if key.repeats:
        searched = Sample(sample.profiles, units.first_rows)
        usable = [column for column in usable if column in key.facts.fixed]
    twins = _key_of_twins(searched, sample, usable, units)
    if twins is None or (key.is_personal and twins.facts.weight < 2):
        return key
    if key.repeats and not is_spelt and is_alias(key.groups, twins.groups):
        return key
    return twins


def _could_be_facts(sample: Sample, verdicts: Mapping[Profile, Verdict], of_calendars: set[int]) -> list[int]:
    """The columns that name nobody, but for those that a thing fixes: rows agree on a price if they do on a product."""
    explained = {column for one in verdicts.values() if not one.reason for column in one.facts.fixed}
    explained |= of_calendars
    return [j for j, one in enumerate(sample.profiles) if j not in explained and not verdicts[one].reason]


def _key_of_twins(searched: Sample, whole: Sample, usable: list[int], units: Units) -> PartyKey | None:
    """Join the `units` that agree too well. `searched` has at most one row of each."""
    facts = find_twins(searched, usable)
    if facts is None:
        return None
    if searched.has_null[facts.fixed].any() and (figures := leading_figures(searched, facts)):
        twins = led_groups(searched, facts, figures[0])
    else:
        twins = exact_groups(searched, facts.fixed)
    groups = units.spread(Units.labelled(twins[units.first_rows]).of_rows)
    names = [searched.profiles[column].name for column in facts.fixed]
    reason = "they agree too well to be different people"
    key = PartyKey(names, groups, facts, reason, is_subject=_is_subject(groups, facts, whole))
    return None if key.is_crowd() else key
