"""Text that one row holds, in a column where nearly every rare label is such: notes among a few stock answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sdv_nogan2.checks.leaks.secret import CAME_BACK, Leak, Secret
from sdv_nogan2.columns.people import People
from sdv_nogan2.columns.people.findings import Personal
from sdv_nogan2.columns.people.looks import Look
from sdv_nogan2.columns.people.profile import Profile
from sdv_nogan2.columns.people.vocabulary import LONE_TO_PAIRED
from sdv_nogan2.engine.units import MIN_GROUP


@dataclass(frozen=True, eq=False)
class LoneLabels(Secret):
    profile: Profile

    def leaks(self, made: pd.DataFrame) -> Iterator[Leak]:
        """A new row repeats a lone label about as often as real rows have repeated one (Good, 1953)."""
        name = self.profile.name
        counts = self.profile.counts
        if name in made:
            found = self.profile.labels[counts == 1].isin(made[name].astype(object))
            repeated = np.repeat(counts[counts <= 2] == 2, counts[counts <= 2])
            yield Leak.weigh([name], found, [repeated])

    def withhold(self, people: People) -> People:
        is_rare = self.profile.counts < MIN_GROUP
        if known := people.personal.get(self.profile.name):
            is_rare |= known.withheld
        personal = Personal(self.profile, is_rare, CAME_BACK, bool(is_rare.all()))
        return replace(people, personal=people.personal | {self.profile.name: personal})


def find_lone_labels(people: People, usable: list[int]) -> Iterator[LoneLabels]:
    """Those that would reach a model."""
    for profile in (people.sample.profiles[column] for column in usable):
        if not profile.is_label or profile.is_quantity or profile.values.dtype.kind != "O":
            continue
        is_lone = profile.counts == 1
        if personal := people.personal.get(profile.name):
            is_lone &= ~personal.withheld
        n_paired = np.count_nonzero(profile.counts == 2)
        if is_lone.sum() >= LONE_TO_PAIRED * (n_paired + 2) and profile.look is not Look.REGION:
            yield LoneLabels(profile)
