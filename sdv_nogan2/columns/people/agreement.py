"""Sets of columns on which some rows agree, and whether chance explains that. Only the values are looked at.

A *record* is a distinct combination of such columns, and is *twinned* if several rows have it. Rows that agree by
chance come with many more that miss by one column. The rows of one party do not.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.order_statistics import count_ties
from sdv_nogan2.columns.people.facts import (
    Facts,
    Sample,
    collision_chance,
    ends_of_groups,
    filled_in,
)
from sdv_nogan2.columns.people.profile import MIN_LEVELS
from sdv_nogan2.engine.labelling import label_columns

MAX_ANCHORS = 30
_PAIRED_ANCHORS = 4
_RANDOM_ANCHORS = 8
SPARE_BITS = 3
"""Beyond those that could number the rows. Strangers then seldom agree."""

_EXCESS = 50
_ISOLATION = 3
"""How many times as many twins there must be as the near misses would lead one to expect, or else as near misses."""

_DERIVED = 0.8
"""A number of which coarser ones explain this much, as an amount and a rate do an instalment, is no further fact."""

_IN_STEP = 0.7
"""From each value of one figure to the next, the share of another's steps that go its way, less those that do not.
Figures that merely go together have next to 0."""

_ORDINARY = 0.4
"""Standard deviations by which twinned records may hold commoner values than the others."""

_MAX_RECORDS = 2000


class Agreement(NamedTuple):
    """Among the rows of a `Sample`."""

    groups: np.ndarray  # each row's record, or -1
    records: np.ndarray  # the first row of each
    is_twinned: np.ndarray
    facts: Facts


def repeating(sample: Sample, columns: Iterable[int]) -> list[int]:
    """Those that vary, and in which some rows agree."""
    n_rows = len(sample.rows)
    has_repeats = sample.chances * n_rows * (n_rows - 1) > 2
    return [column for column in columns if has_repeats[column] and sample.chances[column] < 1]


def find_agreements(sample: Sample, usable: list[int], keys: Iterable[list[int]] = ()) -> Iterator[Agreement]:
    """Those of the `usable` columns that chance does not explain. `keys` are further columns to start from."""
    if len(usable) < 2 or len(sample.rows) < MIN_LEVELS:
        return
    tried = set()
    for anchor, is_random in (*((key, True) for key in keys), *_anchors(sample, usable)):
        columns = _with_fixed(sample, anchor, usable)
        is_barren = len(columns) == len(anchor) and (is_random or len(anchor) == 1)
        if is_barren or tuple(columns) in tried:
            continue
        tried.add(tuple(columns))
        if tuple(columns) not in sample.agreements:
            sample.agreements[tuple(columns)] = _beyond_chance(sample, columns)
        if agreement := sample.agreements[tuple(columns)]:
            yield agreement


def find_led_agreements(sample: Sample, usable: list[int], leads: Iterable[int]) -> Iterator[Agreement]:
    """The rows that share a value of one fine column, and the `usable` columns on which they also agree.

    A null or a slip in those does not part them.
    """
    for lead in leads:
        columns = _with_fixed(sample, [lead], usable)
        if len(columns) < 2:
            continue
        groups = sample.codes[lead]
        records, is_twinned = _records(sample, columns, groups)
        if agreement := _agreement(sample, columns, groups, records, is_twinned):
            yield agreement


def _with_fixed(sample: Sample, anchor: list[int], usable: list[int]) -> list[int]:
    """The anchor, what it fixes, and what those fix together, as a price and a total do the number of items."""
    first = sorted({*anchor, *set(sample.fixed_with(anchor)).intersection(usable)})
    if len(first) == len(anchor):
        return first
    return sorted({*first, *set(sample.fixed_with(first)).intersection(usable)})


def _anchors(sample: Sample, usable: list[int]) -> Iterator[tuple[list[int], bool]]:
    """Sets of columns on which few strangers agree, and whether each is a random one."""
    finest = sorted(usable, key=lambda column: sample.chances[column])[:MAX_ANCHORS]
    fine = [column for column in finest if sample.is_sparse(column)]
    yield from (([column], False) for column in fine)
    yield from ((list(pair), False) for pair in combinations(fine[:_PAIRED_ANCHORS], 2))
    yield usable, False
    rng = np.random.default_rng(0)
    for _ in range(_RANDOM_ANCHORS):
        shuffled = rng.permutation(usable)
        bits = np.cumsum(-np.log2(sample.chances[shuffled]))
        yield shuffled[: np.searchsorted(bits, np.log2(len(sample.rows)) + SPARE_BITS) + 1].tolist(), True


def _beyond_chance(sample: Sample, columns: list[int]) -> Agreement | None:
    groups = sample.groups(columns)
    records, is_twinned = _records(sample, columns, groups)
    # Leaving columns out only adds near misses, so most sets can be dismissed before they are sorted out.
    if not is_twinned.any() or is_chance(sample, columns, records, int(is_twinned.sum())):
        return None
    return _agreement(sample, columns, groups, records, is_twinned)


def _records(sample: Sample, columns: list[int], groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each group, and whether it is twinned."""
    records, last = ends_of_groups(groups)
    is_twinned = records != last
    is_twinned[is_twinned] = is_telling(sample, columns, records[is_twinned])
    return records, is_twinned


