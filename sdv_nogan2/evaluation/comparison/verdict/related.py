"""What related tables and sequences add to the verdict: where a sample is given away, and numbers of children."""

import pandas as pd

from sdv_nogan2.evaluation.comparison.entrants import REAL
from sdv_nogan2.evaluation.comparison.verdict.judge import Judge, SplitFacts, note_on_personal
from sdv_nogan2.evaluation.related.evaluator import RelatedEvaluator
from sdv_nogan2.evaluation.score_names import RELATED_DETECTIONS

_WHERE = {
    "in_tables": "in the rows of {}",
    "with_parents": "in rows beside their parents, {}",
    "with_children": "in parents beside their children, {}",
    "along_sequences": "from one step to the next",
}


class RelatedJudge(Judge):
    """Each table has privacy limits of its own, so this goes by the tests that the worst run failed.

    `parts` has the figures of every table and relationship, with a column for each label.
    """

    _DETECTIONS = ["detection"]
    _DIAGNOSTIC_FINDS = "invalid values or changed types, or numbers of children outside the real range"

    def __init__(self, scores: pd.DataFrame, facts: SplitFacts, parts: pd.DataFrame) -> None:
        super().__init__(scores, facts)
        self._parts = parts

    def failed_tests(self, row: pd.Series) -> list[str]:
        return row["failed_tests"].split()

    def _leaks(self, row: pd.Series) -> str:
        return row["leaks"]

    def _leaders(self, safe: pd.DataFrame) -> list[str]:
        ranked = safe.assign(detection=self._detection(safe)).sort_values(["detection", "children"])
        return list(ranked.index[:1])

    def _detection_figures(self, row: pd.Series) -> str:
        is_detection = self._parts.index.isin(RELATED_DETECTIONS, level="score")
        score, part = self._parts.loc[is_detection, row.name].idxmax()
        return f"detection up to {row['detection']:.2f}, {_WHERE[score].format(part)}"

    def _fidelity_sentences(self, row: pd.Series) -> list[str]:
        if pd.isna(row["children"]):
            return []
        by_chance = self._parts.loc["children", REAL].max()
        return [
            f"Children per parent are off by up to {row['children']:.2f} (KS), and by {by_chance:.2f} "
            "in the real training half."
        ]


def facts_of_related(evaluator: RelatedEvaluator) -> SplitFacts:
    """What the root entities were, which tables were not split, and which columns were personal."""
    notes = ["Each root entity is in one half, with all that belongs to it."]
    for name, columns in sorted(evaluator.unit_columns.items()):
        if columns:
            notes.append(f"Rows of {name} with the same {', '.join(columns)} are one entity.")
    if evaluator.shared:
        shared = ", ".join(sorted(evaluator.shared))
        notes.append(f"Whole in both halves, so not tested for detection or leaks: {shared}.")

    halves = {
        name: table.real for name, table in evaluator.evaluators.items() if name not in evaluator.shared
    }
    notes += note_on_personal(
        [f"{name}.{column}" for name, real in halves.items() for column in real.left_out]
    )
    n_units = next((len(real.train.units) for real in halves.values()), 1)  # roots come first
    return SplitFacts(n_units, "root entities", notes)
