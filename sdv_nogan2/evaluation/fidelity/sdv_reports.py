"""The overall scores of SDV's own quality and diagnostic reports."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.evaluation.foreign_code import contained
from sdv_nogan2.evaluation.inputs.rows import at_most
from sdv_nogan2.evaluation.inputs.schema import TableMetadata, describe, scored_columns
from sdv_nogan2.model.related.schema import Link, Tables

REPORTS = {"sdv_quality": "evaluate_quality", "sdv_diagnostic": "run_diagnostic"}
"""By the name of each score, the function of `sdv.evaluation` that makes its report."""

# The quality report visits every pair of columns, which takes many minutes on a wide or long table.
_MAX_COLUMNS = 40
_MAX_ROWS = 50_000


def quality(real: pd.DataFrame, synthetic: pd.DataFrame, description: TableMetadata, seed: int) -> float:
    """SDV's quality score of one table, on a random subset of a very wide or long one."""
    names = at_most(np.array(list(scored_columns(description)), object), _MAX_COLUMNS, seed)

    def subset(frame: pd.DataFrame) -> Tables:
        rows = at_most(np.arange(len(frame)), _MAX_ROWS, seed)
        return {"table": frame[names].iloc[rows]}

    return overall_score("sdv_quality", subset(real), subset(synthetic), {"table": description}, [], seed)


def diagnostic(real: pd.DataFrame, synthetic: pd.DataFrame, description: TableMetadata, seed: int) -> float:
    """SDV's diagnostic score of one table: valid values, unique keys and the same columns."""
    shared = [name for name in real.columns if name in synthetic.columns]
    return overall_score(
        "sdv_diagnostic",
        {"table": real[shared]},
        {"table": synthetic[shared]},
        {"table": description},
        [],
        seed,
    )


def overall_score(
    score: str,
    real: Tables,
    synthetic: Tables,
    descriptions: Mapping[str, TableMetadata],
    links: Sequence[Link],
    seed: int,
) -> float:
    """One of `REPORTS`, for any number of tables."""
    from sdv import evaluation
    from sdv.metadata import Metadata

    content = {
        "tables": {name: describe(real[name], table) for name, table in descriptions.items()},
        "relationships": [_relationship(link) for link in links],
    }
    make_report = getattr(evaluation, REPORTS[score])
    with contained(seed):
        warnings.simplefilter("ignore", RuntimeWarning)  # about empty columns, which the reports skip
        metadata = Metadata.load_from_dict(content)
        report = make_report(_fresh(real), _fresh(synthetic), metadata, verbose=False)
        return float(report.get_score())


def _relationship(link: Link) -> dict[str, Any]:
    """A link as SDV's metadata has it."""
    return {
        "parent_table_name": link.parent,
        "parent_primary_key": link.primary_key,
        "child_table_name": link.child,
        "child_foreign_key": link.foreign_key,
    }


def _fresh(tables: Tables) -> Tables:
    """Copies with a plain index, because the reports convert dates in place and align on the index."""
    return {name: frame.reset_index(drop=True) for name, frame in tables.items()}
