"""Fitted related tables."""

from dataclasses import dataclass

import pandas as pd

from sdv_nogan2.model.related.clock import Clock
from sdv_nogan2.model.related.drawer import Drawer
from sdv_nogan2.model.related.history import History, Memory
from sdv_nogan2.model.related.kinship import inherited_name
from sdv_nogan2.model.related.parts import KeptTable, Part, Reference, Sum
from sdv_nogan2.model.related.schema import Echo, Link
from sdv_nogan2.model.related.siblings import Siblings
from sdv_nogan2.model.related.steps import Repeat, Step
from sdv_nogan2.model.related.ties import Bound, Total
from sdv_nogan2.model.saved import records
from sdv_nogan2.model.table import TableModel


@dataclass(frozen=True, eq=False)
class RelatedModel:
    """It never changes. A `RelatedStream` draws from it."""

    columns: dict[str, list[str]]  # of each table of a sample
    links: list[Link]
    parts: dict[str, Part | KeptTable]  # in the order in which they are drawn
    echoes: list[Echo]
    nullable: list[Link]  # whose foreign keys came as pandas' nullable integers

    @property
    def drawn(self) -> dict[str, Part]:
        return {name: part for name, part in self.parts.items() if isinstance(part, Part)}

    def ties(self) -> pd.DataFrame:
        """Each Rule across tables, and the Table that it speaks of."""
        rows = [
            (link.child, f"{column} = {inherited_name((link.foreign_key,), source)}")
            for link, column, source in self.echoes
        ]
        for name, part in self.drawn.items():
            rows += [(name, f"{column} = {source}") for column, source in part.copies.items()]
            rows += [(name, f"{now} = {last} of the row before") for now, last in part.rows.carried.items()]
            rows += [(name, bound.describe()) for bound in part.rows.bounds]
            rows += [
                (name, f"{one.link.foreign_key} != {key}") for one in part.references for key in one.avoids
            ]
            rows += [(one.link.parent, one.total.describe(name)) for one in part.sums]
            rows += [(name, f"siblings are in order of {part.rows.time}")] if part.rows.clock else []
        return pd.DataFrame(rows, columns=["Table", "Rule"])


records.register(RelatedModel, Part, KeptTable, Reference, Sum, Link, Siblings, History, Memory, Clock)
records.register(Echo, Bound, Total, Drawer, TableModel, Step, Repeat)
