"""Tables on disk: read as people save them, written whole or not at all."""

# ruff: noqa: F401
from sdv_nogan2.files.formats import is_parquet
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.output import check_output, whole_or_nothing
from sdv_nogan2.files.reading import joined_name, read_table
from sdv_nogan2.files.spelling.table import Spelling
from sdv_nogan2.files.table_sets import TableFile, check_set_output, file_in, find_tables, write_set
from sdv_nogan2.files.typed import count_parquet_rows
from sdv_nogan2.files.writing import check_table_output, ending_of, write_chunks, write_part, write_table
