"""A column that often takes a given value: its own in the row before, or one that its parent picked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Rule, Solved
from sdv_nogan2.model.groups.drawer import segment_values
from sdv_nogan2.rules.training_table import TrainingTable

_FEW_LABELS = 100


@dataclass(frozen=True, eq=False)
class Repeat(Rule):
    """Where `flag` is set, a column has the value of its `source`. Trees could not learn that of a thousand labels."""

    column: int
    source: int
    flag: int
    segments: np.ndarray | None  # of a label: for each segment of `source`, the column's own, or NaN
    rulers: dict[int, QuantityCodec]

    @property
    def columns(self) -> Sequence[int]:
        return self.column, self.source, self.flag

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.column]} often equals {names[self.source]}"

    def precursors(self, column: int, placed: Collection[int]) -> Sequence[int]:
        return [self.flag] if column == self.column else []

    def domains(self, column: int, encoded: EncodedTable) -> Domains | None:
        """Among few labels the model would often draw the source's, where the flag says that it differs."""
        n_labels = len(encoded.binnings[column].marginal)
        if not self._acts_on(column, encoded) or self.segments is None or n_labels > _FEW_LABELS:
            return None
        avoided = np.where(encoded.segments(self.flag) == 1, np.nan, encoded.positions[self.source])
        allowed = np.array(np.nonzero(np.arange(n_labels)[:, None] != self.segments))
        return Domains.matching(allowed, avoided[None], n_labels)

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        if not self._acts_on(column, encoded):
            return None
        is_set = encoded.segments(self.flag) == 1
        if self.segments is not None:
            return Solved(np.where(is_set, self.segments[encoded.segments(self.source)] + 0.5, np.nan))
        amounts = np.where(is_set, encoded.amounts(self.source, self.rulers[self.source]), np.nan)
        return Solved(self.rulers[column].locate(amounts), amounts)

    def _acts_on(self, column: int, encoded: EncodedTable) -> bool:
        return column == self.column and self.flag in encoded.positions


def add_repeat(training: TrainingTable, whole: Codec, source_name: str, is_equal: np.ndarray) -> list[int]:
    """For the column whose codec in the `whole` table is this. Returns the flag, if the rule can be added."""
    column = training.names.index(whole.name)
    source = training.names.index(source_name)
    own = training.codecs[column]
    theirs = training.codecs[source]
    if training.is_computed(column):
        return []
    if isinstance(own, CategoryCodec) and isinstance(theirs, CategoryCodec):
        found = pd.Index(segment_values(own, whole)).get_indexer(segment_values(theirs, None))
        segments = np.where(found < 0, np.nan, found)
        rulers = {}
    elif {column, source} <= training.rulers.keys():
        segments = None
        rulers = {one: training.rulers[one] for one in (column, source)}
    else:
        return []
    flag = add_flag(training, f"{whole.name} equals {source_name}", is_equal[training.rows])
    training.rules.append(Repeat(column, source, flag, segments, rulers))
    return [flag]


def add_flag(training: TrainingTable, name: str, is_set: np.ndarray) -> int:
    """A helper, given for the learning rows. With both values in its codec, it is set in segment 1."""
    codec = CategoryCodec.fit(pd.Series(np.r_[is_set, False, True], name=name))
    return training.add(pd.Series(is_set, name=name), codec)
