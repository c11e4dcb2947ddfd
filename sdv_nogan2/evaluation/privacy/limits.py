"""When a privacy score is more than chance explains, and what that means in words."""

import pandas as pd

from sdv_nogan2.evaluation.inputs.halves import Scores
from sdv_nogan2.evaluation.privacy.closeness import MAX_QUERIES

# A model that has learned the population still fits its training rows a little better than others.
_HARMLESS_NEARNESS = 0.55
_HARMLESS_COPIES = 0.01  # of the rows
_COPIES_STANDARD_ERRORS = 3


def nearness_limit(n_units: int) -> float:
    """Where `nearer_train`, `membership` and `calibrated` signal copying, allowing for two standard errors."""
    return _HARMLESS_NEARNESS + 1 / min(n_units, MAX_QUERIES) ** 0.5


def failed_tests(scores: Scores | pd.Series, n_units: int, noun: str) -> dict[str, str]:
    """The privacy scores that pass their limit, each with its meaning. Each half has `n_units` of the `noun`."""
    nearness = nearness_limit(n_units)
    copies_error = (2 * scores["copies_base"] / n_units) ** 0.5
    failed = {}
    if scores["replayed"] > scores["replayed_limit"]:
        failed["replayed"] = (
            f"real values of {scores['replayed_in']} come back ({_percent(scores['replayed'])} of those that few "
            "parties hold, beyond chance)"
        )
    if scores["rebuilt"] > scores["rebuilt_limit"]:
        failed["rebuilt"] = (
            f"{scores['rebuilt']:,.0f} real {noun} or parties that it learned from come back, "
            f"recognisable by {scores['rebuilt_from']}"
        )
    if scores["copies"] > _HARMLESS_COPIES + _COPIES_STANDARD_ERRORS * copies_error:
        failed["copies"] = f"{scores['copies']:.0%} of its rows repeat a training row, beyond chance"
    if scores["nearer_train"] > nearness:
        failed["nearer_train"] = (
            f"{scores['nearer_train']:.0%} of its rows lie nearer to training rows than to unseen ones"
        )
    if scores["membership"] > nearness:
        failed["membership"] = (
            f"its rows hint at who was in the training half (AUC {scores['membership']:.2f})"
        )
    if scores["calibrated"] > nearness:
        failed["calibrated"] = (
            "its values crowd round the training half's, which shows who was in it "
            f"(AUC {scores['calibrated']:.2f})"
        )
    return failed


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
