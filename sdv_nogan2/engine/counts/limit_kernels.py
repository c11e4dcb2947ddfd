"""The compiled loop that swaps values between rows until each is within its limits."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.compiled import kernel


class Offers(NamedTuple):
    """A column's values in ascending order."""

    amounts: np.ndarray
    segments: np.ndarray
    bins: np.ndarray
    holders: np.ndarray  # the row that has each one


class Needs(NamedTuple):
    """What each row may hold, and how likely it is to."""

    low: np.ndarray  # NaN sets no limit
    high: np.ndarray
    keys: np.ndarray  # a row may take a segment if its key plus the segment is among the `allowed`
    allowed: np.ndarray  # ascending
    probabilities: np.ndarray


@kernel
def likelihood(needs: Needs, row: int, offers: Offers, offer: int) -> float:
    """The probability of an offer's bin, or 0 if the row may not take it."""
    if offers.amounts[offer] < needs.low[row] or offers.amounts[offer] > needs.high[row]:
        return 0.0
    # A binary search of `allowed`.
    key = needs.keys[row] + offers.segments[offer]
    first = 0
    stop = len(needs.allowed)
    while stop - first > 1:
        middle = (first + stop) // 2
        if needs.allowed[middle] <= key:
            first = middle
        else:
            stop = middle
    return float(needs.probabilities[row, offers.bins[offer]]) * (needs.allowed[first] == key)


@kernel
def trade(
    needs: Needs,
    offers: Offers,
    unfit: np.ndarray,
    aims: np.ndarray,
    reaches: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Change the holders of the `unfit` offers. Partners are sought around the offers `aims`, ever further off.

    A swap must pass Metropolis's test, as any other does, so that no finer dependence is undone.
    """
    holders = offers.holders
    n_left = len(unfit)
    for reach in reaches:
        n_asked = n_left
        n_left = 0
        for place in range(n_asked):
            ours = unfit[place]
            aim = aims[place]
            theirs = min(max(aim - reach + int(rng.random() * (2 * reach + 1)), 0), len(holders) - 1)
            row = holders[ours]
            partner = holders[theirs]
            kept = likelihood(needs, partner, offers, theirs)
            after = likelihood(needs, row, offers, theirs) * likelihood(needs, partner, offers, ours)
            if kept > 0 and after > needs.probabilities[row, offers.bins[ours]] * kept * rng.random():
                holders[ours] = partner
                holders[theirs] = row
            else:
                unfit[n_left] = ours
                aims[n_left] = aim
                n_left += 1
