"""Make synthetic rows keep the declared rules. The real rows are never checked against them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import Codec, Formatting
from sdv_nogan2.columns.description import Description
from sdv_nogan2.common.expressions import UNREADABLE
from sdv_nogan2.engine.retries import Retries
from sdv_nogan2.engine.units import Units
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.private.domain import Domain, lists_labels
from sdv_nogan2.model.private.fields import DAY, Joined, QuantityField
from sdv_nogan2.model.private.writing import write_amounts
from sdv_nogan2.rules.declared import Ascending, Declared, Multiples
from sdv_nogan2.rules.equations import Equation
from sdv_nogan2.rules.formulas import evaluate

_FEWEST_ROWS = 100
_DECIMALS = 10
_TRIES = 3


def in_order(rules: Sequence[Declared]) -> list[Equation]:
    """The equations, each after those that give its inputs."""
    equations = {rule.names[0]: rule for rule in rules if isinstance(rule, Equation)}
    try:
        names = TopologicalSorter({name: rule.names[1:] for name, rule in equations.items()}).static_order()
        return [equations[name] for name in names if name in equations]
    except CycleError as error:
        raise InputError(f"The rules give {error.args[1][1:]} from each other. Drop one.") from None


def within_domain(frame: pd.DataFrame, joined: Joined, domain: Domain) -> pd.DataFrame:
    """The combinations of joined columns are learnt, so they may have labels that the domain does not list."""
    for names in joined:
        for name in names:
            if lists_labels(domain, name):
                frame = frame[frame[name].isin(domain[name]) | frame[name].isna()]
    return frame


def keep_rules(
    frame: pd.DataFrame,
    draw_again: Callable[[pd.DataFrame], pd.DataFrame],
    rules: Sequence[Declared],
    quantities: Mapping[str, QuantityField],
    columns: Mapping[str, Description],
) -> pd.DataFrame:
    """Rows that keep the rules. One that does not is drawn again within its bins, and dropped if that never helps.

    Dropping it at once would thin out every cell that a rule cuts through, such as a start and an end in one bin.
    """
    completer = _Completer(rules, quantities, columns)
    completed, is_valid = completer.complete(frame)
    parts = [completed[is_valid]]
    retries = Retries(np.flatnonzero(~is_valid), _TRIES)
    for rows in retries:
        trial, is_valid = completer.complete(draw_again(frame.iloc[rows]))
        chosen = retries.keep_first(np.flatnonzero(is_valid))
        parts.append(trial.iloc[chosen])
    if sum(map(len, parts)) < _FEWEST_ROWS:
        raise InputError(
            "Next to none of the synthetic rows keep the rules and constraints. Check them against the table and "
            "its domain. Fitting again spends the budget again."
        )
    return pd.concat([part for part in parts if len(part)]).sort_index().reset_index(drop=True)


class _Completer:
    """Rounds multiples, adds the results of equations, and judges the rows."""

    def __init__(
        self,
        rules: Sequence[Declared],
        quantities: Mapping[str, QuantityField],
        columns: Mapping[str, Description],
    ) -> None:
        self._rules = rules
        self._quantities = quantities
        self._columns = columns
        self._codecs: dict[str, Codec] = {}  # from the first rows, since a later few may all be null

    def complete(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
        """The completed rows, and whether each keeps the rules."""
        frame = rows.reset_index(drop=True)
        amounts = partial(self._amounts, frame)
        is_valid = np.ones(len(frame), bool)
        for rule in self._rules:
            name = rule.names[0]
            if isinstance(rule, Multiples) and name in frame and name in self._quantities:
                frame[name] = _rounded(self._quantities[name], amounts(name), rule.increment)
        for equation in in_order(self._rules):
            result = self._quantities[equation.names[0]]
            values = _worked_out(equation, result, amounts)
            frame[result.name] = write_amounts(result, values)
            if result.limits:
                low, high = result.limits
                is_valid &= ~((values < low) | (values > high))
        for rule in self._rules:
            is_valid &= ~_breaks(rule, amounts, len(frame))
        return frame.set_axis(rows.index), is_valid

    def _amounts(self, frame: pd.DataFrame, name: str) -> Any:
        """As formulas take them: dates in days, and labels as they are."""
        if name not in self._codecs:
            self._codecs[name] = fit_codec(
                frame[name], self._columns[name], Units.single(len(frame)), Formatting()
            )
        codec = self._codecs[name]
        return codec.amounts(frame[name]) if codec.is_number else frame[name]


def _rounded(field: QuantityField, amounts: np.ndarray, increment: int) -> pd.Series:
    """The nearest multiples within the field's range."""
    low, high = np.divide(field.limits or (-np.inf, np.inf), increment)
    counts = np.rint(amounts / increment).clip(np.ceil(low), np.floor(high))
    return write_amounts(field, counts * increment)


def _worked_out(equation: Equation, result: QuantityField, amounts: Callable[[str], Any]) -> np.ndarray:
    """The amounts of its result."""
    try:
        values = evaluate(equation.expression, {name: amounts(name) for name in equation.names[1:]})
    except UNREADABLE as error:
        raise InputError(f"The rule {equation.text!r} cannot be worked out: {error}.") from None
    return values * DAY if result.is_date else values.round(_DECIMALS)


def _breaks(rule: Declared, amounts: Callable[[str], Any], n_rows: int) -> np.ndarray:
    """A mark on the rows that break an increment or an order. A null breaks neither."""
    is_broken = np.zeros(n_rows, bool)
    if isinstance(rule, Multiples):
        is_broken |= np.asarray(amounts(rule.names[0]) % rule.increment > 0)
    elif isinstance(rule, Ascending):
        for low, high in combinations(map(amounts, rule.names), 2):
            is_broken |= np.asarray(low >= high if rule.is_strict else low > high)
    return is_broken
