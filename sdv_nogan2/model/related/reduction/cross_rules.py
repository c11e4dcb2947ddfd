"""Rules that the user states between a table and one of its ancestors, such as "orders.placed >= customers.joined"."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.common.datetimes import parse
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.groups.values import QUANTITIES
from sdv_nogan2.model.related.drawing import values_at
from sdv_nogan2.model.related.kinship import inherited_name
from sdv_nogan2.model.related.schema import Link, Tables
from sdv_nogan2.rules.declared import Ascending

_RULE = re.compile(r"\s*(.+?)\s*(<=|>=|==?|<|>)\s*(.+?)\s*")
_MOST_BROKEN = 0.1


class TableColumn(NamedTuple):
    table: str
    column: str


class CrossRule(NamedTuple):
    text: str
    low: TableColumn
    sign: str  # "<", "<=" or "="
    high: TableColumn


def read_cross_rules(texts: Any, tables: Mapping[str, Any]) -> list[CrossRule]:
    """`tables` is that part of SDV's metadata."""
    places = {
        f"{name}.{column}": TableColumn(name, column)
        for name, table in tables.items()
        for column in table["columns"]
    }
    rules = []
    for text in [texts] if isinstance(texts, str) else texts or ():
        found = _RULE.fullmatch(text) if isinstance(text, str) else None
        if not found:
            raise InputError(
                f"{text!r} is no rule across tables. Write such as 'orders.placed >= customers.joined'."
            )
        left, sign, right = found.groups()
        for side in (left, right):
            if side not in places:
                raise InputError(f"The rule {text!r} names {side!r}, which is no column. Write table.column.")
        if sign.startswith(">"):
            left, right = right, left
        rules.append(CrossRule(text, places[left], sign.replace(">", "<").replace("==", "="), places[right]))
    return rules


def impose(
    rules: Sequence[CrossRule],
    tables: Tables,
    described: Mapping[str, Any],
    links: list[Link],
    masked: Collection[str],
) -> dict[str, list[Ascending]]:
    """Returns the orders for each table to keep. An equality is made true of every real row, and so is found."""
    orders: dict[str, list[Ascending]] = {}
    for rule in rules:
        child, ancestor = rule.low, rule.high
        if not _way(child.table, ancestor.table, links):
            child, ancestor = ancestor, child
        way = _way(child.table, ancestor.table, links)
        if not way:
            raise InputError(
                f"In the rule {rule.text!r}, one table must be an ancestor of the other, and both have rows."
            )
        if child.table in masked or ancestor.table in masked:
            raise InputError(
                f"The rule {rule.text!r} names a masked table. Give that table the role 'subject'."
            )
        rows = np.arange(len(tables[child.table]))
        for link in way:
            rows = np.r_[link.rows(tables), -1][rows]

        sdtypes = {described[one.table]["columns"][one.column]["sdtype"] for one in (child, ancestor)}
        are_quantities = len(sdtypes) == 1 and sdtypes <= set(QUANTITIES)
        if rule.sign == "=":
            _make_equal(
                rule, child, ancestor, rows, tables, links, may_be_copied=are_quantities or len(way) == 1
            )
            continue
        if not are_quantities:
            raise InputError(
                f"The rule {rule.text!r} must compare two numbers, or two dates. Check their sdtypes."
            )
        amounts = {
            child: _amounts(child, tables, described),
            ancestor: values_at(_amounts(ancestor, tables, described), rows),
        }
        is_strict = rule.sign == "<"
        is_broken = (
            amounts[rule.low] >= amounts[rule.high] if is_strict else amounts[rule.low] > amounts[rule.high]
        )
        _check_mostly_kept(rule, is_broken.to_numpy(bool, na_value=False))
        names = {
            child: child.column,
            ancestor: inherited_name(tuple(one.foreign_key for one in way), ancestor.column),
        }
        orders.setdefault(child.table, []).append(Ascending((names[rule.low], names[rule.high]), is_strict))
    return orders


def _way(child: str, ancestor: str, links: list[Link]) -> list[Link]:
    """The shortest, or none."""
    ways: dict[str, list[Link]] = {child: []}
    reached = [child]
    for table in reached:
        for link in links:
            if link.child == table and link.parent not in ways:
                ways[link.parent] = [*ways[table], link]
                reached.append(link.parent)
    return ways.get(ancestor, [])


def _amounts(place: TableColumn, tables: Tables, described: Mapping[str, Any]) -> pd.Series:
    values = tables[place.table][place.column]
    column = described[place.table]["columns"][place.column]
    if column["sdtype"] == "datetime":
        return parse(values, column.get("datetime_format"))
    return values.astype(float)


def _make_equal(
    rule: CrossRule,
    child: TableColumn,
    ancestor: TableColumn,
    rows: np.ndarray,
    tables: Tables,
    links: list[Link],
    may_be_copied: bool,
) -> None:
    keys = {TableColumn(link.child, link.foreign_key): link for link in links}
    ours = child.column
    theirs = ancestor.column
    if child in keys and ancestor in keys and keys[child].parent == keys[ancestor].parent:
        ours = keys[child].row_column
        theirs = keys[ancestor].row_column
    elif child in keys or not may_be_copied:
        raise InputError(
            f"The rule {rule.text!r} cannot be kept. Equate two keys to one table, two numbers or dates, or a label "
            "and its parent's."
        )
    values = tables[child.table][ours]
    inherited = values_at(tables[ancestor.table][theirs], rows)
    is_broken = (rows >= 0) & (values.astype(object) != inherited.astype(object)) & inherited.notna()
    _check_mostly_kept(rule, is_broken.to_numpy())
    if is_broken.any():
        tables[child.table][ours] = values.astype(object).mask(is_broken, inherited).astype(values.dtype)


def _check_mostly_kept(rule: CrossRule, is_broken: np.ndarray) -> None:
    if is_broken.mean() > _MOST_BROKEN:
        raise InputError(
            f"{is_broken.mean():.0%} of the real rows break the rule {rule.text!r}. Correct it, or them."
        )
