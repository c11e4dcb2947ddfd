"""Write numbers as some text spelled them: the marks, the places, the unit and the sign."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def learn(examples: Sequence[str], decimal: str) -> dict[str, Any]:
    """The arguments under which `write` writes numbers as these are written."""
    whole, fraction = rf"([0-9]+(?:([^\w{decimal}])[0-9]+)*)?", rf"(?:[{decimal}]([0-9]+))?"
    pattern = re.compile(rf"(\D*?)(?=[{decimal}]?[0-9]){whole}{fraction}(?:([eE])[-+]?[0-9]+)?(\D*)")
    parts = [match.groups("") for match in map(pattern.fullmatch, examples) if match]
    around: dict[bool, tuple[str, str]] = {}
    for before, *_, after in parts:
        around.setdefault(bool(re.search("[-−(]", before + after)), (before, after))
    positive = around.get(False, ("", ""))
    exponent = min((part[4] for part in parts), default="")  # only if every number has one
    return {
        "decimal": decimal,
        "places": min((len(part[3]) for part in parts if exponent or not part[4]), default=0),
        "exponent": exponent,
        "group": max((part[2] for part in parts), default=""),
        "around": [*positive, *around.get(True, ("-" + positive[0].lstrip("+"), positive[1]))],
    }


def write(
    values: pa.Array,
    decimal: str = ".",
    places: int = 0,
    group: str = "",
    around: Sequence[str] = ("", "", "-", ""),
    exponent: str = "",
) -> pa.Array:
    """Text with at least `places` decimals or, before an `exponent` of "e" or "E", just so many.

    `around` goes before and after a positive, then a negative number.
    """
    encoded = values.dictionary_encode()
    if exponent:
        text = pa.array([f"{one:.{places}{exponent}}" for one in encoded.dictionary.to_pylist()], pa.string())
    else:
        text = _in_full(encoded.dictionary, places)
    text = pc.replace_substring(text, ".", "_") if group else text
    while group and pc.any(pc.match_substring_regex(text, r"^-?\d{4}")).as_py():
        text = pc.replace_substring_regex(text, r"^(-?\d+)(\d{3})", rf"\1{group}\2")
    text = pc.replace_substring(text, "_" if group else ".", decimal)
    digits = pc.utf8_ltrim(text, "-")
    positive, negative = (pc.binary_join_element_wise(*around[at : at + 2], digits) for at in (0, 2))
    return pc.if_else(pc.starts_with(text, "-"), negative, positive).take(encoded.indices)


def _in_full(values: pa.Array, places: int) -> pa.Array:
    text = values.cast(pa.string())
    # Arrow turns to exponents at eleven digits, which ordinary amounts reach.
    if pc.match_substring(text, "e").true_count:
        is_short = pc.match_substring_regex(text, r"e(\+1\d|-\d)$")
        in_full = [
            np.format_float_positional(float(one), trim="-") for one in text.filter(is_short).to_pylist()
        ]
        text = pc.replace_with_mask(text, is_short, pa.array(in_full, pa.string()))
    if places:
        text = pc.replace_substring_regex(text, r"^(-?\d+)(?:\.(\d+))?$", rf"\1.\2{'0' * places}")
        text = pc.replace_substring_regex(text, rf"(\.\d{{{places}}}\d*?)0*$", r"\1")
    return text
