"""The overall scores of SDV's own quality and diagnostic reports."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.evaluation.encoding import at_most
from sdv_nogan2.evaluation.foreign_code import contained
from sdv_nogan2.evaluation.schema import describe, scored_columns

# The quality report visits every pair of columns, which takes many minutes on a wide or long table.
_MAX_COLUMNS = 40
_MAX_ROWS = 50_000


def quality(real: pd.DataFrame, synthetic: pd.DataFrame, description: dict[str, Any], seed: int) -> float:
    """SDV's quality score, on a random subset of a very wide or long table."""
    names = at_most(np.array(list(scored_columns(description)), object), _MAX_COLUMNS, seed)
    real, synthetic = (
        table[names].iloc[at_most(np.arange(len(table)), _MAX_ROWS, seed)] for table in (real, synthetic)
    )
    return _report_score("evaluate_quality", real, synthetic, description, seed)


def diagnostic(real: pd.DataFrame, synthetic: pd.DataFrame, description: dict[str, Any], seed: int) -> float:
    """SDV's diagnostic score: valid values, unique keys and the same columns."""
    shared = [name for name in real.columns if name in synthetic.columns]
    return _report_score("run_diagnostic", real[shared], synthetic[shared], description, seed)


def _report_score(
    report: str, real: pd.DataFrame, synthetic: pd.DataFrame, description: dict[str, Any], seed: int
) -> float:
    from sdv import evaluation
    from sdv.metadata import Metadata

    with contained(seed):
        warnings.simplefilter("ignore", RuntimeWarning)  # about empty columns, which the reports skip
        metadata = Metadata.load_from_dict({"tables": {"table": describe(real, description)}})
        # Fresh frames, because the reports convert dates in place and align on the index.
        tables = (table.reset_index(drop=True) for table in (real, synthetic))
        return float(getattr(evaluation, report)(*tables, metadata, verbose=False).get_score())
