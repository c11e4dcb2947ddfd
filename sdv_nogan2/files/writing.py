"""Write DataFrames as CSV, TSV, Parquet or a workbook, one chunk at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.output import check_output, whole_or_nothing
from sdv_nogan2.files.workbook import check_sheet_size, write_workbook


def write_table(frame: pd.DataFrame, path: str | Path, inputs: Iterable[str | Path | None] = ()) -> None:
    """Write a table, without its index, in the format that the suffix names."""
    write_chunks([frame], path, inputs)


def write_chunks(
    chunks: Iterable[pd.DataFrame], path: str | Path, inputs: Iterable[str | Path | None] = ()
) -> None:
    """Write frames with the same columns as one table, holding one frame in memory at a time."""
    write = _writer(path)
    with whole_or_nothing(path, inputs) as temporary:
        tables = _as_tables(chunks)
        first = next(tables, None)
        if first is None:
            raise InputError(f"There is no table to write to {path}. Give at least one chunk.")
        write(chain([first], tables), temporary)


def write_part(frame: pd.DataFrame, folder: Path, number: int, examples: Mapping[str, pd.Series]) -> None:
    """Write one file of a Parquet dataset. A retry after a crash writes it again under the same name.

    Columns of objects take their type from `examples` of their values, so that all parts share a schema.
    """
    (table,) = _as_tables([frame])
    schema = table.schema
    for position, (name, dtype) in enumerate(zip(table.column_names, frame.dtypes, strict=True)):
        if dtype == "object" and name in examples:
            (example,) = _as_tables([examples[name].to_frame(name)])
            schema = schema.set(position, example.schema.field(0))
    with whole_or_nothing(folder / f"part-{number:07}.parquet") as temporary:
        pq.write_table(_conform(table, schema), temporary)


def check_table_output(path: str | Path, inputs: Iterable[str | Path | None] = (), n_rows: int = 0) -> None:
    """`check_output`, and that the suffix names a format which holds `n_rows`."""
    if _writer(path) is write_workbook:
        check_sheet_size(n_rows, 0)
    check_output(path, inputs)


def _writer(path: str | Path) -> Callable[[Iterator[pa.Table], Path], None]:
    writers: dict[str, Callable[[Iterator[pa.Table], Path], None]] = {
        ".csv": partial(_write_delimited, separator=","),
        ".tsv": partial(_write_delimited, separator="\t"),
        ".parquet": _write_parquet,
        ".xlsx": write_workbook,
    }
    suffix = Path(path).suffix.lower()
    if suffix not in writers:
        raise InputError(f"Cannot tell what format {path} should have. End its name in {', '.join(writers)}.")
    return writers[suffix]


def _as_tables(chunks: Iterable[pd.DataFrame]) -> Iterator[pa.Table]:
    first_names = None
    for chunk in chunks:
        names = [str(name) for name in chunk.columns]
        first_names = first_names or names
        if names != first_names:
            raise InputError(f"A chunk has the columns {names}; give each the first one's, {first_names}.")
        if len(set(names)) < len(names):
            raise InputError(f"The column names {names} repeat. Give each column a name of its own.")
        frame = chunk.set_axis(names, axis="columns")
        for name in frame.columns[frame.dtypes == "object"]:
            # A column of a file has one type, and only text can hold both words and numbers.
            if pd.api.types.infer_dtype(frame[name]) in ("mixed", "mixed-integer"):
                frame[name] = frame[name].astype("string")
        yield pa.Table.from_pandas(frame, preserve_index=False)


def _write_delimited(tables: Iterator[pa.Table], path: Path, separator: str) -> None:
    with path.open("wb") as file:
        for number, table in enumerate(tables):
            columns = [_spelled_plainly(column) for column in table.columns]
            if len(columns) == 1:
                # A lone null would be an empty line, which readers skip.
                columns = [columns[0].cast(pa.string()).fill_null("")]
            options = pyarrow.csv.WriteOptions(include_header=number == 0, delimiter=separator)
            pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), file, options)


def _spelled_plainly(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Times lose their trailing zeros, and durations gain their unit."""
    if pa.types.is_duration(column.type):
        return pa.chunked_array([pa.array(column.to_pandas().astype("string"))])
    if pa.types.is_timestamp(column.type):
        zone = column.type.tz
        coarser = [pa.timestamp(unit, zone) for unit in ("s", "ms", "us")]
        for kind in coarser if zone else [pa.date32(), *coarser]:
            shortened = column.cast(kind, safe=False)
            if pc.all(pc.equal(shortened.cast(column.type, safe=False), column), min_count=0).as_py():
                return shortened
    return column


def _write_parquet(tables: Iterator[pa.Table], path: Path) -> None:
    writer = None
    has_values: set[str] = set()
    try:
        for table in tables:
            filled = {name for name in table.column_names if table[name].null_count < len(table)}
            if writer is None:
                writer = pq.ParquetWriter(path, table.schema)
            schema = _common_schema(writer.schema, has_values, table.schema, filled)
            if not schema.equals(writer.schema):
                # A file has one schema, so what is already written is copied under the wider one.
                writer.close()
                earlier = path.rename(path.with_name(f"{path.name}.earlier"))
                writer = pq.ParquetWriter(path, schema)
                with pq.ParquetFile(earlier) as source:
                    for batch in source.iter_batches():
                        writer.write_table(_conform(batch, schema))
                earlier.unlink()
            writer.write_table(_conform(table, writer.schema))
            has_values |= filled
    finally:
        if writer is not None:
            writer.close()


def _common_schema(old: pa.Schema, old_filled: set[str], new: pa.Schema, new_filled: set[str]) -> pa.Schema:
    """A schema that holds both. A column with no value has no say in its type."""
    fields = []
    for before, after in zip(old, new, strict=True):
        if after.name not in new_filled or after == before:
            fields.append(before)
        elif before.name not in old_filled:
            fields.append(after)
        else:
            try:
                both = [pa.schema([before]), pa.schema([after])]
                fields.append(pa.unify_schemas(both, promote_options="permissive").field(0))
            except pa.ArrowException as error:
                raise InputError(
                    f"Column {before.name!r} is {before.type} in one chunk and {after.type} in another. "
                    "Give it one dtype, or write CSV."
                ) from error
    return pa.schema(fields, new.metadata)


def _conform(table: pa.Table | pa.RecordBatch, schema: pa.Schema) -> pa.Table:
    columns = [
        pa.nulls(len(column), field.type) if column.null_count == len(column) else column.cast(field.type)
        for column, field in zip(table.columns, schema, strict=True)
    ]
    return pa.table(columns, schema=schema)
