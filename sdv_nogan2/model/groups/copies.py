"""Columns that need not be drawn, since they follow from a parent or from the row before."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.model.groups.values import QUANTITIES, Given, Values, to_ticks

NEARLY_ALL = 0.99
"""Of the rows. A rule that holds in as many is taken to be meant, and the rest to be slips."""

FIRST_LOOK = 200
"""Rows that are tried before all are. Nearly every candidate fails within them."""

FEWEST_CASES = 2 * MIN_GROUP


def is_copy(is_equal: np.ndarray, source: np.ndarray, least_share: float = 1.0) -> bool:
    """The one test that a column equals another, its `source`, given the rows in which it does.

    Two columns that are nearly constant agree by chance, so the rows that have another value must agree too.
    """
    if not len(is_equal) or np.count_nonzero(is_equal) / len(is_equal) < least_share:
        return False
    codes = pd.factorize(source, use_na_sentinel=False)[0]
    counts = np.bincount(codes)
    is_unusual = codes != counts.argmax()
    is_varied = len(counts) > 2 or is_unusual.sum() >= MIN_GROUP
    return bool(is_varied and is_equal[is_unusual].mean() >= least_share)


def are_equal(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """A null equals a null."""
    return (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))


def comparable_pairs(own: Mapping[str, Given], others: Mapping[str, Given]) -> Iterator[tuple[str, str]]:
    """The names of two numbers, or of two dates."""
    for name, column in own.items():
        for source, other in others.items():
            if source != name and column.sdtype in QUANTITIES and column.sdtype == other.sdtype:
                yield name, source


def find_copies(own: Mapping[str, Given], inherited: Mapping[str, Given]) -> dict[str, str]:
    """The child's numbers and dates that equal an inherited one in every row, as a line's price does its product's."""
    copies: dict[str, str] = {}
    for name, source in comparable_pairs(own, inherited):
        ours = own[name].values
        theirs = inherited[source].values
        if are_equal(ours[:FIRST_LOOK], theirs[:FIRST_LOOK]).all() and is_copy(
            are_equal(ours, theirs), theirs
        ):
            copies.setdefault(name, source)
    return copies


def find_carried(own: Mapping[str, Given], later: np.ndarray) -> dict[str, str]:
    """The columns that take up where another left off, as a spell starts when the last one stopped.

    `later` are the rows that follow a sibling.
    """

    def takes_up(ours: np.ndarray, theirs: np.ndarray) -> bool:
        head = later[:FIRST_LOOK]
        if np.mean(ours[head] == theirs[head - 1]) < 0.5 or np.isnan(theirs).any():
            return False
        # Two columns that are the same, and seldom change, would pass too.
        is_apart = np.mean(ours[later] == theirs[later]) < 0.5
        return bool(is_apart) and is_copy(ours[later] == theirs[later - 1], ours[later], NEARLY_ALL)

    carried: dict[str, str] = {}
    if len(later) < FEWEST_CASES:
        return carried
    for name, source in comparable_pairs(own, own):
        is_chained = source in carried or name in carried.values()
        if not is_chained and takes_up(own[name].values, own[source].values):
            carried.setdefault(name, source)
    return carried


def find_running_totals(own: Mapping[str, Given], later: np.ndarray) -> list[str]:
    """The numbers that move from row to row by another column, as a balance does by each payment."""

    def moves_by(totals: np.ndarray, amounts: np.ndarray) -> bool:
        rows = later[np.abs(amounts[later]) > 0]
        for tried in (rows[:FIRST_LOOK], rows):
            is_equal = np.isclose(np.abs(totals[tried] - totals[tried - 1]), np.abs(amounts[tried]))
            if len(tried) < FEWEST_CASES or is_equal.mean() < NEARLY_ALL:
                return False
        return True

    numbers = {name: given for name, given in own.items() if given.sdtype == "numerical"}
    pairs = comparable_pairs(numbers, numbers)
    return [name for name, source in pairs if moves_by(own[name].values, own[source].values)]


def find_counters(values: Values, codecs: Mapping[str, Codec], later: np.ndarray) -> dict[str, float]:
    """The columns that rise by one amount from each row to the next, as years or line numbers do: each, in ticks."""
    counters: dict[str, float] = {}
    if len(later) < FEWEST_CASES:
        return counters
    head = later[:FIRST_LOOK]
    for name, column in values.items():
        if not (column[head] > column[head - 1]).all() or np.isnan(column).any():
            continue
        ticks = to_ticks(codecs[name], column)
        steps = ticks[later] - ticks[later - 1]
        if (steps == steps[0]).all():
            counters[name] = steps[0].item()
    return counters
