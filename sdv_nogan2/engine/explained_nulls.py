"""Some cells say that another must be null, as a form's version does of a question that it never asked.

A model that is made to fill that gap all the same is outside what it learnt, where its rarest values look likeliest.
So such cells are set aside, and the gap is drawn as in the rows that do have a value.
"""

from collections.abc import Callable, Sequence

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import MAX_CONTEXTS
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Rule


def set_aside_causes(
    wanted: EncodedTable, rules: Sequence[Rule], examples: Callable[[], EncodedTable]
) -> None:
    """Open the known cells of `wanted` that, in the `examples`, all but rule out a value that it asks for."""
    gaps = {column: np.flatnonzero(wanted.needs_value(column)) for column in wanted.bounds}
    gaps = {column: rows for column, rows in gaps.items() if len(rows)}
    if not gaps:
        return
    for cause in set(wanted.bounds) - _binding_columns(rules):
        known = wanted.settled(cause)
        is_cause = np.zeros(wanted.n_rows, bool)
        for column, rows in gaps.items():
            rules_out = _contexts_without_values(examples(), cause, column)
            if rules_out.any():
                rows = rows[~np.isnan(known[rows])]
                contexts = wanted.binnings[cause].contexts[known[rows].astype(np.intp)]
                is_cause[rows] |= rules_out[contexts]
        for cells in (wanted.bounds, wanted.exact):
            if cause in cells:
                cells[cause] = np.where(is_cause, np.nan, cells[cause])


def _binding_columns(rules: Sequence[Rule]) -> set[int]:
    """The columns of formulas and of declared rules. A filled gap must agree with them, so they are never set aside."""
    columns: set[int] = set()
    for rule in rules:
        if rule.is_declared or any(rule.inputs(result) for result in rule.results):
            columns.update(rule.columns)
    return columns


def _contexts_without_values(examples: EncodedTable, cause: int, column: int) -> np.ndarray:
    """For each context of `cause`, whether `column` has far fewer values there than chance would give it."""
    contexts = examples.contexts(cause)
    has_value = examples.positions[column] >= 1
    expected = np.bincount(contexts, minlength=MAX_CONTEXTS) * has_value.mean()
    observed = np.bincount(contexts, has_value, MAX_CONTEXTS)
    return (observed < tuning.RULED_OUT_SHARE * expected) & (expected >= tuning.RULED_OUT_ROWS)
