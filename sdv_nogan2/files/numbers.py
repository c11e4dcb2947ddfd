"""Numbers as people spell them."""

import pyarrow as pa
import pyarrow.compute as pc

_KINDS = (pa.int64(), pa.uint64(), pa.float64())
OTHER_MARK = {".": ",", ",": "."}
_CURRENCY = r"[$€£¥₹]"
_WITH_UNIT = (
    rf"^(?P<sign>-?)(?P<before>{_CURRENCY}?) ?(?P<digits>-?\d[\d.,]*)"
    rf"(?P<after> ?(?:%|{_CURRENCY})| \pL+|)$"
)
# Leading zeros, a dialling prefix or more digits than an integer holds would be lost in a number.
_CODE = r"^(0[0-9]+(\.[0-9]+)?|0[xX][0-9a-fA-F]+|\+[0-9]{7,}|[0-9]{20,})$"


def has_codes(cells: pa.Array) -> bool:
    """Whether any cell is digits that only text can keep."""
    suspect = pc.or_(pc.less(cells, "1"), pc.greater(pc.binary_length(cells), 19))
    return bool(pc.any(pc.match_substring_regex(cells.filter(suspect), _CODE)).as_py())


def need_trailing_zeros(cells: pa.Array) -> bool:
    """Whether a last zero is there for more than to fill the places, as in the versions 3.9 and 3.10."""
    fractions = [cell.partition(".")[2] for cell in cells.to_pylist() if "." in cell]
    fewest = min(map(len, fractions), default=0)
    return any(len(digits) > fewest and digits.isdecimal() and digits[-1] == "0" for digits in fractions)


def cast_plain(cells: pa.Array, kinds: tuple[pa.DataType, ...] = _KINDS) -> pa.Array | None:
    """The cells as the first kind that takes them all, spelled as a program would spell them."""
    for kind in kinds:
        try:
            # A failing cast still visits every cell, so a few go first.
            cells[:100].cast(kind)
            return cells.cast(kind)
        except pa.ArrowInvalid:
            continue
    return None


def tidy(cells: pa.Array) -> pa.Array:
    """Plain digits and signs, with no spaces or apostrophes between the thousands."""
    cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\N{MINUS SIGN}", "-")
    cells = pc.replace_substring_regex(pc.utf8_ltrim(cells, "+"), r"^\((.+)\)$|^([^-]+)-$", r"-\1\2")
    grouped = pc.match_substring_regex(cells, r"^\D*[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?\D*$")
    return pc.if_else(grouped, pc.replace_substring_regex(cells, r"[ '’](\d{3})", r"\1"), cells)


def without_unit(cells: pa.Array) -> tuple[pa.Array, str]:
    """Take off a currency, percent sign or unit, if the cells have just one between them."""
    parts = pc.extract_regex(cells, _WITH_UNIT)
    sign, before, digits, after = parts.flatten()
    units = set(pc.unique(pc.binary_join_element_wise(before, after, "")).to_pylist()) - {None, ""}
    if len(units) != 1:
        return cells, ""
    return pc.coalesce(pc.binary_join_element_wise(sign, digits, ""), cells), units.pop().strip()


def are_numbers(cells: pa.Array, decimal: str) -> pa.Array:
    """Which tidy cells are numbers under this decimal mark, the other mark grouping thousands."""
    point, group = f"[{decimal}]", f"[{OTHER_MARK[decimal]}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
    pattern = rf"(?i)^-?(({whole}({point}\d*)?|{point}\d+)(e[-+]?\d+)?|inf|infinity)$"
    return pc.match_substring_regex(cells, pattern)


def to_numbers(cells: pa.Array, decimal: str) -> pa.Array:
    """Convert tidy cells that `are_numbers` accepts."""
    return cast_plain(pc.replace_substring(pc.replace_substring(cells, OTHER_MARK[decimal], ""), ",", "."))
