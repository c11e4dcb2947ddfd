"""A computed value may fall outside its column's range, or break an order. Its inputs are then drawn again."""

from typing import TYPE_CHECKING

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Rule

if TYPE_CHECKING:
    from sdv_nogan2.engine.counts.chain import Chain


def redraw_flawed(
    chain: "Chain", encoded: EncodedTable, asked: EncodedTable, rng: np.random.Generator
) -> None:
    """`asked` is the encoded table before it was filled. A row changes only if it ends with fewer flaws."""
    drawn = [column for column in chain.order if column not in asked.positions]
    computed = set(drawn) - set(chain.models)
    checked = [
        rule
        for rule in chain.rules
        if computed.intersection(rule.columns) and all(column in encoded.positions for column in rule.columns)
    ]
    for rule in checked:
        for _ in range(tuning.REDRAWS):
            rows = np.flatnonzero(_count_flaws([rule], encoded))
            if not len(rows) or not _redraw(
                chain, _tied_to(rule, chain, drawn), checked, (encoded, asked), rows, rng
            ):
                break


def _count_flaws(rules: list[Rule], encoded: EncodedTable) -> np.ndarray:
    return sum((one for rule in rules if (one := rule.flaws(encoded)) is not None), np.zeros(encoded.n_rows))


def _tied_to(rule: Rule, chain: "Chain", drawn: list[int]) -> list[int]:
    """Its columns, those that they are computed from, and all that is computed from any of these."""
    tied = set(rule.columns)
    for column in (one for one in reversed(drawn) if one in tied):
        tied.update(other for one in chain.rules_of[column] for other in one.inputs(column))
    tied -= {column for one in chain.rules if one.is_between_rows for column in one.columns}
    for column in drawn:
        givers = [one for one in chain.rules_of[column] if column in (*one.results, *one.helpers)]
        if any(tied.intersection(one.columns) for one in givers):
            tied.add(column)
    return [column for column in drawn if column in tied]


def _redraw(
    chain: "Chain",
    columns: list[int],
    rules: list[Rule],
    encoded_tables: tuple[EncodedTable, EncodedTable],
    rows: np.ndarray,
    rng: np.random.Generator,
) -> bool:
    """Whether any row was mended."""
    encoded, asked = encoded_tables
    n_candidates = int(np.clip(tuning.REDRAWN_ROWS // len(rows), 2, tuning.MOST_CANDIDATES))
    copies = np.repeat(rows, n_candidates)
    before, trial = encoded.take(copies), asked.take(copies)
    for own, kept in ((trial.positions, before.positions), (trial.exact, before.exact)):
        own.update({column: values for column, values in kept.items() if column not in columns})
    is_possible = np.all(
        [chain.place(column, trial, rng, None, swap=False) > 1e-8 for column in columns], axis=0
    )
    rules = [rule for rule in rules if not set(columns).isdisjoint(rule.columns)]
    gains = ((_count_flaws(rules, before) - _count_flaws(rules, trial)) * is_possible).reshape(len(rows), -1)
    is_mended = gains.max(1) > 0
    # A null has no flaw, so without this the share of nulls would grow.
    nullable = [column for column in columns if chain.binnings[column].marginal.has_null]
    n_flipped = sum(
        ((trial.positions[j] < 1) != (before.positions[j] < 1) for j in nullable), np.zeros(len(copies))
    )
    merits = np.where(gains > 0, gains - n_flipped.reshape(gains.shape), -np.inf)
    best = np.arange(len(rows)) * n_candidates + merits.argmax(1)
    encoded.put(rows[is_mended], trial.take(best[is_mended]), columns)
    return bool(is_mended.any())
