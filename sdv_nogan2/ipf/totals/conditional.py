"""Row or column percentages: each group's shares, which say nothing of how large the groups are."""

from itertools import combinations

import numpy as np
import pandas as pd

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.reconciling import FLOAT_SLACK, TOTAL_TOLERANCE, spread_over
from sdv_nogan2.ipf.totals.checks import some
from sdv_nogan2.ipf.totals.forms import Entries
from sdv_nogan2.ipf.totals.layout import Section, TableLayout
from sdv_nogan2.ipf.totals.listing import Listing
from sdv_nogan2.ipf.totals.margins import Margin
from sdv_nogan2.ipf.totals.rounded import last_digit_errors, to_last_digit
from sdv_nogan2.ipf.totals.words import REST


def grouping_axes(layout: TableLayout, figures: Figures, whole: float) -> list[tuple[int, ...]]:
    """Each set of columns within all of whose groups the cells sum to `whole`, in every zone that has any."""
    rows = layout.finest_rows()
    cells = figures[rows]
    errors = Figures.exact(np.minimum(last_digit_errors(cells.targets, whole == 1), whole / 200))
    axes = [axis for axis in range(len(layout.cells.labels)) if axis not in layout.cells.summed]
    found = []
    for by in (by for size in range(1, len(axes)) for by in combinations(axes, size)):
        groups, distinct = pd.factorize(layout.keys(by)[rows])
        sums = Figures.exact(cells.least).summed(groups, len(distinct)).targets
        is_open = cells.summed(groups, len(distinct)).is_free
        allowed = np.maximum(errors.summed(groups, len(distinct)).targets, whole / 100) + FLOAT_SLACK
        is_whole = np.abs(sums - whole) <= allowed
        fits = is_whole | (sums == 0) | (is_open & (sums < whole))
        is_shown = is_whole.any() or _states_wholes(layout, figures, by, whole)
        if fits.all() and is_shown and (sums > 0).sum(axis=0).max() > 1:
            found.append(by)
    return found


def _states_wholes(layout: TableLayout, figures: Figures, by: tuple[int, ...], whole: float) -> bool:
    """Whether the table's own total of each group is `whole`."""
    subject = set(range(len(layout.cells.labels))) - set(by)
    totals = [one for one in layout.subtotals if one.summed == subject and not one.is_nested]
    return any((figures.targets[one.rows] == whole).all() for one in totals)


def choose_axes(candidates: list[tuple[int, ...]], layout: TableLayout) -> tuple[int, ...]:
    """Of what `grouping_axes` found, the one set. Several are an error."""
    if len(candidates) > 1:
        columns = [labels.column for labels in layout.cells.labels]
        first, second = (some(columns[axis] for axis in by) for by in candidates[:2])
        raise InputError(
            f"In {layout.what}, the amounts are whole shares within both {first} and {second}. Say which, with a "
            "key such as 'share(age) by sex', or add a 'Total' if they are counts."
        )
    return candidates[0]


def conditional_reading(listing: Listing, counted: list[float]) -> tuple[tuple[int, ...], float] | None:
    """The axes of a table's groups, and what each sums to. None if it holds plain counts or shares.

    `counted` are the totals that other tables count.
    """
    entries = listing.entries
    layout = listing.layout
    cells = listing.figures[layout.cells.rows].least
    whole = 100 if cells.max() > 1 and not listing.has_percent_signs else 1
    if entries.function == "share":
        return tuple(axis for axis, name in enumerate(entries.columns) if name not in entries.subject), whole
    candidates = grouping_axes(layout, listing.figures, whole)
    if not candidates:
        return None
    if not listing.has_percent_signs and not (cells % 1).any():
        # Whole numbers may be counts that happen to sum so.
        stated = [] if layout.grand is None else listing.figures.targets[layout.grand.rows].tolist()
        if whole == 1 or np.isclose([*counted, *stated], cells.sum(), rtol=TOTAL_TOLERANCE).any():
            return None
    by = choose_axes(candidates, layout)
    if whole == 100:
        groups = some(entries.columns[axis] for axis in by)
        warn_user(
            f"In {layout.what}, the amounts sum to 100 within each {groups}, so they are read as percentages of "
            "those groups. If they are counts, add their 'Total'."
        )
    return by, whole


