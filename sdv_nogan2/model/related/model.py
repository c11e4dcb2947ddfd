"""Fitted related tables."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from sdv_nogan2.model.related.kinship import inherited_name
from sdv_nogan2.model.related.parts import DrawnTable, KeptTable, ParentAggregate
from sdv_nogan2.model.related.references import ParentReference, SharedAncestor
from sdv_nogan2.model.related.schema import LabelCopy, Link
from sdv_nogan2.model.saved import records

_BY_CHANCE = 1.2
"""In a sample of whole families, their mean size may be off by this factor."""


@dataclass(frozen=True, eq=False)
class RelatedModel:
    """It never changes. A `RelatedStream` draws from it."""

    columns: dict[str, list[str]]  # of each table of a sample
    links: list[Link]
    parts: dict[str, DrawnTable | KeptTable]  # in the order in which they are drawn
    label_copies: list[LabelCopy]
    nullable: list[Link]  # whose foreign keys came as pandas' nullable integers

    @property
    def drawn(self) -> dict[str, DrawnTable]:
        return {name: part for name, part in self.parts.items() if isinstance(part, DrawnTable)}

    def links_from(self, child: str) -> list[Link]:
        return [link for link in self.links if link.child == child]

    def aggregated_columns(self, parent: str) -> list[str]:
        found = [one for part in self.drawn.values() for one in part.aggregates]
        return [one.aggregate.column for one in found if one.link.parent == parent]

    def enlarged(self, factors: Mapping[str, float]) -> "RelatedModel":
        """As if each drawn table had so many times the rows that it was fitted on."""
        parts = dict(self.parts)
        for name, part in self.drawn.items():
            factor = factors.get(name, 1.0)
            growth = factor / factors.get(part.owner.parent, factor) if part.owner else 1.0
            if 1 / _BY_CHANCE < growth < _BY_CHANCE:
                growth = 1.0
            parts[name] = replace(
                part,
                n_rows=round(part.n_rows * factor),
                n_unowned=round(part.n_unowned * factor),
                growth=growth,
            )
        return replace(self, parts=parts)

    def ties(self) -> pd.DataFrame:
        """Each Rule across tables, and the Table that it speaks of."""
        rows = []
        for copy in self.label_copies:
            source = inherited_name((copy.link.foreign_key,), copy.source)
            relation = "often equals" if copy.flag else "="
            rows.append((copy.link.child, f"{copy.column} {relation} {source}"))
        for name, part in self.drawn.items():
            rows += [(name, f"{column} = {source}") for column, source in part.copies.items()]
            rows += [(name, rule) for rule in part.rows.context.describe(part.codecs)]
            for reference in part.references:
                rows += [(name, rule) for rule in reference.describe()]
            for found in part.aggregates:
                rows.append((found.link.parent, found.aggregate.describe(f"its rows of {name}")))
        return pd.DataFrame(rows, columns=["Table", "Rule"])


records.register(
    RelatedModel, DrawnTable, KeptTable, ParentAggregate, ParentReference, SharedAncestor, Link, LabelCopy
)
