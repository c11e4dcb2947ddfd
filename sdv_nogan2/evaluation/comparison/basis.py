"""What a comparison's scores rest on: how many rows and units, and which columns were personal."""

from typing import NamedTuple

from sdv_nogan2.evaluation import Evaluator
from sdv_nogan2.evaluation.schema import listed

MIN_UNITS = 20
_MOST_LISTED = 5


class Basis(NamedTuple):
    """Of one split. It names columns, and never a value."""

    n_rows: int  # in the training half
    n_units: int  # in each half
    unit_columns: list[str]
    unit_reason: str
    left_out: list[str]  # ids and personal columns
    pooled: list[str]  # open vocabularies

    @classmethod
    def of(cls, evaluator: Evaluator) -> "Basis":
        people, scored = evaluator.people, evaluator.encoder.names
        return cls(
            len(evaluator.train),
            len(evaluator.train.units),
            people.unit_columns,
            people.unit_reason,
            [name for name in people.personal if name not in scored],
            [name for name in people.personal if name in scored],
        )

    @property
    def noun(self) -> str:
        """What `n_units` counts."""
        return "units" if self.unit_columns or self.n_units < self.n_rows else "rows"

    def sentences(self) -> list[str]:
        sentences = ["Each row was taken to be about someone else."]
        if self.unit_columns:
            sentences = [
                f"Rows with the same {listed(self.unit_columns, _MOST_LISTED)} are one unit ({self.unit_reason}). "
                f"Each half has {self.n_units:,} units, and none is in both."
            ]
        if self.left_out:
            sentences.append(f"Personal, so scored only for leaks: {', '.join(self.left_out)}.")
        if self.pooled:
            sentences.append(
                f"Rare labels are personal, so scored only for leaks, in: {', '.join(self.pooled)}."
            )
        return sentences
