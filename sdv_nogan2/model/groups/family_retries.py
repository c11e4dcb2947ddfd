"""Draw again the families that miss an aggregate which their parent states.

Changing the parent instead would loosen its ties to its other columns. But that is all that can be done for an
aggregate that chance seldom meets, such as a sum.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sdv_nogan2.engine.retries import Retries
from sdv_nogan2.engine.sizes import rows_of

_WITHIN_REACH = 0.25
_TRIES = 4


class FamilyRetries:
    """`agreements` have, for each aggregate, whether each family meets it."""

    def __init__(self, agreements: Sequence[np.ndarray], sizes: np.ndarray) -> None:
        self._sizes = sizes
        self._sought = [place for place, agrees in enumerate(agreements) if agrees.mean() >= _WITHIN_REACH]
        self._retries = Retries(np.flatnonzero(~self._meet_all(agreements)), _TRIES)

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each try, the rows to draw and the sizes of their families. A family may come several times."""
        for families in self._retries:
            yield rows_of(families, self._sizes), self._sizes[families]

    def keep(self, agreements: Sequence[np.ndarray], sizes: np.ndarray) -> np.ndarray:
        """The places, within this try, of the rows that are to replace the first draw's."""
        return rows_of(self._retries.keep_first(np.flatnonzero(self._meet_all(agreements))), sizes)

    def _meet_all(self, agreements: Sequence[np.ndarray]) -> np.ndarray:
        return np.logical_and.reduce(np.array(agreements)[self._sought])
