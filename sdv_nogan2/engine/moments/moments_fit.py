"""Fitting: measure, on the training rows, the correlations that the terms name."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.moments.blocks import lay_out, measure
from sdv_nogan2.engine.moments.model import Correlations
from sdv_nogan2.engine.moments.planning import choose_runs
from sdv_nogan2.engine.moments.polishing import polishing_run
from sdv_nogan2.engine.moments.screening import choose_blocks
from sdv_nogan2.engine.moments.settings import BINS, Function, Run, Term, check_settings
from sdv_nogan2.engine.moments.shrinkage import Shrinkage
from sdv_nogan2.engine.moments.views import MOST_LEVELS, ColumnView, compute_features, make_view
from sdv_nogan2.errors import InputError

DEFAULT_TERMS = (Term("identity"), Term(BINS), Term(BINS, k=BINS))


def fit_moments(
    values: np.ndarray,
    is_category: Sequence[bool] | np.ndarray,
    names: Sequence[Hashable],
    terms: Sequence[Term] | None = None,
    runs: Sequence[Run] | None = None,
    shrinkage: Shrinkage | None = None,
) -> Correlations:
    """Fit to `values`: float64 (rows, columns), NaN for null, categories as codes from 0."""
    check_settings(terms, runs)
    names = tuple(names)
    terms = tuple(terms or DEFAULT_TERMS)
    _check_names(runs or (), names)
    values = _at_most(values, min(tuning.MOMENT_ROWS, tuning.MOMENT_VALUES // max(1, len(names))))
    model = _measure_terms(values, np.asarray(is_category, bool), names, terms, runs or [Run()])
    if shrinkage is not None:
        model = replace(model, targets=shrinkage.apply(model.targets, model.blocks, len(values)))
    if runs:
        return replace(model, runs=tuple(runs))
    planned = choose_runs(model, _at_most(values, tuning.PLANNING_ROWS))
    numbers = [name for name, is_label in zip(names, is_category, strict=True) if not is_label]
    if terms == DEFAULT_TERMS and len(numbers) > 1:
        planned = (*planned, polishing_run(numbers, len(values)))
    return replace(model, runs=planned)


def _check_names(runs: Sequence[Run], names: tuple[Hashable, ...]) -> None:
    for run in runs:
        for name in (*(run.probabilities or ()), *(run.flags or ())):
            if name not in names:
                raise InputError(
                    f"A run names the column {name!r}. Choose among those modelled: {list(names)}."
                )


def _measure_terms(
    values: np.ndarray,
    is_category: np.ndarray,
    names: tuple[Hashable, ...],
    terms: tuple[Term, ...],
    runs: Sequence[Run],
) -> Correlations:
    """The correlations of every term that one of the `runs` uses. The result has no runs yet."""
    measured: list[tuple[Function, ...]] = []
    for run in runs:
        for term in run.terms or terms:
            if term.functions not in measured:
                measured.append(term.functions)
    views, view_tables = _make_views(values, is_category, measured)
    sample = compute_features(_at_most(values, tuning.GLANCE_ROWS), views, names)
    chosen = [choose_blocks(view_of, views, sample) for view_of in view_tables]

    # Terms share a block where they see its columns alike, as all of them do categories.
    block_views, block_of = np.unique(np.vstack(chosen), axis=0, return_inverse=True)
    term_of = np.repeat(np.arange(len(chosen)), [len(found) for found in chosen])
    coverage = np.zeros((len(measured), len(block_views)), bool)
    coverage[term_of, block_of.ravel()] = True

    blocks = lay_out(block_views, views)
    targets = measure(compute_features(values, views, names), blocks)
    return Correlations(names, terms, (), tuple(views), blocks, targets, tuple(measured), coverage)


def _at_most(values: np.ndarray, n_rows: int) -> np.ndarray:
    if len(values) <= n_rows:
        return values
    # Drawn, since every k-th row could fall in step with a pattern in the table.
    return values[np.sort(np.random.default_rng(0).choice(len(values), n_rows, replace=False))]


def _make_views(
    values: np.ndarray, is_category: np.ndarray, measured: list[tuple[Function, ...]]
) -> tuple[list[ColumnView], list[np.ndarray]]:
    """The views, and for each term a table of their numbers, (functions, varying columns)."""
    affordable = tuning.LEVEL_BUDGET // max(1, is_category.sum())
    most_levels = int(np.clip(affordable, tuning.FEWEST_LEVELS, MOST_LEVELS))
    varying = [column for column in range(values.shape[1]) if len(np.unique(values[:, column])) > 1]
    tables = [np.empty((len(functions), len(varying)), np.int64) for functions in measured]
    views: list[ColumnView] = []
    for position, column in enumerate(varying):
        recipes: list[tuple[Function | None, int]] = []
        for functions, table in zip(measured, tables, strict=True):
            for axis, function in enumerate(functions):
                recipe = _recipe(function, len(functions), is_category[column], most_levels)
                if recipe not in recipes:
                    recipes.append(recipe)
                table[axis, position] = len(views) + recipes.index(recipe)
        views += [make_view(values[:, column], column, *recipe) for recipe in recipes]
    return views, tables


def _recipe(
    function: Function, arity: int, is_category: bool, most_levels: int
) -> tuple[Function | None, int]:
    """The function and the most levels for `make_view`, in a term that joins `arity` columns."""
    most_bins = tuning.MOST_BINS
    if arity == 3:
        most_levels = most_bins = tuning.MOST_LEVELS_IN_TRIPLE
    if is_category:
        return None, most_levels
    if function == BINS:
        return function, most_bins
    return function, 0
