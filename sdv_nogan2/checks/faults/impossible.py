"""Signs, orders and exclusions that no real row breaks though chance would, and the rows of a sample that do."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sdv_nogan2.checks.faults.columns import ComparedColumn
from sdv_nogan2.checks.faults.contrast import FALSE_ALARMS, Contrast
from sdv_nogan2.checks.faults.fault import Fault, percent
from sdv_nogan2.checks.faults.features import Feature
from sdv_nogan2.checks.faults.rows import Rows
from sdv_nogan2.engine.units import MIN_GROUP

GROSS_SHARE = 0.01
"""So many of the rows must break a rule for it to matter."""

_EXPECTED_BREAKS = 15
"""Were its columns independent, so many units would break a rule. Otherwise it may hold by luck."""

_OVERLAP = 0.1
"""Columns that are never equal are in order only if, shuffled, so many rows would be out of it."""

_PROBE_ROWS = 100
_ADVICE = "Remove these rows, or declare the rule as a constraint and fit again."


class Breach(NamedTuple):
    """The rows of a sample that break one rule."""

    columns: tuple[str, ...]
    statement: str  # of what they do
    is_broken: np.ndarray
    is_certain: bool = False  # the rule is so sure that one such row is a fault


class Prohibitions:
    """Those of some columns of the real table."""

    def __init__(self, real: Rows, columns: Sequence[ComparedColumn], marks: Sequence[Feature]) -> None:
        quantities = [column for column in columns if column.is_quantity]
        numbers = [column.name for column in quantities if not column.is_date]
        dates = [column.name for column in quantities if column.is_date]
        self._never_negative = [name for name in numbers if _is_never_negative(real, name)]
        self._orders = [*_find_orders(real, numbers, "over"), *_find_orders(real, dates, "after")]
        self._marks = marks
        self._are_exclusive = _find_exclusions(real, marks)

    def __len__(self) -> int:
        return len(self._never_negative) + len(self._orders) + int(self._are_exclusive.sum())

    def broken(self, contrast: Contrast, n_tests: int) -> Iterator[Fault]:
        breaches = [*self._signs(contrast), *self._broken_orders(contrast), *self._exclusions(contrast)]
        for breach in breaches:
            if breach.is_broken.any():
                yield from weigh_breach(contrast, breach, n_tests)

    def _signs(self, contrast: Contrast) -> Iterator[Breach]:
        real = contrast.real
        for name in self._never_negative:
            if name in contrast.made.cells:
                stops_at_zero = real.units.count_marked(real.numbers(name) == 0) >= _EXPECTED_BREAKS
                is_negative = contrast.made.numbers(name) < 0
                yield Breach(
                    (name,), f"{name!r} is negative", is_negative, stops_at_zero or contrast.is_strict
                )

    def _broken_orders(self, contrast: Contrast) -> Iterator[Breach]:
        made = contrast.made
        for low, high, word in self._orders:
            if low in made.cells and high in made.cells:
                yield Breach(
                    (low, high), f"{low!r} is {word} {high!r}", made.numbers(low) > made.numbers(high)
                )

    def _exclusions(self, contrast: Contrast) -> Iterator[Breach]:
        made = contrast.made
        is_involved = self._are_exclusive.any(axis=0) | self._are_exclusive.any(axis=1)
        places = [
            place for place in np.flatnonzero(is_involved).tolist() if self._marks[place].column in made.cells
        ]
        marks = [self._marks[place] for place in places]
        are_broken = _count_together(made, marks) > GROSS_SHARE * contrast.least_size * len(made)
        for first, second in np.argwhere(are_broken & self._are_exclusive[np.ix_(places, places)]):
            is_broken = marks[first].marks(made) & marks[second].marks(made)
            columns = marks[first].column, marks[second].column
            yield Breach(columns, f"{marks[first]} and {marks[second]}", is_broken)


def weigh_breach(contrast: Contrast, breach: Breach, n_tests: int) -> Iterator[Fault]:
    share = float(breach.is_broken.mean())
    size = share / GROSS_SHARE
    if breach.is_certain:
        size += 1
    elif not contrast.is_strict:
        # Fisher's exact test: were the tables alike, how seldom would all who break it be in the sample?
        surprise = _count_breakers(contrast, breach) * np.log1p(1 / contrast.scale)
        size = min(size, surprise / np.log(n_tests / FALSE_ALARMS))
    if size > contrast.least_size:
        sentence = f"{breach.statement} in {percent(share)} of rows, and in none of {len(contrast.real):,} real ones."
        yield Fault("impossible", breach.columns, float(size), sentence, _ADVICE)


def _count_breakers(contrast: Contrast, breach: Breach) -> float:
    """In units. A sample that has none is taken to have them as large as the real ones."""
    if contrast.made.units.repeat:
        return contrast.made.units.count_marked(breach.is_broken)
    return breach.is_broken.sum() * len(contrast.real.units) / len(contrast.real)


def _is_never_negative(real: Rows, name: str) -> bool:
    n_holders = real.units.count_marked(~real.cells[name].is_null)
    return n_holders >= _EXPECTED_BREAKS and real.distribution(name).distinct[0] >= 0


def _find_orders(real: Rows, names: Sequence[str], word: str) -> Iterator[tuple[str, str, str]]:
    """Each lower column, its higher one, and `word`."""
    if len(names) < 2 or len(real) < _EXPECTED_BREAKS:
        return
    values = np.array([real.numbers(name) for name in names])
    probe = values[:, :: max(len(real) // _PROBE_ROWS, 1)]
    might_hold = ~(probe[:, None] > probe).any(axis=2)
    least = np.fmin.reduce(values, axis=1)
    greatest = np.fmax.reduce(values, axis=1)
    might_hold &= greatest[:, None] > least
    np.fill_diagonal(might_hold, False)
    shuffle = np.random.default_rng(0).permutation(len(real))
    for low, high in np.argwhere(might_hold):
        if (values[low] > values[high]).any():
            continue
        n_compared = int(np.count_nonzero(values[low] <= values[high]))
        by_chance = np.count_nonzero(values[low][shuffle] > values[high]) / max(n_compared, 1)
        n_independent = max(real.n_independent(names[low]), real.n_independent(names[high]))
        if min(by_chance, 1) * n_compared * n_independent / len(real) < _EXPECTED_BREAKS:
            continue
        # Two columns of unlike things may merely lie apart. A true bound is reached, or else the two are mingled.
        if by_chance > _OVERLAP or real.units.count_marked(values[low] == values[high]) >= MIN_GROUP:
            yield names[low], names[high], word


def _find_exclusions(real: Rows, marks: Sequence[Feature]) -> np.ndarray:
    """Whether each pair of marks never meets, in the upper triangle."""
    counts = _count_together(real, marks)
    shares = np.diag(counts) / len(real)
    n_independent = np.array([real.n_independent(mark.column) for mark in marks])
    expected = np.outer(shares, shares) * np.maximum.outer(n_independent, n_independent)
    names = np.array([mark.column for mark in marks])
    return np.triu((counts == 0) & (expected >= _EXPECTED_BREAKS) & (names[:, None] != names))


def _count_together(rows: Rows, marks: Sequence[Feature]) -> np.ndarray:
    matrix = np.array([mark.marks(rows) for mark in marks], np.float32).reshape(len(marks), len(rows))
    return matrix @ matrix.T
