"""Write DataFrames as CSV, TSV, Parquet or a workbook, one chunk at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather, parquet

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.formats import COMPRESSORS, STANDARD_STREAM
from sdv_nogan2.files.output import Inputs, check_output, whole_or_nothing
from sdv_nogan2.files.spelling.table import Spelling
from sdv_nogan2.files.workbook import Append, check_sheet_size, workbook_writer

_TEXT_ENDINGS = [suffix + packing for suffix in (".csv", ".tsv") for packing in ("", *COMPRESSORS)]
_ONLY_AS_TEXT = ("mixed", "mixed-integer", "interval", "period")


def write_table(
    frame: pd.DataFrame, path: str | Path, inputs: Inputs = (), spelling: Spelling | None = None
) -> None:
    """Write a table, without its index, in the format that the suffix names. "-" is CSV on standard output."""
    write_chunks([frame], path, inputs, spelling)


def write_chunks(
    chunks: Iterable[pd.DataFrame], path: str | Path, inputs: Inputs = (), spelling: Spelling | None = None
) -> int:
    """Write frames with the same columns as one table, holding one frame in memory at a time. Counts the rows."""
    check_table_output(path)
    with whole_or_nothing(path, inputs) as temporary:
        named = ({"Sheet": chunk} for chunk in chunks)
        n_rows = write_named(named, {"Sheet": temporary}, {"Sheet": spelling or Spelling()})
        if not n_rows:
            raise InputError(f"There is no table to write to {path}. Give at least one chunk.")
    return n_rows["Sheet"]


def write_named(
    chunks: Iterable[Mapping[str, pd.DataFrame]], files: Mapping[str, Path], spellings: Mapping[str, Spelling]
) -> dict[str, int]:
    """Append each frame to its table's file, and count each table's rows. Tables may share a workbook."""
    writers: dict[Path, Append] = {}
    columns: dict[str, list[str]] = {}
    n_rows: Counter[str] = Counter()
    with ExitStack() as stack:
        for name, frame in (item for chunk in chunks for item in chunk.items()):
            table = _as_table(frame)
            expected = columns.setdefault(name, table.column_names)
            if table.column_names != expected:
                raise InputError(
                    f"A chunk has the columns {table.column_names}; give the first one's, {expected}."
                )
            path = files[name]
            if path not in writers:
                writers[path] = stack.enter_context(_writer(path, spellings.get(name, Spelling())))
            writers[path](name, table)
            n_rows[name] += len(table)
    return dict(n_rows)


def _writer(path: Path, spelling: Spelling) -> AbstractContextManager[Append]:
    """For the format that the path names."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return workbook_writer(path)
    if suffix == ".parquet":
        return _parquet_writer(path)
    return _text_writer(path, spelling)


def write_part(frame: pd.DataFrame, folder: Path, number: int, examples: Mapping[str, pd.Series]) -> None:
    """One file of a Parquet dataset. All share a schema, since objects take their type from `examples`."""
    table = _as_table(frame)
    schema = table.schema
    for position, (name, dtype) in enumerate(zip(table.column_names, frame.dtypes, strict=True)):
        if dtype == "object" and name in examples:
            schema = schema.set(position, _as_table(examples[name].to_frame(name)).field(0))
    with whole_or_nothing(folder / f"part-{number:07}.parquet") as temporary:
        parquet.write_table(table.cast(schema), temporary)


def check_table_output(path: str | Path, inputs: Inputs = (), n_rows: int = 0) -> None:
    """`check_output`, and that the suffix names a format which holds `n_rows`."""
    ending = ending_of(path)
    if ending is None:
        raise InputError(f"{path} names no format. End its name in .csv, .csv.gz, .tsv, .parquet or .xlsx.")
    if ending == ".xlsx":
        check_sheet_size(n_rows)
    check_output(path, inputs)


def ending_of(path: str | Path) -> str | None:
    """The format that a path names, if it is one that can be written."""
    name = ".csv" if Path(path) == STANDARD_STREAM else Path(path).name.lower()
    return next((ending for ending in (*_TEXT_ENDINGS, ".parquet", ".xlsx") if name.endswith(ending)), None)


def _as_table(frame: pd.DataFrame) -> pa.Table:
    frame = frame.set_axis([str(name) for name in frame.columns], axis="columns")
    if frame.columns.has_duplicates:
        raise InputError(f"The column names {list(frame)} repeat. Give each column a name of its own.")
    for name, column in frame.items():
        # A column of a file has one type, and only text can hold bands, or both words and numbers.
        if pd.api.types.infer_dtype(getattr(column.dtype, "categories", column)) in _ONLY_AS_TEXT:
            frame[name] = column.astype(object).astype("string")
    return pa.Table.from_pandas(frame, preserve_index=False)


@contextmanager
def _text_writer(path: Path, spelling: Spelling) -> Iterator[Append]:
    separator = "\t" if str(ending_of(path)).startswith(".tsv") else spelling.separator

    def append(_: str, table: pa.Table) -> None:
        if file.tell() == 0:
            file.write(_as_lines(map(spelling.header, table.column_names), separator))
        for batch in table.to_batches(2**16):
            file.write(_as_lines(map(spelling.write, batch.column_names, batch.columns), separator))

    with COMPRESSORS.get(path.suffix.lower(), open)(path, "wb") as file:
        yield append


def _as_lines(columns: Iterable[pa.Array], separator: str) -> pa.Buffer:
    """Columns of text as lines of CSV. Arrow's own writer would put quotes around every spelled number and date."""
    fields = [_quoted_where_needed(cells, separator) for cells in columns]
    rows = pc.binary_join_element_wise(*fields, separator)
    # A lone null would be an empty line, which readers skip.
    lines = pc.binary_join_element_wise(pc.if_else(pc.equal(rows, ""), '""', rows), "", "\n")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()


def _quoted_where_needed(cells: pa.Array, separator: str) -> pa.Array:
    """With quotes round each cell that holds a quote, a line break, or what a reader could take for a separator."""
    characters = bytes(cells.buffers()[2] or b"")
    found = [mark for mark in f'"\r\n\t;|#{separator}'.encode() if mark in characters]
    if not found:
        return cells
    regex = "[" + "".join(rf"\x{mark:02x}" for mark in found) + "]"
    # The last argument is what joins the others.
    quoted = pc.binary_join_element_wise('"', '"', pc.replace_substring(cells, '"', '""'))
    return pc.if_else(pc.match_substring_regex(cells, regex), quoted, cells)


@contextmanager
def _parquet_writer(path: Path) -> Iterator[Append]:
    """A file has one schema, which only the last chunk settles, so the chunks wait on disk."""
    waiting: dict[Path, pa.Schema] = {}

    def append(_: str, table: pa.Table) -> None:
        chunk = Path(f"{path}.{len(waiting)}")
        waiting[chunk] = table.schema
        feather.write_feather(table, chunk)

    yield append
    try:
        schema = pa.unify_schemas(list(waiting.values()), promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"The chunks differ ({error}). Give each column one dtype.") from error
    with parquet.ParquetWriter(path, schema) as writer:
        for chunk in waiting:
            writer.write_table(feather.read_table(chunk, memory_map=False).cast(schema))
            chunk.unlink()
