"""One column, as the search for people sees it."""

import re
from functools import cached_property

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.columns.hints import PARTY_HINTS, Hint, hint_of_labels, read_name
from sdv_nogan2.columns.numerals import read_numbers
from sdv_nogan2.columns.people.looks import (
    Look,
    are_small_numbers,
    as_text,
    examples_of,
    is_a_plain_phrase,
    look_of,
    look_of_suspects,
)
from sdv_nogan2.columns.reading import Reading, read_values
from sdv_nogan2.common.datetimes import parse
from sdv_nogan2.engine.units import MIN_GROUP, Units

_PERSONAL_SDTYPES = {
    "name": Look.FULL_NAME,
    "first_name": Look.GIVEN_NAME,
    "last_name": Look.FAMILY_NAME,
    "email": Look.EMAIL,
    "user_name": Look.USER_NAME,
    "phone_number": Look.PHONE,
    **dict.fromkeys(("ssn", "iban", "bban", "credit_card_number", "passport_number"), Look.ACCOUNT),
}
_NAME_HINTS = {
    Hint.FULL_NAME: Look.FULL_NAME,
    Hint.GIVEN_NAME: Look.GIVEN_NAME,
    Hint.FAMILY_NAME: Look.FAMILY_NAME,
    Hint.ADDRESS: Look.ADDRESS,
}
MIN_LEVELS = 20
"""Fewer labels are a list of answers."""

_SELDOM = 0.1
_FAR_COMMONER = 10
SMALLEST_LONG_ID = 1e9
_EPOCH = pd.Timestamp(0).as_unit("us")
_BLANK = re.compile(
    r"[\W0]*|9{3,}|-\d+|n/?a|none|null|nan|unknown|missing|other|guest|anonymous|walk.?in|cash|withheld|redacted|"
    r"not?[ _]\w+|unbekannt|anonym\w*|gast|inconnu|desconocido|sconosciuto|desconhecido|onbekend",
    re.IGNORECASE,
)


