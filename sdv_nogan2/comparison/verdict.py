"""The scores in plain words. The same rules judge every synthesizer."""

from typing import NamedTuple

import pandas as pd

from sdv_nogan2.comparison.attempt import OK, TIMED_OUT
from sdv_nogan2.comparison.entrants import REFERENCES, SHUFFLED
from sdv_nogan2.evaluation.closeness import MAX_QUERIES

HARD_TO_TELL, EASY_TO_TELL = 0.6, 0.8
_FEW_ROWS = 1000


class Verdict(NamedTuple):
    """`choice` is the label to use, if any deserves it. `findings` has a sentence or two for each label."""

    choice: str | None
    headline: str
    findings: dict[str, str]
    caveats: list[str]

    def __str__(self) -> str:
        findings = [f"- {label}: {text}" for label, text in self.findings.items()]
        return "\n".join([self.headline, *findings, *self.caveats])


def judge(scores: pd.DataFrame, n_rows: int) -> Verdict:
    """Choose the hardest to detect of those that show no copying. `n_rows` is the size of each half."""
    entrants = scores.drop(index=list(REFERENCES))
    finished = entrants[entrants["status"] == OK]
    safe = finished.loc[[label for label, row in finished.iterrows() if not copying_signs(row, n_rows)]]
    # Detection is noisy, and stuck near 1 for all poor tables, so pair error settles near ties.
    noise = 0.5 / n_rows**0.5
    detection = safe["detection"].fillna(1)
    leaders = safe[detection <= detection.min() + noise].sort_values(["pairs", "detection"])

    choice = None
    if finished.empty:
        headline = "No synthesizer finished, so there is nothing to choose from."
    elif leaders.empty:
        headline = "Trust none of these: each one that finished stays too close to its training rows."
    elif detection[best := leaders.index[0]] >= EASY_TO_TELL:
        headline = f"No synthesizer here is both realistic and free of copying. {best} comes closest."
    else:
        choice = best
        headline = f"Use {best}: its rows are the most realistic of those that show no sign of copying."

    caveats = ["The privacy scores catch copying. They do not prove privacy."]
    if 0 < len(finished) < len(entrants):
        caveats.insert(
            0, f"Not judged, for want of a result: {', '.join(entrants.index.difference(finished.index))}."
        )
    if len(leaders) > 1:
        caveats.insert(0, f"{' and '.join(leaders.index)} are level on detection, so pair error decided.")
    if n_rows < _FEW_ROWS:
        caveats.append(
            f"With {n_rows:,} rows in each half, detection moves by about {2 * noise:.2f} by chance."
        )
    shuffled_pairs = scores.loc[SHUFFLED, "pairs"]
    findings = {str(label): _finding(row, n_rows, shuffled_pairs) for label, row in entrants.iterrows()}
    return Verdict(choice, headline, findings, caveats)


def nearness_limit(n_rows: int) -> float:
    """Where `nearer_train` and `membership` signal copying: 0.55 plus two standard errors."""
    return 0.55 + 1 / min(n_rows, MAX_QUERIES) ** 0.5


def copying_signs(row: pd.Series, n_rows: int) -> dict[str, str]:
    """The privacy scores that chance does not explain, each with its meaning."""
    signs = {}
    if row["copies"] > 0.01 + 3 * (2 * row["copies_base"] / n_rows) ** 0.5:
        signs["copies"] = f"{row['copies']:.0%} of its rows repeat a training row, beyond chance"
    if row["nearer_train"] > nearness_limit(n_rows):
        signs["nearer_train"] = (
            f"{row['nearer_train']:.0%} of its rows lie nearer to training rows than to unseen ones"
        )
    if row["membership"] > nearness_limit(n_rows):
        signs["membership"] = f"its rows hint at who was in the training half (AUC {row['membership']:.2f})"
    return signs


def duration(seconds: float) -> str:
    """A time as people say it."""
    if seconds >= 120:
        return f"{seconds / 60:,.0f} min"
    return f"{seconds:.{0 if seconds >= 10 else 1 if seconds >= 1 else 2}f} s"


def _finding(row: pd.Series, n_rows: int, shuffled_pairs: float) -> str:
    if row["status"] != OK:
        # Only the kind of error: its text may quote real values.
        return row["error"] if row["status"] == TIMED_OUT else f"Failed with {row['error'].split(':')[0]}."
    detection = row["detection"]
    realism = "Hard" if detection < HARD_TO_TELL else "Often possible" if detection < EASY_TO_TELL else "Easy"
    sentences = [f"{realism} to tell from real rows (detection {detection:.2f})."]
    if pd.isna(detection):
        sentences = ["Too few rows to judge how real they look."]
    if row["pairs"] > max(shuffled_pairs, 1.5):
        sentences.append("Pairs of columns match worse than if each real column were shuffled.")
    signs = copying_signs(row, n_rows)
    sentences.append(f"Stays too close: {'; '.join(signs.values())}." if signs else "No sign of copying.")
    if row["sdv_diagnostic"] < 0.999:
        sentences.append("SDV's diagnostic finds invalid values or changed types.")
    return " ".join([*sentences, f"Took {duration(row['seconds'])}."])
