"""The one interface through which engines keep rules. The rules themselves are in `sdv_nogan2.rules`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from sdv_nogan2.engine.counts.bans import Bans
from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.counts.limits import Limits, move_inside
from sdv_nogan2.engine.encoded_table import EncodedTable

LimitsOf = Callable[[int], Limits | None]

NEARLY_EXACT = 0.98
"""Of the rows. The rest are taken for slips."""


class Solved(NamedTuple):
    """The cells that a rule computes."""

    positions: np.ndarray  # NaN in the rows that the rule leaves open
    amounts: np.ndarray | None = None  # exact, where they may lie between positions


class Rule:
    """A relation between model columns. It acts on whichever of them is being drawn, given those already settled.

    So it holds in any order of the columns, and under any conditions. Each kind overrides what it needs:

    - To order the columns: `precursors`, `inputs`, `solves` and `fixes`.
    - To compute a cell: `anticipate` and `solve`.
    - To restrict a cell before it is drawn: `nulls`, `domains`, `limits` and `bans`.
    - To spread a column over the rows, once it is drawn: `spread`.
    - To judge a finished row: `breaks` and `flaws`. A flawed one is drawn again, by `engine.retries`.
    """

    share = 1.0
    """Of the real rows, those in which it holds."""

    is_declared = False
    """If so, a row that breaks it is never given out."""

    has_firm_limits = False
    """If so, a cell leaves its column's marginal rather than break its `limits`."""

    is_between_rows = False
    """If so, no row's cells of its columns can be drawn again by themselves."""

    is_drawn_afresh = False
    """If so, it gives its columns without regard to the row before, and so would cut a track."""

    @property
    def kind(self) -> str:
        """As `get_rules` lists it."""
        return type(self).__name__.lower()

    @property
    def columns(self) -> Sequence[int]:
        """All the columns that it relates, helpers among them."""
        raise NotImplementedError

    @property
    def results(self) -> Sequence[int]:
        """The columns that it would rather compute than have drawn."""
        return ()

    @property
    def helpers(self) -> Sequence[int]:
        """Columns that exist only to give a result. They are drawn where it would have been, after its inputs."""
        return ()

    @property
    def subjects(self) -> Sequence[int]:
        """The columns that it is about. If one is a helper, the rule is of no interest to users."""
        return self.results or self.columns

    @property
    def named(self) -> Sequence[int]:
        """The columns by which it is known, and can be struck out."""
        return [column for column in self.columns if column not in self.helpers]

    @property
    def is_firm(self) -> bool:
        """If so, a sample that broke it would be worse than any that keeps it, and no trial strikes it out."""
        return self.is_declared or self.share >= NEARLY_EXACT

    def describe(self, names: Sequence[str]) -> str:
        """One line for users, given the names of all the columns."""
        raise NotImplementedError

    def holds(self, encoded: EncodedTable) -> np.ndarray | None:
        """1 or 0 for each row of known cells, NaN where it does not apply. None if any row would keep it."""
        return None

    def precursors(self, column: int, placed: Collection[int]) -> Sequence[int]:
        """The columns to draw before this one."""
        return ()

    def inputs(self, column: int) -> Sequence[int]:
        """The columns to draw first where this one is held to a range: it can be computed, but not drawn as well."""
        return ()

    def solves(self, column: int, placed: Collection[int]) -> bool:
        """Whether the `placed` columns give this one, in some rows at least."""
        return False

    def fixes(self, column: int, placed: Collection[int]) -> bool:
        """Whether they give it in every row, so that it needs no model."""
        return self.solves(column, placed)

    def anticipate(self, column: int, encoded: EncodedTable, rng: np.random.Generator) -> None:
        """Draw ahead whatever it needs to solve for this column in rows whose result is known."""

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        """The column's cells that follow from settled ones, if any do."""
        return None

    def strays(self, column: int) -> Sequence[int]:
        """Segments that it never gives, and that keep their share in random rows."""
        return ()

    def implied(self, column: int) -> Sequence[np.ndarray]:
        """Labels for the column's segments, which differ where the rule tells them apart."""
        return ()

    def domains(self, column: int, encoded: EncodedTable) -> Domains | None:
        """The segments that each row may take, given its settled cells."""
        return None

    def nulls(self, column: int, encoded: EncodedTable) -> np.ndarray | None:
        """For each row, 1 if the column must be null, 0 if it must not, and NaN if it may be either."""
        return None

    def limits(self, column: int, encoded: EncodedTable, limits_of: LimitsOf) -> Limits | None:
        """The amounts that each row may take. `limits_of` gives another column's, from all of its rules."""
        return None

    def bans(self, column: int, encoded: EncodedTable) -> Bans | None:
        """The kinds of value that each row should not take, given its settled cells."""
        return None

    def spread(self, column: int, encoded: EncodedTable, positions: np.ndarray) -> np.ndarray:
        """Freshly drawn positions, changed where they break a rule between rows."""
        return positions

    def breaks(self, encoded: EncodedTable) -> np.ndarray | None:
        """The rows that break it, once all of its columns are placed. Only conditions can make one do so."""
        return None

    def flaws(self, encoded: EncodedTable) -> np.ndarray | None:
        """The rows that no real row could be like."""
        return None


