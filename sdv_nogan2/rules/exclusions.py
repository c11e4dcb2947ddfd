"""Kinds of value of two columns that no real row has together, as a wage with no hours of work.

All pairs of the table's own columns are searched at once, whether they will be drawn or computed.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine.counts.bans import MAX_STATES, Bans
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.dummies import add_dummies, find_dummies
from sdv_nogan2.rules.states import UNSETTLED, CellTest, States, find_states
from sdv_nogan2.rules.training_table import TrainingTable

_EVIDENCE = 15.0
"""In nats. Chance keeps two tests so well apart once in three million tries."""

_MOST_PARTNERS = 48
"""Of a column. In a wider table the weaker exclusions mostly follow from the stronger, and all would be too many."""

_FEWEST_HOLDERS = 3
_MOST_LISTED = 3
_STATES = np.arange(MAX_STATES)


@dataclass(frozen=True, eq=False)
class Exclusion(Rule):
    first: States
    second: States
    clashes: list[tuple[CellTest, CellTest]]  # of the first and of the second, with the most evidence first
    telling: list[tuple[CellTest, CellTest]]  # those of them that a person would call a rule

    @cached_property
    def columns(self) -> Sequence[int]:
        return self.first.column, self.second.column

    def describe(self, names: Sequence[str]) -> str:
        first, second = (names[column] for column in self.columns)
        # Such as "x is null and y is known", and "x is known and y is null".
        masks = {(one.mask, other.mask): other for one, other in self.clashes}
        told = self.telling or self.clashes
        for one, other in sorted(told, key=lambda clash: clash[0].words not in ("is null", "= 0")):
            if opposite := masks.get((self.first.every & ~one.mask, self.second.every & ~other.mask)):
                return f"{first} {one.words} exactly when {second} {opposite.words}"
        listed = [f"{first} {one.words} and {second} {other.words}" for one, other in told]
        text = "never " + "; nor ".join(listed[:_MOST_LISTED])
        if len(listed) > _MOST_LISTED:
            text += f"; nor {len(listed) - _MOST_LISTED} more"
        return text

    @cached_property
    def _masks(self) -> np.ndarray:
        """(2, states): for each state of the second, the first's that are banned; and then the other way round."""
        masks = np.zeros((2, UNSETTLED + 1), np.uint32)
        for one, other in self.clashes:
            masks[0, _states_in(other.mask)] |= one.mask
            masks[1, _states_in(one.mask)] |= other.mask
        return masks

    def states_of(self, column: int) -> States:
        return self.first if column == self.first.column else self.second

    def names_values_of(self, column: int) -> bool:
        side = self.columns.index(column)
        return any(clash[side].words.startswith("=") for clash in self.telling)

    def banned(self, column: int, states: int) -> int:
        """The other column's states that go with none of these `states` of `column`. Both are masks."""
        masks = self._masks[int(column == self.first.column)]
        return int(np.bitwise_and.reduce(masks[_states_in(states)]))

    def bans(self, column: int, encoded: EncodedTable) -> Bans | None:
        is_second = column == self.second.column
        own, other = (self.second, self.first) if is_second else (self.first, self.second)
        if not encoded.may_be_settled(other.column):
            return None
        return Bans(own.of_segments, self._masks[int(is_second)].take(other.of_rows(encoded)))

    def flaws(self, encoded: EncodedTable) -> np.ndarray:
        banned = self._masks[0].take(self.second.of_rows(encoded))
        return (banned >> self.first.of_rows(encoded)) & 1 == 1

    def holds(self, encoded: EncodedTable) -> np.ndarray:
        is_unsettled = np.maximum(self.first.of_rows(encoded), self.second.of_rows(encoded)) == UNSETTLED
        return np.where(is_unsettled, np.nan, ~self.flaws(encoded))


def _states_in(mask: int) -> list[int]:
    return [state for state in range(mask.bit_length()) if mask >> state & 1]


class _Clash(NamedTuple):
    evidence: float
    tests: tuple[CellTest, CellTest]
    design_effect: float  # the rows that are worth one of evidence


def find_exclusions(training: TrainingTable) -> None:
    real = EncodedTable([], len(training.rows), training.positions)
    states = [
        find_states(column, training.codecs[column], training.positions[column], training.units)
        for column in range(training.n_own)
    ]
    real.exact = training.amounts_of(one.column for one in states if one.ruler)
    among_dummies: set[tuple[int, int]] = set()
    for dummies in find_dummies(training, states, real):
        among_dummies.update(combinations(dummies.columns, 2))
        if not training.is_ignored(dummies.columns):
            add_dummies(training, dummies)
    clashes = defaultdict(list)
    for pair, clash in _clashes(states, real, training):
        if pair not in among_dummies:
            clashes[pair].append(clash)
    n_partners: Counter[int] = Counter()
    for first, second in sorted(clashes, key=lambda pair: -max(clashes[pair]).evidence):
        has_room = max(n_partners[first], n_partners[second]) < _MOST_PARTNERS
        if has_room and not training.is_ignored([first, second]):
            n_partners.update([first, second])
            pair_states = (states[first], states[second])
            widest = _widest(clashes[first, second])
            telling = _telling(widest, pair_states, real, training)
            training.rules.append(Exclusion(*pair_states, [clash.tests for clash in widest], telling))


