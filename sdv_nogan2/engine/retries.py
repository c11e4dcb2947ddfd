"""The one loop that repairs rows.

A draw is first *restricted* to what the rules allow, as far as that can be known beforehand. A row that is wrong all
the same, because a computed value is impossible or a user's constraint fails, is drawn again here.
"""

from collections.abc import Iterator

import numpy as np

MOST_COPIES = 256  # of one row in one try
MOST_ROWS = 50_000  # in one try, unless more than that are pending


class Retries:
    """Hands out the pending rows, in ever more copies each, until all have a valid copy or the tries run out.

        retries = Retries(invalid_rows, max_tries)
        for rows in retries:
            trial = draw(rows)
            chosen = retries.keep_first(valid_places(trial))
            table[rows[chosen]] = trial[chosen]

    `pending` then holds the rows that no try could mend. Where a draw costs much the same whatever its size,
    `aimed_rows` says how many rows even the first try should have.
    """

    def __init__(self, pending: np.ndarray, max_tries: int, aimed_rows: int = 0) -> None:
        self.pending = pending
        self.n_tried = 0  # it counts the try that is under way
        self._max_tries = max_tries
        self._aimed_rows = aimed_rows
        self._n_copies = 1

    def __iter__(self) -> Iterator[np.ndarray]:
        """For each try, the rows to draw. The copies of a row are next to each other."""
        while len(self.pending) and self.n_tried < self._max_tries:
            self.n_tried += 1
            wanted = max(2**self.n_tried, self._aimed_rows // len(self.pending))
            affordable = max(MOST_ROWS // len(self.pending), 1)
            self._n_copies = min(wanted, affordable, MOST_COPIES)
            yield np.repeat(self.pending, self._n_copies)

    def keep_best(self, merits: np.ndarray) -> np.ndarray:
        """The place, within this try, of each row's best copy. Those rows are no longer pending.

        `merits` has a number for each copy, and -inf for one that is not valid. Of equals, the first is kept.
        """
        by_row = merits.reshape(len(self.pending), self._n_copies)
        places = np.arange(len(self.pending)) * self._n_copies + by_row.argmax(axis=1)
        is_mended = merits[places] > -np.inf
        self.pending = self.pending[~is_mended]
        return places[is_mended]

    def keep_first(self, valid: np.ndarray) -> np.ndarray:
        """`keep_best`, where the copies at the places `valid` are all as good as each other."""
        merits = np.full(len(self.pending) * self._n_copies, -np.inf)
        merits[valid] = 0
        return self.keep_best(merits)
