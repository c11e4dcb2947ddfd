"""Following the keys of a set of tables: each row's parent, its number of children, and its root entity."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.checks.handover.units import units_by_ids
from sdv_nogan2.engine.units import Units
from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation.inputs.schema import check_columns, checked_table
from sdv_nogan2.evaluation.related.families import count_children
from sdv_nogan2.model.related.schema import Link, Schema, Tables


@dataclass(frozen=True, eq=False)
class LinkedTables:
    """`frames` end with their numbers of children, and `units` are root entities."""

    frames: Tables
    parent_rows: dict[Link, np.ndarray]
    units: dict[str, Units]


class Linker:
    """Learns from the `real` tables which belongs to which, and then links any set of tables in that way.

    `unit_columns` tell whom a row is about, in each root table that has several rows for one person.

    Attributes:
        order: The tables' names, parents first.
        count_columns: For each link to a parent that is not kept, the parent's added column of children.
    """

    def __init__(self, real: Tables, schema: Schema, unit_columns: Mapping[str, list[str]]) -> None:
        self.order = schema.order(real)
        self.count_columns = {
            link: f"rows of {link.child} by {link.foreign_key}"
            for link in schema.links
            if link.parent not in schema.kept
        }
        self._schema = schema
        self._owners = schema.owners(real)
        self._unit_columns = unit_columns

    def link(self, tables: Tables, role: str) -> LinkedTables:
        """Check the tables and follow their keys. `role` names them in errors."""
        frames = self._checked(tables, role)
        parent_rows = {link: link.rows(frames) for link in self._schema.links}
        for link, column in self.count_columns.items():
            parents = frames[link.parent]
            parents[column] = count_children(parent_rows[link], len(parents))

        units: dict[str, Units] = {}
        for name in self.order:
            if name in self._owners:
                owner = self._owners[name]
                of_parents = np.append(units[owner.parent].of_rows, -1)  # a row with no parent is on its own
                units[name] = Units.labelled(of_parents[parent_rows[owner]])
            else:
                units[name] = units_by_ids(frames[name][self._unit_columns.get(name, [])])
        return LinkedTables(frames, parent_rows, units)

    def _checked(self, tables: Tables, role: str) -> Tables:
        absent = [name for name in self.order if name not in tables]
        if absent:
            raise InputError(f"The {role} data lacks the tables {absent}. Give every set the same ones.")
        frames = {name: checked_table(tables[name], f"{role} {name!r}") for name in self.order}
        for name, frame in frames.items():
            check_columns(frame, list(self._schema.tables[name]["columns"]), f"{role} {name!r}")
        return frames
