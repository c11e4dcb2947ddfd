"""What belongs to nobody: products in a catalogue, public places, and the days of the calendar.

This is the only place where a heading lowers protection, and it does so only if the values look like nothing personal.
"""

from collections.abc import Collection

import numpy as np

from sdv_nogan2.columns.hints import (
    PUBLIC_HINTS,
    Hint,
    names_a_stock_code,
    names_a_trait,
)
from sdv_nogan2.columns.people.facts import (
    LONG_LIST,
    NO_FACTS,
    Facts,
    Sample,
    ends_of_groups,
    is_nested,
)
from sdv_nogan2.columns.people.looks import (
    NAME_PARTS,
    PLAINLY_PRIVATE,
    PRIVATE_LOOKS,
    Look,
    are_notes_on_people,
    are_serials,
)
from sdv_nogan2.columns.people.profile import MIN_LEVELS, Profile
from sdv_nogan2.engine.units import MIN_GROUP

_YEAR = 365.25 * 86_400
_GENERATION = 8 * _YEAR
"""The middle half of a crowd's dates of birth spans more than this."""

FEWEST_IN_A_PROFILE = 3
_OFTEN = 0.2
_THIN_TAIL = 0.08
_RUN_STEP = 3
_FULL_CALENDAR = 0.75
"""Of the steps between dates. Working days have four in five of one day."""


def is_public(profile: Profile, facts: Facts, sample: Sample) -> bool:
    """Whether labels that fix these `facts` name things or places."""
    if profile.look is Look.REGION:
        return True
    if profile.hint not in PUBLIC_HINTS or looks_like_people(profile, facts, sample):
        return False
    if profile.look is Look.FIRM and profile.hint is not Hint.THING:
        return False  # a firm may be a brand, and is no place
    return not _is_doubtful(profile) or _has_a_things_facts(profile, facts, sample)


def _has_a_things_facts(profile: Profile, facts: Facts, sample: Sample) -> bool:
    """Whether labels that could be parties' fix no figure but a thing's traits, and little else."""
    unexplained = _unexplained(facts, sample)
    if set(unexplained).intersection(facts.fine):
        return False
    has_a_trait = bool(facts.fine) and profile.look not in NAME_PARTS
    if len(unexplained) >= FEWEST_IN_A_PROFILE:
        return has_a_trait and names_a_stock_code(profile.name)
    if has_a_trait or profile.look not in PRIVATE_LOOKS:
        return True  # a product has further figures, such as the totals of its lines
    return all(_is_a_trait(sample.profiles[column]) for column in _changing_figures(profile, sample))


def _changing_figures(profile: Profile, sample: Sample) -> list[int]:
    """Exact figures of which each label has a few to itself, as a salary before and after a raise."""
    groups = profile.identities[sample.rows]
    most = min(MIN_LEVELS * len(profile.labels), len(groups) / 2)
    return [
        column
        for column, other in enumerate(sample.profiles)
        if other is not profile
        and len(profile.labels) < sample.n_values[column] <= most
        and sample.is_sparse(column)
        and is_nested(sample.codes[column], groups)
    ]


def looks_like_people(profile: Profile, facts: Facts, sample: Sample) -> bool:
    """Whether the labels are plainly private, or each has what could be a date of birth."""
    if profile.look in PLAINLY_PRIVATE or (profile.is_label and are_notes_on_people(profile.labels)):
        return True
    # No heading explains such a date away where it stands beside a name.
    dates = facts.separate if profile.look in NAME_PARTS else _unexplained(facts, sample)
    return any(are_birthdays(column, sample) for column in dates)


def have_birthdays(facts: Facts, sample: Sample) -> bool:
    return any(are_birthdays(column, sample) for column in facts.fine)


def are_birthdays(column: int, sample: Sample) -> bool:
    if not sample.profiles[column].is_date or sample.fullness(column) >= 0.5:
        return False
    low, high = np.nanquantile(sample.amounts(column), [0.25, 0.75])
    return bool(high - low > _GENERATION)


def _is_doubtful(profile: Profile) -> bool:
    """A postcode may be one household's, and a surname or a serial number anyone's, whatever the heading says."""
    if profile.hint is Hint.LOCALITY or profile.look in PRIVATE_LOOKS:
        return True
    return profile.hint is Hint.THING and profile.look is Look.CODE and are_serials(profile.labels)


