"""`find_people`: the parties that rows are about, and the labels that may not be shown."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.people.facts import (
    NO_FACTS,
    Sample,
    count_values,
    ends_of_groups,
    is_alias,
    is_nested,
)
from sdv_nogan2.columns.people.identifiers import Verdict, judge_columns
from sdv_nogan2.columns.people.keys import (
    PartyKey,
    choose_key,
    completed,
    find_waves,
    make_keys,
    named_key,
    past_key,
)
from sdv_nogan2.columns.people.looks import Look, are_small_numbers, examples_of
from sdv_nogan2.columns.people.names import user_name_share
from sdv_nogan2.columns.people.profile import Profile
from sdv_nogan2.columns.people.public import (
    could_be_codes,
    facts_of_calendars,
    looks_like_people,
    traits_of_products,
)
from sdv_nogan2.columns.people.vocabulary import withheld_labels
from sdv_nogan2.columns.reading import Reading
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.errors import InputError

OPEN = "an open vocabulary"


class Personal(NamedTuple):
    """A column some or all of whose labels are made up."""

    profile: Profile
    withheld: np.ndarray  # a mark on each of `profile.labels`
    reason: str
    is_whole: bool  # all are, but for blanks such as "guest"; otherwise only the rare ones


class Others(NamedTuple):
    """Parties that are not the unit, as a patient's doctor is not."""

    groups: np.ndarray  # each row's party, or -1
    facts: list[str]  # the columns that are theirs
    reason: str
    axes: Sequence[str] = ()  # those that are coordinates, on which a party's rows agree to within a hair
    is_named: bool = False  # a label stands for each, by which its facts could be looked up


@dataclass(frozen=True, eq=False)
class People:
    """It refers to the real table, so it is never saved."""

    units: Units
    unit_columns: list[str]  # those that tell the units apart; none if each row is one
    unit_reason: str
    personal: dict[str, Personal]
    quantities: dict[str, Reading]  # of categories that are really not
    things: list[str]  # columns of products, places and the like
    others: list[Others]
    sample: Sample  # of the columns that are neither declared personal nor declared public
    sample_units: Units
    of_nobody: set[int]  # those of its columns that a thing or a date fixes

    @cached_property
    def waves(self) -> list[str]:
        """The columns that number a unit's rows, as a panel's years do.

        A unit that meets no party twice has none of their figures twice either, so exact figures are no waves.
        """
        columns = find_waves(self.sample, self.sample_units)
        return [self.sample.profiles[column].name for column in columns if not self.sample.is_sparse(column)]

    def owners(self, *names: str) -> list[Units]:
        """The other parties than the units, of whom any of these columns is a fact."""
        return [Units.labelled(one.groups) for one in self.others if not set(names).isdisjoint(one.facts)]

    def take(self, rows: np.ndarray) -> "People":
        """With the parties of some rows."""
        others = [one._replace(groups=one.groups[rows]) for one in self.others]
        return replace(self, units=self.units.take(rows), others=others)


def find_people(
    frame: pd.DataFrame,
    table: Mapping[str, Any],
    unit: Any = None,
    public_columns: Collection[Any] | None = None,
    public_keys: Sequence[np.ndarray] = (),
) -> People:
    """`table` is SDV's description of `frame`, as a dict. `unit` is a column or a list of them, or False for rows.

    It may also be the `Units` themselves, where another table tells them. `public_keys` are each row's
    places in public tables, as a line's in a list of products.
    """
    units = Units.single(len(frame))
    if isinstance(unit, Units):
        units = unit
        unit = False
    public = column_names("public_columns", public_columns, frame.columns)
    named = column_names("unit", table.get("sequence_key") if unit is None else unit, frame.columns)
    profiles = _profiles(frame, table, public)
    private = [profiles[name] for name in frame.columns.drop(public)]
    sample = Sample([profile for profile in private if not profile.is_declared], np.arange(len(frame)))
    verdicts = judge_columns(private, sample)
    of_calendars = facts_of_calendars(sample)
    keys = make_keys(verdicts, sample)

    key = None
    if named:
        key = _given_key([profiles[name] for name in named], keys, verdicts, sample)
    elif unit is None:
        key = past_key(choose_key(keys), sample, verdicts, of_calendars, len(frame))
    parties = _repeating_groups([key, *keys], units)
    if key is not None:
        units = Units.labelled(key.groups)
    if not units.repeat:
        key = None

    others = _other_parties(keys, units, sample)
    personal, quantities = _treat(verdicts, units, others, parties)
    things = _things(verdicts, parties)
    public_facts = _public_facts([profiles[name] for name in public], things, public_keys, sample)
    return People(
        units=units,
        unit_columns=key.columns if key else [],
        unit_reason=key.reason if key else "",
        personal=personal,
        quantities=quantities,
        things=[one.name for one in things],
        others=others,
        sample=sample,
        sample_units=units.take(sample.rows),
        of_nobody=of_calendars | public_facts,
    )


def _profiles(frame: pd.DataFrame, table: Mapping[str, Any], public: list[str]) -> dict[str, Profile]:
    declared_keys = {table.get("primary_key"), *table.get("alternate_keys", [])}
    if clash := declared_keys.intersection(public):
        raise InputError(
            f"public_columns names {clash.pop()!r}, a key, which is always made up. Leave it out."
        )
    return {
        name: Profile(frame[name], Description.read(table["columns"][name]), name in declared_keys)
        for name in frame
    }


