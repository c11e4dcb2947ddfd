"""The tables so far, real or drawn, and what each new table may know of them."""

from dataclasses import dataclass, field

import numpy as np

from sdv_nogan2.model.groups.aggregates import pick
from sdv_nogan2.model.groups.context import RowContext
from sdv_nogan2.model.groups.families import Ancestor, means_by
from sdv_nogan2.model.groups.values import Values, scores
from sdv_nogan2.model.related.schema import Link

Path = tuple[str, ...]
"""The foreign keys that lead from a table to one of its ancestors."""

Ancestors = dict[Path, tuple[str, np.ndarray]]
"""Each ancestor's table, and each child's row in it."""

HIDDEN = "("
"""How the name of a column begins if the model has it and the user does not."""

_MOST_ANCESTORS = 12


def count_of(link: Link) -> str:
    return f"(rows of {link.child} by {link.foreign_key})"


def inherited_name(path: Path, name: str) -> str:
    return " > ".join((*path, name))


def nearest_first(ancestors: Ancestors) -> list[Path]:
    return sorted(ancestors, key=len)


@dataclass(eq=False)
class Kinship:
    values: dict[str, Values] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    ancestors: dict[str, Ancestors] = field(default_factory=dict)

    def add(self, table: str, n_rows: int, values: Values, ancestors: Ancestors) -> None:
        self.sizes[table] = n_rows
        self.values[table] = values
        self.ancestors[table] = ancestors

    def through(self, link: Link, rows: np.ndarray) -> Ancestors:
        """The ancestors of children that have these parents."""
        found: Ancestors = {(link.foreign_key,): (link.parent, rows)}
        for path, (table, above) in self.ancestors[link.parent].items():
            found[(link.foreign_key, *path)] = table, np.r_[above, -1][rows]
        return {path: found[path] for path in nearest_first(found)[:_MOST_ANCESTORS]}

    def known_of(self, ancestors: Ancestors) -> list[Ancestor]:
        known = []
        for path in nearest_first(ancestors):
            table, rows = ancestors[path]
            known.append(
                Ancestor({inherited_name(path, name): one for name, one in self.values[table].items()}, rows)
            )
        return known

    def summarise(self, link: Link, context: RowContext) -> None:
        """Tell each parent what its children are like, for its other child tables to follow."""
        _, parents = self.ancestors[link.child][(link.foreign_key,)]
        n_parents = self.sizes[link.parent]
        summaries = self.values[link.parent]
        for name, memory in context.history.memories.items():
            ranks = scores(memory.codec, self.values[link.child][name])
            if not ranks.shape[1]:
                continue
            summaries[f"(mean {name} of {link.child})"] = means_by(parents, ranks[:, 0], n_parents)
            if name == context.time:
                summaries[f"(min {name} of {link.child})"] = pick("least", ranks[:, 0], parents, n_parents)
                summaries[f"(max {name} of {link.child})"] = pick("greatest", ranks[:, 0], parents, n_parents)
