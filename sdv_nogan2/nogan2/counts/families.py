"""Which categories may share a bin, when a column has too many to give each its own."""

from collections.abc import Sequence

import numpy as np

from sdv_nogan2.nogan2.counts.menus import label_columns
from sdv_nogan2.nogan2.counts.scheme import MAX_CODES, MAX_FAMILIES
from sdv_nogan2.nogan2.marginal import MIN_GROUP, Lookup, Marginal

_MAX_DESCRIBERS = 50
_SIGNAL_TO_NOISE = 2.0


def find_families(
    column: int, marginals: Sequence[Marginal], lookups: Sequence[Lookup], positions: dict[int, np.ndarray]
) -> np.ndarray:
    """A label for each segment: shared by those that determine the same values, and whose rows look alike."""
    marginal = marginals[column]
    implied = [lookup.segments for lookup in lookups if lookup.determinant == column]
    families = label_columns(np.array(implied, np.intp).reshape(-1, len(marginal)))
    if marginal.ordered or len(marginal) < MAX_CODES:
        return families
    segments = positions[column].astype(np.intp)
    sizes = np.bincount(segments, minlength=len(marginal))
    common = np.flatnonzero(sizes >= 2 * MIN_GROUP)
    others = [other for other in positions if other != column][:_MAX_DESCRIBERS]
    if len(common) < MAX_CODES or not others:
        return families
    # Scaled so that chance alone gives each category's mean a variance of 1.
    sums = [np.bincount(segments, _standard_levels(marginals[j], positions[j]), len(sizes)) for j in others]
    scores = np.array(sums).T[common] / np.sqrt(sizes[common, None])
    variances, axes = np.linalg.eigh(scores.T @ scores / len(common))
    profiles = scores @ axes[:, variances > 1 + _SIGNAL_TO_NOISE] / np.sqrt(sizes[common, None])
    if profiles.shape[1] == 0:
        return families
    kinds = np.zeros(len(marginal), np.intp)
    kinds[common] = 1 + _bisect(profiles, 6)
    both = label_columns(np.array([families, kinds]))
    return both if both.max() < MAX_FAMILIES else kinds


def _standard_levels(marginal: Marginal, positions: np.ndarray) -> np.ndarray:
    levels = marginal.levels(np.floor(positions) + 0.5)
    return (levels - levels.mean()) / (levels.std() + 1e-9)


def _bisect(points: np.ndarray, depth: int) -> np.ndarray:
    """Labels for 2 ** depth equal groups, by halving each along the axis in which it spreads most."""
    labels = np.zeros(len(points), np.intp)
    if depth and len(points) > 1:
        order = np.argsort(points[:, points.var(0).argmax()], kind="stable")
        for side, half in enumerate(np.array_split(order, 2)):
            labels[half] = 2 * _bisect(points[half], depth - 1) + side
    return labels
