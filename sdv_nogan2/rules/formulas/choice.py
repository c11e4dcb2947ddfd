"""Find sums, products, rates and caps that hold in all rows, or in a share of them.

The best candidate for each column is taken, the most telling first, unless that would make a column depend on itself.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from sdv_nogan2.common.expressions import Variable
from sdv_nogan2.engine.rule import NEARLY_EXACT
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.formulas.adoption import adopt
from sdv_nogan2.rules.formulas.algebra import sum_of, summands
from sdv_nogan2.rules.formulas.candidates import Candidate, FormulaSearch
from sdv_nogan2.rules.formulas.masses import Masses
from sdv_nogan2.rules.formulas.proposals import Proposal
from sdv_nogan2.rules.formulas.rule import Formula
from sdv_nogan2.rules.training_table import TrainingTable


def find_formulas(training: TrainingTable) -> None:
    if len(training.numbers) + len(training.dates) < 2 or len(training.units) < 4 * MIN_GROUP:
        return
    masses = Masses(training)
    for rule in list(training.rules):
        if isinstance(rule, Formula) and rule.is_declared:
            masses.keep(rule)
    search = FormulaSearch(training)
    _adopt_best(search, masses, [column for column in training.numbers if training.is_whole(column)])
    # The other rows of an input that is solved for come last, or they would take a rule that holds in all rows.
    _adopt_best(search, masses, [rule.exception for rule in masses.added if rule.exception is not None])


def _adopt_best(search: FormulaSearch, masses: Masses, results: Iterable[int]) -> None:
    training = search.training
    results = list(filter(training.may_compute, results))
    found = [one for result in results for one in _allowed(search, result, [])]
    found += _other_ways_round(search, found, results)
    while found := _widest_shares(training, _best_ways_round(_still_possible(training, found))):
        _rank(found, masses)
        best = found.pop()
        formula = adopt(training, best)
        if formula is None:
            continue
        if best.is_sound:
            masses.keep(formula)
        for part, rate in _rates_of_the_rest(training, formula):
            found += _allowed(search, part, [rate])


def _still_possible(training: TrainingTable, found: list[Candidate]) -> list[Candidate]:
    computed = {result for rule in training.rules for result in rule.results}
    barred = training.downstream_of_each({candidate.result for candidate in found} - computed)
    return [one for one in found if one.result in barred and barred[one.result].isdisjoint(one.inputs)]


def _allowed(search: FormulaSearch, result: int, further: list[Proposal]) -> list[Candidate]:
    """A column's candidates, without those that are struck out."""
    return [one for one in search.candidates(result, further) if not _is_struck_out(search.training, one)]


def _is_struck_out(training: TrainingTable, candidate: Candidate) -> bool:
    """A formula that the user refused must not come back with a remainder in the place of one input."""
    names = {training.codecs[column].name for column in candidate.members}
    has_remainder = len(candidate.piles.remainders) != 1
    if has_remainder and any(names < refused for refused in training.struck_out.by_user):
        return True
    return training.is_struck_out(candidate.members)


def _other_ways_round(search: FormulaSearch, found: list[Candidate], results: list[int]) -> list[Candidate]:
    """A ratio may be unrelated to both its parts. It then shows only as a product that gives one of them roughly."""
    rough = [
        one for one in found if one.proposal.is_factor and len(one.inputs) == 2 and one.piles.share > 0.5
    ]
    sound = {one.members for one in found if one.is_sound}
    turned = []
    for members in dict.fromkeys(one.members for one in rough if one.members not in sound):
        for result in sorted(members.intersection(results)):
            first, second = map(Variable, sorted(members - {result}))
            ratios = [Proposal(first / second, is_factor=True), Proposal(second / first, is_factor=True)]
            turned += [one for one in _allowed(search, result, ratios) if one.is_sound]
    return [one for one in turned if one.members not in sound]


def _best_ways_round(found: list[Candidate]) -> list[Candidate]:
    """A rounded ratio follows from its parts, but gives a part back only roughly."""
    sound = {one.members for one in found if one.is_sound}
    return [one for one in found if one.is_sound or one.members not in sound]


def _widest_shares(training: TrainingTable, found: list[Candidate]) -> list[Candidate]:
    """Of shares with a fixed sum, the widest takes what is left. A narrow one would drown in the others' errors."""
    shares = [one for one in found if one.piles.share >= NEARLY_EXACT and _is_what_is_left(one)]
    shares.sort(key=lambda one: float(np.nanstd(training.amounts(one.result))))
    widest = {one.members: one.result for one in shares}
    narrower = {(one.members, one.result) for one in shares if one.result != widest[one.members]}
    return [one for one in found if (one.members, one.result) not in narrower]


def _is_what_is_left(candidate: Candidate) -> bool:
    added, _ = summands(candidate.proposal.expression)
    return not any(part.variables for part in added)


def _rank(found: list[Candidate], masses: Masses) -> None:
    """Put the best last. A mass is kept by solving for an input, so its rule must be the first to claim that input."""
    urgent = {one.members for one in found if _would_lose_a_mass(one, masses)}
    # Of two ways to say the same, a person would write the shorter, and put a derived column after its inputs.
    found.sort(key=lambda one: (one.members in urgent, round(one.worth, 2), -one.length, one.result))


def _would_lose_a_mass(candidate: Candidate, masses: Masses) -> bool:
    if not candidate.is_sound:
        return False
    usual = candidate.proposal.with_remainder(candidate.piles.remainders[0])
    return bool(masses.tied_inputs(candidate.result, usual))


def _rates_of_the_rest(training: TrainingTable, formula: Formula) -> Iterator[tuple[int, Proposal]]:
    """A part of a sum may be a rate of the rest, as a tip is."""
    added, subtracted = summands(formula.expression)
    for part in added:
        rest = [other for other in added if other != part]
        if len(rest) < 2 or not isinstance(part, Variable):
            continue
        if training.is_whole(part.key) and training.may_compute(part.key):
            yield part.key, Proposal(sum_of(rest, subtracted), is_factor=True)