def rules_by_column(rules: Iterable[Rule]) -> dict[int, list[Rule]]:
    """For any column, the rules that it is in."""
    rules_of = defaultdict(list)
    for rule in rules:
        for column in rule.columns:
            rules_of[column].append(rule)
    return rules_of


def settle(rules: Iterable[Rule], column: int, encoded: EncodedTable) -> None:
    """Make known the cells of a column that follow from settled ones."""
    for rule in rules:
        if (solved := rule.solve(column, encoded)) is not None:
            encoded.know(column, *solved)


def propagate(rules: Sequence[Rule], encoded: EncodedTable) -> None:
    """Make known all that follows from the known cells, as a borough does from its zone."""
    n_known = _count_known(encoded)
    n_before = 0
    while n_known > n_before:
        for rule in rules:
            for column in rule.columns:
                settle([rule], column, encoded)
        n_before = n_known
        n_known = _count_known(encoded)
    encoded.bounds = {column: ends for column, ends in encoded.bounds.items() if not np.isnan(ends).all()}


def _count_known(encoded: EncodedTable) -> int:
    return sum(int((low == high).sum()) for low, high in encoded.bounds.values())


def domains_of(rules: Iterable[Rule], column: int, encoded: EncodedTable) -> Domains | None:
    """The segments of a column that all the rules leave to each row."""
    return intersection(rule.domains(column, encoded) for rule in rules if column in rule.columns)


def bans_on(rules: Iterable[Rule], column: int, encoded: EncodedTable) -> Bans | None:
    """The kinds of value that any of a column's rules bans in each row."""
    return intersection(rule.bans(column, encoded) for rule in rules)


def limits_on(rules: Sequence[Rule], column: int, encoded: EncodedTable) -> Limits | None:
    """The amounts of a column that all the rules leave to each row."""

    def limits_of(one: int) -> Limits | None:
        return intersection(rule.limits(one, encoded, limits_of) for rule in rules if one in rule.columns)

    return limits_of(column)


def keep_firm_limits(
    rules: Sequence[Rule], column: int, encoded: EncodedTable, positions: np.ndarray, is_free: np.ndarray
) -> np.ndarray:
    """Freshly drawn `positions`, moved inside the firm limits in the rows where they are free to take any value.

    Where the marginal has no value inside, the cell gets an exact amount that is.
    """
    limits = limits_on([rule for rule in rules if rule.has_firm_limits], column, encoded)
    if limits is None or not (limits.exclude(limits.ruler.measure(positions)) & is_free).any():
        return positions
    # The limits of other rules may have pulled the other way.
    moved = move_inside(limits, encoded.binnings[column].marginal, positions)
    positions = np.where(is_free, moved, positions)
    amounts = limits.nearest_allowed(np.where(is_free, limits.ruler.measure(positions), np.nan))
    is_beyond = ~np.isnan(amounts)
    if is_beyond.any():
        encoded.exact[column] = np.where(is_beyond, amounts, encoded.exact.get(column, np.nan))
    return positions


def intersection(restrictions: Iterable[Any]) -> Any:
    """Of some `Domains`, `Limits` or `Bans`. None restricts nothing."""
    given = [one for one in restrictions if one is not None]
    if not given:
        return None
    return reduce(lambda a, b: a.intersect(b), given)
