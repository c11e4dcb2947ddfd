"""Checking the real data and its metadata once, so that a mistake is not found by every synthesizer in turn."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation.foreign_code import contained
from sdv_nogan2.evaluation.inputs.encoding import as_numbers
from sdv_nogan2.evaluation.inputs.schema import TableMetadata, as_dict, checked_table, single_table
from sdv_nogan2.model.related.detection import detect_tables
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.sdv_versions import detect_metadata


def checked_data(data: Any, metadata: Any) -> tuple[Tables, Any]:
    """The tables by name, and SDV `Metadata` that fits them, which is detected if None is given."""
    with contained(0):
        if isinstance(data, Mapping) and len(data) > 1:
            tables, content = _several_tables(data, metadata)
        else:
            tables, content = _one_table(data, metadata)
        tables = {name: _with_plain_numbers(frame, content["tables"][name]) for name, frame in tables.items()}
        return tables, _validated(content, tables)


def _one_table(data: Any, metadata: Any) -> tuple[Tables, dict[str, Any]]:
    frame = checked_table(data, "real")
    if metadata is None:
        metadata = detect_metadata(frame)
    name, table = single_table(metadata)
    return {name: frame}, {"tables": {name: table}}


def _several_tables(data: Mapping[str, Any], metadata: Any) -> tuple[Tables, dict[str, Any]]:
    tables = {name: checked_table(frame, repr(name)) for name, frame in data.items()}
    if metadata is None:
        metadata = detect_tables(tables)
    content = as_dict(metadata)
    if tables.keys() != content["tables"].keys():
        raise InputError(
            f"The data has the tables {list(tables)}, and the metadata {list(content['tables'])}. "
            "Give both the same ones."
        )
    return tables, content


def _with_plain_numbers(frame: pd.DataFrame, table: TableMetadata) -> pd.DataFrame:
    """Numerical columns of decimals and durations as floats, since SDV's own synthesizers refuse them."""
    columns = table.get("columns", {})
    frame = frame.copy(deep=False)
    for name, values in frame.items():
        is_numerical = columns.get(name, {}).get("sdtype") == "numerical"
        if is_numerical and pd.api.types.infer_dtype(values) in ("decimal", "timedelta64"):
            frame[name] = as_numbers(values, "real")
    return frame


def _validated(content: dict[str, Any], tables: Tables) -> Any:
    from sdv.errors import InvalidDataError
    from sdv.metadata import Metadata
    from sdv.metadata.errors import InvalidMetadataError

    try:
        metadata = Metadata.load_from_dict(content)
        metadata.validate()
        for link in Schema.read(content).links:
            if link.primary_key in tables[link.parent] and link.foreign_key in tables[link.child]:
                link.rows(tables)  # names an orphan and its remedy, as a fit would
        metadata.validate_data(tables)
    except (InvalidDataError, InvalidMetadataError) as error:
        raise InputError(f"Correct the metadata or the table. {error}") from error
    return metadata
