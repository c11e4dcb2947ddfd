"""Which of a table's rules a person would call rules.

The rest serve the sample all the same: they follow from those that are listed, or only say how a column is drawn.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import TypeVar

import numpy as np

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.common.expressions import Variable
from sdv_nogan2.engine.rule import NEARLY_EXACT, Rule
from sdv_nogan2.rules.dummies import Dummies
from sdv_nogan2.rules.exclusions import Exclusion
from sdv_nogan2.rules.formulas import Formula
from sdv_nogan2.rules.formulas.algebra import summands
from sdv_nogan2.rules.formulas.rule import MOST_LISTED
from sdv_nogan2.rules.lookups import Lookup
from sdv_nogan2.rules.orders import Order
from sdv_nogan2.rules.times import Timestamp

Kind = TypeVar("Kind", bound=Rule)

_MOST_ROWS = 0.75
"""A formula that holds in a smaller share of the rows is a habit, or a coincidence."""

_MANY_ROWS = 0.25
"""A plain copy is told in a smaller share, as where all of one group pay the full price."""

_COMMON_TIES = 0.08
"""The chance of a tie among a dozen values that are equally common."""


def worth_listing(rules: Sequence[Rule], codecs: Sequence[Codec], n_shown: int) -> list[Rule]:
    """In their own order. The first `n_shown` codecs are of the columns that samples show."""
    stamps = _of_kind(Timestamp, rules)
    familiar = {*range(n_shown), *(column for stamp in stamps for column in stamp.columns)}
    # A gap in days is named for its two dates.
    gaps = [rule for rule in _of_kind(Formula, rules) if rule.is_gap and rule.result < n_shown]
    familiar.update(
        part.key for gap in gaps for part in summands(gap.expression)[0] if isinstance(part, Variable)
    )
    about_shown = [rule for rule in rules if max(rule.subjects, default=0) < n_shown]
    stated = [rule for rule in about_shown if _states_something(rule, codecs, familiar)]
    implied = _implied(stated)
    dummies = {column for rule in _of_kind(Dummies, stated) for column in rule.columns}
    return [rule for rule in stated if rule not in implied and dummies.isdisjoint(rule.results)]


def _of_kind(kind: type[Kind], rules: Sequence[Rule]) -> list[Kind]:
    return [rule for rule in rules if isinstance(rule, kind)]


class _Computed:
    """What the firm rules that compute a column say already."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        computing = [rule for rule in rules if rule.results and rule.is_firm]
        self.sources = _sources(computing)
        self._tied = {frozenset(pair) for rule in computing for pair in combinations(rule.named, 2)}
        self._copies = {rule.results[0] for rule in computing if _is_a_copy(rule)}

    def roots_of(self, rule: Rule) -> frozenset[int]:
        return frozenset(self.sources.get(column, column) for column in rule.columns)

    def says(self, rule: Rule) -> bool:
        if len(self.roots_of(rule)) == 1:
            return True
        return frozenset(rule.columns) in self._tied or not self._copies.isdisjoint(rule.columns)


def _implied(stated: list[Rule]) -> set[Rule]:
    """The orders and exclusions that follow from other rules."""
    computed = _Computed(stated)
    orders = _of_kind(Order, stated)
    exclusions = _of_kind(Exclusion, stated)
    implied: set[Rule] = set(filter(computed.says, [*orders, *exclusions]))
    repeated = _repeated([rule for rule in exclusions if rule not in implied], computed)
    exclusions = [rule for rule in exclusions if rule not in repeated]
    sourced = computed.sources.keys()
    exclusions.sort(key=lambda rule: (rule not in implied, not sourced.isdisjoint(rule.columns)))
    implied.update(repeated, _implied_orders(orders), _implied_exclusions(exclusions))
    ordered = {rule.columns for rule in orders if rule.sign > 0}
    return implied | {rule for rule in exclusions if _follows_from_order(rule, ordered)}


