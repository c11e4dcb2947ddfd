"""Write numbers as some text spelled them: the marks, the places, the unit and the sign."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def learn(examples: Sequence[str], decimal: str) -> dict[str, Any]:
    """The arguments under which `write` writes numbers as these are written."""
    pattern = re.compile(
        rf"(?P<before>\D*?)(?=[{decimal}]?[0-9])"
        rf"(?:[0-9]+(?:(?P<group>[^\w{decimal}])[0-9]+)*)?"
        rf"(?:[{decimal}](?P<fraction>[0-9]+))?"
        r"(?:(?P<exponent>[eE])[-+]?[0-9]+)?"
        r"(?P<after>\D*)"
    )
    parts = [match.groupdict("") for match in map(pattern.fullmatch, examples) if match]
    exponent = min((part["exponent"] for part in parts), default="")  # only if every number has one
    fractions = [part["fraction"] for part in parts if exponent or not part["exponent"]]
    return {
        "decimal": decimal,
        "places": min(map(len, fractions), default=0),
        "exponent": exponent,
        "group": max((part["group"] for part in parts), default=""),
        "around": _around(parts),
    }


def _around(parts: list[dict[str, str]]) -> list[str]:
    """What stands before and after the first positive number, and then the first negative one."""
    positives = []
    negatives = []
    for part in parts:
        affixes = [part["before"], part["after"]]
        if re.search("[-−(]", "".join(affixes)):
            negatives.append(affixes)
        else:
            positives.append(affixes)
    before, after = positives[0] if positives else ["", ""]
    negative = negatives[0] if negatives else ["-" + before.lstrip("+"), after]
    return [before, after, *negative]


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
    text = _with_marks(text, decimal, group)
    digits = pc.utf8_ltrim(text, "-")
    # The last argument is what joins the others.
    positive = pc.binary_join_element_wise(around[0], around[1], digits)
    negative = pc.binary_join_element_wise(around[2], around[3], digits)
    return pc.if_else(pc.starts_with(text, "-"), negative, positive).take(encoded.indices)


def _with_marks(text: pa.Array, decimal: str, group: str) -> pa.Array:
    """Plain numbers with this decimal mark, and with `group`, if there is one, between the thousands."""
    if not group:
        return pc.replace_substring(text, ".", decimal)
    # The point is set aside, since it may be the mark of the thousands.
    text = pc.replace_substring(text, ".", "_")
    while pc.any(pc.match_substring_regex(text, r"^-?\d{4}")).as_py():
        text = pc.replace_substring_regex(text, r"^(-?\d+)(\d{3})", rf"\1{group}\2")
    return pc.replace_substring(text, "_", decimal)


def _in_full(values: pa.Array, places: int) -> pa.Array:
    """Text with at least `places` decimals, and an exponent only for the very large or small."""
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
