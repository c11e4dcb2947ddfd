"""Tables on disk: read as people save them, written whole or not at all. Each format is in `formats/`."""

# ruff: noqa: F401
from sdv_nogan2.files.formats.parquet import count_parquet_rows, is_parquet, write_part
from sdv_nogan2.files.formats.registry import ending_of
from sdv_nogan2.files.grid import joined_name
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.output import check_output, whole_or_nothing
from sdv_nogan2.files.reading import read_table
from sdv_nogan2.files.spelling.table import Spelling
from sdv_nogan2.files.table_sets import TableFile, check_set_output, file_in, find_tables, write_set
from sdv_nogan2.files.writing import check_table_output, write_chunks, write_table
