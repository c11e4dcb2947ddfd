"""The one form that every control total is brought to."""

import math
import warnings
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE, common_total, sums_to_one, totals_agree
from sdv_nogan2.ipf.totals.apportioning import Unlisted, apportion, may_be_percentages, sum_to_100
from sdv_nogan2.ipf.totals.coverage import MISSING, REST, covering, read_labels
from sdv_nogan2.ipf.totals.forms import Entries, Statistic, are_percentages, as_numbers, flatten, some
from sdv_nogan2.ipf.totals.labels import Labels, spelling_key

MAX_MARGIN_CELLS = 1_000_000
SUM_WORDS = {"all", "total", "totals", "grand total", "sum", "total population", "all ages", "all persons"}


@dataclass(frozen=True, eq=False)
class Margin:
    """Targets for *entries* that between them hold every row: those listed, then the rest and the nulls."""

    labels: tuple[Labels, ...]
    grid: np.ndarray
    """An axis for each of `labels`: the entry that each combination counts towards, or -1."""
    entry_names: list[str]
    targets: np.ndarray
    given: np.ndarray
    """The amounts before they were reconciled; NaN for an entry that was not listed."""

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return tuple(labels.column for labels in self.labels)

    @property
    def name(self) -> str:
        return " × ".join(map(str, self.columns))

    def entries(self, frame: pd.DataFrame) -> np.ndarray:
        """The entry of each row of the sample."""
        return self.grid[tuple(labels.index_of(frame[labels.column]) for labels in self.labels)]


class Marginals(NamedTuple):
    margins: list[Margin]
    statistics: list[Statistic]
    total: float
    """That of the counts. If all are shares, that of the sample's weights."""
    has_counts: bool


@dataclass(frozen=True, eq=False)
class _Listing:
    """A margin as it was given. Its last two entries, the rest and the nulls, have no target yet."""

    margin: Margin
    sizes: np.ndarray  # the sample's rows in each entry
    unlisted: Unlisted
    amounts: np.ndarray
    stated: float | None  # by a "Total" row
    are_shares: bool

    @property
    def total(self) -> float:
        return self.stated or float(self.amounts.sum())

    @property
    def counts_people(self) -> bool:
        """Shares do too, if a "Total" says of how many."""
        return not self.are_shares or (self.stated or 0) > 1 + TOTAL_TOLERANCE

    @property
    def is_whole(self) -> bool:
        """Whether its total is that of everyone."""
        return self.stated is not None or not any(self.unlisted)


def parse_marginals(
    marginals: Any,
    sample: pd.DataFrame,
    total_tolerance: float = TOTAL_TOLERANCE,
    weights: np.ndarray | None = None,
) -> Marginals:
    """Read control totals, match their labels to `sample`, and bring them to one total.

    `marginals` is a margin, a list of margins, or a dict of them by column name or tuple of names. A margin
    is a labelled Series, a long or cross-tab DataFrame, or a dict, of counts or shares. A key such as
    "mean(income)" or "sum(income)" takes one number.
    """
    weights = np.ones(len(sample)) if weights is None else weights
    items = list(flatten(marginals, sample.columns))
    listings = [_listing(item, sample, weights) for item in items if isinstance(item, Entries)]
    listings, counted = _with_total(listings, total_tolerance)
    total = counted or float(weights.sum())
    statistics = [item for item in items if isinstance(item, Statistic)]
    for statistic in statistics:
        _require_reachable(statistic, sample[statistic.column], total)
    margins = [_settled(listing, total, total_tolerance) for listing in listings]
    return Marginals(margins, statistics, total, counted is not None)


