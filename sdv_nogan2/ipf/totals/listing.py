"""One table as it was given, matched to the sample but not yet reconciled with the others."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE, most_exact, sum_to_100, sums_to_one
from sdv_nogan2.ipf.totals.amounts import are_percentages, read_figures
from sdv_nogan2.ipf.totals.apportioning import Unlisted, guessed_sum
from sdv_nogan2.ipf.totals.checks import some
from sdv_nogan2.ipf.totals.forms import Entries
from sdv_nogan2.ipf.totals.layout import Section, TableLayout
from sdv_nogan2.ipf.totals.margins import Margin
from sdv_nogan2.ipf.totals.nesting import parts_of
from sdv_nogan2.ipf.totals.words import MISSING, REST


@dataclass(frozen=True, eq=False)
class Listing:
    """`figures`, `given` and `unstated` go by the table's rows."""

    entries: Entries
    layout: TableLayout
    margin: Margin  # of the cells, then the rest and the nulls, with no figures yet
    sizes: np.ndarray  # the sample's rows in each entry
    shares: np.ndarray  # and their weight
    figures: Figures
    given: np.ndarray
    unstated: np.ndarray  # as from `TableLayout.tidied`
    has_percent_signs: bool
    stated: Figures | None = None  # by a "Total" row
    are_shares: bool = False

    @property
    def cells(self) -> Figures:
        return self.figures[self.layout.cells.rows]

    @property
    def unlisted(self) -> Unlisted:
        return Unlisted(rest=self.shares[-2], nulls=self.shares[-1])

    @cached_property
    def listed(self) -> Figures:
        """The sum of the cells, which subtotals may tell better than the cells do."""
        sums = [self._sum_through_nested()]
        for section in self.layout.subtotals:
            if not section.is_nested and (self.holders(section) >= 0).all():
                sums.append(self.figures[section.rows].total())
        return _best_of(sums)

    def _sum_through_nested(self) -> Figures:
        """The sum of the cells, with a subtotal such as "15-64" in place of those that include suppressed ones."""
        cells = self.cells
        is_left = np.ones(len(cells), bool)
        subtotals = []
        nested = [one for one in self.layout.subtotals if one.is_nested and cells.is_free.any()]
        groups = [(row, self._under(one, place)) for one in nested for place, row in enumerate(one.rows)]
        for row, is_under in sorted(groups, key=lambda group: -group[1].sum()):
            if is_left[is_under].all() and cells.is_free[is_under].any() and not self.figures.is_free[row]:
                subtotals.append(row)
                is_left &= ~is_under
        return self.figures[np.r_[self.layout.cells.rows[is_left], subtotals].astype(int)].total()

    def _under(self, section: Section, place: int) -> np.ndarray:
        """A mark on the cells that make up one row of `section`."""
        cells = self.layout.cells
        is_under = np.ones(len(cells.rows), bool)
        for axis, (codes, own) in enumerate(zip(section.codes, cells.codes, strict=True)):
            if codes is not None and own is not None:
                is_under &= parts_of(section.labels[axis].values[codes[place]], cells.labels[axis])[own]
        return is_under

    def holders(self, section: Section) -> np.ndarray:
        """For each cell, the place in `section` of its subtotal, or -1."""
        cells = self.layout.cells
        codes = tuple(np.zeros(len(cells.rows), int) if own is None else own for own in cells.codes)
        return section.grid()[codes]

    @cached_property
    def total(self) -> Figures:
        """What it counts in all. Suppressed cells that nothing binds keep their share of the sample."""
        listed = self.listed
        if self.stated is not None:
            covers_everyone = not any(self.unlisted) and not self.are_shares
            return _best_of([self.stated, listed]) if covers_everyone else self.stated
        if not listed.is_free[0]:
            return listed
        return listed.aimed_at(guessed_sum(self.cells[:, None], self.shares[:-2]))

    @property
    def size(self) -> float:
        return float(self.total.targets[0])

    @property
    def counts_people(self) -> bool:
        """Whether it gives a number of people. Shares do too, if a "Total" says of how many."""
        if self.are_shares:
            return self.stated is not None and self.size > 1 + TOTAL_TOLERANCE
        return self.size > 0

    @property
    def is_whole(self) -> bool:
        """Whether its total is that of everyone."""
        return self.stated is not None or not (any(self.unlisted) or np.isinf(self.listed.high[0]))

    def tidied(self) -> "Listing":
        """As a table of plain counts or shares: its unstated answers shared out, and its grand total set aside."""
        figures, unstated = self.layout.tidied(self.figures)
        stated = None
        if self.layout.grand is not None and figures.targets[self.layout.grand.rows[0]] > 0:
            stated = figures[self.layout.grand.rows]
        listing = replace(self, figures=figures, unstated=unstated, stated=stated)
        cells = listing.cells
        if not cells.high.any() and not self.unlisted.rest:
            raise InputError(f"No amount in {self.layout.what} is above zero. Give counts or shares.")
        is_of_100 = stated is not None and sum_to_100(stated.targets)
        if self.has_percent_signs:
            # A "Total" of 100 beside percentages is no count.
            return replace(listing, stated=None if is_of_100 else stated, are_shares=True)
        # Under a "Total" of 100, small numbers are percentages.
        return replace(listing, are_shares=not is_of_100 and _look_like_shares(cells, self.unlisted))


