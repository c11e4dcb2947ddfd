"""Tell a header from a first row of data, which would otherwise be published as the columns' names."""

import pkgutil
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from enum import Enum, auto
from functools import cache
from importlib import import_module

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.files.cells import are_missing_marks

_N_ROWS = 1000
_N_COLUMNS = 30
_SURPRISING = 0.05
"""A cell is taken for a heading if data would be so unlike its column less often than this."""

_LONG_SERIES = 5
"""So many numbers seldom rise one after another by chance."""

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_YEAR = re.compile(r"(18|19|20)\d\d")
_NUMBERED = re.compile(r"(\D*)(\d+(?:\.\d+)?)(\D*)")
_WORD = re.compile(r"[^\W\d_]+")
_KINDS = {
    "number": _NUMBER,
    "address on the internet": re.compile(r"\S+@\S+\.\w+|\w+://.+"),
    "digits and marks": re.compile(r"[\W_]*\d[\W\d_]*"),
    "digits, then letters": re.compile(r"[\W_]*\d.*", re.DOTALL),
    "letters, then digits": re.compile(r".*\d.*", re.DOTALL),
}
_WORDS = "words"
# "Team Name" has the shape of "Team Blue", and half of its words.
_HEADING_WORDS = {"name", "names", "id", "code", "type", "title", "label", "description"}


class _Vote(Enum):
    HEADING = auto()
    DATA = auto()
    DATA_IF_ITS_WORDS_FIT = auto()
    NONE = auto()


def looks_like_data(grid: Sequence[pa.ChunkedArray]) -> bool:
    """Whether more of the first row's cells are like their columns than unlike them. Blank cells are null."""
    columns = grid[:_N_COLUMNS]
    in_series = _in_series([column[0].as_py() or "" for column in columns])
    voters: dict[_Vote, list[tuple[str, list[str]]]] = defaultdict(list)
    for position, column in enumerate(columns):
        first = _present(column[:1])
        cells = _present(column[1:_N_ROWS])
        if first and cells and position not in in_series:
            voters[_vote(first[0], cells)].append((first[0], cells))
    lead = len(voters[_Vote.DATA]) - len(voters[_Vote.HEADING])
    undecided = voters[_Vote.DATA_IF_ITS_WORDS_FIT]
    # Lists of names are slow to load, so words are weighed only if they could change the outcome.
    if lead <= 0 < lead + len(undecided):
        lead += sum(_has_usual_words(first, cells) for first, cells in undecided)
    return lead > 0


def _present(cells: pa.ChunkedArray) -> list[str]:
    return cells.filter(pc.invert(are_missing_marks(cells))).drop_null().to_pylist()


def _in_series(row: Sequence[str]) -> set[int]:
    """The positions of cells that count up or down together, as "V1, V2", "1990, 1995, 2000" and "0, 1" do."""
    families: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    for position, cell in enumerate(row):
        if match := _NUMBERED.fullmatch(cell):
            families[match[1], match[3]][position] = float(match[2])
    positions: set[int] = set()
    for numbers in families.values():
        steps = np.diff(list(numbers.values()))
        is_even = len(steps) > 1 and steps[0] != 0 and np.allclose(steps, steps[0])
        is_long = len(numbers) >= _LONG_SERIES and (steps > 0).all()
        if is_even or is_long or steps.tolist() == [1]:
            positions.update(numbers)
    return positions


def _vote(first: str, cells: list[str]) -> _Vote:
    """Whether a column's `first` cell is like the `cells` below it."""
    counts = Counter(cells)
    kind = _kind_of(first)
    if _YEAR.fullmatch(first) and not _are_mostly(_YEAR, cells):
        return _Vote.NONE
    if first in counts:
        return _Vote.DATA
    alike = [cell for cell in counts if _kind_of(cell) == kind]
    if not alike or _is_closed(counts):
        return _Vote.HEADING
    if kind == "number":
        return _vote_on_number(float(first), np.array(alike, float))
    return _vote_on_shape(first, counts)


def _vote_on_shape(first: str, counts: Counter[str]) -> _Vote:
    """For text, by its pattern of case, digits and marks. `counts` are of the cells below it."""
    shapes: Counter[str] = Counter()
    for cell, count in counts.items():
        shapes[_shape_of(cell)] += count
    has_usual_shape = _shape_of(first) in shapes
    if not has_usual_shape and _is_closed(shapes):
        return _Vote.HEADING
    if _kind_of(first) == _WORDS:
        # Titles and initials give many a name a shape of its own.
        return _Vote.DATA_IF_ITS_WORDS_FIT if has_usual_shape or " " in first else _Vote.NONE
    # Addresses and long codes may each have a shape of their own. So has a heading such as "Address 1".
    could_be_heading = first[0].isalpha() and _NUMBERED.fullmatch(first) and "@" not in first
    return _Vote.NONE if could_be_heading and not has_usual_shape else _Vote.DATA


def _vote_on_number(first: float, numbers: np.ndarray) -> _Vote:
    """A sorted column begins with its extreme, so the range is widened by its own width."""
    width = np.ptp(numbers)
    is_near = numbers.min() - width <= first <= numbers.max() + width
    return _Vote.DATA if is_near or width == 0 else _Vote.NONE


def _is_closed(counts: Counter[str]) -> bool:
    """Whether a new value would be a surprise. Its chance is the share of values seen once (Good, 1953)."""
    n_lone = sum(count == 1 for count in counts.values())
    return n_lone + 1 < _SURPRISING * counts.total()


def _are_mostly(pattern: re.Pattern[str], cells: list[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells)


def _kind_of(cell: str) -> str:
    return next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(cell)), _WORDS)


def _shape_of(cell: str) -> str:
    """Such as "Aa Aa" for "Ada Lovelace", and "A-9" for the code AB-123."""
    cased = _WORD.sub(lambda word: _case_of(word[0]), cell)
    return re.sub(r"\d+", "9", cased)


def _case_of(word: str) -> str:
    if word.isupper():
        return "A"
    return "Aa" if word[0].isupper() else "a"


def _has_usual_words(first: str, cells: list[str]) -> bool:
    """Whether half of its words occur in the column, or are names in a column of names."""
    words = _WORD.findall(first.lower())
    if not words or _HEADING_WORDS.intersection(words):
        return False
    usual = set(_WORD.findall(" ".join(cells).lower()))
    fitting = [names for names in _name_lists() if 2 * len(usual & names) > len(usual)]
    known = usual.union(*fitting)
    return 2 * sum(word in known for word in words) >= len(words)


@cache
def _name_lists() -> list[set[str]]:
    """Faker's given and family names in lower case, for each locale."""
    package = import_module("faker.providers.person")
    lists = []
    for locale in pkgutil.iter_modules(package.__path__):
        provider = import_module(f"{package.__name__}.{locale.name}").Provider
        parts = [provider.first_names, provider.last_names]
        # A few locales compute their names, and list none.
        lists.append({name.lower() for part in parts if isinstance(part, Collection) for name in part})
    return lists
