"""Whether a regression on synthetic rows finds the real coefficients.

The holdout chooses the terms, and the training rows give the real coefficients. Terms chosen on the training
rows would be those that chance had made too large there, and any honest sample would seem to shrink them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.evaluation.encoding import Column
from sdv_nogan2.evaluation.regression import Fit, regress
from sdv_nogan2.evaluation.rows import EncodedRows, inner_range

_MAX_ROWS, _MAX_CELLS = 50_000, 1_000_000
_MAX_TERMS, _MAX_LEVELS, _MAX_TARGETS_TRIED = 10, 5, 10
_CLEAR, _BEYOND_DOUBT = 3.0, 10.0  # standard errors
_NOTABLE = 0.25  # of a real coefficient
_Z_95 = 1.96
# A term with less than this share of variance its own restates the others, or the target restates it.
_LEAST_OWN, _LEAST_UNEXPLAINED = 0.1, 0.02


class _Term(NamedTuple):
    """A category as 0 or 1, or a number in standard deviations with its extremes drawn in."""

    name: str
    column: int
    level: float | None = None
    bounds: tuple[float, float] = (0, 1)
    mean: float = 0
    spread: float = 1

    def of(self, rows: EncodedRows) -> np.ndarray:
        values = rows.values[:, self.column]
        if self.level is not None:
            return (values == self.level).astype(float)
        return np.nan_to_num((values.clip(*self.bounds) - self.mean) / self.spread)


class Effects:
    """A regression of one target on the terms that matter to it. With no clear effect, it has no terms.

    Only the columns at `usable` take part. The target is the first of `targets` that has a clear effect.
    """

    def __init__(
        self,
        columns: list[Column],
        usable: list[int],
        targets: Sequence[int],
        train: EncodedRows,
        holdout: EncodedRows,
        seed: int,
    ) -> None:
        self._seed = seed
        self._terms: list[_Term] = []
        screened = holdout.thinned(min(_MAX_ROWS, _MAX_CELLS // len(columns)), seed)
        terms = [term for j in usable for term in _terms_of(columns[j], j, screened)]
        outcomes = [next((term for term in terms if term.column == j), None) for j in targets]
        for outcome in [outcome for outcome in outcomes if outcome][:_MAX_TARGETS_TRIED]:
            self._outcome = outcome
            self._terms = self._clear_terms(terms, self._answered(train), self._answered(screened))
            if self._terms:
                self._real, self._unseen = self._fit(train), self._fit(holdout)
                # Among many terms some are clear by chance, and the training rows do not bear those out.
                total, error = self._total(self._real)
                if total[0] > _Z_95 * error[0]:
                    break
                self._terms = []

    @property
    def target(self) -> str | None:
        """The column, or for a logistic regression the column and its category."""
        return self._outcome.name if self._terms else None

    @property
    def is_logistic(self) -> bool:
        return self._outcome.level is not None

    def coefficients(self, rows: EncodedRows) -> pd.DataFrame:
        """By term: the `coefficient`, its 95% interval from `low` to `high`, and any clear `change` from the real."""
        table = pd.DataFrame(
            index=pd.Index([term.name for term in self._terms], name="term"),
            columns=["target", "coefficient", "low", "high", "change"],
        )
        if not self._terms:
            return table
        made, errors = fit = self._fit(rows)
        return table.assign(
            target=self.target,
            coefficient=made,
            low=made - _Z_95 * errors,
            high=made + _Z_95 * errors,
            change=_changes(fit, self._real),
        )

    def summary(self, rows: EncodedRows) -> tuple[float, list[str]]:
        """The size of the coefficients as a share of the real ones, and in words what has clearly changed."""
        if not self._terms:
            return np.nan, []
        made = self._fit(rows)
        changes = zip(self._terms, _changes(made, self._real), strict=True)
        total, real_total = self._total(made), self._total(self._real)
        changed = [f"{term.name} ({change})" for term, change in changes if change]
        together = [f"all terms together ({change})" for change in _changes(total, real_total) if change]
        return float(total.coefficients[0] / real_total.coefficients[0]), changed or together

    def _total(self, fit: Fit) -> Fit:
        """Terms count by how clear they are, up to a point, or the strongest would hide the loss of the rest."""
        unseen, errors = self._unseen
        weights = np.sign(unseen) / np.maximum(errors, np.abs(unseen) / _BEYOND_DOUBT)
        return Fit(fit.coefficients[None] @ weights, np.linalg.norm(fit.errors[None] * weights, axis=1))

    def _answered(self, rows: EncodedRows) -> EncodedRows:
        rows = rows.thinned(_MAX_ROWS, self._seed)
        return rows.take(np.flatnonzero(~np.isnan(rows.values[:, self._outcome.column])))

    def _fit(self, rows: EncodedRows, terms: list[_Term] | None = None) -> Fit:
        """A term that too few units have gets no effect, since its coefficient would describe them."""
        rows, terms = self._answered(rows), terms or self._terms
        outcome = self._outcome.of(rows)
        if not _varies(outcome, rows.units):
            return Fit(np.zeros(len(terms)), np.zeros(len(terms)))
        design = np.column_stack([term.of(rows) for term in terms])
        design *= [_varies(values, rows.units) for values in design.T]
        return regress(design, outcome, rows.units, self.is_logistic)

    def _clear_terms(self, terms: list[_Term], train: EncodedRows, holdout: EncodedRows) -> list[_Term]:
        terms = [
            term
            for term in terms
            if term.column != self._outcome.column
            and all(self._is_common(term, rows) for rows in (train, holdout))
        ]
        if not terms:
            return []
        design = np.column_stack([term.of(holdout) for term in terms])
        terms = [terms[place] for place in _forward_selection(design, self._outcome.of(holdout))]
        # The selection took rows to be independent. The weakest go until the rest are clear by unit too.
        while terms:
            coefficients, errors = self._fit(holdout, terms)
            margins = np.abs(coefficients) / np.maximum(errors, 1e-12)
            if margins.min() >= _CLEAR:
                break
            del terms[margins.argmin()]
        return terms

    def _is_common(self, term: _Term, rows: EncodedRows) -> bool:
        """A category's odds tell how many of its units have each outcome, so each must be a crowd."""
        values, outcome = term.of(rows), self._outcome.of(rows)
        if self.is_logistic and term.level is not None and len(rows):
            return bool(rows.units.count((2 * values + outcome).astype(int), 4).min() >= MIN_GROUP)
        return _varies(values, rows.units) and _varies(outcome, rows.units)


