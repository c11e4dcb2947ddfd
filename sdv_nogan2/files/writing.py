"""Write DataFrames as CSV, TSV, Parquet or a workbook, one chunk at a time."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather, parquet

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.formats import COMPRESSORS, STANDARD_STREAM
from sdv_nogan2.files.output import check_output, whole_or_nothing
from sdv_nogan2.files.workbook import check_sheet_size, write_workbook
from sdv_nogan2.spelling.table import Spelling

Inputs = Iterable[str | Path | None]
_TEXT_ENDINGS = [suffix + packing for suffix in (".csv", ".tsv") for packing in ("", *COMPRESSORS)]
_ONLY_AS_TEXT = ("mixed", "mixed-integer", "interval", "period")
_BATCH_ROWS = 2**16


def write_table(
    frame: pd.DataFrame, path: str | Path, inputs: Inputs = (), spelling: Spelling | None = None
) -> None:
    """Write a table, without its index, in the format that the suffix names. "-" is CSV on standard output."""
    write_chunks([frame], path, inputs, spelling)


def write_chunks(
    chunks: Iterable[pd.DataFrame], path: str | Path, inputs: Inputs = (), spelling: Spelling | None = None
) -> int:
    """Write frames with the same columns as one table, holding one frame in memory at a time. Counts the rows."""
    ending, n_rows = _ending(path), 0

    def counted() -> Iterator[pa.Table]:
        nonlocal n_rows
        for table in as_tables(chunks):
            n_rows += len(table)
            yield table

    with whole_or_nothing(path, inputs) as temporary:
        if (first := next(rest := counted(), None)) is None:
            raise InputError(f"There is no table to write to {path}. Give at least one chunk.")
        tables = chain([first], rest)
        if ending in _TEXT_ENDINGS:
            _write_delimited(tables, temporary, ending, spelling or Spelling())
        elif ending == ".xlsx":
            write_workbook({"Sheet": tables}, temporary)
        else:
            _write_parquet(tables, temporary)
    return n_rows


def write_part(frame: pd.DataFrame, folder: Path, number: int, examples: Mapping[str, pd.Series]) -> None:
    """Write one file of a Parquet dataset. A retry after a crash writes it again under the same name.

    Columns of objects take their type from `examples` of their values, so that all parts share a schema.
    """
    (table,) = as_tables([frame])
    schema = table.schema
    for position, (name, dtype) in enumerate(zip(table.column_names, frame.dtypes, strict=True)):
        if dtype == "object" and name in examples:
            (example,) = as_tables([examples[name].to_frame(name)])
            schema = schema.set(position, example.schema.field(0))
    with whole_or_nothing(folder / f"part-{number:07}.parquet") as temporary:
        parquet.write_table(_conform(table, schema), temporary)


def check_table_output(path: str | Path, inputs: Inputs = (), n_rows: int = 0) -> None:
    """`check_output`, and that the suffix names a format which holds `n_rows`."""
    if _ending(path) == ".xlsx":
        check_sheet_size(n_rows, 0)
    check_output(path, inputs)


def ending_of(path: str | Path) -> str | None:
    """The format that a path names, if it is one that can be written."""
    name = ".csv" if Path(path) == STANDARD_STREAM else Path(path).name.lower()
    return next((ending for ending in (*_TEXT_ENDINGS, ".parquet", ".xlsx") if name.endswith(ending)), None)


def _ending(path: str | Path) -> str:
    if ending := ending_of(path):
        return ending
    raise InputError(f"{path} names no format. End its name in .csv, .csv.gz, .tsv, .parquet or .xlsx.")


def as_tables(chunks: Iterable[pd.DataFrame]) -> Iterator[pa.Table]:
    first_names = None
    for chunk in chunks:
        names = [str(name) for name in chunk.columns]
        first_names = first_names or names
        if names != first_names:
            raise InputError(f"A chunk has the columns {names}; give each the first one's, {first_names}.")
        if len(set(names)) < len(names):
            raise InputError(f"The column names {names} repeat. Give each column a name of its own.")
        frame = chunk.set_axis(names, axis="columns")
        for name, column in frame.items():
            # A column of a file has one type, and only text can hold bands, or both words and numbers.
            if pd.api.types.infer_dtype(getattr(column.dtype, "categories", column)) in _ONLY_AS_TEXT:
                frame[name] = column.astype(object).astype("string")
        yield pa.Table.from_pandas(frame, preserve_index=False)


def _write_delimited(tables: Iterator[pa.Table], path: Path, ending: str, spelling: Spelling) -> None:
    separator = "\t" if ending.startswith(".tsv") else spelling.separator
    with COMPRESSORS.get(path.suffix.lower(), open)(path, "wb") as file:
        for number, table in enumerate(tables):
            if number == 0:
                file.write(_as_lines([pa.array([name]) for name in table.column_names], separator))
            for batch in table.to_batches(_BATCH_ROWS):
                file.write(_as_lines(map(spelling.write, batch.column_names, batch.columns), separator))


def _as_lines(columns: Iterable[pa.Array], separator: str) -> pa.Buffer:
    """Arrow's own writer would put quotes around every spelled number and date."""
    fields, marks = [], f'"\r\n\t;|#{separator}'.encode()
    for cells in columns:
        content = bytes(cells.buffers()[2] or b"")
        if found := "".join(rf"\x{mark:02x}" for mark in marks if mark in content):
            quoted = pc.binary_join_element_wise('"', '"', pc.replace_substring(cells, '"', '""'))
            cells = pc.if_else(pc.match_substring_regex(cells, f"[{found}]"), quoted, cells)
        fields.append(cells)
    rows = pc.binary_join_element_wise(*fields, separator)
    # A lone null would be an empty line, which readers skip.
    lines = pc.binary_join_element_wise(pc.if_else(pc.equal(rows, ""), '""', rows), "", "\n")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()


def _write_parquet(tables: Iterator[pa.Table], path: Path) -> None:
    """A file has one schema, which only the last chunk settles, so the chunks wait on disk."""
    waiting, filled = [], pa.schema([])
    for number, table in enumerate(tables):
        waiting.append(path.with_name(f"{number}.arrow"))
        feather.write_feather(table, waiting[-1])
        # A column with no value has no say in its type.
        fields = [field for field in table.schema if table[field.name].null_count < len(table)]
        try:
            filled = pa.unify_schemas([filled, pa.schema(fields)], promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"The chunks differ ({error}). Give each column one dtype.") from error
    known = dict(zip(filled.names, filled, strict=True))
    schema = pa.schema([known.get(field.name, field) for field in table.schema], table.schema.metadata)
    with parquet.ParquetWriter(path, schema) as writer:
        for chunk in waiting:
            writer.write_table(_conform(feather.read_table(chunk, memory_map=False), schema))
            chunk.unlink()


def _conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    columns = [
        pa.nulls(len(column), field.type) if column.null_count == len(column) else column.cast(field.type)
        for column, field in zip(table.columns, schema, strict=True)
    ]
    return pa.table(columns, schema=schema)
