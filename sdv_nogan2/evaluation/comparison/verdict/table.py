"""What one table adds to the verdict: inspection, pairs of columns, rules and effects."""

import pandas as pd

from sdv_nogan2.common.wording import listed
from sdv_nogan2.evaluation.comparison.entrants import SHUFFLED
from sdv_nogan2.evaluation.comparison.verdict.judge import (
    EASY_TO_TELL,
    HARD_TO_TELL,
    Judge,
    SplitFacts,
    note_on_personal,
)
from sdv_nogan2.evaluation.inputs.halves import RealHalves
from sdv_nogan2.evaluation.privacy import limits

# What breaking every rule, or losing every effect, adds to an AUC: the step from hard to tell to easy.
_FAULT_WEIGHT = EASY_TO_TELL - HARD_TO_TELL
# Where columns are independent, shuffling does no harm, and a pair error under this is chance.
_NOTABLE_PAIR_ERROR = 1.5
_MOST_UNIT_COLUMNS_NAMED = 5


class TableJudge(Judge):
    """Applies the limits of the privacy scores to their means over the splits."""

    _DETECTIONS = ["detection", "inspection"]
    _DIAGNOSTIC_FINDS = "invalid values or changed types"

    def failed_tests(self, row: pd.Series) -> list[str]:
        return list(self._meanings_of_failures(row))

    def _leaks(self, row: pd.Series) -> str:
        return "; ".join(self._meanings_of_failures(row).values())

    def _meanings_of_failures(self, row: pd.Series) -> dict[str, str]:
        return limits.failed_tests(row, self.facts.n_units, self.facts.noun)

    def _leaders(self, safe: pd.DataFrame) -> list[str]:
        rules_broken = 1 - safe["rules_kept"].fillna(1)
        # The overall size of effects is noisy, so it counts only where a coefficient has clearly changed.
        effects_gap = (safe["effects"] - 1).abs().clip(upper=1)
        effects_lost = effects_gap.where(safe["changed_effects"] != "").fillna(0)
        flaws = self._detection(safe) + _FAULT_WEIGHT * (rules_broken + effects_lost)
        # Detection is noisy, and stuck near 1 for all poor tables, so pair error settles near ties.
        noise = 0.5 / self.facts.n_units**0.5
        level = safe[flaws <= flaws.min() + noise]
        return list(level.sort_values(["pairs", "detection"]).index)

    def _caveats(self, leaders: list[str]) -> list[str]:
        caveats = super()._caveats(leaders)
        if len(leaders) > 1:
            caveats.insert(0, f"{' and '.join(leaders)} are level on realism, so pair error decided.")
        return caveats

    def _flaws(self, row: pd.Series) -> list[str]:
        flaws = []
        if row["broken_rules"]:
            flaws.append("breaks rules of the real data")
        if row["changed_effects"]:
            flaws.append("changes real effects")
        return flaws

    def _detection_figures(self, row: pd.Series) -> str:
        return f"detection {row['detection']:.2f}, inspection {row['inspection']:.2f}"

    def _fidelity_sentences(self, row: pd.Series) -> list[str]:
        sentences = []
        if row["given_away_by"]:
            sentences.append(f"Given away by: {row['given_away_by']}.")
        if row["pairs"] > max(self.scores.loc[SHUFFLED, "pairs"], _NOTABLE_PAIR_ERROR):
            sentences.append("Pairs of columns match worse than if each real column were shuffled.")
        if pd.notna(row["rules_kept"]):
            sentences.append(_on_rules(row))
        if pd.notna(row["effects"]):
            sentences.append(_on_effects(row))
        return sentences


def facts_of_table(real: RealHalves) -> SplitFacts:
    """Whom the rows were taken to be about, and which columns were personal."""
    people = real.people
    n_units = len(real.train.units)
    if people.unit_columns:
        notes = [
            f"Rows with the same {listed(people.unit_columns, _MOST_UNIT_COLUMNS_NAMED)} are one unit "
            f"({people.unit_reason}). Each half has {n_units:,} units, and none is in both."
        ]
    else:
        notes = ["Each row was taken to be about someone else."]
    notes += note_on_personal(real.left_out)
    pooled = [name for name in people.personal if name in real.encoder.names]
    if pooled:
        notes.append(f"Rare labels are personal, so scored only for leaks, in: {', '.join(pooled)}.")
    return SplitFacts(n_units, real.noun, notes)


def _on_rules(row: pd.Series) -> str:
    if row["broken_rules"]:
        return f"Breaks rules that real rows keep more often: {row['broken_rules']}."
    return "Keeps every rule found in the real rows."


def _on_effects(row: pd.Series) -> str:
    size = f"Effects on {row['effects_on']} have {round(100 * row['effects'])}% of their real size."
    if row["changed_effects"]:
        return f"{size} Clearly changed: {row['changed_effects']}."
    return f"{size} None has clearly changed."
