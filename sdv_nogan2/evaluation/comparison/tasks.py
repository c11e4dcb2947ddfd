"""What a synthesizer is fitted to, and how it is asked for as much again, for each shape of data."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from sdv_nogan2.evaluation.schema import check_columns, single_table
from sdv_nogan2.model.related import sequences
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.sdv_versions import IS_SDV_2, unwrap, wrap


@dataclass(frozen=True)
class TableTask:
    train: pd.DataFrame
    metadata: Any

    def data_for(self, synthesizer: Any) -> Any:
        return wrap(_own_copy(self.train), single_table(getattr(synthesizer, "metadata", self.metadata))[0])

    def sample(self, synthesizer: Any) -> Any:
        return unwrap(synthesizer.sample(len(self.train)))


@dataclass(frozen=True)
class SequenceTask(TableTask):
    """Its sample comes as the two tables of `schema`."""

    schema: Schema

    def sample(self, synthesizer: Any) -> Tables:
        draw = synthesizer.sample_sequences if IS_SDV_2 else synthesizer.sample
        frame = unwrap(draw(self.train[self.schema.links[0].primary_key].nunique()))
        check_columns(frame, list(self.train), "synthetic")
        return sequences.nest(frame, self.schema)


@dataclass(frozen=True)
class RelatedTask:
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
