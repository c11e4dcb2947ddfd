"""Take out of metadata what SDV's detection copied there from real rows."""

from collections.abc import Collection, Mapping
from typing import Any

from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.model.metadata import Described

_TYPE_FIELDS = ("sdtype", "pii", "datetime_format", "regex_format", "computer_representation")


def scrub_column(column: ColumnMetadata, keeps_labels: bool = False) -> dict[str, Any]:
    """A copy without its range, whose ends are real extremes, or its labels, which may be people's names.

    An ordinal column needs its labels for their order. Others that keep them lose the order in which they appeared.
    """
    scrubbed = {field: value for field, value in column.items() if field not in ("range_min", "range_max")}
    if column["sdtype"] != "ordinal":
        labels = scrubbed.pop("range_values", None)
        if labels and keeps_labels:
            scrubbed["range_values"] = sorted(labels, key=str)
    return scrubbed


def scrub_metadata(metadata: Mapping[str, Any], keeping_labels: Collection[str] = ()) -> Described:
    """A copy with every column scrubbed. Those in `keeping_labels` keep their labels."""
    tables = {}
    for table_name, table in metadata["tables"].items():
        columns = {name: scrub_column(one, name in keeping_labels) for name, one in table["columns"].items()}
        tables[table_name] = {**table, "columns": columns}
    return {**metadata, "tables": tables}


def types_alone(metadata: Mapping[str, Any]) -> Described:
    """A copy for differential privacy, to which even a column's decimal places are a fact about the rows."""
    if "tables" in metadata:
        return {**metadata, "tables": {name: types_alone(one) for name, one in metadata["tables"].items()}}
    columns = {
        name: {field: value for field, value in column.items() if field in _TYPE_FIELDS}
        for name, column in metadata.get("columns", {}).items()
    }
    return {**metadata, "columns": columns}
