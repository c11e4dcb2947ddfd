"""Every format, by its suffix."""

from pathlib import Path

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.formats import delimited, feather, json_lines, parquet, sas, spss, stata, workbook
from sdv_nogan2.files.formats.interface import Format
from sdv_nogan2.files.formats.statistical.writing import check_size
from sdv_nogan2.files.packing import PACKINGS, STANDARD_STREAM

FORMATS = {
    ".csv": Format(delimited.read, delimited.writer, is_text=True),
    ".tsv": Format(delimited.read, delimited.tab_writer, is_text=True),
    **dict.fromkeys([".jsonl", ".ndjson"], Format(json_lines.read, json_lines.writer, is_text=True)),
    **dict.fromkeys(parquet.SUFFIXES, Format(parquet.read, parquet.writer)),
    **dict.fromkeys([".feather", ".arrow"], Format(feather.read, feather.writer)),
    **dict.fromkeys(workbook.SUFFIXES, Format(workbook.read)),
    ".xlsx": Format(workbook.read, workbook.writer, check_size=workbook.check_sheet_size),
    ".dta": Format(stata.read, stata.writer, check_size=check_size),
    **dict.fromkeys([".sav", ".zsav"], Format(spss.read, spss.writer, check_size=check_size)),
    ".sas7bdat": Format(sas.read_data_set, sas.data_set_writer, check_size=check_size),
    ".xpt": Format(sas.read_transport, sas.transport_writer, check_size=check_size),
}
WRITTEN = [suffix for suffix, one in FORMATS.items() if one.writer]

_NOT_TAKEN = """.7z .accdb .arff .avro .db .dbf .doc .docx .duckdb .geojson .h5 .hdf5 .htm .html .json .lz4 .mat
.mdb .npy .npz .numbers .orc .pdf .pickle .pkl .por .rar .rda .rdata .rds .sas7bcat .sql .sqlite .tar .tgz .xml
.yaml .zst"""


def format_to_read(suffix: str) -> Format:
    """Delimited text goes under so many names that it is the format of any unknown one."""
    if suffix in _NOT_TAKEN.split():
        raise InputError(f"The format {suffix} is not supported. Save it as CSV, or name its real --format.")
    return FORMATS.get(suffix, FORMATS[".csv"])


def format_to_write(path: str | Path) -> Format:
    ending = ending_of(path)
    if ending is None:
        raise InputError(
            f"{path} names no format that can be written. End its name in {', '.join(WRITTEN)}, or, to "
            "compress text, in such as .csv.gz."
        )
    return FORMATS["." + ending.split(".")[1]]


def ending_of(path: str | Path) -> str | None:
    """The format and the compression that a path names, if they can be written."""
    name = ".csv" if Path(path) == STANDARD_STREAM else Path(path).name.lower()
    packed = [suffix + packing for suffix in WRITTEN if FORMATS[suffix].is_text for packing in PACKINGS]
    return next((ending for ending in [*WRITTEN, *packed] if name.endswith(ending)), None)