def _repeated(exclusions: list[Exclusion], computed: _Computed) -> set[Exclusion]:
    """A key and all that follows from it are one thing. The shortest exclusion between two speaks for the rest."""
    speakers: dict[frozenset[int], Exclusion] = {}
    for exclusion in sorted(exclusions, key=lambda rule: len(rule.telling)):
        speakers.setdefault(computed.roots_of(exclusion), exclusion)
    return set(exclusions) - set(speakers.values())


def _states_something(rule: Rule, codecs: Sequence[Codec], familiar: set[int]) -> bool:
    if isinstance(rule, Order):
        return rule.is_telling
    if isinstance(rule, Exclusion):
        return bool(rule.telling)
    if isinstance(rule, Lookup):
        return familiar.issuperset(rule.named)
    if not isinstance(rule, Formula) or rule.is_declared:
        return True
    if rule.has_free_remainder:
        return False
    return rule.share >= _least_share(rule, codecs[rule.result]) and familiar.issuperset(rule.named)


def _least_share(rule: Formula, result: Codec) -> float:
    """Of the rows, in which it must hold."""
    if len(rule.piles) > MOST_LISTED:
        return NEARLY_EXACT
    added, subtracted = summands(rule.expression)
    is_shifted_copy = (
        len(rule.named) == 2 and not subtracted and all(isinstance(part, Variable) for part in added)
    )
    # Two ratings or small counts that merely go together are often equal, or one apart.
    if is_shifted_copy and _chance_of_a_tie(result) > _COMMON_TIES:
        return NEARLY_EXACT
    if len(rule.named) == 2 and list(rule.piles) == [0]:
        return _MANY_ROWS
    return _MOST_ROWS


def _chance_of_a_tie(codec: Codec) -> float:
    """Between the values of any two rows."""
    shares = np.diff(codec.marginal.edges)[codec.has_null :]
    is_single = ~codec.marginal.is_range[codec.has_null :]
    return float(np.sum((shares[is_single] / shares.sum()) ** 2))


def _sources(computing: list[Rule]) -> dict[int, int]:
    """For each column that follows from just one other, that one."""
    pairs = [rule for rule in computing if len(rule.named) == 2]
    return {rule.results[0]: column for rule in pairs for column in rule.named if column not in rule.results}


def _is_a_copy(rule: Rule) -> bool:
    return isinstance(rule, Formula) and isinstance(rule.expression, Variable) and rule.share == 1


def _follows_from_order(rule: Exclusion, ordered: set[Sequence[int]]) -> bool:
    """Where the greater of two is 0, the lesser cannot be positive."""
    words = [(one.words, other.words) for one, other in rule.telling]
    if words == [("> 0", "= 0")]:
        return rule.columns in ordered
    return words == [("= 0", "> 0")] and rule.columns[::-1] in ordered


def _implied_orders(orders: list[Order]) -> set[Order]:
    """Those that follow from two others, of which neither is only half of an equality."""
    pairs = {(order.lesser, order.greater) for order in orders if order.sign > 0}
    above = defaultdict(set)
    for lesser, greater in pairs:
        if (greater, lesser) not in pairs:
            above[lesser].add(greater)
    return {
        order
        for order in orders
        if order.sign > 0 and any(order.greater in above.get(middle, ()) for middle in above[order.lesser])
    }


def _implied_exclusions(exclusions: list[Exclusion]) -> set[Exclusion]:
    """Those that follow from earlier ones, since each of their clashes leaves a third column no value."""
    earlier: dict[int, dict[int, Exclusion]] = defaultdict(dict)
    implied = set()
    for rule in exclusions:
        first, second = rule.columns
        routes = [
            (earlier[first][third], earlier[second][third], third)
            for third in earlier[first].keys() & earlier[second].keys()
        ]
        if all(
            any(
                not left.states_of(third).every
                & ~left.banned(first, one.mask)
                & ~right.banned(second, other.mask)
                for left, right, third in routes
            )
            for one, other in rule.telling
        ):
            implied.add(rule)
        earlier[first][second] = earlier[second][first] = rule
    return implied