def _unexplained(facts: Facts, sample: Sample) -> list[int]:
    """The facts whose own headings do not bear out that they are a thing's."""
    return [column for column in facts.separate if not _is_a_trait(sample.profiles[column])]


def _is_a_trait(profile: Profile) -> bool:
    return could_name_things(profile) or names_a_trait(profile.name, profile.is_date)


def is_a_trait_of_things(figure: int, things: list[int], sample: Sample) -> bool:
    """Whether all the headings say so, as "distance" does beside "origin" and "dest"."""
    are_things = all(could_name_things(sample.profiles[column]) for column in things)
    return are_things and _is_a_trait(sample.profiles[figure])


def could_name_things(profile: Profile) -> bool:
    """Whether the heading says so, and the values are no amounts. Those trail off, where codes come in runs."""
    if profile.hint not in PUBLIC_HINTS or not could_be_codes(profile):
        return False
    if not profile.is_quantity:
        return True
    values = np.sort(profile.amounts[np.isfinite(profile.amounts)])
    if len(values) < MIN_LEVELS:
        return True
    trails_off = np.histogram(values, 5)[0][-1] < _THIN_TAIL * len(values)
    return not (trails_off and np.quantile(np.diff(values), 0.1) > _RUN_STEP)


def could_be_codes(profile: Profile) -> bool:
    """A brand or a town is a label or a whole number, and never a date or an amount with cents."""
    return not profile.is_quantity or not (profile.is_date or (profile.amounts % 1 > 0).any())


def describe_things(facts: Facts, records: np.ndarray, sample: Sample) -> bool:
    """Whether the records are versions of a product, as a flight's summer and winter schedules are.

    Either they hold nothing but its traits, or those of one product often share a figure. People with the same job
    share no salary.
    """
    if have_birthdays(facts, sample):
        return False
    products = [column for column in facts.fixed if _is_a_catalogue(column, sample)]
    for product in products:
        if MIN_GROUP * sample.n_values[product] > len(records) and not _unexplained(facts, sample):
            return True
        first, last = (records[ends] for ends in ends_of_groups(sample.codes[product, records]))
        figures = sample.codes[[column for column in facts.fine if column != product]]
        is_shared = ((figures[:, first] == figures[:, last]) & (figures[:, first] >= 0))[:, first != last]
        if is_shared.shape[1] >= MIN_LEVELS and (is_shared.mean(1) > _OFTEN).any():
            return True
    return False


def _is_a_catalogue(column: int, sample: Sample) -> bool:
    profile = sample.profiles[column]
    if profile.hint is not Hint.THING or sample.n_values[column] < LONG_LIST:
        return False
    return could_name_things(profile) and not looks_like_people(profile, NO_FACTS, sample)


def traits_of_products(things: Collection[Profile], sample: Sample) -> set[int]:
    """Prices and the like that change, so that they fix their product though it does not fix them."""
    products = {
        column
        for column, profile in enumerate(sample.profiles)
        if profile in things and profile.hint is Hint.THING and sample.n_values[column] >= MIN_LEVELS
    }
    traits = [j for j, one in enumerate(sample.profiles) if products and names_a_trait(one.name, one.is_date)]
    return {column for column in traits if products.intersection(sample.fixed_with([column]))}


def facts_of_calendars(sample: Sample) -> set[int]:
    """The columns that a day or a year fixes, such as the weather. A day that has a date of birth is one person's."""
    found: set[int] = set()
    for calendar in (column for column in range(len(sample.profiles)) if _is_calendar(column, sample)):
        fixed = [column for column in sample.fixed_with([calendar]) if column != calendar]
        if not (fixed and have_birthdays(sample.facts(sample.codes[calendar], [calendar, *fixed]), sample)):
            found.update(fixed)
    return found


def _is_calendar(column: int, sample: Sample) -> bool:
    """Dates or years that fill their range."""
    profile = sample.profiles[column]
    if not profile.is_quantity or sample.n_values[column] < 2:
        return False
    return (profile.is_date or are_times(sample.amounts(column))) and sample.fullness(column) > _FULL_CALENDAR


def are_times(amounts: np.ndarray) -> bool:
    """Whether numbers are likelier years, months, days, or seconds or milliseconds since 1970."""
    spans = ((1800, 2100), (1800_01, 2100_12), (1800_01_01, 2100_12_31), (6e8, 2.2e9), (6e11, 2.2e12))
    low = np.fmin.reduce(amounts)
    high = np.fmax.reduce(amounts)
    return any(start <= low and high <= end for start, end in spans)
