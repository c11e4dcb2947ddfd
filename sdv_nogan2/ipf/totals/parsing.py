"""From a user's control totals to margins that agree on the number of rows."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE, agreed_total, sum_to_100
from sdv_nogan2.ipf.totals.conditional import conditional_margins, conditional_reading
from sdv_nogan2.ipf.totals.forms import Entries, flatten
from sdv_nogan2.ipf.totals.listing import Listing, read_listing
from sdv_nogan2.ipf.totals.margins import Margin
from sdv_nogan2.ipf.totals.rounded import base_errors, last_digit_errors
from sdv_nogan2.ipf.totals.scaling import scaled_margins
from sdv_nogan2.ipf.totals.statistics import Statistic, read_statistics


class Marginals(NamedTuple):
    """All of a table's control totals, which agree on the number of rows."""

    margins: list[Margin]
    statistics: list[Statistic]
    total: float
    """That of the counts. If all are shares, that of the sample's weights."""
    has_counts: bool
    leeway: tuple[float, float] = (0.0, 0.0)
    """How far the total may fall, and rise, in a conflict."""

    @property
    def total_figure(self) -> Figures:
        fall, rise = self.leeway
        return Figures(*np.array([[self.total], [self.total - fall], [self.total + rise]]))


def parse_marginals(
    marginals: Any,
    sample: pd.DataFrame,
    total_tolerance: float = TOTAL_TOLERANCE,
    weights: np.ndarray | None = None,
) -> Marginals:
    """Read control totals, match their labels to `sample`, and bring them to one total.

    `marginals` is a margin, a list of margins, or a dict of them by column name or tuple of names. A margin
    is a labelled Series, a long or cross-tab DataFrame, or a dict, of counts or shares. A key such as
    "mean(income)" takes one number, and one such as "mean(income) by region" a number for each label.
    """
    if weights is None:
        weights = np.ones(len(sample))
    tables = list(flatten(marginals, sample.columns))
    counting = [entries for entries in tables if entries.function in ("count", "share")]
    listings, conditionals = _read_listings(counting, sample, weights, total_tolerance)
    largest = max((listing.size for listing in listings if listing.counts_people), default=0)
    listings = _with_bases([_as_shares_if_small(listing, largest) for listing in listings])
    counted = _counted_total(listings, total_tolerance)
    total = counted or float(weights.sum())

    summing = [entries for entries in tables if entries.function in ("mean", "sum")]
    statistics = [statistic for entries in summing for statistic in read_statistics(entries, sample)]
    for statistic in statistics:
        statistic.require_reachable(sample, total)
    margins = [margin for listing in listings for margin in scaled_margins(listing, total, total_tolerance)]
    return Marginals(margins + conditionals, statistics, total, counted is not None, _leeway(listings, total))


def _read_listings(
    tables: list[Entries], sample: pd.DataFrame, weights: np.ndarray, tolerance: float
) -> tuple[list[Listing], list[Margin]]:
    """The tables of plain counts or shares, and the margins of those that hold conditional shares."""
    read = [read_listing(entries, sample, weights) for entries in tables]
    listings = []
    conditionals = []
    for listing in read:
        counted = [float(other.cells.least.sum()) for other in read if other is not listing]
        reading = conditional_reading(listing, counted)
        if reading is None:
            listings.append(listing)
            continue
        margins, counts = conditional_margins(listing, *reading, sample, tolerance)
        conditionals += margins
        listings += [read_listing(entries, sample, weights) for entries in counts]
    return [listing.tidied() for listing in listings], conditionals


def _as_shares_if_small(listing: Listing, largest: float) -> Listing:
    """Amounts that sum to 100 beside a far larger count are percentages. `largest` is the largest count."""
    if listing.are_shares:
        return listing
    if largest == 1:
        return replace(listing, are_shares=True)
    covers_known_values = listing.is_whole or not listing.unlisted.rest
    is_far_smaller = largest * (1 - listing.unlisted.nulls) > 2 * listing.size
    if covers_known_values and sum_to_100(listing.size) and is_far_smaller:
        warn_user(f"The totals for {listing.margin.name!r} sum to 100, so they are read as percentages.")
        return replace(
            listing,
            figures=listing.figures * 0.01,
            given=listing.given / 100,
            unstated=listing.unstated / 100,
            stated=None,
            are_shares=True,
        )
    return listing


def _with_bases(listings: list[Listing]) -> list[Listing]:
    """With the intervals of counts that are rounded to a base."""
    counts = [listing for listing in listings if not listing.are_shares]
    widened = {}
    for listing, error in zip(counts, base_errors([listing.given for listing in counts]), strict=True):
        figures = listing.figures.give_or_take(error)
        stated = listing.stated
        if stated is not None and listing.layout.grand is not None:
            stated = figures[listing.layout.grand.rows]
        widened[listing] = replace(listing, figures=figures, stated=stated)
    return [widened.get(listing, listing) for listing in listings]


def _counted_total(listings: list[Listing], tolerance: float) -> float | None:
    """The margins that count everyone set the total, or else the largest does. None if all are shares."""
    counted = [listing for listing in listings if listing.counts_people]
    if not counted:
        return None
    whole = [listing for listing in counted if listing.is_whole]
    # Suppressed cells leave a guess, which serves only if no table has a figure.
    setters = [listing for listing in whole if listing.stated is not None or not listing.listed.is_free[0]]
    setters = setters or whole[:1] or [max(counted, key=lambda listing: listing.size)]
    others = [listing for listing in counted if listing not in setters]
    totals = [listing.total for listing in setters]
    for listing in others:
        high = listing.total.high if listing.is_whole else np.array([np.inf])
        totals.append(Figures(np.array([np.nan]), listing.listed.low, high))
    names = [repr(listing.margin.name) for listing in (*setters, *others)]
    return agreed_total(Figures.joined(totals), names, tolerance)


def _leeway(listings: list[Listing], total: float) -> tuple[float, float]:
    """What every table that counts everyone allows, down to the rounding of its last digits."""
    totals = []
    for listing in listings:
        if listing.counts_people and listing.is_whole:
            counts = listing.cells if listing.stated is None else listing.stated
            error = last_digit_errors(counts.targets, are_shares=False).sum()
            totals.append(listing.total.give_or_take(error))
    fall = min((total - one.low[0] for one in totals), default=0.0)
    rise = min((one.high[0] - total for one in totals), default=0.0)
    return max(fall, 0.0), max(rise, 0.0)
