"""The score table's columns, how to read each, and its cells."""

from typing import NamedTuple

import pandas as pd

from sdv_nogan2.comparison.attempt import OK
from sdv_nogan2.comparison.entrants import REFERENCES
from sdv_nogan2.comparison.verdict import EASY_TO_TELL, HARD_TO_TELL, copying_signs, duration


class Measure(NamedTuple):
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
    Measure("detection", "Fidelity", "Detection", "0.5", 3,
        "How well boosted trees tell synthetic rows from the holdout (AUC). 0.5 is a coin toss, and 1 means "
        "that they always can."),
    Measure("ks", "Fidelity", "KS", "as real", 3,
        "The largest gap between the synthetic and the holdout's joint distribution. The real training "
        "half's figure is the base: the gap that chance alone leaves."),
    Measure("pairs", "Fidelity", "Pairs", "1", 2,
        "The error in tables of two columns, as a multiple of the training half's own error."),
    Measure("triples", "Fidelity", "Triples", "1", 2, "The same, for tables of three columns."),
    Measure("utility_loss", "Fidelity", "Utility loss", "0", 3,
        "The AUC or R² lost on the holdout when a model learns from synthetic rows instead of real ones."),
    Measure("nearer_train", "Privacy", "Nearer to training", "0.5", 3,
        "The share of synthetic rows nearer to a training row than to any holdout row. Copying gives 1."),
    Measure("membership", "Privacy", "Membership", "0.5", 3,
        "How well closeness to the synthetic rows reveals who was in the training half (AUC)."),
    Measure("copies", "Privacy", "Copies", "0", 3,
        "The share of rows equal to a training row, less the share equal to a holdout row."),
    Measure("sdv_quality", "SDV's reports", "Quality", "1", 3,
        "SDV's score for column shapes and pair trends. Shuffled columns often do well on it."),
    Measure("sdv_diagnostic", "SDV's reports", "Diagnostic", "1", 3,
        "SDV's check that values are in range, categories known and keys unique."),
    Measure("seconds", "Cost", "Time", "", 0,
        "Time on the clock to fit and sample. A first run after installing includes compiling."),
]  # fmt: skip


def cells(scores: pd.DataFrame, spread: pd.DataFrame, n_rows: int) -> dict[str, list[Cell]]:
    """By label, a cell for each measure. A synthesizer that did not finish has none."""
    table = {}
    for label, row in scores.iterrows():
        tones = {} if label in REFERENCES else _tones(row, n_rows)
        table[str(label)] = [
            Cell(
                _text(row[measure.name], measure) or "–",
                _text(spread.loc[label, measure.name], measure),
                tones.get(measure.name, ""),
            )
            for measure in (MEASURES if row["status"] == OK else [])
        ]
    return table


def _tones(row: pd.Series, n_rows: int) -> dict[str, str]:
    """Colour only the figures that the verdict rests on."""
    detection, signs = row["detection"], copying_signs(row, n_rows)
    tones = {name: "bad" if name in signs else "good" for name in ("nearer_train", "membership", "copies")}
    return tones | {
        "detection": "good" if detection < HARD_TO_TELL else "fair" if detection < EASY_TO_TELL else "bad"
    }


def _text(value: float, measure: Measure) -> str:
    if pd.isna(value):
        return ""
    return (
        duration(value)
        if measure.name == "seconds"
        else f"{round(value, measure.digits) + 0.0:.{measure.digits}f}"
    )
