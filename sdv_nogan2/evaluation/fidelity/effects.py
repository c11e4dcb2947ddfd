"""Whether a regression on synthetic rows finds the real coefficients.

The holdout chooses the terms, and the training rows give the real coefficients. Terms chosen on the training
rows would be those that chance had made too large there, and any honest sample would seem to shrink them.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.evaluation.fidelity.regression import Estimates, regress
from sdv_nogan2.evaluation.fidelity.terms import (
    CLEAR,
    CategoryTerm,
    RegressionTerm,
    design_matrix,
    forward_selection,
    terms_of,
    varies,
)
from sdv_nogan2.evaluation.inputs.halves import RealHalves
from sdv_nogan2.evaluation.inputs.rows import EncodedRows

_MAX_ROWS = 50_000
_MAX_SCREENED_CELLS = 1_000_000
_MAX_TARGETS_TRIED = 10
_BEYOND_DOUBT = 10.0  # standard errors
_NOTABLE = 0.25  # of a real coefficient
_Z_95 = 1.96


class EffectsRegression:
    """A regression of one target on the terms that matter to it. With no clear effect, it has no terms.

    Only impersonal columns take part. The target is the first of `targets` on which something has a clear effect.
    """

    def __init__(self, real: RealHalves, targets: Sequence[int], seed: int) -> None:
        self._seed = seed
        self._terms: list[RegressionTerm] = []
        columns = real.encoder.columns
        screened = real.holdout.thinned(min(_MAX_ROWS, _MAX_SCREENED_CELLS // len(columns)), seed)
        by_column = {place: terms_of(columns[place], place, screened) for place in real.impersonal}
        candidates = [term for terms in by_column.values() for term in terms]
        outcomes = [by_column[place][0] for place in targets if by_column.get(place)]

        for outcome in outcomes[:_MAX_TARGETS_TRIED]:
            self._outcome = outcome
            terms = self._clear_terms(candidates, self._answered(real.train), self._answered(screened))
            if not terms:
                continue
            self._real = self._fit(real.train, terms)
            self._weights = _weights_by_clarity(self._fit(real.holdout, terms))
            # Among many terms some are clear by chance, and the training rows do not bear those out.
            total = self._total(self._real)
            if total.coefficients[0] > _Z_95 * total.errors[0]:
                self._terms = terms
                break

    @property
    def target(self) -> str | None:
        """The column, or for a logistic regression the column and its category."""
        return self._outcome.name if self._terms else None

    @property
    def is_logistic(self) -> bool:
        """Whether the target is a category."""
        return isinstance(self._outcome, CategoryTerm)

    def coefficients(self, rows: EncodedRows) -> pd.DataFrame:
        """By term: the `coefficient`, its 95% interval from `low` to `high`, and any clear `change` from the real."""
        table = pd.DataFrame(
            index=pd.Index([term.name for term in self._terms], name="term"),
            columns=["target", "coefficient", "low", "high", "change"],
        )
        if not self._terms:
            return table
        made = self._fit(rows, self._terms)
        return table.assign(
            target=self.target,
            coefficient=made.coefficients,
            low=made.coefficients - _Z_95 * made.errors,
            high=made.coefficients + _Z_95 * made.errors,
            change=_changes(made, self._real),
        )

    def summary(self, rows: EncodedRows) -> tuple[float, list[str]]:
        """The size of the coefficients as a share of the real ones, and in words what has clearly changed."""
        if not self._terms:
            return np.nan, []
        made = self._fit(rows, self._terms)
        total = self._total(made)
        real_total = self._total(self._real)
        size = float(total.coefficients[0] / real_total.coefficients[0])

        changes = zip(self._terms, _changes(made, self._real), strict=True)
        changed = [f"{term.name} ({change})" for term, change in changes if change]
        (change_in_total,) = _changes(total, real_total)
        if change_in_total and not changed:
            changed = [f"all terms together ({change_in_total})"]
        return size, changed

    def _total(self, estimates: Estimates) -> Estimates:
        """The weighted sum of the coefficients, as an estimate of one term."""
        total = estimates.coefficients[None] @ self._weights
        error = np.linalg.norm(estimates.errors[None] * self._weights, axis=1)
        return Estimates(total, error)

    def _answered(self, rows: EncodedRows) -> EncodedRows:
        """The rows to fit to, all of which have a target."""
        return rows.thinned(_MAX_ROWS, self._seed).with_value_in(self._outcome.column)

    def _fit(self, rows: EncodedRows, terms: list[RegressionTerm]) -> Estimates:
        """Regress the target on `terms`. One that too few units have gets no effect, which would describe them."""
        rows = self._answered(rows)
        outcome = self._outcome.of(rows)
        if not varies(outcome, rows.units):
            return Estimates(np.zeros(len(terms)), np.zeros(len(terms)))
        design = design_matrix(terms, rows)
        is_rare = [not varies(values, rows.units) for values in design.T]
        design[:, is_rare] = 0
        return regress(design, outcome, rows.units, self.is_logistic)

    def _clear_terms(
        self, candidates: list[RegressionTerm], train: EncodedRows, holdout: EncodedRows
    ) -> list[RegressionTerm]:
        """The candidates that have a clear effect on the target in the holdout."""
        others = [term for term in candidates if term.column != self._outcome.column]
        common = [term for term in others if self._is_common(term, train) and self._is_common(term, holdout)]
        if not common:
            return []
        chosen = forward_selection(design_matrix(common, holdout), self._outcome.of(holdout))
        terms = [common[place] for place in chosen]
        # The selection took rows to be independent. The weakest go until the rest are clear by unit too.
        while terms:
            coefficients, errors = self._fit(holdout, terms)
            margins = np.abs(coefficients) / np.maximum(errors, 1e-12)
            if margins.min() >= CLEAR:
                break
            del terms[margins.argmin()]
        return terms

    def _is_common(self, term: RegressionTerm, rows: EncodedRows) -> bool:
        """Whether so many units stand behind a term that its coefficient describes none of them."""
        values = term.of(rows)
        outcome = self._outcome.of(rows)
        if self.is_logistic and isinstance(term, CategoryTerm) and len(rows):
            # A category's odds tell how many of its units have each outcome, so each cell must be a crowd.
            cells = (2 * values + outcome).astype(int)
            return bool(rows.units.count(cells, 4).min() >= MIN_GROUP)
        return varies(values, rows.units) and varies(outcome, rows.units)


def _weights_by_clarity(unseen: Estimates) -> np.ndarray:
    """Terms count by how clear they are, up to a point, or the strongest would hide the loss of the rest."""
    least_errors = np.abs(unseen.coefficients) / _BEYOND_DOUBT
    return np.sign(unseen.coefficients) / np.maximum(unseen.errors, least_errors)


def _changes(made: Estimates, real: Estimates) -> np.ndarray:
    """A word for each coefficient that differs by more than chance, and by enough to matter."""
    size = made.coefficients * np.sign(real.coefficients)
    real_size = np.abs(real.coefficients)
    allowed = np.maximum(CLEAR * np.hypot(made.errors, real.errors), _NOTABLE * real_size)
    is_unchanged = np.abs(size - real_size) <= allowed
    is_reversed = size < -CLEAR * made.errors
    is_faded = size < real_size
    return np.select([is_unchanged, is_reversed, is_faded], ["", "reversed", "faded"], "inflated")
