"""Write a sample to a database."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from sdv_nogan2.common.database_address import DatabaseAddress
from sdv_nogan2.common.database_schema import DatabaseSchema, ForeignKey, TableSchema, UniqueKey
from sdv_nogan2.files.databases.portable import describe_frame
from sdv_nogan2.files.databases.writing import write_database
from sdv_nogan2.model.fitted import FittedModel
from sdv_nogan2.model.fitted.related import FittedTables
from sdv_nogan2.model.related.schema import Schema, Tables


def load_sample(chunks: Iterator[Tables], target: DatabaseAddress, fitted: FittedModel) -> dict[str, int]:
    """Under the schema of the database that was `fitted`, or else with the keys of related tables."""
    first = next(chunks)
    schema = None
    if isinstance(fitted, FittedTables):
        schema = fitted.declared or DatabaseSchema(
            tuple(_with_keys(name, first, fitted.metadata) for name in first)
        )
    return write_database(chain([first], chunks), target, schema, verbose=sys.stderr.isatty())


def _with_keys(name: str, tables: Tables, metadata: Mapping[str, Any]) -> TableSchema:
    described = metadata["tables"][name]
    links = Schema.read(metadata).links_from(name)
    primary_key = described.get("primary_key") or []
    return replace(
        describe_frame(name, tables[name]),
        primary_key=(primary_key,) if isinstance(primary_key, str) else tuple(primary_key),
        unique_keys=tuple(UniqueKey((key,)) for key in described.get("alternate_keys", [])),
        foreign_keys=tuple(
            ForeignKey((link.foreign_key,), link.parent, (link.primary_key,)) for link in links
        ),
    )
