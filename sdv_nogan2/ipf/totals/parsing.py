"""From a user's control totals to margins that agree on the number of rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.reconciling import FLOAT_SLACK, TOTAL_TOLERANCE, common_total, sum_to_100
from sdv_nogan2.ipf.totals.apportioning import Portions, apportion, may_be_percentages
from sdv_nogan2.ipf.totals.forms import Entries, flatten
from sdv_nogan2.ipf.totals.listing import Listing, read_listing
from sdv_nogan2.ipf.totals.margins import Margin, Marginals
from sdv_nogan2.ipf.totals.statistics import Statistic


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
    if weights is None:
        weights = np.ones(len(sample))
    items = list(flatten(marginals, sample.columns))
    listings = [read_listing(item, sample, weights) for item in items if isinstance(item, Entries)]
    largest = max((listing.total for listing in listings if listing.counts_people), default=0)
    listings = [_as_shares_if_small(listing, largest) for listing in listings]
    counted = _counted_total(listings, total_tolerance)
    total = counted or float(weights.sum())

    statistics = [item for item in items if isinstance(item, Statistic)]
    for statistic in statistics:
        statistic.require_reachable(sample[statistic.column], total)
    margins = [_scaled_to(total, listing, total_tolerance) for listing in listings]
    return Marginals(margins, statistics, total, has_counts=counted is not None)


def _as_shares_if_small(listing: Listing, largest: float) -> Listing:
    """Amounts that sum to 100 beside a far larger count are percentages. `largest` is the largest count."""
    if listing.are_shares:
        return listing
    if largest == 1:
        return replace(listing, are_shares=True)
    covers_known_values = listing.is_whole or not listing.unlisted.rest
    is_far_smaller = largest * (1 - listing.unlisted.nulls) > 2 * listing.total
    if covers_known_values and sum_to_100(listing.total) and is_far_smaller:
        warn_user(f"The totals for {listing.margin.name!r} sum to 100, so they are read as percentages.")
        return replace(listing, amounts=listing.amounts / 100, stated=None, are_shares=True)
    return listing


def _counted_total(listings: list[Listing], tolerance: float) -> float | None:
    """The first margin that counts everyone sets the total, or else the largest. None if all are shares."""
    counted = [listing for listing in listings if listing.counts_people]
    if not counted:
        return None
    whole = [listing for listing in counted if listing.is_whole]
    first = whole[0] if whole else max(counted, key=lambda listing: listing.total)
    rivals = [one for one in counted if one is not first and (one.is_whole or one.total > first.total)]
    totals = [listing.total for listing in (first, *rivals)]
    names = [repr(listing.margin.name) for listing in (first, *rivals)]
    return common_total(totals, names, tolerance)


def _scaled_to(total: float, listing: Listing, tolerance: float) -> Margin:
    """The margin with a target for every entry, which together make `total`."""
    factor = 1.0
    if listing.are_shares:
        _require_sum(listing, 1.0, tolerance)
    elif listing.is_whole:
        _require_sum(listing, listing.total, tolerance)
        factor = total / listing.total
    else:
        _require_sum(listing, total, tolerance)
    listed = np.array([listing.amounts.sum() * factor])
    portions = apportion(listed, np.array([total]), listing.unlisted, listing.are_shares, tolerance)
    _warn_of_surprises(listing, portions, total, tolerance)
    targets = np.r_[listing.amounts * factor * portions.scale, portions.rest, portions.nulls]

    # The rest and the nulls are entries only if the sample has some.
    margin = listing.margin
    is_kept = np.r_[np.ones(len(listing.amounts), bool), listing.sizes[-2:] > 0]
    renumbered = np.where(is_kept, np.cumsum(is_kept) - 1, -1)
    names = [name for name, kept in zip(margin.entry_names, is_kept, strict=True) if kept]
    return Margin(margin.labels, renumbered[margin.grid], names, targets[is_kept], margin.given[is_kept])


def _require_sum(listing: Listing, whole: float, tolerance: float) -> None:
    """Refuse amounts that exceed `whole`, or that fall short of it with no rows left to make up the difference."""
    listed = float(listing.amounts.sum())
    allowed = (tolerance + FLOAT_SLACK) * whole
    if not listing.are_shares:
        allowed += 1  # for rounding
    is_off = abs(listed - whole) > allowed
    if is_off and (listed > whole or not any(listing.unlisted)):
        what = "shares" if listing.are_shares else "total row"
        raise InputError(
            f"The {what} of {listing.margin.name!r} must be {whole:,.10g} in all, and that is not the sum of the "
            f"amounts, {listed:,.10g}. Correct them, add any label that is left out, or raise total_tolerance from "
            f"{tolerance}."
        )


def _warn_of_surprises(listing: Listing, portions: Portions, total: float, tolerance: float) -> None:
    """Warn of counts that may be percentages, of rows that are dropped, and of counts that nulls scale down."""
    name = listing.margin.name
    listed = float(listing.amounts.sum())
    n_rest, n_nulls = listing.sizes[-2:]
    are_counts = not listing.are_shares
    if are_counts and may_be_percentages(np.array([listed]), np.array([total]), listing.unlisted):
        warn_user(
            f"The totals for {name!r} are read as counts: {listed:,.10g} of {total:,.10g}, far fewer than the "
            "sample suggests. If they are percentages, write them as '51%' or 0.51."
        )
    if listing.unlisted.rest and not portions.rest[0]:
        warn_user(
            f"The totals for {name!r} reach the whole without the labels of {n_rest:,} of the "
            f"sample's {listing.sizes.sum():,} rows, so those rows are dropped. To keep them, list their labels "
            "or 'Other', add a 'Total', or give shares that sum to less than 1."
        )
    if are_counts and listing.unlisted.nulls and portions.scale[0] < 1 - tolerance:
        warn_user(
            f"{n_nulls:,} rows have a null in {name!r}. They keep their share, so its counts are "
            f"scaled by {portions.scale[0]:.3g}. To set that share, give None an amount."
        )
