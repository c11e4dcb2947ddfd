"""Numbers as people spell them."""

from collections.abc import Iterable
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

OTHER_MARK = {".": ",", ",": "."}
# So few distinct values make sound categories, however many of them are numbers: 0, 1, 2, 3+.
FEW_VALUES = 10
# What an instrument reports for a value beyond its range, as in "<0.1".
BOUND = r"([<>≤≥])=? ?(-?(?:\d[\d.,]*|[.,]\d+))"
_WITH_UNIT = r"^(?P<sign>-?)(?P<before>[$€£¥₹]?) ?(?P<digits>-?\d[\d.,]*)(?P<after> ?[%$€£¥₹]| \pL+|)$"
# Leading zeros, a dialling prefix or more digits than an integer holds would be lost in a number.
_CODE = r"^(0[0-9]+(\.[0-9]+)?|0[xX][0-9a-fA-F]+|\+[0-9]{7,}|[0-9]{20,})$"


def are_codes(cells: pa.ChunkedArray) -> bool:
    """Whether some digits need text to keep them: 007, or a few repeated labels such as the versions 3.9 and 3.10."""
    if _are_versions(cells):
        return True
    # Only cells that sort before "1", or that are long, can match. Finding them is quicker than the regex.
    is_suspect = pc.or_(pc.less(cells, "1"), pc.greater(pc.binary_length(cells), 19))
    return bool(pc.any(pc.match_substring_regex(cells.filter(is_suspect), _CODE)).as_py())


def _are_versions(cells: pa.ChunkedArray) -> bool:
    """Whether the labels are few, and one has a last zero that is no padding, since another has fewer places."""
    labels = pc.unique(cells[:1000]).drop_null()
    if len(labels) > min(100, len(cells) / 5):
        return False
    fractions = [label.partition(".")[2] for label in labels.to_pylist() if "." in label]
    fewest = min(map(len, fractions), default=0)
    return any(len(digits) > fewest and digits.isdecimal() and digits[-1] == "0" for digits in fractions)


def cast_plain(cells: pa.Array, kinds: Iterable[str] = ("int64", "uint64", "float64")) -> pa.Array | None:
    """The cells as the first kind that takes them all, spelled as a program would spell them."""
    for kind in kinds:
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(kind)  # A failing cast still visits every cell, so a few go first.
            return cells.cast(kind)
    return None


def tidy(cells: pa.Array) -> pa.Array:
    """Plain digits and signs, with no spaces or apostrophes between the thousands."""
    cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\N{MINUS SIGN}", "-")
    # Accountants write a negative number as (12) or 12-.
    cells = pc.replace_substring_regex(pc.utf8_ltrim(cells, "+"), r"^\((.+)\)$|^([^-]+)-$", r"-\1\2")
    grouped = pc.match_substring_regex(cells, r"^\D*[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?\D*$")
    return pc.if_else(grouped, pc.replace_substring_regex(cells, r"[ '’](\d{3})", r"\1"), cells)


def tidy_amounts(spellings: pa.Array) -> tuple[pa.Array, str]:
    """Tidy digits without their one currency or unit, and that. A few, such as 36 and 60 months, keep it."""
    cells = tidy(spellings)
    sign, before, digits, after = pc.extract_regex(cells, _WITH_UNIT).flatten()
    units = set(pc.unique(pc.binary_join_element_wise(before, after, "")).to_pylist()) - {None, ""}
    if len(units) != 1 or len(cells) <= FEW_VALUES:
        return cells, ""
    return pc.coalesce(pc.binary_join_element_wise(sign, digits, ""), cells), units.pop().strip()


def are_numbers(cells: pa.Array, decimal: str) -> pa.Array:
    """Which tidy cells are numbers under this decimal mark, the other mark grouping thousands."""
    point = f"[{decimal}]"
    group = f"[{OTHER_MARK[decimal]}]"
    in_thousands = rf"[1-9]\d{{0,2}}({group}\d{{3}})+"
    in_lakhs = rf"[1-9]\d?({group}\d\d)+{group}\d{{3}}"
    grouped = f"({in_thousands}|{in_lakhs})"
    plain = rf"(\d+{point}?\d*|{point}\d+)(e[-+]?\d+)?"
    return pc.match_substring_regex(cells, rf"(?i)^-?({grouped}({point}\d*)?|{plain}|inf|infinity)$")


def to_numbers(cells: pa.Array, decimal: str) -> pa.Array:
    """Convert tidy cells that `are_numbers` accepts."""
    ungrouped = pc.replace_substring(cells, OTHER_MARK[decimal], "")
    return cast_plain(pc.replace_substring(ungrouped, ",", "."))
