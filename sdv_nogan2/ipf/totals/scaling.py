"""Bring one table's cells and subtotals to the common total, each with its interval."""

from dataclasses import replace

import numpy as np

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.reconciling import FLOAT_SLACK, totals_agree
from sdv_nogan2.ipf.totals.apportioning import Portions, apportion, may_be_percentages, spread_margin
from sdv_nogan2.ipf.totals.layout import Section
from sdv_nogan2.ipf.totals.listing import Listing
from sdv_nogan2.ipf.totals.margins import Margin
from sdv_nogan2.ipf.totals.rounded import last_digit_errors


def scaled_margins(listing: Listing, total: float, tolerance: float) -> list[Margin]:
    """The margin of the cells, whose entries together make `total`, and those of the subtotals that add to it."""
    subtotals = list(filter(None, (_telling(listing, one, tolerance) for one in listing.layout.subtotals)))
    if listing.are_shares:
        _require_sum(listing, Figures.exact([1.0]), tolerance)
    else:
        _require_sum(listing, listing.total if listing.is_whole else Figures.exact([total]), tolerance)
    factor = 1.0
    if listing.is_whole and not listing.are_shares and listing.total.excess(np.array([total]))[0]:
        factor = total / listing.size
    portions = apportion(
        listing.listed * factor, np.array([total]), listing.unlisted, listing.are_shares, tolerance
    )
    _warn_of_surprises(listing, portions, total, tolerance)

    rows = listing.layout.cells.rows
    loose = _loosest(listing, listing.cells, rows) * factor
    cells, rest = spread_margin(
        (listing.cells * factor)[:, None], loose[:, None], portions, np.array([total])
    )
    figures = Figures.joined([cells[:, 0], rest, Figures.exact(portions.nulls)])
    margin = replace(listing.margin, figures=figures, given=np.r_[listing.given[rows], np.nan, np.nan])
    # The rest and the nulls are entries only if the sample has some.
    margins = [margin.keeping(np.r_[np.ones(len(rows), bool), listing.sizes[-2:] > 0])]
    for section, own in subtotals:
        scaled = _loosest(listing, own, section.rows) * (factor * portions.scale)
        given = listing.given[section.rows]
        margins.append(Margin(section.labels, section.grid(), section.names, scaled, given, is_partial=True))
    return margins


def _loosest(listing: Listing, figures: Figures, rows: np.ndarray) -> Figures:
    """With intervals that take in the rounding of the last digit, and any unstated answers."""
    return figures.give_or_take(
        last_digit_errors(listing.given[rows], listing.are_shares) + listing.unstated[rows]
    )


def _telling(listing: Listing, section: Section, tolerance: float) -> tuple[Section, Figures] | None:
    """The section and its figures, unless the cells say all that it does. Refuses one that contradicts them."""
    figures = listing.figures[section.rows]
    if listing.are_shares and (figures.least > 1 + tolerance).any():
        return None  # counts beside shares
    if section.is_nested:
        return section, figures
    sums = listing.cells.summed(listing.holders(section), len(figures))
    # A subtotal may count labels that are not listed.
    has_rest = listing.unlisted.rest > 0 and listing.stated is not None
    if has_rest:
        sums = sums.reaching(sums.low, np.full(len(sums), np.inf))
    nearest = np.clip(np.clip(sums.least, figures.low, figures.high), sums.low, sums.high)
    stated = np.clip(nearest, figures.low, figures.high)
    for place in np.flatnonzero(np.abs(nearest - stated) > tolerance * stated):
        is_rounding = listing.are_shares and abs(nearest[place] - stated[place]) <= tolerance
        if not is_rounding and not totals_agree(stated[place], nearest[place], tolerance):
            raise InputError(
                f"In {listing.layout.what}, {section.names[place]!r} is {stated[place]:,.10g}, which is not the sum "
                f"of its cells, {nearest[place]:,.10g}. Correct it, or leave it out."
            )
    is_implied = (sums.low == sums.high) | figures.is_free & np.isinf(figures.high)
    is_implied |= (figures.targets == sums.targets) & has_rest
    return None if is_implied.all() else (section, figures.reaching(nearest, nearest))


def _require_sum(listing: Listing, whole: Figures, tolerance: float) -> None:
    """Refuse amounts that exceed `whole`, or that fall short of it with no rows left to make up the difference."""
    listed = listing.listed
    allowed = (tolerance + FLOAT_SLACK) * whole.targets[0]
    if listing.are_shares:
        errors = last_digit_errors(listing.given[listing.layout.cells.rows], are_shares=True)
        allowed = max(allowed, errors.sum() * (tolerance > 0))
    else:
        allowed += 1  # for rounding
    is_over = listed.low[0] > whole.high[0] + allowed
    is_short = listed.high[0] < whole.low[0] - allowed and not any(listing.unlisted)
    if is_over or is_short:
        what = "shares" if listing.are_shares else "total row"
        remedy = "Correct them, add any label that is left out"
        if listing.are_shares and is_over and len(listing.entries.columns) > 1:
            remedy = "Name their groups, with a key such as 'share(age) by sex', or correct them"
        raise InputError(
            f"The {what} of {listing.margin.name!r} must be {whole.targets[0]:,.10g} in all, and that is not the sum "
            f"of the amounts, {listed.least[0]:,.10g}. {remedy}, or raise total_tolerance from {tolerance}."
        )


def _warn_of_surprises(listing: Listing, portions: Portions, total: float, tolerance: float) -> None:
    """Warn of counts that may be percentages, of rows that are dropped, and of counts that nulls scale down."""
    name = listing.margin.name
    listed = listing.listed.least
    n_rest, n_nulls = listing.sizes[-2:]
    are_counts = not listing.are_shares
    unlisted = listing.unlisted
    unknown = unlisted._replace(rest=unlisted.rest + listing.shares[:-2] @ listing.cells.is_free)
    if are_counts and may_be_percentages(listed, np.array([total]), unknown):
        warn_user(
            f"The totals for {name!r} are read as counts: {listed[0]:,.10g} of {total:,.10g}, far fewer than the "
            "sample suggests. If they are percentages, write them as '51%' or 0.51."
        )
    if unlisted.rest and not portions.rest.high[0]:
        warn_user(
            f"The totals for {name!r} reach the whole without the labels of {n_rest:,} of the "
            f"sample's {listing.sizes.sum():,} rows, so those rows are dropped. To keep them, list their labels "
            "or 'Other', add a 'Total', or give shares that sum to less than 1."
        )
    if are_counts and unlisted.nulls and portions.scale[0] < 1 - tolerance:
        warn_user(
            f"{n_nulls:,} rows have a null in {name!r}, or no answer. They keep their share, so its counts are "
            f"scaled by {portions.scale[0]:.3g}. To set that share, give None, or their label, an amount."
        )
