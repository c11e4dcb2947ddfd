"""One run's loss: which blocks count, how much, and what they add up to.

Weights and probabilities that the user left out adapt as section 2.4 of the paper suggests.
"""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from sdv_nogan2.engine.moments.blocks import NO_VIEW
from sdv_nogan2.engine.moments.model import Correlations
from sdv_nogan2.engine.moments.settings import Run, Term
from sdv_nogan2.engine.moments.wiring import group_blocks
from sdv_nogan2.engine.tuning import WEIGHT_RANGE, WEIGHT_STEP


class RunLoss:
    """A run's settings as arrays. Methods take `squares`, each block's sum of squared errors."""

    def __init__(self, model: Correlations, run: Run, fixed: Sequence[int] = ()) -> None:
        self._run = run
        self._blocks = model.blocks
        self._groups = group_blocks(model.blocks)

        terms = [term for term in run.terms or model.terms if term.weight != 0]
        # The last entry is for NO_VIEW, a pair's missing third column.
        is_flagged = np.array([run.flags is None or name in run.flags for name in model.names] + [True])
        self._coverage = np.array([model.covers(term) for term in terms])
        self._coverage &= is_flagged[model.blocks.columns].all(axis=1)
        self.is_counted = np.logical_or.reduce(self._coverage)

        self._first_weights = _first_weights(terms)
        self._is_free = np.array([term.weight is None for term in terms])
        self._weights = self._first_weights.copy()
        self._first_scales = self.scales = self._scales()

        self._shares = _first_shares(run, model.names)
        self._shares *= self._by_column(self.is_counted) > 0
        self._shares[list(fixed)] = 0
        self.n_moving = int(np.count_nonzero(self._shares))

    def total(self, squares: np.ndarray) -> float:
        """The loss under the run's first weights, so that its history can be read as they adapt."""
        weighted = self._first_scales * squares
        if self._run.loss == "squares":
            return float(weighted.sum())
        worst = np.zeros(len(weighted))
        np.maximum.at(worst, self._groups, np.sqrt(weighted))
        if self._run.loss == "sum":
            return float(worst.sum())
        return float(worst.max(initial=0))

    def reweigh(self, squares: np.ndarray) -> None:
        """Shift weight, where none was given, towards the term whose worst Delta is largest."""
        worst = (self._coverage * np.sqrt(squares / self._blocks.ranks)).max(axis=1)
        is_adapting = self._is_free & (worst > 0)
        if is_adapting.sum() > 1:
            first = self._first_weights[is_adapting]
            moved = self._weights[is_adapting] * worst[is_adapting] ** WEIGHT_STEP
            moved *= first.sum() / moved.sum()
            self._weights[is_adapting] = np.clip(moved, first / WEIGHT_RANGE, first * WEIGHT_RANGE)
            self.scales = self._scales()

    def probabilities(self, squares: np.ndarray) -> np.ndarray:
        """Each column's chance of being picked: as given, or in proportion to its distance."""
        shares = self._shares
        if not isinstance(self._run.probabilities, Mapping):
            shares = shares * (np.sqrt(self._by_column(self.scales * squares)) + np.finfo(float).eps)
        return shares / shares.sum()

    def _scales(self) -> np.ndarray:
        """For each block, the square of the heaviest weight among the terms that cover it."""
        return (self._coverage * self._weights[:, None]).max(axis=0) ** 2

    def _by_column(self, amounts: np.ndarray) -> np.ndarray:
        """For each column, the sum of `amounts` over the blocks that it is in."""
        columns = self._blocks.columns.ravel() - NO_VIEW
        return np.bincount(columns, np.repeat(amounts, 3), len(self._shares) + 1)[1:]


def _first_weights(terms: Sequence[Term]) -> np.ndarray:
    """Each term's weight. One without starts from the mean of the others', or else from an even share."""
    given = [term.weight for term in terms if term.weight is not None]
    usual = np.mean(given) if given else 1 / len(terms)
    return np.array([usual if term.weight is None else term.weight for term in terms], float)


def _first_shares(run: Run, names: Sequence[Hashable]) -> np.ndarray:
    """How often each column is picked: as the run gives it, or else 1 for each that may move."""
    if isinstance(run.probabilities, Mapping):
        return np.array([run.probabilities.get(name, 0) for name in names], float)
    moving = run.moving
    return np.array([moving is None or name in moving for name in names], float)