def _best_of(sums: list[Figures]) -> Figures:
    """Several accounts of one sum, as one. Where they do not agree, the first that has a figure stands."""
    every = Figures.joined(sums)
    known = every[~every.is_free]
    low = every.low.max(keepdims=True)
    high = every.high.min(keepdims=True)
    if low > high:
        return known[:1] if len(known) else sums[0]
    return Figures(np.clip([most_exact(known) if len(known) else np.nan], low, high), low, high)


def read_listing(entries: Entries, sample: pd.DataFrame, weights: np.ndarray) -> Listing:
    """Check a table's amounts, and find the sample's rows in each of its cells."""
    what = f"the totals for {some(entries.columns)}"
    if entries.amounts.empty:
        raise InputError(f"No amount in {what} is above zero. Give counts or shares.")
    figures = read_figures(entries.labelled_amounts(), f"In {what}, the amount for")
    _refuse_points_for_thousands(figures.targets, what)
    layout = TableLayout(
        entries.labels, [sample[column] for column in entries.columns], figures.targets[:, None]
    )
    cells = layout.cells
    is_percent = are_percentages(entries.amounts)[cells.rows]
    if is_percent.any() and (figures.targets[cells.rows][~is_percent] > 1).any():
        raise InputError(f"Some of {what} are percentages and some are not. Give all of them in one way.")
    if np.isinf(figures.high).all() and not figures.low.any():
        raise InputError(f"No amount in {what} is a number. Give counts or shares.")

    n_entries = len(cells.rows) + 2
    unknown = Figures.free(n_entries)
    grid = cells.grid(rest=n_entries - 2, null=n_entries - 1)
    margin = Margin(cells.labels, grid, [*cells.names, REST, MISSING], unknown, unknown.targets)
    found = margin.entries(sample)
    sizes = np.bincount(found, minlength=n_entries)
    shares = np.bincount(found, weights / weights.sum(), n_entries)
    unstated = np.zeros(len(figures))
    return Listing(
        entries, layout, margin, sizes, shares, figures, figures.targets, unstated, is_percent.any()
    )


def _refuse_points_for_thousands(amounts: np.ndarray, what: str) -> None:
    """In 2.804, 512 and 1.377, all that is small has three decimals, and all that is large has none."""
    known = amounts[amounts > 0]
    is_whole = known == known.round()
    dotted = known[~is_whole]
    if not len(dotted) or not is_whole.any():
        return
    has_three = np.allclose(dotted, dotted.round(3), 0, 1e-9) and not np.allclose(
        dotted, dotted.round(2), 0, 1e-9
    )
    if has_three and dotted.min() > 1 and max(2 * dotted.sum(), 100) < known.max() < 1000:
        raise InputError(
            f"In {what}, {dotted[0]:.3f} stands beside {known.max():.0f}, so its point may set off thousands. Write "
            "the amounts without such points, or read their file with a decimal comma. If it is a fraction, round it."
        )


def _look_like_shares(cells: Figures, unlisted: Unlisted) -> bool:
    """Whether amounts with no percent sign are shares of 1."""
    amounts = cells.least
    if amounts.sum() == amounts.max() == 1 and (unlisted.rest > 0 or cells.is_free.any()):
        return False  # a count of one row, among others that are not listed
    if cells.is_free.any() and not amounts.any():
        return bool(cells.high.min() < 1)
    return bool(amounts.max() < 1 or sums_to_one(amounts.sum()))