class Profile:
    """Everything is worked out on first use, since most columns need little of it."""

    def __init__(self, values: pd.Series, description: Description, is_key: bool) -> None:
        self.name = str(values.name)
        self.values = values
        self.description = description
        self.sdtype = description.sdtype
        self.is_key = is_key

    @property
    def is_declared(self) -> bool:
        """Whether the metadata has it made up: an id, a key or personal information."""
        return self.is_key or self.description.is_made_up

    @cached_property
    def is_quantity(self) -> bool:
        return self.sdtype in ("numerical", "datetime") or (
            self.is_label and self.as_quantity is not None and self.labels.dtype.kind not in "iu"
        )

    @cached_property
    def is_figure(self) -> bool:
        """A quantity, or a few large whole numbers, which the metadata takes for categories as they are so few."""
        if self.is_quantity or not self.is_label:
            return self.is_quantity
        are_few_numbers = self.labels.dtype.kind in "iuf" and len(self.labels) < MIN_LEVELS
        return are_few_numbers and not are_small_numbers(self.labels)

    @cached_property
    def is_ordered(self) -> bool:
        """A quantity, or labels that are bare numbers."""
        return self.is_quantity or (self.is_label and are_small_numbers(self.labels))

    @cached_property
    def is_label(self) -> bool:
        return (
            not self.is_declared
            and self.sdtype not in ("numerical", "datetime", "boolean", "ordinal")
            and not self._holds_bands
        )

    @cached_property
    def _holds_bands(self) -> bool:
        return pd.api.types.infer_dtype(self.labels) in ("interval", "period", "time")

    @cached_property
    def as_quantity(self) -> Reading | None:
        """What the labels spell, if they are really numbers, dates or times."""
        if len(self.labels) < 2:
            return None
        return read_quantity(self.labels)

    @property
    def read_as(self) -> Description:
        """Its description, or that of the quantity which its labels spell."""
        if self.is_label and self.as_quantity:
            return Description.of(self.as_quantity)
        return self.description

    @cached_property
    def factors(self) -> Factors:
        return Factors.of(self.values)

    def at(self, rows: np.ndarray) -> tuple["Profile", Factors]:
        """The factors of some rows, and the profile whose labels they number.

        A large column of quantities is not numbered whole, which would take more memory than it does itself.
        """
        if self.is_label or 2 * len(rows) > len(self.values):
            return self, self.factors.take(rows)
        part = Profile(self.values.take(rows), self.description, self.is_key)
        return part, part.factors

    @property
    def codes(self) -> np.ndarray:
        """Each row's place in `labels`; -1 for a null."""
        return self.factors.codes

    @cached_property
    def labels(self) -> pd.Index:
        return pd.Index(np.asarray(self.factors.distinct), tupleize_cols=False)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=1)[1:]

    def count_holders(self, units: Units) -> np.ndarray:
        """How many units hold each of `labels`."""
        return units.count(self.codes + 1, len(self.labels) + 1)[1:]

    @cached_property
    def hint(self) -> Hint:
        """From the column's name, or else from a word that begins every label, as in "Zone 12"."""
        hint = read_name(self.name).hint
        if hint is Hint.NONE and self.is_label and len(self.labels) >= MIN_LEVELS:
            return hint_of_labels(examples_of(self.labels))
        return hint

    @cached_property
    def is_named_id(self) -> bool:
        return read_name(self.name).says_id

    @cached_property
    def look(self) -> Look:
        if self.sdtype in _PERSONAL_SDTYPES:
            return _PERSONAL_SDTYPES[self.sdtype]
        look = look_of(self.labels)
        if look is Look.ACCOUNT:
            return look if len(self.labels) >= MIN_GROUP and not self._are_few_sizes else Look.CODE
        if self.values.dtype.kind in "iuf":
            return Look.CODE
        if look is Look.WORDS and self.hint in PARTY_HINTS and len(self.labels) < MIN_LEVELS:
            return look_of_suspects(self.labels)
        if look not in (Look.WORDS, Look.NUMBERED) or len(self.labels) < MIN_GROUP:
            return look
        # Misspellings can outnumber the names.
        usual = self.labels[self.counts > 1]
        if MIN_GROUP <= len(usual) < len(self.labels) and look_of(usual) is Look.FULL_NAME:
            return Look.FULL_NAME
        return _NAME_HINTS.get(self.hint, look)

    @property
    def _are_few_sizes(self) -> bool:
        """Whole numbers of which some are many times the others, as populations are and account numbers are not."""
        if self.labels.dtype.kind not in "iu" or len(self.labels) >= MIN_LEVELS:
            return False
        low, high = np.quantile(self.labels, [0.25, 0.75])
        return bool(high > 4 * low and high < SMALLEST_LONG_ID)

    @cached_property
    def is_spelt(self) -> bool:
        """Whether the labels are words, which people type in more than one way."""
        return self.look not in (Look.CODE, Look.ACCOUNT, Look.PHONE, Look.IP_ADDRESS)

    @cached_property
    def is_blank(self) -> np.ndarray:
        """The labels of a personal column that stand for nobody, such as "guest" or 0."""
        is_blank = np.zeros(len(self.labels), bool)
        largest = np.argsort(-self.counts, kind="stable")[: 2 * MIN_GROUP]
        common = largest[self.counts[largest] >= MIN_GROUP]
        for place, text in zip(common, examples_of(self.labels[common]), strict=True):
            stands_out = not text.isdecimal() or self.counts[place] > 3 * self.counts[largest[-1]]
            is_blank[place] = stands_out and bool(_BLANK.fullmatch(text))
        return is_blank | self._are_stock_answers

    @property
    def _are_stock_answers(self) -> np.ndarray:
        """Plain phrases that are far commoner than the names among which they stand."""
        marks = np.zeros(len(self.labels), bool)
        if self.is_label and self.look in (Look.FULL_NAME, Look.FIRM, Look.ADDRESS):
            is_common = self.counts >= max(MIN_GROUP, _FAR_COMMONER * np.quantile(self.counts, 0.25))
            marks[is_common] = [is_a_plain_phrase(str(label)) for label in self.labels[is_common]]
            are_names_so_written = np.mean(
                [*map(is_a_plain_phrase, examples_of(self.labels[~is_common]) or [""])]
            )
            marks &= are_names_so_written < _SELDOM
        return marks

    @cached_property
    def identities(self) -> np.ndarray:
        """`codes`, with -1 for a blank too. A name is the same in any case, and with any spacing."""
        same = np.arange(len(self.labels))
        if self.is_spelt and self.counts.max(initial=0) > 1:
            spellings = [label.casefold().replace(" ", "") for label in as_text(self.labels)]
            same = pd.factorize(np.array(spellings, object))[0]
        return self.factors.spread(np.where(self.is_blank, -1, same), -1)

    @cached_property
    def amounts(self) -> np.ndarray:
        """A quantity's `labels` as floats, dates in seconds; NaN for what validation will refuse."""
        values = self.factors.distinct
        if self.is_date:
            values = self._stamps.dt.tz_localize(None).dt.as_unit("us") - _EPOCH
        if values.dtype.kind == "m":
            values = values.dt.total_seconds()
        elif mark := self.read_as.decimal_mark:
            return read_numbers(self.labels, mark)
        elif values.dtype.kind not in "iuf":
            values = pd.to_numeric(values, errors="coerce")
        return values.to_numpy(float, na_value=np.nan)

    def calendar_parts(self, rows: np.ndarray) -> list[np.ndarray]:
        stamps = pd.DatetimeIndex(self._stamps.array.take(self.codes[rows], allow_fill=True))
        return [
            part.fillna(-1).to_numpy(int) for part in (stamps.month, stamps.day, stamps.weekday, stamps.hour)
        ]

    @cached_property
    def _stamps(self) -> pd.Series:
        datetime_format = self.description.datetime_format
        if self.values.dtype.kind != "M" and not datetime_format and self.as_quantity:
            datetime_format = self.as_quantity.datetime_format
        return parse(self.factors.distinct, datetime_format)

    @cached_property
    def is_date(self) -> bool:
        return self.read_as.sdtype == "datetime"


def read_quantity(labels: pd.Index) -> Reading | None:
    """What distinct labels spell, unless they could be codes.

    Periods and compounds such as "120/80" count as quantities: so few exist that they name nobody.
    """
    stored = pd.api.types.infer_dtype(labels)
    if stored == "integer" and look_of(labels) is not Look.CODE:
        return None
    if stored in ("floating", "mixed-integer-float"):
        numbers = labels.to_numpy(float)
        if not (np.isfinite(numbers).all() and (numbers % 1).any()):
            return None
    reading = read_values(pd.Series(labels))
    if reading.kind in ("label", "digits"):
        return None
    return reading
