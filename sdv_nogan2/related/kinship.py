"""The tables so far, real or drawn, and what each new table may know of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from sdv_nogan2.related.history import Memory
from sdv_nogan2.related.schema import Link
from sdv_nogan2.related.values import Kin, Values

Path = tuple[str, ...]
"""The foreign keys that lead from a table to one of its ancestors."""

COUNT = "(rows of "
_MOST_ANCESTORS = 12


def count_of(link: Link) -> str:
    return f"{COUNT}{link.child} by {link.foreign_key})"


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

    def summarise(self, link: Link, memories: Mapping[str, Memory]) -> list[str]:
        """Tell each parent the means of its children, for its other child tables to follow. Returns their names."""
        parents, n_parents, means = (
            self.ancestors[link.child][link.foreign_key,][1],
            self.sizes[link.parent],
            {},
        )
        for name, memory in memories.items():
            column = self.values[link.child][name]
            counts = np.bincount(parents + 1, ~np.isnan(column), n_parents + 1)[1:]
            for term in memory.terms(column).T[:1]:
                sums = np.bincount(parents + 1, term, n_parents + 1)[1:]
                means[f"(mean {name} of {link.child})"] = sums / np.where(counts, counts, np.nan)
        self.values[link.parent] |= means
        return list(means)
