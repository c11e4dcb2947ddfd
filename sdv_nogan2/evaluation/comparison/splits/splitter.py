"""What the runner needs of the real data, whatever its shape."""

from typing import Any, NamedTuple, Protocol

from sdv_nogan2.evaluation.comparison.splits.checks import TrainingCheck
from sdv_nogan2.evaluation.comparison.splits.tasks import Task
from sdv_nogan2.evaluation.evaluator import Evaluator
from sdv_nogan2.evaluation.related.evaluator import RelatedEvaluator

MIN_UNITS = 20
"""The fewest units, or root entities, that are worth splitting."""


class HoldoutSplit(NamedTuple):
    """One split into a training half and a holdout.

    Attributes:
        task: What each synthesizer is to do with the training half.
        references: By label, the data that is scored beside the samples to give the scale.
        evaluator: Scores a sample against both halves.
        check: Looks for gross faults in a sample, beside the training half.
    """

    task: Task
    references: dict[str, Any]
    evaluator: Evaluator | RelatedEvaluator
    check: TrainingCheck


class Splitter(Protocol):
    """Real data whose units have been found, and found to be enough."""

    def split(self, seed: int) -> HoldoutSplit:
        """A random split, which is the same for the same seed."""
