"""How much labels look like the names of people, homes, firms or regions. Scores run from 0 to 1."""

import re
from collections import Counter
from functools import cache
from importlib import import_module
from itertools import pairwise

from sdv_nogan2.columns.made_up import name_lists

_PLACE_WORDS = frozenset(
    {*("san", "santa", "são", "sao", "saint", "st", "los", "las", "new", "fort", "port", "lake", "mount"),
     *("north", "south", "east", "west", "upper", "lower", "united", "the", "dark", "light")}
)  # fmt: skip
_STREET = re.compile(
    r"\b(street|st|road|rd|avenue|ave|av|lane|drive|close|court|way|suite|apt|flat|boulevard|rue|chemin|calle|avenida"
    r"|paseo|via|viale|piazza|rua|ul|ulica|aleja|plac|ул|пер|пр)\b"
    r"|(stra(ß|ss)e|str\.|weg|platz|gasse|allee|ring|straat|laan|gatan|vägen|vej|veien|katu)\b|[路街로길]|丁目"
)
_LEGAL_FORM = re.compile(
    r"(?<!\d)[\s_,](inc|corp|co|ltd|llc|llp|plc|group|and sons|et fils"
    r"|z o\.o|sp\.[jk]|s\.[cl]|ltda|pty|ohg"
    r"|gmbh|ag|kg|sa|s\.a(\.s|\.r\.l)?|sarl|s\.?r\.?l|spa|bv|nv|oy|ab)\.?$",
    re.IGNORECASE,
)
_OWNED = re.compile(r"\b(family|household|trust|ltd|llc|llp|inc|plc|gmbh|sarl)\b", re.IGNORECASE)
_TITLES = ("dr", "prof", "mr", "mrs", "ms", "miss")
_TITLED_NAME = re.compile(rf"\b({'|'.join(map(str.title, _TITLES))})\.? [A-Z][a-z]")
_MAX_ADDRESS_WORDS = 14
_MIN_ADDRESSES = 20
_NOT_IN_A_NAME = re.compile(r"[\d/&:+<>=]")


def _words(label: str) -> list[str]:
    is_plain = len(label) < 70 and not _NOT_IN_A_NAME.search(label)
    return name_lists.words_of(label.lower().replace("_", " ")) if is_plain else []


def full_name_share(labels: list[str]) -> float:
    """Many places and things bear a family name, so one known word is not enough."""
    names = [words for words in map(_words, labels) if 2 <= len(words) <= 6 and words[0] not in _PLACE_WORDS]
    if len(names) <= len(labels) / 2:
        return 0
    given, family = name_lists.anywhere()
    usual, count = Counter(words[-1] for words in names).most_common(1)[0]
    if count > max(len(names) / 2, 2) and usual not in family:
        return 0  # as in "Jackson County", the word that they share says what they are

    def score(words: list[str]) -> float:
        if name_lists.UNSPACED.match(words[0]):
            return max(
                0.65 * (first in family) + 0.35 * (last in given) for first, last in (words[:2], words[1::-1])
            )
        if words[0] in _TITLES:
            return 1
        n_known = sum(word in given or word in family for word in words)
        n_initials = sum(len(word) == 1 for word in words)
        return 1 if n_known and n_known + n_initials >= 2 else 0.6 * any(word in given for word in words)

    return sum(map(score, names)) / len(labels)


def name_part_shares(labels: list[str]) -> list[float]:
    """The shares that are given names, and that are family names."""
    return [sum(label.lower() in part for label in labels) / len(labels) for part in name_lists.anywhere()]


def holds_a_name(label: str) -> bool:
    """Whether a given name or a title stands before a family name in it."""
    if region_share([label]):
        return False  # El Salvador
    given, family = name_lists.anywhere()
    return bool(_TITLED_NAME.search(label)) or any(
        first.istitle()
        and last.istitle()
        and first.lower() in given
        and first.lower() not in _PLACE_WORDS
        and last.lower() in family
        for first, last in pairwise(name_lists.WORD.findall(label))
    )


