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


def _named_by(names: Any, values: pd.Series) -> np.ndarray:
    """Which of `values` fall under a structural zero's label, or list of labels."""
    values = values.infer_objects()
    return match_labels(names if isinstance(names, list) else [names], values).index_of(values) >= 0


def refuse_structural_zeros(request: pd.DataFrame, zeros: Sequence[Mapping[Any, Any]]) -> None:
    """A range is in a structural zero if both of its ends and its middle are."""
    for zero in (zero for zero in zeros if set(zero) <= set(request)):
        asked = request[list(zero)].drop_duplicates().astype(object)
        is_inside = [
            _named_by(names, asked[column].map(partial(_point_of, point=point)))
            for column, names in zero.items()
            for point in ("left", "mid", "right")
        ]
        if (is_impossible := np.all(is_inside, axis=0)).any():
            row = asked[is_impossible].iloc[0].to_dict()
            raise InputError(f"The request asks for {row}, which is a structural zero. Leave those rows out.")


def _point_of(value: Any, point: str) -> Any:
    return getattr(value, point) if isinstance(value, pd.Interval) else value


def structural_zero(zero: Mapping[Any, Any], examples: dict[str, pd.Series]) -> Prohibition:
    """`examples` has a value for each level of each controlled column."""
    marks = {}
    for column, names in zero.items():
        if str(column) not in examples:
            raise InputError(
                f"structural_zeros names column {column!r}, which has no totals. Use one of {list(examples)}."
            )
        marks[list(examples).index(str(column))] = mark = _named_by(
            names, examples[str(column)].rename(column)
        )
        if not mark.any():
            raise InputError(
                f"structural_zeros names {names!r} in column {column!r}, which has no such label. "
                "Use a label of its totals."
            )
    return lambda cells: np.all([mark[cells[axis]] for axis, mark in marks.items()], axis=0)


def by_rules(
    training: TrainingTable, declared: Sequence[Declared], levels: list[Levels]
) -> Iterator[Prohibition]:
    axes = {one.column: axis for axis, one in enumerate(levels)}
    for rule in training.rules:
        if isinstance(rule, Combinations) and (shared := [j for j in rule.members if j in axes]):
            real = [levels[axes[j]].of_positions(rule.allowed[rule.members.index(j)] + 0.5) for j in shared]
            yield partial(_is_unlisted, [axes[j] for j in shared], np.array(real))
    orders = [one for one in declared if isinstance(one, Ascending)]
    if not orders:
        return
    # Orders chain through columns that have no totals. A path is strict if any of its steps is.
    columns = sorted(
        {training.names.index(name) for one in orders for name in one.names} & {*training.rulers}
    )
    places = {training.names[column]: place for place, column in enumerate(columns)}
    steps = np.zeros((len(columns), len(columns)))
    for one in orders:
        chain = [places[name] for name in one.names if name in places]
        steps[chain[:-1], chain[1:]] = len(columns) if one.is_strict else 1
    paths = floyd_warshall(steps)
    for (a, lesser), (b, greater) in permutations(
        [pair for pair in enumerate(columns) if pair[1] in axes], 2
    ):
        if np.isfinite(paths[a, b]):
            low, high = (
                _extents(levels[axes[j]], training.rulers[j])[end] for end, j in enumerate((lesser, greater))
            )
            breaks = (np.greater_equal if paths[a, b] >= len(columns) else np.greater).outer(low, high)
            yield partial(_is_marked, [axes[lesser], axes[greater]], breaks)


def _is_unlisted(axes: list[int], allowed: np.ndarray, cells: np.ndarray) -> np.ndarray:
    listed, asked = np.split(label_columns(np.hstack([allowed, cells[axes]])), [allowed.shape[1]])
    return ~np.isin(asked, listed)


def _is_marked(axes: list[int], marks: np.ndarray, cells: np.ndarray) -> np.ndarray:
    return marks[tuple(cells[axes])]


def _extents(levels: Levels, codec: QuantityCodec) -> list[np.ndarray]:
    """The least and the greatest amount of each level; NaN for the null."""
    novel = np.empty(0)
    if len(levels.novelties):
        novel = codec.amounts(pd.Series(levels.novelties, name=codec.name).infer_objects())
    return [
        np.r_[codec.measure(ends), novel]
        for ends in (levels.borders[:-1] + _INSIDE, levels.borders[1:] - _INSIDE)
    ]
