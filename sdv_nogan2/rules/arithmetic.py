"""Find sums, products, rates and caps that hold in all rows, or in a share of them.

One half of the units proposes expressions, and the other judges them. The best for each column is then taken, the
most telling first, unless that would make a column depend on itself.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.columns.order_statistics import quantile, ranks
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules import proposals
from sdv_nogan2.rules.formulas import Formula, columns_in, evaluate
from sdv_nogan2.rules.masses import keep_masses, point_masses, tied_inputs
from sdv_nogan2.rules.piles import Piles, Target, judge, matches, remainder_chances
from sdv_nogan2.rules.proposals import Proposal, Terms
from sdv_nogan2.rules.remainders import add_formula
from sdv_nogan2.rules.training_table import TrainingTable

_PROPOSING_ROWS, _JUDGING_ROWS = 300, 1500
_LEAST_GAIN = 0.08
"""Nats for each row. A formula costs its result the exact marginal, so it must be worth something."""

_TERM_PRICE = 0.15
"""Nats for each input of a formula, times the share of rows that it misses."""

_FEWEST_VALUES, _COMMON_SHARE = 3, 0.15
_EXPLAINED = 0.85
"""The share of a column's variance that the others must explain, on some scale, before regressions are tried."""

_MOST_DATES, _NEARLY_EXACT, _MOSTLY = 6, 0.98, 0.5
_FEW_EXCEPTIONS, _USUAL_PLACES, _LISTED_SHARE = 0.03, 0.9, 0.25
_OWN_VALUE = 5
"""A value this many times likelier by itself than by its remainder, such as 0 or a round tip, is an exception."""


class Candidate(NamedTuple):
    result: int
    proposal: Proposal
    piles: Piles
    caps: tuple[float, float]
    step: float
    is_sound: bool  # nearly all rows keep it, and it is not another rule backwards
    has_tied_mass: bool  # the result has a point mass that drawn inputs would miss

    @property
    def inputs(self) -> tuple[int, ...]:
        return columns_in(self.proposal.expression)

    @property
    def members(self) -> frozenset[int]:
        return frozenset([self.result, *self.inputs])

    @property
    def worth(self) -> float:
        n_terms = len(self.inputs) + self.proposal.is_factor / 10 + 2 * self.proposal.is_fitted
        return self.piles.gain - _TERM_PRICE * n_terms * (1.01 - self.piles.share)


