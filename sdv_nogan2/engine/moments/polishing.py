"""The last run under the default terms.

Among the many cells of the binned terms a plain correlation counts for little, so it gets the last word.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.moments.blocks import NO_VIEW
from sdv_nogan2.engine.moments.model import Correlations
from sdv_nogan2.engine.moments.settings import BINS, Run, Term

_TERMS = (Term("identity", weight=tuning.PLAIN_WEIGHT), Term(BINS, weight=1), Term(BINS, k=BINS, weight=1))
# Closer than this, swaps would only trade the binned terms for digits that no sample of rows could show.
_TOLERANCE = 0.002


def polishing_run(numbers: Sequence[Hashable], n_rows: int) -> Run:
    """The run for these numerical columns, in a table of `n_rows`."""
    per_value = max(tuning.PROPOSALS_PER_VALUE, tuning.LEAST_PLAIN_PROPOSALS / n_rows)
    return Run(None, numbers, len(numbers) * per_value, loss="squares", terms=list(_TERMS), guided=True)


def is_polishing(run: Run) -> bool:
    """Whether `polishing_run` made this run."""
    return tuple(run.terms or ()) == _TERMS


def is_polished(model: Correlations, squares: np.ndarray) -> bool:
    """Whether every plain correlation is met, given each block's sum of squared errors."""
    is_number = np.array([view.function is not None for view in model.views])
    views = model.blocks.views
    is_plain = is_number[views[:, 0]] & is_number[views[:, 1]] & (views[:, 2] == NO_VIEW)
    return bool((squares[is_plain] < _TOLERANCE**2).all())
