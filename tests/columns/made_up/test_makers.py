"""Made-up values look like the real ones, never repeat, and are not the real ones."""

import re
import uuid

import numpy as np
import pandas as pd
import pytest
from faker import Faker
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.columns.made_up import phrases
from sdv_nogan2.columns.made_up.faked import Faked
from sdv_nogan2.columns.made_up.numbering import Numbering, scramble
from sdv_nogan2.columns.made_up.regexes import regex_alphabets
from sdv_nogan2.columns.made_up.serials import Serials
from sdv_nogan2.columns.made_up.shapes import Codes, Shape

RNG = np.random.default_rng(0)


def make(maker, count):
    return pd.Series(maker.make(np.arange(count), 12345))


@given(st.integers(1, 3000), st.integers(0, 2**64 - 1))
def test_scrambling_is_a_permutation(size, seed):
    assert np.sort(scramble(np.arange(size), size, seed)).tolist() == list(range(size))


@given(st.integers(0, 200), st.integers(1, 100), st.sets(st.integers(0, 99)))
def test_a_numbering_gives_what_is_set_aside_first_and_everything_once(start, size, aside):
    aside = np.array(sorted(one for one in aside if one < size), np.int64)
    numbers = Numbering(start, size, aside, 256).at(np.arange(256), 3)
    assert sorted(numbers[: len(aside)]) == sorted((start + aside) % 256)
    assert sorted(numbers) == list(range(256))


@pytest.mark.parametrize(
    ("real", "pattern"),
    [
        ([f"ORD-{n:06}" for n in RNG.choice(10**6, 900, replace=False)], r"ORD-\d{6}"),
        ([f"ORD-{n:06}" for n in RNG.choice(10**6, 40_000, replace=False)], r"ORD-\d{6}"),
        ([f"C{n:05}" for n in range(1, 3001)], r"C0\d{4}"),
        ([f"c{n}" for n in range(1200)], r"c[1-9]\d{3}"),
        ([f"2015-{n:06}/B" for n in range(900)], r"2015-00\d{4}/B"),
        (
            [f"{'INV' if n % 4 else 'RET'}{n}" for n in RNG.choice(9 * 10**7, 900) + 10**7],
            r"(INV|RET)[1-9]\d{7}",
        ),
        (
            [str(uuid.UUID(bytes=RNG.bytes(16), version=4)) for _ in range(900)],
            r"[\da-f]{8}-[\da-f]{4}-4[\da-f-]{21}",
        ),
        ([f"+44 (0)20 {n:08}" for n in RNG.choice(10**8, 900)], r"\+44 \(0\)20 \d{8}"),
    ],
    ids=["scattered", "crowded", "serial", "unpadded", "in the middle", "prefixes", "uuid", "phone"],
)
def test_codes(real, pattern):
    maker = Codes.learn(pd.Index(real))
    made = make(maker, len(real))
    assert made.str.fullmatch(pattern).all() and not made.isin(real).any()
    assert make(maker, 60_000).is_unique


def test_prefixes_keep_their_shares():
    real = pd.Index([f"{'INV' if n % 4 else 'RET'}-{n * 7919:08}" for n in range(1000)])
    assert make(Codes.learn(real), 1000).str.startswith("RET").sum() == 250


@pytest.mark.parametrize(
    "pattern", [r"[A-Z]{2}\d{4}", r"^ID_[0-9a-f]{3,12}$", r"(\w-){2}[1-9]+", r"A[0-9]{3}"]
)
def test_a_regex_is_filled_from_end_to_end(pattern):
    alphabets = regex_alphabets(pattern)
    made = make(Codes.of_shape(Shape.scattered(alphabets, pd.Index(["A000"]))), 1000)
    assert made.is_unique and all(re.fullmatch(pattern, one) for one in made)
    assert [set(made.str[place]) for place in range(len(alphabets))] == [set(one) for one in alphabets]


@pytest.mark.parametrize("real", [np.arange(1, 4001), RNG.choice(90_000, 4000, replace=False) + 10_000])
def test_serials(real):
    made = make(Serials.learn(pd.Index(real), real.dtype), 4000)
    assert made.is_unique and not made.isin(real).any()
    assert made.astype(str).str.len().mode()[0] == len(str(real.max()))


def test_a_narrow_dtype_is_used_up():
    maker = Serials.learn(pd.Index(range(100)), np.dtype(np.int8))
    assert sorted(make(maker, maker.capacity)) == list(range(128))


@pytest.mark.parametrize(
    ("locale", "pattern"), [("de_DE", r"\S+ .+"), ("ru_RU", r"[А-ЯЁ].+ .+"), ("ja_JP", r"[^a-z]+")]
)
def test_names_are_new_and_in_the_same_language(locale, pattern):
    fake = Faker(locale)
    fake.seed_instance(0)
    real = pd.Index({fake.name() for _ in range(700)})
    made = make(phrases.full_names(real, None), 700)
    assert made.is_unique and made.str.fullmatch(pattern).all() and not made.isin(real).any()


def test_a_short_stock_goes_round_again_without_repeating():
    made = make(phrases.logins(pd.Index([f"u{n}@corp.test" for n in range(9)]), are_emails=True), 30_000)
    assert made.is_unique and made.str.fullmatch(r"[a-z._]+\d*@example\.(com|net|org)").all()


def test_free_text_uses_no_rare_word_and_no_name():
    words = Faker().get_words_list()[:80]
    real = pd.Index([f"{' '.join(RNG.choice(words, 5))} Okonjo secret{n}." for n in range(400)])
    made = make(phrases.free_text(real, None, is_key=False), 400)
    assert set(made.str.rstrip(".").str.split().sum()) <= set(words)
    assert (made.str.count(" ") == 6).all() and made.str.endswith(".").all()


def test_locales_that_share_a_provider_do_not_repeat_each_other():
    assert make(Faked("email", ["en_US", "en_CA", "en_GB"]), 600).nunique() > 590