def _listing(entries: Entries, sample: pd.DataFrame, weights: np.ndarray) -> _Listing:
    what = f"the totals for {some(entries.columns)}"
    index = (
        pd.MultiIndex.from_arrays(entries.labels) if len(entries.labels) > 1 else pd.Index(entries.labels[0])
    )
    amounts = as_numbers(entries.amounts.set_axis(index), f"In {what}, the amount for")
    is_listed, stated = _without_sums(entries, amounts, sample)
    index, amounts, is_percent = (
        index[is_listed],
        amounts[is_listed],
        are_percentages(entries.amounts)[is_listed],
    )
    if is_percent.any() and (amounts[~is_percent] > 1).any():
        raise InputError(f"Some of {what} are percentages and some are not. Give all of them in one way.")
    no_amount = InputError(f"No amount in {what} is above zero. Give counts or shares.")
    if not len(amounts):
        raise no_amount
    codes, names = zip(
        *(pd.factorize(one[is_listed], use_na_sentinel=False) for one in entries.labels), strict=True
    )
    if (n_cells := math.prod(map(len, names))) > MAX_MARGIN_CELLS:
        raise InputError(
            f"There are {n_cells:,} combinations in {what}, and the limit is {MAX_MARGIN_CELLS:,}. "
            "Merge labels, or give several margins over fewer columns."
        )
    if (repeated := pd.DataFrame(np.transpose(codes)).duplicated()).any():
        raise InputError(f"In {what}, {some(index[repeated][:1])} appears twice. Give each label once.")

    columns = [sample[column] for column in entries.columns]
    labels = tuple(
        covering(read_labels(list(own), one), one) for own, one in zip(names, columns, strict=True)
    )
    grid = np.full(list(map(len, labels)), len(amounts))
    for axis, one in enumerate(labels):
        if one.null >= len(names[axis]):
            np.moveaxis(grid, axis, 0)[one.null] = len(amounts) + 1
    grid[codes] = np.arange(len(amounts))
    spelled = (
        np.array(list(map(str, own)), object)[chosen] for own, chosen in zip(names, codes, strict=True)
    )
    entry_names = [*map(", ".join, zip(*spelled, strict=True)), REST, MISSING]
    given = np.r_[amounts, np.nan, np.nan]
    margin = Margin(labels, grid, entry_names, given, given)
    found = margin.entries(sample)
    unlisted = Unlisted(*np.bincount(found, weights / weights.sum(), len(given))[-2:])
    if not amounts.any() and not unlisted.rest:
        raise no_amount
    is_one_row = amounts.sum() == 1 == amounts.max() and unlisted.rest > 0 and not is_percent.any()
    # Under a "Total" of 100, small numbers are percentages, and percentages have no count.
    is_of_100 = sum_to_100(stated or 0)
    are_shares = is_percent.any() or not is_of_100 and (amounts.max() < 1 or sums_to_one(amounts.sum()))
    stated = None if are_shares and is_of_100 else stated
    sizes = np.bincount(found, minlength=len(given))
    return _Listing(margin, sizes, unlisted, amounts, stated, bool(are_shares and not is_one_row))


def _without_sums(
    entries: Entries, amounts: np.ndarray, sample: pd.DataFrame
) -> tuple[np.ndarray, float | None]:
    """The entries outside "Total" rows, as cross-tabs and published tables have, and the total that those state."""
    marks = []
    for column, labels in zip(entries.columns, entries.labels, strict=True):
        words = [
            name for name in labels.unique() if isinstance(name, str) and spelling_key(name) in SUM_WORDS
        ]
        marks.append(
            labels.isin([word for word in words if not sample[column].isin([word]).any()][:1]).to_numpy()
        )
    is_listed, is_corner = ~np.any(marks, axis=0), np.all(marks, axis=0)
    listed = amounts[is_listed].sum()
    for column, mark in zip(entries.columns, marks, strict=True):
        stated = amounts[mark & (np.sum(marks, axis=0) == 1)].sum()
        may_exceed = is_corner.any() and stated > listed
        if mark.any() and not may_exceed and not totals_agree(stated, listed, TOTAL_TOLERANCE):
            raise InputError(
                f"The total row of the totals for {column!r} is not the sum of the others. Correct it, or leave it out."
            )
    return is_listed, float(amounts[is_corner][0]) if is_corner.any() else None


