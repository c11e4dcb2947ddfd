"""The parts of a CREATE statement that SQLite keeps only as text: checks, and what an index covers."""

import re
from collections.abc import Collection, Iterator

from sdv_nogan2.common.database_schema import CheckConstraint, UniqueKey

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|$)|'(?:[^']|'')*'|"(?:[^"]|"")*"|`(?:[^`]|``)*`|\[[^\]]*\]|[\w$]+|\s+|.""",
    re.DOTALL,
)


def checks_in(create_table: str) -> tuple[CheckConstraint, ...]:
    return tuple(_checks(_tokens(create_table)))


def unique_key_in(create_index: str, columns: Collection[str]) -> UniqueKey:
    """The key of a unique index on some of these `columns`."""
    tokens = _tokens(create_index)
    start = tokens.index("(")
    end = _closing(tokens, start)
    spelt = {name.lower(): name for name in columns}
    words = [_unquoted(token).lower() for token in tokens[start:end]]
    used = dict.fromkeys(spelt[word] for word in words if word in spelt)
    rest = "".join(tokens[end + 1 :]).strip()
    return UniqueKey(tuple(used), rest[len("where") :].strip() or None)


def option_in(create_virtual_table: str, name: str) -> str | None:
    """The value of a module's argument such as content='posts'."""
    words = [token for token in _tokens(create_virtual_table) if not token.isspace()]
    for key, sign, value in zip(words, words[1:], words[2:], strict=False):
        if key.lower() == name and sign == "=":
            return _unquoted(value) if value not in ",)" else ""
    return None


def _checks(tokens: list[str]) -> Iterator[CheckConstraint]:
    places = [place for place, token in enumerate(tokens) if not token.isspace()]
    words = [tokens[place] for place in places]
    for number, word in enumerate(words):
        if word.lower() != "check":
            continue
        start = places[number + 1]
        condition = "".join(tokens[start + 1 : _closing(tokens, start)]).strip()
        is_named = words[number - 2].lower() == "constraint"
        yield CheckConstraint(condition, _unquoted(words[number - 1]) if is_named else None)


def _tokens(sql: str) -> list[str]:
    """With a space for each comment."""
    return [" " if token.startswith(("--", "/*")) else token for token in _TOKEN.findall(sql)]


def _closing(tokens: list[str], start: int) -> int:
    """The place of the bracket that closes the one at `start`."""
    depth = 1
    place = start
    while depth:
        place += 1
        depth += (tokens[place] == "(") - (tokens[place] == ")")
    return place


def _unquoted(token: str) -> str:
    if token[0] == "[":
        return token[1:-1]
    if token[0] in "\"'`":
        return token[1:-1].replace(2 * token[0], token[0])
    return token
