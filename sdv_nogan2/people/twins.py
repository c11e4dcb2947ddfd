"""Find rows that agree too well to be different people, in a table where no column names them.

Rows that agree by chance come with many more that miss by one column, or by a hair. The rows of one person do not.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from sdv_nogan2.columns.hints import Hint
from sdv_nogan2.columns.order_statistics import count_ties
from sdv_nogan2.fingerprints import cell_fingerprints
from sdv_nogan2.nogan2.units import MIN_GROUP
from sdv_nogan2.people.facts import Facts, Sample, collision_chance, count_values, ends_of_groups

MIN_LEVELS = 20
CROWD = 60
"""A larger group is likelier a product's sales, or a town's people, than a person's visits."""

_MAX_ANCHORS, _PAIRED_ANCHORS, _RANDOM_ANCHORS = 30, 4, 8
_SPARE_BITS = 3
"""Beyond those that could number the rows. Strangers then seldom agree."""

_EXCESS, _ISOLATION = 50, 3
"""How many times as many twins there must be as the near misses would lead one to expect, or else as near misses."""

_ORDINARY = 0.4
"""Standard deviations by which twinned records may hold commoner values than the others."""

_DERIVED = 0.8
"""A number of which coarser ones explain this much, as an amount and a rate do an instalment, is no further fact."""

_MIN_COARSE_BITS, _MIN_COARSE_FACTS = 1.5, 4
_SMALL_GROUP = 15
_MAX_RECORDS = 2000


def find_twins(sample: Sample, usable: list[int]) -> Facts | None:
    """The `usable` columns on which a person's rows agree, if there are such rows."""
    n_rows = len(sample.rows)
    has_repeats = sample.chances * n_rows * (n_rows - 1) > 2
    usable = [column for column in usable if has_repeats[column] and sample.chances[column] < 1]
    for calendar in [
        column for column in usable if sample.profiles[column].is_date and not _is_sparse(sample, column)
    ]:
        # Rows agree on the weather because they agree on the day.
        of_days = set(sample.fixed_by(sample.codes[calendar])) - {calendar}
        usable = [column for column in usable if column not in of_days]
    if len(usable) < 2 or n_rows < MIN_LEVELS:
        return None
    hashes = cell_fingerprints(sample.codes)
    best, tried = None, set()
    for anchor, is_random in _anchors(sample, usable):
        groups = sample.codes[anchor[0]] if len(anchor) == 1 else pd.factorize(_joint(hashes, anchor))[0]
        columns = sorted({*anchor, *set(sample.fixed_by(groups)).intersection(usable)})
        is_barren = len(columns) == len(anchor) and (is_random or len(anchor) == 1)
        if not is_barren and tuple(columns) not in tried:
            tried.add(tuple(columns))
            groups = groups if len(columns) == len(anchor) else pd.factorize(_joint(hashes, columns))[0]
            facts = _judge(sample, hashes, columns, groups)
            if facts and (best is None or len(facts.separate) > len(best.separate)):
                best = facts
    return best


def _joint(hashes: np.ndarray, columns: list[int]) -> np.ndarray:
    total = np.zeros(hashes.shape[1], np.uint64)
    for column in columns:
        total += hashes[column]
    return total


def _anchors(sample: Sample, usable: list[int]) -> Iterator[tuple[list[int], bool]]:
    """Sets of columns on which few strangers agree, and whether each is a random one."""
    finest = sorted(usable, key=lambda column: sample.chances[column])[:_MAX_ANCHORS]
    fine = [column for column in finest if _is_sparse(sample, column)]
    yield from (([column], False) for column in fine)
    yield from ((list(pair), False) for pair in combinations(fine[:_PAIRED_ANCHORS], 2))
    yield usable, False
    rng = np.random.default_rng(0)
    for _ in range(_RANDOM_ANCHORS):
        shuffled = rng.permutation(usable)
        bits = np.cumsum(-np.log2(sample.chances[shuffled]))
        yield shuffled[: np.searchsorted(bits, np.log2(len(sample.rows)) + _SPARE_BITS) + 1].tolist(), True


def _is_sparse(sample: Sample, column: int) -> bool:
    """Many values, far apart. Ages, years or days that fill their range are each shared by strangers."""
    profile = sample.profiles[column]
    if not profile.is_quantity or profile.is_of_things or sample.n_values[column] <= MIN_LEVELS / 2:
        return False
    gaps = _gaps(sample.amounts(column))
    return len(gaps) > 0 and bool(np.mean(gaps < 1.2 * gaps.min()) < 0.5)


def _gaps(values: np.ndarray) -> np.ndarray:
    return np.diff(np.unique(values[np.isfinite(values)]))


