"""One margin as it was given, matched to the sample but not yet reconciled with the others."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE, sum_to_100, sums_to_one, totals_agree
from sdv_nogan2.ipf.totals.amounts import are_percentages, as_numbers
from sdv_nogan2.ipf.totals.apportioning import Unlisted
from sdv_nogan2.ipf.totals.checks import some
from sdv_nogan2.ipf.totals.coverage import MISSING, REST, covering, read_labels
from sdv_nogan2.ipf.totals.forms import Entries
from sdv_nogan2.ipf.totals.labels import is_sum_word
from sdv_nogan2.ipf.totals.margins import Margin

MAX_MARGIN_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Listing:
    """A margin whose last two entries, the rest and the nulls, have no target yet."""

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
        """Whether it gives a number of people. Shares do too, if a "Total" says of how many."""
        return not self.are_shares or (self.stated or 0) > 1 + TOTAL_TOLERANCE

    @property
    def is_whole(self) -> bool:
        """Whether its total is that of everyone."""
        return self.stated is not None or not any(self.unlisted)


def read_listing(entries: Entries, sample: pd.DataFrame, weights: np.ndarray) -> Listing:
    """Check a margin's amounts, set its "Total" rows aside, and find the sample's rows in each entry."""
    what = f"the totals for {some(entries.columns)}"
    amounts = as_numbers(entries.amounts.set_axis(_as_index(entries.labels)), f"In {what}, the amount for")
    is_listed, stated = _without_sums(entries, amounts, sample)
    amounts = amounts[is_listed]
    is_percent = are_percentages(entries.amounts)[is_listed]
    if is_percent.any() and (amounts[~is_percent] > 1).any():
        raise InputError(f"Some of {what} are percentages and some are not. Give all of them in one way.")
    no_amount = InputError(f"No amount in {what} is above zero. Give counts or shares.")
    if not len(amounts):
        raise no_amount

    listed = Entries(entries.columns, [labels[is_listed] for labels in entries.labels], pd.Series(amounts))
    margin = _as_margin(listed, sample, what)
    found = margin.entries(sample)
    sizes = np.bincount(found, minlength=len(margin.given))
    shares = np.bincount(found, weights / weights.sum(), len(margin.given))
    unlisted = Unlisted(rest=shares[-2], nulls=shares[-1])
    if not amounts.any() and not unlisted.rest:
        raise no_amount

    if is_percent.any():
        # A "Total" of 100 beside percentages is no count.
        if sum_to_100(stated or 0):
            stated = None
        return Listing(margin, sizes, unlisted, amounts, stated, are_shares=True)
    return Listing(margin, sizes, unlisted, amounts, stated, _look_like_shares(amounts, stated, unlisted))


def _look_like_shares(amounts: np.ndarray, stated: float | None, unlisted: Unlisted) -> bool:
    """Whether amounts with no percent sign are shares of 1."""
    if sum_to_100(stated or 0):
        return False  # under a "Total" of 100, small numbers are percentages
    if amounts.sum() == amounts.max() == 1 and unlisted.rest > 0:
        return False  # a count of one row, among others that are not listed
    return bool(amounts.max() < 1 or sums_to_one(amounts.sum()))


def _as_index(labels: list[pd.Series]) -> pd.Index:
    if len(labels) == 1:
        return pd.Index(labels[0])
    return pd.MultiIndex.from_arrays(labels)


def _without_sums(
    entries: Entries, amounts: np.ndarray, sample: pd.DataFrame
) -> tuple[np.ndarray, float | None]:
    """The entries outside "Total" rows, as cross-tabs and published tables have, and the total that those state."""
    marks = [
        _is_sum(labels, sample[column])
        for column, labels in zip(entries.columns, entries.labels, strict=True)
    ]
    n_marks = np.sum(marks, axis=0)
    is_listed = n_marks == 0
    is_grand_total = n_marks == len(marks)
    listed = amounts[is_listed].sum()
    for column, mark in zip(entries.columns, marks, strict=True):
        stated = amounts[mark & (n_marks == 1)].sum()
        # A grand total may count labels that are not listed.
        may_exceed = is_grand_total.any() and stated > listed
        if mark.any() and not may_exceed and not totals_agree(stated, listed, TOTAL_TOLERANCE):
            raise InputError(
                f"The total row of the totals for {column!r} is not the sum of the others. Correct it, or leave it out."
            )
    if not is_grand_total.any():
        return is_listed, None
    return is_listed, float(amounts[is_grand_total][0])


def _is_sum(labels: pd.Series, column: pd.Series) -> np.ndarray:
    """Marks the entries under the first label such as "Total" that is not a value of the sample's column."""
    words = [label for label in labels.unique() if is_sum_word(label) and not column.isin([label]).any()]
    return labels.isin(words[:1]).to_numpy()


def _as_margin(entries: Entries, sample: pd.DataFrame, what: str) -> Margin:
    """A margin of these entries, then one for the rest and one for the nulls."""
    codes, names = zip(*(pd.factorize(one, use_na_sentinel=False) for one in entries.labels), strict=True)
    n_cells = math.prod(map(len, names))
    if n_cells > MAX_MARGIN_CELLS:
        raise InputError(
            f"There are {n_cells:,} combinations in {what}, and the limit is {MAX_MARGIN_CELLS:,}. "
            "Merge labels, or give several margins over fewer columns."
        )
    is_repeat = pd.DataFrame(np.transpose(codes)).duplicated()
    if is_repeat.any():
        repeated = _as_index(entries.labels)[is_repeat][:1]
        raise InputError(f"In {what}, {some(repeated)} appears twice. Give each label once.")

    labels = []
    spellings = []
    for column, own_names, own_codes in zip(entries.columns, names, codes, strict=True):
        labels.append(covering(read_labels(list(own_names), sample[column]), sample[column]))
        spellings.append(np.array(list(map(str, own_names)), object)[own_codes])
    entry_names = [*map(", ".join, zip(*spellings, strict=True)), REST, MISSING]

    n_listed = len(entries.amounts)
    rest_entry = n_listed
    null_entry = n_listed + 1
    grid = np.full(list(map(len, labels)), rest_entry)
    for axis, own in enumerate(labels):
        is_null_unlisted = own.null >= len(names[axis])
        if is_null_unlisted:
            np.moveaxis(grid, axis, 0)[own.null] = null_entry
    grid[codes] = np.arange(n_listed)
    given = np.r_[entries.amounts, np.nan, np.nan]
    return Margin(tuple(labels), grid, entry_names, given, given)
