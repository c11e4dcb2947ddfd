"""A hidden column of the unit for each way in which its rows are alike: a number's level, or a favourite label.

Rows that are drawn without seeing each other, such as cousins, can be made alike only through these.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.groups.values import Given, Values

_ALIKE = 0.15
_MOST_LEVELS = 12
_FEWEST_UNITS = 30
_MOST_LABELS = 32


def find_levels(
    values: Values, codecs: Mapping[str, Codec], units: Units, rows: np.ndarray, rng: np.random.Generator
) -> dict[str, Given]:
    """For the columns in which rows are most alike, a value for each unit. `rows` are a shuffled sample."""
    if len(units) < _FEWEST_UNITS:
        return {}
    sampled = units.take(rows)
    shares = {}
    for name, codec in codecs.items():
        if isinstance(codec, CategoryCodec):
            if len(codec.labels) <= _MOST_LABELS:
                shares[name] = sampled.persistence(_whole(values[name][rows]), ordered=False)
        elif len(codec.low):
            shares[name] = sampled.persistence(_whole(codec.locate(values[name][rows])), ordered=True)

    levels = {}
    for name in sorted(shares, key=lambda name: -shares[name])[:_MOST_LEVELS]:
        if shares[name] < _ALIKE:
            break
        if isinstance(codecs[name], CategoryCodec):
            levels[name] = Given(_favourites(_whole(values[name]), units, rng), "categorical")
        else:
            levels[name] = Given(_levels(values[name], units, shares[name], rng), "numerical")
    return levels


def _whole(positions: np.ndarray) -> np.ndarray:
    """Segments. The null's is the first."""
    return np.nan_to_num(positions).astype(np.intp)


def _favourites(codes: np.ndarray, units: Units, rng: np.random.Generator) -> np.ndarray:
    counts = np.bincount(units.of_rows * _MOST_LABELS + codes, minlength=len(units) * _MOST_LABELS)
    return (counts + rng.random(len(counts))).reshape(len(units), -1).argmax(axis=1)


def _levels(amounts: np.ndarray, units: Units, share: float, rng: np.random.Generator) -> np.ndarray:
    """A draw from what each unit's rows say of its level, were their normal scores that level plus noise.

    Their plain mean would hold some of their noise too, and make siblings too alike.
    """
    is_known = ~np.isnan(amounts)
    scores = ndtri((pd.Series(amounts).rank().to_numpy() - 0.5) / is_known.sum())
    counts = np.bincount(units.of_rows, is_known)
    sums = np.bincount(units.of_rows, np.nan_to_num(scores))
    weights = share / (counts * share + 1 - share + 1e-9)
    noise = np.sqrt(weights * (1 - share)) * rng.standard_normal(len(units))
    return (weights * sums + noise).round(2)
