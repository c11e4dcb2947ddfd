"""How a verdict is reached, for any shape of data. The same rules judge every synthesizer."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import pandas as pd

from sdv_nogan2.checks.faults.fault import LEAKS
from sdv_nogan2.common.wording import duration
from sdv_nogan2.evaluation.comparison.attempt import OK, TIMED_OUT
from sdv_nogan2.evaluation.comparison.entrants import REFERENCES
from sdv_nogan2.evaluation.comparison.verdict.recommendation import Recommendation

HARD_TO_TELL = 0.6
EASY_TO_TELL = 0.8
_FEW_UNITS = 1000
_ALL_VALID = 0.999  # SDV's diagnostic, but for rounding


class SplitFacts(NamedTuple):
    """What the scores rest on. It names columns, and never a value.

    Attributes:
        n_units: The number in each half.
        noun: What to call them.
        notes: Sentences on how the data was split, and on what was not scored.
    """

    n_units: int
    noun: str
    notes: list[str]


class Judge(ABC):
    """Chooses the most realistic of the synthesizers that pass every privacy test and `check`, and says why.

    `scores` has a row for each synthesizer and reference, as `compare` returns them.
    """

    _DETECTIONS: ClassVar[list[str]]
    """The scores whose highest says how easily a sample is told from real rows."""
    _DIAGNOSTIC_FINDS: ClassVar[str]
    """What a low `sdv_diagnostic` may mean."""

    def __init__(self, scores: pd.DataFrame, facts: SplitFacts) -> None:
        self.scores = scores
        self.facts = facts
        self._entrants = scores.drop(index=list(REFERENCES))
        self._finished = self._entrants[self._entrants["status"] == OK]

    @abstractmethod
    def failed_tests(self, row: pd.Series) -> list[str]:
        """The names of the privacy scores that pass their limit."""

    @abstractmethod
    def _leaks(self, row: pd.Series) -> str:
        """What the failed tests mean, in words."""

    @abstractmethod
    def _leaders(self, safe: pd.DataFrame) -> list[str]:
        """The label of the best of these rows, and then of any that are level with it."""

    @abstractmethod
    def _detection_figures(self, row: pd.Series) -> str:
        """The figures that show how real a sample looks."""

    @abstractmethod
    def _fidelity_sentences(self, row: pd.Series) -> list[str]:
        """What the other fidelity scores say."""

    def _flaws(self, row: pd.Series) -> list[str]:
        """What must be said even of the winner."""
        return []

    def verdict(self) -> Recommendation:
        """The choice, a finding on each synthesizer, and the caveats."""
        safe = [label for label, row in self._finished.iterrows() if not self._gives_away(row)]
        sound = [label for label in safe if not self._finished.loc[label, "faults"]]
        leaders = self._leaders(self._finished.loc[sound or safe])
        choice, headline = self._choose(leaders)
        findings = {str(label): self._finding(row) for label, row in self._entrants.iterrows()}
        return Recommendation(choice, headline, findings, self._caveats(leaders))

    def _gives_away(self, row: pd.Series) -> bool:
        return bool(self.failed_tests(row)) or any(kind in LEAKS for kind in row["fault_kinds"].split())

    def _detection(self, rows: pd.DataFrame) -> pd.Series:
        """Under 0.5 is no better than 0.5: it only shows values spread more evenly than chance would."""
        return rows[self._DETECTIONS].max(axis=1).fillna(1).clip(lower=0.5)

    def _choose(self, leaders: list[str]) -> tuple[str | None, str]:
        """The label to use, if any deserves it, and the headline."""
        if self._finished.empty:
            return None, "No synthesizer finished, so there is nothing to choose from."
        if not leaders:
            return None, "Trust none of these: each one that finished gives away some of its training data."
        best = leaders[0]
        if self._detection(self._finished)[best] >= EASY_TO_TELL:
            return None, f"No synthesizer here is both realistic and free of copying. {best} comes closest."
        if self._finished.loc[best, "faults"]:
            return None, f"No synthesizer here is free of both leaks and gross faults. {best} comes closest."
        headline = f"Use {best}: its rows are the most realistic of those with no leak and no gross fault."
        flaws = self._flaws(self._finished.loc[best])
        if flaws:
            headline += f" But it {' and '.join(flaws)}."
        return best, headline

    def _finding(self, row: pd.Series) -> str:
        if row["status"] == TIMED_OUT:
            return row["error"]
        if row["status"] != OK:
            kind, _, _ = row["error"].partition(":")  # the rest may quote real values
            return f"Failed with {kind}."

        sentences = [self._realism(row), *self._fidelity_sentences(row)]
        if self.failed_tests(row):
            sentences.append(f"Leaks: {self._leaks(row)}.")
        elif not self._gives_away(row):
            sentences.append("Passes every test for leaks.")
        if row["faults"]:
            sentences.append(f"Gross faults: {row['faults']}")
        if row["sdv_diagnostic"] < _ALL_VALID:
            sentences.append(f"SDV's diagnostic finds {self._DIAGNOSTIC_FINDS}.")
        sentences.append(f"Took {duration(row['seconds'])}.")
        return " ".join(sentences)

    def _realism(self, row: pd.Series) -> str:
        detection = row[self._DETECTIONS].astype(float).max()
        if pd.isna(detection):
            return "Too few rows to judge how real they look."
        if detection < HARD_TO_TELL:
            ease = "Hard"
        elif detection < EASY_TO_TELL:
            ease = "Often possible"
        else:
            ease = "Easy"
        return f"{ease} to tell from real rows ({self._detection_figures(row)})."

    def _caveats(self, leaders: list[str]) -> list[str]:
        caveats = []
        unfinished = self._entrants.index.difference(self._finished.index)
        if len(unfinished) and len(self._finished):
            caveats.append(f"Not judged, for want of a result: {', '.join(sorted(unfinished))}.")
        caveats += self.facts.notes
        caveats.append("The privacy scores catch copying. They do not prove privacy.")
        n_units, noun, _ = self.facts
        if n_units < _FEW_UNITS:
            caveats.append(
                f"With {n_units:,} {noun} in each half, detection moves by about {n_units**-0.5:.2f} by chance."
            )
        return caveats


def note_on_personal(columns: list[str]) -> list[str]:
    """The sentence that names the columns which no fidelity score saw, if there are any."""
    if not columns:
        return []
    return [f"Personal, so scored only for leaks: {', '.join(columns)}."]
