"""Tables on disk: read as people save them, written whole or not at all."""

from sdv_nogan2.files.formats import is_parquet
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.output import check_output, whole_or_nothing
from sdv_nogan2.files.reading import joined_name, read_table
from sdv_nogan2.files.table_sets import TableFile, find_tables
from sdv_nogan2.files.typed import count_parquet_rows
from sdv_nogan2.files.writing import check_table_output, ending_of, write_chunks, write_part, write_table
from sdv_nogan2.files.writing_sets import check_set_output, file_in, write_set
from sdv_nogan2.spelling.table import Spelling

__all__ = [
    "ReadOptions",
    "Spelling",
    "TableFile",
    "check_output",
    "check_set_output",
    "check_table_output",
    "count_parquet_rows",
    "ending_of",
    "file_in",
    "find_tables",
    "is_parquet",
    "joined_name",
    "read_table",
    "whole_or_nothing",
    "write_chunks",
    "write_part",
    "write_set",
    "write_table",
]