def _with_total(listings: list[_Listing], tolerance: float) -> tuple[list[_Listing], float | None]:
    """The first margin that counts everyone sets the total, or else the largest. None if all are shares."""
    largest = max((one.total for one in listings if one.counts_people), default=0)
    for place, one in enumerate(listings):
        if one.are_shares:
            continue
        if largest == 1:
            listings[place] = replace(one, are_shares=True)
        elif (
            (one.is_whole or not one.unlisted.rest)
            and sum_to_100(one.total)
            and largest * (1 - one.unlisted.nulls) > 2 * one.total
        ):
            warnings.warn(
                f"The totals for {one.margin.name!r} sum to 100, so they are read as percentages.",
                stacklevel=3,
            )
            listings[place] = replace(one, amounts=one.amounts / 100, stated=None, are_shares=True)
    counted = [one for one in listings if one.counts_people]
    if not counted:
        return listings, None
    first = next((one for one in counted if one.is_whole), None) or max(counted, key=lambda one: one.total)
    rivals = [
        first,
        *(one for one in counted if one is not first and (one.is_whole or one.total > first.total)),
    ]
    return listings, common_total(
        [one.total for one in rivals], [repr(one.margin.name) for one in rivals], tolerance
    )


def _settled(listing: _Listing, total: float, tolerance: float) -> Margin:
    margin, unlisted, listed = listing.margin, listing.unlisted, float(listing.amounts.sum())
    whole = 1.0 if listing.are_shares else listing.total if listing.is_whole else total
    is_off = abs(listed - whole) > (tolerance + 1e-9) * whole + (not listing.are_shares)
    if is_off and (listed > whole or not any(unlisted)):
        what = "shares" if listing.are_shares else "total row"
        raise InputError(
            f"The {what} of {margin.name!r} must be {whole:,.10g} in all, and that is not the sum of the amounts, "
            f"{listed:,.10g}. Correct them, add any label that is left out, or raise total_tolerance from {tolerance}."
        )
    factor = 1 if listing.are_shares else total / whole
    scale, rest, nulls = apportion(
        np.array([listed * factor]), np.array([total]), unlisted, listing.are_shares, tolerance
    )
    if not listing.are_shares and may_be_percentages(np.array([listed]), np.array([total]), unlisted):
        warnings.warn(
            f"The totals for {margin.name!r} are read as counts: {listed:,.10g} of {total:,.10g}, far fewer than the "
            "sample suggests. If they are percentages, write them as '51%' or 0.51.",
            stacklevel=3,
        )
    if unlisted.rest and not rest[0]:
        warnings.warn(
            f"The totals for {margin.name!r} reach the whole without the labels of {listing.sizes[-2]:,} of the "
            f"sample's {listing.sizes.sum():,} rows, so those rows are dropped. To keep them, list their labels "
            "or 'Other', add a 'Total', or give shares that sum to less than 1.",
            stacklevel=3,
        )
    if unlisted.nulls and not listing.are_shares and scale[0] < 1 - tolerance:
        warnings.warn(
            f"{listing.sizes[-1]:,} rows have a null in {margin.name!r}. They keep their share, so its counts are "
            f"scaled by {scale[0]:.3g}. To set that share, give None an amount.",
            stacklevel=3,
        )
    # The rest and the nulls are entries only if the sample has some.
    is_kept = np.r_[np.ones(len(listing.amounts), bool), listing.sizes[-2:] > 0]
    targets = np.r_[listing.amounts * factor * scale, rest, nulls]
    grid = np.where(is_kept, np.cumsum(is_kept) - 1, -1)[margin.grid]
    names = [name for name, kept in zip(margin.entry_names, is_kept, strict=True) if kept]
    return Margin(margin.labels, grid, names, targets[is_kept], margin.given[is_kept])


def _require_reachable(statistic: Statistic, column: pd.Series, total: float) -> None:
    values = statistic.values(column)
    low, high = np.array([np.nanmin(values), np.nanmax(values)]) * (1 if statistic.is_mean else total)
    if not low <= statistic.amount <= high:
        remedy = "" if statistic.is_mean else f", or give counts, since the rows number {total:,.10g} in all"
        raise InputError(
            f"{statistic.name} is {statistic.amount:,.10g}, but the sample's values can only give {low:,.10g} to "
            f"{high:,.10g}. Check its unit{remedy}."
        )