def _given_key(
    named: list[Profile], keys: Sequence[PartyKey], verdicts: dict[Profile, Verdict], sample: Sample
) -> PartyKey:
    """The key that the user named. If it is one column of codes, `verdicts` is changed to have it made up."""
    key = completed(named_key(named), keys, sample)
    first = named[0]
    # A date of birth or a salary may tell people apart, and is modelled all the same.
    if len(named) == 1 and first in verdicts and not verdicts[first].reason and could_be_codes(first):
        verdicts[first] = Verdict(key.reason, NO_FACTS)
    return key


def _repeating_groups(keys: Sequence[PartyKey | None], known: Units) -> list[np.ndarray]:
    """Each row's party, for each kind of party that has several rows."""
    parties = [key.groups for key in keys if key is not None and key.repeats]
    if known.repeat:
        parties.append(known.of_rows)
    return parties


def _other_parties(keys: Sequence[PartyKey], units: Units, sample: Sample) -> list[Others]:
    """Those that counting units would not protect."""
    exposed = [key for key in keys if _has_profiles(key, sample) and not is_nested(key.groups, units.of_rows)]
    return [_as_others(key, sample) for key in exposed]


def _things(verdicts: Mapping[Profile, Verdict], parties: Sequence[np.ndarray]) -> dict[Profile, Verdict]:
    """The public columns, but for those that have one label for each party."""
    return {
        profile: verdict
        for profile, verdict in verdicts.items()
        if verdict.is_public and not any(is_alias(groups, profile.identities) for groups in parties)
    }


def _public_facts(
    public: Sequence[Profile],
    things: Mapping[Profile, Verdict],
    public_keys: Sequence[np.ndarray],
    sample: Sample,
) -> set[int]:
    """The columns that are fixed by a thing, by a row of a public table, or by a column declared public."""
    columns = traits_of_products(things, sample)
    for verdict in things.values():
        columns.update(verdict.facts.fixed)
    for rows in public_keys:
        columns.update(sample.fixed_by(rows[sample.rows]))
    for profile in public:
        facts = sample.facts_of(profile.codes, [profile])
        if not looks_like_people(profile, facts, sample):
            columns.update(facts.fixed)
    return columns


def _has_profiles(key: PartyKey, sample: Sample) -> bool:
    """Whether each party has a figure of its own, or labels whose combination few others share."""
    if key.facts.fine or len(key.facts.separate) < 2:
        return bool(key.facts.fine)
    records = ends_of_groups(key.groups[sample.rows])[0]
    return MIN_GROUP * count_values(sample.groups(key.facts.separate)[records]) > len(records)


def _as_others(key: PartyKey, sample: Sample) -> Others:
    facts = [sample.profiles[column].name for column in key.facts.fixed]
    return Others(key.groups, facts, f"it belongs to each {' and '.join(key.columns)}", is_named=True)


def _treat(
    verdicts: Mapping[Profile, Verdict], units: Units, others: Sequence[Others], people: Sequence[np.ndarray]
) -> tuple[dict[str, Personal], dict[str, Reading]]:
    """The columns that are made up, and those that are read as quantities instead."""
    personal = {}
    quantities = {}
    for profile, (reason, _, is_public) in verdicts.items():
        if reason or _is_one_for_each(profile, people):
            personal[profile.name] = Personal(
                profile, ~profile.is_blank, reason or "one for each party", True
            )
        elif profile.is_label:
            withheld = withheld_labels(profile, _holders(profile, units, others), is_public)
            is_code_of_things = is_public and profile.labels.dtype.kind in "iu"
            if withheld.any() and profile.as_quantity and not is_code_of_things:
                quantities[profile.name] = profile.as_quantity
            elif withheld.any():
                personal[profile.name] = Personal(profile, withheld, OPEN, bool(withheld.all()))
    return personal, quantities


def _holders(profile: Profile, units: Units, others: Sequence[Others]) -> np.ndarray:
    """How many parties hold each label, at the level where they are fewest."""
    levels = [units, *(Units.labelled(one.groups) for one in others if profile.name in one.facts)]
    return np.min([profile.count_holders(level) for level in levels], axis=0)


def _is_one_for_each(profile: Profile, people: Sequence[np.ndarray]) -> bool:
    if not profile.is_label or profile.is_quantity or not people or len(profile.labels) < 2:
        return False
    if profile.look is Look.REGION:
        return False
    # Among a handful of people any plain word or small number may be one for each, as their sex is among two.
    is_word = profile.look is Look.WORDS and user_name_share(examples_of(profile.labels)) < 0.5
    is_plain = is_word or are_small_numbers(profile.labels)
    is_telling = len(profile.labels) >= MIN_GROUP or not is_plain
    return is_telling and any(is_alias(groups, profile.identities) for groups in people)


def column_names(argument: str, given: Any, columns: Collection[str]) -> list[str]:
    """What an argument that takes a column, or several, names."""
    if given is None or given is False:
        return []
    names = [str(name) for name in (given if pd.api.types.is_list_like(given) else [given])]
    for name in names:
        if name not in columns:
            raise InputError(
                f"{argument} names {name!r}, which is not a column. Choose from {list(columns)}."
            )
    return names
