"""Find a label's `Process`: what never happens along a family, though chance would often have it happen."""

import numpy as np

from sdv_nogan2.columns.codecs import CategoryCodec
from sdv_nogan2.engine.sizes import family_numbers, places_in
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.model.groups.families import sums_before
from sdv_nogan2.model.groups.process import Process

_MOST_LABELS = 40
_MOST_MOVES = 250_000
"""Of an automaton, which doubles with each milestone."""

_EVIDENCE = 12.0
"""The units in which chance would have it happen."""


def find_process(codec: CategoryCodec, values: np.ndarray, sizes: np.ndarray, units: Units) -> Process | None:
    """For whole families of these `sizes`."""
    n_labels = len(codec.marginal)
    if not 2 <= n_labels <= _MOST_LABELS:
        return None
    codes = np.nan_to_num(values).astype(np.intp)
    places = places_in(sizes)
    is_last = places == np.repeat(sizes - 1, sizes)
    shares = np.bincount(codes, minlength=n_labels) / len(codes)
    is_common = units.count(codes, n_labels) >= MIN_GROUP

    def never(is_chosen: np.ndarray) -> np.ndarray:
        """For each label that none of the chosen rows has, the evidence for that; 0 where that is too little."""
        lacking = np.flatnonzero((np.bincount(codes[is_chosen], minlength=n_labels) == 0) & is_common)
        evidence = np.zeros(n_labels)
        if len(lacking):
            n_units = np.bincount(np.bincount(units.of_rows, is_chosen).astype(np.intp))
            evidence[lacking] = n_units @ (1 - (1 - shares[lacking]) ** np.arange(len(n_units))[:, None])
        return evidence * (evidence >= _EVIDENCE)

    last = np.where(places > 0, np.roll(codes, 1), n_labels)
    may_follow = np.array([never(last == label) == 0 for label in range(n_labels + 1)])
    may_follow[np.flatnonzero(never(~is_last))] = False
    may_end = never(is_last) == 0

    barred, awaiting = np.zeros((2, n_labels, n_labels))
    for label in np.flatnonzero(is_common):
        has_come = sums_before(1 * (codes == label), np.arange(len(codes)), places) > 0
        barred[label] = never(has_come)
        awaiting[label] = never(~has_come)
    # A label that ends a family bars all others without being remembered.
    strengths = (barred + awaiting).sum(1) * may_follow[:-1].any(1)
    most = int(np.log2(_MOST_MOVES / n_labels**2))
    milestones = np.argsort(-strengths, kind="stable")[: min(most, np.count_nonzero(strengths))]
    if may_follow.all() and may_end.all() and not len(milestones):
        return None
    n_families = Units(family_numbers(sizes), len(sizes)).count(codes, n_labels)
    required = (n_families[milestones] == len(sizes)) & (len(sizes) > 2 * _EVIDENCE)
    return Process(
        codec, may_follow, may_end, milestones, barred[milestones] > 0, awaiting[milestones] > 0, required
    )
