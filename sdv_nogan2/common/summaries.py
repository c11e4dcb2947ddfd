"""Read the name of a summary, such as "mean(income) by region, sex", into its parts."""

import re
from typing import Any, Literal, NamedTuple

QUOTED = re.compile(r"""([`'"]).*?\1""")
_SUMMARY = re.compile(r"\s*(mean|sum|share)\s*\((.+?)\)\s*(?:\bby\b(.+))?", re.DOTALL | re.IGNORECASE)


class Summary(NamedTuple):
    function: Literal["mean", "sum", "share"]
    outcome: str
    groups: tuple[str, ...]
    by: str  # the text of all the groups


def without_quotes(text: str) -> str:
    """With underscores over all that is quoted, so that a search finds nothing there and places stay the same."""
    return QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)


def read_summary(text: Any) -> Summary | None:
    """None if it names no summary."""
    if not isinstance(text, str):
        return None
    masked = without_quotes(text)
    found = _SUMMARY.fullmatch(masked)
    if not found:
        return None
    function: Any = found[1].lower()
    by = text[slice(*found.span(3))]
    groups = _split(by, found[3]) if by else ()
    return Summary(function, text[slice(*found.span(2))].strip(), groups, by.strip())


def _split(text: str, masked: str) -> tuple[str, ...]:
    """The grouping factors, which commas, "and", "+" or "*" part outside any brackets."""
    parts = []
    start = 0
    for mark in re.finditer(r"[,+*]|\band\b", masked):
        if masked.count("(", 0, mark.start()) == masked.count(")", 0, mark.start()):
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    return (*parts, text[start:].strip())
