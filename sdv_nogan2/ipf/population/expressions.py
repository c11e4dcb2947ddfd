"""Expressions that define controls, such as `(households.size >= 4) & (households.cars == 0)`."""

import ast
import re
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.expressions import UNREADABLE, read, value_of
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, PERSONS, HouseholdSample
from sdv_nogan2.ipf.totals.labels import match_labels

_QUOTED = r"'[^']*'|\"[^\"]*\"|`[^`]*`"


def evaluate(expression: str, sample: HouseholdSample, table: str | None) -> tuple[str, np.ndarray]:
    """The table that an expression is about, and its value for each record: booleans, or numbers to sum."""
    try:
        tree = read(_quoted(expression, sample.odd_names))
        table = table or _table_named_in(tree, sample)
        values = _value(tree, sample, table)
        values = pd.Series(values, index=sample.table(table).index)
        if pd.api.types.is_bool_dtype(values):
            return table, values.to_numpy(dtype=bool, na_value=False)
        return table, values.astype("float64").to_numpy()
    except InputError:
        raise
    except UNREADABLE as error:
        raise InputError(
            f"{expression!r} cannot be read: {error}. Write a condition such as `age >= 65 and sex == 'F'`, "
            "or a total such as `sum(income)`."
        ) from None


def _quoted(expression: str, names: list[str]) -> str:
    """With backticks round each of `names`, outside text and other backticks."""
    names = [name for name in names if name in expression]
    if not names:
        return expression
    choices = "|".join(map(re.escape, names))
    column = rf"(?<![\w.])(?:(?P<table>households|persons)\.)?(?P<name>{choices})(?!\w)"

    def quote(found: re.Match[str]) -> str:
        if found["table"]:
            return f"{found['table']}[{found['name']!r}]"
        if found["name"]:
            return f"`{found['name']}`"
        return found[0]

    return re.sub(f"{_QUOTED}|{column}", quote, expression)


def _table_named_in(tree: ast.expr, sample: HouseholdSample) -> str:
    """The persons if the expression names them or any column that only they have, and otherwise the households."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name("persons")) | ast.Subscript(ast.Name("persons")):
                return PERSONS
            case ast.Name(name) if sample.table_of(name) == PERSONS or (node is tree and name == PERSONS):
                return PERSONS
    return HOUSEHOLDS


def _value(tree: ast.expr, sample: HouseholdSample, table: str) -> Any:
    """The expression's value for each record of `table`. The table's own name counts every record."""

    def column(node: ast.expr) -> Any:
        match node:
            case ast.Attribute(ast.Name("households" | "persons" as owner), name):
                return sample.column(owner, name, table)
            case ast.Subscript(ast.Name("households" | "persons" as owner), ast.Constant(key)):
                return sample.column(owner, key, table)
            case ast.Name(name) if name in sample.table(table).columns:
                return sample.column(table, name, table)
            case ast.Name(name):
                return sample.column(sample.table_of(name) or table, name, table)
        return None

    if isinstance(tree, ast.Name) and tree.id == table:
        return True
    return value_of(tree, column, _is_among_labels)


def _is_among_labels(values: pd.Series, labels: list[Any]) -> pd.Series:
    """Membership as the labels of totals have it, so that 1 finds "1"."""
    return pd.Series(match_labels(labels, values).index_of(values) >= 0, index=values.index)
