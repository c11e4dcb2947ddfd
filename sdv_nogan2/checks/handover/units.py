"""Which rows of a sample are about the same unit, going by its ids."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.engine.units import Units

# A group is a placeholder if it is this many times the largest real unit, and over one row in so many.
_PLACEHOLDER_TIMES_LARGEST = 3
_PLACEHOLDER_ONE_ROW_IN = 20

_FEWEST_REPEATS = 0.25
"""A sample's units must have this part of the further rows that real ones have."""


def units_by_ids(ids: pd.DataFrame) -> Units:
    """A unit for each combination of ids. A row with no id is a unit of its own."""
    labels = np.full(len(ids), -1)
    if len(ids.columns):
        is_named = ids.notna().any(axis=1).to_numpy()
        hashes = pd.util.hash_pandas_object(ids[is_named], index=False)
        labels[is_named] = pd.factorize(hashes)[0]
    return Units.labelled(labels)


def without_placeholders(made: Units, real: Units) -> Units:
    """Break up each group that is far larger than any real unit, such as the rows of a "guest"."""
    largest = max(_PLACEHOLDER_TIMES_LARGEST * real.sizes.max(), len(made.of_rows) // _PLACEHOLDER_ONE_ROW_IN)
    is_placeholder = made.sizes > largest
    return Units.labelled(np.where(is_placeholder[made.of_rows], -1, made.of_rows))


def lost_units(real: Units, made: Units, columns: list[str]) -> Iterator[Fault]:
    """Real units have several rows each, and the sample's have not."""
    real_size = len(real.of_rows) / len(real)
    made_size = len(made.of_rows) / len(made)
    # A few rows picked from many units would be alone by chance.
    if real_size < 2 or len(made.of_rows) < len(real):
        return
    size = (real_size - made_size) / (real_size - 1) / (1 - _FEWEST_REPEATS)
    if size > 1:
        sentence = (
            f"Rows with the same {' and '.join(map(repr, columns))} number {made_size:.1f} on average, "
            f"and {real_size:.1f} in the real table."
        )
        advice = "Do not count or follow units. Name the unit, and fit again."
        yield Fault("persistence", tuple(columns), size, sentence, advice)
