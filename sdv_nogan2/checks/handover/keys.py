"""Keys that repeat, or lead nowhere, so that a join gives other rows than it should."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.checks.faults.fault import percent

Relationship = Mapping[str, Any]
"""As SDV's metadata describes one."""


def repeated_keys(real: pd.DataFrame, made: pd.DataFrame, table: Mapping[str, Any]) -> Iterator[Fault]:
    """`table` is SDV's description of `real`."""
    for key in [table.get("primary_key"), *table.get("alternate_keys", [])]:
        if not isinstance(key, str) or key not in made or not real[key].dropna().is_unique:
            continue
        n_repeats = made[key].dropna().duplicated().sum()
        if n_repeats:
            sentence = (
                f"The key {key!r} repeats in {percent(n_repeats / len(made))} of rows, and in no real one."
            )
            yield Fault("impossible", (key,), np.inf, sentence, "Give each row a key of its own.")


def orphans(
    child: str,
    real: Mapping[str, pd.DataFrame],
    made: Mapping[str, pd.DataFrame],
    relationships: Sequence[Relationship],
) -> Iterator[Fault]:
    """The foreign keys of one table that name no parent, though every real one does."""
    for relationship in relationships:
        if relationship["child_table_name"] != child:
            continue
        share = _share_of_orphans(made, relationship)
        if share and not _share_of_orphans(real, relationship):
            key = relationship["child_foreign_key"]
            parent = relationship["parent_table_name"]
            sentence = f"{key!r} names no row of {parent!r} in {percent(share)} of rows, and in no real one."
            yield Fault("impossible", (key,), np.inf, sentence, "Remove these rows, or add their parents.")


def _share_of_orphans(tables: Mapping[str, pd.DataFrame], relationship: Relationship) -> float:
    """0 if either column is missing, which is a fault of its own."""
    keys = tables[relationship["child_table_name"]].get(relationship["child_foreign_key"])
    known = tables[relationship["parent_table_name"]].get(relationship["parent_primary_key"])
    if keys is None or known is None:
        return 0.0
    return float((keys.notna() & ~keys.isin(known)).mean())
