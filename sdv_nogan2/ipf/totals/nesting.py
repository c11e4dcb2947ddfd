"""Labels that hold others, as "15-64" does beside the five-year bands of a published table."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.ipf.totals.labels import MarginLabels, members_of, read_each
from sdv_nogan2.ipf.totals.ranges import Span, follows, share_a_value


def nested_labels(names: Sequence[Any], sample: pd.Series) -> dict[int, list[int]]:
    """The places of the labels to set aside, so that the finest that still cover as much are left.

    Each comes with the labels left that it does not overlap, beside which its own ends are read. Labels that only
    cut across each other are not set aside, and so are refused later.
    """
    meanings = read_each(names, sample)
    spans = {place: one for place, one in enumerate(meanings) if isinstance(one, Span)}
    sets = {place: one for place, one in enumerate(meanings) if isinstance(one, set)}
    aside = [place for cluster in _clusters(spans) for place in _off_the_finest_chain(cluster, spans)]
    left = [place for place in spans if place not in aside]
    beside = {place: [one for one in left if not share_a_value(spans[one], spans[place])] for place in aside}
    return beside | {place: [] for place in _nested_sets(sets)}


def parts_of(whole: Any, labels: MarginLabels) -> np.ndarray:
    """A mark on the labels that make up a range or several values. None is marked if one reaches beyond it."""
    if isinstance(whole, pd.Interval):
        ranges = [one if isinstance(one, pd.Interval) else None for one in labels.values]
        touch = [one is not None and one.overlaps(whole) for one in ranges]
        inside = [one is not None and whole.left <= one.left and one.right <= whole.right for one in ranges]
    else:
        values = set(members_of(whole))
        touch = [not values.isdisjoint(members_of(one)) for one in labels.values]
        inside = [values.issuperset(members_of(one)) for one in labels.values]
    return np.array(touch) & (np.array(inside) >= touch).all()


def _clusters(spans: dict[int, Span]) -> list[list[int]]:
    """The ranges in order, in runs that overlap."""
    clusters: list[list[int]] = []
    furthest = None
    for place in sorted(spans, key=lambda place: (spans[place].low, spans[place].high)):
        span = spans[place]
        if furthest is None or not share_a_value(furthest, span):
            clusters.append([])
        clusters[-1].append(place)
        if furthest is None or span.high >= furthest.high:
            furthest = span
    return clusters


def _off_the_finest_chain(cluster: list[int], spans: dict[int, Span]) -> list[int]:
    """The ranges outside the longest chain of neighbours that runs from end to end of the cluster.

    "0-10" follows "0" only where no chain of several does without that.
    """
    finest = _longest_chain(cluster, spans, lambda *pair: follows(*pair) and not share_a_value(*pair))
    if len(finest) < 2:
        finest = _longest_chain(cluster, spans, follows) or cluster
    aside = [place for place in cluster if place not in finest]
    is_repeated = any(_ends(spans[place]) == _ends(spans[other]) for place in aside for other in finest)
    return [] if is_repeated else aside


def _longest_chain(
    cluster: list[int], spans: dict[int, Span], are_linked: Callable[[Span, Span], bool]
) -> list[int]:
    chains: dict[int, list[int]] = {}
    for place in cluster:
        before = [chain for last, chain in chains.items() if are_linked(spans[last], spans[place])]
        if before or spans[place].low == spans[cluster[0]].low:
            chains[place] = [*max(before, key=len, default=[]), place]
    end = max(spans[place].high for place in cluster)
    return max((chain for last, chain in chains.items() if spans[last].high == end), key=len, default=[])


def _ends(span: Span) -> tuple[Any, Any]:
    return span.low, span.high


def _nested_sets(sets: dict[int, set[Any]]) -> set[int]:
    """A joined label is a subtotal if others make it up. If they make up just a part, they are set aside."""
    aside = set()
    for place, values in sets.items():
        if len(values) > 1:
            inner = [other for other, own in sets.items() if own < values]
            is_made_up = set().union(*(sets[other] for other in inner)) == values
            aside.update([place] if is_made_up else inner)
    return aside
