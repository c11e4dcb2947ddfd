"""The order in which a label's values may come along a family, as an event log's do.

A process is an automaton. Its state is the last label, and which *milestones* have come so far. A row may take only
a label from which the family can still end well in just the rows that it has left.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sdv_nogan2.columns.codecs import CategoryCodec
from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.model.groups.drawer import segment_values
from sdv_nogan2.model.groups.families import sums_before
from sdv_nogan2.rules.training_table import TrainingTable

_HORIZON = 24
"""With more rows left than this, only whether their number is odd is taken to matter."""


def open_to(name: str) -> str:
    """The feature that has a bit for each label that a row may take."""
    return f"(open labels) {name}"


@dataclass(frozen=True, eq=False)
class Process:
    """Labels go by their codes. A *stage* has a bit for each milestone that has come."""

    codec: CategoryCodec
    may_follow: np.ndarray  # (labels + 1, labels): after each label, and then at the start
    may_end: np.ndarray  # (labels,)
    milestones: np.ndarray
    barred: np.ndarray  # (milestones, labels): those that never come after it
    awaiting: np.ndarray  # (milestones, labels): those that never come before it
    required: np.ndarray  # (milestones,) whether every family has it

    @cached_property
    def _bits(self) -> np.ndarray:
        bits = np.zeros(len(self.may_end), np.int64)
        bits[self.milestones] = 1 << np.arange(len(self.milestones))
        return bits

    def advance(self, stages: np.ndarray, values: np.ndarray) -> np.ndarray:
        return stages | self._bits[_codes(values)]

    def recall(self, values: np.ndarray, rows: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """The stage at some `rows` of whole families, from so many rows before each."""
        counts = sums_before(1 * (_codes(values)[:, None] == self.milestones), rows, depths)
        return (counts > 0) @ self._bits[self.milestones]

    @cached_property
    def _moves(self) -> np.ndarray:
        """(stages, labels + 1, labels): whether a label may come next."""
        has_come = (np.arange(1 << len(self.milestones))[:, None] & self._bits[self.milestones]) > 0
        is_closed = has_come @ self.barred | ~has_come @ self.awaiting
        return ~is_closed[:, None] & self.may_follow

    @cached_property
    def _endings(self) -> np.ndarray:
        """(rows left, stages, labels): whether a family can end well, from a stage that has just taken a label."""
        stages = np.arange(1 << len(self.milestones))
        required = self._bits[self.milestones[self.required]].sum()
        labels = np.arange(len(self._bits))
        endings = [((stages & required) == required)[:, None] & self.may_end]
        for _ in range(_HORIZON + 1):
            is_viable = endings[-1][stages[:, None] | self._bits, labels]
            endings.append((self._moves[:, :-1] & is_viable[:, None]).any(2))
        return np.array(endings)

    def can_end(self, stages: np.ndarray, labels: np.ndarray, n_left: np.ndarray) -> np.ndarray:
        n_left = n_left.astype(np.intp)
        return self._endings[np.minimum(n_left, _HORIZON + n_left % 2), stages, _codes(labels)]

    def open_labels(self, stages: np.ndarray, last: np.ndarray | None, n_after: np.ndarray) -> np.ndarray:
        """A bit for each. A family that is asked for a length that it cannot have keeps what it can."""
        labels = np.arange(len(self._bits))
        is_open = self._moves[stages, -1 if last is None else _codes(last)]
        is_viable = is_open & self.can_end(stages[:, None] | self._bits, labels, n_after[:, None])
        return np.where(is_viable.any(1, keepdims=True), is_viable, is_open) @ 2.0**labels

    def describe(self) -> list[str]:
        name = self.codec.name
        labels = self.codec.labels
        rules = [f"{name} keeps to the beginnings, successions and endings that real rows have"]
        once = [
            labels[label] for label, barred in zip(self.milestones, self.barred, strict=True) if barred[label]
        ]
        return rules + [f"{name} is {label} at most once" for label in once]


def _codes(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values).astype(np.intp)


@dataclass(frozen=True, eq=False)
class OpenLabels(Rule):
    """A column takes one of the labels whose bits are set in a given one."""

    column: int
    source: int
    bits: np.ndarray  # the place of each segment's

    @property
    def columns(self) -> Sequence[int]:
        return self.column, self.source

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.column]} is among {names[self.source]}"

    def domains(self, column: int, encoded: EncodedTable) -> Domains | None:
        if column != self.column or self.source not in encoded.exact:
            return None
        masks, rows = np.unique(encoded.exact[self.source].astype(np.int64), return_inverse=True)
        is_open = (np.r_[-1, masks][:, None] >> self.bits & 1) > 0
        is_open[~is_open.any(1)] = True
        sets, segments = np.nonzero(is_open)
        return Domains(sets, segments, rows + 1)


def add_open_labels(training: TrainingTable, process: Process) -> None:
    name = process.codec.name
    column = training.names.index(name)
    codec = training.codecs[column]
    if isinstance(codec, CategoryCodec):
        bits = _codes(segment_values(codec, process.codec))
        training.rules.append(OpenLabels(column, training.names.index(open_to(name)), bits))
