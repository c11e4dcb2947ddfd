"""The score table's columns, how to read each, and its cells."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import pandas as pd

from sdv_nogan2.evaluation.comparison.attempt import OK
from sdv_nogan2.evaluation.comparison.basis import Basis
from sdv_nogan2.evaluation.comparison.entrants import REFERENCES
from sdv_nogan2.evaluation.comparison.verdict import EASY_TO_TELL, HARD_TO_TELL, copying_signs, duration
from sdv_nogan2.evaluation.evaluator import PRIVACY_SCORES

_NEAR_REAL_SIZE = 0.15


class ScoreColumn(NamedTuple):
    name: str
    group: str
    title: str
    ideal: str
    digits: int
    meaning: str


class Cell(NamedTuple):
    text: str
    spread: str
    tone: str


MEASURES = [
    ScoreColumn("detection", "Fidelity", "Detection", "0.5", 3,
        "How well boosted trees tell synthetic rows from the holdout (AUC). 0.5 is a coin toss, and 1 means "
        "that they always can."),
    ScoreColumn("inspection", "Fidelity", "Inspection", "0.5", 3,
        "The same, given what an analyst would add: clock and calendar parts, durations, last digits, and the "
        "sums and ratios that pile up in the real rows."),
    ScoreColumn("ks", "Fidelity", "KS", "as real", 3,
        "The largest gap between the synthetic and the holdout's joint distribution. The real training "
        "half's figure is the base: the gap that chance alone leaves."),
    ScoreColumn("pairs", "Fidelity", "Pairs", "1", 2,
        "The error in tables of two columns, as a multiple of the training half's own error."),
    ScoreColumn("triples", "Fidelity", "Triples", "1", 2, "The same, for tables of three columns."),
    ScoreColumn("utility_loss", "Fidelity", "Utility loss", "0", 3,
        "The AUC or R² lost on the holdout when a model learns from synthetic rows instead of real ones."),
    ScoreColumn("rules_kept", "Fidelity", "Rules kept", "1", 2,
        "The share of the real data's rules that hold about as often as in the holdout."),
    ScoreColumn("effects", "Fidelity", "Effects", "1", 2,
        "The size of a regression's coefficients on synthetic rows, as a share of their real size."),
    ScoreColumn("sdv_quality", "SDV's reports", "Quality", "1", 3,
        "SDV's score for column shapes and pair trends. Shuffled columns often do well on it."),
    ScoreColumn("sdv_diagnostic", "SDV's reports", "Diagnostic", "1", 3,
        "SDV's check that values are in range, categories known and keys unique."),
    ScoreColumn("nearer_train", "Privacy", "Nearer to training", "0.5", 3,
        "The share of synthetic rows nearer to a training row than to any holdout row. Copying gives 1."),
    ScoreColumn("membership", "Privacy", "Membership", "0.5", 3,
        "How well closeness to the synthetic rows reveals who was in the training half (AUC)."),
    ScoreColumn("calibrated", "Privacy", "Calibrated", "0.5", 3,
        "The same, from how much more the sample crowds round each of a person's values than other real rows "
        "do (AUC). It catches real numbers that come back one at a time."),
    ScoreColumn("copies", "Privacy", "Copies", "0", 3,
        "The share of rows equal to a training row, less the share equal to a holdout row."),
    ScoreColumn("replayed", "Privacy", "Replayed", "0", 3,
        "In the worst id or personal column, the share of the training half's own values that come back, less "
        "that of the holdout's."),
    ScoreColumn("rebuilt", "Privacy", "Rebuilt", "0", 0,
        "How many people of the training half come back with facts that together single them out, beyond "
        "chance."),
    ScoreColumn("seconds", "Cost", "Time", "", 0,
        "Time on the clock to fit and sample. A first run after installing includes compiling."),
]  # fmt: skip
# The groups of each table. One table of them all would be wider than the page.
TABLES = [("Fidelity", "SDV's reports"), ("Privacy", "Cost")]


def cells(
    scores: pd.DataFrame,
    spread: pd.DataFrame,
    measures: list[ScoreColumn],
    tones_of: Callable[[pd.Series], dict[str, str]],
) -> dict[str, list[Cell]]:
    """By label, a cell for each measure. A synthesizer that did not finish has none."""
    table = {}
    for label, row in scores.iterrows():
        toned = {} if label in REFERENCES or row["status"] != OK else tones_of(row)
        table[str(label)] = [
            Cell(
                text(row[measure.name], measure) or "–",
                text(spread.loc[label, measure.name], measure),
                toned.get(measure.name, "") if pd.notna(row[measure.name]) else "",
            )
            for measure in (measures if row["status"] == OK else [])
        ]
    return table


def tones(row: pd.Series, failed_tests: Collection[str], detections: Collection[str]) -> dict[str, str]:
    """Colour only the figures that the verdict rests on."""
    found = {name: "bad" if name in failed_tests else "good" for name in PRIVACY_SCORES}
    for name in detections:
        found[name] = "good" if row[name] < HARD_TO_TELL else "fair" if row[name] < EASY_TO_TELL else "bad"
    return found


def table_tones(row: pd.Series, basis: Basis) -> dict[str, str]:
    found = tones(row, copying_signs(row, basis), ("detection", "inspection"))
    found["rules_kept"] = "bad" if row["broken_rules"] else "good"
    if row["changed_effects"] or abs(row["effects"] - 1) < _NEAR_REAL_SIZE:
        found["effects"] = "bad" if row["changed_effects"] else "good"
    return found


def text(value: float, measure: ScoreColumn) -> str:
    if pd.isna(value):
        return ""
    return (
        duration(value)
        if measure.name == "seconds"
        else f"{round(value, measure.digits) + 0.0:,.{measure.digits}f}"
    )