def _clashes(
    states: list[States], real: EncodedTable, training: TrainingTable
) -> Iterator[tuple[tuple[int, int], _Clash]]:
    """Each pair of tests that never both hold, with its pair of columns."""
    units = training.units
    tests = []
    owners = []
    sizes = []
    bits = []
    are_common = []
    for one in states:
        of_rows = np.uint32(1) << one.of_rows(real)
        for test in one.tests():
            is_true = of_rows & test.mask != 0
            size = np.count_nonzero(is_true)
            n_holders = units.count_marked(is_true)
            if n_holders >= _FEWEST_HOLDERS and size < real.n_rows:
                are_common.append(n_holders >= MIN_GROUP)
                tests.append(test)
                owners.append(one.column)
                sizes.append(size)
                bits.append(np.packbits(is_true))
    if not tests:
        return
    words = np.pad(bits, [(0, 0), (0, -len(bits[0]) % 8)]).view(np.uint64)
    pairs, evidence = find_disjoint(words, np.array(owners), np.array(sizes), real.n_rows, _EVIDENCE)

    # Rows of a unit that are alike in both columns are less evidence than so many people.
    persistences = np.array([units.persistence(one.of_rows(real), False) for one in states])[owners]
    design_effects = units.design_effect(persistences[pairs].prod(1))
    design_effects = np.minimum(design_effects, real.n_rows / len(units))
    evidence /= design_effects
    for (one, other), nats, effect in zip(pairs.tolist(), evidence, design_effects, strict=True):
        # Closing anything to a rare value would point at its few holders, unless it is one fact recorded twice.
        is_safe = (are_common[one] and are_common[other]) or sizes[one] + sizes[other] == real.n_rows
        if nats >= _EVIDENCE and is_safe:
            yield (owners[one], owners[other]), _Clash(nats, (tests[one], tests[other]), effect)


@kernel
def find_disjoint(
    words: np.ndarray, owners: np.ndarray, sizes: np.ndarray, n_rows: int, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """(pairs, 2) of sets of rows that have different owners and no row in common, and the evidence for each.

    `words` is (sets, words), with a bit for each row. Pairs with under `least` nats are left out.
    """
    places = []
    evidence = []
    for one in range(len(words)):
        for other in range(one + 1, len(words)):
            if owners[one] == owners[other] or sizes[one] + sizes[other] > n_rows:
                continue
            word = 0
            while word < words.shape[1] and not words[one, word] & words[other, word]:
                word += 1
            if word < words.shape[1]:
                continue
            nats = _nats_apart(n_rows, sizes[one], sizes[other])
            if nats >= least:
                places.append(one)
                places.append(other)
                evidence.append(nats)
    return np.array(places, np.int64).reshape(-1, 2), np.array(evidence, np.float64)


@kernel
def _nats_apart(n_rows: int, size: int, other_size: int) -> float:
    """Minus the logarithm of the chance that two sets of these sizes would not meet, by Fisher's exact test."""
    nats = math.lgamma(n_rows + 1) + math.lgamma(n_rows - size - other_size + 1)
    return nats - (math.lgamma(n_rows - size + 1) + math.lgamma(n_rows - other_size + 1))


def _widest(clashes: list[_Clash]) -> list[_Clash]:
    """Without those that another takes in. A wider one has more evidence, and so comes first."""
    kept: list[_Clash] = []
    for clash in sorted(clashes, reverse=True):
        one, other = clash.tests
        if not any(one.mask & ~wide.mask == other.mask & ~also.mask == 0 for _, (wide, also), _ in kept):
            kept.append(clash)
    return kept


def _telling(
    clashes: list[_Clash], pair: tuple[States, States], real: EncodedTable, training: TrainingTable
) -> list[tuple[CellTest, CellTest]]:
    """Those that are more than the far corner of a correlation, or the table's history.

    A value is judged among the rows that have one. Where two columns are nearly always null together, any value of one
    would otherwise seem to rule out the other's null. More is asked for each test that picks one value among many.
    """
    first, second = (states.of_rows(real).astype(np.intp) for states in pair)
    counts = np.bincount(first * MAX_STATES + second, minlength=MAX_STATES**2).reshape(MAX_STATES, -1)

    def count(one: int, other: int) -> int:
        return int((one >> _STATES & 1) @ counts @ (other >> _STATES & 1))

    telling = []
    for _, (one, other), design_effect in clashes:
        sides = list(zip(pair, (one, other), strict=True))
        if any(_names_one_amount(states, test, training.codecs[states.column]) for states, test in sides):
            continue
        rows, columns = (states.rivals(test) for states, test in sides)
        nats = _nats_apart(count(rows, columns), count(one.mask, columns), count(rows, other.mask))
        n_picks = sum(not states.is_either_or(test) for states, test in sides)
        if nats / design_effect >= (1 + n_picks) * _EVIDENCE:
            telling.append((one, other))
    return telling


def _names_one_amount(states: States, test: CellTest, codec: Codec) -> bool:
    """That a price of 1.79 never came with a discount is no rule. A code is no amount."""
    is_amount = isinstance(codec, QuantityCodec) or (codec.is_number and codec.decimals != 0)
    names_a_value = test.words.startswith("=") and test.words != "= 0"
    return is_amount and names_a_value and not states.is_either_or(test)
