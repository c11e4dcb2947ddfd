"""The few kinds of value by which an exclusion knows a column: a null, a common label, a zero, a positive amount."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.engine.counts.bans import MAX_STATES
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.units import MIN_GROUP, Units

NULL_STATE = 0
OTHER = 1
"""The state of every value that has none of its own. Nothing is said of it but that it is not null, or not zero."""

UNSETTLED = MAX_STATES
"""In place of a state, for a cell that is not drawn yet."""

FIRST_NAMED = 2
_NEGATIVE, _ZERO, _POSITIVE = range(FIRST_NAMED, FIRST_NAMED + 3)
_SIGNS = ["< 0", "= 0", "> 0"]

_FEW_NUMBERS = 12
"""A number with no more values is known by each of them, and any other by its sign."""


class CellTest(NamedTuple):
    """Something that is true or false of a cell."""

    mask: int  # a bit for each state in which it is true
    words: str  # what follows the column's name


@dataclass(frozen=True, eq=False)
class States:
    column: int
    of_segments: np.ndarray
    words: list[str]  # for each state from `FIRST_NAMED` on
    ruler: QuantityCodec | None = None  # where the states are signs, which a computed amount has of its own

    def of_rows(self, encoded: EncodedTable) -> np.ndarray:
        if self.column in encoded.positions:
            return encoded.derive(("states", self.column), lambda: self._of_settled(encoded))
        return self._of_settled(encoded)

    def _of_settled(self, encoded: EncodedTable) -> np.ndarray:
        positions = encoded.settled(self.column)
        states = self.of_segments.take(np.fmax(positions, 0).astype(np.intp))
        if self.ruler is not None and self.column in encoded.exact:
            exact = encoded.exact[self.column]
            states = np.where(np.isnan(exact), states, _ZERO + np.sign(exact)).astype(np.uint8)
        states[np.isnan(positions)] = UNSETTLED
        return states

    @cached_property
    def every(self) -> int:
        """A bit for each state that the column has."""
        return sum(1 << state for state in np.bincount(self.of_segments).nonzero()[0].tolist())

    def is_either_or(self, test: CellTest) -> bool:
        """Whether it asks for one of two things: a value or none, something or nothing, one label or the other."""
        return test.words.startswith("is") or (self.every & ~(1 << NULL_STATE)).bit_count() == 2

    def rivals(self, test: CellTest) -> int:
        """The states among which it chooses: all if it asks whether there is a value, and else the values."""
        known = self.every & ~(1 << NULL_STATE)
        if test.mask & known in (0, known):
            return self.every
        return known

    def tests(self) -> list[CellTest]:
        """Those that a person would make. The wider ones come first."""
        every = self.every
        null = 1 << NULL_STATE
        named = [CellTest(1 << state, words) for state, words in enumerate(self.words, FIRST_NAMED)]
        tests = [CellTest(every & ~null, "is known"), CellTest(null, "is null")] if every & null else []
        for zero in [test for test in named if test.words == "= 0"]:
            tests.append(CellTest(every & ~null & ~zero.mask, "is not 0"))
        # Of two ways to say the same, the later is the plainer.
        distinct = {test.mask: test for test in [*tests, *named] if test.mask & every}
        return list(distinct.values())


def find_states(column: int, codec: Codec, positions: np.ndarray, units: Units) -> States:
    """`positions` are the real rows', and `units` theirs. Only a value that several units hold is named."""
    marginal = codec.marginal
    is_date = isinstance(codec, QuantityCodec) and isinstance(codec.form, DateForm)
    holders = units.count(positions.astype(np.intp), len(marginal))
    is_named = (holders >= MIN_GROUP) & ~marginal.is_range & (not is_date)
    is_named[: codec.has_null] = False
    states = np.full(len(marginal), OTHER, np.uint8)
    states[: codec.has_null] = NULL_STATE

    if isinstance(codec, CategoryCodec) or len(marginal) - codec.has_null <= _FEW_NUMBERS:
        by_size = np.argsort(-holders, kind="stable")
        named = np.sort(by_size[is_named[by_size]][: MAX_STATES - FIRST_NAMED])
        states[named] = FIRST_NAMED + np.arange(len(named))
        values = codec.labels[named] if isinstance(codec, CategoryCodec) else codec.decode(named + 0.5)
        return States(column, states, [f"= {_written(value)}" for value in values])

    signs = np.sign(codec.measure(np.arange(codec.has_null, len(marginal)) + 0.5))
    if not is_named[codec.has_null :][signs == 0].any():
        return States(column, states, [])
    states[codec.has_null :] = _ZERO + signs
    return States(column, states, _SIGNS, codec)


def _written(value: object) -> str:
    if isinstance(value, float | np.floating):
        return f"{value + 0.0:.9g}"
    if isinstance(value, str):
        return repr(str(value))
    return str(value)
