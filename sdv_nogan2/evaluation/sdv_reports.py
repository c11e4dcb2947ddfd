"""The overall scores of SDV's own quality and diagnostic reports."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.evaluation.encoding import at_most
from sdv_nogan2.evaluation.foreign_code import contained
from sdv_nogan2.evaluation.schema import describe, scored_columns
from sdv_nogan2.model.related.schema import Link, Tables

# The quality report visits every pair of columns, which takes many minutes on a wide or long table.
_MAX_COLUMNS = 40
_MAX_ROWS = 50_000


def quality(real: pd.DataFrame, synthetic: pd.DataFrame, description: dict[str, Any], seed: int) -> float:
    """SDV's quality score, on a random subset of a very wide or long table."""
    names = at_most(np.array(list(scored_columns(description)), object), _MAX_COLUMNS, seed)
    real, synthetic = (
        table[names].iloc[at_most(np.arange(len(table)), _MAX_ROWS, seed)] for table in (real, synthetic)
    )
    return _report_score(
        "evaluate_quality", {"table": real}, {"table": synthetic}, {"table": description}, [], seed
    )


def diagnostic(real: pd.DataFrame, synthetic: pd.DataFrame, description: dict[str, Any], seed: int) -> float:
    """SDV's diagnostic score: valid values, unique keys and the same columns."""
    shared = [name for name in real.columns if name in synthetic.columns]
    known, made = ({"table": frame[shared]} for frame in (real, synthetic))
    return _report_score("run_diagnostic", known, made, {"table": description}, [], seed)


def of_related(
    real: Tables, synthetic: Tables, described: dict[str, Any], links: list[Link], seed: int
) -> dict[str, float]:
    """Both scores, from the multi-table reports."""
    reports = {"sdv_quality": "evaluate_quality", "sdv_diagnostic": "run_diagnostic"}
    return {
        name: _report_score(one, real, synthetic, described, links, seed) for name, one in reports.items()
    }


def _report_score(
    report: str, real: Tables, synthetic: Tables, described: dict[str, Any], links: list[Link], seed: int
) -> float:
    from sdv import evaluation
    from sdv.metadata import Metadata

    with contained(seed):
        warnings.simplefilter("ignore", RuntimeWarning)  # about empty columns, which the reports skip
        fields = ("parent_table_name", "parent_primary_key", "child_table_name", "child_foreign_key")
        content = {
            "tables": {name: describe(real[name], table) for name, table in described.items()},
            "relationships": [dict(zip(fields, link, strict=True)) for link in links],
        }
        metadata = Metadata.load_from_dict(content)
        # Fresh frames, because the reports convert dates in place and align on the index.
        tables = (
            {name: frame.reset_index(drop=True) for name, frame in one.items()} for one in (real, synthetic)
        )
        return float(getattr(evaluation, report)(*tables, metadata, verbose=False).get_score())
