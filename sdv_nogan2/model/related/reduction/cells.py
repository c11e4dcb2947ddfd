"""Cells that the model cannot read: binary values, and JSON that is held as Python's lists and dicts."""

import hashlib
import json
from dataclasses import dataclass

import pandas as pd

_LONGEST_BLOB = 1024
_CODE_BYTES = 16
_SIGNATURES = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF89a", b"%PDF-", b"PK\x03\x04")


def holds_bytes(values: pd.Series) -> bool:
    return _first_is(values, (bytes, bytearray, memoryview))


def holds_documents(values: pd.Series) -> bool:
    return _first_is(values, (dict, list))


def holds_text(values: pd.Series) -> bool:
    return values.dtype.kind in "OU" and pd.api.types.infer_dtype(values.astype(object)) == "string"


def _first_is(values: pd.Series, types: tuple[type, ...]) -> bool:
    return values.dtype == object and any(isinstance(cell, types) for cell in values.dropna().head(100))


def readable(frame: pd.DataFrame) -> pd.DataFrame:
    """With a digest in place of each binary value, and JSON in place of lists and dicts."""
    frame = frame.copy(deep=False)
    for place, (_, values) in enumerate(list(frame.items())):
        frame.isetitem(place, _as_text(values))
    return frame


def _as_text(values: pd.Series) -> pd.Series:
    if holds_bytes(values):
        return values.map(_digest, na_action="ignore")
    if holds_documents(values):
        return values.map(lambda cell: json.dumps(cell, default=str), na_action="ignore")
    return values


def _digest(cell: object) -> str:
    content = bytes(cell) if isinstance(cell, bytes | bytearray | memoryview) else str(cell).encode()
    return hashlib.shake_128(content).hexdigest(_CODE_BYTES)


@dataclass(frozen=True)
class RandomBytes:
    """Turns each made-up code into bytes that look random."""

    column: str
    length: int
    signature: bytes = b""  # of a file format, which every real value begins with

    @classmethod
    def learn(cls, real: pd.Series) -> "RandomBytes":
        """As long as the real values, where all are alike, as binary keys are. Otherwise, roughly."""
        lengths = real.dropna().map(lambda cell: len(cell) if hasattr(cell, "__len__") else 1)
        length = int(lengths.median())
        if lengths.nunique() > 1:
            length = 1 << max(length.bit_length() - 1, 0)
        openings = {
            bytes(cell[:8]) for cell in real.dropna() if isinstance(cell, bytes | bytearray | memoryview)
        }
        shared = (one for one in _SIGNATURES if all(opening.startswith(one) for opening in openings))
        return cls(str(real.name), min(length, _LONGEST_BLOB), next(shared, b""))

    def apply(self, frame: pd.DataFrame) -> pd.Series:
        codes = frame[self.column].astype(object)
        length = max(self.length - len(self.signature), 0)
        return codes.map(
            lambda code: self.signature + hashlib.shake_128(str(code).encode()).digest(length), "ignore"
        )


@dataclass(frozen=True)
class ParsedDocuments:
    """Turns JSON back into lists and dicts."""

    column: str

    def apply(self, frame: pd.DataFrame) -> pd.Series:
        return frame[self.column].astype(object).map(json.loads, "ignore")
