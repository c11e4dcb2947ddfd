"""Neighbouring flags of which no row has two, as the dummies of a region or an industry.

Two rare ones would seldom meet in any case, so no exclusion is found between them. Each is judged against all the rest.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom

from sdv_nogan2.engine.counts.bans import Bans
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.engine.units import Units
from sdv_nogan2.rules.states import FIRST_NAMED, UNSETTLED, States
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

    def _counts(self, encoded: EncodedTable, flags: list[States]) -> tuple[np.ndarray, np.ndarray]:
        """For each row, how many of these flags are on, and how many off."""
        n_on = np.zeros(encoded.n_rows, int)
        n_off = np.zeros(encoded.n_rows, int)
        for flag in flags:
            if encoded.may_be_settled(flag.column):
                states = flag.of_rows(encoded)
                n_on += states == _ON
                n_off += states == _OFF
        return n_on, n_off

    def bans(self, column: int, encoded: EncodedTable) -> Bans | None:
        others = [flag for flag in self.flags if flag.column != column]
        n_on, n_off = self._counts(encoded, others)
        is_last_chance = self.is_complete & (n_off == len(others))
        masks = (n_on > 0) * (1 << _ON) + is_last_chance * (1 << _OFF)
        return Bans(self.flags[self.columns.index(column)].of_segments, masks.astype(np.uint32))

    def flaws(self, encoded: EncodedTable) -> np.ndarray:
        n_on, n_off = self._counts(encoded, self.flags)
        return (n_on > 1) | (self.is_complete & (n_off == len(self.flags)))

    def holds(self, encoded: EncodedTable) -> np.ndarray:
        is_unsettled = np.any([flag.of_rows(encoded) == UNSETTLED for flag in self.flags], axis=0)
        return np.where(is_unsettled, np.nan, ~self.flaws(encoded))


def find_dummies(training: TrainingTable, states: list[States], real: EncodedTable) -> Iterator[Dummies]:
    """The longest runs first. `states` are those of the table's own columns."""
    flags = [one for one in states if tuple(one.words) in _SPELLINGS]
    are_on = [flag.of_rows(real) == _ON for flag in flags]
    runs = [_trimmed(_run_from(start, are_on), are_on, training.units) for start in range(len(flags))]
    taken: set[int] = set()
    for run in sorted(runs, key=len, reverse=True):
        if len(run) >= _FEWEST_FLAGS and taken.isdisjoint(run):
            taken.update(run)
            members = [flags[place] for place in run]
            has_none = np.all([flag.of_rows(real) == _OFF for flag in members], axis=0)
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
