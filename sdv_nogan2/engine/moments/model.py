"""What fitting keeps."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.engine.moments.blocks import Blocks
from sdv_nogan2.engine.moments.settings import Function, Run, Term
from sdv_nogan2.engine.moments.views import ColumnView


@dataclass(frozen=True)
class Correlations:
    """The training table's correlations, with the user's settings. It holds no row."""

    names: tuple[Hashable, ...]
    terms: tuple[Term, ...]  # for runs with none of their own
    runs: tuple[Run, ...]  # the user's, or those that planning chose
    views: tuple[ColumnView, ...]  # in order of column
    blocks: Blocks
    targets: np.ndarray  # (cells,): rho
    measured: tuple[tuple[Function, ...], ...]  # the functions of every distinct term
    coverage: np.ndarray  # (measured, blocks) bool; terms share the blocks between categories

    def covers(self, term: Term) -> np.ndarray:
        """Which blocks belong to a term."""
        return self.coverage[self.measured.index(term.functions)]
