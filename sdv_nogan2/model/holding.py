"""What the samples of one table are held to: its statistics, and the analyses that the user named."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.checks.analyses import Estimate
from sdv_nogan2.checks.analyses.weights import weights_in
from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.holding.statistics import HeldStatistics, HeldTargets

PROMISED_ERRORS = 0.25
"""The standard errors by which a preserved term may be off."""

Show = Callable[[EncodedTable], pd.DataFrame]
"""Gives rows as the user would have them. Those that are not valid drop out of the index."""


@dataclass(frozen=True, eq=False)
class Holding:
    statistics: HeldStatistics | None = None
    preserved: Sequence[Estimate] = ()
    weight: str | None = None  # the column of survey weights

    def targets(self, n_units: int, show: Show) -> list[HeldTargets]:
        """For a block of so many units, which cannot meet more statistics than that."""
        targets: list[HeldTargets] = []
        if self.statistics:
            targets.append(self.statistics.leading(n_units))
        if self.preserved:
            targets.append(PreservedTerms(self.preserved, self.weight, show))
        return targets

    def missed(self, sample: pd.DataFrame) -> list[Fault]:
        """A fault for each analysis that a sample does not give as promised, naming its worst term."""
        faults = []
        for real in self.preserved:
            made = real.refit(sample, None, weights_in(sample, self.weight))
            errors = real.errors * np.sqrt(max(real.n_rows / len(sample), 1))
            held = np.flatnonzero(held_terms(real))
            gaps = np.nan_to_num(
                np.abs(made.coefficients - real.coefficients)[held] / errors[held], nan=np.inf
            )
            if gaps.max() > PROMISED_ERRORS:
                term = real.terms[held[gaps.argmax()]]
                sentence = f"In {real.text!r}, {term} is off by {gaps.max():.1f} standard errors."
                advice = "Name fewer terms in preserve, or lower privacy."
                faults.append(Fault("effect", (), gaps.max() / PROMISED_ERRORS, sentence, advice))
        return faults


class PreservedTerms:
    """A sample has an analysis's real coefficients just when its rows' influences on them add up to 0."""

    def __init__(self, estimates: Sequence[Estimate], weight: str | None, show: Show) -> None:
        self._estimates = estimates
        self._weight = weight
        self._show = show

    @property
    def n_rows(self) -> float:
        return self._estimates[0].n_rows

    @property
    def tolerance(self) -> float:
        return tuning.PRESERVED_TOLERANCE

    @property
    def most_spare(self) -> float:
        """Whoever names an analysis would rather wait than have it missed."""
        return tuning.MOST_SPARE_FOR_ANALYSES

    def deviations(self, encoded: EncodedTable) -> np.ndarray:
        frame = self._show(encoded)
        weights = weights_in(frame, self._weight)
        parts = []
        for estimate in self._estimates:
            held = held_terms(estimate)
            parts.append(estimate.influence(frame, weights)[:, held] / estimate.errors[held])
        deviations = np.zeros((encoded.n_rows, sum(part.shape[1] for part in parts)), np.float32)
        deviations[frame.index] = np.hstack(parts) / np.sqrt(self.n_rows)
        return deviations

    def sums(self, encoded: EncodedTable) -> np.ndarray:
        return self.deviations(encoded).sum(0, dtype=float)

    def slopes(self, encoded: EncodedTable, errors: np.ndarray) -> np.ndarray:
        return self.deviations(encoded) @ errors


def held_terms(estimate: Estimate) -> np.ndarray:
    """A term that rests on a few units would give them away, and one with no error is a rule's to keep."""
    return estimate.is_shared & (estimate.errors > 1e-9 * np.abs(estimate.coefficients))
