"""The formulas that one column may follow. One half of the units proposes expressions, and the other judges them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.columns.order_statistics import quantile, ranks, tally
from sdv_nogan2.common.expressions import Constant, Expression, Variable, call
from sdv_nogan2.engine.rule import NEARLY_EXACT
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.formulas.algebra import HALF, count_operations, evaluate, tidied
from sdv_nogan2.rules.formulas.piles import FEWEST_VALUES, Piles, Target, judge
from sdv_nogan2.rules.formulas.proposals import Proposal, Terms, from_functions, from_piles, with_another_term
from sdv_nogan2.rules.formulas.regression import from_logarithms, from_quotients, from_sums
from sdv_nogan2.rules.formulas.remainders import Baseline, own_chances
from sdv_nogan2.rules.formulas.rule import NO_CAPS
from sdv_nogan2.rules.training_table import TrainingTable

_PROPOSING_ROWS = 300
_JUDGING_ROWS = 1500
_MOST_DATES = 6
_MOST_RELATED = 16

_LEAST_GAIN = 0.08
"""Nats for each row. A formula costs its result the exact marginal, so it must be worth something."""

_TERM_PRICE = 0.15
"""Nats for each input of a formula, times the share of rows that it misses."""

_EXPLAINED = 0.85
"""The share of a column's variance that the others must explain, on some scale, before regressions are tried."""

_USUAL_PLACES = 0.9
"""Of the rows, that must keep to a number of decimal places for it to count as the column's."""


@dataclass(frozen=True, eq=False)
class Candidate:
    result: int
    proposal: Proposal
    piles: Piles
    step: float
    caps: tuple[float, float]
    is_sound: bool  # nearly all rows keep it, and it is not another rule backwards

    @cached_property
    def inputs(self) -> tuple[int, ...]:
        return self.proposal.expression.variables

    @cached_property
    def members(self) -> frozenset[int]:
        return frozenset([self.result, *self.inputs])

    @cached_property
    def length(self) -> int:
        """The operations that it takes to write down."""
        remainder = self.piles.remainders[0] if self.piles.remainders else np.nan
        return count_operations(tidied(self.proposal.with_remainder(remainder)))

    @cached_property
    def worth(self) -> float:
        n_terms = len(self.inputs) + self.proposal.is_factor / 10 + 2 * self.proposal.is_fitted
        return self.piles.gain - _TERM_PRICE * n_terms * (1.01 - self.piles.share)


class _Half(dict[int, np.ndarray]):
    """Each column's amounts in some of the rows, taken when first asked for."""

    def __init__(self, training: TrainingTable, rows: np.ndarray) -> None:
        self.training = training
        self.rows = rows

    def __missing__(self, column: int) -> np.ndarray:
        self[column] = self.training.amounts(column)[self.rows]
        return self[column]


class FormulaSearch:
    """What the searches for all of a table's columns share."""

    def __init__(self, training: TrainingTable) -> None:
        self.training = training
        halves = training.units.spread(np.arange(len(training.units)) % 2)
        self.proposing = _Half(training, np.flatnonzero(halves == 0)[:_PROPOSING_ROWS])
        self.judging = _Half(training, np.flatnonzero(halves == 1)[:_JUDGING_ROWS])
        self.judging_units = training.units.take(self.judging.rows)
        self.dates = [column for column in training.dates if column < training.n_own][:_MOST_DATES]

        expressions = self._list_terms()
        shape = len(expressions), len(self.proposing.rows)
        values = np.reshape([evaluate(one, self.proposing) for one in expressions], shape)
        self.terms = Terms(expressions, values)
        self.ranks = _standardised(np.reshape([*map(ranks, values)], shape))
        logs = np.log(np.where(values == 0, np.nan, np.abs(values)))
        scales = self.ranks, _standardised(values), _standardised(logs)
        self.explained = dict(zip(expressions, np.max([*map(_explained, scales)], axis=0), strict=True))

    def _list_terms(self) -> list[Expression]:
        """The numbers that vary, and the gaps between dates."""
        training = self.training
        terms: list[Expression] = [Variable(j) for j in training.numbers if np.ptp(training.codes[j]) > 0]
        means = {column: np.nanmean(training.amounts(column)) for column in self.dates}
        for earlier, later in permutations(self.dates, 2):
            if (means[earlier], earlier) < (means[later], later):
                terms.append(Variable(later) - Variable(earlier))
        return terms

    def candidates(self, result: int, further: Sequence[Proposal]) -> list[Candidate]:
        """`further` proposals are judged along with the search's own."""
        head = self.training.amounts(result)[: 2 * _JUDGING_ROWS]
        values, counts = tally(head[~np.isnan(head)])
        if len(values) < FEWEST_VALUES or np.count_nonzero(~np.isnan(self.proposing[result])) < 2 * MIN_GROUP:
            return []
        return _ColumnSearch(self, result, values, counts).candidates(further)