def _changes(made: Fit, real: Fit) -> np.ndarray:
    """A word for each coefficient that differs by more than chance, and by enough to matter."""
    size, real_size = made.coefficients * np.sign(real.coefficients), np.abs(real.coefficients)
    allowed = np.maximum(_CLEAR * np.hypot(made.errors, real.errors), _NOTABLE * real_size)
    cases = [np.abs(size - real_size) <= allowed, size < -_CLEAR * made.errors, size < real_size]
    return np.select(cases, ["", "reversed", "faded"], "inflated")


def _terms_of(column: Column, place: int, rows: EncodedRows) -> list[_Term]:
    """One for a number or a date. For categories, the commonest; of just two, the rarer."""
    present = rows.take(np.flatnonzero(~np.isnan(rows.values[:, place])))
    values = present.values[:, place]
    if len(present.units) < 2 * MIN_GROUP:
        return []
    if column.categories is not None:
        counts = present.units.count(values.astype(int))
        levels = [code for code in np.argsort(-counts, kind="stable")[:_MAX_LEVELS] if counts[code]]
        levels = levels[1:] if len(levels) == 2 else levels
        return [_Term(f"{column.name} = {column.categories[code]}", place, code) for code in levels]
    low, high = inner_range(values, present.units)
    values = values.clip(low, high)
    return [_Term(column.name, place, None, (low, high), values.mean(), values.std())] if low < high else []


def _varies(values: np.ndarray, units: Units) -> bool:
    """Whether enough units lie to one side of the median, and enough do not."""
    if not len(values):
        return False
    middle = np.median(values)
    sides = (values > middle, values < middle)
    return any(units.count(side.astype(int), 2).min() >= MIN_GROUP for side in sides)


def _forward_selection(design: np.ndarray, outcome: np.ndarray) -> list[int]:
    """The terms that in turn explain the most of what is left, by least squares, while that is clear."""
    design, left = design - design.mean(axis=0), outcome - outcome.mean()
    sizes, total = np.square(design).sum(axis=0), left @ left
    chosen: list[int] = []
    while len(chosen) < _MAX_TERMS:
        own = np.square(design).sum(axis=0)
        gains = np.square(left @ design) / np.where(own > _LEAST_OWN * sizes, own, np.inf)
        gains[left @ left - gains < _LEAST_UNEXPLAINED * total] = 0
        best = int(gains.argmax())
        if gains[best] * (len(left) - len(chosen) - 2) <= _CLEAR**2 * (left @ left - gains[best]):
            break
        chosen.append(best)
        direction = design[:, best] / np.sqrt(own[best])
        left, design = left - direction * (direction @ left), design - np.outer(direction, direction @ design)
    return chosen
