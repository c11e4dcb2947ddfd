"""The tables so far, real or drawn, and what each new table may know of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sdv_nogan2.model.related.history import Memory
from sdv_nogan2.model.related.schema import Link
from sdv_nogan2.model.related.values import Kin, Values, means_by, scores

Path = tuple[str, ...]
"""The foreign keys that lead from a table to one of its ancestors."""

HIDDEN = "("
"""How the name of a column begins if the model has it and the user does not."""

_MOST_ANCESTORS = 12


def count_of(link: Link) -> str:
    return f"(rows of {link.child} by {link.foreign_key})"


def inherited_name(path: Path, name: str) -> str:
    return " > ".join((*path, name))


@dataclass(eq=False)
class Kinship:
    values: dict[str, Values] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    ancestors: dict[str, dict[Path, tuple[str, np.ndarray]]] = field(default_factory=dict)

    def through(self, link: Link, rows: np.ndarray) -> dict[Path, tuple[str, np.ndarray]]:
        """The ancestors of children that have these parents: each one's table, and each child's row in it."""
        found = {(link.foreign_key,): (link.parent, rows)} | {
            (link.foreign_key, *path): (table, np.r_[above, -1][rows])
            for path, (table, above) in self.ancestors[link.parent].items()
        }
        return {path: found[path] for path in sorted(found, key=len)[:_MOST_ANCESTORS]}

    def kin(self, ancestors: Mapping[Path, tuple[str, np.ndarray]]) -> list[Kin]:
        """The nearest first."""
        return [
            Kin({inherited_name(path, name): one for name, one in self.values[table].items()}, rows)
            for path, (table, rows) in sorted(ancestors.items(), key=lambda item: len(item[0]))
        ]

    def summarise(self, link: Link, memories: Mapping[str, Memory], time: str | None) -> None:
        """Tell each parent what its children are like, for its other child tables to follow."""
        parents = self.ancestors[link.child][link.foreign_key,][1]
        for name, memory in memories.items():
            first_scores = scores(memory.codec, self.values[link.child][name])[:, :1]
            for mean in means_by(parents, first_scores, self.sizes[link.parent]):
                self.values[link.parent][f"(mean {name} of {link.child})"] = mean
            if name == time:
                spans = pd.Series(first_scores[:, 0]).groupby(parents).agg(["min", "max"])
                for end, ranks in spans.reindex(range(self.sizes[link.parent])).items():
                    self.values[link.parent][f"({end} {name} of {link.child})"] = ranks.to_numpy()
