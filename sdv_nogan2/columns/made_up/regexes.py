"""The alphabets of a regular expression, of the simple kinds that SDV accepts as a `regex_format`."""

import re
import string
import sys
from importlib import import_module
from typing import Any

import numpy as np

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
    return _expand(_PARSER.parse(pattern), _PARSER.MAXREPEAT)


def alphabets_within(pattern: str, dtype: Any) -> list[str]:
    """Those of the longest matches that `dtype` can hold. Where it holds none, those of the shortest."""
    alphabets = regex_alphabets(pattern)
    if dtype.kind not in "iu" or not "".join(alphabets).isdecimal():
        return alphabets
    largest = np.iinfo(getattr(dtype, "numpy_dtype", dtype)).max
    for n_optional in reversed(range(len(alphabets))):
        if int("0" + "".join(map(max, alphabets))) <= largest:
            break
        alphabets = _expand(_PARSER.parse(pattern), n_optional)
    return alphabets


def _expand(items: Any, n_optional: int) -> list[str]:
    """Nothing is repeated over `n_optional` times more often than it must be."""
    alphabets: list[str] = []
    for operation, argument in items:
        match operation.name:
            case "MAX_REPEAT":
                least, most, repeated = argument
                if most == _PARSER.MAXREPEAT:
                    most = max(least, _OPEN_REPEATS)
                alphabets += _expand(repeated, n_optional) * min(most, least + n_optional)
            case "SUBPATTERN":
                alphabets += _expand(argument[-1], n_optional)
            case "IN":
                alphabets.append("".join(dict.fromkeys("".join(_expand(argument, n_optional)))))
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
