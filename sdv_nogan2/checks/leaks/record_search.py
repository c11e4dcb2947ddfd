"""Among the sets of columns on which some rows agree, find those that could be one party's facts."""

from collections.abc import Iterator
from itertools import chain, combinations

import numpy as np

from sdv_nogan2.checks.leaks.records import Records, are_crowds
from sdv_nogan2.columns.people import People
from sdv_nogan2.columns.people.agreement import (
    MAX_ANCHORS,
    Agreement,
    find_agreements,
    find_led_agreements,
    is_chance,
    repeating,
    twins_are_chance,
    twins_are_ordinary,
)
from sdv_nogan2.columns.people.crosses import is_looked_up
from sdv_nogan2.columns.people.facts import (
    CROWD,
    LONG_LIST,
    Sample,
    ends_of_groups,
    is_nested,
)
from sdv_nogan2.columns.people.profile import MIN_LEVELS, Profile
from sdv_nogan2.columns.people.public import are_times, describe_things, have_birthdays
from sdv_nogan2.columns.people.twins import are_people
from sdv_nogan2.engine.units import MIN_GROUP, Units

_PAIRED_LABELS = 4


def find_records(people: People, usable: list[int]) -> Iterator[Records]:
    """What one unit holds is protected with it, and is no secret here."""
    sample = people.sample
    usable = sorted(repeating(sample, usable), key=lambda column: sample.chances[column])
    figures = [column for column in usable[:MAX_ANCHORS] if sample.is_sparse(column)]
    labels = _long_lists(sample, usable)
    keys = [*([column] for column in labels), *map(list, combinations(labels[:_PAIRED_LABELS], 2))]
    led = (one for one in find_led_agreements(sample, usable, figures) if not _could_be_heaps(sample, one))
    exact = (one for one in find_agreements(sample, usable, keys) if not twins_are_chance(sample, one))
    texts = [column for column in labels if _could_name_parties(sample.profiles[column], people)]
    found: list[set[int]] = []
    for agreement in chain(led, exact):
        columns = set(agreement.facts.fixed)
        if columns not in found and (records := _as_records(sample, agreement, texts, people.sample_units)):
            found.append(columns)
            yield records


def _long_lists(sample: Sample, usable: list[int]) -> list[int]:
    return [j for j in usable if sample.profiles[j].is_label and sample.n_values[j] >= MIN_LEVELS]


def _could_name_parties(profile: Profile, people: People) -> bool:
    return not profile.is_quantity and profile.name not in people.things


def _could_be_heaps(sample: Sample, agreement: Agreement) -> bool:
    """Round salaries, once converted, go with one currency each, yet now and then with two. A party's never do."""
    facts = agreement.facts
    if len(facts.separate) != 2 or facts.weight > 1:
        return False
    is_complete = (sample.codes[facts.separate] >= 0).all(0)
    records, last = ends_of_groups(np.where(is_complete, sample.groups(facts.separate), -1))
    return is_chance(sample, facts.separate, records, int(np.sum(records != last)))


def _as_records(sample: Sample, agreement: Agreement, texts: list[int], units: Units) -> Records | None:
    """`texts` are the columns that could name a party."""
    groups, records, is_twinned, facts = agreement
    holders = units.count(groups + 1)[groups + 1]
    texts = [column for column in texts if column in facts.fixed]
    naming = [sample.profiles[j] for j in texts if sample.n_values[j] >= 0.9 * len(records)]
    # A salary that has changed leaves a name with several records.
    is_named = bool(naming) or any(sample.n_values[j] >= min(LONG_LIST, len(records) / 3) for j in texts)
    has_birthdays = have_birthdays(facts, sample)
    if not (is_named or has_birthdays) and _are_too_few(agreement, holders):
        return None
    is_sure = has_birthdays or are_people(sample, agreement)
    # Where the records are the units' own, two units share one only by coincidence.
    are_other_people = is_sure and not is_nested(groups, units.of_rows)
    fewest = 2 if are_other_people else MIN_GROUP
    rows = records[is_twinned & (holders[records] >= fewest) & ~are_crowds(groups)[records]]
    if not len(rows) or not _are_parties(sample, agreement, is_named):
        return None
    return Records(sample, agreement, rows, naming, are_other_people)


def _are_too_few(agreement: Agreement, holders: np.ndarray) -> bool:
    """Whether few records repeat, or a few are each held by a crowd, as a state's figures are by its people."""
    if agreement.is_twinned.sum() < MIN_LEVELS / 2:
        return True
    return bool(len(agreement.records) <= CROWD < np.median(holders[agreement.groups >= 0]))


def _are_years(column: int, sample: Sample) -> bool:
    is_short_list = sample.profiles[column].is_ordered and sample.n_values[column] < LONG_LIST
    return bool(is_short_list and are_times(sample.amounts(column)))


def _are_parties(sample: Sample, agreement: Agreement, is_named: bool) -> bool:
    """Not a short list with what each answer fixes, nor a table of two such lists."""
    groups, records, _, facts = agreement
    is_a_profile = facts.weight >= 2 or (facts.fine and len(facts.separate) > 1)
    if len(records) < (MIN_LEVELS if is_a_profile else LONG_LIST) or twins_are_ordinary(sample, agreement):
        return False
    if describe_things(facts, records, sample):
        return False
    # Any amount goes with one year once it has been adjusted for inflation.
    if sum(not _are_years(column, sample) for column in facts.separate) < 2:
        return is_named and any(map(sample.is_sparse, facts.fine))
    # Public columns count here, as a product's price and a number of items make an amount.
    fixed = {*facts.fixed, *sample.fixed_by(groups)}
    coarser = [column for column in sorted(fixed) if 2 * sample.n_values[column] < len(records)]
    return not is_looked_up(sample, coarser, agreement)
