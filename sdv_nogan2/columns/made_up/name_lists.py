"""Given and family names by locale, from Faker. They serve both to recognise names and to make them up."""

import pkgutil
import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import NamedTuple

WORD = re.compile(r"[^\s,.()\"]+")
UNSPACED = re.compile(r"[぀-ヿ㐀-鿿가-힯]")
"""Chinese, Japanese and Korean, which put the family name first, and need no space after it."""


class Names(NamedTuple):
    given: frozenset[str]
    family: frozenset[str]


@cache
def by_locale() -> dict[str, Names]:
    package = import_module("faker.providers.person")
    found = {}
    for module in pkgutil.iter_modules(package.__path__):
        provider = import_module(f"{package.__name__}.{module.name}").Provider
        lists = {
            attribute: names
            for attribute in dir(provider)
            if isinstance(names := getattr(provider, attribute), dict | list | tuple)
            and "kana" not in attribute
        }
        given, family = (
            frozenset(name for attribute, names in lists.items() if part in attribute for name in names)
            for part in ("first_names", "last_names")
        )
        found[module.name] = Names(given, family)
    return found


@cache
def anywhere() -> Names:
    """The names of every locale, in lower case."""
    given, family = (frozenset().union(*part) for part in zip(*by_locale().values(), strict=True))
    return Names(frozenset(map(str.lower, given)), frozenset(map(str.lower, family)))


def words_of(name: str) -> list[str]:
    words = WORD.findall(name)
    if len(words) == 1 and 2 <= len(name) <= 5 and UNSPACED.match(name):
        length = 2 if len(name) > 2 and name[:2] in anywhere().family else 1
        return [name[:length], name[length:]]
    return words


def likeliest_locale(names: Iterable[str]) -> str:
    """The locale that has the most of these names' words; of two that have as many, the one with the shorter lists."""
    words = {word.title() for name in names for word in words_of(name)}

    def fit(locale: str) -> tuple[int, int]:
        given, family = by_locale()[locale]
        is_usable = min(len(given), len(family)) >= 20
        return is_usable * (len(words & given) + len(words & family)), -len(given) - len(family)

    best = max(by_locale(), key=fit)
    return best if fit(best)[0] >= 0.2 * len(words) else "en_US"
