"""The scores of related tables and of sequences in plain words."""

import pandas as pd

from sdv_nogan2.evaluation.comparison.attempt import OK
from sdv_nogan2.evaluation.comparison.basis import Basis
from sdv_nogan2.evaluation.comparison.entrants import REAL, REFERENCES
from sdv_nogan2.evaluation.comparison.verdict import (
    Recommendation,
    choose,
    closing,
    failure,
    realism,
    usual_caveats,
)
from sdv_nogan2.evaluation.related import DETECTIONS, RelatedEvaluator

_WHERE = {
    "in_tables": "in the rows of {}",
    "with_parents": "in rows beside their parents, {}",
    "with_children": "in parents beside their children, {}",
    "along_sequences": "from one step to the next",
}


def judge_related(scores: pd.DataFrame, parts: pd.DataFrame, evaluator: RelatedEvaluator) -> Recommendation:
    """Of those that pass every privacy test in every table, choose the one whose worst detection is lowest."""
    entrants = scores.drop(index=list(REFERENCES))
    safe = entrants[(entrants["status"] == OK) & (entrants["leaks"] == "")]
    detection = safe["detection"].fillna(1).clip(lower=0.5)
    choice, headline = choose(
        entrants, detection, safe.assign(detection=detection).sort_values(["detection", "children"])
    )
    findings = {
        str(label): _finding(row, parts[label], parts[REAL]) if row["status"] == OK else failure(row)
        for label, row in entrants.iterrows()
    }
    bases = {
        name: Basis.of(one) for name, one in evaluator.evaluators.items() if name not in evaluator.shared
    }
    notes = ["Each root entity is in one half, with all that belongs to it."]
    for name, columns in sorted(evaluator.unit_columns.items()):
        if columns:
            notes.append(f"Rows of {name} with the same {', '.join(columns)} are one entity.")
    if evaluator.shared:
        notes.append(
            f"Whole in both halves, so not tested for detection or leaks: {', '.join(sorted(evaluator.shared))}."
        )
    if personal := [f"{name}.{column}" for name, basis in bases.items() for column in basis.left_out]:
        notes.append(f"Personal, so scored only for leaks: {', '.join(personal)}.")
    n_units = next((basis.n_units for basis in bases.values()), 1)  # roots come first
    return Recommendation(
        choice, headline, findings, usual_caveats(entrants, notes, n_units, "root entities")
    )


def _finding(row: pd.Series, parts: pd.Series, real: pd.Series) -> str:
    sentences, kinds = ["Too few rows to judge how real they look."], parts.index.get_level_values(0)
    if pd.notna(row["detection"]):
        score, part = parts[kinds.isin(DETECTIONS)].idxmax()
        where = _WHERE[score].format(part)
        sentences = [f"{realism(row['detection'])} (detection up to {row['detection']:.2f}, {where})."]
    if pd.notna(row["children"]):
        sentences.append(
            f"Children per parent are off by up to {row['children']:.2f} (KS), and by {real['children'].max():.2f} "
            "in the real training half."
        )
    return " ".join([*sentences, *closing(row, row["leaks"])])
