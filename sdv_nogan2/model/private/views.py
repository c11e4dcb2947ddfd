"""Ways to sort a field's values into a few groups. They are public: made from the domain and noisy answers."""

from dataclasses import dataclass

import numpy as np

from sdv_nogan2.model.private.fields import Label


@dataclass(frozen=True, eq=False)
class Bins:
    """Cell 0 is the null. Cell i holds the ticks from `edges[i - 1]` to below `edges[i]`; the ends take the rest."""

    step: float  # the size of a tick; at 0, ticks are the amounts themselves
    edges: np.ndarray

    def __len__(self) -> int:
        return len(self.edges)

    def cells(self, amounts: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            ticks = np.rint(amounts / self.step) if self.step else amounts
        return np.where(np.isnan(amounts), 0, 1 + np.searchsorted(self.edges[1:-1], ticks, "right"))


@dataclass(frozen=True, eq=False)
class Labels:
    """Cell 0 is the null, then come the labels, and last is a cell for any other."""

    labels: list[Label]

    def __len__(self) -> int:
        return len(self.labels) + 2

    def cells(self, labels: list[Label]) -> np.ndarray:
        places = {label: place + 1 for place, label in enumerate(self.labels)}
        return np.array([places.get(label, len(self) - 1 if any(label) else 0) for label in labels], int)


@dataclass(frozen=True, eq=False)
class View:
    field: int
    scheme: Bins | Labels
    groups: np.ndarray  # of each cell

    @classmethod
    def whole(cls, field: int, scheme: Bins | Labels) -> "View":
        return cls(field, scheme, np.arange(len(scheme)))

    @property
    def size(self) -> int:
        return int(self.groups.max()) + 1


Table = tuple[View, ...]
"""A cross-tabulation. Its counts are flat, with the last view turning fastest."""
