"""The answers of a named analysis, on the real table and on a sample, side by side."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from sdv_nogan2.checks.analyses import Analysis, Estimate
from sdv_nogan2.checks.analyses.estimate import SEPARATED
from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.engine.units import Units

GROSS_CHANGE = 0.1
"""A term must move by this part of itself to matter."""

_FALSE_ALARMS = 0.05
"""For each analysis. It is higher than for other faults, since the user has said that these answers matter."""

_WIDEST = 3
"""A sample's error counts for at most so many times what the real rows imply. Wild values would excuse themselves."""

_CLEAR = 3  # standard errors
_Z_95 = 1.96


class Answer(NamedTuple):
    """One term, with its two 95% intervals."""

    analysis: str
    term: str
    real: float
    real_low: float
    real_high: float
    synthetic: float
    synthetic_low: float
    synthetic_high: float
    overlap: float  # the mean share of each interval that lies in the other (Karr and others, 2006)
    moved: bool


class RealAnswers:
    """Those that rest on several units, and on several of each of the `owners` of the analysis's columns."""

    def __init__(
        self,
        analysis: Analysis,
        real: pd.DataFrame,
        units: Units,
        weights: np.ndarray | None,
        owners: Sequence[Units],
    ) -> None:
        self.analysis = analysis
        self._estimate = analysis.fit(real, units, weights, owners)
        self._is_shown = self._estimate.is_shared

    @property
    def omissions(self) -> list[str]:
        return self._estimate.omissions("left out")

    def compare(
        self, made: pd.DataFrame, units: Units | None, weights: np.ndarray | None
    ) -> tuple[list[Answer], list[Fault]]:
        real = self._estimate
        other = real.refit(made, units, weights)
        sizes = self._sizes(other, len(made))
        shown = np.flatnonzero(self._is_shown).tolist()
        answers = [_answer(real, other, place, sizes[place] > 1) for place in shown]
        return answers, list(self._faults(other, sizes))

    def _sizes(self, made: Estimate, n_made: int) -> np.ndarray:
        real = self._estimate
        gaps = np.abs(made.coefficients - real.coefficients)
        critical = -ndtri(_FALSE_ALARMS / 2 / max(int(self._is_shown.sum()), 1))
        # A small sample's own error is unreliable, so it is at least what the real rows imply for its size.
        implied = real.errors * np.sqrt(real.n_rows / n_made)
        made_errors = np.fmin(np.fmax(made.errors, implied), _WIDEST * implied)
        limits = np.maximum(
            critical * np.hypot(real.errors, made_errors), GROSS_CHANGE * np.abs(real.coefficients)
        )
        # A clear effect that is halved, or half as large again, changes a conclusion. It is allowed less.
        is_clear = np.abs(real.coefficients) > _CLEAR * real.errors
        of_clear = np.maximum(_CLEAR * np.maximum(real.errors, made_errors), np.abs(real.coefficients) / 2)
        limits = np.where(is_clear, np.minimum(limits, of_clear), limits)
        # A term that is exactly 0 in both tables has only rounding error.
        sizes = gaps / (limits + 1e-9 * np.abs(real.coefficients).max() + 1e-300)
        # A smaller sample may lack a rare label by chance.
        could_be_chance = n_made < real.n_rows
        sizes[np.isnan(sizes) | (np.array(made.obstacles) == SEPARATED)] = 0 if could_be_chance else np.inf
        return np.where(self._is_shown & (np.array(real.terms) != "Intercept"), sizes, 0)

    def _faults(self, made: Estimate, sizes: np.ndarray) -> Iterator[Fault]:
        """One for the analysis, which names its worst term."""
        real = self._estimate
        worst = int(sizes.argmax())
        if sizes[worst] <= 1:
            return
        found = "cannot be estimated" if np.isinf(sizes[worst]) else f"is {rounded(made.coefficients[worst])}"
        sentence = (
            f"In {real.text!r}, {real.terms[worst]} {found}, and is {rounded(real.coefficients[worst])} "
            "in the real rows."
        )
        if n_more := np.count_nonzero(sizes > 1) - 1:
            sentence += f" Other terms that moved: {n_more}."
        advice = "Do not draw this conclusion from the sample. To hold it, name the analysis in preserve."
        yield Fault("effect", tuple(self.analysis.columns), float(sizes[worst]), sentence, advice)


def rounded(number: float) -> str:
    """To three digits, so that no one's value can be worked out from two such figures."""
    return f"{float(f'{number:.3g}') + 0.0:,.12g}"


def _answer(real: Estimate, made: Estimate, place: int, has_moved: bool) -> Answer:
    intervals = [
        one.coefficients[place] + _Z_95 * one.errors[place] * np.array([0, -1, 1]) for one in (real, made)
    ]
    _, lows, highs = np.transpose(intervals)
    common = max(highs.min() - lows.max(), 0)
    lengths = highs - lows
    shares = np.divide(common, lengths, out=np.full(2, float(highs.min() >= lows.max())), where=lengths > 0)
    figures = np.ravel(intervals).tolist()
    return Answer._make([real.text, real.terms[place], *figures, float(shares.mean()), bool(has_moved)])
