"""A file's bytes: their compression, and the encoding of text."""

import bz2
import codecs
import gzip
import lzma
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from sdv_nogan2.errors import InputError

STANDARD_STREAM = Path("-")
_COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
PACKINGS = (*_COMPRESSORS, ".zip")


def unpack(path: Path) -> tuple[str, bytes]:
    """The suffix of the file inside any compression, and its bytes."""
    content = sys.stdin.buffer.read() if path == STANDARD_STREAM else path.read_bytes()
    packing = path.suffix.lower()
    if packing == ".zip":
        path, content = _only_member(content)
    elif packing in _COMPRESSORS:
        path = Path(path.stem)
        content = _COMPRESSORS[packing](BytesIO(content)).read()
    return path.suffix.lower(), content


def _only_member(content: bytes) -> tuple[Path, bytes]:
    """The name and the bytes of the one file in a ZIP archive."""
    archive = ZipFile(BytesIO(content))
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"It holds the files {names}. Unpack it, and give one of them.")
    return Path(names[0]), archive.read(names[0])


@contextmanager
def open_packed(path: Path) -> Iterator[IO[bytes]]:
    """A new file, compressed as its name says."""
    packing = path.suffix.lower()
    if packing == ".zip":
        with (
            ZipFile(path, "w", ZIP_DEFLATED) as archive,
            archive.open(path.stem, "w", force_zip64=True) as file,
        ):
            yield file
    else:
        with _COMPRESSORS.get(packing, open)(path, "wb") as file:
            yield file


def as_utf_8(content: bytes, encoding: str) -> bytes:
    """The text in UTF-8, with no byte order mark. UTF-16 is known by its mark."""
    if encoding == "utf-8" and content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    try:
        text = content.decode(encoding)
        if "\0" in text:
            raise UnicodeError("it holds NUL characters")
    except (UnicodeError, LookupError) as error:
        remedy = "Give its --encoding, such as cp1252. If it is not text, unpack it or give its --format."
        raise InputError(f"It is not {encoding} text ({error}). {remedy}") from error
    return text.removeprefix("\ufeff").encode()
