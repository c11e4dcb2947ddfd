"""What `check` and `compare` look at among related tables. Some tables keep their rows, and some have none."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.related.reduction.cells import readable
from sdv_nogan2.model.related.reduction.roles import KEPT, LOOKUP, MASKED
from sdv_nogan2.model.related.schema import Schema, Tables


class JudgedTables(NamedTuple):
    tables: Tables  # with text for binary values
    metadata: Described
    public: list[str]  # their real rows stay
    masked: list[str]  # their keys stay, and all else is made up

    @classmethod
    def of(cls, tables: Tables, metadata: Described, roles: Mapping[str, str]) -> "JudgedTables":
        filled = {name: readable(frame) for name, frame in tables.items() if len(frame)}
        public = [name for name in filled if roles.get(name) in (KEPT, LOOKUP)]
        masked = [name for name in filled if roles.get(name) == MASKED]
        return cls(filled, _of_only(metadata, filled), public, masked)

    def with_masked_keys_alone(self) -> "JudgedTables":
        """Masked tables can then be taken for public, since none of their facts is left to show."""
        tables = dict(self.tables)
        described = dict(self.metadata["tables"])
        schema = Schema.read(self.metadata)
        for name in self.masked:
            keys = {
                described[name].get("primary_key"),
                *(link.foreign_key for link in schema.links_from(name)),
            }
            columns = {column: one for column, one in described[name]["columns"].items() if column in keys}
            tables[name] = tables[name][list(columns)]
            primary_key = {field: value for field, value in described[name].items() if field == "primary_key"}
            described[name] = {"columns": columns} | primary_key
        tables = {name: frame for name, frame in tables.items() if not frame.empty}
        metadata = _of_only(self.metadata | {"tables": described}, tables)
        return JudgedTables(
            tables, metadata, [name for name in tables if name in self.public + self.masked], []
        )


def _of_only(metadata: Described, names: Collection[str]) -> Described:
    relationships = [
        one
        for one in metadata.get("relationships", [])
        if one["parent_table_name"] in names and one["child_table_name"] in names
    ]
    return metadata | {
        "tables": {name: metadata["tables"][name] for name in names},
        "relationships": relationships,
    }