class Search:
    def __init__(self, training: TrainingTable) -> None:
        self.training = training
        halves = training.units.spread(np.arange(len(training.units)) % 2)
        rows = np.flatnonzero(halves == 0)[:_PROPOSING_ROWS], np.flatnonzero(halves == 1)[:_JUDGING_ROWS]
        self.units = training.units.take(rows[1])
        self.column = cache(lambda column, half: training.amounts(column)[rows[half]])
        self.masses = cache(partial(point_masses, training))
        self.dates = [column for column in training.dates if column < training.n_own][:_MOST_DATES]
        self.clocks = [j for j, one in enumerate(training.columns) if one.description.is_time_of_day]
        texts = [f"c{column}" for column in training.numbers if np.ptp(training.codes[column]) > 0]
        means = {column: np.nanmean(training.amounts(column)) for column in self.dates}
        texts += [f"(c{b} - c{a})" for a, b in permutations(self.dates, 2) if (means[a], a) < (means[b], b)]
        values = np.reshape([self.evaluate(text, 0) for text in texts], (len(texts), len(rows[0])))
        self.terms, self.columns = Terms(texts, values), [set(columns_in(text)) for text in texts]
        self._ranks = _standardised(np.reshape([*map(ranks, values)], values.shape))
        logs = np.log(np.where(values == 0, np.nan, np.abs(values)))
        self._explained = dict(
            zip(
                texts,
                np.max(
                    [_explained(one) for one in (self._ranks, *map(_standardised, (values, logs)))], axis=0
                ),
                strict=True,
            )
        )

    def amounts(self, expression: str, half: int) -> dict[int, np.ndarray]:
        return {column: self.column(column, half) for column in columns_in(expression)}

    def evaluate(self, expression: str, half: int) -> np.ndarray:
        return evaluate(expression, self.amounts(expression, half))

    def candidates(self, result: int, further: list[Proposal]) -> list[Candidate]:
        amounts, codec = self.column(result, 0), self.training.codecs[result]
        head = self.training.amounts(result)[: 2 * _JUDGING_ROWS]
        values, counts = np.unique(head[~np.isnan(head)], return_counts=True)
        if len(counts) < _FEWEST_VALUES or np.count_nonzero(~np.isnan(amounts)) < 2 * MIN_GROUP:
            return []
        commonest, total = np.argsort(-counts, kind="stable"), counts.sum()
        barred = self.training.downstream_of(result)
        places = [place for place, columns in enumerate(self.columns) if barred.isdisjoint(columns)]
        ends = [
            end if counts[values == end].sum() >= max(2 * MIN_GROUP, 0.01 * total) else np.nan
            for end in codec.extent
        ]
        silent = [0, *values[counts > max(_COMMON_SHARE * total, 3 * counts[commonest[1]])]]
        step, telling = _usual_step(head[:_JUDGING_ROWS], codec), _without(amounts, silent)
        tolerance, terms = 0.5001 * step, self.terms.take(places)
        centred = ranks(amounts) - (len(amounts) + 1) / 2
        related = proposals.most_related(terms, self._ranks[places] @ centred)
        guesses = [*further, *self._from_times(result)]
        guesses += proposals.from_functions(telling, related, tolerance)
        guesses += proposals.from_piles(telling, related, tolerance) if places else []
        if self._explained.get(f"c{result}", 1) > _EXPLAINED or any(one.is_factor for one in guesses):
            guesses += proposals.from_regressions(_without(telling, ends), terms, related, tolerance)
        if not guesses:
            return []
        target = self._target(result, step, values[commonest], silent)
        found = [one for guess in dict.fromkeys(guesses) if (one := self._judge(result, guess, target, ends))]
        best = max(
            (one for one in found if not one.proposal.is_factor), key=lambda one: one.worth, default=None
        )
        while best:
            unused = self.terms.take(
                [place for place in places if self.columns[place].isdisjoint(best.inputs)]
            )
            term = proposals.extended(self.evaluate(best.proposal.expression, 0), telling, unused, tolerance)
            longer = (
                self._judge(
                    result, best.proposal._replace(expression=best.proposal.expression + term), target, ends
                )
                if term
                else None
            )
            best = longer if longer and longer.worth > best.worth else None
            found += [best] if best else []
        return found

    def _target(self, result: int, step: float, values: np.ndarray, silent: list[float]) -> Target:
        """`values` are the column's distinct ones, the commonest first."""
        amounts = self.column(result, 1)
        tolerance = np.maximum(self.training.codecs[result].tolerance(np.nan_to_num(amounts)), 0.5001 * step)
        common, telling = np.sort(values[: max(5, len(values) // 4)]), _without(amounts, silent)
        grid = max(
            step * np.ceil(1.99 * quantile(tolerance, 0.5) / step),
            np.diff(common).min() * (len(values) < len(amounts) / 4),
        )
        present = telling[~np.isnan(telling)]
        size, n_values = quantile(np.append(np.abs(present), 0), 0.5), len(np.unique(present))
        return Target(telling, tolerance, step, grid, _own_chances(amounts, step), self.units, size, n_values)

    def _from_times(self, result: int) -> Iterator[Proposal]:
        """Parts of a time of day; whole years between two dates, or from one to the day the table was made."""
        ages = self.column(result, 0)
        for clock in (clock for clock in self.clocks if clock != result):
            parts = (f"floor(c{clock} / 3600) % 24", f"floor(c{clock} / 60) % 60", f"floor(c{clock}) % 60")
            yield from (Proposal(part) for part in parts if np.mean(self.evaluate(part, 0) == ages) > 0.5)
        could_be_ages = self.dates and np.nanmax(np.abs(ages)) < 200 and not np.nan_to_num(ages % 1).any()
        for start in self.dates if could_be_ages else ():
            latest = self.column(start, 0) + ages * 365.25
            ends = [f"c{end}" for end in self.dates if end != start]
            ends += [
                f"{np.floor(np.nanmax(latest)) + shift:.0f}"
                for shift in (-1, 0, 1, 2)
                if np.nanstd(latest) < 200
            ]
            for expression in (f"years(c{start}, {end})" for end in ends):
                if np.mean(self.evaluate(expression, 0) == ages) > 0.5 * np.mean(~np.isnan(ages)):
                    yield Proposal(expression)

    def _judge(self, result: int, proposal: Proposal, target: Target, ends: list[float]) -> Candidate | None:
        base = self.evaluate(proposal.expression, 1)
        piles = judge(proposal, base, self.amounts(proposal.expression, 1), target)
        if piles.gain < _LEAST_GAIN:
            return None
        caps, is_sound = [-np.inf, np.inf], piles.share >= _NEARLY_EXACT
        if len(piles.remainders) == 1:
            usual = base * piles.remainders[0] if proposal.is_factor else base + piles.remainders[0]
            # Rounding errors are none, or fill the step. Small ones come from an input that was itself rounded.
            error = np.nanmedian(np.abs(usual - target.amounts))
            is_sound &= not 1e-11 * np.nanmax(np.abs(target.amounts)) < error < 0.1 * target.step
            for side, is_beyond in enumerate(
                (usual < ends[0] - target.tolerance, usual > ends[1] + target.tolerance)
            ):
                capped = self.column(result, 1)[is_beyond] == ends[side]
                caps[side] = ends[side] if capped.sum() >= MIN_GROUP and capped.mean() > 0.8 else caps[side]
        has_tied_mass = piles.share >= _MOSTLY and any(
            tied_inputs(
                self.training, result, f"({proposal.expression}) {'+*'[proposal.is_factor]} {pile}", mass
            )
            for mass in self.masses(result)
            for pile in piles.remainders[:1]
        )
        return Candidate(result, proposal, piles, (caps[0], caps[1]), target.step, is_sound, has_tied_mass)


def _without(amounts: np.ndarray, values: list[float]) -> np.ndarray:
    return np.where((amounts == np.array(values)[:, None]).any(0), np.nan, amounts)


def _usual_step(amounts: np.ndarray, codec: Codec) -> float:
    """Cents, say, though a few rows have more places. Amounts that are not rounded get the precision of floats."""
    amounts = amounts[~np.isnan(amounts)]
    precision = codec.tolerance(amounts) - codec.tolerance(0 * amounts)
    for step in (step for step in 10.0 ** -np.arange(2, 7) if step > 10 * codec.resolution):
        if np.mean(np.abs(np.rint(amounts / step) * step - amounts) <= precision) > _USUAL_PLACES:
            return float(step)
    return max(codec.resolution, float(10 ** np.ceil(np.log10(2 * quantile(precision, 0.5) + 1e-300))))


def _own_chances(amounts: np.ndarray, step: float) -> np.ndarray:
    return remainder_chances(amounts, np.zeros(len(amounts)), False, step)


def _standardised(values: np.ndarray) -> np.ndarray:
    present = ~np.isnan(values)
    means = np.nansum(values, 1, keepdims=True) / np.maximum(present.sum(1, keepdims=True), 1)
    centred = np.where(present, values - means, 0)
    return centred / (np.sqrt((centred**2).sum(1, keepdims=True)) + 1e-300)


def _explained(standardised: np.ndarray) -> np.ndarray:
    """Each row's R squared on the others, less what so many others would explain by chance."""
    n_terms, n_rows = standardised.shape
    left = 1 / np.diag(np.linalg.inv(standardised @ standardised.T + 1e-3 * np.eye(n_terms)))
    return 1 - left * n_rows / max(n_rows - n_terms, n_rows / 10)


def find_formulas(training: TrainingTable) -> None:
    if len(training.numbers) + len(training.dates) < 2 or len(training.units) < 4 * MIN_GROUP:
        return
    declared = [rule for rule in training.rules if isinstance(rule, Formula) and rule.is_declared]
    solvings = [keep_masses(training, rule) for rule in declared]
    search = Search(training)
    solvings += _adopt_best(search, [j for j in training.numbers if j < len(training.columns)])
    # The other rows of an input that is solved for come last, or they would take a rule that holds in all rows.
    _adopt_best(search, [one.exception for one in solvings if one and one.exception is not None])


def _adopt_best(search: Search, results: list[int]) -> list[Formula | None]:
    """Returns what `keep_masses` added."""
    training, solvings = search.training, []
    pending: dict[int, list[Proposal]] = {j: [] for j in results if training.may_compute(j)}
    found: list[Candidate] = []
    while pending or found:
        found += [one for result, further in pending.items() for one in search.candidates(result, further)]
        barred = {
            j: training.downstream_of(j) for j in {one.result for one in found} if training.may_compute(j)
        }
        found = [one for one in found if one.result in barred and barred[one.result].isdisjoint(one.inputs)]
        found, pending = _best_ways_round(found), {}
        if found:
            found.sort(key=partial(_regret, list(found)))
            # A mass is kept by solving for an input, so its rule comes before any other can claim that input.
            urgent = {one.members for one in found if one.has_tied_mass}
            found.sort(key=lambda one: one.members in urgent)
            if formula := _adopt(training, best := found.pop()):
                solvings += [keep_masses(training, formula)] if best.piles.share >= _MOSTLY else []
                pending = _follow_up(training, formula)
    return solvings


def _best_ways_round(found: list[Candidate]) -> list[Candidate]:
    """A rounded ratio follows from its parts, but gives a part back only roughly."""
    sound = {one.members for one in found if one.is_sound}
    return [one for one in found if one.is_sound or one.members not in sound]


def _regret(found: list[Candidate], candidate: Candidate) -> float:
    """Any term of a sum could be its result. It is best given to the one with no other rule to lose."""
    inputs = set(candidate.inputs)
    others = [one for one in found if one.result == candidate.result and inputs.isdisjoint(one.inputs)]
    return candidate.worth - max((one.worth for one in others), default=0)


def _follow_up(training: TrainingTable, formula: Formula) -> dict[int, list[Proposal]]:
    """A part of a sum may be a rate of the rest, as a tip is; and the exceptions may follow a rule of their own."""
    terms = formula.expression.split(" + ")
    pending = {
        column: [
            Proposal("(" + " + ".join(term for term in terms if term != f"c{column}") + ")", is_factor=True)
        ]
        for column in columns_in(formula.expression)
        if len(terms) > 2
        and f"c{column}" in terms
        and column < len(training.columns)
        and training.may_compute(column)
    }
    return pending | (
        {formula.exception: []}
        if formula.exception is not None and formula.result < len(training.columns)
        else {}
    )


def _adopt(training: TrainingTable, candidate: Candidate) -> Formula | None:
    result, (expression, is_factor, _), piles, caps, step, *_ = candidate
    amounts, remainders = training.amounts(result), np.array(piles.remainders or [np.nan])
    base = evaluate(expression, {column: training.amounts(column) for column in columns_in(expression)})
    tolerance = np.maximum(training.codecs[result].tolerance(amounts), 0.5001 * step)
    add = partial(add_formula, training, result, caps=caps, step=step)
    hits = matches(base, remainders, is_factor, amounts, tolerance)
    usual = base * remainders[0] if is_factor else base + remainders[0]
    hits[0] |= (usual < caps[0]) & (amounts == caps[0]) | (usual > caps[1]) & (amounts == caps[1])
    is_free = ~hits.any(0) & ~np.isnan(base + amounts)
    is_sum = re.search(r" [+-] ", re.sub(r"\([^()]*\)", "", expression))
    template = f"{{}} * ({expression})" if is_sum else f"{{}} * {expression}"
    template = template if is_factor else f"{expression} + {{}}"
    if len(remainders) == 1 and not is_free.any() and not (np.isnan(amounts) & ~np.isnan(base)).any():
        plain = template.format(f"{remainders[0]:.9g}").removeprefix("1 * ").removesuffix(" + 0")
        return add(plain.replace("+ -", "- "))
    piled = np.where(hits.any(0), remainders[hits.argmax(0)], np.nan)
    if is_free.any() and (piles.is_whole or is_free.mean() < _FEW_EXCEPTIONS):
        is_own = _own_chances(amounts, step) > _OWN_VALUE * remainder_chances(amounts, base, is_factor, step)
        is_own &= (training.units.count(training.codes[result]) >= 2 * MIN_GROUP)[training.codes[result]]
        is_free &= ~is_own | (np.count_nonzero(is_free & is_own) < 2 * MIN_GROUP)
        own, decimals = _shortest_remainders(amounts, base, is_factor, tolerance)
        formula = add(template, np.where(is_free, own, piled), decimals)
    else:
        formula = add(template, piled, None, are_shared=True)
    if formula is not None:
        share = float(hits[:, ~np.isnan(amounts)].any(0).mean())
        if share >= _LISTED_SHARE or not piles.is_whole:
            training.rules[-1] = replace(formula, share=share, piles=piles.remainders)
    return formula


def _shortest_remainders(
    amounts: np.ndarray, base: np.ndarray, is_factor: bool, tolerance: np.ndarray
) -> tuple[np.ndarray, int | None]:
    """Rounded as far as nearly all still give their amounts, and to how many places."""
    with np.errstate(all="ignore"):
        exact = amounts / base if is_factor else amounts - base
        exact[np.isinf(exact)] = np.nan
    for decimals in range(9):
        errors = np.abs(exact.round(decimals) - exact) * (np.abs(base) if is_factor else 1)
        if np.mean(errors > tolerance) < 0.01:
            return exact, decimals
    return exact, None
