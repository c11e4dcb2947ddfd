"""What stays the same across the rows of a group, and how much of that is separate facts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.order_statistics import ranks, tally
from sdv_nogan2.columns.people.profile import MIN_LEVELS, Profile
from sdv_nogan2.common.fingerprints import cell_fingerprints
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.units import MIN_GROUP

_MAX_CELLS = 1_000_000
_MIN_ROWS = 10_000
_MAX_ROWS = 100_000
_MAX_GROUPS = 2000
_MANY_PAIRS = 20
_FIXED = 0.8
_SMOOTH = 0.6
"""Agreement beyond chance (Cohen's kappa): of a group's rows, and of groups that are neighbours in a number."""

_EVIDENCE = 12.0
"""Nats by which the agreement must be unlikely."""

LONG_LIST = 50
"""So many labels are seldom offered as a list of answers."""

CROWD = 60
"""A larger group is likelier a product's sales, or a town's people, than a person's visits."""

_FINE_VALUES = 100
_NEARLY_ALL = 0.9


class Facts(NamedTuple):
    """The columns that a grouping fixes."""

    fixed: list[int]
    separate: list[int]  # those of them that follow from no other
    fine: list[int]  # those of these that are numbers or dates which few groups share
    weight: int  # the fine ones, a date counting twice: things have prices, but people have birthdays


NO_FACTS = Facts([], [], [], 0)


class Sample:
    """Random rows of the columns that could hold facts, as codes."""

    def __init__(self, profiles: Sequence[Profile], rows: np.ndarray) -> None:
        size = int(np.clip(_MAX_CELLS // max(len(profiles), 1), _MIN_ROWS, _MAX_ROWS))
        self.profiles = profiles
        self.rows = (
            rows if len(rows) <= size else np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
        )
        parts = [profile.at(self.rows) for profile in profiles]
        factors = [factors for _, factors in parts]
        codes = [one.renumbered() - 1 for one in factors]
        self.codes = np.array(codes, np.int32).reshape(len(codes), len(self.rows))
        self.n_values = self.codes.max(1, initial=-1) + 1
        self.has_null = self.codes.min(1, initial=0) < 0
        self.chances = np.array([*map(collision_chance, self.codes)])
        """The probability that two rows agree, where neither is null."""
        self.amounts = cache(lambda column: factors[column].spread(parts[column][0].amounts, np.nan))
        self._gaps: dict[int, np.ndarray] = {}
        self._fullness: dict[int, float] = {}
        self.agreements: dict[tuple[int, ...], Any] = {}
        """What each set of columns was found to be, since the searches for the unit and for secrets try many alike."""
        self._fixed: dict[tuple[int, ...], list[int]] = {}

    @cached_property
    def hashes(self) -> np.ndarray:
        return cell_fingerprints(self.codes)

    def joint(self, columns: Sequence[int]) -> np.ndarray:
        """A hash of each row's values in these columns."""
        total = np.zeros(len(self.rows), np.uint64)
        for column in columns:
            total += self.hashes[column]
        return total

    def groups(self, columns: Sequence[int]) -> np.ndarray:
        """A number for each combination of values. In a single column, a null is in no group."""
        return self.codes[columns[0]] if len(columns) == 1 else pd.factorize(self.joint(columns))[0]

    def fixed_with(self, columns: Sequence[int]) -> list[int]:
        """The columns on which rows agree if they agree on these."""
        if tuple(columns) not in self._fixed:
            self._fixed[tuple(columns)] = self.fixed_by(self.groups(columns))
        return self._fixed[tuple(columns)]

    def fixed_by(self, groups: np.ndarray) -> list[int]:
        """The columns on which each group's first and last rows agree. A negative group is none."""
        first, last = ends_of_groups(groups)
        pairs = np.flatnonzero(first != last)
        if not len(pairs):
            return []
        pairs = pairs[:: len(pairs) // _MAX_GROUPS + 1]
        first = first[pairs]
        last = last[pairs]
        if len(pairs) < _MANY_PAIRS and groups.max(initial=0) < _MANY_PAIRS:
            # A few large groups have more to show than one pair each.
            members = [np.flatnonzero(groups == group) for group in groups[first]]
            members = [rows[:: len(rows) // (4 * _MANY_PAIRS) + 1] for rows in members]
            first = np.concatenate([rows[: len(rows) // 2] for rows in members])
            last = np.concatenate([rows[len(rows) - len(rows) // 2 :] for rows in members])
        first = self.codes.take(first, 1)
        last = self.codes.take(last, 1)
        present = (first >= 0) & (last >= 0)
        n_pairs = present.sum(1)
        n_agreeing = (present & (first == last)).sum(1)

        def is_fixed(columns: Any, chances: Any) -> Any:
            is_usual = n_agreeing[columns] >= n_pairs[columns] * (chances + _FIXED * (1 - chances))
            return is_usual & (-np.log(chances) * n_agreeing[columns] >= _EVIDENCE)

        # The groups that have pairs may be more alike than rows at large.
        return [
            column
            for column in np.flatnonzero(is_fixed(slice(None), self.chances)).tolist()
            if len(pairs) < _MANY_PAIRS or is_fixed(column, collision_chance(first[column]))
        ]

    def facts_of(self, groups: np.ndarray, owners: Sequence[Profile], is_measure: bool = False) -> Facts:
        """What the `owners` fix, given every row's group. What merely rises with a measure is no fact about anyone."""
        groups = groups[self.rows]
        own = [column for column, profile in enumerate(self.profiles) if profile in owners]
        fixed = [column for column in self.fixed_by(groups) if column not in own]
        if fixed and is_measure:
            rows = ends_of_groups(groups)[0][:_MAX_GROUPS]
            fixed = [column for column in fixed if not self._follows(column, own[0], rows)]
        return self.facts(groups, fixed) if fixed else NO_FACTS

    def figures(self, facts: Facts) -> Iterator[np.ndarray]:
        """For all of the table's rows, the codes of each fact that is exact enough to tell whose row it is."""
        return (self.profiles[column].codes for column in facts.fine if self.is_sparse(column))

    def is_sparse(self, column: int) -> bool:
        """Many values, far apart. Ages, years or days that fill their range are each shared by strangers."""
        if not self.profiles[column].is_quantity or self.n_values[column] <= 2 * MIN_GROUP:
            return False
        return self.fullness(column) < 0.5

    def gaps(self, column: int) -> np.ndarray:
        """Between a quantity's neighbouring values."""
        if column not in self._gaps:
            amounts = self.amounts(column)
            self._gaps[column] = np.diff(tally(amounts[np.isfinite(amounts)])[0])
        return self._gaps[column]

    def fullness(self, column: int) -> float:
        """The share of a quantity's values that are followed by the very next one. Months differ in length."""
        gaps = self.gaps(column)
        if not len(gaps):
            return 1.0
        if column not in self._fullness:
            self._fullness[column] = float(np.mean(gaps < 1.2 * self.step(column)))
        return self._fullness[column]

    def step(self, column: int) -> float:
        """A short gap, but not the shortest, since a few values may have been written with more digits."""
        gaps = self.gaps(column)
        return float(np.partition(gaps, len(gaps) // 10)[len(gaps) // 10]) if len(gaps) else np.inf

    def listed(self, columns: Sequence[int]) -> str:
        names = [self.profiles[column].name for column in columns]
        return ", ".join(names[:4]) + f" and {len(names) - 4} more" * (len(names) > 4)

    def ranks(self, column: int, rows: np.ndarray) -> np.ndarray:
        return ranks(self.amounts(column)[rows])

    def facts(self, groups: np.ndarray, columns: Sequence[int]) -> Facts:
        """Sort out `columns`, which the groups fix. Of two that say the same, the finer is kept."""
        first, last = ends_of_groups(groups)
        rows = first[np.argsort(first == last, kind="stable")[:_MAX_GROUPS]]
        n_values = {column: count_values(self.codes[column, rows]) for column in columns}
        is_fine = {
            column: self.profiles[column].is_figure
            and n_values[column] >= max(min(len(rows) / 2, _FINE_VALUES), min(len(rows), 4), 2)
            for column in columns
        }
        separate: list[int] = []
        for column in sorted(columns, key=lambda column: (not is_fine[column], -n_values[column])):
            is_synonym = not self.profiles[column].is_figure and n_values[column] > 0.9 * len(rows)
            if (
                n_values[column] > 1
                and not is_synonym
                and not any(self._follows(column, one, rows, is_fine[column]) for one in separate[:8])
            ):
                separate.append(column)
        fine = [column for column in separate if is_fine[column]]
        return Facts(list(columns), separate, fine, sum(1 + self.profiles[column].is_date for column in fine))

    def _follows(self, column: int, other: int, rows: np.ndarray, is_fine: bool = False) -> bool:
        """Whether groups that are alike in `other` are alike in `column`, as with a date and its month."""
        if self.has_null[column] or self.has_null[other]:
            rows = rows[np.minimum(self.codes[column][rows], self.codes[other][rows]) >= 0]
        if not len(rows):
            return False
        codes = self.codes[column][rows]
        others = self.codes[other][rows]
        parts = self.profiles[other].calendar_parts(self.rows[rows]) if self.profiles[other].is_date else []
        # Two fine columns match one to one whether or not either follows from the other.
        own = [] if is_fine else [others]
        if any(_is_function(keys, codes) for keys in (*own, *parts)):
            return True
        if not self.profiles[other].is_ordered:
            return False
        first = ends_of_groups(others)[0]
        if len(first) < 4:
            return False
        in_order = first[np.argsort(self.amounts(other)[rows[first]])]
        if not self.profiles[column].is_quantity:
            shares = np.bincount(codes + 1) / len(codes)
            return _are_bands(codes[in_order], float(1 - shares @ shares))
        ranks = self.ranks(column, rows[in_order])
        by_chance = np.abs(ranks - ranks[_shuffled_places(len(ranks))]).sum() / len(ranks)
        return bool(np.abs(ranks[1:] - ranks[:-1]).sum() / (len(ranks) - 1) <= (1 - _SMOOTH) * by_chance)


@lru_cache
def _shuffled_places(n_places: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(n_places)


def _are_bands(codes: np.ndarray, chance_of_change: float) -> bool:
    """Whether codes come in runs along some number, or at least each keeps to a narrow stretch of it."""
    if np.count_nonzero(codes[1:] != codes[:-1]) / (len(codes) - 1) < (1 - _SMOOTH) * chance_of_change:
        return True
    places = np.arange(len(codes))
    sizes = np.bincount(codes)
    n_repeats = len(codes) - np.count_nonzero(sizes)
    if n_repeats < MIN_LEVELS / 2:
        return False
    offsets = places - np.bincount(codes, places)[codes] / sizes[codes]
    variance_of_places = (len(codes) ** 2 - 1) / 12
    return bool(offsets @ offsets < (1 - _NEARLY_ALL) * n_repeats * variance_of_places)


def _is_function(keys: np.ndarray, codes: np.ndarray) -> bool:
    """Whether repeated keys nearly always come with the same code."""
    sizes = np.bincount(keys + 1)
    n_keys = np.count_nonzero(sizes)
    if len(keys) - n_keys < _MANY_PAIRS / 2:
        return False
    by_chance = (1 - collision_chance(codes + 1)) * np.minimum(
        sizes[sizes > 0] - 1, count_values(codes) / 2
    ).sum()
    n_pairs = len(tally(keys.astype(np.int64) * (codes.max() + 2) + codes)[0])
    return bool(n_pairs - n_keys <= (1 - _FIXED) * by_chance)


def count_values(codes: np.ndarray) -> int:
    """The null, -1, is one of them."""
    return int(np.count_nonzero(np.bincount(codes + 1)))


def count_parties(groups: np.ndarray) -> int:
    """A row that is in no group is a party of its own."""
    return count_values(groups[groups >= 0]) + int(np.count_nonzero(groups < 0))


def collision_chance(codes: np.ndarray) -> float:
    """The probability that two codes, neither negative, are the same."""
    counts = np.bincount(codes + 1, minlength=1)[1:]
    total = int(counts.sum())
    return (int(counts @ counts) - total + 1) / (total * (total - 1) + 1)


def typical_size(groups: np.ndarray) -> float:
    """The size of the median row's group."""
    present = groups[groups >= 0]
    return float(np.median(np.bincount(present)[present])) if len(present) else 0.0


def ends_of_groups(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row and the last row of each group."""
    first, last = np.full((2, groups.max(initial=-1) + 2), -1)
    groups, rows = groups.astype(np.intp, copy=False), np.arange(len(groups))
    first[groups[::-1]] = rows[::-1]
    last[groups] = rows
    is_used = last[:-1] >= 0
    return first[:-1][is_used], last[:-1][is_used]


def is_nested(finer: np.ndarray, coarser: np.ndarray) -> bool:
    """Whether nearly every group of `finer` lies within one of `coarser`, in the rows that have both."""
    both = (finer >= 0) & (coarser >= 0)
    first, last = ends_of_groups(finer[both])
    pairs = first != last
    return not pairs.any() or bool(
        np.mean(coarser[both][first[pairs]] == coarser[both][last[pairs]]) >= _NEARLY_ALL
    )


def filled_in(groups: np.ndarray, others: Iterable[np.ndarray]) -> np.ndarray:
    """Rows that are in no group go by another name of the same party, such as its phone number."""
    for other in others:
        if (groups >= 0).all():
            break
        if is_nested(other, groups) or is_alias(other, groups):
            implied = groups.max() + 1 + np.arange(max(other.max(), 0) + 1)
            both = (groups >= 0) & (other >= 0)
            implied[other[both]] = groups[both]
            groups = np.where((groups < 0) & (other >= 0), implied[other], groups)
    return groups


def is_alias(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two groupings are nearly the same, as are people's ids and their names."""
    both = (first >= 0) & (second >= 0)
    sizes = [len(ends_of_groups(groups[both])[0]) for groups in (first, second)]
    is_close = 0 < _NEARLY_ALL * max(sizes) <= min(sizes)
    return is_close and min(sizes) >= _NEARLY_ALL * (
        label_columns(np.array([first, second])[:, both]).max() + 1
    )