def _judge(sample: Sample, hashes: np.ndarray, columns: list[int], groups: np.ndarray) -> Facts | None:
    """A *record* is a distinct combination of `columns`, and is *twinned* if several rows have it."""
    records, last = ends_of_groups(groups)
    is_twinned = records != last
    is_twinned[is_twinned] = is_telling(sample, columns, records[is_twinned])
    n_twinned = int(is_twinned.sum())
    # Leaving columns out only adds near misses, so most sets can be dismissed before they are sorted out.
    if (
        not n_twinned
        or len(records) < MIN_LEVELS / 2
        or _is_chance(sample, hashes, columns, records, n_twinned)
    ):
        return None
    facts = sample.facts(groups, _underived(sample, columns, records[:_MAX_RECORDS]))._replace(fixed=columns)
    if len(facts.separate) < 2 or _is_chance(sample, hashes, facts.separate, records, n_twinned):
        return None
    sizes = np.bincount(groups)[groups]
    # So many rows share their county's figures, but no birthday.
    is_crowd = np.median(sizes) > CROWD and facts.weight == len(facts.fine)
    # And the rows of one scheduled flight share its number.
    is_a_thing = facts.weight == len(facts.fine) and any(
        sample.profiles[column].hint is Hint.THING
        and count_values(sample.codes[column]) > max(len(records) / 20, 100)
        for column in columns
    )
    if is_crowd or is_a_thing or _twins_are_ordinary(sample, columns, records, is_twinned):
        return None
    if len(facts.fine) >= 2:
        return facts if n_twinned > _count_close_pairs(sample, facts.fine, records) else None
    coarse = [column for column in facts.separate if column not in facts.fine]
    bits = -sum(np.log2(collision_chance(sample.codes[column, records])) for column in coarse)
    if n_twinned < MIN_LEVELS / 2:
        return None
    if len(coarse) >= _MIN_COARSE_FACTS and (facts.fine or bits > np.log2(len(records)) + 2 * _SPARE_BITS):
        return facts
    if len(coarse) >= _MIN_COARSE_FACTS and n_twinned > 0.9 * len(records):
        return facts
    # One fine fact and little else could be a product's price. It is a person's if it recurs, but not in crowds.
    recurs = np.mean(sizes >= MIN_GROUP) > 0.05 and np.median(sizes) <= _SMALL_GROUP
    is_sparse = bool(facts.fine) and _is_sparse(sample, facts.fine[0])
    # A route's distance follows from its two ends.
    is_looked_up = len(pd.unique(_joint(hashes, coarse)[records])) > 0.9 * len(records)
    return (
        facts
        if is_sparse and not is_looked_up and (facts.weight >= 2 or recurs and bits >= _MIN_COARSE_BITS)
        else None
    )


def _is_chance(
    sample: Sample, hashes: np.ndarray, columns: list[int], records: np.ndarray, n_twinned: int
) -> bool:
    """Whether the records that differ in just one column are so many that some were bound to agree in it too."""
    total = _joint(hashes, columns).take(records)
    for column in sorted(columns, key=lambda column: -sample.chances[column]):
        chance = collision_chance(sample.codes[column].take(records) + 1)
        n_near_misses = count_ties((total - hashes[column].take(records)).view(np.int64).astype(float))
        if n_near_misses * min(_EXCESS * chance, _ISOLATION) > n_twinned:
            return True
    return False


def _twins_are_ordinary(
    sample: Sample, columns: list[int], records: np.ndarray, is_twinned: np.ndarray
) -> bool:
    """Strangers meet on popular values, as on a loan of 10,000 over three years. Anyone may come twice."""
    sizes = np.bincount(is_twinned, minlength=2)
    if sizes.min() < 2:
        return False
    codes = sample.codes[columns][:, records] + 1
    popularity = np.sum([np.log(np.bincount(one)[one]) for one in codes], 0)
    margin = max(_ORDINARY, 3 * np.sqrt((1 / sizes).sum())) * popularity.std()
    return bool(popularity[is_twinned].mean() - popularity[~is_twinned].mean() > margin)


def _underived(sample: Sample, columns: list[int], records: np.ndarray) -> list[int]:
    kept, ranks = [], [np.ones(len(records))]
    for column in sorted(columns, key=lambda column: -sample.chances[column]):
        if sample.profiles[column].sdtype == "numerical":
            own = sample.ranks(column, records)
            misses = own - np.transpose(ranks) @ np.linalg.lstsq(np.transpose(ranks), own, rcond=None)[0]
            if len(records) > 4 * len(ranks) and misses.var() < (1 - _DERIVED) * own.var():
                continue
            ranks.append(own)
        kept.append(column)
    return kept


def _count_close_pairs(sample: Sample, fine: list[int], records: np.ndarray) -> int:
    """Records within a few ticks of the next in every fine column. Points on a curve meet by chance as well."""
    values = np.array([sample.amounts(column)[records] for column in fine])
    values = values[:, np.lexsort(values[::-1])]
    ticks = np.array([_gaps(one).min(initial=np.inf) for one in values])[:, None]
    steps = [np.abs(values[:, apart:] - values[:, :-apart]) / ticks for apart in (1, 2, 3)]
    return sum(int(np.count_nonzero((step < 3.5).all(0) & step.any(0))) for step in steps)


def is_telling(sample: Sample, columns: list[int], rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Whether each of the rows holds something in a good part of `columns`. Strangers agree on nulls and zeros."""
    is_blank = sample.codes[:, rows][columns] < 0
    for blanks, column in zip(is_blank, columns, strict=True):
        if sample.profiles[column].sdtype == "numerical":
            blanks |= sample.amounts(column)[rows] == 0
    bits = np.log2(sample.n_values[columns] + sample.has_null[columns])
    return bits @ ~is_blank > bits.sum() / 3
