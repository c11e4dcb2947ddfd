"""The order in which a chain draws its columns."""

from collections.abc import Collection, Sequence

import numpy as np

from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.rule import Rule


def simplest_first(binnings: Sequence[Binning]) -> list[int]:
    """From the fewest values to the most, where each row of a range counts as a value of its own.

    So groups come before their amounts, and parts before their total, which is the way round that a
    conditional model has least to learn.
    """
    marginals = [binning.marginal for binning in binnings]
    return np.argsort(
        [np.where(one.is_range, one.counts, 1).sum() for one in marginals], kind="stable"
    ).tolist()


def with_inputs(rules: Sequence[Rule], columns: Sequence[int], known: Collection[int] = ()) -> list[int]:
    """For columns that are held to ranges: each, after the columns that it is computed from."""
    leading: dict[int, None] = {}

    def add(column: int, path: set[int]) -> None:
        for rule in rules:
            for other in rule.inputs(column):
                if other not in leading and other not in path and other not in known:
                    add(other, path | {other})
        leading[column] = None

    for column in columns:
        add(column, {column})
    return list(leading)


def order_columns(rules: Sequence[Rule], first: Sequence[int], rest: Sequence[int]) -> list[int]:
    """`first`, then the `rest` in their order, each followed at once by whatever rules then compute."""
    order, wanted = dict.fromkeys(first), {*first, *rest}
    rules_of: dict[int, list[Rule]] = {column: [] for column in wanted}
    for rule in rules:
        for column in wanted.intersection(rule.columns):
            rules_of[column].append(rule)

    def follow(column: int) -> None:
        for rule in rules_of[column]:
            if set(rule.columns) - set(order) <= {*rule.helpers, *rule.results} and order.keys().isdisjoint(
                rule.results
            ):
                # An exception may have a formula of its own, whose inputs must then come first.
                for helper in with_inputs(rules, rule.helpers):
                    place(helper)
            for other in rule.columns:
                if other in wanted and other not in order and rule.solves(other, order):
                    place(other)

    def place(column: int) -> None:
        if column in order or column not in wanted:
            return
        if not any(rule.solves(column, order) for rule in rules_of[column]):
            for precursor in [one for rule in rules_of[column] for one in rule.precursors(column, order)]:
                place(precursor)
        order[column] = None
        follow(column)

    for column in first:
        follow(column)
    inputs = {j for rule in rules if rule.results for j in rule.columns if j not in rule.helpers}
    waiting = {j for rule in rules for j in (*rule.results, *(set(rule.helpers) - inputs))}
    # The members of a key are kept apart as they are drawn, which a computed column never is.
    waiting -= {j for rule in rules if rule.is_between_rows for j in rule.columns}
    for column in sorted(rest, key=waiting.__contains__):
        place(column)
    return list(order)
