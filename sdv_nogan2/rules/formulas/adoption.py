"""Turn a chosen candidate into a formula, by deciding which rows get a remainder and which are exceptions."""

from dataclasses import replace

import numpy as np

from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.formulas.adding import add_remainder, add_shared_remainder, make_formula
from sdv_nogan2.rules.formulas.algebra import HALF, evaluate, tidied
from sdv_nogan2.rules.formulas.candidates import Candidate
from sdv_nogan2.rules.formulas.remainders import Baseline, own_chances
from sdv_nogan2.rules.formulas.rule import Formula
from sdv_nogan2.rules.training_table import TrainingTable

_FEW_EXCEPTIONS = 0.03
"""So few rows outside the piles are too few for a model of their own, and get a remainder."""

_LISTED_SHARE = 0.25
"""Of the rows. Smaller piles are left out of the description of a formula that gives every row a remainder."""

_OWN_VALUE = 5
"""A value this many times likelier by itself than by its remainder, such as 0 or a round tip, is an exception."""


def adopt(training: TrainingTable, candidate: Candidate) -> Formula | None:
    """Add its formula to the table's rules, unless too few units have a remainder."""
    formula = _formula_of(training, candidate)
    if formula is not None:
        training.rules.append(formula)
    return formula


def _formula_of(training: TrainingTable, candidate: Candidate) -> Formula | None:
    result = candidate.result
    proposal = candidate.proposal
    piles = candidate.piles
    step = candidate.step
    caps = candidate.caps
    amounts = training.amounts(result)
    baseline = Baseline(
        evaluate(proposal.expression, training.amounts_of(candidate.inputs)), proposal.is_factor
    )
    tolerance = np.maximum(training.codecs[result].tolerance(amounts), HALF * step)
    common = np.array(piles.remainders or [np.nan])
    hits = baseline.matches(common, amounts, tolerance)
    usual = baseline.amounts(common[0])
    hits[0] |= ((usual < caps[0]) | (usual > caps[1])) & (usual.clip(*caps) == amounts)
    is_piled = np.any(hits, axis=0)
    is_computable = ~np.isnan(baseline.values)
    if len(common) == 1 and is_piled[is_computable].all():
        return make_formula(training, result, tidied(proposal.with_remainder(common[0])), None, caps, step)

    piled = np.where(is_piled, common[hits.argmax(0)], np.nan)
    is_missed = ~is_piled & is_computable & ~np.isnan(amounts)
    if is_missed.any() and (piles.is_whole or is_missed.mean() < _FEW_EXCEPTIONS):
        is_missed &= ~_are_values_of_their_own(training, candidate, baseline, is_missed)
        exact = baseline.remainders(amounts)
        exact[np.isinf(exact)] = np.nan
        decimals = _fewest_decimals(exact, baseline, tolerance)
        remainder = add_remainder(training, result, np.where(is_missed, exact, piled), decimals)
    else:
        remainder = add_shared_remainder(training, result, piled)
    if remainder is None:
        return None

    formula = make_formula(training, result, proposal.with_remainder(remainder), remainder, caps, step)
    share = float(is_piled[~np.isnan(amounts)].mean())
    if piles.is_whole and share < _LISTED_SHARE:
        return formula
    return replace(formula, share=share, piles=piles.remainders)


def _are_values_of_their_own(
    training: TrainingTable, candidate: Candidate, baseline: Baseline, is_missed: np.ndarray
) -> np.ndarray:
    """The missed rows whose result is a value that many units have, whatever the inputs; if there are enough."""
    amounts = training.amounts(candidate.result)
    codes = training.codes[candidate.result]
    is_likelier = own_chances(amounts, candidate.step) > _OWN_VALUE * baseline.chances(
        amounts, candidate.step
    )
    is_own = is_missed & is_likelier & (training.units.count(codes) >= 2 * MIN_GROUP)[codes]
    return is_own & (np.count_nonzero(is_own) >= 2 * MIN_GROUP)


def _fewest_decimals(remainders: np.ndarray, baseline: Baseline, tolerance: np.ndarray) -> int | None:
    """The places to which remainders can be rounded, and nearly all still give their amounts."""
    for decimals in range(9):
        errors = np.abs(remainders.round(decimals) - remainders) * baseline.slopes
        if np.mean(errors > tolerance) < 0.01:
            return decimals
    return None
