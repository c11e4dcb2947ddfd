"""Which categories may share a bin, when a column has too many to give each its own."""

from collections.abc import Iterator, Sequence

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import MAX_CODES, MAX_FAMILIES
from sdv_nogan2.engine.dependence import NO_ROW, is_shared, measure_dependence, usual_rows
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.marginal import Marginal
from sdv_nogan2.engine.units import MIN_GROUP, Units

_DEPTH = MAX_FAMILIES.bit_length() - 2  # halvings, which leave room for the rarer categories' label


def find_families(
    column: int,
    marginals: Sequence[Marginal],
    implied: Sequence[np.ndarray],
    positions: dict[int, np.ndarray],
    units: Units,
) -> np.ndarray:
    """A label for each segment, shared by those that (nearly) determine the same values and look alike."""
    marginal = marginals[column]
    families = label_columns(np.array(implied, np.intp).reshape(-1, len(marginal)))
    if marginal.ordered or len(marginal) < MAX_CODES:
        return families
    if units.repeat:
        rows = units.one_row_each(positions[column].astype(np.intp))
        positions = {other: values[rows] for other, values in positions.items()}
    segments = positions[column].astype(np.intp)
    others = [other for other in positions if other != column][: tuning.MAX_DESCRIBERS]
    describers = [(marginals[other], positions[other]) for other in others]
    for usual in _near_lookups(marginal, segments, describers):
        finer = label_columns(np.array([families, usual]))
        if finer.max() < MAX_FAMILIES:
            families = finer
    kinds = _look_alikes(segments, len(marginal), describers)
    if kinds is None:
        return families
    for halvings in range(_DEPTH):
        both = label_columns(np.array([families, kinds >> halvings]))
        if both.max() < MAX_FAMILIES:
            return both
    if families.max() < MAX_FAMILIES:
        return families
    return kinds + 1


def _near_lookups(
    marginal: Marginal, segments: np.ndarray, others: list[tuple[Marginal, np.ndarray]]
) -> Iterator[np.ndarray]:
    """Each category's usual value in the `others` that it all but fixes, from the coarsest column to the finest."""
    for other, positions in sorted(others, key=lambda pair: len(pair[0])):
        if len(other) >= MAX_FAMILIES:
            break
        values = positions.astype(np.intp)
        is_present = ~np.isnan(marginal.low[segments] + other.low[values])
        usual = _nearly_implied(segments[is_present], values[is_present], len(marginal))
        if usual is not None:
            yield usual


def _look_alikes(
    segments: np.ndarray, n_segments: int, others: list[tuple[Marginal, np.ndarray]]
) -> np.ndarray | None:
    """Labels for categories whose rows have like means in the `others`, and -1 for the rare ones.

    None if the common categories can each have a bin, or differ no more than chance would make them.
    """
    sizes = np.bincount(segments, minlength=n_segments)
    common = np.flatnonzero(sizes >= 2 * MIN_GROUP)
    if len(common) < MAX_CODES or not others:
        return None
    sums = [np.bincount(segments, _standard_levels(*other), n_segments) for other in others]
    # Scaled so that chance alone gives each category's mean a variance of 1.
    roots = np.sqrt(sizes[common, None])
    scores = np.array(sums).T[common] / roots
    variances, axes = np.linalg.eigh(scores.T @ scores / len(common))
    is_telling = variances > 1 + tuning.SIGNAL_TO_NOISE
    if not is_telling.any():
        return None
    kinds = np.full(n_segments, -1)
    kinds[common] = _bisect(scores @ axes[:, is_telling] / roots, _DEPTH)
    return kinds


def _nearly_implied(keys: np.ndarray, values: np.ndarray, n_keys: int) -> np.ndarray | None:
    """Each key's usual value, if they show a rule with few exceptions, such as typing errors. A row is a unit."""
    units = Units.single(len(keys))
    if not measure_dependence(keys, values, units).holds(tuning.FAMILY_AGREEMENT):
        return None
    examples = usual_rows(keys, n_keys, np.where(is_shared(values, units), values, -1), units)
    return np.where(examples == NO_ROW, np.bincount(values).argmax(), values[examples])


def _standard_levels(marginal: Marginal, positions: np.ndarray) -> np.ndarray:
    """The ranks of a column's segments in each row, with mean 0 and variance 1."""
    levels = marginal.levels(np.floor(positions) + 0.5)
    return (levels - levels.mean()) / (levels.std() + 1e-9)


def _bisect(points: np.ndarray, depth: int) -> np.ndarray:
    """Labels for 2 ** depth equal groups, as in a k-d tree: each is halved along its widest axis."""
    labels = np.zeros(len(points), np.intp)
    if depth and len(points) > 1:
        order = np.argsort(points[:, points.var(0).argmax()], kind="stable")
        for side, half in enumerate(np.array_split(order, 2)):
            labels[half] = 2 * _bisect(points[half], depth - 1) + side
    return labels