def conditional_margins(
    listing: Listing, by: tuple[int, ...], whole: float, sample: pd.DataFrame, tolerance: float
) -> tuple[list[Margin], list[Entries]]:
    """The table's shares, and any counts that stand beside them, such as each group's size."""
    layout = listing.layout
    entries = listing.entries
    subject = [axis for axis in range(len(entries.columns)) if axis not in by]
    figures, _ = layout.tidied(listing.figures, subject)
    margins = []
    counts = []
    for section in layout.sections:
        own = figures[section.rows].least
        is_group_total = section.summed.issuperset(subject)
        if not is_group_total and (section is layout.cells or own.max() <= whole):
            shares = figures[section.rows] * (1 / whole)
            margin = _shares_within(section, shares, layout.keys(by)[section.rows], by, sample, tolerance)
            margins.append(margin)
        elif section is not layout.grand and not np.isin(own.round(), [0, 1, 99, 100, 101]).all():
            labels = [one.iloc[section.rows] for one in entries.labels]
            counts.append(Entries(entries.columns, labels, entries.amounts.iloc[section.rows]))
    return margins, counts


def _shares_within(
    section: Section,
    shares: Figures,
    keys: np.ndarray,
    by: tuple[int, ...],
    sample: pd.DataFrame,
    tolerance: float,
) -> Margin:
    """The section's entries, then the rest of each group where the sample has such rows."""
    groups, distinct = pd.factorize(keys)
    n_listed = len(groups)
    listed = section.grid()
    group_grid = section.grid_of(groups, by)
    grid = np.where((listed < 0) & (group_grid >= 0), n_listed + group_grid, listed)
    firsts = np.unique(groups, return_index=True)[1]
    group_names = [group_name(section, by, first) for first in firsts]
    names = [*section.names, *(f"{REST} of {name}" for name in group_names)]
    figures = Figures.joined([shares, Figures.free(len(distinct))])
    margin = Margin(
        section.labels, grid, names, figures, figures.targets, True, np.r_[groups, groups[firsts]]
    )
    sizes = np.bincount(margin.entries(sample) + 1, minlength=len(names) + 1)[1:]
    is_kept = (np.arange(len(names)) < n_listed) | (sizes > 0)
    margin = margin.keeping(is_kept)

    assert margin.groups is not None
    rounded = to_last_digit(margin.figures, are_shares=True)
    members = pd.Series(margin.groups).groupby(margin.groups).indices
    parts = []
    for group, places in members.items():
        sums = rounded[places].total()
        if not margin.figures[places].least.any() and not sums.is_free[0]:
            parts.append(Figures.free(len(places)))  # a group of nobody has no shares
            continue
        if abs(sums.excess(np.ones(1))[0]) > tolerance + FLOAT_SLACK:
            raise InputError(
                f"The shares of {margin.name!r} sum to {rounded[places].least.sum():.3g} within "
                f"{group_names[group]!r}. Correct them, or raise total_tolerance from {tolerance}."
            )
        parts.append(spread_over(margin.figures[places], np.array(1.0)))
    spread = Figures.joined(parts)[np.argsort(np.concatenate(list(members.values())))]
    if n_dropped := sizes[is_kept][n_listed:] @ (spread.targets[n_listed:] == 0):
        warn_user(
            f"The shares of {margin.name!r} reach the whole without the labels of {n_dropped:,} rows, so those rows "
            "are dropped. To keep them, list their labels or 'Other'."
        )
    # That the shares sum to 1 needs no bound, which could hold only for one size of the group.
    spread = spread.where(~(spread.is_free & rounded.is_free), margin.figures)
    has_figure = np.where(rounded.is_free, np.nan, 1)
    spread = spread.reaching(rounded.low * has_figure, rounded.high * has_figure)
    return Margin(margin.labels, margin.grid, margin.entry_names, spread, margin.given, True, margin.groups)


def group_name(section: Section, by: tuple[int, ...], row: int) -> str:
    codes = [(section.labels[axis], section.codes[axis]) for axis in by]
    return ", ".join(str(labels.names[own[row]]) for labels, own in codes if own is not None) or "everyone"
