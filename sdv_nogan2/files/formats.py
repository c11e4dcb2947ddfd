"""What a file's name says of its format and its compression."""

import bz2
import gzip
import lzma
import sys
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from sdv_nogan2.errors import InputError

STANDARD_STREAM = Path("-")
COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
PARQUET = (".parquet", ".pq")
JSON_LINES = (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_NOT_TAKEN = """.7z .accdb .arff .avro .db .dbf .doc .docx .duckdb .geojson .h5 .hdf5 .htm .html .json .lz4 .mat
.mdb .npy .npz .numbers .orc .pdf .pickle .pkl .rar .rda .rdata .rds .sav .sql .sqlite .tar .tgz .xml .yaml .zst"""


def is_parquet(path: Path) -> bool:
    """Whether the path names Parquet that can be read in place, and so in part."""
    return path.is_dir() or path.suffix.lower() in PARQUET


def unpack(path: Path, named_format: str | None) -> tuple[str, bytes]:
    """The suffix of the table's format, and its bytes with any compression undone."""
    content = sys.stdin.buffer.read() if path == STANDARD_STREAM else path.read_bytes()
    packing = path.suffix.lower()
    if packing == ".zip":
        path, content = _only_member(content)
    elif packing in COMPRESSORS:
        path = Path(path.stem)
        content = COMPRESSORS[packing](BytesIO(content)).read()
    suffix = path.suffix.lower()
    if named_format:
        suffix = "." + named_format.lstrip(".").lower()
    if suffix in _NOT_TAKEN.split():
        raise InputError(f"The format {suffix} is not supported. Save it as CSV, or name its real --format.")
    return suffix, content


def _only_member(content: bytes) -> tuple[Path, bytes]:
    """The name and the bytes of the one file in a ZIP archive."""
    archive = ZipFile(BytesIO(content))
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"It holds the files {names}. Unpack it, and give one of them.")
    return Path(names[0]), archive.read(names[0])
