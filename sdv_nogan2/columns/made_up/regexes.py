"""The alphabets of a regular expression, of the simple kinds that SDV accepts as a `regex_format`."""

import re
import string
import sys
from importlib import import_module
from typing import Any

_PARSER = import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
_VISIBLE = string.digits + string.ascii_letters + string.punctuation + " "
_OPEN_REPEATS = 8
_CATEGORIES = {
    "DIGIT": r"\d",
    "NOT_DIGIT": r"\D",
    "WORD": r"\w",
    "NOT_WORD": r"\W",
    "SPACE": " ",
    "NOT_SPACE": r"\S",
}


def regex_alphabets(pattern: str) -> list[str]:
    """An alphabet for each character of its longest matches, which are most of its matches."""
    return _expand(_PARSER.parse(pattern))


def _expand(items: Any) -> list[str]:
    alphabets: list[str] = []
    for operation, argument in items:
        match operation.name:
            case "MAX_REPEAT":
                least, most, repeated = argument
                alphabets += _expand(repeated) * (
                    max(least, _OPEN_REPEATS) if most == _PARSER.MAXREPEAT else most
                )
            case "SUBPATTERN":
                alphabets += _expand(argument[-1])
            case "IN":
                alphabets.append("".join(dict.fromkeys("".join(_expand(argument)))))
            case "LITERAL":
                alphabets.append(chr(argument))
            case "RANGE":
                alphabets.append("".join(map(chr, range(argument[0], argument[1] + 1))))
            case "CATEGORY":
                alphabets.append(
                    "".join(re.findall(_CATEGORIES[argument.name.removeprefix("CATEGORY_")], _VISIBLE))
                )
            case "ANY":
                alphabets.append(string.digits + string.ascii_letters)
    return alphabets
