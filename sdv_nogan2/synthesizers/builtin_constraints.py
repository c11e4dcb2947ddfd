"""SDV's built-in constraints: the rules that they stand for, and their checks at the speed of whole columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sdv import cag

from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.common.datetimes import parse
from sdv_nogan2.rules.declared import Ascending, Declared, Multiples, RealCombinations

_ORDER_PARAMETERS = ("low_column_name", "middle_column_name", "high_column_name")


def parameters_of(constraint: Any) -> dict[str, Any]:
    """The arguments that a built-in constraint was made with."""
    return constraint.get_constraint_dict()["parameters"]


def as_rule(constraint: Any) -> Declared | None:
    """None unless it is built in. A subclass of a built-in one may mean anything."""
    kind = type(constraint)
    if kind is cag.FixedIncrements:
        given = parameters_of(constraint)
        return Multiples([given["column_name"]], given["increment_value"])
    if kind in (cag.FixedCombinations, cag.OneHotEncoding):
        return RealCombinations(parameters_of(constraint)["column_names"])
    if kind in (cag.Inequality, cag.Range):
        given = parameters_of(constraint)
        names = [given[key] for key in _ORDER_PARAMETERS if key in given]
        return Ascending(names, given["strict_boundaries"])
    return None


def sorted_combinations(constraint: Any, frame: pd.DataFrame) -> pd.DataFrame:
    """What a `FixedCombinations` may keep. In the order in which they came, they would line records up."""
    rows = frame[constraint.column_names].drop_duplicates()
    texts = rows.astype(str).agg("\0".join, axis=1)
    return rows.iloc[texts.argsort()].reset_index(drop=True)


def comparable(constraint: Any, frame: pd.DataFrame, columns: Mapping[str, ColumnMetadata]) -> pd.DataFrame:
    """A built-in's columns in plain dtypes. SDV reads dates cell by cell, and cannot compare durations or NA."""
    rule = as_rule(constraint)
    if rule is None or type(constraint) is cag.FixedCombinations:
        return frame
    patterns = [columns[name].get("datetime_format") for name in rule.names]
    plain = {}
    for name, pattern in zip(rule.names, patterns, strict=True):
        values = frame[name]
        if columns[name]["sdtype"] != "datetime":
            values = _as_numbers(values)
        elif len(set(patterns)) == 1 or values.dtype.kind == "M":
            # Text in two formats is left to SDV, which compares it at the coarser one's precision.
            values = parse(values, pattern).dt.tz_localize(None)
        plain[name] = values
    return pd.DataFrame(plain)


def _as_numbers(values: pd.Series) -> pd.Series:
    if values.dtype.kind == "m":
        return values.dt.total_seconds()
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf":
        return values
    cells = values.astype(object).where(values.notna(), np.nan)
    return pd.to_numeric(cells).astype(float)
