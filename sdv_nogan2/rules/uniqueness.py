"""Columns that are unique together, as a shop and a week."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.columns.constants import is_constant
from sdv_nogan2.compiled import kernel
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.labelling import label_columns
from sdv_nogan2.nogan2.rule import Rule
from sdv_nogan2.rules.draft import Draft

_EVIDENCE = 20.0
"""Repeats that independent columns would make."""

_MOST_CANDIDATES, _FIRST_REPEATS = 10, 4
_PLACE_VALUES = 2 ** np.array([0, 21, 42])
_ROWS_FOR_A_VALUE = 2


@kernel
def spread_out(
    rows: np.ndarray, groups: np.ndarray, segments: np.ndarray, n_segments: int, room: int
) -> None:
    """Where a group has over `room` of its rows in one segment, move the rest to the nearest with room.

    `rows` lists each group's together. A group with no room left keeps its repeats.
    """
    counts, start = np.zeros(n_segments, np.int64), 0
    while start < len(rows):
        stop = start
        while stop < len(rows) and groups[rows[stop]] == groups[rows[start]]:
            counts[segments[rows[stop]]] += 1
            stop += 1
        for row in rows[start : stop if stop - start <= room * n_segments else start][::-1]:
            own, reach = segments[row], 0
            while counts[own] > room and segments[row] == own:
                reach = -reach if reach > 0 else 1 - reach
                other = own + (reach if row % 2 else -reach)
                if 0 <= other < n_segments and counts[other] < room:
                    counts[own], counts[other], segments[row] = counts[own] - 1, counts[other] + 1, other
        for row in rows[start:stop]:
            counts[segments[row]] = 0
        start = stop


@dataclass(frozen=True, eq=False)
class Unique(Rule):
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

    def holds(self, sheet: Sheet) -> np.ndarray:
        labels = label_columns(
            np.nan_to_num([sheet.settled(member) for member in self.members], nan=-1).astype(np.intp)
        )
        return np.bincount(labels)[labels] == 1

    def mend(self, column: int, sheet: Sheet, positions: np.ndarray) -> np.ndarray:
        """Each member leaves room for all the values of those still to come."""
        sizes = {member: len(sheet.binnings[member].marginal) for member in self.members}
        placed = [member for member in self.members if member in sheet.positions]
        room = math.prod(size for member, size in sizes.items() if member not in (column, *placed))
        groups = label_columns(
            np.array([sheet.segments(member) for member in placed]).reshape(-1, sheet.n_rows)
        )
        segments = positions.astype(np.intp)
        spread_out(
            np.argsort(groups, kind="stable"), groups, segments, sizes[column], min(room, sheet.n_rows)
        )
        return segments + 0.5


def _are_unique(codes: np.ndarray) -> bool:
    """Of at most three columns, whose codes then fit side by side in 63 bits."""
    keys = np.sort(_PLACE_VALUES[: len(codes)] @ codes)
    return bool((keys[1:] != keys[:-1]).all())


def find_unique_columns(draft: Draft, wholes: dict[int, int]) -> list[int]:
    """The fewest that have no repeat, if any do. `wholes` gives the column that a helper is a part of."""
    codes, n_rows = draft.codes[: len(draft.columns)], len(draft.rows)
    sizes = codes.max(1, initial=0)
    candidates = [
        column
        for column in np.argsort(-sizes, kind="stable").tolist()
        if 1 < sizes[column] <= n_rows / _ROWS_FOR_A_VALUE
        and codes[column].min() > 0
        and (column < draft.n_own or column in wholes)
        and column not in wholes.values()
        and not is_constant(draft.values[column], draft.units)
    ][:_MOST_CANDIDATES]
    chances = {column: np.sum((np.bincount(codes[column]) / n_rows) ** 2) for column in candidates}
    for members in (list(one) for count in (2, 3) for one in combinations(candidates, count)):
        n_repeats = n_rows**2 / 2 * math.prod(chances[j] for j in members)
        # Rows in which chance would make a few repeats dismiss most sets.
        lengths = math.ceil(n_rows * (_FIRST_REPEATS / n_repeats) ** 0.5) + 1, n_rows
        if n_repeats < _EVIDENCE or not all(_are_unique(codes[members, :n]) for n in lengths):
            continue
        codecs = [
            codec.tick_by_tick()
            if isinstance(codec, QuantityCodec) and codec.marginal.is_range.any()
            else codec
            for codec in (draft.codecs[j] for j in members)
        ]
        if all(codecs):
            for column, codec in zip(members, filter(None, codecs), strict=True):
                draft.recode(column, codec)
            return members
    return []
