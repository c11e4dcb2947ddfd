"""`find_people`: the unit of each row, and the labels that may not be shown."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.nogan2.units import MIN_GROUP, Units
from sdv_nogan2.people.facts import NO_FACTS, Sample, combine
from sdv_nogan2.people.identifiers import Verdict, judge_column
from sdv_nogan2.people.keys import Key, choose_key, completed, is_alias, is_nested, make_keys
from sdv_nogan2.people.profile import Profile
from sdv_nogan2.people.twins import find_twins, is_telling
from sdv_nogan2.people.vocabulary import withheld_labels


class Personal(NamedTuple):
    """A column some or all of whose labels are made up."""

    profile: Profile
    withheld: np.ndarray  # a mark on each of `profile.labels`
    reason: str
    is_whole: bool  # all are, but for blanks such as "guest"; otherwise only the rare ones


@dataclass(frozen=True, eq=False)
class People:
    """It refers to the real table, so it is never saved."""

    units: Units
    unit_columns: list[str]  # those that tell the units apart; none if each row is one
    unit_reason: str
    personal: dict[str, Personal]
    quantities: dict[
        str, dict[str, str]
    ]  # categories that are really numbers or times, with SDV's description of them
    others: list[
        tuple[np.ndarray, list[str]]
    ]  # people who are not the unit, such as doctors: their groups and facts


def find_people(
    frame: pd.DataFrame,
    table: Mapping[str, Any],
    unit: Any = None,
    public_columns: Collection[Any] | None = None,
) -> People:
    """`table` is SDV's description of `frame`, as a dict. `unit` is a column or a list of them, or False for rows."""
    keys = {table.get("primary_key"), *table.get("alternate_keys", [])}
    public = column_names("public_columns", public_columns, frame.columns)
    if clash := keys.intersection(public):
        raise InputError(
            f"public_columns names {clash.pop()!r}, a key, which is always made up. Leave it out."
        )
    profiles = {name: Profile(frame[name], table["columns"][name], name in keys) for name in frame.columns}
    named = column_names("unit", table.get("sequence_key") if unit is None else unit, frame.columns)
    private = [profile for name, profile in profiles.items() if name not in public]
    sample = Sample([profile for profile in private if not profile.is_declared], np.arange(len(frame)))
    verdicts = {profile: judge_column(profile, sample) for profile in private}
    identifiers = {profile: verdict for profile, verdict in verdicts.items() if verdict.reason}
    candidates, key = make_keys(identifiers, sample), None
    if named:
        key = _named_key([profiles[name] for name in named])
        if len(named) == 1 and named[0] not in public and _can_be_made_up(profiles[named[0]]):
            identifiers.setdefault(profiles[named[0]], Verdict(key.reason, NO_FACTS))
    elif unit is None:
        key = _with_twins(choose_key(candidates), sample, verdicts, len(frame))
    units = Units.single(len(frame)) if key is None else Units.labelled(completed(key, candidates))
    key = key if units.repeat else None
    others = [
        other
        for other in candidates
        if other.facts.fine
        and other.facts.weight + other.is_personal >= 2
        and not is_nested(other.groups, units.of_rows)
    ]
    people = [one.groups for one in (key, *others) if one is not None]
    personal, quantities = {}, {}
    for profile in private:
        if profile in identifiers or _is_one_for_each(profile, people):
            reason = identifiers[profile].reason if profile in identifiers else "one for each person"
            personal[profile.name] = Personal(profile, ~profile.is_blank, reason, True)
        elif profile.is_label and (withheld := withheld_labels(profile, units)).any():
            if profile.as_quantity:
                quantities[profile.name] = profile.as_quantity
            else:
                personal[profile.name] = Personal(
                    profile, withheld, "an open vocabulary", bool(withheld.all())
                )
    facts = [[sample.profiles[column] for column in other.facts.fixed] for other in others]
    return People(
        units,
        key.columns if key else [],
        key.reason if key else "",
        personal,
        quantities,
        [
            (other.groups, [one.name for one in own if one.is_quantity])
            for other, own in zip(others, facts, strict=True)
        ],
    )


def _is_one_for_each(profile: Profile, people: Sequence[np.ndarray]) -> bool:
    is_text = profile.is_label and not profile.is_quantity and len(profile.labels) >= MIN_GROUP
    return is_text and any(is_alias(groups, profile.identities) for groups in people)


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


def _can_be_made_up(profile: Profile) -> bool:
    """A date of birth or a salary may tell people apart, and is modelled all the same."""
    rows = np.arange(len(profile.values))
    return not profile.is_date and not (profile.is_quantity and (profile.amounts(rows) % 1 > 0).any())


def _named_key(profiles: Sequence[Profile]) -> Key:
    identities = [profile.identities if len(profiles) == 1 else profile.codes for profile in profiles]
    groups = np.where(np.max(identities, 0) < 0, -1, combine(identities))
    return Key([profile.name for profile in profiles], groups, NO_FACTS, "given as the unit")


def _with_twins(
    key: Key | None, sample: Sample, verdicts: Mapping[Profile, Verdict], n_rows: int
) -> Key | None:
    """Look past a key that need not be a person's, as an order's need not, for rows that agree too well."""
    if key is not None and key.is_personal:
        return key
    # Rows agree on a price because they agree on a product.
    of_things = {column for reason, facts in verdicts.values() if not reason for column in facts.fixed}
    usable = [j for j, one in enumerate(sample.profiles) if j not in of_things and not verdicts[one].reason]
    units = Units.single(n_rows) if key is None else Units.labelled(key.groups)
    if key is not None:
        sample = Sample(sample.profiles, units.first_rows)
        usable = [column for column in usable if column in key.facts.fixed]
    if (facts := find_twins(sample, usable)) is None:
        return key
    profiles = [sample.profiles[column] for column in facts.fixed]
    twins = combine([profile.codes[units.first_rows] for profile in profiles])
    twins[np.isin(twins, twins[units.of_rows[sample.rows[~is_telling(sample, facts.fixed)]]])] = -1
    groups = units.spread(Units.labelled(twins).of_rows)
    if key is not None and is_alias(key.groups, groups):
        return key
    reason = "they agree too well to be different people"
    return Key([profile.name for profile in profiles], groups, facts, reason)
