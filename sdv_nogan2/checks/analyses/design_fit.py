"""Choose the levels and the regressors of an analysis, from the real rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sdv_nogan2.checks.analyses.covariates import Covariate
from sdv_nogan2.checks.analyses.design import NUMBER, Crossing, ModelDesign, Regressor
from sdv_nogan2.checks.analyses.solving import independent_columns
from sdv_nogan2.checks.analyses.syntax import Parts
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.errors import InputError

MOST_TERMS = 500


def learn_design(text: str, parts: Parts, real: pd.DataFrame, units: Units) -> ModelDesign:
    outcome, outcome_levels = _learn_outcome(parts, real, units)
    factors = list(dict.fromkeys(factor for term in parts.terms for factor in term))
    are_groups = parts.statistic != "regression"
    covariates = [Covariate.learn(factor, real, units, as_labels=are_groups) for factor in factors]
    values = np.array([covariate.read(real) for covariate in [*covariates, outcome]])
    is_known = ~np.isnan(values.sum(0))
    if units.count_marked(is_known) < MIN_GROUP:
        raise InputError(
            f"Fewer than {MIN_GROUP} units have all the columns of {text!r}. Leave one of them out."
        )

    crossings = []
    regressors: list[Regressor] = []
    for term in parts.terms:
        places = [factors.index(factor) for factor in term]
        labelled = [place for place in places if covariates[place].levels is not None]
        cells = _shared_cells(list(values[labelled][:, is_known]), units.take(is_known))
        if not cells:
            raise InputError(f"No group of {text!r} has {MIN_GROUP} units. Use fewer groups.")
        if labelled:
            crossings.append(Crossing(labelled, cells))
        if not are_groups and regressors:
            # Cells with a first level come last, and so are the ones that turn out to be redundant.
            cells = sorted(cells, key=lambda cell: cell.count(0))
        regressors += [_regressor(places, dict(zip(labelled, cell, strict=True))) for cell in cells]

    design = ModelDesign(parts.statistic, outcome, outcome_levels, covariates, crossings, regressors)
    return _without_redundant_terms(text, design, real)


def _regressor(places: list[int], level_of: dict[int, int]) -> Regressor:
    return [(place, level_of.get(place, NUMBER)) for place in places]


def _without_redundant_terms(text: str, design: ModelDesign, real: pd.DataFrame) -> ModelDesign:
    n_terms = len(design.regressors) * len(design.outcome_levels)
    if n_terms > MOST_TERMS:
        raise InputError(
            f"{text!r} has {n_terms:,} terms, and the limit is {MOST_TERMS}. "
            "Leave out the column with the most labels."
        )
    kept = independent_columns(design.matrices(real).regressors)
    if not kept:
        raise InputError(f"{text!r} has no term that varies. Add one, or an intercept.")
    regressors = [design.regressors[column] for column in kept]
    remaining = set(map(_factors_of, regressors))
    for factors in dict.fromkeys(map(_factors_of, design.regressors)):
        if factors not in remaining:
            term = ":".join(design.covariates[place].text for place in factors)
            warn_user(f"In {text!r}, {term} follows from the terms before it, so it has no coefficient.")
    return replace(design, regressors=regressors)


def _factors_of(regressor: Regressor) -> tuple[int, ...]:
    return tuple(place for place, _ in regressor)


def _learn_outcome(parts: Parts, real: pd.DataFrame, units: Units) -> tuple[Covariate, list[int]]:
    outcome = Covariate.learn(parts.outcome, real, units)
    if outcome.levels is None:
        values = outcome.read(real)
        distinct = np.unique(values[~np.isnan(values)])
        is_condition = set(distinct) <= {0, 1}
        is_binary = parts.statistic == "regression" and len(distinct) == 2
        if not is_binary and (parts.statistic != "share" or is_condition):
            return outcome, [NUMBER]
        outcome = Covariate.learn(parts.outcome, real, units, as_labels=True)

    if parts.statistic == "share":
        # Rows with a rare label stay in the whole that the others are shares of.
        return replace(outcome, has_other=True), list(range(len(outcome.levels or [])))
    has_two = len(outcome.levels or []) == len(outcome.labels) == 2
    if has_two and (parts.statistic == "regression" or outcome.levels == [False, True]):
        return outcome, [1]
    if parts.statistic == "regression":
        raise InputError(
            f"The outcome {parts.outcome!r} is neither a number, nor two labels that {MIN_GROUP} units hold each. "
            f"Write a condition, like I({parts.outcome} == 'yes')."
        )
    raise InputError(f"{parts.outcome!r} holds labels, which have no {parts.statistic}. Ask for their share.")


def _shared_cells(codes: Sequence[np.ndarray], units: Units) -> list[tuple[int, ...]]:
    """The combinations that several units hold, in order."""
    if not codes:
        return [()]
    cells, places = np.unique(np.array(codes, int), axis=1, return_inverse=True)
    is_shared = units.count(places.ravel(), cells.shape[1]) >= MIN_GROUP
    return [tuple(cell) for cell in cells.T[is_shared].tolist()]
