"""Choose how a column's values are made up, by what the real ones look like."""

from typing import Protocol

import numpy as np
import pandas as pd

from sdv_nogan2.columns.made_up import phrases
from sdv_nogan2.columns.made_up.faked import Faked
from sdv_nogan2.columns.made_up.serials import Serials
from sdv_nogan2.columns.made_up.shapes import Codes
from sdv_nogan2.columns.people.findings import OPEN, Personal
from sdv_nogan2.columns.people.looks import NAME_PARTS, Look, as_text, examples_of, look_of
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.engine.units import MIN_GROUP

_NEARLY_ALL = 0.9
_WITH_DIGITS = 0.2
_SHORT = 5


class Maker(Protocol):
    @property
    def capacity(self) -> int: ...

    def make(self, counters: np.ndarray, seed: int) -> np.ndarray:
        """A value for each of some consecutive counters."""


def learn_maker(personal: Personal, locales: list[str]) -> Maker:
    """Under the default `locales`, names that were detected are in the language of the real ones."""
    profile = personal.profile
    if (
        profile.is_declared
        and profile.sdtype is not None
        and profile.sdtype not in ("id", "unknown", *MODELLED_SDTYPES)
    ):
        faked = Faked(profile.sdtype, locales, profile.is_key)
        faked.functions(0)
        return faked
    real = profile.labels[personal.withheld]
    if pattern := profile.description.regex_format:
        return Codes.of_regex(pattern, profile.values.dtype, pd.Index(as_text(real)))
    if not len(real):
        return Serials.learn(pd.Index([0]), np.dtype(np.int64))
    if (real := real.infer_objects()).dtype.kind in "iuf":
        dtype = getattr(profile.values.dtype, "numpy_dtype", profile.values.dtype)
        return Serials.learn(real, dtype if dtype.kind in "iuf" else real.dtype)
    locale = None if locales == ["en_US"] else locales[0]
    return _learn_text(personal, pd.Index(as_text(real)), locale)


def _learn_text(personal: Personal, real: pd.Index, locale: str | None) -> Maker:
    profile = personal.profile
    look = profile.look if personal.is_whole else look_of(real)
    if look in (Look.EMAIL, Look.USER_NAME):
        return phrases.logins(real, look is Look.EMAIL)
    if look in (Look.ADDRESS, Look.NUMBERED, Look.IP_ADDRESS) and not profile.is_key:
        return phrases.addresses(real, locale, look is Look.IP_ADDRESS)
    is_number = real[:1000].str.fullmatch(r"-?(0|[1-9]\d{0,9})(\.\d+)?")
    if personal.reason == OPEN and look is Look.CODE and len(real) >= MIN_GROUP and is_number.mean() > 0.9:
        return phrases.numerals(real)
    if look is Look.FULL_NAME:
        return phrases.full_names(real, locale)
    if look is Look.FIRM:
        return phrases.firms(real, locale)
    if look in NAME_PARTS:
        return phrases.name_parts(real, locale, look is Look.GIVEN_NAME)
    if look not in (Look.WORDS, Look.REGION) or _are_codes(pd.Index(examples_of(real))):
        return Codes.learn(real)
    return phrases.free_text(real, locale, is_key=personal.is_whole)


def _are_codes(examples: pd.Index) -> bool:
    """Codes of letters are told from words by their one length, their shortness, or the digits in some of them."""
    lengths = examples.str.len().to_numpy()
    return examples.str.fullmatch(r"[!-~]+").mean() >= _NEARLY_ALL and (
        np.mean(lengths == np.median(lengths)) >= _NEARLY_ALL
        or np.mean(lengths <= _SHORT) >= _NEARLY_ALL
        or examples.str.contains(r"\d").mean() >= _WITH_DIGITS
    )
