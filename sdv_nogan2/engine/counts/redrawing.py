"""A computed value may fall outside its column's range, or break an order. Its inputs are then drawn again."""

from typing import TYPE_CHECKING

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.retries import Retries
from sdv_nogan2.engine.rule import Rule

if TYPE_CHECKING:
    from sdv_nogan2.engine.counts.chain import Chain

_IMPOSSIBLE = 1e-8
"""A copy that is less likely than this has broken a rule or a condition."""


def redraw_flawed(
    chain: "Chain", encoded: EncodedTable, asked: EncodedTable, rng: np.random.Generator
) -> None:
    """Repair `encoded` in place. `asked` is the same table before it was filled.

    A row changes only if it ends with fewer flaws, and only in the columns that are tied to the flawed rule.
    """
    drawn = [column for column in chain.order if column not in asked.positions]
    computed = set(drawn) - set(chain.models)
    checked = [
        rule
        for rule in chain.rules
        if computed.intersection(rule.columns) and encoded.positions.keys() >= set(rule.columns)
    ]
    for rule in checked:
        flawed = np.flatnonzero(_count_flaws([rule], encoded))
        if not len(flawed):
            continue
        columns = _tied_to(rule, chain, drawn)
        touched = [other for other in checked if not set(columns).isdisjoint(other.columns)]
        retries = Retries(flawed, tuning.REDRAWS, tuning.REDRAWN_ROWS)
        for rows in retries:
            before = encoded.take(rows)
            trial = _reopen(before, asked.take(rows), columns)
            likelihoods = [chain.place_each(column, trial, rng=rng) for column in columns]
            is_possible = np.all(np.array(likelihoods) > _IMPOSSIBLE, axis=0)
            merits = np.where(is_possible, _merits(before, trial, touched, columns), -np.inf)
            chosen = retries.keep_best(merits)
            if not len(chosen):
                break  # the flaw lies in cells that may not change
            encoded.put(rows[chosen], trial.take(chosen), columns)


def _count_flaws(rules: list[Rule], encoded: EncodedTable) -> np.ndarray:
    counts = np.zeros(encoded.n_rows)
    for rule in rules:
        flaws = rule.flaws(encoded)
        if flaws is not None:
            counts += flaws
    return counts


def _tied_to(rule: Rule, chain: "Chain", drawn: list[int]) -> list[int]:
    """Its columns, those that they are computed from, and all that is computed from any of these."""
    tied = set(rule.columns)
    for column in reversed(drawn):
        if column in tied:
            for other in chain.rules_of[column]:
                tied.update(other.inputs(column))
    for other in chain.rules:
        if other.is_between_rows:
            tied.difference_update(other.columns)
    for column in drawn:
        for other in chain.rules_of[column]:
            if column in (*other.results, *other.helpers) and tied.intersection(other.columns):
                tied.add(column)
    return [column for column in drawn if column in tied]


def _reopen(filled: EncodedTable, asked: EncodedTable, columns: list[int]) -> EncodedTable:
    """`asked`, which is given all the cells of `filled` but those of `columns`."""
    asked.positions.update({j: values for j, values in filled.positions.items() if j not in columns})
    asked.exact.update({j: values for j, values in filled.exact.items() if j not in columns})
    return asked


def _merits(before: EncodedTable, trial: EncodedTable, rules: list[Rule], columns: list[int]) -> np.ndarray:
    """How many flaws each row of `trial` is rid of, or -inf if none.

    A null has no flaw, so nulls would spread if a cell that changes to or from one did not count against it.
    """
    gains = _count_flaws(rules, before) - _count_flaws(rules, trial)
    merits = np.where(gains > 0, gains, -np.inf)
    for column in columns:
        if trial.binnings[column].marginal.has_null:
            merits -= (trial.positions[column] < 1) != (before.positions[column] < 1)
    return merits
