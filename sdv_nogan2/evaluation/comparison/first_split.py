"""What a comparison keeps of its first split, for the report and for the tables of rules and coefficients."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import pandas as pd

from sdv_nogan2.evaluation.comparison.attempt import EntrantAttempt
from sdv_nogan2.evaluation.comparison.entrants import REAL
from sdv_nogan2.evaluation.evaluator import Evaluator
from sdv_nogan2.evaluation.inputs.rows import EncodedRows
from sdv_nogan2.evaluation.related.evaluator import RelatedEvaluator

AnyEvaluator = TypeVar("AnyEvaluator", bound=Evaluator | RelatedEvaluator)


@dataclass
class FirstSplit(Generic[AnyEvaluator]):
    """The `evaluator`, which holds the real halves, and what each synthesizer that finished left behind.

    Attributes:
        samples: By label, as the evaluator encodes them.
        losses: By label, for those that tell their losses.
        over_time: By label, what `check` finds of autocorrelations, cycles and transitions.
    """

    evaluator: AnyEvaluator
    samples: dict[str, Any] = field(default_factory=dict)
    losses: dict[str, pd.DataFrame] = field(default_factory=dict)
    over_time: dict[str, pd.DataFrame] = field(default_factory=dict)

    def add(self, label: str, attempt: EntrantAttempt, over_time: pd.DataFrame | None) -> None:
        """Keep whatever the attempt gave."""
        if attempt.synthetic is not None:
            self.samples[label] = self.evaluator.encode(attempt.synthetic)
        if attempt.losses is not None:
            self.losses[label] = attempt.losses
        if over_time is not None:
            self.over_time[label] = over_time


def rules_table(split: FirstSplit[Evaluator]) -> pd.DataFrame:
    """`Evaluator.rules` of each sample and of the training half."""
    return _for_each_sample(split, split.evaluator.fidelity.rule_keeping.table)


def coefficients_table(split: FirstSplit[Evaluator]) -> pd.DataFrame:
    """`Evaluator.coefficients` of each sample and of the training half."""
    return _for_each_sample(split, split.evaluator.fidelity.regression.coefficients)


def _for_each_sample(
    split: FirstSplit[Evaluator], table_of: Callable[[EncodedRows], pd.DataFrame]
) -> pd.DataFrame:
    samples = split.samples | {REAL: split.evaluator.real.train}
    tables = {label: table_of(rows) for label, rows in samples.items()}
    return pd.concat(tables, names=["synthesizer"]).reset_index()
