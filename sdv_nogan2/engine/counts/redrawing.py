"""The last line of a draw: a row that no real row could be like is drawn again.

Restrictions cannot see everything ahead. A computed value may fall outside its column's range, or break an order or
an exclusion, and a drawn one may be left with no value that all its rules allow.
"""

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

    A row changes only if it ends with fewer flaws. At first only the cells that are tied to a flaw are drawn again,
    so that the other columns keep their marginals. If that fails, the whole row is.
    """
    drawn = _free_columns(chain, asked)
    checked = [rule for rule in chain.rules if all(column in encoded.positions for column in rule.columns)]
    tied = _tied_cells(chain, checked, encoded, asked, drawn)
    if not tied:
        return
    is_flawed: np.ndarray = np.logical_or.reduce(list(tied.values()))
    for open_cells in (tied, dict.fromkeys(drawn, is_flawed)):
        rules = [rule for rule in checked if not open_cells.keys().isdisjoint(rule.columns)]
        retries = Retries(np.flatnonzero(is_flawed), tuning.REDRAWS, tuning.REDRAWN_ROWS)
        columns = list(open_cells)
        is_flawed = is_flawed.copy()
        for rows in retries:
            before = encoded.take(rows)
            trial, is_possible = _draw_again(chain, before, asked.take(rows), _of_rows(open_cells, rows), rng)
            n_flaws = _count_flaws(rules, trial)
            gains = np.where(is_possible, _count_flaws(rules, before) - n_flaws, 0)
            merits = np.where(gains > 0, gains - _changed_nulls(before, trial, columns) / len(drawn), -np.inf)
            chosen = retries.keep_best(merits)
            if not len(chosen):
                break  # the flaws lie in cells that may not change
            encoded.put(rows[chosen], trial.take(chosen), columns)
            is_flawed[rows[chosen]] = n_flaws[chosen] > 0


def _free_columns(chain: "Chain", asked: EncodedTable) -> list[int]:
    fixed = {column for rule in chain.rules if rule.is_between_rows for column in rule.columns}
    return [column for column in chain.order if column not in asked.positions and column not in fixed]


def _of_rows(open_cells: dict[int, np.ndarray], rows: np.ndarray) -> dict[int, np.ndarray]:
    return {column: is_open[rows] for column, is_open in open_cells.items()}


def _draw_again(
    chain: "Chain",
    before: EncodedTable,
    asked: EncodedTable,
    open_cells: dict[int, np.ndarray],
    rng: np.random.Generator,
) -> tuple[EncodedTable, np.ndarray]:
    """The rows with those cells drawn anew, and whether each row could be."""
    trial = _reopen(before, asked, open_cells)
    is_possible = np.ones(trial.n_rows, bool)
    for column, is_open in open_cells.items():
        is_possible &= (chain.place_each(column, trial, rng=rng) > _IMPOSSIBLE) | ~is_open
    return trial, is_possible


def _tied_cells(
    chain: "Chain", rules: list[Rule], encoded: EncodedTable, asked: EncodedTable, drawn: list[int]
) -> dict[int, np.ndarray]:
    """In the order of `drawn`, the columns that are tied to a flaw, each with the rows in which it is."""
    tied: dict[int, np.ndarray] = {}
    for rule in rules:
        flaws = rule.flaws(encoded)
        if flaws is None or not flaws.any():
            continue
        # A condition may ask for what no real row has.
        flaws = flaws & np.any([np.isnan(asked.settled(column)) for column in rule.columns], axis=0)
        for column in _tied_to(rule, chain, drawn) if flaws.any() else ():
            tied[column] = tied.get(column, False) | flaws
    return {column: tied[column] for column in drawn if column in tied}


def _tied_to(rule: Rule, chain: "Chain", drawn: list[int]) -> set[int]:
    """Its columns, those that they are computed from, and all that is computed from any of these."""
    tied = set(rule.columns)
    for column in reversed(drawn):
        if column in tied:
            for other in chain.computing_rules_of[column]:
                if column in other.results:
                    tied.update(other.columns)
    tied.intersection_update(drawn)
    for column in drawn:
        for other in chain.computing_rules_of[column]:
            if column in (*other.results, *other.helpers) and not tied.isdisjoint(other.columns):
                tied.add(column)
    return tied


def _reopen(filled: EncodedTable, asked: EncodedTable, open_cells: dict[int, np.ndarray]) -> EncodedTable:
    """`asked`, which is given all the cells of `filled` but the open ones. They leave their tracks."""
    asked.noise.clear()
    asked.positions.update({j: values for j, values in filled.positions.items() if j not in open_cells})
    asked.exact.update({j: values for j, values in filled.exact.items() if j not in open_cells})
    for column, is_open in open_cells.items():
        if not is_open.all():
            asked.know(column, np.where(is_open, np.nan, filled.positions[column]), filled.exact.get(column))
    return asked


def _count_flaws(rules: list[Rule], encoded: EncodedTable) -> np.ndarray:
    counts = np.zeros(encoded.n_rows)
    for rule in rules:
        flaws = rule.flaws(encoded)
        if flaws is not None:
            counts += flaws
    return counts


def _changed_nulls(before: EncodedTable, trial: EncodedTable, columns: list[int]) -> np.ndarray:
    """A null breaks no order, so nulls would spread if a cell that changes to or from one did not count against it."""
    counts = np.zeros(trial.n_rows)
    for column in columns:
        if trial.binnings[column].marginal.has_null:
            counts += (trial.positions[column] < 1) != (before.positions[column] < 1)
    return counts
