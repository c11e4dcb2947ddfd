"""Ways to sort a field's values into a few cells. They are public: made from the domain and noisy answers."""

from dataclasses import dataclass

import numpy as np

from sdv_nogan2.model.private.fields import Label


@dataclass(frozen=True, eq=False)
class BinScheme:
    """Cell 0 is the null. Cell i holds the ticks from `edges[i - 1]` to below `edges[i]`; the ends take the rest."""

    step: float  # the size of a tick; at 0, ticks are the amounts themselves
    edges: np.ndarray

    def __len__(self) -> int:
        return len(self.edges)

    @property
    def is_empty(self) -> bool:
        """Whether no range showed through the noise."""
        return not np.ptp(self.edges)

    def cells(self, amounts: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            ticks = np.rint(amounts / self.step) if self.step else amounts
        return np.where(np.isnan(amounts), 0, 1 + np.searchsorted(self.edges[1:-1], ticks, "right"))


@dataclass(frozen=True, eq=False)
class LabelScheme:
    """Cell 0 is the null, then come the labels, and last is a cell for any other."""

    labels: list[Label]

    def __len__(self) -> int:
        return len(self.labels) + 2

    @property
    def other(self) -> int:
        """The cell of any label that is not listed."""
        return len(self) - 1

    def cells(self, labels: list[Label]) -> np.ndarray:
        places = {label: place + 1 for place, label in enumerate(self.labels)}
        return np.array([places.get(label, self.other if any(label) else 0) for label in labels], int)


Scheme = BinScheme | LabelScheme


@dataclass(frozen=True, eq=False)
class Axis:
    """One field of a cross-tabulation, at some resolution: its cells are gathered into groups."""

    field: int
    scheme: Scheme
    groups: np.ndarray  # of each cell

    @classmethod
    def whole(cls, field: int, scheme: Scheme) -> "Axis":
        """Each cell is a group of its own."""
        return cls(field, scheme, np.arange(len(scheme)))

    @property
    def size(self) -> int:
        return int(self.groups.max()) + 1


CrossTable = tuple[Axis, ...]
"""A cross-tabulation. Its counts are flat, with the last axis turning fastest."""
