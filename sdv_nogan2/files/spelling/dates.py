"""Write dates as some text spelled them, down to what a strftime pattern cannot say: case and padding."""

import re
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.common.datetimes import OFFSET_REGEX, parse, patterns_of

Pieces = Sequence[Sequence[str]]
"""Each directive or literal of a pattern, with the shape of its text, such as ("%b", "AAA") or ("%d", "0")."""

_DIRECTIVES = {
    **dict.fromkeys("dmyHIMS", r"\d\d?"),
    **dict.fromkeys("aAbBpZ", "[A-Za-z]+"),
    "Y": r"\d{4}",
    "j": r"\d{3}",
    "f": r"\d+",
    "z": OFFSET_REGEX,
}


def learn(texts: pd.Series, stamps: pd.Series, patterns: Sequence[str] = ()) -> Pieces | None:
    """The spelling under which the texts are these timestamps, if they share one. `patterns` are tried first."""
    # Patterns are found with strptime, which wants the minutes of an offset such as PostgreSQL's +00.
    first = re.sub(r"(:[\d.]+[-+]\d\d)$", r"\g<1>00", texts.iloc[0])
    for pattern in [*patterns, *patterns_of(first)]:
        pieces = re.findall("%.|[^%]+", pattern)
        regex = "".join(f"({_regex_of(piece)})" for piece in pieces)
        parts = texts.str.extract(f"^{regex}$")
        if parts.notna().all(axis=None) and parse(texts, pattern).tolist() == stamps.tolist():
            return [(piece, _shape(piece, parts[number])) for number, piece in enumerate(pieces)]
    return None


def _regex_of(piece: str) -> str:
    if piece.startswith("%"):
        return _DIRECTIVES.get(piece[1], ".*?")
    return re.escape(piece)


def _shape(piece: str, texts: pd.Series) -> str:
    """One of a piece's texts, with 0 for each digit and, but in an offset, A or a for each letter."""
    # The longest fraction shows the precision, and the shortest of any other number the padding.
    example = max(texts, key=len) if piece == "%f" else min(texts, key=len)
    shape = re.sub(r"\d", "0", example)
    if piece == "%z":
        return shape
    return re.sub("[a-z]", "a", re.sub("[A-Z]", "A", shape))


def write(stamps: pa.Array, pieces: Pieces | None) -> pa.Array:
    """Timestamps as text, in the spelling that `learn` found, or else in ISO 8601."""
    if pieces is None:
        return _as_iso(stamps)
    encoded = stamps.dictionary_encode()
    parts = [_write_piece(encoded.dictionary, *piece) for piece in pieces]
    return pc.binary_join_element_wise(*parts, "").take(encoded.indices)


def _as_iso(stamps: pa.Array) -> pa.Array:
    """No finer than the values need."""
    kinds = [pa.timestamp(unit, stamps.type.tz) for unit in ("s", "ms", "us")]
    if not stamps.type.tz:
        kinds.insert(0, pa.date32())
    for kind in kinds:
        shortened = stamps.cast(kind, safe=False)
        if shortened.cast(stamps.type, safe=False).equals(stamps):
            return shortened.cast(pa.string())
    return stamps.cast(pa.string())


def _write_piece(stamps: pa.Array, piece: str, shape: str) -> pa.Array | str:
    if piece[0] != "%":
        return piece
    if piece == "%z" and shape.isalpha() and stamps.type.tz == "UTC":
        return shape
    if piece == "%f":
        # Arrow has no %f: its %S goes on to the fraction.
        fraction = pc.utf8_slice_codeunits(pc.strftime(stamps, "%S"), 3, 3 + len(shape))
        return pc.utf8_rpad(fraction, len(shape), "0")
    text = pc.strftime(stamps, "%Ez" if piece == "%z" and ":" in shape else piece)
    if piece == "%S":
        text = pc.utf8_slice_codeunits(text, 0, 2)
    if shape in ("0", "+00", "-00"):
        # A number with no padding, or an offset with no minutes.
        return pc.replace_substring_regex(text, r"^0(.)$|^([-+]..)00$", r"\1\2")
    if shape.isupper():
        return pc.utf8_upper(text)
    if shape.islower():
        return pc.utf8_lower(text)
    return text
