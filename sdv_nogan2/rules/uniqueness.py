"""Columns that are unique together, as a shop and a week."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.rules.training_table import TrainingTable

_EVIDENCE = 20.0
"""Repeats that independent columns would make."""

_SLIPS = 0.02
"""The share of those, and of the rows, that a key may have all the same: real tables hold a few rows twice."""

_MOST_LARGE = 10  # columns with the most values, among which triples are sought,
_MOST_EVEN = 4  # and those whose values are the most evenly filled
_FIRST_REPEATS = 8  # that chance would make in the rows that get a first look
_PLACE_VALUES = 2 ** np.array([0, 21, 42])
_ROWS_FOR_A_VALUE = 2  # a column with fewer is nearly a key by itself


@kernel
def spread_out(
    rows: np.ndarray, groups: np.ndarray, segments: np.ndarray, n_segments: int, room: int
) -> None:
    """Where a group has over `room` of its rows in one segment, move the rest to the nearest with room.

    `rows` lists each group's together. A group keeps the repeats for which it has no room left.
    """
    counts = np.zeros(n_segments, np.int64)
    start = 0
    while start < len(rows):
        stop = start
        n_free = room * n_segments
        while stop < len(rows) and groups[rows[stop]] == groups[rows[start]]:
            n_free -= counts[segments[rows[stop]]] < room
            counts[segments[rows[stop]]] += 1
            stop += 1
        for row in rows[start:stop][::-1]:
            own = segments[row]
            reach = 0
            while n_free and counts[own] > room and segments[row] == own:
                reach = -reach if reach > 0 else 1 - reach  # 1, -1, 2, -2 and so on
                other = own + (reach if row % 2 else -reach)  # half of the rows look up first, and half down
                if 0 <= other < n_segments and counts[other] < room:
                    counts[own] -= 1
                    counts[other] += 1
                    segments[row] = other
                    n_free -= 1
        for row in rows[start:stop]:
            counts[segments[row]] = 0
        start = stop


@dataclass(frozen=True, eq=False)
class Unique(Rule):
    """No two rows agree on all the members. It restricts each member as it is drawn, over all rows at once."""

    members: list[int]
    names: list[str]  # the table's own columns, which a member may be a part of

    is_between_rows = True

    @property
    def columns(self) -> Sequence[int]:
        return self.members

    def describe(self, names: Sequence[str]) -> str:
        return f"no two rows have the same {' and '.join(self.names)}"

    @property
    def subjects(self) -> Sequence[int]:
        return ()

    @property
    def is_firm(self) -> bool:
        return False

    def precursors(self, column: int, placed: Collection[int]) -> Sequence[int]:
        """A row that is moved no longer suits the columns drawn before, so none is drawn between the members.

        The one with the fewest values comes last and takes the moves. A date's weekday and month then stand.
        """
        return self.members[: self.members.index(column)]

    def holds(self, encoded: EncodedTable) -> np.ndarray:
        positions = np.nan_to_num([encoded.settled(member) for member in self.members], nan=-1)
        labels = label_columns(positions.astype(np.intp))
        return np.bincount(labels)[labels] == 1

    def spread(self, column: int, encoded: EncodedTable, positions: np.ndarray) -> np.ndarray:
        """Each member leaves room for all the values of those still to come.

        One that is known beforehand, as a unit's waves are, never moves, so it counts as placed.
        """
        sizes = {member: len(encoded.binnings[member].marginal) for member in self.members}
        settled = {member: encoded.settled(member) for member in self.members if member != column}
        placed = {member: cells for member, cells in settled.items() if not np.isnan(cells).any()}
        room = math.prod(size for member, size in sizes.items() if member not in (column, *placed))
        earlier = np.array(list(placed.values()), np.intp).reshape(-1, encoded.n_rows)
        groups = label_columns(earlier)
        by_group = np.argsort(groups, kind="stable")
        segments = positions.astype(np.intp)
        spread_out(by_group, groups, segments, sizes[column], min(room, encoded.n_rows))
        return segments + 0.5


def _count_repeats(codes: np.ndarray) -> int:
    """Of at most three columns, whose codes then fit side by side in 63 bits."""
    keys = np.sort(_PLACE_VALUES[: len(codes)] @ codes)
    return int(np.count_nonzero(keys[1:] == keys[:-1]))


def _likely_keys(codes: np.ndarray, columns: list[int]) -> Iterator[tuple[list[int], float]]:
    """Pairs and then triples, each with the repeats that chance would make, the most first.

    `columns` go from the most values to the fewest. Triples are of those with the most, or the most evenly filled.
    """
    counts = [np.bincount(codes[column]) for column in columns]
    n_rows = codes.shape[1]
    sizes = np.array([len(one) - 1 for one in counts], float)
    largest = np.array([one.max() for one in counts])
    chances = np.array([one @ one / n_rows**2 for one in counts])  # that two rows agree
    places = np.arange(len(columns))
    evenest = np.argsort(chances * sizes, kind="stable")[:_MOST_EVEN]
    for count, among in ((2, places), (3, np.union1d(places[:_MOST_LARGE], evenest))):
        sets = np.array(list(combinations(among.tolist(), count)), np.intp).reshape(-1, count)
        n_repeats = n_rows**2 / 2 * chances[sets].prod(1)
        # The rows of one member's commonest value need as many combinations of the others.
        room = sizes[sets].prod(1, keepdims=True) / sizes[sets]
        fits = (largest[sets] <= room + _SLIPS * n_rows).all(1) & (n_repeats >= _EVIDENCE)
        for place in np.flatnonzero(fits)[np.argsort(-n_repeats[fits], kind="stable")]:
            yield [columns[member] for member in sets[place]], n_repeats[place]


def _possible_members(training: TrainingTable, codes: np.ndarray, wholes: dict[int, int]) -> list[int]:
    """The columns that could be part of a key, from the most values to the fewest."""
    sizes = codes.max(1, initial=0)
    return [
        column
        for column in np.argsort(-sizes, kind="stable").tolist()
        if 1 < sizes[column] <= codes.shape[1] / _ROWS_FOR_A_VALUE
        and codes[column].min() > 0  # no nulls
        and (column < training.n_own or column in wholes)
        and column not in wholes.values()
        and not training.is_constant(column)
    ]


def _is_key(codes: np.ndarray, members: list[int], n_by_chance: float) -> bool:
    """Whether these columns have next to no repeats, where independent ones would have `n_by_chance`."""
    n_rows = codes.shape[1]
    n_slips = int(_SLIPS * min(n_by_chance, n_rows))
    # Rows in which chance would make a few repeats dismiss most sets.
    n_first = math.ceil(n_rows * (_FIRST_REPEATS / n_by_chance) ** 0.5) + 1
    if _count_repeats(codes[members, :n_first]) > min(n_slips, 2):
        return False
    return _count_repeats(codes[members]) <= n_slips


def _value_by_value(codec: Codec) -> Codec | None:
    """The codec with a segment for each of its values, so that rows can be kept apart. None if they are too many."""
    if isinstance(codec, QuantityCodec) and codec.marginal.is_range.any():
        return codec.tick_by_tick()
    return codec


def find_unique_columns(training: TrainingTable, wholes: dict[int, int]) -> list[int]:
    """The fewest that have next to no repeats, if any do. `wholes` gives the column that a helper is a part of."""
    codes = training.codes[: len(training.columns)]
    candidates = _possible_members(training, codes, wholes)
    if not candidates:
        return []
    for members, n_by_chance in _likely_keys(codes, candidates):
        if not _is_key(codes, members, n_by_chance) or training.is_struck_out(members):
            continue
        codecs = [_value_by_value(training.codecs[member]) for member in members]
        if all(codecs):
            for column, codec in zip(members, filter(None, codecs), strict=True):
                training.recode(column, codec)
            return members
    return []


def key_of(rules: Iterable[Rule]) -> Sequence[int]:
    """The columns in which no two rows may agree. Empty if there is no such rule."""
    return next((rule.members for rule in rules if isinstance(rule, Unique)), [])
