"""The cells of the controlled columns that no row may be in: structural zeros, and what declared rules forbid."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import floyd_warshall

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.engine.calibration.levels import Levels
from sdv_nogan2.engine.calibration.seeding import Prohibition
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals import match_labels
from sdv_nogan2.rules.combinations import Combinations
from sdv_nogan2.rules.declared import Ascending, Declared
from sdv_nogan2.rules.training_table import TrainingTable

_INSIDE = 1e-7
"""A position so far within a level's border is the level's own."""


def _named_by(names: Any, values: pd.Series) -> np.ndarray:
    """Which of `values` fall under a structural zero's label, or list of labels."""
    if not isinstance(names, list):
        names = [names]
    values = values.infer_objects()
    return match_labels(names, values).index_of(values) >= 0


def refuse_structural_zeros(request: pd.DataFrame, zeros: Sequence[Mapping[Any, Any]]) -> None:
    """A range is in a structural zero if both of its ends and its middle are."""
    for zero in zeros:
        if not set(zero) <= set(request):
            continue
        asked = request[list(zero)].drop_duplicates().astype(object)
        is_inside = [
            _named_by(names, asked[column].map(partial(_point_of, point=point)))
            for column, names in zero.items()
            for point in ("left", "mid", "right")
        ]
        is_impossible = np.all(is_inside, axis=0)
        if is_impossible.any():
            row = asked[is_impossible].iloc[0].to_dict()
            raise InputError(f"The request asks for {row}, which is a structural zero. Leave those rows out.")


def _point_of(value: Any, point: str) -> Any:
    if isinstance(value, pd.Interval):
        return getattr(value, point)
    return value


def structural_zero(zero: Mapping[Any, Any], examples: dict[str, pd.Series]) -> Prohibition:
    """`examples` has a value for each level of each controlled column."""
    controlled = list(examples)
    marks = {}
    for column, names in zero.items():
        if str(column) not in controlled:
            raise InputError(
                f"structural_zeros names column {column!r}, which has no totals. Use one of {controlled}."
            )
        is_named = _named_by(names, examples[str(column)].rename(column))
        if not is_named.any():
            raise InputError(
                f"structural_zeros names {names!r} in column {column!r}, which has no such label. "
                "Use a label of its totals."
            )
        marks[controlled.index(str(column))] = is_named
    return lambda cells: np.all([mark[cells[axis]] for axis, mark in marks.items()], axis=0)


def by_rules(
    training: TrainingTable, declared: Sequence[Declared], levels: list[Levels]
) -> Iterator[Prohibition]:
    """The cells in which no row could keep the declared combinations and orders."""
    yield from _by_combinations(training, levels)
    yield from _by_orders(training, [one for one in declared if isinstance(one, Ascending)], levels)


def _by_combinations(training: TrainingTable, levels: list[Levels]) -> Iterator[Prohibition]:
    axis_of = {one.column: axis for axis, one in enumerate(levels)}
    for rule in training.rules:
        if not isinstance(rule, Combinations):
            continue
        axes = []
        allowed = []
        for column, segments in zip(rule.members, rule.allowed, strict=True):
            if column in axis_of:
                axes.append(axis_of[column])
                allowed.append(levels[axis_of[column]].of_positions(segments + 0.5))
        if axes:
            yield partial(_is_unlisted, axes, np.array(allowed))


def _by_orders(
    training: TrainingTable, orders: list[Ascending], levels: list[Levels]
) -> Iterator[Prohibition]:
    """Two levels break an order if the least of the lower column's is beyond the greatest of the higher's."""
    axis_of = {one.column: axis for axis, one in enumerate(levels)}
    for low, high, is_strict in _implied_orders(training, orders):
        if low not in axis_of or high not in axis_of:
            continue
        least, _ = _extents(levels[axis_of[low]], training.rulers[low])
        _, greatest = _extents(levels[axis_of[high]], training.rulers[high])
        is_beyond = np.greater_equal if is_strict else np.greater
        yield partial(_is_marked, [axis_of[low], axis_of[high]], is_beyond.outer(least, greatest))


def _implied_orders(training: TrainingTable, orders: list[Ascending]) -> Iterator[tuple[int, int, bool]]:
    """Each lower and higher column, and whether strictly so. Orders chain through columns that have no totals."""
    named = {training.names.index(name) for order in orders for name in order.names}
    columns = sorted(named.intersection(training.rulers))
    if not columns:
        return
    places = {training.names[column]: place for place, column in enumerate(columns)}
    # A strict step is longer than any path of other steps, so a path's length tells whether it has one.
    strict_step = len(columns)
    steps = np.zeros((len(columns), len(columns)))
    for order in orders:
        chain = [places[name] for name in order.names if name in places]
        steps[chain[:-1], chain[1:]] = strict_step if order.is_strict else 1
    paths = floyd_warshall(steps)
    for low, high in permutations(range(len(columns)), 2):
        if np.isfinite(paths[low, high]):
            yield columns[low], columns[high], paths[low, high] >= strict_step


def _is_unlisted(axes: list[int], allowed: np.ndarray, cells: np.ndarray) -> np.ndarray:
    keys = label_columns(np.hstack([allowed, cells[axes]]))
    listed, asked = np.split(keys, [allowed.shape[1]])
    return ~np.isin(asked, listed)


def _is_marked(axes: list[int], marks: np.ndarray, cells: np.ndarray) -> np.ndarray:
    return marks[tuple(cells[axes])]


def _extents(levels: Levels, codec: QuantityCodec) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest amount of each level; NaN for the null."""
    novel = np.empty(0)
    if len(levels.novelties):
        novel = codec.amounts(pd.Series(levels.novelties, name=codec.name).infer_objects())
    least = codec.measure(levels.borders[:-1] + _INSIDE)
    greatest = codec.measure(levels.borders[1:] - _INSIDE)
    return np.r_[least, novel], np.r_[greatest, novel]
