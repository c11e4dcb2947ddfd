"""What `check` finds in a sample of the training half, as texts for a comparison."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from sdv_nogan2.checks.handover.frames import courses_in_words
from sdv_nogan2.checks.handover.tables import Questions, check_tables, faults_of
from sdv_nogan2.checks.handover.text import located
from sdv_nogan2.evaluation.inputs.halves import Scores
from sdv_nogan2.evaluation.inputs.schema import checked_table
from sdv_nogan2.model.related.schema import Tables

CHECK_TEXTS = ["fault_kinds", "faults"]
_MOST_TOLD = 3


@dataclass(frozen=True, eq=False)
class TrainingCheck:
    """The arguments of `check_tables`, but for the sample."""

    train: Tables
    metadata: Mapping[str, Any]
    questions: Questions
    kept: Collection[str] = ()

    def examine(self, synthetic: pd.DataFrame | Tables) -> Scores:
        """The `fault_kinds`, and the gravest `faults` in words. Both are empty for a good sample.

        `over_time` has the figures of panels and sequences, as text.
        """
        given = synthetic if isinstance(synthetic, Mapping) else dict.fromkeys(self.train, synthetic)
        made = {name: checked_table(frame, "synthetic") for name, frame in given.items()}
        checked = check_tables(self.train, made, self.metadata, self.questions, self.kept)
        faults = faults_of(checked)
        sentences = [located(table, fault) for table, fault in faults[:_MOST_TOLD]]
        if len(faults) > _MOST_TOLD:
            sentences.append(f"And {len(faults) - _MOST_TOLD:,} more.")
        kinds = dict.fromkeys(fault.kind for _, fault in faults)
        return {
            "fault_kinds": " ".join(kinds),
            "faults": " ".join(sentences),
            "over_time": courses_in_words(checked),
        }
