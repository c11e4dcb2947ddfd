"""Made-up names, e-mail addresses and free text: a stock of phrases, none of them a real value."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Formatting, QuantityCodec
from sdv_nogan2.columns.made_up import name_lists
from sdv_nogan2.columns.made_up.faked import new_faker
from sdv_nogan2.columns.made_up.numbering import UNLIMITED, scramble, secret_generator
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.engine.units import MIN_GROUP, Units

_FEWEST = 5000
_MOST = 200_000
_FAKED = (1000, 20_000)
_STREET_ENDING = r"(?i)(stra(ß|ss)e|str\.|weg|platz|gasse|allee|ring|straat|laan)\b|[\d/-]"
_MOST_WORDS = 30
_MOST_DECIMALS = 6
_MAX_EXAMPLES = 5000
_MIN_VOCABULARY = 30
_STOCKED_SHARE = 0.25
"""The most of all possible phrases to stock, so that a phrase's absence does not show it to be real."""


@dataclass(frozen=True, eq=False)
class Phrases:
    words: np.ndarray  # objects
    spellings: np.ndarray  # (phrases, parts) the words of each
    serial_place: (
        int  # the part before which a number tells apart later rounds of the stock; -1 if they may repeat
    )
    capacity: int = UNLIMITED

    @classmethod
    def stock(
        cls, parts: list[np.ndarray], real: pd.Index, n_possible: float, serial_place: int
    ) -> "Phrases":
        """From candidates: an array of words for each part."""
        candidates = pd.Index(np.sum(parts, 0))
        is_new = ~candidates.duplicated() & ~candidates.str.lower().isin(real.str.lower())
        chosen = np.flatnonzero(is_new)[: max(int(_STOCKED_SHARE * n_possible), 1)]
        codes, words = pd.factorize(np.array(parts).T[chosen].ravel(), sort=True)
        return cls(words, codes.astype(np.int32).reshape(len(chosen), -1), serial_place)

    @cached_property
    def _halves(self) -> list[np.ndarray]:
        parts = self.words[self.spellings]
        return [
            np.add.reduce(half, 1, initial="")
            for half in np.split(parts, [max(self.serial_place, 0)], axis=1)
        ]

    def make(self, counters: np.ndarray, seed: int) -> np.ndarray:
        rounds, places = np.divmod(counters, len(self.spellings))
        head, tail = (half[scramble(places, len(self.spellings), seed)] for half in self._halves)
        if self.serial_place >= 0 and rounds.any():
            head = head + np.where(rounds > 0, (rounds + 1).astype(str), "").astype(object)
        return head + tail


class _WordSource:
    """Random words for as many candidates as a column needs."""

    def __init__(self, real: pd.Index) -> None:
        self.rng = secret_generator(real)
        self.size = int(np.clip(3 * len(real), _FEWEST, _MOST))
        self.examples = pd.Series(real[self.rng.permutation(len(real))[:_MAX_EXAMPLES]])

    def mostly(self, pattern: str) -> bool:
        return bool(self.examples.str.contains(pattern).mean() > 0.5)

    def draw(self, words: Sequence[str]) -> np.ndarray:
        """In the real values' case, where they all keep to one."""
        if self.examples.str.isupper().mean() > 0.9:
            words = [word.upper() for word in words]
        elif self.examples.str.islower().mean() > 0.9:
            words = [word.lower() for word in words]
        return np.array(words, object)[self.rng.integers(len(words), size=self.size)]


def _names_for(source: _WordSource, locale: str | None) -> tuple[list[str], list[str]]:
    known = name_lists.by_locale()
    given, family = known[locale if locale in known else name_lists.likeliest_locale(source.examples[:300])]
    return sorted(given), sorted(family)


def full_names(real: pd.Index, locale: str | None) -> Phrases:
    """In `locale`, or else in the likeliest one, and in the real names' order of parts."""
    source = _WordSource(real)
    given, family = _names_for(source, locale)
    n_possible = len(given) * len(family)
    is_unspaced = bool(name_lists.UNSPACED.match(family[-1]))
    space = source.draw([" " * (not is_unspaced or source.mostly(r"\s"))])
    first = [source.draw(given)]
    last = [source.draw(family)]
    if _STOCKED_SHARE * n_possible < 1.5 * len(real):
        first += [source.draw([name[-1] if is_unspaced else f" {name}" for name in given])]
        n_possible *= len(given)
    if source.mostly(","):
        parts = [*last, source.draw([", "]), *first]
    else:
        parts = [*last, space, *first] if is_unspaced else [*first, space, *last]
    return Phrases.stock(parts, real, n_possible, len(parts))


