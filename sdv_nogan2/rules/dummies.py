"""Neighbouring flags of which no row has two, as the dummies of a region or an industry.

Two rare ones would seldom meet in any case, so no exclusion is found between them. Each is judged against all the rest.
The set is drawn as the one category that it stands for. Drawn one by one, the last flags would get only what was left.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from sdv_nogan2.columns.codecs import CategoryCodec
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.rules.lookups import LabelKey, Lookup
from sdv_nogan2.rules.states import FIRST_NAMED, NULL_STATE, States
from sdv_nogan2.rules.training_table import TrainingTable

_FEWEST_FLAGS = 3
"""Two are an exclusion."""

_EVIDENCE = 9.0
"""In nats, for the flag at either end of a run. Only neighbours are tried, so less is asked than of an exclusion."""

_SPELLINGS = {("= 0", "= 1"), ("= False", "= True")}
_OFF = FIRST_NAMED
_ON = FIRST_NAMED + 1


@dataclass(frozen=True, eq=False)
class Dummies(Rule):
    flags: list[States]
    is_complete: bool  # every row has one

    @property
    def columns(self) -> Sequence[int]:
        return [flag.column for flag in self.flags]

    def describe(self, names: Sequence[str]) -> str:
        listed = ", ".join(names[column] for column in self.columns)
        return f"{'exactly' if self.is_complete else 'at most'} one of {listed} is set"

    def holds(self, encoded: EncodedTable) -> np.ndarray:
        states = np.array([flag.of_rows(encoded) for flag in self.flags])
        n_on = np.count_nonzero(states == _ON, axis=0)
        is_kept = (n_on == 1) | ((n_on == 0) & (not self.is_complete))
        return np.where(np.isin(states, [_OFF, _ON]).all(0), is_kept, np.nan)


def add_dummies(training: TrainingTable, dummies: Dummies) -> None:
    """With a helper that says which flag is set, and a lookup from it to each."""
    positions = np.array([training.positions[column] for column in dummies.columns], np.intp)
    _, examples, choices = np.unique(positions, axis=1, return_index=True, return_inverse=True)
    names = [training.names[column] for column in dummies.columns]
    values = pd.Series(choices.ravel(), name=f"which of {names[0]} to {names[-1]} is set")
    choice = training.add(values, CategoryCodec.fit(values))
    training.rules.append(dummies)
    for column, segments in zip(dummies.columns, positions[:, examples], strict=True):
        training.rules.append(Lookup(LabelKey(choice), column, segments))


def find_dummies(training: TrainingTable, states: list[States], real: EncodedTable) -> Iterator[Dummies]:
    """The longest runs first. `states` are those of the table's own columns."""
    flags = [one for one in states if tuple(one.words) in _SPELLINGS and training.may_compute(one.column)]
    are_on = [flag.of_rows(real) == _ON for flag in flags]
    runs = [_trimmed(_run_from(start, are_on), are_on, training.units) for start in range(len(flags))]
    taken: set[int] = set()
    for run in sorted(runs, key=len, reverse=True):
        if len(run) >= _FEWEST_FLAGS and taken.isdisjoint(run):
            taken.update(run)
            members = [flags[place] for place in run]
            cells = np.array([flag.of_rows(real) for flag in members])
            is_null = cells == NULL_STATE
            has_none = np.all(cells == _OFF, axis=0)
            # The category has a null only where every flag has, and no label that would point at a few units.
            are_shared = all(
                not rows.any() or training.units.count_marked(rows) >= MIN_GROUP
                for rows in (has_none, is_null[0])
            )
            if are_shared and (is_null == is_null[0]).all():
                yield Dummies(members, not has_none.any())


def _run_from(start: int, are_on: list[np.ndarray]) -> range:
    """The flags from this one on, for as long as no row has two."""
    is_covered = are_on[start].copy()
    stop = start + 1
    while stop < len(are_on) and not (is_covered & are_on[stop]).any():
        is_covered |= are_on[stop]
        stop += 1
    return range(start, stop)


def _trimmed(run: range, are_on: list[np.ndarray], units: Units) -> range:
    """Without the flags at its ends that may miss the others by chance."""
    sizes = {place: np.count_nonzero(are_on[place]) for place in run}

    def is_evident(place: int) -> bool:
        n_others = sum(sizes[other] for other in run) - sizes[place]
        nats = -hypergeom.logpmf(0, len(are_on[place]), n_others, sizes[place])
        return bool(nats * units.count_marked(are_on[place]) / sizes[place] >= _EVIDENCE)

    while len(run) >= _FEWEST_FLAGS:
        if not is_evident(run[0]):
            run = run[1:]
        elif not is_evident(run[-1]):
            run = run[:-1]
        else:
            break
    return run
