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
        fields = [
            _DIRECTIVES.get(piece[1], ".*?") if piece[0] == "%" else re.escape(piece) for piece in pieces
        ]
        parts = texts.str.extract(f"^({')('.join(fields)})$")
        if parts.notna().all(axis=None) and parse(texts, pattern).tolist() == stamps.tolist():
            return [(piece, _shape(piece, parts[number])) for number, piece in enumerate(pieces)]
    return None


def _shape(piece: str, texts: pd.Series) -> str:
    # The longest fraction shows the precision, and the shortest of any other number the padding.
    example = re.sub(r"\d", "0", (max if piece == "%f" else min)(texts, key=len))
    return example if piece == "%z" else re.sub("[a-z]", "a", re.sub("[A-Z]", "A", example))


def write(stamps: pa.Array, pieces: Pieces | None) -> pa.Array:
    """Without `pieces`, in ISO 8601 and no finer than the values need."""
    if pieces is None:
        coarser = [pa.timestamp(unit, stamps.type.tz) for unit in ("s", "ms", "us")]
        for kind in coarser if stamps.type.tz else [pa.date32(), *coarser]:
            shortened = stamps.cast(kind, safe=False)
            if shortened.cast(stamps.type, safe=False).equals(stamps):
                return shortened.cast(pa.string())
        return stamps.cast(pa.string())
    encoded = stamps.dictionary_encode()
    parts = [_write_piece(encoded.dictionary, *piece) for piece in pieces]
    return pc.binary_join_element_wise(*parts, "").take(encoded.indices)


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
        return pc.replace_substring_regex(text, r"^0(.)$|^([-+]..)00$", r"\1\2")
    return pc.utf8_upper(text) if shape.isupper() else pc.utf8_lower(text) if shape.islower() else text
