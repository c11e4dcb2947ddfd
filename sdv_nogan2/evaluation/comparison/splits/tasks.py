"""What a synthesizer is fitted to, and how it is asked for as much again, for each shape of data."""

from dataclasses import dataclass
from typing import Any, Protocol

import pandas as pd

from sdv_nogan2.evaluation.inputs.schema import check_columns, single_table
from sdv_nogan2.model.related import sequences
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.sdv_versions import IS_SDV_2, unwrap, wrap


class Task(Protocol):
    """It may be sent to another process, so it holds the training half and nothing of the holdout."""

    @property
    def metadata(self) -> Any:
        """What a synthesizer is built from."""

    def data_for(self, synthesizer: Any) -> Any:
        """A copy of the training half, in the form that the synthesizer's `fit` takes."""

    def sample(self, synthesizer: Any) -> Any:
        """As much as the training half from a fitted synthesizer, in the form that the evaluator takes."""


@dataclass(frozen=True)
class TableTask:
    """As many rows."""

    train: pd.DataFrame
    metadata: Any

    def data_for(self, synthesizer: Any) -> Any:
        # An instance has metadata of its own, which may give the table another name.
        table_name, _ = single_table(getattr(synthesizer, "metadata", self.metadata))
        return wrap(_own_copy(self.train), table_name)

    def sample(self, synthesizer: Any) -> Any:
        return unwrap(synthesizer.sample(len(self.train)))


@dataclass(frozen=True)
class SequenceTask(TableTask):
    """As many sequences, which come back as the two tables of `schema`."""

    schema: Schema

    def sample(self, synthesizer: Any) -> Tables:
        sequence_key = self.schema.links[0].primary_key
        draw = synthesizer.sample_sequences if IS_SDV_2 else synthesizer.sample
        frame = unwrap(draw(self.train[sequence_key].nunique()))
        check_columns(frame, list(self.train), "synthetic")
        return sequences.nest(frame, self.schema)


@dataclass(frozen=True)
class RelatedTask:
    """Tables at the same scale."""

    train: Tables
    metadata: Any

    def data_for(self, synthesizer: Any) -> Tables:
        return {name: _own_copy(frame) for name, frame in self.train.items()}

    def sample(self, synthesizer: Any) -> Tables:
        return synthesizer.sample_scale(1.0) if IS_SDV_2 else synthesizer.sample(1.0)


def _own_copy(train: pd.DataFrame) -> pd.DataFrame:
    """A categorical dtype still lists the holdout's labels, which is a leak, and SDV fails on unused ones."""
    copy = train.copy()
    for name in copy.select_dtypes("category"):
        copy[name] = copy[name].cat.remove_unused_categories()
    return copy
