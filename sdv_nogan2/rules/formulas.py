"""A column that is an expression of others. Whichever of them comes last is computed, not drawn."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.common.expressions import read, value_of
from sdv_nogan2.engine.counts.limits import Limits
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import LimitsOf, Rule, Solved

_COLUMN = re.compile(r"\bc(\d+)\b(?!['\"])")
_NULL = 0.5
_MOST_LISTED = 4
_BISECTIONS, _REACH = 56, 16
_LEEWAY = 0.05  # of its range, by which an input that was solved for may pass the protected extremes
_FINEST_STEP = 5e-7
NO_CAPS = (-np.inf, np.inf)


@lru_cache(4096)
def columns_in(expression: str) -> tuple[int, ...]:
    """An expression names model column 3 as `c3`."""
    return tuple(dict.fromkeys(map(int, _COLUMN.findall(expression))))


@lru_cache(4096)
def _tree(expression: str) -> ast.expr:
    return read(expression)


def evaluate(expression: str, amounts: Mapping[int, Any]) -> np.ndarray:
    """NaN where an input is null, or the result is not finite."""
    with np.errstate(all="ignore"):
        values = value_of(_tree(expression), lambda node: amounts[int(getattr(node, "id")[1:])])  # noqa: B009
    return np.where(np.isfinite(values := np.asarray(values, float)), values, np.nan)


@dataclass(frozen=True, eq=False)
class Formula(Rule):
    """Real rules are seldom exact, so the expression may hold a helper, its *remainder*, with a model of its own.

    Where the expression is null, because its remainder or an input is, the result is the helper `exception`.
    """

    result: int
    expression: str
    codecs: dict[int, Codec]  # of each column
    remainder: int | None = None
    exception: int | None = None
    share: float = 1.0
    is_declared: bool = False
    piles: Sequence[float] = ()  # the remainder's common values, if it has any
    caps: tuple[float, float] = NO_CAPS
    step: float = 0.0  # to which results are rounded, if that is coarser than the column's own grid

    @cached_property
    def columns(self) -> Sequence[int]:
        return list(self.codecs)

    @property
    def _inputs(self) -> tuple[int, ...]:
        return columns_in(self.expression)

    @property
    def results(self) -> Sequence[int]:
        return (self.result,)

    @property
    def _remainder_in_words(self) -> str:
        listed = [f"{pile:.9g}" for pile in self.piles[:_MOST_LISTED]] + ["..."] * (
            len(self.piles) > _MOST_LISTED
        )
        if not listed:
            return (
                "a rate of its own"
                if self.expression.startswith(f"c{self.remainder} *")
                else "a gap of its own"
            )
        return listed[0] if len(listed) == 1 else f"({' or '.join(listed)})"

    def holds(self, encoded: EncodedTable) -> np.ndarray | None:
        if self.remainder is not None and not self.piles:
            return None
        amounts = self._amounts(encoded, [j for j in (self.result, *self._inputs) if j != self.remainder])
        options = [
            {**amounts, self.remainder or -1: np.full(encoded.n_rows, pile)} for pile in self.piles or [0.0]
        ]
        applies = ~np.isnan(self.compute(options[0]) + amounts[self.result])
        return np.where(applies, ~np.all([self.misses(one) for one in options], axis=0), np.nan)

    def describe(self, names: Sequence[str]) -> str:
        named = {column: names[column] for column in self.columns} | {
            self.remainder: self._remainder_in_words
        }
        text = _COLUMN.sub(lambda match: named[int(match[1])], self.expression)
        text = text.removesuffix(" + 0").removeprefix("1 * ").replace("+ -", "- ").removesuffix(" / 86400")
        for function, cap in zip(("max", "min"), self.caps, strict=True):
            text = f"{function}({text}, {cap:.12g})" if np.isfinite(cap) else text
        return f"{names[self.result]} = {text}"

    @property
    def helpers(self) -> Sequence[int]:
        return [helper for helper in (self.remainder, self.exception) if helper is not None]

    def inputs(self, column: int) -> Sequence[int]:
        return (
            [*(j for j in self._inputs if j != self.remainder), *self.helpers]
            if column == self.result
            else []
        )

    def precursors(self, column: int, placed: Collection[int]) -> Sequence[int]:
        """Once the result is there, the remainder is drawn before the last input, which is then solved for."""
        is_last = [j for j in self._inputs if j not in placed and j != self.remainder] == [column]
        return [self.remainder] if self.remainder is not None and self.result in placed and is_last else []

    def anticipate(self, column: int, encoded: EncodedTable, rng: np.random.Generator) -> None:
        others = [j for j in (self.result, *self._inputs) if j not in (column, self.remainder)]
        if (
            self.remainder is None
            or column in (self.result, *self.helpers)
            or self.remainder in encoded.positions
        ):
            return
        if all(map(encoded.may_be_settled, others)):
            is_due = np.isnan(encoded.settled(column)) & ~np.isnan([encoded.settled(j) for j in others]).any(
                0
            )
            drawn = self.codecs[self.remainder].marginal.quantiles(rng.random(encoded.n_rows))
            encoded.know(self.remainder, np.where(is_due, drawn, np.nan))

    def _needs(self, column: int) -> list[int]:
        if column == self.exception:
            return [self.result, *self._inputs]
        return [j for j in self.columns if j != column and (j != self.exception or column == self.result)]

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return self.codecs[column].is_number and all(j in placed for j in self._needs(column))

    def fixes(self, column: int, placed: Collection[int]) -> bool:
        return column in (self.result, self.remainder, self.exception) and self.solves(column, placed)

    def _amounts(self, encoded: EncodedTable, columns: Collection[int]) -> dict[int, Any]:
        amounts: dict[int, Any] = {}
        for column in columns:
            if (codec := self.codecs[column]).is_number:
                amounts[column] = encoded.amounts(column, codec)
            else:
                amounts[column] = codec.decode(np.nan_to_num(encoded.settled(column)))
        return amounts

    def compute(self, amounts: Mapping[int, Any]) -> np.ndarray:
        values, ruler = evaluate(self.expression, amounts).clip(*self.caps), self.codecs[self.result]
        is_coarser = self.step > max(2 * ruler.resolution, _FINEST_STEP)
        return ruler.snap(np.rint(values / self.step) * self.step if is_coarser else values)

    def misses(self, amounts: Mapping[int, Any]) -> np.ndarray:
        """Whether the result is further from the expression than rounding explains. False for a null."""
        errors = np.abs(evaluate(self.expression, amounts).clip(*self.caps) - amounts[self.result])
        return errors > np.maximum(
            self.codecs[self.result].tolerance(amounts[self.result]), 0.5001 * self.step
        )

    def recompute(self, before: Mapping[int, Any], after: Mapping[int, Any]) -> np.ndarray:
        """The result `after` a change in the inputs' amounts. Each row keeps the remainder that it had `before`."""
        if self.remainder is None:
            return self.compute(after)
        return self.compute(
            {**after, self.remainder: self._invert(self.remainder, before, before[self.result])}
        )

    def _invert(
        self, column: int, amounts: Mapping[int, Any], targets: np.ndarray, only_linear: bool = False
    ) -> np.ndarray:
        """The input that gives the targets. It is sought by bisection unless the result is linear in it."""
        low, high = self.codecs[column].extent
        trials = low + (high - low + (high == low)) * np.array([0.25, 0.5, 0.75])
        first, middle, last = (
            evaluate(self.expression, {**amounts, column: np.full(len(targets), one)}) for one in trials
        )
        with np.errstate(all="ignore"):
            is_linear = np.abs(first + last - 2 * middle) <= 1e-3 * np.abs(last - first)
            values = trials[0] + (targets - first) / (last - first) * (trials[2] - trials[0])
        values = np.where(np.isfinite(values) & is_linear, values, np.nan)
        if not only_linear and len(rows := np.flatnonzero(~is_linear & ~np.isnan(targets + last))):
            values[rows] = self._bisect(
                column, {j: one.take(rows) for j, one in amounts.items()}, targets[rows]
            )
        return values

    def _bisect(self, column: int, amounts: Mapping[int, Any], targets: np.ndarray) -> np.ndarray:
        """NaN where it finds no value that gives the target. It looks well past the range, but keeps its sign."""

        def result(values: np.ndarray) -> np.ndarray:
            return evaluate(self.expression, {**amounts, column: values})

        least, greatest = self.codecs[column].extent
        low = np.full(len(targets), min(least / _REACH, least * _REACH))
        high = np.full(len(targets), max(greatest / _REACH, greatest * _REACH))
        rises = result(high) > result((low + high) / 2)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            is_past = np.where(rises, (found := result(middle)) >= targets, found <= targets)
            low, high = np.where(is_past, low, middle), np.where(is_past, middle, high)
        return np.where(np.isclose(result(high), targets, rtol=1e-6), high, np.nan)

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        needed = self._needs(column)
        if not self.codecs[column].is_number or not all(map(encoded.may_be_settled, needed)):
            return None
        amounts, ruler = self._amounts(encoded, needed), self.codecs[column]
        if column == self.result:
            values = self.compute(amounts)
            values = (
                values
                if self.exception is None
                else np.where(np.isnan(values), amounts[self.exception], values)
            )
        elif column == self.exception:
            values = np.where(np.isnan(self.compute(amounts)), amounts[self.result], np.nan)
        else:
            targets = np.where(np.isin(amounts[self.result], self.caps), np.nan, amounts[self.result])
            values = ruler.snap(self._invert(column, amounts, targets))
            if self.remainder not in (None, column):
                # The remainder was only a guess, so a value that it takes out of range is drawn instead.
                low, high = ruler.extent
                values[np.abs(values.clip(low, high) - values) > _LEEWAY * (high - low)] = np.nan
        if column == self.remainder and ruler.has_null:
            nearest = ruler.measure(np.nan_to_num(ruler.locate(values)))
            values = np.where(self.misses({**amounts, column: nearest}), np.nan, nearest)
        is_ready = np.all(
            [~np.isnan(encoded.settled(j)) for j in needed if j not in encoded.positions] or [True], axis=0
        )
        null = _NULL if column in (self.remainder, self.exception) and ruler.has_null else np.nan
        return Solved(np.where(is_ready, np.nan_to_num(ruler.locate(values), nan=null), np.nan), values)

    def nulls(self, column: int, encoded: EncodedTable) -> np.ndarray | None:
        """The remainder is null where an input is, and the exception wherever the expression gives a value."""
        inputs = [j for j in self._inputs if j != column]
        if column not in self.helpers or not all(j in encoded.positions for j in inputs):
            return None
        is_given = np.all([encoded.positions[j] >= self.codecs[j].has_null for j in inputs], axis=0)
        may_be_null = np.where(encoded.needs_value(self.result), 0, np.nan)
        if column == self.remainder:
            return np.where(is_given, may_be_null if self.exception is None else np.nan, 1)
        return np.where(is_given, 1, may_be_null if self.codecs[self.result].has_null else 0)

    def breaks(self, encoded: EncodedTable) -> np.ndarray:
        return self.misses(self._amounts(encoded, [self.result, *self._inputs]))

    def flaws(self, encoded: EncodedTable) -> np.ndarray:
        is_outside = np.zeros(encoded.n_rows, bool)
        for column, ruler in self.codecs.items():
            if column in encoded.exact and column not in self.helpers and ruler.is_number:
                amounts = encoded.amounts(column, ruler)
                is_outside |= np.abs(amounts.clip(*ruler.extent) - amounts) > ruler.tolerance(amounts)
        return is_outside

    def limits(self, column: int, encoded: EncodedTable, limits_of: LimitsOf) -> Limits | None:
        """What leaves the result room to fall within its range, its own limits, and whatever was asked of it."""
        if column not in self._inputs or not all(self.codecs[j].is_number for j in self._inputs):
            return None
        if (
            (self.exception is not None or self.codecs[self.result].has_null)
            and self.remainder not in (None, column, *encoded.positions)
            and self.result not in encoded.bounds
        ):
            return None  # the row may yet turn out to be an exception, or null
        others, inherited = [other for other in self._inputs if other != column], limits_of(self.result)
        is_asked = self.result in encoded.bounds or bool(inherited and inherited.is_asked)
        if not is_asked and not all(encoded.may_be_settled(j) for j in others if j != self.remainder):
            return None
        ruler, amounts = self.codecs[self.result], self._amounts(encoded, others)
        ends = self._room(encoded, inherited)
        rounding = 0.49 * ruler.resolution * (ruler.decimals is not None) * np.array([[-1], [1]])
        ends = np.where(ends == np.array(self.caps)[:, None], np.nan, ends + rounding)
        solved, slopes = [], []
        for side in (0, 1):
            # The open inputs go as far as they can, all one way and then all the other.
            far = {j: self.codecs[j].extent[self._rises_with[j] ^ side] for j in others}
            corner = {j: np.where(np.isnan(encoded.settled(j)), far[j], amounts[j]) for j in others}
            solved.append([self._invert(column, corner, end, only_linear=True) for end in ends])
            first, last = (
                evaluate(self.expression, corner | {column: np.full(encoded.n_rows, one)})
                for one in self.codecs[column].extent
            )
            slopes.append(np.sign(last - first))
        lows, highs = np.where(np.add(*slopes) > 0, solved, np.flip(solved, 1)).swapaxes(0, 1)
        # A factor that may be of either sign, or zero, rules nothing out on that side.
        low, high = np.where(np.add(*slopes) == 0, np.nan, [lows.min(0), highs.max(0)])
        slack = 1e-12 * np.abs(self.codecs[column].extent).max()
        return Limits(low - slack, high + slack, self.codecs[column], is_asked=is_asked)

    def _room(self, encoded: EncodedTable, inherited: Limits | None) -> np.ndarray:
        """(2, rows): the least and greatest amounts of the result."""
        ruler = self.codecs[self.result]
        ends = np.repeat(np.array(ruler.extent)[:, None], encoded.n_rows, 1)
        if inherited:
            ends = np.array([np.fmax(ends[0], inherited.low), np.fmin(ends[1], inherited.high)])
        if (asked := encoded.bounds.get(self.result)) is None:
            return ends
        inner = np.nan_to_num(asked + [[1e-9], [-1e-9]], nan=_NULL).clip(0, len(ruler.marginal) - 1e-9)
        ends = np.where(asked[0] < asked[1], [ruler.measure(end) for end in inner], ends)
        return np.where(np.isnan(known := encoded.amounts(self.result, ruler)), ends, known)

    @cached_property
    def _rises_with(self) -> dict[int, bool]:
        middles = {j: np.full(2, np.mean(self.codecs[j].extent)) for j in self._inputs}
        ends = {
            j: evaluate(self.expression, {**middles, j: np.array(self.codecs[j].extent)}) for j in middles
        }
        return {j: not high < low for j, (low, high) in ends.items()}
