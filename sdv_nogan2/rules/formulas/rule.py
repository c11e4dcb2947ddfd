"""A column that is an expression of others. Whichever of them comes last is computed, not drawn."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.common.expressions import Constant, Expression, Variable, call
from sdv_nogan2.engine.counts.limits import Limits
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import NEARLY_EXACT, LimitsOf, Rule, Solved
from sdv_nogan2.rules.formulas.algebra import HALF, Amounts, evaluate, parts_joined_by, tidied
from sdv_nogan2.rules.formulas.inversion import PartialFunction
from sdv_nogan2.rules.helpers import NULL

NO_CAPS = (-np.inf, np.inf)
SECONDS_IN_A_DAY = 86_400

MOST_LISTED = 4
"""Of a remainder's common values, in a description."""

_LEEWAY = 0.05
"""Of its range, by which an input that was solved for may pass the protected extremes."""

_FINEST_STEP = 5e-7
"""A finer step is the precision of floats, and no rounding that anyone meant."""


@dataclass(frozen=True, eq=False)
class Formula(Rule):
    """Real rules are seldom exact, so the expression may hold a helper, its *remainder*, with a model of its own.

    Where the expression is null, because its remainder or an input is, the result is the helper `exception`.
    """

    result: int
    expression: Expression  # its variables are the numbers of model columns
    codecs: dict[int, Codec]  # of each column
    remainder: int | None = None
    exception: int | None = None
    share: float = 1.0
    is_declared: bool = False
    piles: Sequence[float] = ()  # the remainder's common values, if it has any
    caps: tuple[float, float] = NO_CAPS
    step: float = 0.0  # to which results are known, if that is coarser than the column's own grid
    is_rounded: bool = True  # to that step, which is otherwise only the precision of floats

    @cached_property
    def columns(self) -> Sequence[int]:
        return list(self.codecs)

    @property
    def results(self) -> Sequence[int]:
        return (self.result,)

    @property
    def helpers(self) -> Sequence[int]:
        return [helper for helper in (self.remainder, self.exception) if helper is not None]

    @property
    def is_firm(self) -> bool:
        return self.is_declared or (self.share >= NEARLY_EXACT and not self.has_free_remainder)

    @property
    def has_free_remainder(self) -> bool:
        """If so it says how the result is drawn, and any row would keep it."""
        return self.remainder is not None and not self.piles

    @property
    def is_gap(self) -> bool:
        """Whether it draws a date as another one and the time between them."""
        result = self.codecs[self.result]
        is_date = isinstance(result, QuantityCodec) and isinstance(result.form, DateForm)
        return is_date and self.remainder is not None

    @property
    def _inputs(self) -> tuple[int, ...]:
        """The remainder is one of them."""
        return self.expression.variables

    @cached_property
    def _own_inputs(self) -> list[int]:
        return [column for column in self._inputs if column != self.remainder]

    def describe(self, names: Sequence[str]) -> str:
        shown = self.expression.replaced(
            {Variable(column): Variable(names[column]) for column in self._own_inputs}
        )
        if self.remainder is not None:
            remainder = Variable(self.remainder)
            words = self._remainder_in_words()
            # A gap between two times is kept in seconds, which the reader need not know.
            shown = tidied(shown.replaced({remainder / SECONDS_IN_A_DAY: words, remainder: words}))
        for function, cap in zip(("max", "min"), self.caps, strict=True):
            if np.isfinite(cap):
                shown = call(function, shown, cap)
        return f"{names[self.result]} = {shown.describe()}"

    def _remainder_in_words(self) -> Expression:
        if len(self.piles) == 1:
            return Constant(float(self.piles[0]))
        if self.piles:
            listed = [f"{pile:.9g}" for pile in self.piles[:MOST_LISTED]]
            if len(self.piles) > MOST_LISTED:
                listed.append("...")
            return Variable(f"({' or '.join(listed)})")
        if Variable(self.remainder) in parts_joined_by("*", self.expression):
            return Variable("a rate of its own")
        return Variable("a gap of its own")

    # Arithmetic on amounts

    def compute(self, amounts: Amounts) -> np.ndarray:
        """The result, capped and rounded as the real one is."""
        codec = self.codecs[self.result]
        values = evaluate(self.expression, amounts).clip(*self.caps)
        if self.is_rounded and self.step > max(2 * codec.resolution, _FINEST_STEP):
            return codec.snap(values.round(round(-np.log10(self.step))))
        return self._as_written(codec.snap(values))

    def _as_written(self, values: np.ndarray) -> np.ndarray:
        """A value that the real column holds takes the place of one that differs from it only by a float's error."""
        common = self._common_results
        if not len(common):
            return values
        nearest = common[np.searchsorted((common[1:] + common[:-1]) / 2, values)]
        reach = np.maximum(self.codecs[self.result].tolerance(values), 2 * self.step)
        return np.where(np.abs(nearest - values) <= reach, nearest, values)

    @cached_property
    def _common_results(self) -> np.ndarray:
        """The single values in the marginal of a result that is neither rounded nor a plain copy."""
        codec = self.codecs[self.result]
        if codec.resolution > _FINEST_STEP or isinstance(self.expression, Variable):
            return np.empty(0)
        amounts = codec.measure(np.flatnonzero(~codec.marginal.is_range) + 0.5)
        return amounts[~np.isnan(amounts)]

    def misses(self, amounts: Amounts) -> np.ndarray:
        """Whether the result is further from the expression than rounding explains. False for a null."""
        results = amounts[self.result]
        errors = np.abs(evaluate(self.expression, amounts).clip(*self.caps) - results)
        return errors > np.maximum(self.codecs[self.result].tolerance(results), HALF * self.step)

    def recompute(self, before: Amounts, after: Amounts) -> np.ndarray:
        """The result `after` a change in the inputs' amounts. Each row keeps the remainder that it had `before`."""
        if self.remainder is None:
            return self.compute(after)
        remainders = self._curve(self.remainder, before).inverse(before[self.result])
        return self.compute({**after, self.remainder: remainders})

    def _curve(self, column: int, amounts: Amounts) -> PartialFunction:
        return PartialFunction(self.expression, column, self.codecs[column].extent, amounts)

    def _amounts(self, encoded: EncodedTable, columns: Iterable[int]) -> dict[int, Any]:
        amounts: dict[int, Any] = {}
        for column in columns:
            codec = self.codecs[column]
            if codec.is_number:
                amounts[column] = encoded.amounts(column, codec)
            else:
                amounts[column] = codec.decode(np.nan_to_num(encoded.settled(column)))
        return amounts

    # Checks of whole rows

    def holds(self, encoded: EncodedTable) -> np.ndarray | None:
        """A row keeps it if any of the remainder's common values gives the result."""
        amounts = self._amounts(encoded, [self.result, *self._own_inputs])
        if self.remainder is None:
            options = [amounts]
        elif self.piles:
            options = [amounts | {self.remainder: np.full(encoded.n_rows, pile)} for pile in self.piles]
        else:
            return None
        applies = ~np.isnan(self.compute(options[0]) + amounts[self.result])
        is_missed = np.all([self.misses(option) for option in options], axis=0)
        return np.where(applies, ~is_missed, np.nan)

    def breaks(self, encoded: EncodedTable) -> np.ndarray:
        return self.misses(self._amounts(encoded, [self.result, *self._inputs]))

    def flaws(self, encoded: EncodedTable) -> np.ndarray:
        is_outside = np.zeros(encoded.n_rows, bool)
        for column, codec in self.codecs.items():
            if column in encoded.exact and column not in self.helpers and codec.is_number:
                amounts = encoded.amounts(column, codec)
                is_outside |= np.abs(amounts.clip(*codec.extent) - amounts) > codec.tolerance(amounts)
        return is_outside

    # The order of its columns

    def inputs(self, column: int) -> Sequence[int]:
        if column != self.result:
            return []
        return [*self._own_inputs, *self.helpers]

    def precursors(self, column: int, placed: Collection[int]) -> Sequence[int]:
        """Once the result is there, the remainder is drawn before the last input, which is then solved for."""
        unplaced = [other for other in self._own_inputs if other not in placed]
        if self.remainder is not None and self.result in placed and unplaced == [column]:
            return [self.remainder]
        return []

    def _needs(self, column: int) -> list[int]:
        """The columns from which this one can be worked out."""
        if column == self.result:
            return [other for other in self.columns if other != column]
        return [other for other in self.columns if other not in (column, self.exception)]

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return self.codecs[column].is_number and all(other in placed for other in self._needs(column))

    def fixes(self, column: int, placed: Collection[int]) -> bool:
        return column in (self.result, *self.helpers) and self.solves(column, placed)

    # Solving for one column

    def anticipate(self, column: int, encoded: EncodedTable, rng: np.random.Generator) -> None:
        """Guess the remainder in the rows where nothing else stands between the result and this input."""
        if self.remainder is None or self.remainder in encoded.positions or column not in self._own_inputs:
            return
        others = [other for other in (self.result, *self._own_inputs) if other != column]
        if not all(map(encoded.may_be_settled, others)):
            return
        is_due = np.isnan(encoded.settled(column)) & _are_settled(encoded, others)
        drawn = self.codecs[self.remainder].marginal.quantiles(rng.random(encoded.n_rows))
        encoded.know(self.remainder, np.where(is_due, drawn, np.nan))

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        needed = self._needs(column)
        codec = self.codecs[column]
        if not codec.is_number or not all(map(encoded.may_be_settled, needed)):
            return None
        values = self._values_of(column, self._amounts(encoded, needed))
        positions = codec.locate(values)
        if column in self.helpers and codec.has_null:
            positions = np.nan_to_num(positions, nan=NULL)
        return Solved(np.where(_are_settled(encoded, needed), positions, np.nan), values)

    def _values_of(self, column: int, amounts: Amounts) -> np.ndarray:
        """The column's amounts, given the others'. NaN where they do not give one."""
        if column == self.result:
            return self._result(amounts)
        if column == self.exception:
            return np.where(np.isnan(self.compute(amounts)), amounts[self.result], np.nan)
        return self._input(column, amounts)

    def _result(self, amounts: Amounts) -> np.ndarray:
        values = self.compute(amounts)
        if self.exception is None:
            return values
        return np.where(np.isnan(values), amounts[self.exception], values)

    def _input(self, column: int, amounts: Amounts) -> np.ndarray:
        codec = self.codecs[column]
        # Many inputs give a result that is at its cap.
        targets = np.where(np.isin(amounts[self.result], self.caps), np.nan, amounts[self.result])
        values = codec.snap(self._curve(column, amounts).inverse(targets))
        if column == self.remainder and codec.has_null:
            # A row that none of the remainder's values suits is an exception.
            nearest = codec.measure(np.nan_to_num(codec.locate(values)))
            return np.where(self.misses({**amounts, column: nearest}), np.nan, nearest)
        if self.remainder not in (None, column):
            # The remainder was only a guess, so a value that it takes out of range is drawn instead.
            low, high = codec.extent
            values[np.abs(values.clip(low, high) - values) > _LEEWAY * (high - low)] = np.nan
        return values

    # Restricting a column that is drawn

    def nulls(self, column: int, encoded: EncodedTable) -> np.ndarray | None:
        """The remainder is null where an input is, and the exception wherever the expression gives a value."""
        inputs = [other for other in self._inputs if other != column]
        if column not in self.helpers or not all(other in encoded.positions for other in inputs):
            return None
        is_given = np.all(
            [encoded.positions[other] >= self.codecs[other].has_null for other in inputs], axis=0
        )
        as_the_result_allows = np.where(encoded.needs_value(self.result), 0, np.nan)
        if column == self.remainder:
            return np.where(is_given, as_the_result_allows if self.exception is None else np.nan, 1)
        return np.where(is_given, 1, as_the_result_allows if self.codecs[self.result].has_null else 0)

    def limits(self, column: int, encoded: EncodedTable, limits_of: LimitsOf) -> Limits | None:
        """What leaves the result room to fall within its range, its own limits, and whatever was asked of it."""
        if column not in self._inputs or not all(self.codecs[other].is_number for other in self._inputs):
            return None
        if self._may_not_apply(column, encoded):
            return None
        inherited = limits_of(self.result)
        is_asked = self.result in encoded.bounds or bool(inherited and inherited.is_asked)
        is_last = all(encoded.may_be_settled(other) for other in self._own_inputs if other != column)
        if not is_asked and not is_last:
            return None
        low, high = self._inputs_within(column, self._room(encoded, inherited), encoded)
        slack = 1e-12 * np.abs(self.codecs[column].extent).max()
        return Limits(low - slack, high + slack, self.codecs[column], is_asked=is_asked)

    def _may_not_apply(self, column: int, encoded: EncodedTable) -> bool:
        """Whether a row may yet turn out to be an exception, or null."""
        has_other_rows = self.exception is not None or self.codecs[self.result].has_null
        is_undecided = self.remainder not in (None, column, *encoded.positions)
        return has_other_rows and is_undecided and self.result not in encoded.bounds

    def _room(self, encoded: EncodedTable, inherited: Limits | None) -> np.ndarray:
        """(2, rows): the least and greatest values of the expression before rounding. NaN where a cap sees to it."""
        codec = self.codecs[self.result]
        ends = np.repeat(np.array(codec.extent)[:, None], encoded.n_rows, 1)
        if inherited:
            ends = np.array([np.fmax(ends[0], inherited.low), np.fmin(ends[1], inherited.high)])
        asked = encoded.bounds.get(self.result)
        if asked is not None:
            inner = np.nan_to_num(asked + [[1e-9], [-1e-9]], nan=NULL).clip(0, len(codec.marginal) - 1e-9)
            ends = np.where(asked[0] < asked[1], [codec.measure(end) for end in inner], ends)
            known = encoded.amounts(self.result, codec)
            ends = np.where(np.isnan(known), ends, known)
        ends[ends == np.array(self.caps)[:, None]] = np.nan
        if codec.decimals is None:
            return ends
        return ends + 0.49 * codec.resolution * np.array([[-1], [1]])

    def _inputs_within(self, column: int, room: np.ndarray, encoded: EncodedTable) -> np.ndarray:
        """(2, rows): the least and greatest of this input for which the others can bring the expression into `room`."""
        curves = [self._curve(column, self._corner(column, encoded, is_high)) for is_high in (True, False)]
        solved = np.array([[curve.inverse_if_linear(end) for end in room] for curve in curves])
        direction = sum(curve.directions(encoded.n_rows) for curve in curves)
        lows, highs = np.where(direction > 0, solved, np.flip(solved, 1)).swapaxes(0, 1)
        # A factor that may be of either sign, or zero, rules nothing out.
        return np.where(direction == 0, np.nan, [lows.min(0), highs.max(0)])

    def _corner(self, column: int, encoded: EncodedTable, is_high: bool) -> dict[int, np.ndarray]:
        """The other inputs, with each open cell at the end that makes the result highest, or else lowest."""
        corner = self._amounts(encoded, [other for other in self._inputs if other != column])
        for other, amounts in corner.items():
            end = self.codecs[other].extent[self._rises_with[other] == is_high]
            corner[other] = np.where(np.isnan(encoded.settled(other)), end, amounts)
        return corner

    @cached_property
    def _rises_with(self) -> dict[int, bool]:
        """For each input, with the others in the middle of their ranges."""
        middles = {column: np.full(1, np.mean(self.codecs[column].extent)) for column in self._inputs}
        return {column: not self._curve(column, middles).directions(1)[0] < 0 for column in middles}


def _are_settled(encoded: EncodedTable, columns: Iterable[int]) -> np.ndarray:
    """The rows in which all of these columns are."""
    are_settled = np.ones(encoded.n_rows, bool)
    for column in columns:
        if column not in encoded.positions:
            are_settled &= ~np.isnan(encoded.settled(column))
    return are_settled
