"""Lookups that may have exceptions: on two columns, as a route's distance, or on one column of many labels."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.engine.dependence import NO_ROW, is_shared, measure_dependence
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.formulas import Formula
from sdv_nogan2.rules.helpers import add_exception, add_marker
from sdv_nogan2.rules.lookups.followers import RowPairs, find_followers
from sdv_nogan2.rules.lookups.keys import CombinationKey, LabelKey, LookupKey
from sdv_nogan2.rules.lookups.rule import Lookup
from sdv_nogan2.rules.lookups.tabulation import Tabulation, covers_enough, tabulate
from sdv_nogan2.rules.training_table import TrainingTable

_SEARCH_ROWS = 5000
_MOST_KEYS = 20

_MANY_LABELS = 60
"""Of a single key. The chain learns a rule on one column of few labels by itself."""

_FEWEST_VALUES = 8
"""Of a column that two keys fix, for the same reason."""

_AGREEMENT = 0.75
_AGREEMENT_OF_PAIRS = 0.95

_SECOND_KEY_GAIN = 5
"""Two keys must leave this many times fewer disagreements than either does alone."""

_FEWEST_AGREEING = 40
"""Pairs of rows. A table that fewer bear out has about an entry for each row, and would copy the rows."""

_USUAL_SHARE = 0.2
"""A value that so many rows have, such as 0, agrees under any keys."""


class _Found(NamedTuple):
    keys: list[int]
    dependent: int
    agreement: float


def find_near_lookups(training: TrainingTable) -> None:
    search = _NearLookupSearch(training)
    found = [one for key in search.first_keys() for one in search.on_key(key)]
    found.sort(key=lambda one: (-round(one.agreement, 2), search.sizes[one.dependent]))
    for keys, dependent, _ in found:
        if training.may_give(keys, dependent):
            _add_lookup(training, keys, dependent)


class _NearLookupSearch:
    def __init__(self, training: TrainingTable) -> None:
        self.training = training
        self.codes = training.codes[:, :_SEARCH_ROWS]
        self.units = training.units.take(np.arange(self.codes.shape[1]))
        self.sizes = self.codes.max(1, initial=0)
        self.may_be_key = np.array([not codec.marginal.is_range.any() for codec in training.codecs], bool)
        self.may_be_key[len(training.columns) :] = False

        tallies = [np.bincount(codes)[1:] for codes in self.codes]
        self.chances = np.array([counts @ counts / max(counts.sum(), 1) ** 2 for counts in tallies])
        """For each column, how often two rows that have a value have the same."""
        remainders = [rule.remainder for rule in training.rules if isinstance(rule, Formula)]
        wanted = [
            j for j in (*range(training.n_own), *remainders) if j is not None and training.may_compute(j)
        ]
        self.dependents = [column for column in wanted if self.chances[column] < 0.5]

    def first_keys(self) -> list[int]:
        """Those with the most labels."""
        by_size = np.argsort(-self.sizes, kind="stable").tolist()
        return [key for key in by_size if self.may_be_key[key] and self.sizes[key] >= MIN_GROUP][:_MOST_KEYS]

    def on_key(self, key: int) -> Iterator[_Found]:
        keys = self.codes[key] - 1
        pairs = RowPairs.of(keys, self.units)
        are_present, agree = pairs.compare(self.codes)
        n_agreeing = np.count_nonzero(agree, axis=1)
        shares = n_agreeing / np.maximum(np.count_nonzero(are_present, axis=1), 1)
        is_related = (n_agreeing >= _FEWEST_AGREEING) & (shares - self.chances > 0.05 * (1 - self.chances))
        related = [column for column in self.dependents if is_related[column] and column != key]

        unpaired = []
        for column in related:
            is_telling = are_present[column] & self._is_unusual(column)[pairs.later]
            paired = self._with_a_second_key(key, column, agree[:, is_telling], 1 - shares[column])
            if paired:
                yield paired
            elif self.sizes[key] >= max(_MANY_LABELS, self.sizes[column]):
                unpaired.append(column)
        if unpaired:
            for column, dependence in find_followers(
                keys, self.codes, unpaired, self.units, _AGREEMENT
            ).items():
                yield _Found([key], column, dependence.agreement)

    def _is_unusual(self, column: int) -> np.ndarray:
        codes = self.codes[column]
        return np.bincount(codes)[codes] <= _USUAL_SHARE * len(codes)

    def _with_a_second_key(self, key: int, column: int, agree: np.ndarray, differing: float) -> _Found | None:
        """`agree` is (columns, pairs of rows with the same first key).

        `differing` is the share of such pairs in which the column differs.
        """
        if self.sizes[column] < _FEWEST_VALUES:
            return None
        n_both = np.count_nonzero(agree & agree[column], axis=1)
        agreements = (n_both + 1) / (np.count_nonzero(agree, axis=1) + 2)
        may_be_second = self.may_be_key & (self.sizes <= self.sizes[key]) & (n_both >= _FEWEST_AGREEING)
        may_be_second &= (agreements >= _AGREEMENT_OF_PAIRS) & (1 - agreements < differing / _SECOND_KEY_GAIN)
        seconds = np.flatnonzero(may_be_second)
        for second in seconds[np.argsort(-agreements[seconds], kind="stable")].tolist():
            if second == key or self.training.depends_on([second], column):
                continue
            if self._needs_both(key, second, column):
                return _Found([key, second], column, agreements[second])
        return None

    def _needs_both(self, key: int, second: int, column: int) -> bool:
        """Whether the two fix the column, and the second does not by itself."""
        values = self.codes[column] - 1
        if measure_dependence(self.codes[second] - 1, values, self.units).agreement >= 0.9:
            return False
        members = self.codes[[key, second]]
        both = np.where(members.all(0), label_columns(members), -1)
        return measure_dependence(both, values, self.units).holds(_AGREEMENT)


def _add_lookup(training: TrainingTable, members: list[int], dependent: int) -> None:
    """A value that too few units hold is an exception, wherever it comes."""
    values = training.codes[dependent]
    key, table = _tabulate(training, members, dependent)
    has_keys = np.all(training.codes[members], axis=0)
    applies = has_keys & (values > 0)
    if not applies.any() or not covers_enough(has_keys, values):
        return
    share = float(1 - table.is_missed[applies].mean())
    if share < _AGREEMENT:
        return

    marker = add_marker(training, dependent, table.is_hole)
    exception = add_exception(training, dependent, table.is_missed)
    codecs = {column: training.codecs[column] for column in (dependent, exception) if column is not None}
    segments = table.segments(training.positions[dependent])
    lookup = Lookup(
        key, dependent, segments, MIN_GROUP, marker=marker, exception=exception, share=share, codecs=codecs
    )
    if isinstance(codecs[dependent], QuantityCodec):
        amounts = np.where(table.examples == NO_ROW, np.nan, training.amounts(dependent)[table.examples])
        lookup = replace(lookup, amounts=amounts)
    training.rules.append(lookup)


def _tabulate(training: TrainingTable, members: list[int], dependent: int) -> tuple[LookupKey, Tabulation]:
    values = training.codes[dependent]
    is_passed = is_shared(values, training.units)
    segments = np.array([training.positions[member] for member in members]).astype(np.intp)
    first = training.codecs[members[0]]
    if len(members) == 1:
        table = tabulate(segments[0], len(first.marginal), values, training.units, is_passed)
        if isinstance(first, QuantityCodec):
            table = table.with_neighbours()
        return LabelKey(members[0]), table

    combinations = label_columns(segments)
    table = tabulate(combinations, combinations.max() + 1, values, training.units, is_passed)
    # By size and then by key, so that the order of the rows does not show, and the commonest combination leads.
    by_size = np.argsort(-training.units.count(combinations), kind="stable")
    examples = table.examples[by_size]
    examples = examples[examples != NO_ROW]
    listed = segments[:, examples]
    if isinstance(first, QuantityCodec) and len(examples):
        # A smoothed key can take a value that no row has. It follows its neighbour.
        unseen = np.setdiff1d(np.arange(first.has_null, len(first.marginal)), segments[0])
        seen, leading = np.unique(listed[0], return_index=True)
        borrowed = examples[leading[np.searchsorted(seen, unseen).clip(max=len(seen) - 1)]]
        listed = np.hstack([listed, np.vstack([unseen, segments[1:, borrowed]])])
        examples = np.append(examples, borrowed)
    return CombinationKey(members, listed), table._replace(examples=examples)