def holds_a_home_or_a_business(label: str) -> bool:
    """A known name in an address, or beside a word such as "family" or "Ltd"."""
    given, family = name_lists.anywhere()
    capitalised = [word.lower() for word in name_lists.WORD.findall(label) if word.istitle()]
    names = [word for word in capitalised if (word in given or word in family) and not _OWNED.fullmatch(word)]
    return bool(names) and (is_address(label) or bool(_OWNED.search(label)))


def user_name_share(labels: list[str]) -> float:
    """As in jsmith, anna.berg or wolf88. A name alone does not count, since many plain words are names."""
    matches = [re.fullmatch(r"@?([a-z]{3,}|[a-z]+[._-][a-z]+)[._-]{0,2}(\d{0,4})", label) for label in labels]
    found = [match.groups() for match in matches if match]
    if len({stem for stem, _ in found}) <= len(labels) / 2:
        return 0
    given, family = name_lists.anywhere()

    def is_made_of_names(stem: str) -> bool:
        parts = re.split("[._-]", stem)
        cuts = [parts] if len(parts) == 2 else [[stem[:cut], stem[cut:]] for cut in range(1, len(stem) - 2)]
        return any(
            (last in family and (len(first) == 1 or first in given)) or (first in family and last in given)
            for first, last in cuts
            if len(first) != 2 and len(last) > 3
        )

    return sum(len(digits) > 1 or is_made_of_names(stem) for stem, digits in found) / len(labels)


def address_share(labels: list[str]) -> float:
    """Only labels whose words differ count."""
    return sum(map(is_address, _numbered(labels))) / len(labels)


def is_address(label: str) -> bool:
    """A house number with a word for a street, or before someone's name."""
    if _STREET.search(label.lower()):
        return bool(re.search(r"\d(?!\d*-[^\W\d]{2})", label))  # not "2-Wheel Drive"
    given, family = name_lists.anywhere()
    named = re.match(r"\d{1,5},? ([A-Z]\w+) \w", label)
    return bool(named and (named[1].lower() in given or named[1].lower() in family))


def have_house_numbers(labels: list[str]) -> bool:
    """In any language, house numbers differ in value and in length, as years and codes do not. Sizes may too."""
    numbered = _numbered(labels)
    numbers = [re.findall(r"\d+", label)[0] for label in numbered]
    is_varied = len(set(numbers)) > len(numbers) / 3 and len(set(map(len, numbers))) > 1
    n_short = sum(2 <= len(label.split()) <= _MAX_ADDRESS_WORDS for label in numbered)
    return is_varied and n_short >= max(0.9 * len(labels), _MIN_ADDRESSES)


def _numbered(labels: list[str]) -> list[str]:
    """Those with a number and a word; none if they differ only in the number, as "Zone 12" and "Zone 13" do."""
    numbered = [label for label in labels if re.search(r"\d", label) and re.search(r"[^\W\d_]{3}", label)]
    n_wordings = len({re.sub(r"\d", "", label) for label in numbered})
    return numbered if n_wordings > len(labels) / 2 else []


def firm_share(labels: list[str]) -> float:
    """Those that end in a legal form, or list their partners."""
    family = name_lists.anywhere()[1]

    def is_firm(label: str) -> bool:
        # A comma alone parts one person's names.
        are_partners = re.search("-| and | & ", label) and family.issuperset(
            re.split("-|, | and | & ", label.lower())
        )
        return bool(are_partners or _LEGAL_FORM.search(label))

    return sum(map(is_firm, labels)) / len(labels)


def region_share(labels: list[str]) -> float:
    """Countries and American states, by their English names or their codes."""
    return sum(re.sub(r"_|\.(?=\w)", " ", label.lower()) in _regions() for label in labels) / len(labels)


@cache
def _regions() -> frozenset[str]:
    known = import_module("faker.providers.address.en_US").Provider
    lists = (known.countries, known.alpha_2_country_codes, known.alpha_3_country_codes)
    return frozenset(name.lower() for names in (*lists, known.states, known.states_abbr) for name in names)
