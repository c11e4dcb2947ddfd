"""What every score is given: the two real halves and a synthetic table, all in one coding."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.people import People
from sdv_nogan2.engine.units import Units
from sdv_nogan2.evaluation.inputs import personal
from sdv_nogan2.evaluation.inputs.encoding import Encoder, places_of_sdtype, restore_precision
from sdv_nogan2.evaluation.inputs.identity import Identity
from sdv_nogan2.evaluation.inputs.rows import EncodedRows
from sdv_nogan2.evaluation.inputs.schema import TableMetadata, scored_columns, stacked

Scores = dict[str, Any]
"""Scores by name, with the texts that say what lies behind them."""


@dataclass(frozen=True, eq=False)
class SyntheticTable:
    """A table that is being scored, as it came and encoded, with the `scores` that it has so far."""

    frame: pd.DataFrame
    rows: EncodedRows
    scores: Scores = field(default_factory=dict)


class RealHalves:
    """The rows that a synthesizer saw and the rows that it did not.

    Attributes:
        people: Those of the training rows followed by the holdout's.
        description: The metadata, with personal columns marked so that they are not encoded.
        train, holdout, both: Encoded rows. `both` is the first followed by the second.
        private: The places of the encoded columns that are not public.
        impersonal: The places of those with no personal label, which alone may be put into words.
    """

    def __init__(
        self,
        train: pd.DataFrame,
        holdout: pd.DataFrame,
        description: TableMetadata,
        people: People,
        public_columns: Collection[str],
    ) -> None:
        self.train_frame = train
        self.both_frame = stacked(train, holdout)
        self.people = people
        self.description = personal.description_to_score(description, people)
        self._pooled = {
            name: personal.pooled_labels(people, name, self.both_frame[name], len(train))
            for name in scored_columns(self.description)
            if name in people.personal and people.personal[name].withheld.any()
        }
        self.encoder = Encoder([train, holdout], self.description, self._pooled)

        matrices = [self.encoder.encode(train, "training"), self.encoder.encode(holdout, "holdout")]
        self.both = EncodedRows(np.concatenate(matrices), people.units, self._owners())
        self.train = self.both.take(np.arange(len(train)))
        self.holdout = self.both.take(np.arange(len(train), len(self.both)))
        self.identity = Identity(self.both, people.unit_columns)

        names = self.encoder.names
        self.private = [place for place, name in enumerate(names) if name not in public_columns]
        self.impersonal = [place for place, name in enumerate(names) if name not in people.personal]

    @property
    def noun(self) -> str:
        """What to call the units in a sentence."""
        if self.people.unit_columns or self.train.units.repeat:
            return "units"
        return "rows"

    @property
    def left_out(self) -> list[str]:
        """The ids and personal columns, which are scored only for leaks."""
        return [name for name in self.people.personal if name not in self.encoder.names]

    def encode(self, synthetic: pd.DataFrame) -> EncodedRows:
        """A checked synthetic table in the coding of the real rows, with the units that its rows form."""
        values = self.encoder.encode(synthetic, "synthetic")
        for place in places_of_sdtype(self.encoder.columns, "numerical"):
            values[:, place] = restore_precision(values[:, place], self.both.values[:, place])
        return EncodedRows(values, self.identity.units_of(synthetic, values))

    def with_labels_pooled(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A table for SDV's reports. One real label stands for all the pooled, so that a column keeps its type."""
        frame = frame.copy(deep=False)
        for column in self.encoder.columns:
            if column.name in self._pooled:
                stand_in = self._pooled[column.name][0]
                frame[column.name] = column.pool(frame[column.name], stand_in)
        return frame

    def _owners(self) -> dict[int, Units]:
        """For each encoded column that is about other parties than the units, those parties."""
        return {
            place: Units.labelled(others.groups)
            for place, name in enumerate(self.encoder.names)
            for others in self.people.others
            if name in others.facts
        }
