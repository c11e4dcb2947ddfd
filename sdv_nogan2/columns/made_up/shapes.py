"""Made-up codes: an alphabet for each character, as real ids or a regular expression show it."""

import math
import re
import string
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.made_up.numbering import MOST_CROWDED, UNLIMITED, Numbering, beyond, scramble
from sdv_nogan2.columns.made_up.regexes import alphabets_within
from sdv_nogan2.engine.units import MIN_GROUP

_MAX_COMBINATIONS = 2**40
_MAX_EXAMPLES = 2000
_N_TURNS = 20
_MAX_PREFIXES = 5
_PREFIXED_SHARE = 0.9
_FIELD = re.compile(r"([^\W_]+)")
_PREFIX = re.compile(r"[^\W\d_]*")


@dataclass(frozen=True, eq=False)
class Shape:
    """A number is written in the alphabets, the last turning fastest. What is left over is a serial number."""

    alphabets: list[str]
    serial_place: int
    serial_width: int  # at 0, a serial number of 0 is left out
    numbering: Numbering

    @classmethod
    def scattered(cls, alphabets: list[str], real: pd.Index) -> "Shape":
        """Spread over all that the alphabets can spell."""
        shape = cls(alphabets, len(alphabets), 0, Numbering.of_range(0, 1))
        return replace(shape, numbering=Numbering.avoiding(real, 0, _combinations(alphabets), shape.write))

    def write(self, numbers: np.ndarray) -> np.ndarray:
        serials, rest = np.divmod(numbers, _combinations(self.alphabets))
        characters = np.zeros((len(numbers), len(self.alphabets) + 2), np.uint32)
        n_counted = _n_counted(self.alphabets)
        for turn, alphabet in enumerate(reversed(self.alphabets)):
            if turn < n_counted:
                rest, digits = np.divmod(rest, len(alphabet))
            else:
                digits = scramble(numbers, UNLIMITED, turn) % len(alphabet)
            place = len(self.alphabets) - 1 - turn
            characters[:, place + (place >= self.serial_place)] = np.array([*map(ord, alphabet)])[digits]
        # Each part ends in a spare null character, so that neither is ever empty.
        head, tail = (
            np.ascontiguousarray(part).view(f"U{part.shape[1]}").ravel()
            for part in np.split(characters, [self.serial_place + 1], axis=1)
        )
        if len(numbers) and (self.serial_width or serials.any()):
            written = np.char.zfill(serials.astype(str), self.serial_width)
            head = np.char.add(head, np.where((serials > 0) | (self.serial_width > 0), written, ""))
        return np.char.add(head, tail).astype(object)


def _n_counted(alphabets: Sequence[str]) -> int:
    """How many of the last alphabets spell the number. In a very long code the others are merely filled."""
    bits = np.cumsum(np.log2([len(alphabet) for alphabet in reversed(alphabets)]))
    return int(np.count_nonzero(bits <= math.log2(_MAX_COMBINATIONS)))


def _combinations(alphabets: Sequence[str]) -> int:
    return math.prod(map(len, alphabets[len(alphabets) - _n_counted(alphabets) :]))