def _agreement(
    sample: Sample, columns: list[int], groups: np.ndarray, records: np.ndarray, is_twinned: np.ndarray
) -> Agreement | None:
    if not is_twinned.any() or len(records) < MIN_LEVELS / 2:
        return None
    facts = sample.facts(groups, _underived(sample, columns, records[:_MAX_RECORDS]))
    if _are_in_step(sample, facts, records[is_twinned][:_MAX_RECORDS]):
        facts = sample.facts(groups, facts.fine[:1])
    return Agreement(groups, records, is_twinned, facts._replace(fixed=columns))


def _are_in_step(sample: Sample, facts: Facts, twinned: np.ndarray) -> bool:
    """Whether one figure gives all the twins' facts, as an income does a fixed fee's share of it."""
    if len(facts.fine) < 2 or facts.separate != facts.fine or len(twinned) < MIN_LEVELS / 2:
        return False
    ranks = np.array([sample.ranks(column, twinned) for column in facts.fine])
    directions = np.sign(np.diff(ranks[:, ranks[0].argsort()]))
    return bool(np.all(np.abs(directions.mean(axis=1)) > _IN_STEP))


def exact_groups(sample: Sample, columns: list[int]) -> np.ndarray:
    """Of all the table's rows: each one's record, or -1 if it holds too little to tell."""
    groups = label_columns(np.array([sample.profiles[column].codes for column in columns]))
    blank = groups[sample.rows[~is_telling(sample, columns)]]
    return np.where(np.isin(groups, blank), -1, groups)


def leading_figures(sample: Sample, facts: Facts) -> list[int]:
    """The exact facts that fix all the others, the finest first."""
    figures = filter(sample.is_sparse, facts.fine)
    return [column for column in figures if {column, *sample.fixed_with([column])}.issuperset(facts.separate)]


def led_groups(sample: Sample, facts: Facts, lead: int, names: Iterable[np.ndarray] = ()) -> np.ndarray:
    """Of all the table's rows, by one figure, so that a null or a slip in another column hides no row.

    Where it is null or zero, rows go by the party's `names`, then its other figures, then its other facts.
    """
    figure = sample.profiles[lead]
    groups = figure.factors.spread(np.where(figure.amounts == 0, -1, np.arange(len(figure.labels))), -1)
    groups = filled_in(groups, chain(names, sample.figures(facts)))
    rest = exact_groups(sample, [column for column in facts.fixed if column != lead])
    return np.where((groups < 0) & (rest >= 0), groups.max() + 1 + rest, groups)


def is_chance(sample: Sample, columns: list[int], records: np.ndarray, n_twinned: int) -> bool:
    """Whether the records that differ in just one column are so many that some were bound to agree in it too."""
    total = sample.joint(columns).take(records)
    for column in sorted(columns, key=lambda column: -sample.chances[column]):
        chance = collision_chance(sample.codes[column].take(records) + 1)
        others = total - sample.hashes[column].take(records)
        n_near_misses = count_ties(others.view(np.int64).astype(float))
        if n_near_misses * min(_EXCESS * chance, _ISOLATION) > n_twinned:
            return True
    return False


def twins_are_chance(sample: Sample, agreement: Agreement) -> bool:
    """`is_chance`, going by the separate facts alone."""
    _, records, is_twinned, facts = agreement
    return len(facts.separate) > 1 and is_chance(sample, facts.separate, records, int(is_twinned.sum()))


def twins_are_ordinary(sample: Sample, agreement: Agreement) -> bool:
    """Strangers meet on popular values, as on a loan of 10,000 over three years. Anyone may come twice."""
    is_twinned = agreement.is_twinned
    sizes = np.bincount(is_twinned, minlength=2)
    if sizes.min() < 2:
        return False
    codes = sample.codes[agreement.facts.fixed][:, agreement.records] + 1
    popularity = np.sum([np.log(np.bincount(one)[one]) for one in codes], 0)
    margin = max(_ORDINARY, 3 * np.sqrt((1 / sizes).sum())) * popularity.std()
    return bool(popularity[is_twinned].mean() - popularity[~is_twinned].mean() > margin)


def _underived(sample: Sample, columns: list[int], records: np.ndarray) -> list[int]:
    kept = []
    n_numbers = 0
    directions = np.empty(
        (0, len(records))
    )  # orthonormal, and spanning the ranks of the numbers that are kept
    for column in sorted(columns, key=lambda column: -sample.chances[column]):
        if sample.profiles[column].sdtype == "numerical":
            own = sample.ranks(column, records) - (len(records) + 1) / 2
            misses = own - directions @ own @ directions
            unexplained = misses @ misses
            if len(records) > 4 * (1 + n_numbers) and unexplained < (1 - _DERIVED) * (own @ own):
                continue
            n_numbers += 1
            if unexplained > 1e-9 * (own @ own):
                directions = np.vstack([directions, misses / unexplained**0.5])
        kept.append(column)
    return kept


def is_telling(sample: Sample, columns: list[int], rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Whether each of the rows holds something in a good part of `columns`. Strangers agree on nulls and zeros."""
    is_blank = sample.codes[:, rows][columns] < 0
    for blanks, column in zip(is_blank, columns, strict=True):
        if sample.profiles[column].sdtype == "numerical":
            blanks |= sample.amounts(column)[rows] == 0
    bits = np.log2(sample.n_values[columns] + sample.has_null[columns])
    return bits @ ~is_blank > bits.sum() / 3
