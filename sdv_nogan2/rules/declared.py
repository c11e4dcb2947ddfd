"""Rules that the user states, by column name. The rows that a model is fitted to must keep them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sdv_nogan2.columns.description import Description
from sdv_nogan2.rules.combinations import Combinations
from sdv_nogan2.rules.gaps import add_gap, narrowness
from sdv_nogan2.rules.orders import add_order
from sdv_nogan2.rules.training_table import TrainingTable


@dataclass(frozen=True)
class Declared:
    names: Sequence[str]

    def described(self, name: str, description: Description) -> Description:
        """The description that one of its columns needs."""
        return replace(description, is_declared=True)

    def add_to(self, training: TrainingTable) -> None:
        """Add the rules that keep it."""


@dataclass(frozen=True)
class Ascending(Declared):
    """Each column is at most the next, or if `is_strict` below it."""

    is_strict: bool = False

    def add_to(self, training: TrainingTable) -> None:
        columns = [column for column in map(training.names.index, self.names) if column in training.rulers]
        for low, high in [*pairwise(columns), *zip(columns, columns[2:], strict=False)]:
            add_order(training, low, high, self.is_strict)
        for low, high in pairwise(columns):
            if low not in training.dates and narrowness(training, low, high) < np.inf:
                add_gap(training, low, high)


@dataclass(frozen=True)
class Multiples(Declared):
    increment: int = 1

    def described(self, name: str, description: Description) -> Description:
        increment = math.lcm(int(self.increment), description.increment or 1)
        return replace(description, is_declared=True, increment=increment)


@dataclass(frozen=True)
class RealCombinations(Declared):
    """The columns take only the combinations that they have in the real rows."""

    def described(self, name: str, description: Description) -> Description:
        if description.sdtype == "numerical":
            return replace(description, sdtype="ordinal")
        return description

    def add_to(self, training: TrainingTable) -> None:
        members = [training.names.index(name) for name in self.names]
        segments = np.array([training.codecs[j].encode(training.columns[j].values) for j in members], np.intp)
        training.rules.append(Combinations(members, np.unique(segments, axis=1)))
