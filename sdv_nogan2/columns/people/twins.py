"""Find rows that agree too well to be different people, in a table where no column names them."""

import numpy as np

from sdv_nogan2.columns.people.agreement import (
    SPARE_BITS,
    Agreement,
    find_agreements,
    repeating,
    twins_are_chance,
    twins_are_ordinary,
)
from sdv_nogan2.columns.people.crosses import is_looked_up
from sdv_nogan2.columns.people.facts import Facts, Sample, collision_chance
from sdv_nogan2.columns.people.profile import MIN_LEVELS
from sdv_nogan2.columns.people.public import describe_things
from sdv_nogan2.engine.units import MIN_GROUP

_MIN_COARSE_BITS = 1.5
_MIN_COARSE_FACTS = 4
_SMALL_GROUP = 15


def find_twins(sample: Sample, usable: list[int]) -> Facts | None:
    """The `usable` columns on which a person's rows agree, if there are such rows."""
    agreements = find_agreements(sample, repeating(sample, usable))
    found = (one.facts for one in agreements if are_people(sample, one))
    return max(found, key=lambda facts: len(facts.separate), default=None)


def are_people(sample: Sample, agreement: Agreement) -> bool:
    """Whether even two rows that agree are one person's."""
    _, records, is_twinned, facts = agreement
    n_twinned = int(is_twinned.sum())
    if len(facts.separate) < 2 or twins_are_chance(sample, agreement):
        return False
    if twins_are_ordinary(sample, agreement) or describe_things(facts, records, sample):
        return False
    if len(facts.fine) >= 2:
        return n_twinned > _count_close_pairs(sample, facts.fine, records)
    return n_twinned >= MIN_LEVELS / 2 and _are_profiles(sample, agreement)


def _are_profiles(sample: Sample, agreement: Agreement) -> bool:
    """Whether records with at most one figure hold enough to tell people apart."""
    groups, records, is_twinned, facts = agreement
    coarse = [column for column in facts.separate if column not in facts.fine]
    bits = -sum(np.log2(collision_chance(sample.codes[column, records])) for column in coarse)
    if len(coarse) >= _MIN_COARSE_FACTS:
        is_rich = bool(facts.fine) or bits > np.log2(len(records)) + 2 * SPARE_BITS
        if is_rich or is_twinned.mean() > 0.9:
            return True
    if not facts.fine or not sample.is_sparse(facts.fine[0]) or is_looked_up(sample, coarse, agreement):
        return False
    # One fine fact and little else could be a product's price. It is a person's if it recurs, but not in crowds.
    sizes = np.bincount(groups[groups >= 0])[groups[groups >= 0]]
    recurs = np.mean(sizes >= MIN_GROUP) > 0.05 and np.median(sizes) <= _SMALL_GROUP
    return facts.weight >= 2 or bool(recurs and bits >= _MIN_COARSE_BITS)


def _count_close_pairs(sample: Sample, fine: list[int], records: np.ndarray) -> int:
    """Records within a few ticks of the next in every fine column. Points on a curve meet by chance as well."""
    values = np.array([sample.amounts(column)[records] for column in fine])
    values = values[:, np.lexsort(values[::-1])]
    ticks = np.array([sample.gaps(column).min(initial=np.inf) for column in fine])[:, None]
    steps = [np.abs(values[:, apart:] - values[:, :-apart]) / ticks for apart in (1, 2, 3)]
    return sum(int(np.count_nonzero((step < 3.5).all(0) & step.any(0))) for step in steps)