def name_parts(real: pd.Index, locale: str | None, is_given: bool) -> Phrases:
    """Given names alone, or family names alone."""
    source = _WordSource(real)
    names = _names_for(source, locale)[not is_given]
    taken = set(real.str.lower())
    if sum(name.lower() not in taken for name in names) < max(len(real), _MIN_VOCABULARY):
        is_latin = names[len(names) // 2].isascii()
        everywhere = {name for one in name_lists.by_locale().values() for name in one[not is_given]}
        names = sorted(
            name
            for name in everywhere
            if name.isascii() or not is_latin and name[:1] >= names[0][:1] and name[:1] <= names[-1][:1]
        )
    return Phrases.stock([source.draw(names)], real, len(names), 1)


def firms(real: pd.Index, locale: str | None) -> Phrases:
    """Two partners' names."""
    source = _WordSource(real)
    family = _names_for(source, locale)[1]
    parts = [source.draw(words) for words in (family, [" & ", "-"], family)]
    return Phrases.stock(parts, real, len(family) ** 2, len(parts))


def logins(real: pd.Index, are_emails: bool) -> Phrases:
    """User names, or addresses at the domains that are reserved for examples, so that no mail reaches anyone."""
    source = _WordSource(real)
    given, family = ([_plain(name) for name in names] for names in _names_for(source, "en_US"))
    domains = [f"@example.{ending}" * are_emails for ending in ("com", "net", "org")]
    parts = [source.draw(words) for words in (given, [".", "_", ""], family, domains)]
    return Phrases.stock(parts, real, len(given) * len(family), 3)


def addresses(real: pd.Index, locale: str | None, are_ips: bool) -> Phrases:
    """Faker's street addresses, or its IP addresses."""
    source = _WordSource(real)
    streets = [re.sub(_STREET_ENDING, " ", text) for text in source.examples[:300]]
    locale = locale or ("en_US" if are_ips else name_lists.likeliest_locale(streets))
    faker = new_faker(locale, int(source.rng.integers(2**62)))
    make = faker.ipv4 if are_ips else faker.street_address
    made = [make().replace("\n", ", ") for _ in range(np.clip(2 * len(real), *_FAKED))]
    # Cut in two, so that a search of the saved file for a real address does not find part of a longer one.
    parts = [np.array([text[cut] for text in made], object) for cut in (slice(6), slice(6, None))]
    return Phrases.stock(parts, real, len(made) / _STOCKED_SHARE, -1)


def numerals(real: pd.Index) -> Phrases:
    """Numbers that are held as text, from their smoothed distribution."""
    numbers = pd.Series(pd.to_numeric(real, errors="coerce")).dropna().round(_MOST_DECIMALS)
    form = NumberForm.learn(numbers, rounding=True)
    codec = QuantityCodec.fit(numbers, form, Units.single(len(numbers)), Formatting())
    drawn = codec.decode(codec.marginal.quantiles((np.arange(_FEWEST) + 0.5) / _FEWEST))
    codes, words = pd.factorize(drawn.astype(str).to_numpy(object))
    return Phrases(words, codes.astype(np.int32)[:, None], -1)


def _plain(name: str) -> str:
    return "".join(
        filter(str.isalpha, unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode())
    ).lower()


def free_text(real: pd.Index, locale: str | None, is_key: bool) -> Phrases:
    """Phrases as long as the real ones, of words that many of those share, or else of everyday words.

    The words of a key are never used, since they may be the parts of names.
    """
    source = _WordSource(real)
    examples = source.examples.str.rstrip(".!?。").str.split().map(lambda words: words or [""])
    lengths = np.sort(examples.map(len))
    lengths = source.rng.choice(lengths.clip(1, min(lengths[-MIN_GROUP:][0], _MOST_WORDS)), source.size)
    is_titled = source.examples.str.istitle().mean() > 0.5
    openings, others = ([], []) if is_key else _vocabulary(examples, is_titled)
    if min(len(set(openings)) * 3, len(set(others))) < _MIN_VOCABULARY or lengths.max() == 1:
        others = new_faker(locale or "en_US").get_words_list()
        others = [word.title() for word in others] if is_titled else list(others)
        openings = (
            [word.title() for word in others]
            if source.examples.str[:1].str.isupper().mean() > 0.5
            else others
        )
        lengths = lengths + (lengths.max() == 1 and len(real) > _STOCKED_SHARE * len(others))
    joint = " " if source.mostly(r"\s") else ""
    parts = [source.draw(openings)]
    parts += [
        np.where(lengths > place, source.draw([joint + word for word in others]), "")
        for place in range(1, lengths.max())
    ]
    parts += [source.draw(["." * source.mostly(r"\.$")])]
    return Phrases.stock(parts, real, len(others) ** float(lengths.max()), len(parts) - 1 if is_key else -1)


def _vocabulary(examples: pd.Series, is_titled: bool) -> tuple[list[str], list[str]]:
    """The first words of phrases and the later ones, about as often as they occur. None is rare, or a likely name."""
    holders = Counter(word for words in examples for word in set(words))
    given, family = name_lists.anywhere()

    def is_plain(word: str, is_first: bool) -> bool:
        is_name = word[:1].isupper() and (
            word.lower() in given or word.lower() in family or not (is_first or is_titled)
        )
        return holders[word] >= MIN_GROUP and word.isalpha() and not is_name

    return (
        sorted(words[0] for words in examples if is_plain(words[0], True)),
        sorted(word for words in examples for word in words[1:_MOST_WORDS] if is_plain(word, False)),
    )
