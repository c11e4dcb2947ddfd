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
    MIN_LEVELS,
    NO_FACTS,
    Facts,
    Sample,
    ends_of_groups,
    filled_in,
    is_alias,
    is_nested,
    typical_size,
)
from sdv_nogan2.columns.people.identifiers import Verdict
from sdv_nogan2.columns.people.looks import NAME_PARTS, PERSONAL_LOOKS, Look
from sdv_nogan2.columns.people.profile import Profile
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
class Key:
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

    @property
    def repeats(self) -> bool:
        return len(self.first_rows) < int(np.sum(self.groups >= 0))

    def is_crowd(self, finer: "Key | None" = None) -> bool:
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


def make_keys(verdicts: Mapping[Profile, Verdict], sample: Sample) -> list[Key]:
    """The finest come first."""
    identifiers = {profile: verdict for profile, verdict in verdicts.items() if verdict.reason}
    keys = []
    for profile, (reason, facts, is_public) in identifiers.items():
        is_named_so = profile.hint is Hint.PERSON
        is_personal = is_named_so or profile.look in PERSONAL_LOOKS
        # Strangers share a given name, a city or a job, though the metadata may have these made up.
        is_shared_name = profile.look in NAME_PARTS and not facts.fine
        is_detail = (
            profile.is_declared
            and profile.sdtype not in ("id", "unknown")
            and profile.look in (Look.WORDS, Look.CODE)
        )
        if is_public or is_shared_name or (is_detail and facts.weight < 2):
            continue
        is_subject = (
            is_personal or profile.is_declared or profile.is_named_id or profile.look in _OF_ONE_PARTY
        )
        is_owner = profile.hint is Hint.OWNER or profile.look is Look.FIRM
        is_subject = is_subject or (is_owner and len(profile.labels) >= _MANY_PARTIES)
        is_subject = is_subject or _is_subject(profile.identities, facts, sample)
        keys.append(
            Key([profile.name], profile.identities, facts, reason, is_personal, is_named_so, is_subject)
        )
    parts = [profile for profile in identifiers if profile.look in NAME_PARTS]
    if len(parts) > 1:
        groups = np.where(
            parts[0].identities < 0, -1, label_columns(np.array([part.identities for part in parts]))
        )
        facts = sample.facts_of(groups, parts)
        if facts.fine or len(facts.separate) >= 2:
            keys.append(Key([part.name for part in parts], groups, facts, "a full name", True))
    keys = [key for key in keys if len(key.first_rows) > 1]
    keys = [completed(key, keys, sample) for key in keys]
    return sorted(keys, key=lambda key: -len(key.first_rows) - np.count_nonzero(key.groups < 0))


def choose_key(keys: Sequence[Key]) -> Key | None:
    """Go from the finest key to coarser ones, as from orders to customers, for as long as a group can be a person."""
    chosen = None
    for key in keys:
        if (
            (not key.is_crowd() and (key.repeats or key.is_personal))
            if chosen is None
            else _is_better(key, chosen)
        ):
            chosen = key
    return chosen


def _is_better(key: Key, finer: Key) -> bool:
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
    if key.is_crowd(finer):
        return False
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


def completed(key: Key, keys: Sequence[Key], sample: Sample) -> Key:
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


def named_key(profiles: Sequence[Profile]) -> Key:
    identities = [profile.identities if len(profiles) == 1 else profile.codes for profile in profiles]
    groups = np.where(np.max(identities, 0) < 0, -1, label_columns(np.array(identities)))
    return Key([profile.name for profile in profiles], groups, NO_FACTS, "given as the unit")


def past_key(
    key: Key | None, sample: Sample, verdicts: Mapping[Profile, Verdict], of_calendars: set[int], n_rows: int
) -> Key | None:
    """Look past the best key, as past an order's or a misspelt name, for rows that agree too well."""
    is_spelt = key is not None and any(one.name in key.columns and one.is_spelt for one in verdicts)
    if key is not None and key.is_named_so and not is_spelt:
        return key
    # Rows agree on a price because they agree on a product.
    of_things = {column for one in verdicts.values() if not one.reason for column in one.facts.fixed}
    of_things |= of_calendars
    usable = [j for j, one in enumerate(sample.profiles) if j not in of_things and not verdicts[one].reason]
    units = Units.single(n_rows) if key is None else Units.labelled(key.groups)
    whole = sample
    if key is not None and key.repeats:
        sample = Sample(sample.profiles, units.first_rows)
        usable = [column for column in usable if column in key.facts.fixed]
    facts = find_twins(sample, usable)
    if facts is None or (key is not None and key.is_personal and facts.weight < 2):
        return key
    profiles = [sample.profiles[column] for column in facts.fixed]
    figures = leading_figures(sample, facts) if sample.has_null[facts.fixed].any() else []
    twins = led_groups(sample, facts, figures[0]) if figures else exact_groups(sample, facts.fixed)
    groups = units.spread(Units.labelled(twins[units.first_rows]).of_rows)
    if key is not None and key.repeats and not is_spelt and is_alias(key.groups, groups):
        return key
    reason = "they agree too well to be different people"
    twinned = Key(
        [one.name for one in profiles], groups, facts, reason, is_subject=_is_subject(groups, facts, whole)
    )
    return key if twinned.is_crowd() else twinned
