"""What a table must not give away, and how a leak is told from chance."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.people import People

_STANDARD_ERRORS = 3
# A model that has learned the population still fits its training rows a little better than others. At even
# chances this lets a match tell members from strangers at an AUC of 0.55; where chance gives none, at no AUC.
_OVERFIT = 0.4

CAME_BACK = "a trial sample gave real ones back"


class Leak(NamedTuple):
    """Of `n_at_risk` values or parties of the training rows, `n_found` came back, in `columns`."""

    columns: list[str]
    n_at_risk: int
    n_found: int
    by_chance: float  # how many of them would have, going by the controls
    limit: float  # the largest `excess` that is no sign of a leak

    @classmethod
    def weigh(cls, columns: list[str], found: np.ndarray, controls: Iterable[np.ndarray]) -> "Leak":
        """`found` marks which came back. Each of `controls` does so where nothing leaked; the highest counts."""
        control = max(controls, key=lambda marks: marks.mean() if len(marks) else 0)
        n = len(found)
        n_found = int(found.sum())
        if not n or not len(control):
            return cls(columns, n, n_found, n_found, 0.0)
        chance = control.mean()
        pooled = np.concatenate([found, control]).mean()
        error = (pooled * (1 - pooled) * (1 / n + 1 / len(control))) ** 0.5
        limit = _STANDARD_ERRORS * error + _OVERFIT * chance * (1 - chance)
        return cls(columns, n, n_found, float(n * chance), float(n * limit))

    @property
    def excess(self) -> float:
        return max(self.n_found - self.by_chance, 0.0)

    @property
    def is_beyond_chance(self) -> bool:
        return self.excess > self.limit


NO_LEAK = Leak([], 0, 0, 0.0, 0.0)


def worst(leaks: Iterable[Leak]) -> Leak:
    """The largest of those past their limit. Failing that, the one that looks least like noise."""
    return max(
        [NO_LEAK, *leaks],
        key=lambda leak: (
            (True, leak.excess) if leak.is_beyond_chance else (False, leak.excess / (1 + leak.by_chance))
        ),
    )


class Secret(ABC):
    """Something that a few parties hold. It refers to the real table, so it is never saved."""

    @property
    def is_surely_personal(self) -> bool:
        """Otherwise its parties may be mere groups of rows."""
        return True

    @abstractmethod
    def leaks(self, made: pd.DataFrame) -> Iterator[Leak]:
        """Each way in which it could show in these synthetic rows. They may lack columns."""

    @abstractmethod
    def withhold(self, people: People) -> People:
        """`people`, with this among what is made up."""

    def withhold_untried(self, people: People) -> People | None:
        """As `withhold`, if this is surely some people's own and nothing protects it yet. Otherwise None."""
        return None

    def withhold_outright(self, people: People, names: list[str]) -> People:
        """The last resort, if it came back in these columns all the same. Most secrets have none."""
        return people