class _ColumnSearch:
    def __init__(self, search: FormulaSearch, result: int, values: np.ndarray, counts: np.ndarray) -> None:
        """`values` are the column's distinct amounts, and `counts` their rows."""
        self.search = search
        self.result = result
        self.codec = search.training.codecs[result]
        self.step = _usual_step(search.training.amounts(result)[:_JUDGING_ROWS], self.codec)
        self.tolerance = HALF * self.step

        self.values = values[np.argsort(-counts, kind="stable")]
        # A zero follows from many formulas, and so shows none.
        self.telling = _without(search.proposing[result], [0])
        crowded = values[counts >= max(2 * MIN_GROUP, 0.01 * counts.sum())]
        self.possible_caps = [end if end in crowded else np.nan for end in self.codec.extent]

        barred = search.training.downstream_of(result)
        self.places = [
            j for j, term in enumerate(search.terms.expressions) if barred.isdisjoint(term.variables)
        ]
        self.terms = search.terms.take(self.places)

    def candidates(self, further: Sequence[Proposal]) -> list[Candidate]:
        judged = map(self._judge, dict.fromkeys(self._propose(further)))
        found = [candidate for candidate in judged if candidate]
        sums = [candidate for candidate in found if not candidate.proposal.is_factor]
        if sums:
            found += self._lengthen(max(sums, key=lambda candidate: candidate.worth))
        return found

    def _propose(self, further: Sequence[Proposal]) -> list[Proposal]:
        related = self._most_related()
        proposals = [
            *further,
            *self._from_times(),
            *from_functions(self.telling, related, self.tolerance),
            *from_piles(self.telling, related, self.tolerance),
        ]
        is_explained = self.search.explained.get(Variable(self.result), 1) > _EXPLAINED
        if is_explained or any(proposal.is_factor for proposal in proposals):
            uncapped = _without(self.telling, self.possible_caps)
            proposals += from_sums(uncapped, self.terms, related, self.tolerance)
            proposals += from_logarithms(uncapped, related)
            proposals += from_quotients(uncapped, self.terms, related)
        return proposals

    def _most_related(self) -> Terms:
        amounts = self.search.proposing[self.result]
        correlations = self.search.ranks[self.places] @ (ranks(amounts) - (len(amounts) + 1) / 2)
        return self.terms.take(np.argsort(-np.abs(correlations), kind="stable")[:_MOST_RELATED])

    def _from_times(self) -> Iterator[Proposal]:
        amounts = self.search.proposing[self.result]
        for expression in (*self._parts_of_clocks(), *self._ages()):
            n_matching = np.count_nonzero(evaluate(expression, self.search.proposing) == amounts)
            if n_matching > np.count_nonzero(~np.isnan(amounts)) / 2:
                yield Proposal(expression)

    def _parts_of_clocks(self) -> Iterator[Expression]:
        """The hour, minute and second of each time of day."""
        for column, (_, description) in enumerate(self.search.training.columns):
            if description.is_time_of_day and column != self.result:
                seconds = Variable(column)
                yield call("%", call("floor", seconds / 3600), 24)
                yield call("%", call("floor", seconds / 60), 60)
                yield call("%", call("floor", seconds), 60)

    def _ages(self) -> Iterator[Expression]:
        """Whole years between two dates, or from one to the day when the table was made."""
        dates = self.search.dates
        ages = self.search.proposing[self.result]
        if not dates or np.nanmax(np.abs(ages)) >= 200 or np.nan_to_num(ages % 1).any():
            return
        for start in dates:
            ends: list[Expression] = [Variable(end) for end in dates if end != start]
            birthdays = self.search.proposing[start] + ages * 365.25
            birthdays = birthdays[~np.isnan(birthdays)]
            if len(birthdays) and birthdays.std() < 200:
                ends += [Constant(float(np.floor(birthdays.max()) + shift)) for shift in (-1, 0, 1, 2)]
            for end in ends:
                yield call("years", Variable(start), end)

    def _lengthen(self, best: Candidate) -> Iterator[Candidate]:
        """The sum with one more term after another, while each is worth its price."""
        while True:
            terms = enumerate(self.terms.expressions)
            unused = self.terms.take(j for j, term in terms if set(term.variables).isdisjoint(best.inputs))
            remainders = self.telling - evaluate(best.proposal.expression, self.search.proposing)
            proposal = with_another_term(best.proposal, remainders, unused, self.tolerance)
            longer = self._judge(proposal) if proposal else None
            if longer is None or longer.worth <= best.worth:
                return
            best = longer
            yield best

    @cached_property
    def _target(self) -> Target:
        amounts = self.search.judging[self.result]
        tolerance = np.maximum(self.codec.tolerance(np.fmax(np.abs(amounts), 0)), self.tolerance)
        grid = self.step * np.ceil(1.99 * quantile(tolerance, 0.5) / self.step)
        if len(self.values) < len(amounts) / 4:
            common = np.sort(self.values[: max(5, len(self.values) // 4)])
            grid = max(grid, np.diff(common).min())
        telling = _without(amounts, [0])
        present = telling[~np.isnan(telling)]
        return Target(
            telling,
            tolerance,
            self.step,
            grid,
            own_chances(amounts, self.step),
            self.search.judging_units,
            size=quantile(np.append(np.abs(present), 0), 0.5),
        )

    def _judge(self, proposal: Proposal) -> Candidate | None:
        inputs = {column: self.search.judging[column] for column in proposal.expression.variables}
        baseline = Baseline(evaluate(proposal.expression, inputs), proposal.is_factor)
        piles = judge(proposal, baseline, inputs, self._target)
        if piles.gain < _LEAST_GAIN:
            return None
        is_sound = piles.share >= NEARLY_EXACT
        caps = NO_CAPS
        if len(piles.remainders) == 1:
            computed = baseline.amounts(piles.remainders[0])
            is_sound = is_sound and not self._has_a_rounded_input(computed)
            caps = self._caps(computed)
        return Candidate(self.result, proposal, piles, self.step, caps, is_sound)

    def _has_a_rounded_input(self, computed: np.ndarray) -> bool:
        """Rounding errors are none, or fill the step. Small ones come from an input that was itself rounded."""
        amounts = self._target.amounts
        errors = computed - amounts
        # An error that all rows share comes from a rounded constant, and says nothing of the inputs.
        # Many rows may have none, as where a share is often whole.
        spread = np.nanquantile(np.abs(errors - np.nanmedian(errors)), 0.8)
        return bool(1e-11 * np.nanmax(np.abs(amounts)) < spread < 0.16 * self.step)

    def _caps(self, computed: np.ndarray) -> tuple[float, float]:
        """The ends at which the result stays where the expression passes them."""
        amounts = self.search.judging[self.result]
        low, high = self.possible_caps
        if not _stay_at(amounts[computed < low - self._target.tolerance], low):
            low = -np.inf
        if not _stay_at(amounts[computed > high + self._target.tolerance], high):
            high = np.inf
        return low, high


def _stay_at(amounts: np.ndarray, cap: float) -> bool:
    n_capped = np.count_nonzero(amounts == cap)
    return bool(n_capped >= MIN_GROUP and n_capped > 0.8 * len(amounts))


def _without(amounts: np.ndarray, values: list[float]) -> np.ndarray:
    amounts = amounts.copy()
    for value in values:
        amounts[amounts == value] = np.nan
    return amounts


def _usual_step(amounts: np.ndarray, codec: Codec) -> float:
    """Cents, say, though a few rows have more places. Amounts that are not rounded get the precision of floats."""
    amounts = amounts[~np.isnan(amounts)]
    precision = codec.tolerance(amounts) - codec.tolerance(0 * amounts)
    for step in 10.0 ** -np.arange(1, 7):
        if step <= 10 * codec.resolution:
            break
        if np.mean(np.abs(np.rint(amounts / step) * step - amounts) <= precision) > _USUAL_PLACES:
            return float(step)
    return max(codec.resolution, float(10 ** np.ceil(np.log10(2 * quantile(precision, 0.5) + 1e-300))))


def _standardised(values: np.ndarray) -> np.ndarray:
    """Each term with a mean of 0 and a norm of 1. A null is at the mean."""
    is_present = ~np.isnan(values)
    means = np.nansum(values, 1, keepdims=True) / np.maximum(is_present.sum(1, keepdims=True), 1)
    centred = np.where(is_present, values - means, 0)
    return centred / (np.sqrt((centred**2).sum(1, keepdims=True)) + 1e-300)


def _explained(standardised: np.ndarray) -> np.ndarray:
    """Each term's R squared on the others, less what so many others would explain by chance."""
    n_terms, n_rows = standardised.shape
    left = 1 / np.diag(np.linalg.inv(standardised @ standardised.T + 1e-3 * np.eye(n_terms)))
    return 1 - left * n_rows / max(n_rows - n_terms, n_rows / 10)
