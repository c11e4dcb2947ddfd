"""Weighing candidates, against Bayes's rule."""

import numpy as np
import pytest

from sdv_nogan2.engine.counts.candidates import place_by_weight
from tests.engine.counts.support import encoded_of


@pytest.mark.parametrize("sharpness", [1, 6])
def test_two_open_cells_follow_their_posterior(sharpness):
    rng = np.random.default_rng(0)
    first, second = np.array([0.6, 0.3, 0.1]), rng.dirichlet(np.ones(3), 3)
    evidence = rng.random((3, 3)) ** sharpness
    sizes = []

    def place(column, encoded, levels):
        sizes.append(encoded.n_rows)
        if column == 2:
            encoded.positions[2] = encoded.settled(2)
            return evidence[encoded.segments(0), encoded.segments(1)]
        chances = second[encoded.segments(0)] if column else first[None]
        encoded.positions[column] = (levels[:, None] > chances.cumsum(1)).sum(1) + 0.5
        return np.ones(encoded.n_rows)

    encoded = encoded_of(*np.tile(np.arange(6000) % 3, (3, 1)))
    encoded.positions = {}
    encoded.know(2, np.full(6000, 0.5))
    placed = place_by_weight(place, [0, 1, 2], encoded, 200, rng)
    posterior = first[:, None] * second * evidence
    shares = np.bincount(3 * placed.segments(0) + placed.segments(1), minlength=9) / 6000
    np.testing.assert_allclose(shares, posterior.ravel() / posterior.sum(), atol=0.04)
    # Candidates that drew alike were weighed once.
    assert sizes[2] <= 9 / 16 * sizes[0]
