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
    bound = {
        column
        for rule in rules
        if rule.is_declared or any(map(rule.inputs, rule.results))
        for column in rule.columns
    }
    gaps = {j: rows for j in wanted.bounds if len(rows := np.flatnonzero(wanted.needs_value(j)))}
    for cause in set(wanted.bounds) - bound if gaps else ():
        encoded, known = examples(), wanted.settled(cause)
        contexts = encoded.contexts(cause).astype(np.intp)
        sizes, is_cause = np.bincount(contexts, minlength=MAX_CONTEXTS), np.zeros(wanted.n_rows, bool)
        for column, rows in gaps.items():
            has_value = encoded.positions[column] >= 1
            expected = sizes * has_value.mean()
            rules_out = np.bincount(contexts, has_value, MAX_CONTEXTS) < tuning.RULED_OUT_SHARE * expected
            if (rules_out := rules_out & (expected >= tuning.RULED_OUT_ROWS)).any():
                rows = rows[~np.isnan(known[rows])]
                is_cause[rows] |= rules_out[wanted.binnings[cause].contexts[known[rows].astype(np.intp)]]
        for cells in (wanted.bounds, wanted.exact):
            if cause in cells:
                cells[cause] = np.where(is_cause, np.nan, cells[cause])