@dataclass(frozen=True, eq=False)
class Codes:
    """A column's usual shapes, which take turns in proportion to their shares."""

    shapes: list[Shape]
    turns: np.ndarray
    capacity: int = UNLIMITED
    n_matching: int = UNLIMITED  # so many match the user's regex, and later ones are longer

    @classmethod
    def of_shape(cls, shape: Shape) -> "Codes":
        return cls([shape], np.zeros(1, np.intp))

    @classmethod
    def of_regex(cls, pattern: str, dtype: Any, real: pd.Index) -> "Codes":
        alphabets = alphabets_within(pattern, dtype)
        return replace(cls.of_shape(Shape.scattered(alphabets, real)), n_matching=_combinations(alphabets))

    @classmethod
    def learn(cls, real: pd.Index) -> "Codes":
        """From distinct values as text. Only what several of them share is kept: a prefix, punctuation, alphabets."""
        examples = real[np.random.default_rng(0).permutation(len(real))[:_MAX_EXAMPLES]].tolist()
        prefixes = _shared_prefixes(examples)
        layouts = defaultdict(list)
        for example in examples:
            prefix = next((one for one in prefixes if example.startswith(one)), "")
            parts = _FIELD.split(example[len(prefix) :])
            layouts[(prefix + parts[0], *parts[2::2])].append(parts[1::2])
        usual = sorted(layouts, key=lambda layout: -len(layouts[layout]))
        least = max(MIN_GROUP, len(examples) / _N_TURNS)
        usual = usual[:1] + [layout for layout in usual[1:] if len(layouts[layout]) >= least]
        sizes = np.array([len(layouts[layout]) for layout in usual])
        shapes = [
            _learn_shape(layout, layouts[layout], len(real) * size / len(examples), real)
            for layout, size in zip(usual, sizes, strict=True)
        ]
        turns = np.searchsorted(np.cumsum(sizes) / sizes.sum(), (np.arange(_N_TURNS) + 0.5) / _N_TURNS)
        return cls(shapes, np.random.default_rng(0).permutation(turns))

    def make(self, counters: np.ndarray, seed: int) -> np.ndarray:
        values = np.empty(len(counters), object)
        rounds, places = np.divmod(counters, len(self.turns))
        for number, shape in enumerate(self.shapes):
            is_own = self.turns == number
            rows = np.flatnonzero(is_own[places])
            own_counters = rounds[rows] * is_own.sum() + (np.cumsum(is_own) - 1)[places[rows]]
            values[rows] = shape.write(shape.numbering.at(own_counters, seed))
        return values


def _shared_prefixes(examples: list[str]) -> list[str]:
    """The letters that nearly all values begin with, such as ORD and INV, the longest first."""
    # A few codes such as S1 and S2 may keep the prefix that they all have.
    least = max(min(MIN_GROUP, len(examples)), 2)
    commonest = Counter(_PREFIX.findall(example)[0] for example in examples).most_common(_MAX_PREFIXES)
    shared = {prefix: count for prefix, count in commonest if count >= least}
    return (
        sorted(shared, key=len, reverse=True)
        if sum(shared.values()) >= _PREFIXED_SHARE * len(examples)
        else []
    )


def _learn_shape(literals: tuple[str, ...], rows: list[list[str]], n_real: float, real: pd.Index) -> Shape:
    """`rows` hold each example's fields of letters and digits, which stand between the `literals`."""
    fields = list(zip(*rows, strict=True))
    parts: list[list[str]] = [list(literals[0])]
    for field, literal in zip(fields, literals[1:], strict=True):
        parts += [_alphabets(field), list(literal)]
    alphabets = sum(parts, [])
    size = _combinations(alphabets)
    if n_real <= MOST_CROWDED * size:
        return Shape.scattered(alphabets, real)
    # Real ids crowd this shape, as serial numbers do. Made-up ones go on from where those end.
    counting = [
        place
        for place, field in enumerate(fields)
        if all(text.isdecimal() and len(text) < 16 for text in field)
        and (len(set(field)) > 1 or len(rows) == 1)
    ]
    if not counting:
        return Shape(alphabets, len(alphabets), 0, Numbering.of_range(size, 9 * size))
    place = max(counting, key=lambda place: len(set(fields[place])))
    head = sum(parts[: 2 * place + 1], [])
    tail = sum(parts[2 * place + 2 :], [])
    start, length = beyond(np.array([*map(int, fields[place])]))
    others = _combinations(head + tail)
    numbering = Numbering.of_range(start * others, length * others)
    return Shape(head + tail, len(head), min(map(len, fields[place])), numbering)


def _alphabets(field: Sequence[str]) -> list[str]:
    """For each place of the usual width: the characters seen, if several ids hold each, or else all of their kinds."""
    width = Counter(map(len, field)).most_common(1)[0][0]
    letters = {character for text in field for character in text if not character.isdecimal()}
    n_letters = 6 if len(field) >= MIN_GROUP and letters <= set(string.hexdigits) else 26
    alphabets = []
    for characters in zip(*(text for text in field if len(text) == width), strict=True):
        counts = Counter(characters)
        if min(counts.values()) >= MIN_GROUP:
            alphabets.append("".join(sorted(counts)))
            continue
        kinds = (
            string.digits[not alphabets and "0" not in counts :] * any(map(str.isdecimal, counts)),
            string.ascii_uppercase[:n_letters] * any(map(str.isupper, counts)),
            string.ascii_lowercase[:n_letters]
            * any(not (one.isdecimal() or one.isupper()) for one in counts),
        )
        alphabets.append("".join(kinds))
    return alphabets
