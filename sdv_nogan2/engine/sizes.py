"""Rows that come family by family, or unit by unit. `sizes` has each one's number of rows."""

import numpy as np


def first_rows(sizes: np.ndarray) -> np.ndarray:
    return np.cumsum(sizes) - sizes


def family_numbers(sizes: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(sizes)), sizes)


def places_in(sizes: np.ndarray) -> np.ndarray:
    """Each row's place in its family, from 0."""
    return np.arange(sizes.sum()) - np.repeat(first_rows(sizes), sizes)


def rows_of(families: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """All the rows of each of these families, which may repeat."""
    return np.repeat(first_rows(sizes)[families], sizes[families]) + places_in(sizes[families])
