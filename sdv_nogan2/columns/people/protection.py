"""What a model sees in place of personal values, and how made-up ones replace that in its rows.

A column's *stand-in* holds nulls, the labels that may be kept, and a mark wherever a fresh value belongs. So the
model learns where these go, and never sees a withheld value.
"""

import contextlib
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.made_up.faked import Faked
from sdv_nogan2.columns.made_up.shapes import Codes
from sdv_nogan2.columns.people.documents_fit import learn_documents
from sdv_nogan2.columns.people.findings import Personal
from sdv_nogan2.columns.people.looks import PERSONAL_LOOKS
from sdv_nogan2.columns.people.makers import Maker, learn_maker
from sdv_nogan2.columns.reading import Reading
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.errors import InputError

FRESH = "(made up)"
UNIT = "(number of the unit)"
_MAX_RELABELLED = 200_000
_SHARED_LABELS = 0.8
"""With fewer labels than this for each unit that holds one, units share them, as customers do a shop."""


@dataclass(frozen=True, eq=False)
class MadeUp:
    """One column."""

    name: str
    reason: str
    maker: Maker
    renewal: float = 1.0  # the chance that a unit's next row has another value
    dtype: Any = None
    # Constraints see the values of a declared column, and the stand-in of any other.
    is_declared: bool = True
    # The stand-in's labels; none if it is a constant.
    labels: np.ndarray = field(default_factory=lambda: np.empty(0, object))
    is_whole: bool = True
    is_unique: bool = False
    is_sequential: bool = False  # its maker remembers what it has made, so only one thread may ask it

    @property
    def has_stand_in(self) -> bool:
        return len(self.labels) > 0

    def groups(self, sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For the rows of units of these sizes, numbers from 0 up: one for each value."""
        is_new = rng.random(sizes.sum()) < self.renewal
        is_new[np.cumsum(sizes) - sizes] = True
        return np.cumsum(is_new) - 1

    def check_capacity(self, count: int) -> None:
        if self.is_unique and count > self.maker.capacity:
            raise InputError(
                f"Key column {self.name!r} can hold only {self.maker.capacity:,} distinct keys, and "
                f"{count:,} were asked for. Fit on a wider dtype, or call reset_sampling()."
            )
        if isinstance(self.maker, Codes) and count > self.maker.n_matching:
            warn_user(
                f"The regex_format of column {self.name!r} has room for {self.maker.n_matching:,} values. "
                "Further ones end in a serial number, and may not match it. Widen the regex."
            )

    def issue(self, first: int, count: int, seed: int) -> pd.Series:
        """The values for these counters. A column that need not be unique begins again when they run out."""
        self.check_capacity(first + count)
        counters = np.arange(first, first + count) % self.maker.capacity
        return self._cast(pd.Series(self.maker.make(counters, seed)))

    def example(self) -> Any:
        """A value that costs none of the column's own."""
        return (deepcopy(self) if self.is_sequential else self).issue(0, 1, 0).iloc[0]

    def _cast(self, values: pd.Series) -> pd.Series:
        is_plain = self.dtype.kind in "iuf" or isinstance(self.dtype, pd.StringDtype | pd.ArrowDtype)
        dtypes = [self.dtype if is_plain or self.dtype.kind == "M" else object]
        if self.dtype.kind in "iu":
            dtypes.append(np.int64)
        for dtype in dtypes:
            # Faker's phone numbers, say, do not fit a column that held them as integers.
            with contextlib.suppress(ValueError, TypeError, OverflowError):
                return values.astype(dtype)
        return values

    def stand_in_for(self, values: pd.Series) -> pd.Series:
        """A user's values, as the model would have seen them."""
        values = values.astype(object)
        return values.where(values.isna() | values.isin(self.labels), FRESH)

    def reveal(self, stand_in: pd.Series, fresh: np.ndarray) -> pd.Series:
        """`stand_in`, with each mark replaced by its row's `fresh` value."""
        values = np.where((stand_in == FRESH).to_numpy(bool, na_value=False), fresh.astype(object), stand_in)
        return self._cast(pd.Series(values, stand_in.index, object))


@dataclass(frozen=True, eq=False)
class Protection:
    """What a fitted synthesizer keeps of `People`. It holds no withheld value."""

    made_up: list[MadeUp] = field(default_factory=list)
    quantities: dict[str, Reading] = field(default_factory=dict)
    unit_columns: list[str] = field(default_factory=list)
    unit_reason: str = ""
    n_units: int = 0
    things: list[str] = field(default_factory=list)
    # Columns that came as pandas categories, and get new ones.
    categoricals: list[str] = field(default_factory=list)
    replaced: dict[str, str] = field(default_factory=dict)  # the facts of other parties, with whose they are

    def __getitem__(self, name: str) -> MadeUp | None:
        return next((one for one in self.made_up if one.name == name), None)


def make_up(
    personal: Personal, units: Units, locales: list[str], given: Maker | None = None
) -> tuple[MadeUp, pd.Series]:
    """How to make up a column, and its stand-in. A `given` maker is the user's, and makes its own nulls."""
    profile = personal.profile
    maker = given or learn_documents(personal, units, locales) or learn_maker(personal, locales)
    is_faked = isinstance(maker, Faked)
    dtype = profile.values.dtype
    dtype = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
    made_up = MadeUp(
        profile.name, personal.reason, maker, renewal(personal, units), dtype, profile.is_declared
    )
    made_up = replace(made_up, is_unique=profile.is_key or profile.sdtype == "id")
    if given:
        return replace(made_up, reason="by its transformer", is_sequential=True), profile.values
    made_up = replace(made_up, is_sequential=is_faked and profile.is_key)
    withheld = np.flatnonzero(personal.withheld)
    shown = np.full(len(profile.labels) + 1, FRESH, object)
    shown[np.flatnonzero(~personal.withheld)] = profile.labels[~personal.withheld]
    shown[-1] = None
    reason = personal.reason
    relabelled = withheld[:0]
    if not personal.is_whole:
        share = profile.counts[withheld].sum() / len(profile.codes)
        reason += f": {len(withheld):,} rare or personal labels are withheld ({share:.1%} of rows), and the others kept"
        relabelled = withheld[profile.count_holders(units)[withheld] >= MIN_GROUP]
    elif not is_faked and _are_shared(personal, units):
        relabelled = withheld
        reason += ", which several units share: each is replaced by one made-up label"
    if len(relabelled):
        # By size, so that the order in which the real labels came does not show.
        by_size = relabelled[np.argsort(-profile.counts[relabelled], kind="stable")]
        shown[by_size] = made_up.issue(0, len(by_size), 0).to_numpy(object)
    stand_in = pd.Series(shown[profile.codes], name=profile.name, dtype=object)
    labels = pd.unique(shown[:-1])
    is_constant = labels.tolist() == [FRESH] and profile.codes.min() >= 0
    labels = labels[:0] if is_constant else np.array(sorted(labels, key=str) or [FRESH], object)
    return replace(made_up, reason=reason, labels=labels, is_whole=personal.is_whole), stand_in


def _holders(personal: Personal, units: Units) -> tuple[np.ndarray, int]:
    """The rows that hold a withheld label, and how many pairs of such a label and a unit there are."""
    rows = np.flatnonzero(np.r_[personal.withheld, False][personal.profile.codes])
    return rows, int(units.take(rows).count(personal.profile.codes[rows]).sum())


def _are_shared(personal: Personal, units: Units) -> bool:
    return int(personal.withheld.sum()) < min(_SHARED_LABELS * _holders(personal, units)[1], _MAX_RELABELLED)


def renewal(personal: Personal, units: Units) -> float:
    """0 for a unit's own name, 1 for a key of rows, and between them for the number of a customer's order."""
    if not units.repeat or personal.profile.is_key:
        return 1.0
    rows, n_pairs = _holders(personal, units)
    holders = units.take(rows)
    n_units = len(holders)
    if (
        personal.profile.look in PERSONAL_LOOKS
        and holders.persistence(personal.profile.codes[rows], False) > 0.5
    ):
        return 0.0  # the others are slips of the pen
    return (n_pairs - n_units) / (len(rows) - n_units) if len(rows) > n_units else 1.0
