"""The cells that have too few rows to be raked, and the problem with those merged."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.raking.problem import KnownTotals, WeightProblem
from sdv_nogan2.ipf.totals import Margin
from sdv_nogan2.ipf.totals.merging import Merger, find_mergers, loosened_by, merged_names, merged_places
from sdv_nogan2.ipf.totals.words import means_rest

_FEW_ROWS = 30
"""A cell with more rows that is out of the bounds is so by bias, and not by chance."""

_LARGE_SHARE = 0.1

ThinTest = Callable[[WeightProblem, KnownTotals, np.ndarray], np.ndarray]
"""Marks the entries of a margin to merge, from the number of rows in each."""


def with_fewer_than(min_rows: int) -> ThinTest:
    """Entries that must hold some weight, and have fewer rows than that."""
    return lambda _, control, rows: (
        (rows < min_rows) & (control.margin.figures.least > 0) & _has_base(control, rows)
    )


def in_the_way(problem: WeightProblem, control: KnownTotals, rows: np.ndarray) -> np.ndarray:
    """Suppressed cells with no rows, and cells of a few whose totals are beyond the bounds."""
    figures = control.margin.figures
    is_thin = (rows == 0) & figures.is_free & (figures.high > 0)
    if problem.bounds:
        low, high = problem.bounds
        before = control.linear.results(problem.seed)
        is_beyond = (figures.low / high > before) | (figures.high < low * before)
        is_thin |= (rows > 0) & (rows < _FEW_ROWS) & is_beyond
    return is_thin


def _has_base(control: KnownTotals, rows: np.ndarray) -> np.ndarray:
    """The shares of a group that has no rows ask for nothing."""
    groups = control.margin.groups
    if groups is None:
        return np.ones(len(rows), bool)
    return np.bincount(groups, rows)[groups] > 0


def _rows_in(problem: WeightProblem, control: KnownTotals) -> np.ndarray:
    return control.linear.sums @ (problem.kinds.sums() * problem.is_usable)


def merge_thin_cells(problem: WeightProblem, is_thin: ThinTest) -> tuple[WeightProblem, list[str]]:
    """The problem once no more can be merged, and a phrase for each merger."""
    phrases = []
    for place in range(len(problem.totals.margins)):
        while True:
            control = problem.controls[place]
            margin = control.margin
            rows = _rows_in(problem, control)
            thin = is_thin(problem, control, rows)
            mergers = (
                find_mergers(margin.labels, margin.grid, thin, rows > 0, margin.groups) if thin.any() else []
            )
            if not mergers:
                break
            _refuse_large(margin, mergers, rows, problem.totals.total)
            names = margin.entry_names
            phrases += [
                f"{names[one.thin]!r} of {margin.name!r} with {names[one.neighbour]!r}" for one in mergers
            ]
            margins = [
                _loosened(other, margin, mergers, problem.totals.total) for other in problem.totals.margins
            ]
            margins[place] = _merged(margin, mergers, rows)
            problem = problem.with_margins(margins)
    return problem, phrases


def _refuse_large(margin: Margin, mergers: list[Merger], rows: np.ndarray, total: float) -> None:
    """Chance leaves no large label without a row. Only "Other" may be where the sample has counted its people."""
    if len(margin.labels) > 1:
        return
    for thin, neighbour, _ in mergers:
        share = margin.figures.least[thin] / total
        is_large = share >= _LARGE_SHARE and share * rows.sum() >= _FEW_ROWS
        if is_large and not rows[thin] and not means_rest(margin.entry_names[neighbour].split(" + ")[0]):
            raise InputError(
                f"The sample has no row for {margin.entry_names[thin]!r} of {margin.name!r}, which is {share:.0%} of "
                "the totals. If it is a subtotal, or a group that the survey did not cover, leave it out of them. "
                "If the sample counts it under another label, add it to that one."
            )


def _merged(margin: Margin, mergers: list[Merger], rows: np.ndarray) -> Margin:
    """A suppressed cell with no rows adds just its interval, so its neighbour keeps a figure."""
    places = merged_places(mergers, len(rows))
    n_left = places.max() + 1
    figures = margin.figures.aimed_at(np.where(rows == 0, margin.figures.least, margin.targets))
    is_kept = np.bincount(places)[places] == 1
    groups = margin.groups
    if groups is not None:
        groups = groups[np.unique(places, return_index=True)[1]]
    return replace(
        margin,
        grid=np.append(places, -1)[margin.grid],
        entry_names=merged_names(margin.entry_names, places),
        figures=margin.figures.where(is_kept, figures).summed(places, n_left),
        given=Figures.exact(margin.given).summed(places, n_left).targets,
        groups=groups,
    )


def _loosened(other: Margin, margin: Margin, mergers: list[Merger], total: float) -> Margin:
    """What is merged in one margin may be apart in another, whose totals must then be able to follow."""
    thin = [one.thin for one in mergers if one.column in other.columns]
    moved = min(margin.figures.high[thin].sum() * _unit(margin, total), total)
    return replace(other, figures=loosened_by(other.figures, moved / _unit(other, total)))


def _unit(margin: Margin, total: float) -> float:
    """How many people a figure of 1 is, roughly."""
    return 1.0 if margin.groups is None else total / (margin.groups.max() + 1)


def require_rows(problem: WeightProblem) -> None:
    """Refuse an entry that must hold weight, and has no rows and no neighbour."""
    for control in problem.controls[: len(problem.totals.margins)]:
        for empty in np.flatnonzero(with_fewer_than(1)(problem, control, _rows_in(problem, control))):
            raise InputError(
                f"The totals for {control.name!r} ask for {control.margin.entry_names[empty]!r}, but the sample has no "
                "such row that the other totals allow. Leave them out, or make new rows with BetaIPFSynthesizer."
            )
