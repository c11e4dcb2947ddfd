"""Make synthetic rows keep the declared rules. The real rows are never checked against them."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import Formatting
from sdv_nogan2.columns.description import Description
from sdv_nogan2.common.expressions import UNREADABLE
from sdv_nogan2.engine.units import Units
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.private.fields import DAY, Quantity
from sdv_nogan2.model.private.writing import write_amounts
from sdv_nogan2.rules.declared import Ascending, Declared, Multiples
from sdv_nogan2.rules.equations import Equation
from sdv_nogan2.rules.formulas import evaluate

_FEWEST_ROWS = 100
_DECIMALS = 10


def in_order(rules: Sequence[Declared]) -> list[Equation]:
    """The equations, each after those that give its inputs."""
    equations = {rule.names[0]: rule for rule in rules if isinstance(rule, Equation)}
    try:
        names = TopologicalSorter({name: rule.names[1:] for name, rule in equations.items()}).static_order()
        return [equations[name] for name in names if name in equations]
    except CycleError as error:
        raise InputError(f"The rules give {error.args[1][1:]} from each other. Drop one.") from None


def keep_rules(
    frame: pd.DataFrame,
    rules: Sequence[Declared],
    quantities: Mapping[str, Quantity],
    columns: Mapping[str, Description],
) -> pd.DataFrame:
    """Multiples are rounded, and the results of equations added. Rows that still break a rule are dropped."""
    frame, is_kept = frame.copy(), np.ones(len(frame), bool)

    def amounts(name: str) -> Any:
        """As formulas take them: dates in days, and labels as they are."""
        codec = fit_codec(frame[name], columns[name], Units.single(len(frame)), Formatting())
        return codec.amounts(frame[name]) if codec.is_number else frame[name]

    multiples = [(rule.names[0], rule.increment) for rule in rules if isinstance(rule, Multiples)]
    for name, increment in multiples:
        if name in frame and name in quantities:
            low, high = np.divide(quantities[name].limits or (-np.inf, np.inf), increment)
            counts = np.rint(amounts(name) / increment).clip(np.ceil(low), np.floor(high))
            frame[name] = write_amounts(quantities[name], counts * increment)
    for equation in in_order(rules):
        result = quantities[equation.names[0]]
        try:
            values = evaluate(equation.expression, {name: amounts(name) for name in equation.names[1:]})
        except UNREADABLE as error:
            raise InputError(f"The rule {equation.text!r} cannot be worked out: {error}.") from None
        values = values * DAY if result.is_date else values.round(_DECIMALS)
        frame[result.name] = write_amounts(result, values)
        if result.limits:
            is_kept &= ~((values < result.limits[0]) | (values > result.limits[1]))
    for name, increment in multiples:
        is_kept &= ~(amounts(name) % increment > 0)
    for rule in rules:
        if isinstance(rule, Ascending):
            for low, high in combinations(map(amounts, rule.names), 2):
                is_kept &= ~np.asarray(low >= high if rule.is_strict else low > high)
    if is_kept.sum() < _FEWEST_ROWS:
        raise InputError(
            "Next to none of the synthetic rows keep the rules and constraints. Check them against the table and "
            "its domain. Fitting again spends the budget again."
        )
    return frame[is_kept].reset_index(drop=True)
